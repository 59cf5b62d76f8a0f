//! Finds the nearest of many strings without comparing them all.

use std::collections::BTreeMap;

use compact_str::CompactString;

use super::similarity::{jaro_winkler, levenshtein};

/// Candidates up to this many characters are scored by Jaro-Winkler, longer ones by edit distance.
const SHORT: u32 = 15;
/// Keeps a ceiling above the true score despite rounding.
const MARGIN: f32 = 1e-5;

/// How well `candidate` stands for `value`, from 0 to 1. Blanks score 0.
pub fn score(value: &str, candidate: &str) -> f64 {
    match candidate.chars().count() {
        length if length <= SHORT as usize => jaro_winkler(value, candidate),
        length => (1.0 - levenshtein(value, candidate) as f64 / length as f64).max(0.0),
    }
}

/// A text's letters without their order: enough to rule out most candidates in a few instructions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sketch {
    counts: [u8; 32],
    length: u32,
    inverse_length: f32,
    /// A byte of each of the first four letters.
    head: u32,
}

impl Sketch {
    pub fn of(text: &str) -> Sketch {
        let mut sketch = Sketch::default();
        for letter in text.chars().map(u32::from) {
            let class = match letter {
                0x61..=0x7a => letter - 0x61,
                0x41..=0x5a => (letter - 0x41 + 5) % 26,
                0x30..=0x39 => letter - 0x30 + 22,
                0x20 => 16,
                _ => letter % 32,
            } as usize;
            sketch.counts[class] = sketch.counts[class].saturating_add(1);
            sketch.head |= (letter & 0xff).checked_shl(sketch.length.saturating_mul(8)).unwrap_or(0);
            sketch.length = sketch.length.saturating_add(1);
        }
        sketch.inverse_length = 1.0 / sketch.length.max(1) as f32;
        sketch
    }

    /// The most letters that the two texts can share.
    #[inline]
    fn common(&self, other: &Sketch) -> u32 {
        let apart: i32 =
            self.counts.iter().zip(&other.counts).map(|(a, b)| (i32::from(*a) - i32::from(*b)).abs()).sum();
        (self.length + other.length - apart as u32) / 2
    }

    /// The [`score`] of this text against `candidate` is less than this.
    #[inline]
    pub fn ceiling(&self, candidate: &Sketch) -> f32 {
        self.ceiling_with(candidate, self.common(candidate), (self.head ^ candidate.head).trailing_zeros() / 8)
    }

    #[inline]
    fn ceiling_with(&self, candidate: &Sketch, common: u32, prefix: u32) -> f32 {
        let edits = self.length.max(candidate.length).saturating_sub(common);
        let by_edits = 1.0 - edits as f32 * candidate.inverse_length;
        let jaro = (common as f32 * (self.inverse_length + candidate.inverse_length) + f32::from(common > 0)) / 3.0;
        let by_jaro = jaro + prefix as f32 * 0.1 * (1.0 - jaro);
        (if candidate.length > SHORT { by_edits } else { by_jaro }).clamp(0.0, 1.0) + MARGIN
    }
}

/// Candidates of one length and one initial.
#[derive(Default)]
struct Group {
    sketches: Vec<Sketch>,
    ranks: Vec<usize>,
}

/// An index that gives the same answer as scoring every candidate.
pub struct Nearest {
    candidates: Vec<CompactString>,
    groups: Vec<Group>,
}

impl Nearest {
    pub fn new<'a>(candidates: impl IntoIterator<Item = &'a str>) -> Self {
        let candidates: Vec<CompactString> = candidates.into_iter().map(Into::into).collect();
        let mut groups = BTreeMap::<(u32, u8), Group>::new();
        for (rank, sketch) in candidates.iter().map(|text| Sketch::of(text)).enumerate() {
            let group = groups.entry((sketch.length, sketch.head as u8)).or_default();
            group.sketches.push(sketch);
            group.ranks.push(rank);
        }
        Nearest { candidates, groups: groups.into_values().collect() }
    }

    /// The candidate with the best [`score`], the earliest on ties, if it is strictly above `threshold`.
    pub fn find(&self, value: &str, threshold: f64) -> Option<&str> {
        let sketch = Sketch::of(value);
        let (mut best, mut winner) = (threshold, None);
        // The same initial usually holds the winner, whose score then rules out most other groups whole.
        for same_initial in [true, false] {
            for Group { sketches, ranks } in &self.groups {
                let model = &sketches[0];
                if (model.head as u8 == sketch.head as u8) != same_initial {
                    continue;
                }
                let prefix = if same_initial { 4 } else { 0 };
                let enough = |common: &u32| f64::from(sketch.ceiling_with(model, *common, prefix)) >= best;
                let Some(fewest) = (0..=sketch.length.min(model.length)).rev().take_while(enough).last() else {
                    continue;
                };
                for (other, &rank) in sketches.iter().zip(ranks) {
                    if sketch.common(other) >= fewest && f64::from(sketch.ceiling(other)) >= best {
                        let score = score(value, &self.candidates[rank]);
                        if score > best || score == best && winner.is_some_and(|winner| rank < winner) {
                            (best, winner) = (score, Some(rank));
                        }
                    }
                }
            }
        }
        winner.map(|rank| self.candidates[rank].as_str())
    }
}
