//! What a column holds, as far as a database needs to know, and how to learn it from the rows.

use crate::error::Result;
use crate::format::Spool;
use crate::journal::Journal;
use crate::state::Home;
use crate::table::{Batch, Column, Name, Schema, Stream, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// No value at all.
    Null,
    Bool,
    Int,
    /// An integer that a float would round.
    LargeInt,
    Float,
    Decimal,
    Date,
    DateTime,
    /// A column that knows its zone. Our datetimes stand for UTC in it.
    Instant,
    Time,
    Array(Box<Kind>),
    Json,
    Text,
}

/// A column of a table or a query.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: Name,
    pub kind: Kind,
    /// Its type, in the database's own words.
    pub declared: String,
}

impl Kind {
    fn of(value: &Value) -> Kind {
        match value {
            Value::Null => Kind::Null,
            Value::Float(number) if number.is_nan() => Kind::Null,
            Value::Bool(_) => Kind::Bool,
            Value::Int(number) if number.unsigned_abs() > 1 << f64::MANTISSA_DIGITS => Kind::LargeInt,
            Value::Int(_) => Kind::Int,
            Value::Float(_) => Kind::Float,
            Value::Decimal(_) => Kind::Decimal,
            Value::Text(_) => Kind::Text,
            Value::Date(_) => Kind::Date,
            Value::DateTime(_) => Kind::DateTime,
            Value::Time(_) => Kind::Time,
            Value::Map(_) => Kind::Json,
            Value::List(items) | Value::Tuple(items) => {
                let array_of = |item| match Kind::of(item) {
                    Kind::Array(_) | Kind::Json => Kind::Json,
                    scalar => Kind::Array(scalar.into()),
                };
                items.iter().map(array_of).fold(Kind::Array(Kind::Null.into()), Kind::join)
            }
        }
    }

    fn of_column(column: &Column) -> Kind {
        match column {
            Column::Text(text) if text.iter().any(|cell| cell.is_some()) => Kind::Text,
            Column::Text(_) => Kind::Null,
            Column::Values(values) => values.iter().map(Kind::of).fold(Kind::Null, Kind::join),
        }
    }

    /// The narrowest kind that holds both without loss, whatever the order in which values come.
    pub fn join(self, other: Kind) -> Kind {
        use Kind::*;
        match (self, other) {
            (Null, kind) | (kind, Null) => kind,
            (a, b) if a == b => a,
            (Int, wider @ (LargeInt | Float)) | (wider @ (LargeInt | Float), Int) => wider,
            (Int | LargeInt | Float | Decimal, Int | LargeInt | Float | Decimal) => Decimal,
            (Date, DateTime) | (DateTime, Date) => DateTime,
            (Instant, Date | DateTime) | (Date | DateTime, Instant) => Instant,
            (Array(a), Array(b)) => {
                let had_text = [&a, &b].iter().all(|kind| matches!(***kind, Text | Null));
                match a.join(*b) {
                    Text if !had_text => Json,
                    item => Array(item.into()),
                }
            }
            (Array(_) | Json, Array(_) | Json) => Json,
            _ => Text,
        }
    }
}

/// The kind of each column, and the same rows. Only text is sure to hold whatever follows,
/// so rows are set aside until every column has had some: a file's rows hardly wait.
pub fn learn(home: &Home, rows: Stream) -> Result<(Vec<Kind>, Stream)> {
    let mut kinds = vec![Kind::Null; rows.schema().len()];
    let rows = Spool::look_ahead(home, rows, |batch| {
        widen(&mut kinds, batch);
        kinds.iter().all(|kind| *kind == Kind::Text)
    })?;
    Ok((kinds, rows))
}

/// As [`learn`], but every row is computed and set aside first.
pub fn learn_all(home: &Home, rows: Stream, journal: &Journal) -> Result<(Vec<Kind>, Stream)> {
    let mut kinds = vec![Kind::Null; rows.schema().len()];
    let mut spool = Spool::new(home, rows.schema());
    spool.fill(rows, |batch| {
        widen(&mut kinds, batch);
        journal.check()
    })?;
    Ok((kinds, spool.into_stream()?))
}

fn widen(kinds: &mut [Kind], batch: &Batch) {
    for (kind, (_, column)) in kinds.iter_mut().zip(batch.columns()).filter(|(kind, _)| **kind != Kind::Text) {
        *kind = kind.clone().join(Kind::of_column(column));
    }
}

pub fn schema_of(fields: &[Field]) -> Schema {
    Schema::new(fields.iter().map(|field| field.name.clone()))
}
