//! What a column's name says. It is a hint: the values and the matches have the last word.

use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::IntoDeserializer;

use crate::link::clean::{fold, is_digits, words};
use crate::link::priors::words::{HEADERS, entries};

/// The lines of `priors/words/headers.txt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Idea {
    Given,
    Family,
    Name,
    Full,
    Alias,
    Sex,
    Birth,
    Death,
    Date,
    Year,
    Month,
    Day,
    Address,
    Premises,
    Postcode,
    Place,
    Country,
    Region,
    Latitude,
    Longitude,
    Email,
    Phone,
    Id,
    Number,
    Code,
    Amount,
    Age,
    Organisation,
    Title,
    Description,
    Other,
    Row,
}

static VOCABULARY: LazyLock<Vec<(Idea, &str)>> = LazyLock::new(|| {
    let idea = |name: &str| Idea::deserialize(name.into_deserializer()).map_err(|_: serde::de::value::Error| ()).ok();
    entries(HEADERS).filter_map(|(name, form)| Some((idea(name)?, form))).collect()
});

/// How much two names say for a pairing by their words, by their ideas, and by being the same mere number.
const BY_WORDS: f64 = 0.4;
const BY_IDEAS: f64 = 0.5;
const BY_POSITION: f64 = 0.3;

pub struct Header {
    words: Vec<String>,
    ideas: Vec<Idea>,
}

fn ideas_of(word: &str) -> impl Iterator<Item = Idea> {
    let is_form = move |form: &str| form.strip_suffix('*').map_or(word == form, |start| word.starts_with(start));
    VOCABULARY.iter().filter(move |(_, form)| is_form(form)).map(|(idea, _)| *idea)
}

impl Header {
    pub fn new(name: &str) -> Header {
        let mut spaced = String::new();
        for (letter, before) in name.chars().zip(std::iter::once(' ').chain(name.chars())) {
            if before.is_lowercase() && letter.is_uppercase() || before.is_alphabetic() && letter.is_ascii_digit() {
                spaced.push(' ');
            }
            spaced.push(letter);
        }
        let mut folded = String::new();
        fold(&spaced, &mut folded);
        let mut ideas: Vec<Idea> = words(&folded).flat_map(ideas_of).filter(|&idea| idea != Idea::Row).collect();
        ideas.sort_by_key(|&idea| idea as u8);
        ideas.dedup();
        Header { ideas, words: words(&folded).map(str::to_owned).collect() }
    }

    pub fn says(&self, idea: Idea) -> bool {
        self.ideas.contains(&idea)
    }

    pub fn says_nothing(&self) -> bool {
        self.ideas.is_empty()
    }

    /// `id`, `rec_id` or `index`, but not `tax_id`.
    pub fn numbers_rows(&self) -> bool {
        self.words.iter().all(|word| ideas_of(word).any(|idea| idea == Idea::Row))
    }

    /// As `column 3`.
    fn is_a_position(&self) -> bool {
        self.says_nothing() && self.words.len() <= 2 && self.words.last().is_some_and(|word| is_digits(word))
    }

    /// From 0 to 1, or -1 for names that cannot mean one thing.
    pub fn likeness(&self, other: &Header) -> f64 {
        fn shared<T: PartialEq>(a: &[T], b: &[T]) -> f64 {
            2.0 * a.iter().filter(|item| b.contains(item)).count() as f64 / (a.len() + b.len()).max(1) as f64
        }
        let opposed = |a: &Header, b: &Header| {
            a.says(Idea::Birth) && b.says(Idea::Death) || a.says(Idea::Other) && !b.says(Idea::Other)
        };
        match (self.words.concat() == other.words.concat(), self.is_a_position()) {
            _ if opposed(self, other) || opposed(other, self) => -1.0,
            (true, true) => BY_POSITION,
            (false, true) => 0.0,
            (true, false) => 1.0,
            (false, false) => {
                BY_WORDS * shared(&self.words, &other.words) + BY_IDEAS * shared(&self.ideas, &other.ideas)
            }
        }
    }
}
