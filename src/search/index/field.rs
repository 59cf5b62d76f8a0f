//! One field across the parts of an index: finding its terms, and weighing them as Lucene's BM25 does.

use std::ops::{Bound, Range};
use std::sync::{Arc, Mutex, OnceLock};

use smallvec::SmallVec;
use tantivy::directory::OwnedBytes;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::TermInfo;
use tantivy::schema::IndexRecordOption;

use super::part::{Numbers, Part, Place, Section};
use super::snapshot::Snapshot;
use super::vocabulary::Vocabulary;
use crate::error::Result;
use crate::journal::lock;
use crate::search::FuzzyTerms;
use crate::search::mapping::{Kind, Similarity};
use crate::search::query::Fuzziness;

/// Expansions are forgotten once they hold this many terms in all.
const MOST_REMEMBERED: usize = 2_000_000;

pub struct Field {
    pub kind: Kind,
    /// `None` for a part that was written without the field.
    parts: Vec<Option<FieldPart>>,
    documents: u64,
    similarity: Similarity,
    /// BM25's length factor, inverted, for each one-byte length.
    inverse_norms: [f32; 256],
    expansions: Mutex<(Expansions, usize)>,
}

type Expansions = foldhash::HashMap<(String, Fuzziness), Arc<Terms>>;

struct FieldPart {
    vocabulary: Vocabulary,
    codes: Numbers,
    bounds: Numbers,
    terms: Numbers,
    positions: Numbers,
    norms: OwnedBytes,
    fuzzy_terms: OnceLock<FuzzyTerms<u32>>,
}

/// Some terms of a field, sorted by part and rank.
#[derive(Default)]
pub struct Terms(pub SmallVec<[Term; 1]>);

/// A term in one part.
pub struct Term {
    pub part: u32,
    pub rank: u32,
    pub weight: f32,
    pub info: TermInfo,
}

/// The terms between two bounds.
pub struct Interval {
    /// In each part.
    pub ranks: SmallVec<[Range<u32>; 1]>,
}

/// What one row holds in a field.
pub struct Document<'a> {
    part: &'a FieldPart,
    code: u32,
}

impl Terms {
    #[inline]
    pub fn find(&self, part: u32, rank: u32) -> Option<&Term> {
        self.0.binary_search_by_key(&(part, rank), |term| (term.part, term.rank)).ok().map(|at| &self.0[at])
    }

    /// How many rows have each term, summed.
    pub fn frequency(&self) -> u64 {
        self.0.iter().map(|term| u64::from(term.info.doc_freq)).sum()
    }

    fn settle(mut self) -> Terms {
        self.0.sort_unstable_by_key(|term| (term.part, term.rank));
        self.0.dedup_by_key(|term| (term.part, term.rank));
        self
    }
}

impl Document<'_> {
    /// The ranks of its terms, in the order of the text.
    #[inline]
    pub fn terms(&self) -> impl Iterator<Item = u32> + Clone {
        self.part.terms.slice(self.part.bounds.range(self.code))
    }

    /// In a text field, the position of each term.
    pub fn positions(&self) -> impl Iterator<Item = u32> + Clone {
        self.part.positions.slice(self.part.bounds.range(self.code))
    }
}

impl FieldPart {
    fn open(part: &Part, name: &str) -> Result<Option<FieldPart>> {
        let Some(header) = part.header.fields.get(name) else { return Ok(None) };
        Ok(Some(FieldPart {
            vocabulary: Vocabulary::open(part, header.group)?,
            codes: part.numbers(header.column, Section::Codes)?,
            bounds: part.numbers(header.group, Section::Bounds)?,
            terms: part.numbers(header.group, Section::Terms)?,
            positions: part.numbers(header.group, Section::Positions)?,
            norms: part.bytes(header.group, Section::Norms)?,
            fuzzy_terms: OnceLock::new(),
        }))
    }

    fn fuzzy_terms(&self) -> &FuzzyTerms<u32> {
        let word = |rank| (String::from_utf8_lossy(self.vocabulary.word(rank)), rank);
        self.fuzzy_terms.get_or_init(|| FuzzyTerms::new((0..self.vocabulary.len()).map(word)))
    }
}

impl Field {
    pub fn open(index: &Snapshot, name: &str, kind: Kind) -> Result<Field> {
        let headers = || index.parts.iter().filter_map(|part| part.header.fields.get(name));
        let (documents, terms) =
            (headers().map(|field| field.documents).sum(), headers().map(|field| field.terms).sum::<u64>());
        let similarity @ Similarity { k1, b, .. } = index.mapping.similarity;
        let average = (terms as f64 / documents as f64) as f32;
        // Only text has a length.
        let length = |norm| if matches!(kind, Kind::Text { .. }) { FieldNormReader::id_to_fieldnorm(norm) } else { 1 };
        let inverse_norms =
            std::array::from_fn(|norm| 1.0 / (k1 * ((1.0 - b) + b * length(norm as u8) as f32 / average)));
        let parts = index.parts.iter().map(|part| FieldPart::open(part, name)).collect::<Result<_>>()?;
        Ok(Field { kind, parts, documents, similarity, inverse_norms, expansions: Mutex::default() })
    }

    fn parts(&self) -> impl Iterator<Item = (u32, &FieldPart)> {
        (0..).zip(&self.parts).filter_map(|(number, part)| Some((number, part.as_ref()?)))
    }

    pub fn vocabulary(&self) -> u64 {
        self.parts().map(|(_, part)| u64::from(part.vocabulary.len())).sum()
    }

