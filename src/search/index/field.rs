//! One field across the parts of an index: finding its terms, and weighing them as Lucene's BM25 does.

use std::ops::{Bound, Range};
use std::sync::{Arc, Mutex, OnceLock};

use smallvec::SmallVec;
use tantivy::InvertedIndexReader;
use tantivy::directory::OwnedBytes;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::TermInfo;
use tantivy::schema::IndexRecordOption;

use super::part::{Numbers, Part, Place, Section};
use super::segment;
use super::snapshot::Snapshot;
use crate::error::{Context, Result};
use crate::journal::lock;
use crate::search::Sieve;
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
    segment: Arc<InvertedIndexReader>,
    codes: Numbers,
    bounds: Numbers,
    terms: Numbers,
    positions: Numbers,
    norms: OwnedBytes,
    sieve: OnceLock<Sieve<(u32, TermInfo)>>,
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
    low: Bound<Vec<u8>>,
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
            segment: segment::open(part.bytes(header.group, Section::Segment)?, part.rows()).context(&part.name)?,
            codes: part.numbers(header.column, Section::Codes)?,
            bounds: part.numbers(header.group, Section::Bounds)?,
            terms: part.numbers(header.group, Section::Terms)?,
            positions: part.numbers(header.group, Section::Positions)?,
            norms: part.bytes(header.group, Section::Norms)?,
            sieve: OnceLock::new(),
        }))
    }

    /// Shows `visit` each term from `low` on, with its rank, for as long as it answers true.
    fn scan(&self, low: Bound<&[u8]>, mut visit: impl FnMut(&[u8], u32, &TermInfo) -> bool) {
        let terms = self.segment.terms().range();
        let terms = match low {
            Bound::Included(low) => terms.ge(low),
            Bound::Excluded(low) => terms.gt(low),
            Bound::Unbounded => terms,
        };
        // The dictionary is in memory: streaming it cannot fail.
        let Ok(mut terms) = terms.into_stream() else { return };
        while terms.advance() && visit(terms.key(), terms.term_ord() as u32, terms.value()) {}
    }

    fn first_rank(&self, low: Bound<&[u8]>) -> u32 {
        let mut first = self.segment.terms().num_terms() as u32;
        self.scan(low, |_, rank, _| {
            first = rank;
            false
        });
        first
    }

    fn sieve(&self) -> &Sieve<(u32, TermInfo)> {
        self.sieve.get_or_init(|| {
            Sieve::new(|add| {
                self.scan(Bound::Unbounded, |term, rank, info| {
                    add(&String::from_utf8_lossy(term), (rank, info.clone()));
                    true
                });
            })
        })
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
        self.parts().map(|(_, part)| part.segment.terms().num_terms() as u64).sum()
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
        let (mut terms, mut commonest) = (Terms::default(), 0);
        for term in wanted {
            let mut frequency = 0;
            for (part, dictionary) in self.parts().map(|(number, part)| (number, part.segment.terms())) {
                if let Ok(Some(rank)) = dictionary.term_ord(&term)
                    && let Ok(Some(info)) = dictionary.get(&term)
                {
                    frequency += u64::from(info.doc_freq);
                    terms.0.push(Term { part, rank: rank as u32, weight: 0.0, info });
                }
            }
            commonest = frequency.max(commonest);
        }
        let weight = self.weight(commonest);
        terms.0.iter_mut().for_each(|term| term.weight = weight);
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
            part.sieve().near(word, fuzziness.edits(word), fuzziness.transpositions, |term, edits, found| {
                if term.starts_with(prefix) {
                    near.push((1.0 - edits as f32 / length.min(term.chars().count()) as f32, term, number, found));
                }
            });
        }
        near.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
        let kept = near.chunk_by(|a, b| a.1 == b.1).take(fuzziness.max_expansions);
        let frequencies = kept.clone().map(|term| term.iter().map(|(.., (_, info))| u64::from(info.doc_freq)).sum());
        let weight = self.weight(frequencies.max().unwrap_or(0));
        let terms = kept.flatten().map(|&(likeness, _, part, (rank, info))| Term {
            part,
            rank: *rank,
            weight: likeness.max(0.0) * weight,
            info: info.clone(),
        });
        Terms(terms.collect()).settle()
    }

    pub fn interval(&self, low: Bound<Vec<u8>>, high: Bound<Vec<u8>>) -> Interval {
        let ranks = |part: &FieldPart| {
            part.first_rank(low.as_ref().map(Vec::as_slice))..match &high {
                Bound::Included(high) => part.first_rank(Bound::Excluded(high)),
                Bound::Excluded(high) => part.first_rank(Bound::Included(high)),
                Bound::Unbounded => part.segment.terms().num_terms() as u32,
            }
        };
        Interval { ranks: self.parts.iter().map(|part| part.as_ref().map_or(0..0, ranks)).collect(), low }
    }

    /// About how many rows have a term of the interval.
    pub fn frequency(&self, interval: &Interval) -> u64 {
        let terms: u64 = interval.ranks.iter().map(|ranks| ranks.len() as u64).sum();
        (terms * self.documents).div_ceil(self.vocabulary().max(1))
    }

    /// Adds the rows of one part that have a term.
    pub fn gather(&self, part: u32, info: &TermInfo, rows: &mut Vec<u32>) -> Result<()> {
        let Some(part) = &self.parts[part as usize] else { return Ok(()) };
        let mut blocks = part.segment.read_block_postings_from_terminfo(info, IndexRecordOption::Basic)?;
        let end = rows.len() + info.doc_freq as usize;
        rows.extend_from_slice(blocks.docs());
        while rows.len() < end && !blocks.docs().is_empty() {
            blocks.advance();
            rows.extend_from_slice(blocks.docs());
        }
        Ok(())
    }

    pub fn gather_interval(&self, part: u32, interval: &Interval, rows: &mut Vec<u32>) -> Result<()> {
        let (end, mut result) = (interval.ranks[part as usize].end, Ok(()));
        if let Some(terms) = &self.parts[part as usize] {
            terms.scan(interval.low.as_ref().map(Vec::as_slice), |_, rank, info| {
                if rank < end {
                    result = self.gather(part, info, rows);
                }
                rank < end && result.is_ok()
            });
        }
        result
    }
}
