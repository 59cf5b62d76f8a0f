//! Batches on their way through a step's passes.

use std::sync::Arc;

use super::inspection::{Inspection, SPOOL_BUDGET};
use super::marked::MarkedBatch;
use crate::error::Result;
use crate::format::Spool;
use crate::table::{Batch, Column, Name, Schema, Stream, Task, in_order};

type Sequence<T> = Box<dyn Iterator<Item = Result<T>> + Send>;

type Pass = Box<dyn Fn(&mut MarkedBatch) -> Result<()> + Send + Sync>;

/// The bytes of batches that a survey holds as they are. The rest are encoded, which takes time for every column.
const HELD_BYTES: usize = 2 * SPOOL_BUDGET;

/// Passes in turn that fit on the stack of any thread.
const MOST_DEPTH: usize = 256;

/// Consecutive passes of one kind are fused, so a batch changes thread only between kinds.
enum Batches {
    /// Each task, and then every pass. They are a list, since wrapping would take stack for each of them.
    Tasks(Sequence<Task<MarkedBatch>>, Vec<Pass>),
    Done(Sequence<MarkedBatch>),
}

pub struct Flow {
    batches: Batches,
    /// The passes in turn since the last survey. Each pulls from the one before, and so takes stack.
    depth: usize,
    pub(super) inspection: Arc<Inspection>,
}

impl Flow {
    pub fn new(rows: Stream, inspection: &Arc<Inspection>) -> Flow {
        let shared = inspection.clone();
        let tasks = rows.into_tasks().map(move |task| {
            let (task, inspection) = (task?, shared.clone());
            Ok(Box::new(move || task().map(|rows| MarkedBatch::new(rows.clone(), rows, inspection)))
                as Task<MarkedBatch>)
        });
        Flow { batches: Batches::Tasks(Box::new(tasks), Vec::new()), depth: 0, inspection: inspection.clone() }
    }

    /// Batches that were made anew, from [`Flow::drain`].
    pub(super) fn of(
        batches: impl Iterator<Item = Task<MarkedBatch>> + Send + 'static,
        inspection: Arc<Inspection>,
    ) -> Flow {
        Flow { batches: Batches::Tasks(Box::new(batches.map(Ok)), Vec::new()), depth: 0, inspection }
    }

    /// Works on each batch on any core, in any order.
    pub fn each(self, work: impl Fn(&mut MarkedBatch) -> Result<()> + Send + Sync + 'static) -> Flow {
        let (tasks, mut passes) = match self.batches {
            Batches::Tasks(tasks, passes) => (tasks, passes),
            Batches::Done(batches) => (Box::new(batches.map(|batch| batch.map(ready))) as Sequence<_>, Vec::new()),
        };
        passes.push(Box::new(work));
        Flow { batches: Batches::Tasks(tasks, passes), ..self }
    }

    /// Works on one batch at a time, in order. Keep it short: the other cores wait for it.
    pub fn in_turn(self, mut work: impl FnMut(&mut MarkedBatch) -> Result<()> + Send + 'static) -> Flow {
        let batches =
            self.batches.done().map(move |batch| batch.and_then(|mut batch| work(&mut batch).map(|()| batch)));
        Flow { batches: Batches::Done(Box::new(batches)), depth: self.depth + 1, ..self }
    }

    /// For a rule that works in turn, and that a wide table may have on each of its columns.
    pub(super) fn with_bounded_depth(self) -> Result<Flow> {
        if self.depth < MOST_DEPTH { Ok(self) } else { self.survey(|_| Ok(())) }
    }

