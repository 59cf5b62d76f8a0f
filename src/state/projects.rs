//! Each project's lasting id, under which its files, roles, runs and decisions are kept.
//!
//! The id is the name of the project's folder, unless a file in that folder gives another. Renaming writes that file.

use std::collections::BTreeMap;
use std::io::ErrorKind::NotFound;
use std::path::Path;

use super::State;
use crate::config::SHARED_PROJECT;
use crate::error::{Context, Error, Result};

pub(super) const TABLES: &str = "CREATE TABLE project_ids (id TEXT PRIMARY KEY) STRICT;";

pub const ID_FILE: &str = "project.id";

/// The id of each project, by its name.
#[derive(Clone, Default, PartialEq)]
pub struct Projects(BTreeMap<String, String>);

impl Projects {
    pub fn read(workspace: &Path) -> Result<Projects> {
        let mut projects = Projects([(SHARED_PROJECT.to_owned(), SHARED_PROJECT.to_owned())].into());
        for folder in workspace.join("projects").read_dir().into_iter().flatten().flatten() {
            let Ok(name) = folder.file_name().into_string() else { continue };
            if name.starts_with('.') || name == SHARED_PROJECT || !folder.path().is_dir() {
                continue;
            }
            let id = match std::fs::read_to_string(folder.path().join(ID_FILE)) {
                Err(error) if error.kind() == NotFound => name.clone(),
                text => text.context(format_args!("projects/{name}/{ID_FILE}"))?.trim().to_owned(),
            };
            if let Some(other) = projects.name(&id) {
                let message = format!("the projects `{other}` and `{name}` both have the id `{id}`");
                return Err(Error::new(message).hint(format!("write another in the `{ID_FILE}` of the newer one")));
            }
            projects.0.insert(name, id);
        }
        Ok(projects)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.values().map(String::as_str)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// That of `*`, or of a project that does not exist yet, is its name.
    pub fn id<'a>(&'a self, name: &'a str) -> &'a str {
        self.0.get(name).map_or(name, String::as_str)
    }

    /// None once the project has been deleted.
    pub fn name(&self, id: &str) -> Option<&str> {
        self.0.iter().find(|(_, known)| *known == id).map(|(name, _)| name.as_str())
    }
}

impl State {
    /// Keeps an id from being given again, since what was stored under it outlives its project.
    pub fn reserve_project_id(&self, id: &str) -> Result<()> {
        self.write(|db| Ok(db.execute("INSERT OR IGNORE INTO project_ids VALUES (?)", [id]).map(drop)?))
    }

    pub fn reserved_project_ids(&self) -> Result<Vec<String>> {
        let ids = "SELECT id FROM project_ids";
        self.read(|db| Ok(db.prepare(ids)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?))
    }
}
