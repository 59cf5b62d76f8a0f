//! The reference tables that are compiled in, behind a folder whose own files take their place.

use std::io::Cursor;
use std::sync::Arc;

use super::files::{Blob, NewFile, Stat, Store};
use super::folder::Folder;
use super::{Declared, Table, file_table};
use crate::error::Result;

#[derive(rust_embed::Embed)]
#[folder = "referential_data/builtin/"]
#[include = "*.csv.gz"]
struct Compiled;

pub fn open(declared: &Declared) -> Result<Arc<dyn Table>> {
    file_table::open(Arc::new(Overlay(Folder::declared(declared)?)), declared)
}

struct Overlay(Folder);

impl Overlay {
    /// The compiled-in file of that name, unless the folder has its own, compressed or not.
    fn compiled(&self, name: &str) -> Option<rust_embed::EmbeddedFile> {
        let is_absent = |name| matches!(self.0.stat(name), Ok(None));
        Compiled::get(name).filter(|_| is_absent(name) && is_absent(name.trim_end_matches(".gz")))
    }
}

impl Store for Overlay {
    fn location(&self, name: &str) -> String {
        if self.compiled(name).is_some() { format!("built-in {name}") } else { self.0.location(name) }
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let compiled = Compiled::iter().filter(|name| folder.is_empty() && self.compiled(name).is_some());
        Ok(compiled.map(String::from).chain(self.0.list(folder)?).collect())
    }

    fn stat(&self, name: &str) -> Result<Option<Stat>> {
        let Some(file) = self.compiled(name) else { return self.0.stat(name) };
        Ok(Some(Stat { bytes: file.data.len() as u64, version: hex::encode(file.metadata.sha256_hash()) }))
    }

    fn open(&self, name: &str) -> Result<Box<dyn Blob>> {
        self.compiled(name).map_or_else(|| self.0.open(name), |file| Ok(Box::new(Cursor::new(file.data))))
    }

    fn create(&self, name: &str) -> Result<Box<dyn NewFile>> {
        self.0.create(name)
    }

    fn remove(&self, name: &str) -> Result<()> {
        self.0.remove(name)
    }
}
