//! Runs past and present, whether the server or the command line started them.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::sync::Mutex;

use serde::Serialize;
use utoipa::ToSchema;

use crate::connector::Catalog;
use crate::error::{Error, ErrorKind, Result};
use crate::journal::{JournalEntry, lock};
use crate::run::{self, PhaseDiff, RunReport, RunStatus, Trigger};
use crate::state::accounts::{EVERY_PROJECT, Role};
use crate::state::ownership::{Ownership, lasting_name};
use crate::workspace::access::named;
use crate::workspace::uploads::LooseFile;
use crate::workspace::{Member, Workspace};

const CHANGES_SHOWN: usize = 100;

#[derive(Clone, Serialize, ToSchema)]
pub struct Run {
    pub id: String,
    /// `project/name` if the caller sees another recipe of the same name.
    pub recipe: String,
    /// `*` once the project has been deleted.
    pub project: String,
    /// The recipe's lasting name, or its bare name in format 1.
    #[serde(skip)]
    pub(crate) stored_name: String,
    /// The account that asked for it. Null for a run of the command line or of a schedule.
    pub user: Option<String>,
    /// Null for a command of the first release.
    pub trigger: Option<Trigger>,
    pub status: RunStatus,
    pub started: i64,
    pub finished: Option<i64>,
    /// The share of the input that has been read, where its size is known.
    pub fraction: Option<f64>,
    /// Read so far.
    pub rows: u64,
    pub error: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct RunDetails {
    pub run: Run,
    pub log: Vec<JournalEntry>,
    /// Once it has ended.
    pub report: Option<RunReport>,
    /// The files that it left beside its report, such as quarantined rows.
    pub attachments: Vec<String>,
}

/// Runs that can no longer change, so that a list need not read every report again.
#[derive(Default)]
pub(crate) struct EndedRuns(Mutex<HashMap<String, Run>>);

impl EndedRuns {
    pub(crate) fn release(&self) {
        lock(&self.0).clear();
    }
}

impl Run {
    fn of_report(report: &RunReport) -> Run {
        let status = report.status;
        let provenance = report.provenance.as_ref();
        let started = report.started.parse::<jiff::Timestamp>().unwrap_or_default().as_millisecond();
        let has_concluded = !matches!(status, RunStatus::Running | RunStatus::Interrupted);
        Run {
            id: report.id.clone(),
            recipe: String::new(),
            project: String::new(),
            stored_name: stored_name(report),
            user: provenance.filter(|it| it.trigger == Trigger::Request).and_then(|it| it.user.clone()),
            trigger: provenance.map(|provenance| provenance.trigger),
            status,
            started,
            finished: has_concluded.then_some(started + (report.seconds * 1000.0) as i64),
            fraction: (status == RunStatus::Done).then_some(1.0),
            rows: report.rows_in,
            error: report.error.clone(),
        }
    }
}

fn stored_name(report: &RunReport) -> String {
    report.project.as_ref().map_or_else(|| report.recipe.clone(), |id| lasting_name(id, &report.recipe))
}

/// The project and the name of the recipe that a run was stored under.
pub(crate) fn recipe_of<'a>(ownership: &'a Ownership, stored_name: &'a str) -> (&'a str, &'a str) {
    let held = || (ownership.holder("recipes", stored_name).unwrap_or(EVERY_PROJECT), stored_name);
    ownership.split(stored_name).unwrap_or_else(held)
}

/// A rendered error quotes YAML, which viewers cannot read. This keeps its messages, places and hints.
fn without_quotes(rendered: &str) -> String {
    let kept = rendered.lines().filter_map(|line| match line.split_once('|') {
        Some((margin, rest)) if margin.chars().all(|mark| mark == ' ' || mark.is_ascii_digit()) => {
            let hint =
                rest.trim().strip_prefix('^').filter(|_| margin.trim().is_empty())?.trim_start_matches(['^', ' ']);
            (!hint.is_empty()).then(|| format!("hint: {hint}"))
        }
        _ => Some(line.to_owned()),
    });
    kept.collect::<Vec<_>>().join("\n")
}

