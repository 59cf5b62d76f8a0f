//! How far review has got, and what it says of each threshold.

use std::collections::BTreeMap;

use foldhash::HashSet;
use serde::Serialize;
use utoipa::ToSchema;

use super::matched;
use super::settings::Scores;
use super::{PROBABILITY, Review};
use crate::error::Result;
use crate::journal::lock;
use crate::state::decisions::Outcome;

/// Thresholds are estimated at each hundredth of the score's range.
const STEPS: usize = 100;
/// A score that is not a probability says nothing of precision until this many pairs are decided.
const LEAST_DECISIONS: usize = 10;
/// Nor until this share of the pairs lies between the lowest and the highest of them: decisions taken
/// by doubt all have much the same score, and tell nothing of the others.
const LEAST_COVERAGE: f64 = 0.75;
/// How many decisions a model's probability is worth, within one step.
const MODEL_WEIGHT: f64 = 1.0;

#[derive(Clone, Debug, Default, Serialize, ToSchema)]
#[schema(as = PairCounts)]
pub struct Counts {
    pub pairs: usize,
    pub same: usize,
    pub different: usize,
    pub unsure: usize,
    pub disputed: usize,
}

impl Counts {
    fn add(&mut self, outcome: Outcome) {
        *match outcome {
            Outcome::Same => &mut self.same,
            Outcome::Different => &mut self.different,
            Outcome::Unsure => &mut self.unsure,
            Outcome::Disputed => &mut self.disputed,
        } += 1;
    }
}

/// The pairs whose score is at least `from` and under `to`. The first and last take those out of range.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ScoreInterval {
    pub from: f64,
    pub to: f64,
    pub counts: Counts,
}

/// What accepting every pair from a score up would give.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ThresholdEstimate {
    pub threshold: f64,
    pub accepted: usize,
    pub precision: Option<f64>,
    /// Among the true matches that are in the dataset.
    pub recall: Option<f64>,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct ReviewStatistics {
    pub counts: Counts,
    /// Pairs that have one of the two votes that double review asks for.
    pub awaiting_second: usize,
    /// Rows with nothing on one side.
    pub unpaired: usize,
    /// Decided pairs that are not in the dataset now. Their decisions are kept.
    pub gone: usize,
    /// The votes of each reviewer.
    pub reviewers: BTreeMap<String, usize>,
    pub histogram: Vec<ScoreInterval>,
    pub thresholds: Vec<ThresholdEstimate>,
    /// Of a kept match, whose histogram and thresholds cover all its pairs: the threshold that its result has.
    pub applied_threshold: Option<f64>,
}

impl Review {
    pub fn statistics(&self) -> Result<ReviewStatistics> {
        let mut statistics = ReviewStatistics { unpaired: self.pairs.unpaired, ..Default::default() };
        statistics.counts.pairs = self.pairs.by_id.len();
        let (mut votes, mut outcomes) = (BTreeMap::<&str, usize>::new(), Vec::new());
        let board = self.board()?;
        for (id, standing, outcome) in board.ledger.decided() {
            standing.votes().for_each(|vote| *votes.entry(vote.reviewer.as_str()).or_default() += 1);
            let alone = self.settings().double_review && standing.votes().count() == 1 && !standing.is_settled();
            outcomes.push((id, outcome, alone));
        }
        statistics.reviewers = votes.into_iter().map(|(reviewer, count)| (reviewer.to_owned(), count)).collect();
        // Every reviewer's queue waits for the board.
        drop(board);

        let of_match = self.matched.as_deref();
        let in_tables: HashSet<_> = of_match.iter().flat_map(|current| &current.decided).map(|it| it.id).collect();
        let (mut known, mut decided) = (lock(&self.pairs.decided_scores), Vec::new());
        for (id, outcome, alone) in outcomes {
            let Some(score) = *known.entry(id).or_insert_with(|| self.pairs.find(id).map(|pair| pair.score)) else {
                statistics.gone += usize::from(!in_tables.contains(&id));
                continue;
            };
            statistics.counts.add(outcome);
            statistics.awaiting_second += usize::from(alone);
            decided.extend((!score.is_nan()).then_some((score, outcome)));
        }
        drop(known);
        if let Some(scores) = &self.settings().scores {
            let (low, high) = scores.bounds();
            let of_match = of_match.filter(|_| scores.column == PROBABILITY);
            let links = of_match.map(matched::Scores::of);
            let all = match &links {
                Some(links) => {
                    let settled = decided.iter().filter(|(_, outcome)| outcome.is_same().is_some());
                    let mut all: Vec<f64> =
                        links.open.iter().copied().chain(settled.map(|(score, _)| *score)).collect();
                    all.sort_by(|a, b| b.total_cmp(a));
                    all
                }
                None => self.pairs.by_score.iter().map(|pair| pair.score).take_while(|score| !score.is_nan()).collect(),
            };
            statistics.histogram = intervals(&all, scores, scores.statistics_interval, &decided);
            let steps = intervals(&all, scores, (high - low) / STEPS as f64, &decided);
            statistics.thresholds = estimate(&steps, model_rates(&all, scores, &steps));
            statistics.applied_threshold = of_match.map(|current| current.settings().threshold);
            for (estimate, links) in statistics.thresholds.iter_mut().zip(links.iter().cycle()) {
                estimate.accepted = links.accepted_from(estimate.threshold);
            }
        }
        Ok(statistics)
    }
}

