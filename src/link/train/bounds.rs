//! The constraints on a field's rates. They say which of the classes that fit the pairs is the one that is meant.

use crate::link::level::Level;
use crate::link::model::Levels;

/// The least share of its believed m that a level keeps: a band of likeness, and `different`.
const KEPT_OF_A_BAND: f64 = 0.3;
const KEPT_OF_DIFFERENT: f64 = 0.1;
/// Matches may differ on a defining field only as far as other fields vouch for them: this share for each, within
/// bounds.
const DISAGREEMENT_PER_WITNESS: f64 = 0.075;
const LEAST_DISAGREEMENT: f64 = 0.03;
const MOST_DISAGREEMENT: f64 = 0.3;
/// The most matches that reach each level of references that name different models.
const OTHER_REFERENCES: f64 = 0.01;
/// Below a middling likeness, a band holds at most this share of the matches of the band above.
const FAINTER: f64 = 0.5;
/// Each band of a headline multiplies the odds by this much more than the band below, at least.
const CLOSER: f64 = 2.0;

/// No band of likeness is ever ruled out, or the matches in it could not come back. Nor is a plain difference, least of
/// all where m comes from the closest pairs alone.
pub fn keep_open(learned: &mut [(Level, f64)], believed: &[(Level, f64)], is_of_the_closest: bool) {
    for ((_, share), (level, belief)) in learned.iter_mut().zip(believed) {
        let kept = match level {
            Level::Different if is_of_the_closest => 1.0,
            Level::Different => KEPT_OF_DIFFERENT,
            _ if level.is_overlap() => KEPT_OF_A_BAND,
            _ => 0.0,
        };
        *share = share.max(kept * belief);
    }
}

pub fn limit_disagreement(table: &mut Levels, witnesses: usize) {
    let most = (DISAGREEMENT_PER_WITNESS * witnesses as f64).clamp(LEAST_DISAGREEMENT, MOST_DISAGREEMENT);
    let disagreement: f64 = table.iter().filter(|(level, _)| level.differs()).map(|(_, rates)| rates.m).sum();
    let damping = (most / disagreement).min(1.0);
    table.iter_mut().filter(|(level, _)| level.differs()).for_each(|(_, rates)| rates.m *= damping);
}

/// The models of one line are not one product.
pub fn limit_other_references(table: &mut Levels) {
    for (_, rates) in table.iter_mut().filter(|(level, _)| **level >= Level::Close) {
        rates.m = rates.m.min(OTHER_REFERENCES);
    }
}

/// With no rival to lose to, any crowd of faintly alike rows could pass for the matches. A thing is the finest class
/// that the data supports, so the fainter bands hold ever fewer of them.
pub fn keep_to_the_finest(table: &mut Levels) {
    let mut above = f64::INFINITY;
    for (&level, rates) in table.iter_mut().filter(|(level, _)| level.is_overlap() || **level == Level::Different) {
        let most = match level {
            Level::Overlap90 | Level::Overlap80 | Level::Overlap70 => f64::INFINITY,
            Level::Overlap60 | Level::Overlap50 => above,
            _ => above * FAINTER,
        };
        rates.m = rates.m.min(most);
        above = rates.m;
    }
}

/// A closer text never weighs less, however few pairs are that close.
pub fn keep_in_order(table: &mut Levels) {
    let mut below = 0.0;
    for (_, rates) in table.iter_mut().rev().filter(|(level, _)| level.is_overlap()) {
        rates.u = rates.u.min(rates.m / (CLOSER * below));
        below = rates.m / rates.u;
    }
}

/// For a text that many rows share by its nature. Their number lowers the weight of equality, and must lower the rest.
pub fn keep_below_equality(table: &mut Levels) {
    let equal = table[&Level::Equal];
    for (_, rates) in table.iter_mut().filter(|(level, _)| level.is_overlap()) {
        rates.u = rates.u.max(equal.u * (CLOSER * rates.m / equal.m).min(1.0));
    }
}
