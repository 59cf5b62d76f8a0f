//! Precision and recall by threshold.

use foldhash::HashMap;
use serde::Serialize;

pub const THRESHOLDS: [f64; 8] = [0.05, 0.25, 0.5, 0.7, 0.9, 0.95, 0.99, 0.999];

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Accuracy {
    pub threshold: f64,
    pub claimed: u64,
    pub right: u64,
    pub real: u64,
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
}

impl Accuracy {
    fn new(threshold: f64, claimed: u64, right: u64, real: u64) -> Accuracy {
        let share = |part: u64, whole: u64| if whole == 0 { 1.0 } else { part as f64 / whole as f64 };
        let (precision, recall, f1) = (share(right, claimed), share(right, real), share(2 * right, claimed + real));
        Accuracy { threshold, claimed, right, real, precision, recall, f1 }
    }
}

/// Each pair is its probability and whether it is right. `real` also counts the matches that were never found.
pub fn of_pairs(pairs: &[(f64, bool)], real: u64) -> Vec<Accuracy> {
    let at = |threshold: f64| {
        let claimed = pairs.iter().filter(|(probability, _)| *probability >= threshold);
        Accuracy::new(
            threshold,
            claimed.clone().count() as u64,
            claimed.filter(|(_, right)| *right).count() as u64,
            real,
        )
    };
    THRESHOLDS.map(at).into()
}

fn pairs_within<K: Eq + std::hash::Hash>(keys: impl Iterator<Item = K>) -> u64 {
    let mut sizes = HashMap::<K, u64>::default();
    keys.map(|key| *sizes.entry(key).and_modify(|size| *size += 1).or_default()).sum()
}

/// Each row is its cluster, its true entity and its probability. Below a threshold, a row leaves its cluster.
pub fn of_clusters(rows: &[(&str, &str, f64)]) -> Vec<Accuracy> {
    let real = pairs_within(rows.iter().map(|row| row.1));
    let at = |threshold: f64| {
        let kept = rows.iter().filter(|row| row.2 >= threshold);
        Accuracy::new(
            threshold,
            pairs_within(kept.clone().map(|row| row.0)),
            pairs_within(kept.map(|row| (row.0, row.1))),
            real,
        )
    };
    THRESHOLDS.map(at).into()
}
