//! Runs a recipe: locks what it writes, streams the rows, and publishes everything at the end or nothing.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::appending::Appending;
use super::checkpoint::Checkpoints;
use super::history::{RunFolder, new_run_id, saved_report};
use super::lock::{admit_run, lock_all};
use super::pipeline::Pipeline;
use super::plan::{Plan, plan};
use super::provenance::{Hashed, Provenance};
use super::report::RunReport;
use crate::config::{Definition, Node};
use crate::connector::folder::AsideFile;
use crate::connector::{Catalog, Dataset, Read, Shard, Write};
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::format::{self, Options};
use crate::journal::{EntryLevel, Journal, lock};
use crate::state::runs::Trigger;
use crate::state::{State, notices};
use crate::step::link::kept::{Folder, MatchSlot};
use crate::step::link::part::Part;
use crate::table::{Batch, Schema, Stream, Value};

#[derive(Clone, Default)]
pub struct RunOptions {
    /// From [`new_run_id`], for a caller that needs it before the run ends.
    pub id: Option<String>,
    pub journal: Journal,
    /// Only this phase, from the checkpoint before it.
    pub phase: Option<String>,
    pub shard: Option<Shard>,
    /// If set, it gets the last `link` or `dedupe`.
    pub last_match: Option<MatchSlot>,
    /// If set, the rows of that match are a part of larger tables.
    pub part: Option<Arc<Part>>,
    pub trigger: Trigger,
    /// The account that asked for it.
    pub user: Option<String>,
    /// The outermost run, for one of its `before` or `after` recipes.
    pub called_by: Option<String>,
    /// The tries that were cut short. If one had published from the same inputs, only the `after` recipes are left.
    pub resumes: Vec<String>,
}

impl RunOptions {
    fn provenance(&self) -> Provenance {
        let system_user = || ["USER", "LOGNAME", "USERNAME"].iter().find_map(|name| std::env::var(name).ok());
        let user = if self.trigger == Trigger::Command { system_user() } else { self.user.clone() };
        Provenance { trigger: self.trigger, user, called_by: self.called_by.clone(), ..Provenance::default() }
    }
}

pub struct Outcome {
    pub report: RunReport,
    /// The reports of the `before` and `after` recipes, in the order they ran.
    pub others: Vec<RunReport>,
    pub warnings: Vec<Diagnostic>,
    pub error: Option<Error>,
}

pub fn execute(catalog: &Catalog, name: &str, options: &RunOptions) -> Outcome {
    let mut others = Vec::new();
    let plan = plan(catalog, name);
    let (report, result) = recorded(catalog, name, plan.as_ref(), options, &mut others);
    let has_published = others.iter().chain([&report]).any(|run| run.location.is_some());
    let is_untouched = !has_published && !plan.as_ref().is_ok_and(has_writing_steps);
    let error = result.err().map(|error| match error.kind {
        ErrorKind::Stopped if is_untouched => error.hint("nothing was written"),
        _ => error,
    });
    Outcome { report, others, warnings: plan.map(|plan| plan.warnings).unwrap_or_default(), error }
}

/// Whether a step writes a dataset of its own, which it may have done before the run ends.
fn has_writing_steps(plan: &Plan) -> bool {
    let outputs = usize::from(plan.output.is_some());
    plan.writes.len() > outputs || plan.before.iter().chain(&plan.after).any(has_writing_steps)
}

/// Publishes the parts that `count` shards of a recipe have staged.
pub fn commit_shards(catalog: &Catalog, name: &str, count: usize, journal: &Journal) -> Result<()> {
    let plan = plan(catalog, name)?;
    let output = sharded_output(&plan)?;
    let _admission = admit_run(&catalog.home, journal)?;
    let _locks = lock_all(&catalog.home, [output.location()].into(), false, journal)?;
    let mode = plan.recipe.output.as_ref().map(|output| output.mode).unwrap_or_default();
    output.publish_shards(count, &Write { mode, journal: journal.clone(), ..Write::default() })
}

