//! What a job says about itself while it works: notes, warnings, progress, and whether to stop.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};

/// Locks a mutex whose contents stay sound if a holder panicked.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How much a message matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum EntryLevel {
    /// What was found or chosen.
    Note,
    /// Something that may be wrong.
    Warning,
}

/// A message of a run. It never holds a cell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct JournalEntry {
    /// How much it matters.
    pub level: EntryLevel,
    /// One line of text.
    pub message: String,
}

/// Shared by everything that works on one job. Messages never hold cell values.
#[derive(Clone, Default)]
pub struct Journal {
    messages: Arc<Messages>,
    progress: Arc<Progress>,
    /// Added to every line that it logs: the run, the recipe, the step.
    fields: Arc<serde_json::Map<String, serde_json::Value>>,
}

#[derive(Default)]
struct Messages {
    entries: Mutex<Vec<JournalEntry>>,
    tallies: Mutex<BTreeMap<(EntryLevel, String), u64>>,
    stopped: AtomicBool,
    quiet: bool,
}

#[derive(Default)]
struct Progress {
    done: AtomicU64,
    total: AtomicU64,
    rows: AtomicU64,
}

impl Journal {
    /// Keeps its messages out of the log, for a look at a file that is not the job itself.
    pub fn quiet() -> Journal {
        Journal { messages: Arc::new(Messages { quiet: true, ..Messages::default() }), ..Journal::default() }
    }

    /// The same journal, with one more field on the lines that it logs.
    pub fn with(&self, field: &str, value: impl Into<serde_json::Value>) -> Journal {
        let mut journal = self.clone();
        Arc::make_mut(&mut journal.fields).insert(field.to_owned(), value.into());
        journal
    }

    fn fields(&self) -> serde_json::Value {
        serde_json::Value::Object(serde_json::Map::clone(&self.fields))
    }

    /// A line for a machine's log only, since people get the same facts from the report.
    pub fn trace(&self, message: &str) {
        if !self.messages.quiet {
            tracing::debug!(fields = %self.fields(), "{message}");
        }
    }

    pub fn note(&self, message: impl Into<String>) {
        self.record(EntryLevel::Note, message.into());
    }

    pub fn warn(&self, message: impl Into<String>) {
        self.record(EntryLevel::Warning, message.into());
    }

    fn record(&self, level: EntryLevel, message: String) {
        let entry = JournalEntry { level, message };
        let mut entries = lock(&self.messages.entries);
        if !entries.contains(&entry) {
            match level {
                _ if self.messages.quiet => {}
                EntryLevel::Note => tracing::info!(fields = %self.fields(), "{}", entry.message),
                EntryLevel::Warning => tracing::warn!(fields = %self.fields(), "{}", entry.message),
            }
            entries.push(entry);
        }
    }

    /// Counts something that happens many times; [`Journal::settle`] says "`what`: total" once.
    pub fn tally(&self, level: EntryLevel, what: impl ToString, count: usize) {
        if count > 0 {
            *lock(&self.messages.tallies).entry((level, what.to_string())).or_default() += count as u64;
        }
    }

    pub fn settle(&self) {
        for ((level, what), count) in std::mem::take(&mut *lock(&self.messages.tallies)) {
            self.record(level, format!("{what}: {count}"));
        }
    }

    pub fn entries(&self) -> Vec<JournalEntry> {
        lock(&self.messages.entries).clone()
    }

    /// The same messages with a progress of its own, for reading a dataset that is not the input.
    pub fn aside(&self) -> Journal {
        Journal { progress: Arc::default(), ..self.clone() }
    }

    /// Starts the progress afresh. The unit is the source's own: bytes or rows.
    pub fn expect(&self, total: u64) {
        self.progress.done.store(0, Relaxed);
        self.progress.rows.store(0, Relaxed);
        self.progress.total.store(total, Relaxed);
    }

    pub fn advance(&self, amount: u64) {
        self.progress.done.fetch_add(amount, Relaxed);
    }

    /// The share of the input read so far, where its size is known.
    pub fn fraction(&self) -> Option<f64> {
        let (done, total) = (self.progress.done.load(Relaxed), self.progress.total.load(Relaxed));
        (total > 0).then(|| (done as f64 / total as f64).min(1.0))
    }

    pub fn count_rows(&self, rows: usize) {
        self.progress.rows.fetch_add(rows as u64, Relaxed);
    }

    pub fn rows_read(&self) -> u64 {
        self.progress.rows.load(Relaxed)
    }

    pub fn stop(&self) {
        self.messages.stopped.store(true, Relaxed);
    }

    /// Fails once the job has been asked to stop. Long loops call it now and then.
    pub fn check(&self) -> Result<()> {
        match self.messages.stopped.load(Relaxed) {
            true => Err(Error::of(ErrorKind::Stopped, "the run was stopped")),
            false => Ok(()),
        }
    }
}
