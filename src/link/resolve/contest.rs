//! Left rows compete for a right row. This is belief propagation over the scored pairs.

use rayon::prelude::*;

use super::Edge;
use crate::link::model::probability;

/// There are this many rounds at most, and none once no probability moves by this much.
const ROUNDS: usize = 12;
const SETTLED: f64 = 0.01;
/// The odds that stand for a rule or a decision. They outweigh any evidence.
const CERTAIN: f64 = 1e90;
/// The belief that right rows are shared as often as chance has it weighs as much as this many shared rows.
const BELIEVED_SHARED: f64 = 5.0;
const LEAST_SHARING: f64 = 0.01;
const OFTEN_SHARED: f64 = 0.5;
/// A lead in likeness of this many hundredths adds this many bits, and a longer one no more.
const FULL_LEAD: u8 = 20;
const LEAD_BITS: f64 = 3.0;

/// A sum from which one term can be taken back, even if it dwarfs the others.
#[derive(Clone, Copy, Default)]
struct Sum {
    largest: f64,
    rest: f64,
}

impl Sum {
    fn plus(self, term: f64) -> Sum {
        Sum { largest: self.largest.max(term), rest: self.rest + self.largest.min(term) }
    }

    fn without(self, term: f64) -> f64 {
        if term >= self.largest { self.rest } else { self.largest + (self.rest - term).max(0.0) }
    }
}

pub struct Contest {
    /// For each edge, its odds once the other left records have staked their claims to its right record.
    pub odds: Vec<f64>,
    /// For each edge, the greatest likeness of another left record that has no better use than that right record.
    pub rival_likeness: Vec<u8>,
    pub sharing: f64,
}

impl Contest {
    pub fn none(edges: &[Edge]) -> Contest {
        Contest { odds: edges.iter().map(Edge::odds).collect(), rival_likeness: vec![0; edges.len()], sharing: 1.0 }
    }

    /// `sharing` is how much a right record that is taken stays available, from 0 to 1. It is learned if it is not
    /// given.
    pub fn new(edges: &[Edge], targets: usize, given_sharing: Option<f64>) -> Contest {
        let own: Vec<f64> = edges.iter().map(|edge| if edge.is_certain() { CERTAIN } else { edge.odds() }).collect();
        let mut contest = Contest { odds: own.clone(), ..Contest::none(edges) };
        let mut sharing = 1.0;
        let mut claims = vec![0.0; edges.len()];
        let mut chances = vec![0.0; edges.len()];
        let target = |&at: &usize| edges[at].pair.1;
        let mut by_target: Vec<usize> = (0..edges.len()).collect();
        by_target.par_sort_unstable_by_key(|at| (target(at), *at));
        let claimants: Vec<&[usize]> =
            by_target.chunk_by(|a, b| target(a) == target(b)).filter(|all| all.len() > 1).collect();
        for _ in 0..if claimants.is_empty() { 0 } else { ROUNDS } {
            let mut start = 0;
            for rivals in edges.chunk_by(|a, b| a.pair.0 == b.pair.0) {
                let range = start..start + rivals.len();
                let sum = contest.odds[range.clone()].iter().fold(Sum::default(), |sum, &odds| sum.plus(odds));
                for at in range {
                    let others = 1.0 + sum.without(contest.odds[at]);
                    claims[at] = own[at] / others;
                    chances[at] = probability(contest.odds[at] / others);
                }
                start += rivals.len();
            }
            sharing = given_sharing.unwrap_or_else(|| learn_sharing(&claimants, &chances, targets));
            let mut has_moved = false;
            for claimants in &claimants {
                let sum = claimants.iter().fold(Sum::default(), |sum, &at| sum.plus(claims[at]));
                for &at in *claimants {
                    let is_free = 1.0 / (1.0 + sum.without(claims[at]));
                    let odds = own[at] * (sharing + (1.0 - sharing) * is_free);
                    has_moved |= (probability(odds) - probability(contest.odds[at])).abs() > SETTLED;
                    contest.odds[at] = odds;
                }
            }
            if !has_moved {
                break;
            }
        }
        contest.sharing = sharing;
        // Where right rows are often shared, another claim to one is no rival.
        for claimants in claimants.iter().filter(|_| sharing < OFTEN_SHARED) {
            let likeness = |&at: &usize| if claims[at] >= 1.0 { f64::from(edges[at].likeness) } else { 0.0 };
            let mut best: Vec<usize> = claimants.to_vec();
            best.select_nth_unstable_by(1, |a, b| likeness(b).total_cmp(&likeness(a)));
            claimants
                .iter()
                .for_each(|&at| contest.rival_likeness[at] = likeness(&best[usize::from(at == best[0])]) as u8);
        }
        contest
    }

    /// A text that is far more alike than any rival of either row is likelier the match than its likeness alone says.
    pub fn weigh_leads(&mut self, edges: &[Edge]) {
        let mut start = 0;
        for rivals in edges.chunk_by(|a, b| a.pair.0 == b.pair.0) {
            let places = start..start + rivals.len();
            start = places.end;
            let best = places.clone().rev().max_by_key(|&at| edges[at].likeness).unwrap_or(places.start);
            let others = places.filter(|&at| at != best).map(|at| edges[at].likeness);
            let runner_up = others.fold(self.rival_likeness[best], u8::max);
            let lead = edges[best].likeness.saturating_sub(runner_up).min(FULL_LEAD);
            if edges[best].reservation.is_none() {
                self.odds[best] *= (LEAD_BITS * f64::from(lead) / f64::from(FULL_LEAD)).exp2();
            }
        }
    }
}

/// How many pairs of left records share a right one, against how many would if they chose at random.
fn learn_sharing(claimants: &[&[usize]], chances: &[f64], targets: usize) -> f64 {
    let pairs = |claimants: &&[usize]| {
        let chances = claimants.iter().map(|&at| chances[at]);
        (chances.clone().sum::<f64>().powi(2) - chances.map(|chance| chance * chance).sum::<f64>()) / 2.0
    };
    let at_random = chances.iter().sum::<f64>().powi(2) / (2.0 * targets as f64);
    ((claimants.iter().map(pairs).sum::<f64>() + BELIEVED_SHARED) / (at_random + BELIEVED_SHARED))
        .clamp(LEAST_SHARING, 1.0)
}
