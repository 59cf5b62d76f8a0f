//! A recipe cut in two at its `link` or `dedupe`, so that the steps before and after can run a shard at a time while
//! another system does the matching.

use super::execute::{RunOptions, execute};
use super::history::new_run_id;
use super::lock::lock_all;
use super::pipeline::Pipeline;
use super::plan::{Plan, plan};
use super::unfold::Call;
use crate::config::Node;
use crate::connector::{Catalog, Dataset, Read, Shard, Write};
use crate::error::{Error, Result};
use crate::journal::{Journal, lock};
use crate::link::{Model, Rows};
use crate::step::link::carried::Carried;
use crate::step::link::kept::Folder;
use crate::step::link::models::{self, ModelFile};
use crate::table::{Batch, Schema, Stream};

const MATCHES: [&str; 2] = ["link", "dedupe"];
/// The options of a match that name what it writes.
const WRITTEN: [&str; 3] = ["review", "questions", "save_model"];

pub struct Split {
    plan: Plan,
    /// The place of the match among the calls.
    at: Option<usize>,
    journal: Journal,
}

/// Rows that are being read.
pub struct Reading {
    schema: Schema,
    /// None once the last has been given.
    batches: Option<Box<dyn Iterator<Item = Result<Batch>>>>,
    pipeline: Pipeline,
}

impl Reading {
    /// About so many. The last may have none.
    pub fn next_rows(&mut self, count: usize) -> Result<Option<Rows>> {
        let Some(mut batches) = self.batches.take() else { return Ok(None) };
        let mut taken = Vec::new();
        let mut rows = 0;
        while rows < count {
            let Some(batch) = batches.next().transpose()? else { break };
            rows += batch.len();
            taken.push(batch);
        }
        match rows < count {
            true => self.pipeline.finish()?,
            false => self.batches = Some(batches),
        }
        Ok(Some(Rows::new(self.schema.clone(), taken)))
    }
}

fn name_of(call: &Call) -> &str {
    call.declaration.map_or("", |step| step.name)
}

/// Refuses, by its name, the first step that needs all the rows at once and is not `allowed`.
pub fn refuse_whole_tables(plan: &Plan, allowed: Option<usize>) -> Result<()> {
    let Some(&at) = plan.whole_table.iter().find(|&&at| Some(at) != allowed) else { return Ok(()) };
    let call = &plan.calls[at];
    let error = Error::new(format!("the step `{}` cannot run on Spark: it needs all rows at once", name_of(call)));
    Err(error.at(&call.span).hint("there, one `link` or `dedupe` can run, and steps that work row by row"))
}

impl Split {
    pub fn new(catalog: &Catalog, name: &str, journal: Journal) -> Result<Split> {
        let plan = plan(catalog, name)?;
        let at = plan.whole_table.iter().copied().find(|&at| MATCHES.contains(&name_of(&plan.calls[at])));
        refuse_whole_tables(&plan, at)?;
        let split = Split { plan, at, journal };
        match split.obstacle() {
            Some(why) => Err(Error::new(format!("the recipe `{name}` cannot run on Spark: {why}"))),
            None => Ok(split),
        }
    }

    fn obstacle(&self) -> Option<String> {
        let plan = &self.plan;
        let options = self.matching().map(|(_, options)| options);
        let by_the_match = WRITTEN.iter().filter(|key| options.is_some_and(|options| options.get(key).is_some()));
        match plan.writes.get(1 + by_the_match.count()) {
            _ if plan.input.is_none() || plan.output.is_none() => Some("it needs an `input` and an `output`".into()),
            _ if !plan.recipe.phases.0.is_empty() => Some("it has `phases`".into()),
            _ if plan.before.len() + plan.after.len() > 0 => Some("it has `before` or `after` recipes".into()),
            Some(_) => {
                let others: Vec<&str> = plan.writes[1..].iter().map(|dataset| dataset.name.as_str()).collect();
                Some(format!("besides its output, only its match may write, and it writes `{}`", others.join("`, `")))
            }
            None => None,
        }
    }

    pub fn input(&self) -> &Dataset {
        &self.plan.reads[0]
    }

    /// The step's name and options, if the recipe has a match.
    pub fn matching(&self) -> Option<(&str, &Node)> {
        self.at.map(|at| (name_of(&self.plan.calls[at]), &self.plan.calls[at].arguments))
    }

    /// The name that one of the match's options gives.
    fn option(&self, key: &str) -> Result<Option<String>> {
        self.matching().map_or(Ok(None), |(_, options)| options.read_key(key))
    }

