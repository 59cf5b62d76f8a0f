//! How the person is recognised in a row or a text.
//!
//! Only keyed hashes are compared, so that the same value can be stored, and applied later to an older backup.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};
use unicode_normalization::char::is_combining_mark;

use crate::error::{Error, Result};
use crate::link::clean::is_digits;
use crate::text::date::month_named;

/// One bit each.
const MOST_WORDS: usize = u32::BITS as usize;
/// A shorter value, such as an id of three digits, is too often in a message by chance.
const FEWEST_CHARACTERS_QUOTED: usize = 4;
/// And a shorter number is more likely a count of rows.
const FEWEST_DIGITS_QUOTED: usize = 7;
const MOST_WORDS_QUOTED: usize = 12;
pub const ERASED: &str = "[erased]";

pub type Digest = u64;

#[derive(Clone, Serialize, Deserialize)]
pub struct Person {
    salt: [u8; 32],
    /// Those of the request. A record that holds them all is the person's.
    words: Vec<Digest>,
    /// The words of the request, and the cells of the person's records, that nobody else's record has.
    pub own: BTreeSet<Digest>,
    /// The person's side of the decided pairs, for keys that hold none of the words, such as ids.
    pub decided_sides: BTreeSet<Digest>,
}

/// Each word's place and plain spelling. The month of `2 March 1941` or `March 2, 1941` is `3`.
fn words(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    let mut words: Vec<_> = plain_words(text).collect();
    let is_number = |word: &str, digits: RangeInclusive<usize>| digits.contains(&word.len()) && is_digits(word);
    for year in 2..words.len() {
        for (day, month) in [(year - 2, year - 1), (year - 1, year - 2)] {
            if is_number(&words[year].1, 4..=4)
                && is_number(&words[day].1, 1..=2)
                && let Some(number) = month_named(&text[words[month].0.clone()])
            {
                words[month].1 = number.to_string();
            }
        }
    }
    words.into_iter()
}

/// Without case, accents, or the zero of `02`.
fn plain_words(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    let parts = text.split(|letter: char| !letter.is_alphanumeric() && !is_combining_mark(letter));
    parts.filter(|part| !part.is_empty()).map(move |part| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        let mut word = if part.is_ascii() { part.to_owned() } else { deunicode::deunicode(part).replace(' ', "") };
        word.make_ascii_lowercase();
        (start..start + part.len(), if word.len() == 2 { without_zero(&word).to_owned() } else { word })
    })
}

fn without_zero(number: &str) -> &str {
    number.strip_prefix('0').unwrap_or(number)
}

/// The year, month and day that eight digits may stand for.
fn parts_of_date(word: &str) -> Vec<&str> {
    if word.len() != "YYYYMMDD".len() || !is_digits(word) {
        return Vec::new();
    }
    let is_year_first = ["19", "20"].contains(&&word[..2]) && &word[4..6] <= "12";
    let (year, rest) = if is_year_first { (&word[..4], &word[4..]) } else { (&word[4..], &word[..4]) };
    vec![year, without_zero(&rest[..2]), without_zero(&rest[2..])]
}

impl Person {
    pub fn named(request: &str) -> Result<Person> {
        let mut person =
            Person { salt: rand::random(), words: Vec::new(), own: BTreeSet::new(), decided_sides: BTreeSet::new() };
        person.words = words(request).map(|(_, word)| person.digest(&word)).collect();
        match person.words.len() {
            1..=MOST_WORDS => Ok(person),
            _ => Err(Error::new(format!("a person is named by 1 to {MOST_WORDS} words"))
                .hint("give a name and a date of birth, or an id")),
        }
    }

    pub fn words(&self) -> &[Digest] {
        &self.words
    }

    pub fn digest(&self, text: &str) -> Digest {
        let hash = blake3::keyed_hash(&self.salt, text.as_bytes());
        u64::from_le_bytes(hash.as_bytes().first_chunk().copied().unwrap_or_default())
    }

