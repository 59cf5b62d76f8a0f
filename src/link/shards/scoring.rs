//! Scoring across shards. The second row of each pair is sent to the shard of the first.

use std::sync::Arc;

use super::{Addressed, Link, Plan, RowPair, Shard, to_their_rows};
use crate::error::Result;
use crate::journal::Journal;
use crate::link::candidates::Pair;
use crate::link::encode::tally::Counts;
use crate::link::job::{Basis, Earlier, Whole};
use crate::link::resolve::Edge;
use crate::link::rules::Rules;

/// Each pair once, however many keys found it, for the shard of its first row.
pub fn forward(mut pairs: Vec<RowPair>) -> Addressed<RowPair> {
    pairs.sort_unstable();
    pairs.dedup();
    pairs.chunk_by(|a, b| a.0.shard() == b.0.shard()).map(|pairs| (pairs[0].0.shard(), pairs.to_vec())).collect()
}

/// The pairs that may match, among `pairs` of the shard's rows.
pub fn score(shard: &Shard, plan: &Plan, counts: &Arc<Counts>, pairs: &[RowPair]) -> Result<Addressed<Link>> {
    let places = shard.places();
    let candidates: Vec<Pair> = pairs.iter().filter_map(|&pair| places.pair(pair)).collect();
    let whole = Whole::new(counts.clone(), &plan.model, candidates.clone());
    let earlier = Earlier { whole: Some(whole), ..Earlier::default() };
    let journal = Journal::quiet();
    let scored = shard.job(&earlier, Rules::default(), &journal).score(Basis::Reuse(plan.model.clone().into()))?;
    let link = |rows: Pair| {
        let pair = scored.records_of(rows);
        let edge = scored.edges.binary_search_by_key(&pair, |edge| edge.pair).ok().map(|at| scored.edges[at].weight);
        let weight = if pair.0 == pair.1 { Some(Edge::HEAVIEST) } else { edge };
        weight.map(|weight| Link { rows: shard.numbers(rows), weight })
    };
    Ok(to_their_rows(candidates.into_iter().filter_map(link)))
}
