//! The server's runs, each in a process of its own, so that one that exhausts memory takes nothing else with it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::process::ChildStdin;
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};

use rusqlite::Connection;

use super::worker::{Order, Progress, STOP, died};
use crate::error::{Error, ErrorKind, Result};
use crate::journal::lock;
use crate::run::{self, Plan, Trigger};
use crate::state::accounts::Role;
use crate::state::{notices, runs};
use crate::workspace::editing::editor::as_mistake;
use crate::workspace::{Member, Workspace};

/// One run fills every core. The second place is so that a short run need not wait for a long one.
const MOST_RUNNING: usize = 2;
const MOST_JOBS: usize = 200;

#[derive(Default)]
pub(crate) struct Queue {
    /// The program and first arguments of a worker.
    pub command: OnceLock<Vec<OsString>>,
    /// Where the server listens, as `http://HOST:PORT`.
    pub address: OnceLock<String>,
    line: Mutex<Line>,
    changed: Condvar,
}

#[derive(Default)]
struct Line {
    is_open: bool,
    /// In the order they were asked for.
    jobs: Vec<Job>,
}

struct Job {
    id: String,
    /// Its lasting name.
    recipe: String,
    /// `None` if unknown, and so taken to be everything.
    footprint: Option<Footprint>,
    /// Once it has started.
    progress: Option<Progress>,
    worker: Option<ChildStdin>,
    stopped: bool,
}

/// Locations.
#[derive(Default)]
struct Footprint {
    reads: BTreeSet<String>,
    writes: BTreeSet<String>,
}

impl Footprint {
    fn add(mut self, plan: &Plan) -> Footprint {
        self.reads.extend(plan.reads.iter().map(|dataset| dataset.location()));
        self.writes.extend(plan.writes.iter().map(|dataset| dataset.location()));
        plan.before.iter().chain(&plan.after).fold(self, Footprint::add)
    }

    fn disturbs(&self, other: &Footprint) -> bool {
        !self.writes.is_disjoint(&other.reads) || !self.writes.is_disjoint(&other.writes)
    }
}

impl Job {
    fn is_independent_of(&self, other: &Job) -> bool {
        let footprints = self.footprint.as_ref().zip(other.footprint.as_ref());
        self.recipe != other.recipe
            && footprints.is_some_and(|(one, other)| !one.disturbs(other) && !other.disturbs(one))
    }

    fn stop(&mut self) {
        self.stopped = true;
        // A worker that has already ended cannot be told.
        self.worker.as_mut().map(|worker| writeln!(worker, "{STOP}"));
    }
}

impl Line {
    fn job(&mut self, id: &str) -> Option<&mut Job> {
        self.jobs.iter_mut().find(|job| job.id == id)
    }

    fn running(&self) -> usize {
        self.jobs.iter().filter(|job| job.progress.is_some()).count()
    }

    /// Runs that touch the same rows keep the order they were asked in.
    fn must_wait(&self, id: &str) -> bool {
        let Some(at) = self.jobs.iter().position(|job| job.id == id && !job.stopped) else { return false };
        self.running() >= MOST_RUNNING
            || !self.jobs[..at].iter().all(|earlier| earlier.is_independent_of(&self.jobs[at]))
    }
}

impl Queue {
    /// `None` if the run is not here, and `Some(None)` if it waits.
    pub(crate) fn progress(&self, id: &str) -> Option<Option<Progress>> {
        lock(&self.line).job(id).map(|job| job.progress.clone())
    }

    /// Whether a run of the recipe of that lasting name waits or is under way.
    pub(crate) fn has(&self, recipe: &str) -> bool {
        lock(&self.line).jobs.iter().any(|job| job.recipe == recipe)
    }

    pub(crate) fn is_served(&self) -> bool {
        self.command.get().is_some()
    }

    pub(crate) fn is_open(&self) -> bool {
        lock(&self.line).is_open
    }

    fn stop(&self, chosen: impl Fn(&Job) -> bool) {
        lock(&self.line).jobs.iter_mut().filter(|job| chosen(job)).for_each(Job::stop);
        self.changed.notify_all();
    }
}

impl Workspace {
    /// Starts taking runs. `command` is the `matchbook` binary, with any options of its own.
    pub fn open_queue(&self, command: Vec<OsString>, address: String) {
        self.queue.address.get_or_init(|| address);
        self.queue.command.get_or_init(|| command);
        lock(&self.queue.line).is_open = true;
    }

    /// Refuses new runs, and tells the others to stop.
    pub fn close_queue(&self) {
        lock(&self.queue.line).is_open = false;
        self.queue.stop(|_| true);
    }

    pub fn wait_for_runs(&self) {
        drop(self.queue.changed.wait_while(lock(&self.queue.line), |line| !line.jobs.is_empty()));
    }

