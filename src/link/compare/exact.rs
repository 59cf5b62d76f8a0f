//! `exact`: equal or not.

use std::borrow::Cow;

use super::Comparator;
use crate::link::Role;
use crate::link::clean::Spelling;
use crate::link::dictionary::Item;
use crate::link::level::{Level, Outcome};

pub struct Exact;

impl Comparator for Exact {
    fn name(&self) -> &'static str {
        "exact"
    }

    fn beliefs(&self) -> &'static str {
        ""
    }

    fn spelling(&self, cells: &[Cow<str>]) -> Spelling {
        Spelling::of_sexes(cells)
    }

    fn compare(&self, _: Item, _: Item, _: Role) -> Outcome {
        Outcome { level: Level::Different, detail: 0.0 }
    }
}
