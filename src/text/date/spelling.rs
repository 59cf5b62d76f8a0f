//! Dates whose format nobody declared.

use jiff::civil::{Date, DateTime, Time};

use super::{Moment, digits, full_year, take_offset};
use crate::error::{Error, Result};
use crate::text::votes::{Vote, Votes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DayOrder {
    DayFirst,
    MonthFirst,
}

impl DayOrder {
    /// The order that the [`WrittenDate::vote`]s of a column settle.
    pub fn settle(votes: &Votes) -> Result<DayOrder> {
        votes.winner(DayOrder::DayFirst, DayOrder::MonthFirst).ok_or_else(|| match votes.first {
            0 => Error::new("the dates could be day first or month first, and none of them settles it"),
            _ => Error::new("some dates are day first and others month first"),
        })
    }
}

/// English, French, Spanish, German, Portuguese and Italian. Any start of three letters or more names its month.
const MONTH_NAMES: [&str; 12] = [
    "january janvier enero januar janeiro gennaio jänner",
    "february février fevrier febrero februar fevereiro febbraio",
    "march mars marzo märz maerz mrz março marco",
    "april avril abril aprile",
    "may mai mayo maio maggio",
    "june juin junio juni junho giugno",
    "july juillet julio juli julho luglio",
    "august août aout agosto",
    "september septembre septiembre setembro settembre",
    "october octobre octubre oktober outubro ottobre",
    "november novembre noviembre novembro",
    "december décembre decembre diciembre dezember dezembro dicembre",
];

/// A date in one of the usual spellings, before day and month are told apart: `1941-05-17`, `17/05/1941`,
/// `19410517`, `17051941`, `17 mai 1941`, `May 17, 1941`, `17-MAY-41`, each with or without a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WrittenDate {
    pub year: i16,
    /// The century was not written, and is Python's guess: 1969 to 2068.
    pub short_year: bool,
    /// Day and month if read day first. Zero stands for an unknown part, as in `00/00/1941`.
    day: u8,
    month: u8,
    /// Whether the spelling lets day and month change places.
    pub swappable: bool,
    pub time: Option<Time>,
    offset: Option<i32>,
}

/// Reads a text from left to right, noting if asked the format that it follows.
struct Scanner<'a> {
    rest: &'a str,
    format: Option<String>,
}

impl<'a> Scanner<'a> {
    fn take(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|letter| !wanted(letter)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn note(&mut self, pieces: &[&str]) {
        if let Some(format) = &mut self.format {
            format.extend(pieces.iter().copied());
        }
    }

    fn part(&mut self) -> &'a str {
        match self.take(|letter| letter.is_ascii_digit()) {
            "" => self.take(char::is_alphabetic),
            number => number,
        }
    }

    /// What lies between two parts, with the `er` of `1er`, the `th` of `4th` and the `de` of `4 de mayo`.
    fn gap(&mut self) -> &'a str {
        let start = self.rest;
        let filler = ["er ", "st ", "nd ", "rd ", "th ", " de "].iter().find_map(|filler| start.strip_prefix(filler));
        self.rest = filler.unwrap_or(start);
        self.take(|letter| matches!(letter, '/' | '.' | '-' | ' ' | ','));
        &start[..start.len() - self.rest.len()]
    }

    fn date(&mut self, order: DayOrder) -> Option<WrittenDate> {
        let [one, two] = if order == DayOrder::DayFirst { ["%d", "%m"] } else { ["%m", "%d"] };
        let first = self.part();
        if matches!(first.len(), 8 | 14) && first.starts_with(|letter: char| letter.is_ascii_digit()) {
            let plausible = |date: &WrittenDate| (1500..2200).contains(&date.year);
            if let Some(mut date) = WrittenDate::new(&first[..4], &first[4..6], &first[6..8], false).filter(plausible) {
                self.note(&["%Y%m%d"]);
                if first.len() == 14 {
                    self.note(&["%H%M%S"]);
                    date.time = Some(compact_time(&first[8..])?);
                }
                return Some(date);
            }
            self.note(&[one, two, "%Y"]);
            return WrittenDate::new(&first[4..], &first[2..4], &first[..2], true).filter(plausible);
        }
        let (gap, second, next_gap, third) = (self.gap(), self.part(), self.gap(), self.part());
        let named = |part: &str| part.starts_with(char::is_alphabetic);
        let month = |part: &str| {
            if !named(part) {
                "%m"
            } else if part.chars().count() == 3 {
                "%b"
            } else {
                "%B"
            }
        };
        let year = if third.len() == 2 { "%y" } else { "%Y" };
        if !(named(first) || named(second) || gap == next_gap && matches!(gap.trim(), "/" | "." | "-" | "")) {
            None
        } else if named(first) {
            self.note(&[month(first), gap, "%d", next_gap, year]);
            WrittenDate::new(third, first, second, false)
        } else if first.len() == 4 {
            self.note(&["%Y", gap, month(second), next_gap, "%d"]);
            WrittenDate::new(first, second, third, false)
        } else {
            let [one, two] = if named(second) { ["%d", month(second)] } else { [one, two] };
            self.note(&[one, gap, two, next_gap, year]);
            WrittenDate::new(third, second, first, !named(second))
        }
    }

    fn skip(&mut self, start: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(start) else { return false };
        self.rest = rest;
        self.note(&[start]);
        true
    }

    fn time(&mut self) -> Option<Time> {
        let twelve_hours = self.rest.ends_with(['m', 'M']);
        let hour = self.part();
        if hour.len() == 6 {
            self.note(&["%H%M%S"]);
            return compact_time(hour);
        }
        self.note(&[if twelve_hours { "%I" } else { "%H" }]);
        let mut field = |before: &str, directive: &str| {
            self.skip(before).then(|| {
                self.note(&[directive]);
                self.take(|letter| letter.is_ascii_digit())
            })
        };
        let (minute, second) = (field(":", "%M")?, field(":", "%S").unwrap_or("0"));
        let fraction = field(".", "%f").map_or(Some(0), |fraction| {
            let kept = &fraction[..fraction.len().min(9)];
            Some(digits(kept.as_bytes())? * 10_i32.pow(9 - kept.len() as u32))
        })?;
        let mut hour = small(hour)?;
        if twelve_hours {
            self.skip(" ");
            self.note(&["%p"]);
            let half = self.part();
            let half = ["am", "pm"].iter().position(|known| half.eq_ignore_ascii_case(known)).filter(|_| hour <= 12)?;
            hour = hour % 12 + 12 * half as u8;
        }
        Time::new(hour as i8, small(minute)? as i8, small(second)? as i8, fraction).ok()
    }

    fn all(&mut self, order: DayOrder) -> Option<WrittenDate> {
        let mut date = self.date(order)?;
        if self.skip("T") || self.skip(" ") {
            date.time = Some(self.time()?);
            if !self.rest.is_empty() {
                self.skip(" ");
                let named = matches!(self.rest, "UTC" | "GMT");
                self.note(&[if named { "%Z" } else { "%z" }]);
                let (offset, rest) = if named { (0, &[][..]) } else { take_offset(self.rest.as_bytes())? };
                date.offset = Some(offset);
                return rest.is_empty().then_some(date);
            }
        }
        self.rest.is_empty().then_some(date)
    }
}

