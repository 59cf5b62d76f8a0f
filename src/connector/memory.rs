//! Rows that a caller of the library holds, or will get.

use std::sync::{Arc, Mutex};

use super::{Read, Staged, Table, Write};
use crate::error::{Error, ErrorKind, Result};
use crate::journal::lock;
use crate::table::{Batch, Schema, Stream};

type Contents = (Schema, Vec<Batch>);

/// Clones share the rows.
#[derive(Clone)]
pub struct MemoryTable {
    name: String,
    contents: Arc<Mutex<Option<Contents>>>,
}

impl MemoryTable {
    /// One that nothing has been written to.
    pub fn new(name: &str) -> MemoryTable {
        MemoryTable { name: name.to_owned(), contents: Arc::default() }
    }

    pub fn holding(name: &str, schema: Schema, batches: Vec<Batch>) -> MemoryTable {
        MemoryTable { name: name.to_owned(), contents: Arc::new(Mutex::new(Some((schema, batches)))) }
    }

    /// None if nothing has been written.
    pub fn contents(&self) -> Option<Contents> {
        lock(&self.contents).clone()
    }
}

impl Table for MemoryTable {
    fn location(&self) -> String {
        format!("the table `{}`", self.name)
    }

    fn schema(&self, _read: &Read) -> Result<Option<Schema>> {
        Ok(lock(&self.contents).as_ref().map(|(schema, _)| schema.clone()))
    }

    fn read(&self, read: &Read) -> Result<Stream> {
        let unwritten = || Error::of(ErrorKind::NotFound, format!("{} has not been written", self.location()));
        let (schema, batches) = self.contents().ok_or_else(unwritten)?;
        let journal = read.journal.clone();
        journal.expect(batches.iter().map(|batch| batch.len() as u64).sum());
        let counted = batches.into_iter().inspect(move |batch| journal.advance(batch.len() as u64));
        Ok(Stream::from_batches(schema, counted.map(Ok)))
    }

    fn write(&self, rows: Stream, _write: &Write) -> Result<Box<dyn Staged>> {
        let schema = rows.schema().clone();
        let batches = rows.batches().collect::<Result<_>>()?;
        Ok(Box::new(Unpublished { table: self.clone(), contents: (schema, batches) }))
    }

    fn delete(&self) -> Result<()> {
        lock(&self.contents).take();
        Ok(())
    }
}

struct Unpublished {
    table: MemoryTable,
    contents: Contents,
}

impl Staged for Unpublished {
    fn commit(self: Box<Self>) -> Result<()> {
        *lock(&self.table.contents) = Some(self.contents);
        Ok(())
    }
}
