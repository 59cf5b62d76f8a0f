//! What statements need to know of the rows. Each thing is measured once, in one pass, whoever asks.

use super::columns::Columns;
use super::expression::Condition;
use crate::error::{Error, Result};
use crate::quality::distinct::{KeyCounter, KeyCounts};
use crate::quality::fingerprint::Fingerprint;
use crate::quality::repeats::Seen;
use crate::quality::statistics::Moments;
use crate::state::Home;
use crate::table::{Batch, Column, Name, TextColumn, Value};

pub type Frequencies = foldhash::HashMap<Value, u64>;

/// Each list is of what to measure; a statement keeps its rank there, and finds its reading at the same rank.
pub struct Measures {
    pub columns: Columns,
    /// Rows in which any column, or else every column, is not null.
    pub(super) filled: Vec<(Vec<Name>, bool)>,
    pub(super) conditions: Vec<Condition>,
    pub(super) keys: Vec<Vec<Name>>,
    /// Of one column's values, or of several columns' tuples.
    pub(super) frequencies: Vec<Vec<Name>>,
    pub(super) summaries: Vec<Name>,
}

/// The rank of `wanted`, which is added unless it is there.
pub(super) fn rank_of<T: PartialEq>(list: &mut Vec<T>, wanted: T) -> usize {
    list.iter().position(|known| *known == wanted).unwrap_or_else(|| {
        list.push(wanted);
        list.len() - 1
    })
}

#[derive(Default)]
pub struct Summary {
    pub count: u64,
    pub minimum: Option<Value>,
    pub maximum: Option<Value>,
    pub moments: Moments,
}

/// One batch's share of the [`Readings`].
pub struct Partial {
    rows: Batch,
    filled: Vec<u64>,
    conditions: Vec<u64>,
    keys: Vec<Vec<Fingerprint>>,
    frequencies: Vec<Vec<(Value, u64)>>,
    summaries: Vec<(Summary, Vec<f64>)>,
}

pub struct Readings {
    pub rows: u64,
    pub(super) filled: Vec<u64>,
    pub(super) conditions: Vec<u64>,
    /// Empty until [`Readings::finish`].
    pub(super) keys: Vec<KeyCounts>,
    counters: Vec<KeyCounter>,
    pub(super) frequencies: Vec<Frequencies>,
    pub(super) summaries: Vec<Summary>,
    /// The columns whose options forbid repeats: the first of `keys`.
    unique: Vec<(Name, Seen)>,
}

impl Measures {
    pub(super) fn new(columns: Columns) -> Measures {
        let keys = unique_columns(&columns).map(|name| vec![name]).collect();
        Measures {
            columns,
            filled: Vec::new(),
            conditions: Vec::new(),
            keys,
            frequencies: Vec::new(),
            summaries: Vec::new(),
        }
    }

    pub fn readings(&self, home: &Home) -> Readings {
        Readings {
            rows: 0,
            filled: vec![0; self.filled.len()],
            conditions: vec![0; self.conditions.len()],
            keys: Vec::new(),
            counters: self.keys.iter().map(|_| KeyCounter::one_of(self.keys.len(), home)).collect(),
            frequencies: vec![Frequencies::default(); self.frequencies.len()],
            summaries: self.summaries.iter().map(|_| Summary::default()).collect(),
            unique: unique_columns(&self.columns).map(|name| (name, Seen::new(home, Seen::BUDGET))).collect(),
        }
    }

