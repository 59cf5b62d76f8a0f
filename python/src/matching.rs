//! `link` and `dedupe`, and what can be asked of their result.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use matchbook::error::Context;
use matchbook::workspace::evaluation::accuracy_report;
use matchbook::{DedupeOptions, Journal, LinkOptions, MatchOptions, Matched, Model, Result, ReviewFolder};
use pyo3::prelude::*;
use serde_json::json;

use crate::call::{Outcome, Progress, environment, interruptible, json};
use crate::frame::{Frame, Table};
use crate::shards::Part;

/// The options of one call.
#[derive(FromPyObject)]
pub struct Matching {
    /// JSON, with all the options that are plain values.
    written: String,
    /// Those that are tables, such as `labels`, where they were given.
    tables: HashMap<String, Table>,
    /// A file, or else the model itself in JSON.
    model_file: Option<PathBuf>,
    model: Option<String>,
    save_model: Option<PathBuf>,
    workspace: Option<PathBuf>,
    part: Option<Part>,
}

impl Matching {
    fn options(mut self, journal: &Journal) -> Result<MatchOptions> {
        let saved = |path: &PathBuf| Model::from_json(&std::fs::read(path).context(path.display())?);
        let given = |text: &String| Model::from_json(text.as_bytes());
        let mut table = |name: &str| self.tables.remove(name).map(Table::input).transpose();
        Ok(MatchOptions {
            labels: table("labels")?,
            questions: table("questions")?,
            audit: table("audit")?,
            review: table("review")?,
            what_changed: table("what_changed")?,
            model: self.model_file.as_ref().map(saved).or(self.model.as_ref().map(given)).transpose()?,
            save_model: self.save_model,
            part: self.part.map(|part| part.0),
            written: json(&self.written)?,
            environment: environment(self.workspace, journal)?,
            ..MatchOptions::default()
        })
    }
}

#[pyclass(frozen, module = "matchbook._native")]
pub struct Match(Arc<Matched>);

impl Match {
    fn ask<T: Send + 'static>(
        &self,
        py: Python,
        question: impl FnOnce(&Matched) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let matched = self.0.clone();
        interruptible(py, None, move |_| question(&matched))
    }
}

/// Those that give text give JSON, in which `page` is for people and `details` for programs.
#[pymethods]
impl Match {
    #[staticmethod]
    fn link(py: Python, left: Table, right: Table, matching: Matching, progress: Progress) -> PyResult<Match> {
        interruptible(py, progress, move |journal| {
            let options = LinkOptions { shared: matching.options(journal)?, ..LinkOptions::default() };
            Ok(Match(Arc::new(matchbook::link(left.input()?, right.input()?, &options)?)))
        })
    }

    #[staticmethod]
    fn dedupe(
        py: Python,
        sources: Vec<(String, Table)>,
        mut matching: Matching,
        progress: Progress,
    ) -> PyResult<Match> {
        interruptible(py, progress, move |journal| {
            let changes = matching.tables.remove("changes").map(Table::input).transpose()?;
            let options = DedupeOptions { changes, shared: matching.options(journal)?, ..DedupeOptions::default() };
            let sources = Table::named_inputs(sources)?;
            let sources: Vec<_> = sources.iter().map(|(name, table)| (name.as_str(), table.clone())).collect();
            Ok(Match(Arc::new(matchbook::dedupe_sources(&sources, &options)?)))
        })
    }

    fn outcome(&self) -> Outcome {
        self.0.finished.clone().into()
    }

    fn id_columns(&self) -> [Option<&str>; 2] {
        self.0.id_columns()
    }

    fn model(&self, py: Python) -> PyResult<String> {
        self.ask(py, |matched| matched.model()?.to_json())
    }

    fn save_model(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.ask(py, move |matched| matched.save_model(&path))
    }

    fn spec(&self, py: Python) -> PyResult<String> {
        self.ask(py, |matched| {
            matched.spec().map(|spec| json!({"subject": spec.subject, "on": spec.fields}).to_string())
        })
    }

    fn pairs(&self, py: Python) -> PyResult<Frame> {
        self.ask(py, |matched| matched.pairs().map(Frame::from))
    }

    fn questions(&self, py: Python, count: usize) -> PyResult<Frame> {
        self.ask(py, move |matched| matched.questions(count).map(Frame::from))
    }

    fn audit(&self, py: Python, size: Option<usize>, seed: u64) -> PyResult<Frame> {
        self.ask(py, move |matched| matched.audit(size, seed).map(Frame::from))
    }

    fn explain(&self, py: Python, id: String, hit_id: String) -> PyResult<String> {
        let explanation = self.ask(py, move |matched| matched.explain(&id, &hit_id))?;
        Ok(json!({"page": explanation.page(), "details": explanation.pair}).to_string())
    }

    fn weakest(&self, py: Python, count: usize) -> PyResult<String> {
        let explanation = self.ask(py, move |matched| matched.weakest(count))?;
        Ok(json!({"page": explanation.page(), "details": explanation.weakest}).to_string())
    }

    fn cluster(&self, py: Python, id: String) -> PyResult<(String, Frame)> {
        let cluster = self.ask(py, move |matched| matched.cluster(&id))?;
        Ok((json!({"page": cluster.page(), "details": cluster}).to_string(), cluster.rows.into()))
    }

    fn evaluate(&self, py: Python, truth: Table) -> PyResult<String> {
        let accuracies = self.ask(py, move |matched| matched.evaluate(truth.input()?))?;
        Ok(json!({"page": accuracy_report(&accuracies), "details": accuracies}).to_string())
    }

    fn entities(&self, py: Python, options: String) -> PyResult<Outcome> {
        self.ask(py, move |matched| matched.entities(&json(&options)?).map(Outcome::from))
    }

    /// Gives the name of the dataset to review.
    fn write_review(&self, py: Python, folder: PathBuf, progress: Progress) -> PyResult<&'static str> {
        let matched = self.0.clone();
        interruptible(py, progress, move |journal| ReviewFolder::write(&matched, &folder, journal))?;
        Ok(ReviewFolder::PAIRS)
    }
}

#[pyfunction]
pub fn review_labels(py: Python, folder: PathBuf, progress: Progress) -> PyResult<Frame> {
    interruptible(py, progress, move |journal| ReviewFolder::open(&folder)?.labels(journal).map(Frame::from))
}
