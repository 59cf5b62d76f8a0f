//! The last project to declare each name. Decisions and run reports outlive a declaration, and stay that project's.

use rusqlite::OptionalExtension;

use super::State;
use crate::error::Result;

pub(super) const TABLES: &str = "
    CREATE TABLE names (section TEXT, name TEXT, project TEXT NOT NULL, PRIMARY KEY (section, name)) STRICT;";

impl State {
    /// Each item is a section, a name and a project.
    pub fn remember_names(&self, names: &[[&str; 3]]) -> Result<()> {
        self.write(|db| {
            let mut remember = db.prepare_cached("INSERT OR REPLACE INTO names VALUES (?, ?, ?)")?;
            names.iter().try_for_each(|name| Ok(remember.execute(*name).map(drop)?))
        })
    }

    pub fn last_project_of(&self, section: &str, name: &str) -> Result<Option<String>> {
        let query = "SELECT project FROM names WHERE section = ? AND name = ?";
        self.read(|db| Ok(db.query_row(query, [section, name], |row| row.get(0)).optional()?))
    }
}