fn recorded(
    catalog: &Catalog,
    name: &str,
    plan: Result<&Plan, &Error>,
    options: &RunOptions,
    others: &mut Vec<RunReport>,
) -> (RunReport, Result<()>) {
    let recipe = catalog.config.find("recipe", &name.into()).ok();
    let name = recipe.map_or(name, |recipe| recipe.name);
    let mut report = RunReport::new(&options.id.clone().unwrap_or_else(new_run_id), name);
    report.project = recipe.map(|recipe| catalog.ownership.projects.id(recipe.project).to_owned());
    let is_kept = |recipe: &Definition| !catalog.home.is_temporary() && !recipe.file().is_empty();
    report.provenance = recipe.filter(is_kept).map(|recipe| options.provenance().of_recipe(catalog, recipe));
    let mut journal = options.journal.with("run", report.id.as_str()).with("recipe", name);
    if let Ok(plan) = plan {
        (report.input, report.output) = (
            plan.input.as_ref().map(|input| input.name.clone()),
            plan.output.as_ref().map(|output| output.name.clone()),
        );
        journal = journal.with("file", plan.input.as_ref().map(|input| input.location()));
        journal =
            plan.recipe.log_fields.iter().fold(journal, |journal, (field, value)| journal.with(field, value.clone()));
    }
    // A misspelt name is not a run to remember, and nobody could read a temporary folder later.
    let recipe = recipe.filter(|_| !catalog.home.is_temporary());
    let folder = recipe.map(|_| start(catalog, &report)).transpose();
    let admission = recipe.map(|_| admit_run(&catalog.home, &journal)).transpose();
    let result = match (plan, &folder, &admission) {
        (Err(error), ..) | (_, Err(error), _) | (.., Err(error)) => Err(error.clone()),
        (Ok(plan), Ok(folder), Ok(_)) => {
            let outermost = options.called_by.clone().unwrap_or_else(|| report.id.clone());
            let run =
                Run { catalog: &plan.catalog, plan, options, journal: &journal, folder: folder.as_ref(), outermost };
            run.around(&plan.before, others).and_then(|()| run.main(&mut report)).and_then(|()| {
                run.around(&plan.after, others).map_err(|error| after_publishing(error, report.location.as_deref()))
            })
        }
    };
    report.conclude(&result, &journal);
    for step in &report.steps {
        journal
            .with("step", step.name.as_str())
            .with("rows_in", step.rows_in)
            .with("rows_out", step.rows_out)
            .trace("step ended");
    }
    let status = serde_json::to_value(report.status).unwrap_or_default();
    journal.with("status", status).with("rows_in", report.rows_in).with("rows_out", report.rows_out).trace("run ended");
    let saved = folder.ok().flatten().map_or(Ok(()), |folder| folder.save(&report));
    (report, result.and(saved))
}

fn start(catalog: &Catalog, report: &RunReport) -> Result<RunFolder> {
    let folder = RunFolder::start(&catalog.home, report)?;
    if report.provenance.is_some() && catalog.config.global::<Node>(&["notices"])?.is_some() {
        State::open(&catalog.home)?.write(|db| notices::await_run(db, &report.id))?;
    }
    Ok(folder)
}

struct Run<'a> {
    catalog: &'a Catalog,
    plan: &'a Plan,
    options: &'a RunOptions,
    journal: &'a Journal,
    folder: Option<&'a RunFolder>,
    /// Its own id, unless another run called it.
    outermost: String,
}

