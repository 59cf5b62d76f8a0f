//! What String, Number, Date and Lookup rules accept, and how they rewrite it.

use std::ops::{Bound, RangeInclusive};
use std::sync::Arc;

use jiff::civil::{DateTime, date};
use serde::Deserialize;

use super::number::NumberTest;
use super::{References, RuleType, column_of};
use crate::config::{Node, Spanned};
use crate::error::Result;
use crate::journal::EntryLevel;
use crate::quality::check::{Check, ValueSet};
use crate::quality::marked::{Edits, MarkedBatch};
use crate::quality::options::{read_among, refuse};
use crate::quality::parser::date_format;
use crate::table::{Cell, Name, Schema, Stream};
use crate::text::date::{DateFormat, DateReader, DayOrder, WrittenDate, iso_date};
use crate::text::number::{DecimalMark, Number};
use crate::text::pattern::{Anchor, Pattern};

/// A dataset of valid values.
pub struct Reference {
    pub schema: Schema,
    pub read: Box<dyn FnOnce() -> Result<Stream> + Send>,
}

#[derive(Deserialize)]
pub struct StringParams {
    #[serde(default)]
    minimum_length: usize,
    maximum_length: Option<usize>,
    regex: Option<Spanned<String>>,
    #[serde(default)]
    strip: bool,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "lowercase")]
enum RangeCheck {
    #[default]
    None,
    Fixed,
    Rolling,
}

#[derive(Deserialize)]
pub struct DateParams {
    date_format: Spanned<String>,
    other_spellings: Option<DayOrder>,
    range_check: Option<RangeCheck>,
    range_minimum: Option<String>,
    range_maximum: Option<String>,
}

#[derive(Deserialize)]
pub struct LookupParams {
    original_reference: Option<Spanned<String>>,
    reference_field: Option<Spanned<String>>,
    values: Option<Vec<String>>,
    #[serde(default)]
    blacklist: bool,
    #[serde(default)]
    corrections: foldhash::HashMap<String, String>,
}

pub enum Test {
    Text { checks: Vec<Check>, strip: bool, corrections: foldhash::HashMap<String, String> },
    Number(NumberTest),
    Date { format: DateFormat, others: Option<DateReader>, range: RangeInclusive<DateTime> },
}

/// A test whose reference has yet to be read.
pub struct PlannedTest {
    /// Why a cell fails.
    pub reason: String,
    pub load: Box<dyn FnOnce() -> Result<Test> + Send>,
}

impl PlannedTest {
    pub fn read(kind: RuleType, params: &Node, others: &[&[&str]], references: &mut References) -> Result<Self> {
        let (reason, test) = match kind {
            RuleType::Number => NumberTest::read(params, others).map(|test| (test.reason(), Test::Number(test)))?,
            RuleType::Date => dates(params, read_among(params, others)?)?,
            RuleType::Lookup => return lookup(params, read_among(params, others)?, references),
            _ => string(params, read_among(params, others)?)?,
        };
        Ok(PlannedTest { reason, load: Box::new(move || Ok(test)) })
    }
}

fn ordered<T: PartialOrd>(node: &Node, keys: [&str; 2], range: RangeInclusive<T>) -> Result<RangeInclusive<T>> {
    match range.is_empty() {
        true => Err(refuse(node, keys[0], format!("is above `{}`", keys[1]))),
        false => Ok(range),
    }
}

fn string(node: &Node, params: StringParams) -> Result<(String, Test)> {
    let lengths = params.minimum_length..=params.maximum_length.unwrap_or(1024);
    let (shortest, longest) = ordered(node, ["minimum_length", "maximum_length"], lengths)?.into_inner();
    let mut checks = vec![Check::Length { bounds: (Bound::Included(shortest), Bound::Included(longest)), trim: false }];
    let mut reason = format!("not {shortest} to {longest} characters");
    if let Some(regex) = params.regex.filter(|regex| !regex.is_empty()) {
        let pattern = regex.check(|regex| Pattern::new(regex)).map_err(|error| error.context("`regex`"))?;
        checks.push(Check::Matches(pattern, Anchor::Whole));
        reason = format!("{reason} matching {}", regex.value);
    }
    Ok((reason, Test::Text { checks, strip: params.strip, corrections: Default::default() }))
}

