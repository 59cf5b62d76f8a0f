//! `address`: a whole address as one field. The street may have typos, and the premises may not.

use super::align::Alignment;
use super::facet::term;
use super::letters::{SharedPairs, by_length, one_edit, same_digits};
use super::{Comparator, Facet, premises, words};
use crate::link::Role;
use crate::link::clean::address::{self, PREMISES_MARK};
use crate::link::clean::{self, Reading, has_digit, is_placeholder};
use crate::link::dictionary::Item;
use crate::link::level::{Level, Outcome};

pub struct Address;

/// The premises and the street of a cleaned address. Either may be empty.
fn split(text: &str) -> (&str, &str) {
    if text.starts_with(PREMISES_MARK) { text.split_once(' ').unwrap_or((text, "")) } else { ("", text) }
}

/// A street's name tells it from others. Its kind is often left out or misspelt.
fn street_level(a: &str, b: &str) -> Level {
    if a == b || one_edit(a, b) && same_digits(a, b) && !a.is_empty() && !b.is_empty() {
        return if a == b { Level::Equal } else { Level::Typo };
    }
    let alignment = Alignment::of(a, b, Role::Address);
    match alignment.telling() {
        0 => words::by_letters(a, b, false)
            .filter(|&level| level == Level::Far || same_digits(a, b))
            .unwrap_or(Level::Different),
        _ if alignment.leaves_telling_words_on_both_sides() => Level::SharedWord,
        _ => Level::Aligned,
    }
}

fn level(a: Item, b: Item) -> Level {
    if !SharedPairs::of(a, b).may_be_near() {
        return Level::Different;
    }
    let [(our_premises, our_street), (their_premises, their_street)] = by_length(a, b).map(|item| split(item.text()));
    let street = street_level(our_street, their_street);
    let lacks_premises = our_premises.is_empty() != their_premises.is_empty();
    match premises::level(our_premises, their_premises) {
        _ if !street.agrees() => street,
        Level::Equal => street,
        Level::Contained => Level::Contained,
        _ if lacks_premises => Level::Contained,
        _ => Level::OtherNumber,
    }
}

impl Comparator for Address {
    fn name(&self) -> &'static str {
        "address"
    }

    fn beliefs(&self) -> &'static str {
        include_str!("../priors/levels/address.csv")
    }

    fn clean(&self, cell: &str, reading: Reading, folded: &mut String, out: &mut String) {
        address::fold_line(cell, folded);
        if !is_placeholder(folded, reading.role) {
            let address = address::parse(folded);
            address.push_premises(out);
            address.push_street(out);
        }
    }

    fn compare(&self, a: Item, b: Item, _: Role) -> Outcome {
        Outcome { level: level(a, b), detail: a.chance_with(b) }
    }

    fn facets(&self, _: Role) -> &'static [Facet] {
        &[Facet::Whole, Facet::Head, Facet::LongestWord]
    }

    fn facet(&self, facet: Facet, item: Item) -> Option<u64> {
        Some(facet.of_text(item.text(), 6))
    }

    fn terms(&self, item: Item, _: Role, out: &mut Vec<u32>) {
        out.extend(clean::words(item.text()).filter(|word| word.len() > 3 && !has_digit(word)).map(term));
    }
}
