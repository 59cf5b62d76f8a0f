//! Checks with thresholds, on a column or on the table.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::config::{Node, Spanned};
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::quality::check::{Check, Operand, ValueSet};
use crate::quality::finding::{Category, Finding};
use crate::quality::inspection::Totals;
use crate::quality::level::{Level, Thresholds};
use crate::quality::options::{keys_of, read_among, read_part, refuse};
use crate::quality::parser::Kind;
use crate::table::Cell;
use crate::text::pattern::{Anchor, Pattern};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Common {
    pub remove_row_on_fail: bool,
    pub check_on_cleaned: bool,
    pub alias: Option<Spanned<String>>,
    pub label: Option<String>,
    pub message: Option<String>,
}

pub enum Question {
    Cell(Check),
    /// Every copy of a value fails.
    Unique,
    Row(Expr),
}

pub struct ColumnCheck {
    pub name: String,
    pub question: Question,
    /// Why a row fails.
    pub reason: String,
    pub common: Common,
    pub thresholds: Thresholds,
}

/// Each check's name, then its other names.
const NAMES: [&[&str]; 16] = [
    &["not_empty", "not_null"],
    &["unique", "distinct"],
    &["equal_to", "eq"],
    &["not_equal_to", "ne"],
    &["is_in"],
    &["not_in"],
    &["lt", "less_than"],
    &["lte", "less_than_or_equal"],
    &["gt", "greater_than"],
    &["gte", "greater_than_or_equal"],
    &["between", "in_range"],
    &["str_matches"],
    &["str_not_matches"],
    &["str_length", "str_len"],
    &["valid_date"],
    &["custom"],
];

#[derive(Deserialize)]
struct Nothing {}

#[derive(Deserialize)]
struct NotEmpty {
    treat_empty_strings_as_null: Option<bool>,
}

#[derive(Deserialize)]
struct Compared {
    value: Operand,
}

