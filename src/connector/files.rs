//! The places that hold files.

use std::io;
use std::sync::Arc;

use super::Staged;
use crate::error::{Context, Error, Result};
pub use crate::format::Blob;

/// Named blobs: a folder or a bucket. Names use `/`, and have been checked not to climb out.
pub trait Store: Send + Sync {
    /// For people, with no secret in it.
    fn location(&self, name: &str) -> String;

    /// The names directly inside `folder` (`""` for the top), in any order, each with that prefix.
    fn list(&self, folder: &str) -> Result<Vec<String>>;

    /// The names at any depth inside `folder`, likewise. None if it is no folder.
    fn walk(&self, _folder: &str) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// `None` if there is no such file.
    fn stat(&self, name: &str) -> Result<Option<Stat>>;

    fn open(&self, name: &str) -> Result<Box<dyn Blob>>;

    /// The same for the same bytes, after the name of its kind.
    fn hash(&self, name: &str) -> Result<String> {
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(self.open(name)?).context(self.location(name))?;
        Ok(format!("blake3:{}", hasher.finalize()))
    }

    /// Starts a file that takes the name only when it is committed.
    fn create(&self, name: &str) -> Result<Box<dyn NewFile>>;

    fn remove(&self, name: &str) -> Result<()>;
}

#[derive(PartialEq)]
pub struct Stat {
    pub bytes: u64,
    /// Changes with the content: a modification time or an entity tag.
    pub version: String,
}

/// One file of a table, as it was when they were listed.
pub struct StoredFile {
    pub store: Arc<dyn Store>,
    pub name: String,
    pub stat: Stat,
}

impl StoredFile {
    pub fn location(&self) -> String {
        self.store.location(&self.name)
    }
}

pub trait NewFile: io::Write + Send {
    /// Makes the bytes durable, so that the commit that follows has little left that can fail.
    fn finish(self: Box<Self>) -> Result<Box<dyn Staged>>;
}

/// Refuses a name that could leave its folder, or reach a dotfile such as `.env` or `.matchbook`.
pub fn check_name(name: &str) -> Result<()> {
    match name.split(['/', '\\']).any(|part| part.is_empty() || part.starts_with('.') || part.contains('\0')) {
        true => Err(Error::new(format!("`{name}` is not a file inside the connector's folder"))
            .hint("no part of a name may be empty or start with a dot")),
        false => Ok(()),
    }
}
