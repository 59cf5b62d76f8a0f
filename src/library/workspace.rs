//! A workspace's recipes and datasets.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::call::{Environment, Finished, Input, whole};
use crate::connector::{Catalog, Shard};
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::journal::Journal;
use crate::link::Rows;
use crate::run::{self, RunOptions, RunReport, SampleOptions};
use crate::table::Batch;

/// A folder whose YAML files, under `conf/` and `projects/`, declare datasets and recipes.
///
/// The files are read again at each call. Calls block, so from async code use a blocking thread.
///
#[doc = concat!("```\n", include_str!("../../examples/run_recipe.rs"), "```")]
#[derive(Clone)]
pub struct Workspace {
    pub(super) inner: crate::workspace::Workspace,
}

/// The options of [`Workspace::run_with`].
#[derive(Clone, Default)]
pub struct RecipeOptions {
    /// The value of each `${NAME}`, in place of the environment's. They hold for this call alone.
    pub variables: BTreeMap<String, String>,
    /// Only this phase is run, from the checkpoint before it.
    pub phase: Option<String>,
    /// Only this share of the rows is staged, counted from 1, of so many.
    pub shard: Option<(usize, usize)>,
    /// Another thread can read the progress from a clone of it, or stop the run.
    pub journal: Journal,
}

impl Workspace {
    /// Opens a folder, which may be empty. Nothing is written.
    pub fn open(folder: impl AsRef<Path>) -> Result<Workspace> {
        Ok(Workspace { inner: crate::workspace::Workspace::open(folder)? })
    }

    /// The folder, as an absolute path.
    pub fn folder(&self) -> &Path {
        self.inner.root()
    }

    fn catalog(&self, options: &RecipeOptions) -> Result<Catalog> {
        let catalog = self.inner.catalog()?;
        Ok(Catalog { config: Arc::new(catalog.config.with_variables(&options.variables)), ..catalog })
    }

    /// Plans every recipe, and gives the mistakes and warnings by file and line.
    pub fn check(&self) -> Result<Vec<Diagnostic>> {
        self.check_with(&RecipeOptions::default())
    }

    /// The same, with the variables of `options`.
    pub fn check_with(&self, options: &RecipeOptions) -> Result<Vec<Diagnostic>> {
        Ok(run::check(&self.catalog(options)?))
    }

    /// Runs a recipe. One that fails leaves its outputs as they were, and [`runs`](Self::runs) has its report.
    pub fn run(&self, recipe: &str) -> Result<RunReport> {
        Ok(self.run_with(recipe, &RecipeOptions::default())?.passed()?.report)
    }

    /// The same with options. The rows go to the recipe's output, so none come back.
    pub fn run_with(&self, recipe: &str, options: &RecipeOptions) -> Result<Finished> {
        let shard = match options.shard {
            Some((share, count)) if (1..=count).contains(&share) => Some(Shard { index: share - 1, count }),
            Some(_) => return Err(Error::new("a shard is I of N with I from 1 to N, such as 1 of 4")),
            None => None,
        };
        let run =
            RunOptions { journal: options.journal.clone(), phase: options.phase.clone(), shard, ..Default::default() };
        let outcome = run::execute(&self.catalog(options)?, recipe, &run);
        self.inner.after_run();
        match outcome.error {
            Some(error) if error.kind != ErrorKind::Rejected => Err(error),
            rejection => Ok(Finished {
                rows: Rows::default(),
                outputs: BTreeMap::new(),
                report: outcome.report,
                warnings: outcome.warnings,
                rejection,
            }),
        }
    }

    /// Publishes the shares that `count` shards have staged.
    pub fn commit_shards(&self, recipe: &str, count: usize, options: &RecipeOptions) -> Result<()> {
        if count == 0 {
            return Err(Error::new("there is one shard at least"));
        }
        run::commit_shards(&self.catalog(options)?, recipe, count, &options.journal)
    }

    /// Tries a recipe on its first rows, and writes nothing.
    pub fn test(&self, recipe: &str, rows: Option<usize>, options: &RecipeOptions) -> Result<Finished> {
        let first = SampleOptions { rows, journal: options.journal.clone(), ..SampleOptions::default() };
        let sample = run::sample(&self.catalog(options)?, recipe, &first)?;
        Ok(Finished {
            rows: sample.rows.into(),
            outputs: BTreeMap::new(),
            report: sample.report,
            warnings: sample.warnings,
            rejection: sample.verdict.err(),
        })
    }

    /// The reports of earlier runs, newest first.
    pub fn runs(&self) -> impl Iterator<Item = RunReport> {
        self.inner.run_reports()
    }

    /// All the rows of a dataset, in memory.
    pub fn read(&self, dataset: &str) -> Result<Batch> {
        let environment = Environment { workspace: Some(self.clone()), ..Environment::default() };
        Ok(whole(&Input::Dataset(dataset.to_owned()).read(&environment)?))
    }
}
