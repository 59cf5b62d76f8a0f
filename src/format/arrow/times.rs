//! Arrow's counts of days and seconds, as values.

use arrow_schema::TimeUnit;
use jiff::civil::{DateTime, Time};
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span};

use crate::error::{Context, Error, Result};
use crate::table::Value;
use crate::text::date::{EPOCH, clock_text};

const OUT_OF_RANGE: &str = "a date is out of range";
const SECONDS_IN_A_DAY: i64 = 86_400;

pub fn duration(count: i64, unit: TimeUnit) -> SignedDuration {
    match unit {
        TimeUnit::Second => SignedDuration::from_secs(count),
        TimeUnit::Millisecond => SignedDuration::from_millis(count),
        TimeUnit::Microsecond => SignedDuration::from_micros(count),
        TimeUnit::Nanosecond => SignedDuration::from_nanos(count),
    }
}

/// In UTC, whatever the machine's time zone.
pub fn after_1970(count: i64, unit: TimeUnit) -> Result<DateTime> {
    EPOCH.checked_add(duration(count, unit)).context(OUT_OF_RANGE)
}

/// Databases write the greatest count for a date that never comes.
fn infinity(count: i64, greatest: i64) -> Option<Value> {
    (count.unsigned_abs() == greatest.unsigned_abs()).then(|| if count > 0 { "infinity" } else { "-infinity" }.into())
}

pub fn date(days: i32) -> Result<Value> {
    let finite = || Ok(after_1970(i64::from(days) * SECONDS_IN_A_DAY, TimeUnit::Second)?.date().into());
    infinity(days.into(), i32::MAX.into()).map_or_else(finite, Ok)
}

/// `24:00:00`, which is no time of day, stays text.
pub fn time(count: i64, unit: TimeUnit) -> Value {
    let elapsed = duration(count, unit);
    Time::midnight().checked_add(elapsed).map_or_else(|_| clock_text(elapsed).into(), Value::from)
}

/// The zone of a column of timestamps, unless it is UTC.
pub fn zone(name: Option<&str>) -> Result<Option<TimeZone>> {
    let name =
        name.filter(|name| !["", "UTC", "Etc/UTC", "Z", "+00:00"].iter().any(|utc| name.eq_ignore_ascii_case(utc)));
    name.map(|name| DateTimeParser::new().parse_time_zone(name).context("its time zone")).transpose()
}

/// With a zone, it is text with its offset: our datetimes have none, and in UTC a midnight would change its day.
pub fn timestamp(count: i64, unit: TimeUnit, zone: Option<&TimeZone>) -> Result<Value> {
    if let Some(infinity) = infinity(count, i64::MAX) {
        return Ok(infinity);
    }
    let utc = after_1970(count, unit)?;
    let Some(zone) = zone else { return Ok(utc.into()) };
    // The library's instants stop a day short of the last date.
    let offset = zone.to_offset(TimeZone::UTC.to_timestamp(utc).unwrap_or(jiff::Timestamp::MAX));
    let local = utc.checked_add(offset.duration_since(jiff::tz::Offset::UTC)).context(OUT_OF_RANGE)?;
    let shift = clock_text(SignedDuration::from_secs(offset.seconds().abs().into()));
    let sign = if offset.is_negative() { '-' } else { '+' };
    let shift = shift.strip_suffix(":00").unwrap_or(&shift);
    Ok(format!("{} {}{sign}{shift}", local.date(), Value::Time(local.time())).into())
}

/// In ISO 8601, since a month has no fixed length.
pub fn interval(months: i32, days: i32, rest: SignedDuration) -> Value {
    format!("P{months}M{days}DT{}S", rest.as_secs_f64()).into()
}

/// A pandas period, as pandas prints it. `ordinal` counts periods of that frequency from 1970.
pub fn period(ordinal: i64, frequency: &str) -> Result<Value> {
    let day = |days: Option<i64>| {
        let span = Span::new().try_days(days.unwrap_or(i64::MAX)).context(OUT_OF_RANGE)?;
        EPOCH.date().checked_add(span).context(OUT_OF_RANGE)
    };
    let moment = |seconds: i64, unit, format: &str| {
        Ok::<_, Error>(after_1970(ordinal.saturating_mul(seconds), unit)?.strftime(format).to_string())
    };
    let year = |periods_in_a_year: i64| i64::from(EPOCH.year()).saturating_add(ordinal.div_euclid(periods_in_a_year));
    let frequency = frequency.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let (unit, anchor) = frequency.split_once('-').unwrap_or((frequency, "SUN"));
    let text = match unit {
        "Y" | "A" => year(1).to_string(),
        "Q" => format!("{}Q{}", year(4), ordinal.rem_euclid(4) + 1),
        "M" => format!("{}-{:02}", year(12), ordinal.rem_euclid(12) + 1),
        "W" => {
            // Week 0 of those that end on a Sunday ends on 28 December 1969, four days before the epoch.
            let after_sunday =
                ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"].iter().position(|name| *name == anchor);
            let last = ordinal.checked_mul(7).and_then(|days| days.checked_add(after_sunday? as i64 - 4));
            format!("{}/{}", day(last.map(|last| last.saturating_sub(6)))?, day(last)?)
        }
        "B" => {
            // The epoch is a Thursday, three working days after a Monday.
            let since_monday = ordinal.saturating_add(3);
            let weeks = since_monday.div_euclid(5).checked_mul(7);
            day(weeks.and_then(|days| days.checked_add(since_monday.rem_euclid(5) - 3)))?.to_string()
        }
        "D" => day(Some(ordinal))?.to_string(),
        "h" | "H" => moment(3600, TimeUnit::Second, "%F %H:%M")?,
        "min" | "T" => moment(60, TimeUnit::Second, "%F %H:%M")?,
        "s" | "S" => moment(1, TimeUnit::Second, "%F %T")?,
        "ms" | "L" => moment(1, TimeUnit::Millisecond, "%F %T%.3f")?,
        "us" | "U" => moment(1, TimeUnit::Microsecond, "%F %T%.6f")?,
        "ns" | "N" => moment(1, TimeUnit::Nanosecond, "%F %T%.9f")?,
        _ => return Err(Error::new(format!("periods of the frequency `{frequency}` are not supported"))),
    };
    Ok(text.into())
}
