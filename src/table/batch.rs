use std::sync::Arc;

use indexmap::IndexMap;

use super::{Cell, Column, Name, Schema, Value};
use crate::error::{Error, Result};

/// The names of the files or tables that the rows of one stream come from.
#[doc(hidden)]
pub type Sources = Arc<[String]>;

/// Where a row was read: which of the [`Sources`], and its line there (its rank, in a table).
/// A row that a step made up has the default origin, line 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(hidden)]
pub struct Origin(pub u64);

impl Origin {
    const LINE_BITS: u32 = 44;

    /// The line of one of the sources.
    pub fn new(source: usize, line: u64) -> Origin {
        Origin((source as u64) << Self::LINE_BITS | line)
    }

    /// Its rank among the sources.
    pub fn source(self) -> usize {
        (self.0 >> Self::LINE_BITS) as usize
    }

    /// Counted from 1.
    pub fn line(self) -> u64 {
        self.0 & ((1 << Self::LINE_BITS) - 1)
    }
}

/// A row of a batch that a step could not work on. The recipe's `on_error` decides its fate.
#[derive(Clone, Debug)]
pub struct RowFailure {
    /// Counted from 0 in its batch.
    pub row: usize,
    /// What went wrong.
    pub error: Error,
}

/// Some rows, stored by column. Cloning shares the cells.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    columns: IndexMap<Name, Column, foldhash::fast::RandomState>,
    origins: Arc<Vec<Origin>>,
    sources: Sources,
}

impl Batch {
    /// One row for each origin, and no column yet.
    #[doc(hidden)]
    pub fn new(sources: Sources, origins: Vec<Origin>) -> Batch {
        Batch { columns: IndexMap::default(), origins: Arc::new(origins), sources }
    }

    /// That many rows that a step made up, with no column yet.
    pub fn of_len(rows: usize) -> Batch {
        Batch::new(Sources::default(), vec![Origin::default(); rows])
    }

    /// Rows that come from no file, numbered from 1. Short rows are padded with nulls.
    pub fn from_rows(schema: &Schema, rows: &[Vec<Value>]) -> Batch {
        let batch = Batch::new(Sources::default(), (1..=rows.len() as u64).map(Origin).collect());
        let column = |at| rows.iter().map(|row| row.get(at).map_or(Cell::Null, Cell::from)).collect();
        batch.with_columns(schema.names().enumerate().map(|(at, name)| (name.clone(), column(at))))
    }

    /// All the rows in one batch, with the columns of `schema`.
    pub fn concat(schema: &Schema, batches: &[Batch]) -> Batch {
        let sources = batches.iter().map(|batch| &batch.sources).find(|sources| !sources.is_empty());
        let origins = batches.iter().flat_map(|batch| batch.origins.iter().copied()).collect();
        let column = |name: &Name| {
            let part =
                |batch: &Batch| batch.get(name).cloned().unwrap_or_else(|| Column::repeat(&Value::Null, batch.len()));
            Column::concat(&batches.iter().map(part).collect::<Vec<_>>())
        };
        let columns = schema.names().map(|name| (name.clone(), column(name)));
        Batch::new(sources.cloned().unwrap_or_default(), origins).with_columns(columns)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.origins.len()
    }

    /// Whether it has no row.
    pub fn is_empty(&self) -> bool {
        self.origins.is_empty()
    }

    /// Its columns, as a schema.
    pub fn schema(&self) -> Schema {
        Schema::new(self.names().cloned())
    }

    /// The names of its columns, in order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &Name> + Clone {
        self.columns.keys()
    }

    /// Its columns, in order.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = (&Name, &Column)> + Clone {
        self.columns.iter()
    }

    /// The column of exactly that name, if there is one.
    pub fn get(&self, name: &str) -> Option<&Column> {
        self.columns.get(name)
    }

    /// The column of exactly that name: resolve a user's spelling against the [`Schema`] first.
    pub fn column(&self, name: &str) -> Result<&Column> {
        self.get(name).ok_or_else(|| Error::unknown("column", name, self.names()))
    }

    /// Replaces a column where it stands, or adds it at the end. Panics unless it has a cell for every row.
    pub fn set(&mut self, name: impl Into<Name>, column: Column) {
        assert_eq!(column.len(), self.len(), "a column must have a cell for every row");
        self.columns.insert(name.into(), column);
    }

    /// [`set`](Self::set)s several columns.
    pub fn with_columns(mut self, columns: impl IntoIterator<Item = (Name, Column)>) -> Batch {
        columns.into_iter().for_each(|(name, column)| self.set(name, column));
        self
    }

    /// The same rows with no column.
    pub fn without_columns(&self) -> Batch {
        Batch { columns: IndexMap::default(), origins: self.origins.clone(), sources: self.sources.clone() }
    }

    /// Exactly the columns of `schema`, in its order; those that the batch lacks are null.
    pub fn select(self, schema: &Schema) -> Batch {
        if self.names().eq(schema.names()) {
            return self;
        }
        let column = |name| self.get(name).cloned().unwrap_or_else(|| Column::repeat(&Value::Null, self.len()));
        self.without_columns().with_columns(schema.names().map(|name| (name.clone(), column(name))))
    }

    /// The given rows, in that order. A row past the end, such as `u32::MAX`, is all nulls.
    pub fn take(&self, rows: &[u32]) -> Batch {
        let origins = rows.iter().map(|&row| self.origins.get(row as usize).copied().unwrap_or_default()).collect();
        let columns = self.columns().map(|(name, column)| (name.clone(), column.take(rows)));
        Batch::new(self.sources.clone(), origins).with_columns(columns)
    }

    /// The rows whose number `keep` accepts.
    pub fn filter(self, mut keep: impl FnMut(usize) -> bool) -> Batch {
        let rows: Vec<u32> = (0..self.len() as u32).filter(|&row| keep(row as usize)).collect();
        if rows.len() == self.len() { self } else { self.take(&rows) }
    }

    /// These rows, or as many of them as there are.
    pub fn slice(&self, rows: std::ops::Range<usize>) -> Batch {
        self.take(&(rows.start as u32..rows.end.min(self.len()) as u32).collect::<Vec<_>>())
    }

    #[doc(hidden)]
    pub fn origins(&self) -> &[Origin] {
        &self.origins
    }

    #[doc(hidden)]
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// The file or table that a row was read from.
    pub fn source(&self, row: usize) -> &str {
        self.sources.get(self.origins[row].source()).map_or("", String::as_str)
    }

    /// A row's place, for messages: `clients.csv, line 12`.
    pub fn place(&self, row: usize) -> String {
        match (self.source(row), self.origins[row].line()) {
            (_, 0) => "a row added by a step".to_owned(),
            ("", line) => format!("row {line}"),
            (source, line) => format!("{source}, line {line}"),
        }
    }

    /// The values of one row, counted from 0.
    pub fn row(&self, row: usize) -> Vec<Value> {
        self.columns.values().map(|column| column.value(row)).collect()
    }

    /// One row as a JSON object.
    pub fn record(&self, row: usize) -> serde_json::Map<String, serde_json::Value> {
        self.columns().map(|(name, column)| (name.to_string(), (&column.value(row)).into())).collect()
    }
}
