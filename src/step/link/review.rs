//! The review dataset: the doubtful pairs, a sample of the sure ones, and all that have a decision.

use std::sync::Arc;

use super::dedupe::Names;
use super::options::{Options, pair_schema};
use super::results::NO_ROW;
use super::tables::{Tables, shown};
use crate::connector::decided::CLUSTER;
use crate::error::{Context, Result};
use crate::link::candidates::Pair;
use crate::link::explain;
use crate::link::job::Scored;
use crate::link::level::Outcome;
use crate::link::model::{Scorer, probability};
use crate::link::resolve::Settings;
use crate::link::resolve::clusters::Merge;
use crate::link::resolve::groups::Groups;
use crate::link::resolve::hits::Hit;
use crate::step::StepContext;
use crate::table::{Batch, Schema, Stream, Task, Value};

pub const RESULTS: [&str; 5] = ["match_probability", "match_weight", "match_status", "match_pattern", "match_evidence"];

/// A pair of rows for people to look at.
#[derive(Clone)]
pub struct Reviewed {
    pub pair: Pair,
    /// None to give the model's own, so that its errors can be measured against a decision.
    pub probability: Option<f32>,
    pub may_be_sure: bool,
    /// The first row of the cluster that it holds together.
    pub cluster: Option<u32>,
}

impl Reviewed {
    pub fn of_hit(hit: &Hit) -> Reviewed {
        let may_be_sure = hit.accepted && hit.reservation.is_none();
        Reviewed { pair: (hit.left, hit.right), probability: Some(hit.probability), may_be_sure, cluster: None }
    }

    pub fn of_merge(merge: &Merge, groups: &Groups) -> Reviewed {
        Reviewed {
            pair: merge.pair,
            probability: Some(merge.probability),
            may_be_sure: merge.accepted && merge.reservation.is_none(),
            cluster: merge.accepted.then(|| groups.first_of[merge.pair.0 as usize]),
        }
    }

    pub fn decided(pair: Pair) -> Reviewed {
        Reviewed { pair, probability: None, may_be_sure: true, cluster: None }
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

/// At most `count` of them, evenly spaced.
pub fn sample(sure: Vec<Reviewed>, count: usize) -> impl Iterator<Item = Reviewed> {
    let step = sure.len().div_ceil(count.max(1)).max(1);
    sure.into_iter().step_by(step).take(count)
}

/// The pairs in order and once each, with those that have a decision.
pub fn with_decided(
    mut pairs: Vec<Reviewed>,
    decided: impl Iterator<Item = Pair>,
    is_one_table: bool,
) -> Vec<Reviewed> {
    let ordered = decided
        .filter(|(a, b)| !is_one_table || a != b)
        .map(|(a, b)| if is_one_table { (a.min(b), a.max(b)) } else { (a, b) });
    pairs.extend(ordered.map(Reviewed::decided));
    pairs.sort_by_key(|reviewed| reviewed.pair);
    pairs.dedup_by(|later, kept| {
        let is_repeated = later.pair == kept.pair;
        if is_repeated && later.probability.is_none() {
            kept.probability = None;
        }
        is_repeated
    });
    pairs
}

/// A row for each pair. Within one table, `clusters` names them.
pub fn rows(
    tables: &Tables,
    scored: Option<&Arc<Scored>>,
    pairs: &[Reviewed],
    clusters: Option<&Names>,
    settings: Settings,
) -> Stream {
    let added = clusters.map(|_| CLUSTER).into_iter().chain(RESULTS);
    let schema = pair_schema(tables.left.schema(), tables.right.schema()).with(added);
    let Some(scored) = scored.cloned() else { return Stream::new(schema, std::iter::empty()) };
    let tables = tables.clone();
    let clusters = clusters.cloned();
    let explain = Arc::new(move |pairs: &[Reviewed]| {
        let cells = |it: &Reviewed| results(&scored.scorer, &scored.compare_rows(it.pair), it, &settings);
        let firsts: Vec<u32> = pairs.iter().map(|it| it.cluster.unwrap_or(NO_ROW)).collect();
        let clusters = clusters.as_ref().map(|names| (CLUSTER.into(), names(&firsts)));
        let rows = tables.pairs(&pairs.iter().map(|it| it.pair).collect::<Vec<_>>()).with_columns(clusters);
        Ok(with_results(rows, &pairs.iter().map(cells).collect::<Result<Vec<_>>>()?))
    });
    let task = |pairs: &[Reviewed]| {
        let pairs = pairs.to_vec();
        let explain = explain.clone();
        Ok(Box::new(move || explain(&pairs)) as Task)
    };
    let tasks: Vec<_> = pairs.chunks(1024).map(task).collect();
    Stream::new(schema.clone(), tasks.into_iter()).select(schema)
}

pub fn write(
    tables: &Tables,
    scored: Option<&Arc<Scored>>,
    all: impl Iterator<Item = Reviewed>,
    clusters: Option<&Names>,
    options: &Options,
    context: &StepContext,
) -> Result<()> {
    let Some(dataset) = &options.review else { return Ok(()) };
    let settings = options.rules.settings;
    let (sure, mut pairs): (Vec<_>, Vec<_>) = all.partition(|it| it.is_sure(&settings));
    pairs.extend(sample(sure, options.review_sample));
    let decided = scored.iter().flat_map(|scored| {
        let constraints = &scored.constraints;
        constraints.decided.keys().chain(&constraints.contradicted).map(|&pair| scored.rows_of(pair))
    });
    let pairs = with_decided(pairs, decided, clusters.is_some());
    context.write(dataset, rows(tables, scored, &pairs, clusters, settings))
}
