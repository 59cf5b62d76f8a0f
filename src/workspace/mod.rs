//! The library's front door. The command line and the HTTP API are thin doors onto it.

mod access;
pub mod cleaning;
pub mod demo;
pub mod file_job;
pub mod matching;
pub mod reviewing;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use access::Member;

use crate::config::Config;
use crate::connector::Catalog;
use crate::error::{Context, Result};
use crate::state::{Home, State};

/// A folder with `conf/`, `projects/`, `upload/`, `referential_data/` and `models/`, all optional.
#[derive(Clone)]
pub struct Workspace {
    root: PathBuf,
    home: Home,
    state: Arc<OnceLock<State>>,
    reviews: crate::review::Desks,
}

impl Workspace {
    /// Writes nothing.
    pub fn open(root: impl AsRef<Path>) -> Result<Workspace> {
        let root = root.as_ref().canonicalize().context(root.as_ref().display())?;
        Ok(Workspace { home: Home::of(&root)?, root, state: Arc::default(), reviews: Default::default() })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// The database of accounts, decisions and entity ids, created on first use.
    pub fn state(&self) -> Result<&State> {
        match self.state.get() {
            Some(state) => Ok(state),
            None => State::open(&self.home).map(|state| self.state.get_or_init(|| state)),
        }
    }

    /// What the YAML files declare at this moment.
    pub fn catalog(&self) -> Result<Catalog> {
        Ok(Catalog { config: Arc::new(Config::load(&self.root)?), root: self.root.clone(), home: self.home.clone() })
    }
}
