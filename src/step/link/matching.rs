//! What `link` and `dedupe` do alike: choose the fields, gather the rules, and write the review dataset.

use std::sync::Arc;

use super::options::{Options, pair_schema};
use crate::config::{Node, Spanned};
use crate::connector::decided::{self, CLUSTER, Ruling};
use crate::error::{Context, Error, Result};
use crate::link::candidates::Pair;
use crate::link::infer::infer;
use crate::link::job::{Basis, Job, Rules, Scored};
use crate::link::{Inference, Model, Rows, Side, explain};
use crate::state::decisions::HIT;
use crate::state::decisions::Ledger;
use crate::step::StepContext;
use crate::table::{Batch, Column, Schema, Stream, Task, Value};

/// The two tables of a step. Within one table, they are the same.
#[derive(Clone)]
pub struct Tables {
    pub left: Arc<Rows>,
    pub right: Arc<Rows>,
}

/// What an earlier run found.
#[derive(Default)]
pub struct Earlier {
    /// The clusters of the first rows, which are not compared again.
    pub settled: Vec<u32>,
    /// Rows that shared a cluster. Comparing them again keeps it from depending on the luck of candidates.
    pub together: Vec<Pair>,
}

/// A pair of rows for people to look at.
#[derive(Clone)]
pub struct Reviewed {
    pub pair: Pair,
    /// None to give the model's own.
    pub probability: Option<f32>,
    pub cluster: Value,
}

pub fn with_hits(left: Batch, hits: &Batch) -> Batch {
    left.with_columns(hits.columns().map(|(name, column)| (format!("{HIT}{name}").into(), column.clone())))
}

/// Rounded down, so that a row shown at 0.99 is sure.
pub fn shown(probability: f32) -> Value {
    Value::Float((f64::from(probability) * 1e4 + 1e-3).floor() / 1e4)
}

/// Makes the model's columns those of the tables, which may spell them in another case.
pub fn fit_columns(model: &mut Model, schemas: [&Schema; 2]) -> Result<()> {
    let sides = model
        .fields
        .iter_mut()
        .flat_map(|field| [&mut field.field.left, &mut field.field.right].into_iter().zip(schemas));
    let names = sides.flat_map(|(names, schema)| names.iter_mut().map(move |name| (name, schema)));
    let fitted = Error::all(names.map(|(name, schema)| schema.resolve(name).map(|found| *name = found.to_string())));
    fitted.map(drop).map_err(|error| error.context("the model needs a column"))
}

impl Tables {
    fn is_one(&self) -> bool {
        Arc::ptr_eq(&self.left, &self.right)
    }

    fn pairs(&self, pairs: &[Pair]) -> Batch {
        let (left, right): (Vec<u32>, Vec<u32>) = pairs.iter().copied().unzip();
        with_hits(self.left.take(&left), &self.right.take(&right))
    }

    /// The fields, from a model or else inferred. There are none if a table is empty or blank.
    pub fn basis(&self, options: &Options, stored: Option<Model>) -> Result<(Basis, Inference)> {
        if let Some(mut model) = options.model.as_ref().map(|file| file.load()).transpose()?.or(stored) {
            fit_columns(&mut model, [self.left.schema(), self.right.schema()])?;
            let inference = Inference { fields: model.plain_fields(), id: options.id.clone(), ignored: Vec::new() };
            return Ok((Basis::Reuse(model), inference));
        }
        let inference = match self.left.is_empty() || self.right.is_empty() {
            true => Inference { id: options.id.clone(), ..Inference::default() },
            false => infer(&self.left, Some(&*self.right).filter(|_| !self.is_one()), &options.id, &options.hints)?,
        };
        let is_unpaired =
            |side| inference.ignored.iter().any(|column| column.side == side && column.reason == "not paired");
        if inference.fields.is_empty() && is_unpaired("left") && is_unpaired("right") {
            let hint = "say which go together: `on: [{left: A, right: B}]`, or `--on A=B`";
            return Err(Error::new("the two tables seem to have no column in common").hint(hint));
        }
        Ok((Basis::Learn(inference.fields.clone()), inference))
    }

