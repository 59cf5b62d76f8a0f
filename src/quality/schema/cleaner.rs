//! Cleaners. Each gives a column's cleaned value, and null for what it cannot read.

use indexmap::IndexMap;
use serde::Deserialize;

use super::declaration::named;
use crate::config::{Node, Spanned};
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::quality::options::{keys_of, read_among, read_part, refuse};
use crate::quality::parser::{Kind, Leniency, Parser};
use crate::quality::sanitise::Sanitise;
use crate::table::{Batch, Cell, Column, ColumnBuilder, Name, Value};

#[derive(Deserialize)]
struct Common {
    alias: Option<Spanned<String>>,
}

#[derive(Clone, Deserialize)]
pub struct Sanitiser {
    sanitise: Option<Sanitise>,
    sanitise_join_char: Option<String>,
}

impl Sanitiser {
    fn write(&self, text: &str, out: &mut String) {
        self.sanitise.unwrap_or_default().write(text, self.sanitise_join_char.as_deref().unwrap_or("_"), out);
    }
}

#[derive(Deserialize)]
struct EnumOptions {
    enum_map: IndexMap<String, Value>,
    invalid_value: Option<Value>,
    null_value: Option<Value>,
}

#[derive(Deserialize)]
struct IdOptions {
    prefix: Option<String>,
    prefix_column: Option<Spanned<String>>,
    separator: Option<String>,
}

#[derive(Deserialize)]
struct CustomOptions {
    #[serde(alias = "expression")]
    function: Spanned<String>,
}

pub enum Cleaner {
    Text(Sanitiser),
    Typed(Parser),
    Enum { sanitiser: Sanitiser, values: foldhash::HashMap<String, Value>, invalid: Value, null: Value },
    Id { sanitiser: Sanitiser, prefix: Option<String>, column: Option<Spanned<String>>, separator: String },
}

pub enum Cleaning {
    Builtin(Box<Cleaner>),
    Custom(Expr),
}

const NAMES: [&str; 15] = [
    "string",
    "sanitised_string",
    "float",
    "number",
    "integer",
    "int",
    "decimal",
    "boolean",
    "date",
    "datetime",
    "time",
    "duration",
    "enum",
    "id",
    "custom",
];

impl Cleaning {
    /// Also gives the cleaner's alias.
    pub fn read(node: &Node) -> Result<(Cleaning, Option<Spanned<String>>)> {
        let (name, node) = named(node)?;
        if !NAMES.contains(&name.as_str()) {
            return Err(Error::unknown("cleaner", &name, NAMES).at(&name.span));
        }
        let textual = [keys_of::<Common>(), keys_of::<Sanitiser>()];
        let cleaner = match name.as_str() {
            "string" => Cleaner::Text(read_among(&node, &textual[..1])?),
            "sanitised_string" => {
                let given: Sanitiser = read_among(&node, &textual[..1])?;
                Cleaner::Text(Sanitiser { sanitise: given.sanitise.or(Some(Sanitise::Full)), ..given })
            }
            "enum" => enumeration(&node, read_among(&node, &textual)?, read_part(&node)?)?,
            "id" => {
                let IdOptions { prefix, prefix_column, separator } = read_among(&node, &textual)?;
                if prefix.is_some() && prefix_column.is_some() {
                    return Err(refuse(&node, "prefix_column", "cannot go with `prefix`"));
                }
                Cleaner::Id {
                    sanitiser: read_part(&node)?,
                    prefix,
                    column: prefix_column,
                    separator: separator.unwrap_or_else(|| "::".to_owned()),
                }
            }
            "custom" => {
                let CustomOptions { function } = read_among(&node, &textual[..1])?;
                return Ok((Cleaning::Custom(Expr::parse(&function)?), read_part::<Common>(&node)?.alias));
            }
            kind => {
                let kind: Kind = Node::from(&serde_json::Value::from(kind)).read()?;
                read_among::<Common>(&node, &[kind.keys()])?;
                Cleaner::Typed(Parser::read(kind, &node, Leniency::Cleaning)?)
            }
        };
        Ok((Cleaning::Builtin(Box::new(cleaner)), read_part::<Common>(&node)?.alias))
    }
}

