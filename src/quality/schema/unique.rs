//! The `unique` checks, which every copy of a value fails.
//!
//! A check must see all the rows before it can judge one, so the checks of many columns share one pass over them.

use std::sync::Arc;

use super::outcome::Outcome;
use crate::error::Result;
use crate::quality::fingerprint::Fingerprint;
use crate::quality::flow::Flow;
use crate::quality::marked::MarkedBatch;
use crate::quality::repeats::{Repeats, Seen, given};
use crate::table::{Column, Name};

pub struct UniqueCheck {
    pub source: Name,
    /// The column of its verdicts.
    pub name: Name,
    pub outcome: Outcome,
}

/// The first check learns the number of rows, and so how many of the others have room for their keys together.
pub fn apply(checks: impl IntoIterator<Item = UniqueCheck>, mut flow: Flow) -> Result<Flow> {
    let mut checks = checks.into_iter().peekable();
    let mut keys_for_each = Seen::BUDGET;
    while checks.peek().is_some() {
        let together = checks.by_ref().take(Seen::BUDGET / keys_for_each).collect();
        let rows;
        (flow, rows) = apply_together(together, keys_for_each, flow)?;
        // One to spare, since a set that is full moves to disk.
        keys_for_each = (rows + 1).min(Seen::BUDGET);
    }
    Ok(flow)
}

/// Also gives the number of rows.
fn apply_together(checks: Arc<[UniqueCheck]>, keys_for_each: usize, flow: Flow) -> Result<(Flow, usize)> {
    let home = &flow.inspection.home;
    let mut counts: Vec<Repeats> = checks.iter().map(|_| Repeats::with_budget(home, keys_for_each)).collect();
    let mut rows = 0;
    let keyed = checks.clone();
    let flow = flow.each(move |batch| set_keys(&keyed, batch)).survey(|batch| {
        rows += batch.rows.len();
        let keys_by_check = batch.keys.chunks(batch.rows.len().max(1));
        counts.iter_mut().zip(keys_by_check).try_for_each(|(counts, keys)| counts.add(&given(keys)))
    })?;

    let repeated: Vec<_> = counts.into_iter().map(Repeats::into_repeated).collect();
    let judged = flow.each(move |batch| {
        for (check, repeated) in checks.iter().zip(&repeated) {
            let cells = batch.rows.column(&check.source)?;
            let is_repeated = |row: &usize| !repeated.is_empty() && repeated.contains(&key(cells, *row));
            let failing = batch.kept().filter(is_repeated).map(|row| row as u32).collect();
            check.outcome.record(batch, &check.name, &check.source, failing);
        }
        Ok(())
    });
    Ok((judged, rows))
}

/// The keys of the first check's rows, then those of the second's, and so on.
fn set_keys(checks: &[UniqueCheck], batch: &mut MarkedBatch) -> Result<()> {
    let mut keys = Vec::with_capacity(checks.len() * batch.rows.len());
    for check in checks {
        let cells = batch.rows.column(&check.source)?;
        let removed = batch.marks.removed.iter().enumerate();
        keys.extend(removed.map(|(row, is_removed)| (!is_removed).then(|| key(cells, row))));
    }
    batch.keys = keys;
    Ok(())
}

#[inline]
fn key(cells: &Column, row: usize) -> Fingerprint {
    Fingerprint::of_cells([cells.cell(row)])
}
