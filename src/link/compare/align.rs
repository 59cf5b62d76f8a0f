//! Pairs off the words of two values, in any order.

use smallvec::SmallVec;

use super::letters::{consonants, one_edit};
use crate::link::Role;
use crate::link::clean::{has_digit, words};
use crate::link::priors::nicknames;
use crate::link::priors::words::{PARTICLES, STREET_KINDS};
use crate::text::similarity::levenshtein;

type Words<'a> = SmallVec<[&'a str; 8]>;
type Pairs<'a> = SmallVec<[[&'a str; 2]; 4]>;

/// In a shorter word, a slip makes another word.
const SHORTEST_WITH_A_SLIP: usize = 4;
const SHORTEST_SOUNDED: usize = 6;
/// A shorter start of a word is an initial, and a shorter word tells no one apart.
const SHORTEST_WORD: usize = 3;

pub struct Alignment<'a> {
    role: Role,
    pub equal: Pairs<'a>,
    /// By a typo, a short form, a sound or a nickname.
    pub alike: Pairs<'a>,
    pub initials: Pairs<'a>,
    /// The words of each value that found no partner.
    pub left_over: [Words<'a>; 2],
}

fn starts(a: &str, b: &str) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

fn are_alike(a: &str, b: &str, role: Role) -> bool {
    let shorter = a.len().min(b.len());
    let is_a_slip = || a.len().max(b.len()) >= SHORTEST_WITH_A_SLIP && one_edit(a, b);
    let is_a_nickname = || matches!(role, Role::GivenName | Role::FullName) && nicknames::are_one_name(a, b);
    let sounds_alike = || shorter >= SHORTEST_SOUNDED && consonants(a) == consonants(b) && levenshtein(a, b) <= 2;
    is_a_slip() || shorter >= SHORTEST_WORD && starts(a, b) || is_a_nickname() || sounds_alike()
}

impl<'a> Alignment<'a> {
    pub fn of(a: &'a str, b: &'a str, role: Role) -> Alignment<'a> {
        let [mut ours, mut theirs] = [a, b].map(|text| words(text).collect::<Words>());
        let mut pair_off = |go_together: &dyn Fn(&str, &str) -> bool| {
            let mut pairs = Pairs::new();
            ours.retain(|word| {
                let partner = theirs.iter().position(|other| go_together(word, other)).map(|at| theirs.remove(at));
                pairs.extend(partner.map(|partner| [*word, partner]));
                partner.is_none()
            });
            pairs
        };
        let equal = pair_off(&|a, b| a == b);
        let alike = pair_off(&|a, b| !has_digit(a) && are_alike(a, b, role));
        let initials = pair_off(&|a, b| !has_digit(a) && starts(a, b) && a.len().min(b.len()) < SHORTEST_WORD);
        Alignment { role, equal, alike, initials, left_over: [ours, theirs] }
    }

    fn tells(&self, word: &str) -> bool {
        match self.role {
            Role::Address => word.len() >= SHORTEST_WORD && !STREET_KINDS.has(word),
            Role::GivenName => word.len() >= 2 && !has_digit(word),
            _ => word.len() >= SHORTEST_WORD && !has_digit(word) && !PARTICLES.has(word),
        }
    }

    /// How many paired words could tell one thing from another.
    pub fn telling(&self) -> usize {
        self.equal.iter().chain(&self.alike).filter(|pair| pair.iter().all(|word| self.tells(word))).count()
    }

    pub fn paired(&self) -> usize {
        self.equal.len() + self.alike.len() + self.initials.len()
    }

    pub fn leaves_telling_words_on_both_sides(&self) -> bool {
        self.left_over.iter().all(|words| words.iter().any(|word| self.tells(word)))
    }
}
