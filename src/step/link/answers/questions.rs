//! Writes pairs of rows for people to answer.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::labels::Labels;
use super::{IDS, PAIR_ID, SOURCES, VERDICT};
use crate::link::answers::Learner;
use crate::link::candidates::Pair;
use crate::link::job::Scored;
use crate::link::rules::Ruling;
use crate::link::{Field, explain};
use crate::state::decisions::HIT;
use crate::step::link::names::RowNames;
use crate::table::{Batch, Column, Name, Value};

/// How many are written at a time. Later ones are chosen without knowing the answers to the first, so they teach less.
pub const AT_A_TIME: usize = 50;

/// Each pair's ids, an empty verdict, and the two rows side by side: the compared columns first.
pub fn sheet(pairs: &[Pair], names: &[RowNames; 2], fields: &[Field]) -> Batch {
    let rows: [Vec<u32>; 2] = <(Vec<u32>, Vec<u32>)>::from_iter(pairs.iter().copied()).into();
    let mut sheet = Batch::of_len(pairs.len());
    for side in [0, 1] {
        if names[side].has_sources() {
            sheet.set(SOURCES[side], rows[side].iter().map(|&row| names[side].source(row)).collect());
        }
        sheet.set(IDS[side], names[side].ids(&rows[side]));
    }
    sheet.set(VERDICT, Column::repeat(&Value::from(""), pairs.len()));
    let cells = [0, 1].map(|side| names[side].rows.take(&rows[side]));
    let mut shown = HashSet::new();
    let compared = fields.iter().flat_map(|field| {
        [0, 1].into_iter().flat_map(move |side| field.sources().flatten().map(move |name| (side, name.as_str())))
    });
    let all = [0, 1].into_iter().flat_map(|side| cells[side].names().map(move |name| (side, &**name)));
    for (side, name) in compared.chain(all).filter(|(side, name)| names[*side].id.as_deref() != Some(name)) {
        let Some(column) = cells[side].get(name).filter(|_| shown.insert((side, name))) else { continue };
        let mut heading = format!("{}{name}", ["", HIT][side]);
        while sheet.get(&heading).is_some() || heading == PAIR_ID {
            heading.push('_');
        }
        sheet.set(Name::from(heading), column.clone());
    }
    let pair_id = |&(a, b): &Pair| Value::from(format!("{}-{}", names[0].key(a), names[1].key(b)));
    sheet.with_columns([(PAIR_ID.into(), pairs.iter().map(pair_id).collect())])
}

/// The next questions, the best first, and then the lines that `earlier` has answers for.
pub fn next(
    learner: &Learner,
    count: usize,
    scored: &Scored,
    names: &[RowNames; 2],
    earlier: &Labels,
    unsure: &HashSet<Pair>,
) -> Batch {
    let pairs: Vec<Pair> = learner.questions(count, unsure).into_iter().map(|pair| scored.rows_of(pair)).collect();
    let reason = |&rows: &Pair| {
        let mut reason = String::new();
        explain::reason(scored.model(), &scored.compare_rows(rows), None, &mut reason);
        Value::from(reason)
    };
    let mut sheet = sheet(&pairs, names, &scored.model().plain_fields());
    sheet.set("match_reason", pairs.iter().map(reason).collect());
    let schema = sheet.schema().with(earlier.lines.names().cloned());
    Batch::concat(&schema, &[sheet, earlier.lines.clone()])
}

/// Answers that bind a match, as a table that `labels` reads.
pub fn rulings_sheet(rulings: &[Ruling], names: &[RowNames; 2], fields: &[Field]) -> Batch {
    let mut answers: IndexMap<Pair, bool> = IndexMap::new();
    for Ruling { left, right, same } in rulings {
        // Several rows may have the values that the reviewer saw.
        let pairs = left.iter().flat_map(|&a| right.iter().map(move |&b| (a, b)));
        let is_a_pair = |(a, b): &Pair| a != b || !Arc::ptr_eq(&names[0].rows, &names[1].rows);
        for pair in pairs.filter(is_a_pair) {
            // The latest answer is the one that counts, and comes last.
            answers.shift_remove(&pair);
            answers.insert(pair, *same);
        }
    }
    let mut sheet = sheet(&answers.keys().copied().collect::<Vec<_>>(), names, fields);
    sheet.set(VERDICT, answers.values().map(|&same| if same { "same" } else { "different" }).collect());
    sheet
}
