//! What the calls on tables have in common: each builds an ordinary recipe on its inputs, and runs that.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value as Json, json};

use super::Workspace;
use crate::config::{Node, json_as_yaml};
use crate::connector::memory::MemoryTable;
use crate::connector::{Dataset, Read};
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::format::{self, Spool};
use crate::journal::Journal;
use crate::link::Rows;
use crate::run::{RunOptions, RunReport};
use crate::step::link::kept::MatchSlot;
use crate::step::link::part::Part;
use crate::table::{Batch, Stream};
use crate::workspace::file_job::FileJob;

pub(super) const INPUT: &str = "input";
/// No dataset of the caller's is likely to have this name.
const RESULT: &str = "(result)";

/// A table that a call reads or writes. A [`Batch`] and a path convert into one.
#[derive(Clone)]
#[non_exhaustive]
pub enum Input {
    /// Rows in memory.
    Batch(Batch),
    /// The rows that another call gave.
    Rows(Rows),
    /// A file, and the options of a dataset, such as `{"sep": ";"}`.
    File(PathBuf, Map<String, Json>),
    /// A dataset of the call's [workspace](Environment::workspace).
    Dataset(String),
}

impl From<Batch> for Input {
    fn from(batch: Batch) -> Input {
        Input::Batch(batch)
    }
}

impl From<&Batch> for Input {
    fn from(batch: &Batch) -> Input {
        Input::Batch(batch.clone())
    }
}

impl From<Rows> for Input {
    fn from(rows: Rows) -> Input {
        Input::Rows(rows)
    }
}

impl From<&Path> for Input {
    fn from(path: &Path) -> Input {
        Input::File(path.to_owned(), Map::new())
    }
}

impl Input {
    /// All its rows, in memory.
    pub fn read(&self, environment: &Environment) -> Result<Rows> {
        Call::new("read", environment)?.input(self)?.rows()
    }

    /// Replaces a file or a dataset with these rows, in one step.
    pub fn write_to(&self, target: &Input, environment: &Environment) -> Result<RunReport> {
        let mut call = Call::new("write", environment)?;
        call.input(self)?.writes("output", target)?.job.set("output", json!("output"));
        Ok(call.run(Node::from(&json!([])))?.passed()?.report)
    }
}

/// Where a call runs, and how it is watched.
#[derive(Clone, Default)]
pub struct Environment {
    /// It lends its datasets, recipes and decisions, and keeps `entities` and the run's report.
    pub workspace: Option<Workspace>,
    /// Another thread can read the progress from a clone of it, or stop the call. Use a new one for each call.
    pub journal: Journal,
}

/// What a call gives.
#[derive(Clone)]
#[non_exhaustive]
pub struct Finished {
    /// The rows that left the last step. There are none if they were rejected.
    pub rows: Rows,
    /// The other tables that the steps wrote in memory, by name.
    pub outputs: BTreeMap<String, Rows>,
    /// Where each row went, and what each step found.
    pub report: RunReport,
    /// About the options. Those about the rows are in the report.
    pub warnings: Vec<Diagnostic>,
    /// Why the rows failed their checks, if they did.
    pub rejection: Option<Error>,
}

impl Finished {
    /// Itself, unless the rows failed their checks.
    pub fn passed(self) -> Result<Finished> {
        self.rejection.clone().map_or(Ok(self), Err)
    }
}

pub(super) struct Call<'a> {
    pub job: FileJob,
    pub last_match: Option<MatchSlot>,
    pub part: Option<Arc<Part>>,
    environment: &'a Environment,
    outputs: BTreeMap<String, MemoryTable>,
}

