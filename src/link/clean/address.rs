//! Cuts a postal address into its premises, its street and its postcode, however it is written.

use smallvec::SmallVec;

use super::{NEXT_COLUMN, fold, has_digit, is_digits, push_word, words};
use crate::link::priors::words::{POSTCODES, PREMISES, STREET_ENDINGS, STREET_KINDS, STREET_WORDS};

type Words<'a> = SmallVec<[&'a str; 12]>;

/// Starts the premises in a cleaned address, as in `#40/3 maple st`.
pub const PREMISES_MARK: char = '#';

const SHORTEST_POSTCODE: usize = 4;

#[derive(Default)]
pub struct Address<'a> {
    /// The number of the building.
    house: Option<&'a str>,
    /// Its suffix, floor, flat and door.
    parts: Words<'a>,
    street: Words<'a>,
    postcode: Words<'a>,
}

/// As `fold`, but a column that holds one letter is known for a flat or a suffix, and not for a compass point.
pub fn fold_line(cell: &str, out: &mut String) {
    let is_a_letter = |column: &str| column.trim().len() == 1 && !has_digit(column);
    if !cell.split(NEXT_COLUMN).any(is_a_letter) {
        return fold(cell, out);
    }
    let marked = cell.split(NEXT_COLUMN).flat_map(|column| [if is_a_letter(column) { " flat " } else { " " }, column]);
    fold(&marked.collect::<String>(), out);
}

/// Whether a text has words, which no postcode has.
pub fn is_a_line(folded: &str) -> bool {
    folded.contains(' ') && words(folded).any(|word| word.len() > 3 && !has_digit(word))
}

fn brings_in_a_part(word: &str) -> bool {
    PREMISES.get(word) == Some("part")
}

/// What [`POSTCODES`] says of the shape of these words.
fn postcode_shape(words: &[&str]) -> Option<&'static str> {
    let letters = words.iter().flat_map(|word| word.bytes());
    let shape: SmallVec<[u8; 16]> = letters.map(|byte| if byte.is_ascii_digit() { b'9' } else { b'a' }).collect();
    POSTCODES.get(str::from_utf8(&shape).ok()?)
}

pub fn is_postcode(folded: &str) -> bool {
    postcode_shape(&[&folded.replace(' ', "")]) == Some("")
}

/// The last words that have the shape of a postcode, and that are not needed for the number of the house.
fn find_postcode(words: &[&str]) -> Option<std::ops::Range<usize>> {
    let numbers_a_house = |at: usize| has_digit(words[at]) && (at == 0 || !brings_in_a_part(words[at - 1]));
    let is_postcode = |range: &std::ops::Range<usize>| {
        let own = &words[range.clone()];
        let has_a_house = || (0..words.len()).any(|at| !range.contains(&at) && numbers_a_house(at));
        // In two words, only the first of a ZIP+4 is all digits, and the second of any other is short.
        let is_cut_rightly = match own {
            [first, second] if is_digits(first) && is_digits(second) => first.len() == 5,
            [first, second] => has_digit(first) && (2..=3).contains(&second.len()) && !STREET_KINDS.has(second),
            _ => true,
        };
        match postcode_shape(own).filter(|_| is_cut_rightly) {
            Some("house") => range.start > 0 && has_a_house(),
            Some(_) => range.start > 0 || !is_digits(own[0]) || has_a_house(),
            None => false,
        }
    };
    // A number that comes first is that of the house, if it is too short for a postcode.
    let is_the_house = |at: usize| at == 0 && words[0].len() < SHORTEST_POSTCODE && is_digits(words[0]);
    let starts = (0..words.len()).rev().filter(|&at| words[at].len() >= 2 && has_digit(words[at]) && !is_the_house(at));
    let ranges = starts.flat_map(|at| [at.saturating_sub(1)..at + 1, at..(at + 2).min(words.len()), at..at + 1]);
    ranges.into_iter().find(is_postcode)
}

