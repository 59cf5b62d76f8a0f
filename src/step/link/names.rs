//! What people call a row: its id, or else its number, and its source if there are several.

use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::sources::SOURCE;
use crate::error::{Error, Result};
use crate::link::{Rows, hash};
use crate::table::{Batch, Column, Value};

/// Each row's half of a `pair_id` has this many letters, of four bits each.
const KEY_LETTERS: usize = 12;

#[derive(Clone)]
pub struct RowNames {
    pub rows: Arc<Rows>,
    pub id: Option<String>,
}

impl RowNames {
    pub fn has_sources(&self) -> bool {
        self.rows.source_names().len() > 1
    }

    pub fn source(&self, row: u32) -> &str {
        self.rows.source_names().nth(self.rows.source_of(row)).unwrap_or_default()
    }

    /// The rows, with each one's source in a column if there are several.
    pub fn with_sources(&self) -> Arc<Rows> {
        if !self.has_sources() {
            return self.rows.clone();
        }
        let marked = |(first, batch): (usize, &Batch)| {
            let source = Column::repeat(&self.source(first as u32).into(), batch.len());
            batch.clone().with_columns([(SOURCE.into(), source)])
        };
        Arc::new(Rows::new(self.rows.schema().with([SOURCE]), self.rows.numbered().map(marked)))
    }

    /// A row past the end gives a null.
    pub fn ids(&self, rows: &[u32]) -> Column {
        let number = |&row: &u32| ((row as usize) < self.rows.len()).then(|| self.rows.number_in_source(row) + 1);
        match &self.id {
            Some(id) => self.rows.column(id, rows),
            None => rows.iter().map(|row| Value::from(number(row))).collect(),
        }
    }

    /// The same, as `SOURCE:ID` if there are several sources.
    pub fn names(&self, rows: &[u32]) -> Column {
        let ids = self.ids(rows);
        let name = |(at, &row): (usize, &u32)| {
            ((row as usize) < self.rows.len()).then(|| format!("{}:{}", self.source(row), ids.text(at)))
        };
        if self.has_sources() { rows.iter().enumerate().map(|it| Value::from(name(it))).collect() } else { ids }
    }

    pub fn name(&self, row: u32) -> String {
        self.names(&[row]).text(0).into_owned()
    }

    /// It lasts from run to run: a hash of the row's source and id, or else of its cells.
    fn key_in(&self, batch: &Batch, at: usize, row: u32) -> u64 {
        let id = self.id.as_ref().and_then(|id| batch.get(id)).map(|ids| ids.text(at)).filter(|id| !id.is_empty());
        let cells = || batch.columns().map(|(_, column)| column.text(at)).filter(|cell| !cell.is_empty());
        let own = id.map_or_else(
            || cells().map(|cell| hash::of_text(&cell)).fold(0, u64::wrapping_add),
            |id| hash::of_text(&id),
        );
        hash::combine(hash::of_text(self.source(row)), own) >> (64 - 4 * KEY_LETTERS)
    }

    /// In letters alone, which no spreadsheet takes for a number or a date.
    pub fn key(&self, row: u32) -> String {
        let key = self.key_in(&self.rows.take(&[row]), 0, row);
        (0..KEY_LETTERS).map(|at| char::from(b'a' + (key >> (4 * at) & 15) as u8)).collect()
    }

    /// The rows of each of some keys.
    pub fn find_keys<'a>(&self, keys: impl Iterator<Item = &'a str>) -> HashMap<&'a str, Vec<u32>> {
        let number = |key: &str| {
            key.bytes().rev().fold(0_u64, |number, letter| number << 4 | u64::from(letter.wrapping_sub(b'a') & 15))
        };
        let wanted: HashMap<u64, &str> = keys.map(|key| (number(key), key)).collect();
        self.find(wanted.is_empty(), |batch, at, row| wanted.get(&self.key_in(batch, at, row)).copied())
    }

    /// The rows that have each of some ids, in any source.
    pub fn find_ids<'a>(&self, ids: impl Iterator<Item = &'a str>) -> HashMap<&'a str, Vec<u32>> {
        let wanted: foldhash::HashSet<&str> = ids.collect();
        self.find(wanted.is_empty(), |batch, at, row| match &self.id {
            Some(id) => wanted.get(batch.get(id)?.text(at).trim()).copied(),
            None => wanted.get(itoa::Buffer::new().format(self.rows.number_in_source(row) + 1)).copied(),
        })
    }

    fn find<'a>(
        &self,
        is_idle: bool,
        name: impl Fn(&Batch, usize, u32) -> Option<&'a str> + Sync,
    ) -> HashMap<&'a str, Vec<u32>> {
        let batches: Vec<(usize, &Batch)> = self.rows.numbered().filter(|_| !is_idle).collect();
        let of_batch = |(first, batch): (usize, &Batch)| {
            let rows = (0..batch.len()).map(|at| (at, (first + at) as u32));
            rows.filter_map(|(at, row)| Some((name(batch, at, row)?, row))).collect::<Vec<_>>()
        };
        let mut found: HashMap<&str, Vec<u32>> = HashMap::default();
        for (name, row) in batches.into_par_iter().flat_map_iter(of_batch).collect::<Vec<_>>() {
            found.entry(name).or_default().push(row);
        }
        found
    }

    /// Of the rows that have one id, those of `source`. Without one, the id must be of a single source.
    pub fn narrow(&self, rows: &[u32], source: &str) -> Result<Vec<u32>> {
        let rows: Vec<u32> =
            rows.iter().copied().filter(|&row| source.is_empty() || self.source(row) == source).collect();
        match rows.iter().find(|&&row| self.source(row) != self.source(rows[0])) {
            Some(&other) => {
                Err(Error::new(format!("both `{}` and `{}` have that id", self.source(rows[0]), self.source(other))))
            }
            None => Ok(rows),
        }
    }

    /// The row that has an id, or `SOURCE:ID`.
    pub fn row(&self, name: &str) -> Result<u32> {
        let in_source =
            self.rows.source_names().find_map(|source| Some((source, name.strip_prefix(source)?.strip_prefix(':')?)));
        let (source, id) = in_source.unwrap_or(("", name));
        let rows = self.find_ids([id].into_iter()).remove(id).unwrap_or_default();
        let rows = self.narrow(&rows, source).map_err(|error| error.hint("write SOURCE:ID"))?;
        let what = self.id.as_deref().unwrap_or("number");
        rows.first()
            .copied()
            .ok_or_else(|| Error::of(crate::error::ErrorKind::NotFound, format!("no row has the {what} `{name}`")))
    }
}
