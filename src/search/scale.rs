//! Numbers and dates as keys that sort as they do.

use jiff::civil::{DateTime, Time};
use jiff::tz::Offset;
use tantivy::{f64_to_u64, i64_to_u64};

use super::analysis::unsupported;
use crate::error::Result;
use crate::table::{Cell, Value};
use crate::text::date::DateFormat;

pub const DEFAULT_DATE_FORMAT: &str = "strict_date_optional_time||epoch_millis";
const DAY: i64 = 86_400_000;

#[derive(Clone)]
pub enum Scale {
    /// Of that many bits.
    Integer(u32),
    Float,
    Double,
    Date(Vec<Spelling>),
}

#[derive(Clone)]
pub enum Spelling {
    Iso,
    /// Units since 1970, each of that many milliseconds.
    Epoch(i64),
    Pattern(DateFormat),
}

impl Scale {
    /// `formats` are Elasticsearch's, between `||`.
    pub fn date(formats: &str) -> Result<Scale> {
        formats.split("||").map(Spelling::read).collect::<Result<_>>().map(Scale::Date)
    }

    pub fn name(&self) -> &'static str {
        match self {
            Scale::Integer(_) => "whole number of the field's size",
            Scale::Float | Scale::Double => "number",
            Scale::Date(_) => "date in the field's format",
        }
    }

    /// The key under which a cell is indexed. A whole number's decimals are dropped.
    pub fn key(&self, cell: Cell) -> Option<u64> {
        let Scale::Integer(bits) = self else { return self.keys(cell).map(|(first, _)| first) };
        let whole = match integer(cell) {
            Some(whole) => whole,
            None => float(cell).filter(|number| number.abs() < i64::MAX as f64)? as i64,
        };
        matches!(whole >> (bits - 1), 0 | -1).then(|| i64_to_u64(whole))
    }

    /// The first and last keys that a searched value covers: a whole day for a date, and none for 1.5 among integers.
    pub fn keys(&self, cell: Cell) -> Option<(u64, u64)> {
        let point = |key| (key, key);
        match self {
            Scale::Integer(_) => integer(cell).map(|whole| point(i64_to_u64(whole))).or_else(|| {
                float(cell).map(|number| (i64_to_u64(number.ceil() as i64), i64_to_u64(number.floor() as i64)))
            }),
            Scale::Float => float(cell).map(|number| point(f64_to_u64(f64::from(number as f32)))),
            Scale::Double => float(cell).map(|number| point(f64_to_u64(number))),
            Scale::Date(spellings) => {
                let (start, length) = match cell {
                    Cell::Other(Value::Date(date)) => (milliseconds(date.to_datetime(Time::midnight()))?, DAY),
                    Cell::Other(Value::DateTime(moment)) => (milliseconds(*moment)?, 1),
                    _ => spellings.iter().find_map(|spelling| spelling.period(&cell.to_text()))?,
                };
                Some((i64_to_u64(start), i64_to_u64(start.saturating_add(length - 1))))
            }
        }
    }
}

fn integer(cell: Cell) -> Option<i64> {
    match cell {
        Cell::Other(Value::Int(whole)) => Some(*whole),
        _ => cell.to_text().trim().parse().ok(),
    }
}

fn float(cell: Cell) -> Option<f64> {
    let number = match cell {
        Cell::Other(Value::Float(number)) => *number,
        _ => cell.to_text().trim().parse().ok()?,
    };
    number.is_finite().then_some(number)
}

fn milliseconds(moment: DateTime) -> Option<i64> {
    Offset::UTC.to_timestamp(moment).ok().map(|instant| instant.as_millisecond())
}

impl Spelling {
    fn read(format: &str) -> Result<Spelling> {
        let mut rest = match format.trim().trim_start_matches("strict_") {
            "date_optional_time" | "date_time" | "date_time_no_millis" | "date_hour_minute_second" => {
                return Ok(Spelling::Iso);
            }
            "epoch_millis" => return Ok(Spelling::Epoch(1)),
            "epoch_second" => return Ok(Spelling::Epoch(1000)),
            "basic_date" => "yyyyMMdd",
            "date" | "year_month_day" => "yyyy-MM-dd",
            "year_month" => "yyyy-MM",
            "year" => "yyyy",
            pattern => pattern,
        };
        let mut python = String::new();
        while let Some(letter) = rest.chars().next() {
            let (run, after) = rest.split_at(rest.len() - rest.trim_start_matches(letter).len());
            rest = after;
            python.push_str(match run {
                "yyyy" | "uuuu" | "YYYY" => "%Y",
                "MM" | "M" => "%m",
                "dd" | "d" => "%d",
                "HH" | "H" => "%H",
                "mm" => "%M",
                "ss" => "%S",
                "SSS" => "%f",
                "'" if let Some((quoted, after)) = rest.split_once('\'') => {
                    rest = after;
                    quoted
                }
                _ if letter.is_alphabetic() || letter == '%' => return Err(unsupported("date format", format, &[])),
                _ => run,
            });
        }
        DateFormat::new(&python).map(Spelling::Pattern)
    }

    /// When the written moment starts, and how long it lasts, in milliseconds.
    fn period(&self, text: &str) -> Option<(i64, i64)> {
        match self {
            Spelling::Epoch(unit) => Some((text.parse::<i64>().ok()?.checked_mul(*unit)?, *unit)),
            Spelling::Pattern(format) => {
                let units = [("%f", 1), ("%S", 1000), ("%M", 60_000), ("%H", 3_600_000)];
                let finest = units.iter().find(|(field, _)| format.as_str().contains(field));
                Some((milliseconds(format.parse(text)?)?, finest.map_or(DAY, |(_, length)| *length)))
            }
            Spelling::Iso => match (text.len(), text.as_bytes().get(4), text.as_bytes().get(10)) {
                (4, ..) => self.period(&format!("{text}-01-01")),
                (7, Some(b'-'), _) => self.period(&format!("{text}-01")),
                (10, Some(b'-'), _) => Some((milliseconds(text.parse().ok()?)?, DAY)),
                (_, Some(b'-'), Some(b'T')) => {
                    let zoned = text.parse::<jiff::Timestamp>().map(|instant| instant.as_millisecond());
                    let start = zoned.ok().or_else(|| milliseconds(text.parse().ok()?))?;
                    Some((start, if text.contains('.') { 1 } else { 1000 }))
                }
                _ => None,
            },
        }
    }
}
