//! From a query and one row's cells to a [`Matcher`].

use std::ops::Bound;
use std::sync::Arc;

use super::field::Field;
use super::matcher::{FuzzyWord, Matcher};
use crate::error::{Error, Result};
use crate::search::analysis::{Analyzer, Scratch};
use crate::search::mapping::{Kind, as_text, boolean_term};
use crate::search::query::{FieldUse, Fuzziness, Operand, Query, Search, Test};
use crate::search::scale::Scale;
use crate::table::{Cell, Column, Value};

/// As on a cluster.
const MOST_WORDS: usize = 1024;

/// A field as one clause uses it.
pub struct Target {
    pub field: Arc<Field>,
    pub analyzer: Analyzer,
}

pub struct Compiler<'a> {
    pub search: &'a Search,
    /// For each of its fields; `None` where the index has no such field.
    pub targets: &'a [Option<Target>],
    pub columns: Vec<&'a Column>,
    pub row: usize,
    pub scratch: Scratch,
}

impl<'a> Compiler<'a> {
    pub fn compile(&mut self) -> Result<Matcher<'a>> {
        self.query(&self.search.query)
    }

    fn query(&mut self, query: &'a Query) -> Result<Matcher<'a>> {
        Ok(match query {
            Query::All => Matcher::All,
            Query::Nothing => Matcher::Nothing,
            Query::Bool { must, should, must_not, least } => {
                let mut must = self.all(must)?;
                must.sort_by_key(Matcher::effort);
                Matcher::Bool { must, should: self.all(should)?, must_not: self.all(must_not)?, least: *least }
            }
            Query::Best { queries, tie } => Matcher::Best { matchers: self.all(queries)?, tie: *tie },
            Query::Constant(score, inner) => Matcher::Constant(*score, self.query(inner)?.into()),
            Query::Boost(boost, inner) => Matcher::Boost(*boost, self.query(inner)?.into()),
            Query::Field(number, test) => {
                let FieldUse { name, lenient, .. } = &self.search.fields[*number];
                match self.targets[*number].as_ref().map_or(Ok(Matcher::Nothing), |target| self.test(target, test)) {
                    Err(_) if *lenient => Matcher::Nothing,
                    matcher => {
                        matcher.map_err(|error| error.context(format!("field `{}`", name.value)).at(&name.span))?
                    }
                }
            }
        })
    }

    fn all(&mut self, queries: &'a [Query]) -> Result<Vec<Matcher<'a>>> {
        queries.iter().map(|query| self.query(query)).collect()
    }

    fn cell(&self, operand: &'a Operand) -> Cell<'a> {
        match operand {
            Operand::Literal(value) => value.into(),
            Operand::Column(column) => self.columns[*column].cell(self.row),
        }
    }

    /// `None` for a blank, which is evidence of nothing.
    fn single(&self, operand: &'a Operand) -> Result<Option<Cell<'a>>> {
        match self.cell(operand) {
            Cell::Other(Value::List(_) | Value::Tuple(_) | Value::Map(_)) => {
                Err(Error::new("one value is needed, not a list or a map")
                    .hint("join the items into a text, or use `terms`"))
            }
            cell => Ok(Some(cell).filter(|cell| !cell.is_blank())),
        }
    }

    fn test(&mut self, target: &'a Target, test: &'a Test) -> Result<Matcher<'a>> {
        let field = &*target.field;
        let operand = match test {
            Test::Exists => return Ok(Matcher::Interval(field, field.interval(Bound::Unbounded, Bound::Unbounded))),
            _ if matches!(field.kind, Kind::Point) => return Err(Error::new("a `geo_point` answers only `exists`")),
            Test::Terms(operands) => return self.any_of(field, operands),
            Test::Range { low, high, format } => return self.range(field, low, high, format.as_ref()),
            Test::Match { text: operand, .. } | Test::Phrase(operand, _) | Test::Term(operand) => operand,
            Test::Fuzzy(operand, _) | Test::Prefix(operand) | Test::Early(operand, _) => operand,
        };
        let when_empty =
            || if matches!(test, Test::Match { all_if_empty: true, .. }) { Matcher::All } else { Matcher::Nothing };
        let Some(cell) = self.single(operand)? else { return Ok(when_empty()) };
        let (is_text, is_keyword) = (matches!(field.kind, Kind::Text { .. }), matches!(field.kind, Kind::Keyword(_)));
        match test {
            Test::Match { fuzziness, least, .. } if is_text || is_keyword => {
                let mut should: Vec<_> = self.words(target, cell, |_, terms| match (terms, fuzziness) {
                    ([word], Some(fuzziness)) => fuzzy(field, word, *fuzziness),
                    _ => Matcher::Terms(field, field.exact(terms)),
                })?;
                Ok(match should.len() {
                    0 | 1 => should.pop().unwrap_or_else(when_empty),
                    words => {
                        Matcher::Bool { must: Vec::new(), should, must_not: Vec::new(), least: least.of(words).max(1) }
                    }
                })
            }
            Test::Phrase(_, slop) if is_text => {
                let mut first = None;
                let mut words =
                    self.words(target, cell, |at, terms| (at - *first.get_or_insert(at), field.exact(terms)))?;
                Ok(match words.len() {
                    0 | 1 => words.pop().map_or(Matcher::Nothing, |(_, terms)| Matcher::Terms(field, terms)),
                    _ => Matcher::Phrase(field, words, *slop),
                })
            }
            Test::Early(_, end) if is_text => Ok(Matcher::Early(field, field.exact([&*as_text(cell)]), *end)),
            Test::Early(..) => Err(Error::new("only a `text` field has positions")),
            Test::Fuzzy(_, fuzziness) if is_text || is_keyword => Ok(fuzzy(field, &word(field, cell)?, *fuzziness)),
            Test::Prefix(_) if is_text || is_keyword => {
                let start = word(field, cell)?.into_bytes();
                let end = [&start[..], &[0xff]].concat();
                Ok(Matcher::Interval(field, field.interval(Bound::Included(start), Bound::Excluded(end))))
            }
            Test::Fuzzy(..) | Test::Prefix(_) | Test::Match { fuzziness: Some(_), .. } => {
                Err(Error::new("only `text` and `keyword` fields can be searched approximately")
                    .hint("give the field `type: keyword` in the dataset's `body`"))
            }
            _ => equal(field, cell),
        }
    }

    /// Analyses a cell, and gives `each` the terms of each position.
    fn words<T>(&mut self, target: &Target, cell: Cell, mut each: impl FnMut(u32, &[&str]) -> T) -> Result<Vec<T>> {
        let (mut tokens, mut words) =
            (target.analyzer.analyse(&as_text(cell), &mut self.scratch)?.iter().peekable(), Vec::new());
        while let Some((position, term)) = tokens.next() {
            let mut terms = smallvec::SmallVec::<[&str; 4]>::from_elem(term, 1);
            terms.extend(std::iter::from_fn(|| tokens.next_if(|(next, _)| *next == position)).map(|(_, term)| term));
            words.push(each(position, &terms));
            if words.len() > MOST_WORDS {
                return Err(Error::new(format!("the searched text has more than {MOST_WORDS} words")));
            }
        }
        Ok(words)
    }

    fn any_of(&self, field: &'a Field, operands: &'a [Operand]) -> Result<Matcher<'a>> {
        let cells = operands.iter().flat_map(|operand| super::column::leaves(self.cell(operand), ""));
        let any = match field.kind {
            Kind::Ordered(_) => {
                Matcher::Best { matchers: cells.map(|cell| equal(field, cell)).collect::<Result<_>>()?, tie: 0.0 }
            }
            _ => Matcher::Terms(field, field.exact(cells.map(|cell| word(field, cell)).collect::<Result<Vec<_>>>()?)),
        };
        Ok(Matcher::Constant(1.0, any.into()))
    }

    fn range(
        &self,
        field: &'a Field,
        low: &'a Bound<Operand>,
        high: &'a Bound<Operand>,
        format: Option<&Scale>,
    ) -> Result<Matcher<'a>> {
        // `takes_first`: whether the bound is the first key that its value covers, or the last.
        let key = |operand, takes_first| {
            let Some(cell) = self.single(operand)? else { return Ok::<_, Error>(None) };
            let Kind::Ordered(scale) = &field.kind else { return Ok(Some(word(field, cell)?.into_bytes())) };
            let (first, last) = keys(format.filter(|_| matches!(scale, Scale::Date(_))).unwrap_or(scale), cell)?;
            Ok(Some(if takes_first { first } else { last }.to_be_bytes().to_vec()))
        };
        let bound = |bound: &'a Bound<Operand>, is_low: bool| match bound {
            Bound::Included(operand) => Ok::<_, Error>(key(operand, is_low)?.map(Bound::Included)),
            Bound::Excluded(operand) => Ok(key(operand, !is_low)?.map(Bound::Excluded)),
            Bound::Unbounded => Ok(Some(Bound::Unbounded)),
        };
        Ok(match (bound(low, true)?, bound(high, false)?) {
            (Some(low), Some(high)) => Matcher::Interval(field, field.interval(low, high)),
            _ => Matcher::Nothing,
        })
    }
}

