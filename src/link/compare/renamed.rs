//! Places that have had two names or two codes.

use std::sync::LazyLock;

use crate::link::Role;
use crate::link::clean::{self, Reading};
use crate::link::dictionary::Item;
use crate::link::hash;

/// The sum of the hashes of each two names.
static PAIRS: LazyLock<foldhash::HashSet<u64>> = LazyLock::new(|| {
    let mut folded = String::new();
    let mut cleaned = String::new();
    let mut hash = |name: &str| {
        let role = if name.starts_with(|first: char| first.is_ascii_digit()) { Role::Code } else { Role::Place };
        cleaned.clear();
        clean::text(name, Reading::of(role), &mut folded, &mut cleaned);
        hash::of_letters(&cleaned)
    };
    let lines = include_str!("../../../referential_data/builtin/renamed_places.txt").lines();
    lines.filter_map(|line| line.split_once('=')).map(|(old, new)| hash(old).wrapping_add(hash(new))).collect()
});

#[inline]
pub fn are_one_place(a: Item, b: Item, role: Role) -> bool {
    role.may_be_a_place() && PAIRS.contains(&a.entry().hash.wrapping_add(b.entry().hash))
}
