//! Words that stand for a missing value. Each step has its own documented list, and all test a cell in one way.

use std::sync::LazyLock;

use super::normalize::has_printed_ends;

/// Words that people and programs write where they have no value.
#[rustfmt::skip]
const PLACEHOLDERS: &[&str] = &[
    "n/a", "#n/a", "n.a.", "n/d", "<na>", "(null)", "\\n", "unknown", "missing", "not known", "not available", "inconnu",
    "inconnue", "non renseigné", "non renseigne", "desconocido", "unbekannt", "xxx", "xxxx", "xxxxx", "?", "??", "???",
    "-", "--", "---", ".", "...", "00000000", "00/00/0000", "0000-00-00", "99/99/9999", "9999-99-99", "#div/0!", "#value!",
    "#ref!", "#num!", "0000-00-00 00:00:00", "",
];
/// In a column of text, these may be a surname or a country's code.
const AMBIGUOUS_PLACEHOLDERS: &[&str] = &["na", "null", "none", "nan", "nil", "nr", "nc", "nd", "x", "xx"];

/// Every placeholder, for a column of numbers or dates.
pub static ANY_PLACEHOLDER: LazyLock<NullWords> =
    LazyLock::new(|| NullWords::new(PLACEHOLDERS.iter().chain(AMBIGUOUS_PLACEHOLDERS), Matching::Loose));
pub static AMBIGUOUS_PLACEHOLDER: LazyLock<NullWords> =
    LazyLock::new(|| NullWords::new(AMBIGUOUS_PLACEHOLDERS, Matching::Loose));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    Exact,
    /// Whatever the spaces around the cell.
    Trimmed,
    /// Whatever the spaces around it and the case of its ASCII letters.
    Loose,
}

#[derive(Clone, Debug)]
pub struct NullWords {
    words: Vec<String>,
    matching: Matching,
    /// For each first byte, a bit for each length that a word has with it. This rules out most cells at once.
    lengths: Box<[u64; 256]>,
}

impl NullWords {
    pub fn new(words: impl IntoIterator<Item = impl AsRef<str>>, matching: Matching) -> NullWords {
        let words: Vec<String> = words.into_iter().map(|word| word.as_ref().to_owned()).collect();
        let mut lengths = Box::new([0; 256]);
        for word in &words {
            lengths[first_byte(word)] |= length_bit(word);
        }
        NullWords { words, matching, lengths }
    }

    #[inline(always)]
    pub fn contains(&self, text: &str) -> bool {
        let text = if self.matching == Matching::Exact || has_printed_ends(text) { text } else { text.trim() };
        self.lengths[first_byte(text)] & length_bit(text) != 0 && self.lists(text)
    }

    fn lists(&self, text: &str) -> bool {
        self.words.iter().any(|word| match self.matching {
            Matching::Loose => word.eq_ignore_ascii_case(text),
            _ => word == text,
        })
    }
}

#[inline]
fn first_byte(text: &str) -> usize {
    text.bytes().next().map_or(0, |byte| byte.to_ascii_lowercase().into())
}

#[inline]
fn length_bit(text: &str) -> u64 {
    1 << text.len().min(u64::BITS as usize - 1)
}
