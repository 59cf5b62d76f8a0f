//! Pages of rows. A table is scanned once for each search or sort, into a file from which any page is one read.

use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::rows::{RowSource, RowView, TextRows};
use crate::error::{Error, Result};
use crate::format::PagedRows;
use crate::journal::{Journal, JournalEntry, lock};
use crate::state::{Lru, now};
use crate::workspace::Member;

const MOST_PAGE_ROWS: usize = 1000;
/// Pages up to here are read straight from the table.
const HEAD_ROWS: usize = 5000;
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
pub(crate) type Scans = Lru<String, Arc<Mutex<Option<Scan>>>, SCANS_KEPT>;

pub(crate) struct Scan {
    rows: PagedRows,
    notes: Vec<JournalEntry>,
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
        let shared = self.workspace.scans.get_or_default(format!("{identity} {source:?} {view:?}"));
        let mut scan = lock(&shared);
        let scan = match &mut *scan {
            Some(scan) => scan,
            none => {
                let rows = PagedRows::write(self.rows(source, &view, None, journal)?, &self.workspace.home)?;
                journal.settle();
                none.insert(Scan { rows, notes: journal.entries() })
            }
        };
        let rows = TextRows::from(&scan.rows.read(offset..end)?);
        Ok(RowPage { rows, total: Some(scan.rows.rows()), notes: scan.notes.clone() })
    }
}
