//! Searching, filtering and sorting rows, as a person who looks at a table expects.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use jiff::civil::{Date, DateTime};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::error::{Error, Result};
use crate::format::Spool;
use crate::format::sorted::{SortKey, Sorter, as_number};
use crate::journal::Journal;
use crate::state::Home;
use crate::table::{Batch, Column, ColumnBuilder, Name, Stream};
use crate::text::date::{DateReader, DayOrder};
use crate::text::fold::Fold;
use crate::text::votes::Votes;

const MOST_SEARCH_WORDS: usize = 50;
const MOST_CONDITIONS: usize = 50;

/// Which rows, in what order. Case and accents are ignored.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RowView {
    /// Words that must all be somewhere in the row.
    pub search: Option<String>,
    /// By column, words that must all be in the cell.
    pub filters: Option<BTreeMap<String, String>>,
    /// By column, what the whole cell must be.
    pub conditions: Option<BTreeMap<String, CellCondition>>,
    /// A column. Numbers sort by value and dates by time, before text; blanks come last.
    pub sort: Option<String>,
    pub descending: Option<bool>,
}

/// A cell passes if it meets every part that is given.
#[derive(Clone, Debug, PartialEq, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CellCondition {
    pub equals: Option<String>,
    /// Whether the cell is missing, or holds only spaces.
    pub blank: Option<bool>,
    /// A number, a day, a year or a text. Bounds are included, and keep only cells of their own kind.
    pub min: Option<String>,
    pub max: Option<String>,
}

impl RowView {
    /// Whether this is every row, in the stored order.
    pub(crate) fn is_whole(&self) -> bool {
        self.sort.is_none() && self.words().next().is_none() && self.conditions.iter().all(BTreeMap::is_empty)
    }

    /// `rows` have a closed schema.
    pub(crate) fn apply(&self, mut rows: Stream, home: &Home, journal: &Journal) -> Result<Stream> {
        if self.conditions.iter().flatten().count() > MOST_CONDITIONS {
            return Err(Error::new(format!("a view has at most {MOST_CONDITIONS} conditions")));
        }
        // The order of day and month is settled on whole columns, before any row is left out.
        let mut tests = Vec::new();
        for (column, condition) in self.conditions.iter().flatten() {
            let column = rows.schema().resolve(column)?;
            let mut dates = DateReader::WRITTEN;
            if condition.min.is_some() || condition.max.is_some() {
                (rows, dates) = with_date_reader(rows, &column, home)?;
            }
            tests.push(CellTest::new(column, condition, dates));
        }
        let Some(column) = &self.sort else { return self.filter(rows, tests) };
        let column = rows.schema().resolve(column)?;
        let (rows, dates) = with_date_reader(rows, &column, home)?;
        let key = SortKey { column, descending: self.descending == Some(true), natural: true };
        sorted(self.filter(rows, tests)?, key, dates, home, journal)
    }

    /// All the text that it looks for.
    pub(crate) fn searched(&self) -> String {
        let equal = self.conditions.iter().flatten().filter_map(|(_, condition)| condition.equals.as_deref());
        self.words().map(|(_, word)| word).chain(equal).collect::<Vec<_>>().join(" ")
    }

    /// Each word, with its column if it has one.
    fn words(&self) -> impl Iterator<Item = (Option<&String>, &str)> {
        let filters = self.filters.iter().flatten().map(|(column, text)| (Some(column), text));
        let texts = self.search.iter().map(|text| (None, text)).chain(filters);
        texts.flat_map(|(column, text)| text.split_whitespace().map(move |word| (column, word)))
    }

    fn filter(&self, rows: Stream, tests: Vec<CellTest>) -> Result<Stream> {
        if self.words().count() > MOST_SEARCH_WORDS {
            return Err(Error::new(format!("a search has at most {MOST_SEARCH_WORDS} words")));
        }
        let resolved = |(column, word): (Option<&String>, &str)| {
            Ok((column.map(|name| rows.schema().resolve(name)).transpose()?, Fold::SEARCH.apply(word)))
        };
        let words: Vec<(Option<Name>, String)> = Error::all(self.words().map(resolved))?;
        if words.is_empty() && tests.is_empty() {
            return Ok(rows);
        }
        let schema = rows.schema().clone();
        Ok(rows.map(schema, move |mut batch| {
            for test in &tests {
                let cells = batch.column(&test.column)?.clone();
                batch = batch.filter(|row| test.passes(cells.text(row).trim()));
            }
            Ok(words.iter().fold(batch, |batch, (column, word)| containing(batch, column.as_ref(), word)))
        }))
    }
}

