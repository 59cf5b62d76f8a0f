//! `link` with candidates from an index: each row stands alone, so nothing is loaded and a run can be sharded.

mod decided;
mod search;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use self::decided::Decided;
use self::search::{Found, Search};
use super::decisions::Decisions;
use super::names::RowNames;
use super::options::{Options, pair_schema};
use super::results::{Linked, tally};
use super::review::{self, Reviewed};
use super::summary::MatchSummary;
use super::tables::{Tables, fit_columns};
use crate::connector::Dataset;
use crate::error::{Error, Result};
use crate::journal::lock;
use crate::link::job::Scored;
use crate::link::register::Judge;
use crate::link::resolve::hits::Hit;
use crate::link::resolve::{Ground, Matches};
use crate::link::{Inference, hash};
use crate::step::{Planned, StepContext};
use crate::table::{Batch, Origin, Schema, Stream};

pub fn plan(dataset: Dataset, right: Schema, schema: Schema, options: Options) -> Result<Planned> {
    let needs_all = [
        ("save_model", options.save_model.is_some()),
        ("questions", options.questions.is_some()),
        ("labels", options.labels.is_some()),
        ("audit", options.audit.is_some()),
        ("what_changed", options.what_changed.is_some()),
        ("matches: one_to_one", options.rules.settings.matches == Matches::OneToOne),
    ];
    if let Some((option, _)) = needs_all.iter().find(|(_, given)| *given) {
        return Err(
            Error::new(format!("`{option}` needs both tables in memory")).hint("remove it, or `candidates: index`")
        );
    }
    let Some(file) = options.model.clone() else {
        return Err(
            Error::new("`candidates: index` needs a `model`").hint("train one on a sample first, with `save_model`")
        );
    };
    Ok(Planned::new(schema.clone(), move |rows: Stream, context| {
        let mut model = file.load()?;
        let searcher = dataset.searcher()?;
        let schemas = [rows.schema(), &right];
        fit_columns(&mut model, &schemas)?;
        let decisions = Decisions::of_step(schemas, &options, &context)?.into_iter();
        let keys = options.rules.exact.iter().chain(&options.rules.block);
        let inference = Inference { subject: model.subject, fields: model.plain_fields(), ..Inference::default() };
        let work = Arc::new(Work {
            search: Search::of_likely(&*searcher, &model)?,
            by_keys: keys.map(|key| Search::of_same(&*searcher, key.each_ref())).collect::<Result<_>>()?,
            decided: decisions.map(|it| Decided::new(it, &*searcher, context.journal())).collect::<Result<_>>()?,
            judge: Judge::new(model),
            summary: Mutex::new(MatchSummary::new(&inference)),
            set_aside: Mutex::default(),
            pair_schema: pair_schema(rows.schema(), &right),
            id: options.request.id.right.clone().or_else(|| right.find("id").map(ToString::to_string)),
            right,
            options,
        });
        let finished = work.clone();
        let reporter = context.clone();
        context.on_finish(move || finished.finish(&reporter));
        Ok(rows.map(schema, move |batch| work.link(batch, &context)))
    }))
}

struct Work {
    judge: Judge,
    search: Search,
    /// For each exact rule and each blocking key.
    by_keys: Vec<Search>,
    decided: Vec<Decided>,
    right: Schema,
    /// The column that names the documents.
    id: Option<String>,
    pair_schema: Schema,
    options: Options,
    summary: Mutex<MatchSummary>,
    set_aside: Mutex<SetAside>,
}

/// Rows of the review dataset, kept by keys that do not depend on timing.
#[derive(Default)]
struct SetAside {
    doubtful: Vec<Batch>,
    /// The sample: the sure pairs whose rows have the lowest hashes.
    sure: BTreeMap<(u64, Origin), Batch>,
}

