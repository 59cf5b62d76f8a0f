//! The pairs that are plainly the same by the likeness of their whole rows. Training on texts starts from them.

use foldhash::HashMap;

use super::expect::Compared;
use crate::link::model::Scorer;
use crate::link::resolve::Reservation;
use crate::link::resolve::second_look::SecondLook;

/// Where a row has one match at most, a pair is plainly it if it leads the rivals of both its rows by this much.
const CLEAR_LEAD: f64 = 0.1;
/// Otherwise it takes a likeness between these.
const LIKENESS: [f64; 2] = [0.5, 0.7];

/// For each pair, a first guess at the probability that it is a match.
pub fn matches(compared: &Compared, scorer: &Scorer) -> Vec<f64> {
    let second_look = SecondLook::new(scorer, compared.exclusive);
    let of_pair = |pair: usize| {
        let edge = second_look.edge(compared.pairs[pair], 1.0, compared.outcomes(pair));
        if edge.reservation == Some(Reservation::Conflict) { 0.0 } else { f64::from(edge.likeness) / 100.0 }
    };
    let all: Vec<f64> = (0..compared.pairs.len()).map(of_pair).collect();
    let likeness = |pair: usize| all[pair];
    let pairs = 0..compared.pairs.len();
    if !compared.exclusive {
        let [low, high] = LIKENESS;
        return pairs.map(|pair| ((likeness(pair) - low) / (high - low)).clamp(0.0, 1.0)).collect();
    }
    // For each record, the likeness of its best pair and of its second.
    let mut best = HashMap::<u32, [f64; 2]>::default();
    for (pair, &(a, b)) in compared.pairs.iter().enumerate() {
        for record in [a, b] {
            let [first, second] = best.entry(record).or_default();
            *second = second.max(first.min(likeness(pair)));
            *first = first.max(likeness(pair));
        }
    }
    let lead =
        |pair: usize, record: u32| likeness(pair) - best[&record][usize::from(likeness(pair) >= best[&record][0])];
    let guess =
        |(pair, &(a, b)): (usize, &(u32, u32))| (lead(pair, a).min(lead(pair, b)) / CLEAR_LEAD).clamp(0.0, 1.0).powi(2);
    compared.pairs.iter().enumerate().map(guess).collect()
}
