use std::ops::Deref;
use std::sync::Arc;

use super::Table;
use crate::config::{EVERY_PROJECT, Node};
use crate::error::Diagnostic;

/// A table, with its name and its owner.
#[derive(Clone)]
pub struct Dataset {
    pub name: String,
    /// The project whose rows they are.
    pub project: String,
    /// What its decisions are stored under. No other project's dataset has the same.
    pub key: String,
    pub connector: String,
    /// The review screen's settings, if the dataset can be reviewed.
    pub validation: Option<Node>,
    pub table: Arc<dyn Table>,
    /// About keys of its declaration that have no effect.
    pub warnings: Vec<Diagnostic>,
}

impl Dataset {
    /// One that no project declares.
    pub fn undeclared(name: &str, table: impl Table) -> Dataset {
        Dataset {
            name: name.to_owned(),
            project: EVERY_PROJECT.to_owned(),
            key: table.location(),
            connector: String::new(),
            validation: None,
            table: Arc::new(table),
            warnings: Vec::new(),
        }
    }
}

impl Deref for Dataset {
    type Target = dyn Table;

    fn deref(&self) -> &dyn Table {
        &*self.table
    }
}
