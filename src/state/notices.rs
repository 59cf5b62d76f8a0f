//! The runs whose end is awaited, and the notices that came of them.

use rusqlite::{Connection, Row, params};
use serde::Serialize;

use super::{State, now};
use crate::error::Result;

pub(super) const TABLES: &str = "
    CREATE TABLE awaited_runs (run TEXT PRIMARY KEY) STRICT;
    CREATE TABLE notices (
        id TEXT PRIMARY KEY,
        subscriber TEXT NOT NULL,
        mailbox TEXT,
        body TEXT NOT NULL,
        created INTEGER NOT NULL,
        tries INTEGER NOT NULL,
        next_try INTEGER,
        delivered INTEGER,
        error TEXT
    ) STRICT;
    CREATE INDEX notices_due ON notices (next_try) WHERE next_try IS NOT NULL;";

/// One notice on its way to one address.
#[derive(Serialize, utoipa::ToSchema)]
pub struct Delivery {
    pub id: String,
    /// Its name under `global.notices`.
    pub subscriber: String,
    /// Null for the subscriber's webhook.
    pub mailbox: Option<String>,
    /// The notice, as JSON.
    #[serde(skip)]
    pub body: String,
    pub created: i64,
    pub tries: u32,
    /// Null once it has arrived, or has been given up.
    pub next_try: Option<i64>,
    pub delivered: Option<i64>,
    /// Why the last try failed.
    pub error: Option<String>,
}

impl Delivery {
    pub fn save(&self, db: &Connection) -> Result<()> {
        let Delivery { id, subscriber, mailbox, body, created, tries, next_try, delivered, error } = self;
        let values = params![id, subscriber, mailbox, body, created, tries, next_try, delivered, error];
        Ok(db.execute("INSERT OR REPLACE INTO notices VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values).map(drop)?)
    }

    fn of_row(row: &Row) -> rusqlite::Result<Delivery> {
        let (id, subscriber, mailbox, body, created, tries, next_try, delivered, error) = row.try_into()?;
        Ok(Delivery { id, subscriber, mailbox, body, created, tries, next_try, delivered, error })
    }
}

pub fn await_run(db: &Connection, run: &str) -> Result<()> {
    Ok(db.execute("INSERT OR IGNORE INTO awaited_runs VALUES (?)", [run]).map(drop)?)
}

impl State {
    /// Oldest first.
    pub fn awaited_runs(&self) -> Result<Vec<String>> {
        let runs = "SELECT run FROM awaited_runs ORDER BY run";
        self.read(|db| Ok(db.prepare_cached(runs)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?))
    }

    /// Only the first call for a run counts.
    pub fn announce(&self, run: &str, deliveries: &[Delivery]) -> Result<()> {
        self.write(|db| match db.execute("DELETE FROM awaited_runs WHERE run = ?", [run])? {
            0 => Ok(()),
            _ => deliveries.iter().try_for_each(|delivery| delivery.save(db)),
        })
    }

    pub fn due_deliveries(&self) -> Result<Vec<Delivery>> {
        self.deliveries("WHERE next_try <= ? ORDER BY created, id", now())
    }

    /// Newest first.
    pub fn latest_deliveries(&self, count: u32) -> Result<Vec<Delivery>> {
        self.deliveries("ORDER BY created DESC, id LIMIT ?", count.into())
    }

    fn deliveries(&self, clause: &str, value: i64) -> Result<Vec<Delivery>> {
        self.read(|db| {
            let mut query = db.prepare_cached(&format!("SELECT * FROM notices {clause}"))?;
            Ok(query.query_map([value], Delivery::of_row)?.collect::<Result<_, _>>()?)
        })
    }

    pub fn forget_deliveries_before(&self, moment: i64) -> Result<()> {
        let forget = "DELETE FROM notices WHERE next_try IS NULL AND created < ?";
        self.write(|db| Ok(db.execute(forget, [moment]).map(drop)?))
    }
}
