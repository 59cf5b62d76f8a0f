//! Grouping with a hash table. So that the table stays small, a large input is first dealt by key into
//! partitions on disk, which hold whole groups and are worked on one at a time.

use std::hash::BuildHasher;
use std::sync::Arc;

use super::function::{Function, Key};
use crate::error::{Error, Result};
use crate::format::Spool;
use crate::format::sorted::{SortKey, Sorter, check_comma, write_key};
use crate::step::StepContext;
use crate::table::{Batch, Column, ColumnBuilder, Name, Origin, RowFailure, Schema, Sources, Stream};

const PARTITION_ROWS: u64 = 500_000;
const MOST_PARTITIONS: u64 = 200;

pub struct Measure {
    pub column: Name,
    pub function: Function,
    /// The column of results.
    pub name: Name,
}

#[derive(Clone)]
pub struct Grouping {
    keys: Arc<[Name]>,
    measures: Arc<[Measure]>,
}

/// The groups of one partition.
struct Groups {
    /// One row for each: its keys, and the origin of its first row.
    keys: Batch,
    /// The group of each row.
    rows: Vec<u32>,
    /// As [`Function::finish`] gives them.
    results: Vec<(Column, Vec<u32>)>,
}

/// The working column that feeds a measure. No file's column has such a name.
fn input_of(measure: usize) -> Name {
    format!("\0{measure}").into()
}

impl Grouping {
    pub fn new(keys: &[Name], measures: Vec<Measure>) -> Grouping {
        Grouping { keys: keys.into(), measures: measures.into() }
    }

    fn names(&self) -> impl Iterator<Item = Name> {
        self.measures.iter().map(|measure| measure.name.clone())
    }

    /// All that grouping reads.
    fn inputs(&self) -> Schema {
        Schema::new(self.keys.iter().cloned()).with((0..self.measures.len()).map(input_of))
    }

    /// One row for each group, sorted by key.
    pub fn aggregate(self, rows: Stream, context: &StepContext) -> Result<Stream> {
        let (home, schema) = (&context.catalog().home, Schema::new(self.keys.iter().cloned()).with(self.names()));
        let mut inputs = Spool::new(home, &self.inputs());
        inputs.fill(self.with_inputs(rows, context).select(self.inputs()), |_| Ok(()))?;
        let (read, mut grouped) = (inputs.rows(), Spool::new(home, &schema));
        for partition in self.deal(inputs, context)? {
            let Groups { keys, results, .. } = self.group(partition, context)?;
            let table = keys.with_columns(self.names().zip(results.into_iter().map(|(results, _)| results)));
            grouped.fill(Stream::from_table(table), |_| Ok(()))?;
        }
        context.removed("merged into their group", (read - grouped.rows()) as usize);
        let keys = self.keys.iter().map(|column| SortKey { column: column.clone(), descending: false, natural: false });
        Sorter::new(keys.collect()).sort(grouped.into_stream()?, home, context.journal())
    }

    /// The same rows, each with its group's results.
    pub fn transform(self, rows: Stream, context: &StepContext) -> Result<Stream> {
        let (home, incoming, narrow) = (&context.catalog().home, rows.schema().clone(), self.inputs());
        let (mut all, mut inputs) = (Spool::new(home, &incoming), Spool::new(home, &narrow));
        all.fill(self.with_inputs(rows, context), |batch| inputs.push(&batch.clone().select(&narrow)))?;

        let (partitions, added) = (self.deal(inputs, context)?, Schema::new(self.names()));
        let (count, mut cursors) = (partitions.len(), Vec::new());
        for partition in partitions {
            let groups = self.group(partition, context)?;
            let mut results = Spool::with_budget(home, &added, (32 << 20) / count);
            for start in (0..groups.rows.len()).step_by(Stream::BATCH_ROWS) {
                let span = start..groups.rows.len().min(start + Stream::BATCH_ROWS);
                let columns = self.measures.iter().zip(&groups.results).map(|(measure, (results, by_row))| {
                    let picks = if measure.function.is_by_row() { by_row } else { &groups.rows };
                    (measure.name.clone(), results.take(&picks[span.clone()]))
                });
                results
                    .push(&Batch::new(Sources::default(), vec![Origin::default(); span.len()]).with_columns(columns))?;
            }
            cursors.push((results.into_stream()?.into_tasks(), Batch::default(), 0));
        }

        // Each partition's results are in the order of its rows, so each row takes the next from its own.
        let schema = incoming.with(self.names());
        let dealt =
            all.into_stream()?.ordered(move |batch| Ok((self.partitions_of(&batch, count)?, batch.select(&incoming))));
        let joined = dealt.map(move |dealt| {
            let (partitions, batch) = dealt?;
            let mut columns: Vec<_> = added.names().map(|_| ColumnBuilder::with_capacity(batch.len())).collect();
            for partition in partitions {
                let (tasks, results, row) = &mut cursors[partition];
                if *row == results.len() {
                    (*results, *row) =
                        (tasks.next().ok_or_else(|| Error::new("a group's results are missing"))??()?, 0);
                }
                columns.iter_mut().zip(results.columns()).for_each(|(to, (_, from))| to.push_cell(from.cell(*row)));
                *row += 1;
            }
            Ok(batch.with_columns(added.names().cloned().zip(columns.into_iter().map(ColumnBuilder::finish))))
        });
        Ok(Stream::from_batches(schema, joined))
    }

