//! The part of Elasticsearch's query language that the embedded index answers.

mod options;
mod parse;

use std::ops::Bound;

use crate::config::Spanned;
use crate::table::{Schema, Value};

/// A whole search body.
pub struct Search {
    pub query: Query,
    pub from: usize,
    pub size: usize,
    pub min_score: f32,
    /// Patterns of the stored fields to return; all of them if `None`.
    pub source: Option<Vec<String>>,
    /// What [`Query::Field`] counts in.
    pub fields: Vec<FieldUse>,
}

impl Search {
    /// The columns of a hit, out of those that are stored.
    pub fn returned(&self, mut stored: Schema) -> Schema {
        if let Some(patterns) = &self.source {
            stored.retain(|name| &**name == super::ID || patterns.iter().any(|pattern| fits(pattern, name)));
        }
        stored
    }
}

pub struct FieldUse {
    pub name: Spanned<String>,
    /// Replaces the field's own.
    pub analyzer: Option<Spanned<String>>,
    /// A value of the wrong type matches nothing, where it would be an error.
    pub lenient: bool,
}

pub enum Query {
    All,
    Nothing,
    /// Filters are among `must`, with a constant score of 0.
    Bool {
        must: Vec<Query>,
        should: Vec<Query>,
        must_not: Vec<Query>,
        least: usize,
    },
    /// The best score, plus `tie` times the others.
    Best {
        queries: Vec<Query>,
        tie: f32,
    },
    Constant(f32, Box<Query>),
    Boost(f32, Box<Query>),
    Field(usize, Test),
}

#[derive(Clone)]
pub enum Test {
    Match {
        text: Operand,
        fuzziness: Option<Fuzziness>,
        least: Share,
        all_if_empty: bool,
    },
    /// With how many moves its words may be out of place.
    Phrase(Operand, u32),
    Term(Operand),
    Terms(Vec<Operand>),
    Fuzzy(Operand, Fuzziness),
    Prefix(Operand),
    Range {
        low: Bound<Operand>,
        high: Bound<Operand>,
        format: Option<super::scale::Scale>,
    },
    Exists,
    /// The term, at a position before this one.
    Early(Operand, u32),
}

#[derive(Clone)]
pub enum Operand {
    Literal(Value),
    Column(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fuzziness {
    /// The lengths from which a word may have one edit, and two.
    pub lengths: [usize; 2],
    pub prefix_length: usize,
    pub max_expansions: usize,
    pub transpositions: bool,
}

impl Fuzziness {
    pub fn edits(&self, word: &str) -> usize {
        let length = word.chars().count();
        self.lengths.iter().filter(|from| length >= **from).count()
    }
}

/// How many of some clauses must match. A negative share counts those that may fail.
#[derive(Clone, Copy)]
pub enum Share {
    Count(i32),
    Percent(i32),
}

impl Share {
    pub fn of(self, clauses: usize) -> usize {
        let (amount, sign) = match self {
            Share::Count(count) => (count.unsigned_abs() as usize, count),
            Share::Percent(percent) => (clauses * percent.unsigned_abs() as usize / 100, percent),
        };
        if sign < 0 { clauses.saturating_sub(amount) } else { amount }
    }
}

/// Whether `name` fits a pattern in which `*` stands for any text.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(first).and_then(|name| name.strip_suffix(last));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |left, piece| Some(left.split_once(piece)?.1))).is_some()
}
