//! What an index must know of its columns before the first row. Left to itself, a cluster goes by
//! the first value: a score of 0 would make integers of all the others.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::error::Result;
use crate::format::Spool;
use crate::search::{ID, guess};
use crate::state::Home;
use crate::table::{Cell, Column, Name, Stream, Value};

/// A type that JSON lacks. A column that has no other gets it back on reading.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lost {
    Date,
    DateTime,
    Time,
    Decimal,
    Tuple,
}

pub type LostTypes = BTreeMap<Name, Lost>;

impl Lost {
    fn of(cell: Cell) -> Option<Lost> {
        match cell {
            Cell::Other(Value::Date(_)) => Some(Lost::Date),
            Cell::Other(Value::DateTime(_)) => Some(Lost::DateTime),
            Cell::Other(Value::Time(_)) => Some(Lost::Time),
            Cell::Other(Value::Decimal(_)) => Some(Lost::Decimal),
            Cell::Other(Value::Tuple(_)) => Some(Lost::Tuple),
            _ => None,
        }
    }

    /// `None` if the value is not one that this type would have written.
    pub fn restore(self, value: &Value) -> Option<Value> {
        let text = value.as_str().unwrap_or_default();
        let restored = match self {
            Lost::Tuple => return value.items().map(|items| Value::Tuple(items.into())),
            Lost::Date => Value::Date(text.parse().ok()?),
            Lost::DateTime => Value::DateTime(text.parse().ok()?),
            Lost::Time => Value::Time(text.parse().ok()?),
            Lost::Decimal if text.contains(['e', 'E']) => return None,
            Lost::Decimal => text.parse::<bigdecimal::BigDecimal>().ok()?.into(),
        };
        (restored.to_string() == text || self == Lost::DateTime).then_some(restored)
    }
}

#[derive(Default)]
pub struct Columns {
    /// The mapping of each column that holds plain values, as the embedded index would guess it.
    pub fields: Map<String, Json>,
    pub lost: LostTypes,
}

/// What has been seen of one column.
#[derive(Default)]
struct Seen {
    /// The batches' values that changed the guess.
    witnesses: Vec<Value>,
    field: Json,
    /// `Some(None)` once its values differ in type, or have one of JSON's.
    lost: Option<Option<Lost>>,
    has_maps: bool,
}

impl Seen {
    fn add(&mut self, column: &Column, detects_dates: bool) {
        let mut leaves = Vec::new();
        for cell in column.cells().filter(|cell| !cell.is_blank()) {
            self.lost = Some(Lost::of(cell).filter(|lost| self.lost.is_none_or(|known| known == Some(*lost))));
            flatten(cell, &mut leaves);
        }
        self.has_maps |= leaves.iter().any(|leaf| matches!(leaf, Cell::Other(Value::Map(_))));
        let field = guess(self.witnesses.iter().map(Cell::from).chain(leaves.iter().copied()), detects_dates);
        if !leaves.is_empty() && field != self.field {
            self.witnesses.extend(leaves.into_iter().map(Cell::to_value));
            self.field = field;
        }
    }

    /// No later value can change anything.
    fn is_settled(&self) -> bool {
        self.lost == Some(None) && (self.has_maps || self.field["type"] == "text" || self.field["type"] == "keyword")
    }
}

fn flatten<'a>(cell: Cell<'a>, leaves: &mut Vec<Cell<'a>>) {
    match cell {
        Cell::Other(Value::List(items) | Value::Tuple(items)) => {
            items.iter().for_each(|item| flatten(item.into(), leaves))
        }
        _ => leaves.extend(Some(cell).filter(|cell| !cell.is_blank())),
    }
}

impl Columns {
    /// Also gives the rows back.
    pub fn learn(home: &Home, rows: Stream, definition: &Json) -> Result<(Columns, Stream)> {
        let detects_dates = definition["mappings"]["date_detection"] != false;
        let names = rows.schema().names().filter(|name| &***name != ID);
        let mut seen: IndexMap<Name, Seen> = names.map(|name| (name.clone(), Seen::default())).collect();
        let rows = Spool::look_ahead(home, rows, |batch| {
            for (name, seen) in seen.iter_mut().filter(|(_, seen)| !seen.is_settled()) {
                batch.get(name).inspect(|column| seen.add(column, detects_dates));
            }
            seen.values().all(Seen::is_settled)
        })?;
        let lost = seen.iter().filter_map(|(name, seen)| Some((name.clone(), seen.lost??))).collect();
        let plain = seen.into_iter().filter(|(_, seen)| !seen.has_maps && !seen.field.is_null());
        Ok((Columns { fields: plain.map(|(name, seen)| (name.to_string(), seen.field)).collect(), lost }, rows))
    }
}