    /// The same whatever its case, accents and punctuation. `None` if it has no word.
    pub fn digest_of_cell(&self, text: &str) -> Option<Digest> {
        let words: Vec<String> = words(text).map(|(_, word)| word).collect();
        (!words.is_empty()).then(|| self.digest(&words.join(" ")))
    }

    /// One bit for each word of the request that the texts hold. A word that is asked for twice must be there twice.
    pub fn words_in(&self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> u32 {
        let mut found = 0;
        let mut note = |word: &str| {
            let digest = self.digest(word);
            let place = (0..self.words.len()).find(|at| self.words[*at] == digest && found >> at & 1 == 0);
            found |= place.map_or(0, |at| 1 << at);
        };
        for text in texts {
            for (_, word) in words(text.as_ref()) {
                note(&word);
                parts_of_date(&word).into_iter().for_each(&mut note);
            }
        }
        found
    }

    pub fn are_all(&self, found: u32) -> bool {
        found.count_ones() as usize == self.words.len()
    }

    pub fn is_named_by(&self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> bool {
        self.are_all(self.words_in(texts))
    }

    pub fn owns(&self, cell: &str) -> bool {
        self.digest_of_cell(cell).is_some_and(|digest| self.own.contains(&digest))
    }

    pub fn is_mentioned_in(&self, text: &str) -> bool {
        self.redact(text).is_some()
    }

    /// The text without the person's own values, nor the words of a line that has them all. `None` if it has neither.
    pub fn redact(&self, text: &str) -> Option<String> {
        replace_in_lines(text, |line| [self.name_in(line), self.own_values_in(line)].concat())
    }

    /// For text that must keep its meaning: only the lines that hold all the words change.
    pub fn redact_name(&self, text: &str) -> Option<String> {
        replace_in_lines(text, |line| self.name_in(line))
    }

    /// For a value that must stay distinct from others, such as a cluster's id.
    pub fn pseudonym(&self, text: &str) -> Option<String> {
        (self.owns(text) || self.is_mentioned_in(text))
            .then(|| format!("erased-{:016x}", self.digest(&format!("#{text}"))))
    }

    fn name_in(&self, line: &str) -> Vec<Range<usize>> {
        let words = self.is_named_by([line]).then(|| words(line)).into_iter().flatten();
        words.filter(|(_, word)| self.words_in([word]) != 0).map(|(place, _)| place).collect()
    }

    fn own_values_in(&self, line: &str) -> Vec<Range<usize>> {
        let words: Vec<_> = words(line).collect();
        let is_decimals = |start: usize| matches!(line.as_bytes()[..start], [.., b'0'..=b'9', b'.']);
        let mut places = Vec::new();
        for (at, (first, _)) in words.iter().enumerate().filter(|(_, (first, _))| !is_decimals(first.start)) {
            let mut phrase = String::new();
            for (last, word) in words[at..].iter().take(MOST_WORDS_QUOTED) {
                phrase.extend([if phrase.is_empty() { "" } else { " " }, word]);
                let digest = self.digest(&phrase);
                let may_be_a_count = is_digits(&phrase) && !self.words.contains(&digest);
                let fewest = if may_be_a_count { FEWEST_DIGITS_QUOTED } else { FEWEST_CHARACTERS_QUOTED };
                if phrase.len() >= fewest && self.own.contains(&digest) {
                    places.push(first.start..last.end);
                }
            }
        }
        places
    }
}

fn replace_in_lines(text: &str, places_in: impl Fn(&str) -> Vec<Range<usize>>) -> Option<String> {
    let mut redacted = String::new();
    for line in text.split_inclusive('\n') {
        let mut places = places_in(line);
        places.sort_by_key(|place| place.start);
        let mut done = 0;
        for place in places {
            if place.start >= done {
                redacted.extend([&line[done..place.start], ERASED]);
            }
            done = done.max(place.end);
        }
        redacted.push_str(&line[done..]);
    }
    (redacted != text).then_some(redacted)
}
