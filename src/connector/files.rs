//! A table made of files, in any format, wherever the files are kept.

use std::io;
use std::sync::Arc;

use super::{Declared, Staged, Table};
use crate::error::{Error, Result};

/// Named blobs: a folder or a bucket. Names use `/`, and have been checked not to climb out.
pub trait Store: Send + Sync {
    /// For people, with no secret in it.
    fn location(&self, name: &str) -> String;

    /// The names directly inside `folder` (`""` for the top), in any order, each with that prefix.
    fn list(&self, folder: &str) -> Result<Vec<String>>;

    /// `None` if there is no such file.
    fn stat(&self, name: &str) -> Result<Option<Stat>>;

    fn open(&self, name: &str) -> Result<Box<dyn Blob>>;

    /// Starts a file that takes the name only when it is committed.
    fn create(&self, name: &str) -> Result<Box<dyn NewFile>>;

    fn remove(&self, name: &str) -> Result<()>;
}

pub struct Stat {
    pub bytes: u64,
    /// Changes with the content: a modification time or an entity tag.
    pub version: String,
}

pub trait Blob: io::Read + io::Seek + Send {}

impl<T: io::Read + io::Seek + Send> Blob for T {}

pub trait NewFile: io::Write + Send {
    /// Makes the bytes durable, so that the commit that follows has little left that can fail.
    fn finish(self: Box<Self>) -> Result<Box<dyn Staged>>;
}

/// The dataset's files in `store`. Reads every dataset option: `table`, `type`, `sep` and the rest.
pub fn open(_store: Arc<dyn Store>, declared: &Declared) -> Result<Arc<dyn Table>> {
    Err(Error::new(format!("the type of connector `{}` is not built yet", declared.connector_name)))
}
