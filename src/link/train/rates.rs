//! The maximisation step for one field: its m and u probabilities, within their [`bounds`].

use super::expect::{ByLevel, Counts};
use super::{Trainer, bounds};
use crate::link::level::Level;
use crate::link::model::{FieldModel, Levels};
use crate::link::priors::Scale;
use crate::link::{Field, Role, Subject};

/// Beliefs weigh as much as this many pairs.
pub const BELIEF: f64 = 12.0;
/// In a tiny table, a level's count is reduced by this many pairs, so that a pair cannot vouch for itself.
const OWN_AGREEMENT: f64 = 0.8;
const OWN_DISAGREEMENT: f64 = 3.0;
/// Beliefs about bands of likeness weigh as much as this many unrelated pairs.
const BELIEVED_PAIRS: f64 = 5000.0;
/// Similar strangers are believed to agree this much as often as matches do: on a part of what makes them similar, and
/// on any other field.
const IMPLIED_OF_A_PART: f64 = 0.3;
const IMPLIED_OF_THE_REST: f64 = 0.05;
/// Where no row is known for a stranger, a part of the whole row adds at most one bit to it.
const LEAST_IMPLIED_OF_A_PART: f64 = 0.5;

/// How the u of a band of likeness is estimated.
struct BandPrior {
    /// The share of a band's unrelated pairs that the next band up is expected to hold.
    thinning: f64,
    /// The weight of the pairs that were seen in the band, against that expectation.
    trust: f64,
}

/// Where a row has one match at most, its other candidates are known for strangers, and their count can be trusted.
const WITH_RIVALS: BandPrior = BandPrior { thinning: 0.15, trust: 0.9 };
const WITHOUT_RIVALS: BandPrior = BandPrior { thinning: 0.35, trust: 0.5 };

