use std::cell::RefCell;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::config::Node;
use crate::error::{Diagnostic, Result};
use crate::state::Home;

/// Keys that mean the same for every type.
const CONNECTOR_KEYS: &[&str] = &["type", "sample", "chunk", "thread_count", "timeout"];
pub(super) const DATASET_KEYS: &[&str] = &["connector", "validation", "description", "lend", "chunk", "thread_count"];

/// A dataset and its connector as they are written, for a connector type to read its options from.
pub struct Declared<'a> {
    pub root: &'a Path,
    pub home: &'a Home,
    pub connector_name: &'a str,
    pub connector: &'a Node,
    pub dataset: &'a Node,
    pub(super) warnings: &'a RefCell<Vec<Diagnostic>>,
}

impl Declared<'_> {
    /// `T` may declare any of the common keys too, such as `chunk`.
    pub fn connector_options<T: DeserializeOwned>(&self) -> Result<T> {
        self.connector.read_beside(CONNECTOR_KEYS)
    }

    pub fn dataset_options<T: DeserializeOwned>(&self) -> Result<T> {
        self.dataset.read_beside(DATASET_KEYS)
    }

    /// Warns of each of matchID's `keys` that the connector or the dataset sets, though it has no effect.
    pub fn warn_unused(&self, keys: &[&str], why: &str) {
        let entries = self.connector.entries().chain(self.dataset.entries());
        for (key, entry) in entries.filter(|(key, _)| keys.contains(&key.as_str())) {
            let warning = Diagnostic::warning(format!("`{key}` has no effect here: {why}"), &entry.key_span);
            self.warnings.borrow_mut().push(warning);
        }
    }
}
