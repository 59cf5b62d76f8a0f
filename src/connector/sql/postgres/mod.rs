//! Postgres. Rows travel by COPY, and a writer's session is one transaction.

mod catalogue;
mod copy;
mod errors;
mod settings;
mod transaction;
mod types;
mod uri;
mod watch;

use std::path::Path;
use std::time::Duration;

use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;

use self::errors::explain;
use self::transaction::Transaction;
use self::watch::Watch;
use super::kind::Kind;
use super::session::{Database, Session, literal};
use crate::connector::service::{Failure, Retry, root_cause, wait};
use crate::error::{Error, Result};
use crate::journal::Journal;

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
        types::name_of(kind)
    }

    fn holds_a_transaction(&self) -> bool {
        true
    }

    fn longest_name(&self) -> usize {
        63
    }
}
