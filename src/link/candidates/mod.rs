//! Which pairs are worth comparing.
//!
//! A search finds the likeliest partners of a record whatever they agree on, but its cost grows with
//! the table. So large tables are searched for a sample only, and the matches found there choose
//! the blocking keys that serve for the rest.

pub mod blocking;
pub mod keys;
pub mod search;

use std::ops::Range;

use rayon::prelude::*;

use self::blocking::by_keys;
pub use self::keys::Key;
use self::search::{Effort, Index};
use super::encode::Records;
use super::model::Scorer;
use crate::error::Result;
use crate::journal::Journal;

/// It is added where keys do not suffice.
const QUICK_SEARCH: Effort = Effort { visits: 600, results: 4 };
/// A table is searched in full if that visits no more records than this.
const MOST_VISITS: usize = 160_000_000;
/// It then keeps about this many pairs at most.
const MOST_PAIRS: usize = 1_600_000;

/// A probe and a target. Within one table, the later record comes first.
pub type Pair = (u32, u32);

/// Each of the `probes` is looked for among the `targets`, which may include them.
#[derive(Clone, Debug)]
pub struct Scope {
    pub probes: Range<u32>,
    pub targets: Range<u32>,
    pub is_one_table: bool,
}

/// How many records the tables have. Those of a [`Scope`] may be a sample of them.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub probes: usize,
    pub targets: usize,
    pub is_one_table: bool,
}

impl Sizes {
    /// How many pairs that many probes are part of.
    pub fn pairs(&self, probes: usize) -> f64 {
        let probes = probes as f64;
        let targets = self.targets as f64;
        probes * if self.is_one_table { targets - (probes + 1.0) / 2.0 } else { targets }
    }

    pub fn records(&self) -> usize {
        self.targets + if self.is_one_table { 0 } else { self.probes }
    }
}

impl Scope {
    pub fn sizes(&self) -> Sizes {
        Sizes { probes: self.probes.len(), targets: self.targets.len(), is_one_table: self.is_one_table }
    }

    pub fn orient(&self, (a, b): Pair) -> Pair {
        if self.is_one_table { (a.max(b), a.min(b)) } else { (a, b) }
    }

    /// At most `count` probes, evenly spaced.
    pub fn sample(&self, count: usize) -> Vec<u32> {
        let count = count.min(self.probes.len());
        (0..count).map(|at| self.probes.start + (at * self.probes.len() / count) as u32).collect()
    }

    pub fn effort(&self) -> Effort {
        Effort::thorough(self.targets.len(), if self.is_one_table { 24 } else { 20 })
    }

    /// Very many probes are only searched for among few targets, of which fewer are worth comparing.
    fn effort_for_all(&self) -> Effort {
        let effort = self.effort();
        Effort {
            results: (MOST_PAIRS / self.probes.len().max(1)).clamp(QUICK_SEARCH.results, effort.results),
            ..effort
        }
    }

    /// Whether searching for every probe is quick enough.
    pub fn is_small(&self) -> bool {
        self.probes.len() * self.effort().visits.min(self.targets.len()) <= MOST_VISITS
    }

    /// The same, as if no record had been settled before.
    fn whole(&self) -> Scope {
        if self.is_one_table { Scope { probes: self.targets.clone(), ..self.clone() } } else { self.clone() }
    }

    /// The pairs of all the lists, once each and in order.
    pub fn merge(&self, lists: Vec<Vec<Pair>>) -> Vec<Pair> {
        let pairs = || lists.iter().flatten().map(|&pair| self.orient(pair));
        // A counting sort by the probe's high bits leaves runs that are short enough to sort in the cache.
        let run_of = |(probe, _): Pair| probe as usize >> 9;
        let mut ends = vec![0; run_of((self.probes.end, 0)) + 2];
        pairs().for_each(|pair| ends[run_of(pair) + 1] += 1);
        (1..ends.len()).for_each(|run| ends[run] += ends[run - 1]);
        let mut merged = vec![(0, 0); ends[ends.len() - 1]];
        pairs().for_each(|pair| {
            merged[ends[run_of(pair)]] = pair;
            ends[run_of(pair)] += 1;
        });
        drop(lists);
        let runs = merged.par_chunk_by_mut(|&a, &b| run_of(a) == run_of(b));
        runs.for_each(|run| run.sort_unstable_by_key(|&(a, b)| u64::from(a) << 32 | u64::from(b)));
        merged.dedup();
        merged
    }
}

