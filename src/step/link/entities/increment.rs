//! Which rows an incremental run works on: the new and changed ones, and the stored clusters that they may touch.

use foldhash::HashSet;
use rayon::prelude::*;

use super::marks::CLUSTER;
use super::store::Store;
use crate::error::Result;
use crate::journal::Journal;
use crate::link::finder::Finder;
use crate::link::rules::hash_columns;
use crate::link::{Model, Rows};
use crate::step::StepContext;
use crate::step::link::decisions::{answers, decided_in};
use crate::step::link::names::RowNames;
use crate::step::link::options::Options;
use crate::step::link::rulings::Sides;

/// Recent rows are encoded by every run. Past one in this many, all the rows are stored anew.
const MOST_RECENT: usize = 10;

/// For each input row, whether it is new or differs from `stored_row`.
pub fn freshness(input: &Rows, stored: &Rows, stored_row: &[Option<u32>]) -> Vec<bool> {
    let of_batch = |(first, batch): (usize, &crate::table::Batch)| {
        let olds = &stored_row[first..first + batch.len()];
        let mut is_fresh: Vec<bool> = olds.iter().map(Option::is_none).collect();
        let old = stored.take(&olds.iter().map(|row| row.unwrap_or(u32::MAX)).collect::<Vec<_>>());
        for ((_, new), (_, old)) in batch.columns().zip(old.select(&batch.schema()).columns()) {
            is_fresh.iter_mut().enumerate().for_each(|(row, fresh)| *fresh |= new.text(row) != old.text(row));
        }
        is_fresh
    };
    input.numbered().collect::<Vec<_>>().into_par_iter().flat_map_iter(of_batch).collect()
}

/// None if it is better to work on every stored row.
pub fn finder(store: &Store, model: &Model, fresh: usize) -> Option<Finder> {
    let recent = store.rows.len() - store.first_recent + fresh;
    (recent * MOST_RECENT <= store.first_recent).then(|| store.finder(model))?
}

/// The stored rows that the user's rules and decisions may tie to a `fresh` one, or to each other.
pub fn ruled(stored: &Rows, fresh: &Rows, model: &Model, options: &Options, context: &StepContext) -> Result<Vec<u32>> {
    let all = RowNames { rows: stored.followed_by(fresh).into(), id: options.request.id.left.clone() };
    let sides = Sides::new(&[all.clone(), all], &model.plain_fields(), &options.request.id);
    let answers = answers(&context.catalog().home, &decided_in(options, context), &sides, &Journal::quiet())?;
    let mut rows: Vec<u32> = answers.into_iter().flat_map(|it| [it.ruling.left, it.ruling.right]).flatten().collect();
    rows.retain(|&row| (row as usize) < stored.len());
    for [columns, _] in options.rules.exact.iter().chain(&options.rules.block) {
        let wanted: HashSet<u64> = hash_columns(fresh, columns)?.into_iter().filter(|&hash| hash != 0).collect();
        let hashes = hash_columns(stored, columns)?;
        rows.extend((0..).zip(hashes).filter(|(_, hash)| wanted.contains(hash)).map(|(row, _)| row));
    }
    Ok(rows)
}

/// For each stored row, whether it shares a cluster with one of `rows`.
pub fn with_their_clusters(stored: &Rows, mut rows: Vec<u32>) -> Vec<bool> {
    rows.sort_unstable();
    rows.dedup();
    let names = stored.column(CLUSTER, &rows);
    let names: HashSet<_> = (0..names.len()).map(|row| names.text(row)).collect();
    stored.scan(CLUSTER, |_, name| Some(names.contains(name)))
}