fn dates(node: &Node, params: DateParams) -> Result<(String, Test)> {
    const KEYS: [&str; 2] = ["range_minimum", "range_maximum"];
    let format = date_format(&params.date_format)?;
    let fixed = |key, text: Option<String>, year| {
        let bound = text.map_or(Some(date(year, 1, 1).into()), |text| format.parse(&text).or_else(|| iso_date(&text)));
        bound.ok_or_else(|| refuse(node, key, "is not written in `date_format`, nor as 2020-01-31 00:00:00"))
    };
    let now = crate::text::date::now();
    let rolling = |key, text: Option<String>| {
        let days = text.and_then(|text| jiff::Span::new().try_days(Number::parse(&text)?.to_i64()?).ok());
        days.map(|days| now.saturating_add(days)).ok_or_else(|| refuse(node, key, "must be a whole number of days"))
    };
    let (low, high) = (params.range_minimum, params.range_maximum);
    let range = match params.range_check.unwrap_or_default() {
        RangeCheck::None => None,
        RangeCheck::Fixed => Some(fixed(KEYS[0], low, 2000)?..=fixed(KEYS[1], high, 2020)?),
        RangeCheck::Rolling => Some(rolling(KEYS[0], low)?..=rolling(KEYS[1], high)?),
    };
    let within = range
        .as_ref()
        .map(|range| format!(" from {} to {}", format.format(*range.start()), format.format(*range.end())));
    let reason = format!("not a {} date{}", format.as_str(), within.unwrap_or_default());
    let others = params.other_spellings.map(|order| DateReader::WRITTEN.with_order(order));
    Ok((
        reason,
        Test::Date { others, range: ordered(node, KEYS, range.unwrap_or(DateTime::MIN..=DateTime::MAX))?, format },
    ))
}

fn lookup(node: &Node, params: LookupParams, references: &mut References) -> Result<PlannedTest> {
    let (name, reference) = match (params.original_reference, &params.values) {
        (Some(name), None) => {
            let reference = references(&name)?;
            let field = match params.reference_field {
                Some(field) => field,
                None if reference.schema.len() == 1 => "0".into(),
                None => return Err(refuse(node, "reference_field", "is missing")),
            };
            column_of(&reference.schema, reference.schema.len(), &field)?;
            (name.value, Some((reference, field)))
        }
        (None, Some(_)) => ("the list".to_owned(), None),
        _ => return Err(refuse(node, "original_reference", "or else `values` must be given")),
    };
    let load = move || {
        let mut set = ValueSet::default();
        set.texts.extend(params.values.into_iter().flatten().map(Into::into));
        if let Some((reference, field)) = reference {
            let rows = (reference.read)()?;
            let name = column_of(rows.schema(), rows.schema().len(), &field)?;
            for batch in rows.batches() {
                set.texts.extend(batch?.column(&name)?.cells().map(|cell| cell.to_text().into()));
            }
        }
        Ok(Test::Text {
            checks: vec![Check::In(Arc::new(set)).negated_if(params.blacklist)],
            strip: false,
            corrections: params.corrections,
        })
    };
    Ok(PlannedTest { reason: format!("{}in {name}", if params.blacklist { "" } else { "not " }), load: Box::new(load) })
}

impl Test {
    /// The values of a Lookup that is not a blacklist.
    pub fn allowed_values(&self) -> Option<&ValueSet> {
        let Test::Text { checks, .. } = self else { return None };
        checks.iter().find_map(|check| if let Check::In(set) = check { Some(&**set) } else { None })
    }