pub fn parse(folded: &str) -> Address<'_> {
    let mut address = Address::default();
    let mut words: Words = words(folded).collect();
    if let Some(range) = find_postcode(&words) {
        address.postcode = words.drain(range).collect();
    }
    let mut is_announced = false;
    let mut follows_a_number = false;
    for (at, &word) in words.iter().enumerate() {
        let next = words.get(at + 1).copied().unwrap_or_default();
        if brings_in_a_part(word) {
            // In `2nd floor 40`, it speaks of the number before it.
            is_announced = !(follows_a_number && at > 0 && !is_digits(words[at - 1]) && has_digit(words[at - 1]));
            continue;
        }
        let is_part = address.take_premises(word, next, is_announced, follows_a_number);
        if !is_part && address.take_street_word(word) {
            is_announced = false;
            follows_a_number = false;
        } else if is_part {
            is_announced = false;
            follows_a_number = true;
        }
    }
    if address.house.is_none() {
        address.house = address.parts.iter().position(|part| is_digits(part)).map(|at| address.parts.remove(at));
    }
    address.parts.sort_unstable();
    address.parts.dedup();
    address
}

impl<'a> Address<'a> {
    /// Says whether the word is a number, a suffix or a flat.
    fn take_premises(&mut self, word: &'a str, next: &str, is_announced: bool, follows_a_number: bool) -> bool {
        let (number, ending) = word.split_at(word.bytes().take_while(u8::is_ascii_digit).count());
        if number.is_empty() {
            let is_first = self.street.is_empty() && self.house.is_none();
            let starts_a_street = ["n", "s", "e", "w", "r"].contains(&word) && !next.is_empty();
            let is_beside_a_number = follows_a_number && !starts_a_street || is_first && has_digit(next);
            let part = match PREMISES.get(word) {
                Some("ordinal") | None if word.len() == 1 => Some(word).filter(|_| is_announced || is_beside_a_number),
                Some("ordinal") | None => Some(word).filter(|_| is_announced && has_digit(word)),
                usual => usual.filter(|_| is_announced || follows_a_number || brings_in_a_part(next)),
            };
            self.parts.extend(part);
            return part.is_some();
        }
        let number = Some(number.trim_start_matches('0')).filter(|number| !number.is_empty()).unwrap_or("0");
        let is_a_floor = !ending.is_empty() && brings_in_a_part(next);
        let suffix = match PREMISES.get(ending) {
            Some("ordinal") if STREET_KINDS.has(next) || !is_a_floor && ["st", "nd", "rd", "th"].contains(&ending) => {
                return false;
            }
            Some("ordinal") => None,
            _ if is_a_floor && ending == "e" => None,
            usual => usual.or(Some(ending)).filter(|suffix| !suffix.is_empty()),
        };
        self.parts.extend(suffix);
        // The building's number is the one next to the name of the street, before it or after it.
        let is_next_to_street = self.house.is_none() || self.street.is_empty();
        match is_next_to_street && !is_announced && !(is_a_floor && suffix.is_none()) {
            true => self.parts.extend(self.house.replace(number)),
            false => self.parts.push(number),
        }
        true
    }

    /// Says whether the word was kept.
    fn take_street_word(&mut self, word: &'a str) -> bool {
        let usual = STREET_KINDS.get(word).or_else(|| STREET_WORDS.get(word));
        let cut = |&(kind, ending): &(&'static str, &str)| {
            word.strip_suffix(ending).filter(|name| name.len() >= 3).map(|name| [name, kind])
        };
        match usual {
            Some("") => return false,
            Some(usual) => self.street.push(usual),
            None => match STREET_ENDINGS.iter().find_map(cut) {
                Some(name_and_kind) => self.street.extend(name_and_kind),
                None => self.street.push(word),
            },
        }
        true
    }

    /// As `#40/3`, so that 1/3 is not 13.
    pub fn push_premises(&self, out: &mut String) {
        let parts = self.house.iter().chain(&self.parts);
        for (part, mark) in parts.zip(std::iter::once(PREMISES_MARK).chain(std::iter::repeat('/'))) {
            out.push(mark);
            out.push_str(part);
        }
    }

    pub fn push_street(&self, out: &mut String) {
        self.street.iter().for_each(|word| push_word(word, out));
    }

    pub fn push_postcode(&self, out: &mut String) {
        let is_zip = self.postcode.iter().all(|word| is_digits(word));
        let mut words = self.postcode.iter().take(if is_zip { 1 } else { 2 });
        out.extend(words.next().map(|first| first.trim_start_matches('0')));
        out.extend(words.copied());
    }
}
