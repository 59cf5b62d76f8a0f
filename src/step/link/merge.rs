//! The `merge` step.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::dedupe::CLUSTER_SIZE;
use super::results::{CANDIDATE, MATCH};
use super::sources::SOURCE;
use crate::config::{Pairs, Spanned, from_node};
use crate::connector::decided::CLUSTER;
use crate::error::{Error, Result};
use crate::link::Role;
use crate::link::clean::{fold, is_placeholder};
use crate::step::recency::recencies;
use crate::step::{Example, Planned, Planning, Step};
use crate::table::{Batch, Cell, Column, Name, Stream, Value};

const MEMBERS: &str = "cluster_members";
const SOURCES: &str = "cluster_sources";

/// Makes one golden record of each cluster, choosing each column's value by a rule.
///
/// Blanks and placeholders such as N/A never win, and ties go to the earlier row. Clusters come in the order of their
/// first rows. After `dedupe`, each lists its `cluster_members` and `cluster_sources`, and has no `match_` or
/// `candidate_` column.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Merge {
    /// The column that names the clusters: `cluster_id` by default. A row in which it is blank stays alone.
    by: Option<Spanned<String>>,
    /// The column whose values are listed in `cluster_members`. After `dedupe` it is `id`, if there is one.
    id: Option<Spanned<String>>,
    /// For each column: `commonest`, `longest`, `first`, `{newest: COLUMN}` or `{trusted: {column, order}}`.
    #[serde(default)]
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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    Blank,
    Placeholder,
    Value,
}

impl Worth {
    /// `folded` is working memory.
    fn of(cell: Cell, folded: &mut String) -> Worth {
        let text = cell.to_text();
        if text.trim().is_empty() {
            return Worth::Blank;
        }
        fold(&text, folded);
        if is_placeholder(folded, Role::Text) { Worth::Placeholder } else { Worth::Value }
    }
}

/// How well a rule likes a cell: a count, a length or a rank of trust, and then an age.
type Merit<'a> = (Option<usize>, Option<&'a Option<Value>>);

/// The place of the best cell among those of the highest worth, and the earliest of equals.
fn best(cells: &[Cell], merits: &[Merit], folded: &mut String) -> usize {
    // Telling a placeholder costs most, so the cell that the rule likes best is tried alone first.
    let places = 0..cells.len();
    let favourite = places.clone().min_by_key(|&at| Reverse(merits[at])).unwrap_or(0);
    if Worth::of(cells[favourite], folded) == Worth::Value {
        return favourite;
    }
    places.min_by_key(|&at| Reverse((Worth::of(cells[at], folded), merits[at]))).unwrap_or(0)
}

/// For each cell, how many of them are equal to it.
fn count_equals(cells: &[Cell], mut emit: impl FnMut(usize)) {
    /// Up to here, comparing every two costs less than a table.
    const FEW: usize = 8;
    if cells.len() <= FEW {
        return cells.iter().for_each(|cell| emit(cells.iter().filter(|other| *other == cell).count()));
    }
    let mut counts = foldhash::HashMap::<Cell, usize>::default();
    cells.iter().for_each(|cell| *counts.entry(*cell).or_default() += 1);
    cells.iter().for_each(|cell| emit(counts[cell]));
}

/// For each cluster, its rows' distinct values in one column, each after its source if `sources` are given.
fn listed(column: &Column, sources: Option<&Column>, clusters: &[Vec<u32>]) -> Column {
    let name = |&row: &u32| match sources {
        Some(sources) => format!("{}:{}", sources.text(row as usize), column.text(row as usize)),
        None => column.text(row as usize).into_owned(),
    };
    let list = |rows: &Vec<u32>| Vec::from_iter(rows.iter().map(name).collect::<IndexSet<_>>()).join("; ");
    clusters.iter().map(|rows| Value::from(list(rows))).collect()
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
        let mut cells = Vec::new();
        let mut merits: Vec<Merit> = Vec::new();
        let mut folded = String::new();
        let winner = |rows: &Vec<u32>| {
            if let [only] = rows[..] {
                return only;
            }
            cells.clear();
            cells.extend(rows.iter().map(|&row| column.cell(row as usize)));
            merits.clear();
            match self {
                Choice::Plain(Plain::Commonest) => count_equals(&cells, |count| merits.push((Some(count), None))),
                Choice::Plain(Plain::Longest) => {
                    merits.extend(cells.iter().map(|cell| (Some(cell.to_text().chars().count()), None)));
                }
                Choice::Plain(Plain::First) => merits.resize(cells.len(), (None, None)),
                Choice::Ranked { .. } => {
                    let merit = |row: usize| (trust.get(row).copied().flatten(), age.get(row));
                    merits.extend(rows.iter().map(|&row| merit(row as usize)));
                }
            }
            rows[best(&cells, &merits, &mut folded)]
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
        let follows_dedupe = planning.schema.contains(CLUSTER_SIZE);
        let usual_id = planning.schema.find("id").filter(|_| follows_dedupe).cloned();
        let id = self.id.map(|id| planning.column(&id)).transpose()?.or(usual_id);
        let has_sources = planning.schema.contains(SOURCE);
        let mut schema =
            planning.schema.with(id.as_ref().map(|_| MEMBERS).into_iter().chain(has_sources.then_some(SOURCES)));
        let is_bookkeeping = |name: &str| MATCH.iter().chain(&CANDIDATE).chain([&SOURCE]).any(|own| *own == name);
        schema.retain(|name| !(follows_dedupe && is_bookkeeping(name)) || *name == by);
        let planned = Planned::new(schema.clone(), move |rows, context| {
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
            let columns: Vec<Result<_>> = table
                .columns()
                .filter(|(name, _)| schema.contains(name))
                .collect::<Vec<_>>()
                .into_par_iter()
                .map(choose)
                .collect();
            let firsts = table.without_columns().take(&clusters.iter().map(|rows| rows[0]).collect::<Vec<_>>());
            let sources = table.get(SOURCE);
            let members = id.and_then(|id| table.get(&id)).map(|ids| (MEMBERS.into(), listed(ids, sources, &clusters)));
            let lists =
                members.into_iter().chain(sources.map(|sources| (SOURCES.into(), listed(sources, None, &clusters))));
            let golden = firsts.with_columns(columns.into_iter().collect::<Result<Vec<_>>>()?).with_columns(lists);
            Ok(Stream::from_table(golden.select(&schema)))
        });
        Ok(planned.needs_all_rows())
    }
}
