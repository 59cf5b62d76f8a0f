//! Review decisions: a log that only grows, and the [`Ledger`] of what it comes to.
//!
//! A pair is known by the text of its key's columns, never by its place in a table, so a decision
//! outlives any rerun.

mod key;
mod ledger;

use rusqlite::types::Type;
use rusqlite::{Connection, Row, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use key::{HIT, Key, PairHasher, PairId};
pub use ledger::{Ledger, Outcome, Standing};

use crate::error::{Error, ErrorKind, Result};

pub(super) const TABLES: &str = "
CREATE TABLE review_keys (
    id INTEGER PRIMARY KEY,
    dataset TEXT NOT NULL,
    definition TEXT NOT NULL,
    UNIQUE (dataset, definition)
) STRICT;
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    key INTEGER NOT NULL REFERENCES review_keys,
    pair TEXT NOT NULL,
    verdict TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    at INTEGER NOT NULL,
    settles INTEGER NOT NULL,
    via TEXT NOT NULL,
    imported_by TEXT,
    request TEXT
) STRICT;
CREATE INDEX decisions_in_order ON decisions (key, id);
CREATE UNIQUE INDEX decisions_once ON decisions (key, pair, reviewer, request);
CREATE TRIGGER decisions_never_change BEFORE UPDATE ON decisions BEGIN SELECT RAISE(ABORT, 'append only'); END;
CREATE TRIGGER decisions_never_go BEFORE DELETE ON decisions BEGIN SELECT RAISE(ABORT, 'append only'); END;
";

/// The votes of an account whose name has since been given to another come under `name (former account N)`.
const SELECT: &str = "SELECT decisions.id, definition, pair, verdict,
        CASE WHEN EXISTS (SELECT 1 FROM namesakes WHERE name = reviewer AND created >= at)
            THEN format('%s (former account %d)', reviewer,
                        1 + (SELECT count(*) FROM namesakes WHERE name = reviewer AND created < at))
            ELSE reviewer END AS voter,
        at, settles, via, imported_by
    FROM review_keys JOIN decisions ON key = review_keys.id WHERE dataset = ?1";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Same,
    Different,
    Unsure,
    /// Withdraws all that this reviewer has said of the pair.
    Undone,
}

/// How a decision was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    #[default]
    Pair,
    Similar,
    Cluster,
    Import,
}

/// What one reviewer said of a pair.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Vote {
    pub verdict: Verdict,
    pub reviewer: String,
    /// Milliseconds since 1970.
    pub at: i64,
    /// It overrules the votes before it, which is how a disagreement ends.
    pub settles: bool,
    pub via: Via,
    pub imported_by: Option<String>,
}

impl Vote {
    pub fn now(verdict: Verdict, reviewer: &str, via: Via) -> Vote {
        Vote { verdict, reviewer: reviewer.to_owned(), at: super::now(), settles: false, via, imported_by: None }
    }
}

/// A vote on its way to the log.
pub struct Ballot {
    /// The text of the key's columns.
    pub values: Vec<String>,
    pub vote: Vote,
    /// Chosen by the sender: a ballot that is sent again with the same one is recorded once.
    pub request: Option<String>,
}

/// One line of the log.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct LoggedDecision {
    pub number: i64,
    pub key: Key,
    pub values: Vec<String>,
    pub vote: Vote,
}

