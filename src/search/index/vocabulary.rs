//! The terms of one field in one part, and their posting lists.
//!
//! The terms are stored end to end in order, and tantivy knows each by its rank. Given the terms themselves, it
//! would spend most of a write on packing ids and hashes into an automaton, in which they share nothing.

use std::ops::Bound;
use std::sync::Arc;

use tantivy::InvertedIndexReader;
use tantivy::directory::OwnedBytes;
use tantivy::postings::TermInfo;

use super::part::{Numbers, Part, Section, bytes_of};
use super::segment;
use crate::error::{Context, Result};

pub struct Vocabulary {
    pub segment: Arc<InvertedIndexReader>,
    words: OwnedBytes,
    /// Where each term starts, and then where the last one ends.
    bounds: Numbers,
}

impl Vocabulary {
    /// `terms` are in order, and `lists` has the rows of each, in order.
    pub fn sections<'a>(
        rows: usize,
        terms: impl Iterator<Item = &'a [u8]>,
        lists: impl Iterator<Item = &'a [u32]>,
    ) -> Result<[(Section, Vec<u8>); 3]> {
        let mut words = Vec::new();
        let mut bounds = vec![0];
        for term in terms {
            words.extend_from_slice(term);
            bounds.push(words.len() as u32);
        }
        let segment = segment::write(rows, (0..).map(u32::to_be_bytes).zip(lists)).context("writing the index")?;
        Ok([(Section::Segment, segment), (Section::Words, words), (Section::WordBounds, bytes_of(&bounds))])
    }

    pub fn open(part: &Part, group: usize) -> Result<Vocabulary> {
        let segment = segment::open(part.bytes(group, Section::Segment)?, part.rows()).context(&part.name)?;
        let words = part.bytes(group, Section::Words)?;
        let bounds = part.numbers(group, Section::WordBounds)?;
        Ok(Vocabulary { segment, words, bounds })
    }

    pub fn len(&self) -> u32 {
        self.segment.terms().num_terms() as u32
    }

    #[inline]
    pub fn word(&self, rank: u32) -> &[u8] {
        &self.words[self.bounds.range(rank)]
    }

    /// The rank of the first term from `low` on.
    pub fn first_rank(&self, low: Bound<&[u8]>) -> u32 {
        let (mut first, mut end) = (0, self.len());
        while first < end {
            let middle = first.midpoint(end);
            match low {
                Bound::Included(low) if self.word(middle) < low => first = middle + 1,
                Bound::Excluded(low) if self.word(middle) <= low => first = middle + 1,
                _ => end = middle,
            }
        }
        first
    }

    pub fn rank(&self, term: &[u8]) -> Option<u32> {
        Some(self.first_rank(Bound::Included(term))).filter(|rank| *rank < self.len() && self.word(*rank) == term)
    }

    /// Where a term's rows are, and how many.
    pub fn info(&self, rank: u32) -> TermInfo {
        // The dictionary is in memory: reading it cannot fail.
        self.segment.terms().get(rank.to_be_bytes()).ok().flatten().unwrap_or_default()
    }
}
