//! The one way to read a date whose format nobody declared. Each caller lists the spellings that it accepts.

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};

use super::{DayOrder, Moment, WrittenDate, from_epoch_seconds};
use crate::text::votes::Vote;

/// Spreadsheets count days from here. Excel's own count is one lower before March 1900.
pub const SERIAL_EPOCH: DateTime = date(1899, 12, 30).at(0, 0, 0, 0);
const MILLISECONDS_IN_A_DAY: f64 = 86_400_000.0;
/// As serials these would be in 1904 or 1905, and they are more likely years.
const LIKELY_YEARS: std::ops::RangeInclusive<i64> = 1800..=2100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateSpelling {
    /// The year and a hyphen first, which has one reading.
    Iso,
    /// Any spelling that [`WrittenDate`] knows, with a year of four digits.
    Written,
    /// The same with a year of two digits, which is taken to be from 1969 to 2068.
    ShortYear,
    /// `2024`, `2024-02`, `02/2024` or `00/02/2024`, as the first day of that year or month.
    Partial,
    /// A spreadsheet's count of days, or a Unix time in seconds, milliseconds or microseconds.
    Serial,
}

#[derive(Clone, Copy, Debug)]
pub struct DateReader {
    spellings: &'static [DateSpelling],
    order: DayOrder,
}

impl DateReader {
    pub const ISO: DateReader = DateReader::new(&[DateSpelling::Iso]);
    pub const WRITTEN: DateReader = DateReader::new(&[DateSpelling::Written]);

    /// Reads the day first, unless told otherwise.
    pub const fn new(spellings: &'static [DateSpelling]) -> DateReader {
        DateReader { spellings, order: DayOrder::DayFirst }
    }

    pub const fn with_order(self, order: DayOrder) -> DateReader {
        DateReader { order, ..self }
    }

    /// `None` if `text` is in none of the spellings, or there is no such day.
    pub fn read(&self, text: &str) -> Option<Moment> {
        let text = text.trim();
        match self.scan(text) {
            Some(written) if self.accepts(DateSpelling::Partial) => written.with_known_parts().read_moment(self.order),
            Some(written) => written.read_moment(self.order),
            None => self.spellings.iter().find_map(|spelling| match spelling {
                DateSpelling::Partial => year_and_month(text),
                DateSpelling::Serial => serial(text),
                _ => None,
            }),
        }
    }

    /// What `text` says about the order of day and month in its column.
    pub fn vote(&self, text: &str) -> Vote {
        self.scan(text).map_or(Vote::Indifferent, |written| written.vote())
    }

    fn accepts(&self, spelling: DateSpelling) -> bool {
        self.spellings.contains(&spelling)
    }

    fn scan(&self, text: &str) -> Option<WrittenDate> {
        let written = WrittenDate::scan(text)?;
        let spelling = if written.short_year { DateSpelling::ShortYear } else { DateSpelling::Written };
        let is_iso = self.accepts(DateSpelling::Iso) && text.get(4..5) == Some("-");
        (is_iso || self.accepts(spelling)).then_some(written)
    }
}

/// A count of days with a fraction, to the millisecond, which is all that a spreadsheet's float can hold.
pub fn serial_duration(days: f64) -> SignedDuration {
    SignedDuration::from_millis((days * MILLISECONDS_IN_A_DAY).round() as i64)
}

/// The other way round.
pub fn serial_days(duration: SignedDuration) -> f64 {
    duration.as_millis_f64() / MILLISECONDS_IN_A_DAY
}

fn year_and_month(text: &str) -> Option<Moment> {
    let (first, second) = text.split_once(['-', '/']).unwrap_or((text, "1"));
    let (year, month) = if first.len() == 4 { (first, second) } else { (second, first) };
    let year = year.parse().ok().filter(|year| LIKELY_YEARS.contains(&i64::from(*year)))?;
    DateTime::new(year, month.parse().ok()?, 1, 0, 0, 0, 0).ok().map(Moment::from)
}

fn serial(text: &str) -> Option<Moment> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let number: i64 = whole.parse().ok()?;
    let unix = |seconds| Some(Moment { local: from_epoch_seconds(seconds)?, offset: Some(0) });
    // Six digits, such as `170541`, would be in the 24th century.
    match whole.len() {
        _ if number == 0 || LIKELY_YEARS.contains(&number) => None,
        1..=5 => {
            let elapsed = serial_duration(text.parse().ok()?).round(jiff::Unit::Second).ok()?;
            SERIAL_EPOCH.checked_add(elapsed).ok().map(Moment::from)
        }
        9..=10 => unix(number),
        11..=13 => unix(number / 1000),
        14..=16 => unix(number / 1_000_000),
        _ => None,
    }
}
