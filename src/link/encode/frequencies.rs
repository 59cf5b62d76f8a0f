//! How common values are: counted from the records, and in forms that can be kept without them.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Records;
use crate::link::clean::words;
use crate::link::compare::text::{TRIPLES, spell_triple, triples};
use crate::link::dictionary::{Dictionary, Entry, Pieces};
use crate::link::{Field, hash};

/// Rarer values are left out, so that a model names no one.
const FEWEST: u32 = 5;
const MOST_VALUES: usize = 2000;
const MOST_TRIPLES: usize = 8000;
/// Added to the size of a table, so that no triple of a tiny one weighs nothing.
const UNSEEN_RECORDS: f32 = 20.0;

/// What stands in for counting the table, when candidates come from an index.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frequencies {
    pub records: usize,
    pub values: IndexMap<String, u32>,
    /// The usual count of a value that is not listed.
    pub others: u32,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub words: IndexMap<String, u32>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub triples: IndexMap<String, u32>,
}

/// The exact counts of a table's values, by hash.
#[derive(Serialize, Deserialize)]
pub struct Census {
    population: usize,
    fields: Vec<FieldCensus>,
}

#[derive(Serialize, Deserialize)]
struct FieldCensus {
    filled: usize,
    /// A value that one record holds weighs the same as a new one, and is left out.
    repeated: Vec<(u64, u32)>,
    pieces: Arc<Pieces>,
}

/// How many records hold each triple, given how many hold each value.
pub(super) fn count_triples(dictionary: &Dictionary, counts: impl Fn(u32) -> u32) -> Vec<u32> {
    let mut holders = vec![0; TRIPLES];
    let mut last_seen = vec![0; TRIPLES];
    for item in dictionary.items() {
        for triple in item.text().split('|').flat_map(triples) {
            if std::mem::replace(&mut last_seen[triple], item.id) != item.id {
                holders[triple] += counts(item.id);
            }
        }
    }
    holders
}

/// The square of each triple's inverse document frequency.
pub(super) fn weigh_triples(holders: &[u32], records: usize) -> Vec<f32> {
    let rarity = |holders: u32| ((records as f32 + UNSEEN_RECORDS) / holders.max(2) as f32).ln().max(0.0);
    holders.iter().map(|&holders| rarity(holders).powi(2)).collect()
}

/// By hash, how many records hold each word, if the field is counted by words.
pub(super) fn count_words(field: &Field, dictionary: &Dictionary, counts: impl Fn(u32) -> u32) -> HashMap<u64, u32> {
    let mut holders = HashMap::default();
    for item in dictionary.items().filter(|_| field.role.is_counted_by_words()) {
        words(item.text()).for_each(|word| *holders.entry(hash::of_text(word)).or_default() += counts(item.id));
    }
    holders
}

fn count_pieces(field: &Field, dictionary: &Dictionary, counts: &[u32], filled: usize) -> Pieces {
    let mut pieces = Pieces { words: count_words(field, dictionary, |id| counts[id as usize]), triples: Vec::new() };
    if field.comparison().weighs_triples() {
        pieces.triples = weigh_triples(&count_triples(dictionary, |id| counts[id as usize]), filled);
    }
    pieces.words.retain(|_, count| *count > 2);
    pieces
}

/// The commonest first, and the geometric mean count of those left out.
fn commonest<T: Ord>(counts: impl Iterator<Item = (T, u32)>, most: usize) -> (Vec<(T, u32)>, u32) {
    let mut common = Vec::new();
    let mut records = 1.0;
    let mut logs = 0.0;
    let mut leave_out = |count: u32| {
        records += f64::from(count);
        logs += if count > 1 { f64::from(count) * f64::from(count).ln() } else { 0.0 };
    };
    counts.for_each(|(value, count)| if count >= FEWEST { common.push((value, count)) } else { leave_out(count) });
    common.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    common.drain(most.min(common.len())..).for_each(|(_, count)| leave_out(count));
    (common, (logs / records).exp().ceil() as u32)
}

impl Frequencies {
    pub fn of(field: &Field, dictionary: &Dictionary) -> Frequencies {
        let single = dictionary.items().filter(|item| !item.text().is_empty());
        let (values, others) = commonest(single.map(|item| (item.id, item.entry().count)), MOST_VALUES);
        let all_words =
            dictionary.items().filter(|_| field.role.is_counted_by_words()).flat_map(|item| words(item.text()));
        let counted = all_words.filter_map(|word| Some((word, *dictionary.pieces.words.get(&hash::of_text(word))?)));
        let (words, _) = commonest(counted.collect::<HashMap<_, _>>().into_iter(), MOST_VALUES);
        let holders = match field.comparison().weighs_triples() {
            true => count_triples(dictionary, |id| dictionary.item(id).entry().count),
            false => Vec::new(),
        };
        let (triples, _) = commonest(holders.into_iter().enumerate(), MOST_TRIPLES);
        Frequencies {
            records: dictionary.filled,
            values: values.into_iter().map(|(id, count)| (dictionary.item(id).cleaned(), count)).collect(),
            others,
            words: words.into_iter().map(|(word, count)| (word.to_owned(), count)).collect(),
            triples: triples.into_iter().map(|(triple, count)| (spell_triple(triple), count)).collect(),
        }
    }

