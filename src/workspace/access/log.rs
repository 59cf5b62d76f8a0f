//! What a request was about, and the log that administrators read.

use std::sync::{Arc, Mutex};

use indexmap::IndexSet;

use crate::error::Result;
use crate::format::Spool;
use crate::journal::lock;
use crate::state::access_log::{AccessEntry, AccessFilter, Action};
use crate::table::{Batch, Schema, Stream, Value};
use crate::workspace::{Member, Workspace};

pub const MOST_ENTRIES_AT_ONCE: u32 = 1000;
/// Of a subject, of the words, or of a request.
const MOST_CHARACTERS: usize = 500;

/// Gathered while one request is answered. Clones share it.
#[derive(Clone, Default)]
pub struct Trail(Arc<Mutex<Touched>>);

#[derive(Default)]
struct Touched {
    subjects: IndexSet<String>,
    words: Option<String>,
}

impl Trail {
    pub fn add_subject(&self, name: String) {
        lock(&self.0).subjects.insert(name);
    }

    pub fn set_words(&self, words: &str) {
        lock(&self.0).words = Some(words.trim().to_owned()).filter(|words| !words.is_empty());
    }
}

fn shortened(text: &str) -> String {
    text.chars().take(MOST_CHARACTERS).collect()
}

impl Member {
    pub fn log_access(&self, action: Action, request: &str, status: Option<u16>) {
        let touched = lock(&self.trail.0);
        let is_search = action == Action::Viewed && touched.words.is_some();
        let action = if is_search { Action::LookedUp } else { action };
        let entry = AccessEntry {
            subject: shortened(&touched.subjects.iter().map(String::as_str).collect::<Vec<_>>().join(", ")),
            words: shortened(touched.words.as_deref().unwrap_or_default()),
            status,
            ..AccessEntry::new(Some(&self.account.name), action, shortened(request))
        };
        drop(touched);
        self.workspace.log_access(&entry);
    }
}

impl Workspace {
    /// What it tells of is done, and must not be reported as failed.
    pub fn log_access(&self, entry: &AccessEntry) {
        if let Err(error) = self.state().and_then(|state| state.log_access(entry)) {
            tracing::warn!("the access log lacks `{}`: {}", entry.request, error.message());
        }
    }

    pub fn log_command(&self, action: Action, command: &str, subject: impl ToString) {
        let entry = AccessEntry::new(None, action, format!("matchbook {command}"));
        self.log_access(&AccessEntry { subject: subject.to_string(), ..entry });
    }

    /// Newest first.
    pub fn access_entries(&self, filter: &AccessFilter, offset: u32, limit: u32) -> Result<Vec<AccessEntry>> {
        let mut entries = Vec::new();
        self.state()?.each_access(filter, offset, Some(limit.min(MOST_ENTRIES_AT_ONCE)), |entry| {
            entries.push(entry);
            Ok(())
        })?;
        Ok(entries)
    }

    /// All that pass the filter, as a table.
    pub fn access_rows(&self, filter: &AccessFilter) -> Result<Stream> {
        let schema = Schema::new(["time", "user", "action", "subject", "words", "request", "status"]);
        let mut spool = Spool::new(&self.home, &schema);
        let mut rows = Vec::new();
        self.state()?.each_access(filter, 0, None, |entry| {
            rows.push(cells(entry));
            match rows.len() {
                Stream::BATCH_ROWS => spool.push(&Batch::from_rows(&schema, &std::mem::take(&mut rows))),
                _ => Ok(()),
            }
        })?;
        spool.push(&Batch::from_rows(&schema, &rows))?;
        spool.into_stream()
    }
}

fn cells(AccessEntry { at, user, action, subject, words, request, status }: AccessEntry) -> Vec<Value> {
    let time = format!("{:.0}", jiff::Timestamp::from_millisecond(at).unwrap_or_default());
    let action = Value::from(&serde_json::json!(action));
    vec![time.into(), user.into(), action, subject.into(), words.into(), request.into(), status.map(i64::from).into()]
}
