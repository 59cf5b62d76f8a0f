//! Validation documents, in Deirokay's format: statements about typed columns, each with a severity.

mod columns;
mod contain;
mod expression;
mod history;
mod measure;
mod statement;
mod statistic;

use schemars::{Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Value as Json, json};

pub use columns::{Columns, Inference, NULL_WORDS, Typing, reader_options};
pub use history::{History, render};
pub use measure::{Measures, Readings};

use self::statement::{Planning, Statement};
use super::finding::{Conclusion, Finding};
use super::inspection::Secrets;
use super::level::Level;
use super::options::{keys_of, keys_schema};
use crate::config::{Node, OneOrMany, Spanned};
use crate::error::{Error, Result};
use crate::format::report::Report;
use crate::table::Name;

/// The severity of a statement that has none, and the lowest that fails a run by default.
pub const CRITICAL: i64 = 5;
const WARNING: i64 = 3;

#[derive(Deserialize)]
struct Document {
    name: Spanned<String>,
    items: Vec<Node>,
}

#[derive(Deserialize)]
struct Item {
    scope: OneOrMany<Spanned<String>>,
    statements: Vec<Node>,
}

/// The keys of a document, for editors to suggest.
pub fn document_schema(_: &mut SchemaGenerator) -> Schema {
    const DESCRIPTION: &str = "Described in `docs/validate.md`.";
    let mut item = keys_schema(&[(DESCRIPTION, keys_of::<Item>())]);
    item["properties"]["statements"]["items"] = statement::schema();
    let mut document = keys_schema(&[(DESCRIPTION, keys_of::<Document>())]);
    document["properties"]["items"]["items"] = item;
    json_schema!({"properties": document["properties"]})
}

struct Planned {
    /// The item's rank in the document, and the statement's in the item.
    place: (usize, usize),
    scope: Vec<Name>,
    statement: Statement,
}

/// A document that is checked against its columns.
pub struct Validator {
    pub name: Spanned<String>,
    document: Json,
    statements: Vec<Planned>,
}

impl Validator {
    /// Also gives what must be measured on the rows. Every mistake is reported at once.
    pub fn plan(document: &Node, columns: Columns) -> Result<(Validator, Measures)> {
        let Document { name, items } = document.read_beside(&["description"])?;
        let mut measures = Measures::new(columns);
        let items = items.iter().enumerate().map(|(item, node)| {
            let Item { scope, statements } = node.read_beside(&["alias", "description"])?;
            let scope = Error::all(scope.0.iter().map(|name| measures.columns.resolve(name)))?;
            if scope.is_empty() {
                return Err(Error::new("`scope` names no column").at(&node.span));
            }
            Error::all(statements.iter().enumerate().map(|(rank, node)| {
                let statement = Statement::plan(Planning { node, scope: &scope, measures: &mut measures });
                let statement = statement
                    .map_err(|error| error.context(format!("statement {} on `{}`", rank + 1, scope.join(", "))))?;
                Ok(Planned { place: (item, rank), scope: scope.clone(), statement })
            }))
        });
        let statements = Error::all(items)?.into_iter().flatten().collect();
        Ok((Validator { name, document: document.as_written(), statements }, measures))
    }

    /// The details are the document, with a `report` in each statement.
    pub fn conclude(mut self, readings: &Readings, failing_severity: i64, secrets: &Secrets) -> Conclusion {
        let mut findings = Vec::new();
        for Planned { place: (item, rank), scope, statement } in &self.statements {
            let (mut detail, passed) = (statement.judge)(readings);
            if let Some(detail) = detail.as_object_mut().filter(|_| scope.iter().any(|name| secrets.conceals(name))) {
                detail.retain(|key, _| !matches!(key.as_str(), "value" | "values"));
            }
            if !passed {
                let level = match statement.severity {
                    severity if severity >= failing_severity => Level::Reject,
                    CRITICAL.. => Level::Error,
                    WARNING.. => Level::Warning,
                    _ => Level::Debug,
                };
                let description = format!("{} failed{}", statement.label, figures(&detail));
                findings.push(Finding::at(level, &statement.label, &scope.join(", "), description));
            }
            let report = json!({"detail": detail, "result": if passed { "pass" } else { "fail" }});
            self.document["items"][item]["statements"][rank]["report"] = report;
        }
        let (total, failed) = (self.statements.len() as u64, findings.len() as u64);
        let mut report = Report::new(format!("Validation of {}", self.name.value));
        report.figures([
            ("rows", readings.rows),
            ("statements", total),
            ("passed", total - failed),
            ("failed", failed),
        ]);
        report.bars("Statements", [("passed", (total - failed) as f64), ("failed", failed as f64)]);
        Conclusion::new(report, &findings, readings.rows, self.document)
    }
}

/// The counts and shares of a detail, for a message. Values stay out of it, since messages are logged.
fn figures(detail: &Json) -> String {
    let parts = [detail, &detail["rule_report"]]
        .into_iter()
        .chain(detail["column_expressions"].as_array().into_iter().flatten());
    let entries = parts.filter_map(Json::as_object).flatten();
    let shown = entries.filter(|(key, _)| *key != "value" && (!key.ends_with('%') || key.starts_with("unique")));
    let figures: Vec<String> = shown
        .filter_map(|(key, figure)| Some(format!("{key} {}", (figure.as_f64()? * 100.0).round() / 100.0)))
        .collect();
    if figures.is_empty() { String::new() } else { format!(" ({})", figures.join(", ")) }
}
