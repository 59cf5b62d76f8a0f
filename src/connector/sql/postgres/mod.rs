//! Postgres. Rows travel by COPY, and a writer's session is one transaction.

mod catalogue;
mod copy;
mod settings;
mod transaction;
mod uri;
mod watch;

use std::path::Path;
use std::time::Duration;

use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgDatabaseError};

use self::transaction::Transaction;
use self::watch::Watch;
use super::kind::Kind;
use super::session::{Database, Session, literal};
use crate::connector::service::{Failure, Retry, root_cause, wait};
use crate::error::{Error, Result};
use crate::journal::Journal;

/// Each kind's type for a new column comes first.
const TYPES: &[(&str, Kind)] = &[
    ("boolean", Kind::Bool),
    ("bigint", Kind::Int),
    ("bigint", Kind::LargeInt),
    ("integer", Kind::Int),
    ("smallint", Kind::Int),
    ("double precision", Kind::Float),
    ("real", Kind::Float),
    ("numeric", Kind::Decimal),
    ("date", Kind::Date),
    ("timestamp without time zone", Kind::DateTime),
    ("timestamp with time zone", Kind::Instant),
    ("time without time zone", Kind::Time),
    ("jsonb", Kind::Json),
    ("json", Kind::Json),
];

pub struct Postgres {
    options: PgConnectOptions,
    timeout: Duration,
    retry: Retry,
    /// What its errors start with.
    label: String,
}

impl Postgres {
    /// `address` is what follows `://`. The files that it names are relative to `root`.
    pub fn new(connector: &str, address: &str, root: &Path, timeout: Duration, retry: Retry) -> Result<Postgres> {
        let options = uri::options(address, root).map_err(|error| error.context(format!("connector `{connector}`")))?;
        let label = format!("connector `{connector}` ({})", locate(&options));
        Ok(Postgres { options, timeout, retry, label })
    }

    fn begin(&self, statement: &str, journal: &Journal) -> Result<Box<dyn Session>> {
        let unreachable =
            |cause: &str| Failure::Passing(Error::new(format!("{}: cannot connect: {cause}", self.label)));
        let connect = || match wait(async { tokio::time::timeout(self.timeout, self.options.connect()).await }) {
            Ok(Ok(connection)) => Ok(connection),
            // Starting up, shutting down, or out of connections.
            Ok(Err(sqlx::Error::Database(error))) if matches!(error.code().as_deref(), Some("57P03" | "53300")) => {
                Err(unreachable(error.message()))
            }
            // A certificate that is refused comes as invalid data, and waiting will not mend it.
            Ok(Err(sqlx::Error::Io(error))) if error.kind() != std::io::ErrorKind::InvalidData => {
                Err(unreachable(&root_cause(&error)))
            }
            Ok(Err(error)) => Err(explain(&self.label, error).into()),
            Err(_) => Err(unreachable("no answer in time")),
        };
        let connection = self.retry.run(journal, connect)?;
        let watch =
            Watch { options: self.options.clone(), label: self.label.clone(), journal: journal.clone(), process: None };
        let mut session = Transaction { connection, watch };
        // The first two make a scan give its rows in the same order every time.
        session.execute(&format!(
            "{statement}; SET LOCAL synchronize_seqscans = off; SET LOCAL max_parallel_workers_per_gather = 0;
             SET LOCAL standard_conforming_strings = on; SET LOCAL client_min_messages = error;
             SET LOCAL extra_float_digits = 3"
        ))?;
        session.watch.process = session.number("SELECT pg_backend_pid()::text")?;
        settings::restore(&mut session, &self.options)?;
        Ok(Box::new(session))
    }
}

fn locate(options: &PgConnectOptions) -> String {
    let database = options.get_database().unwrap_or(options.get_username());
    format!("postgres://{}:{}/{database}", options.get_host(), options.get_port())
}

fn explain(label: &str, error: sqlx::Error) -> Error {
    let Some(refusal) = error.as_database_error().and_then(|error| error.try_downcast_ref::<PgDatabaseError>()) else {
        return Error::new(format!("{label}: the connection failed: {}", root_cause(&error)));
    };
    // After "COPY t, line 3, column c" comes the row itself.
    let place = refusal.r#where().and_then(|place| place.split_once(", line ")?.1.split([':', '\n']).next());
    let error = Error::new(match place {
        Some(place) => format!("{label}: row {place}: {}", refusal.message()),
        None => format!("{label}: {}", refusal.message()),
    });
    match (refusal.code(), refusal.hint()) {
        ("2BP01", _) => error.hint("the recipe changes the table's columns: drop the views that depend on it first"),
        (_, Some(hint)) => error.hint(hint),
        _ => error,
    }
}

fn kind_of(type_name: &str) -> Kind {
    match type_name.strip_suffix("[]") {
        // Boxes alone are separated by semicolons.
        Some(item) if item != "box" => Kind::Array(kind_of(item).into()),
        _ => TYPES.iter().find(|(name, _)| *name == type_name).map_or(Kind::Text, |(_, kind)| kind.clone()),
    }
}

impl Database for Postgres {
    fn location(&self) -> String {
        locate(&self.options)
    }

    fn reader(&self, journal: &Journal) -> Result<Option<Box<dyn Session>>> {
        // Under a stricter level, a table that is replaced while we wait for its lock would read as empty.
        self.begin("BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY", journal).map(Some)
    }

    fn writer(&self, table: &str, journal: &Journal) -> Result<Box<dyn Session>> {
        let mut session = self.begin("BEGIN ISOLATION LEVEL READ COMMITTED", journal)?;
        // Runs on other machines do not see this workspace's locks.
        let lock = format!("SELECT 'held' WHERE pg_try_advisory_xact_lock(hashtextextended({}, 0))", literal(table));
        while session.texts(&lock)?.is_empty() {
            journal.note(format!("waiting for another run that writes {table}"));
            journal.check()?;
            std::thread::sleep(Duration::from_millis(200));
        }
        Ok(session)
    }

    fn declare(&self, kind: &Kind) -> String {
        match kind {
            Kind::Array(item) => self.declare(item) + "[]",
            _ => TYPES.iter().find(|(_, known)| known == kind).map_or("text", |(name, _)| name).to_owned(),
        }
    }

    fn holds_a_transaction(&self) -> bool {
        true
    }

    fn longest_name(&self) -> usize {
        63
    }
}
