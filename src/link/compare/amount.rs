//! `amount`: by ratio. The sign counts, since a refund is not the payment that it refunds.

use std::borrow::Cow;

use super::letters::one_edit;
use super::number::{self, value};
use super::{Comparator, Facet};
use crate::link::Role;
use crate::link::clean::quantity::read_number;
use crate::link::clean::{Reading, Spelling};
use crate::link::dictionary::{Entry, Item};
use crate::link::level::{Level, Outcome};

/// In fewer characters, any two amounts are nearly one slip apart.
const SHORTEST_WITH_A_SLIP: usize = 5;
/// The amounts of a span are within about this share of each other.
const SPAN: f64 = 0.06;

pub struct Amount;

impl Comparator for Amount {
    fn name(&self) -> &'static str {
        "amount"
    }

    fn beliefs(&self) -> &'static str {
        include_str!("../priors/levels/amount.csv")
    }

    fn spelling(&self, cells: &[Cow<str>]) -> Spelling {
        Spelling::of_numbers(cells)
    }

    fn clean(&self, cell: &str, reading: Reading, _: &mut String, out: &mut String) {
        number::push(read_number(cell, reading.spelling), out);
    }

    fn entry(&self, cleaned: &str, _: Role) -> Entry {
        number::entry(cleaned)
    }

    fn compare(&self, a: Item, b: Item, _: Role) -> Outcome {
        let [x, y] = [a, b].map(value);
        let is_long = a.text().len().min(b.text().len()) >= SHORTEST_WITH_A_SLIP;
        let level = match (x - y).abs() / x.abs().max(y.abs()) {
            _ if x == -y => Level::Opposite,
            _ if x * y < 0.0 => Level::Different,
            ..=0.001 => Level::Thousandth,
            ..=0.01 => Level::Hundredth,
            ..=0.03 => Level::ThreeHundredths,
            ..=0.1 => Level::Tenth,
            _ if is_long && one_edit(a.text(), b.text()) => Level::Typo,
            ..=0.3 => Level::Third,
            _ => Level::Different,
        };
        Outcome { level, detail: a.chance_with(b) }
    }

    fn facets(&self, _: Role) -> &'static [Facet] {
        &[Facet::Whole, Facet::Span, Facet::ShiftedSpan]
    }

    fn facet(&self, facet: Facet, item: Item) -> Option<u64> {
        Some(facet.of_position(value(item).abs().ln() / SPAN))
    }
}
