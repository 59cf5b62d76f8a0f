//! Scrub rules, in Dativa's format: each checks a column or the table, and repairs, replaces or removes.

mod anonymise;
mod field;
mod keys;
mod lookalike;
mod marks;
mod number;
mod repair;
mod session;
mod test;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

pub use keys::rules_schema;
pub use lookalike::{Lookalikes, LookalikesBuilder, cost};
pub use marks::MarkWatch;
pub use test::Reference;

use super::finding::{Category, Conclusion, Finding, Findings};
use super::fingerprint::Fingerprint;
use super::flow::Flow;
use super::inspection::{Secrets, Totals};
use super::marked::MarkedBatch;
use super::policy::Policy;
use super::repeats::{Survivor, Unique};
use crate::config::{Node, Spanned};
use crate::error::{Error, Result};
use crate::table::{Name, Schema};

/// Dativa's profile. No limit is set unless you set it, and reaching one is an error.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Limits {
    /// Rows in the input.
    pub maximum_records: Option<u64>,
    /// Cells that one rule looks up a closest match for.
    pub maximum_records_closest_matches: Option<u64>,
    /// Cells that one rule fills from lookalikes.
    pub maximum_records_lookalike: Option<u64>,
    /// Rows that reach a rule with `lookalike_match`.
    pub maximum_file_records_lookalike: Option<u64>,
    /// How many of the nearest rows vote on a lookalike's value; 5 by default.
    pub lookalike_number_records: Option<std::num::NonZeroUsize>,
}

/// Counts towards one of the [`Limits`].
struct Quota {
    name: &'static str,
    most: Option<u64>,
    used: AtomicU64,
}

impl Quota {
    fn new(name: &'static str, most: Option<u64>) -> Quota {
        Quota { name, most, used: AtomicU64::new(0) }
    }

