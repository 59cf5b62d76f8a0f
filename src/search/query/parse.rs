//! From a template to a [`Search`]. Whatever is not understood is refused by name.

use std::ops::Bound;

use super::options::{Options, Written, entries, only, operand, setting};
use super::{FieldUse, Operand, Query, Search, Share, Test, fits};
use crate::config::Spanned;
use crate::error::{Error, Result};
use crate::search::analysis::unsupported;
use crate::search::scale::Scale;
use crate::search::{Part, Template};
use crate::table::Value;

/// As on a cluster.
const MOST_HITS: usize = 10_000;

const CLAUSES: &[&str] = &[
    "bool",
    "match",
    "multi_match",
    "match_phrase",
    "term",
    "terms",
    "fuzzy",
    "prefix",
    "range",
    "exists",
    "span_first",
    "span_term",
    "constant_score",
    "dis_max",
    "match_all",
    "match_none",
];

const MATCH_OPTIONS: &[&str] = &[
    "query",
    "fuzziness",
    "prefix_length",
    "max_expansions",
    "fuzzy_transpositions",
    "operator",
    "minimum_should_match",
    "zero_terms_query",
    "analyzer",
    "lenient",
];

impl Search {
    /// `known` are the fields of the index, for `multi_match` to expand its patterns with.
    pub fn parse(template: &Template, known: &[&str]) -> Result<Search> {
        let keys = ["query", "size", "from", "min_score", "_source", "track_total_hits"];
        let body = Options::of(&template.body, &keys)?;
        let mut parser = Parser { known, fields: Vec::new() };
        let query = body.get("query").map_or(Ok(Query::All), |query| parser.query(query))?;
        let (from, size) = (body.setting::<usize>("from")?.unwrap_or(0), body.setting("size")?.unwrap_or(10));
        if from.saturating_add(size) > MOST_HITS {
            return Err(Error::new(format!("`from` plus `size` may be {MOST_HITS} at most")).at(&template.body.span));
        }
        let source = match body.get("_source").map(|source| &source.value) {
            None | Some(Part::Literal(Value::Bool(true))) => None,
            Some(Part::Literal(Value::Bool(false))) => Some(Vec::new()),
            Some(_) => Some(Error::all(body.list("_source").iter().map(setting))?),
        };
        let min_score = body.setting("min_score")?.unwrap_or(0.0);
        Ok(Search { query, from, size, min_score, source, fields: parser.fields })
    }
}

struct Parser<'a> {
    known: &'a [&'a str],
    fields: Vec<FieldUse>,
}

