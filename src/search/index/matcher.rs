//! The query of one row, ready to name its candidates and to score them.

use std::cell::OnceCell;
use std::sync::Arc;

use smallvec::SmallVec;

use super::field::{Field, Interval, Terms};
use super::part::Place;
use super::phrase::{self, Word};
use crate::error::Result;
use crate::search::query::Fuzziness;

pub enum Matcher<'a> {
    All,
    Nothing,
    Bool {
        must: Vec<Matcher<'a>>,
        should: Vec<Matcher<'a>>,
        must_not: Vec<Matcher<'a>>,
        least: usize,
    },
    Best {
        matchers: Vec<Matcher<'a>>,
        tie: f32,
    },
    Constant(f32, Box<Matcher<'a>>),
    Boost(f32, Box<Matcher<'a>>),
    /// Any of the terms, which count as one.
    Terms(&'a Field, Terms),
    /// The same, before a position.
    Early(&'a Field, Terms, u32),
    Fuzzy(FuzzyWord<'a>),
    /// Terms, each at its distance from the first, and how far they may stray.
    Phrase(&'a Field, Vec<(u32, Terms)>, u32),
    Interval(&'a Field, Interval),
}

/// Expanded only once a candidate needs it, or nothing else can name candidates.
pub struct FuzzyWord<'a> {
    pub field: &'a Field,
    text: String,
    fuzziness: Fuzziness,
    terms: OnceCell<Arc<Terms>>,
}

impl<'a> FuzzyWord<'a> {
    pub fn new(field: &'a Field, text: &str, fuzziness: Fuzziness) -> Self {
        FuzzyWord { field, text: text.to_owned(), fuzziness, terms: OnceCell::new() }
    }

    pub fn terms(&self) -> &Terms {
        self.terms.get_or_init(|| self.field.fuzzy(&self.text, self.fuzziness))
    }
}

/// Lists of rows that hold every match, and how long they are together.
pub struct Candidates<'m> {
    pub count: u64,
    lists: Vec<List<'m>>,
}

enum List<'m> {
    Terms(&'m Field, &'m Terms),
    Interval(&'m Field, &'m Interval),
}

impl<'m> Candidates<'m> {
    /// Every row must be tried.
    const EVERY: Candidates<'static> = Candidates { count: u64::MAX, lists: Vec::new() };

    fn of(field: &'m Field, terms: &'m Terms) -> Self {
        Candidates { count: terms.frequency(), lists: vec![List::Terms(field, terms)] }
    }

    fn union(all: impl IntoIterator<Item = Candidates<'m>>) -> Self {
        all.into_iter().fold(Candidates { count: 0, lists: Vec::new() }, |mut union, more| {
            union.count = union.count.saturating_add(more.count);
            union.lists.extend(more.lists);
            union
        })
    }

    /// The rows of one part, in order and each once.
    pub fn gather(&self, part: u32, rows: &mut Vec<u32>) -> Result<()> {
        for list in &self.lists {
            match list {
                List::Terms(field, terms) => {
                    terms
                        .0
                        .iter()
                        .filter(|term| term.part == part)
                        .try_for_each(|term| field.gather(part, &term.info, rows))?;
                }
                List::Interval(field, interval) => field.gather_interval(part, interval, rows)?,
            }
        }
        rows.sort();
        rows.dedup();
        Ok(())
    }
}

impl Matcher<'_> {
    /// The fewest candidates that any clause gives. Without `expand`, fuzzy clauses give none of their own.
    pub fn candidates(&self, expand: bool) -> Candidates<'_> {
        match self {
            Matcher::All => Candidates::EVERY,
            Matcher::Nothing => Candidates::union([]),
            Matcher::Bool { must, should, least, .. } => {
                let mut best = Candidates::EVERY;
                if *least > 0 {
                    // A row that is in none of these lists matches too few clauses.
                    let mut lists: Vec<_> = should.iter().map(|matcher| matcher.candidates(expand)).collect();
                    lists.sort_by_key(|candidates| candidates.count);
                    best = Candidates::union(lists.into_iter().take((should.len() + 1).saturating_sub(*least)));
                }
                for matcher in must {
                    let candidates = matcher.candidates(expand && best.count > 0);
                    if candidates.count < best.count {
                        best = candidates;
                    }
                }
                best
            }
            Matcher::Best { matchers, .. } => {
                Candidates::union(matchers.iter().map(|matcher| matcher.candidates(expand)))
            }
            Matcher::Constant(_, inner) | Matcher::Boost(_, inner) => inner.candidates(expand),
            Matcher::Terms(field, terms) | Matcher::Early(field, terms, _) => Candidates::of(field, terms),
            Matcher::Fuzzy(word) if expand => Candidates::of(word.field, word.terms()),
            Matcher::Fuzzy(_) => Candidates::EVERY,
            Matcher::Phrase(field, words, _) => {
                let rarest = words.iter().map(|(_, terms)| terms).min_by_key(|terms| terms.frequency());
                Candidates::union(rarest.map(|terms| Candidates::of(field, terms)))
            }
            Matcher::Interval(field, interval) => {
                Candidates { count: field.frequency(interval), lists: vec![List::Interval(field, interval)] }
            }
        }
    }

    /// How many words must be sifted before this clause can judge a row.
    pub fn effort(&self) -> u64 {
        match self {
            Matcher::Bool { must, should, .. } => must.iter().chain(should).map(Matcher::effort).sum(),
            Matcher::Best { matchers, .. } => matchers.iter().map(Matcher::effort).sum(),
            Matcher::Constant(_, inner) | Matcher::Boost(_, inner) => inner.effort(),
            Matcher::Fuzzy(word) => word.field.vocabulary(),
            _ => 0,
        }
    }

    /// `None` if the row does not match.
    pub fn score(&self, place: Place) -> Option<f32> {
        let Place { part, .. } = place;
        match self {
            Matcher::All => Some(1.0),
            Matcher::Nothing => None,
            Matcher::Bool { must, should, must_not, least } => {
                let mut sum = must.iter().try_fold(0.0, |sum, matcher| Some(sum + f64::from(matcher.score(place)?)))?;
                let mut spare = should.len().checked_sub(*least)?;
                for matcher in should {
                    match matcher.score(place) {
                        Some(score) => sum += f64::from(score),
                        None => spare = spare.checked_sub(1)?,
                    }
                }
                must_not.iter().all(|matcher| matcher.score(place).is_none()).then_some(sum as f32)
            }
            Matcher::Best { matchers, tie } => {
                let scores = matchers.iter().filter_map(|matcher| matcher.score(place)).map(f64::from);
                let (best, sum) = scores.map(|score| (score, score)).reduce(|a, b| (a.0.max(b.0), a.1 + b.1))?;
                Some((best + (sum - best) * f64::from(*tie)) as f32)
            }
            Matcher::Constant(score, inner) => inner.score(place).map(|_| *score),
            Matcher::Boost(boost, inner) => inner.score(place).map(|score| score * boost),
            Matcher::Terms(field, terms) => {
                let document = field.document(place)?;
                let mut found = document.terms().filter_map(|rank| terms.find(part, rank));
                Some(field.score(&document, found.next()?.weight, 1.0 + found.count() as f32))
            }
            Matcher::Early(field, terms, end) => {
                let document = field.document(place)?;
                let early = document.terms().zip(document.positions()).take_while(|(_, position)| position < end);
                let mut found = early.filter_map(|(rank, _)| terms.find(part, rank));
                Some(field.score(&document, found.next()?.weight, 1.0 + found.count() as f32))
            }
            Matcher::Fuzzy(word @ FuzzyWord { field, .. }) => {
                let (document, terms) = (field.document(place)?, word.terms());
                let mut sum = None;
                for (at, rank) in document.terms().enumerate() {
                    if let Some(term) = terms.find(part, rank)
                        && document.terms().take(at).all(|earlier| earlier != rank)
                    {
                        let count = document.terms().filter(|other| *other == rank).count();
                        *sum.get_or_insert(0.0) += f64::from(field.score(&document, term.weight, count as f32));
                    }
                }
                sum.map(|sum| sum as f32)
            }
            Matcher::Phrase(field, words, slop) => {
                let document = field.document(place)?;
                let positions = |terms: &Terms| {
                    let placed = document.terms().zip(document.positions());
                    let found = placed.filter(|(rank, _)| terms.find(part, *rank).is_some()).map(|(_, at)| at);
                    Some(found.collect::<SmallVec<[u32; 4]>>()).filter(|found| !found.is_empty())
                };
                let positions: SmallVec<[_; 4]> =
                    words.iter().map(|(_, terms)| positions(terms)).collect::<Option<_>>()?;
                let mut placed: SmallVec<[_; 4]> = words
                    .iter()
                    .zip(&positions)
                    .map(|((offset, _), positions)| Word { offset: *offset, positions })
                    .collect();
                let count = phrase::frequency(&mut placed, *slop);
                let weight = words.iter().filter_map(|(_, terms)| terms.0.first()).map(|term| term.weight).sum();
                (count > 0.0).then(|| field.score(&document, weight, count))
            }
            Matcher::Interval(field, interval) => {
                field.document(place)?.terms().any(|rank| interval.ranks[part as usize].contains(&rank)).then_some(1.0)
            }
        }
    }
}