impl Run<'_> {
    fn around(&self, plans: &[Plan], reports: &mut Vec<RunReport>) -> Result<()> {
        let options = RunOptions {
            id: None,
            called_by: Some(self.outermost.clone()),
            resumes: Vec::new(),
            last_match: None,
            ..self.options.clone()
        };
        plans.iter().filter(|_| self.options.phase.is_none() && self.options.shard.is_none()).try_for_each(|plan| {
            let (report, result) = recorded(&plan.catalog, &plan.name, Ok(plan), &options, reports);
            reports.push(report);
            result
        })
    }

    fn main(&self, report: &mut RunReport) -> Result<()> {
        let plan = self.plan;
        let Some(input) = &plan.input else {
            let only_runs_others = plan.calls.is_empty() && plan.before.len() + plan.after.len() > 0;
            let error = Error::new(format!("the recipe `{}` has no `input`", plan.name))
                .hint("add one, or call it as a step of another recipe");
            return if only_runs_others { Ok(()) } else { Err(error) };
        };
        if self.options.shard.is_some() {
            sharded_output(plan)?;
        }
        let mut locations: BTreeSet<String> = plan.writes.iter().map(|dataset| dataset.location()).collect();
        locations.extend(
            plan.recipe
                .phases
                .0
                .first()
                .map(|_| Checkpoints::location(&Checkpoints::folder_name(&self.catalog.key("recipes", &plan.name)))),
        );
        let _locks = lock_all(&self.catalog.home, locations, self.options.shard.is_some(), self.journal)?;
        if let Some(published) = self.published_earlier(report)? {
            self.journal.note(format!("run {} had written its output before it was cut short", published.id));
            report.location = published.location;
            return Ok(());
        }

        let is_whole = self.options.shard.is_none();
        let mut reads = if report.provenance.is_some() { Hashed::reads_of(plan, is_whole)? } else { Vec::new() };
        report.list_files(&reads);
        let appending = match is_whole && self.options.phase.is_none() {
            true => Appending::open(plan, &reads, &self.outermost, self.options.trigger.is_unattended())?,
            false => None,
        };
        if appending.as_ref().is_some_and(Appending::has_nothing_new) {
            self.journal.warn(format!("`{}` has been appended already, so nothing was written", input.name));
            return Ok(());
        }
        let old_files = appending.as_ref().map(|appending| appending.old_files.clone()).unwrap_or_default();
        self.journal.tally(EntryLevel::Note, "files left out, as they have been appended already", old_files.len());

        let mut pipeline =
            Pipeline::new(self.catalog, plan, &report.id, self.journal, None, self.options.last_match.clone());
        pipeline.match_as(self.options.part.clone());
        let result = self.flow(input, old_files, &mut pipeline);
        report.record(&pipeline);
        let replaced: Vec<String> = reads.iter_mut().flat_map(Hashed::forget_replaced).collect();
        report.list_files(&reads);
        let saved = self.save_failures(&pipeline);
        let location = result?;
        saved?;
        // A shard may well be empty, and a caller that gets the rows sees that there are none.
        let is_held = plan.output.as_ref().is_some_and(|output| self.catalog.held.contains_key(&output.name));
        let is_surprising = report.rows_in == 0 && self.options.shard.is_none() && !is_held;
        if let Some(location) = location.as_ref().filter(|_| is_surprising) {
            self.journal.warn(format!("`{}` has no rows, so none was written to {location}", input.name));
        }
        self.journal.check()?;
        // If the process dies from here on, the report still says what it was publishing.
        self.save(report)?;
        match (appending, replaced.first()) {
            (Some(_), Some(file)) => {
                let refusal = Error::of(ErrorKind::Conflict, format!("{file} changed while it was being read"));
                return Err(refusal.hint("run it again; nothing was appended"));
            }
            (Some(appending), None) => appending.publish(|| publish(&pipeline))?,
            (None, _) => publish(&pipeline)?,
        }
        report.location = location;
        report.provenance.iter_mut().for_each(|provenance| provenance.files.extend(Hashed::saved_models_of(plan)));
        self.save(report).map_err(|error| after_publishing(error, report.location.as_deref()))
    }

    fn save(&self, report: &RunReport) -> Result<()> {
        self.folder.filter(|_| report.provenance.is_some()).map_or(Ok(()), |folder| folder.save(report))
    }

    fn published_earlier(&self, report: &RunReport) -> Result<Option<RunReport>> {
        let home = &self.catalog.home;
        let inputs = |report: &RunReport| report.provenance.as_ref()?.inputs_version.clone();
        let tries = self.options.resumes.iter().filter_map(|id| saved_report(home, id).ok());
        for earlier in tries.filter(|earlier| inputs(earlier) == inputs(report)) {
            // Matching again would find nothing new, and write that over what had changed.
            if earlier.location.is_some() || !Folder::versions_of_run(home, &earlier.id)?.is_empty() {
                return Ok(Some(earlier));
            }
        }
        Ok(None)
    }

    /// Leaves everything staged, the output last, and says where that goes.
    fn flow(&self, input: &Dataset, skipped_files: Vec<String>, pipeline: &mut Pipeline) -> Result<Option<String>> {
        let (plan, recipe, shard, journal) = (self.plan, &self.plan.recipe, self.options.shard, self.journal);
        let read = Read {
            select: recipe.input.as_ref().and_then(|input| input.select.clone()),
            shard,
            sample: None,
            skipped_files,
            journal: journal.clone(),
        };
        let mode = recipe.output.as_ref().map(|output| output.mode).unwrap_or_default();
        let write = Write { mode, shard, journal: journal.aside(), input: Some((input.table.clone(), read.clone())) };
        let mut output = plan.output.as_ref();

        let stepless = output.filter(|_| plan.calls.is_empty() && shard.is_none() && self.options.phase.is_none());
        let staged = if let Some((staged, rows)) =
            stepless.map(|output| output.copy_from(&*input.table, &read, &write)).transpose()?.flatten()
        {
            let mut ends = lock(&pipeline.ends);
            (ends.rows_in, ends.rows_out) = (rows, rows);
            Some(staged)
        } else {
            let rows = if recipe.phases.0.is_empty() && self.options.phase.is_none() {
                let rows = pipeline.start(input.read(&read)?);
                pipeline.apply(rows, &plan.calls)?
            } else {
                let (rows, is_last) = self.phases(input, &read, pipeline)?;
                output = output.filter(|_| is_last);
                rows
            };
            let rows = pipeline.end(rows)?;
            match output {
                Some(output) => Some(output.write(rows, &write)?),
                None => rows.batches().try_for_each(|batch| batch.map(drop)).map(|()| None)?,
            }
        };
        pipeline.finish()?;
        lock(&pipeline.run.staged).extend(staged);
        let part = shard.map_or_else(String::new, |shard| format!("part {}/{} of ", shard.index + 1, shard.count));
        Ok(output.map(|output| part + &output.location()))
    }

    /// Runs every phase, or the chosen one. Gives the last checkpoint, and whether the recipe ends there.
    fn phases(&self, input: &Dataset, read: &Read, pipeline: &mut Pipeline) -> Result<(Stream, bool)> {
        let plan = self.plan;
        let names: Vec<&str> = plan.recipe.phases.0.iter().map(|(name, _)| name.as_str()).collect();
        let position = |name: &String| {
            names.iter().position(|known| known == name).ok_or_else(|| Error::unknown("phase", name, &names))
        };
        let chosen = self.options.phase.as_ref().map(position).transpose()?.map_or(0..names.len(), |at| at..at + 1);
        let mut checkpoints = Checkpoints::of(&self.catalog.home, &self.catalog.key("recipes", &plan.name))?;
        let calls_of = |phase: Option<&'_ str>| {
            plan.calls.iter().filter(|call| call.phase.as_deref() == phase).collect::<Vec<_>>()
        };
        let mut rows = match chosen.start.checked_sub(1) {
            Some(previous) => pipeline.start(checkpoints.resume_after(names[previous])?),
            None => {
                let rows = pipeline.start(input.read(read)?);
                let rows = pipeline.apply(rows, calls_of(None))?;
                // A copy of the input would hold in the clear what the first phase anonymises.
                checkpoints.restart(pipeline.closed(rows)?, plan.concealed.is_empty())?
            }
        };
        for name in &names[chosen.clone()] {
            let result = pipeline.apply(rows, calls_of(Some(name)))?;
            let count = checkpoints.save(name, pipeline.closed(result)?)?;
            pipeline.finish()?;
            if count == 0 {
                return Err(Error::of(ErrorKind::Rejected, format!("no row is left after the phase `{name}`")));
            }
            checkpoints.mark_passed()?;
            rows = checkpoints.read(name)?;
        }
        Ok((rows, chosen.end == names.len()))
    }

    fn save_failures(&self, pipeline: &Pipeline) -> Result<()> {
        let rows: Vec<Vec<Value>> =
            pipeline.failures().into_iter().map(|cells| cells.map(Value::from).into()).collect();
        if rows.is_empty() {
            return Ok(());
        }
        let Some(folder) = self.folder else {
            self.journal.warn(format!("failures passed over by `on_error`: {}", rows.len()));
            return Ok(());
        };
        let (path, mut bytes) = (folder.path.join("failed_rows.csv"), Vec::new());
        let table = Batch::from_rows(&Schema::new(["step", "row", "error"]), &rows);
        format::write(
            Stream::from_table(table),
            &mut bytes,
            "failed_rows.csv",
            &Options::default(),
            &self.catalog.home,
        )?;
        self.journal.warn(format!(
            "failures passed over by `on_error`: {}, listed in {}",
            rows.len(),
            path.strip_prefix(&self.catalog.root).unwrap_or(&path).display()
        ));
        AsideFile::replace(&path, bytes)
    }
}