impl Trainer<'_> {
    /// Whether only the pairs with the closest headlines are plainly matches, so that the rest must agree on this field
    /// as those do. Otherwise any crowd of look-alikes could teach that matches disagree on it.
    fn is_learned_from_the_closest(&self, field: &FieldModel, at: usize) -> bool {
        match self.spec.subject {
            Subject::Thing => {
                !self.exclusive && self.repeated_by(at).is_some() && !field.field.comparison().weighs_triples()
            }
            Subject::Address => field.field.role == Role::Postcode && field.dependence.is_some(),
            _ => false,
        }
    }

    pub(super) fn refit_m(&self, field: &mut FieldModel, at: usize, counts: &Counts) {
        let believed: Vec<(Level, f64)> = self.beliefs[at].iter().map(|belief| (belief.level, belief.m)).collect();
        let in_context = |context: usize, level: Level| counts.matches[at][context][level as usize];
        let is_of_the_closest = self.is_learned_from_the_closest(field, at);
        let mut pooled = match is_of_the_closest {
            true => shares(&believed, |level| in_context(1, level)),
            false => shares(&believed, |level| counts.matches_at(at, level)),
        };
        bounds::keep_open(&mut pooled, &believed, is_of_the_closest && self.spec.subject == Subject::Thing);
        let role = field.field.role;
        let is_headline = self.spec.headline() == Some(at);
        for (context, table) in field.tables_mut().enumerate() {
            let learned = match context == 0 || is_of_the_closest {
                true => pooled.clone(),
                false => shares(&pooled, |level| in_context(context, level)),
            };
            learned.into_iter().for_each(|(level, share)| table[&level].m = share);
            if is_headline && !self.exclusive {
                bounds::keep_to_the_finest(table);
            }
            if role == Role::References && !self.exclusive {
                bounds::limit_other_references(table);
            }
            if is_headline || self.spec.defines(at) {
                bounds::limit_disagreement(table, self.spec.fields.len() - 1);
            }
        }
    }

    /// Close texts are too rare to show among random pairs. So each band's u is a mean of two estimates: the
    /// candidates in it that are no match, and what the band below leads one to expect.
    pub(super) fn refit_bands(&self, field: &mut FieldModel, at: usize, counts: &Counts, chance: &Levels, pairs: f64) {
        let BandPrior { thinning, trust } = if self.exclusive { WITH_RIVALS } else { WITHOUT_RIVALS };
        let mut below: Option<f64> = None;
        for belief in self.beliefs[at].iter().rev().filter(|belief| belief.scale == Scale::Band) {
            let seen = counts.unrelated_at(at, belief.level);
            let expected = below.map_or(seen, |below| thinning * below * pairs);
            let estimate = trust * seen + (1.0 - trust) * expected;
            let u = ((estimate + BELIEVED_PAIRS * belief.u) / (pairs + BELIEVED_PAIRS)).max(chance[&belief.level].u);
            field.tables_mut().for_each(|table| table[&belief.level].u = u.min(1.0));
            below = Some(u);
        }
        if self.spec.headline() == Some(at) {
            bounds::keep_in_order(&mut field.levels);
        }
        if field.field.role == Role::Street {
            bounds::keep_below_equality(&mut field.levels);
        }
    }

    /// Things with similar titles also share their brand and much of their description. In the last context the other
    /// field has nothing in common, so it implies nothing of a field that is no part of it.
    pub(super) fn refit_implied(&self, field: &mut FieldModel, parent: &Field, strangers: &[ByLevel]) {
        let role = field.field.role;
        let is_part =
            parent.role == Role::WholeRow && !role.names_one_thing() && field.field.shares_a_column_with(parent);
        let believed = if is_part { IMPLIED_OF_A_PART } else { IMPLIED_OF_THE_REST };
        let least = if is_part && !self.exclusive { LEAST_IMPLIED_OF_A_PART } else { 0.0 };
        // However alike the rest of two rows is, strangers share a common title more often than a rare one.
        let is_mostly_unique = field.chance() * (self.sizes.targets as f64) < 1.0;
        let is_title = self.exclusive && role.is_counted_by_words() && is_mostly_unique;
        // Without rivals, the matches that were missed would pass for strangers that share a model number.
        let is_a_strangers = |level: Level| self.exclusive || !role.names_one_thing() || level != Level::Equal;
        let chance = field.chance();
        let contexts = field.dependence.iter_mut().flat_map(|dependence| &mut dependence.contexts);
        for (context, counts) in contexts.zip(&strangers[1..strangers.len() - usize::from(!is_part)]) {
            let compared = BELIEF + counts.iter().sum::<f64>();
            for (&level, rates) in context.levels.iter_mut().filter(|(level, _)| **level != Level::Different) {
                let seen = if is_a_strangers(level) { counts[level as usize] } else { 0.0 };
                let share = ((seen + BELIEF * believed * rates.m) / compared).max(least * rates.m);
                match level {
                    Level::Equal if is_title => rates.u = share.max(chance),
                    _ => rates.implied = (share - rates.u).max(0.0),
                }
            }
        }
    }
}

/// The share of each level among the counts, drawn towards `prior`.
fn shares(prior: &[(Level, f64)], count: impl Fn(Level) -> f64) -> Vec<(Level, f64)> {
    /// A table is tiny if it has fewer matches than this.
    const FEW_MATCHES: f64 = 3.0 * BELIEF;
    let fewness = (FEW_MATCHES / prior.iter().map(|(level, _)| count(*level)).sum::<f64>()).min(1.0);
    let own = |level: Level| fewness * if level.differs() { OWN_DISAGREEMENT } else { OWN_AGREEMENT };
    let count = |level: Level| (count(level) - own(level)).max(0.0);
    let total = BELIEF + prior.iter().map(|(level, _)| count(*level)).sum::<f64>();
    prior.iter().map(|&(level, share)| (level, (count(level) + BELIEF * share) / total)).collect()
}