    /// Warns if failing cells are good values in a spelling that the rule does not declare.
    pub fn explain(&self, batch: &MarkedBatch, name: &Name) -> Result<()> {
        let column = batch.rows.column(name)?;
        let count = |is_misspelt: &dyn Fn(&str) -> bool| {
            batch.marks.failing.iter().filter(|row| is_misspelt(&column.text(**row as usize))).count()
        };
        let (cells, what) = match self {
            Test::Number(test) if test.mark.is_none() => {
                let has_separators =
                    |text: &str| DecimalMark::Point.parse(text).or_else(|| DecimalMark::Comma.parse(text)).is_some();
                let cells = count(&|text| Number::parse(text).is_none() && has_separators(text));
                (cells, "numbers with a decimal comma or a thousands separator, which `decimal_sep` would read")
            }
            Test::Date { format, others: None, .. } => {
                let exists =
                    |date: WrittenDate| date.read(DayOrder::DayFirst).or(date.read(DayOrder::MonthFirst)).is_some();
                (
                    count(&|text| format.parse(text).is_none() && WrittenDate::scan(text).is_some_and(exists)),
                    "dates in another format than `date_format`, which `other_spellings` would read",
                )
            }
            _ => return Ok(()),
        };
        batch.inspection.journal.tally(
            EntryLevel::Warning,
            format!("cells of `{name}` that fail but are {what}"),
            cells,
        );
        Ok(())
    }

    /// The rows that fail, and the new spellings of those that pass.
    pub fn run(&self, batch: &MarkedBatch, name: &Name, skip_blank: bool) -> Result<(Vec<u32>, Edits)> {
        let mut scratch = String::new();
        match self {
            Test::Text { checks, strip, corrections } => {
                let mut testers: Vec<_> = checks.iter().map(Check::tester).collect();
                scan(batch, name, skip_blank, |row, text, edits| {
                    let cleaned = if *strip { text.trim_matches([' ', '\t', '\r', '\n']) } else { text };
                    let cleaned = corrections.get(cleaned).map_or(cleaned, String::as_str);
                    for passes in &mut testers {
                        if !passes(Cell::Text(cleaned)).map_err(|error| error.context(batch.rows.place(row)))? {
                            return Ok(false);
                        }
                    }
                    if !std::ptr::eq(cleaned, text) {
                        edits.set(row, Cell::Text(cleaned));
                    }
                    Ok(true)
                })
            }
            Test::Number(test) => scan(batch, name, skip_blank, |row, text, edits| {
                scratch.clear();
                let passes = test.passes(text, &mut scratch);
                if !scratch.is_empty() && scratch != text {
                    edits.set(row, Cell::Text(&scratch));
                }
                Ok(passes)
            }),
            Test::Date { format, others, range } => scan(batch, name, skip_blank, |row, text, edits| {
                if let Some(moment) = format.parse_canonical(text) {
                    return Ok(range.contains(&moment));
                }
                let moment = format.parse_moment(text).or_else(|| others.as_ref()?.read(text));
                let moment = moment.filter(|moment| range.contains(&moment.utc()));
                Ok(moment.inspect(|moment| edits.write(row, |out| format.write(*moment, out))).is_some())
            }),
        }
    }
}

#[inline]
fn scan(
    batch: &MarkedBatch,
    name: &Name,
    skip_blank: bool,
    mut passes: impl FnMut(usize, &str, &mut Edits) -> Result<bool>,
) -> Result<(Vec<u32>, Edits)> {
    let (column, mut failing, mut edits) = (batch.rows.column(name)?, Vec::new(), Edits::default());
    for row in batch.kept() {
        let text = column.text(row);
        if !(skip_blank && text.is_empty() || passes(row, &text, &mut edits)?) {
            failing.push(row as u32);
        }
    }
    Ok((failing, edits))
}
