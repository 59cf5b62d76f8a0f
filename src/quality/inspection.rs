//! What one step accumulates while rows go by: counts, examples, and the quarantine.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::finding::{Category, Finding, FindingId, Findings};
use super::marked::MarkedBatch;
use crate::error::Result;
use crate::format::Spool;
use crate::format::report::Report;
use crate::journal::{Journal, lock};
use crate::state::Home;
use crate::table::{Batch, Cell, Column, ColumnBuilder, Name, Schema, Stream, Value};

/// What stands for a value that must not be shown.
const MASK: &str = "(concealed)";
/// Bytes of rows that wait in memory before the rest goes to disk.
pub(super) const SPOOL_BUDGET: usize = 8 << 20;

/// Gives the anonymised form of a cell, by its row, or nothing if it has none.
pub type Pseudonymiser = Arc<dyn Fn(&Batch, usize) -> Option<String> + Send + Sync>;

/// The columns that no report, quarantine or snapshot may show in the clear.
#[derive(Clone, Default)]
pub struct Secrets {
    pub columns: Vec<Name>,
    /// An anonymised column is made later, from nobody knows which of these.
    pub everything: bool,
    /// Those that have a better stand-in than a mask, among the step's input.
    pub pseudonymisers: Vec<(Name, Pseudonymiser)>,
}

impl Secrets {
    pub fn conceals(&self, column: &str) -> bool {
        self.everything || self.columns.iter().any(|name| **name == *column)
    }

    /// `rows` with the secret columns pseudonymised, or else masked.
    pub fn hide(&self, rows: &Batch) -> Batch {
        let hidden = rows.columns().filter(|(name, _)| self.conceals(name)).map(|(name, column)| {
            let pseudonymiser = self.pseudonymisers.iter().find(|(secret, _)| secret == name);
            let hide = |(row, cell): (usize, Cell)| match cell.is_blank() {
                true => cell.to_value(),
                false => pseudonymiser
                    .and_then(|(_, pseudonymiser)| pseudonymiser(rows, row))
                    .map_or(MASK.into(), Value::from),
            };
            (name.clone(), column.cells().enumerate().map(hide).collect())
        });
        rows.clone().with_columns(hidden)
    }
}

pub struct Inspection {
    pub(super) home: Home,
    pub(super) journal: Journal,
    pub(super) secrets: Secrets,
    declared: Vec<Finding>,
    /// For each finding, how many more of its rows the report has room for.
    room: Vec<AtomicUsize>,
    /// The names of the source, line, rule and reason in the quarantine.
    labels: [Name; 4],
    totals: Mutex<Totals>,
    quarantine: Mutex<Option<Spool>>,
    keeps_replaced: bool,
    replaced: Mutex<Option<Spool>>,
}

#[derive(Clone)]
pub struct Totals {
    pub rows_in: u64,
    pub rows_out: u64,
    /// Every declared finding, those with no row too.
    pub findings: Vec<Finding>,
    /// For each finding, the rows that it was the first to remove.
    removed: Vec<u64>,
}

impl Totals {
    pub fn removals(&self) -> impl Iterator<Item = (&Finding, u64)> {
        self.findings.iter().zip(self.removed.iter().copied()).filter(|(_, rows)| *rows > 0)
    }

    pub fn insertions(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.category == Category::Inserted)
    }

    pub fn rows_removed(&self) -> u64 {
        self.removed.iter().sum()
    }

    /// A report that starts with the counts of rows.
    pub fn report(&self, title: impl Into<String>) -> Report {
        let mut report = Report::new(title);
        report.figures([("rows read", self.rows_in), ("kept", self.rows_out), ("quarantined", self.rows_removed())]);
        report
    }
}

impl Inspection {
    /// How many of each finding's rows a report lists, unless told otherwise.
    pub const EXAMPLES: usize = 100;

    pub fn new(home: &Home, journal: &Journal, input: &Schema, findings: Findings, secrets: Secrets) -> Inspection {
        let labels = ["_source", "_line", "_rule", "_reason"].map(|label| {
            let mut label = label.to_owned();
            while input.contains(&label) {
                label.insert(0, '_');
            }
            Name::from(label)
        });
        let quarantined = Schema::new(labels.iter().chain(input.names()).cloned());
        let removed = vec![0; findings.0.len()];
        Inspection {
            home: home.clone(),
            journal: journal.clone(),
            secrets,
            room: findings.0.iter().map(|_| AtomicUsize::new(Self::EXAMPLES)).collect(),
            labels,
            totals: Mutex::new(Totals { rows_in: 0, rows_out: 0, findings: findings.0.clone(), removed }),
            declared: findings.0,
            quarantine: Mutex::new(Some(Spool::with_budget(home, &quarantined, SPOOL_BUDGET))),
            keeps_replaced: false,
            replaced: Mutex::default(),
        }
    }

