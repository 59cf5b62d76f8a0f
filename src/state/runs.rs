//! The runs that were asked of the server. One that starts also gets a report, under `runs/`.

use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::{Deserialize, Serialize};

use super::decisions::{json, word};
use super::{State, now};
use crate::error::Result;

pub(super) const TABLES: &str = "
    CREATE TABLE run_requests (
        id TEXT PRIMARY KEY,
        recipe TEXT NOT NULL,
        user TEXT NOT NULL,
        asked INTEGER NOT NULL,
        ended INTEGER,
        stopped INTEGER NOT NULL DEFAULT 0,
        error TEXT
    ) STRICT;";

/// A run that no account asked for has an empty `user`.
pub(super) const TRIGGERS: &str = "ALTER TABLE run_requests ADD COLUMN trigger TEXT NOT NULL DEFAULT 'request';";

/// What started a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    /// The command line, or a program that uses the library.
    #[default]
    Command,
    /// An account, in the workbench or through the API.
    Request,
    /// The time of its schedule.
    Schedule,
    /// A change to what it reads.
    InputChange,
}

impl Trigger {
    pub(crate) fn is_unattended(self) -> bool {
        matches!(self, Trigger::Schedule | Trigger::InputChange)
    }
}

#[derive(Clone)]
pub struct RunRequest {
    pub id: String,
    pub recipe: String,
    pub user: Option<String>,
    pub trigger: Trigger,
    pub asked: i64,
    /// `None` for ever if the server died first.
    pub ended: Option<i64>,
    pub stopped: bool,
    /// Why it failed, where its report could not say.
    pub error: Option<String>,
}

pub fn add_run_request(db: &Connection, id: &str, recipe: &str, user: Option<&str>, trigger: Trigger) -> Result<()> {
    let insert = "INSERT INTO run_requests (id, recipe, user, asked, trigger) VALUES (?, ?, ?, ?, ? ->> '$')";
    Ok(db.execute(insert, params![id, recipe, user.unwrap_or_default(), now(), json(&trigger)?]).map(drop)?)
}

impl State {
    pub fn forget_run_request(&self, id: &str) -> Result<()> {
        self.write(|db| Ok(db.execute("DELETE FROM run_requests WHERE id = ?", [id]).map(drop)?))
    }

    pub fn end_run_request(&self, id: &str, stopped: bool, error: Option<&str>) -> Result<()> {
        let update = "UPDATE run_requests SET ended = ?, stopped = ?, error = ? WHERE id = ?";
        self.write(|db| Ok(db.execute(update, params![now(), stopped, error, id]).map(drop)?))
    }

    pub fn run_request(&self, id: &str) -> Result<Option<RunRequest>> {
        self.read(|db| {
            Ok(db.prepare_cached("SELECT * FROM run_requests WHERE id = ?")?.query_row([id], request).optional()?)
        })
    }

    /// Those that no account asked for, the newest first.
    pub fn last_unattended_runs(&self, recipe: &str, count: u32) -> Result<Vec<String>> {
        self.read(|db| {
            let mut ids =
                db.prepare("SELECT id FROM run_requests WHERE recipe = ? AND user = '' ORDER BY rowid DESC LIMIT ?")?;
            Ok(ids.query_map(params![recipe, count], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })
    }

    pub fn run_request_ids(&self) -> Result<Vec<String>> {
        let ids = "SELECT id FROM run_requests";
        self.read(|db| Ok(db.prepare_cached(ids)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?))
    }
}

fn request(row: &Row) -> rusqlite::Result<RunRequest> {
    let (id, recipe, user, asked, ended, stopped, error) = row.try_into()?;
    let user = Some(user).filter(|user: &String| !user.is_empty());
    Ok(RunRequest { id, recipe, user, trigger: word(row, 7)?, asked, ended, stopped, error })
}
