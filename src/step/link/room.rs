//! Reads the tables of a match into memory, and refuses as soon as it is plain that they will not fit.

use crate::connector::Dataset;
use crate::error::{Error, ErrorKind, Result};
use crate::journal::Journal;
use crate::link::Rows;
use crate::state::memory::{installed_bytes, size_of_rows};
use crate::step::StepContext;
use crate::table::Stream;

/// Besides its cells, matching takes at least this much for a row: its record, its values and its candidates.
const BYTES_PER_ROW: u64 = 100;
/// The size of a batch is judged from this many of its rows.
const ROWS_MEASURED: usize = 32;
/// A table's size is foretold once this share of it has been read.
const TELLING_SHARE: f64 = 0.005;

/// The memory that one step's tables may take.
pub struct Room {
    most: u64,
    /// What the tables that were read so far will take.
    taken: u64,
}

impl Room {
    pub fn new(context: &StepContext) -> Result<Room> {
        let most = context.catalog().config.global(&["memory", "match_bytes"])?.unwrap_or_else(installed_bytes);
        Ok(Room { most, taken: 0 })
    }

    pub fn read_input(&mut self, rows: Stream, context: &StepContext) -> Result<Rows> {
        self.read(rows, context.journal().clone())
    }

    pub fn read_dataset(&mut self, dataset: &Dataset, context: &StepContext) -> Result<Rows> {
        let progress = context.journal().aside();
        self.read(context.read_with(dataset, progress.clone())?, progress)
    }

    fn read(&mut self, rows: Stream, progress: Journal) -> Result<Rows> {
        let before = self.taken;
        Rows::read_while(rows, |batch| {
            let measured: Vec<u32> = (0..batch.len().min(ROWS_MEASURED) as u32).collect();
            let of_a_row = size_of_rows(&batch.take(&measured)) / measured.len().max(1) as u64 + BYTES_PER_ROW;
            self.taken += of_a_row * batch.len() as u64;
            let share_read = progress.fraction().filter(|&share| share >= TELLING_SHARE).unwrap_or(1.0);
            let needed = before + ((self.taken - before) as f64 / share_read) as u64;
            if needed > self.most { Err(too_large(needed, self.most)) } else { Ok(()) }
        })
    }
}

fn too_large(needed: u64, most: u64) -> Error {
    let [needed, most] = [needed, most].map(|bytes| indicatif::HumanBytes(bytes).to_string());
    let message = format!("matching these tables needs {needed} of memory or more, and there is {most}");
    Error::of(ErrorKind::TooLarge, message).hint("run it on Spark (docs/spark.md), or on a larger machine")
}
