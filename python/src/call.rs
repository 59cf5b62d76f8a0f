//! The boundary of every call: the GIL, Ctrl-C, progress, panics, errors and reports.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use matchbook::error::Context;
use matchbook::journal::lock;
use matchbook::report::Report;
use matchbook::{Diagnostic, Environment, Error, ErrorKind, Finished, Journal, Result, Workspace};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::frame::Frame;

/// How often a waiting call looks for Ctrl-C, and shows its progress.
const TICK: Duration = Duration::from_millis(100);
/// How long Ctrl-C waits for the work to stop. After that it stops in the background, and publishes nothing.
const GRACE: Duration = Duration::from_millis(400);
/// As much as a program's main thread has, on which the command line does the same work.
const STACK_BYTES: usize = 8 << 20;

/// The process whose threads do the work.
static FIRST_PROCESS: OnceLock<u32> = OnceLock::new();

/// What the package gives to draw progress: it is called with the share of the input that is read, and the rows.
pub type Progress<'py> = Option<Bound<'py, PyAny>>;

pub fn json<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).context("the options")
}

pub fn environment(workspace: Option<PathBuf>, journal: &Journal) -> Result<Environment> {
    Ok(Environment { workspace: workspace.map(Workspace::open).transpose()?, journal: journal.clone() })
}

pub fn diagnostics(diagnostics: &[Diagnostic]) -> Json {
    let described = |it: &Diagnostic| {
        let span = it.span.as_ref().filter(|span| !span.file.name.is_empty());
        json!({
            "severity": it.severity,
            "message": it.message,
            "hint": it.hint,
            "file": span.map(|span| &span.file.name),
            "line": span.map(|span| span.line()),
            "text": it.render(false),
        })
    };
    diagnostics.iter().map(described).collect()
}

fn exception(py: Python, kind: &str, error: &Error) -> PyErr {
    let arguments = (kind, diagnostics(&error.diagnostics).to_string());
    let made = py.import("matchbook.errors").and_then(|errors| errors.call_method1("_exception", arguments));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

/// The exception of `matchbook.errors` for that kind of error.
pub fn raised(py: Python, error: &Error) -> PyErr {
    exception(py, &format!("{:?}", error.kind), error)
}

fn settle<T>(py: Python, ending: std::thread::Result<Result<T>>) -> PyResult<T> {
    let result = ending.map_err(|panic| {
        let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        let message = format!("this is a fault in matchbook: {}", said.unwrap_or("a thread crashed"));
        exception(py, "Internal", &Error::new(message))
    })?;
    result.map_err(|error| raised(py, &error))
}

/// A fork has none of its parent's threads, and would wait for them for ever.
fn refuse_fork(py: Python) -> PyResult<()> {
    if *FIRST_PROCESS.get_or_init(std::process::id) == std::process::id() {
        return Ok(());
    }
    let error = Error::of(ErrorKind::Unavailable, "matchbook cannot work in a fork of a process that has used it");
    Err(raised(py, &error.hint("use threads, or `multiprocessing.get_context(\"spawn\")`")))
}

/// Does short work with the GIL released.
pub fn detached<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    refuse_fork(py)?;
    settle(py, py.detach(|| catch_unwind(AssertUnwindSafe(work))))
}

/// Does work on a thread of its own, while this one lets others have the GIL and watches for Ctrl-C.
pub fn interruptible<T: Send + 'static>(
    py: Python,
    progress: Progress,
    work: impl FnOnce(&Journal) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    refuse_fork(py)?;
    let journal = Journal::quiet();
    let watched = journal.clone();
    let (sender, receiver) = channel();
    let receiver = Mutex::new(receiver);
    let thread = std::thread::Builder::new().name("matchbook".to_owned()).stack_size(STACK_BYTES);
    thread.spawn(move || drop(sender.send(catch_unwind(AssertUnwindSafe(|| work(&watched))))))?;
    let wait = |time: Duration| py.detach(|| lock(&receiver).recv_timeout(time));
    let tick = || {
        py.check_signals()?;
        progress.iter().try_for_each(|show| show.call1((journal.fraction(), journal.rows_read())).map(drop))
    };
    loop {
        match wait(TICK) {
            Ok(ending) => return settle(py, ending),
            Err(RecvTimeoutError::Disconnected) => return settle(py, Err(Box::new(()))),
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Err(interruption) = tick() {
            journal.stop();
            wait(GRACE).ok();
            return Err(interruption);
        }
    }
}

/// A [`Finished`], for Python.
#[pyclass(frozen, get_all, module = "matchbook._native")]
pub struct Outcome {
    rows: Frame,
    outputs: BTreeMap<String, Frame>,
    /// JSON: the `report`, its `summary` as a page, the `warnings`, and the diagnostics of a `rejection`.
    described: String,
}

impl From<Finished> for Outcome {
    fn from(finished: Finished) -> Outcome {
        let described = json!({
            "report": finished.report,
            "summary": finished.report.summary(),
            "warnings": diagnostics(&finished.warnings),
            "rejection": finished.rejection.map(|error| diagnostics(&error.diagnostics)),
        });
        Outcome {
            rows: finished.rows.into(),
            outputs: finished.outputs.into_iter().map(|(name, rows)| (name, rows.into())).collect(),
            described: described.to_string(),
        }
    }
}

/// A page as `text`, as a `fragment` of HTML, or as a whole `html` file.
#[pyfunction]
pub fn render(py: Python, page: &str, form: &str) -> PyResult<String> {
    detached(py, || {
        let page: Report = json(page)?;
        match form {
            "html" => page.to_html(),
            "fragment" => page.to_html_fragment(),
            _ => Ok(page.to_string()),
        }
    })
}
