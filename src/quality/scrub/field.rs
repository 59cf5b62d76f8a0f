//! A rule on one column: decrypt, `is_unique`, test, closest match, lookalike, fallback, hash, encrypt.

use std::sync::Arc;

use serde::Deserialize;

use super::anonymise::{AnonymiseParams, Anonymiser};
use super::test::PlannedTest;
use super::{Declaration, MarkWatch, References, Rule, RuleType, Scrubber, repair};
use crate::config::Node;
use crate::error::Result;
use crate::quality::finding::{Category, Finding, FindingId};
use crate::quality::fingerprint::Fingerprint;
use crate::quality::flow::Flow;
use crate::quality::marked::MarkedBatch;
use crate::quality::options::{keys_of, read_part, refuse};
use crate::quality::policy::Policy;
use crate::quality::repeats::{Survivor, Unique};
use crate::table::Name;
use crate::text::number::Number;

#[derive(Clone, Copy, Default, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fallback {
    #[default]
    #[serde(alias = "remove_entry")]
    RemoveRecord,
    UseDefault,
    DoNotReplace,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FieldParams {
    is_unique: bool,
    skip_blank: bool,
    fallback_mode: Fallback,
    default_value: Option<String>,
    attempt_closest_match: bool,
    string_distance_threshold: Option<f64>,
    lookalike_match: bool,
}

pub fn plan(
    scrubber: &mut Scrubber,
    rule: &str,
    declared: &Declaration,
    node: &Node,
    references: &mut References,
) -> Result<Rule> {
    let others = [keys_of::<FieldParams>(), keys_of::<AnonymiseParams>()];
    let PlannedTest { reason, load } = PlannedTest::read(declared.rule_type, node, &others, references)?;
    let params: FieldParams = read_part(node)?;
    let source = scrubber.column(declared.field.as_ref().ok_or_else(|| refuse(node, "field", "is missing"))?)?;
    let mut name = source.clone();
    if declared.append_results {
        name = format!("{name}_clean").into();
        while scrubber.schema.contains(&name) {
            name = format!("{name}_clean").into();
        }
        scrubber.schema.add(name.clone());
        scrubber.copies.push((name.clone(), source.clone()));
    }
    let anonymiser = Arc::new(Anonymiser::plan(scrubber, node, &source, &name)?);
    let threshold = Some(params.string_distance_threshold.unwrap_or(0.7)).filter(|share| (0.0..=1.0).contains(share));
    let threshold = threshold.ok_or_else(|| refuse(node, "string_distance_threshold", "must be from 0 to 1"))?;
    let policy = match params.fallback_mode {
        Fallback::RemoveRecord => Policy::Remove,
        Fallback::UseDefault => Policy::Replace(params.default_value.unwrap_or_default().into()),
        Fallback::DoNotReplace => Policy::Keep,
    };

    let is_number = matches!(declared.rule_type, RuleType::Number);
    let mut declare =
        |category, description: &str| scrubber.findings.declare(Finding::new(rule, &source, category, description));
    let decrypted = declare(Category::Modified, "decrypted");
    let rewritten = match declared.rule_type {
        RuleType::Number => Some(declare(Category::Modified, "rewritten with the rule's decimals")),
        RuleType::Lookup => Some(declare(Category::Replaced, "took its listed correction")),
        _ => None,
    };
    let repeated = declare(Category::Quarantined, "repeats an earlier row");
    let matched = declare(Category::Replaced, &format!("{reason}; took the closest match"));
    let copied = declare(Category::Replaced, &format!("{reason}; took the value of similar rows"));
    let failed = declare(policy.category(), &reason);
    let encrypted = declare(Category::Modified, "encrypted");
    let has_own_candidates =
        !matches!(declared.rule_type, RuleType::Lookup) || node.read_key("blacklist")? == Some(true);
    scrubber.needs_all_rows |=
        params.is_unique || params.lookalike_match || params.attempt_closest_match && has_own_candidates;

    let is_undeclared = is_number && node.get("decimal_sep").is_none_or(Node::is_null);
    let watch = is_undeclared.then(|| Arc::new(MarkWatch::of(name.clone())));
    scrubber.mark_watches.extend(watch.clone());

    let (limits, skip_blank) = (scrubber.limits.clone(), params.skip_blank);
    let field = Field { name, source, skip_blank };
    Ok(Box::new(move |mut flow: Flow| {
        let test = Arc::new(load()?);
        let (this, secrets) = (field.clone(), anonymiser.clone());
        flow = flow.each(move |batch| {
            if this.name != this.source {
                batch.rows.set(this.name.clone(), batch.rows.column(&this.source)?.clone());
            }
            secrets.decrypt(batch, &this.name, decrypted)
        });
        if params.is_unique && !is_number {
            flow = field.without_repeats(flow, repeated, false)?;
        }
        let (name, tester) = (field.name.clone(), test.clone());
        flow = flow.each(move |batch| {
            let (failing, edits) = tester.run(batch, &name, skip_blank)?;
            batch.marks.failing = failing;
            tester.explain(batch, &name)?;
            watch.iter().try_for_each(|watch| watch.observe(batch))?;
            batch.edit(&name, edits, rewritten)
        });
        if params.is_unique && is_number {
            flow = field.without_repeats(flow, repeated, true)?;
        }
        if params.attempt_closest_match {
            flow = repair::by_closest_match(flow, &field, test.allowed_values(), threshold, &limits, matched)?;
        }
        if params.lookalike_match {
            flow = repair::by_lookalike(flow, &field, &limits, copied)?;
        }
        Ok(flow.each(move |batch| {
            let failing = std::mem::take(&mut batch.marks.failing);
            batch.settle(failed, &failing, &field.name, &policy)?;
            anonymiser.protect(batch, &field, encrypted)
        }))
    }))
}

#[derive(Clone)]
pub struct Field {
    /// The column that the rule writes.
    pub name: Name,
    /// The one that it reads: another, with `append_results`.
    pub source: Name,
    pub skip_blank: bool,
}

impl Field {
    fn without_repeats(&self, flow: Flow, finding: FindingId, as_numbers: bool) -> Result<Flow> {
        let (name, skip_blank) = (self.name.clone(), self.skip_blank);
        let keys = move |batch: &MarkedBatch| {
            let (column, mut digits) = (batch.rows.column(&name)?, String::new());
            Ok(batch.keys_of(batch.passing(), |row| {
                let text = Some(column.text(row)).filter(|text| !(skip_blank && text.is_empty()))?;
                if !as_numbers {
                    return Some(Fingerprint::of([text]));
                }
                digits.clear();
                Number::parse(&text)?.write(&mut digits);
                Some(Fingerprint::of([&digits]))
            }))
        };
        Unique { survivor: Survivor::First, finding, column: self.name.clone(), policy: Policy::Remove }
            .apply(flow, keys)
    }
}