    /// Also keeps every value that is replaced, for [`Inspection::take_replaced`].
    pub fn keeping_replaced(self) -> Inspection {
        Inspection { keeps_replaced: true, ..self }
    }

    pub(super) fn keeps_replaced(&self, finding: FindingId) -> bool {
        self.keeps_replaced && self.declared(finding).category == Category::Replaced
    }

    /// In the order of their lines.
    fn record_replaced(&self, replaced: Vec<(FindingId, Batch)>) -> Result<()> {
        let mut cells = Vec::new();
        for (finding, originals) in &replaced {
            let finding = self.declared(*finding);
            for (name, values) in self.secrets.hide(originals).columns() {
                for (row, origin) in originals.origins().iter().enumerate() {
                    let line = origin.line().to_string();
                    let texts =
                        [originals.source(row), &line, name, &values.text(row), &finding.rule, &finding.description];
                    cells.push((*origin, texts.map(Value::from).to_vec()));
                }
            }
        }
        cells.sort_by_key(|(origin, _)| *origin);
        let schema = Schema::new(["source", "line", "column", "value", "rule", "reason"]);
        let rows = Batch::from_rows(&schema, &cells.into_iter().map(|(_, row)| row).collect::<Vec<_>>());
        lock(&self.replaced).get_or_insert_with(|| Spool::with_budget(&self.home, &schema, SPOOL_BUDGET)).push(&rows)
    }

    /// `None` if no value was replaced. Only once.
    pub fn take_replaced(&self) -> Result<Option<Stream>> {
        lock(&self.replaced).take().map(Spool::into_stream).transpose()
    }

    pub fn with_examples(self, rows: usize) -> Inspection {
        self.room.iter().for_each(|room| room.store(rows.max(1), Relaxed));
        self
    }

    pub(super) fn conceals(&self, column: &str) -> bool {
        self.secrets.conceals(column)
    }

    pub(super) fn declared(&self, finding: FindingId) -> &Finding {
        &self.declared[finding.0 as usize]
    }

    /// Room only shrinks as earlier batches are recorded, so a batch never gathers too few.
    pub(super) fn examples_wanted(&self, finding: FindingId) -> usize {
        self.room[finding.0 as usize].load(Relaxed)
    }

    /// Takes a batch's counts and removed rows. Batches must come in order.
    pub(super) fn record(&self, batch: &mut MarkedBatch) -> Result<()> {
        let mut totals = lock(&self.totals);
        for tally in batch.marks.tallies.drain(..) {
            let (at, room) = (tally.finding.0 as usize, self.examples_wanted(tally.finding));
            self.room[at].store(room.saturating_sub(tally.rows.len()), Relaxed);
            totals.findings[at].count += tally.count;
            totals.findings[at].rows.extend(tally.rows.into_iter().take(room));
        }
        if !batch.marks.replaced.is_empty() {
            self.record_replaced(std::mem::take(&mut batch.marks.replaced))?;
        }
        let mut removals = std::mem::take(&mut batch.marks.removals);
        if removals.is_empty() {
            return Ok(());
        }
        removals.sort_unstable_by_key(|(row, _)| *row);
        removals.iter().for_each(|(_, finding)| totals.removed[finding.0 as usize] += 1);
        let rows = batch.input.take(&removals.iter().map(|(row, _)| *row).collect::<Vec<_>>());
        let findings = || removals.iter().map(|(_, finding)| self.declared(*finding));
        let mut lines = ColumnBuilder::with_capacity(rows.len());
        rows.origins().iter().for_each(|origin| lines.push_str(itoa::Buffer::new().format(origin.line())));
        let mut reasons = ColumnBuilder::with_capacity(rows.len());
        findings().for_each(|finding| {
            let separator = if finding.field.is_empty() { "" } else { ": " };
            reasons.push_with(|out| out.extend([&*finding.field, separator, &finding.description]));
        });
        let labels: [Column; 4] = [
            (0..rows.len()).map(|row| rows.source(row)).collect(),
            lines.finish(),
            findings().map(|finding| finding.rule.as_str()).collect(),
            reasons.finish(),
        ];
        let labelled = self.secrets.hide(&rows).with_columns(self.labels.iter().cloned().zip(labels));
        lock(&self.quarantine).as_mut().map_or(Ok(()), |quarantine| quarantine.push(&labelled))
    }

    pub(super) fn count_out(&self, rows: usize) {
        lock(&self.totals).rows_out += rows as u64;
    }

    /// What has gone by so far.
    pub fn totals(&self) -> Totals {
        let mut totals = lock(&self.totals).clone();
        let inserted: u64 = totals.insertions().map(|finding| finding.count).sum();
        totals.rows_in = (totals.rows_out + totals.rows_removed()).saturating_sub(inserted);
        totals
    }

    /// The removed rows as they entered the step, each after its source, line, rule and reason. Only once.
    pub fn take_quarantine(&self) -> Result<Option<Stream>> {
        lock(&self.quarantine).take().map(Spool::into_stream).transpose()
    }
}
