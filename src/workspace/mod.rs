//! The library's front door. The command line and the HTTP API are thin doors onto it.

mod demo;
mod file_job;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::Config;
use crate::connector::Catalog;
use crate::error::{Context, Result};
use crate::state::Home;

/// A folder with `conf/`, `projects/`, `upload/`, `referential_data/` and `models/`, all optional.
#[derive(Clone)]
pub struct Workspace {
    root: PathBuf,
    home: Home,
}

impl Workspace {
    /// Writes nothing.
    pub fn open(root: impl AsRef<Path>) -> Result<Workspace> {
        let root = root.as_ref().canonicalize().context(root.as_ref().display())?;
        Ok(Workspace { home: Home::of(&root)?, root })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// What the YAML files declare at this moment.
    pub fn catalog(&self) -> Result<Catalog> {
        Ok(Catalog { config: Arc::new(Config::load(&self.root)?), root: self.root.clone(), home: self.home.clone() })
    }
}
