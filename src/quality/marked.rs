//! A batch under inspection.

use std::sync::Arc;

use super::finding::{AffectedRow, FindingId};
use super::fingerprint::Fingerprint;
use super::inspection::Inspection;
use super::policy::Policy;
use crate::error::{Error, ErrorKind, Result};
use crate::table::{Batch, Cell, Column, ColumnBuilder, Name, Value};

/// Rows on their way through rules. A removed row is only marked, and leaves at the end, so that the
/// quarantine is in the input's order however the work was shared.
pub struct MarkedBatch {
    pub rows: Batch,
    /// The same rows as they entered the step.
    pub(super) input: Batch,
    pub(super) marks: Marks,
    /// One for each row and each key, between the pass that computes them and the pass that compares them.
    pub(super) keys: Vec<Option<Fingerprint>>,
    pub(super) inspection: Arc<Inspection>,
}

/// What is known of a batch besides its cells.
#[derive(Default)]
pub(super) struct Marks {
    pub removed: Vec<bool>,
    pub removals: Vec<(u32, FindingId)>,
    /// The rows that the current rule has yet to repair or settle, in order.
    pub failing: Vec<u32>,
    pub tallies: Vec<Tally>,
    /// Cells as they were before they were replaced, each batch with its one column.
    pub replaced: Vec<(FindingId, Batch)>,
}

pub(super) struct Tally {
    pub finding: FindingId,
    pub count: u64,
    pub rows: Vec<AffectedRow>,
}

/// New cells for some rows of a column, given in the order of the rows.
#[derive(Default)]
pub struct Edits {
    rows: Vec<u32>,
    cells: ColumnBuilder,
}

impl Edits {
    pub fn set(&mut self, row: usize, cell: Cell) {
        self.rows.push(row as u32);
        self.cells.push_cell(cell);
    }

    pub fn write(&mut self, row: usize, write: impl FnOnce(&mut String)) {
        self.rows.push(row as u32);
        self.cells.push_with(write);
    }
}

impl MarkedBatch {
    pub(super) fn new(rows: Batch, input: Batch, inspection: Arc<Inspection>) -> MarkedBatch {
        let marks = Marks { removed: vec![false; rows.len()], ..Marks::default() };
        MarkedBatch { rows, input, marks, keys: Vec::new(), inspection }
    }

    /// About how much memory its cells keep in use. A buffer that columns share counts once.
    pub(super) fn bytes_held(&self) -> usize {
        let mut buffers = foldhash::HashSet::default();
        let bytes = |(_, column): (_, &Column)| match column {
            Column::Text(text) => {
                let is_new = buffers.insert(Arc::as_ptr(text.buffer()));
                size_of_val(text.ranges()) + if is_new { text.buffer().len() } else { 0 }
            }
            Column::Values(values) => values.iter().map(bytes_of).sum(),
        };
        self.rows.columns().chain(self.input.columns()).map(bytes).sum()
    }

    /// The rows that no rule has removed.
    #[inline]
    pub fn kept(&self) -> impl Iterator<Item = usize> + Clone {
        self.marks.removed.iter().enumerate().filter(|(_, removed)| !**removed).map(|(row, _)| row)
    }

    /// The kept rows that pass the current rule.
    pub fn passing(&self) -> impl Iterator<Item = usize> {
        let mut failing = self.marks.failing.iter().peekable();
        self.kept().filter(move |row| failing.next_if(|failing| **failing as usize == *row).is_none())
    }

    /// Counts `rows` towards a finding. `column` holds their values, and `replacements` what they become.
    pub fn note(&mut self, finding: FindingId, rows: &[u32], column: &str, replacements: Option<&Column>) {
        if rows.is_empty() {
            return;
        }
        let values = self.rows.get(column).filter(|_| !self.inspection.conceals(column));
        let example = |(at, row): (usize, &u32)| AffectedRow {
            source: self.rows.source(*row as usize).to_owned(),
            line: self.rows.origins()[*row as usize].line(),
            value: values.map(|values| values.text(*row as usize).into_owned()),
            replacement: values.and(replacements).map(|replacements| replacements.text(at).into_owned()),
        };
        if self.inspection.keeps_replaced(finding) {
            let originals = self
                .rows
                .without_columns()
                .with_columns(self.rows.get(column).map(|cells| (column.into(), cells.clone())));
            self.marks.replaced.push((finding, originals.take(rows)));
        }
        let examples = rows.iter().enumerate().take(self.inspection.examples_wanted(finding)).map(example).collect();
        self.marks.tallies.push(Tally { finding, count: rows.len() as u64, rows: examples });
    }

    /// Changes cells, counting them towards `finding` if there is one. An untouched column stays a view.
    pub fn edit(&mut self, name: &Name, edits: Edits, finding: Option<FindingId>) -> Result<()> {
        let (rows, cells) = (edits.rows, edits.cells.finish());
        if let Some(finding) = finding {
            self.note(finding, &rows, name, Some(&cells));
        }
        if rows.len() == self.rows.len() {
            self.rows.set(name.clone(), cells);
        } else if !rows.is_empty() {
            self.rows.set(name.clone(), self.rows.column(name)?.with_cells(&rows, &cells));
        }
        Ok(())
    }

    /// Sends rows to the quarantine, under the first finding that does so.
    pub fn remove(&mut self, finding: FindingId, rows: &[u32]) {
        for &row in rows {
            if !std::mem::replace(&mut self.marks.removed[row as usize], true) {
                self.marks.removals.push((row, finding));
            }
        }
    }

    /// Applies a policy to the rows whose cell in `column` failed.
    pub fn settle(&mut self, finding: FindingId, rows: &[u32], column: &Name, policy: &Policy) -> Result<()> {
        match policy {
            Policy::Keep => self.note(finding, rows, column, None),
            Policy::Replace(value) => {
                let mut edits = Edits::default();
                rows.iter().for_each(|row| edits.set(*row as usize, value.into()));
                self.edit(column, edits, Some(finding))?;
            }
            Policy::Remove => {
                self.note(finding, rows, column, None);
                self.remove(finding, rows);
            }
            Policy::Stop => {
                if let Some(&row) = rows.first() {
                    let error = Error::of(ErrorKind::Rejected, self.inspection.declared(finding).summary());
                    return Err(error.context(self.rows.place(row as usize)));
                }
            }
        }
        Ok(())
    }
}

fn bytes_of(value: &Value) -> usize {
    let contents = match value {
        Value::Text(text) => text.len(),
        Value::List(items) | Value::Tuple(items) => items.iter().map(bytes_of).sum(),
        Value::Map(entries) => entries.iter().map(|(key, value)| bytes_of(key) + bytes_of(value)).sum(),
        _ => 0,
    };
    size_of::<Value>() + contents
}
