//! Given names and their short forms.

use std::sync::LazyLock;

use foldhash::HashSet;

use crate::link::hash;

struct Nicknames {
    names: HashSet<&'static str>,
    /// The sum of the hashes of each name and short form.
    pairs: HashSet<u64>,
}

fn pair(a: &str, b: &str) -> u64 {
    hash::of_text(a).wrapping_add(hash::of_text(b))
}

static NICKNAMES: LazyLock<Nicknames> = LazyLock::new(|| {
    let lists = [include_str!("words/nicknames_english.txt"), include_str!("words/nicknames_other.txt")];
    let lines = lists.into_iter().flat_map(str::lines).filter(|line| !line.starts_with('#'));
    let named = lines.clone().filter_map(|line| line.split_once(' '));
    Nicknames {
        names: lines.flat_map(|line| line.split(' ')).collect(),
        pairs: named.flat_map(|(name, forms)| forms.split(' ').map(|form| pair(name, form))).collect(),
    }
});

pub fn is_listed(word: &str) -> bool {
    NICKNAMES.names.contains(word)
}

pub fn are_one_name(a: &str, b: &str) -> bool {
    NICKNAMES.pairs.contains(&pair(a, b))
}
