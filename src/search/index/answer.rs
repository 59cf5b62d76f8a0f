//! A template bound to an index, answering rows.

use std::sync::Arc;

use rayon::prelude::*;

use super::compile::{Compiler, Target};
use super::field::Field;
use super::matcher::Matcher;
use super::part::Place;
use super::snapshot::Snapshot;
use crate::error::{Error, Result};
use crate::search::analysis::{Analyzer, Scratch};
use crate::search::mapping::Kind;
use crate::search::query::{FieldUse, Search};
use crate::search::{Answers, ID, Prepared, Template};
use crate::table::{Batch, Column, Name, Origin, RowFailure, Schema, Sources};

/// Scoring this many candidates in each part costs about what expanding a fuzzy word does.
const FEW_CANDIDATES: u64 = 256;

pub struct Bound {
    index: Arc<Snapshot>,
    search: Search,
    columns: Vec<Name>,
    targets: Vec<Option<Target>>,
    schema: Schema,
    warnings: Vec<String>,
}

impl Bound {
    pub fn new(index: Arc<Snapshot>, template: &Template) -> Result<Bound> {
        let searchable = index.mapping.fields.iter().filter(|(_, field)| !matches!(field.kind, Kind::Unindexed));
        let search = Search::parse(template, &searchable.map(|(name, _)| name.as_str()).collect::<Vec<_>>())?;
        let (mut opened, mut warnings) = (foldhash::HashMap::<&str, Arc<Field>>::default(), Vec::new());
        let targets = Error::all(search.fields.iter().map(|FieldUse { name, analyzer, .. }| {
            let Some(kind) = kind_of(&index, name).map_err(|error| error.at(&name.span))? else {
                warnings.push(format!(
                    "no row of the index has a searchable `{}`, so that clause never matches",
                    name.value
                ));
                return Ok(None);
            };
            let analyzer = match (analyzer, kind) {
                (Some(named), _) => named.check(|name| index.mapping.analysis.analyzer(name))?,
                (None, Kind::Text { search: own, .. } | Kind::Keyword(own)) => own.clone(),
                (None, _) => Analyzer::KEYWORD,
            };
            if !opened.contains_key(name.as_str()) {
                opened.insert(name, Arc::new(Field::open(&index, name, kind.clone())?));
            }
            Ok(Some(Target { field: opened[name.as_str()].clone(), analyzer }))
        }))?;
        let schema = search.returned(index.schema.clone());
        Ok(Bound { index, search, columns: template.columns.clone(), targets, schema, warnings })
    }

    /// The columns of a hit.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    fn compiler<'a>(&'a self, columns: Vec<&'a Column>) -> Compiler<'a> {
        Compiler { search: &self.search, targets: &self.targets, columns, row: 0, scratch: Scratch::default() }
    }

    fn score(&self, matcher: &Matcher, place: Place) -> Option<f32> {
        matcher.score(place).filter(|score| *score >= self.search.min_score)
    }

    /// Keeps the rows that match a template with no columns.
    pub fn retain(&self, places: &mut Vec<Place>) -> Result<()> {
        let matcher = self.compiler(Vec::new()).compile()?;
        places.retain(|place| self.score(&matcher, *place).is_some());
        Ok(())
    }

    /// The number of matches, and the best of them in order.
    fn run(&self, matcher: &Matcher, rows: &mut Vec<u32>) -> Result<(u64, Vec<(f32, Place)>)> {
        let mut candidates = matcher.candidates(false);
        if candidates.count > FEW_CANDIDATES * self.index.parts.len() as u64 {
            candidates = matcher.candidates(true);
        }
        let scans = candidates.count > self.index.rows() as u64 / 2;
        let (wanted, mut total) = (self.search.from + self.search.size, 0);
        let mut best: Vec<(f32, Place)> = Vec::new();
        for (part, stored) in (0..).zip(&self.index.parts) {
            rows.clear();
            if scans {
                rows.extend(0..stored.rows() as u32);
            } else {
                candidates.gather(part, rows)?;
            }
            for place in rows.iter().map(|row| Place { part, row: *row }) {
                let Some(score) = self.score(matcher, place) else { continue };
                total += 1;
                // Among equal scores, the earlier row wins.
                if best.len() < wanted || best.last().is_some_and(|(worst, _)| score > *worst) {
                    best.insert(best.partition_point(|(better, _)| *better >= score), (score, place));
                    best.truncate(wanted);
                }
            }
        }
        Ok((total, best))
    }
}

/// `None` for a field that has no terms, as on a cluster; but a misspelt one is an error.
fn kind_of<'a>(index: &'a Snapshot, name: &str) -> Result<Option<&'a Kind>> {
    let alike =
        |known: &&String| strsim::osa_distance(&known.to_lowercase(), &name.to_lowercase()) <= 2.min(name.len() / 3);
    match index.mapping.fields.get(name).map(|field| &field.kind) {
        _ if name == ID => Err(Error::new("the embedded index cannot search `_id`").hint("copy it to another column")),
        Some(Kind::Unindexed) => {
            Err(Error::new(format!("the field `{name}` has `index: false`, and cannot be searched")))
        }
        Some(kind) => Ok(Some(kind)),
        None if index.schema.contains(name.strip_suffix(".keyword").unwrap_or(name)) => Ok(None),
        None => match index.mapping.fields.keys().find(alike) {
            Some(near) => {
                Err(Error::new(format!("the index has no field `{name}`")).hint(format!("did you mean `{near}`?")))
            }
            None => Ok(None),
        },
    }
}

impl Prepared for Bound {
    fn answer(&self, rows: &Batch) -> Result<Answers> {
        let columns: Vec<&Column> = self.columns.iter().map(|name| rows.column(name)).collect::<Result<_>>()?;
        let buffers = || (self.compiler(columns.clone()), Vec::new());
        let answer = |(compiler, candidates): &mut (Compiler<'_>, _), row| {
            compiler.row = row;
            compiler.compile().map(|matcher| self.run(&matcher, candidates))
        };
        let outcomes: Vec<_> = (0..rows.len()).into_par_iter().with_max_len(256).map_init(buffers, answer).collect();
        let (mut answers, mut places) = (Answers::default(), Vec::new());
        for (row, outcome) in outcomes.into_iter().enumerate() {
            let (total, best) = outcome.unwrap_or_else(|error| {
                answers.failures.push(RowFailure { row, error });
                Ok(Default::default())
            })?;
            for (score, place) in best.into_iter().skip(self.search.from) {
                answers.scores.push(score);
                places.push(place);
            }
            answers.totals.push(total);
            answers.ends.push(places.len());
        }
        let hits = Batch::new(Sources::default(), vec![Origin::default(); places.len()]);
        Ok(Answers { documents: self.index.fetch(&places, &self.schema, hits)?, ..answers })
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