impl Parser<'_> {
    fn query(&mut self, written: &Written) -> Result<Query> {
        let (name, body) = only(written, "clause")?;
        let (query, options) = match name.as_str() {
            "match_all" => (Query::All, Options::of(body, &[])?),
            "match_none" => (Query::Nothing, Options::of(body, &[])?),
            "bool" => {
                let options = Options::of(body, &["must", "should", "filter", "must_not", "minimum_should_match"])?;
                (self.boolean(&options)?, options)
            }
            "constant_score" => {
                let options = Options::of(body, &["filter"])?;
                (Query::Constant(1.0, self.query(options.require("filter")?)?.into()), options)
            }
            "dis_max" => {
                let options = Options::of(body, &["queries", "tie_breaker"])?;
                let tie = tie_breaker(&options, 0.0)?;
                (Query::Best { queries: self.queries(options.list("queries"))?, tie }, options)
            }
            "multi_match" => {
                let options = Options::of(body, &[MATCH_OPTIONS, &["fields", "type", "tie_breaker", "slop"]].concat())?;
                (self.multi_match(&options)?, options)
            }
            "exists" => {
                let options = Options::of(body, &["field"])?;
                (self.field(setting(options.require("field")?)?, Test::Exists, &options)?, options)
            }
            "terms" => return self.terms(body),
            "span_first" => {
                let options = Options::of(body, &["match", "end"])?;
                let (inner, term) = only(options.require("match")?, "clause")?;
                if inner.as_str() != "span_term" {
                    return Err(unsupported("clause under `span_first`", inner, &["span_term"]).at(&inner.span));
                }
                let (field, term) = only(term, "field")?;
                let term = Options::or_short(term, &["value"])?;
                let test = Test::Early(term.operand("value")?, setting(options.require("end")?)?);
                (boosted(self.field(field.clone(), test, &options)?, &term)?, options)
            }
            clause if CLAUSES.contains(&clause) => {
                let (field, body) = only(body, "field")?;
                let (test, options) = test(clause, body)?;
                (self.field(field.clone(), test, &options)?, options)
            }
            other => return Err(unsupported("clause", other, CLAUSES).at(&name.span)),
        };
        boosted(query, &options)
    }

    fn queries(&mut self, written: &[Written]) -> Result<Vec<Query>> {
        Error::all(written.iter().map(|query| self.query(query)))
    }

    fn field(&mut self, name: Spanned<String>, test: Test, options: &Options) -> Result<Query> {
        let lenient = options.setting("lenient")?.unwrap_or(false);
        self.fields.push(FieldUse { name, analyzer: options.setting("analyzer")?, lenient });
        Ok(Query::Field(self.fields.len() - 1, test))
    }

    fn boolean(&mut self, options: &Options) -> Result<Query> {
        let (mut must, should) = (self.queries(options.list("must"))?, self.queries(options.list("should"))?);
        must.extend(
            self.queries(options.list("filter"))?.into_iter().map(|filter| Query::Constant(0.0, filter.into())),
        );
        let must_not = self.queries(options.list("must_not"))?;
        let least = options.share()?.map_or(0, |share| share.of(should.len()));
        Ok(match (must.is_empty(), should.is_empty(), must_not.is_empty()) {
            (true, true, true) => Query::All,
            (true, false, _) => Query::Bool { must, should, must_not, least: least.max(1) },
            _ => Query::Bool { must, should, must_not, least },
        })
    }

    fn terms(&mut self, body: &Written) -> Result<Query> {
        let (boost, fields): (Vec<_>, Vec<_>) =
            entries(body)?.iter().cloned().partition(|(key, _)| ["boost", "_name"].contains(&key.as_str()));
        let [boost, fields] = [boost, fields].map(|part| Spanned { value: Part::Map(part), span: body.span.clone() });
        let (options, (field, values)) = (Options::of(&boost, &[])?, only(&fields, "field")?);
        let values = match &values.value {
            Part::List(items) => Error::all(items.iter().map(operand))?,
            _ => vec![operand(values)?],
        };
        boosted(self.field(field.clone(), Test::Terms(values), &options)?, &options)
    }

    fn multi_match(&mut self, options: &Options) -> Result<Query> {
        let kind = options.setting::<Spanned<String>>("type")?.unwrap_or_else(|| "best_fields".into());
        let (test, tie) = match kind.as_str() {
            "best_fields" => (matching(options)?, 0.0),
            "most_fields" => (matching(options)?, 1.0),
            "phrase" => (Test::Phrase(options.operand("query")?, options.setting("slop")?.unwrap_or(0)), 0.0),
            other => return Err(unsupported("type", other, &["best_fields", "most_fields", "phrase"]).at(&kind.span)),
        };
        let mut patterns: Vec<Spanned<String>> = Error::all(options.list("fields").iter().map(setting))?;
        if patterns.is_empty() {
            patterns.push("*".into());
        }
        let mut queries = Vec::new();
        for Spanned { value, span } in patterns {
            let (pattern, boost) = value.split_once('^').unwrap_or((&value, "1"));
            let boost = boost.parse().ok().filter(|boost: &f32| (0.0..f32::MAX).contains(boost));
            let boost = boost.ok_or_else(|| Error::new("expected a number after `^`").at(&span))?;
            let wild = pattern.contains('*');
            let names = if wild { self.known } else { &[pattern][..] };
            for name in names.iter().filter(|name| fits(pattern, name)) {
                let query =
                    self.field(Spanned { value: (*name).to_owned(), span: span.clone() }, test.clone(), options)?;
                self.fields.last_mut().into_iter().for_each(|field| field.lenient |= wild);
                queries.push(Query::Boost(boost, query.into()));
            }
        }
        Ok(Query::Best { queries, tie: tie_breaker(options, tie)? })
    }
}