fn enumeration(node: &Node, options: EnumOptions, sanitiser: Sanitiser) -> Result<Cleaner> {
    let mut values = foldhash::HashMap::default();
    for (text, value) in options.enum_map {
        let mut key = String::new();
        sanitiser.write(&text, &mut key);
        if values.insert(key, value.clone()).is_some_and(|other| other != value) {
            return Err(refuse(node, "enum_map", format!("gives `{text}` two values, once sanitised")));
        }
    }
    // Written as null, it is null.
    let or = |key, given: Option<Value>, usual: &str| {
        given.unwrap_or_else(|| node.get(key).map_or(usual.into(), |_| Value::Null))
    };
    let (invalid, null) =
        (or("invalid_value", options.invalid_value, "INVALID_DATA"), or("null_value", options.null_value, "NO_DATA"));
    // With no word of its own, a null is one more value that the map lacks.
    Ok(Cleaner::Enum { null: if null.is_missing() { invalid.clone() } else { null }, sanitiser, values, invalid })
}

impl Cleaner {
    /// The other column that it reads.
    pub fn prefix_column(&self) -> Option<&Spanned<String>> {
        if let Cleaner::Id { column, .. } = self { column.as_ref() } else { None }
    }

    /// The cleaned column, and the filled cells that it could not read.
    pub fn clean(&self, rows: &Batch, source: &Name, prefixes: Option<&Name>) -> Result<(Column, Vec<u32>)> {
        let (cells, prefixes) = (rows.column(source)?, prefixes.map(|name| rows.column(name)).transpose()?);
        let (mut cleaned, mut unreadable, mut key) =
            (ColumnBuilder::with_capacity(rows.len()), Vec::new(), String::new());
        for (row, cell) in cells.cells().enumerate() {
            match (self, cell) {
                (Cleaner::Enum { null, .. }, Cell::Null) => cleaned.push_cell(null.into()),
                (_, Cell::Null) => cleaned.push_null(),
                (Cleaner::Text(sanitiser), _) => cleaned.push_with(|out| sanitiser.write(&cell.to_text(), out)),
                (Cleaner::Typed(parser), _) => {
                    let value = parser.parse(cell);
                    unreadable.extend((value.is_none() && !cell.to_text().trim().is_empty()).then_some(row as u32));
                    cleaned.push(value.into());
                }
                (Cleaner::Enum { sanitiser, values, invalid, .. }, _) => {
                    key.clear();
                    sanitiser.write(&cell.to_text(), &mut key);
                    unreadable.extend((!values.contains_key(&key)).then_some(row as u32));
                    cleaned.push_cell(values.get(&key).unwrap_or(invalid).into());
                }
                (Cleaner::Id { sanitiser, prefix, separator, .. }, _) => {
                    let (text, of_row) = (cell.to_text(), prefixes.map(|prefixes| prefixes.text(row)));
                    let prefix = of_row.as_deref().or(prefix.as_deref()).map(str::trim);
                    let bare = prefix
                        .and_then(|prefix| text.strip_prefix(prefix)?.strip_prefix(separator.as_str()))
                        .unwrap_or(&text);
                    key.clear();
                    sanitiser.write(bare, &mut key);
                    match prefix {
                        _ if key.trim().is_empty() => cleaned.push_null(),
                        Some("") if prefixes.is_some() => {
                            unreadable.push(row as u32);
                            cleaned.push_null();
                        }
                        Some(prefix) => cleaned.push_with(|out| out.extend([prefix, separator, &key])),
                        None => cleaned.push_str(&key),
                    }
                }
            }
        }
        Ok((cleaned.finish(), unreadable))
    }
}
