//! The sample of pairs that questions are chosen from: doubtful ones, sure ones, and those that were nearly missed.

use rayon::prelude::*;

use super::regression::{Case, Weight};
use super::terms::Terms;
use crate::link::candidates::Pair;
use crate::link::hash;
use crate::link::job::Scored;
use crate::link::resolve::hits::contest;
use crate::link::resolve::{Edge, Matches, Settings};

/// Pairs are sampled by match weight, this many between each two of these bounds.
const PER_STRATUM: usize = 500;
const STRATA: [f32; 7] = [-8.0, -4.0, -1.5, 1.5, 4.0, 8.0, 16.0];
/// Of this many candidates, the most alike of those that training rejected outright are added.
const REJECTED_SEEN: usize = 30_000;
const MOST_RIVALS: usize = 4;

pub struct Item {
    pub pair: Pair,
    pub case: Case,
    /// How many pairs it stands for.
    pub count: f64,
}

pub struct Pool {
    pub items: Vec<Item>,
    /// How many pairs training leaves no doubt of.
    pub plain_matches: f64,
    /// For each edge, the bits that other rows' claims take from it. None if rows do not compete.
    claims: Option<Vec<f32>>,
}

/// In an order that is the same in every run, but unrelated to that of the rows.
fn shuffled(pair: Pair) -> u64 {
    hash::combine(hash::mix(pair.0.into()), pair.1.into())
}

impl Pool {
    pub fn new(scored: &Scored, terms: &Terms, settings: &Settings) -> Pool {
        let is_exclusive = !scored.scope.is_one_table && settings.matches != Matches::Many;
        let claims = is_exclusive.then(|| {
            let contested = contest(scored, settings).odds.into_iter().zip(&scored.edges);
            contested
                .map(|(odds, edge)| if edge.is_certain() { 0.0 } else { (odds.log2() as f32 - edge.weight).max(-40.0) })
                .collect()
        });
        let mut pool = Pool { items: Vec::new(), plain_matches: 0.0, claims };
        let mut strata = vec![Vec::new(); STRATA.len() + 1];
        let mut at = 0;
        for rivals in scored.edges.chunk_by(|a, b| is_exclusive && a.pair.0 == b.pair.0) {
            let best = (at..at + rivals.len()).map(|at| pool.weight(scored, at)).fold(0.0, f32::max);
            for edge in rivals {
                let weight = pool.weight(scored, at);
                let weight = if weight < best { weight - best } else { weight };
                strata[STRATA.partition_point(|&bound| bound < weight)]
                    .extend((!edge.is_certain()).then_some(edge.pair));
                at += 1;
            }
        }
        let mut chosen: Vec<(Pair, f64)> = nearly_missed(scored);
        for mut stratum in strata {
            let count = (stratum.len() as f64 / PER_STRATUM as f64).max(1.0);
            if stratum.len() > PER_STRATUM {
                stratum.select_nth_unstable_by_key(PER_STRATUM, |&pair| shuffled(pair));
                stratum.truncate(PER_STRATUM);
            }
            chosen.extend(stratum.into_iter().map(|pair| (pair, count)));
        }
        chosen.sort_by_key(|(pair, _)| shuffled(*pair));
        pool.items = chosen
            .par_iter()
            .map(|&(pair, count)| Item { pair, case: pool.case(scored, terms, pair), count })
            .collect();
        pool.plain_matches = pool.items.iter().filter(|item| item.case.is_plain_match()).map(|item| item.count).sum();
        pool
    }

    fn weight(&self, scored: &Scored, edge: usize) -> f32 {
        scored.edges[edge].weight + self.claims.as_ref().map_or(0.0, |claims| claims[edge])
    }

    pub fn case(&self, scored: &Scored, terms: &Terms, pair: Pair) -> Case {
        let weigh = |pair: Pair| {
            let outcomes = scored.compare(pair);
            let bits = scored.scorer.trained_odds(&outcomes).log2().max(-f64::from(Edge::HEAVIEST));
            let edge = scored.edges.binary_search_by_key(&pair, |edge| edge.pair).ok();
            let claim = self.claims.as_ref().zip(edge).map_or(0.0, |(claims, edge)| claims[edge]);
            Weight { bits: bits + f64::from(claim), factors: terms.of(&outcomes, bits) }
        };
        let first = scored.edges.partition_point(|edge| edge.pair.0 < pair.0);
        let of_probe =
            (first..scored.edges.len()).take_while(|&at| self.claims.is_some() && scored.edges[at].pair.0 == pair.0);
        let mut rivals: Vec<usize> = of_probe.filter(|&at| scored.edges[at].pair != pair).collect();
        rivals.sort_by(|&a, &b| self.weight(scored, b).total_cmp(&self.weight(scored, a)));
        Case {
            own: weigh(pair),
            rivals: rivals.into_iter().take(MOST_RIVALS).map(|at| weigh(scored.edges[at].pair)).collect(),
        }
    }
}

fn nearly_missed(scored: &Scored) -> Vec<(Pair, f64)> {
    let step = scored.candidates.len().div_ceil(REJECTED_SEEN).max(1);
    let is_rejected = |pair: &Pair| scored.edges.binary_search_by_key(pair, |edge| edge.pair).is_err();
    let seen: Vec<Pair> = scored.candidates.iter().copied().step_by(step).filter(is_rejected).collect();
    let mut rejected = scored.weigh(&seen, -1.0);
    rejected.sort_by(|a, b| b.likeness.cmp(&a.likeness).then(a.firmness(b)));
    rejected.iter().take(PER_STRATUM).map(|edge| (edge.pair, step as f64)).collect()
}