/// Gives the number of ballots that were new. The key's columns are stored with the first.
pub fn append(db: &Connection, dataset: &str, key: &Key, ballots: &[Ballot]) -> Result<usize> {
    if ballots.is_empty() {
        return Ok(0);
    }
    let key = params![dataset, json(key)?];
    db.prepare_cached("INSERT OR IGNORE INTO review_keys (dataset, definition) VALUES (?1, ?2)")?.execute(key)?;
    let mut find = db.prepare_cached("SELECT id FROM review_keys WHERE dataset = ?1 AND definition = ?2")?;
    let key: i64 = find.query_row(key, |row| row.get(0))?;
    let mut insert = db.prepare_cached(
        "INSERT INTO decisions (key, pair, verdict, reviewer, at, settles, via, imported_by, request)
         VALUES (?1, ?2, ?3 ->> '$', ?4, ?5, ?6, ?7 ->> '$', ?8, ?9) ON CONFLICT DO NOTHING",
    )?;
    let mut added = 0;
    for Ballot { values, vote, request } in ballots {
        let Vote { verdict, reviewer, at, settles, via, imported_by } = vote;
        let (pair, verdict, via) = (json(values)?, json(verdict)?, json(via)?);
        added += insert.execute(params![key, pair, verdict, reviewer, at, settles, via, imported_by, request])?;
    }
    Ok(added)
}

/// Refuses a name that cannot be given to another dataset's decisions.
pub fn check_unused(db: &Connection, key: &str, name: &str) -> Result<()> {
    let refusal = Error::of(ErrorKind::Conflict, format!("decisions are kept for an earlier dataset named `{name}`"));
    if history(db, key, None, None, 1)?.is_empty() { Ok(()) } else { Err(refusal.hint("choose another name")) }
}

pub fn keys(db: &Connection, dataset: &str) -> Result<Vec<Key>> {
    let mut query = db.prepare("SELECT definition FROM review_keys WHERE dataset = ?")?;
    Ok(query.query_map([dataset], |row| parsed(row, 0))?.collect::<Result<_, _>>()?)
}

pub fn rename(db: &Connection, from: &str, to: &str) -> Result<()> {
    db.execute("UPDATE review_keys SET dataset = ?2 WHERE dataset = ?1", [from, to])?;
    Ok(())
}

/// The log of a dataset, newest first, from just before line `before`.
pub fn history(
    db: &Connection,
    dataset: &str,
    reviewer: Option<&str>,
    before: Option<i64>,
    limit: u32,
) -> Result<Vec<LoggedDecision>> {
    let filter = "AND (?2 IS NULL OR voter = ?2) AND decisions.id < ?3 ORDER BY decisions.id DESC LIMIT ?4";
    let mut query = db.prepare_cached(&format!("{SELECT} {filter}"))?;
    let lines = query.query_map(params![dataset, reviewer, before.unwrap_or(i64::MAX), limit], logged)?;
    Ok(lines.collect::<Result<_, _>>()?)
}

fn each_since(db: &Connection, dataset: &str, after: i64, mut visit: impl FnMut(LoggedDecision)) -> Result<()> {
    let mut query = db.prepare_cached(&format!("{SELECT} AND decisions.id > ?2 ORDER BY decisions.id"))?;
    for line in query.query_map(params![dataset, after], logged)? {
        visit(line?);
    }
    Ok(())
}

fn logged(row: &Row) -> rusqlite::Result<LoggedDecision> {
    let vote = Vote {
        verdict: word(row, 3)?,
        reviewer: row.get(4)?,
        at: row.get(5)?,
        settles: row.get(6)?,
        via: word(row, 7)?,
        imported_by: row.get(8)?,
    };
    Ok(LoggedDecision { number: row.get(0)?, key: parsed(row, 1)?, values: parsed(row, 2)?, vote })
}

pub(super) fn json<T: Serialize + ?Sized>(value: &T) -> Result<String> {
    serde_json::to_string(value).map_err(Error::new)
}

pub(super) fn word<T: DeserializeOwned>(row: &Row, at: usize) -> rusqlite::Result<T> {
    serde_json::from_value(row.get::<_, String>(at)?.into()).map_err(|error| unreadable(at, error))
}

pub(super) fn parsed<T: DeserializeOwned>(row: &Row, at: usize) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(at)?).map_err(|error| unreadable(at, error))
}

fn unreadable(at: usize, error: serde_json::Error) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(at, Type::Text, error.into())
}