fn publish(pipeline: &Pipeline) -> Result<()> {
    pipeline.staged().into_iter().enumerate().try_for_each(|(published, staged)| {
        staged.commit().map_err(|error| after_publishing(error, (published > 0).then_some("another of its outputs")))
    })
}

/// The failure of a later part of a run, which does not take back what is published.
fn after_publishing(error: Error, location: Option<&str>) -> Error {
    match location {
        Some(location) => error.context(format!("after the run had written {location}")),
        None => error,
    }
}

fn sharded_output(plan: &Plan) -> Result<&Dataset> {
    let refusal = |why: &str| Error::new(format!("the recipe `{}` cannot be sharded: {why}", plan.name));
    match (plan.whole_table.first(), &plan.output) {
        (Some(&at), _) => Err(refusal("this step needs all rows").at(&plan.calls[at].span)),
        (_, None) => Err(refusal("it has no output")),
        _ if !plan.recipe.phases.0.is_empty() => Err(refusal("it has phases")),
        _ if plan.before.len() + plan.after.len() > 0 => {
            Err(refusal("every shard would run its `before` and `after` recipes"))
        }
        _ if plan.writes.len() > 1 => Err(refusal(&format!("every shard would overwrite `{}`", plan.writes[1].name))),
        (_, Some(output)) => Ok(output),
    }
}