/// The clauses that are written `clause: {field: …}`.
fn test<'a>(clause: &str, body: &'a Written) -> Result<(Test, Options<'a>)> {
    let keys: &[&str] = match clause {
        "match" => MATCH_OPTIONS,
        "match_phrase" => &["query", "analyzer", "slop"],
        "fuzzy" => &["value", "fuzziness", "prefix_length", "max_expansions", "transpositions"],
        "range" => &["gte", "gt", "lte", "lt", "format"],
        _ => &["value"],
    };
    let options = if clause == "range" { Options::of(body, keys)? } else { Options::or_short(body, keys)? };
    let bound = |closed, open| -> Result<Bound<Operand>> {
        let (closed, open) =
            (options.get(closed).map(operand).transpose()?, options.get(open).map(operand).transpose()?);
        Ok(match open.map(Bound::Excluded).or(closed.map(Bound::Included)) {
            Some(Bound::Included(Operand::Literal(Value::Null)) | Bound::Excluded(Operand::Literal(Value::Null)))
            | None => Bound::Unbounded,
            Some(bound) => bound,
        })
    };
    let test = match clause {
        "match" => matching(&options)?,
        "match_phrase" => Test::Phrase(options.operand("query")?, options.setting("slop")?.unwrap_or(0)),
        "fuzzy" => Test::Fuzzy(options.operand("value")?, options.fuzziness()?),
        "prefix" => Test::Prefix(options.operand("value")?),
        "span_term" => Test::Early(options.operand("value")?, u32::MAX),
        "range" => {
            let format = options.setting::<Spanned<String>>("format")?;
            let format = format.map(|format| format.check(|format| Scale::date(format))).transpose()?;
            Test::Range { low: bound("gte", "gt")?, high: bound("lte", "lt")?, format }
        }
        _ => Test::Term(options.operand("value")?),
    };
    Ok((test, options))
}

fn matching(options: &Options) -> Result<Test> {
    let is = |key, usual: &str, other: &str| match options.setting::<Spanned<String>>(key)? {
        Some(choice) if choice.eq_ignore_ascii_case(other) => Ok(true),
        Some(choice) if !choice.eq_ignore_ascii_case(usual) => {
            Err(Error::unknown("choice", &choice, [usual, other]).at(&choice.span))
        }
        _ => Ok(false),
    };
    Ok(Test::Match {
        text: options.operand("query")?,
        fuzziness: options.get("fuzziness").map(|_| options.fuzziness()).transpose()?,
        least: if is("operator", "or", "and")? {
            Share::Percent(100)
        } else {
            options.share()?.unwrap_or(Share::Count(1))
        },
        all_if_empty: is("zero_terms_query", "none", "all")?,
    })
}

fn tie_breaker(options: &Options, default: f32) -> Result<f32> {
    match options.setting::<Spanned<f32>>("tie_breaker")? {
        Some(tie) if !(0.0..=1.0).contains(&tie.value) => Err(Error::new("`tie_breaker` is from 0 to 1").at(&tie.span)),
        tie => Ok(tie.map_or(default, |tie| tie.value)),
    }
}

fn boosted(query: Query, options: &Options) -> Result<Query> {
    match options.setting::<Spanned<f32>>("boost")? {
        Some(boost) if !(0.0..f32::MAX).contains(&boost.value) => {
            Err(Error::new("`boost` must be 0 or more").at(&boost.span))
        }
        Some(boost) => Ok(Query::Boost(boost.value, query.into())),
        None => Ok(query),
    }
}