impl<'a> Call<'a> {
    /// `name` is the recipe's.
    pub fn new(name: &str, environment: &'a Environment) -> Result<Call<'a>> {
        let job = match &environment.workspace {
            Some(workspace) => FileJob::within(name, workspace.inner.catalog()?),
            None => FileJob::new(name)?,
        };
        Ok(Call { job, last_match: None, part: None, environment, outputs: BTreeMap::new() })
    }

    pub fn input(&mut self, input: &Input) -> Result<&mut Self> {
        self.reads(INPUT, input)?.job.set("input", json!(INPUT));
        Ok(self)
    }

    pub fn reads(&mut self, name: &str, input: &Input) -> Result<&mut Self> {
        let held = |rows: &Rows| {
            Dataset::undeclared(name, MemoryTable::holding(name, rows.schema().clone(), rows.batches().to_vec()))
        };
        match input {
            Input::Rows(rows) => self.job.hold(name, held(rows)),
            Input::Batch(batch) => {
                let rows = Stream::from_table(batch.clone()).map(batch.schema(), format::compose_accents);
                self.job.hold(name, held(&Rows::read(rows)?))
            }
            Input::File(path, options) => self.job.dataset(name, path, &json!(options))?,
            Input::Dataset(dataset) => {
                let homeless = || Error::new(format!("the dataset `{dataset}` needs its workspace"));
                let workspace = self.environment.workspace.as_ref().ok_or_else(homeless)?;
                self.job.hold(name, workspace.inner.catalog()?.dataset(&dataset.as_str().into())?)
            }
        };
        Ok(self)
    }

    /// Declares a file or a dataset that is replaced.
    pub fn writes(&mut self, name: &str, target: &Input) -> Result<&mut Self> {
        match target {
            Input::File(path, options) => {
                self.job.side_output(name, path)?.configure_written(Some(name), &json!(options));
                Ok(self)
            }
            Input::Dataset(_) => self.reads(name, target),
            Input::Batch(_) | Input::Rows(_) => Err(Error::new(format!("`{name}` is written to a file or a dataset"))),
        }
    }

    /// Keeps the match in the workspace, for the next call that writes the same table as `name`.
    pub fn keeps_match_for(&mut self, name: &str) -> Result<&mut Self> {
        let homeless = || Error::new(format!("`{name}` needs a `workspace` to keep the last result"));
        let workspace = self.environment.workspace.as_ref().ok_or_else(homeless)?;
        let location = self.job.open(name)?.location();
        self.job.keep_match_in(workspace.inner.home(), Path::new(&location));
        Ok(self)
    }

    /// Declares a table that is read if it exists, and written again unless it is in memory.
    pub fn updates(&mut self, name: &str, table: &Input) -> Result<&mut Self> {
        let Input::File(path, options) = table else { return self.reads(name, table) };
        self.job.kept_file(name, path)?.configure_written(Some(name), &json!(options));
        Ok(self)
    }

    /// Declares a table that the caller gets in [`Finished::outputs`].
    pub fn captures(&mut self, name: &str) -> &mut Self {
        let table = MemoryTable::new(name);
        self.job.hold(name, Dataset::undeclared(name, table.clone()));
        self.outputs.insert(name.to_owned(), table);
        self
    }

    /// The rows of the last step go to [`Finished::rows`].
    pub fn captures_rows(&mut self) -> &mut Self {
        self.captures(RESULT).job.set("output", json!(RESULT));
        self
    }

    /// The input's.
    pub fn rows(&self) -> Result<Rows> {
        let journal = self.environment.journal.clone();
        let rows = self.job.open(INPUT)?.read(&Read { journal: journal.clone(), ..Read::default() })?;
        let schema = rows.schema().clone();
        let rows = rows.map(schema, move |batch| {
            journal.count_rows(batch.len());
            journal.check().map(|()| batch)
        });
        Rows::read(Spool::close(&self.job.catalog()?.home, rows)?)
    }

    pub fn run_step(&mut self, step: &str, options: Json) -> Result<Finished> {
        let options = options.as_object().into_iter().flatten();
        let given: Json =
            options.filter(|(_, value)| !value.is_null()).map(|(key, value)| (key, value.clone())).collect();
        // As text, so that a diagnostic can point at the option.
        self.run(Node::parse("options", &json_as_yaml(&json!([{step: given}])))?)
    }

    pub fn run(&mut self, steps: Node) -> Result<Finished> {
        self.job.written_steps(steps).check_overwriting(None)?;
        let journal = self.environment.journal.clone();
        let options = RunOptions {
            journal,
            last_match: self.last_match.clone(),
            part: self.part.clone(),
            ..RunOptions::default()
        };
        let outcome = self.job.run_with(&options)?;
        if let Some(error) = outcome.error.as_ref().filter(|error| error.kind != ErrorKind::Rejected) {
            return Err(error.clone());
        }
        let written = |(name, table): (&String, &MemoryTable)| {
            table.contents().map(|(schema, batches)| (name.clone(), Rows::new(schema, batches)))
        };
        let mut outputs: BTreeMap<String, Rows> = self.outputs.iter().filter_map(written).collect();
        let mut report = outcome.report;
        let rows = outputs.remove(RESULT);
        report.location.take_if(|_| rows.is_some());
        Ok(Finished {
            rows: rows.unwrap_or_default(),
            outputs,
            report,
            warnings: outcome.warnings,
            rejection: outcome.error,
        })
    }
}

/// The rows in one batch.
pub(super) fn whole(rows: &Rows) -> Batch {
    Batch::concat(rows.schema(), rows.batches())
}
