//! A workspace's recipes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use matchbook::{Journal, RecipeOptions};
use pyo3::prelude::*;
use serde_json::json;

use crate::call::{Outcome, Progress, detached, diagnostics, interruptible};

type Variables = BTreeMap<String, String>;

fn options(variables: Variables, journal: &Journal) -> RecipeOptions {
    RecipeOptions { variables, journal: journal.clone(), ..RecipeOptions::default() }
}

#[pyclass(frozen, module = "matchbook._native")]
pub struct Workspace(matchbook::Workspace);

/// Those that give text give JSON.
#[pymethods]
impl Workspace {
    #[new]
    fn new(py: Python, folder: PathBuf) -> PyResult<Workspace> {
        detached(py, || matchbook::Workspace::open(folder).map(Workspace))
    }

    #[getter]
    fn folder(&self) -> &Path {
        self.0.folder()
    }

    fn check(&self, py: Python, variables: Variables) -> PyResult<String> {
        let workspace = self.0.clone();
        let found = interruptible(py, None, move |journal| workspace.check_with(&options(variables, journal)))?;
        Ok(diagnostics(&found).to_string())
    }

    fn run(
        &self,
        py: Python,
        recipe: String,
        variables: Variables,
        phase: Option<String>,
        shard: Option<(usize, usize)>,
        progress: Progress,
    ) -> PyResult<Outcome> {
        let workspace = self.0.clone();
        interruptible(py, progress, move |journal| {
            workspace
                .run_with(&recipe, &RecipeOptions { phase, shard, ..options(variables, journal) })
                .map(Outcome::from)
        })
    }

    fn commit_shards(&self, py: Python, recipe: String, count: usize, variables: Variables) -> PyResult<()> {
        let workspace = self.0.clone();
        interruptible(py, None, move |journal| workspace.commit_shards(&recipe, count, &options(variables, journal)))
    }

    fn test(&self, py: Python, recipe: String, rows: Option<usize>, variables: Variables) -> PyResult<Outcome> {
        let workspace = self.0.clone();
        interruptible(py, None, move |journal| {
            workspace.test(&recipe, rows, &options(variables, journal)).map(Outcome::from)
        })
    }

    fn runs(&self, py: Python, count: usize) -> PyResult<String> {
        detached(py, || Ok(json!(self.0.runs().take(count).collect::<Vec<_>>()).to_string()))
    }
}
