//! Counts of values that add up over the shards of a table. Only the commonest are kept, so their size is bounded.

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Records;
use super::frequencies::{count_triples, count_words, weigh_triples};
use crate::link::candidates::{Scope, Sizes};
use crate::link::compare::text::TRIPLES;
use crate::link::dictionary::{Entry, MISSING, Pieces};
use crate::link::{Field, Rows, hash};

/// A value that fewer records hold weighs as one that was never seen.
const FEWEST: u64 = 3;

/// What is counted. The numbers are those of fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "u16", from = "u16")]
pub enum Counted {
    Probes,
    Targets,
    /// The ids of rows. A blank one has the hash zero.
    Id,
    /// The words of the field that texts are searched by.
    Term,
    Filled(u8),
    Value(u8),
    Word(u8),
    Triple(u8),
}

impl From<Counted> for u16 {
    fn from(counted: Counted) -> u16 {
        u16::from_le_bytes(match counted {
            Counted::Probes => [0, 0],
            Counted::Targets => [1, 0],
            Counted::Id => [2, 0],
            Counted::Term => [3, 0],
            Counted::Filled(field) => [4, field],
            Counted::Value(field) => [5, field],
            Counted::Word(field) => [6, field],
            Counted::Triple(field) => [7, field],
        })
    }
}

