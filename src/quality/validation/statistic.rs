//! `statistic_in_interval`.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::columns::Typing;
use super::measure::{Readings, rank_of};
use super::statement::{Judge, Planning};
use crate::config::{Node, OneOrMany};
use crate::error::{Error, Result};
use crate::quality::check::Operand;
use crate::quality::options::refuse;
use crate::quality::parser::Kind;
use crate::quality::statistics::median;
use crate::table::Value;

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Statistic {
    Min,
    Max,
    Mean,
    Std,
    Var,
    Count,
    Nunique,
    Sum,
    Median,
    Mode,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Logic {
    And,
    Or,
}

#[derive(Deserialize)]
pub struct Options {
    statistic: OneOrMany<Statistic>,
    combination_logic: Option<Logic>,
    atol: Option<f64>,
    rtol: Option<f64>,
}

const OPERATORS: &[&str] = &["<", "<=", ">", ">=", "==", "!=", "=~", "!~"];

impl Statistic {
    fn needs_frequencies(self) -> bool {
        matches!(self, Statistic::Nunique | Statistic::Median | Statistic::Mode)
    }

    /// `at` is the column's rank among the frequencies, or else among the summaries.
    fn value(self, readings: &Readings, at: usize) -> Value {
        let summary = || &readings.summaries[at];
        let counted = || readings.frequencies[at].iter().filter(|(value, _)| !value.is_missing());
        match self {
            Statistic::Min => summary().minimum.clone().into(),
            Statistic::Max => summary().maximum.clone().into(),
            Statistic::Mean => summary().moments.mean().into(),
            Statistic::Std => summary().moments.deviation().into(),
            Statistic::Var => summary().moments.variance().into(),
            Statistic::Sum => summary().moments.sum().into(),
            Statistic::Count => (summary().count as usize).into(),
            Statistic::Nunique => counted().count().into(),
            Statistic::Median => {
                median(counted().filter_map(|(value, count)| Some((value.as_f64()?, *count))).collect()).into()
            }
            Statistic::Mode => {
                let most = counted().map(|(_, count)| count).max();
                let mut modes: Vec<Value> =
                    counted().filter(|(_, count)| Some(*count) == most).map(|(value, _)| value.clone()).collect();
                modes.sort();
                most.map(|_| modes).into()
            }
        }
    }
}

/// A statistic is a number in a report, even of decimals.
fn reported(value: &Value) -> Json {
    match value {
        Value::List(modes) => modes.iter().map(reported).collect(),
        Value::Decimal(_) => value.as_f64().into(),
        _ => super::contain::reported(value),
    }
}

pub fn plan(planning: Planning) -> Result<Judge> {
    let options: Options = planning.options(OPERATORS)?;
    let given = planning
        .node
        .entries()
        .filter_map(|(key, entry)| Some((*OPERATORS.iter().find(|known| *known == key)?, entry)));
    let bounds = Error::all(
        given
            .filter(|(_, entry)| !entry.value.is_null())
            .map(|(operator, entry)| Ok((operator, entry.value.read::<Operand>()?))),
    )?;
    if bounds.is_empty() || options.statistic.0.is_empty() {
        return Err(
            refuse(planning.node, "statistic", "needs a bound").hint(format!("add one of {}", OPERATORS.join(" ")))
        );
    }
    let is_number = |node: &Node| matches!(node.read(), Ok(Value::Int(_) | Value::Float(_)));
    let has_number = OPERATORS.iter().filter_map(|operator| planning.node.get(operator)).any(is_number);
    let (measures, mut wanted) = (planning.measures, Vec::new());
    for (name, statistic) in
        planning.scope.iter().flat_map(|name| options.statistic.0.iter().map(move |statistic| (name, *statistic)))
    {
        let kind = measures.columns.kind(name);
        let needs_numbers = match statistic {
            Statistic::Count | Statistic::Nunique => false,
            Statistic::Min | Statistic::Max | Statistic::Mode => has_number,
            _ => true,
        };
        if needs_numbers && !(kind.is_numeric() || kind == Kind::Boolean || measures.columns.typing == Typing::Pending)
        {
            let error =
                refuse(planning.node, "statistic", format!("needs numbers, and `{name}` is {}", kind.described()));
            return Err(error.hint("give it a `dtype` in the options, with its `decimal_sep` and `thousand_sep`"));
        }
        let at = match statistic.needs_frequencies() {
            true => rank_of(&mut measures.frequencies, vec![name.clone()]),
            false => rank_of(&mut measures.summaries, name.clone()),
        };
        wanted.push((name.clone(), statistic, at));
    }
    let (absolute, relative) = (options.atol.unwrap_or(0.0), options.rtol.unwrap_or(1e-9));
    let meets = move |value: &Value, operator: &str, bound: &Operand| {
        let order = bound.compare(value.into());
        let numbers = value.as_f64().zip(bound.like(&Value::Float(0.0)).and_then(Value::as_f64));
        let close = numbers.map(|(a, b)| (a - b).abs() <= absolute.max(relative * a.abs().max(b.abs())));
        match operator {
            "=~" => close.or(order.map(Ordering::is_eq)) == Some(true),
            "!~" => close.or(order.map(Ordering::is_eq)) == Some(false),
            _ => order.is_some_and(|order| super::expression::satisfies(order, operator)),
        }
    };
    Ok(Box::new(move |readings| {
        let values: Vec<Value> = wanted.iter().map(|(_, statistic, at)| statistic.value(readings, *at)).collect();
        let each = || values.iter().flat_map(|value| value.items().unwrap_or(std::slice::from_ref(value)));
        let mut held = bounds.iter().map(|(operator, bound)| each().all(|value| meets(value, operator, bound)));
        let passed =
            if options.combination_logic == Some(Logic::Or) { held.any(|held| held) } else { held.all(|held| held) };
        let entries = wanted.iter().zip(&values).map(|((column, statistic, _), value)| {
            json!({"column": column, "statistic": statistic, "value": reported(value)})
        });
        (json!({"value": if let [only] = &values[..] { reported(only) } else { entries.collect() }}), passed)
    }))
}