    /// How many runs wait, and how many are under way.
    pub fn queue_lengths(&self) -> (usize, usize) {
        let line = lock(&self.queue.line);
        (line.jobs.len() - line.running(), line.running())
    }

    /// Gives the id of the run. `also` is done in the transaction that records it.
    pub(crate) fn enqueue(
        &self,
        order: Order,
        plan: Option<&Plan>,
        also: impl FnOnce(&Connection) -> Result<()>,
    ) -> Result<String> {
        let footprint = plan.map(|plan| Footprint::default().add(plan));
        let mut line = lock(&self.queue.line);
        let may_be_shared = order.phase.is_none() && order.trigger == Trigger::Request;
        let is_twin = |job: &&Job| job.recipe == order.recipe && job.progress.is_none() && !job.stopped;
        if !line.is_open {
            return Err(Error::of(ErrorKind::Conflict, "the server is shutting down"));
        } else if let Some(twin) = line.jobs.last().filter(is_twin).filter(|_| may_be_shared) {
            return Ok(twin.id.clone());
        } else if line.jobs.len() >= MOST_JOBS {
            return Err(Error::of(ErrorKind::Conflict, format!("the queue is at its limit of {MOST_JOBS} runs")));
        }
        self.state()?.write(|db| {
            runs::add_run_request(db, &order.id, &order.recipe, order.user.as_deref(), order.trigger)?;
            notices::await_run(db, &order.id)?;
            also(db)
        })?;
        let id = order.id.clone();
        let job = Job {
            id: id.clone(),
            recipe: order.recipe.clone(),
            footprint,
            progress: None,
            worker: None,
            stopped: false,
        };
        let workspace = self.clone();
        std::thread::Builder::new().spawn(move || workspace.supervise(&order))?;
        line.jobs.push(job);
        Ok(id)
    }

    fn supervise(&self, order: &Order) {
        let outcome = self.run_in_turn(order);
        let stopped = lock(&self.queue.line).job(&order.id).is_some_and(|job| job.stopped);
        let error = outcome.as_ref().err().map(|error| error.message());
        if let Err(error) = self.state().and_then(|state| state.end_run_request(&order.id, stopped, error.as_deref())) {
            tracing::warn!("the end of run {} was not recorded: {}", order.id, error.message());
        }
        lock(&self.queue.line).jobs.retain(|job| job.id != order.id);
        self.queue.changed.notify_all();
        if outcome.is_ok() && !stopped {
            self.prepare_reviews(&order.recipe);
        }
    }

    fn run_in_turn(&self, order: &Order) -> Result<()> {
        let line = self.queue.changed.wait_while(lock(&self.queue.line), |line| line.must_wait(&order.id));
        let mut line = line.unwrap_or_else(PoisonError::into_inner);
        let Some(job) = line.job(&order.id).filter(|job| !job.stopped) else { return Ok(()) };
        let mut child = self.start_worker("job", order)?;
        (job.progress, job.worker) = (Some(Progress::default()), child.stdin.take());
        drop(line);

        let mut ending = None;
        for text in child.stdout.take().into_iter().flat_map(|out| BufReader::new(out).lines().map_while(Result::ok)) {
            if let (Ok(progress), Some(job)) =
                (serde_json::from_str::<Progress>(&text), lock(&self.queue.line).job(&order.id))
            {
                ending.clone_from(&progress.ending);
                job.progress = Some(progress);
            }
        }
        let status = child.wait()?;
        ending.unwrap_or_else(|| Err(died(status))).map_err(Error::new)
    }
}

impl Member {
    /// Gives the id of the run. Asking twice in a row for a recipe that still waits queues it once.
    pub fn start_run(&self, recipe: &str, phase: Option<String>) -> Result<String> {
        let found = self.find("recipe", recipe, Role::Editor)?;
        let plan = match run::plan(&found.catalog, &found.name) {
            Ok(plan) => Some(plan),
            Err(error) if error.kind == ErrorKind::Forbidden => return Err(error),
            // A run ahead of it may be about to write what it lacks.
            Err(_) if self.workspace.queue_lengths() != (0, 0) => None,
            Err(error) => return Err(as_mistake(error)),
        };
        let order = Order {
            id: run::new_run_id(),
            recipe: found.lasting_name(),
            phase,
            user: Some(self.account.name.clone()),
            trigger: Trigger::Request,
            resumes: Vec::new(),
        };
        self.workspace.enqueue(order, plan.as_ref(), |_| Ok(()))
    }

    pub fn stop_runs(&self, recipe: &str) -> Result<()> {
        let recipe = self.find("recipe", recipe, Role::Editor)?.lasting_name();
        self.workspace.queue.stop(|job| job.recipe == recipe);
        Ok(())
    }

    pub fn stop_run(&self, id: &str) -> Result<()> {
        self.require(&self.run(id)?.run.project, Role::Editor)?;
        self.workspace.queue.stop(|job| job.id == id);
        Ok(())
    }
}
