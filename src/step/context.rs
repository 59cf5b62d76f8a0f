//! What a step can do while it runs, besides transforming rows.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::config::OnError;
use crate::connector::files::NewFile;
use crate::connector::folder::AsideFile;
use crate::connector::{Catalog, Dataset, Read, Staged, Write};
use crate::error::{Error, Result, Span};
use crate::format::report::Report;
use crate::format::{self, Spool};
use crate::journal::{Journal, lock};
use crate::table::{Batch, Name, Origin, RowFailure, Stream};

type Finisher = Box<dyn FnOnce() -> Result<()> + Send>;

/// Shared by the steps of one run.
pub(crate) struct RunContext {
    pub catalog: Catalog,
    pub journal: Journal,
    pub recipe: String,
    /// Empty in a test run, which writes nothing.
    pub run_id: String,
    /// Columns that some step of the recipe hashes or encrypts.
    pub concealed: Vec<Name>,
    /// In a test run, it is shown each match.
    pub inspector: Option<super::link::inspect::Inspector>,
    pub last_match: Option<super::link::kept::MatchSlot>,
    /// If set, the rows of a match are a part of larger tables.
    pub part: Option<Arc<super::link::part::Part>>,
    /// The models that this run has trained, by name: its later steps use them before they are published.
    pub(crate) trained: Mutex<BTreeMap<String, Vec<u8>>>,
    pub(crate) kept: super::link::kept::RunKeeping,
    pub(crate) staged: Mutex<Vec<Box<dyn Staged>>>,
    pub(crate) finishers: Mutex<Vec<Finisher>>,
}

impl RunContext {
    pub fn on_trial(catalog: &Catalog, recipe: &str, journal: &Journal) -> RunContext {
        RunContext {
            catalog: catalog.clone(),
            journal: journal.clone(),
            recipe: recipe.to_owned(),
            run_id: String::new(),
            concealed: Vec::new(),
            inspector: None,
            last_match: None,
            part: None,
            trained: Mutex::default(),
            kept: Default::default(),
            staged: Mutex::default(),
            finishers: Mutex::default(),
        }
    }
}

/// What one step did, for the run's report.
#[derive(Default)]
pub(crate) struct Ledger {
    pub rows_in: u64,
    pub rows_out: u64,
    pub removed: BTreeMap<String, u64>,
    pub added: BTreeMap<String, u64>,
    /// Rows that `on_error` let through or dropped: their origin, place and message.
    pub failures: Vec<(Origin, String, String)>,
    pub report: Option<Report>,
    pub details: Option<serde_json::Value>,
}

/// One step's handle on its run. Cloning is cheap.
#[derive(Clone)]
pub struct StepContext {
    pub(crate) run: Arc<RunContext>,
    /// Counted from 1, with called recipes unfolded.
    pub(crate) number: usize,
    pub(crate) span: Span,
    pub(crate) on_error: OnError,
    pub(crate) journal: Journal,
    pub(crate) ledger: Arc<Mutex<Ledger>>,
}

impl StepContext {
    pub(crate) fn journal(&self) -> &Journal {
        &self.journal
    }

    pub(crate) fn catalog(&self) -> &Catalog {
        &self.run.catalog
    }

    /// A test run sees a sample, and must leave nothing behind.
    pub fn is_test(&self) -> bool {
        self.run.run_id.is_empty()
    }

    /// Accounts for rows that leave here. A run whose counts do not add up is not committed.
    pub fn removed(&self, reason: &str, rows: usize) {
        count(&mut lock(&self.ledger).removed, reason, rows);
    }

    /// Accounts for rows that appear here.
    pub fn added(&self, reason: &str, rows: usize) {
        count(&mut lock(&self.ledger).added, reason, rows);
    }

