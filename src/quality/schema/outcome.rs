//! What a check does with the rows that fail it.

use crate::quality::finding::FindingId;
use crate::quality::marked::MarkedBatch;
use crate::table::{Column, Name};

pub const PASS: &str = "pass";

#[derive(Clone, Copy)]
pub struct Outcome {
    pub finding: FindingId,
    pub removes: bool,
}

impl Outcome {
    /// Counts the failures, and keeps each row's verdict in the column `name`.
    pub fn record(self, batch: &mut MarkedBatch, name: &Name, source: &str, mut failing: Vec<u32>) {
        failing.retain(|row| !batch.marks.removed[*row as usize]);
        batch.note(self.finding, &failing, source, None);
        let mut verdicts = vec![0; batch.rows.len()];
        failing.iter().for_each(|row| verdicts[*row as usize] = 1);
        let words: Column = [PASS, if self.removes { "reject" } else { "fail" }].into_iter().collect();
        batch.rows.set(name.clone(), words.take(&verdicts));
    }
}