fn fuzzy<'a>(field: &'a Field, word: &str, fuzziness: Fuzziness) -> Matcher<'a> {
    match fuzziness.edits(word) {
        0 => Matcher::Terms(field, field.exact([word])),
        _ => Matcher::Fuzzy(FuzzyWord::new(field, word, fuzziness)),
    }
}

fn equal<'a>(field: &'a Field, cell: Cell) -> Result<Matcher<'a>> {
    let Kind::Ordered(scale) = &field.kind else { return Ok(Matcher::Terms(field, field.exact([word(field, cell)?]))) };
    let (first, last) = keys(scale, cell)?;
    let [low, high] = [first, last].map(|key| Bound::Included(key.to_be_bytes().to_vec()));
    Ok(Matcher::Interval(field, field.interval(low, high)))
}

/// A cell as one term, not analysed.
fn word(field: &Field, cell: Cell) -> Result<String> {
    match &field.kind {
        Kind::Keyword(normalizer) => normalizer.normalise(&as_text(cell)),
        Kind::Boolean => {
            boolean_term(cell).map(String::from).ok_or_else(|| Error::new("the searched value is not a boolean"))
        }
        _ => Ok(as_text(cell).into_owned()),
    }
}

fn keys(scale: &Scale, cell: Cell) -> Result<(u64, u64)> {
    scale.keys(cell).ok_or_else(|| {
        Error::new(format!("the searched value is not a {}", scale.name()))
            .hint("correct it, or give the field `type: keyword` in the dataset's `body`")
    })
}
