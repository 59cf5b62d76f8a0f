//! Connected components across shards, by contraction.
//!
//! Each row belongs to one bucket, which gets all its edges. In each round a bucket replaces the edges that it has by
//! stars, each centred on its least row. Once no bucket changes anything, each component is one star.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::{Addressed, Link, RowNumber, RowPair};
use crate::link::hash;
use crate::link::resolve::clusters::root;

/// A component that is too large is found again without the links under each of these weights in turn: those that
/// leave no doubt, those that are unlikely, and those that are not sure.
pub const LEAST_WEIGHTS: [f32; 4] = [f32::NEG_INFINITY, -4.0, 0.0, 8.0];

/// Where a row is resolved.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub row: RowNumber,
    /// None if its component is too large.
    pub shard: Option<u32>,
}

pub struct Round {
    /// By bucket, for the next round.
    pub edges: Addressed<RowPair>,
    /// By each row's own shard. They hold if this round is the last.
    pub assignments: Addressed<Assignment>,
    pub has_changed: bool,
    /// How many rows are in components that are too large.
    pub crowded: usize,
}

/// An order that favours no shard.
fn rank(row: RowNumber) -> (u64, RowNumber) {
    (hash::mix(row.0), row)
}

fn bucket_of(row: RowNumber, buckets: u32) -> u32 {
    hash::mix(row.0) as u32 % buckets
}

fn to_buckets(edges: impl Iterator<Item = RowPair>, buckets: u32) -> Addressed<RowPair> {
    let mut addressed = Addressed::new();
    for edge in edges {
        let [first, second] = [edge.0, edge.1].map(|row| bucket_of(row, buckets));
        addressed.entry(first).or_default().push(edge);
        if second != first {
            addressed.entry(second).or_default().push(edge);
        }
    }
    addressed
}

/// The first edges, from the links that a shard has. After the first attempt, they are those of the rows that the
/// `last` one could not assign.
pub fn start(shard: u32, links: &[Link], attempt: usize, last: &[Assignment], buckets: u32) -> Addressed<RowPair> {
    let crowded: HashSet<RowNumber> = last.iter().filter(|it| it.shard.is_none()).map(|it| it.row).collect();
    let is_open = |row: RowNumber| row.shard() == shard && (attempt == 0 || crowded.contains(&row));
    let open = links.iter().filter(|link| is_open(link.rows.0) && link.weight >= LEAST_WEIGHTS[attempt]);
    to_buckets(open.map(|link| link.rows), buckets)
}

/// One round in one bucket. A component may have `largest` rows.
pub fn contract(bucket: u32, edges: &[RowPair], buckets: u32, largest: usize) -> Round {
    let mut rows: Vec<(u64, RowNumber)> = edges.iter().flat_map(|&(a, b)| [rank(a), rank(b)]).collect();
    rows.sort_unstable();
    rows.dedup();
    let place = |row: RowNumber| rows.partition_point(|other| *other < rank(row)) as u32;
    let ends: Vec<[u32; 2]> = edges.iter().map(|&(a, b)| [place(a), place(b)]).collect();
    let mut parents: Vec<u32> = (0..rows.len() as u32).collect();
    for ends in &ends {
        let [a, b] = ends.map(|end| root(&mut parents, end));
        parents[a.max(b) as usize] = a.min(b);
    }
    let centres: Vec<u32> = (0..rows.len() as u32).map(|row| root(&mut parents, row)).collect();
    let mut sizes = vec![0_usize; rows.len()];
    centres.iter().for_each(|&centre| sizes[centre as usize] += 1);

    let mut assignments = Addressed::new();
    let mut crowded = 0;
    let with_centres = || rows.iter().zip(&centres).map(|(row, &centre)| (row.1, rows[centre as usize].1, centre));
    for (row, centre, at) in with_centres().filter(|(_, centre, _)| bucket_of(*centre, buckets) == bucket) {
        let shard = (sizes[at as usize] <= largest).then_some(centre.shard());
        crowded += usize::from(shard.is_none());
        assignments.entry(row.shard()).or_default().push(Assignment { row, shard });
    }
    // A lone bucket sees every edge, and needs no second round.
    let has_changed = buckets > 1 && ends.iter().any(|&[a, b]| centres[a as usize] != a.min(b));
    let stars = with_centres().map(|(row, centre, _)| (row, centre)).filter(|(row, centre)| row != centre);
    Round { edges: to_buckets(stars.filter(|_| buckets > 1), buckets), assignments, has_changed, crowded }
}
