//! `age`: an age against a birth date or year. Each value becomes the time of birth that it implies.

use std::borrow::Cow;

use super::number::{self, value};
use super::{Comparator, Facet};
use crate::link::Role;
use crate::link::clean::quantity::{read_date, read_number};
use crate::link::clean::{NEXT_COLUMN, Reading, Spelling};
use crate::link::dictionary::{Entry, Item};
use crate::link::level::{Level, Outcome};

pub const OLDEST: f64 = 125.0;
/// Stands for the year of two ages that were noted together, whenever that was.
const ANY_YEAR: u32 = 2000;
/// An age leaves the birth uncertain by half a year each way, and clerks round it.
const FITS_WITHIN: f64 = 0.75;
const SPAN: f64 = 4.0;

pub struct Age;

/// In years. What is not known of a date is taken to be its middle.
pub fn time_of(cell: &str, spelling: Spelling) -> Option<f64> {
    let (year, month, day) = read_date(cell, spelling)?;
    let days = if day == 0 { 15.0 } else { f64::from(day) };
    let months = if month == 0 { 6.0 } else { f64::from(month - 1) + days / 31.0 };
    Some(f64::from(year) + months / 12.0)
}

fn time_of_birth(cell: &str, reading: Reading) -> Option<f64> {
    let (first, date) = cell.split_once(NEXT_COLUMN).unwrap_or((cell, ""));
    let Some(age) = read_number(first, Spelling::default()).filter(|age| (0.0..=OLDEST).contains(age)) else {
        return time_of(cell, reading.spelling);
    };
    let noted = match cell.contains(NEXT_COLUMN) {
        true => time_of(date, reading.spelling)?,
        false => f64::from(reading.noted_in.unwrap_or(ANY_YEAR)) + 0.5,
    };
    Some(noted - age.floor() - 0.5)
}

impl Comparator for Age {
    fn name(&self) -> &'static str {
        "age"
    }

    fn beliefs(&self) -> &'static str {
        include_str!("../priors/levels/age.csv")
    }

    fn spelling(&self, cells: &[Cow<str>]) -> Spelling {
        Spelling::of_dates(cells)
    }

    fn clean(&self, cell: &str, reading: Reading, _: &mut String, out: &mut String) {
        number::push(time_of_birth(cell, reading).map(|time| (10.0 * time).round() / 10.0), out);
    }

    fn entry(&self, cleaned: &str, _: Role) -> Entry {
        number::entry(cleaned)
    }

    fn compare(&self, a: Item, b: Item, _: Role) -> Outcome {
        let level = match (value(a) - value(b)).abs() - FITS_WITHIN {
            ..=0.0 => Level::AgeFits,
            ..=1.0 => Level::One,
            ..=2.0 => Level::Two,
            ..=5.0 => Level::Five,
            ..=8.0 => Level::Eight,
            ..=12.0 => Level::Twelve,
            _ => Level::Different,
        };
        Outcome { level, detail: 0.0 }
    }

    fn compare_equal(&self, _: Item) -> Outcome {
        Outcome { level: Level::AgeFits, detail: 0.0 }
    }

    fn facets(&self, _: Role) -> &'static [Facet] {
        &[Facet::Span, Facet::ShiftedSpan]
    }

    fn facet(&self, facet: Facet, item: Item) -> Option<u64> {
        Some(facet.of_position(value(item) / SPAN))
    }
}
