//! What a workspace declares, seen from one of its projects.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use super::Dataset;
use crate::config::{Config, Definition, EVERY_PROJECT};
use crate::error::{Result, Span};
use crate::state::Home;
use crate::state::accounts::Account;
use crate::state::ownership::Ownership;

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

/// A place where a recipe names a dataset or another recipe.
pub struct Mention {
    pub section: String,
    pub project: String,
    pub name: String,
    pub span: Span,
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
}
