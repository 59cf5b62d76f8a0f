//! The pairs that an exact rule gives: a join on its columns.

use foldhash::HashMap;

use super::{Job, PAIRS_AT_ONCE, Scored};
use crate::error::Result;
use crate::link::candidates::blocking::blocks;
use crate::link::candidates::{Pair, Scope};
use crate::link::resolve::hits::{MOST_HITS, too_many};
use crate::link::resolve::overrule::allowed;
use crate::link::resolve::{Edge, Ground, Matches};

/// Where a row has one hit, it is compared with all of a group up to this size. In a larger one, its likeliest rows are
/// those that the usual candidates hold, and this many others stand in for the rest.
const LARGEST_GROUP: usize = 2000;
/// How many of a group's rows stay in the running for one left row.
const BEST_KEPT: usize = 16;

/// Each record with the last few before it that have its key, which is enough to chain them all together.
pub fn neighbours(scope: &Scope, key: &[u64]) -> Vec<Pair> {
    let short: Vec<u32> = key.iter().map(|&hash| if hash == 0 { 0 } else { hash as u32 | 1 }).collect();
    let mut pairs = blocks(scope, &short);
    pairs.retain(|&(a, b)| key[a as usize] == key[b as usize]);
    pairs
}

impl Job<'_> {
    /// Among the candidates, and if `joins`, among all pairs.
    pub(super) fn exact_edges(&self, scored: &Scored, joins: bool) -> Result<Vec<Edge>> {
        let mut edges = Vec::new();
        for key in &scored.rule_keys[..self.rules.exact.len()] {
            let agrees = |&(a, b): &Pair| key[a as usize] != 0 && key[a as usize] == key[b as usize];
            edges.extend(by_rule(scored, &scored.candidates.iter().copied().filter(agrees).collect::<Vec<_>>()));
            match (joins, scored.scope.is_one_table) {
                (false, _) => {}
                (true, true) => edges.extend(by_rule(scored, &neighbours(&scored.scope, key))),
                (true, false) => self.join(scored, key, &mut edges)?,
            }
        }
        Ok(edges)
    }

    fn join(&self, scored: &Scored, key: &[u64], edges: &mut Vec<Edge>) -> Result<()> {
        let mut groups: HashMap<u64, Vec<u32>> =
            scored.scope.probes.clone().map(|it| (key[it as usize], Vec::new())).collect();
        for target in scored.scope.targets.clone().filter(|&target| key[target as usize] != 0) {
            groups.entry(key[target as usize]).and_modify(|group| group.push(target));
        }
        let keeps_all = self.settings.matches == Matches::Many;
        let group_of = |probe: u32| &groups[&key[probe as usize]];
        if keeps_all && scored.scope.probes.clone().map(|probe| group_of(probe).len()).sum::<usize>() > MOST_HITS {
            return Err(too_many());
        }
        let mut pairs = Vec::new();
        for probe in scored.scope.probes.clone() {
            let group = group_of(probe);
            // Each starts elsewhere, so that a one-to-one assignment has enough rows to choose from.
            let turned = group.iter().cycle().skip(probe as usize % group.len().max(1));
            let count = if keeps_all { group.len() } else { group.len().min(LARGEST_GROUP) };
            pairs.extend(turned.take(count).map(|&target| (probe, target)));
            if pairs.len() >= PAIRS_AT_ONCE || probe + 1 == scored.scope.probes.end {
                self.journal.check()?;
                let mut found = allowed(by_rule(scored, &std::mem::take(&mut pairs)), scored, &self.rules)?;
                for rivals in found.chunk_by_mut(|a, b| a.pair.0 == b.pair.0) {
                    rivals.sort_by(Edge::firmness);
                    edges.extend(rivals.iter().take(if keeps_all { usize::MAX } else { BEST_KEPT }));
                }
            }
        }
        Ok(())
    }
}

/// The evidence still says which of them is best.
fn by_rule(scored: &Scored, pairs: &[Pair]) -> Vec<Edge> {
    let all = scored.weigh(pairs, -1.0).into_iter();
    all.map(|edge| Edge { ground: Ground::ExactRule, reservation: None, ..edge }).collect()
}
