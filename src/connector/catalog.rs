//! From a dataset's name to its [`Table`].

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use serde::de::DeserializeOwned;

use super::reach::borrows_from_conf;
use super::selection::Selection;
use super::{Access, Mention, Table, builtin, cluster, decided, embedded, folder, pipe, s3, sql};
use crate::config::{Config, Definition, EVERY_PROJECT, Node, SHARED_PROJECT, Spanned};
use crate::error::{Diagnostic, Error, Result};
use crate::state::Home;
use crate::state::accounts::Account;
use crate::state::ownership::Ownership;

type Open = fn(&Declared) -> Result<Arc<dyn Table>>;

const TYPES: &[(&str, Open)] = &[
    ("filesystem", folder::open),
    ("tantivy", embedded::open),
    ("elasticsearch", cluster::open),
    ("sql", sql::open),
    ("s3", s3::open),
    ("pipe", pipe::open),
    ("builtin", builtin::open),
    ("redisearch", refuse_redisearch),
];

/// Keys that mean the same for every type.
const CONNECTOR_KEYS: &[&str] = &["type", "sample", "chunk", "thread_count", "timeout"];
pub(super) const DATASET_KEYS: &[&str] = &["connector", "validation", "description", "lend", "chunk", "thread_count"];

/// A workspace's declarations, and the folders that they are relative to. Cloning is cheap.
///
/// [Within](Catalog::within) a project, it opens only what that project may use.
#[derive(Clone)]
pub struct Catalog {
    pub config: Arc<Config>,
    pub root: PathBuf,
    pub home: Home,
    pub ownership: Arc<Ownership>,
    /// Read when a name first leads to another project.
    pub(crate) accounts: Arc<OnceLock<Result<Vec<Account>>>>,
    /// If set, it gets each dataset and recipe that is looked up.
    pub mentions: Option<Arc<Mutex<Vec<Mention>>>>,
    /// Datasets that a caller has opened itself, such as rows in memory. They come before those that are declared.
    pub held: Arc<HashMap<String, Dataset>>,
}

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

/// A dataset and its connector as they are written, for a connector type to read its options from.
pub struct Declared<'a> {
    pub root: &'a Path,
    pub home: &'a Home,
    pub connector_name: &'a str,
    pub connector: &'a Node,
    pub dataset: &'a Node,
    warnings: &'a RefCell<Vec<Diagnostic>>,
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

impl Catalog {
    /// For declarations that belong to no project of a workspace.
    pub fn new(config: Config, root: PathBuf, home: Home) -> Catalog {
        Catalog::of_workspace(Arc::new(config), root, home, Ownership::default())
    }

    pub fn of_workspace(config: Arc<Config>, root: PathBuf, home: Home, ownership: Ownership) -> Catalog {
        Catalog {
            config,
            root,
            home,
            ownership: Arc::new(ownership),
            accounts: Arc::default(),
            mentions: None,
            held: Arc::default(),
        }
    }

    /// The catalog with the names and the rights of a project.
    pub fn within(&self, project: &str) -> Catalog {
        Catalog { config: Arc::new(self.config.within(project)), ..self.clone() }
    }

    /// That of the project which declares something. What a command has made up has the command's rights.
    pub fn around(&self, definition: Definition) -> Catalog {
        let is_here = definition.file().is_empty() || self.config.scope() == Some(definition.project);
        if is_here { self.clone() } else { self.within(definition.project) }
    }

    /// The project that owns what is made here.
    pub fn project(&self) -> &str {
        self.config.scope().unwrap_or(EVERY_PROJECT)
    }

    /// What this project's `datasets`, `recipes` or `entities` of that name are stored under.
    pub fn key(&self, kind: &str, name: &str) -> String {
        self.ownership.key(kind, self.project(), name)
    }

    /// What the checkpoints of a recipe are stored under.
    pub fn recipe_key(&self, name: &str) -> Result<String> {
        let recipe = self.config.find("recipe", &name.into())?;
        Ok(self.around(recipe).key("recipes", recipe.name))
    }

    pub fn dataset(&self, name: &Spanned<String>) -> Result<Dataset> {
        if let Some(dataset) = self.held.get(name.as_str()) {
            return Ok(dataset.clone());
        }
        let found = self.find("dataset", name, Access::Read)?;
        let dataset = self.around(found).open(found.name, &found.entry.value);
        let mut dataset = dataset.map_err(|error| error.at(&found.entry.key_span))?;
        dataset.name.clone_from(name);
        if borrows_from_conf("datasets", found) {
            SHARED_PROJECT.clone_into(&mut dataset.project);
        }
        if found.entry.value.get("select").is_some() && !self.nobody_gains(&dataset.project, Access::Read)? {
            dataset.table = Arc::new(Selection(dataset.table));
        }
        Ok(dataset)
    }

    /// A dataset of this project from its declaration, which need not be in the configuration.
    pub fn open(&self, name: &str, dataset: &Node) -> Result<Dataset> {
        let missing = |key| Error::new(format!("`{key}` is missing")).hint(format!("add `{key}:` here"));
        let connector_name: Spanned<String> = dataset.read_key("connector")?.ok_or_else(|| missing("connector"))?;
        let Definition { name: connector_name, entry: connector, .. } =
            self.config.find("connector", &connector_name)?;
        let kind: Spanned<String> =
            connector.value.read_key("type")?.ok_or_else(|| missing("type").at(&connector.key_span))?;
        let known = TYPES.iter().find(|(known, _)| *known == kind.as_str());
        let (_, open) = known.ok_or_else(|| {
            Error::unknown("connector type", &kind, TYPES.iter().map(|(name, _)| name)).at(&kind.span)
        })?;
        let warnings = RefCell::default();
        let declared = Declared {
            root: &self.root,
            home: &self.home,
            connector_name,
            connector: &connector.value,
            dataset,
            warnings: &warnings,
        };
        declared.warn_unused(&["sample"], "a preview asks for the number of rows that it shows");
        if kind.as_str() != "elasticsearch" {
            declared.warn_unused(&["chunk", "thread_count"], "matchbook sizes its own batches and uses every core");
        }
        if ["filesystem", "tantivy"].contains(&kind.as_str()) {
            declared.warn_unused(&["timeout"], "the rows are on this machine");
        }
        let table = open(&declared)?;
        let validation = dataset.get("validation").filter(|node| !node.is_null() && node.read() != Ok(false)).cloned();
        let dataset = Dataset {
            name: name.to_owned(),
            project: self.project().to_owned(),
            key: self.key("datasets", name),
            connector: connector_name.to_owned(),
            validation,
            table,
            warnings: warnings.take(),
        };
        self.check_folder(&dataset)?;
        if dataset.validation.is_some() { decided::wrap(self, dataset) } else { Ok(dataset) }
    }
}

fn refuse_redisearch(declared: &Declared) -> Result<Arc<dyn Table>> {
    Err(Error::new(format!("connector `{}` is a RediSearch server, which is not supported", declared.connector_name))
        .hint("use the `elasticsearch` connector, which needs no server"))
}
