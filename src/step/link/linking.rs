//! The `link` step.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::decisions::decided_in;
use super::indexed;
use super::matching::{Tables, rewritten, shown, with_hits};
use super::options::{Options, matching_step, pair_schema};
use super::review::{self, Reviewed};
use super::summary::MatchSummary;
use crate::config::Spanned;
use crate::connector::Dataset;
use crate::error::{Error, Result};
use crate::link::decide::hits::{Hit, hits, status};
use crate::link::decide::{Matches, Settings};
use crate::link::{Model, Rows, explain};
use crate::state::decisions::HIT;
use crate::step::{Example, Planned, Planning, Step, StepContext};
use crate::table::{Batch, Column, ColumnBuilder, Schema, Stream, Value};

const RESULTS: [&str; 3] = ["match_probability", "match_status", "match_reason"];

matching_step! {
    /// Finds each row in another dataset, with no rules and no labels.
    ///
    /// Adds the columns of the accepted hit, prefixed `hit_`, then `match_probability`, `match_status`
    /// (`sure`, `doubtful` or `none`) and `match_reason`.
    pub struct Link {
        /// Where to look.
        dataset: Spanned<String>,
        /// `best`: one hit for a row at most. `one_to_one`: no hit serves twice either. `many`: a row for every hit.
        #[serde(default)]
        matches: Matches,
        /// `index` asks the dataset's index for candidates, instead of loading it. It needs `model`, and can be sharded.
        #[serde(default)]
        #[schemars(!default)]
        candidates: Candidates,
    }
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Candidates {
    #[default]
    Memory,
    Index,
}

impl Step for Link {
    const NAME: &'static str = "link";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "id,name,born\na,Ana Roy,02/03/1950\nb,Tom Rey,19/04/1971\n",
        steps: "- link: {dataset: register, id: id}\n- keep: {select: [id, hit_id, match_reason]}",
        output: "id,hit_id,match_reason\na,y,\"same name, born\"\nb,,\n",
        datasets: &[("register", "id,full_name,birth_date\nx,FAY Luc,1962-11-20\ny,ROY Ana,1950-03-02\n")],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let (dataset, right) = planning.reads(&self.dataset)?;
        let options = self.shared().resolve(planning, &right, self.matches)?;
        let hit_names = right.names().map(|name| format!("{HIT}{name}"));
        if let Some(name) = hit_names.chain(RESULTS.map(String::from)).find(|name| planning.schema.contains(name)) {
            return Err(Error::new(format!("the input already has a column `{name}`, which `link` would overwrite"))
                .hint("rename or delete it first"));
        }
        let schema = output_schema(planning.schema, &right);
        match self.candidates {
            Candidates::Index => indexed::plan(dataset, right, schema, options),
            Candidates::Memory => {
                Ok(Planned::new(schema, move |rows, context| run(rows, &dataset, &options, &context)).needs_all_rows())
            }
        }
    }
}

fn output_schema(left: &Schema, right: &Schema) -> Schema {
    pair_schema(left, right).with(RESULTS)
}

/// The hits of each row in turn, from the one numbered `first`.
pub fn hits_by_row(hits: &[Hit], first: usize, rows: usize) -> impl Iterator<Item = &[Hit]> {
    let mut rest = &hits[hits.partition_point(|hit| (hit.left as usize) < first)..];
    (first..first + rows).map(move |row| {
        let own;
        (own, rest) = rest.split_at(rest.iter().take_while(|hit| hit.left as usize == row).count());
        own
    })
}

/// Counts the rows and their hits, and gives the number of rows that further hits add.
pub fn tally(summary: &mut MatchSummary, hits: &[Hit], rows: usize, settings: &Settings) -> usize {
    hits.iter().for_each(|hit| summary.count_pair(hit.probability, hit.accepted));
    let count = |hits: &[Hit]| {
        summary.count_row(status(hits, settings));
        hits.iter().filter(|hit| hit.accepted).count().saturating_sub(1)
    };
    hits_by_row(hits, 0, rows).map(count).sum()
}