    fn spend(&self, rows: usize) -> Result<()> {
        match self.most.filter(|most| self.used.fetch_add(rows as u64, Relaxed) + rows as u64 > *most) {
            Some(most) => Err(Error::new(format!("more rows than `{}` allows ({most})", self.name))
                .hint("raise the limit, or leave it out")),
            None => Ok(()),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
enum RuleType {
    String,
    Number,
    Date,
    Lookup,
    Uniqueness,
    Session,
}

#[derive(Deserialize)]
struct Declaration {
    rule_type: RuleType,
    field: Option<Spanned<String>>,
    #[serde(default)]
    append_results: bool,
    #[serde(default)]
    params: Node,
}

#[derive(Deserialize)]
struct UniquenessParams {
    unique_fields: Spanned<Node>,
    #[serde(default)]
    use_last_value: bool,
}

/// One rule's work, added to that of the rules before it.
type Rule = Box<dyn FnOnce(Flow) -> Result<Flow> + Send>;

/// Finds the dataset that a Lookup names.
pub type References<'a> = dyn FnMut(&Spanned<String>) -> Result<Reference> + 'a;

/// Rules that are checked against their input's columns, and ready to run.
pub struct Scrubber {
    pub schema: Schema,
    pub findings: Findings,
    /// The columns that these rules hash, encrypt or decrypt.
    pub secrets: Secrets,
    /// Those that they hash or encrypt.
    pub anonymised: Vec<Name>,
    pub needs_all_rows: bool,
    pub mark_watches: Vec<Arc<MarkWatch>>,
    input_width: usize,
    limits: Limits,
    /// Each appended column, and the one that it started as.
    copies: Vec<(Name, Name)>,
    rules: Vec<Rule>,
}

impl Scrubber {
    /// `document` is a list of rules, or Dativa's `{"rules": [...]}`. Every mistake is reported at once.
    pub fn plan(document: &Node, input: &Schema, limits: Limits, references: &mut References) -> Result<Scrubber> {
        let list = document.get("rules").unwrap_or(document);
        let rules = list.items().ok_or_else(|| Error::new("expected a list of rules, under `rules`").at(&list.span))?;
        let mut scrubber = Scrubber {
            schema: input.clone(),
            findings: Findings::default(),
            secrets: Secrets::default(),
            anonymised: Vec::new(),
            needs_all_rows: limits.maximum_records.is_some(),
            mark_watches: Vec::new(),
            input_width: input.len(),
            limits,
            copies: Vec::new(),
            rules: Vec::new(),
        };
        let planned = rules.iter().zip(1..).map(|(node, number): (_, usize)| {
            let declared: Declaration = node.read().map_err(|error| error.context(format!("rule {number}")))?;
            let name = format!("rule {number} ({:?})", declared.rule_type);
            let params = if declared.params.is_null() { node.filtered(|_| false) } else { declared.params.clone() };
            let rule = match declared.rule_type {
                RuleType::Uniqueness => scrubber.uniqueness(&name, params.read()),
                RuleType::Session => session::plan(&mut scrubber, &name, &params),
                _ => field::plan(&mut scrubber, &name, &declared, &params, references),
            };
            rule.map_err(|error| error.at(&node.span).context(name))
        });
        let rules = Error::all(planned)?;
        scrubber.conceal_copies();
        Ok(Scrubber { rules, ..scrubber })
    }

    /// A copy of a secret column is as secret as its source, and the other way round.
    fn conceal_copies(&mut self) {
        for (copy, source) in self.copies.iter().rev().chain(&self.copies) {
            if self.secrets.columns.contains(copy) || self.secrets.columns.contains(source) {
                self.secrets.columns.extend([copy.clone(), source.clone()]);
            }
        }
    }

    /// Also keeps out of sight the columns that other steps anonymise.
    pub fn conceal(&mut self, secrets: Secrets) {
        self.secrets.everything = secrets.everything;
        self.secrets.columns.extend(secrets.columns);
        self.conceal_copies();
    }

    fn column(&self, field: &Spanned<String>) -> Result<Name> {
        column_of(&self.schema, self.input_width, field)
    }

    fn uniqueness(&mut self, rule: &str, params: Result<UniquenessParams>) -> Result<Rule> {
        let UniquenessParams { unique_fields: list, use_last_value } = params?;
        let fields: Vec<Spanned<String>> = match list.items() {
            Some(_) => list.read()?,
            None => {
                let field = |name: &str| Spanned { value: name.to_owned(), span: list.span.clone() };
                list.read::<String>()?.split(',').map(field).collect()
            }
        };
        if fields.is_empty() {
            return Err(Error::new("`unique_fields` names no column").at(&list.span));
        }
        let names = Error::all(fields.iter().map(|field| self.column(field)))?;
        let (survivor, other) =
            if use_last_value { (Survivor::Last, "a later") } else { (Survivor::First, "an earlier") };
        let field = names.join(",");
        let finding =
            self.findings.declare(Finding::new(rule, &field, Category::Quarantined, format!("repeats {other} row")));
        self.needs_all_rows = true;
        let keys = move |batch: &MarkedBatch| {
            let columns = Error::all(names.iter().map(|name| batch.rows.column(name)))?;
            Ok(batch.keys_of(batch.kept(), |row| Some(Fingerprint::of(columns.iter().map(|column| column.text(row))))))
        };
        Ok(Box::new(move |flow| {
            Unique { survivor, finding, column: field.into(), policy: Policy::Remove }.apply(flow, keys)
        }))
    }

    /// A rule that must see every row first reads them here.
    pub fn apply(self, mut flow: Flow) -> Result<Flow> {
        let rows = Quota::new("maximum_records", self.limits.maximum_records);
        flow = flow.each(move |batch| rows.spend(batch.rows.len()));
        self.rules.into_iter().try_fold(flow, |flow, rule| rule(flow))
    }

    /// One entry for each action that touched rows, in the order of execution.
    pub fn conclude(totals: &Totals) -> Conclusion {
        let findings: Vec<Finding> = totals.findings.iter().filter(|finding| finding.count > 0).cloned().collect();
        let entry = |finding: &Finding| {
            json!({
                "rule": finding.rule,
                "field": finding.field,
                "category": finding.category,
                "description": finding.description,
                "number_records": finding.count,
                "rows": finding.rows,
            })
        };
        let entries: Vec<_> = findings.iter().map(entry).collect();
        let details = json!({"rows_in": totals.rows_in, "rows_out": totals.rows_out, "entries": entries});
        Conclusion::new(totals.report("Scrub"), &findings, totals.rows_in, details)
    }
}

/// A header name, or else a position from 0. A negative one counts back from `width`.
fn column_of(schema: &Schema, width: usize, field: &Spanned<String>) -> Result<Name> {
    let position = field.parse::<i64>().ok().filter(|_| schema.find(field).is_none() && !schema.is_open());
    let position = position.and_then(|at| usize::try_from(if at < 0 { width as i64 + at } else { at }).ok());
    match position.and_then(|at| schema.names().nth(at)) {
        Some(name) => Ok(name.clone()),
        None => field.check(|name| schema.resolve(name)),
    }
}
