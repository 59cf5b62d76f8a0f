//! A table held in memory as the batches in which it was read.

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::table::{Batch, Cell, Column, ColumnBuilder, Origin, Schema, Stream};

#[derive(Clone, Default)]
pub struct Rows {
    schema: Schema,
    batches: Vec<Batch>,
    /// The number of rows up to the end of each batch.
    ends: Vec<usize>,
    /// If several tables were stacked, each one's name, columns and first batch.
    sources: Vec<(String, Schema, usize)>,
}

impl Rows {
    /// Rows are numbered with 32 bits, and both tables of a link share the numbers.
    pub const MOST: usize = 2_000_000_000;

    pub fn read(stream: Stream) -> Result<Rows> {
        Rows::read_while(stream, |_| Ok(()))
    }

    /// It ends with the first error that `check` gives for a batch.
    pub fn read_while(stream: Stream, mut check: impl FnMut(&Batch) -> Result<()>) -> Result<Rows> {
        let mut rows = Rows { schema: stream.schema().clone(), ..Rows::default() };
        for batch in stream.batches() {
            let batch = batch?;
            check(&batch)?;
            rows.push(batch);
            if rows.len() > Rows::MOST {
                return Err(Error::new(format!("a table to match may have {} rows at most", Rows::MOST)));
            }
        }
        Ok(rows)
    }

    /// The batches may have columns besides those of `schema`.
    pub fn new(schema: Schema, batches: impl IntoIterator<Item = Batch>) -> Rows {
        let mut rows = Rows { schema, ..Rows::default() };
        batches.into_iter().for_each(|batch| rows.push(batch));
        rows
    }

    /// These rows and then the others, with the columns of both.
    pub fn followed_by(&self, others: &Rows) -> Rows {
        let batches = self.batches.iter().chain(&others.batches).cloned();
        Rows::new(self.schema.with(others.schema.names().cloned()), batches)
    }

    /// Named tables one after the other. Each keeps its own columns.
    pub fn stacked(tables: Vec<(String, Rows)>) -> Rows {
        let mut rows = Rows::default();
        for (name, table) in tables {
            rows.schema = rows.schema.with(table.schema.names().cloned());
            rows.sources.push((name, table.schema, rows.batches.len()));
            table.batches.into_iter().for_each(|batch| rows.push(batch));
        }
        rows
    }

    /// The tables that were stacked, or else this one.
    pub fn sources(&self) -> Vec<Rows> {
        let ends = self.sources.iter().skip(1).map(|(.., first)| *first).chain([self.batches.len()]);
        let table = |((_, schema, first), end): (&(String, Schema, usize), usize)| {
            Rows::new(schema.clone(), self.batches[*first..end].iter().cloned())
        };
        if self.sources.is_empty() { vec![self.clone()] } else { self.sources.iter().zip(ends).map(table).collect() }
    }

