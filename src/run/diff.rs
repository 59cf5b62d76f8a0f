//! What each phase of a recipe's last run added, removed and changed, cell by cell.

use std::collections::{HashMap, VecDeque};

use serde::Serialize;

use super::Checkpoints;
use crate::error::{Error, ErrorKind, Result};
use crate::format::report::{Report, ReportCell, Tone};
use crate::state::Home;
use crate::table::{Batch, Column, Name, Origin};

#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct PhaseDiff {
    /// A phase's name, or `all phases`.
    pub phase: String,
    pub added: usize,
    pub removed: usize,
    pub changed: usize,
    pub unchanged: usize,
    /// The counts, the columns that came, went or were renamed, and the first changes.
    pub report: Report,
}

/// One diff for each phase, then one from the first checkpoint to the last. Each lists `shown` changes at most.
pub fn diff(home: &Home, recipe: &str, shown: usize) -> Result<Vec<PhaseDiff>> {
    let checkpoints = Checkpoints::of(home, recipe)?;
    let phases: Vec<&str> = checkpoints.phases().collect();
    if phases.len() < 2 {
        let message = format!("the recipe `{recipe}` has no two checkpoints to compare");
        return Err(Error::of(ErrorKind::NotFound, message).hint("give it `phases`, and run it"));
    }
    let table = |phase| checkpoints.read(phase)?.collect();
    let first = table(phases[0])?;
    let (mut diffs, mut before) = (Vec::new(), first.clone());
    for phase in &phases[1..] {
        let after = table(phase)?;
        diffs.push(compare(phase, &before, &after, shown));
        before = after;
    }
    diffs.extend((diffs.len() > 1).then(|| compare("all phases", &first, &before, shown)));
    Ok(diffs)
}

fn compare(phase: &str, before: &Batch, after: &Batch, shown: usize) -> PhaseDiff {
    // Rows are known by where they were first read. A row that a step repeated pairs with its first copy.
    let mut waiting: HashMap<Origin, VecDeque<usize>> = HashMap::new();
    before.origins().iter().enumerate().for_each(|(row, origin)| waiting.entry(*origin).or_default().push_back(row));
    let earlier: Vec<Option<usize>> =
        after.origins().iter().map(|origin| waiting.get_mut(origin)?.pop_front()).collect();
    let pairs: Vec<(usize, usize)> = earlier.iter().enumerate().filter_map(|(new, old)| Some(((*old)?, new))).collect();
    let mut removed: Vec<usize> = waiting.into_values().flatten().collect();
    removed.sort_unstable();
    let added: Vec<usize> = (0..after.len()).filter(|&row| earlier[row].is_none()).collect();

    let mut gone: Vec<(&Name, &Column)> = before.columns().filter(|(name, _)| after.get(name).is_none()).collect();
    let (mut columns, mut notes) = (Vec::new(), Vec::new());
    for (name, new) in after.columns() {
        let old = before.get(name).or_else(|| {
            let (old_name, old) =
                gone.remove(gone.iter().position(|(old_name, old)| is_renamed((old_name, old), (name, new), &pairs))?);
            notes.push(format!("`{old_name}` was renamed `{name}`."));
            Some(old)
        });
        notes.extend(old.is_none().then(|| format!("`{name}` was added.")));
        columns.push((name, old, new));
    }
    notes.extend(gone.iter().map(|(name, _)| format!("`{name}` was removed.")));

    let cells =
        |table: &Batch, row| table.columns().map(|(_, column)| column.text(row)).collect::<Vec<_>>().join(" | ");
    let line = |table: &Batch, row, change: &str, old: ReportCell, new: ReportCell| {
        vec![table.place(row).into(), change.into(), old, new]
    };
    let mut lines: Vec<_> = removed
        .iter()
        .take(shown)
        .map(|&row| line(before, row, "row removed", Tone::Bad.cell(cells(before, row)), "".into()))
        .collect();
    lines.extend(
        added
            .iter()
            .take(shown)
            .map(|&row| line(after, row, "row added", "".into(), Tone::Good.cell(cells(after, row)))),
    );
    let (mut changed, mut changes) = (0, removed.len() + added.len());
    for &(old_row, row) in &pairs {
        let so_far = changes;
        for (name, old, new) in &columns {
            let (old, new) = (old.map(|old| old.text(old_row)).unwrap_or_default(), new.text(row));
            changes += usize::from(old != new);
            if old != new && lines.len() < shown {
                lines.push(line(
                    after,
                    row,
                    name,
                    if old.is_empty() { "".into() } else { Tone::Bad.cell(old) },
                    Tone::Good.cell(new),
                ));
            }
        }
        changed += usize::from(changes > so_far);
    }
    lines.truncate(shown);

    let (added, removed, unchanged) = (added.len(), removed.len(), pairs.len() - changed);
    let mut report = Report::new(phase);
    report.figures([("added", added), ("removed", removed), ("changed", changed), ("unchanged", unchanged)]);
    notes.into_iter().for_each(|note| _ = report.paragraph(note));
    if changes > 0 {
        report.table(&["row", "what", "before", "after"], lines);
    }
    if changes > shown {
        report.paragraph(format!("These are the first {shown} of {changes} changes."));
    }
    PhaseDiff { phase: phase.to_owned(), added, removed, changed, unchanged, report }
}

/// A column that went and one that came are the same if their names differ only in spelling, or most cells agree.
fn is_renamed((old_name, old): (&Name, &Column), (new_name, new): (&Name, &Column), pairs: &[(usize, usize)]) -> bool {
    let letters = |name: &Name| name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    let sample = &pairs[..pairs.len().min(1000)];
    let equal = sample
        .iter()
        .filter(|(old_row, row)| !new.cell(*row).is_blank() && old.text(*old_row).trim() == new.text(*row).trim());
    letters(old_name) == letters(new_name) || 2 * equal.count() > sample.len()
}
