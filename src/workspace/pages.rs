//! Pages of rows. A table is scanned once for each search or sort, into a file from which any page is one read.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Member;
use super::rows::{RowSource, RowView, TextRows, shown};
use crate::error::{Context, Error, Result};
use crate::journal::{Journal, JournalEntry, lock};
use crate::state::now;
use crate::table::{Batch, Stream};

const MOST_PAGE_ROWS: usize = 1000;
/// Pages up to here are read straight from the table.
const HEAD_ROWS: usize = 5000;
const CHUNK_ROWS: usize = 256;
const SCANS_KEPT: usize = 8;
/// How long a scan is trusted, of a table that cannot say whether it has changed.
const UNVERSIONED_MILLISECONDS: i64 = 60_000;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PageRequest {
    pub source: RowSource,
    pub view: Option<RowView>,
    pub offset: Option<usize>,
    /// 100 by default, and 1000 at most.
    pub limit: Option<usize>,
    /// Gives `total` even if that takes a scan of the whole table.
    pub count: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct RowPage {
    #[serde(flatten)]
    pub rows: TextRows,
    pub total: Option<usize>,
    /// What reading the table found.
    pub notes: Vec<JournalEntry>,
}

/// The latest scans. Whoever asks for one that is under way waits for it.
#[derive(Clone, Default)]
pub(super) struct Scans(Arc<Mutex<VecDeque<(String, SharedScan)>>>);

type SharedScan = Arc<Mutex<Option<Scan>>>;

struct Scan {
    columns: Vec<String>,
    file: File,
    chunks: Vec<Chunk>,
    total: usize,
    notes: Vec<JournalEntry>,
}

struct Chunk {
    first_row: usize,
    start: u64,
    bytes: usize,
}

impl Member {
    pub fn page(&self, request: PageRequest, journal: &Journal) -> Result<RowPage> {
        let (source, view) = (&request.source, request.view.unwrap_or_default());
        let (offset, limit) = (request.offset.unwrap_or(0), request.limit.unwrap_or(100));
        if limit > MOST_PAGE_ROWS {
            return Err(Error::new(format!("a page has at most {MOST_PAGE_ROWS} rows")));
        }
        self.trail.set_words(&view.searched());
        let end = offset.saturating_add(limit);
        if view.is_whole() && end <= HEAD_ROWS && request.count != Some(true) {
            let head = self.rows(source, &view, Some(end + 1), journal)?.collect()?;
            journal.settle();
            let (rows, total) = ((&head.slice(offset..end)).into(), (head.len() <= end).then(|| head.len()));
            return Ok(RowPage { rows, total, notes: journal.entries() });
        }
        // This also checks the caller's role, which a scan that is already there would not.
        let identity = match (&source.run, &source.attachment, &source.result) {
            (.., Some(result)) => self.result_stamp(result)?,
            (Some(run), Some(name), _) => self.attachment(run, name)?.file.metadata()?.len().to_string(),
            _ => {
                let table = self.source(source)?;
                let version = table.version()?.unwrap_or_else(|| (now() / UNVERSIONED_MILLISECONDS).to_string());
                format!("{} {} {version} {:?}", table.key, table.location(), table.schema(&Default::default())?)
            }
        };
        let shared = self.workspace.scans.entry(format!("{identity} {source:?} {view:?}"));
        let mut scan = lock(&shared);
        let scan = match &mut *scan {
            Some(scan) => scan,
            none => {
                let file = self.workspace.home.scratch_file()?;
                none.insert(Scan::of(self.rows(source, &view, None, journal)?, file, journal)?)
            }
        };
        scan.page(offset, end)
    }
}

impl Scans {
    pub(super) fn release(&self) {
        lock(&self.0).clear();
    }

    fn entry(&self, key: String) -> SharedScan {
        let mut scans = lock(&self.0);
        let known = scans.iter().position(|(known, _)| *known == key).and_then(|at| scans.remove(at));
        let (key, scan) = known.unwrap_or((key, Arc::default()));
        scans.push_front((key, scan.clone()));
        scans.truncate(SCANS_KEPT);
        scan
    }
}

impl Scan {
    fn of(rows: Stream, file: File, journal: &Journal) -> Result<Scan> {
        let columns = rows.schema().names().map(ToString::to_string).collect();
        let (mut out, mut chunks, mut total, mut start) = (BufWriter::new(&file), Vec::new(), 0, 0);
        for encoded in rows.ordered(|batch| encode(&batch)) {
            for (count, bytes) in encoded? {
                out.write_all(&bytes).context(SET_ASIDE)?;
                chunks.push(Chunk { first_row: total, start, bytes: bytes.len() });
                (total, start) = (total + count, start + bytes.len() as u64);
            }
        }
        out.flush().context(SET_ASIDE)?;
        drop(out);
        journal.settle();
        Ok(Scan { columns, file, chunks, total, notes: journal.entries() })
    }

    fn page(&mut self, offset: usize, end: usize) -> Result<RowPage> {
        let first = self.chunks.partition_point(|chunk| chunk.first_row <= offset).saturating_sub(1);
        let mut rows = Vec::new();
        for chunk in self.chunks[first..].iter().take_while(|chunk| chunk.first_row < end) {
            let mut bytes = vec![0; chunk.bytes];
            self.file
                .seek(SeekFrom::Start(chunk.start))
                .and_then(|_| self.file.read_exact(&mut bytes))
                .context(SET_ASIDE)?;
            let stored: Vec<Vec<Option<String>>> = rmp_serde::from_slice(&bytes).context(SET_ASIDE)?;
            rows.extend(stored.into_iter().take(end - chunk.first_row).skip(offset.saturating_sub(chunk.first_row)));
        }
        let rows = TextRows { columns: self.columns.clone(), rows };
        Ok(RowPage { rows, total: Some(self.total), notes: self.notes.clone() })
    }
}

const SET_ASIDE: &str = "rows set aside on disk";

/// Each chunk's number of rows, and its bytes.
fn encode(batch: &Batch) -> Result<Vec<(usize, Vec<u8>)>> {
    let cells = |row| batch.columns().map(|(_, cells)| shown(cells.cell(row))).collect::<Vec<_>>();
    let chunk = |first: usize| {
        let rows: Vec<_> = (first..batch.len().min(first + CHUNK_ROWS)).map(cells).collect();
        Ok((rows.len(), rmp_serde::to_vec(&rows).context(SET_ASIDE)?))
    };
    (0..batch.len()).step_by(CHUNK_ROWS).map(chunk).collect()
}