impl Work {
    /// Each row's documents, once each.
    fn candidates(&self, batch: &Batch, context: &StepContext) -> Result<Found> {
        let mut found = self.search.find(batch)?;
        for search in &self.by_keys {
            found.extend(search.find(batch)?);
        }
        self.decided.iter().try_for_each(|decided| decided.complete(batch, &mut found, context.journal()))?;
        found.documents = found.documents.select(&self.right);
        if !self.by_keys.is_empty() {
            let mut seen = foldhash::HashSet::default();
            let cells = |at: usize| found.documents.columns().map(|(_, column)| column.cell(at)).collect::<Vec<_>>();
            let is_new = |&at: &u32| seen.insert((found.askers[at as usize], cells(at as usize)));
            let kept: Vec<u32> = (0..found.askers.len() as u32).filter(is_new).collect();
            found = Found {
                askers: kept.iter().map(|&at| found.askers[at as usize]).collect(),
                documents: found.documents.take(&kept),
            };
        }
        Ok(found)
    }

    fn link(&self, batch: Batch, context: &StepContext) -> Result<Batch> {
        let found = self.candidates(&batch, context)?;
        let rulings = self.decided.iter().flat_map(|decided| decided.rulings(&batch, &found)).collect();
        let tables = Tables { left: Arc::new(batch.clone().into()), right: Arc::new(found.documents.clone().into()) };
        let (scored, hits) = tables.judge(&self.judge, &found.pairs(), &self.options.rules, rulings)?;
        if self.options.review.is_some() {
            self.set_aside(&tables, &scored, &hits)?;
        }
        context
            .added("further hits", tally(&mut lock(&self.summary), &hits, batch.len(), &self.options.rules.settings));
        // A document has no row number, so one without an id column has no name.
        let right = RowNames { rows: tables.right, id: Some(self.id.clone().unwrap_or_default()) };
        Ok(Linked { hits: &hits, scored: Some(&scored), right: &right, options: &self.options }.write(batch, 0))
    }

    fn set_aside(&self, tables: &Tables, scored: &Scored, hits: &[Hit]) -> Result<()> {
        let settings = &self.options.rules.settings;
        let rows = |pairs: &[Reviewed]| {
            let cells = |it: &Reviewed| review::results(&scored.scorer, &scored.compare_rows(it.pair), it, settings);
            let rows = tables.pairs(&pairs.iter().map(|it| it.pair).collect::<Vec<_>>());
            let rows = review::with_results(rows, &pairs.iter().map(cells).collect::<Result<Vec<_>>>()?);
            // A copy, so that the blocks that were read can go.
            Ok::<_, Error>(Batch::concat(&rows.schema(), &[rows]))
        };
        let decided = scored.constraints.newest_first.iter().rev().map(|&(pair, _)| scored.rows_of(pair));
        let decided = decided.map(Reviewed::decided);
        let undecided = hits.iter().filter(|hit| hit.ground != Ground::Decision).map(Reviewed::of_hit);
        let (mut sure, doubtful): (Vec<Reviewed>, Vec<_>) =
            decided.chain(undecided).partition(|it| it.is_sure(settings));
        let doubtful = rows(&doubtful)?;
        let mut kept = lock(&self.set_aside);
        kept.doubtful.push(doubtful);
        sure.dedup_by_key(|it| it.pair.0);
        for reviewed in sure {
            let origin = tables.left.batches()[0].origins()[reviewed.pair.0 as usize];
            let key = (hash::mix(origin.0), origin);
            let is_full = kept.sure.len() >= self.options.review_sample;
            if !is_full || kept.sure.last_key_value().is_some_and(|(last, _)| key < *last) {
                kept.sure.insert(key, rows(&[reviewed])?);
                if kept.sure.len() > self.options.review_sample {
                    kept.sure.pop_last();
                }
            }
        }
        Ok(())
    }

    fn finish(&self, context: &StepContext) -> Result<()> {
        if let Some(dataset) = &self.options.review {
            let SetAside { doubtful: mut batches, sure } = std::mem::take(&mut *lock(&self.set_aside));
            batches.extend(sure.into_values());
            let pairs = Batch::concat(&self.pair_schema.with(review::RESULTS).with_open(false), &batches);
            let mut order: Vec<u32> = (0..pairs.len() as u32).collect();
            order.sort_by_key(|&at| pairs.origins()[at as usize]);
            context.write(dataset, Stream::from_table(pairs.take(&order)))?;
        }
        lock(&self.summary).clone().publish(Some(&self.judge.scorer), context)
    }
}
