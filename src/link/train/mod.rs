//! Training a model with no labels.
//!
//! It `start`s from beliefs and from chance measured on random pairs, finds which fields go together
//! (`dependence`) and which pairs only resemble matches (`look_alikes`), and then `fit`s the `rates`.

mod bounds;
mod dependence;
mod expect;
mod fit;
mod look_alikes;
mod plain;
mod rates;
mod start;

use std::sync::Arc;

use rayon::prelude::*;

use self::expect::{Compared, Counts};
use self::fit::Observed;
use super::candidates::{Pair, Sample, Scope, Sizes};
use super::clean::Spelling;
use super::encode::Records;
use super::level::{Level, Outcome};
use super::model::{Levels, Scorer};
use super::priors::LevelBelief;
use super::{Model, Spec, Subject};

/// How many probes are searched for, and how many if those hold too few matches.
pub const PROBES: [usize; 2] = [4000, 32_000];
pub const ENOUGH_MATCHES: f64 = 300.0;
/// The rounds of fitting before the matches are looked at, and the most after.
const FIRST_ROUNDS: usize = 5;
const MOST_ROUNDS: usize = 40;

pub struct Trainer<'a> {
    spec: &'a Spec,
    records: &'a Records,
    scope: &'a Scope,
    sizes: Sizes,
    /// Within one table, the records that several rows share.
    repeats: &'a [u32],
    /// A probe has one match at most.
    exclusive: bool,
    /// For each field.
    beliefs: Vec<Vec<LevelBelief>>,
}

/// The sample that training would take, for a model that needs none.
pub fn sample(records: &Records, scope: &Scope) -> Sample {
    Sample::search(records, scope, PROBES[0], scope.effort())
}

impl<'a> Trainer<'a> {
    pub fn new(spec: &'a Spec, records: &'a Records, scope: &'a Scope, repeats: &'a [u32], exclusive: bool) -> Self {
        let beliefs = spec.fields.iter().map(|field| field.comparison().levels(field.role)).collect();
        Trainer { spec, records, scope, sizes: scope.sizes(), repeats, exclusive, beliefs }
    }

    /// The model, and the first sample.
    pub fn train(&self, spellings: &[Vec<Spelling>]) -> (Model, Sample) {
        let ((start, chance), sample) = rayon::join(|| self.start(spellings), || sample(self.records, self.scope));
        let (mut model, matches) = self.train_on(&sample, &chance, start.clone());
        if matches < ENOUGH_MATCHES && sample.probes.len() < self.scope.probes.len() {
            (model, _) = self.train_on(
                &Sample::search(self.records, self.scope, PROBES[1], self.scope.effort()),
                &chance,
                start,
            );
        }
        model.round();
        (model, sample)
    }

    /// A model for tables of those `sizes`. The scope has random records of them, and `sample` was searched among all.
    pub fn train_for(mut self, sizes: Sizes, sample: &Sample, spellings: &[Vec<Spelling>]) -> Model {
        self.sizes = sizes;
        let (start, chance) = self.start(spellings);
        let (mut model, _) = self.train_on(sample, &chance, start);
        model.round();
        model
    }

    /// The model, and the number of matches in the sample.
    fn train_on(&self, sample: &Sample, chance: &[Levels], mut model: Model) -> (Model, f64) {
        let mut compared = self.compare(&model, sample);
        self.find_look_alikes(&mut model, &compared);
        let scorer = self.scorer(&model);
        compared.prune(&scorer);
        // A thing's other fields repeat its headline, by how much is not known yet. So beliefs cannot say what matches.
        let headline = self.spec.as_a_whole().filter(|_| self.spec.subject != Subject::Value);
        let first = headline.map(|_| compared.count_given(&scorer, &plain::matches(&compared, &scorer)));
        let observed = Observed { compared: &compared, chance };
        self.fit(&mut model, &observed, FIRST_ROUNDS, first);
        self.find_joint_changes(&mut model, &compared);
        let counts = self.fit(&mut model, &observed, MOST_ROUNDS, None);
        self.ignore_useless(&mut model, &counts);
        (model, counts.classes[0])
    }

    fn scorer(&self, model: &Model) -> Scorer {
        Scorer::with_beliefs(Arc::new(model.clone()), 0, &self.beliefs)
    }

    fn compare(&self, model: &Model, sample: &Sample) -> Compared {
        let repeated = sample.probes.iter().filter(|probe| self.repeats.binary_search(probe).is_ok());
        let mut pairs: Vec<Pair> = sample.pairs.iter().copied().chain(repeated.map(|&probe| (probe, probe))).collect();
        pairs.sort();
        let scorer = self.scorer(model);
        let mut outcomes = vec![Outcome::default(); pairs.len() * model.fields.len()];
        outcomes.par_chunks_mut(model.fields.len()).zip(&pairs).with_min_len(256).for_each(|(outcomes, &(a, b))| {
            outcomes.copy_from_slice(&scorer.compare(self.records.get(a), self.records.get(b)));
        });
        Compared {
            probes: sample.probes.len(),
            all_pairs: self.sizes.pairs(sample.probes.len()),
            exclusive: self.exclusive,
            pairs,
            outcomes,
        }
    }

    /// Two tables may each have a date or an amount that has nothing to do with the other's.
    fn ignore_useless(&self, model: &mut Model, counts: &Counts) {
        /// A field is judged on this many matches at least, and only if strangers agree on it less often than this.
        const FEWEST_MATCHES: f64 = 15.0;
        const MOST_CHANCE: f64 = 0.1;
        /// It is useless if a smaller share of the matches agree beyond twice what chance gives.
        const LEAST_AGREEMENT: f64 = 0.02;
        for (at, field) in model.fields.iter_mut().enumerate() {
            let matches = |level: &Level| counts.matches_at(at, *level);
            let compared: f64 = Level::ALL[1..].iter().map(matches).sum();
            let near = field.levels.iter().filter(|(level, _)| **level != Level::Different);
            let beyond_chance: f64 =
                near.map(|(level, rates)| (matches(level) - 2.0 * compared * rates.u).max(0.0)).sum();
            let can_be_judged = compared >= FEWEST_MATCHES && field.chance() < MOST_CHANCE;
            let is_needed = self.spec.defines(at) || self.spec.headline() == Some(at);
            field.ignored = can_be_judged && !is_needed && beyond_chance < LEAST_AGREEMENT * compared + 1.0;
        }
    }
}
