//! Gives rules and decisions their say. A decision overrides a veto, which overrides an exact rule, which overrides
//! the evidence.

use foldhash::HashMap;
use rayon::prelude::*;

use super::{Edge, Ground, Reservation};
use crate::error::Result;
use crate::link::candidates::Pair;
use crate::link::job::Scored;
use crate::link::rules::{PairTest, Rules};

/// For each pair of records, whether a test holds. Within one table, either way round counts.
pub fn holds(test: Option<PairTest>, scored: &Scored, pairs: &[Pair]) -> Result<Vec<bool>> {
    let Some(test) = test else { return Ok(vec![false; pairs.len()]) };
    let of_share = |pairs: &[Pair]| {
        let rows: Vec<Pair> = pairs.iter().map(|&pair| scored.rows_of(pair)).collect();
        let mut held = test(&rows)?;
        if scored.scope.is_one_table {
            let reversed = test(&rows.iter().map(|&(a, b)| (b, a)).collect::<Vec<_>>())?;
            held.iter_mut().zip(reversed).for_each(|(held, reversed)| *held |= reversed);
        }
        Ok(held)
    };
    Ok(pairs.par_chunks(4096).map(of_share).collect::<Result<Vec<_>>>()?.concat())
}

fn pairs(edges: &[Edge]) -> Vec<Pair> {
    edges.iter().map(|edge| edge.pair).collect()
}

/// The edges that no veto and no decision forbids.
pub fn allowed(mut edges: Vec<Edge>, scored: &Scored, rules: &Rules) -> Result<Vec<Edge>> {
    if rules.veto.is_some() {
        let mut vetoed = holds(rules.veto, scored, &pairs(&edges))?.into_iter();
        edges.retain(|_| vetoed.next() != Some(true));
    }
    edges.retain(|edge| scored.constraints.verdict(edge.pair) != Some(false));
    Ok(edges)
}

/// One edge for a pair, in order. `settled` is the cluster that an earlier run gave each of the first rows.
pub fn overrule(edges: Vec<Edge>, scored: &Scored, rules: &Rules, settled: &[u32]) -> Result<Vec<Edge>> {
    let mut edges = allowed(edges, scored, rules)?;
    if rules.sure_if.is_some() {
        let passed = holds(rules.sure_if, scored, &pairs(&edges))?;
        for (edge, _) in edges.iter_mut().zip(passed).filter(|(_, passed)| !passed) {
            edge.reservation.get_or_insert(Reservation::UsersRule);
        }
    }
    edges.extend(scored.constraints.joined(&scored.scope).into_iter().map(|pair| Edge::given(pair, Ground::Decision)));
    edges.extend(stored_edges(scored, &edges, settled));
    edges.par_sort_by(|a, b| a.pair.cmp(&b.pair).then(a.firmness(b)));
    edges.dedup_by_key(|edge| edge.pair);
    Ok(edges)
}

/// Holds together each settled cluster that an edge or a decision touches.
fn stored_edges(scored: &Scored, edges: &[Edge], settled: &[u32]) -> Vec<Edge> {
    if settled.is_empty() {
        return Vec::new();
    }
    let cluster_of = |record: u32| settled.get(scored.left.first_row(record) as usize);
    let touching = edges.iter().map(|edge| edge.pair).chain(scored.constraints.parted());
    let touched = touching.flat_map(|(a, b)| [a, b]).filter_map(cluster_of);
    let mut last_member: HashMap<u32, Option<u32>> = touched.map(|&cluster| (cluster, None)).collect();
    let link = |(cluster, &record): (&u32, &u32)| {
        let before = last_member.get_mut(cluster)?.replace(record).filter(|&before| before != record)?;
        Some(Edge::given(scored.scope.orient((record, before)), Ground::Stored))
    };
    settled.iter().zip(&scored.left.record_of).filter_map(link).collect()
}