impl From<u16> for Counted {
    fn from(code: u16) -> Counted {
        match code.to_le_bytes() {
            [0, _] => Counted::Probes,
            [1, _] => Counted::Targets,
            [2, _] => Counted::Id,
            [3, _] => Counted::Term,
            [4, field] => Counted::Filled(field),
            [5, field] => Counted::Value(field),
            [6, field] => Counted::Word(field),
            [_, field] => Counted::Triple(field),
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Tally {
    pub counted: Counted,
    pub hash: u64,
    pub count: u64,
}

/// Those of records that have been [counted](Records::count).
pub fn of_records(records: &Records, scope: &Scope) -> Vec<Tally> {
    let mut tallies = Vec::new();
    let mut add = |counted, hash, count: usize| tallies.push(Tally { counted, hash, count: count as u64 });
    add(Counted::Probes, 0, scope.probes.len());
    add(Counted::Targets, 0, scope.targets.len());
    for (at, (field, dictionary)) in (0..).zip(records.fields.iter().zip(&records.dictionaries)) {
        let count = |id: u32| dictionary.item(id).entry().count;
        add(Counted::Filled(at), 0, dictionary.filled);
        dictionary.items().for_each(|item| add(Counted::Value(at), item.entry().hash, count(item.id) as usize));
        count_words(field, dictionary, count)
            .into_iter()
            .for_each(|(word, n)| add(Counted::Word(at), word, n as usize));
        if field.comparison().weighs_triples() {
            let held = (0..).zip(count_triples(dictionary, count)).filter(|&(_, holders)| holders > 0);
            held.for_each(|(triple, holders)| add(Counted::Triple(at), triple, holders as usize));
        }
    }
    let mut terms = Vec::new();
    let mut holders = HashMap::<u32, usize>::default();
    for record in records.all() {
        records.text_terms(record, &mut terms);
        terms.iter().for_each(|&term| *holders.entry(term).or_default() += 1);
    }
    holders.into_iter().for_each(|(term, count)| add(Counted::Term, term.into(), count));
    // A task that is run again must send the same bytes, and the order of a hash map is not the same twice.
    tallies.sort_unstable_by_key(|tally| (tally.hash, tally.counted));
    tallies
}

pub fn of_ids(rows: &Rows, id: &str) -> Vec<Tally> {
    let hash = |row: u32, id: &str| {
        if id.is_empty() { 0 } else { hash::combine(hash::of_text(id), rows.source_of(row) as u64) }
    };
    let tally =
        |(row, id): (u32, crate::table::Cell)| Tally { counted: Counted::Id, hash: hash(row, &id.to_text()), count: 1 };
    (0..).zip(rows.cells(id)).map(tally).collect()
}

/// The totals of some of the values.
#[derive(Default, Serialize, Deserialize)]
pub struct Totals {
    kept: Vec<Tally>,
    /// For each field, how many records hold a value that is not kept, and the sum of the logarithms of their counts.
    left_out: Vec<(u8, u64, f64)>,
    has_unsound_ids: bool,
}

/// Adds up the tallies, and keeps about `most`.
pub fn total(mut tallies: Vec<Tally>, most: usize) -> Totals {
    tallies.sort_unstable_by_key(|tally| (tally.hash, tally.counted));
    let sums = tallies.chunk_by(|a, b| (a.hash, a.counted) == (b.hash, b.counted));
    let sums = sums.map(|same| Tally { count: same.iter().map(|tally| tally.count).sum(), ..same[0] });
    let mut totals = Totals::default();
    let mut common = Vec::new();
    let mut rare = Vec::new();
    for sum in sums {
        match sum.counted {
            Counted::Id => totals.has_unsound_ids |= sum.hash == 0 || sum.count > 1,
            Counted::Probes | Counted::Targets | Counted::Filled(_) | Counted::Triple(_) => totals.kept.push(sum),
            _ if sum.count >= FEWEST => common.push(sum),
            _ => rare.push(Tally { count: 1, ..sum }),
        }
    }
    common.sort_by_key(|tally| std::cmp::Reverse(tally.count));
    rare.extend(common.drain(most.min(common.len())..));
    totals.kept.extend(common);
    let mut left_out = std::collections::BTreeMap::<u8, (u64, f64)>::new();
    for tally in rare {
        if let Counted::Value(field) = tally.counted {
            let (records, logs) = left_out.entry(field).or_default();
            *records += tally.count;
            *logs += tally.count as f64 * (tally.count as f64).ln();
        }
    }
    totals.left_out = left_out.into_iter().map(|(field, (records, logs))| (field, records, logs)).collect();
    totals
}

/// How common values are in the whole tables.
pub struct Counts {
    /// It has no record, for [`Records::count_as_in`].
    pub records: Records,
    pub sizes: Sizes,
    /// Whether an id is blank, or names two rows of one source.
    pub has_unsound_ids: bool,
    terms: HashMap<u32, u32>,
}

impl Counts {
    pub fn new(fields: &[Field], totals: &[Totals], is_one_table: bool) -> Counts {
        let mut records = Records::new(fields);
        let mut sizes = Sizes { probes: 0, targets: 0, is_one_table };
        let mut terms = HashMap::default();
        let mut pieces = vec![Pieces::default(); fields.len()];
        let no_holders = |field: &Field| vec![0; if field.comparison().weighs_triples() { TRIPLES } else { 0 }];
        let mut triples: Vec<Vec<u32>> = fields.iter().map(no_holders).collect();
        for &Tally { counted, hash, count: total } in totals.iter().flat_map(|totals| &totals.kept) {
            let count = u32::try_from(total).unwrap_or(u32::MAX);
            match counted {
                Counted::Probes => sizes.probes = total as usize,
                Counted::Targets => sizes.targets = total as usize,
                Counted::Id => {}
                Counted::Term => _ = terms.insert(hash as u32, count),
                Counted::Filled(field) => records.dictionaries[usize::from(field)].filled = total as usize,
                Counted::Word(field) => _ = pieces[usize::from(field)].words.insert(hash, count),
                Counted::Triple(field) => triples[usize::from(field)][hash as usize] = count,
                Counted::Value(field) => {
                    let dictionary = &mut records.dictionaries[usize::from(field)];
                    let id = dictionary.add("", Entry::new(hash, 0));
                    dictionary.entries[id as usize].count = count;
                }
            }
        }
        for (at, ((dictionary, pieces), holders)) in (0..).zip(records.dictionaries.iter_mut().zip(pieces).zip(triples))
        {
            let left_out = totals.iter().flat_map(|totals| &totals.left_out).filter(|(field, ..)| *field == at);
            let (held, logs) = left_out.fold((1.0, 0.0), |(held, logs), it| (held + it.1 as f64, logs + it.2));
            dictionary.unlisted = (logs / held).exp().ceil() as u32;
            dictionary.pieces = Arc::new(Pieces { triples: weigh_triples(&holders, dictionary.filled), ..pieces });
        }
        records.population = sizes.records();
        Counts { records, sizes, has_unsound_ids: totals.iter().any(|totals| totals.has_unsound_ids), terms }
    }

    pub fn of_term(&self, term: u32) -> u32 {
        self.terms.get(&term).copied().unwrap_or(1)
    }
}

impl Records {
    /// What a search finds the record's long texts by.
    pub fn text_terms(&self, record: u32, terms: &mut Vec<u32>) {
        terms.clear();
        for (at, field) in self.fields.iter().enumerate().filter(|(_, field)| field.comparison().weighs_triples()) {
            let items = self.get(record).item(at).alternatives().filter(|item| item.id != MISSING);
            items.for_each(|item| field.comparison().terms(item, field.role, terms));
        }
        terms.sort_unstable();
        terms.dedup();
    }
}
