//! A `link` or `dedupe` on some rows of larger tables. [`crate::link::shards`] has the stages around it.

use std::sync::{Arc, Mutex};

use super::carried::Carried;
use super::names::RowNames;
use super::rulings::{Answer, Given};
use crate::journal::lock;
use crate::link::candidates::Pair;
use crate::link::encode::tally::Counts;
use crate::link::job::{Basis, Drawn, Earlier, Job, Scored, Whole};
use crate::link::resolve::Resolution;
use crate::link::rules::Ruling;
use crate::link::shards::routes::cut_off;
use crate::link::shards::{Link, Plan, RowNumber, RowPair, Shard};
use crate::link::{Field, Inference, LEFT, Model, RIGHT};

/// The rows that were drawn to train on, by their numbers.
#[derive(Default)]
pub struct Searched {
    pub probes: Vec<RowNumber>,
    pub found: Vec<RowPair>,
    pub random: Vec<RowNumber>,
}

pub struct Part {
    shard: Arc<Shard>,
    pub(super) earlier: Earlier,
    /// None if the step is to find its fields as usual.
    pub(super) model: Option<Model>,
    /// If the model is to be trained again, the pairs by which that is checked.
    plain: Option<Vec<Pair>>,
    decisions: Carried,
    /// Those whose rows an earlier stage has found.
    answers: Vec<Answer>,
    links: Vec<Link>,
    learned: Mutex<Option<Plan>>,
}

impl Part {
    /// The step runs as on whole tables. Of a sample, what it finds is a first plan.
    pub fn alone(shard: Arc<Shard>, decisions: Carried) -> Part {
        Part {
            shard,
            earlier: Earlier::default(),
            model: None,
            plain: None,
            decisions,
            answers: Vec::new(),
            links: Vec::new(),
            learned: Mutex::default(),
        }
    }

    /// It chooses the blocking keys, and trains the model unless that was saved.
    pub fn to_train(
        shard: Arc<Shard>,
        plan: &Plan,
        counts: Arc<Counts>,
        searched: &Searched,
        decisions: Carried,
    ) -> Part {
        let places = shard.places();
        let pairs = |pairs: &[RowPair]| pairs.iter().filter_map(|&pair| places.pair(pair)).collect::<Vec<_>>();
        let mut random = [LEFT, RIGHT].map(|side| places.of(&searched.random, side));
        if shard.right.is_none() {
            random = [LEFT, RIGHT].map(|side| random[side].iter().copied().skip(side).step_by(2).collect());
        }
        let plain = pairs(&plan.plain);
        let drawn = Drawn { probes: places.of(&searched.probes, LEFT), found: pairs(&searched.found), random };
        let whole = Whole::new(counts, &plan.model, [&drawn.found[..], &plain].concat());
        Part {
            earlier: Earlier { whole: Some(Whole { sample: Some(drawn), ..whole }), ..Earlier::default() },
            model: Some(plan.model.clone()),
            plain: (!plan.is_saved).then_some(plain),
            ..Part::alone(shard, decisions)
        }
    }

    /// The shard has whole components, and `links` are those of its rows.
    pub fn to_resolve(shard: Arc<Shard>, plan: &Plan, counts: Arc<Counts>, links: Vec<Link>) -> Part {
        let places = shard.places();
        let candidates = links.iter().filter_map(|link| places.pair(link.rows)).collect();
        let rulings = places.rulings(&plan.rulings).map(|ruling| Answer { ruling, given: Given::Decision });
        let removals = places.rulings(&plan.removals).map(|ruling| Answer { ruling, given: Given::Removal });
        Part {
            earlier: Earlier { whole: Some(Whole::new(counts, &plan.model, candidates)), ..Earlier::default() },
            model: Some(plan.model.clone()),
            answers: rulings.chain(removals).collect(),
            links,
            ..Part::alone(shard, Carried::default())
        }
    }

    /// Once the step has run, unless it had nothing to compare.
    pub fn plan(&self) -> Option<Plan> {
        lock(&self.learned).clone()
    }

    pub(super) fn answers(&self, names: &[RowNames; 2], fields: &[Field]) -> Vec<Answer> {
        [self.answers.clone(), self.decisions.answers(names, fields)].concat()
    }

    pub(super) fn basis(&self, model: Model) -> Basis {
        match &self.plain {
            Some(plain) => Basis::Train(model.spec(), plain.clone()),
            None => Basis::Reuse(model.into()),
        }
    }

    /// Keeps what was learned, and doubts the rows whose rivals are in other shards.
    pub(super) fn conclude(
        &self,
        job: &Job,
        scored: &Scored,
        inference: &Inference,
        is_saved: bool,
        resolution: &mut Resolution,
    ) {
        if !self.links.is_empty() {
            let places = self.shard.places();
            let cut = cut_off(&places, &self.links, &job.settings, job.right.is_some());
            resolution.put_in_doubt(&places.of(&cut, LEFT));
        }
        let numbered = |rulings: &[Ruling]| rulings.iter().map(|ruling| self.shard.numbered(ruling)).collect();
        let drawn = self.earlier.whole.as_ref().and_then(|whole| whole.sample.as_ref());
        let found = drawn.iter().flat_map(|drawn| &drawn.found).filter(|&&rows| resolution.accepts(rows));
        *lock(&self.learned) = Some(Plan {
            model: scored.model().clone(),
            is_saved,
            ids: [inference.id.left.clone(), inference.id.right.clone()],
            exact: job.rules.exact.clone(),
            block: job.rules.block.clone(),
            tested_columns: job.rules.tested_columns.clone(),
            plain: inference.plain_matches.iter().map(|&rows| self.shard.numbers(rows)).collect(),
            matches_seen: found.count(),
            keys: scored.keys.clone(),
            needs_words: scored.needs_words,
            rulings: numbered(&job.rules.rulings),
            removals: numbered(&job.rules.removals),
        });
    }
}
