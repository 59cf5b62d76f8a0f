//! The tables that `dedupe` works on: its input, and any further datasets.

use super::room::Room;
use crate::config::{Node, Spanned};
use crate::connector::Dataset;
use crate::error::{Error, Result};
use crate::link::Rows;
use crate::step::{Planning, StepContext};
use crate::table::{Schema, Stream};

pub const SOURCE: &str = "match_source";
/// A cluster keeps a bit for each.
pub const MOST_SOURCES: usize = 64;

pub struct Sources {
    input: Schema,
    others: Vec<(Dataset, Schema)>,
    names: Option<Vec<String>>,
    distinct: Vec<Spanned<String>>,
}

/// The dataset that the running recipe has under `key`, which is `input` or `output`.
pub fn recipe_dataset(key: &str, context: &StepContext) -> Option<String> {
    let recipe = context.catalog().config.declared("recipe", &Spanned::from(context.run.recipe.as_str())).ok()?;
    let declared = recipe.value.get(key)?;
    Node::read::<String>(declared.get("dataset").unwrap_or(declared)).ok()
}

impl Sources {
    pub fn plan(
        datasets: &[Spanned<String>],
        names: Option<&Spanned<Vec<String>>>,
        distinct: &[Spanned<String>],
        planning: &mut Planning,
    ) -> Result<Sources> {
        if datasets.len() >= MOST_SOURCES {
            return Err(Error::new(format!("`dedupe` takes {MOST_SOURCES} sources at most")));
        }
        if let Some(names) = names.filter(|names| names.value.len() != datasets.len() + 1) {
            return Err(
                Error::new("`source_names` needs a name for the input, and one for each dataset").at(&names.span)
            );
        }
        if let ([first, ..], []) = (distinct, datasets) {
            return Err(Error::new("`distinct` needs several sources").at(&first.span));
        }
        Ok(Sources {
            input: planning.schema.clone(),
            others: Error::all(datasets.iter().map(|name| planning.reads(name)))?,
            names: names.map(|names| names.value.clone()),
            distinct: distinct.to_vec(),
        })
    }

    pub fn are_several(&self) -> bool {
        !self.others.is_empty()
    }

    /// Those of the fields' sources. One table is on both sides.
    pub fn schemas(&self) -> Vec<&Schema> {
        let others = self.others.iter().map(|(_, schema)| schema);
        [&self.input].into_iter().chain(others).chain((!self.are_several()).then_some(&self.input)).collect()
    }

    /// The columns of all.
    pub fn schema(&self) -> Schema {
        let with =
            |all: Schema, more: &Schema| all.with(more.names().cloned()).with_open(all.is_open() || more.is_open());
        self.schemas().into_iter().fold(Schema::default(), with)
    }

    /// All the rows, and the numbers of the sources that were declared free of duplicates.
    pub fn read(&self, input: Stream, context: &StepContext) -> Result<(Rows, Vec<usize>)> {
        let mut room = Room::new(context)?;
        let mut tables = vec![room.read_input(input, context)?];
        if !self.are_several() {
            return Ok((tables.remove(0), Vec::new()));
        }
        for (dataset, _) in &self.others {
            tables.push(room.read_dataset(dataset, context)?);
        }
        context.added("rows of other sources", tables[1..].iter().map(Rows::len).sum());
        let of_input = recipe_dataset("input", context).unwrap_or_else(|| "input".to_owned());
        let own = [of_input].into_iter().chain(self.others.iter().map(|(dataset, _)| dataset.name.clone()));
        let names: Vec<String> = self.names.clone().unwrap_or_else(|| own.collect());
        if let Some(at) = (1..names.len()).find(|&at| names[..at].contains(&names[at])) {
            let error = Error::new(format!("two sources are named `{}`", names[at]));
            return Err(error.hint("the recipe's input is the first source, so `datasets` lists only the others"));
        }
        let number = |name: &str| {
            names.iter().position(|known| known == name).ok_or_else(|| Error::unknown("source", name, &names))
        };
        let distinct = Error::all(self.distinct.iter().map(|name| name.check(|name| number(name))))?;
        Ok((Rows::stacked(names.into_iter().zip(tables).collect()), distinct))
    }
}
