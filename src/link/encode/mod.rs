//! Rows as records: a dictionary id for each field, with identical rows stored once.

mod frequencies;
pub mod tally;
mod values;

use std::ops::Range;

use rayon::prelude::*;

pub use self::frequencies::{Census, Frequencies};
pub use self::values::{columns_of, joined, spellings};
use super::clean::Spelling;
use super::compare::Record;
use super::dictionary::{Dictionary, MISSING};
use super::hash::{self, Filter};
use super::{Field, Rows};
use crate::error::Result;
use crate::table::Column;

/// Fewer rows than this are not worth sharing between cores.
const FEW_ROWS: usize = 256;

#[derive(Clone)]
pub struct Records {
    pub fields: Vec<Field>,
    pub dictionaries: Vec<Dictionary>,
    /// Record after record, the id of each field's value.
    ids: Vec<u32>,
    len: u32,
    /// How many records the values were counted among.
    pub population: usize,
}

/// Which record each row of a table became.
#[derive(Clone, Default)]
pub struct Encoded {
    pub records: Range<u32>,
    pub record_of: Vec<u32>,
    /// For each of the table's records, its first row.
    first_rows: Vec<u32>,
    /// The records that several rows share, once for each row after the first, in order.
    pub repeats: Vec<u32>,
}

impl Encoded {
    /// How many other rows are identical to that one.
    pub fn copies(&self, row: u32) -> usize {
        self.repeats_of(self.record_of[row as usize])
    }

    /// How many rows a record has after its first.
    pub fn repeats_of(&self, record: u32) -> usize {
        self.repeats.partition_point(|&other| other <= record) - self.repeats.partition_point(|&other| other < record)
    }

    /// Each row that is identical to an earlier one, with its record.
    pub fn later_rows(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..).zip(self.record_of.iter().copied()).filter(|&(row, record)| self.first_row(record) != row)
    }

    pub fn first_row(&self, record: u32) -> u32 {
        self.first_rows[(record - self.records.start) as usize]
    }
}

/// A table to encode. Rows stay apart, however alike, if their `tags` differ; there may be no tags.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub rows: &'a Rows,
    /// Its number among the sources of the fields. Tables that were stacked take the next numbers.
    pub number: usize,
    /// By field, and then by source.
    pub spellings: &'a [Vec<Spelling>],
    pub tags: &'a [u64],
}

impl Records {
    pub fn new(fields: &[Field]) -> Records {
        let dictionaries = fields.iter().map(|field| Dictionary::new(field.role)).collect();
        Records { fields: fields.to_vec(), dictionaries, ids: Vec::new(), len: 0, population: 0 }
    }

    pub fn all(&self) -> Range<u32> {
        0..self.len
    }

    #[inline]
    pub fn ids(&self, record: u32) -> &[u32] {
        &self.ids[record as usize * self.fields.len()..][..self.fields.len()]
    }

