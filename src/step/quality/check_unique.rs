use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{conclude, secrets};
use crate::config::{OneOrMany, Spanned};
use crate::error::{Error, Result};
use crate::quality::finding::{Conclusion, Finding, Findings};
use crate::quality::fingerprint::Fingerprint;
use crate::quality::flow::Flow;
use crate::quality::inspection::Inspection;
use crate::quality::marked::MarkedBatch;
use crate::quality::policy::OnFailure;
use crate::quality::repeats::{Survivor, Unique};
use crate::step::{Example, Planned, Planning, Step};

/// Rejects the run if a row repeats an earlier one in the given columns, and lists the lines that do.
#[derive(Deserialize, JsonSchema)]
pub struct CheckUnique {
    /// One column, or several that are unique together.
    #[serde(alias = "columns", alias = "select")]
    column: OneOrMany<Spanned<String>>,
    /// Ignores the spaces around a value; true by default.
    strip: Option<bool>,
    /// Takes upper and lower case for the same.
    #[serde(default)]
    ignore_case: bool,
    /// What becomes of a repeat; `collect` by default.
    on_error: Option<OnFailure>,
}

impl Step for CheckUnique {
    const NAME: &'static str = "check_unique";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "id,name\nA1,Ana\na1 ,Luc\nB2,Eva\n",
        steps: "- check_unique: {column: id, ignore_case: true, on_error: drop_row}\n",
        output: "id,name\nA1,Ana\nB2,Eva\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let names = Error::all(self.column.0.iter().map(|name| planning.column(name)))?;
        let (policy, thresholds) = self.on_error.unwrap_or(OnFailure::Collect).handling();
        if names.is_empty() || names.len() > 1 && self.on_error == Some(OnFailure::Blank) {
            return Err(Error::new("`column` must name a column, and only one with `on_error: blank`"));
        }
        let (field, mut findings) = (names.join(", "), Findings::default());
        let finding = Finding::new("check_unique", &field, policy.category(), "repeats an earlier row");
        let finding = findings.declare(finding.with_thresholds(thresholds));
        let (strip, ignore_case) = (self.strip.unwrap_or(true), self.ignore_case);
        let keys = move |batch: &MarkedBatch| {
            let columns = Error::all(names.iter().map(|name| batch.rows.column(name)))?;
            let key = |text: &str| {
                let text = if strip { text.trim() } else { text };
                if ignore_case { Fingerprint::of([text.to_lowercase()]) } else { Fingerprint::of([text]) }
            };
            Ok(batch.keys_of(batch.kept(), |row| {
                Some(Fingerprint::of(columns.iter().map(|column| key(&column.text(row)))))
            }))
        };
        let planned = Planned::new(planning.schema.clone(), move |rows, context| {
            let (schema, home) = (rows.schema().clone(), &context.catalog().home);
            let inspection =
                Arc::new(Inspection::new(home, context.journal(), &schema, findings, secrets(&context, &schema)));
            let unique = Unique { survivor: Survivor::First, finding, column: field.into(), policy };
            let flow = unique.apply(Flow::new(rows, &inspection), keys)?;
            conclude(&context, inspection, None, |totals| {
                let mut found = totals.findings.clone();
                found.retain(|finding| finding.count > 0);
                found.iter_mut().for_each(|finding| {
                    finding.description = format!("{} of the rows repeat an earlier one", finding.count)
                });
                let details = json!({"repeats": totals.findings[0].count, "rows": totals.findings[0].rows});
                Ok(Conclusion::new(totals.report("Uniqueness"), &found, totals.rows_in, details))
            });
            Ok(flow.into_stream(schema))
        });
        Ok(planned.needs_all_rows())
    }
}
