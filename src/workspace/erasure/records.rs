//! The records in a row. A matched row has two, and the words of one never count with those of the other.

use std::borrow::Cow;
use std::sync::Arc;

use super::person::Person;
use crate::connector::decided::CLUSTER;
use crate::error::Result;
use crate::state::decisions::HIT;
use crate::step::link::entities::marks;
use crate::step::link::kept::Cleared;
use crate::table::{Batch, Column, Name, Stream, Value};

/// What matchbook adds that may quote a record, even another row's.
const QUOTING: [&str; 9] = [
    "candidate_id",
    "candidate_reason",
    "match_reason",
    "cluster_members",
    "previous_hit_id",
    "previous_first_row",
    "_reason",
    "_source",
    marks::CONTESTED,
];
/// What else it adds, by name and by the start of a name.
const ADDED: [&str; 9] = [
    "change",
    "change_reason",
    "previous_status",
    "cluster_size",
    "candidate_probability",
    "_line",
    "_rule",
    marks::SIZE,
    marks::PROBABILITY,
];
const ADDED_PREFIXES: [&str; 2] = ["match_", "validation_"];

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Left,
    Hit,
}

pub const SIDES: [Side; 2] = [Side::Left, Side::Hit];

impl Side {
    pub fn of(column: &str) -> Side {
        if column.starts_with(HIT) { Side::Hit } else { Side::Left }
    }
}

/// What a column holds.
#[derive(PartialEq)]
enum Content {
    Record(Side),
    /// It is often the id of one of the cluster's rows.
    ClusterId,
    Quoting,
    Other,
}

impl Content {
    fn of(column: &str) -> Content {
        match column {
            CLUSTER | marks::CLUSTER => Content::ClusterId,
            _ if QUOTING.contains(&column) => Content::Quoting,
            _ if ADDED.contains(&column) || ADDED_PREFIXES.iter().any(|prefix| column.starts_with(prefix)) => {
                Content::Other
            }
            _ => Content::Record(Side::of(column)),
        }
    }
}

pub fn record(batch: &Batch, row: usize, side: Side) -> impl Iterator<Item = (&Name, Cow<'_, str>)> {
    let columns = batch.columns().filter(move |(name, _)| Content::of(name) == Content::Record(side));
    columns.map(move |(name, column)| (name, column.text(row)))
}

pub fn cells(batch: &Batch, row: usize, side: Side) -> impl Iterator<Item = Cow<'_, str>> {
    record(batch, row, side).map(|(_, cell)| cell)
}

/// A record on one line, for whoever must confirm that it is the person's.
pub fn shown(cells: impl Iterator<Item = impl AsRef<str>>) -> String {
    const MOST_CHARACTERS: usize = 300;
    let filled: Vec<String> =
        cells.map(|cell| cell.as_ref().trim().to_owned()).filter(|cell| !cell.is_empty()).collect();
    filled.join(" · ").chars().take(MOST_CHARACTERS).collect()
}

/// What the rows of a table are.
#[derive(Clone, Copy, PartialEq)]
pub enum Rows {
    Records,
    /// Messages about cells, such as the rows on which a step failed.
    Messages,
}

impl Rows {
    /// The rows without the person.
    pub fn erase(self, person: &Person, batch: &Batch) -> Batch {
        let (Cleared { batch, is_erased }, _) = self.clear(person, batch);
        batch.filter(|row| !is_erased[row])
    }

    /// How each row that holds the person looks.
    pub fn find(self, person: &Arc<Person>, rows: Stream) -> Result<Vec<String>> {
        let person = person.clone();
        let found: Result<Vec<Vec<String>>> = rows.ordered(move |batch| Ok(self.clear(&person, &batch).1)).collect();
        Ok(found?.concat())
    }

    /// The person's own rows are to go. Someone else's row stays, without the person as its hit or in its messages.
    /// Also gives how each of them looked.
    pub fn clear(self, person: &Person, batch: &Batch) -> (Cleared, Vec<String>) {
        let is_named = |row, side| self == Rows::Records && person.is_named_by(cells(batch, row, side));
        let [is_own, is_hit] = SIDES.map(|side| (0..batch.len()).map(|row| is_named(row, side)).collect::<Vec<_>>());
        let seen = |row: usize| {
            let side = [(is_own[row], Side::Left), (is_hit[row], Side::Hit)].into_iter().find(|(is, _)| *is);
            side.map(|(_, side)| shown(cells(batch, row, side)))
        };
        let mut found: Vec<Option<String>> = (0..batch.len()).map(seen).collect();
        let mut erased = batch.clone();
        for (name, column) in batch.columns() {
            let content = if self == Rows::Messages { Content::Quoting } else { Content::of(name) };
            let replacement = |row: usize| match content {
                Content::Record(Side::Hit) => is_hit[row].then_some(Value::Null),
                Content::ClusterId => person.pseudonym(&column.text(row)).map(Value::from),
                Content::Quoting => person.redact(&column.text(row)).map(Value::from),
                _ => None,
            };
            let (rows, values): (Vec<u32>, Vec<Value>) =
                (0..batch.len()).filter_map(|row| Some((row as u32, replacement(row)?))).unzip();
            for &row in &rows {
                found[row as usize].get_or_insert_with(|| shown(std::iter::once(column.text(row as usize))));
            }
            if !rows.is_empty() {
                erased.set(name.clone(), column.with_cells(&rows, &values.into_iter().collect::<Column>()));
            }
        }
        (Cleared { batch: erased, is_erased: is_own }, found.into_iter().flatten().collect())
    }
}
