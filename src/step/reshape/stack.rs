//! The `stack` step.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::{OneOrMany, Spanned};
use crate::error::{Error, Result};
use crate::format::Spool;
use crate::step::{Example, Planned, Planning, Step, StepContext};
use crate::table::{Batch, Column, Name, Origin, Schema, Sources, Stream};

/// Adds the rows of other datasets below these. Columns are matched by name, whatever its case, and a row's cell is
/// missing in a column that its dataset lacks.
#[derive(Deserialize, JsonSchema)]
pub struct Stack {
    /// The other datasets, in order.
    #[serde(alias = "dataset")]
    datasets: OneOrMany<Spanned<String>>,
    /// A new column, for the file or table that each row comes from.
    source: Option<Spanned<String>>,
}

impl Step for Stack {
    const NAME: &'static str = "stack";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "id,name\n1,Ana\n",
        steps: "- stack: {datasets: [april]}",
        output: "id,name,town\n1,Ana,\n2,Luc,Pau\n",
        datasets: &[("april", "Name,id,town\nLuc,2,Pau\n")],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let others = Error::all(self.datasets.0.iter().map(|name| planning.reads(name)))?;
        let source = self.source;
        let schema =
            united([planning.schema].into_iter().chain(others.iter().map(|(_, schema)| schema)), source.as_ref())?;
        let planned = Planned::new(schema, move |rows, context| {
            let mut parts = vec![rows];
            for (dataset, _) in &others {
                parts.push(counted(context.read(dataset)?, &context));
            }
            let schema = united(parts.iter().map(Stream::schema), source.as_ref())?;
            stacked(parts, schema, source.map(|name| name.as_str().into()), &context)
        });
        Ok(planned.needs_all_rows())
    }
}

fn united<'a>(schemas: impl Iterator<Item = &'a Schema>, source: Option<&Spanned<String>>) -> Result<Schema> {
    let mut all = Schema::default();
    for schema in schemas {
        let new = schema.names().map(|name| spelling(name, schema, &all).clone());
        all = all.with(new).with_open(all.is_open() || schema.is_open());
    }
    match source {
        Some(name) if all.contains(name) => {
            Err(Error::new(format!("there is already a column `{}`", name.value)).at(&name.span))
        }
        _ => Ok(all.with(source.map(|name| name.as_str()))),
    }
}

/// The column of `all` that `name` stands for, unless another of its `own` table could be meant too.
fn spelling<'a>(name: &'a Name, own: &Schema, all: &'a Schema) -> &'a Name {
    all.find(name).filter(|known| own.find(known) == Some(name)).unwrap_or(name)
}

fn counted(rows: Stream, context: &StepContext) -> Stream {
    let schema = rows.schema().clone();
    let context = context.clone();
    rows.map(schema, move |batch| {
        context.added("stacked", batch.len());
        Ok(batch)
    })
}

/// Each row keeps its file and line, so all the batches share one list of sources.
fn stacked(parts: Vec<Stream>, schema: Schema, source: Option<Name>, context: &StepContext) -> Result<Stream> {
    let mut sources = Vec::new();
    let mut placed = Vec::new();
    for part in parts {
        let first_source = sources.len();
        let part = Spool::look_ahead(&context.catalog().home, part, |batch| {
            sources.extend(batch.sources().iter().cloned());
            !batch.sources().is_empty()
        })?;
        // Rows that a step made up have no source, and must not take the next dataset's.
        sources.resize(sources.len().max(first_source + 1), String::new());
        placed.push((part, first_source));
    }
    let sources = Sources::from(sources);
    let all = schema.clone();
    let tasks = placed.into_iter().flat_map(move |(part, first_source)| {
        let names: Vec<Name> = part.schema().names().map(|name| spelling(name, part.schema(), &all).clone()).collect();
        let own = part.schema().clone();
        let sources = sources.clone();
        let source = source.clone();
        let columns = all.clone();
        let aligned = part.map(all.clone(), move |batch| {
            let batch = batch.select(&own);
            let origins =
                batch.origins().iter().map(|origin| Origin::new(first_source + origin.source(), origin.line()));
            let cells = batch.columns().map(|(_, column)| column.clone());
            let batch = Batch::new(sources.clone(), origins.collect()).with_columns(names.iter().cloned().zip(cells));
            let origin_names = |name| (name, (0..batch.len()).map(|row| batch.source(row)).collect::<Column>());
            let added = source.clone().map(origin_names);
            Ok(batch.with_columns(added).select(&columns))
        });
        aligned.into_tasks()
    });
    Ok(Stream::new(schema, tasks))
}
