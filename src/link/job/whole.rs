//! A job on a part of larger tables. It is given its counts and its candidates, since it cannot find them.

use std::sync::Arc;

use super::{Scored, Tables};
use crate::link::candidates::{Pair, Sample, Scope, keys};
use crate::link::clean::Spelling;
use crate::link::encode::tally::Counts;
use crate::link::encode::{Encoded, Records};
use crate::link::train::Trainer;
use crate::link::{Model, Spec};

pub struct Whole {
    pub counts: Arc<Counts>,
    /// Those with which the values were counted.
    pub spellings: Vec<Vec<Spelling>>,
    /// The pairs of rows to compare.
    pub candidates: Vec<Pair>,
    /// If the part is a sample, from which a model and blocking keys are to be learned.
    pub sample: Option<Drawn>,
}

/// The rows of a sample that were drawn at random. Its others were chosen for resembling these.
pub struct Drawn {
    /// Left rows that were searched for, and the pairs that came of it.
    pub probes: Vec<u32>,
    pub found: Vec<Pair>,
    /// Rows of each side, none of which is on both.
    pub random: [Vec<u32>; 2],
}

impl Whole {
    pub fn new(counts: Arc<Counts>, model: &Model, candidates: Vec<Pair>) -> Whole {
        Whole { counts, spellings: model.spellings(), candidates, sample: None }
    }

    /// The model, and the sample that it was trained on.
    pub(super) fn train(&self, drawn: &Drawn, tables: &Tables, spec: &Spec, exclusive: bool) -> (Model, Sample) {
        let sides = [&tables.left, tables.targets()];
        let (records, random) = drawn.with_random_records(&tables.records, sides);
        let sample = drawn.searched(&tables.scope, sides);
        let repeats = if tables.scope.is_one_table { &tables.left.repeats[..] } else { &[] };
        let trainer = Trainer::new(spec, &records, &random, repeats, exclusive);
        (trainer.train_for(self.counts.sizes, &sample, &self.spellings), sample)
    }

    pub(super) fn find_candidates(&self, scored: &mut Scored) {
        let pairs = self.candidates.iter().map(|&rows| scored.records_of(rows)).filter(|(a, b)| a != b);
        scored.candidates = scored.scope.merge(vec![pairs.collect()]);
        let Some(drawn) = &self.sample else { return };
        let sides = [&scored.left, scored.targets()];
        let (records, random) = drawn.with_random_records(&scored.records, sides);
        let mut examples = scored.constraints.joined(&scored.scope);
        examples.extend(keys::examples_among(&records, &scored.scorer, &drawn.searched(&scored.scope, sides).pairs));
        let choice = keys::choose(&records, &random, self.counts.sizes, &scored.scorer, &examples);
        scored.needs_words = choice.needs_words;
        scored.keys = choice.keys;
    }
}

impl Drawn {
    /// The records and then a copy of the random ones, which the scope names. Chance is measured on those alone.
    fn with_random_records(&self, records: &Records, sides: [&Encoded; 2]) -> (Records, Scope) {
        let mut records = records.clone();
        let [probes, targets] = [0, 1].map(|side| records.copy(&distinct_records(&self.random[side], sides[side])));
        (records, Scope { probes, targets, is_one_table: false })
    }

    fn searched(&self, scope: &Scope, [left, right]: [&Encoded; 2]) -> Sample {
        let pairs = self.found.iter().map(|&(a, b)| (left.record_of[a as usize], right.record_of[b as usize]));
        let pairs = scope.merge(vec![pairs.filter(|(a, b)| a != b).collect()]);
        Sample { probes: distinct_records(&self.probes, left), pairs }
    }
}

fn distinct_records(rows: &[u32], table: &Encoded) -> Vec<u32> {
    let mut records: Vec<u32> = rows.iter().map(|&row| table.record_of[row as usize]).collect();
    records.sort_unstable();
    records.dedup();
    records
}
