//! `link` with candidates from an index: each row stands alone, so nothing is loaded and a run can be sharded.

use std::sync::{Arc, Mutex};

use serde_json::json;

use super::linking::{linked, tally};
use super::matching::{fit_columns, vetoed, with_hits};
use super::options::Options;
use super::summary::MatchSummary;
use crate::connector::Dataset;
use crate::error::{Error, Result};
use crate::journal::lock;
use crate::link::decide::Matches;
use crate::link::decide::hits::Hit;
use crate::link::encode::{columns_of, joined};
use crate::link::register::Judge;
use crate::link::{Comparison, Inference, Model, Role, explain};
use crate::search::{Prepared, Template};
use crate::step::{Planned, StepContext};
use crate::table::{Batch, Column, Name, Schema, Stream};

/// How many documents are asked for, for each row.
const CANDIDATES: usize = 20;

pub fn plan(dataset: Dataset, right: Schema, schema: Schema, options: Options) -> Result<Planned> {
    let needs_all = [
        ("exact", !options.exact.is_empty()),
        ("block", !options.block.is_empty()),
        ("review", options.review.is_some()),
        ("save_model", options.save_model.is_some()),
        ("matches: one_to_one", options.settings.matches == Matches::OneToOne),
    ];
    if let Some((option, _)) = needs_all.iter().find(|(_, given)| *given) {
        return Err(
            Error::new(format!("`{option}` needs both tables in memory")).hint("remove it, or `candidates: index`")
        );
    }
    let Some(file) = options.model.clone() else {
        return Err(
            Error::new("`candidates: index` needs a `model`").hint("train one on a sample first, with `save_model`")
        );
    };
    Ok(Planned::new(schema.clone(), move |rows: Stream, context| {
        let mut model = file.load()?;
        fit_columns(&mut model, [rows.schema(), &right])?;
        let query = dataset.searcher()?.prepare(&template(&model)?)?;
        let inference = Inference { fields: model.plain_fields(), ..Inference::default() };
        let summary = Mutex::new(MatchSummary::new(&inference));
        let work = Arc::new(Work { judge: Judge::new(model), query, right, options, summary });
        let (finished, reporter) = (work.clone(), context.clone());
        context.on_finish(move || lock(&finished.summary).clone().publish(Some(&finished.judge.model), &reporter));
        Ok(rows.map(schema, move |batch| work.link(batch, &context)))
    }))
}

/// The fields that a search can use, each with the name that stands for its cell in the query.
fn searched(model: &Model) -> impl Iterator<Item = (Name, &crate::link::Field)> {
    let fields = model
        .fields
        .iter()
        .map(|field| &field.field)
        .filter(|field| !matches!(field.role, Role::Sex | Role::References));
    fields.enumerate().map(|(at, field)| (format!("\u{1}{at}").into(), field))
}

fn template(model: &Model) -> Result<Template> {
    let clauses = searched(model).flat_map(|(cell, field)| {
        let fuzziness = if field.comparison() == Comparison::Words && field.role != Role::Category { 1 } else { 0 };
        field
            .right
            .iter()
            .map(move |column| json!({"match": {column: {"query": cell, "fuzziness": fuzziness, "lenient": true}}}))
    });
    let body = json!({"size": CANDIDATES, "query": {"bool": {"should": clauses.collect::<Vec<_>>()}}});
    Template::bind(&(&body).into(), &Schema::new(searched(model).map(|(cell, _)| cell)))
}

struct Work {
    judge: Judge,
    query: Box<dyn Prepared>,
    right: Schema,
    options: Options,
    summary: Mutex<MatchSummary>,
}

impl Work {
    fn link(&self, batch: Batch, context: &StepContext) -> Result<Batch> {
        let mut cells = batch.without_columns();
        for (name, field) in searched(&self.judge.model) {
            let columns = columns_of(&batch, &field.left)?;
            let texts: Vec<_> = (0..batch.len()).map(|row| joined(&columns, row, field.comparison())).collect();
            cells.set(name, texts.iter().map(AsRef::as_ref).collect::<Column>());
        }
        let mut answers = self.query.answer(&cells)?;
        // A search that failed must never read as "no match".
        if let Some(failure) = answers.failures.drain(..).next() {
            return Err(failure.error.context(batch.place(failure.row)));
        }
        let documents = answers.documents.clone().select(&self.right);
        let askers: Vec<u32> = (0..batch.len()).flat_map(|row| answers.hits(row).map(move |_| row as u32)).collect();
        let vetoed = vetoed(&with_hits(batch.take(&askers), &documents), &self.options)?;
        let (settings, mut hits, mut outcomes) = (self.options.settings, Vec::new(), foldhash::HashMap::default());
        for row in 0..batch.len() {
            let allowed: Vec<u32> = answers.hits(row).filter(|&at| !vetoed[at]).map(|at| at as u32).collect();
            let found = self.judge.judge(
                batch.slice(row..row + 1),
                documents.take(&allowed),
                settings.matches == Matches::Best,
            )?;
            let likely =
                found.into_iter().filter(|found| found.probability >= settings.doubtful.min(settings.threshold));
            for (rank, found) in likely.enumerate() {
                let accepted =
                    found.probability >= settings.threshold && (rank == 0 || settings.matches == Matches::Many);
                let right = allowed[found.row as usize];
                hits.push(Hit { left: row as u32, right, probability: found.probability as f32, accepted });
                outcomes.insert(right, found.outcomes);
            }
        }
        context.added("further hits", tally(&mut lock(&self.summary), &hits, batch.len(), &settings));
        let reason = |hit: &Hit, out: &mut String| explain::reason(&self.judge.model, &outcomes[&hit.right], out);
        Ok(linked(batch, 0, &hits, &settings, |rows| documents.take(rows), reason))
    }
}
