//! A test run: the first rows through the steps, with nothing written.

use super::pipeline::Pipeline;
use super::plan::Planner;
use super::report::RunReport;
use crate::connector::{Catalog, Dataset, Read};
use crate::error::{Diagnostic, Error, Result};
use crate::journal::Journal;
use crate::step::link::inspect::Inspector;
use crate::table::{Batch, Stream};

const DEFAULT_ROWS: usize = 30;

#[derive(Clone, Default)]
pub struct SampleOptions {
    /// How many rows to read; by default the recipe's `test_chunk_size`. `usize::MAX` reads all.
    pub rows: Option<usize>,
    /// Stops after this many of the recipe's own steps.
    pub steps: Option<usize>,
    /// Read instead of the recipe's input.
    pub input: Option<Dataset>,
    pub journal: Journal,
    /// It is shown each `link` and `dedupe` once that is resolved.
    pub inspector: Option<Inspector>,
}

pub struct Sample {
    pub rows: Batch,
    /// The rows as they entered the last step. Origins tell which is which.
    pub before: Batch,
    pub report: RunReport,
    /// Whether these rows pass the steps' checks.
    pub verdict: Result<()>,
    pub warnings: Vec<Diagnostic>,
}

pub fn sample(catalog: &Catalog, name: &str, options: &SampleOptions) -> Result<Sample> {
    let mut planner = Planner::new(catalog);
    planner.input = options.input.clone();
    let plan = planner.plan(&name.into())?;
    let input =
        plan.input.as_ref().ok_or_else(|| Error::new(format!("the recipe `{name}` has no `input` to try it on")))?;
    let configured = plan.recipe.test_chunk_size.or(catalog.config.global(&["test_chunk_size"])?);
    let count = options.rows.or(configured).unwrap_or(DEFAULT_ROWS);
    let select = plan.recipe.input.as_ref().and_then(|input| input.select.clone()).filter(|_| options.input.is_none());
    let read = Read {
        select,
        sample: Some(count).filter(|count| *count < usize::MAX),
        journal: options.journal.clone(),
        ..Read::default()
    };

    let mut report = RunReport::new("", name);
    let mut pipeline = Pipeline::new(&plan.catalog, &plan, "", &options.journal, options.inspector.clone(), None);
    let last = options.steps.unwrap_or(usize::MAX).min(plan.columns.len() - 1);
    let rows = pipeline.start(input.read(&read)?.limit(count));
    let before = pipeline.apply(rows, plan.calls.iter().filter(|call| call.position < last))?.collect()?;
    let rows =
        pipeline.apply(Stream::from_table(before.clone()), plan.calls.iter().filter(|call| call.position == last))?;
    let rows = pipeline.end(rows)?.collect()?;
    let verdict = pipeline.finish();
    report.record(&pipeline);
    report.conclude(&verdict, &options.journal);
    Ok(Sample { rows, before, report, verdict, warnings: plan.warnings })
}
