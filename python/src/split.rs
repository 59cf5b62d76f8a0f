//! A recipe's steps around its match, a share at a time, for `matchbook.spark`.

use std::path::PathBuf;

use matchbook::connector::Shard;
use matchbook::connector::folder::AsideFile;
use matchbook::error::Context;
use matchbook::run::split::{Reading, Split};
use matchbook::table::{Schema, Stream};
use matchbook::workspace::Workspace;
use matchbook::{Journal, Model, TransformOptions};
use pyo3::prelude::*;

use crate::call::{detached, raised};
use crate::frame::{Frame, Table};

#[pyclass(frozen, module = "matchbook._native")]
pub struct SplitRecipe(Split);

#[pymethods]
impl SplitRecipe {
    #[new]
    fn new(py: Python, workspace: PathBuf, name: &str) -> PyResult<SplitRecipe> {
        detached(py, || Split::new(&Workspace::open(workspace)?.catalog()?, name, Journal::default()).map(SplitRecipe))
    }

    #[getter]
    fn input(&self) -> &str {
        &self.0.input().name
    }

    /// The step's name, and its options in JSON.
    #[getter]
    fn matching(&self, py: Python) -> PyResult<Option<(&str, String)>> {
        let written = |(step, options): (_, &matchbook::config::Node)| {
            options.read::<serde_json::Value>().map(|options| (step, options.to_string()))
        };
        detached(py, || self.0.matching().map(written).transpose())
    }

    fn decisions(&self, py: Python) -> PyResult<String> {
        detached(py, || serde_json::to_string(&self.0.decisions()?).context("the decisions"))
    }

    fn model(&self, py: Python, name: &str) -> PyResult<String> {
        detached(py, || self.0.model(name)?.to_json())
    }

    fn save_model(&self, py: Python, model: &str) -> PyResult<()> {
        detached(py, || self.0.save_model(Model::from_json(model.as_bytes())?))
    }

    fn read(&self, py: Python, dataset: Option<&str>, index: usize, count: usize, rows: usize) -> PyResult<Frames> {
        let reading = self.0.read(dataset, Shard { index, count }).map_err(|error| raised(py, &error))?;
        Ok(Frames { reading, rows })
    }

    fn run_share(&self, py: Python, index: usize, count: usize) -> PyResult<u64> {
        detached(py, || self.0.run_share(Shard { index, count }))
    }

    fn write(
        &self,
        py: Python,
        dataset: Option<&str>,
        columns: Vec<String>,
        frames: Vec<Frame>,
        index: usize,
        count: usize,
    ) -> PyResult<u64> {
        let schema = Schema::new(columns);
        let batches: Vec<_> = frames.iter().flat_map(Frame::batches).map(|it| Ok(it.clone().select(&schema))).collect();
        detached(py, || {
            self.0.write(dataset, Stream::from_batches(schema, batches.into_iter()), Shard { index, count })
        })
    }

    fn commit(&self, py: Python, dataset: Option<&str>, count: usize) -> PyResult<()> {
        detached(py, || self.0.commit(dataset, count))
    }
}

/// Frames of about so many rows, and one at least.
#[pyclass(unsendable, module = "matchbook._native")]
pub struct Frames {
    reading: Reading,
    rows: usize,
}

#[pymethods]
impl Frames {
    fn __iter__(this: PyRef<Self>) -> PyRef<Self> {
        this
    }

    fn __next__(&mut self, py: Python) -> PyResult<Option<Frame>> {
        self.reading.next_rows(self.rows).map(|rows| rows.map(Frame::from)).map_err(|error| raised(py, &error))
    }
}

/// Refuses the steps that need all rows. Gives the columns that are known to leave the last.
#[pyfunction]
pub fn check_row_by_row(py: Python, rows: Table, steps: &str, datasets: Vec<(String, Table)>) -> PyResult<Vec<String>> {
    detached(py, || {
        let options = TransformOptions { datasets: Table::named_inputs(datasets)?, ..TransformOptions::default() };
        let columns = matchbook::check_row_by_row(steps, rows.input()?, &options)?;
        Ok(columns.names().map(ToString::to_string).collect())
    })
}

/// In one step.
#[pyfunction]
pub fn replace_file(py: Python, path: PathBuf, contents: Vec<u8>) -> PyResult<()> {
    detached(py, || AsideFile::replace(&path, contents))
}
