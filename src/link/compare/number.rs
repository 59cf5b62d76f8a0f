//! `number`: by difference, as suits a year or a count.

use std::borrow::Cow;
use std::fmt::Write;

use super::{Comparator, Facet};
use crate::link::clean::quantity::read_number;
use crate::link::clean::{Reading, Spelling, year_in_title};
use crate::link::dictionary::{Entry, Item};
use crate::link::level::{Level, Outcome};
use crate::link::{Role, hash};

const SPAN: f64 = 4.0;

pub struct Number;

/// For the comparators whose digest is a number.
pub fn entry(cleaned: &str) -> Entry {
    Entry::new(hash::of_letters(cleaned), cleaned.parse().map_or(0, f64::to_bits))
}

pub fn value(item: Item) -> f64 {
    f64::from_bits(item.entry().digest)
}

pub fn push(number: Option<f64>, out: &mut String) {
    number.into_iter().for_each(|number| _ = write!(out, "{number}"));
}

/// A year that was cut out of a sentence, such as `(1996).`, is not negative.
pub fn without_brackets(cell: &str) -> &str {
    cell.trim_start_matches(['(', '[']).trim_end_matches([')', ']', '.', ',', ';'])
}

impl Comparator for Number {
    fn name(&self) -> &'static str {
        "number"
    }

    fn beliefs(&self) -> &'static str {
        include_str!("../priors/levels/number.csv")
    }

    fn spelling(&self, cells: &[Cow<str>]) -> Spelling {
        Spelling::of_numbers(cells)
    }

    fn clean(&self, cell: &str, reading: Reading, _: &mut String, out: &mut String) {
        push(read_number(year_in_title(cell).map_or(without_brackets(cell), |(_, year)| year), reading.spelling), out);
    }

    fn entry(&self, cleaned: &str, _: Role) -> Entry {
        entry(cleaned)
    }

    fn compare(&self, a: Item, b: Item, _: Role) -> Outcome {
        let level = match (value(a) - value(b)).abs() {
            ..=1.0 => Level::One,
            ..=2.0 => Level::Two,
            ..=5.0 => Level::Five,
            ..=8.0 => Level::Eight,
            ..=12.0 => Level::Twelve,
            _ => Level::Different,
        };
        Outcome { level, detail: a.chance_with(b) }
    }

    fn facets(&self, _: Role) -> &'static [Facet] {
        &[Facet::Whole, Facet::Span, Facet::ShiftedSpan]
    }

    fn facet(&self, facet: Facet, item: Item) -> Option<u64> {
        Some(facet.of_position(value(item) / SPAN))
    }
}
