//! The process of one of the server's runs. It takes orders on standard input, and reports on standard output.

use std::io::Write;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Member, Workspace};
use crate::error::{Context, Result};
use crate::journal::{Journal, JournalEntry};
use crate::run::{self, RunOptions};
use crate::state::accounts::Account;

pub(super) const STOP: &str = "stop";
const REPORT_EVERY: Duration = Duration::from_millis(100);
/// For a run that was told to stop, before it is ended by force.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    pub id: String,
    pub recipe: String,
    pub phase: Option<String>,
    pub account: Account,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Progress {
    pub fraction: Option<f64>,
    pub rows: u64,
    pub log: Vec<JournalEntry>,
    pub ending: Option<Result<(), String>>,
}

impl Workspace {
    pub fn work_for_server(&self) -> Result<()> {
        let (mut order, alive) = (String::new(), self.workers_lock()?);
        alive.lock_shared()?;
        std::io::stdin().read_line(&mut order)?;
        let order: Order = serde_json::from_str(&order).context("the server's order")?;
        let journal = Journal::default();
        let (member, to_stop) = (self.member(order.account.clone()), journal.clone());
        std::thread::spawn(move || obey(&to_stop));
        let (ended, has_ended) = channel::<()>();
        let outcome = std::thread::scope(|scope| {
            let (journal, _ended) = (&journal, ended);
            scope.spawn(move || {
                while has_ended.recv_timeout(REPORT_EVERY) == Err(RecvTimeoutError::Timeout) {
                    report(journal, None);
                }
            });
            member.execute(order, journal)
        });
        report(&journal, Some(outcome.clone().map_err(|error| error.message())));
        outcome
    }
}

/// The end of standard input means that the server has died, and a run must not outlive it.
fn obey(journal: &Journal) {
    if std::io::stdin().lines().any(|line| line.is_ok_and(|line| line == STOP)) {
        journal.stop();
        std::thread::sleep(GRACE);
    }
    std::process::exit(2);
}

fn report(journal: &Journal, ending: Option<Result<(), String>>) {
    let progress = Progress { fraction: journal.fraction(), rows: journal.rows_read(), log: journal.entries(), ending };
    writeln!(std::io::stdout(), "{}", serde_json::json!(progress)).ok();
}

impl Member {
    /// The YAML may have changed while the run waited, so its rights are checked again.
    fn execute(&self, Order { id, recipe, phase, .. }: Order, journal: &Journal) -> Result<()> {
        let catalog = self.catalog()?;
        self.may_run(&catalog, &run::plan(&catalog, &recipe)?)?;
        let options = RunOptions { id: Some(id), journal: journal.clone(), phase, shard: None };
        run::execute(&catalog, &recipe, &options).error.map_or(Ok(()), Err)
    }
}
