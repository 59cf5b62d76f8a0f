//! After a join, missing text is empty text, as matchID's recipes expect. Missing numbers and dates stay missing.

use crate::error::Result;
use crate::format::Spool;
use crate::state::Home;
use crate::table::{Cell, Column, Name, Stream, TextColumn, Value};

/// A batch may have only missing cells in a column, so rows wait until each column has shown what it holds.
pub fn fill_text(rows: Stream, home: &Home) -> Result<Stream> {
    let rows = Spool::close(home, rows)?;
    let schema = rows.schema().clone();
    let mut holds_text: Vec<(Name, Option<bool>)> = schema.names().map(|name| (name.clone(), None)).collect();
    let rows = Spool::look_ahead(home, rows, |batch| {
        for (name, verdict) in holds_text.iter_mut().filter(|_| !batch.is_empty()) {
            *verdict = verdict.or_else(|| batch.get(name).and_then(is_text));
        }
        holds_text.iter().all(|(_, verdict)| verdict.is_some())
    })?;
    holds_text.retain(|(_, verdict)| *verdict != Some(false));
    Ok(rows.select(schema.clone()).map(schema, move |mut batch| {
        for (name, _) in &holds_text {
            batch.set(name.clone(), filled(batch.column(name)?));
        }
        Ok(batch)
    }))
}

/// `None` if nothing tells. Lists and maps count as text.
fn is_text(column: &Column) -> Option<bool> {
    let is_text = |value: &Value| matches!(value, Value::Text(_) | Value::List(_) | Value::Tuple(_) | Value::Map(_));
    match column {
        Column::Text(text) => (!text.buffer().is_empty() || text.iter().any(|cell| cell.is_some())).then_some(true),
        // Such a column comes from typed cells, even if all those of this batch are missing.
        Column::Values(values) => Some(values.iter().any(is_text)),
    }
}

fn filled(column: &Column) -> Column {
    match column {
        Column::Text(text) if text.ranges().contains(&TextColumn::NULL) => {
            let ranges = text.ranges().iter().map(|range| if *range == TextColumn::NULL { [0, 0] } else { *range });
            Column::Text(
                TextColumn::new(text.buffer().clone(), ranges.collect()).with_sheet_types(text.sheet_types().cloned()),
            )
        }
        Column::Values(values) if values.iter().any(Value::is_missing) => {
            column.cells().map(|cell| if matches!(cell, Cell::Null) { Cell::Text("") } else { cell }).collect()
        }
        whole => whole.clone(),
    }
}
