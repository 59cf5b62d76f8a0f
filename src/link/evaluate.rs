//! Precision and recall against the truth: of a result as it was delivered, and at higher thresholds.

use std::hash::Hash;

use foldhash::HashMap;
use serde::Serialize;

/// The first is the result as it was delivered.
pub const THRESHOLDS: [f64; 8] = [0.0, 0.25, 0.5, 0.7, 0.9, 0.95, 0.99, 0.999];

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Accuracy {
    pub threshold: f64,
    pub claimed: u64,
    pub right: u64,
    pub real: u64,
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    /// Of clusters. Each row counts once, where pairs let large clusters outweigh the rest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub b_cubed: Option<BCubed>,
}

/// Bagga and Baldwin's measures: the mean share of a row's cluster that is its entity, and of its entity that is there.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct BCubed {
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
}

impl Accuracy {
    pub fn is_as_delivered(&self) -> bool {
        self.threshold == THRESHOLDS[0]
    }

    fn new(threshold: f64, claimed: u64, right: u64, real: u64) -> Accuracy {
        let share = |part: u64, whole: u64| if whole == 0 { 1.0 } else { part as f64 / whole as f64 };
        let f1 = share(2 * right, claimed + real);
        Accuracy {
            threshold,
            claimed,
            right,
            real,
            precision: share(right, claimed),
            recall: share(right, real),
            f1,
            b_cubed: None,
        }
    }
}

/// Each pair is its probability and whether it is right. `real` also counts the matches that were never found.
pub fn of_pairs(pairs: &[(f64, bool)], real: u64) -> Vec<Accuracy> {
    let at = |threshold: f64| {
        let claimed = pairs.iter().filter(|(probability, _)| *probability >= threshold);
        let right = claimed.clone().filter(|(_, right)| *right);
        Accuracy::new(threshold, claimed.count() as u64, right.count() as u64, real)
    };
    THRESHOLDS.map(at).into()
}

/// A row of a de-duplicated table. Clusters and entities are numbered.
#[derive(Clone, Copy)]
pub struct Member {
    pub cluster: usize,
    pub entity: usize,
    pub probability: f64,
}

fn sizes<K: Eq + Hash>(keys: impl Iterator<Item = K>) -> HashMap<K, u64> {
    let mut sizes = HashMap::default();
    keys.for_each(|key| *sizes.entry(key).or_default() += 1);
    sizes
}

fn pairs<K>(sizes: &HashMap<K, u64>) -> u64 {
    sizes.values().map(|size| size * (size - 1) / 2).sum()
}

/// Below a threshold, a row leaves its cluster.
pub fn of_clusters(rows: &[Member]) -> Vec<Accuracy> {
    let entities = sizes(rows.iter().map(|row| row.entity));
    let at = |threshold: f64| {
        let cluster =
            |(at, row): (usize, &Member)| if row.probability >= threshold { Ok(row.cluster) } else { Err(at) };
        let placed = || rows.iter().enumerate().map(|row| (cluster(row), row.1.entity));
        let clusters = sizes(placed().map(|(cluster, _)| cluster));
        let both = sizes(placed());
        let mean = |whole: &dyn Fn(Result<usize, usize>, usize) -> u64| {
            placed()
                .map(|(cluster, entity)| both[&(cluster, entity)] as f64 / whole(cluster, entity) as f64)
                .sum::<f64>()
                / rows.len() as f64
        };
        let precision = mean(&|cluster, _| clusters[&cluster]);
        let recall = mean(&|_, entity| entities[&entity]);
        let b_cubed = (!rows.is_empty()).then(|| BCubed {
            precision,
            recall,
            f1: 2.0 * precision * recall / (precision + recall),
        });
        Accuracy { b_cubed, ..Accuracy::new(threshold, pairs(&clusters), pairs(&both), pairs(&entities)) }
    };
    THRESHOLDS.map(at).into()
}
