//! `date`: slips, a swapped day and month, unknown parts, and the distance in days.

use std::borrow::Cow;

use super::{Comparator, Facet};
use crate::link::clean::quantity::{day_number, read_date};
use crate::link::clean::{Reading, Spelling};
use crate::link::dictionary::{Entry, Item};
use crate::link::level::{Level, Outcome};
use crate::link::{Role, hash};

/// A year below this one was written without its century.
const FIRST_WHOLE_YEAR: u32 = 200;
const DAYS_IN_A_SPAN: f64 = 14.0;

pub struct Date;

impl Comparator for Date {
    fn name(&self) -> &'static str {
        "date"
    }

    fn beliefs(&self) -> &'static str {
        include_str!("../priors/levels/date.csv")
    }

    fn spelling(&self, cells: &[Cow<str>]) -> Spelling {
        Spelling::of_dates(cells)
    }

    fn clean(&self, cell: &str, reading: Reading, _: &mut String, out: &mut String) {
        if let Some((year, month, day)) = read_date(cell, reading.spelling) {
            out.push_str(itoa::Buffer::new().format(year * 10_000 + month * 100 + day));
        }
    }

    fn entry(&self, cleaned: &str, _: Role) -> Entry {
        Entry::new(hash::of_letters(cleaned), cleaned.parse().unwrap_or(0))
    }

    fn compare(&self, a: Item, b: Item, role: Role) -> Outcome {
        Outcome { level: level(parts(a), parts(b), role == Role::BirthDate), detail: a.chance_with(b) }
    }

    fn compare_equal(&self, item: Item) -> Outcome {
        let level = if parts(item).contains(&0) { Level::Partial } else { Level::Equal };
        Outcome { level, detail: item.entry().chance }
    }

    fn facets(&self, role: Role) -> &'static [Facet] {
        match role {
            Role::BirthDate => &[Facet::Whole, Facet::Year, Facet::DayAndMonth],
            _ => &[Facet::Whole, Facet::Span, Facet::ShiftedSpan],
        }
    }

    fn facet(&self, facet: Facet, item: Item) -> Option<u64> {
        let [year, month, day] = parts(item);
        match facet {
            Facet::Year => Some(u64::from(year % 100)),
            Facet::DayAndMonth => (month * day > 0).then(|| (100 * month.min(day) + month.max(day)).into()),
            _ => Some(facet.of_position(f64::from(day_number([year, month, day])) / DAYS_IN_A_SPAN)),
        }
    }
}

/// Year, month and day.
fn parts(item: Item) -> [u32; 3] {
    let date = item.entry().digest as u32;
    [date / 10_000, date / 100 % 100, date % 100]
}

/// One digit changed, or two neighbours swapped.
fn one_slip(a: u32, b: u32) -> bool {
    let [a, b] = [a, b].map(|number| [number / 1000, number / 100 % 10, number / 10 % 10, number % 10]);
    super::letters::one_edit_of(&a, &b)
}

fn level(mut a: [u32; 3], mut b: [u32; 3], is_birth: bool) -> Level {
    if a[0].min(b[0]) < FIRST_WHOLE_YEAR {
        [&mut a, &mut b].into_iter().for_each(|date| date[0] = 2000 + date[0] % 100);
    }
    if a.contains(&0) || b.contains(&0) {
        return match (0..3).all(|at| a[at] == b[at] || a[at].min(b[at]) == 0) {
            true => Level::Partial,
            false if a[0].abs_diff(b[0]) <= 1 && is_birth => Level::TwoYears,
            false => Level::Different,
        };
    }
    let mut differing = (0..3).filter(|&at| a[at] != b[at]);
    let Some(first) = differing.next() else { return Level::Equal };
    let in_one_part = differing.next().is_none();
    let is_a_slip = in_one_part && one_slip(a[first], b[first]);
    let days = day_number(a).abs_diff(day_number(b));
    if a == [b[0], b[2], b[1]] {
        return Level::DayMonthSwapped;
    }
    match (is_birth, days) {
        (true, _) if is_a_slip => Level::Typo,
        // Clerks write the first of January when they know only the year.
        (true, _) if a[0] == b[0] && (a[1..] == [1, 1] || b[1..] == [1, 1]) => Level::Partial,
        (true, _) if in_one_part => Level::OnePart,
        (true, ..=35) => Level::Month,
        (true, ..=366) => Level::Year,
        (true, ..=731) => Level::TwoYears,
        (true, _) => Level::Different,
        (_, ..=1) => Level::OneDay,
        (_, ..=3) => Level::ThreeDays,
        (_, ..=7) => Level::Week,
        (_, ..=14) => Level::Fortnight,
        // Another month on the same day is what recurs.
        _ if is_a_slip && first != 1 => Level::Typo,
        (_, ..=31) => Level::Month,
        (_, ..=92) => Level::Quarter,
        (_, ..=366) => Level::Year,
        _ => Level::Different,
    }
}