fn small(text: &str) -> Option<u8> {
    matches!(text.len(), 1 | 2).then(|| digits(text.as_bytes()))?.map(|number| number as u8)
}

fn compact_time(text: &str) -> Option<Time> {
    let part = |at: usize| small(text.get(at..at + 2)?).map(|number| number as i8);
    Time::new(part(0)?, part(2)?, part(4)?, 0).ok()
}

pub fn month_named(name: &str) -> Option<u8> {
    let name = matches!(name.len(), 3..=12).then(|| name.to_lowercase())?;
    let mut months =
        MONTH_NAMES.iter().zip(1..).filter(|(names, _)| names.split(' ').any(|known| known.starts_with(&name)));
    months.next().filter(|_| months.next().is_none()).map(|(_, month)| month)
}

impl WrittenDate {
    fn new(year: &str, month: &str, day: &str, swappable: bool) -> Option<WrittenDate> {
        let (day, short_year) = (small(day)?, year.len() == 2);
        let written_year = matches!(year.len(), 2 | 4).then(|| digits(year.as_bytes()))??;
        let year = if short_year { full_year(written_year) } else { written_year } as i16;
        let month = small(month).or_else(|| month_named(month))?;
        let fits = day.max(month) <= 31 && (month <= 12 || swappable && day <= 12);
        fits.then_some(WrittenDate { year, short_year, day, month, swappable, time: None, offset: None })
    }

    /// `None` if `text` is in none of the usual spellings. The date may still not exist, like 30 February.
    pub fn scan(text: &str) -> Option<WrittenDate> {
        Scanner { rest: text.trim(), format: None }.all(DayOrder::DayFirst)
    }

    /// The `strptime` format that `text` follows.
    pub fn format_of(text: &str, order: DayOrder) -> Option<String> {
        let mut scanner = Scanner { rest: text.trim(), format: Some(String::new()) };
        scanner.all(order).and(scanner.format)
    }

    /// Year, month and day, unchecked, with zero for an unknown part.
    pub fn parts(&self, order: DayOrder) -> (i16, u8, u8) {
        match self.swappable && order == DayOrder::MonthFirst {
            true => (self.year, self.day, self.month),
            false => (self.year, self.month, self.day),
        }
    }

    /// With 1 for an unknown day or month.
    pub(super) fn with_known_parts(self) -> WrittenDate {
        // An unknown day comes with a known month, and never the reverse, so their places are not in doubt.
        let swappable = self.swappable && self.day != 0;
        WrittenDate { day: self.day.max(1), month: self.month.max(1), swappable, ..self }
    }

    /// The date and time, in UTC if it has an offset, if there is such a day.
    pub fn read(&self, order: DayOrder) -> Option<DateTime> {
        self.read_moment(order).map(Moment::utc)
    }

    /// As [`WrittenDate::read`], keeping the clock time and the offset apart.
    pub fn read_moment(&self, order: DayOrder) -> Option<Moment> {
        let (year, month, day) = self.parts(order);
        let date = Date::new(year, month as i8, day as i8).ok().filter(|_| year >= 1)?;
        Some(Moment { local: date.to_datetime(self.time.unwrap_or_default()), offset: self.offset })
    }

    /// What this date says about the order of its column.
    pub fn vote(&self) -> Vote {
        match (self.day, self.month) {
            _ if !self.swappable || self.day == self.month => Vote::Indifferent,
            (13.., _) => Vote::First,
            (_, 13..) => Vote::Second,
            _ => Vote::Ambiguous,
        }
    }
}
