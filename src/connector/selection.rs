//! A lent dataset that has a `select`. The borrower gets the selected rows, and no way to the rest of the table.

use std::sync::Arc;

use super::{Read, Staged, Table, Write};
use crate::error::{Error, ErrorKind, Result};
use crate::search::Searcher;
use crate::table::{Schema, Stream};

pub(super) struct Selection(pub Arc<dyn Table>);

fn refusal() -> Error {
    Error::of(ErrorKind::Forbidden, "only what this dataset selects is lent, so it can only be read as it is")
        .hint("copy it to a dataset of this project first")
}

fn unchanged(read: &Read) -> Result<&Read> {
    if read.select.is_none() { Ok(read) } else { Err(refusal()) }
}

impl Table for Selection {
    fn location(&self) -> String {
        self.0.location()
    }

    fn schema(&self, read: &Read) -> Result<Option<Schema>> {
        self.0.schema(unchanged(read)?)
    }

    fn read(&self, read: &Read) -> Result<Stream> {
        self.0.read(unchanged(read)?)
    }

    fn write(&self, _: Stream, _: &Write) -> Result<Box<dyn Staged>> {
        Err(refusal())
    }

    fn delete(&self) -> Result<()> {
        Err(refusal())
    }

    fn version(&self) -> Result<Option<String>> {
        self.0.version()
    }

    fn searcher(&self) -> Result<Arc<dyn Searcher>> {
        Err(refusal())
    }
}
