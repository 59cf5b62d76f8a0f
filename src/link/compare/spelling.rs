//! `spelling`: whether a rare value is a slip for a common one. Two common values are two things, however near.

use super::letters::{SharedPairs, are_both_usual, by_length, same_digits};
use super::words::Words;
use super::{Comparator, Facet};
use crate::link::Role;
use crate::link::clean::words;
use crate::link::dictionary::Item;
use crate::link::level::{Level, Outcome};
use crate::text::similarity::damerau;

/// In shorter values, that many edits make another value.
const SHORTEST_WITH_ONE_EDIT: usize = 4;
const SHORTEST_WITH_TWO_EDITS: usize = 7;

pub struct Spellings;

fn level(a: Item, b: Item) -> Level {
    let [short, long] = by_length(a, b).map(Item::text);
    if !SharedPairs::of(a, b).may_be_near() || !same_digits(short, long) {
        return Level::Different;
    }
    if short.len() == long.len() && words(short).all(|word| words(long).any(|other| other == word)) {
        return Level::Reordered;
    }
    match damerau(&short.replace(' ', ""), &long.replace(' ', "")) {
        ..=2 if are_both_usual(a, b) => Level::Variant,
        ..=1 if long.len() >= SHORTEST_WITH_ONE_EDIT => Level::Typo,
        2 if long.len() >= SHORTEST_WITH_TWO_EDITS => Level::Close,
        _ => Level::Different,
    }
}

impl Comparator for Spellings {
    fn name(&self) -> &'static str {
        "spelling"
    }

    fn beliefs(&self) -> &'static str {
        include_str!("../priors/levels/spelling.csv")
    }

    fn compare(&self, a: Item, b: Item, _: Role) -> Outcome {
        Outcome { level: level(a, b), detail: a.chance_with(b) }
    }

    fn facets(&self, _: Role) -> &'static [Facet] {
        &[Facet::Whole, Facet::Head, Facet::Tail, Facet::Sound]
    }

    fn facet(&self, facet: Facet, item: Item) -> Option<u64> {
        Words.facet(facet, item)
    }

    /// A value and each of its slips share what is left of them once a letter is dropped.
    fn terms(&self, item: Item, _: Role, out: &mut Vec<u32>) {
        let letters = item.text().replace(' ', "");
        let without = |at: usize| [&letters[..at], letters.get(at + 1..).unwrap_or_default()].concat();
        out.extend((0..=letters.len()).map(|at| super::facet::term(&without(at))));
    }
}
