//! `contain`.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::columns::{Columns, TypedColumn, Typing};
use super::measure::rank_of;
use super::statement::{Judge, Planning, percent};
use crate::config::{Node, OneOrMany};
use crate::error::{Error, Result};
use crate::quality::check::Operand;
use crate::quality::options::refuse;
use crate::quality::parser::{Kind, Leniency, Parser};
use crate::table::{Cell, Value};

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Rule {
    All,
    Only,
    AllAndOnly,
}

#[derive(Deserialize)]
pub struct Options {
    rule: Rule,
    values: Vec<Node>,
    parser: Option<Node>,
    parsers: Option<Vec<Node>>,
    #[serde(default)]
    multicolumn: bool,
    min_occurrences: Option<u64>,
    max_occurrences: Option<u64>,
    #[serde(default)]
    occurrences_per_value: OneOrMany<Occurrences>,
    #[serde(rename = "tolerance_%")]
    tolerance: Option<f64>,
    report_limit: Option<usize>,
}

#[derive(Deserialize)]
struct Occurrences {
    values: OneOrMany<Node>,
    min_occurrences: Option<u64>,
    max_occurrences: Option<u64>,
}

/// A value as a report shows it.
pub fn reported(value: &Value) -> Json {
    match value {
        Value::DateTime(moment) => format!("{} {}", moment.date(), Value::Time(moment.time())).into(),
        _ => value.into(),
    }
}

/// One listed value: a cell for each parser.
fn listed(node: &Node, parsers: &[Parser], columns: &Columns) -> Result<Vec<Value>> {
    let parts = node.items().unwrap_or(std::slice::from_ref(node));
    if parts.len() != parsers.len() {
        return Err(Error::new(format!("expected a list of {} values", parsers.len())).at(&node.span));
    }
    let part = |(node, parser): (&Node, &Parser)| {
        let Some(text) = node.read::<Option<String>>()? else { return Ok(Value::Null) };
        // What JSON has typed already needs no separator or word.
        let value = match (node.read()?, parser.kind) {
            (Value::Text(_), _) | (_, Kind::String) => parser.parse(Cell::Text(&text)),
            (typed @ Value::Bool(_), _) => parser.parse((&typed).into()),
            (typed, _) => parser.parse(Operand::new(text.clone()).like(&Value::Int(0)).unwrap_or(&typed).into()),
        };
        let value = value.or(columns.is_null(&text).then_some(Value::Null));
        // A column that holds only numbers this time may be listed with words.
        let value = value.or((columns.typing == Typing::Inferred).then(|| text.into()));
        value.ok_or_else(|| Error::new(format!("this is not {}", parser.kind.described())).at(&node.span))
    };
    Error::all(parts.iter().zip(parsers).map(part))
}

pub fn plan(planning: Planning) -> Result<Judge> {
    let options: Options = planning.options(&[])?;
    let Planning { node, scope, measures } = planning;
    let (rule, tolerance) = (options.rule, options.tolerance.unwrap_or(0.0));
    if !(0.0..=100.0).contains(&tolerance) || rule == Rule::AllAndOnly && tolerance > 0.0 {
        return Err(refuse(node, "tolerance_%", "is from 0 to 100, and only for the rules `all` and `only`"));
    }
    let width = if options.multicolumn { scope.len() } else { 1 };
    let declared = options.parsers.or(options.parser.map(|parser| vec![parser; width]));
    let parsers = Error::all(match declared {
        Some(nodes) if nodes.len() != width => return Err(refuse(node, "parsers", format!("must have {width} items"))),
        Some(nodes) => nodes.iter().map(|node| TypedColumn::read(node).map(|column| column.parser)).collect::<Vec<_>>(),
        None => scope[..width]
            .iter()
            .map(|name| Parser::read(measures.columns.kind(name), &Node::default(), Leniency::Standard))
            .collect(),
    })?;
    let usual = (options.min_occurrences.unwrap_or(0), options.max_occurrences.unwrap_or(u64::MAX));
    let own = options.occurrences_per_value.0.iter().flat_map(|own| {
        let bounds = (own.min_occurrences.unwrap_or(usual.0), own.max_occurrences.unwrap_or(usual.1));
        own.values.0.iter().map(move |value| (value, bounds))
    });
    let all = options.values.iter().map(|value| (value, usual)).chain(own);
    let bounds = Error::all(all.map(|(value, (least, most))| match least <= most {
        true => Ok((listed(value, &parsers, &measures.columns)?, least..=most)),
        false => Err(refuse(node, "min_occurrences", "is above `max_occurrences`")),
    }))?;
    let bounds: IndexMap<Vec<Value>, _> = bounds.into_iter().collect();
    let limit = options.report_limit.unwrap_or(if node.get("report_limit").is_some() { usize::MAX } else { 32 });
    let sources: Vec<usize> =
        scope.chunks(width).map(|columns| rank_of(&mut measures.frequencies, columns.to_vec())).collect();

    Ok(Box::new(move |readings| {
        let mut present = BTreeMap::<Vec<Value>, u64>::new();
        for (value, count) in sources.iter().flat_map(|at| &readings.frequencies[*at]) {
            *present.entry(value.items().unwrap_or(std::slice::from_ref(value)).to_vec()).or_default() += count;
        }
        let absent = bounds.keys().filter(|value| !present.contains_key(*value)).map(|value| (value, &0));
        let judged = present
            .iter()
            .chain(absent)
            .map(|(value, count)| (value, count, bounds.get(value).is_none_or(|bounds| bounds.contains(count))));
        let mut entries: Vec<_> = judged.collect();
        entries.sort_by_key(|(.., within)| *within);

        let required = || bounds.iter().filter(|(_, bounds)| *bounds.end() > 0);
        let shares = [
            (
                "perc_in_values",
                Rule::All,
                present.keys().filter(|value| bounds.contains_key(*value)).count(),
                present.len(),
            ),
            (
                "perc_values_in_df",
                Rule::Only,
                required().filter(|(value, _)| present.contains_key(*value)).count(),
                required().count(),
            ),
        ];
        let (mut rule_report, mut follows) = (json!({"rule": rule}), true);
        for (key, _, part, total) in shares.into_iter().filter(|(_, exempt, _, total)| rule != *exempt && *total > 0) {
            let share = percent(part as u64, total as u64);
            follows &= percent((total - part) as u64, total as u64) <= Some(tolerance);
            rule_report[key] = share.into();
            if rule != Rule::AllAndOnly {
                rule_report["tolerance_%"] = tolerance.into();
            }
        }
        rule_report["result"] = follows.into();
        let shown = entries.iter().take(limit).map(|(value, count, within)| {
            json!({"value": value.iter().map(reported).collect::<Json>(), "count": count, "result": within})
        });
        (
            json!({"values": shown.collect::<Json>(), "rule_report": rule_report}),
            follows && entries.iter().all(|(.., within)| *within),
        )
    }))
}
