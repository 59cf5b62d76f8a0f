//! Parquet and Arrow IPC, which both go through Arrow's arrays. Types are kept both ways.

mod from_arrow;
pub mod ipc;
mod leaves;
pub mod memory;
pub mod parquet;
mod range_index;
mod sheet_types;
mod times;
mod to_arrow;
mod variant;

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{ArrowError, Field, FieldRef, SchemaRef};

use self::range_index::RangeIndex;
use self::sheet_types::Tally;
use self::to_arrow::Kind;
use super::producer::produced;
use super::{MOST_COLUMNS, Source, Spool};
use crate::error::{Context, Error, Result};
use crate::state::Home;
use crate::table::{Batch, Schema, Stream, Task};

/// The columns of a file, and those of them that are to be decoded.
struct Projection {
    schema: Schema,
    positions: Vec<usize>,
    fields: Vec<FieldRef>,
    index: Option<RangeIndex>,
}

impl Projection {
    fn new(stored: &arrow_schema::Schema, rows: impl FnOnce() -> Result<u64>, source: &Source) -> Result<Projection> {
        let all = stored.fields();
        let schema = Schema::new(all.iter().map(|field| field.name().as_str()));
        let wanted = source.options.wanted.as_ref().filter(|_| source.options.rename.is_empty());
        let wanted = wanted.map(|names| Schema::new(names.iter().filter_map(|name| schema.find(name)).cloned()));
        let is_wanted = |at: &usize| wanted.as_ref().is_none_or(|wanted| wanted.contains(all[*at].name()));
        let positions: Vec<usize> = (0..all.len()).filter(is_wanted).collect();
        if positions.len() > wanted.as_ref().unwrap_or(&schema).len() {
            return Err(Error::new(format!("{}: two columns have the same name", source.name())));
        } else if schema.len() > MOST_COLUMNS {
            let message = format!("{} columns are more than the limit of {MOST_COLUMNS}", schema.len());
            return Err(Error::new(message).context(source.name()));
        }
        let index = match RangeIndex::of(stored) {
            Some(index) => index.fitting(rows()?),
            None => None,
        };
        let schema = schema.with(index.iter().map(|index| index.name.as_str()));
        let fields = positions.iter().map(|at| all[*at].clone()).collect();
        Ok(Projection { schema, positions, fields, index })
    }

    /// `reader` gives the projected columns. The others are null.
    fn stream(
        self,
        reader: impl Iterator<Item = Result<RecordBatch, ArrowError>> + Send + 'static,
        source: &Source,
    ) -> Stream {
        let name = source.name().to_owned();
        let slices = produced(move |emit| {
            for arrays in reader {
                let arrays = arrays.context(&name)?;
                for start in (0..arrays.num_rows()).step_by(Stream::BATCH_ROWS) {
                    emit(arrays.slice(start, Stream::BATCH_ROWS.min(arrays.num_rows() - start)))?;
                }
            }
            Ok(())
        });
        let schema = self.schema.clone();
        let shared = Arc::new((self, source.clone()));
        let mut next_row = 1;
        let tasks = slices.map(move |arrays| {
            let arrays = arrays?;
            let rows = next_row..next_row + arrays.num_rows() as u64;
            next_row = rows.end;
            let shared = shared.clone();
            Ok(Box::new(move || shared.0.batch(&arrays, rows, &shared.1)) as Task)
        });
        Stream::new(schema, tasks)
    }

    fn batch(&self, arrays: &RecordBatch, rows: std::ops::Range<u64>, source: &Source) -> Result<Batch> {
        let mut batch = Batch::new(source.sources.clone(), rows.clone().map(|row| source.origin(row)).collect());
        for (field, array) in self.fields.iter().zip(arrays.columns()) {
            let name = field.name().as_str();
            let column =
                from_arrow::column(array, field).context(format_args!("{}, column `{name}`", source.name()))?;
            batch.set(name, sheet_types::restore(column, field));
        }
        if let Some(index) = &self.index {
            batch.set(index.name.as_str(), index.column(rows));
        }
        Ok(batch.select(&self.schema))
    }
}

/// A column's type comes from all its cells, so the rows are set aside until the last has been seen.
fn record_batches(rows: Stream, home: &Home) -> Result<(SchemaRef, impl Iterator<Item = Result<RecordBatch>> + use<>)> {
    let schema = rows.schema().clone();
    let mut kinds = vec![Kind::Unknown; schema.len()];
    let mut tallies = vec![Tally::default(); schema.len()];
    let mut spool = Spool::new(home, &schema);
    spool.fill(rows, |batch| {
        kinds.iter_mut().zip(batch.columns()).for_each(|(kind, (_, column))| kind.widen_to(column));
        tallies.iter_mut().zip(batch.columns()).for_each(|(tally, (_, column))| tally.add(column));
        Ok(())
    })?;
    let fields = schema.names().zip(&kinds).map(|(name, kind)| Field::new(&**name, kind.data_type(), true));
    let fields = fields.zip(&tallies).map(|(field, tally)| tally.marked(field));
    let fields = Arc::new(arrow_schema::Schema::new(fields.collect::<Vec<_>>()));
    let batch_fields = fields.clone();
    let batches = spool.into_stream()?.ordered(move |batch| {
        let arrays = batch.columns().zip(&kinds).map(|((_, column), kind)| kind.array(column));
        RecordBatch::try_new(batch_fields.clone(), arrays.collect()).context("Arrow")
    });
    Ok((fields, batches))
}