impl Workspace {
    /// The reports of all runs or of one recipe's, newest first, with each recipe named as a command would name it.
    pub fn addressed_reports(&self, recipe: Option<&str>) -> Result<impl Iterator<Item = RunReport>> {
        let catalog = self.catalog()?;
        let wanted = recipe.map(|name| address_of_recipe(&catalog, name)).transpose()?;
        let addressed = self.run_reports().map(move |report| {
            let stored_name = stored_name(&report);
            let (project, name) = recipe_of(&catalog.ownership, &stored_name);
            RunReport { recipe: catalog.config.address("recipes", project, name), ..report }
        });
        Ok(addressed.filter(move |report| wanted.as_ref().is_none_or(|wanted| *wanted == report.recipe)))
    }

    /// Puts together what the queue, the database and the report each know, read in the order they learn it.
    pub(crate) fn run_details(&self, id: &str) -> Result<RunDetails> {
        let (live, request) = (self.queue.progress(id), self.state()?.run_request(id)?);
        let report = run::saved_report(&self.home, id);
        let report = report.map(|report| RunReport { error: report.error.as_deref().map(without_quotes), ..report });
        let mut run = match (&report, &request) {
            (Ok(report), _) => Run::of_report(report),
            (Err(error), None) => return Err(error.clone()),
            (Err(_), Some(request)) => {
                let (id, recipe, status) = (id.to_owned(), request.recipe.clone(), RunStatus::Interrupted);
                Run {
                    started: request.asked,
                    ..Run::of_report(&RunReport { id, recipe, status, ..RunReport::default() })
                }
            }
        };
        if let Some(request) = request {
            run.user = request.user;
            run.trigger = Some(request.trigger);
            if run.status == RunStatus::Interrupted && request.ended.is_some() {
                (run.status, run.finished) =
                    (if request.stopped { RunStatus::Stopped } else { RunStatus::Failed }, request.ended);
                run.error = request.error.filter(|_| !request.stopped);
            }
        }
        let Some(live) = live else {
            let (report, paths) = (report.ok(), run::attachments(&self.home, id).unwrap_or_default());
            let attachments = paths.iter().filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect();
            let log = report.as_ref().map(|report| report.messages.clone()).unwrap_or_default();
            return Ok(RunDetails { report: report.filter(|_| run.finished.is_some()), run, log, attachments });
        };
        let status = if live.is_some() { RunStatus::Running } else { RunStatus::Queued };
        let live = live.unwrap_or_default();
        let run = Run { status, finished: None, fraction: live.fraction, rows: live.rows, error: None, ..run };
        Ok(RunDetails { run, log: live.log, report: None, attachments: Vec::new() })
    }

    pub(crate) fn run(&self, id: &str) -> Option<Run> {
        let known = lock(&self.ended_runs.0).get(id).cloned();
        known.or_else(|| {
            let run = self.run_details(id).ok()?.run;
            if run.status.has_ended() {
                lock(&self.ended_runs.0).insert(id.to_owned(), run.clone());
            }
            Some(run)
        })
    }
}

/// A recipe that is no longer declared is taken as it is written.
fn address_of_recipe(catalog: &Catalog, name: &str) -> Result<String> {
    match named(catalog, "recipe", name) {
        Ok(found) => Ok(catalog.config.address("recipes", found.project, found.name)),
        Err(error) if error.kind == ErrorKind::NotFound => Ok(name.to_owned()),
        Err(error) => Err(error),
    }
}

impl Member {
    /// The run with the names that the account knows, if it may see it.
    fn shown(&self, catalog: &Catalog, run: Run) -> Option<Run> {
        let (project, name) = recipe_of(&catalog.ownership, &run.stored_name);
        let recipe = catalog.config.address("recipes", project, name);
        let project = project.to_owned();
        self.has(&project, Role::Viewer).then_some(Run { recipe, project, ..run })
    }