    /// Shows `see` every batch in order, then starts again from the first. The rows wait on disk, if they are many.
    pub fn survey(self, mut see: impl FnMut(&mut MarkedBatch) -> Result<()>) -> Result<Flow> {
        let mut spool = Spool::with_budget(&self.inspection.home, &Schema::default(), 4 * SPOOL_BUDGET);
        let mut set_aside = Vec::new();
        let mut held = Vec::new();
        let mut room = HELD_BYTES;
        for batch in self.batches.done() {
            let mut batch = batch?;
            self.inspection.journal.check()?;
            see(&mut batch)?;
            batch.keys = Vec::new();
            if room > 0 {
                room = room.saturating_sub(batch.bytes_held());
                held.push(batch);
                continue;
            }
            // A column that no rule has changed is stored once.
            let (names, mut stored, mut input) = (batch.rows.schema(), batch.rows, Vec::new());
            for (name, column) in batch.input.columns() {
                let unchanged = stored.get(name).is_some_and(|current| is_same(current, column));
                let stored_as: Name = if unchanged { name.clone() } else { format!("\0{name}").into() };
                stored.set(stored_as.clone(), column.clone());
                input.push((name.clone(), stored_as));
            }
            if !stored.is_empty() {
                spool.push(&stored)?;
                set_aside.push((names, input, batch.marks));
            }
        }
        let shared = self.inspection.clone();
        let tasks = spool.into_stream()?.into_tasks().zip(set_aside).map(move |(task, (names, input, marks))| {
            let (task, inspection) = (task?, shared.clone());
            Ok(Box::new(move || {
                inspection.journal.check()?;
                let stored = task()?;
                let input =
                    input.into_iter().filter_map(|(name, stored_as)| Some((name, stored.get(&stored_as)?.clone())));
                let input = stored.without_columns().with_columns(input);
                Ok(MarkedBatch { rows: stored.select(&names), input, marks, keys: Vec::new(), inspection })
            }) as Task<MarkedBatch>)
        });
        let tasks = held.into_iter().map(|batch| Ok(ready(batch))).chain(tasks);
        Ok(Flow { batches: Batches::Tasks(Box::new(tasks), Vec::new()), depth: 0, inspection: self.inspection })
    }

    /// The kept rows of every batch, as they are and as they came. The others go to the quarantine.
    pub(super) fn drain(self) -> impl Iterator<Item = Result<(Batch, Batch)>> {
        self.recorded().map(|batch| {
            let batch = batch?;
            let kept: Vec<u32> = batch.kept().map(|row| row as u32).collect();
            Ok((batch.rows.take(&kept), batch.input.take(&kept)))
        })
    }

    fn recorded(self) -> Sequence<MarkedBatch> {
        let inspection = self.inspection.clone();
        self.in_turn(move |batch| inspection.record(batch)).batches.done()
    }

    /// The kept rows, with the columns of `schema`. The others go to the quarantine.
    pub fn into_stream(self, schema: Schema) -> Stream {
        let columns = Arc::new(schema.clone());
        let tasks = self.recorded().map(move |batch| {
            let (batch, columns) = (batch?, columns.clone());
            batch.inspection.count_out(batch.kept().count());
            Ok(Box::new(move || Ok(batch.rows.select(&columns).filter(|row| !batch.marks.removed[row]))) as Task)
        });
        Stream::new(schema, tasks)
    }
}

impl Batches {
    fn done(self) -> Sequence<MarkedBatch> {
        let (tasks, passes) = match self {
            Batches::Tasks(tasks, passes) => (tasks, Arc::new(passes)),
            Batches::Done(batches) => return batches,
        };
        Box::new(in_order(tasks.map(move |task| {
            let task = task?;
            let passes = passes.clone();
            Ok(Box::new(move || {
                let mut batch = task()?;
                passes.iter().try_for_each(|pass| pass(&mut batch))?;
                Ok(batch)
            }) as Task<MarkedBatch>)
        })))
    }
}

/// A task that has nothing left to do.
fn ready(batch: MarkedBatch) -> Task<MarkedBatch> {
    Box::new(move || Ok(batch))
}

fn is_same(a: &Column, b: &Column) -> bool {
    match (a, b) {
        (Column::Text(a), Column::Text(b)) => std::ptr::eq(a.ranges(), b.ranges()),
        (Column::Values(a), Column::Values(b)) => Arc::ptr_eq(a, b),
        _ => false,
    }
}
