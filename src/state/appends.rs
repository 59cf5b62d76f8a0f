//! Which inputs each recipe has appended to its output.

use rusqlite::params;

use super::State;
use crate::error::Result;

pub(super) const TABLES: &str = "
    CREATE TABLE appends (
        recipe TEXT,
        input TEXT,
        output TEXT NOT NULL,
        run TEXT NOT NULL,
        -- The output's version just before, for as long as the commit is not known to have happened.
        pending TEXT,
        PRIMARY KEY (recipe, input)
    ) STRICT;";

pub struct Append {
    /// A hash.
    pub input: String,
    pub run: String,
    pub pending: Option<String>,
}

impl State {
    pub fn appends(&self, recipe: &str) -> Result<Vec<Append>> {
        self.read(|db| {
            let mut query = db.prepare("SELECT input, run, pending FROM appends WHERE recipe = ?")?;
            let rows = query.query_map([recipe], |row| {
                let (input, run, pending) = row.try_into()?;
                Ok(Append { input, run, pending })
            })?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }

    /// `output` is its location.
    pub fn record_appends(&self, recipe: &str, output: &str, appends: &[Append]) -> Result<()> {
        self.write(|db| {
            let mut insert = db.prepare("INSERT OR REPLACE INTO appends VALUES (?, ?, ?, ?, ?)")?;
            for Append { input, run, pending } in appends {
                insert.execute(params![recipe, input, output, run, pending])?;
            }
            Ok(())
        })
    }

    /// Keeps the pending ones if they happened, and forgets them otherwise.
    pub fn settle_appends(&self, recipe: &str, happened: bool) -> Result<()> {
        let change = if happened { "UPDATE appends SET pending = NULL" } else { "DELETE FROM appends" };
        let change = format!("{change} WHERE recipe = ? AND pending IS NOT NULL");
        self.write(|db| Ok(db.execute(&change, [recipe]).map(drop)?))
    }

    /// For outputs that have been emptied or replaced, by their locations.
    pub fn forget_appends<'a>(&self, outputs: impl IntoIterator<Item = &'a String>) -> Result<()> {
        self.write(|db| {
            let mut forget = db.prepare("DELETE FROM appends WHERE output = ?")?;
            Ok(outputs.into_iter().try_for_each(|output| forget.execute([output]).map(drop))?)
        })
    }
}