    /// Applies the recipe's `on_error`: fails at the first row, drops the rows, or keeps them as they are
    /// (the caller has left their cells null).
    pub fn settle(&self, batch: Batch, mut failures: Vec<RowFailure>) -> Result<Batch> {
        if failures.is_empty() {
            return Ok(batch);
        }
        failures.sort_by_key(|failure| failure.row);
        let mut failed = vec![false; batch.len()];
        for RowFailure { row, error } in failures {
            let (place, error) = (batch.place(row), self.conceal(error, &batch, row));
            if self.on_error == OnError::Fail {
                return Err(error.context(place).at(&self.span));
            }
            lock(&self.ledger).failures.push((batch.origins()[row], place, error.message()));
            failed[row] = self.on_error == OnError::DropRow;
        }
        self.removed("failed", failed.iter().filter(|failed| **failed).count());
        Ok(batch.filter(|row| !failed[row]))
    }

    /// A message may quote a cell, or anything computed from one, so none is safe beside anonymised columns.
    fn conceal(&self, mut error: Error, batch: &Batch, row: usize) -> Error {
        let secret = |name: &Name| batch.get(name).is_some_and(|column| !column.cell(row).is_blank());
        if self.run.concealed.iter().any(secret) {
            for diagnostic in &mut error.diagnostics {
                diagnostic.message = "the step failed (values are not shown in a recipe that anonymises)".to_owned();
            }
        }
        error
    }

    /// Reads another dataset, with a closed schema.
    pub(crate) fn read(&self, dataset: &Dataset) -> Result<Stream> {
        self.read_with(dataset, self.journal().aside())
    }

    /// The same, with its progress in `journal`.
    pub(crate) fn read_with(&self, dataset: &Dataset, journal: Journal) -> Result<Stream> {
        let rows = dataset.read(&Read { journal, ..Read::default() })?;
        Spool::close(&self.catalog().home, rows)
    }

    /// Writes another dataset aside; it is published with the run's output. A test run skips it.
    pub(crate) fn write(&self, dataset: &Dataset, rows: Stream) -> Result<()> {
        if !self.is_test() {
            let write = Write { journal: self.journal().aside(), ..Write::default() };
            let staged = dataset.write(Spool::close(&self.catalog().home, rows)?, &write)?;
            self.on_commit(staged);
        }
        Ok(())
    }

    /// Publishes something with the run's output, and only then. A test run drops it.
    pub(crate) fn on_commit(&self, staged: Box<dyn Staged>) {
        lock(&self.run.staged).push(staged);
    }

    /// Runs after the last row and before anything is published, in step order. An error cancels the run.
    pub fn on_finish(&self, finish: impl FnOnce() -> Result<()> + Send + 'static) {
        lock(&self.run.finishers).push(Box::new(finish));
    }

    /// A path beside the run's report, for a file of this step's own, such as `quarantine.csv`.
    /// `None` in a test run, and in a run with no workspace to keep it.
    pub fn attachment(&self, name: &str) -> Result<Option<PathBuf>> {
        let is_kept = !self.is_test() && !self.catalog().home.is_temporary();
        let folder = is_kept.then(|| self.catalog().home.folder(&format!("runs/{}", self.run.run_id)));
        Ok(folder.transpose()?.map(|folder| folder.join(format!("step{}-{name}", self.number))))
    }

    /// Keeps rows as an [`attachment`](Self::attachment), in the format of its ending.
    pub fn attach(&self, name: &str, rows: Stream) -> Result<()> {
        let Some(path) = self.attachment(name)? else { return Ok(()) };
        let (home, mut file) = (&self.catalog().home, Box::new(AsideFile::create(&path)?));
        format::write(Spool::close(home, rows)?, &mut file, name, &format::Options::default(), home)?
            .note(name, self.journal());
        file.finish()?.commit()
    }

    /// What the step found: `report` for people, `details` for programs. Kept even if the run then fails.
    pub fn report(&self, report: Report, details: serde_json::Value) {
        let mut ledger = lock(&self.ledger);
        (ledger.report, ledger.details) = (Some(report), Some(details));
    }
}

fn count(counts: &mut BTreeMap<String, u64>, reason: &str, rows: usize) {
    if rows > 0 {
        *counts.entry(reason.to_owned()).or_default() += rows as u64;
    }
}
