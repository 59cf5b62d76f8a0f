//! The model before any match is seen: beliefs about matches, and chance measured on random pairs.

use rayon::prelude::*;

use super::Trainer;
use crate::link::clean::Spelling;
use crate::link::encode::Frequencies;
use crate::link::level::{LEVELS, Level};
use crate::link::model::{FieldModel, Levels, LookAlikes, Outcomes, Rates};
use crate::link::priors::{self, LevelBelief, Scale};
use crate::link::{Model, Subject, hash};

/// Chance is measured on as many random pairs as take this many comparisons of fields, and on this many at least.
const COMPARISONS: usize = 170_000;
const FEWEST_RANDOM_PAIRS: usize = 24_000;
/// A belief about u weighs as much as the pairs in which its level would show this many times, and as 50 at least.
const BELIEVED_SIGHTINGS: f64 = 0.5;
const FEWEST_BELIEVED_PAIRS: f64 = 50.0;
/// A band of likeness is measured once it has shown this many times.
const FEWEST_SIGHTINGS: f64 = 3.0;

pub fn count_levels<'a>(pairs: impl Iterator<Item = &'a Outcomes>, field: usize) -> [f64; LEVELS] {
    let mut counts = [0.0; LEVELS];
    pairs.for_each(|outcomes| counts[outcomes[field].level as usize] += 1.0);
    counts
}

impl Trainer<'_> {
    /// The model, and for each field the u that random pairs show.
    pub(super) fn start(&self, spellings: &[Vec<Spelling>]) -> (Model, Vec<Levels>) {
        let targets = self.sizes.targets;
        let fields = (0..self.spec.fields.len()).into_par_iter().map(|at| self.start_field(at, &spellings[at]));
        let mut model = Model {
            version: Model::VERSION,
            subject: self.spec.subject,
            dataset: None,
            sources: Vec::new(),
            decided_in: Vec::new(),
            rules: Default::default(),
            records: targets,
            // Half the rows have a match, until the tables say otherwise.
            match_odds: 0.5 / targets.max(2) as f64,
            look_alikes: LookAlikes::believed(self.spec),
            correction: Default::default(),
            fields: fields.collect(),
        };
        let chance = self.measure_chance(&mut model);
        self.find_dependences(&mut model);
        (model, chance)
    }

    fn start_field(&self, at: usize, spelling: &[Spelling]) -> FieldModel {
        let field = &self.spec.fields[at];
        let dictionary = &self.records.dictionaries[at];
        let equal = dictionary.mean_chance().clamp(1e-9, 1.0);
        let rates = |belief: &LevelBelief| {
            let u = match belief.level {
                Level::Equal if belief.scale == Scale::Value => equal,
                Level::Different => belief.u.min(1.0 - equal).max(0.01),
                // Where values are rarer than usual, so are near ones.
                _ => belief.u * (equal / priors::of(field.role).chance).clamp(0.1, 1.0),
            };
            (belief.level, Rates { m: belief.m, u, implied: 0.0 })
        };
        FieldModel {
            field: field.clone(),
            spelling: spelling.to_vec(),
            ignored: false,
            in_doubt: false,
            levels: self.beliefs[at].iter().map(rates).collect(),
            dependence: None,
            correction: Default::default(),
            frequencies: Frequencies::of(field, dictionary),
        }
    }

    /// Sets each u from random pairs. Gives the same with nothing for the bands that those were too few to measure.
    fn measure_chance(&self, model: &mut Model) -> Vec<Levels> {
        let scorer = self.scorer(model);
        let wanted = (COMPARISONS / model.fields.len()).max(FEWEST_RANDOM_PAIRS);
        let count = wanted.min(self.sizes.pairs(self.sizes.probes) as usize);
        let draw = |at| (hash::draw(5, at, &self.scope.probes), hash::draw(6, at, &self.scope.targets));
        let compare = |(a, b)| scorer.compare(self.records.get(a), self.records.get(b));
        let is_unrelated =
            |outcomes: &Outcomes| scorer.class_odds(0, |field| scorer.weigh(field, outcomes).ratio) < 1.0;
        let unrelated: Vec<Outcomes> = (0..count).into_par_iter().map(draw).map(compare).filter(is_unrelated).collect();
        let measure = |(at, field): (usize, &mut FieldModel)| {
            let counts = count_levels(unrelated.iter(), at);
            let compared: f64 = counts[1..].iter().sum();
            let mut measured = field.levels.clone();
            for belief in self.beliefs[at].iter().filter(|it| it.level != Level::Equal || it.scale != Scale::Value) {
                let rates = &mut field.levels[&belief.level];
                let seen = counts[belief.level as usize];
                let believed = (BELIEVED_SIGHTINGS / rates.u).max(FEWEST_BELIEVED_PAIRS);
                // One value may fill so much of a table that random pairs of near values are mostly its own spellings.
                let is_measurable = !(self.spec.subject == Subject::Value && belief.level.agrees());
                if is_measurable {
                    rates.u = (seen + believed * rates.u) / (compared + believed);
                }
                measured[&belief.level].u = if is_measurable && seen >= FEWEST_SIGHTINGS { rates.u } else { 0.0 };
            }
            measured
        };
        model.fields.iter_mut().enumerate().map(measure).collect()
    }
}
