//! The groupby step.

mod function;
mod partition;

use schemars::JsonSchema;
use serde::Deserialize;

use self::function::Function;
pub use self::function::truth;
use self::partition::{Grouping, Measure};
use crate::config::{OneOrMany, Pairs, Spanned};
use crate::error::{Error, Result};
use crate::step::{Example, Planned, Planning, Selection, Step, StepContext};
use crate::table::{Name, Schema, Stream};

/// Works on the groups of rows that have the same keys, however far apart they are. A missing key is a group
/// like any other. Rows that do not fit in memory wait on disk.
#[derive(Deserialize, JsonSchema)]
pub struct Groupby {
    /// The key columns.
    select: Selection,
    /// `column: function`. Leaves one row for each group, sorted by key, with only the keys and these columns.
    /// With several functions, the columns are named `COLUMN_FUNCTION`.
    #[serde(default)]
    agg: Pairs<OneOrMany<Function>>,
    /// `column: function`. Adds the group's result to each of its rows, as `COLUMN_FUNCTION`.
    #[serde(default)]
    transform: Pairs<OneOrMany<Function>>,
    /// Adds `COLUMN_rank`: 1 for the group's highest value, 2 for the next, with no gaps after ties.
    #[serde(default)]
    rank: OneOrMany<Spanned<String>>,
}

impl Step for Groupby {
    const NAME: &'static str = "groupby";
    const EXAMPLES: &'static [Example] = &[
        Example {
            input: "shop,amount\nwest,5\neast,2\nwest,7\n",
            steps: "- groupby: {select: shop, agg: {amount: [sum, mean]}}",
            output: "shop,amount_sum,amount_mean\neast,2,2.0\nwest,12,6.0\n",
            datasets: &[],
        },
        Example {
            input: "client,score\na,9\nb,4\na,10\n",
            steps: "- groupby: {select: client, transform: {score: count}, rank: score}",
            output: "client,score,score_count,score_rank\na,9,2,2\nb,4,1,1\na,10,2,1\n",
            datasets: &[],
        },
    ];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let keys = self.select.resolve(planning.schema, &mut planning.warnings)?;
        let aggregates = measures(&self.agg, planning.schema, |column, alone| alone && !keys.contains(column))?;
        if aggregates.iter().any(|measure| measure.function == Function::Rank) {
            return Err(Error::new("`rank` gives a result for each row").hint("move it from `agg` to `transform`"));
        }
        let grouped = match aggregates.is_empty() {
            true => planning.schema.clone(),
            false => Schema::new(keys.iter().chain(aggregates.iter().map(|measure| &measure.name)).cloned()),
        };
        let mut additions = measures(&self.transform, &grouped, |_, _| false)?;
        additions.extend(Error::all(self.rank.0.iter().map(|name| {
            let column = name.check(|name| grouped.resolve(name))?;
            Ok(Measure { name: format!("{column}_rank").into(), column, function: Function::RankFromHighest })
        }))?);
        if aggregates.is_empty() && additions.is_empty() {
            return Err(Error::new("`groupby` needs `agg`, `transform` or `rank`"));
        }
        let schema = grouped.with(additions.iter().map(|measure| measure.name.clone()));
        let work = move |mut rows: Stream, context: StepContext| {
            if !aggregates.is_empty() {
                rows = Grouping::new(&keys, aggregates).aggregate(rows, &context)?;
            }
            if !additions.is_empty() {
                rows = Grouping::new(&keys, additions).transform(rows, &context)?;
            }
            Ok(rows)
        };
        Ok(Planned::new(schema, work).needs_all_rows())
    }
}

/// `keeps_name` is told a column, and whether it has just one function.
fn measures(
    written: &Pairs<OneOrMany<Function>>,
    schema: &Schema,
    keeps_name: impl Fn(&Name, bool) -> bool,
) -> Result<Vec<Measure>> {
    let each = written.0.iter().flat_map(|(name, functions)| functions.0.iter().map(move |function| (name, *function)));
    Error::all(each.clone().map(|(name, function)| {
        let column = name.check(|name| schema.resolve(name))?;
        let alone = each.clone().filter(|(other, _)| other.value == name.value).count() == 1;
        let name =
            if keeps_name(&column, alone) { column.clone() } else { format!("{column}_{}", function.name()).into() };
        Ok(Measure { name, column, function })
    }))
}
