//! From long tables to wide ones, and back.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::{OneOrMany, Spanned};
use crate::error::{Error, Result};
use crate::format::MOST_COLUMNS;
use crate::step::{Example, Planned, Planning, Selection, Step};
use crate::table::{Batch, Cell, Column, Name, Schema, Stream};

/// For [`Column::take`].
const NO_ROW: u32 = u32::MAX;

/// Gives one row for each key, and one column for each value of a column. Both come in the order of their first rows.
///
/// Two rows for one cell are an error: combine them first with `groupby`. All the rows are held in memory.
#[derive(Deserialize, JsonSchema)]
pub struct Pivot {
    /// The columns of the key. By default, all but the two below.
    #[serde(alias = "index")]
    by: Option<OneOrMany<Spanned<String>>>,
    /// The column whose values name the new columns.
    #[serde(alias = "columns")]
    names: Spanned<String>,
    /// The column whose values fill them.
    values: Spanned<String>,
    /// Starts the new columns' names.
    #[serde(default)]
    prefix: String,
}

impl Step for Pivot {
    const NAME: &'static str = "pivot";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "id,year,paid\n1,2023,10\n2,2024,7\n1,2024,12\n",
        steps: "- pivot: {by: id, names: year, values: paid, prefix: paid_}",
        output: "id,paid_2023,paid_2024\n1,10,12\n2,,7\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let names = planning.column(&self.names)?;
        let values = planning.column(&self.values)?;
        let key = match &self.by {
            Some(by) => Schema::new(Error::all(by.0.iter().map(|name| planning.column(name)))?),
            None => Schema::new(planning.schema.names().filter(|name| ![&names, &values].contains(name)).cloned()),
        };
        let planned = Planned::new(key.clone().with_open(true), move |rows, context| {
            let long = rows.collect()?;
            let wide = widened(&long, &key, &names, &values, &self.prefix).map_err(|error| error.at(&context.span))?;
            context.removed("pivoted", long.len() - wide.len());
            Ok(Stream::from_table(wide))
        });
        Ok(planned.needs_all_rows())
    }
}

fn widened(long: &Batch, key: &Schema, names: &str, values: &str, prefix: &str) -> Result<Batch> {
    let keys = long.clone().select(key);
    let labels = long.column(names)?;
    let mut first_rows = IndexMap::<Vec<Cell>, u32>::new();
    // For each new column, the row of `long` that fills each of its cells.
    let mut fillers = IndexMap::<Name, Vec<u32>>::new();
    for row in 0..long.len() {
        let refusal = |why: String| Error::new(format!("{}: {why}", long.place(row)));
        let group = first_rows.entry(keys.columns().map(|(_, column)| column.cell(row)).collect());
        let rank = group.index();
        group.or_insert(row as u32);
        let name = format!("{prefix}{}", labels.text(row));
        if name.is_empty() || key.contains(&name) {
            return Err(refusal(format!("`{names}` is blank, or is the name of a key")).hint("set `prefix`"));
        }
        let cells = fillers.entry(name.into()).or_default();
        cells.resize(cells.len().max(rank + 1), NO_ROW);
        let earlier = std::mem::replace(&mut cells[rank], row as u32);
        if earlier != NO_ROW {
            let why = format!("this row has the same key and `{names}` as {}", long.place(earlier as usize));
            return Err(refusal(why).hint("combine such rows first, with `groupby`"));
        } else if key.len() + fillers.len() > MOST_COLUMNS {
            return Err(refusal(format!("`{names}` has more values than the limit of {MOST_COLUMNS} columns")));
        }
    }
    let mut wide = keys.take(&first_rows.values().copied().collect::<Vec<_>>());
    for (name, mut rows) in fillers {
        rows.resize(wide.len(), NO_ROW);
        wide.set(name, long.column(values)?.take(&rows));
    }
    Ok(wide)
}

/// Gives one row for each selected column of each row, with that column's name and its cell.
#[derive(Deserialize, JsonSchema)]
pub struct Unpivot {
    /// The columns to turn into rows: a list of names, or a regular expression.
    select: Selection,
    /// The new column for their names. Default `name`.
    names: Option<String>,
    /// The new column for their cells. Default `value`.
    values: Option<String>,
}

impl Step for Unpivot {
    const NAME: &'static str = "unpivot";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "id,2023,2024\n1,10,12\n",
        steps: "- unpivot: {select: '20..', names: year, values: paid}",
        output: "id,year,paid\n1,2023,10\n1,2024,12\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let selected = self.select.resolve(planning.schema, &mut planning.warnings)?;
        let names = Name::from(self.names.as_deref().unwrap_or("name"));
        let values = Name::from(self.values.as_deref().unwrap_or("value"));
        let mut kept = planning.schema.clone();
        kept.retain(|name| !selected.contains(name));
        let schema = kept.with([names.clone(), values.clone()]);
        if schema.len() < kept.len() + 2 {
            return Err(Error::new(format!("`{names}` and `{values}` must be two new columns"))
                .hint("set `names` and `values`"));
        } else if selected.is_empty() && !kept.is_open() {
            return Err(Error::new("`select` names no column"));
        }
        Ok(Planned::row_wise(schema, move |batch, context| {
            let columns = Error::all(selected.iter().map(|name| batch.column(name).cloned()))?;
            let cells = || (0..batch.len()).flat_map(|row| (0..selected.len()).map(move |column| (row, column)));
            let rows: Vec<u32> = cells().map(|(row, _)| row as u32).collect();
            let end_to_end: Vec<u32> = cells().map(|(row, column)| (column * batch.len() + row) as u32).collect();
            let mut long = batch.clone().select(&kept).take(&rows);
            long.set(names.clone(), cells().map(|(_, column)| &*selected[column]).collect());
            long.set(values.clone(), Column::concat(&columns).take(&end_to_end));
            context.added("further columns", long.len() - batch.len());
            Ok(long)
        }))
    }
}