#[derive(Deserialize)]
struct Listed {
    #[serde(alias = "allowed_values", alias = "restricted_values")]
    values: Vec<Operand>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Inclusive {
    #[default]
    #[serde(alias = "true")]
    Both,
    Min,
    Max,
    #[serde(alias = "false")]
    Neither,
}

impl Inclusive {
    fn bounds<T>(self, low: Option<T>, high: Option<T>) -> (Bound<T>, Bound<T>) {
        let bound = |limit: Option<T>, included| limit.map_or(Unbounded, if included { Included } else { Excluded });
        (
            bound(low, matches!(self, Inclusive::Both | Inclusive::Min)),
            bound(high, matches!(self, Inclusive::Both | Inclusive::Max)),
        )
    }
}

#[derive(Deserialize)]
struct Between {
    min_value: Operand,
    max_value: Operand,
    #[serde(default)]
    inclusive: Inclusive,
}

#[derive(Deserialize)]
struct Matched {
    pattern: Spanned<String>,
}

#[derive(Deserialize)]
struct Length {
    min_length: Option<usize>,
    max_length: Option<usize>,
    #[serde(default)]
    inclusive: Inclusive,
    trim: Option<bool>,
}

#[derive(Deserialize)]
struct Custom {
    #[serde(alias = "expression")]
    function: Spanned<String>,
}

fn own<T: DeserializeOwned>(node: &Node) -> Result<T> {
    read_among(node, &[keys_of::<Common>(), keys_of::<Thresholds>()])
}

pub fn ensure_ordered(node: &Node, low: Option<&Operand>, high: Option<&Operand>) -> Result<()> {
    match low.zip(high).and_then(|(low, high)| high.compare(Cell::Text(&low.text))) {
        Some(std::cmp::Ordering::Greater) => Err(refuse(node, "min_value", "is above `max_value`")),
        _ => Ok(()),
    }
}

/// A bound of another type would fail every row.
pub fn ensure_comparable(node: &Node, key: &str, operand: &Operand, kind: Kind) -> Result<()> {
    let error = || {
        refuse(node, key, format!("is not {}", kind.described()))
            .hint("write numbers with a decimal point, and dates as 2020-01-31")
    };
    kind.example().is_none_or(|example| operand.like(&example).is_some()).then_some(()).ok_or_else(error)
}

impl ColumnCheck {
    /// `kinds` are those of the raw and of the cleaned value.
    pub fn read(name: &Spanned<String>, node: &Node, kinds: [Kind; 2]) -> Result<ColumnCheck> {
        let known = NAMES.iter().find(|names| names.contains(&name.as_str())).map(|names| names[0]);
        let name = known.ok_or_else(|| Error::unknown("check", name, NAMES.map(|names| names[0])).at(&name.span))?;
        let (common, thresholds): (Common, Thresholds) = (read_part(node)?, read_part(node)?);
        let comparable = |key, operand: Operand| {
            ensure_comparable(node, key, &operand, kinds[usize::from(common.check_on_cleaned)]).map(|()| operand)
        };
        let is_negated = matches!(name, "not_equal_to" | "not_in" | "str_not_matches");
        let not = if is_negated { "" } else { "not " };
        let cell = |check: Check, reason: String| (Question::Cell(check.negated_if(is_negated)), reason);
        let (question, reason) = match name {
            "not_empty" => match own::<NotEmpty>(node)?.treat_empty_strings_as_null {
                Some(false) => cell(Check::NotNull, "empty".to_owned()),
                _ => cell(Check::NotEmpty, "empty".to_owned()),
            },
            "unique" => own::<Nothing>(node).map(|_| (Question::Unique, "repeated".to_owned()))?,
            "valid_date" => own::<Nothing>(node).map(|_| cell(Check::Date, "not a date".to_owned()))?,
            "equal_to" | "not_equal_to" => {
                let value = comparable("value", own::<Compared>(node)?.value)?;
                cell(Check::In(Arc::new(ValueSet::of([value.clone()]))), format!("{not}equal to {}", value.text))
            }
            "is_in" | "not_in" => {
                cell(Check::In(Arc::new(ValueSet::of(own::<Listed>(node)?.values))), format!("{not}in the list"))
            }
            "lt" | "lte" | "gt" | "gte" => {
                let value = comparable("value", own::<Compared>(node)?.value)?;
                let (check, relation) = match name {
                    "lt" => (Check::Within(Unbounded, Excluded(value.clone())), "below"),
                    "lte" => (Check::Within(Unbounded, Included(value.clone())), "at most"),
                    "gt" => (Check::Within(Excluded(value.clone()), Unbounded), "above"),
                    _ => (Check::Within(Included(value.clone()), Unbounded), "at least"),
                };
                cell(check, format!("not {relation} {}", value.text))
            }
            "between" => {
                let Between { min_value, max_value, inclusive } = own(node)?;
                ensure_ordered(node, Some(&min_value), Some(&max_value))?;
                let reason = format!("not between {} and {}", min_value.text, max_value.text);
                let (low, high) = inclusive
                    .bounds(Some(comparable("min_value", min_value)?), Some(comparable("max_value", max_value)?));
                cell(Check::Within(low, high), reason)
            }
            "str_matches" | "str_not_matches" => {
                let Matched { pattern } = own(node)?;
                cell(
                    Check::Matches(pattern.check(|text| Pattern::new(text))?, Anchor::Anywhere),
                    format!("{not}matching {}", pattern.value),
                )
            }
            "str_length" => {
                let Length { min_length, max_length, inclusive, trim } = own(node)?;
                if min_length.or(max_length).is_none() || min_length > max_length.or(min_length) {
                    return Err(refuse(node, "min_length", "or `max_length` must be given, the smaller first"));
                }
                cell(
                    Check::Length { bounds: inclusive.bounds(min_length, max_length), trim: trim.unwrap_or(true) },
                    "of the wrong length".to_owned(),
                )
            }
            _ => {
                let Custom { function } = own(node)?;
                (
                    Question::Row(Expr::parse(&function)?),
                    format!("`{}` is not true", common.label.as_ref().unwrap_or(&function.value)),
                )
            }
        };
        let thresholds = if common.remove_row_on_fail { thresholds.for_removal() } else { thresholds };
        Ok(ColumnCheck {
            name: common.label.clone().unwrap_or_else(|| name.to_owned()),
            question,
            reason,
            common,
            thresholds,
        })
    }
}

pub enum TableCheck {
    RemovedRows(Thresholds, Option<String>),
    /// The rows that it takes to avoid each level, the gravest first.
    MinRows(Vec<(Level, u64)>, Option<String>),
}

impl TableCheck {
    pub fn read(name: &Spanned<String>, node: &Node) -> Result<TableCheck> {
        let (thresholds, message) = (node.filtered(|key| key != "message"), node.read_key("message")?);
        if thresholds.entries().next().is_none() {
            return Err(Error::new(format!("`{}` needs a threshold, such as `reject: 10`", name.value)).at(&name.span));
        }
        match name.as_str() {
            "removed_rows" => Ok(TableCheck::RemovedRows(thresholds.read()?, message)),
            "min_rows" => Ok(TableCheck::MinRows(
                thresholds.read::<std::collections::BTreeMap<_, _>>()?.into_iter().rev().collect(),
                message,
            )),
            _ => Err(Error::unknown("table check", name, ["removed_rows", "min_rows", "custom"]).at(&name.span)),
        }
    }

    pub fn finding(&self, totals: &Totals) -> Finding {
        let (code, count, thresholds, message) = match self {
            TableCheck::RemovedRows(thresholds, message) => {
                let message = message.as_deref().unwrap_or("{{count}} of {{total}} rows were removed ({{fraction}})");
                ("removed_rows", totals.rows_removed(), *thresholds, message.to_owned())
            }
            TableCheck::MinRows(targets, message) => {
                let (level, target) =
                    targets.iter().copied().find(|(_, target)| totals.rows_out < *target).unwrap_or((Level::Debug, 0));
                let message = message.as_deref().unwrap_or("{{total}} rows are left, and {{target}} are required");
                let message = message
                    .replace("{{target}}", &target.to_string())
                    .replace("{{total}}", &totals.rows_out.to_string());
                ("min_rows", target.saturating_sub(totals.rows_out), Thresholds::any(level), message)
            }
        };
        let finding = Finding { count, ..Finding::new(code, "", Category::Ignored, "") }.with_thresholds(thresholds);
        Finding { description: super::fill(&message, &finding, totals.rows_in), ..finding }
    }
}
