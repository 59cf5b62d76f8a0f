//! Blocking across shards. Each record sends a hash for each key, and those that are equal meet in one shard.

use serde::{Deserialize, Serialize};

use super::{Addressed, Link, Plan, RowNumber, RowPair, Shard, to_their_rows};
use crate::error::Result;
use crate::link::candidates::blocking::{Hasher, partners};
use crate::link::dictionary::MISSING;
use crate::link::encode::tally::Counts;
use crate::link::job::Tables;
use crate::link::rules::Rules;
use crate::link::{LEFT, RIGHT, hash};

/// Of its records that have one value of a key, a shard sends this many, so that no block can swamp another shard.
pub const MOST_OF_A_BLOCK: usize = 256;
/// A word that no more records hold is a key. Commoner words are keys two by two.
const RARE_WORD: u32 = 12;
const MOST_RARE_WORDS: usize = 16;
const MOST_COMMON_WORDS: usize = 4;
const ENTRIES_AT_ONCE: usize = 1 << 17;

/// One shard's records, each as a hash in the high half and its row in the low.
#[derive(Serialize, Deserialize)]
pub struct Entries {
    shard: u32,
    /// Whether they are of an `exact` rule.
    are_exact: bool,
    entries: Vec<u64>,
}

pub struct Keyed {
    pub entries: Addressed<Entries>,
    /// Between identical rows, and rows that people said were the same.
    pub links: Addressed<Link>,
    /// How many times a record was left out of a block for [`MOST_OF_A_BLOCK`].
    pub left_out: usize,
}

/// Entries, by the shard in which they meet.
struct Outbox<'a> {
    numbers: &'a [RowNumber],
    by_shard: Vec<Vec<u64>>,
}

impl Outbox<'_> {
    fn new(numbers: &[RowNumber], shards: u32) -> Outbox<'_> {
        Outbox { numbers, by_shard: vec![Vec::new(); shards as usize] }
    }

    /// The low half of a hash chooses the shard and the high half travels, so chance meetings stay as rare in any table.
    fn add(&mut self, record: usize, hash: u64) {
        let shard = hash as u32 as usize % self.by_shard.len();
        let entry = hash >> u32::BITS << u32::BITS | u64::from(self.numbers[record].within());
        self.by_shard[shard].push(entry);
    }

    /// A hash for each record, or zero.
    fn add_key(&mut self, key: usize, hashes: &[u64]) {
        for (record, &hash) in hashes.iter().enumerate().filter(|(_, hash)| **hash != 0) {
            self.add(record, hash::combine(hash, key as u64));
        }
    }

    /// Says how many were left out.
    fn thin_out(&mut self) -> usize {
        let block_and_source = |entry: &u64| entry >> RowNumber::PLACE_BITS;
        let mut left_out = 0;
        for entries in &mut self.by_shard {
            entries.sort_unstable();
            let blocks = entries.chunk_by(|a, b| block_and_source(a) == block_and_source(b));
            let kept: Vec<u64> = blocks.flat_map(|block| block.iter().take(MOST_OF_A_BLOCK)).copied().collect();
            left_out += entries.len() - kept.len();
            *entries = kept;
        }
        left_out
    }

    fn send(self, are_exact: bool, addressed: &mut Addressed<Entries>) {
        let Some(shard) = self.numbers.first().map(|number| number.shard()) else { return };
        for (to, all) in (0..).zip(self.by_shard) {
            let parts = all.chunks(ENTRIES_AT_ONCE).map(|part| Entries { shard, are_exact, entries: part.to_vec() });
            addressed.entry(to).or_default().extend(parts);
        }
    }
}

pub fn keys(shard: &Shard, plan: &Plan, counts: &Counts, shards: u32) -> Result<Keyed> {
    let Plan { exact, block, tested_columns, .. } = plan.clone();
    let mut tables = shard.encode(&plan.model, Rules { exact, block, tested_columns, ..Rules::default() })?;
    tables.records.count_as_in(&counts.records);
    let numbers = shard.first_numbers(&tables);
    let (exact_keys, own_keys) = tables.rule_keys.split_at(plan.exact.len());

    let mut exact = Outbox::new(&numbers, shards);
    exact_keys.iter().enumerate().for_each(|(key, hashes)| exact.add_key(key, hashes));
    let mut blocking = Outbox::new(&numbers, shards);
    own_keys.iter().enumerate().for_each(|(key, hashes)| blocking.add_key(key, hashes));
    let hasher = Hasher::new(&tables.records, &plan.keys);
    for (number, key) in (own_keys.len()..).zip(&plan.keys) {
        blocking.add_key(number, &hasher.long_hashes(key));
    }
    if plan.needs_words {
        add_words(&tables, counts, &mut blocking);
    }
    let left_out = blocking.thin_out();

    let mut entries = Addressed::new();
    exact.send(true, &mut entries);
    blocking.send(false, &mut entries);
    let links = copies(shard, &tables, &numbers).into_iter().chain(decided(shard, plan));
    Ok(Keyed { entries, links: to_their_rows(links.map(Link::given)), left_out })
}