/// `all` are the scores of the pairs, the highest first.
fn intervals(all: &[f64], scores: &Scores, width: f64, decided: &[(f64, Outcome)]) -> Vec<ScoreInterval> {
    let (low, high) = scores.bounds();
    // Rounded, so that 3 times 0.05 is the 0.15 that a score would be written as.
    let edge = |at: usize| (((low + at as f64 * width) * 1e9).round() / 1e9).min(high);
    let count = (((high - low) / width - 1e-9).ceil() as usize).max(1);
    let from_edge = |at: usize| {
        let least = if at == 0 { f64::NEG_INFINITY } else { edge(at) };
        if at == count { 0 } else { all.partition_point(|score| *score >= least) }
    };
    let interval = |at| {
        let counts = Counts { pairs: from_edge(at) - from_edge(at + 1), ..Counts::default() };
        ScoreInterval { from: edge(at), to: edge(at + 1), counts }
    };
    let mut intervals: Vec<ScoreInterval> = (0..count).map(interval).collect();
    for &(score, outcome) in decided {
        let at = intervals.partition_point(|interval| interval.from <= score).saturating_sub(1);
        intervals[at].counts.add(outcome);
    }
    intervals
}

/// The mean probability in each step, if the score is one.
fn model_rates(all: &[f64], scores: &Scores, steps: &[ScoreInterval]) -> Option<Vec<f64>> {
    let mut rising = all.iter().rev();
    let mean = |step: &ScoreInterval| {
        let sum: f64 = rising.by_ref().take(step.counts.pairs).map(|score| score.clamp(0.0, 1.0)).sum();
        sum / step.counts.pairs.max(1) as f64
    };
    (scores.column == PROBABILITY).then(|| steps.iter().map(mean).collect())
}

/// Decided pairs count as they were decided, and the others at the rate of matches near their score.
fn estimate(steps: &[ScoreInterval], model: Option<Vec<f64>>) -> Vec<ThresholdEstimate> {
    let decided = |counts: &Counts| counts.same + counts.different;
    let (first, last) =
        (steps.iter().position(|s| decided(&s.counts) > 0), steps.iter().rposition(|s| decided(&s.counts) > 0));
    let pairs = |steps: &[ScoreInterval]| steps.iter().map(|step| step.counts.pairs).sum::<usize>();
    let covered = first.zip(last).map_or(0, |(first, last)| pairs(&steps[first..=last]));
    let decisions: usize = steps.iter().map(|step| decided(&step.counts)).sum();
    let enough =
        model.is_some() || (decisions >= LEAST_DECISIONS && covered as f64 >= LEAST_COVERAGE * pairs(steps) as f64);
    let observe = |(at, ScoreInterval { counts, .. }): (usize, &ScoreInterval)| match &model {
        Some(rates) if counts.pairs > 0 => {
            (counts.same as f64 + MODEL_WEIGHT * rates[at], decided(counts) as f64 + MODEL_WEIGHT)
        }
        _ => (counts.same as f64, decided(counts) as f64),
    };
    let rates = rising_rates(&steps.iter().enumerate().map(observe).collect::<Vec<_>>());
    let matches = |(step, rate): (&ScoreInterval, f64)| {
        step.counts.same as f64 + rate * step.counts.pairs.saturating_sub(decided(&step.counts)) as f64
    };
    let matches: Vec<f64> = steps.iter().zip(rates).map(matches).collect();
    let all: f64 = matches.iter().sum();
    let at_step = |(at, step): (usize, &ScoreInterval)| {
        let (found, accepted) = (matches[at..].iter().sum::<f64>(), pairs(&steps[at..]));
        ThresholdEstimate {
            threshold: step.from,
            accepted,
            precision: (enough && accepted > 0).then(|| found / accepted as f64),
            recall: (enough && all > 0.0).then(|| found / all),
        }
    };
    steps.iter().enumerate().map(at_step).collect()
}

/// The rates that fit (matches, trials) best while never falling, by pooling adjacent violators.
/// A step with no trial lies on the line between its neighbours.
fn rising_rates(observed: &[(f64, f64)]) -> Vec<f64> {
    struct Pool {
        first: usize,
        last: usize,
        matches: f64,
        trials: f64,
    }
    let rate = |pool: &Pool| pool.matches / pool.trials;
    let mut pools: Vec<Pool> = Vec::new();
    for (at, &(matches, trials)) in observed.iter().enumerate().filter(|(_, (_, trials))| *trials > 0.0) {
        let mut pool = Pool { first: at, last: at, matches, trials };
        while let Some(before) = pools.pop_if(|before| rate(before) > rate(&pool)) {
            (pool.first, pool.matches, pool.trials) =
                (before.first, pool.matches + before.matches, pool.trials + before.trials);
        }
        pools.push(pool);
    }
    let at_step =
        |at: usize| match (pools.iter().rfind(|pool| pool.first <= at), pools.iter().find(|pool| pool.last >= at)) {
            (Some(below), Some(above)) if below.last < at => {
                rate(below) + (rate(above) - rate(below)) * (at - below.last) as f64 / (above.first - below.last) as f64
            }
            (below, above) => below.or(above).map_or(0.0, rate),
        };
    (0..observed.len()).map(at_step).collect()
}