    /// The decisions made on the review dataset and on the recipe's output.
    fn rulings(&self, options: &Options, context: &StepContext) -> Result<Vec<Ruling>> {
        let catalog = context.catalog();
        let recipe = catalog.config.declared("recipe", &Spanned::from(context.run.recipe.as_str())).ok();
        let output =
            recipe.and_then(|recipe| recipe.value.get("output")).map(|output| output.get("dataset").unwrap_or(output));
        let output = output.and_then(|name| Node::read::<String>(name).ok());
        let mut decided = Vec::new();
        for name in output.into_iter().chain(options.review.as_ref().map(|review| review.name.clone())) {
            if Ledger::load(&catalog.home, &name)?.decided().next().is_some() {
                decided.push(name);
            }
        }
        let whole = |rows: &Rows| Batch::concat(rows.schema(), if decided.is_empty() { &[] } else { rows.batches() });
        let left = whole(&self.left);
        let right = if self.is_one() { left.clone() } else { whole(&self.right) };
        let rulings =
            decided.iter().map(|name| decided::rulings(&catalog.home, name, &left, &right, context.journal()));
        Ok(rulings.collect::<Result<Vec<_>>>()?.concat())
    }

    /// Scores the pairs, then lets `decide` use them while the job's rules are at hand.
    pub fn score<T>(
        &self,
        basis: Basis,
        earlier: &Earlier,
        options: &Options,
        context: &StepContext,
        decide: impl FnOnce(&Job, &Scored) -> Result<T>,
    ) -> Result<(Scored, T)> {
        let veto = |pairs: &[Pair]| vetoed(&self.pairs(pairs), options);
        let used = || options.vetoes.iter().flat_map(|veto| veto.columns());
        let veto_columns = [(Side::Left, &self.left), (Side::Right, &self.right)].map(|(side, rows)| {
            let names =
                used().filter_map(|name| if side == Side::Left { Some(&**name) } else { name.strip_prefix(HIT) });
            names.filter(|name| rows.schema().contains(name)).map(str::to_owned).collect()
        });
        let rules = Rules {
            rulings: self.rulings(options, context)?,
            exact: options.exact.clone(),
            block: options.block.clone(),
            compared: &earlier.together,
            veto: if options.vetoes.is_empty() { None } else { Some(&veto) },
            veto_columns,
        };
        let right = Some(&*self.right).filter(|_| !self.is_one());
        let job = Job {
            left: &self.left,
            right,
            settled: &earlier.settled,
            settings: options.settings,
            rules,
            journal: context.journal(),
        };
        let scored = job.score(basis)?;
        for &pair in &scored.bonds.contradicted {
            let (a, b) = scored.rows_of(pair);
            let (a, b) = (self.left.take(&[a]).place(0), self.right.take(&[b]).place(0));
            context.journal().warn(format!("the decision on {a} and {b} contradicts later ones, and is set aside"));
        }
        let decided = decide(&job, &scored)?;
        Ok((scored, decided))
    }

