//! Keeps a Number rule from taking `1.500` for one and a half in a column that has decimal commas.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::error::{Error, Result};
use crate::quality::marked::MarkedBatch;
use crate::table::Name;
use crate::text::number::DecimalMark;
use crate::text::votes::Vote;

/// What has been seen in a column whose rule declares no `decimal_sep`.
#[derive(Default)]
pub struct MarkWatch {
    column: Name,
    decimal_point: AtomicBool,
    decimal_comma: AtomicBool,
    point_before_three_digits: AtomicBool,
}

impl MarkWatch {
    pub fn of(column: Name) -> MarkWatch {
        MarkWatch { column, ..MarkWatch::default() }
    }

    /// After the rule's test, and before it rewrites the cells.
    pub fn observe(&self, batch: &MarkedBatch) -> Result<()> {
        // One decimal point settles the column, so most are looked at only once.
        if self.decimal_point.load(Relaxed) {
            return Ok(());
        }
        let column = batch.rows.column(&self.column)?;
        for text in column.cells().map(|cell| cell.to_text()) {
            match text.as_bytes() {
                [.., b'.', _] | [.., b'.', _, _] | [b'0', b'.', _, _, _] if DecimalMark::vote(&text) == Vote::First => {
                    self.decimal_point.store(true, Relaxed);
                    break;
                }
                [.., b'.', _, _, _] if DecimalMark::Comma.parse(&text).is_some() => {
                    self.point_before_three_digits.store(true, Relaxed);
                }
                _ => {}
            }
        }
        let has_comma = |row: &u32| DecimalMark::vote(&column.text(*row as usize)) == Vote::Second;
        self.decimal_comma.fetch_or(batch.marks.failing.iter().any(has_comma), Relaxed);
        Ok(())
    }

    /// After the last row.
    pub fn verdict(&self) -> Result<()> {
        let [point, comma, doubtful] =
            [&self.decimal_point, &self.decimal_comma, &self.point_before_three_digits].map(|seen| seen.load(Relaxed));
        if comma && doubtful && !point {
            let message = format!("`{}` has decimal commas, so its points may separate thousands", self.column);
            return Err(Error::new(message).hint("set the rule's `decimal_sep` to `,` or `.`"));
        }
        Ok(())
    }
}
