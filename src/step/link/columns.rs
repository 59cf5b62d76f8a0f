//! Columns and fields as a recipe names them.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use crate::config::{OneOrMany, Spanned, from_node};
use crate::error::{Error, Result};
use crate::link::propose::{Hint, IdColumns};
use crate::link::rules::ColumnPairs;
use crate::link::{Comparison, Role};
use crate::table::Schema;

/// In a name that no column has, these stand between columns that are joined, and between alternatives.
const JOINED: char = '+';
const ANY: char = '|';

/// Lists of columns; a lone column is a list of one.
pub type Keys = OneOrMany<OneOrMany<Columns>>;

/// A column's name, or what is known of a field.
#[derive(JsonSchema)]
#[schemars(untagged, inline)]
pub enum Columns {
    Name(Spanned<String>),
    Field(Box<FieldOptions>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct FieldOptions {
    /// One column, or several to be joined.
    left: OneOrMany<Spanned<String>>,
    /// The same in the other table, or in the second source.
    right: Option<OneOrMany<Spanned<String>>>,
    /// The same in the third source and each later one.
    #[serde(default)]
    others: Vec<OneOrMany<Spanned<String>>>,
    role: Option<Role>,
    /// Replaces the role's own comparison.
    compare: Option<Comparison>,
    /// Each column, and each item of a list in a cell, is a value of its own. Any of them may agree.
    #[serde(default)]
    any: bool,
    /// For an age that comes with no date, the year in which it was noted.
    noted_in: Option<u32>,
    label: Option<String>,
}

impl<'de> Deserialize<'de> for Columns {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Columns, D::Error> {
        from_node(
            input,
            |node| if node.is_map() { node.read().map(Columns::Field) } else { node.read().map(Columns::Name) },
        )
    }
}

fn resolve(names: &[Spanned<String>], schema: &Schema) -> Result<Vec<String>> {
    let columns = |name: &str| match schema.resolve(name) {
        Err(_) if name.contains([JOINED, ANY]) => {
            Error::all(name.split([JOINED, ANY]).map(|part| schema.resolve(part.trim())))
        }
        found => found.map(|name| vec![name]),
    };
    let found = Error::all(names.iter().map(|name| name.check(|name| columns(name))))?;
    Ok(found.concat().iter().map(ToString::to_string).collect())
}

impl Columns {
    fn sides(&self) -> (&[Spanned<String>], Option<&[Spanned<String>]>) {
        match self {
            Columns::Name(name) => (std::slice::from_ref(name), None),
            Columns::Field(field) => (&field.left.0, field.right.as_ref().map(|right| &right.0[..])),
        }
    }

    /// The right columns are named as the left, unless they are given.
    fn on_both_sides(&self, [left, right]: [&Schema; 2]) -> Result<ColumnPairs> {
        let (ours, theirs) = self.sides();
        Ok([resolve(ours, left)?, resolve(theirs.unwrap_or(ours), right)?])
    }

    /// `sources` has two schemas at least.
    pub fn hint(&self, sources: &[&Schema]) -> Result<Hint> {
        let (ours, theirs) = self.sides();
        let theirs = theirs.unwrap_or_default();
        let has_alternatives = |names: &[Spanned<String>], schema: &Schema| {
            names.iter().any(|name| name.contains(ANY) && schema.find(name).is_none())
        };
        let hint = Hint {
            left: resolve(ours, sources[0])?,
            right: resolve(theirs, sources[1])?,
            any: has_alternatives(ours, sources[0]) || has_alternatives(theirs, sources[1]),
            ..Hint::default()
        };
        match self {
            _ if ours.is_empty() && sources.len() == 2 => Err(Error::new("a field needs a `left` column")),
            Columns::Name(_) => Ok(hint),
            Columns::Field(field) if field.others.len() + 2 > sources.len() => {
                Err(Error::new("`others` has more entries than there are sources after the second"))
            }
            Columns::Field(field) => Ok(Hint {
                others: Error::all(
                    field.others.iter().zip(&sources[2..]).map(|(names, schema)| resolve(&names.0, schema)),
                )?,
                label: field.label.clone(),
                role: field.role,
                compare: field.compare,
                any: field.any || hint.any,
                noted_in: field.noted_in,
                ..hint
            }),
        }
    }

    /// A lone name need be in one table only.
    pub fn as_ids(&self, schemas: [&Schema; 2]) -> Result<IdColumns> {
        let (ours, theirs) = self.sides();
        match (resolve(ours, schemas[0]), resolve(theirs.unwrap_or(ours), schemas[1])) {
            (Err(error), Err(_)) => Err(error),
            (Err(error), _) | (_, Err(error)) if theirs.is_some() => Err(error),
            (left, right) => {
                Ok(IdColumns { left: left.unwrap_or_default().pop(), right: right.unwrap_or_default().pop() })
            }
        }
    }
}

pub fn keys(keys: &Keys, schemas: [&Schema; 2]) -> Result<Vec<ColumnPairs>> {
    Error::all(keys.0.iter().filter(|key| !key.0.is_empty()).map(|key| {
        let columns = Error::all(key.0.iter().map(|columns| columns.on_both_sides(schemas)))?;
        Ok([0, 1].map(|side| columns.iter().flat_map(|both| both[side].clone()).collect()))
    }))
}
