//! What a run did: rows in, rows out, and where each of the others went.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::pipeline::Pipeline;
use super::provenance::{Hashed, Provenance};
use super::unfold::Call;
use crate::error::{ErrorKind, Result};
use crate::format::report::{Report, ReportCell, Tone};
use crate::journal::{Journal, JournalEntry, lock};
use crate::step::Ledger;

/// The report names this many failed rows of a step; `failed_rows.csv` beside it has them all.
const FAILURES_SHOWN: usize = 20;

/// Where a run stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum RunStatus {
    /// It waits for its turn on a server.
    Queued,
    /// It has not ended yet.
    #[default]
    Running,
    /// Its outputs were published.
    Done,
    /// The data failed its checks.
    Rejected,
    /// The configuration, the input or a connection was bad.
    Failed,
    /// Someone stopped it.
    Stopped,
    /// The process ended before the run did.
    Interrupted,
}

impl RunStatus {
    /// Whether it can no longer change.
    pub fn has_ended(self) -> bool {
        !matches!(self, RunStatus::Queued | RunStatus::Running)
    }
}

/// What a run did. It is saved as `report.json` in the run's folder.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct RunReport {
    /// Ids sort by time.
    pub id: String,
    /// The recipe's name.
    pub recipe: String,
    /// The lasting id of the recipe's project. A report of the first release has none.
    pub project: Option<String>,
    /// How it ended.
    pub status: RunStatus,
    /// RFC 3339, in UTC.
    pub started: String,
    /// How long it took.
    pub seconds: f64,
    /// The dataset that it reads.
    pub input: Option<String>,
    /// The dataset that it writes.
    pub output: Option<String>,
    /// Where the rows were written. There is none unless they were, even if an `after` recipe then failed.
    pub location: Option<String>,
    /// Rows read.
    pub rows_in: u64,
    /// Rows that left the last step.
    pub rows_out: u64,
    /// In order, with called recipes unfolded.
    pub steps: Vec<StepReport>,
    /// Notes and warnings.
    pub messages: Vec<JournalEntry>,
    /// As the terminal shows it.
    pub error: Option<String>,
    /// What it came from. A test run has none, nor has a command on files, or a report of the first release.
    pub provenance: Option<Provenance>,
}

/// What one step did: `rows_in` and `added` equal `rows_out` and `removed`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct StepReport {
    /// The step's name, after those of the recipes that led to it.
    pub name: String,
    /// The phase that it is in.
    pub phase: Option<String>,
    /// Rows that reached it.
    pub rows_in: u64,
    /// Rows that left it.
    pub rows_out: u64,
    /// Rows that it took out, by reason.
    pub removed: BTreeMap<String, u64>,
    /// Rows that it made, by reason.
    pub added: BTreeMap<String, u64>,
    /// The rows that `on_error` dropped or blanked.
    pub failed: u64,
    /// The first of them.
    pub failures: Vec<RowProblem>,
    /// What it found, for people.
    pub report: Option<Report>,
    /// The same for programs, such as scrub's list of entries.
    pub details: Option<serde_json::Value>,
}

/// A row on which a step failed.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct RowProblem {
    /// Such as `clients.csv, line 12`.
    pub place: String,
    /// What went wrong.
    pub message: String,
}

impl StepReport {
    pub(super) fn new(call: &Call, ledger: &mut Ledger) -> StepReport {
        ledger.failures.sort();
        let problem =
            |(_, place, message): &(_, String, String)| RowProblem { place: place.clone(), message: message.clone() };
        StepReport {
            name: call.label.clone(),
            phase: call.phase.clone(),
            rows_in: ledger.rows_in,
            rows_out: ledger.rows_out,
            removed: ledger.removed.clone(),
            added: ledger.added.clone(),
            failed: ledger.failures.len() as u64,
            failures: ledger.failures.iter().take(FAILURES_SHOWN).map(problem).collect(),
            report: ledger.report.clone(),
            details: ledger.details.clone(),
        }
    }

    fn changes(&self) -> String {
        let removed = self.removed.iter().map(|(reason, rows)| format!("-{rows} {reason}"));
        removed
            .chain(self.added.iter().map(|(reason, rows)| format!("+{rows} {reason}")))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl RunReport {
    pub(super) fn new(id: &str, recipe: &str) -> RunReport {
        RunReport {
            id: id.to_owned(),
            recipe: recipe.to_owned(),
            started: format!("{:.3}", jiff::Timestamp::now()),
            ..RunReport::default()
        }
    }

    pub(super) fn record(&mut self, pipeline: &Pipeline) {
        let ends = lock(&pipeline.ends);
        (self.rows_in, self.rows_out, self.steps) = (ends.rows_in, ends.rows_out, pipeline.reports());
    }

    pub(super) fn list_files(&mut self, reads: &[Hashed]) {
        if let Some(provenance) = &mut self.provenance {
            provenance.files = reads.iter().flat_map(Hashed::used_files).collect();
        }
    }

    pub(super) fn conclude(&mut self, result: &Result<()>, journal: &Journal) {
        journal.settle();
        self.messages = journal.entries();
        self.error = result.as_ref().err().map(ToString::to_string);
        self.status = match result.as_ref().map_err(|error| error.kind) {
            Ok(()) => RunStatus::Done,
            Err(ErrorKind::Rejected) => RunStatus::Rejected,
            Err(ErrorKind::Stopped) => RunStatus::Stopped,
            Err(_) => RunStatus::Failed,
        };
        let started = self.started.parse::<jiff::Timestamp>().unwrap_or_default();
        self.seconds = jiff::Timestamp::now().duration_since(started).as_secs_f64();
    }

    /// For people: the steps that changed the number of rows, the failed rows, and each step's own report.
    pub fn summary(&self) -> Report {
        let outcome = self
            .location
            .as_ref()
            .map_or_else(|| "out, and nothing written".to_owned(), |location| format!("written to {location}"));
        let mut summary = Report::new(format!(
            "{}: {} rows read, {} {outcome} ({:.2} s)",
            self.recipe, self.rows_in, self.rows_out, self.seconds
        ));
        let name = |step: &StepReport| {
            ReportCell::from(step.phase.iter().chain([&step.name]).cloned().collect::<Vec<_>>().join(": "))
        };
        let changing: Vec<&StepReport> = self.steps.iter().filter(|step| !step.changes().is_empty()).collect();
        if !changing.is_empty() {
            let row =
                |step: &&StepReport| vec![name(step), step.rows_in.into(), step.rows_out.into(), step.changes().into()];
            summary.table(&["step", "in", "out", "why"], changing.iter().map(row));
        }
        for step in &self.steps {
            if step.failed > 0 {
                let row =
                    |problem: &RowProblem| vec![problem.place.as_str().into(), Tone::Warning.cell(&problem.message)];
                summary
                    .heading(format!("{} failed {} times", name(step).text, step.failed))
                    .table(&["row", "error"], step.failures.iter().map(row));
            }
            if let Some(report) = &step.report {
                summary.append(report);
            }
        }
        summary
    }
}
