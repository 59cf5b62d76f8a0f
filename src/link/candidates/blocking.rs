//! Pairs the records that have the same hash under a key.

use std::ops::Range;

use foldhash::HashMap;
use indexmap::IndexSet;
use rayon::prelude::*;

use super::keys::Key;
use super::{Pair, Scope};
use crate::error::Result;
use crate::journal::Journal;
use crate::link::compare::Facet;
use crate::link::encode::Records;
use crate::link::hash::{self, Filter};

/// A record is paired with this many of its block at most.
const WIDEST: usize = 50;
/// In a block of one table that is more than twice as large, this many are enough to chain true duplicates together.
const NEAREST: usize = 4;
/// So few that their ids stay in the cache from one part of a key to the next.
const RECORDS_AT_ONCE: usize = 1024;
/// Each takes four bytes for a record.
const KEYS_AT_ONCE: usize = 3;

/// The facets that some keys need, worked out once for each distinct value.
pub struct Hasher<'a> {
    records: &'a Records,
    facets: HashMap<(usize, Facet), Vec<u32>>,
}

impl<'a> Hasher<'a> {
    pub fn new(records: &'a Records, keys: &[Key]) -> Hasher<'a> {
        let mut facets = HashMap::default();
        for &(field, facet) in keys.iter().flatten() {
            let (dictionary, comparison) = (&records.dictionaries[field], records.fields[field].comparison());
            let ids = (0..dictionary.size() as u32).into_par_iter().with_min_len(4096);
            facets
                .entry((field, facet))
                .or_insert_with(|| ids.map(|id| facet.of(dictionary.item(id), comparison)).collect());
        }
        Hasher { records, facets }
    }

    /// Each record's hash, or zero if it lacks a part of the key. It depends on the values alone, so it can be stored.
    pub fn hashes(&self, key: &Key) -> Vec<u32> {
        self.hashes_of_all(std::slice::from_ref(key)).remove(0)
    }

    /// Hashes of 64 bits, for tables so large that 32 would often be equal by chance.
    pub fn long_hashes(&self, key: &Key) -> Vec<u64> {
        let mut hashes = vec![1; self.records.all().len()];
        for part in key {
            let of_values = &self.facets[part];
            for (hash, id) in hashes.iter_mut().zip(self.records.column(part.0, self.records.all())) {
                let facet = of_values[id as usize];
                *hash = hash::combine(*hash, facet.into()) * u64::from((*hash != 0) & (facet != 0));
            }
        }
        hashes
    }

    /// The same as [`Hasher::hashes`] for several keys in one pass, which looks up only once the facets that they share.
    fn hashes_of_all(&self, keys: &[Key]) -> Vec<Vec<u32>> {
        let all = self.records.all();
        let mut hashes = vec![vec![1_u32; all.len()]; keys.len()];
        let parts: IndexSet<&(usize, Facet)> = keys.iter().flatten().collect();
        let mut facets = Vec::with_capacity(RECORDS_AT_ONCE);
        for first in all.clone().step_by(RECORDS_AT_ONCE) {
            let records = first..all.end.min(first + RECORDS_AT_ONCE as u32);
            for &part in &parts {
                let of_values = &self.facets[part];
                let salt = salt(part);
                facets.clear();
                facets.extend(self.records.column(part.0, records.clone()).map(|id| of_values[id as usize]));
                for (_, hashes) in keys.iter().zip(&mut hashes).filter(|(key, _)| key.contains(part)) {
                    for (hash, &facet) in hashes[first as usize..].iter_mut().zip(&facets) {
                        // A sum, so that the order of the parts does not matter. It is odd until one is lacking.
                        let mixed = (facet ^ salt).wrapping_mul(0x9e37_79b1).rotate_left(15) << 1;
                        *hash = hash.wrapping_add(mixed) * u32::from((*hash != 0) & (facet != 0));
                    }
                }
            }
        }
        hashes
    }
}

/// Keeps a name in one field from passing for the same name in another.
fn salt(&(field, facet): &(usize, Facet)) -> u32 {
    hash::combine(hash::mix(field as u64), facet as u64) as u32
}

/// For each key, the pairs that agree on it.
pub fn by_keys(records: &Records, scope: &Scope, keys: &[Key], journal: &Journal) -> Result<Vec<Vec<Pair>>> {
    let hasher = Hasher::new(records, keys);
    let mut keys = keys.to_vec();
    keys.sort_by_key(|key| key.iter().map(|&(field, facet)| (field, facet as u8)).collect::<Vec<_>>());
    let of_some = |keys: &[Key]| {
        journal.check()?;
        Ok(hasher.hashes_of_all(keys).iter().map(|hashes| blocks(scope, hashes)).collect())
    };
    let found: Vec<Vec<_>> = keys.chunks(KEYS_AT_ONCE).par_bridge().map(of_some).collect::<Result<_>>()?;
    Ok(found.into_iter().flatten().collect())
}

/// The members of a block that the one `at` is paired with. The block has that many `targets`, which come first.
pub fn partners(at: usize, targets: usize, size: usize, is_one_table: bool) -> Range<usize> {
    let end = at.min(targets);
    let reach = if size > 2 * WIDEST && is_one_table { NEAREST } else { WIDEST };
    end.saturating_sub(reach)..end
}

/// The pairs of records with the same hash, other than zero.
pub fn blocks(scope: &Scope, hashes: &[u32]) -> Vec<Pair> {
    let of = |range: &Range<u32>| hashes[range.start as usize..range.end as usize].iter().copied();
    let passing = |range: &Range<u32>, filter: &Filter| {
        let (mut entries, mut chunk) = (Vec::new(), [0_u64; 256]);
        for start in range.clone().step_by(chunk.len()) {
            let (records, mut count) = (start..range.end.min(start + chunk.len() as u32), 0);
            for (record, hash) in records.clone().zip(of(&records)) {
                chunk[count % 256] = u64::from(hash) << 32 | u64::from(record);
                count += usize::from((hash != 0) & filter.contains(hash));
            }
            entries.extend_from_slice(&chunk[..count]);
        }
        entries
    };
    let mut entries = match scope.probes == scope.targets {
        true => passing(&scope.targets, &Filter::of_repeats(of(&scope.targets))),
        false => passing(&scope.targets, &Filter::of(of(&scope.probes))),
    };
    if !scope.is_one_table {
        entries.extend(passing(&scope.probes, &Filter::of(entries.iter().map(|entry| (entry >> 32) as u32))));
    }
    entries.sort_unstable();
    let mut pairs = Vec::new();
    // Probes are numbered after the targets that they are compared with.
    for block in entries.chunk_by(|a, b| a >> 32 == b >> 32).filter(|block| block.len() > 1) {
        let targets = block.partition_point(|&entry| (entry as u32) < scope.targets.end);
        for (at, &probe) in block.iter().enumerate().filter(|(_, probe)| scope.probes.contains(&(**probe as u32))) {
            let partners = &block[partners(at, targets, block.len(), scope.is_one_table)];
            pairs.extend(partners.iter().map(|&target| (probe as u32, target as u32)));
        }
    }
    pairs
}
