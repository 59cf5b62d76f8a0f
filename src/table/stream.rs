//! Batches on their way from a source to a sink.
//!
//! A stream is a lazy sequence of tasks, each of which makes one batch. Mapping a stream wraps its
//! tasks, so parsing a block, every row-wise step and encoding the result run back to back on one
//! core while the block is in its cache. Whoever consumes the stream keeps a few tasks in flight
//! and takes their results in order, which bounds memory and makes output independent of timing.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};

use super::{Batch, Schema};
use crate::error::{Error, Result};

#[doc(hidden)]
pub type Task<T = Batch> = Box<dyn FnOnce() -> Result<T> + Send>;

/// Rows on their way, in batches that are made only when they are consumed.
///
/// Consume a stream from an ordinary thread, never from inside a task or a rayon job.
pub struct Stream {
    schema: Schema,
    tasks: Box<dyn Iterator<Item = Result<Task>> + Send>,
}

impl Stream {
    /// Rows in a batch that is cut from a larger one.
    #[doc(hidden)]
    pub const BATCH_ROWS: usize = 4096;

    #[doc(hidden)]
    pub fn new(schema: Schema, tasks: impl Iterator<Item = Result<Task>> + Send + 'static) -> Stream {
        Stream { schema, tasks: Box::new(tasks) }
    }

    /// Batches that are made one after another, as they are asked for.
    pub fn from_batches(schema: Schema, batches: impl Iterator<Item = Result<Batch>> + Send + 'static) -> Stream {
        Stream::new(schema, batches.map(|batch| batch.map(|batch| Box::new(move || Ok(batch)) as Task)))
    }

    /// A whole table, cut into batches so that what follows runs on all cores.
    pub fn from_table(table: Batch) -> Stream {
        let starts = (0..table.len()).step_by(Self::BATCH_ROWS);
        let (schema, table) = (table.schema(), Arc::new(table));
        let slice = move |start| {
            let table = table.clone();
            Ok(Box::new(move || Ok(table.slice(start..start + Self::BATCH_ROWS))) as Task)
        };
        Stream::new(schema, starts.map(slice))
    }

    /// The columns of its batches.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    #[doc(hidden)]
    pub fn into_tasks(self) -> impl Iterator<Item = Result<Task>> + Send + 'static {
        self.tasks
    }

    /// Transforms each batch on any core, in any order. `schema` describes the result.
    pub fn map(self, schema: Schema, work: impl Fn(Batch) -> Result<Batch> + Send + Sync + 'static) -> Stream {
        Stream::new(schema, self.then(work))
    }

    /// Exactly the columns of `schema`, in its order; those that the rows lack are null.
    pub fn select(self, schema: Schema) -> Stream {
        self.map(schema.clone(), move |batch| Ok(batch.select(&schema)))
    }

    /// Does `work` on each batch on all cores, and yields the results in the stream's order.
    pub fn ordered<T, F>(self, work: F) -> impl Iterator<Item = Result<T>> + Send + 'static
    where
        T: Send + 'static,
        F: Fn(Batch) -> Result<T> + Send + Sync + 'static,
    {
        in_order(self.then(work))
    }

    /// Its batches, in order. They are made on all cores, a few ahead.
    pub fn batches(self) -> impl Iterator<Item = Result<Batch>> + Send + 'static {
        in_order(self.tasks)
    }

    /// All the rows in memory, with every column that any batch has.
    pub fn collect(self) -> Result<Batch> {
        let mut schema = self.schema.clone();
        let batches: Vec<Batch> = self.batches().collect::<Result<_>>()?;
        batches.iter().flat_map(Batch::names).for_each(|name| schema.add(name.clone()));
        Ok(Batch::concat(&schema, &batches))
    }

    /// The first rows. Nothing is read ahead, so a sample of a huge file is quick.
    pub fn limit(mut self, mut rows: usize) -> Stream {
        let batches = std::iter::from_fn(move || {
            let task = (rows > 0).then(|| self.tasks.next())??;
            let batch = task.and_then(|task| task()).map(|batch| batch.slice(0..rows));
            rows -= batch.as_ref().map_or(rows, Batch::len);
            Some(batch)
        });
        Stream::from_batches(self.schema, batches)
    }

    fn then<T, F>(self, work: F) -> impl Iterator<Item = Result<Task<T>>> + Send + 'static
    where
        T: 'static,
        F: Fn(Batch) -> Result<T> + Send + Sync + 'static,
    {
        let work = Arc::new(work);
        self.tasks.map(move |task| {
            let (task, work) = (task?, work.clone());
            Ok(Box::new(move || work(task()?)) as Task<T>)
        })
    }
}

/// Runs tasks on all cores, a few ahead of the consumer, and yields their results in order.
/// The first error ends the sequence.
#[doc(hidden)]
pub fn in_order<T: Send + 'static>(
    tasks: impl Iterator<Item = Result<Task<T>>> + Send + 'static,
) -> impl Iterator<Item = Result<T>> + Send + 'static {
    let (mut tasks, mut running) = (Some(tasks), Running::default());
    std::iter::from_fn(move || {
        while !running.is_full()
            && let Some(rest) = &mut tasks
        {
            let task = rest.next();
            if !matches!(task, Some(Ok(_))) {
                tasks = None;
            }
            task.into_iter().for_each(|task| running.start(move || task?()));
        }
        let result = running.next()?;
        if result.is_err() {
            (tasks, running) = (None, Running::default());
        }
        Some(result)
    })
}

/// Tasks that were started on any core. It yields their results in the order of their starts.
struct Running<T>(VecDeque<Receiver<Result<T>>>);

impl<T> Default for Running<T> {
    fn default() -> Self {
        Running(VecDeque::new())
    }
}

impl<T: Send + 'static> Running<T> {
    /// Whether there are enough to keep every core busy.
    fn is_full(&self) -> bool {
        self.0.len() >= 4 * rayon::current_num_threads()
    }

    fn start(&mut self, task: impl FnOnce() -> Result<T> + Send + 'static) {
        let (sender, receiver) = sync_channel(1);
        self.0.push_back(receiver);
        // A task that panics drops its sender unused.
        rayon::spawn_fifo(move || drop(catch_unwind(AssertUnwindSafe(move || sender.send(task())))));
    }
}

impl<T> Iterator for Running<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        let crashed = |_| Err(Error::new("a worker crashed: this is a fault in matchbook"));
        Some(self.0.pop_front()?.recv().unwrap_or_else(crashed))
    }
}
