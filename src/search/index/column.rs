//! A stored column: its distinct values, and for each row the number of its value.

use indexmap::IndexSet;
use tantivy::directory::OwnedBytes;

use super::part::{Numbers, Part, Section, bytes_of};
use crate::error::{Context, Result};
use crate::format::StoredValue;
use crate::search::Dictionary;
use crate::table::{Batch, Cell, ColumnBuilder, Value};

/// Starts a value that is not text: no UTF-8 holds this byte.
const TYPED: u8 = 0xff;

/// A column on its way to disk. Value 0 is the blank.
pub struct Encoded {
    pub codes: Vec<u32>,
    values: Dictionary,
    /// The values that are not text, by number.
    typed: foldhash::HashMap<u32, Value>,
}

impl Encoded {
    pub fn new(name: &str, batches: &[Batch]) -> Result<Encoded> {
        let (mut values, mut typed) = (Dictionary::new(), foldhash::HashMap::default());
        let (mut codes, mut bytes) = (Vec::with_capacity(batches.iter().map(Batch::len).sum()), Vec::new());
        values.add(b"");
        for batch in batches {
            let end = codes.len() + batch.len();
            for cell in batch.get(name).iter().flat_map(|column| column.cells()) {
                codes.push(match cell {
                    Cell::Null => 0,
                    Cell::Text(text) => values.add(text.as_bytes()),
                    Cell::Other(value) => {
                        bytes.clear();
                        bytes.push(TYPED);
                        rmp_serde::encode::write(&mut bytes, &StoredValue::from(value)).context(name)?;
                        let code = values.add(&bytes);
                        typed.entry(code).or_insert_with(|| value.clone());
                        code
                    }
                });
            }
            codes.resize(end, 0);
        }
        Ok(Encoded { codes, values: values.close(), typed })
    }

    /// The distinct values, in the order of their numbers.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Cell<'_>> + Clone {
        (0..self.values.len() as u32).map(|code| match std::str::from_utf8(self.values.get(code)) {
            Ok(text) => Cell::Text(text),
            Err(_) => self.typed.get(&code).map_or(Cell::Null, Cell::Other),
        })
    }

    /// The paths below the column at which it has values: `""`, and `.key` for each key of its maps.
    pub fn paths(&self) -> IndexSet<String> {
        fn collect(value: &Value, path: &str, paths: &mut IndexSet<String>) {
            match value {
                Value::Map(entries) => {
                    entries.iter().for_each(|(key, inner)| collect(inner, &format!("{path}.{key}"), paths))
                }
                Value::List(items) | Value::Tuple(items) => items.iter().for_each(|item| collect(item, path, paths)),
                _ if paths.contains(path) => {}
                _ => _ = paths.insert(path.to_owned()),
            }
        }
        let mut paths = IndexSet::from([String::new()]);
        self.typed.values().for_each(|value| collect(value, "", &mut paths));
        paths.sort();
        paths
    }

    pub fn sections(&self) -> Vec<(Section, Vec<u8>)> {
        let (codes, bounds) = (bytes_of(&self.codes), bytes_of(&self.values.bounds));
        vec![(Section::Codes, codes), (Section::Bounds, bounds), (Section::Values, self.values.bytes.clone())]
    }
}

/// What a cell holds at `path`, through any lists, and without blanks.
#[inline]
pub fn leaves<'a>(cell: Cell<'a>, path: &str) -> impl Iterator<Item = Cell<'a>> + Clone + use<'a> {
    let (plain, nested) = match cell {
        Cell::Other(Value::List(_) | Value::Tuple(_) | Value::Map(_)) => (None, nested_leaves(cell, path)),
        _ => (Some(cell).filter(|cell| path.is_empty() && !cell.is_blank()), Vec::new()),
    };
    plain.into_iter().chain(nested)
}

fn nested_leaves<'a>(cell: Cell<'a>, path: &str) -> Vec<Cell<'a>> {
    match cell {
        Cell::Other(Value::List(items) | Value::Tuple(items)) => {
            items.iter().flat_map(|item| leaves(item.into(), path)).collect()
        }
        Cell::Other(Value::Map(entries)) => {
            let below = |key: &Value| path.strip_prefix('.')?.strip_prefix(&*Cell::from(key).to_text());
            entries.iter().filter_map(|(key, inner)| Some(leaves(inner.into(), below(key)?))).flatten().collect()
        }
        _ => Vec::new(),
    }
}

/// A column on disk.
pub struct Stored {
    pub codes: Numbers,
    bounds: Numbers,
    values: OwnedBytes,
}

impl Stored {
    pub fn open(part: &Part, group: usize) -> Result<Stored> {
        let (codes, bounds) = (part.numbers(group, Section::Codes)?, part.numbers(group, Section::Bounds)?);
        Ok(Stored { codes, bounds, values: part.bytes(group, Section::Values)? })
    }

    /// Empty for a blank, and equal for equal cells.
    pub fn bytes(&self, row: u32) -> &[u8] {
        &self.values[self.bounds.range(self.codes.get(row))]
    }

    pub fn copy(&self, row: u32, to: &mut ColumnBuilder) -> Result<()> {
        const DAMAGED: &str = "the index is damaged";
        match self.bytes(row) {
            [] => to.push_null(),
            [TYPED, value @ ..] => to.push(rmp_serde::from_slice::<StoredValue>(value).context(DAMAGED)?.restore()),
            text => to.push_str(std::str::from_utf8(text).context(DAMAGED)?),
        }
        Ok(())
    }
}