fn containing(batch: Batch, column: Option<&Name>, word: &str) -> Batch {
    let searched = batch.columns().filter(|(name, _)| column.is_none_or(|column| column == *name));
    let searched: Vec<Column> = searched.map(|(_, cells)| cells.clone()).collect();
    let mut text = String::new();
    let finder = memchr::memmem::Finder::new(word);
    batch.filter(|row| {
        text.clear();
        for cells in &searched {
            Fold::SEARCH.write(&cells.text(row), &mut text);
            text.push('\n');
        }
        finder.find(text.as_bytes()).is_some()
    })
}

struct CellTest {
    column: Name,
    dates: DateReader,
    equals: Option<String>,
    blank: Option<bool>,
    min: Option<Quantity>,
    max: Option<Quantity>,
}

impl CellTest {
    fn new(column: Name, condition: &CellCondition, dates: DateReader) -> CellTest {
        let bound = |text: &Option<String>| text.as_ref().map(|text| Quantity::read(text.trim(), dates));
        CellTest {
            column,
            dates,
            equals: condition.equals.as_ref().map(|text| Fold::SEARCH.apply(text.trim())),
            blank: condition.blank,
            min: bound(&condition.min),
            max: bound(&condition.max),
        }
    }

    fn passes(&self, cell: &str) -> bool {
        let order = |bound: &Quantity| Quantity::read(cell, self.dates).compare(bound).filter(|_| !cell.is_empty());
        self.blank.is_none_or(|blank| blank == cell.is_empty())
            && self.equals.as_ref().is_none_or(|text| *text == Fold::SEARCH.apply(cell))
            && self.min.as_ref().is_none_or(|min| order(min).is_some_and(Ordering::is_ge))
            && self.max.as_ref().is_none_or(|max| order(max).is_some_and(Ordering::is_le))
    }
}

/// A cell or a bound, as a range compares it.
enum Quantity {
    Number(f64),
    Day(Date),
    Text(String),
}

impl Quantity {
    fn read(text: &str, dates: DateReader) -> Quantity {
        let number = as_number(text).and_then(|number| number.as_f64()).map(Quantity::Number);
        let day = || dates.read(text).map(|moment| Quantity::Day(moment.local.date()));
        number.or_else(day).unwrap_or_else(|| Quantity::Text(Fold::SEARCH.apply(text)))
    }

    fn compare(&self, bound: &Quantity) -> Option<Ordering> {
        match (self, bound) {
            (Quantity::Number(cell), Quantity::Number(bound)) => cell.partial_cmp(bound),
            (Quantity::Day(cell), Quantity::Day(bound)) => Some(cell.cmp(bound)),
            (Quantity::Day(cell), Quantity::Number(year)) => f64::from(cell.year()).partial_cmp(year),
            (Quantity::Text(cell), Quantity::Text(bound)) => Some(cell.cmp(bound)),
            _ => None,
        }
    }
}

/// The same rows, and a reader for the dates of that column. The day comes first, unless the column shows otherwise.
fn with_date_reader(rows: Stream, column: &Name, home: &Home) -> Result<(Stream, DateReader)> {
    let mut votes = Votes::default();
    let rows = Spool::look_ahead(home, rows, |batch| {
        let cells = batch.get(column).into_iter().flat_map(|cells| cells.cells());
        cells.for_each(|cell| votes.add(DateReader::WRITTEN.vote(&cell.to_text()), 1));
        votes.ambiguous == 0 || votes.first + votes.second > 0
    })?;
    let order = if votes.second > votes.first { DayOrder::MonthFirst } else { DayOrder::DayFirst };
    Ok((rows, DateReader::WRITTEN.with_order(order)))
}

/// In a dictionary's order, where `Émile` comes between `ana` and `Luc`.
fn sorted(rows: Stream, key: SortKey, dates: DateReader, home: &Home, journal: &Journal) -> Result<Stream> {
    const KEY: &str = "\0key";
    let schema = rows.schema().clone();
    let sorter = Sorter::new(vec![SortKey { column: KEY.into(), ..key }]);
    let keyed = rows.map(schema.with([KEY]), move |mut batch| {
        let mut keys = ColumnBuilder::with_capacity(batch.len());
        for cell in batch.column(&key.column)?.cells() {
            let text = cell.to_text();
            keys.push_with(|key| match moment_of(&text, dates) {
                // The space puts dates before text.
                Some(moment) => key.push_str(&format!(" {moment}")),
                None => Fold::SEARCH.write(&text, key),
            });
        }
        batch.set(KEY, keys.finish());
        Ok(batch)
    });
    Ok(sorter.sort(keyed, home, journal)?.select(schema))
}

/// `19380201` stays a number, like the others of its column.
fn moment_of(text: &str, dates: DateReader) -> Option<DateTime> {
    dates.read(text).filter(|_| as_number(text).is_none()).map(|moment| moment.utc())
}
