//! A shortcut for a query with no selective clause, such as "any of these words".
//!
//! If each clause is a plain union of terms, their lists alone tell which rows match, and the most that each
//! could score. Only the few rows that could be among the best are then scored.

use super::field::{Field, Terms};
use super::matcher::Matcher;
use crate::error::Result;

/// Makes up for rounding, so that a ceiling is never below its score.
const MARGIN: f32 = 1.001;

/// A `bool` whose clauses are the bits of a mask.
#[derive(Default)]
pub struct Tally<'m> {
    lists: Vec<List<'m>>,
    must: u32,
    should: u32,
    must_not: u32,
    least: usize,
}

/// A row that has one of these terms matches `clause`, and gains at most `scale` × its weight + `constant`.
struct List<'m> {
    field: &'m Field,
    terms: &'m Terms,
    clause: u32,
    scale: f32,
    constant: f32,
}

/// For each row of a part, the clauses that it matches and its ceiling. All zero between uses.
#[derive(Default)]
pub struct Counters {
    rows: Vec<(u32, f32)>,
    touched: Vec<u32>,
    list: Vec<u32>,
}

impl<'m> Tally<'m> {
    pub fn of(matcher: &'m Matcher) -> Option<Tally<'m>> {
        let (groups, least) = match matcher {
            Matcher::Bool { must, should, must_not, least } => ([&must[..], should, must_not], *least),
            alone => ([std::slice::from_ref(alone), &[], &[]], 0),
        };
        let (mut tally, mut masks, mut clauses) = (Tally { least, ..Tally::default() }, [0; 3], 0..u32::BITS);
        for (group, mask) in groups.into_iter().zip(&mut masks) {
            for matcher in group {
                let clause = 1 << clauses.next()?;
                *mask |= clause;
                tally.add(matcher, clause, 1.0, 0.0)?;
            }
        }
        [tally.must, tally.should, tally.must_not] = masks;
        // Otherwise a row that is in no list may match.
        (tally.must != 0 || least > 0).then_some(tally)
    }

    fn add(&mut self, matcher: &'m Matcher, clause: u32, scale: f32, constant: f32) -> Option<()> {
        let (field, terms) = match matcher {
            Matcher::Nothing => return Some(()),
            Matcher::Terms(field, terms) => (*field, terms),
            Matcher::Fuzzy(word) => (word.field, word.terms()),
            Matcher::Boost(boost, inner) => return self.add(inner, clause, scale * boost, constant),
            Matcher::Constant(score, inner) => return self.add(inner, clause, 0.0, constant + scale * score),
            Matcher::Bool { must, should: any, must_not, least: 1 } if must.is_empty() && must_not.is_empty() => {
                return any.iter().try_for_each(|inner| self.add(inner, clause, scale, constant));
            }
            Matcher::Best { matchers, .. } => {
                return matchers.iter().try_for_each(|inner| self.add(inner, clause, scale, constant));
            }
            _ => return None,
        };
        self.lists.push(List { field, terms, clause, scale, constant });
        Some(())
    }

    /// How many rows the lists hold together.
    pub fn length(&self) -> u64 {
        self.lists.iter().map(|list| list.terms.frequency()).sum()
    }

    /// Adds the matches of a part of `rows` rows, each after the most that it could score.
    pub fn matches(&self, part: u32, rows: usize, counters: &mut Counters, found: &mut Vec<(f32, u32)>) -> Result<()> {
        if counters.rows.len() < rows {
            counters.rows = vec![(0, 0.0); rows];
        }
        for List { field, terms, clause, scale, constant } in &self.lists {
            for term in terms.0.iter().filter(|term| term.part == part) {
                counters.list.clear();
                field.gather(part, &term.info, &mut counters.list)?;
                let gain = MARGIN * (scale * field.ceiling(term.weight) + constant);
                for row in &counters.list {
                    let (clauses, ceiling) = &mut counters.rows[*row as usize];
                    if *clauses == 0 {
                        counters.touched.push(*row);
                    }
                    (*clauses, *ceiling) = (*clauses | clause, *ceiling + gain);
                }
            }
        }
        for row in counters.touched.drain(..) {
            let (clauses, ceiling) = std::mem::take(&mut counters.rows[row as usize]);
            let enough = (clauses & self.should).count_ones() as usize >= self.least;
            if enough && clauses & (self.must | self.must_not) == self.must {
                found.push((ceiling, row));
            }
        }
        Ok(())
    }
}
