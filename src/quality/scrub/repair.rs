//! Replacing a failing cell by the closest valid value, or by the value of the rows most like its own.

use std::sync::Mutex;

use compact_str::CompactString;
use rayon::prelude::*;

use super::field::Field;
use super::lookalike::LookalikesBuilder;
use super::{Allowance, Limits};
use crate::error::Result;
use crate::journal::lock;
use crate::quality::check::ValueSet;
use crate::quality::finding::FindingId;
use crate::quality::flow::Flow;
use crate::quality::lot::{Edits, Lot};
use crate::quality::repeats::Fingerprint;
use crate::table::{Cell, Column, Name};
use crate::text::nearest::Nearest;

type Answer = Option<CompactString>;

/// Answers that were worked out already, so that the work is per distinct question.
#[derive(Default)]
struct Memory(Mutex<foldhash::HashMap<Fingerprint, Answer>>);

impl Memory {
    const MOST_ANSWERS: usize = 1 << 20;

    /// Replaces the failing cells that `answer` has a value for. It is asked about a few rows at a time.
    fn repair(
        &self,
        lot: &mut Lot,
        name: &Name,
        finding: FindingId,
        key: impl Fn(usize) -> Fingerprint,
        answer: impl Fn(&[u32]) -> Vec<Answer> + Sync,
    ) -> Result<()> {
        let failing = std::mem::take(&mut lot.marks.failing);
        let keys: Vec<Fingerprint> = failing.iter().map(|row| key(*row as usize)).collect();
        let (mut answers, mut asked, mut asked_keys) = (foldhash::HashMap::default(), Vec::new(), Vec::new());
        let known = lock(&self.0);
        for (row, key) in failing.iter().zip(&keys) {
            if answers.insert(*key, known.get(key).cloned().flatten()).is_none() && !known.contains_key(key) {
                asked.push(*row);
                asked_keys.push(*key);
            }
        }
        drop(known);
        let journal = &lot.inspection.journal;
        let fresh =
            asked.par_chunks(16).map(|rows| journal.check().map(|()| answer(rows))).collect::<Result<Vec<_>>>()?;
        let fresh = asked_keys.into_iter().zip(fresh.into_iter().flatten());
        let mut known = lock(&self.0);
        if known.len() < Self::MOST_ANSWERS {
            known.extend(fresh.clone());
        }
        drop(known);
        answers.extend(fresh);

        let mut edits = Edits::default();
        for (row, key) in failing.into_iter().zip(keys) {
            match answers.get(&key).and_then(Option::as_ref) {
                Some(value) => edits.set(row as usize, Cell::Text(value)),
                None => lot.marks.failing.push(row),
            }
        }
        lot.edit(name, edits, Some(finding))
    }
}

/// Without `allowed` values, the candidates are the column's own valid ones.
pub fn by_closest_match(
    mut flow: Flow,
    field: &Field,
    allowed: Option<&ValueSet>,
    threshold: f64,
    limits: &Limits,
    finding: FindingId,
) -> Result<Flow> {
    let (name, mut own) = (field.name.clone(), ValueSet::default());
    if allowed.is_none() {
        flow = flow.survey(|lot| {
            let column = lot.rows.column(&name)?;
            own.texts.extend(lot.passing().map(|row| column.text(row).into()));
            Ok(())
        })?;
    }
    let nearest = Nearest::new(allowed.unwrap_or(&own).texts.iter().map(CompactString::as_str));
    let allowance = Allowance::new("maximum_records_closest_matches", limits.maximum_records_closest_matches);
    let memory = Memory::default();
    Ok(flow.each(move |lot| {
        allowance.spend(lot.marks.failing.len())?;
        let column = lot.rows.column(&name)?.clone();
        let find = |row: &u32| nearest.find(&column.text(*row as usize), threshold).map(Into::into);
        memory.repair(
            lot,
            &name,
            finding,
            |row| Fingerprint::of([column.text(row)]),
            |rows| rows.iter().map(find).collect(),
        )
    }))
}

fn other_columns(lot: &Lot, field: &Field) -> Vec<Column> {
    let others = lot.rows.columns().filter(|(name, _)| **name != field.name && **name != field.source);
    others.map(|(_, column)| column.clone()).collect()
}

pub fn by_lookalike(flow: Flow, field: &Field, limits: &Limits, finding: FindingId) -> Result<Flow> {
    let rows = Allowance::new("maximum_file_records_lookalike", limits.maximum_file_records_lookalike);
    let cells = Allowance::new("maximum_records_lookalike", limits.maximum_records_lookalike);
    let mut valid = LookalikesBuilder::new(limits.lookalike_number_records.map_or(5, usize::from));
    let flow = flow.survey(|lot| {
        rows.spend(lot.kept().count())?;
        cells.spend(lot.marks.failing.len())?;
        let (others, column) = (other_columns(lot, field), lot.rows.column(&field.name)?);
        for row in lot.passing().filter(|row| !(field.skip_blank && column.cell(*row).is_blank())) {
            valid.add(others.iter().map(|other| other.text(row)), &column.text(row));
        }
        Ok(())
    })?;
    let (valid, field, memory) = (valid.finish(), field.clone(), Memory::default());
    Ok(flow.each(move |lot| {
        let others = other_columns(lot, &field);
        let cells = |row: usize| others.iter().map(move |other| other.text(row));
        let find = |rows: &[u32]| {
            let questions: Vec<Vec<_>> = rows.iter().map(|row| cells(*row as usize).collect()).collect();
            valid.find(&questions).into_iter().map(|answer| answer.map(Into::into)).collect()
        };
        memory.repair(lot, &field.name, finding, |row| Fingerprint::of(cells(row)), find)
    }))
}
