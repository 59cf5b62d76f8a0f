//! Rows put aside in a file from which any few can be read, in the frames of a [`Spool`](super::Spool).

use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use super::spool::{SPILL, decode, encode};
use crate::error::{Context, Result};
use crate::state::Home;
use crate::table::{Batch, Schema, Sources, Stream};

/// Few, since a frame is decoded whole for any of its rows.
const FRAME_ROWS: usize = 256;

pub struct PagedRows {
    schema: Schema,
    file: File,
    frames: Vec<Frame>,
}

struct Frame {
    rows: Range<usize>,
    /// Its place in the file.
    bytes: Range<u64>,
}

impl PagedRows {
    /// Consumes a closed stream.
    pub fn write(rows: Stream, home: &Home) -> Result<PagedRows> {
        let schema = rows.schema().clone();
        let mut out = BufWriter::new(home.scratch_file()?);
        let mut frames: Vec<Frame> = Vec::new();
        for encoded in rows.ordered(|batch| encode_frames(&batch)) {
            for (count, bytes) in encoded? {
                out.write_all(&bytes).context(SPILL)?;
                let first_row = frames.last().map_or(0, |last| last.rows.end);
                let first_byte = frames.last().map_or(0, |last| last.bytes.end);
                frames.push(Frame {
                    rows: first_row..first_row + count,
                    bytes: first_byte..first_byte + bytes.len() as u64,
                });
            }
        }
        let file = out.into_inner().map_err(|error| error.into_error()).context(SPILL)?;
        Ok(PagedRows { schema, file, frames })
    }

    pub fn rows(&self) -> usize {
        self.frames.last().map_or(0, |last| last.rows.end)
    }

    /// These rows, or as many of them as there are.
    pub fn read(&mut self, wanted: Range<usize>) -> Result<Batch> {
        let first = self.frames.partition_point(|frame| frame.rows.end <= wanted.start);
        let mut parts = Vec::new();
        for frame in self.frames[first..].iter().take_while(|frame| frame.rows.start < wanted.end) {
            let mut bytes = vec![0; (frame.bytes.end - frame.bytes.start) as usize];
            self.file.seek(SeekFrom::Start(frame.bytes.start)).context(SPILL)?;
            self.file.read_exact(&mut bytes).context(SPILL)?;
            let within = wanted.start.saturating_sub(frame.rows.start)..wanted.end - frame.rows.start;
            parts.push(decode(&bytes, Sources::default())?.slice(within));
        }
        Ok(Batch::concat(&self.schema, &parts))
    }
}

/// Each frame's number of rows, and its bytes.
fn encode_frames(batch: &Batch) -> Result<Vec<(usize, Vec<u8>)>> {
    let frame = |first: usize| {
        let rows = batch.slice(first..first + FRAME_ROWS);
        Ok((rows.len(), encode(&rows)?))
    };
    (0..batch.len()).step_by(FRAME_ROWS).map(frame).collect()
}