    /// Runs on any core.
    pub fn take(&self, batch: &Batch) -> Result<Partial> {
        let typed = self.columns.parse(batch)?;
        let columns = |scope: &[Name]| -> Vec<&Column> { scope.iter().filter_map(|name| typed.get(name)).collect() };
        let rows = 0..typed.len();
        let filled = |(scope, every): &(Vec<Name>, bool)| {
            let columns = columns(scope);
            let least = if *every { columns.len() } else { 1 };
            filled_cells(&columns, typed.len()).into_iter().filter(|cells| *cells >= least).count() as u64
        };
        let keys = |scope: &Vec<Name>| {
            let columns = columns(scope);
            rows.clone().map(|row| Fingerprint::of_cells(columns.iter().map(|column| column.cell(row)))).collect()
        };
        let frequencies = |scope: &Vec<Name>| match columns(scope).as_slice() {
            [column] => count(column.cells()).map(|(cell, count)| (cell.to_value(), count)).collect(),
            columns => {
                let tuple = |row| Value::Tuple(columns.iter().map(|column| column.value(row)).collect());
                count(rows.clone().map(tuple)).collect()
            }
        };
        let holding =
            |condition: &Condition| Ok(condition.test(&typed)?.into_iter().filter(|holds| *holds).count() as u64);
        Ok(Partial {
            filled: self.filled.iter().map(filled).collect(),
            conditions: self.conditions.iter().map(holding).collect::<Result<_>>()?,
            keys: self.keys.iter().map(keys).collect(),
            frequencies: self.frequencies.iter().map(frequencies).collect(),
            summaries: columns(&self.summaries).into_iter().map(summarise).collect(),
            rows: typed.without_columns(),
        })
    }
}

fn unique_columns(columns: &Columns) -> impl Iterator<Item = Name> {
    columns.typed.iter().filter(|(_, column)| column.unique).map(|(name, _)| name.clone())
}

/// For each row, in how many of the columns it is not null.
fn filled_cells(columns: &[&Column], rows: usize) -> Vec<usize> {
    let mut counts = vec![0; rows];
    for column in columns {
        match column {
            Column::Text(text) => {
                counts
                    .iter_mut()
                    .zip(text.ranges())
                    .for_each(|(count, range)| *count += usize::from(*range != TextColumn::NULL));
            }
            Column::Values(values) => {
                counts.iter_mut().zip(&**values).for_each(|(count, value)| *count += usize::from(!value.is_missing()));
            }
        }
    }
    counts
}

fn count<T: std::hash::Hash + Eq>(items: impl Iterator<Item = T>) -> impl Iterator<Item = (T, u64)> {
    let mut counts = foldhash::HashMap::default();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts.into_iter()
}

fn summarise(column: &Column) -> (Summary, Vec<f64>) {
    fn of<T: Ord + Clone>(cells: impl Iterator<Item = T> + Clone, value: impl Fn(T) -> Value) -> Summary {
        let (minimum, maximum) = (cells.clone().min().map(&value), cells.clone().max().map(&value));
        Summary { count: cells.count() as u64, minimum, maximum, moments: Moments::default() }
    }
    match column {
        Column::Text(text) => (of(text.iter().flatten(), Value::from), Vec::new()),
        Column::Values(values) => {
            let values = values.iter().filter(|value| !value.is_missing());
            (of(values.clone(), Value::clone), values.filter_map(Value::as_f64).collect())
        }
    }
}

impl Readings {
    /// Batches must come in order.
    pub fn add(&mut self, partial: Partial) -> Result<()> {
        self.rows += partial.rows.len() as u64;
        let counts = self.filled.iter_mut().chain(&mut self.conditions);
        counts.zip(partial.filled.iter().chain(&partial.conditions)).for_each(|(total, count)| *total += count);
        self.counters.iter_mut().zip(&partial.keys).try_for_each(|(counter, keys)| counter.add(keys))?;
        for ((name, seen), keys) in self.unique.iter_mut().zip(&partial.keys) {
            if let Some(row) = seen.add(keys)?.iter().position(|is_new| !is_new) {
                let error = Error::new(format!("`{name}` repeats an earlier value, and is declared unique"));
                return Err(error.context(partial.rows.place(row)));
            }
        }
        for (total, counts) in self.frequencies.iter_mut().zip(partial.frequencies) {
            counts.into_iter().for_each(|(value, count)| *total.entry(value).or_default() += count);
        }
        for (total, (summary, numbers)) in self.summaries.iter_mut().zip(partial.summaries) {
            total.count += summary.count;
            total.minimum = total.minimum.take().into_iter().chain(summary.minimum).min();
            total.maximum = total.maximum.take().into_iter().chain(summary.maximum).max();
            numbers.into_iter().for_each(|number| total.moments.add(number, 1.0));
        }
        Ok(())
    }

    /// After the last batch.
    pub fn finish(&mut self) -> Result<&Readings> {
        self.keys = self.counters.iter().map(KeyCounter::counts).collect::<Result<_>>()?;
        Ok(self)
    }
}
