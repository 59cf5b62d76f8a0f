//! pandas stores no column for an index of evenly spaced numbers, such as ids from 1: only its start and its step.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value as Json;

use crate::table::{Column, Value};

#[derive(Deserialize)]
pub struct RangeIndex {
    pub name: String,
    start: i64,
    stop: i64,
    step: i64,
}

impl RangeIndex {
    /// One with no name only numbers the rows.
    pub fn of(schema: &arrow_schema::Schema) -> Option<RangeIndex> {
        let pandas: Json = serde_json::from_str(schema.metadata().get("pandas")?).ok()?;
        let index = RangeIndex::deserialize(&pandas["index_columns"][0]).ok()?;
        schema.column_with_name(&index.name).is_none().then_some(index)
    }

    /// `None` if the file has other rows than those that pandas wrote, since their numbers are then unknown.
    pub fn fitting(self, rows: u64) -> Option<RangeIndex> {
        let end = i128::from(self.start) + i128::from(self.step) * i128::from(rows);
        let overshoot = (end - i128::from(self.stop)) * i128::from(self.step.signum());
        (0..i128::from(self.step).abs()).contains(&overshoot).then_some(self)
    }

    /// `rows` count from 1.
    pub fn column(&self, rows: Range<u64>) -> Column {
        rows.map(|row| Value::Int(self.start.wrapping_add(self.step.wrapping_mul(row as i64 - 1)))).collect()
    }
}
