//! Joins accents that were saved apart from their letters, so that no step has to know of the two spellings.

use std::borrow::Cow;
use std::sync::Arc;

use crate::error::Result;
use crate::table::{Batch, Column, ColumnBuilder, TextColumn};
use crate::text::normalize::{composed, may_have_marks};

/// Columns with nothing to join are left as they are.
pub fn compose(batch: Batch) -> Result<Batch> {
    // The columns of a text file share one block, which is looked at once.
    let mut plain_block = None;
    let mut changed = Vec::new();
    for (name, column) in batch.columns() {
        match column {
            Column::Text(text) => {
                let block = Some(Arc::as_ptr(text.buffer()));
                if block == plain_block || !is_a_small_share(text) && !may_have_marks(text.buffer()) {
                    plain_block = block;
                } else if text.iter().flatten().any(|cell| matches!(composed(cell), Cow::Owned(_))) {
                    changed.push((name.clone(), composed_column(column)?));
                }
            }
            Column::Values(values) if values.iter().all(|value| value.as_f64().is_some() || value.is_missing()) => {}
            Column::Values(_) => changed.push((name.clone(), composed_column(column)?)),
        }
    }
    Ok(batch.with_columns(changed))
}

/// A batch that was cut from a table keeps the table's buffer, which every batch would then go through again.
fn is_a_small_share(text: &TextColumn) -> bool {
    /// Above a block of a text file, of which each column is a small share too.
    const LARGE_BUFFER: usize = 1 << 20;
    text.buffer().len() > LARGE_BUFFER && text.bytes() < text.buffer().len() / 2
}

fn composed_column(column: &Column) -> Result<Column> {
    let mut cells = ColumnBuilder::with_capacity(column.len());
    for row in 0..column.len() {
        cells.push(column.value(row).rewrite_text(&mut |text| Ok((*composed(text)).into()))?);
        cells.set_sheet_type(column.sheet_type(row));
    }
    Ok(cells.finish())
}