    #[inline]
    pub fn get(&self, record: u32) -> Record<'_> {
        Record { dictionaries: &self.dictionaries, ids: self.ids(record) }
    }

    /// One field's ids, for some records in turn.
    pub fn column(&self, field: usize, records: Range<u32>) -> impl Iterator<Item = u32> + Clone {
        self.ids[records.start as usize * self.fields.len()..records.end as usize * self.fields.len()]
            .chunks_exact(self.fields.len())
            .map(move |ids| ids[field])
    }

    /// Adds a table's records. Call [`Records::count`] after the last table.
    pub fn append(&mut self, source: Source) -> Result<Encoded> {
        let mut work: Vec<_> =
            self.fields.iter().zip(source.spellings).zip(&mut self.dictionaries).enumerate().collect();
        // The longest cells first, so that no core is left alone at the end.
        let sample = source.rows.sample(if source.rows.len() > 10_000 { 64 } else { 0 });
        work.sort_by_cached_key(|(_, ((field, _), _))| {
            let columns = field.columns(source.number).iter().filter_map(|name| sample.get(name));
            std::cmp::Reverse(columns.flat_map(Column::cells).map(|cell| cell.to_text().len()).sum::<usize>())
        });
        let encode = |(at, ((field, spelling), dictionary)): (usize, ((&Field, &Vec<Spelling>), &mut Dictionary))| {
            Ok((at, values::encode(field, spelling, source, dictionary)?))
        };
        let mut columns: Vec<(usize, Vec<u32>)> = match source.rows.len() {
            ..FEW_ROWS => work.into_iter().map(encode).collect::<Result<_>>()?,
            _ => work.into_iter().par_bridge().map(encode).collect::<Result<_>>()?,
        };
        columns.sort_unstable_by_key(|(at, _)| *at);
        let columns: Vec<Vec<u32>> = columns.into_iter().map(|(_, ids)| ids).collect();
        Ok(self.append_distinct(columns, source.rows.len(), source.tags))
    }

    /// Adds some of its records again, and gives their new numbers.
    pub fn copy(&mut self, records: &[u32]) -> Range<u32> {
        let width = self.fields.len();
        records.iter().for_each(|&at| self.ids.extend_from_within(at as usize * width..(at as usize + 1) * width));
        self.len += records.len() as u32;
        self.len - records.len() as u32..self.len
    }

    fn append_distinct(&mut self, columns: Vec<Vec<u32>>, rows: usize, tags: &[u64]) -> Encoded {
        let (tag, width) = (|row: usize| tags.get(row).copied().unwrap_or(0), columns.len());
        let start = self.ids.len();
        self.ids.reserve_exact(rows * width);
        self.ids.resize(start + rows * width, MISSING);
        let transpose = |(row, ids): (usize, &mut [u32])| {
            ids.iter_mut().zip(&columns).for_each(|(id, column)| *id = column[row]);
            ids.iter().fold(tag(row), |hash, &id| hash::combine(hash, id.into())) as u32
        };
        let hashes: Vec<u32> =
            self.ids[start..].par_chunks_mut(width).enumerate().with_min_len(4096).map(transpose).collect();
        drop(columns);
        let ids = |row: u32| (tag(row as usize), &self.ids[start + row as usize * width..][..width]);
        // Most rows are alone with their hash, and need not be sorted.
        let twice = Filter::of_repeats(hashes.iter().copied());
        let mut alike: Vec<(u32, u32)> =
            hashes.into_iter().zip(0..).filter(|(hash, _)| twice.contains(*hash)).collect();
        alike.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| (ids(a.1), a.1).cmp(&(ids(b.1), b.1))));
        let mut record_of: Vec<u32> = (0..rows as u32).collect();
        for same in alike.chunk_by(|a, b| a.0 == b.0 && ids(a.1) == ids(b.1)) {
            same[1..].iter().for_each(|&(_, row)| record_of[row as usize] = same[0].1);
        }
        let (first_record, mut first_rows, mut repeats) = (self.len, Vec::with_capacity(rows), Vec::new());
        for row in 0..rows {
            let first = record_of[row] as usize;
            if first == row {
                self.ids.copy_within(start + row * width..start + (row + 1) * width, self.len as usize * width);
                first_rows.push(row as u32);
                record_of[row] = self.len;
                self.len += 1;
            } else {
                record_of[row] = record_of[first];
                repeats.push(record_of[row]);
            }
        }
        self.ids.truncate(self.len as usize * width);
        repeats.sort_unstable();
        Encoded { records: first_record..self.len, record_of, first_rows, repeats }
    }

    /// Reads what comparing these records will need. A loop that does nothing else waits for memory once for them all.
    pub fn prefetch(&self, records: impl Iterator<Item = u32> + Clone) {
        std::hint::black_box(records.clone().fold(0, |sum, record| sum ^ self.ids(record)[0]));
        let large = self.dictionaries.iter().enumerate().filter(|(_, dictionary)| dictionary.size() > 8192);
        for (field, dictionary) in large {
            let items = records.clone().map(|record| dictionary.item(self.ids(record)[field]));
            std::hint::black_box(items.fold(0, |sum, item| sum ^ item.entry().hash));
        }
    }
}

/// The records that hold each value of one field.
pub struct Holders {
    starts: Vec<u32>,
    records: Vec<u32>,
}

impl Holders {
    pub fn new(records: &Records, field: usize, among: Range<u32>) -> Holders {
        let mut starts = vec![0_u32; records.dictionaries[field].size() + 2];
        records.column(field, among.clone()).for_each(|id| starts[id as usize + 2] += 1);
        (2..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut holders = vec![0; among.len()];
        for (record, id) in among.clone().zip(records.column(field, among)) {
            holders[starts[id as usize + 1] as usize] = record;
            starts[id as usize + 1] += 1;
        }
        Holders { starts, records: holders }
    }

    #[inline]
    pub fn of(&self, id: u32) -> &[u32] {
        &self.records[self.starts[id as usize] as usize..self.starts[id as usize + 1] as usize]
    }
}