    /// The one of that name, or else the output.
    fn dataset(&self, name: Option<&str>) -> Result<Dataset> {
        name.map_or_else(|| Ok(self.plan.writes[0].clone()), |name| self.plan.catalog.dataset(&name.into()))
    }

    /// The keys of the datasets whose decisions bind the match.
    fn decided_in(&self) -> Result<Vec<String>> {
        let review = self.option("review")?;
        let names = std::iter::once(None).chain(review.as_deref().map(Some));
        names.map(|name| Ok(self.dataset(name)?.key)).collect()
    }

    pub fn decisions(&self) -> Result<Carried> {
        let has_declared_ids = self.matching().is_some_and(|(_, options)| options.get("id").is_some());
        Carried::load(&self.plan.catalog.home, &self.decided_in()?, has_declared_ids)
    }

    pub fn model(&self, name: &str) -> Result<Model> {
        ModelFile::of(&self.plan.catalog.file_to_read(models::CONNECTOR, &models::file_name(name))?)?.load()
    }

    /// Under the name that the match gives in `save_model`.
    pub fn save_model(&self, mut model: Model) -> Result<()> {
        if let Some(looked_in) = self.option("dataset")? {
            model.dataset = Some(self.dataset(Some(&looked_in))?.key);
            model.decided_in = self.decided_in()?;
        }
        self.option("save_model")?.map_or(Ok(()), |name| ModelFile::open(&self.plan.catalog, &name)?.replace(&model))
    }

    /// The calls before the match, and those after it.
    fn halves(&self) -> [&[Call]; 2] {
        let calls = &self.plan.calls;
        self.at.map_or([calls, &[]], |at| [&calls[..at], &calls[at + 1..]])
    }

    fn pipeline(&self) -> Pipeline {
        Pipeline::new(&self.plan.catalog, &self.plan, &new_run_id(), &self.journal, None, None)
    }

    /// A share of the rows that reach the match, or else of another dataset's.
    pub fn read(&self, other: Option<&str>, shard: Shard) -> Result<Reading> {
        let mut pipeline = self.pipeline();
        let read = Read { shard: Some(shard), journal: self.journal.clone(), ..Read::default() };
        let rows = match other {
            Some(_) => self.dataset(other)?.read(&read)?,
            None => {
                let select = self.plan.recipe.input.as_ref().and_then(|input| input.select.clone());
                let rows = pipeline.start(self.input().read(&Read { select, ..read })?);
                pipeline.apply(rows, self.halves()[0])?
            }
        };
        let rows = pipeline.closed(rows)?;
        Ok(Reading { schema: rows.schema().clone(), batches: Some(Box::new(rows.batches())), pipeline })
    }

    /// Stages a part of the output, from rows that left the match; or else a part of another dataset. Says how many
    /// rows it has.
    pub fn write(&self, other: Option<&str>, rows: Stream, shard: Shard) -> Result<u64> {
        let mut pipeline = self.pipeline();
        let rows = pipeline.apply(rows, if other.is_some() { &[] } else { self.halves()[1] })?;
        let write = Write { shard: Some(shard), ..self.how_to_write(other) };
        let staged = self.dataset(other)?.write(pipeline.end(rows)?, &write)?;
        pipeline.finish()?;
        staged.commit()?;
        Ok(lock(&pipeline.ends).rows_out)
    }

    /// Stages a part of the output of a recipe that has no match.
    pub fn run_share(&self, shard: Shard) -> Result<u64> {
        let options = RunOptions { shard: Some(shard), journal: self.journal.clone(), ..RunOptions::default() };
        let outcome = execute(&self.plan.catalog, &self.plan.name, &options);
        outcome.error.map_or(Ok(outcome.report.rows_out), Err)
    }

    /// Publishes the `count` parts in one step.
    pub fn commit(&self, other: Option<&str>, count: usize) -> Result<()> {
        let dataset = self.dataset(other)?;
        let _locks = lock_all(&self.plan.catalog.home, [dataset.location()].into(), false, &self.journal)?;
        let catalog = &self.plan.catalog;
        Folder::of(&catalog.home, &catalog.key("recipes", &self.plan.name), 1).supersede()?;
        dataset.publish_shards(count, &self.how_to_write(other))
    }

    fn how_to_write(&self, other: Option<&str>) -> Write {
        let output = self.plan.recipe.output.as_ref().filter(|_| other.is_none());
        Write { mode: output.map(|it| it.mode).unwrap_or_default(), journal: self.journal.aside(), ..Write::default() }
    }
}
