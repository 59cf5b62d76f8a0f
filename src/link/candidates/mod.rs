//! Which pairs are worth comparing.
//!
//! A search finds the likeliest partners of a record whatever they agree on, but its cost grows with
//! the table. So large tables are searched for a sample only, and the matches found there choose
//! the blocking keys that serve for the rest.

mod facet;
mod keys;
pub mod search;

use std::collections::HashMap;
use std::ops::Range;

use rayon::prelude::*;

use self::facet::Facet;
use self::keys::Key;
use self::search::{Effort, Index};
use super::Comparison;
use super::encode::Records;
use super::hash::{self, Filter};
use super::score::Scorer;
use crate::error::Result;
use crate::journal::Journal;

/// A probe and a target. Within one table, the later record comes first.
pub type Pair = (u32, u32);

/// A record is paired with this many of its block at most.
const WIDEST: usize = 50;

/// Each of the `probes` is looked for among the `targets`, which may include them.
#[derive(Clone, Debug)]
pub struct Scope {
    pub probes: Range<u32>,
    pub targets: Range<u32>,
    pub is_one_table: bool,
}

impl Scope {
    /// How many pairs that many probes are part of.
    pub fn pairs(&self, probes: usize) -> f64 {
        let (probes, targets) = (probes as f64, self.targets.len() as f64);
        probes * if self.is_one_table { targets - (probes + 1.0) / 2.0 } else { targets }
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

    fn tidy(&self, mut pairs: Vec<Pair>) -> Vec<Pair> {
        pairs.iter_mut().for_each(|pair| *pair = self.orient(*pair));
        pairs.par_sort_unstable_by_key(|&(a, b)| u64::from(a) << 32 | u64::from(b));
        pairs.dedup();
        pairs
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
        Sample { pairs: scope.tidy(pairs), probes }
    }
}

/// Whether searching for every probe is quick enough.
pub fn is_small(scope: &Scope) -> bool {
    scope.probes.len() * scope.effort().visits.min(scope.targets.len()) <= 160_000_000
}

/// The candidates of all the probes, in order. Unless the tables are small, a `sample` must have been searched.
pub fn find(
    records: &Records,
    scope: &Scope,
    scorer: &Scorer,
    sample: Option<Sample>,
    journal: &Journal,
) -> Result<Vec<Pair>> {
    let searched = match sample {
        Some(sample) if sample.probes.len() == scope.probes.len() => sample,
        Some(sample) if !is_small(scope) => return by_blocking(records, scope, scorer, &sample.pairs, journal),
        _ => Sample::search(records, scope, usize::MAX, scope.effort()),
    };
    if scope.targets.len() <= 4 * scope.effort().visits {
        return Ok(searched.pairs);
    }
    // A search passes over common values, so it misses the pairs that agree on nothing else.
    let some: Vec<Pair> = searched.pairs.iter().copied().step_by(searched.pairs.len() / 100_000 + 1).collect();
    Ok(scope.tidy([by_blocking(records, scope, scorer, &some, journal)?, searched.pairs].concat()))
}

/// The candidates by the keys that find the matches of `sample`.
pub fn by_blocking(
    records: &Records,
    scope: &Scope,
    scorer: &Scorer,
    sample: &[Pair],
    journal: &Journal,
) -> Result<Vec<Pair>> {
    let is_likely = |&(a, b): &Pair| scorer.odds(records.get(a), records.get(b)) > 0.3;
    let matches: Vec<Pair> = sample.par_iter().copied().filter(is_likely).collect();
    let (keys, missed) = keys::choose(records, scope, scorer, &matches);
    let mut pairs = by_keys(records, scope, &keys, journal)?;
    // No key holds the rare words of a long text.
    if missed > 0.01 && !is_small(scope) && records.fields.iter().any(|field| field.comparison() == Comparison::Text) {
        pairs.extend(Sample::search(records, scope, usize::MAX, Effort { visits: 600, results: 4 }).pairs);
    }
    pairs.extend(matches);
    Ok(scope.tidy(pairs))
}

fn by_keys(records: &Records, scope: &Scope, keys: &[Key], journal: &Journal) -> Result<Vec<Pair>> {
    let mut tables: HashMap<(usize, u8), Vec<u32>> = HashMap::new();
    for &(field, facet) in keys.iter().flatten().filter(|(_, facet)| *facet != Facet::Whole) {
        let (dictionary, comparison) = (&records.dictionaries[field], records.fields[field].comparison());
        let values = (0..dictionary.size() as u32).into_par_iter().map(|id| facet.of(dictionary.item(id), comparison));
        tables.entry((field, facet as u8)).or_insert_with(|| values.collect());
    }
    let hashes = |key: &Key| {
        let mut hashes = vec![1_u32; records.all().len()];
        for &(field, facet) in key {
            let mix = |hash: &mut u32, part: u32| {
                let mixed = hash::mix(u64::from(*hash) << 32 | u64::from(part)) as u32;
                *hash = if *hash == 0 || part == 0 { 0 } else { mixed.max(1) };
            };
            let cells = hashes.iter_mut().zip(records.column(field, records.all()));
            match tables.get(&(field, facet as u8)) {
                Some(table) => cells.for_each(|(hash, id)| mix(hash, table[id as usize])),
                None => cells.for_each(|(hash, id)| mix(hash, id)),
            }
        }
        hashes
    };
    let found = keys.iter().par_bridge().map(|key| journal.check().map(|()| blocks(scope, &hashes(key))));
    Ok(found.collect::<Result<Vec<_>>>()?.concat())
}

/// The pairs of records with the same hash, other than zero.
pub fn blocks(scope: &Scope, hashes: &[u32]) -> Vec<Pair> {
    let of =
        |range: &Range<u32>| range.clone().zip(&hashes[range.start as usize..]).map(|(record, &hash)| (record, hash));
    let filter_of = |hashes: &mut dyn ExactSizeIterator<Item = u32>| {
        let mut filter = Filter::with_room_for(hashes.len());
        hashes.for_each(|hash| _ = filter.insert_if(hash, true));
        filter
    };
    let passing = |range: &Range<u32>, filter: &Filter| {
        let (mut entries, mut count) = (vec![0_u64; range.len() + 1], 0);
        for (record, hash) in of(range) {
            entries[count] = u64::from(hash) << 32 | u64::from(record);
            count += usize::from((hash != 0) & filter.contains(hash));
        }
        entries.truncate(count);
        entries
    };
    let mut entries = if scope.probes == scope.targets {
        passing(&scope.targets, &Filter::of_repeats(of(&scope.targets).map(|(_, hash)| hash), scope.targets.len()))
    } else {
        passing(&scope.targets, &filter_of(&mut of(&scope.probes).map(|(_, hash)| hash)))
    };
    if !scope.is_one_table {
        let wanted = filter_of(&mut entries.iter().map(|entry| (entry >> 32) as u32));
        entries.extend(passing(&scope.probes, &wanted));
    }
    entries.sort_unstable();
    let mut pairs = Vec::new();
    // Probes are numbered after the targets that they are compared with.
    for block in entries.chunk_by(|a, b| a >> 32 == b >> 32).filter(|block| block.len() > 1) {
        let targets = block.partition_point(|&entry| (entry as u32) < scope.targets.end);
        for (at, &probe) in block.iter().enumerate().filter(|(_, probe)| scope.probes.contains(&(**probe as u32))) {
            let end = at.min(targets);
            // In a large block, near neighbours are enough to chain true duplicates together.
            let reach = if block.len() > 2 * WIDEST && scope.is_one_table { 4 } else { WIDEST };
            pairs.extend(block[end.saturating_sub(reach)..end].iter().map(|&target| (probe as u32, target as u32)));
        }
    }
    pairs
}
