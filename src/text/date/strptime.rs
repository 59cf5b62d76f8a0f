//! Python's `strptime`: each field takes as many digits as it can, and gives one back if the rest then fails.

use jiff::ToSpan;
use jiff::civil::{Date, ISOWeekDate, Time, Weekday};

use super::format::{Item, MONTHS, WEEKDAYS};
use super::{Moment, digits, from_epoch_seconds, full_year, take_offset};

#[derive(Clone, Copy, Default)]
struct Fields {
    year: Option<i32>,
    month: Option<i32>,
    day: Option<i32>,
    hour: i32,
    twelve_hours: bool,
    afternoon: bool,
    minute: i32,
    second: i32,
    microsecond: i32,
    day_of_year: Option<i32>,
    /// The directive (`U`, `W` or `V`) and its value.
    week: Option<(u8, i32)>,
    /// Monday is 0.
    weekday: Option<i32>,
    offset: Option<i32>,
    epoch: Option<i64>,
}

pub(super) fn parse(items: &[Item], text: &str) -> Option<Moment> {
    // Real formats need a handful of retries; the budget stops a run of `%d%d%d…` from taking for ever.
    let mut retries = 200;
    let (fields, rest) = read(items, text.as_bytes(), Fields::default(), &mut retries)?;
    rest.is_empty().then(|| fields.moment())?
}

fn read<'a>(items: &[Item], mut text: &'a [u8], mut fields: Fields, retries: &mut u32) -> Option<(Fields, &'a [u8])> {
    for (at, item) in items.iter().enumerate() {
        let letter = match *item {
            Item::Literal(space) if space.is_ascii_whitespace() => {
                let follows_space =
                    matches!(items[..at].last(), Some(Item::Literal(last)) if last.is_ascii_whitespace());
                let rest = text.trim_ascii_start();
                text = (rest.len() < text.len() || follows_space).then_some(rest)?;
                continue;
            }
            Item::Literal(letter) => {
                text = strip(text, letter.encode_utf8(&mut [0; 4]))?;
                continue;
            }
            Item::Field { letter, .. } => letter,
        };
        let (widths, range) = match letter {
            b'Y' | b'G' => (4..=4, 1..=9999),
            b'y' => (2..=2, 0..=99),
            b'm' | b'I' => (1..=2, 1..=12),
            b'd' | b'e' => (1..=2, 1..=31),
            b'H' => (1..=2, 0..=23),
            b'M' | b'S' => (1..=2, 0..=59),
            b'f' => (1..=6, 0..=999_999),
            b'j' => (1..=3, 1..=366),
            b'U' | b'W' | b'V' => (1..=2, 0..=53),
            b'w' => (1..=1, 0..=6),
            b'u' => (1..=1, 1..=7),
            _ => {
                text = fields.read_word(letter, text)?;
                continue;
            }
        };
        let spaced = text.strip_prefix(b" ").filter(|_| matches!(letter, b'd' | b'e'));
        let (text, widths) = spaced.map_or((text, widths), |text| (text, 1..=1));
        return widths.rev().find_map(|width| {
            let (number, rest) = text.split_at_checked(width)?;
            fields.set(letter, digits(number).filter(|number| range.contains(number))?, width);
            *retries = retries.checked_sub(1)?;
            read(&items[at + 1..], rest, fields, retries)
        });
    }
    Some((fields, text))
}

fn strip<'a>(text: &'a [u8], word: &str) -> Option<&'a [u8]> {
    text.split_at_checked(word.len())
        .filter(|(start, _)| start.eq_ignore_ascii_case(word.as_bytes()))
        .map(|(_, rest)| rest)
}

impl Fields {
    fn set(&mut self, letter: u8, number: i32, width: usize) {
        match letter {
            b'Y' | b'G' => self.year = Some(number),
            b'y' => self.year = Some(full_year(number)),
            b'm' => self.month = Some(number),
            b'd' | b'e' => self.day = Some(number),
            b'H' | b'I' => (self.hour, self.twelve_hours) = (number, letter == b'I'),
            b'M' => self.minute = number,
            b'S' => self.second = number,
            b'f' => self.microsecond = number * 10_i32.pow(6 - width as u32),
            b'j' => self.day_of_year = Some(number),
            b'w' | b'u' => self.weekday = Some((number + 6) % 7),
            _ => self.week = Some((letter, number)),
        }
    }

    fn read_word<'a>(&mut self, letter: u8, text: &'a [u8]) -> Option<&'a [u8]> {
        let one_of = |names: &[&str], short: bool| {
            let mut names = names.iter().map(|name| if short { &name[..3] } else { name }).zip(0..);
            names.find_map(|(name, rank)| Some((rank, strip(text, name)?)))
        };
        let (value, rest) = match letter {
            b'b' | b'h' | b'B' => one_of(&MONTHS, letter != b'B')?,
            b'a' | b'A' => one_of(&WEEKDAYS, letter == b'a')?,
            b'p' => one_of(&["AM", "PM"], false)?,
            b'Z' => one_of(&["UTC", "GMT"], false)?,
            b'z' => take_offset(text)?,
            _ => {
                let sign = usize::from(text.starts_with(b"-"));
                let (number, rest) =
                    text.split_at(sign + text[sign..].iter().take_while(|byte| byte.is_ascii_digit()).count());
                self.epoch = Some(std::str::from_utf8(number).ok()?.parse().ok()?);
                return Some(rest);
            }
        };
        match letter {
            b'a' | b'A' => self.weekday = Some(value),
            b'p' => self.afternoon = value == 1,
            b'Z' => self.offset = self.offset.or(Some(0)),
            b'z' => self.offset = Some(value),
            _ => self.month = Some(value + 1),
        }
        Some(rest)
    }

    fn date(&self) -> Option<Date> {
        let year = self.year.unwrap_or(1900) as i16;
        let new_year = Date::new(year, 1, 1).ok()?;
        let days = match (self.day_of_year, self.week, self.weekday) {
            (Some(day), ..) => day - 1,
            (None, Some((b'V', week)), Some(weekday)) => {
                let weekday = Weekday::from_monday_zero_offset(weekday as i8).ok()?;
                return Some(ISOWeekDate::new(year, week as i8, weekday).ok()?.date());
            }
            (None, Some((letter, week)), Some(weekday)) => {
                let shift = i32::from(letter == b'U');
                let first = (i32::from(new_year.weekday().to_monday_zero_offset()) + shift) % 7;
                let start = if week == 0 { -first } else { (7 - first) % 7 + 7 * (week - 1) };
                start + (weekday + shift) % 7
            }
            _ => return Date::new(year, self.month.unwrap_or(1) as i8, self.day.unwrap_or(1) as i8).ok(),
        };
        new_year.checked_add(days.days()).ok().filter(|date| date.year() >= 1)
    }

    fn moment(&self) -> Option<Moment> {
        if let Some(seconds) = self.epoch {
            return from_epoch_seconds(seconds).map(Moment::from);
        }
        let hour = if self.twelve_hours { self.hour % 12 + 12 * i32::from(self.afternoon) } else { self.hour };
        let time = Time::new(hour as i8, self.minute as i8, self.second as i8, self.microsecond * 1000).ok()?;
        Some(Moment { local: self.date()?.to_datetime(time), offset: self.offset })
    }
}
