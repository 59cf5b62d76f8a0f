//! Steps that copy, rename and drop columns.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Declaration, Example, Planned, Planning, Selection, Step};
use crate::config::{Node, OneOrMany, Pairs, Spanned};
use crate::error::{Diagnostic, Error, Result};
use crate::table::{Column, Name, Schema, Stream, Value};

pub const STEPS: &[Declaration] =
    &[Declaration::of::<Map>(), Declaration::of::<Rename>(), Declaration::of::<Delete>(), Declaration::of::<Pause>()];

/// Copies columns, in order: `new: old`. With `new: [a, b]`, gathers them in a list.
#[derive(Deserialize, JsonSchema)]
struct Map(#[schemars(with = "Pairs<OneOrMany<String>>")] Pairs<Node>);

impl Step for Map {
    const NAME: &'static str = "map";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "born,married\nMorel,Vasseur\n",
        steps: "- map: {name: born, names: [born, married]}",
        output: "born,married,name,names\nMorel,Vasseur,Morel,\"['Morel', 'Vasseur']\"\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let mut schema = planning.schema.clone();
        let copies = Error::all(self.0.0.iter().map(|(new, old)| {
            let sources = old.read::<OneOrMany<Spanned<String>>>()?.0;
            let sources = Error::all(sources.iter().map(|name| name.check(|name| schema.resolve(name))));
            schema.add(new.as_str());
            Ok((Name::from(new.as_str()), sources?, old.items().is_some()))
        }))?;
        Ok(Planned::row_wise(schema, move |mut batch, _| {
            for (new, sources, gathers) in &copies {
                let sources: Vec<&Column> = sources.iter().map(|name| batch.column(name)).collect::<Result<_>>()?;
                let column = match sources[..] {
                    [source] if !gathers => source.clone(),
                    _ => (0..batch.len())
                        .map(|row| Value::list(sources.iter().map(|source| source.value(row))))
                        .collect(),
                };
                batch.set(new.clone(), column);
            }
            Ok(batch)
        }))
    }
}

/// Renames columns all at once: `new: old`. An absent `old` is passed over.
#[derive(Deserialize, JsonSchema)]
struct Rename(Pairs<Spanned<String>>);

impl Step for Rename {
    const NAME: &'static str = "rename";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "Nom,town\nRoy,Lyon\n",
        steps: "- rename: {surname: Nom}",
        output: "surname,town\nRoy,Lyon\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let incoming = planning.schema;
        let mut renames: Vec<(Name, Name)> = incoming.names().map(|name| (name.clone(), name.clone())).collect();
        for (new, old) in &self.0.0 {
            if let Some(at) = incoming.find(old).and_then(|name| incoming.position(name)) {
                renames[at].1 = new.as_str().into();
            } else if incoming.contains(new) {
                let message = format!("there is no column `{}` to rename; write `new: old`", old.value);
                planning.warnings.push(Diagnostic::warning(message, &old.span));
            } else if let Some(near) = crate::error::closest(old, incoming.names().map(|name| &**name)) {
                let message = format!("there is no column `{}` to rename; did you mean `{near}`?", old.value);
                planning.warnings.push(Diagnostic::warning(message, &old.span));
            }
        }
        if let Some((new, _)) =
            self.0.0.iter().find(|(new, _)| renames.iter().filter(|(_, name)| **name == ***new).count() > 1)
        {
            let hint = "delete the other one first, or use `map` to overwrite it";
            return Err(Error::new(format!("two columns would be named `{}`", new.value)).at(&new.span).hint(hint));
        }
        let schema = Schema::new(renames.iter().map(|(_, new)| new.clone())).with_open(incoming.is_open());
        Ok(Planned::row_wise(schema, move |batch, _| {
            let columns = renames.iter().map(|(old, new)| Ok((new.clone(), batch.column(old)?.clone())));
            Ok(batch.without_columns().with_columns(columns.collect::<Result<Vec<_>>>()?))
        }))
    }
}

/// Drops columns.
#[derive(Deserialize, JsonSchema)]
struct Delete {
    /// The columns: a list of names, or a regular expression.
    select: Selection,
}

impl Step for Delete {
    const NAME: &'static str = "delete";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "id,tmp_a,tmp_b\n1,x,y\n",
        steps: "- delete: {select: tmp_.*}",
        output: "id\n1\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let mut schema = planning.schema.clone();
        if matches!(self.select, Selection::All) {
            return Err(Error::new("`select` is missing").hint("name the columns to delete"));
        }
        let mut warnings = Vec::new();
        let dropped = self.select.resolve(&schema, &mut warnings)?;
        // Clearing away working columns that may not be there is what a pattern is for.
        if !dropped.is_empty() {
            planning.warnings.append(&mut warnings);
        }
        schema.retain(|name| !dropped.contains(name));
        Ok(Planned::row_wise(schema, |batch, _| Ok(batch)))
    }
}

/// Ends the recipe here. A recipe that called this one goes on; otherwise nothing is written.
#[derive(Deserialize, JsonSchema)]
pub struct Pause {
    /// The columns to keep: a list of names, or a regular expression. All, by default.
    #[serde(default)]
    select: Selection,
    /// How many rows to keep. All, by default.
    head: Option<usize>,
}

impl Step for Pause {
    const NAME: &'static str = "pause";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "id,note,town\n1,x,Gap\n2,y,Pau\n",
        steps: "- pause: {select: [id, note], head: 1}\n- delete: {select: [note]}",
        output: "id,note\n1,x\n",
        datasets: &[],
    }];

    /// The planner leaves out the steps that follow.
    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let schema = self.select.schema(planning.schema, &mut planning.warnings)?;
        let Some(mut room) = self.head else { return Ok(Planned::row_wise(schema, |batch, _| Ok(batch))) };
        let planned = Planned::new(schema.clone(), move |rows, context| {
            let first = rows.select(schema.clone()).batches().map(move |batch| {
                let batch = batch?;
                let kept = room.min(batch.len());
                room -= kept;
                context.removed("past `head`", batch.len() - kept);
                Ok(batch.slice(0..kept))
            });
            Ok(Stream::from_batches(schema, first))
        });
        Ok(planned.needs_all_rows())
    }
}
