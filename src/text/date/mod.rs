//! Reading and writing dates: in a declared format, or in whatever spelling a column uses.

mod clock;
mod format;
mod reader;
mod spelling;
mod strptime;

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};

pub use clock::{clock_text, read_clock};
pub use format::DateFormat;
pub use reader::{DateReader, DateSpelling, SERIAL_EPOCH, serial_days, serial_duration};
pub use spelling::{DayOrder, WrittenDate, month_named};

pub const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

/// A date and time as it was written, with its offset from UTC in seconds if it had one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub local: DateTime,
    pub offset: Option<i32>,
}

impl Moment {
    #[inline]
    pub fn utc(self) -> DateTime {
        self.offset.map_or(self.local, |offset| self.local.saturating_sub(SignedDuration::from_secs(offset.into())))
    }
}

impl From<DateTime> for Moment {
    fn from(local: DateTime) -> Moment {
        Moment { local, offset: None }
    }
}

/// The date and time in UTC.
pub fn now() -> DateTime {
    jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::now())
}

/// Whole seconds since 1970.
pub fn epoch_seconds(moment: DateTime) -> i64 {
    let elapsed = moment.duration_since(EPOCH);
    elapsed.as_secs() - i64::from(elapsed.subsec_nanos() < 0)
}

/// The moment that many seconds after 1970, within the years 1 to 9999.
pub fn from_epoch_seconds(seconds: i64) -> Option<DateTime> {
    EPOCH.checked_add(SignedDuration::from_secs(seconds)).ok().filter(|moment| moment.year() >= 1)
}

/// A date that starts with its year and a hyphen, and so has one reading.
pub fn iso_date(text: &str) -> Option<DateTime> {
    DateReader::ISO.read(text).map(Moment::utc)
}

/// The number that a short run of ASCII digits spells.
#[inline]
fn digits(bytes: &[u8]) -> Option<i32> {
    bytes.iter().try_fold(0, |total, byte| byte.is_ascii_digit().then(|| total * 10 + i32::from(byte - b'0')))
}

/// `Z`, `+01`, `+0100` or `+01:00` at the start of `text`: its seconds, and what follows it.
fn take_offset(text: &[u8]) -> Option<(i32, &[u8])> {
    let (sign, rest) = match text.split_first()? {
        (b'Z' | b'z', rest) => return Some((0, rest)),
        (b'+', rest) => (1, rest),
        (b'-', rest) => (-1, rest),
        _ => return None,
    };
    let (hours, rest) = rest.split_at_checked(2)?;
    let minutes = rest.strip_prefix(b":").unwrap_or(rest).split_at_checked(2);
    let (minutes, rest) = minutes.and_then(|(minutes, rest)| Some((digits(minutes)?, rest))).unwrap_or((0, rest));
    let hours = digits(hours).filter(|hours| *hours < 24 && minutes < 60)?;
    Some((sign * (hours * 3600 + minutes * 60), rest))
}

/// Python's reading of a two-digit year.
fn full_year(year: i32) -> i32 {
    year + if year < 69 { 2000 } else { 1900 }
}
