//! `premises`: the number, suffix and flat of an address. They are exact things, and have no typos.

use smallvec::SmallVec;

use super::Comparator;
use crate::link::Role;
use crate::link::clean::address::{self, PREMISES_MARK};
use crate::link::clean::{Reading, is_placeholder};
use crate::link::dictionary::Item;
use crate::link::level::{Level, Outcome};

pub struct Premises;

/// Of two premises as they are cleaned, such as `#40/3`.
pub fn level(a: &str, b: &str) -> Level {
    let [ours, theirs] =
        [a, b].map(|text| text.trim_start_matches(PREMISES_MARK).split('/').collect::<SmallVec<[_; 4]>>());
    let shared = ours.iter().filter(|part| theirs.contains(part)).count();
    let shared = shared.min(theirs.iter().filter(|part| ours.contains(part)).count());
    match (shared == ours.len(), shared == theirs.len()) {
        _ if a == b => Level::Equal,
        (true, true) => Level::Reordered,
        (true, _) | (_, true) => Level::Contained,
        _ if shared > 0 => Level::SharedWord,
        _ => Level::Different,
    }
}

impl Comparator for Premises {
    fn name(&self) -> &'static str {
        "premises"
    }

    fn beliefs(&self) -> &'static str {
        include_str!("../priors/levels/premises.csv")
    }

    fn clean(&self, cell: &str, reading: Reading, folded: &mut String, out: &mut String) {
        address::fold_line(cell, folded);
        if !is_placeholder(folded, reading.role) {
            address::parse(folded).push_premises(out);
        }
    }

    fn compare(&self, a: Item, b: Item, _: Role) -> Outcome {
        Outcome { level: level(a.text(), b.text()), detail: a.chance_with(b) }
    }
}
