//! Starts the runs that recipes' schedules call for.
//!
//! A time is marked as met in the transaction that records its run. So whenever the server dies, the time either is
//! still due, or has a run whose end the next server looks into.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::worker::Order;
use crate::config::{Definition, EVERY_PROJECT, Schedule};
use crate::connector::Catalog;
use crate::error::{Error, Result};
use crate::run::{self, RunStatus, Trigger};
use crate::state::accounts::{Account, Role};
use crate::state::schedules::ScheduleProgress;
use crate::workspace::{Member, Workspace};

/// A run that takes the machine down with it must not be started for ever.
const MOST_TRIES: u32 = 3;
/// A clock that goes back further was wrong before, and the times that it had passed come again.
const MOST_SETBACK_MILLISECONDS: i64 = 24 * 60 * 60 * 1000;

#[derive(Serialize, ToSchema)]
pub struct ScheduleStatus {
    /// Null if it has a mistake.
    pub settings: Option<Schedule>,
    /// The next time of its `cron`.
    pub next_run: Option<i64>,
    /// That mistake.
    pub problem: Option<String>,
}

/// What one server remembers from one look at the schedules to the next.
#[derive(Default)]
pub struct Scheduler {
    /// The runs that it has started and not yet seen end.
    started: HashSet<String>,
    /// By recipe, when its inputs were last checked, and their version then.
    checked: HashMap<String, (Instant, Option<String>)>,
}

/// A project's recipe that merges over one of `conf/` does not run a second time on the same schedule.
fn schedule_of(recipe: Definition) -> Result<Option<Schedule>> {
    let is_own = recipe.project != EVERY_PROJECT && !recipe.inherits("schedule");
    recipe.entry.value.get("schedule").filter(|_| is_own).map_or(Ok(None), Schedule::read)
}

/// A new schedule, or a new timing, starts from now.
fn progress_at(now: i64, schedule: &Schedule, stored: Option<ScheduleProgress>) -> ScheduleProgress {
    let timing = serde_json::json!([schedule.cron, schedule.time_zone]).to_string();
    match stored {
        Some(stored) if stored.timing == timing && stored.met_until <= now + MOST_SETBACK_MILLISECONDS => stored,
        Some(stored) => ScheduleProgress { timing, met_until: now, ..stored },
        None => ScheduleProgress { timing, met_until: now, inputs: None, run: None, tries: 0 },
    }
}

fn next_time(schedule: &Schedule, progress: &ScheduleProgress) -> Result<Option<i64>> {
    let met_until = Timestamp::from_millisecond(progress.met_until).map_err(Error::new)?;
    Ok(schedule.next_after(met_until)?.map(Timestamp::as_millisecond))
}

impl Scheduler {
    /// Starts what is due. One recipe's trouble holds up no other.
    pub fn tick(&mut self, workspace: &Workspace) -> Result<()> {
        let catalog = workspace.catalog()?;
        let state = workspace.state()?;
        let mut stored = state.schedules()?;
        let mut outcomes = Vec::new();
        for recipe in catalog.config.definitions("recipes") {
            let name = catalog.ownership.lasting_name(recipe.project, recipe.name);
            let Some(schedule) = schedule_of(recipe).transpose() else { continue };
            let progress = stored.remove(&name);
            let followed = schedule.and_then(|it| self.follow(workspace, &catalog, recipe, &it, progress));
            outcomes.push(followed.map_err(|error| error.context(format_args!("the schedule of `{}`", recipe.name))));
        }
        // A file with a mistake hides its recipes, whose missed times must still be made up for.
        match catalog.config.first_mistake() {
            Some(mistake) if !stored.is_empty() => outcomes.push(Err(mistake.context("some schedules wait"))),
            _ => stored.keys().try_for_each(|recipe| state.forget_schedule(recipe))?,
        }
        Error::all(outcomes).map(drop)
    }

