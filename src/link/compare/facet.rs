//! The parts of a value that survive a mistake in the rest of it. Blocking keys and searches are made of them.

use super::{Comparison, letters};
use crate::link::clean::words;
use crate::link::dictionary::{Item, MISSING};
use crate::link::{Role, hash};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Facet {
    Whole,
    /// The whole value, if few records hold it.
    Rare,
    /// The whole of a list's last item, or else the whole value.
    LastItem,
    Initial,
    Head,
    Tail,
    Sound,
    FirstWord,
    LastWord,
    LongestWord,
    Year,
    DayAndMonth,
    /// A span of days, amounts or ground. Values on both sides of a boundary meet in the shifted one.
    Span,
    ShiftedSpan,
}

/// The letters of each word that make the head, or the tail, of a full name.
const OF_EACH_WORD: usize = 3;

impl Facet {
    /// Zero if the value has no such part. A list has the parts of its first item.
    pub fn of(self, value: Item, comparison: Comparison) -> u32 {
        let item = if value.dictionary.has_lists() { value.alternatives().next().unwrap_or(value) } else { value };
        let part = match self {
            _ if item.id == MISSING => None,
            Facet::Rare if item.entry().count as usize > item.dictionary.filled.isqrt() / 8 => None,
            Facet::Whole | Facet::Rare => Some(item.entry().hash),
            Facet::LastItem => value.alternatives().last().map(|last| last.entry().hash),
            _ => comparison.facet(self, item),
        };
        part.map_or(0, |part| hash::combine(part, self as u64) as u32 | 1)
    }

    /// A head or a tail has `length` letters.
    pub fn of_text(self, text: &str, length: usize) -> u64 {
        match self {
            Facet::Initial => hash::of_text(text.get(..1).unwrap_or(text)),
            Facet::Head => hash::of_text(text.get(..length).unwrap_or(text)),
            Facet::Tail => hash::of_text(text.get(text.len().saturating_sub(length)..).unwrap_or(text)),
            Facet::Sound => letters::consonants(text),
            Facet::FirstWord => words(text).next().map_or(0, hash::of_text),
            Facet::LastWord => words(text).next_back().map_or(0, hash::of_text),
            _ => words(text).rev().max_by_key(|word| word.len()).map_or(0, hash::of_text),
        }
    }

    /// The same for a full name, whose words may come in any order. Its first and last words are those of the alphabet.
    pub fn of_name(self, name: &str) -> u64 {
        let ends = [words(name).min(), words(name).max()].map(Option::unwrap_or_default);
        match self {
            Facet::FirstWord => hash::of_text(ends[0]),
            Facet::LastWord => hash::of_text(ends[1]),
            _ => ends.iter().map(|word| self.of_text(word, OF_EACH_WORD)).fold(0, u64::wrapping_add),
        }
    }

    /// Which span a position is in, counted in spans.
    pub fn of_position(self, spans: f64) -> u64 {
        (spans + if self == Facet::ShiftedSpan { 0.5 } else { 0.0 }).floor().to_bits()
    }
}

impl Comparison {
    /// Adds what a search finds a value by, besides the whole of it.
    pub fn push_search_terms(self, item: Item, role: Role, out: &mut Vec<u32>) {
        use Facet::*;
        let is_a_term = |facet: &&Facet| !matches!(facet, Whole | Rare | Initial | FirstWord | LastWord | LongestWord);
        let facets = self.facets(role).iter().filter(is_a_term);
        out.extend(facets.map(|facet| facet.of(item, self)).filter(|&term| term != 0));
        self.terms(item, role, out);
    }
}

pub fn term(word: &str) -> u32 {
    hash::of_text(word) as u32
}
