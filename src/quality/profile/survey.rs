//! The one pass over a table.

use compact_str::CompactString;
use rayon::prelude::*;

use super::draft_rules::Analyser;
use super::facts::Facts;
use super::surveyed::Surveyed;
use super::{TableProfile, proposals};
use crate::error::Result;
use crate::journal::Journal;
use crate::quality::distinct::KeyCounter;
use crate::quality::fingerprint::{Fingerprint, Ranks};
use crate::state::Home;
use crate::table::{Batch, Column, Name, Stream};

/// Distinct values counted one by one in a column. Any later one is still typed, ranged and counted as distinct.
const MOST_COUNTED: usize = 50_000;
/// The columns of a wide table share this many, down to [`FEWEST_COUNTED`] each.
const MOST_COUNTED_IN_ALL: usize = 4 << 20;
const FEWEST_COUNTED: usize = 2000;
const MOST_SAMPLED: usize = 8192;

pub struct Survey {
    pub rows: u64,
    /// Rows that repeat an earlier one in every column.
    pub identical_rows: u64,
    pub(super) columns: Vec<Surveyed>,
    /// The first rows.
    pub(super) sample: Batch,
}

pub(super) struct Tally {
    pub blanks: u64,
    /// The first distinct values, and their counts.
    ranks: Ranks,
    pub texts: Vec<CompactString>,
    pub counts: Vec<u64>,
    /// The values that came once `ranks` was full: how many, their keys, and one in every `stride`.
    pub others: u64,
    pub other_keys: KeyCounter,
    pub sampled: Vec<CompactString>,
    stride: u64,
    pub facts: Facts,
}

impl Tally {
    fn new(ranks: Ranks, other_keys: KeyCounter) -> Tally {
        Tally {
            blanks: 0,
            ranks,
            texts: Vec::new(),
            counts: Vec::new(),
            others: 0,
            other_keys,
            sampled: Vec::new(),
            stride: 1,
            facts: Facts::default(),
        }
    }

    /// `keys` has one for each cell.
    fn add(&mut self, column: &Column, keys: &[Fingerprint]) -> Result<()> {
        let mut others = Vec::new();
        for (row, key) in keys.iter().enumerate() {
            if row % Ranks::TOGETHER == 0 {
                self.ranks.expect(&keys[row..keys.len().min(row + Ranks::TOGETHER)]);
            }
            match self.ranks.find(*key).map_err(|slot| (slot, column.text(row))) {
                Ok(rank) => self.counts[rank] += 1,
                Err((_, text)) if text.is_empty() => self.blanks += 1,
                Err((_, text)) if self.ranks.is_full() => {
                    self.facts.observe(&text, 1);
                    self.sample(&text);
                    others.push(*key);
                }
                Err((slot, text)) => {
                    self.ranks.insert(*key, slot);
                    self.texts.push(text.into());
                    self.counts.push(1);
                }
            }
        }
        self.other_keys.add(&others)
    }

    fn sample(&mut self, text: &str) {
        if self.others & (self.stride - 1) == 0 {
            self.sampled.push(text.into());
        }
        self.others += 1;
        if self.sampled.len() == MOST_SAMPLED {
            self.sampled = std::mem::take(&mut self.sampled).into_iter().step_by(2).collect();
            self.stride *= 2;
        }
    }
}

impl Survey {
    /// `rows` has a closed schema.
    pub fn of(rows: Stream, analyser: &Analyser, home: &Home, journal: &Journal) -> Result<Survey> {
        let schema = rows.schema().clone();
        let room = (MOST_COUNTED_IN_ALL / schema.len().max(1)).clamp(FEWEST_COUNTED, MOST_COUNTED);
        let counter = || KeyCounter::one_of(schema.len(), home);
        let mut tallies: Vec<(Name, Tally)> =
            schema.names().map(|name| (name.clone(), Tally::new(Ranks::new(room), counter()))).collect();
        let mut row_keys = counter();
        let mut count = 0;
        let mut sample = Vec::new();
        let mut keyed = rows.select(schema.clone()).ordered(|batch| {
            let of_column =
                |(_, column): (_, &Column)| column.cells().map(|cell| Fingerprint::of([cell.to_text()])).collect();
            let cells: Vec<Vec<Fingerprint>> = batch.columns().map(of_column).collect();
            let whole: Vec<_> =
                (0..batch.len()).map(|row| Fingerprint::of(cells.iter().map(|keys| keys[row]))).collect();
            Ok((cells, whole, batch))
        });
        // Many batches at a time, so that a column's tables stay in the cache and the cores seldom wait for each other.
        while let batches = keyed.by_ref().take(16).collect::<Result<Vec<_>>>()?
            && !batches.is_empty()
        {
            journal.check()?;
            for (_, _, batch) in &batches {
                journal.count_rows(batch.len());
                sample.extend(
                    (count < analyser.large_sample_size).then(|| batch.slice(0..analyser.large_sample_size - count)),
                );
                count += batch.len();
            }
            let add_cells = |(at, (name, tally)): (usize, &mut (Name, Tally))| {
                batches.iter().try_for_each(|(cells, _, batch)| tally.add(batch.column(name)?, &cells[at]))
            };
            let add_rows = |(_, keys, _): &(_, Vec<_>, _)| row_keys.add(keys);
            let (columns, whole) = rayon::join(
                || tallies.par_iter_mut().enumerate().with_max_len(1).try_for_each(add_cells),
                || batches.iter().try_for_each(add_rows),
            );
            columns.and(whole)?;
        }
        let columns = tallies
            .into_par_iter()
            .map(|(name, tally)| Surveyed::new(name, tally, count as u64, analyser))
            .collect::<Result<_>>()?;
        let identical_rows = count as u64 - row_keys.counts()?.distinct;
        Ok(Survey { rows: count as u64, identical_rows, columns, sample: Batch::concat(&schema, &sample) })
    }

    pub fn profile(&self) -> TableProfile {
        let columns = self.columns.iter().map(|column| column.profile.clone()).collect();
        TableProfile { rows: self.rows, columns, proposals: proposals::of(self) }
    }
}