    #[inline]
    pub fn document(&self, place: Place) -> Option<Document<'_>> {
        self.parts[place.part as usize].as_ref().map(|part| Document { part, code: part.codes.get(place.row) })
    }

    /// The weight of a term that `frequency` rows have.
    pub fn weight(&self, frequency: u64) -> f32 {
        let (documents, frequency) = (self.documents as f64, frequency as f64);
        self.similarity.scale * (1.0 + (documents - frequency + 0.5) / (frequency + 0.5)).ln() as f32
    }

    /// The score of a document that holds a term `count` times.
    #[inline]
    pub fn score(&self, document: &Document, weight: f32, count: f32) -> f32 {
        let norm = document.part.norms.get(document.code as usize).copied().unwrap_or_default();
        weight - weight / (1.0 + count * self.inverse_norms[usize::from(norm)])
    }

    /// The most that a term can add to a score. Only text can hold it more than once.
    pub fn ceiling(&self, weight: f32) -> f32 {
        if matches!(self.kind, Kind::Text { .. }) { weight } else { weight - weight / (1.0 + self.inverse_norms[0]) }
    }

    /// These very terms, all with the weight of the commonest.
    pub fn exact<T: AsRef<[u8]>>(&self, wanted: impl IntoIterator<Item = T>) -> Terms {
        self.weighed(wanted.into_iter().map(|term| {
            self.parts().filter_map(move |(number, part)| Some((number, part.vocabulary.rank(term.as_ref())?, 1.0)))
        }))
    }

    /// Each term comes as its part, its rank and its likeness, in each part that has it.
    fn weighed(&self, found: impl Iterator<Item = impl Iterator<Item = (u32, u32, f32)>>) -> Terms {
        let (mut terms, mut commonest) = (Terms::default(), 0);
        for in_each_part in found {
            let mut frequency = 0;
            for (part, rank, weight) in in_each_part {
                let info = self.parts[part as usize].as_ref().map(|it| it.vocabulary.info(rank)).unwrap_or_default();
                frequency += u64::from(info.doc_freq);
                terms.0.push(Term { part, rank, weight, info });
            }
            commonest = frequency.max(commonest);
        }
        let weight = self.weight(commonest);
        terms.0.iter_mut().for_each(|term| term.weight *= weight);
        terms.settle()
    }

    /// The terms nearest to `word`. Each weighs what the commonest does, times how alike it is.
    pub fn fuzzy(&self, word: &str, fuzziness: Fuzziness) -> Arc<Terms> {
        let key = (word.to_owned(), fuzziness);
        if let Some(known) = lock(&self.expansions).0.get(&key) {
            return known.clone();
        }
        let terms = Arc::new(self.expand(word, fuzziness));
        let (expansions, size) = &mut *lock(&self.expansions);
        *size += terms.0.len() + 2;
        if *size > MOST_REMEMBERED {
            (*expansions, *size) = Default::default();
        }
        expansions.insert(key, terms.clone());
        terms
    }

    fn expand(&self, word: &str, fuzziness: Fuzziness) -> Terms {
        let prefix = &word[..word.char_indices().nth(fuzziness.prefix_length).map_or(word.len(), |(at, _)| at)];
        let length = word.chars().count();
        let mut near = Vec::new();
        for (number, part) in self.parts() {
            part.fuzzy_terms().near(word, fuzziness.edits(word), fuzziness.transpositions, |term, edits, rank| {
                if term.starts_with(prefix) {
                    let likeness = 1.0 - edits as f32 / length.min(term.chars().count()) as f32;
                    near.push((likeness, term, number, *rank));
                }
            });
        }
        near.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
        let kept = near.chunk_by(|a, b| a.1 == b.1).take(fuzziness.max_expansions);
        self.weighed(kept.map(|term| term.iter().map(|&(likeness, _, part, rank)| (part, rank, likeness.max(0.0)))))
    }

    pub fn interval(&self, low: Bound<Vec<u8>>, high: Bound<Vec<u8>>) -> Interval {
        let ranks = |FieldPart { vocabulary, .. }: &FieldPart| {
            vocabulary.first_rank(low.as_ref().map(Vec::as_slice))..match &high {
                Bound::Included(high) => vocabulary.first_rank(Bound::Excluded(high)),
                Bound::Excluded(high) => vocabulary.first_rank(Bound::Included(high)),
                Bound::Unbounded => vocabulary.len(),
            }
        };
        Interval { ranks: self.parts.iter().map(|part| part.as_ref().map_or(0..0, ranks)).collect() }
    }

    /// About how many rows have a term of the interval.
    pub fn frequency(&self, interval: &Interval) -> u64 {
        let terms: u64 = interval.ranks.iter().map(|ranks| ranks.len() as u64).sum();
        (terms * self.documents).div_ceil(self.vocabulary().max(1))
    }

    /// Adds the rows of one part that have a term.
    pub fn gather(&self, part: u32, info: &TermInfo, rows: &mut Vec<u32>) -> Result<()> {
        let Some(part) = &self.parts[part as usize] else { return Ok(()) };
        let mut blocks = part.vocabulary.segment.read_block_postings_from_terminfo(info, IndexRecordOption::Basic)?;
        let end = rows.len() + info.doc_freq as usize;
        rows.extend_from_slice(blocks.docs());
        while rows.len() < end && !blocks.docs().is_empty() {
            blocks.advance();
            rows.extend_from_slice(blocks.docs());
        }
        Ok(())
    }

    pub fn gather_interval(&self, part: u32, interval: &Interval, rows: &mut Vec<u32>) -> Result<()> {
        let Some(FieldPart { vocabulary, .. }) = &self.parts[part as usize] else { return Ok(()) };
        interval.ranks[part as usize].clone().try_for_each(|rank| self.gather(part, &vocabulary.info(rank), rows))
    }
}
