//! `transform`, `scrub`, `validate` and `profile`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use matchbook::config::{Node, json_as_yaml};
use matchbook::run::reference::option_schemas;
use matchbook::{Analyser, Document, Profiled, Result, ScrubOptions, TransformOptions, ValidateOptions};
use pyo3::prelude::*;
use serde_json::{Value as Json, json};

use crate::call::{Outcome, Progress, environment, interruptible, json};
use crate::frame::{Frame, Table};

/// A document as the package gives it: its JSON, or else a path.
#[derive(FromPyObject)]
pub enum Given {
    Json(String),
    File(PathBuf),
}

impl Given {
    fn document(self) -> Result<Document> {
        match self {
            Given::Json(text) => json(&text).map(Document::Json),
            Given::File(path) => Ok(Document::File(path)),
        }
    }
}

/// Plain options, read as a recipe's are.
fn written(options: &str) -> Result<Node> {
    Node::parse("options", &json_as_yaml(&json(options)?))
}

/// The JSON Schema of each step's options, and of `profile`'s, by name.
#[pyfunction]
pub fn declarations() -> String {
    option_schemas().to_string()
}

#[pyfunction]
pub fn transform(
    py: Python,
    rows: Table,
    steps: String,
    datasets: Vec<(String, Table)>,
    options: String,
    workspace: Option<PathBuf>,
    progress: Progress,
) -> PyResult<Outcome> {
    interruptible(py, progress, move |journal| {
        let options = written(&options)?;
        let options = TransformOptions {
            datasets: Table::named_inputs(datasets)?,
            outputs: options.read_key("outputs")?.unwrap_or_default(),
            on_error: options.read_key("on_error")?,
            environment: environment(workspace, journal)?,
        };
        let steps = json::<Json>(&steps).map_or(steps, |steps| json_as_yaml(&steps));
        matchbook::transform_with(&steps, rows.input()?, &options).map(Outcome::from)
    })
}

#[pyfunction]
pub fn scrub(
    py: Python,
    rows: Table,
    rules: Given,
    references: Vec<(String, Table)>,
    options: String,
    workspace: Option<PathBuf>,
    progress: Progress,
) -> PyResult<Outcome> {
    interruptible(py, progress, move |journal| {
        let options = written(&options)?;
        let options = ScrubOptions {
            references: Table::named_inputs(references)?,
            profile: options.read_key("profile")?.unwrap_or_default(),
            report_rows: options.read_key("report_rows")?,
            environment: environment(workspace, journal)?,
        };
        matchbook::scrub(rows.input()?, rules.document()?, &options).map(Outcome::from)
    })
}

#[pyfunction]
pub fn validate(
    py: Python,
    rows: Table,
    document: Given,
    column_options: Option<Given>,
    options: String,
    workspace: Option<PathBuf>,
    progress: Progress,
) -> PyResult<Outcome> {
    interruptible(py, progress, move |journal| {
        let options = written(&options)?;
        let options = ValidateOptions {
            options: column_options.map(Given::document).transpose()?,
            save_to: options.read_key("save_to")?,
            exception_level: options.read_key("exception_level")?,
            variables: options.read_key("variables")?.unwrap_or_default(),
            environment: environment(workspace, journal)?,
        };
        matchbook::validate(rows.input()?, document.document()?, &options).map(Outcome::from)
    })
}

#[pyclass(frozen, module = "matchbook._native")]
pub struct Profile(Arc<Profiled>);

/// Those that give text give JSON.
#[pymethods]
impl Profile {
    #[new]
    fn new(py: Python, rows: Table, options: String, workspace: Option<PathBuf>, progress: Progress) -> PyResult<Self> {
        interruptible(py, progress, move |journal| {
            let analyser: Analyser = written(&options)?.read()?;
            Ok(Profile(Arc::new(matchbook::profile(rows.input()?, &analyser, &environment(workspace, journal)?)?)))
        })
    }

    fn described(&self, py: Python) -> PyResult<String> {
        let profiled = self.0.clone();
        let profile = interruptible(py, None, move |_| Ok(profiled.profile()))?;
        Ok(json!({"page": profile.report("Profile"), "details": profile}).to_string())
    }

    /// The rules, the tables of their lookups, and a table that sums them up.
    fn draft_rules(&self, py: Python) -> PyResult<(String, BTreeMap<String, Frame>, Frame)> {
        let profiled = self.0.clone();
        let drafted = interruptible(py, None, move |_| Ok(profiled.draft_rules()))?;
        let references = drafted.references.into_iter().map(|(name, values)| (name, values.into())).collect();
        Ok((drafted.document.to_string(), references, drafted.summary.into()))
    }

    fn draft_schema(&self, py: Python, name: String) -> PyResult<String> {
        let profiled = self.0.clone();
        interruptible(py, None, move |_| Ok(profiled.draft_schema(&name).to_string()))
    }

    fn draft_validation(&self, py: Python, name: String, options: Option<Given>) -> PyResult<String> {
        let profiled = self.0.clone();
        interruptible(py, None, move |_| {
            let options = options.map(Given::document).transpose()?;
            Ok(profiled.draft_validation(&name, options.as_ref())?.to_string())
        })
    }
}