    fn pieces(&self, field: &Field) -> Pieces {
        let words = self.words.iter().map(|(word, count)| (hash::of_text(word), *count)).collect();
        let mut holders = vec![FEWEST / 2; if field.comparison().weighs_triples() { TRIPLES } else { 0 }];
        for (spelt, count) in &self.triples {
            triples(spelt).nth(1).and_then(|triple| holders.get_mut(triple)).into_iter().for_each(|it| *it = *count);
        }
        Pieces { triples: weigh_triples(&holders, self.records), words }
    }
}

impl Records {
    /// Works out how common each value is. The records of `repeats` count once more each time that they are listed.
    pub fn count(&mut self, repeats: &[u32]) {
        let mut dictionaries = std::mem::take(&mut self.dictionaries);
        dictionaries.par_iter_mut().enumerate().for_each(|(at, dictionary)| {
            let mut counts = vec![0_u32; dictionary.size()];
            let ids = self.column(at, self.all()).chain(repeats.iter().map(|&record| self.ids(record)[at]));
            ids.for_each(|id| counts[id as usize] += 1);
            let filled = self.len as usize + repeats.len() - counts[0] as usize;
            for (&list, items) in &dictionary.lists {
                items.iter().for_each(|&item| counts[item as usize] += counts[list as usize]);
            }
            dictionary.pieces = Arc::new(count_pieces(&self.fields[at], dictionary, &counts, filled));
            dictionary.set_counts(filled, counts);
        });
        self.dictionaries = dictionaries;
        self.population = self.len as usize;
    }

    /// Takes the counts from `register`, as if each value here were one more record of it, unless it was counted
    /// more often here.
    pub fn count_within(&mut self, register: &Records) {
        self.take_counts(register, 1);
    }

    /// For records that are some of those of `whole`.
    pub fn count_as_in(&mut self, whole: &Records) {
        for (own, known) in self.dictionaries.iter_mut().zip(&whole.dictionaries) {
            own.copies = own.copies.max(known.copies);
            own.unlisted = known.unlisted;
        }
        self.take_counts(whole, 0);
    }

    fn take_counts(&mut self, register: &Records, added: u32) {
        self.population = register.population;
        for (dictionary, known) in self.dictionaries.iter_mut().zip(&register.dictionaries) {
            let count = |entry: &Entry| entry.count.max(added + known.count_of(entry.hash));
            let counts: Vec<u32> = dictionary.entries.iter().map(count).collect();
            dictionary.pieces = known.pieces.clone();
            dictionary.set_counts(known.filled, counts);
        }
    }

    pub fn census(&self) -> Census {
        let field = |dictionary: &Dictionary| FieldCensus {
            filled: dictionary.filled,
            repeated: dictionary.entries[1..].iter().filter(|it| it.count > 1).map(|it| (it.hash, it.count)).collect(),
            pieces: dictionary.pieces.clone(),
        };
        Census { population: self.population, fields: self.dictionaries.iter().map(field).collect() }
    }

    /// No record, but dictionaries that know the counts, for [`Records::count_within`].
    pub fn of_census(fields: &[Field], census: Census) -> Records {
        let mut records = Records { population: census.population, ..Records::new(fields) };
        records.dictionaries.par_iter_mut().zip(census.fields).for_each(|(dictionary, known)| {
            for (hash, count) in known.repeated {
                let id = dictionary.add("", Entry::new(hash, 0));
                dictionary.entries[id as usize].count = count;
            }
            dictionary.filled = known.filled;
            dictionary.pieces = known.pieces;
        });
        records
    }

    /// No record, but dictionaries that hold the common values, for [`Records::count_within`].
    pub fn of_frequencies<'a>(fields: &[Field], frequencies: impl Iterator<Item = &'a Frequencies>) -> Records {
        let mut records = Records::new(fields);
        for ((dictionary, field), known) in records.dictionaries.iter_mut().zip(fields).zip(frequencies) {
            let mut counts = vec![0; known.values.len() + 1];
            for (value, count) in &known.values {
                counts[dictionary.add(value, field.comparison().entry(value, field.role)) as usize] = *count;
            }
            dictionary.pieces = Arc::new(known.pieces(field));
            dictionary.set_counts(known.records, counts);
            dictionary.unlisted = known.others;
        }
        records
    }
}
