//! Arrow arrays that are in memory, such as a data frame's. Their cells are those that a file of them would give.

use arrow_array::{ArrayRef, RecordBatch};
use rayon::prelude::*;

use super::Projection;
pub use super::from_arrow::text_or_hexadecimal;
use super::to_arrow::Kind;
use crate::error::Result;
use crate::format::{Source, accents};
use crate::table::{Batch, Column, Schema, Stream};

pub fn read(fields: &arrow_schema::Schema, tables: &[RecordBatch], source: &Source) -> Result<(Schema, Vec<Batch>)> {
    let rows = tables.iter().map(|arrays| arrays.num_rows() as u64).sum();
    let projection = Projection::new(fields, || Ok(rows), source)?;
    let mut slices = Vec::new();
    let mut next_row = 1;
    for arrays in tables {
        for start in (0..arrays.num_rows()).step_by(Stream::BATCH_ROWS) {
            let count = Stream::BATCH_ROWS.min(arrays.num_rows() - start);
            slices.push((arrays.slice(start, count), next_row..next_row + count as u64));
            next_row += count as u64;
        }
    }
    let batches = slices.into_par_iter().map(|(arrays, rows)| {
        source.journal.check()?;
        accents::compose(projection.batch(&arrays, rows, source)?)
    });
    let batches = batches.collect::<Result<_>>()?;
    Ok((projection.schema, batches))
}

/// The parts of a column in the narrowest type that holds all their cells. None if that is text, or if they have none.
pub fn typed_arrays(parts: &[Column]) -> Option<Vec<ArrayRef>> {
    let mut kind = Kind::Unknown;
    parts.iter().for_each(|part| kind.widen_to(part));
    (!matches!(kind, Kind::Unknown | Kind::Text)).then(|| parts.iter().map(|part| kind.array(part)).collect())
}
