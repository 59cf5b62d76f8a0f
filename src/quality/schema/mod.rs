//! Schemas: zeolite's six stages and phaser's columns, in one declaration.

mod checks;
mod cleaner;
mod coerce;
mod declaration;
mod normalise;
mod outcome;
mod prepare;
mod stages;
mod unique;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::Serialize;
use serde_json::json;

pub use declaration::Declaration;
pub use stages::{Snapshots, Stages};

use self::checks::TableCheck;
use super::finding::{Conclusion, Finding, FindingId, Findings};
use super::inspection::Totals;
use super::level::Level;
use crate::table::Name;
use crate::text::watch::FormatWatch;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Normalise,
    Coerce,
    Prepare,
    Validate,
    Filter,
    Refine,
}

/// What a schema may find, stage by stage, and how it ends.
#[derive(Default)]
pub struct Verdicts {
    name: String,
    strict: bool,
    pub findings: Findings,
    /// For each finding, its stage and its message, with `{{count}}` and the like yet to fill.
    notes: Vec<(Stage, String)>,
    table_checks: Vec<TableCheck>,
    sensitivities: serde_json::Map<String, serde_json::Value>,
    has_data: Arc<AtomicBool>,
    /// The columns that a wrong format would empty.
    watches: Vec<(Stage, Name, Arc<FormatWatch>)>,
}

impl Verdicts {
    /// The finding's description is about one row; `message` is about all of them.
    fn declare(&mut self, stage: Stage, finding: Finding, message: Option<String>) -> FindingId {
        self.notes.push((
            stage,
            message.unwrap_or_else(|| {
                format!("{} in {{{{count}}}} of {{{{total}}}} rows ({{{{fraction}}}})", finding.description)
            }),
        ));
        self.findings.declare(finding)
    }

    /// Something about the header.
    fn remark(&mut self, level: Level, code: &str, column: &str, message: String) {
        self.declare(Stage::Normalise, Finding::at(level, code, column, ""), Some(message));
    }

    /// Whether the header alone rejects the table, so that no row need be read.
    pub fn rejects_header(&self) -> bool {
        self.strict && self.findings.0.iter().any(|finding| finding.level(1) == Some(Level::Reject))
    }

    pub fn conclude(&self, totals: &Totals) -> Conclusion {
        let total = totals.rows_in;
        let mut found: Vec<(Stage, Finding)> = Vec::new();
        for (finding, (stage, message)) in totals.findings.iter().zip(&self.notes) {
            found.push((*stage, Finding { description: fill(message, finding, total), ..finding.clone() }));
        }
        if !self.has_data.load(Relaxed) && !self.rejects_header() {
            found.push((
                Stage::Normalise,
                Finding::at(Level::Reject, "empty_data", "", "the declared columns hold no data"),
            ));
        }
        found.extend(self.watches.iter().filter_map(|(stage, column, watch)| {
            Some((*stage, Finding::at(Level::Reject, "wrong_format", column, watch.mistake()?)))
        }));
        found.extend(self.table_checks.iter().map(|check| (Stage::Filter, check.finding(totals))));
        found.retain(|(_, finding)| finding.level(total).is_some());
        found.sort_by_key(|(stage, _)| *stage);
        let failed_stage =
            found.iter().find(|(_, finding)| finding.level(total) == Some(Level::Reject)).map(|(stage, _)| *stage);
        found.retain(|(stage, _)| !self.strict || failed_stage.is_none_or(|failed| *stage <= failed));

        let error = |(stage, finding): &(Stage, Finding)| {
            let is_counted = !finding.rows.is_empty() || *stage == Stage::Filter;
            json!({
                "schema": self.name,
                "stage": stage,
                "column": Some(&finding.field).filter(|field| !field.is_empty()),
                "error": finding.rule,
                "level": finding.level(total),
                "message": finding.description,
                "count_failed": is_counted.then_some(finding.count),
                "fraction_failed": (is_counted && finding.rule != "min_rows").then(|| finding.count as f64 / total as f64),
                "rows": finding.rows,
            })
        };
        let details = json!({
            "schema": self.name,
            "success": failed_stage.is_none(),
            "failed_stage": failed_stage,
            "errors": found.iter().map(error).collect::<Vec<_>>(),
            "sensitivity": self.sensitivities,
        });
        let findings: Vec<Finding> = found.into_iter().map(|(_, finding)| finding).collect();
        Conclusion::new(totals.report(format!("Schema {}", self.name).trim_end()), &findings, total, details)
    }
}

fn fill(message: &str, finding: &Finding, total: u64) -> String {
    let fraction = format!("{:.2}%", 100.0 * finding.count as f64 / total.max(1) as f64);
    let counted = message.replace("{{count}}", &finding.count.to_string()).replace("{{total}}", &total.to_string());
    counted.replace("{{fraction}}", &fraction).replace("{{column}}", &finding.field)
}
