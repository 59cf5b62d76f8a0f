//! The two tables of a step, and the rules as they apply to them.

use std::sync::Arc;

use super::conditions::Conditions;
use super::options::UserRules;
use crate::error::{Error, Result};
use crate::link::candidates::Pair;
use crate::link::job::Scored;
use crate::link::register::Judge;
use crate::link::resolve::hits::Hit;
use crate::link::rules::{PairTest, Rules, Ruling};
use crate::link::{LEFT, Model, RIGHT, Rows};
use crate::state::decisions::HIT;
use crate::table::{Batch, Schema, Stream, Task, Value};

/// How many rows settle how a column writes its dates.
const SAMPLE: usize = 1000;

/// Within one table, they are the same.
#[derive(Clone)]
pub struct Tables {
    pub left: Arc<Rows>,
    pub right: Arc<Rows>,
}

pub fn with_hits(left: Batch, hits: &Batch) -> Batch {
    left.with_columns(hits.columns().map(|(name, column)| (format!("{HIT}{name}").into(), column.clone())))
}

/// Rounded down, so that a row shown at 0.99 is sure.
pub fn shown(probability: f32) -> Value {
    Value::Float((f64::from(probability) * 1e4 + 1e-3).floor() / 1e4)
}

/// Makes the model's columns those of its sources, which may spell them in another case.
pub fn fit_columns(model: &mut Model, sources: &[&Schema]) -> Result<()> {
    if model.sources.len().max(2) != sources.len() {
        return Err(Error::new(format!("the model was trained on {} tables", model.sources.len().max(1))));
    }
    let sides = model.fields.iter_mut().flat_map(|field| field.field.sources_mut().zip(sources));
    let names = sides.flat_map(|(names, schema)| names.iter_mut().map(move |name| (name, schema)));
    let fitted = Error::all(names.map(|(name, schema)| schema.resolve(name).map(|found| *name = found.to_string())));
    fitted.map(drop).map_err(|error| error.context("the model needs a column"))
}

impl Tables {
    pub fn is_one(&self) -> bool {
        Arc::ptr_eq(&self.left, &self.right)
    }

    pub fn pairs(&self, pairs: &[Pair]) -> Batch {
        let (left, right): (Vec<u32>, Vec<u32>) = pairs.iter().copied().unzip();
        with_hits(self.left.take(&left), &self.right.take(&right))
    }

    /// Resolves some pairs with a saved model, each left row alone.
    pub fn judge(
        &self,
        judge: &Judge,
        pairs: &[Pair],
        user: &UserRules,
        rulings: Vec<Ruling>,
    ) -> Result<(Scored, Vec<Hit>)> {
        self.with_rules(user, [rulings, Vec::new()], Some(judge.model()), |rules| {
            judge.judge([&self.left, &self.right], pairs, rules, user.settings)
        })
    }

    /// Lends the engine the user's rules and people's, for as long as `work` takes.
    pub fn with_rules<T>(
        &self,
        user: &UserRules,
        [rulings, removals]: [Vec<Ruling>; 2],
        model: Option<&Model>,
        work: impl FnOnce(Rules) -> T,
    ) -> T {
        let test = |conditions: &'_ Conditions| {
            let samples =
                [&self.left, &self.right].map(|rows| rows.sample(if conditions.is_empty() { 0 } else { SAMPLE }));
            conditions.spellings(samples.each_ref(), model)
        };
        let [of_vetoes, of_sure] = [&user.veto, &user.sure_if].map(test);
        let veto = |pairs: &[Pair]| user.veto.hold(&self.pairs(pairs), &of_vetoes);
        let sure_if = |pairs: &[Pair]| user.sure_if.hold(&self.pairs(pairs), &of_sure);
        let tested = |(side, rows): (usize, &Arc<Rows>)| {
            [&user.veto, &user.sure_if].into_iter().flat_map(|it| it.columns_of(side, rows.schema())).collect()
        };
        work(Rules {
            rulings,
            removals,
            exact: user.exact.clone(),
            block: user.block.clone(),
            veto: (!user.veto.is_empty()).then_some(&veto as PairTest),
            sure_if: (!user.sure_if.is_empty()).then_some(&sure_if as PairTest),
            tested_columns: [(LEFT, &self.left), (RIGHT, &self.right)].map(tested),
            distinct_sources: user.distinct_sources.clone(),
        })
    }
}

/// The input again, batch by batch, each made anew from its first row's number and itself.
pub fn rewritten(rows: &Rows, schema: Schema, work: impl Fn(usize, Batch) -> Batch + Send + Sync + 'static) -> Stream {
    let work = Arc::new(work);
    let task = |(first, batch): (usize, &Batch)| {
        let work = work.clone();
        let batch = batch.clone();
        Ok(Box::new(move || Ok(work(first, batch))) as Task)
    };
    Stream::new(schema, rows.numbered().map(task).collect::<Vec<_>>().into_iter())
}