    /// Writes the doubtful pairs, a sample of the sure ones, and all that have a decision.
    pub fn write_review(
        &self,
        scored: Option<&Arc<Scored>>,
        all: Vec<Reviewed>,
        options: &Options,
        context: &StepContext,
    ) -> Result<()> {
        let Some(dataset) = &options.review else { return Ok(()) };
        let (settings, cluster) = (options.settings, self.is_one().then_some(CLUSTER));
        let results = ["match_probability", "match_weight", "match_status", "match_pattern", "match_evidence"];
        let schema = pair_schema(self.left.schema(), self.right.schema()).with(cluster.into_iter().chain(results));
        let Some(scored) = scored.cloned() else {
            return context.write(dataset, Stream::new(schema, std::iter::empty()));
        };
        let (sure, mut pairs): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|it| it.probability >= Some(settings.sure as f32));
        pairs.extend(
            sure.iter()
                .step_by(sure.len().div_ceil(options.review_sample.max(1)).max(1))
                .take(options.review_sample)
                .cloned(),
        );
        let decided = scored.bonds.decided.keys().chain(&scored.bonds.contradicted).map(|&pair| scored.rows_of(pair));
        let ordered = decided
            .filter(|(a, b)| !self.is_one() || a != b)
            .map(|(a, b)| if self.is_one() { (a.min(b), a.max(b)) } else { (a, b) });
        pairs.extend(ordered.map(|pair| Reviewed { pair, probability: None, cluster: Value::Null }));
        pairs.sort_by_key(|reviewed| reviewed.pair);
        // A decided pair keeps the model's own probability, so that its errors can be measured.
        pairs.dedup_by(|later, kept| {
            later.pair == kept.pair && {
                kept.probability = later.probability;
                true
            }
        });
        let tables = self.clone();
        let explain = Arc::new(move |pairs: &[Reviewed]| {
            let mut rows = Vec::new();
            for reviewed in pairs {
                let (a, b) = scored.records_of(reviewed.pair);
                let outcomes = scored.scorer.compare(scored.records.get(a), scored.records.get(b));
                let own = crate::link::score::probability(scored.scorer.ratios(&outcomes).odds()) as f32;
                let probability = reviewed.probability.unwrap_or(own);
                let evidence = serde_json::to_string(&explain::evidence(&scored.model, &scored.scorer, &outcomes));
                rows.push(vec![
                    shown(probability),
                    explain::weight(&scored.scorer, &outcomes).into(),
                    settings.status(probability).name().into(),
                    explain::pattern(&outcomes).into(),
                    evidence.context("the evidence")?.into(),
                ]);
            }
            let (found, both) =
                (Batch::from_rows(&Schema::new(results), &rows), pairs.iter().map(|it| it.pair).collect::<Vec<_>>());
            let clusters =
                cluster.map(|name| (name.into(), pairs.iter().map(|it| it.cluster.clone()).collect::<Column>()));
            let found = found.columns().map(|(name, column)| (name.clone(), column.clone()));
            Ok(tables.pairs(&both).with_columns(clusters.into_iter().chain(found)))
        });
        let task = |pairs: &[Reviewed]| {
            let (pairs, explain) = (pairs.to_vec(), explain.clone());
            Ok(Box::new(move || explain(&pairs)) as Task)
        };
        let tasks: Vec<_> = pairs.chunks(1024).map(task).collect();
        context.write(dataset, Stream::new(schema.clone(), tasks.into_iter()).select(schema))
    }
}

/// For each pair, whether any veto holds. A veto that cannot be worked out stops the run.
pub fn vetoed(pairs: &Batch, options: &Options) -> Result<Vec<bool>> {
    let mut vetoed = vec![false; pairs.len()];
    for veto in &options.vetoes {
        let (holds, failures) = veto.test(pairs)?;
        if let Some(failure) = failures.into_iter().next() {
            return Err(failure.error.context(format!("the veto failed on {}", pairs.place(failure.row))));
        }
        vetoed.iter_mut().zip(holds).for_each(|(vetoed, holds)| *vetoed |= holds);
    }
    Ok(vetoed)
}

/// The input again, batch by batch, each made anew from its first row's number and itself.
pub fn rewritten(rows: &Rows, schema: Schema, work: impl Fn(usize, Batch) -> Batch + Send + Sync + 'static) -> Stream {
    let work = Arc::new(work);
    let task = |(first, batch): (usize, &Batch)| {
        let (work, batch) = (work.clone(), batch.clone());
        Ok(Box::new(move || Ok(work(first, batch))) as Task)
    };
    Stream::new(schema, rows.numbered().map(task).collect::<Vec<_>>().into_iter())
}
