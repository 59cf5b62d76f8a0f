//! Keeps a spreadsheet from running a cell, by an apostrophe that our reader takes off again.

use std::sync::LazyLock;

use regex::Regex;

use crate::format::Source;
use crate::journal::EntryLevel;
use crate::table::{Batch, Column, Name, Schema, Stream, TextColumn};

const SIGNS: [char; 4] = ['=', '+', '-', '@'];

/// What starts with a sign, and is no formula.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    let harmless = r"(?xi)^(
          [=+@\s-]+
        | [+-] \s* \p{Sc}? \s* [.,]? \d [\d\s.,:'’]* (e[+-]?\d+)? \s* (% | \p{Sc} | \s\p{L}+)?  # a number
        | [+-] inf(inity)?
        | (\+ [\d\s()./-]{6,} ((x|ext\.?|poste) \s* \d+)? [\s,;]*)+                            # phones
    )\s*$";
    Regex::new(harmless).expect("the pattern is valid")
});

/// False for the first byte of most cells, which [`needs_escape`] would then refuse.
#[inline(always)]
pub fn may_start_formula(byte: u8) -> bool {
    matches!(byte, b'=' | b'+' | b'-' | b'@' | b'\'' | ..=b' ')
}

/// A formula after apostrophes gets one more, so that taking one off always gives the cell back.
pub fn needs_escape(text: &str) -> bool {
    let text = text.trim_start_matches('\'').trim_start_matches(|letter| letter <= ' ');
    let is_plain_number =
        || text.starts_with(['+', '-']) && text[1..].bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    text.starts_with(SIGNS) && !is_plain_number() && !HARMLESS.is_match(text)
}

fn is_escaped(text: &str) -> bool {
    text.starts_with('\'') && needs_escape(text)
}

/// The cells and the names as they were before they were escaped.
pub fn unescape(rows: Stream, source: &Source) -> Stream {
    let original = |name: &Name| if is_escaped(name) { name[1..].into() } else { name.clone() };
    let names: Vec<Name> = rows.schema().names().map(original).collect();
    let schema = Some(Schema::new(names)).filter(|schema| schema.len() == rows.schema().len());
    let schema = schema.unwrap_or_else(|| rows.schema().clone());
    let renamed = schema.names().zip(rows.schema().names()).filter(|(new, old)| new != old).count();
    let journal = source.journal.clone();
    let what = format!("{}: escaped formulas, read without their apostrophe", source.name());
    journal.tally(EntryLevel::Note, &what, renamed);
    rows.map(schema.clone(), move |batch| {
        if renamed == 0 && !may_hold_escapes(&batch) {
            return Ok(batch);
        }
        let columns = batch.columns().map(|(_, column)| {
            let (cells, count) = unescaped(&column.to_texts()?);
            journal.tally(EntryLevel::Note, &what, count);
            Ok(Column::Text(cells))
        });
        let columns: Vec<Column> = columns.collect::<crate::error::Result<_>>()?;
        Ok(batch.without_columns().with_columns(schema.names().cloned().zip(columns)))
    })
}

/// The columns share one block, in which few apostrophes come before a sign.
fn may_hold_escapes(batch: &Batch) -> bool {
    let Some((_, Column::Text(first))) = batch.columns().next() else { return false };
    let block = first.buffer().as_bytes();
    memchr::memchr_iter(b'\'', block).any(|at| block.get(at + 1).copied().is_some_and(may_start_formula))
}

fn unescaped(cells: &TextColumn) -> (TextColumn, usize) {
    let mut ranges = cells.ranges().to_vec();
    let escaped = ranges.iter_mut().zip(cells.iter()).filter(|(_, cell)| cell.is_some_and(is_escaped));
    let mut count = 0;
    for ([start, _], _) in escaped {
        *start += 1;
        count += 1;
    }
    (TextColumn::new(cells.buffer().clone(), ranges), count)
}