/// The rows of `batch`, which start at `first`, each with its accepted hits.
pub fn linked(
    batch: Batch,
    first: usize,
    hits: &[Hit],
    settings: &Settings,
    take: impl Fn(&[u32]) -> Batch,
    reason: impl Fn(&Hit, &mut String),
) -> Batch {
    let (mut lefts, mut rights) = (Vec::new(), Vec::new());
    let [mut probabilities, mut statuses, mut reasons] = [(); 3].map(|()| ColumnBuilder::with_capacity(batch.len()));
    for (row, hits) in (0..).zip(hits_by_row(hits, first, batch.len())) {
        let accepted = hits.iter().filter(|hit| hit.accepted).count();
        for hit in (0..accepted.max(1)).map(|at| hits.get(at).filter(|hit| hit.accepted)) {
            lefts.push(row);
            rights.push(hit.map_or(u32::MAX, |hit| hit.right));
            probabilities.push(hit.map_or(Value::Null, |hit| shown(hit.probability)));
            let own = hit.filter(|_| settings.matches == Matches::Many).map(|hit| settings.status(hit.probability));
            statuses.push_str(own.unwrap_or_else(|| status(hits, settings)).name());
            match hit {
                Some(hit) => reasons.push_with(|out| reason(hit, out)),
                None => reasons.push_null(),
            }
        }
    }
    let results: [Column; 3] = [probabilities, statuses, reasons].map(ColumnBuilder::finish);
    let batch = if lefts.len() == batch.len() { batch } else { batch.take(&lefts) };
    with_hits(batch, &take(&rights)).with_columns(RESULTS.map(Into::into).into_iter().zip(results))
}

fn run(rows: Stream, dataset: &Dataset, options: &Options, context: &StepContext) -> Result<Stream> {
    let tables = Tables { left: Arc::new(Rows::read(rows)?), right: Arc::new(Rows::read(context.read(dataset)?)?) };
    if tables.right.is_empty() && !tables.left.is_empty() {
        context.journal().warn(format!("{} has no rows, so nothing can match", dataset.location()));
    }
    let (basis, inference) = tables.basis(options, None)?;
    let (settings, mut summary) = (options.settings, MatchSummary::new(&inference));
    let (scored, found) = match inference.fields.is_empty() || tables.left.is_empty() || tables.right.is_empty() {
        true => (None, Vec::new()),
        false => tables
            .score(basis, &Default::default(), options, context, |_, scored| hits(scored, &settings))
            .map(|(scored, hits)| (Some(Arc::new(scored)), hits))?,
    };
    context.added("further hits", tally(&mut summary, &found, tables.left.len(), &settings));
    summary.publish(scored.as_ref().map(|scored| &scored.model), context)?;
    if let (Some(file), Some(scored)) = (&options.save_model, &scored) {
        // A command has no workspace, and so no decisions.
        let decided_in = if context.catalog().home.is_temporary() { Vec::new() } else { decided_in(options, context) };
        file.save(&Model { dataset: Some(dataset.key.clone()), decided_in, ..scored.model.clone() }, context)?;
    }
    let reviewed =
        |hit: &Hit| Reviewed { pair: (hit.left, hit.right), probability: Some(hit.probability), cluster: Value::Null };
    review::write(&tables, scored.as_ref(), found.iter().map(reviewed), options, context)?;
    let (schema, right) = (output_schema(tables.left.schema(), tables.right.schema()), tables.right.clone());
    Ok(rewritten(&tables.left, schema, move |first, batch| {
        let reason = |hit: &Hit, out: &mut String| {
            if let Some(scored) = &scored {
                explain::reason(&scored.model, &scored.compare_rows((hit.left, hit.right)), out);
                let rivals = if settings.matches == Matches::OneToOne { scored.left.copies(hit.left) } else { 0 };
                let ties = rivals + if settings.matches == Matches::Many { 0 } else { scored.right.copies(hit.right) };
                out.extend((ties > 0).then(|| format!("; tied with identical rows: {ties}")));
            }
        };
        linked(batch, first, &found, &settings, |rows| right.take(rows), reason)
    }))
}
