//! The runs that were asked of the server. One that starts also gets a report, under `runs/`.

use rusqlite::{OptionalExtension, Row, params};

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

#[derive(Clone)]
pub struct RunRequest {
    pub id: String,
    pub recipe: String,
    pub user: String,
    pub asked: i64,
    /// `None` for ever if the server died first.
    pub ended: Option<i64>,
    pub stopped: bool,
    /// Why it failed, where its report could not say.
    pub error: Option<String>,
}

impl State {
    pub fn add_run_request(&self, id: &str, recipe: &str, user: &str) -> Result<()> {
        let insert = "INSERT INTO run_requests (id, recipe, user, asked) VALUES (?, ?, ?, ?)";
        self.write(|db| Ok(db.execute(insert, params![id, recipe, user, now()]).map(drop)?))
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

    pub fn run_request_ids(&self) -> Result<Vec<String>> {
        let ids = "SELECT id FROM run_requests";
        self.read(|db| Ok(db.prepare_cached(ids)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?))
    }
}

fn request(row: &Row) -> rusqlite::Result<RunRequest> {
    let (id, recipe, user, asked, ended, stopped, error) = row.try_into()?;
    Ok(RunRequest { id, recipe, user, asked, ended, stopped, error })
}
