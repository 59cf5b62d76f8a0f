//! For a fuzzy key, the value of the other table that a cell stands for.

use rayon::slice::ParallelSliceMut;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::table::{Column, ColumnBuilder};
use crate::text::similarity::jaro_winkler;

const LEAST_SIMILARITY: f64 = 0.95;

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FuzzyMethod {
    /// The first value, in code point order, that is one insertion, deletion or substitution away.
    #[default]
    #[serde(alias = "fastcomp")]
    Automata,
    /// The value with the best Jaro-Winkler similarity, if that is at least 0.95.
    Jellyfish,
}

pub struct Nearest {
    values: foldhash::HashSet<String>,
    index: Index,
}

enum Index {
    /// The values sorted, and the same spelt backwards.
    Sorted([Vec<String>; 2]),
    /// Each value with its length and its set of letters, sorted.
    Letters(Vec<(usize, u64, String)>),
}

impl Nearest {
    pub fn new(cells: &Column, method: FuzzyMethod) -> Nearest {
        let values: foldhash::HashSet<String> =
            cells.cells().filter(|cell| !cell.is_blank()).map(|cell| cell.to_text().into_owned()).collect();
        let index = match method {
            FuzzyMethod::Automata => {
                let mut both: [Vec<String>; 2] =
                    [values.iter().cloned().collect(), values.iter().map(|value| reversed(value)).collect()];
                both.iter_mut().for_each(|sorted| sorted.par_sort_unstable());
                Index::Sorted(both)
            }
            FuzzyMethod::Jellyfish => {
                let mut sorted: Vec<_> =
                    values.iter().map(|value| (value.chars().count(), letters(value), value.clone())).collect();
                sorted.sort_unstable();
                Index::Letters(sorted)
            }
        };
        Nearest { values, index }
    }

    /// The value found for each cell, or empty text.
    pub fn of(&self, cells: &Column) -> Column {
        let (mut found, mut known) = (ColumnBuilder::with_capacity(cells.len()), foldhash::HashMap::default());
        for text in cells.cells().map(|cell| cell.to_text()) {
            match text.is_empty() || self.values.contains(&*text) {
                true => found.push_str(&text),
                false => {
                    found.push_str(known.entry(text).or_insert_with_key(|text| self.near(text).unwrap_or_default()))
                }
            }
        }
        found.finish()
    }

    fn near(&self, text: &str) -> Option<&str> {
        match &self.index {
            Index::Sorted([forwards, backwards]) => {
                // One edit leaves one half of the text whole, and few values share a half.
                let half = text.floor_char_boundary(text.len() / 2);
                let late = one_edit_away(forwards, text, half).into_iter();
                let early = one_edit_away(backwards, &reversed(text), text.len() - half).into_iter();
                late.chain(early.filter_map(|value| Some(self.values.get(&reversed(value))?.as_str()))).min()
            }
            Index::Letters(sorted) => {
                // A similarity of 0.95 leaves at most a quarter of each text without a letter in the other.
                let (length, own) = (text.chars().count(), letters(text));
                let close = sorted[sorted.partition_point(|(other, ..)| 4 * other < 3 * length)..].iter();
                let close = close.take_while(|(other, ..)| 3 * other <= 4 * length).filter(|(other, theirs, _)| {
                    4 * (own & !theirs).count_ones() as usize <= length
                        && 4 * (theirs & !own).count_ones() as usize <= *other
                });
                let scored = close.map(|(.., value)| (jaro_winkler(text, value), value.as_str()));
                let best = scored.min_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
                best.filter(|(similarity, _)| *similarity >= LEAST_SIMILARITY).map(|(_, value)| value)
            }
        }
    }
}

/// Walks the sorted values as a trie along `text`, trying one edit at each letter past the first `exact` bytes.
fn one_edit_away<'a>(mut values: &'a [String], text: &str, exact: usize) -> Vec<&'a str> {
    values = &values[values.partition_point(|value| value.as_str() < &text[..exact])..];
    values = &values[..values.partition_point(|value| value.starts_with(&text[..exact]))];
    let mut found = Vec::new();
    let mut look = |values: &'a [String], shared: usize, tail: &str| {
        found.extend(values.binary_search_by(|value| value[shared..].cmp(tail)).map(|at| values[at].as_str()));
    };
    for at in text.char_indices().map(|(at, _)| at).chain([text.len()]).filter(|at| *at >= exact) {
        let rest = &text[at..];
        let after = rest.chars().next().map(|letter| &rest[letter.len_utf8()..]);
        after.inspect(|after| look(values, at, after));
        let mut others = std::mem::take(&mut values);
        while let Some(first) = others.first() {
            let Some(letter) = first[at..].chars().next() else {
                others = &others[1..];
                continue;
            };
            let branch;
            (branch, others) = others.split_at(others.partition_point(|value| value[at..].starts_with(letter)));
            [rest].into_iter().chain(after).for_each(|tail| look(branch, at + letter.len_utf8(), tail));
            if rest.starts_with(letter) {
                values = branch;
            }
        }
    }
    found
}

fn reversed(text: &str) -> String {
    text.chars().rev().collect()
}

fn letters(text: &str) -> u64 {
    text.chars().fold(0, |set, letter| set | 1 << (letter as u32 % 64))
}
