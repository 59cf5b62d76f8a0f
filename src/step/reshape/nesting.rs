//! Lists to rows, maps to columns, and columns to JSON.

use std::fmt::Write;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serializer};

use crate::error::{Context, Error, Result};
use crate::step::{Example, Planned, Planning, Selection, Step};
use crate::table::{Batch, Cell, Column, ColumnBuilder, Name, RowFailure, Value};

fn columns<'a>(batch: &'a Batch, names: &[Name]) -> Result<Vec<&'a Column>> {
    names.iter().map(|name| batch.column(name)).collect()
}

/// Gives one row for each item of a list. Several columns unfold side by side.
#[derive(Deserialize, JsonSchema)]
pub struct Unfold {
    /// The columns of lists. A cell that is not a list is repeated.
    #[serde(default)]
    select: Selection,
    /// Stands for the items that an empty or shorter list lacks. Default: empty text.
    fill_na: Option<Value>,
}

impl Step for Unfold {
    const NAME: &'static str = "unfold";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "born,married\nMorel,Vasseur\n",
        steps: "- map: {name: [born, married]}\n- unfold: {select: name}",
        output: "born,married,name\nMorel,Vasseur,Morel\nMorel,Vasseur,Vasseur\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let names = self.select.resolve(planning.schema, &mut planning.warnings)?;
        let filler = self.fill_na.unwrap_or_else(|| "".into());
        Ok(Planned::row_wise(planning.schema.clone(), move |batch, context| {
            let lists = columns(&batch, &names)?;
            let mut unfolded: Vec<_> = lists.iter().map(|_| ColumnBuilder::with_capacity(batch.len())).collect();
            let mut rows = Vec::with_capacity(batch.len());
            for row in 0..batch.len() {
                let cells = || lists.iter().map(|list| list.cell(row));
                let longest = cells().filter_map(items).map(<[_]>::len).max().unwrap_or(0).max(1);
                for (cell, out) in cells().zip(&mut unfolded) {
                    let item = |at| items(cell).map_or(cell, |items: &[Value]| items.get(at).unwrap_or(&filler).into());
                    (0..longest).for_each(|at| out.push_cell(item(at)));
                }
                rows.resize(rows.len() + longest, row as u32);
            }
            context.added("further items", rows.len() - batch.len());
            Ok(batch
                .take(&rows)
                .with_columns(names.iter().cloned().zip(unfolded.into_iter().map(ColumnBuilder::finish))))
        }))
    }
}

fn items(cell: Cell<'_>) -> Option<&[Value]> {
    match cell {
        Cell::Other(value) => value.items(),
        _ => None,
    }
}

/// Replaces a column of maps, or of JSON objects, by one column for each key.
#[derive(Deserialize, JsonSchema)]
pub struct Unnest {
    /// The columns of maps.
    #[serde(default)]
    select: Selection,
    /// Starts the new columns' names.
    #[serde(default)]
    prefix: String,
}

impl Step for Unnest {
    const NAME: &'static str = "unnest";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "id,extra\n1,\"{\"\"job\"\": \"\"smith\"\"}\"\n2,\"{\"\"pet\"\": \"\"cat\"\"}\"\n",
        steps: "- unnest: {select: extra, prefix: x_}",
        output: "id,x_job,x_pet\n1,smith,\n2,,cat\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let names = self.select.resolve(planning.schema, &mut planning.warnings)?;
        let mut kept = planning.schema.clone();
        kept.retain(|name| !names.contains(name));
        Ok(Planned::row_wise(kept.clone().with_open(true), move |batch, context| {
            let (maps, mut failures) = (columns(&batch, &names)?, Vec::new());
            let mut spread = IndexMap::<Value, Vec<Value>>::new();
            // A key that is already a column overwrites it only in the rows that have the key.
            let start = |key: &Value| match batch
                .get(&format!("{}{key}", self.prefix))
                .filter(|_| kept.contains(&format!("{}{key}", self.prefix)))
            {
                Some(column) => column.cells().map(Cell::to_value).collect(),
                None => vec![Value::Null; batch.len()],
            };
            for row in 0..batch.len() {
                for (name, cell) in names.iter().zip(&maps).map(|(name, map)| (name, map.cell(row))) {
                    let value = if let Cell::Text(json) = cell {
                        serde_json::from_str(json).unwrap_or_default()
                    } else {
                        cell.to_value()
                    };
                    match value {
                        Value::Map(entries) => entries.iter().for_each(|(key, value)| {
                            spread.entry(key.clone()).or_insert_with_key(start)[row] = value.clone();
                        }),
                        _ if cell.is_blank() => {}
                        _ => failures
                            .push(RowFailure { row, error: Error::new(format!("`{name}` does not hold a map")) }),
                    }
                }
                if spread.len() > crate::format::MOST_COLUMNS {
                    return Err(Error::new(format!(
                        "the maps have more than {} distinct keys",
                        crate::format::MOST_COLUMNS
                    )));
                }
            }
            let spread = spread
                .into_iter()
                .map(|(key, cells)| (format!("{}{key}", self.prefix).into(), cells.into_iter().collect()));
            context.settle(batch.select(&kept).with_columns(spread), failures)
        }))
    }
}

/// Replaces columns by one JSON object, as ASCII text.
#[derive(Deserialize, JsonSchema)]
pub struct Nest {
    /// The columns to gather.
    #[serde(default)]
    select: Selection,
    /// The new column. Default `nested`.
    target: Option<String>,
}

impl Step for Nest {
    const NAME: &'static str = "nest";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "id,town\n1,Sète\n",
        steps: "- nest: {select: [town], target: address}",
        output: "id,address\n1,\"{\"\"town\"\":\"\"S\\u00e8te\"\"}\"\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let mut names = self.select.resolve(planning.schema, &mut planning.warnings)?;
        names.sort_by_key(|name| planning.schema.position(name));
        let (mut schema, target) = (planning.schema.clone(), Name::from(self.target.as_deref().unwrap_or("nested")));
        schema.retain(|name| !names.contains(name));
        Ok(Planned::row_wise(schema.with([target.clone()]), move |mut batch, _| {
            let (cells, mut nested, mut json) = (columns(&batch, &names)?, ColumnBuilder::default(), Vec::new());
            for row in 0..batch.len() {
                json.clear();
                let entries = names.iter().zip(cells.iter().map(|cells| cells.cell(row)));
                serde_json::Serializer::new(&mut json).collect_map(entries).context("nest")?;
                nested.push_with(|text| String::from_utf8_lossy(&json).chars().for_each(|letter| escape(letter, text)));
            }
            batch.set(target.clone(), nested.finish());
            Ok(batch)
        }))
    }
}

fn escape(letter: char, json: &mut String) {
    match letter {
        '/' => json.push_str("\\/"),
        _ if letter.is_ascii() => json.push(letter),
        _ => letter.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(json, "\\u{unit:04x}")),
    }
}