    /// Adds the working columns, with numbers where a function needs them.
    fn with_inputs(&self, rows: Stream, context: &StepContext) -> Stream {
        let (measures, context) = (self.measures.clone(), context.clone());
        let schema = rows.schema().with((0..measures.len()).map(input_of));
        rows.map(schema, move |mut batch| {
            let mut failures = Vec::new();
            for (at, Measure { column, function, .. }) in measures.iter().enumerate() {
                let cells = batch.column(column)?;
                let mut input = cells.clone();
                if function.needs_numbers() || function.compares() {
                    let read = |(row, cell)| {
                        let value = check_comma(cell, column).and_then(|()| function.operand(cell, column));
                        value.map_err(|error| failures.push(RowFailure { row, error })).unwrap_or_default()
                    };
                    input = cells.cells().enumerate().map(read).collect();
                }
                batch.set(input_of(at), input);
            }
            context.settle(batch, failures)
        })
    }

    fn keys_of(&self, batch: &Batch) -> Result<Vec<Key>> {
        let (columns, mut key) = (Error::all(self.keys.iter().map(|name| batch.column(name)))?, Vec::new());
        let key_of = |row| {
            key.clear();
            columns.iter().for_each(|cells| write_key(cells.cell(row), false, &mut key));
            Key::from_slice(&key)
        };
        Ok((0..batch.len()).map(key_of).collect())
    }

    fn partitions_of(&self, batch: &Batch, count: usize) -> Result<Vec<usize>> {
        let hasher = foldhash::quality::FixedState::default();
        match count {
            1 => Ok(vec![0; batch.len()]),
            _ => Ok(self.keys_of(batch)?.iter().map(|key| hasher.hash_one(key) as usize % count).collect()),
        }
    }

    fn deal(&self, inputs: Spool, context: &StepContext) -> Result<Vec<Spool>> {
        let count = inputs.rows().div_ceil(PARTITION_ROWS).min(MOST_PARTITIONS) as usize;
        if count <= 1 {
            return Ok(vec![inputs]);
        }
        let spool = |_| Spool::with_budget(&context.catalog().home, &self.inputs(), (64 << 20) / count);
        let (mut partitions, grouping): (Vec<_>, _) = ((0..count).map(spool).collect(), self.clone());
        let dealt = inputs.into_stream()?.ordered(move |batch| {
            let mut rows = vec![Vec::new(); count];
            (0..).zip(grouping.partitions_of(&batch, count)?).for_each(|(row, partition)| rows[partition].push(row));
            Ok(rows.iter().map(|rows| batch.take(rows)).collect::<Vec<_>>())
        });
        for shares in dealt {
            context.journal().check()?;
            partitions.iter_mut().zip(shares?).try_for_each(|(partition, share)| partition.push(&share))?;
        }
        Ok(partitions)
    }

    fn group(&self, partition: Spool, context: &StepContext) -> Result<Groups> {
        let (mut numbers, mut rows, mut firsts) = (foldhash::HashMap::<Key, u32>::default(), Vec::new(), Vec::new());
        let mut progress: Vec<_> = self.measures.iter().map(|measure| measure.function.start()).collect();
        let (grouping, keys) = (self.clone(), Schema::new(self.keys.iter().cloned()));
        for keyed in partition.into_stream()?.ordered(move |batch| Ok((grouping.keys_of(&batch)?, batch))) {
            context.journal().check()?;
            let ((row_keys, batch), start, mut new) = (keyed?, rows.len(), Vec::new());
            for (row, key) in (0..).zip(row_keys) {
                let next = numbers.len() as u32;
                rows.push(*numbers.entry(key).or_insert_with(|| {
                    new.push(row);
                    next
                }));
            }
            for (at, (measure, progress)) in self.measures.iter().zip(&mut progress).enumerate() {
                measure.function.add(progress, &rows[start..], batch.column(&input_of(at))?, numbers.len());
            }
            firsts.push(Batch::concat(&keys, &[batch.select(&keys).take(&new)]));
        }
        let results =
            self.measures.iter().zip(progress).map(|(measure, done)| measure.function.finish(done, numbers.len()));
        Ok(Groups { keys: Batch::concat(&keys, &firsts), rows, results: results.collect() })
    }
}