/// What a search does on one machine: texts meet by their rarest words.
fn add_words(tables: &Tables, counts: &Counts, outbox: &mut Outbox) {
    let mut terms = Vec::new();
    for record in tables.records.all() {
        tables.records.text_terms(record, &mut terms);
        terms.sort_unstable_by_key(|&term| (counts.of_term(term), term));
        let (rare, common) = terms.split_at(terms.partition_point(|&term| counts.of_term(term) <= RARE_WORD));
        for &term in rare.iter().rev().take(MOST_RARE_WORDS) {
            outbox.add(record as usize, hash::mix(term.into()));
        }
        let common = &common[..common.len().min(MOST_COMMON_WORDS)];
        for (at, &term) in common.iter().enumerate() {
            for &other in &common[..at] {
                outbox.add(record as usize, hash::combine(hash::mix(term.into()), other.into()));
            }
        }
    }
}

/// Identical rows are one record, whose first row alone has keys.
fn copies(shard: &Shard, tables: &Tables, firsts: &[RowNumber]) -> Vec<RowPair> {
    let is_blank = |record: u32| tables.records.ids(record).iter().all(|&id| id == MISSING);
    let of_side = [(LEFT, &tables.left), (RIGHT, &tables.right)].into_iter().flat_map(|(side, table)| {
        let copies = table.later_rows().filter(|&(_, record)| !is_blank(record));
        copies.map(move |(row, record)| (shard.numbers[side][row as usize], firsts[record as usize]))
    });
    of_side.collect()
}

/// Each ruling is sent by the shard that has its first row.
fn decided(shard: &Shard, plan: &Plan) -> Vec<RowPair> {
    let places = (!plan.rulings.is_empty()).then(|| shard.places());
    let mut pairs = Vec::new();
    for ([left, right], _) in plan.rulings.iter().filter(|(_, same)| *same) {
        if let Some(&first) = left.first().filter(|&&first| places.as_ref().is_some_and(|places| places.has(first))) {
            pairs.extend(left[1..].iter().chain(right).map(|&other| (first, other)));
        }
    }
    pairs
}

pub struct Paired {
    /// For the shard of each pair's second row.
    pub pairs: Addressed<RowPair>,
    /// They hold together the rows that an `exact` rule joins.
    pub links: Addressed<Link>,
}

pub fn pair(received: Vec<Entries>, is_a_link: bool) -> Paired {
    let (exact, blocking): (Vec<_>, Vec<_>) = received.into_iter().partition(|entries| entries.are_exact);
    let mut pairs = Addressed::new();
    each_block(blocking, is_a_link, |block, targets| {
        for (at, &probe) in block.iter().enumerate().skip(if is_a_link { targets } else { 0 }) {
            for &target in &block[partners(at, targets, block.len(), !is_a_link)] {
                pairs.entry(target.shard()).or_default().push((probe, target));
            }
        }
    });
    let mut links = Vec::new();
    each_block(exact, is_a_link, |block, targets| {
        let has_both_sides = !is_a_link || (1..block.len()).contains(&targets);
        links.extend(block.windows(2).filter(|_| has_both_sides).map(|two| Link::given((two[1], two[0]))));
    });
    Paired { pairs, links: to_their_rows(links) }
}

/// Shows the rows of each block, its targets first, and how many those are.
fn each_block(received: Vec<Entries>, is_a_link: bool, mut each: impl FnMut(&[RowNumber], usize)) {
    let is_a_target = |row: &RowNumber| !is_a_link || row.source() == RIGHT;
    let unpacked = |Entries { shard, entries, .. }: Entries| {
        entries.into_iter().map(move |entry| [(entry >> u32::BITS) as u32, shard, entry as u32])
    };
    let mut entries: Vec<[u32; 3]> = Vec::with_capacity(received.iter().map(|it| it.entries.len()).sum());
    entries.extend(received.into_iter().flat_map(unpacked));
    entries.sort_unstable_by_key(|[hash, ..]| *hash);
    let mut block = Vec::new();
    for entries in entries.chunk_by(|a, b| a[0] == b[0]).filter(|entries| entries.len() > 1) {
        block.clear();
        block.extend(entries.iter().map(|&[_, shard, within]| RowNumber::of(shard, within)));
        block.sort_unstable_by_key(|row| (!is_a_target(row), *row));
        block.dedup();
        each(&block, block.partition_point(is_a_target));
    }
}
