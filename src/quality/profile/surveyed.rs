//! What the survey settles about one column.

use std::cmp::Reverse;

use compact_str::CompactString;
use jiff::civil::DateTime;

use super::draft_rules::Analyser;
use super::facts::Facts;
use super::survey::Tally;
use super::{ColumnKind, ColumnProfile, ValueCount};
use crate::error::Result;
use crate::table::{Name, Value};
use crate::text::amount::Amount;
use crate::text::date::{DateReader, DateSpelling, DayOrder, WrittenDate, epoch_seconds, from_epoch_seconds};
use crate::text::nulls::AMBIGUOUS_PLACEHOLDER;
use crate::text::number::{DecimalMark, Number};

const BINS: usize = 12;
const DATES: DateReader = DateReader::new(&[DateSpelling::Written, DateSpelling::ShortYear]);

pub(super) enum Range {
    None,
    Numbers { low: Number, high: Number, decimals: usize, mark: DecimalMark },
    Dates(DateTime, DateTime),
}

pub(super) struct Surveyed {
    pub profile: ColumnProfile,
    pub facts: Facts,
    pub range: Range,
    /// Whether the values settle day against month, or the decimal mark.
    pub settled: bool,
    /// The commonest first, and whether that is all of them.
    pub values: Vec<(CompactString, u64)>,
    pub has_all_values: bool,
    /// The numbers, dates or lengths of the cells, each with its weight.
    pub points: Vec<(f64, f64)>,
}

fn counts(values: impl IntoIterator<Item = (String, u64)>) -> Vec<ValueCount> {
    let mut totals = std::collections::BTreeMap::<String, u64>::new();
    values
        .into_iter()
        .filter(|(_, count)| *count > 0)
        .for_each(|(value, count)| *totals.entry(value).or_default() += count);
    let mut counts: Vec<_> = totals.into_iter().map(|(value, count)| ValueCount { value, count }).collect();
    counts.sort_by_key(|value| Reverse(value.count));
    counts
}

/// How a column's cells are to be read.
struct Reading {
    kind: ColumnKind,
    /// The cells that are of that kind.
    fitting: u64,
    range: Range,
    order: DayOrder,
    settled: bool,
}

impl Reading {
    /// `values` are the counted ones, and `filled` all the cells that are not blank.
    fn of(facts: &Facts, values: &[(CompactString, u64)], filled: u64, analyser: &Analyser) -> Reading {
        let meant = filled - facts.placeholder_cells();
        let most = |count: u64, total: u64| {
            count > 0 && (count == total || count as f64 > analyser.clean_threshold * total as f64)
        };
        let (order, mark) = (DayOrder::settle(&facts.order_votes).ok(), DecimalMark::settle(&facts.mark_votes).ok());
        let (order_settled, order) = (order.is_some(), order.unwrap_or(DayOrder::DayFirst));
        let (mark_settled, mark) = (mark.is_some(), mark.unwrap_or(DecimalMark::Point));
        let (dates, (numbers, decimals)) = (&facts.dates[order as usize], &facts.numbers[mark as usize]);
        let common = || values.iter().filter(|(_, count)| *count >= analyser.min_occurrences).map(|(_, count)| *count);
        let (kind, fitting, range, settled) = match (dates.range, numbers.range.clone()) {
            _ if filled == 0 => (ColumnKind::Empty, 0, Range::None, true),
            (Some((low, high)), _) if most(dates.count, meant) => {
                let kind = if facts.has_times { ColumnKind::Datetime } else { ColumnKind::Date };
                (kind, dates.count, Range::Dates(low, high), order_settled)
            }
            // Without their signs, amounts in two currencies could not be told apart.
            (_, Some((low, high))) if most(numbers.count, meant) && facts.codes == 0 && facts.currencies.len() < 2 => {
                let kind = if *decimals == 0 { ColumnKind::Integer } else { ColumnKind::Decimal };
                (kind, numbers.count, Range::Numbers { low, high, decimals: *decimals, mark }, mark_settled)
            }
            _ if most(facts.booleans, meant) && values.len() > 1 => {
                (ColumnKind::Boolean, facts.booleans, Range::None, true)
            }
            _ if most(common().sum(), filled) && common().count() <= analyser.max_references => {
                (ColumnKind::Category, meant, Range::None, true)
            }
            _ => (ColumnKind::Text, meant, Range::None, true),
        };
        Reading { kind, fitting, range, order, settled }
    }

    /// A cell's place on the histogram.
    fn point(&self, text: &str, facts: &Facts) -> Option<f64> {
        match self.range {
            Range::Dates(..) => Some(epoch_seconds(DATES.with_order(self.order).read(text)?.local) as f64),
            Range::Numbers { mark, .. } => {
                Some(mark.parse(text).or_else(|| mark.parse(&Amount::split(text)?.number))?.to_f64())
                    .filter(|number| number.is_finite() && !facts.placeholders.contains_key(text))
            }
            Range::None => Some(text.chars().count() as f64),
        }
    }

    fn label(&self, point: f64) -> String {
        match self.range {
            Range::Dates(..) => {
                from_epoch_seconds(point as i64).map(|moment| self.kind.show(moment)).unwrap_or_default()
            }
            _ => format!("{point:.6e}").parse().unwrap_or(point).to_string(),
        }
    }

