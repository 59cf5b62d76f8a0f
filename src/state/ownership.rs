//! Under which name a project keeps a thing, and whose a stored thing is.

use super::Home;
use super::holders::Holders;
use super::projects::Projects;
use crate::config::{EVERY_PROJECT, SHARED_PROJECT};
use crate::error::Result;

/// Starts a lasting name.
pub const LASTING: char = '@';
/// The connectors on which the files that are in no folder are those of `conf/`.
const WORKSPACE_CONNECTORS: [&str; 2] = ["upload", "models"];

#[derive(Default)]
pub struct Ownership {
    pub projects: Projects,
    pub holders: Holders,
}

impl Ownership {
    pub fn read(home: &Home) -> Result<Ownership> {
        Ok(Ownership { projects: Projects::read(home.workspace())?, holders: Holders::read(home)? })
    }

    /// `@id/name`, whose meaning no namesake and no renaming of the project can change.
    pub fn lasting_name(&self, project: &str, name: &str) -> String {
        lasting_name(self.projects.id(project), name)
    }

    /// The project and the name that a lasting name stands for. What a deleted project leaves is `*`'s.
    pub fn split<'a>(&'a self, lasting_name: &'a str) -> Option<(&'a str, &'a str)> {
        let (id, name) = lasting_name.strip_prefix(LASTING)?.split_once('/')?;
        Some((self.project_with_id(id), name))
    }

    pub fn project_with_id(&self, id: &str) -> &str {
        self.projects.name(id).unwrap_or(EVERY_PROJECT)
    }

    /// What the decisions of one of a project's `datasets`, the checkpoints of one of its `recipes`, or its `entities`
    /// are stored under.
    pub fn key(&self, kind: &str, project: &str, name: &str) -> String {
        let is_bare = match self.holders.of(kind, name) {
            Some(ids) => ids.contains(self.projects.id(project)),
            None => [SHARED_PROJECT, EVERY_PROJECT].contains(&project) && !name.starts_with(LASTING),
        };
        if is_bare { name.to_owned() } else { self.lasting_name(project, name) }
    }

    /// The project that held a bare name in format 1.
    pub fn holder(&self, kind: &str, name: &str) -> Option<&str> {
        Some(self.project_with_id(self.holders.of(kind, name)?.first()?))
    }

    /// What the names of a project's uploads and models start with.
    pub fn folder(&self, project: &str) -> String {
        match project {
            SHARED_PROJECT | EVERY_PROJECT => String::new(),
            _ => format!("{}/", self.projects.id(project)),
        }
    }

    /// What the names of a project's indexes and SQL tables start with.
    pub fn table_prefix(&self, project: &str) -> String {
        table_prefix(self.projects.id(project))
    }

    /// The projects that own a file, by its name on a connector. There is one, unless several shared it in format 1.
    pub fn owners(&self, connector: &str, name: &str) -> Vec<&str> {
        if let Some(ids) = self.holders.of(connector, name) {
            return ids.iter().map(|id| self.project_with_id(id)).collect();
        }
        let climbs = name.split(['/', '\\']).any(|part| part.is_empty() || part.starts_with('.'));
        vec![match name.split_once(['/', '\\']) {
            _ if climbs => EVERY_PROJECT,
            Some((folder, _)) => self.project_with_id(folder),
            None if WORKSPACE_CONNECTORS.contains(&connector) => self.projects.name(name).unwrap_or(SHARED_PROJECT),
            None => EVERY_PROJECT,
        }]
    }
}

pub fn lasting_name(project_id: &str, name: &str) -> String {
    format!("{LASTING}{project_id}/{name}")
}

pub fn table_prefix(project_id: &str) -> String {
    format!("{}__", slug(project_id))
}

/// A project's name as an index or a database would accept it. It never holds two `_` in a row.
pub fn slug(project: &str) -> String {
    let plain = deunicode::deunicode(project).to_lowercase();
    let words = plain.split(|character: char| !character.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}
