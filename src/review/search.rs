//! Going through every row: for words, or for pairs that are like another.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::PATTERN;
use super::comparison::{Agreement, fold, fold_into};
use super::pairs::{Fields, Pair, Pairs};
use super::selection::Selection;
use crate::error::{Error, Result};
use crate::link::Rows;
use crate::state::Lru;
use crate::table::Batch;

const MOST_WORDS: usize = 32;
/// A queue repeats its search for every few pairs, so the latest results are kept.
const SEARCHES_KEPT: usize = 32;

/// Columns, and the words that must each be in one of them, in one of their spellings.
type Search = Vec<(Vec<String>, Vec<Vec<String>>)>;

pub(super) type Searches = Lru<Search, Arc<OnceLock<Arc<Marks>>>, SEARCHES_KEPT>;

/// A flag for each row of each batch.
pub(super) struct Marks(Vec<Vec<bool>>);

impl Marks {
    fn of<T: FnMut(usize) -> bool>(batches: &[Batch], test: impl Fn(usize) -> T + Sync) -> Marks {
        Marks(batches.par_iter().enumerate().map(|(at, batch)| (0..batch.len()).map(test(at)).collect()).collect())
    }

    pub fn has(&self, pair: &Pair) -> bool {
        self.0[pair.batch as usize][pair.row as usize]
    }
}

/// The screen shows `19500302` as `02/03/1950`, and people type what they see.
fn spellings(word: &str) -> Vec<String> {
    let mut spellings = vec![fold(word)];
    if word.contains('/') {
        spellings.push(word.rsplit('/').map(fold).collect());
    }
    spellings
}

/// The rows that hold every word of `text`, in order. None if it has no word.
pub fn rows_with_words(table: &Rows, text: &str) -> Option<Vec<u32>> {
    let words = text.split_whitespace().filter(|word| !fold(word).is_empty()).take(MOST_WORDS);
    let words: Vec<Vec<String>> = words.map(spellings).collect();
    let of_batch = |(first, batch): (usize, &Batch)| {
        let mut cells = String::new();
        let holds_all = |row: &usize| {
            cells.clear();
            for (_, column) in batch.columns() {
                fold_into(&column.text(*row), &mut cells);
                cells.push(' ');
            }
            words.iter().all(|spellings| spellings.iter().any(|word| cells.contains(word.as_str())))
        };
        (0..batch.len()).filter(holds_all).map(|row| (first + row) as u32).collect::<Vec<_>>()
    };
    let batches: Vec<_> = table.numbered().collect();
    (!words.is_empty()).then(|| batches.into_par_iter().flat_map_iter(of_batch).collect())
}

impl Pairs {
    /// `None` if the selection has no word to look for.
    pub fn search(&self, selection: &Selection) -> Result<Option<Arc<Marks>>> {
        let search = self.read_search(selection)?;
        if search.is_empty() {
            return Ok(None);
        }
        let known = self.searches.get_or_default(search.clone());
        Ok(Some(known.get_or_init(|| Arc::new(self.mark(&search))).clone()))
    }

    fn mark(&self, search: &Search) -> Marks {
        Marks::of(&self.batches, |batch| {
            let tests = search.iter().map(|(fields, words)| (Fields::of(&self.batches[batch], fields), words));
            let (tests, mut text) = (tests.collect::<Vec<_>>(), String::new());
            move |row| {
                tests.iter().all(|(fields, words)| {
                    text.clear();
                    for cell in fields.texts(row) {
                        fold_into(&cell, &mut text);
                        text.push(' ');
                    }
                    words.iter().all(|spellings| spellings.iter().any(|word| text.contains(word.as_str())))
                })
            }
        })
    }

    fn read_search(&self, selection: &Selection) -> Result<Search> {
        let words = |text: &str| text.split_whitespace().filter(|word| !fold(word).is_empty()).map(spellings).collect();
        let columns = &self.settings.columns;
        let searchable = columns.iter().filter(|column| column.searchable).flat_map(|column| column.fields());
        let mut search: Search = vec![(searchable.cloned().collect(), words(&selection.search))];
        for (name, text) in &selection.filters {
            let fields = match columns.iter().find(|column| column.label == *name) {
                Some(column) => column.fields().cloned().collect(),
                None => vec![self.schema.resolve(name)?.to_string()],
            };
            search.push((fields, words(text)));
        }
        search.retain(|(_, words)| !words.is_empty());
        match search.iter().map(|(_, words)| words.len()).sum::<usize>() > MOST_WORDS {
            true => Err(Error::new(format!("a search can have {MOST_WORDS} words at most"))),
            false => Ok(search),
        }
    }

    /// The rows whose fields each agree or differ as those of `model` do.
    pub fn like(&self, model: &Pair, same_values: bool) -> Marks {
        let columns = self.settings.columns.iter().filter(|column| column.is_pair());
        let mut wanted: Vec<_> = columns
            .map(|column| {
                let values = [self.side(model, &column.left), self.side(model, &column.right)];
                (column, Agreement::of(&values[0], &values[1]), values)
            })
            .collect();
        // Few rows differ in a given way, so those fields rule out the most.
        wanted.sort_by_key(|(_, agreement, _)| *agreement == Agreement::Equal);
        let (wanted, pattern) = (&wanted, &self.text(model, PATTERN));
        Marks::of(&self.batches, |batch| {
            let batch = &self.batches[batch];
            let sides =
                wanted.iter().map(|(column, ..)| [&column.left, &column.right].map(|side| Fields::of(batch, side)));
            let (sides, patterns) = (sides.collect::<Vec<_>>(), batch.get(PATTERN));
            let mut texts = [String::new(), String::new()];
            move |row| {
                let alike = |(sides, (_, agreement, values)): (&[Fields; 2], &(_, Agreement, [String; 2]))| {
                    sides.iter().zip(&mut texts).for_each(|(side, text)| side.write_compared(row, text));
                    match same_values && !matches!(agreement, Agreement::Equal | Agreement::Missing) {
                        true => texts == *values,
                        false => Agreement::of(&texts[0], &texts[1]) == *agreement,
                    }
                };
                patterns.is_none_or(|patterns| patterns.text(row) == *pattern) && sides.iter().zip(wanted).all(alike)
            }
        })
    }
}
