//! From a dataset's name to its [`Table`].

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::{Table, cluster, embedded, folder, s3, sql};
use crate::config::{Config, Node, Spanned};
use crate::error::{Error, Result};
use crate::state::Home;

type Open = fn(&Declared) -> Result<Arc<dyn Table>>;

const TYPES: &[(&str, Open)] = &[
    ("filesystem", folder::open),
    ("tantivy", embedded::open),
    ("elasticsearch", cluster::open),
    ("sql", sql::open),
    ("s3", s3::open),
];

/// Keys that mean the same for every type.
const CONNECTOR_KEYS: &[&str] = &["type", "sample", "chunk", "thread_count", "timeout"];
const DATASET_KEYS: &[&str] = &["connector", "validation", "description", "chunk", "thread_count"];

/// A workspace's declarations, and the folders that they are relative to. Cloning is cheap.
#[derive(Clone)]
pub struct Catalog {
    pub config: Arc<Config>,
    pub root: PathBuf,
    pub home: Home,
}

#[derive(Clone)]
pub struct Dataset {
    pub name: String,
    pub connector: String,
    /// The review screen's settings, if the dataset can be reviewed.
    pub validation: Option<Node>,
    pub table: Arc<dyn Table>,
}

/// A dataset and its connector as they are written, for a connector type to read its options from.
pub struct Declared<'a> {
    pub root: &'a Path,
    pub home: &'a Home,
    pub connector_name: &'a str,
    pub connector: &'a Node,
    pub dataset: &'a Node,
}

impl Declared<'_> {
    /// `T` may declare any of the common keys too, such as `chunk`.
    pub fn connector_options<T: DeserializeOwned>(&self) -> Result<T> {
        self.connector.read_beside(CONNECTOR_KEYS)
    }

    pub fn dataset_options<T: DeserializeOwned>(&self) -> Result<T> {
        self.dataset.read_beside(DATASET_KEYS)
    }
}

impl Deref for Dataset {
    type Target = dyn Table;

    fn deref(&self) -> &dyn Table {
        &*self.table
    }
}

impl Catalog {
    pub fn dataset(&self, name: &Spanned<String>) -> Result<Dataset> {
        let entry = self.config.declared("dataset", name)?;
        self.open(name, &entry.value).map_err(|error| error.at(&entry.key_span))
    }

    /// A dataset from its declaration, which need not be in the configuration.
    pub fn open(&self, name: &str, dataset: &Node) -> Result<Dataset> {
        let missing = |key| Error::new(format!("`{key}` is missing")).hint(format!("add `{key}:` here"));
        let connector_name: Spanned<String> = dataset.read_key("connector")?.ok_or_else(|| missing("connector"))?;
        let connector = self.config.declared("connector", &connector_name)?;
        let kind: Spanned<String> =
            connector.value.read_key("type")?.ok_or_else(|| missing("type").at(&connector.key_span))?;
        let known = TYPES.iter().find(|(known, _)| *known == kind.as_str());
        let (_, open) = known.ok_or_else(|| {
            Error::unknown("connector type", &kind, TYPES.iter().map(|(name, _)| name)).at(&kind.span)
        })?;
        let declared = Declared {
            root: &self.root,
            home: &self.home,
            connector_name: &connector_name,
            connector: &connector.value,
            dataset,
        };
        let validation = dataset.get("validation").filter(|node| !node.is_null() && node.read() != Ok(false)).cloned();
        Ok(Dataset { name: name.to_owned(), table: open(&declared)?, connector: connector_name.value, validation })
    }

    /// A file on a connector, such as `upload`, read with the default options.
    pub fn file(&self, connector: &str, table: &str) -> Result<Dataset> {
        self.open(table, &Node::from(&serde_json::json!({"connector": connector, "table": table})))
    }
}
