//! Replacing a failing cell by the closest valid value, or by the value of the rows most like its own.

use std::sync::Mutex;

use compact_str::CompactString;
use indexmap::IndexMap;
use rayon::prelude::*;

use super::field::Field;
use super::lookalike::{Lookalikes, LookalikesBuilder, Question};
use super::{Limits, Quota};
use crate::error::Result;
use crate::journal::lock;
use crate::quality::check::ValueSet;
use crate::quality::finding::FindingId;
use crate::quality::fingerprint::Fingerprint;
use crate::quality::flow::Flow;
use crate::quality::marked::{Edits, MarkedBatch};
use crate::table::{Cell, Column, Name};
use crate::text::nearest::{Measure, Nearest};

type Answer = Option<CompactString>;

/// Replaces the failing cells that `answer` has a value for, by their rows.
fn repair<'a>(
    batch: &mut MarkedBatch,
    name: &Name,
    finding: FindingId,
    answer: impl Fn(usize) -> Option<&'a str>,
) -> Result<()> {
    let mut edits = Edits::default();
    batch
        .marks
        .failing
        .retain(|&row| answer(row as usize).map(|value| edits.set(row as usize, Cell::Text(value))).is_none());
    batch.edit(name, edits, Some(finding))
}

/// Closest matches that were worked out already, so that the work is per distinct value.
#[derive(Default)]
struct KnownMatches(Mutex<foldhash::HashMap<CompactString, Answer>>);

impl KnownMatches {
    const MOST_ANSWERS: usize = 1 << 20;

    fn get_or_find(&self, text: &str, find: impl FnOnce() -> Answer) -> Answer {
        let known = lock(&self.0).get(text).cloned();
        known.unwrap_or_else(|| {
            let answer = find();
            let mut known = lock(&self.0);
            if known.len() < Self::MOST_ANSWERS {
                known.insert(text.into(), answer.clone());
            }
            answer
        })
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
        flow = flow.survey(|batch| {
            let column = batch.rows.column(&name)?;
            own.texts.extend(batch.passing().map(|row| column.text(row).into()));
            Ok(())
        })?;
    }
    let nearest = Nearest::new(allowed.unwrap_or(&own).texts.iter().map(CompactString::as_str), Measure::ByLength);
    let quota = Quota::new("maximum_records_closest_matches", limits.maximum_records_closest_matches);
    let known = KnownMatches::default();
    Ok(flow.each(move |batch| {
        quota.spend(batch.marks.failing.len())?;
        let column = batch.rows.column(&name)?.clone();
        let asked: foldhash::HashSet<_> = batch.marks.failing.iter().map(|row| column.text(*row as usize)).collect();
        let answers = asked.into_par_iter().map(|text| {
            let answer = known.get_or_find(&text, || nearest.find(&text, threshold).map(Into::into));
            batch.inspection.journal.check().map(|()| (text, answer))
        });
        let answers: foldhash::HashMap<_, _> = answers.collect::<Result<_>>()?;
        repair(batch, &name, finding, |row| answers.get(&column.text(row))?.as_deref())
    }))
}

fn other_columns(batch: &MarkedBatch, field: &Field) -> Vec<Column> {
    let others = batch.rows.columns().filter(|(name, _)| **name != field.name && **name != field.source);
    others.map(|(_, column)| column.clone()).collect()
}

pub fn by_lookalike(flow: Flow, field: &Field, limits: &Limits, finding: FindingId) -> Result<Flow> {
    let rows = Quota::new("maximum_file_records_lookalike", limits.maximum_file_records_lookalike);
    let cells = Quota::new("maximum_records_lookalike", limits.maximum_records_lookalike);
    let mut valid = LookalikesBuilder::new(limits.lookalike_number_records.map_or(5, usize::from));
    let mut questions = IndexMap::<Fingerprint, Question>::new();
    let flow = flow.survey(|batch| {
        rows.spend(batch.kept().count())?;
        cells.spend(batch.marks.failing.len())?;
        let (others, column) = (other_columns(batch, field), batch.rows.column(&field.name)?);
        let cells = |row: usize| others.iter().map(move |other| other.text(row));
        for row in batch.passing().filter(|row| !(field.skip_blank && column.cell(*row).is_blank())) {
            valid.add(cells(row), &column.text(row));
        }
        for row in batch.marks.failing.iter().map(|row| *row as usize) {
            questions.entry(Fingerprint::of(cells(row))).or_insert_with(|| cells(row).map(Into::into).collect());
        }
        Ok(())
    })?;
    let (valid, field) = (valid.finish(), field.clone());
    let (keys, questions): (Vec<Fingerprint>, Vec<Question>) = questions.into_iter().unzip();
    let found = questions
        .par_chunks(Lookalikes::TOGETHER)
        .map(|some| flow.inspection.journal.check().map(|()| valid.find(some)));
    let found = found.collect::<Result<Vec<_>>>()?.into_iter().flatten().map(|answer| answer.map(Into::into));
    let answers: foldhash::HashMap<Fingerprint, Answer> = keys.into_iter().zip(found).collect();
    Ok(flow.each(move |batch| {
        let others = other_columns(batch, &field);
        let key = |row: usize| Fingerprint::of(others.iter().map(|other| other.text(row)));
        repair(batch, &field.name, finding, |row| answers.get(&key(row))?.as_deref())
    }))
}
