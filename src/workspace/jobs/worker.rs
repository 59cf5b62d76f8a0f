//! The processes that work for the server. They take orders on standard input, and report on standard output.

use std::io::Write;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Context, Error, Result};
use crate::journal::{Journal, JournalEntry};
use crate::run::{self, RunOptions, Trigger};
use crate::state::accounts::Role;
use crate::state::memory;
use crate::workspace::Workspace;

/// Each run's process holds it shared.
pub(crate) const WORKERS_LOCK: &str = "workers";
pub(crate) const STOP: &str = "stop";
const REPORT_EVERY: Duration = Duration::from_millis(100);
/// For a run that was told to stop, before it is ended by force.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub id: String,
    /// Its lasting name.
    pub recipe: String,
    pub phase: Option<String>,
    /// None for a run of a schedule.
    pub user: Option<String>,
    pub trigger: Trigger,
    /// The runs that were cut short, if this one takes their place.
    pub resumes: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub fraction: Option<f64>,
    pub rows: u64,
    pub log: Vec<JournalEntry>,
    pub ending: Option<Result<(), String>>,
}

/// What the server has started this process for.
pub fn take_order<T: DeserializeOwned>() -> Result<T> {
    memory::become_expendable();
    let mut order = String::new();
    std::io::stdin().read_line(&mut order)?;
    serde_json::from_str(&order).context("the server's order")
}

pub fn died(status: ExitStatus) -> String {
    format!("its process died ({status}), most often for lack of memory; nothing was written")
}

impl Workspace {
    /// Starts `matchbook SUBCOMMAND` in this workspace, and gives it its order.
    pub fn start_worker(&self, subcommand: &str, order: &impl Serialize) -> Result<Child> {
        let Some([program, options @ ..]) = self.queue.command.get().map(Vec::as_slice) else {
            return Err(Error::new("this workspace is not being served"));
        };
        let mut command = Command::new(program);
        command.args(options).arg("-C").arg(&self.root).arg(subcommand).env_remove("MATCHBOOK_TOKEN");
        // Ctrl-C is for the server, which then stops its workers in good order.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("cannot start a process")?;
        // If it is dead already, its exit status says why.
        child.stdin.as_mut().map(|input| input.write_all(format!("{}\n", serde_json::json!(order)).as_bytes()));
        Ok(child)
    }

    pub fn work_for_server(&self) -> Result<()> {
        let alive = self.lock_file(WORKERS_LOCK)?;
        alive.lock_shared()?;
        let order: Order = take_order()?;
        let journal = Journal::default();
        let to_stop = journal.clone();
        std::thread::spawn(move || obey(&to_stop));
        let (ended, has_ended) = channel::<()>();
        let outcome = std::thread::scope(|scope| {
            let (journal, _ended) = (&journal, ended);
            scope.spawn(move || {
                while has_ended.recv_timeout(REPORT_EVERY) == Err(RecvTimeoutError::Timeout) {
                    report(journal, None);
                }
            });
            self.execute(order, journal)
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

impl Workspace {
    /// The YAML and the roles may have changed while the run waited, so they are read again.
    fn execute(&self, Order { id, recipe, phase, user, trigger, resumes }: Order, journal: &Journal) -> Result<()> {
        let member = match &user {
            Some(user) => self.member(self.state()?.account(user)?),
            None => self.member_for_schedule(&recipe)?,
        };
        let found = member.find("recipe", &recipe, Role::Editor)?;
        let options = RunOptions {
            id: Some(id),
            journal: journal.clone(),
            phase,
            trigger,
            user,
            resumes,
            ..RunOptions::default()
        };
        run::execute(&found.catalog, &found.name, &options).error.map_or(Ok(()), Err)
    }
}
