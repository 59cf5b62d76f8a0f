//! Finds the records that share the most with one record, starting from its rarest values.

use std::ops::Range;

use rayon::prelude::*;

use super::Pair;
use crate::link::Role;
use crate::link::compare::{Comparison, Facet, Record};
use crate::link::dictionary::{Dictionary, Item, MISSING};
use crate::link::encode::{Holders, Records};
use crate::link::hash::Filter;

/// A thorough search visits one target in this many, and this many at least.
const TARGETS_PER_VISIT: usize = 400;
const FEWEST_VISITS: usize = 2500;
const VALUES_AT_ONCE: usize = 8192;

struct FieldIndex {
    comparison: Comparison,
    holders: Holders,
    /// A term in the high half and a value that has it in the low half, sorted.
    terms: Vec<u64>,
    /// How many records hold the values before each entry of `terms`.
    before: Vec<u32>,
    /// Where the entries start for each value of a term's first bits.
    directory: Vec<u32>,
}

pub struct Index {
    fields: Vec<FieldIndex>,
    targets: Range<u32>,
}

/// The records that hold one value, or any value with one term.
struct List {
    field: usize,
    values: Values,
    size: usize,
    points: u8,
}

enum Values {
    One(u32),
    /// Entries of the field's `terms`.
    WithTerm(Range<usize>),
}

/// Working memory, to be kept from one search to the next.
#[derive(Default)]
pub struct Scratch {
    points: Vec<u8>,
    touched: Vec<u32>,
    lists: Vec<List>,
    terms: Vec<u32>,
    best: Vec<(u32, u32)>,
}

#[derive(Clone, Copy)]
pub struct Effort {
    /// How many records one search may visit.
    pub visits: usize,
    pub results: usize,
}

impl Effort {
    pub fn thorough(targets: usize, results: usize) -> Effort {
        Effort { visits: (targets / TARGETS_PER_VISIT).max(FEWEST_VISITS), results }
    }
}

/// Where some values are lists, each item is a term, so that it meets the same value outside a list.
fn search_terms(item: Item, searched: &Dictionary, comparison: Comparison, role: Role, out: &mut Vec<u32>) {
    out.clear();
    for item in item.alternatives() {
        out.extend(searched.has_lists().then(|| Facet::Whole.of(item, comparison)));
        comparison.push_search_terms(item, role, out);
    }
    out.sort_unstable();
    out.dedup();
}

fn slot(term: u32, slots: usize) -> usize {
    ((u64::from(term) * slots as u64) >> 32) as usize
}

impl FieldIndex {
    fn new(records: &Records, field: usize, targets: Range<u32>, probes: Option<&[u32]>) -> FieldIndex {
        let (holders, dictionary) = (Holders::new(records, field, targets), &records.dictionaries[field]);
        let comparison = records.fields[field].comparison();
        let role = records.fields[field].role;
        let wanted = probes.map(|probes| {
            let mut found = Vec::new();
            let mut wanted = Filter::with_room_for(16 * probes.len());
            for &probe in probes {
                search_terms(records.get(probe).item(field), dictionary, comparison, role, &mut found);
                found.iter().for_each(|&term| _ = wanted.insert_if(term, true));
            }
            wanted
        });
        let entries_from = |first: u32| {
            let mut found = Vec::new();
            let mut entries = Vec::new();
            for id in (first..dictionary.size() as u32).take(VALUES_AT_ONCE).filter(|&id| !holders.of(id).is_empty()) {
                search_terms(dictionary.item(id), dictionary, comparison, role, &mut found);
                found.retain(|&term| wanted.as_ref().is_none_or(|wanted| wanted.contains(term)));
                entries.extend(found.iter().map(|&term| u64::from(term) << 32 | u64::from(id)));
            }
            entries
        };
        let firsts = (MISSING + 1..dictionary.size() as u32).into_par_iter().step_by(VALUES_AT_ONCE);
        let mut entries = firsts.map(entries_from).collect::<Vec<_>>().concat();
        entries.par_sort_unstable();
        let mut before = vec![0_u32; entries.len() + 1];
        for (at, &entry) in entries.iter().enumerate() {
            before[at + 1] = before[at].wrapping_add(holders.of(entry as u32).len() as u32);
        }
        let mut directory = vec![0_u32; entries.len() / 4 + 2];
        let slots = directory.len() - 1;
        entries.iter().for_each(|entry| directory[slot((entry >> 32) as u32, slots) + 1] += 1);
        (1..=slots).for_each(|at| directory[at] += directory[at - 1]);
        FieldIndex { comparison, holders, terms: entries, before, directory }
    }

    fn entries_of(&self, term: u32) -> Range<usize> {
        let slot = slot(term, self.directory.len() - 1);
        let first = self.directory[slot] as usize;
        let near = &self.terms[first..self.directory[slot + 1] as usize];
        first + near.partition_point(|entry| entry >> 32 < term.into())
            ..first + near.partition_point(|entry| entry >> 32 <= term.into())
    }
}

impl Index {
    /// It is quicker to build if it need only serve the given `probes`.
    pub fn new(records: &Records, targets: Range<u32>, probes: Option<&[u32]>) -> Index {
        let field = |field| FieldIndex::new(records, field, targets.clone(), probes);
        Index { fields: (0..records.fields.len()).into_par_iter().with_max_len(1).map(field).collect(), targets }
    }

