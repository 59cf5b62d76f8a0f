//! Puts rows in the order of a column of dates or of numbers.

use std::borrow::Cow;

use crate::error::{Error, Result};
use crate::table::{Batch, Value};
use crate::text::date::{DateReader, DateSpelling, DayOrder};
use crate::text::nulls::ANY_PLACEHOLDER;
use crate::text::number::Number;
use crate::text::votes::Votes;

const ANY_DATES: DateReader =
    DateReader::new(&[DateSpelling::Written, DateSpelling::ShortYear, DateSpelling::Partial, DateSpelling::Serial]);

/// For each row, a value that grows with its date or number. A blank has none, and so comes first.
/// Only rows of the same group are ever compared.
pub fn recencies(table: &Batch, name: &str, groups: &[Vec<u32>]) -> Result<Vec<Option<Value>>> {
    let known = |text| Some(text).filter(|text: &Cow<str>| !ANY_PLACEHOLDER.contains(text));
    let cells: Vec<Option<Cow<str>>> = table.column(name)?.cells().map(|cell| known(cell.to_text())).collect();
    let read_all = |read: &dyn Fn(&str) -> Option<Value>| -> Result<Vec<Option<Value>>> {
        let unreadable = |row| Error::new(format!("{}: `{name}` holds neither a date nor a number", table.place(row)));
        let read = |(row, cell): (usize, &Option<Cow<str>>)| {
            cell.as_ref().map(|text| read(text).ok_or_else(|| unreadable(row))).transpose()
        };
        cells.iter().enumerate().map(read).collect()
    };
    let texts = || cells.iter().flatten().map(|text| &**text);
    if holds_numbers(texts()) {
        return read_all(&|text| Some(Number::parse(text)?.to_big().into()));
    }
    let dates = |order| read_all(&|text| Some(ANY_DATES.with_order(order).read(&with_first_zero(text))?.utc().into()));
    let votes: Votes = texts().map(|text| ANY_DATES.vote(&with_first_zero(text))).collect();
    let doubt = match DayOrder::settle(&votes) {
        Ok(order) => return dates(order),
        Err(doubt) => doubt.context(format!("`{name}`")).hint("read it first with `parsedate` and its `format`"),
    };
    match (dates(DayOrder::DayFirst), dates(DayOrder::MonthFirst)) {
        (Ok(one), Ok(other)) if groups.iter().all(|rows| ranked(rows, &one) == ranked(rows, &other)) => Ok(one),
        (Err(unreadable), _) if votes.first == 0 => Err(unreadable),
        _ => Err(doubt),
    }
}

/// `31122019` is a number too, so a column holds numbers only if most of its cells are not dates.
fn holds_numbers<'a>(mut texts: impl Iterator<Item = &'a str> + Clone) -> bool {
    let is_date = |text: &&str| {
        let reads = |order| DateReader::WRITTEN.with_order(order).read(&with_first_zero(text)).is_some();
        reads(DayOrder::DayFirst) || reads(DayOrder::MonthFirst)
    };
    let is_mostly_dates = 2 * texts.clone().filter(is_date).count() > texts.clone().count();
    !is_mostly_dates && texts.all(|text| Number::parse(text).is_some())
}

/// A spreadsheet turns `01022024` into `1022024`.
fn with_first_zero(text: &str) -> Cow<'_, str> {
    let has_lost_it = text.len() == "1022024".len() && text.bytes().all(|byte| byte.is_ascii_digit());
    if has_lost_it { format!("0{text}").into() } else { text.into() }
}

fn ranked(rows: &[u32], recencies: &[Option<Value>]) -> Vec<u32> {
    let mut rows = rows.to_vec();
    rows.sort_by_key(|row| &recencies[*row as usize]);
    rows
}