    fn bounds(&self) -> Option<(String, String)> {
        match &self.range {
            Range::Dates(low, high) if self.settled => Some((self.kind.show(*low), self.kind.show(*high))),
            Range::Numbers { low, high, .. } if self.settled => Some((low.to_string(), high.to_string())),
            _ => None,
        }
    }

    fn formats(&self, facts: &Facts) -> Vec<ValueCount> {
        let date_format = |example: &str| {
            let orders = [self.order, DayOrder::MonthFirst].into_iter().take(if self.settled { 1 } else { 2 });
            let mut formats: Vec<String> = orders.filter_map(|order| WrittenDate::format_of(example, order)).collect();
            formats.dedup();
            formats.join(" or ")
        };
        match self.range {
            Range::Dates(..) => counts(facts.layouts.values().map(|(example, count)| (date_format(example), *count))),
            Range::Numbers { mark, .. } => {
                let spelling = match mark {
                    _ if !self.settled => "decimal or thousands comma",
                    DecimalMark::Point => "thousands separator",
                    DecimalMark::Comma => "decimal comma",
                };
                let separated = self.fitting.saturating_sub(facts.plain_numbers);
                counts([(spelling.to_owned(), separated), ("currency or brackets".to_owned(), facts.amounts)])
            }
            Range::None => counts([("UTF-8 read as Windows-1252".to_owned(), facts.garbled)]),
        }
    }
}

impl ColumnKind {
    /// With its time, unless the column has dates only.
    pub(super) fn show(self, moment: DateTime) -> String {
        if self == ColumnKind::Date { Value::from(moment.date()) } else { moment.into() }.to_string()
    }
}

impl Surveyed {
    pub fn new(name: Name, tally: Tally, rows: u64, analyser: &Analyser) -> Result<Surveyed> {
        let (mut facts, filled) = (tally.facts, rows - tally.blanks);
        let mut values: Vec<(CompactString, u64)> = tally.texts.into_iter().zip(tally.counts).collect();
        values.iter().for_each(|(text, count)| facts.observe(text, *count));
        values.sort_by_key(|(_, count)| Reverse(*count));
        let reading = Reading::of(&facts, &values, filled, analyser);
        let Reading { kind, settled, .. } = reading;

        let share = tally.others as f64 / tally.sampled.len().max(1) as f64;
        let counted = values.iter().map(|(text, count)| (text, *count as f64));
        let weighted = counted.chain(tally.sampled.iter().map(|text| (text, share)));
        let points: Vec<_> =
            weighted.filter_map(|(text, weight)| Some((reading.point(text, &facts)?, weight))).collect();
        let bars = || histogram(&points, kind != ColumnKind::Decimal, |edge| reading.label(edge));

        let is_text = matches!(kind, ColumnKind::Text | ColumnKind::Category);
        let placeholders =
            facts.placeholders.iter().filter(|(text, _)| !(is_text && AMBIGUOUS_PLACEHOLDER.contains(text)));
        let commonest =
            values.iter().take(10).map(|(value, count)| ValueCount { value: value.to_string(), count: *count });
        let (minimum, maximum) = reading.bounds().unzip();
        let (shortest, longest) = facts.lengths.range.unwrap_or_default();
        let profile = ColumnProfile {
            name: name.to_string(),
            kind,
            filled,
            blanks: tally.blanks,
            distinct: values.len() as u64 + tally.other_keys.counts()?.distinct,
            misfits: (filled - facts.placeholder_cells()).saturating_sub(reading.fitting),
            placeholders: counts(placeholders.map(|(text, count)| (text.clone(), *count))),
            formats: reading.formats(&facts),
            commonest: commonest.collect(),
            histogram: if settled { bars() } else { Vec::new() },
            minimum,
            maximum,
            shortest,
            longest,
        };
        Ok(Surveyed {
            profile,
            facts,
            range: reading.range,
            settled,
            values,
            has_all_values: tally.others == 0,
            points,
        })
    }

    /// Every filled cell is of the column's kind.
    pub fn is_clean(&self) -> bool {
        self.profile.misfits == 0 && self.profile.placeholders.is_empty()
    }
}

fn histogram(points: &[(f64, f64)], whole: bool, label: impl Fn(f64) -> String) -> Vec<ValueCount> {
    let numbers = points.iter().map(|(number, _)| *number);
    let Some((low, high)) = numbers.clone().reduce(f64::min).zip(numbers.reduce(f64::max)) else { return Vec::new() };
    let width = if whole { ((high - low + 1.0) / BINS as f64).ceil() } else { (high - low) / BINS as f64 };
    let bin = |number: f64| (((number - low) / width) as usize).min(BINS - 1);
    let mut weights = vec![0.0; bin(high) + 1];
    points.iter().for_each(|(number, weight)| weights[bin(*number).min(bin(high))] += weight);
    let bar =
        |(at, weight): (usize, f64)| ValueCount { value: label(low + at as f64 * width), count: weight.round() as u64 };
    weights.into_iter().enumerate().map(bar).collect()
}