    /// Each probe with its likeliest records, in order.
    pub fn pairs(&self, records: &Records, probes: &[u32], effort: Effort) -> Vec<Pair> {
        let search = |scratch: &mut Scratch, probes: &[u32]| {
            let mut pairs = Vec::new();
            for &probe in probes {
                let found = self.search(records, records.get(probe), effort, scratch);
                pairs.extend(found.filter(|&other| other != probe).map(|other| (probe, other)));
            }
            pairs
        };
        probes.par_chunks(64).map_init(Scratch::default, search).flatten_iter().collect()
    }

    pub fn search<'s>(
        &self,
        records: &Records,
        probe: Record,
        effort: Effort,
        scratch: &'s mut Scratch,
    ) -> impl Iterator<Item = u32> + use<'s> {
        self.ranked(records, probe, effort, scratch).iter().map(|&(_, record)| record)
    }

    /// The same records, each after its points.
    pub fn ranked<'s>(
        &self,
        records: &Records,
        probe: Record,
        effort: Effort,
        scratch: &'s mut Scratch,
    ) -> &'s [(u32, u32)] {
        scratch.best.clear();
        if self.targets.len() <= effort.results {
            scratch.best.extend(self.targets.clone().map(|record| (0, record)));
        } else {
            scratch.lists.clear();
            (0..self.fields.len()).for_each(|field| self.list(records, field, probe.item(field), scratch));
            scratch.lists.sort_by_key(|list| list.size);
            let visited = self.visit(effort, scratch);
            self.rank(records, visited, effort, scratch);
        }
        &scratch.best
    }

    fn list(&self, records: &Records, field: usize, item: Item, scratch: &mut Scratch) {
        if item.id == MISSING {
            return;
        }
        let (index, bits) = (&self.fields[field], |size: usize| (self.targets.len() as f32 / size as f32).log2());
        let role = records.fields[field].role;
        // Places and classes often change, and often say the same thing twice.
        let trust = if matches!(role, Role::Place | Role::Postcode | Role::Category | Role::Code) { 0.7 } else { 1.0 };
        let mut add = |values, size, share: f32| {
            if size > 0 {
                scratch.lists.push(List { field, values, size, points: ((bits(size) * share * trust) as u8).max(1) });
            }
        };
        search_terms(item, &records.dictionaries[field], index.comparison, role, &mut scratch.terms);
        if let Some(id) = records.dictionaries[field].find(item.entry().hash) {
            add(Values::One(id), index.holders.of(id).len(), 1.0);
        }
        let is_long = index.comparison.weighs_triples() || role == Role::FullName;
        let share = (if is_long { 2.0 } else { 1.0 } / (scratch.terms.len() as f32).sqrt()).min(0.8);
        for &term in &scratch.terms {
            let Range { start, end } = index.entries_of(term);
            add(Values::WithTerm(start..end), index.before[end].wrapping_sub(index.before[start]) as usize, share);
        }
    }

    /// Gives points to the records of the shortest lists, and says how many lists that was.
    fn visit(&self, effort: Effort, Scratch { points, touched, lists, .. }: &mut Scratch) -> usize {
        points.resize(self.targets.end as usize, 0);
        touched.resize(effort.visits + 1, 0);
        let (mut left, mut count, mut visited) = (effort.visits, 0, 0);
        for list in lists.iter() {
            // Where even the shortest list is too long, some of it is better than nothing.
            if list.size > left && visited > 0 {
                break;
            }
            visited += 1;
            let index = &self.fields[list.field];
            let mut give = |id: u32| {
                let holders = index.holders.of(id);
                let holders = &holders[..holders.len().min(left)];
                left -= holders.len();
                for &record in holders {
                    let held = &mut points[record as usize];
                    touched[count] = record;
                    count += usize::from(*held == 0);
                    *held = held.saturating_add(list.points);
                }
            };
            match &list.values {
                Values::One(id) => give(*id),
                Values::WithTerm(entries) => index.terms[entries.clone()].iter().for_each(|&entry| give(entry as u32)),
            }
        }
        touched.truncate(count);
        visited
    }

    /// Shortlists by points, then also credits the values that were too common to visit.
    fn rank(&self, records: &Records, visited: usize, effort: Effort, scratch: &mut Scratch) {
        let Scratch { points, touched, lists, best, .. } = scratch;
        let mut counts = [0_usize; 256];
        best.extend(touched.iter().map(|&record| (u32::from(std::mem::take(&mut points[record as usize])), record)));
        best.iter().for_each(|&(points, _)| counts[points as usize] += 1);
        let mut shortlisted = 0;
        let least = (0..256).rev().find(|&points| {
            shortlisted += counts[points as usize];
            shortlisted >= 3 * effort.results
        });
        best.retain(|&(points, _)| points >= least.unwrap_or(0));
        for list in &lists[visited..] {
            if let Values::One(id) = list.values {
                for (points, record) in best.iter_mut() {
                    *points += u32::from(list.points) * u32::from(records.ids(*record)[list.field] == id);
                }
            }
        }
        if best.len() > effort.results {
            best.select_nth_unstable_by_key(effort.results, |&(points, record)| (std::cmp::Reverse(points), record));
            best.truncate(effort.results);
        }
        best.sort_unstable_by_key(|&(_, record)| record);
    }
}
