//! `state.db`: one SQLite file that the server and the command line share.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use rusqlite::{Connection, TransactionBehavior, backup::Backup, config::DbConfig};

use super::format::check_format;
use super::projects::{self, Projects};
use super::{
    Home, access_log, accounts, appends, decisions, erasures, holders, identities, leases, notices, runs, schedules,
    tokens,
};
use crate::error::{Error, ErrorKind, Result};
use crate::journal::lock;

/// Item N takes the database from format N to N + 1. A released item never changes: add another.
const MIGRATIONS: &[&[&str]] = &[
    &[accounts::TABLES, tokens::TABLES, holders::TABLES, runs::TABLES, decisions::TABLES],
    &[projects::TABLES],
    &[accounts::NAMESAKES, identities::TABLES, leases::TABLES, tokens::LINKS_AND_SESSIONS],
    &[runs::TRIGGERS, schedules::TABLES, appends::TABLES, notices::TABLES, access_log::TABLES, erasures::TABLES],
];

/// All but those that say who may sign in.
const WORK_TABLES: [&str; 4] = ["review_keys", "decisions", "names", "run_requests"];

/// A restore adds the backup's rows to these.
const GROWING_TABLES: [&str; 4] = ["project_ids", "appends", "erasures", "backups"];

const FILE: &str = "state.db";
/// Each has a cache of its own, which grows with the database.
const MOST_IDLE_READERS: usize = 8;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// The open database. Clones share its connections. Calls block, so keep them off async threads.
#[derive(Clone)]
pub struct State(Arc<Connections>);

struct Connections {
    path: PathBuf,
    workspace: PathBuf,
    /// Writers queue here rather than in SQLite, which waits by sleeping.
    writer: Mutex<Connection>,
    idle_readers: Mutex<Vec<Connection>>,
}

impl State {
    /// Creates or upgrades the database. One that a newer matchbook wrote is refused, untouched.
    pub fn open(home: &Home) -> Result<State> {
        let path = home.folder("")?.join(FILE);
        let writer = connect(&path)?;
        let found = format_of(&writer)?;
        writer.pragma_update(None, "journal_mode", "WAL")?;
        let state = State(Arc::new(Connections {
            path,
            workspace: home.workspace().to_owned(),
            writer: Mutex::new(writer),
            idle_readers: Mutex::default(),
        }));
        if found < MIGRATIONS.len() {
            state.write(migrate)?;
        }
        Ok(state)
    }

    /// For readers, who must leave nothing behind: `None` if there is no database yet.
    pub fn existing(home: &Home) -> Result<Option<State>> {
        home.path().join(FILE).exists().then(|| State::open(home)).transpose()
    }

    pub(super) fn projects(&self) -> Result<Projects> {
        Projects::read(&self.0.workspace)
    }

    /// Queries one consistent snapshot. Readers wait for nobody.
    pub fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let idle = lock(&self.0.idle_readers).pop();
        let mut connection = idle.map_or_else(|| connect(&self.0.path), Ok)?;
        let result = work(&*connection.transaction()?);
        let mut idle = lock(&self.0.idle_readers);
        if idle.len() < MOST_IDLE_READERS {
            idle.push(connection);
        }
        result
    }

    pub(super) fn writer(&self) -> MutexGuard<'_, Connection> {
        lock(&self.0.writer)
    }

    /// One transaction: on disk when this returns `Ok`, and undone otherwise. Do not nest two.
    pub fn write<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let mut connection = self.writer();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let result = work(&transaction)?;
        transaction.commit()?;
        Ok(result)
    }

    /// As [`State::write`], without waiting for the disk: it survives a kill, but perhaps not a power cut.
    pub(super) fn write_unflushed(&self, work: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
        let connection = self.writer();
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        let result = work(&connection);
        connection.pragma_update(None, "synchronous", "FULL")?;
        result
    }

    /// Writes a consistent copy to `path`, while others go on reading and writing.
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        let (from, mut to) = (connect(&self.0.path)?, Connection::open(path)?);
        Ok(Backup::new(&from, &mut to)?.run_to_completion(i32::MAX, Duration::from_millis(10), None)?)
    }

    /// Refuses a copy that a newer matchbook wrote.
    pub fn upgrade_copy(path: &Path) -> Result<()> {
        migrate(&connect(path)?)
    }

    /// Goes back to the copy at `path`, in one transaction that other processes see at once.
    /// Its tokens are left there, since some may have been revoked.
    pub fn go_back_to(&self, path: &Path, with_accounts: bool) -> Result<()> {
        State::upgrade_copy(path)?;
        let mut connection = connect(&self.0.path)?;
        connection.execute("ATTACH CAST(? AS TEXT) AS saved", [path.as_os_str().as_encoded_bytes()])?;
        let db = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // They keep everyone else from deleting decisions.
        let triggers: Vec<(String, String)> = db
            .prepare("SELECT name, sql FROM main.sqlite_schema WHERE type = 'trigger'")?
            .query_map([], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        triggers.iter().try_for_each(|(name, _)| db.execute_batch(&format!("DROP TRIGGER main.{name}")))?;
        db.execute_batch("PRAGMA defer_foreign_keys = ON")?;
        for table in WORK_TABLES {
            db.execute_batch(&format!(
                "DELETE FROM main.{table}; INSERT INTO main.{table} SELECT * FROM saved.{table}"
            ))?;
        }
        triggers.iter().try_for_each(|(_, definition)| db.execute_batch(definition))?;
        for table in GROWING_TABLES {
            db.execute_batch(&format!("INSERT OR IGNORE INTO main.{table} SELECT * FROM saved.{table}"))?;
        }
        db.execute_batch(access_log::TAKE_EARLIER)?;
        if with_accounts {
            accounts::take_saved(&db)?;
        }
        Ok(db.commit()?)
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(LONGEST_WAIT)?;
    // Otherwise a query is planned again each time that its `LIMIT` is bound.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")?;
    Ok(connection)
}

fn format_of(connection: &Connection) -> Result<usize> {
    let found: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    check_format(FILE, found, MIGRATIONS.len() as u32).map(|()| found as usize)
}

fn migrate(connection: &Connection) -> Result<()> {
    // Read again under the write lock: another process may have got here first.
    for statements in MIGRATIONS[format_of(connection)?..].iter().copied().flatten() {
        connection.execute_batch(statements)?;
    }
    Ok(connection.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?)
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Error {
        use rusqlite::ErrorCode::{CannotOpen, DatabaseBusy, DiskFull, ReadOnly, SystemIoFailure};
        let kind = match error.sqlite_error_code() {
            Some(CannotOpen | DatabaseBusy | DiskFull | ReadOnly | SystemIoFailure) => ErrorKind::Unavailable,
            _ => ErrorKind::Invalid,
        };
        Error::of(kind, error).context(FILE)
    }
}

#[cfg(test)]
mod tests {
    use rusqlite::StatementStatus;

    use super::*;

    #[test]
    fn a_query_is_planned_once_whatever_its_limit() {
        let db = connect(Path::new(":memory:")).unwrap();
        let mut query = db.prepare("SELECT name FROM sqlite_schema LIMIT ?").unwrap();
        for limit in 1..4 {
            assert!(!query.exists([limit]).unwrap());
        }
        assert_eq!(query.get_status(StatementStatus::RePrepare), 0);
    }
}
