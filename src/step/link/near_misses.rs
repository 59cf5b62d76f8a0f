//! For each row that `dedupe` nearly put with another cluster, the likeliest row of that cluster.

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::names::RowNames;
use super::tables::shown;
use crate::link::explain;
use crate::link::job::Scored;
use crate::link::resolve::groups::Groups;
use crate::table::{Column, ColumnBuilder};

#[derive(Clone, Serialize, Deserialize)]
pub struct NearMiss {
    id: String,
    probability: f32,
    reason: String,
}

/// By row.
pub type NearMisses = HashMap<u32, NearMiss>;

pub fn find(groups: &Groups, scored: &Scored, names: &RowNames) -> NearMisses {
    let mut best: HashMap<u32, (u32, f32)> = HashMap::default();
    for merge in groups.merges.iter().filter(|merge| !merge.accepted) {
        let (a, b) = merge.pair;
        for (row, other) in [(a, b), (b, a)].into_iter().filter(|(row, _)| groups.contested[*row as usize]) {
            let known = best.entry(row).or_insert((other, merge.probability));
            if merge.probability > known.1 {
                *known = (other, merge.probability);
            }
        }
    }
    let best: Vec<(u32, (u32, f32))> = best.into_iter().collect();
    let ids = names.names(&best.iter().map(|(_, (other, _))| *other).collect::<Vec<_>>());
    let described = |(at, &(row, (other, probability))): (usize, &(u32, (u32, f32)))| {
        let mut reason = String::new();
        explain::reason(scored.model(), &scored.compare_rows((row, other)), None, &mut reason);
        (row, NearMiss { id: ids.text(at).into_owned(), probability, reason })
    };
    best.par_iter().enumerate().map(described).collect()
}

/// The three `candidate_` columns.
pub fn columns<'a>(rows: impl ExactSizeIterator<Item = Option<&'a NearMiss>>) -> [Column; 3] {
    let mut builders = [(); 3].map(|()| ColumnBuilder::with_capacity(rows.len()));
    for row in rows {
        let [ids, probabilities, reasons] = &mut builders;
        match row {
            Some(near_miss) => {
                ids.push_str(&near_miss.id);
                probabilities.push(shown(near_miss.probability));
                reasons.push_str(&near_miss.reason);
            }
            None => builders.iter_mut().for_each(ColumnBuilder::push_null),
        }
    }
    builders.map(ColumnBuilder::finish)
}
