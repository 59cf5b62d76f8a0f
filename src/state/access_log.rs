//! Who saw, downloaded, looked up or changed what.

use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::State;
use super::decisions::{json, word};
use crate::error::Result;

pub(super) const TABLES: &str = "
    CREATE TABLE access_log (
        at INTEGER NOT NULL,
        user TEXT,
        action TEXT NOT NULL,
        subject TEXT NOT NULL,
        words TEXT NOT NULL,
        request TEXT NOT NULL,
        status INTEGER
    ) STRICT;
    CREATE INDEX access_log_in_order ON access_log (at);
    CREATE INDEX access_log_by_words ON access_log (words, at);";

/// A restore takes nothing out of the log. A new workspace gets the backup's.
pub(super) const TAKE_EARLIER: &str = "INSERT INTO main.access_log SELECT * FROM saved.access_log
    WHERE NOT EXISTS (SELECT 1 FROM main.access_log AS present WHERE present.at <= access_log.at)";

/// Scrolling a table, or deciding pair after pair, is one line for this long.
const REPEAT_MILLISECONDS: i64 = 60_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = AccessAction)]
pub enum Action {
    SignedIn,
    Viewed,
    LookedUp,
    Downloaded,
    Decided,
    Ran,
    Changed,
    Erased,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct AccessEntry {
    pub at: i64,
    /// Null for the command line.
    pub user: Option<String>,
    pub action: Action,
    /// The datasets, recipes and files that it was about.
    pub subject: String,
    /// What was searched for.
    pub words: String,
    /// The method and the path, or the command.
    pub request: String,
    /// That of the reply. Null for a command, or if the caller left before it.
    pub status: Option<u16>,
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AccessFilter {
    pub user: Option<String>,
    pub action: Option<Action>,
    /// Text that the subject, the words or the request hold.
    pub search: Option<String>,
    /// The first moment, in milliseconds since 1970.
    pub from: Option<i64>,
    /// Just after the last.
    pub to: Option<i64>,
}

impl AccessEntry {
    pub fn new(user: Option<&str>, action: Action, request: String) -> AccessEntry {
        let user = user.map(str::to_owned);
        AccessEntry {
            at: super::now(),
            user,
            action,
            subject: String::new(),
            words: String::new(),
            request,
            status: None,
        }
    }

    fn of_row(row: &Row) -> rusqlite::Result<AccessEntry> {
        Ok(AccessEntry {
            at: row.get(0)?,
            user: row.get(1)?,
            action: word(row, 2)?,
            subject: row.get(3)?,
            words: row.get(4)?,
            request: row.get(5)?,
            status: row.get(6)?,
        })
    }
}

/// Finds a recent line that says the same. It goes by the words, since a busy minute has many thousands of look-ups.
fn repeat_query() -> String {
    format!(
        "SELECT 1 FROM access_log INDEXED BY access_log_by_words
            WHERE at BETWEEN ?1 - {REPEAT_MILLISECONDS} AND ?1 AND user IS ?2 AND action = ?3 ->> '$'
                AND subject = ?4 AND words = ?5 AND request = ?6 AND status IS ?7"
    )
}

impl State {
    pub fn log_access(&self, entry: &AccessEntry) -> Result<()> {
        let AccessEntry { at, user, action, subject, words, request, status } = entry;
        let values = params![at, user, json(action)?, subject, words, request, status];
        if [Action::Viewed, Action::LookedUp, Action::Decided].contains(action)
            && self.read(|db| Ok(db.prepare_cached(&repeat_query())?.exists(values)?))?
        {
            return Ok(());
        }
        let insert = "INSERT INTO access_log VALUES (?1, ?2, ?3 ->> '$', ?4, ?5, ?6, ?7)";
        self.write_unflushed(|db| Ok(db.prepare_cached(insert)?.execute(values).map(drop)?))
    }

    /// Shows `visit` the entries that pass the filter, newest first.
    pub fn each_access(
        &self,
        filter: &AccessFilter,
        offset: u32,
        limit: Option<u32>,
        mut visit: impl FnMut(AccessEntry) -> Result<()>,
    ) -> Result<()> {
        let AccessFilter { user, action, search, from, to } = filter;
        let query = "SELECT * FROM access_log
            WHERE at >= ?1 AND at < ?2 AND (?3 IS NULL OR user = ?3 COLLATE NOCASE)
                AND (?4 = 'null' OR action = ?4 ->> '$')
                AND (?5 IS NULL OR instr(lower(subject || ' ' || words || ' ' || request), lower(?5)))
            ORDER BY at DESC, rowid DESC LIMIT coalesce(?6, -1) OFFSET ?7";
        let values = params![from.unwrap_or(0), to.unwrap_or(i64::MAX), user, json(action)?, search, limit, offset];
        self.read(|db| {
            db.prepare_cached(query)?.query_map(values, AccessEntry::of_row)?.try_for_each(|entry| visit(entry?))
        })
    }

    pub fn count_access_before(&self, moment: i64) -> Result<u32> {
        self.read(|db| Ok(db.query_row("SELECT count(*) FROM access_log WHERE at < ?", [moment], |row| row.get(0))?))
    }

    pub fn forget_access_before(&self, moment: i64) -> Result<()> {
        self.write(|db| Ok(db.execute("DELETE FROM access_log WHERE at < ?", [moment]).map(drop)?))
    }
}

#[cfg(test)]
mod tests {
    use rusqlite::{Connection, StatementStatus};

    use super::*;

    #[test]
    fn looking_for_a_repeat_takes_no_more_steps_after_many_other_look_ups() {
        let steps_after = |look_ups: u32| {
            let db = Connection::open_in_memory().unwrap();
            db.execute_batch(TABLES).unwrap();
            for number in 0..look_ups {
                db.execute("INSERT INTO access_log VALUES (1, 'ana', 'looked_up', '', ?, '', 200)", [number]).unwrap();
            }
            let mut query = db.prepare(&repeat_query()).unwrap();
            assert!(!query.exists(params![2, "ana", r#""looked_up""#, "", "Roy", "", 200]).unwrap());
            query.get_status(StatementStatus::VmStep)
        };
        assert_eq!(steps_after(1), steps_after(1000));
    }
}
