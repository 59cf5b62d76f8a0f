//! The erasures that were made, the backups that they cannot reach, and their work on the database.

use std::path::Path;

use rusqlite::{Connection, params};
use serde::Serialize;

use super::decisions::{Key, parsed};
use super::{State, now};
use crate::error::{Error, ErrorKind, Result};

pub(super) const TABLES: &str = "
    CREATE TABLE erasures (id TEXT PRIMARY KEY, at INTEGER NOT NULL, person TEXT NOT NULL, finished INTEGER) STRICT;
    CREATE TABLE backups (path TEXT PRIMARY KEY, made INTEGER NOT NULL) STRICT;";

pub struct Erasure {
    pub id: String,
    /// Keyed hashes, as JSON.
    pub person: String,
    pub is_finished: bool,
}

#[derive(Serialize, utoipa::ToSchema)]
#[schema(as = UserBackup)]
pub struct Backup {
    /// Where it was written. It may have been moved since.
    pub path: String,
    /// Null if that is not known.
    pub made: Option<i64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LoggedText {
    Searched,
    Other,
}

/// A table, a column, and the lines that count. An account may share a first name with someone who is erased.
const LOGGED_TEXTS: [(&str, &str, &str, LoggedText); 4] = [
    ("access_log", "words", "words != ''", LoggedText::Searched),
    ("access_log", "subject", NOT_ABOUT_AN_ACCOUNT, LoggedText::Other),
    ("access_log", "request", NOT_ABOUT_AN_ACCOUNT, LoggedText::Other),
    ("run_requests", "error", "error IS NOT NULL", LoggedText::Other),
];
const NOT_ABOUT_AN_ACCOUNT: &str =
    "NOT (request GLOB 'matchbook user *' OR request GLOB '* /users/*' OR request GLOB '* /groups/*')";

/// Grows at the start and at the end of each erasure. What was read before may no longer be there.
pub fn revision(db: &Connection) -> Result<i64> {
    Ok(db.prepare_cached("SELECT count(*) + count(finished) FROM erasures")?.query_row([], |row| row.get(0))?)
}

/// Those that were finished when a copy of the database, now upgraded, was made.
pub fn finished_in(copy: &Path) -> Result<Vec<String>> {
    let db = Connection::open(copy)?;
    let mut query = db.prepare("SELECT id FROM erasures WHERE finished IS NOT NULL")?;
    Ok(query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

impl State {
    pub fn record_erasure(&self, person: &str) -> Result<()> {
        let values = params![format!("{:032x}", rand::random::<u128>()), now(), person];
        self.write(|db| Ok(db.execute("INSERT INTO erasures VALUES (?, ?, ?, NULL)", values).map(drop)?))
    }

    pub fn finish_erasure(&self, id: &str) -> Result<()> {
        self.write(|db| {
            Ok(db.execute("UPDATE erasures SET finished = ? WHERE id = ?", params![now(), id]).map(drop)?)
        })
    }

    pub fn has_unfinished_erasure(&self) -> Result<bool> {
        self.read(|db| Ok(db.prepare_cached("SELECT 1 FROM erasures WHERE finished IS NULL")?.exists([])?))
    }

    /// Oldest first.
    pub fn erasures(&self) -> Result<Vec<Erasure>> {
        self.read(|db| {
            let mut query = db.prepare("SELECT id, person, finished IS NOT NULL FROM erasures ORDER BY at")?;
            let rows = query
                .query_map([], |row| Ok(Erasure { id: row.get(0)?, person: row.get(1)?, is_finished: row.get(2)? }))?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }

    pub fn record_backup(&self, path: &Path) -> Result<()> {
        let values = params![path.to_string_lossy(), now()];
        self.write(|db| Ok(db.execute("INSERT OR REPLACE INTO backups VALUES (?, ?)", values).map(drop)?))
    }

    pub fn backups(&self) -> Result<Vec<Backup>> {
        self.read(|db| {
            let mut query = db.prepare("SELECT path, made FROM backups ORDER BY made")?;
            let rows = query.query_map([], |row| Ok(Backup { path: row.get(0)?, made: row.get(1)? }))?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }

    /// A transaction that writes only if `removes`.
    fn erasing(&self, removes: bool, work: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
        if removes { self.write(work) } else { self.read(work) }
    }

    /// Shows `is_erased` each decision's dataset, key and values. Nothing else ever deletes a decision.
    pub fn erase_decisions(
        &self,
        removes: bool,
        mut is_erased: impl FnMut(&str, &Key, &[String]) -> bool,
    ) -> Result<()> {
        self.erasing(removes, |db| {
            let mut query = db.prepare("SELECT decisions.id, dataset, definition, pair FROM decisions JOIN review_keys ON key = review_keys.id")?;
            let mut lines = query.query([])?;
            let mut erased = Vec::<i64>::new();
            while let Some(line) = lines.next()? {
                if is_erased(&line.get::<_, String>(1)?, &parsed(line, 2)?, &parsed::<Vec<String>>(line, 3)?) {
                    erased.push(line.get(0)?);
                }
            }
            if !removes {
                return Ok(());
            }
            let guard: String = db.query_row("SELECT sql FROM sqlite_schema WHERE name = 'decisions_never_go'", [], |row| row.get(0))?;
            // A lease has hashes of its pairs.
            db.execute_batch("DROP TRIGGER decisions_never_go; DELETE FROM leases")?;
            erased.iter().try_for_each(|id| db.execute("DELETE FROM decisions WHERE id = ?", [id]).map(drop))?;
            Ok(db.execute_batch(&guard)?)
        })
    }

    /// Shows `redact` each text that a log may have quoted, and stores what it gives in its place.
    pub fn redact_logs(&self, removes: bool, mut redact: impl FnMut(LoggedText, &str) -> Option<String>) -> Result<()> {
        self.erasing(removes, |db| {
            for (table, column, lines, kind) in LOGGED_TEXTS {
                let mut query = db.prepare(&format!("SELECT DISTINCT {column} FROM {table} WHERE {lines}"))?;
                let texts: Vec<String> = query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
                for text in texts {
                    if let Some(redacted) = redact(kind, &text).filter(|_| removes) {
                        db.execute(
                            &format!("UPDATE {table} SET {column} = ? WHERE {column} = ? AND {lines}"),
                            [redacted, text],
                        )?;
                    }
                }
            }
            Ok(())
        })
    }

    /// Leaves nothing of what was deleted, in a free page or in the journal.
    pub fn compact(&self) -> Result<()> {
        let db = self.writer();
        db.execute_batch("VACUUM")?;
        match db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
            false => Ok(()),
            true => Err(Error::of(ErrorKind::Unavailable, "state.db: a reader keeps its journal from being emptied")),
        }
    }
}
