//! The review dataset: the doubtful pairs, a sample of the sure ones, and all that have a decision.

use std::sync::Arc;

use super::options::{Options, pair_schema};
use super::tables::{Tables, shown};
use crate::connector::decided::CLUSTER;
use crate::error::{Context, Result};
use crate::link::candidates::Pair;
use crate::link::explain;
use crate::link::job::Scored;
use crate::link::level::Outcome;
use crate::link::model::{Scorer, probability};
use crate::link::resolve::Settings;
use crate::link::resolve::hits::Hit;
use crate::step::StepContext;
use crate::table::{Batch, Column, Schema, Stream, Task, Value};

pub const RESULTS: [&str; 5] = ["match_probability", "match_weight", "match_status", "match_pattern", "match_evidence"];

/// A pair of rows for people to look at.
#[derive(Clone)]
pub struct Reviewed {
    pub pair: Pair,
    /// None to give the model's own, so that its errors can be measured against a decision.
    pub probability: Option<f32>,
    pub may_be_sure: bool,
    pub cluster: Value,
}

impl Reviewed {
    pub fn of_hit(hit: &Hit) -> Reviewed {
        let may_be_sure = hit.accepted && hit.reservation.is_none();
        Reviewed { pair: (hit.left, hit.right), probability: Some(hit.probability), may_be_sure, cluster: Value::Null }
    }

    pub fn is_sure(&self, settings: &Settings) -> bool {
        self.may_be_sure && self.probability >= Some(settings.sure as f32)
    }
}

/// The cells of [`RESULTS`].
pub fn results(scorer: &Scorer, outcomes: &[Outcome], reviewed: &Reviewed, settings: &Settings) -> Result<Vec<Value>> {
    let probability = reviewed.probability.unwrap_or_else(|| probability(scorer.odds_of(outcomes)) as f32);
    let evidence = serde_json::to_string(&explain::evidence(scorer, outcomes)).context("the evidence")?;
    Ok(vec![
        shown(probability),
        explain::weight(scorer, outcomes).into(),
        settings.status(probability, reviewed.may_be_sure).name().into(),
        explain::pattern(outcomes).into(),
        evidence.into(),
    ])
}

pub fn with_results(pairs: Batch, results: &[Vec<Value>]) -> Batch {
    let results = Batch::from_rows(&Schema::new(RESULTS), results);
    pairs.with_columns(results.columns().map(|(name, column)| (name.clone(), column.clone())))
}

fn choose(all: Vec<Reviewed>, scored: &Scored, is_one_table: bool, options: &Options) -> Vec<Reviewed> {
    let (sure, mut pairs): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.is_sure(&options.rules.settings));
    let step = sure.len().div_ceil(options.review_sample.max(1)).max(1);
    pairs.extend(sure.into_iter().step_by(step).take(options.review_sample));
    let decided =
        scored.constraints.decided.keys().chain(&scored.constraints.contradicted).map(|&pair| scored.rows_of(pair));
    let ordered = decided
        .filter(|(a, b)| !is_one_table || a != b)
        .map(|(a, b)| if is_one_table { (a.min(b), a.max(b)) } else { (a, b) });
    pairs.extend(ordered.map(|pair| Reviewed { pair, probability: None, may_be_sure: true, cluster: Value::Null }));
    pairs.sort_by_key(|reviewed| reviewed.pair);
    pairs.dedup_by(|later, kept| {
        later.pair == kept.pair && {
            kept.probability = later.probability;
            true
        }
    });
    pairs
}

pub fn write(
    tables: &Tables,
    scored: Option<&Arc<Scored>>,
    all: impl Iterator<Item = Reviewed>,
    options: &Options,
    context: &StepContext,
) -> Result<()> {
    let Some(dataset) = &options.review else { return Ok(()) };
    let (settings, cluster) = (options.rules.settings, tables.is_one().then_some(CLUSTER));
    let schema = pair_schema(tables.left.schema(), tables.right.schema()).with(cluster.into_iter().chain(RESULTS));
    let Some(scored) = scored.cloned() else {
        return context.write(dataset, Stream::new(schema, std::iter::empty()));
    };
    let (pairs, tables) = (choose(all.collect(), &scored, tables.is_one(), options), tables.clone());
    let explain = Arc::new(move |pairs: &[Reviewed]| {
        let cells = |it: &Reviewed| results(&scored.scorer, &scored.compare_rows(it.pair), it, &settings);
        let clusters = cluster.map(|name| (name.into(), pairs.iter().map(|it| it.cluster.clone()).collect::<Column>()));
        let rows = tables.pairs(&pairs.iter().map(|it| it.pair).collect::<Vec<_>>()).with_columns(clusters);
        Ok(with_results(rows, &pairs.iter().map(cells).collect::<Result<Vec<_>>>()?))
    });
    let task = |pairs: &[Reviewed]| {
        let (pairs, explain) = (pairs.to_vec(), explain.clone());
        Ok(Box::new(move || explain(&pairs)) as Task)
    };
    let tasks: Vec<_> = pairs.chunks(1024).map(task).collect();
    context.write(dataset, Stream::new(schema.clone(), tasks.into_iter()).select(schema))
}
