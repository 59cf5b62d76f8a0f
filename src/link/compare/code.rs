//! `code`: mistyped characters and a common start, in postcodes, mailboxes, phones and identifiers.

use super::letters::{PAIRS_PER_SLIP, SharedPairs, by_length, common_start, one_edit};
use super::{Comparator, Facet, renamed};
use crate::link::Role;
use crate::link::dictionary::Item;
use crate::link::level::{Level, Outcome};
use crate::text::similarity::levenshtein;

/// In a shorter code, a slip or a missing end leaves too little to go by.
const SHORTEST_WITH_A_SLIP: usize = 3;
const SHORTEST_WITH_TWO_SLIPS: usize = 6;
const SHORTEST_FOUND_INSIDE: usize = 5;
/// A long code may have one more slip for each this many characters.
const CHARACTERS_PER_SLIP: usize = 20;
/// The share of a code that must be common to make the same start.
const SAME_START: f64 = 0.4;

pub struct Code;

impl Comparator for Code {
    fn name(&self) -> &'static str {
        "code"
    }

    fn beliefs(&self) -> &'static str {
        include_str!("../priors/levels/code.csv")
    }

    fn compare(&self, a: Item, b: Item, role: Role) -> Outcome {
        let level = if renamed::are_one_place(a, b, role) { Level::Renamed } else { level(a, b, role) };
        Outcome { level, detail: a.chance_with(b) }
    }

    fn facets(&self, _: Role) -> &'static [Facet] {
        &[Facet::Whole, Facet::Head, Facet::Tail]
    }

    fn facet(&self, facet: Facet, item: Item) -> Option<u64> {
        Some(facet.of_text(item.text(), (item.text().len() / 2).clamp(2, 7)))
    }
}

fn level(a: Item, b: Item, role: Role) -> Level {
    let SharedPairs { shared, fewest } = SharedPairs::of(a, b);
    if shared == 0 && fewest > PAIRS_PER_SLIP {
        return Level::Different;
    }
    let [short, long] = by_length(a, b).map(Item::text);
    let start = common_start(short, long);
    let slips = 2 + short.len() / CHARACTERS_PER_SLIP;
    let letters = |code| str::bytes(code).filter(|byte| !byte.is_ascii_digit());
    let is_inside = start == short.len() || short.len() >= SHORTEST_FOUND_INSIDE && long.contains(short);
    let may_be_close = short.len() >= SHORTEST_WITH_TWO_SLIPS && shared + PAIRS_PER_SLIP * slips as u32 >= fewest;
    if role == Role::Email && letters(short).eq(letters(long)) {
        // Namesakes are given one mailbox with different numbers.
        Level::OtherNumber
    } else if long.len() >= SHORTEST_WITH_A_SLIP && one_edit(short, long) {
        Level::Typo
    } else if short.len() >= SHORTEST_WITH_A_SLIP && is_inside {
        Level::Contained
    } else if may_be_close && levenshtein(short, long) <= slips {
        Level::Close
    } else if start >= 2 && start as f64 >= SAME_START * short.len() as f64 {
        Level::SameStart
    } else {
        Level::Different
    }
}
