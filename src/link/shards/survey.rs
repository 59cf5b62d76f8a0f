//! What training needs to know of the whole tables: how common values are, and which rows are nearest some probes.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{Addressed, Plan, RowNumber, RowPair, Shard};
use crate::error::Result;
use crate::link::candidates::search::{Effort, Index, Scratch};
use crate::link::encode::Encoded;
use crate::link::encode::tally::{self, Tally};
use crate::link::job::Tables;
use crate::link::rules::Rules;
use crate::link::{LEFT, RIGHT, hash};

/// How many rows are kept for each probe, as on one machine.
const NEIGHBOURS: usize = 24;
/// A shard offers this many times its share of them, and this many at least.
const OFFERED_PER_SHARE: usize = 2;
const FEWEST_OFFERED: usize = 3;
const FEWEST_VISITS: usize = 100;

/// A row that a search found for a probe.
#[derive(Serialize, Deserialize)]
pub struct Neighbour {
    probe: RowNumber,
    row: RowNumber,
    points: u32,
}

pub struct Survey {
    /// Each value's counts meet in one shard.
    pub tallies: Addressed<Tally>,
    /// So do each probe's neighbours.
    pub neighbours: Addressed<Neighbour>,
}

/// The tables have this many `shards`. The `probes` are left rows, of any shard.
pub fn survey(shard: &Shard, plan: &Plan, probes: &Shard, shards: u32) -> Result<Survey> {
    let mut tables = shard.encode(&plan.model, Rules::default())?;
    tables.count(&plan.model.spec());
    let ids = plan.ids[LEFT].iter().filter(|_| !shard.is_a_link()).flat_map(|id| tally::of_ids(&shard.left, id));
    let mut tallies = Addressed::new();
    for tally in tally::of_records(&tables.records, &tables.scope).into_iter().chain(ids) {
        tallies.entry((hash::mix(tally.hash) % u64::from(shards)) as u32).or_default().push(tally);
    }
    let looked_for = plan.model.encode(&mut tables.records, &probes.left, LEFT)?;
    let mut found = Addressed::new();
    for neighbour in neighbours(shard, &tables, probes, &looked_for, shards as usize) {
        found.entry((hash::mix(neighbour.probe.0) % u64::from(shards)) as u32).or_default().push(neighbour);
    }
    Ok(Survey { tallies, neighbours: found })
}

/// Each probe with the best of the rows that all the shards offered.
pub fn nearest(mut offered: Vec<Neighbour>) -> Vec<RowPair> {
    offered.sort_unstable_by_key(|it| (it.probe, std::cmp::Reverse(it.points), hash::mix(it.row.0)));
    let best = offered.chunk_by(|a, b| a.probe == b.probe).flat_map(|all| all.iter().take(NEIGHBOURS));
    best.map(|neighbour| (neighbour.probe, neighbour.row)).collect()
}

fn neighbours(shard: &Shard, tables: &Tables, probes: &Shard, looked_for: &Encoded, shards: usize) -> Vec<Neighbour> {
    let Tables { records, scope, .. } = tables;
    let whole = Effort::thorough(scope.targets.len() * shards, NEIGHBOURS);
    let effort = Effort {
        visits: (whole.visits / shards).max(FEWEST_VISITS),
        results: (OFFERED_PER_SHARE * NEIGHBOURS / shards).clamp(FEWEST_OFFERED, NEIGHBOURS),
    };
    let index = Index::new(records, scope.targets.clone(), Some(&looked_for.records.clone().collect::<Vec<_>>()));
    let firsts = shard.first_numbers(tables);
    let seconds = second_numbers(shard, tables);
    let mut scratch = Scratch::default();
    let mut found = Vec::new();
    for (&record, &probe) in looked_for.record_of.iter().zip(&probes.numbers[LEFT]) {
        for &(points, target) in index.ranked(records, records.get(record), effort, &mut scratch) {
            // Training counts it as a match if a probe has a copy.
            let rows = std::iter::once(firsts[target as usize]).chain(seconds.get(&target).copied());
            found.extend(rows.filter(|&row| row != probe).take(1).map(|row| Neighbour { probe, row, points }));
        }
    }
    found
}

/// For each target that several rows share, its second.
fn second_numbers(shard: &Shard, tables: &Tables) -> HashMap<u32, RowNumber> {
    let side = shard.target_side();
    let table = if side == RIGHT { &tables.right } else { &tables.left };
    let mut seconds = HashMap::default();
    for (row, copy) in table.later_rows() {
        seconds.entry(copy).or_insert(shard.numbers[side][row as usize]);
    }
    seconds
}