/// Some probes, and their candidates in order.
pub struct Sample {
    pub probes: Vec<u32>,
    pub pairs: Vec<Pair>,
}

impl Sample {
    pub fn search(records: &Records, scope: &Scope, count: usize, effort: Effort) -> Sample {
        Sample::of(records, scope, scope.sample(count), effort)
    }

    pub fn of(records: &Records, scope: &Scope, probes: Vec<u32>, effort: Effort) -> Sample {
        let few = Some(&probes[..]).filter(|probes| probes.len() < scope.targets.len() / 4);
        let pairs = Index::new(records, scope.targets.clone(), few).pairs(records, &probes, effort);
        Sample { pairs: scope.merge(vec![pairs]), probes }
    }
}

/// The pairs to compare, in order.
pub struct Candidates {
    pub pairs: Vec<Pair>,
    /// The keys that found them, if those would serve for the whole table with no search.
    pub keys: Vec<Key>,
}

impl Candidates {
    /// Unless the tables are small, a `sample` must have been searched. `known` are matches that people gave.
    pub fn find(
        records: &Records,
        scope: &Scope,
        scorer: &Scorer,
        sample: Option<Sample>,
        known: &[Pair],
        journal: &Journal,
    ) -> Result<Candidates> {
        let searched = match sample {
            Some(sample) if sample.probes.len() == scope.probes.len() || !scope.is_small() => sample,
            _ => Sample::search(records, scope, usize::MAX, scope.effort_for_all()),
        };
        if searched.probes.len() < scope.probes.len() {
            return Candidates::by_example(records, scope, scorer, &searched.pairs, known, journal);
        }
        if scope.targets.len() <= 4 * scope.effort().visits {
            return Ok(Candidates { pairs: searched.pairs, keys: Vec::new() });
        }
        // A search passes over common values, so it misses the pairs that agree on nothing else.
        let some: Vec<Pair> = searched.pairs.iter().copied().step_by(searched.pairs.len() / 100_000 + 1).collect();
        let Candidates { pairs, keys } = Candidates::by_example(records, scope, scorer, &some, known, journal)?;
        Ok(Candidates { pairs: scope.merge(vec![pairs, searched.pairs]), keys })
    }

    /// By the keys that find the matches of `sample`, and the `known` ones.
    pub fn by_example(
        records: &Records,
        scope: &Scope,
        scorer: &Scorer,
        sample: &[Pair],
        known: &[Pair],
        journal: &Journal,
    ) -> Result<Candidates> {
        let matches = keys::examples_among(records, scorer, sample);
        let whole = scope.whole();
        let keys::Chosen { mut keys, needs_words } =
            keys::choose(records, &whole, whole.sizes(), scorer, &[known, &matches].concat());
        let mut found = by_keys(records, scope, &keys, journal)?;
        if needs_words && !scope.is_small() {
            found.push(Sample::search(records, scope, usize::MAX, QUICK_SEARCH).pairs);
        }
        if needs_words || whole.is_small() {
            keys.clear();
        }
        found.push(matches);
        Ok(Candidates { pairs: scope.merge(found), keys })
    }

    pub fn by_keys(records: &Records, scope: &Scope, keys: Vec<Key>, journal: &Journal) -> Result<Candidates> {
        Ok(Candidates { pairs: scope.merge(by_keys(records, scope, &keys, journal)?), keys })
    }
}