    /// The runs that the account may see, newest first.
    pub fn runs(&self) -> Result<impl Iterator<Item = Run>> {
        let (workspace, catalog) = (&self.workspace, self.catalog()?);
        let ids: BTreeSet<String> =
            workspace.state()?.run_request_ids()?.into_iter().chain(run::run_ids(&workspace.home)).collect();
        Ok(ids.into_iter().rev().filter_map(move |id| self.shown(&catalog, workspace.run(&id)?)))
    }

    pub fn runs_of(&self, recipe: Option<&str>) -> Result<impl Iterator<Item = Run> + use<'_>> {
        let wanted = recipe.map(|name| address_of_recipe(&self.catalog()?, name)).transpose()?;
        Ok(self.runs()?.filter(move |run| wanted.as_ref().is_none_or(|wanted| *wanted == run.recipe)))
    }

    pub fn run(&self, id: &str) -> Result<RunDetails> {
        let mut details = self.workspace.run_details(id)?;
        let whole = self.workspace.catalog()?;
        let visible = self.narrow(&whole);
        let missing = || Error::of(ErrorKind::NotFound, format!("no run named `{id}`"));
        details.run = self.shown(&visible, details.run).ok_or_else(missing)?;
        // YAML is for the editors of the projects that wrote it.
        let may_read = |id: &String| self.has(whole.ownership.project_with_id(id), Role::Editor);
        if let Some(provenance) = details.report.as_mut().and_then(|report| report.provenance.as_mut()) {
            provenance.declarations.retain(|declared| declared.projects.iter().all(may_read));
        }
        let declared = whole.config.within(&details.run.project);
        let ends = details.report.iter_mut().flat_map(|report| [&mut report.input, &mut report.output]);
        for name in ends.flatten() {
            let found = declared.find("dataset", &name.as_str().into()).map(|found| (found.project, found.name));
            let (project, bare) = found.unwrap_or((&details.run.project, name));
            *name = visible.config.address("datasets", project, bare);
        }
        Ok(details)
    }

    pub fn latest_run(&self, recipe: &str) -> Result<Option<Run>> {
        self.find("recipe", recipe, Role::Viewer)?;
        Ok(self.runs_of(Some(recipe))?.next())
    }

    pub fn attachment(&self, id: &str, name: &str) -> Result<LooseFile> {
        self.run(id)?;
        let path = run::attachments(&self.workspace.home, id)?
            .into_iter()
            .find(|path| path.file_name() == Some(name.as_ref()));
        let path = path.ok_or_else(|| Error::of(ErrorKind::NotFound, format!("no attachment named `{name}`")))?;
        Ok(LooseFile { name: name.to_owned(), file: File::open(path)? })
    }

    /// What each phase changed. Only a recipe's latest run keeps its checkpoints.
    pub fn phase_diffs(&self, id: &str) -> Result<Vec<PhaseDiff>> {
        let RunDetails { run, report, .. } = self.run(id)?;
        if !report.is_some_and(|report| report.steps.iter().any(|step| step.phase.is_some())) {
            return Ok(Vec::new());
        } else if self
            .runs()?
            .find(|latest| (&latest.project, &latest.recipe) == (&run.project, &run.recipe))
            .is_some_and(|latest| latest.id != id)
        {
            return Err(Error::of(
                ErrorKind::NotFound,
                "a later run of this recipe has replaced this one's checkpoints",
            ));
        }
        let ownership = self.workspace.catalog()?.ownership;
        let key = match recipe_of(&ownership, &run.stored_name) {
            (EVERY_PROJECT, _) => run.stored_name.clone(),
            (project, name) => ownership.key("recipes", project, name),
        };
        // A run that ends within its first phase leaves nothing to compare.
        if run::Checkpoints::of(&self.workspace.home, &key)?.phases().count() < 2 {
            return Ok(Vec::new());
        }
        run::diff(&self.workspace.home, &key, CHANGES_SHOWN)
    }
}
