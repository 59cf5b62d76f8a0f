//! Any steps, on rows in memory.

use serde_json::json;

use super::call::{Call, Environment, Finished, INPUT, Input, whole};
use crate::config::Node;
use crate::connector::Catalog;
use crate::error::{Error, Result};
use crate::journal::{EntryLevel, JournalEntry};
use crate::run::{self, RunReport};
use crate::step::link::models;
use crate::table::{Batch, Schema};

const NAME: &str = "transform";

/// What [`transform`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Transformed {
    /// The rows that left the last step.
    pub rows: Batch,
    /// Where the others went, and what each step found.
    pub report: RunReport,
}

/// Applies `steps`, the YAML list that a recipe would hold, to rows that are in memory.
///
/// Steps such as `link` and `join` can name any of `datasets`. Rows that fail a check give an error of the kind
/// [`Rejected`](crate::ErrorKind::Rejected).
///
#[doc = concat!("```\n", include_str!("../../examples/batches.rs"), "```")]
pub fn transform(steps: &str, rows: &Batch, datasets: &[(&str, &Batch)]) -> Result<Transformed> {
    let datasets = datasets.iter().map(|&(name, table)| (name.to_owned(), table.into())).collect();
    let finished = transform_with(steps, rows, &TransformOptions { datasets, ..Default::default() })?.passed()?;
    Ok(Transformed { rows: whole(&finished.rows), report: finished.report })
}

/// The options of [`transform_with`].
#[derive(Clone, Default)]
pub struct TransformOptions {
    /// The tables that the steps read, by name.
    pub datasets: Vec<(String, Input)>,
    /// The names of those that they write, which come back in [`Finished::outputs`].
    pub outputs: Vec<String>,
    /// What becomes of a row on which a step fails: `fail`, which is the default, `drop_row` or `blank`.
    pub on_error: Option<String>,
    /// Where it runs.
    pub environment: Environment,
}

/// As [`transform`], on any kind of table and with the tables that the steps write.
pub fn transform_with(steps: &str, rows: impl Into<Input>, options: &TransformOptions) -> Result<Finished> {
    let mut call = declared(&rows.into(), options)?;
    let mut finished = call.run(Node::parse("steps", steps)?)?;
    warn_of_lost_files(&mut finished.report, &call.job.catalog()?);
    Ok(finished)
}

/// For `matchbook.spark`: refuses the steps that need all rows. Gives the columns that are known to leave the last.
#[doc(hidden)]
pub fn check_row_by_row(steps: &str, rows: Input, options: &TransformOptions) -> Result<Schema> {
    let mut call = declared(&rows, options)?;
    let mut plan = run::plan(&call.job.written_steps(Node::parse("steps", steps)?).catalog()?, NAME)?;
    run::split::refuse_whole_tables(&plan, None)?;
    Ok(plan.columns.pop().unwrap_or_default())
}

fn declared<'a>(rows: &Input, options: &'a TransformOptions) -> Result<Call<'a>> {
    let mut call = Call::new(NAME, &options.environment)?;
    call.input(rows)?.captures_rows();
    let mut names = vec![INPUT];
    for name in options.datasets.iter().map(|(name, _)| name).chain(&options.outputs) {
        if names.contains(&name.as_str()) {
            return Err(Error::new(format!("two tables are named `{name}`")).hint("the rows themselves are `input`"));
        }
        names.push(name);
    }
    for (name, table) in &options.datasets {
        call.reads(name, table)?;
    }
    for name in &options.outputs {
        call.captures(name);
    }
    if let Some(on_error) = &options.on_error {
        call.job.set("on_error", json!(on_error));
    }
    Ok(call)
}

/// With no workspace, what the steps save for a later run vanishes with the call.
fn warn_of_lost_files(report: &mut RunReport, catalog: &Catalog) {
    let folders = [catalog.root.join(models::CONNECTOR), catalog.home.path().join("entities")];
    if catalog.home.is_temporary() && folders.iter().any(|folder| folder.exists()) {
        let message = "the models and entities that these steps save are not kept: give the call a workspace";
        report.messages.push(JournalEntry { level: EntryLevel::Warning, message: message.to_owned() });
    }
}