    fn follow(
        &mut self,
        workspace: &Workspace,
        catalog: &Catalog,
        recipe: Definition,
        schedule: &Schedule,
        stored: Option<ScheduleProgress>,
    ) -> Result<()> {
        let name = catalog.ownership.lasting_name(recipe.project, recipe.name);
        let now = crate::state::now();
        let mut progress = progress_at(now, schedule, stored.clone());
        let mut trigger = None;
        let mut resumes = Vec::new();
        if let Some(id) = progress.run.take() {
            let last = workspace.run(&id);
            let is_cut_short = match last.as_ref().map(|run| run.status) {
                Some(RunStatus::Queued | RunStatus::Running) => return Ok(()),
                // This server is stopping its runs, and the next one starts them again.
                _ if !workspace.queue.is_open() => return Ok(()),
                Some(RunStatus::Interrupted | RunStatus::Stopped) => !self.started.contains(&id),
                _ => false,
            };
            self.started.remove(&id);
            if is_cut_short && progress.tries < MOST_TRIES {
                trigger = last.map(|run| run.trigger.unwrap_or(Trigger::Schedule));
                resumes = workspace.state()?.last_unattended_runs(&name, progress.tries)?;
            }
        }
        progress.tries = if trigger.is_some() { progress.tries + 1 } else { 1 };
        if next_time(schedule, &progress)?.is_some_and(|next| next <= now) {
            // However many times were missed, one run makes up for them.
            progress.met_until = now;
            progress.tries = 1;
            trigger = Some(Trigger::Schedule);
            resumes.clear();
        }
        if schedule.on_change && trigger.is_none() && !workspace.queue.has(&name) {
            let settled = self.settled_version(catalog, recipe, schedule)?;
            if settled.is_some() && settled != progress.inputs {
                trigger = (settled != workspace.version_last_read(&name)).then_some(Trigger::InputChange);
                progress.inputs = settled;
            }
        }
        let Some(trigger) = trigger else {
            let is_saved = stored.as_ref() == Some(&progress);
            return if is_saved { Ok(()) } else { workspace.state()?.write(|db| progress.save(db, &name)) };
        };
        let order = Order { id: run::new_run_id(), recipe: name.clone(), phase: None, user: None, trigger, resumes };
        progress.run = Some(order.id.clone());
        let plan = run::plan(&catalog.around(recipe), recipe.name).ok();
        self.started.insert(workspace.enqueue(order, plan.as_ref(), |db| progress.save(db, &name))?);
        Ok(())
    }

    /// The version of the inputs, if they are due for a check and are as the last one found them. A file that is
    /// still being copied is not.
    fn settled_version(
        &mut self,
        catalog: &Catalog,
        recipe: Definition,
        schedule: &Schedule,
    ) -> Result<Option<String>> {
        let name = catalog.ownership.lasting_name(recipe.project, recipe.name);
        let period = Duration::from_secs(schedule.check_seconds().into());
        if self.checked.get(&name).is_some_and(|(at, _)| at.elapsed() < period) {
            return Ok(None);
        }
        let version = run::watched_version(catalog, recipe);
        let earlier = self.checked.insert(name, (Instant::now(), version.clone().ok()));
        Ok(Some(version?).filter(|version| earlier.is_some_and(|(_, earlier)| earlier.as_ref() == Some(version))))
    }
}

impl Workspace {
    /// That of the inputs of the recipe's last good run, whoever started it.
    fn version_last_read(&self, lasting_name: &str) -> Option<String> {
        let mut runs = run::run_ids(&self.home).into_iter().filter_map(|id| self.run(&id));
        let last = runs.find(|run| run.stored_name == lasting_name && run.status == RunStatus::Done)?;
        run::saved_report(&self.home, &last.id).ok()?.provenance?.inputs_version
    }

    /// A schedule has the rights of the recipe's project, which outlast whoever set it.
    pub(crate) fn member_for_schedule(&self, lasting_name: &str) -> Result<Member> {
        let ownership = self.catalog()?.ownership;
        let project = ownership.split(lasting_name).map(|(project, _)| project.to_owned());
        let roles = project.filter(|project| project != EVERY_PROJECT).map(|project| (project, Role::Editor));
        Ok(self.member(Account { name: String::new(), roles: roles.into_iter().collect() }))
    }

    /// `None` for a recipe that has no schedule.
    pub(crate) fn schedule_status(&self, catalog: &Catalog, recipe: Definition) -> Option<ScheduleStatus> {
        let settings = match schedule_of(recipe) {
            Ok(settings) => settings?,
            Err(error) => {
                return Some(ScheduleStatus { settings: None, next_run: None, problem: Some(error.message()) });
            }
        };
        let name = catalog.ownership.lasting_name(recipe.project, recipe.name);
        let stored = self.state().and_then(|state| state.schedules()).ok().and_then(|mut all| all.remove(&name));
        let next_run = next_time(&settings, &progress_at(crate::state::now(), &settings, stored)).ok().flatten();
        Some(ScheduleStatus { settings: Some(settings), next_run, problem: None })
    }
}
