//! The `merge` step.

use indexmap::IndexMap;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use crate::config::{Pairs, Spanned, from_node};
use crate::connector::decided::CLUSTER;
use crate::error::{Error, Result};
use crate::step::recency::recencies;
use crate::step::{Example, Planned, Planning, Step};
use crate::table::{Batch, Column, Name, Stream};

/// Makes one golden record of each cluster, choosing each column's value by a rule.
///
/// Blank cells never win, and ties go to the earlier row. Clusters come in the order of their first rows.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Merge {
    /// The column that names the clusters: `cluster_id` by default. A row in which it is blank stays alone.
    by: Option<Spanned<String>>,
    /// For each column: `commonest`, `longest`, `first`, `{newest: COLUMN}` or `{trusted: {column, order}}`.
    #[serde(default)]
    #[schemars(!default)]
    rules: Pairs<Rule>,
    /// The rule of the other columns: `commonest` by default.
    default: Option<Rule>,
}

#[derive(Clone, JsonSchema)]
#[schemars(untagged, inline)]
enum Rule {
    Plain(Plain),
    Ranked(Box<Ranked>),
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Plain {
    Commonest,
    Longest,
    First,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Ranked {
    /// A column of dates, in any usual spelling, or of numbers: the row with the greatest wins.
    newest: Option<Spanned<String>>,
    trusted: Option<Trusted>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Trusted {
    /// The column that names each row's source.
    column: Spanned<String>,
    /// The sources, the most trusted first.
    order: Vec<String>,
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Rule, D::Error> {
        from_node(
            input,
            |node| if node.is_map() { node.read().map(Rule::Ranked) } else { node.read().map(Rule::Plain) },
        )
    }
}

/// A rule with its columns resolved. Trust comes before age.
#[derive(Clone)]
enum Choice {
    Plain(Plain),
    Ranked { trusted: Option<(Name, Vec<String>)>, newest: Option<Name> },
}

impl Rule {
    fn resolve(self, planning: &Planning) -> Result<Choice> {
        match self {
            Rule::Plain(plain) => Ok(Choice::Plain(plain)),
            Rule::Ranked(ranked) => Ok(Choice::Ranked {
                trusted: ranked
                    .trusted
                    .map(|it| planning.column(&it.column).map(|name| (name, it.order)))
                    .transpose()?,
                newest: ranked.newest.map(|name| planning.column(&name)).transpose()?,
            }),
        }
    }
}

impl Choice {
    fn choose(&self, table: &Batch, column: &Column, clusters: &[Vec<u32>]) -> Result<Column> {
        let (mut trust, mut age) = (Vec::new(), Vec::new());
        if let Choice::Ranked { trusted, newest } = self {
            if let Some((name, order)) = trusted {
                let rank =
                    |source: &str| order.iter().rev().position(|known| known.eq_ignore_ascii_case(source.trim()));
                trust = table.column(name)?.cells().map(|cell| rank(&cell.to_text())).collect();
            }
            age = newest.as_ref().map(|name| recencies(table, name, clusters)).transpose()?.unwrap_or_default();
        }
        let winner = |rows: &Vec<u32>| {
            let filled = rows.iter().map(|&row| row as usize).filter(|&row| !column.text(row).trim().is_empty());
            let mut counts = foldhash::HashMap::<_, usize>::default();
            if matches!(self, Choice::Plain(Plain::Commonest)) && rows.len() > 2 {
                filled.clone().for_each(|row| *counts.entry(column.cell(row)).or_default() += 1);
            }
            let merit = |row: usize| match self {
                Choice::Plain(Plain::Commonest) => (counts.get(&column.cell(row)).copied(), None),
                Choice::Plain(Plain::Longest) => (Some(column.text(row).chars().count()), None),
                Choice::Plain(Plain::First) => (None, None),
                Choice::Ranked { .. } => (trust.get(row).copied().flatten(), age.get(row)),
            };
            filled
                .reduce(|best, row| if merit(row) > merit(best) { row } else { best })
                .map_or(rows[0], |row| row as u32)
        };
        Ok(column.take(&clusters.iter().map(winner).collect::<Vec<_>>()))
    }
}

impl Step for Merge {
    const NAME: &'static str = "merge";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "cluster_id,name,town,seen\n1,A. Roy,Lyon,2019-05-01\n2,Luc Fay,Pau,2020-01-07\n1,Ana Roy,Nice,2024-02-11\n",
        steps: "- merge:\n    rules: {name: longest}\n    default: {newest: seen}",
        output: "cluster_id,name,town,seen\n1,Ana Roy,Nice,2024-02-11\n2,Luc Fay,Pau,2020-01-07\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let by = planning.column(&self.by.unwrap_or_else(|| CLUSTER.into()))?;
        let rules = Error::all(
            self.rules.0.into_iter().map(|(name, rule)| Ok((planning.column(&name)?, rule.resolve(planning)?))),
        )?;
        let default = self.default.unwrap_or(Rule::Plain(Plain::Commonest)).resolve(planning)?;
        let planned = Planned::new(planning.schema.clone(), move |rows, context| {
            let (table, mut clusters) =
                (rows.collect()?, IndexMap::<_, Vec<u32>, foldhash::fast::RandomState>::default());
            for (row, cell) in (0..).zip(table.column(&by)?.cells()) {
                clusters.entry((cell, cell.is_blank().then_some(row))).or_default().push(row);
            }
            let clusters: Vec<Vec<u32>> = clusters.into_values().collect();
            context.removed("merged", table.len() - clusters.len());
            let choose = |(name, column): (&Name, &Column)| {
                let choice = rules.iter().rfind(|(ruled, _)| ruled == name).map_or(&default, |(_, choice)| choice);
                Ok((name.clone(), choice.choose(&table, column, &clusters)?))
            };
            let columns: Vec<Result<_>> = table.columns().collect::<Vec<_>>().into_par_iter().map(choose).collect();
            let firsts = table.without_columns().take(&clusters.iter().map(|rows| rows[0]).collect::<Vec<_>>());
            Ok(Stream::from_table(firsts.with_columns(columns.into_iter().collect::<Result<Vec<_>>>()?)))
        });
        Ok(planned.needs_all_rows())
    }
}
