//! Waiting for the server, without going deaf: a run can still be stopped, and says whom it is waiting for.

use std::pin::pin;
use std::time::{Duration, Instant};

use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, Row};
use tokio::time::timeout;

use super::errors::explain;
use crate::connector::service::wait;
use crate::error::Result;
use crate::journal::Journal;

const BETWEEN_CHECKS: Duration = Duration::from_millis(100);
/// A second connection asks about locks after this long, and then each time that the wait has doubled.
const FIRST_QUESTION: Duration = Duration::from_secs(2);
const PATIENCE_FOR_A_QUESTION: Duration = Duration::from_secs(3);

pub struct Watch {
    pub options: PgConnectOptions,
    /// What its errors start with.
    pub label: String,
    pub journal: Journal,
    /// The id of the server's process for this session.
    pub process: Option<u64>,
}

impl Watch {
    pub fn wait<T>(&self, work: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
        self.outcome(work)?.map_err(|error| explain(&self.label, error))
    }

    /// The server's own answer, unless the run is stopped first.
    pub fn outcome<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let mut work = pin!(work);
        let started = Instant::now();
        let mut next_question = FIRST_QUESTION;
        loop {
            if let Ok(outcome) = wait(async { timeout(BETWEEN_CHECKS, &mut work).await }) {
                return Ok(outcome);
            }
            // Without this, the server would go on waiting, and holding its locks, after we have left.
            self.journal.check().inspect_err(|_| drop(self.ask("pg_cancel_backend")))?;
            if started.elapsed() > next_question {
                next_question *= 2;
                if let Some(blockers) = self.ask("pg_blocking_pids").filter(|blockers| blockers != "{}") {
                    let blockers = blockers.trim_matches(['{', '}']);
                    self.journal
                        .warn(format!("{}: waiting for a lock that the server's process {blockers} holds", self.label));
                }
            }
        }
    }

    /// Calls a function on this session's process, from another. It may fail, as when connections have run out.
    fn ask(&self, function: &str) -> Option<String> {
        let sql = format!("SELECT {function}({})::text", self.process?);
        let question = async {
            let mut other = self.options.connect().await?;
            sqlx::raw_sql(AssertSqlSafe(sql)).fetch_one(&mut other).await?.try_get_unchecked(0)
        };
        wait(async { timeout(PATIENCE_FOR_A_QUESTION, question).await }).ok()?.ok()
    }
}
