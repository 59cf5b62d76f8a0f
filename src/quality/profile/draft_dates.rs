//! The Date rule of a column.

use jiff::civil::DateTime;
use serde_json::{Value as Json, json};

use super::draft_rules::Analyser;
use super::surveyed::{Range, Surveyed};
use crate::text::date::{DateFormat, DayOrder, Moment, from_epoch_seconds};
use crate::text::number::Number;

/// Whole numbers in this range are taken for Unix times, from 1990 to 2100.
const EPOCH_TIMES: std::ops::RangeInclusive<i64> = 631_152_000..=4_102_444_800;
/// What a cell would lose if it were rewritten in a format that lacks it.
const DETAILS: [&str; 4] = ["%M", "%S", "%f", "%z"];

pub(super) fn date_rule(column: &Surveyed, analyser: &Analyser) -> Option<(&'static str, Json)> {
    let (format, low, high) = match &column.range {
        Range::Dates(low, high) => (common_format(column)?, *low, *high),
        Range::Numbers { low, high, decimals: 0, .. } if column.profile.shortest > 8 && column.profile.longest < 11 => {
            let time =
                |bound: &Number| from_epoch_seconds(bound.to_i64().filter(|seconds| EPOCH_TIMES.contains(seconds))?);
            (DateFormat::new("%s").ok()?, time(low)?, time(high)?)
        }
        _ => return None,
    };
    let [low, high] = enclosing(low, high).map(|local| format.format(Moment { local, offset: Some(0) }));
    let mut params =
        json!({"date_format": format.as_str(), "range_check": "fixed", "range_minimum": low, "range_maximum": high});
    let layouts = || column.facts.layouts.values().filter(|_| matches!(column.range, Range::Dates(..)));
    let readable = layouts().filter(|(example, _)| format.parse(example).is_some()).map(|(_, count)| count).sum();
    if !analyser.suffices(readable, layouts().map(|(_, count)| count).sum())
        || column.facts.padded.0 > 0 && layouts().count() > 0
    {
        let order = DayOrder::settle(&column.facts.order_votes).ok();
        let order = order.or((column.profile.formats.len() == 1).then_some(DayOrder::DayFirst));
        let order = order.filter(|_| formats(column).all(|other| keeps_details(format.as_str(), other)));
        if let Some(order) = order {
            params["other_spellings"] = json!(order);
        }
        // A date that only a guess could rewrite is reported, and stays as it is.
        if order.is_none() || formats(column).any(|format| format.contains("%y")) {
            params["fallback_mode"] = "do_not_replace".into();
        }
    }
    Some(("Date", params))
}

/// The commonest first.
fn formats(column: &Surveyed) -> impl Iterator<Item = &str> {
    column.profile.formats.iter().filter_map(|format| format.value.split(" or ").next())
}

fn keeps_details(format: &str, other: &str) -> bool {
    let keeps_century = !format.contains("%y") || other.contains("%y");
    keeps_century && DETAILS.iter().all(|detail| format.contains(detail) || !other.contains(detail))
}

/// The commonest format in which every date can be written whole. `strptime` knows only English months.
fn common_format(column: &Surveyed) -> Option<DateFormat> {
    let reads_some =
        |format: &DateFormat| column.facts.layouts.values().any(|(example, _)| format.parse(example).is_some());
    let usable = || formats(column).filter_map(|format| DateFormat::new(format).ok()).filter(reads_some);
    let whole = usable().find(|format| formats(column).all(|other| keeps_details(format.as_str(), other)));
    let iso = || DateFormat::new(if column.facts.has_times { "%Y-%m-%d %H:%M:%S" } else { "%Y-%m-%d" }).ok();
    whole.or_else(|| usable().next()).or_else(iso)
}

/// The hour, day or month that holds both, or else their years.
pub(super) fn enclosing(low: DateTime, high: DateTime) -> [DateTime; 2] {
    let [first, last] = match (low.year() == high.year(), low.month() == high.month(), low.day() == high.day()) {
        (true, true, true) if low.hour() == high.hour() => {
            return [low.date().at(low.hour(), 0, 0, 0), low.date().at(low.hour(), 59, 59, 999_999_999)];
        }
        (true, true, true) => [low, high],
        (true, true, _) => [low.first_of_month(), high.last_of_month()],
        _ => [low.first_of_year(), high.last_of_year()],
    };
    [first.start_of_day(), last.end_of_day()]
}