    /// None unless tables were stacked.
    pub fn source_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.sources.iter().map(|(name, ..)| name.as_str())
    }

    /// The number of the table that a row came from.
    pub fn source_of(&self, row: u32) -> usize {
        let batch = self.ends.partition_point(|&end| end <= row as usize);
        self.sources.partition_point(|(.., first)| *first <= batch).saturating_sub(1)
    }

    /// A row's place in the table that it came from.
    pub fn number_in_source(&self, row: u32) -> usize {
        let first_batch = self.sources.get(self.source_of(row)).map_or(0, |(.., first)| *first);
        row as usize - first_batch.checked_sub(1).map_or(0, |last| self.ends[last])
    }

    fn push(&mut self, batch: Batch) {
        if !batch.is_empty() {
            self.ends.push(self.len() + batch.len());
            self.batches.push(batch);
        }
    }

    pub fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    pub fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub fn batches(&self) -> &[Batch] {
        &self.batches
    }

    /// Each batch, with the number of its first row.
    pub fn numbered(&self) -> impl Iterator<Item = (usize, &Batch)> {
        self.batches.iter().zip(&self.ends).map(|(batch, end)| (end - batch.len(), batch))
    }

    /// One column's cells, which are null where a batch lacks it.
    pub fn cells<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Cell<'a>> {
        self.batches.iter().flat_map(move |batch| {
            let column = batch.get(name);
            (0..batch.len()).map(move |row| column.map_or(Cell::Null, |column| column.cell(row)))
        })
    }

    /// What `pick` makes of each row's number and its text in one column, on all cores and in order.
    pub fn scan<T: Clone + Send>(&self, name: &str, pick: impl Fn(u32, &str) -> Option<T> + Sync) -> Vec<T> {
        let of_batch = |(batch, end): (&Batch, &usize)| {
            let cells = batch.get(name).into_iter().flat_map(Column::cells).zip((end - batch.len()) as u32..);
            cells.filter_map(|(cell, row)| pick(row, &cell.to_text())).collect()
        };
        self.batches.par_iter().zip(&self.ends).map(of_batch).collect::<Vec<Vec<T>>>().concat()
    }

    /// The batch that holds `row`, and its place there.
    fn locate(&self, row: u32) -> Option<(usize, usize)> {
        let at = self.ends.partition_point(|&end| end <= row as usize);
        Some((at, row as usize + self.batches.get(at)?.len() - self.ends[at]))
    }

    /// One column's cells in the given rows. A row past the end, such as `u32::MAX`, gives a null.
    pub fn column(&self, name: &str, rows: &[u32]) -> Column {
        self.gather(name, &rows.iter().map(|&row| self.locate(row)).collect::<Vec<_>>())
    }

    fn gather(&self, name: &str, places: &[Option<(usize, usize)>]) -> Column {
        // Looking a name up costs more than reading a cell, so many rows share one look-up in each batch.
        let shared = if places.len() > self.batches.len() { &self.batches[..] } else { &[] };
        let columns: Vec<Option<&Column>> = shared.iter().map(|batch| batch.get(name)).collect();
        let column = |batch: usize| columns.get(batch).copied().unwrap_or_else(|| self.batches[batch].get(name));
        let cell = |&(batch, row): &(usize, usize)| Some(column(batch)?.cell(row));
        // Finding all the cells before copying any lets their cache misses overlap.
        let cells: Vec<Cell> = places.iter().map(|place| place.as_ref().and_then(cell).unwrap_or(Cell::Null)).collect();
        let sheet_type = |&(batch, row): &(usize, usize)| Some(column(batch)?.sheet_type(row));
        let mut gathered = ColumnBuilder::with_capacity(cells.len());
        for (cell, place) in cells.into_iter().zip(places) {
            gathered.push_cell(cell);
            gathered.set_sheet_type(place.as_ref().and_then(sheet_type).unwrap_or_default());
        }
        gathered.finish()
    }

    /// The given rows, in that order. A row past the end is all nulls.
    pub fn take(&self, rows: &[u32]) -> Batch {
        let places: Vec<_> = rows.iter().map(|&row| self.locate(row)).collect();
        let origin = |(batch, row): (usize, usize)| self.batches[batch].origins()[row];
        let origins = places.iter().map(|place| place.map_or(Origin::default(), origin)).collect();
        // Stacked tables each number their own files, so those of the first row are kept.
        let first = places.first().copied().flatten().map_or(0, |(batch, _)| batch);
        let sources = self.batches.get(first).map(|batch| batch.sources().clone()).unwrap_or_default();
        let columns = self.schema.names().map(|name| (name.clone(), self.gather(name, &places)));
        Batch::new(sources, origins).with_columns(columns)
    }

    /// The same as [`Rows::take`], for many rows.
    pub fn take_batches(&self, rows: &[u32]) -> Vec<Batch> {
        rows.par_chunks(Stream::BATCH_ROWS).map(|rows| self.take(rows)).collect()
    }

    /// At most `count` rows, evenly spaced.
    pub fn sample(&self, count: usize) -> Batch {
        self.take(&self.spaced(count))
    }

    /// The numbers of those rows.
    pub fn spaced(&self, count: usize) -> Vec<u32> {
        let count = count.min(self.len());
        (0..count).map(|at| (at * self.len() / count) as u32).collect()
    }
}

impl From<Batch> for Rows {
    fn from(batch: Batch) -> Rows {
        Rows::new(batch.schema(), [batch])
    }
}
