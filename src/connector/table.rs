use std::any::Any;
use std::sync::Arc;

use super::Staged;
use super::files::{Store, StoredFile};
use crate::config::{Node, WriteMode};
use crate::error::{Error, Result};
use crate::journal::Journal;
use crate::search::Searcher;
use crate::table::{Schema, Stream};

/// A dataset's rows in their place of storage. Making one connects to nothing and reads nothing.
pub trait Table: Any + Send + Sync {
    /// Where the rows are, for people and with no secret in it. Equal locations are the same rows.
    fn location(&self) -> String;

    /// The stored columns, or `None` if nothing has been written yet.
    fn schema(&self, read: &Read) -> Result<Option<Schema>>;

    /// How a file was read. `None` for what is not a file.
    fn layout(&self) -> Result<Option<crate::format::Layout>> {
        Ok(None)
    }

    /// The rows, in the same order every time. Reports its progress to `read.journal`.
    fn read(&self, read: &Read) -> Result<Stream>;

    /// Consumes a closed stream and writes it aside. Readers see nothing until the commit.
    fn write(&self, rows: Stream, write: &Write) -> Result<Box<dyn Staged>>;

    /// Removes the stored rows.
    fn delete(&self) -> Result<()>;

    /// Changes whenever the stored rows do, so that what was derived from them can be kept. `None` if unknown.
    fn version(&self) -> Result<Option<String>> {
        Ok(None)
    }

    /// Publishes the parts that `count` shards have staged.
    fn publish_shards(&self, _count: usize, _write: &Write) -> Result<()> {
        Err(Error::new(format!("{} cannot be written in shards", self.location())))
    }

    /// Copies `source` here without the rows leaving their server, where that is possible; gives the row count.
    fn copy_from(&self, _source: &dyn Table, _read: &Read, _write: &Write) -> Result<Option<(Box<dyn Staged>, u64)>> {
        Ok(None)
    }

    /// For files, their store and the table's name in it, so that a document can be read as it is.
    fn place(&self) -> Option<(Arc<dyn Store>, String)> {
        None
    }

    /// The files that it is made of at this moment, if it is made of files.
    fn files(&self) -> Result<Vec<StoredFile>> {
        Ok(Vec::new())
    }

    fn searcher(&self) -> Result<Arc<dyn Searcher>> {
        Err(Error::new(format!("{} is not an index", self.location()))
            .hint("write it to a dataset on `elasticsearch` first"))
    }
}

#[derive(Clone, Default)]
pub struct Read {
    /// A recipe's `input.select`, which replaces the dataset's own.
    pub select: Option<Node>,
    /// Only this share of the rows.
    pub shard: Option<Shard>,
    /// The caller wants no more rows than this, so a source need not prepare more.
    pub sample: Option<usize>,
    /// The names of the table's files to leave unread.
    pub skipped_files: Vec<String>,
    pub journal: Journal,
}

#[derive(Clone, Default)]
pub struct Write {
    pub mode: WriteMode,
    /// Where the rows were read, so that a database can give columns the types that they had there.
    pub input: Option<(Arc<dyn Table>, Read)>,
    /// The commit stages this shard's part, for [`Table::publish_shards`].
    pub shard: Option<Shard>,
    pub journal: Journal,
}

/// One of `count` disjoint shares of a table. `index` counts from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}
