//! One search for each row.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{How, Join, Matches, missing};
use crate::config::{OnError, Spanned};
use crate::error::{Diagnostic, Error, Result};
use crate::search::{Answers, ID, Template};
use crate::step::{Planned, Planning, StepContext};
use crate::table::{Batch, Column, Name, Schema, Value};

const UNFILTERED: &str = "matchid_hit_matches_unfiltered";
const HITS: &str = "hits";

/// How hits become rows and columns.
struct Layout {
    prefix: String,
    unfold: bool,
    unnest: bool,
    how: How,
    /// Without `unfold`, a row with no hit stays unless `inner` is asked for by name.
    drops_empty_lists: bool,
}

pub fn plan(join: Join, planning: &mut Planning) -> Result<Planned> {
    let query =
        join.query.ok_or_else(|| Error::new("`query` is missing").hint("add the search body under `query:`"))?;
    let (dataset, stored) = planning.reads(&join.dataset)?;
    let searcher = join.dataset.check(|_| dataset.searcher())?;
    let template = Template::bind(&query, planning.schema)?;
    searcher.check(&template)?;
    if template.columns.is_empty() && !planning.schema.is_open() {
        let message = "this query names no column, so every row gets the same hits";
        planning.warnings.push(Diagnostic::warning(message, &query.span));
    }
    let flag = |option: Option<Spanned<bool>>, default| option.map_or(default, |set| set.value);
    let layout = Layout {
        prefix: join.prefix.map_or("hit_".to_owned(), |prefix| prefix.value),
        unfold: flag(join.unfold, true),
        unnest: flag(join.unnest, true),
        drops_empty_lists: join.how == Some(How::Inner),
        how: join.how.unwrap_or(if flag(join.keep_unmatched, false) { How::Left } else { How::Inner }),
    };
    if layout.spreads() {
        for hidden in ["total", "max_score", "score"].into_iter().filter(|name| stored.contains(name)) {
            let message =
                format!("the stored field `{hidden}` is hidden by the search's own `{}`", layout.name(hidden));
            planning.warnings.push(Diagnostic::warning(message, &join.dataset.span));
        }
    }
    let schema = layout.schema(planning.schema, &stored);
    Ok(Planned::new(schema.clone(), move |rows, context| {
        context.journal().note(format!("searching {}", dataset.location()));
        let prepared = searcher.prepare(&template).map_err(|error| error.at(&join.dataset.span))?;
        prepared.warnings().iter().for_each(|warning| context.journal().warn(warning));
        let (asked, found) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicBool::new(false)));
        let (journal, ever_asked, ever_found) = (context.journal().clone(), asked.clone(), found.clone());
        context.on_finish(move || {
            if ever_asked.load(Relaxed) && !ever_found.load(Relaxed) {
                journal.warn(format!("the join with `{}` matched no row: check its fields and columns", dataset.name));
            }
            Ok(())
        });
        let home = context.catalog().home.clone();
        let joined = rows.map(schema, move |batch| {
            context.journal().check()?;
            let answers = prepared.answer(&batch)?;
            asked.fetch_or(!batch.is_empty(), Relaxed);
            found.fetch_or(answers.totals.iter().any(|total| *total > 0), Relaxed);
            layout.apply(batch, &answers, &context)
        });
        missing::fill_text(joined, &home)
    }))
}

impl Layout {
    fn name(&self, field: &str) -> Name {
        format!("{}{field}", self.prefix).into()
    }

    /// Whether each stored field gets a column.
    fn spreads(&self) -> bool {
        self.unfold && self.unnest
    }

    fn schema(&self, incoming: &Schema, stored: &Schema) -> Schema {
        if self.how == How::Anti {
            return incoming.clone();
        }
        let schema = incoming.with([self.name("total"), UNFILTERED.into(), self.name("max_score")]);
        if !self.spreads() {
            return schema.with([HITS]);
        }
        let fields = stored.names().filter(|name| &***name != ID).map(|name| self.name(name));
        schema.with(fields).with([self.name("score")]).with_open(incoming.is_open() || stored.is_open())
    }

    fn apply(&self, batch: Batch, answers: &Answers, context: &StepContext) -> Result<Batch> {
        let mut failed = vec![false; batch.len()];
        answers.failures.iter().for_each(|failure| failed[failure.row] = true);
        let asked = context.settle(batch.clone(), answers.failures.clone())?.len();
        let mut matches = Matches::default();
        for row in (0..batch.len()).filter(|row| !failed[*row] || context.on_error != OnError::DropRow) {
            let hits = match self.how {
                How::Anti => 0..answers.totals[row].min(1) as usize,
                _ if self.unfold => answers.hits(row),
                How::Inner if self.drops_empty_lists && answers.hits(row).is_empty() => 0..0,
                _ => row..row + 1,
            };
            matches.add(row, hits.map(|hit| hit as u32), if failed[row] { How::Left } else { self.how });
        }
        matches.account(asked, context);
        if self.how == How::Anti {
            return Ok(batch.take(&matches.left));
        }

        let scores = Column::Values(answers.scores.iter().map(|score| decimal(*score)).collect());
        let queries = || matches.left.iter().map(|row| *row as usize);
        let totals: Column =
            queries().map(|row| Value::from((!failed[row]).then(|| answers.totals[row] as i64))).collect();
        let best: Vec<u32> = queries().map(|row| answers.hits(row).next().map_or(u32::MAX, |hit| hit as u32)).collect();
        let mut joined = batch.take(&matches.left);
        if self.spreads() {
            let fields = answers.documents.columns().filter(|(name, _)| &***name != ID);
            joined = joined.with_columns(fields.map(|(name, cells)| (self.name(name), cells.take(&matches.right))));
            joined.set(self.name("score"), scores.take(&matches.right));
        } else {
            let whole = |hit| whole_hit(&answers.documents, hit, scores.value(hit));
            let hits: Column = match self.unfold {
                true => (0..scores.len()).map(whole).collect(),
                false => (0..batch.len()).map(|row| Value::list(answers.hits(row).map(whole))).collect(),
            };
            joined.set(HITS, hits.take(&matches.right));
        }
        joined.set(self.name("total"), totals.clone());
        joined.set(UNFILTERED, totals);
        joined.set(self.name("max_score"), scores.take(&best));
        Ok(joined)
    }
}

/// A score with the digits that a cluster prints: 5.2317767, not 5.231776714324951.
fn decimal(score: f32) -> Value {
    ryu::Buffer::new().format(score).parse::<f64>().ok().into()
}

fn whole_hit(documents: &Batch, hit: usize, score: Value) -> Value {
    let fields = documents.columns().filter(|(name, cells)| &***name != ID && !cells.cell(hit).is_blank());
    let source = Value::map(fields.map(|(name, cells)| ((&**name).into(), cells.value(hit))));
    let id = documents.get(ID).map(|ids| ids.value(hit));
    Value::map([(ID.into(), id.into()), ("_score".into(), score), ("_source".into(), source)])
}
