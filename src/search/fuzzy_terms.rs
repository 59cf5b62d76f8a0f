//! Finds the words within two edits of another, among a field's terms.
//!
//! Words are grouped by length, and each group has a bit set for every letter at every position. An edit
//! loses at most one letter and moves the others by at most one place, so a few bitwise operations rule out
//! hundreds of words at a time. Only the rest are measured.

use std::collections::BTreeMap;

use rapidfuzz::distance::{levenshtein, osa};

/// Letters are told apart by their code modulo this.
const LETTERS: usize = 32;
/// Later letters are not used to rule words out.
const POSITIONS: usize = 24;

/// One bit for each of 512 words.
type Bits = [u64; 8];
const BLOCK: usize = 512;

pub struct FuzzyTerms<T> {
    groups: BTreeMap<usize, Group<T>>,
}

struct Group<T> {
    text: String,
    ends: Vec<usize>,
    payloads: Vec<T>,
    /// By position, then letter, then block of words.
    sets: Vec<Bits>,
}

impl<T> Group<T> {
    fn word(&self, at: usize) -> &str {
        &self.text[at.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[at]]
    }

    fn blocks(&self) -> usize {
        self.ends.len().div_ceil(BLOCK)
    }

    fn first_set(&self, position: usize, letter: char) -> usize {
        (position * LETTERS + letter as usize % LETTERS) * self.blocks()
    }

    /// The words that lack at most `losses` of the letters, each of which may be in any of its sets.
    fn sift(&self, letters: &[(usize, std::ops::Range<usize>)], losses: usize, mut found: impl FnMut(usize)) {
        let (blocks, stride) = (self.blocks(), self.blocks() * LETTERS);
        for block in 0..blocks {
            // The words that lack at least one letter, two, and three.
            let mut lacking = [Bits::default(); 3];
            for (first_set, positions) in letters {
                let mut absent: Bits = [u64::MAX; 8];
                for position in positions.clone() {
                    let set = &self.sets[first_set + position * stride + block];
                    absent = std::array::from_fn(|lane| absent[lane] & !set[lane]);
                }
                for lane in 0..absent.len() {
                    lacking[2][lane] |= lacking[1][lane] & absent[lane];
                    lacking[1][lane] |= lacking[0][lane] & absent[lane];
                    lacking[0][lane] |= absent[lane];
                }
            }
            for (lane, ruled_out) in lacking[losses].iter().enumerate() {
                let mut left = !ruled_out;
                while left != 0 {
                    let at = block * BLOCK + lane * 64 + left.trailing_zeros() as usize;
                    if at >= self.ends.len() {
                        return;
                    }
                    found(at);
                    left &= left - 1;
                }
            }
        }
    }
}

impl<T> FuzzyTerms<T> {
    /// Each word comes with what to give back when it is found.
    pub fn new(words: impl IntoIterator<Item = (impl AsRef<str>, T)>) -> FuzzyTerms<T> {
        let mut groups = BTreeMap::new();
        for (word, payload) in words {
            let word = word.as_ref();
            let empty = || Group { text: String::new(), ends: Vec::new(), payloads: Vec::new(), sets: Vec::new() };
            let group = groups.entry(word.chars().count()).or_insert_with(empty);
            group.text.push_str(word);
            group.ends.push(group.text.len());
            group.payloads.push(payload);
        }
        for (length, group) in &mut groups {
            let mut sets = vec![Bits::default(); POSITIONS.min(*length) * LETTERS * group.blocks()];
            for at in 0..group.ends.len() {
                for (position, letter) in group.word(at).chars().take(POSITIONS).enumerate() {
                    sets[group.first_set(position, letter) + at / BLOCK][at % BLOCK / 64] |= 1 << (at % 64);
                }
            }
            group.sets = sets;
        }
        FuzzyTerms { groups }
    }

    /// Calls `found` with each word within `edits` (2 at most) of `word`, its distance and its payload.
    /// With `swaps`, exchanging two neighbours is one edit.
    pub fn near<'a>(&'a self, word: &str, edits: usize, swaps: bool, mut found: impl FnMut(&'a str, usize, &'a T)) {
        let length = word.chars().count();
        let with_swaps = osa::BatchComparator::new(word.chars());
        let mut letters = Vec::with_capacity(POSITIONS);
        for (&other, group) in self.groups.range(length.saturating_sub(edits)..=length + edits) {
            let (added, removed) = (other.saturating_sub(length), length.saturating_sub(other));
            let play = (edits - added - removed).div_ceil(2);
            letters.clear();
            letters.extend(word.chars().take(POSITIONS - 2 * edits).enumerate().map(|(at, letter)| {
                (group.first_set(0, letter), at.saturating_sub(removed + play)..other.min(at + added + play + 1))
            }));
            group.sift(&letters, edits - added, |at| {
                let candidate = group.word(at);
                let distance = match with_swaps.distance(candidate.chars()) {
                    distance if swaps || distance > edits => distance,
                    _ => levenshtein::distance(word.chars(), candidate.chars()),
                };
                if distance <= edits {
                    found(candidate, distance, &group.payloads[at]);
                }
            });
        }
    }
}
