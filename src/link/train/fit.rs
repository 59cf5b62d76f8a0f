//! The rounds of expectation and maximisation, and how common each class of pairs is.
//!
//! The objective is the likelihood of the compared pairs under the mixture of classes, times a Dirichlet prior on each
//! table of rates that is centred on the beliefs. docs/matching-method.md writes it out, with its constraints.

use super::Trainer;
use super::expect::{Compared, Counts};
use super::rates::BELIEF;
use crate::link::level::Level;
use crate::link::model::{Levels, LookAlikes, Prevalence};
use crate::link::{Model, Role, priors};

/// Some probes have no match, however many do.
const MOST_MATCHED: f64 = 0.95;
/// A group is believed to hold this many pairs for each of a table's first rows, so that a tiny table has some.
const GROUP_PAIRS_PER_ROW: f64 = 0.6;
const FIRST_ROWS: usize = 30;
/// This share of the matches are so spoilt that they pass for relatives, so their sharing a key shows nothing.
const SPOILT: f64 = 0.01;
/// Fitting ends when a round changes the number of matches by less than this share.
const SETTLED: f64 = 5e-4;

/// What a model is fitted to.
pub struct Observed<'a> {
    pub compared: &'a Compared,
    /// For each field, the u that random pairs show.
    pub chance: &'a [Levels],
}

impl Trainer<'_> {
    /// Refits the model until it settles, and gives the last counts. It may start from `first` counts.
    pub(super) fn fit(&self, model: &mut Model, observed: &Observed, rounds: usize, first: Option<Counts>) -> Counts {
        let expect = |model: &Model| observed.compared.expect(&self.scorer(model));
        let mut counts = first.unwrap_or_else(|| expect(model));
        for _ in 0..rounds {
            self.maximise(model, observed, &counts);
            let matches_before = counts.classes[0];
            counts = expect(model);
            if (counts.classes[0] - matches_before).abs() < SETTLED * (1.0 + counts.classes[0]) {
                break;
            }
        }
        counts
    }

    fn maximise(&self, model: &mut Model, Observed { compared, chance }: &Observed, counts: &Counts) {
        let related: f64 = counts.classes.iter().sum();
        let unrelated = (compared.all_pairs - related).max(compared.all_pairs / 2.0) + 1.0;
        self.refit_prevalence(model, compared, counts, unrelated);
        for (at, field) in model.fields.iter_mut().enumerate() {
            self.refit_m(field, at, counts);
            self.refit_bands(field, at, counts, &chance[at], unrelated);
            if let Some(parent) = self.repeated_by(at) {
                self.refit_implied(field, &self.spec.fields[parent], &counts.strangers[at]);
            }
        }
        self.refit_sharing(model, counts);
    }

    fn refit_prevalence(&self, model: &mut Model, compared: &Compared, counts: &Counts, unrelated: f64) {
        let matched = ((counts.classes[0] + 1.0) / (compared.probes as f64 + BELIEF / 2.0)).min(MOST_MATCHED);
        model.match_odds = match self.exclusive {
            true => matched / (1.0 - matched) / model.records.max(1) as f64,
            false => (counts.classes[0] + 0.5) / unrelated,
        };
        let believed = GROUP_PAIRS_PER_ROW * compared.probes.min(FIRST_ROWS) as f64;
        for (class, count) in model.look_alikes.iter_mut().zip(&counts.classes[1..]) {
            if let Prevalence::Odds(odds) = &mut class.prevalence {
                *odds = (count + believed) / unrelated;
            }
        }
        let relatives_per_match = self.odds_of_relatives(model) / model.match_odds;
        for class in &mut model.look_alikes {
            let believed = priors::LOOK_ALIKES.iter().find(|line| line.class == class.name);
            if let Some((per_match, per_relative)) = believed.and_then(|line| line.per_match.zip(line.per_relative)) {
                class.prevalence = Prevalence::PerMatch(per_match + per_relative * relatives_per_match);
            }
        }
    }

    /// Those of the groups that share no defining field, as far as they share a surname.
    fn odds_of_relatives(&self, model: &Model) -> f64 {
        let surname = self.spec.find(Role::Surname).map(|at| &self.spec.fields[at].label);
        let of_class = |(number, class): (usize, &LookAlikes)| {
            let Prevalence::Odds(odds) = class.prevalence else { return 0.0 };
            let mut shared = class.rates.keys().filter_map(|label| model.position(label));
            let are_namesakes = number > 0 && shared.any(|at| self.spec.defines(at));
            let with_surname = |label| class.rates.get(label).map_or(0.0, |rates| rates.values().sum());
            if are_namesakes { 0.0 } else { odds * surname.map_or(1.0, with_surname) }
        };
        model.look_alikes.iter().enumerate().map(of_class).sum()
    }

    /// What each group shares. A class that is like a match shares a mailbox or a number as often as any group does.
    fn refit_sharing(&self, model: &mut Model, counts: &Counts) {
        let is_a_group = |class: &LookAlikes| matches!(class.prevalence, Prevalence::Odds(_));
        // What a group shares of a defining field is never learned, or the group would come to hold the matches.
        for (at, field) in self.spec.fields.iter().enumerate().filter(|(at, _)| !self.spec.defines(*at)) {
            let mut most_shared = LookAlikes::SHARED_KEY;
            for (number, class) in model.look_alikes.iter_mut().enumerate().filter(|(_, class)| is_a_group(class)) {
                let Some(rates) = class.rates.get_mut(&field.label) else { continue };
                let shared = &counts.shared[number][at];
                let total = shared[Level::Missing as usize] + BELIEF;
                let learned = |(level, rate): (Level, f64)| (level, (shared[level as usize] + BELIEF * rate) / total);
                *rates = self.believed_sharing(number, at).into_iter().map(learned).collect();
                let beyond_spoilt = shared[Level::Equal as usize] - SPOILT * counts.classes[0];
                most_shared = most_shared.max(beyond_spoilt / total);
            }
            let like_matches = model.look_alikes.iter_mut().filter(|class| field.role.is_a_key() && !is_a_group(class));
            for rates in like_matches.filter_map(|class| class.rates.get_mut(&field.label)) {
                rates.insert(Level::Equal, most_shared);
            }
        }
    }
}
