//! One run of the method, from rows to scored pairs: encode, train, find candidates, score, and apply the rules.

mod exact;
mod resumed;
mod tables;
mod whole;

use std::sync::Arc;

pub use self::resumed::Resumed;
pub use self::tables::Tables;
pub use self::whole::{Drawn, Whole};
use super::candidates::{Candidates, Key, Pair, Sample, Scope};
use super::checks::{self, Doubt};
use super::clean::Spelling;
use super::encode::{self, Encoded, Records};
use super::model::{Outcomes, Scorer};
use super::resolve::constraints::Constraints;
use super::resolve::overrule::overrule;
use super::resolve::second_look::SecondLook;
use super::resolve::sources::Distinct;
use super::resolve::{Edge, Matches, Settings};
use super::rules::Rules;
use super::train::{self, Trainer};
use super::{Model, Rows, Spec, answers};
use crate::error::Result;
use crate::journal::Journal;

/// Pairs with lower odds are forgotten.
const FAINTEST: f64 = 2e-4;
/// How many pairs are scored between two checks for a request to stop.
const PAIRS_AT_ONCE: usize = 1 << 20;

pub enum Basis {
    /// With the pairs of rows that are plainly the same, by which training is checked.
    Train(Spec, Vec<Pair>),
    Reuse(Box<Model>),
}

impl Basis {
    pub fn spec(&self) -> Spec {
        match self {
            Basis::Train(spec, _) => spec.clone(),
            Basis::Reuse(model) => model.spec(),
        }
    }
}

/// What is known besides the rows: from an earlier run on the same table, or of the tables that they are a part of.
#[derive(Default)]
pub struct Earlier {
    /// The cluster of each of the first rows, which are not compared with each other again.
    pub settled: Vec<u32>,
    /// Rows that shared a cluster. Comparing them again keeps it from depending on the luck of candidates.
    pub together: Vec<Pair>,
    /// Its blocking keys. With others, old rows would meet for the first time, and their ids would change.
    pub keys: Vec<Key>,
    /// How common values were, if the table holds only some of its rows.
    pub counts: Option<Records>,
    /// Its likely pairs, if the model is the same. Only the rows that it did not have are then looked for.
    pub resumed: Option<Resumed>,
    /// What it found of its sources, if the table holds only some of its rows.
    pub distinct: Option<Distinct>,
    pub whole: Option<Whole>,
}

pub struct Job<'a> {
    pub left: &'a Rows,
    /// None to match the left table with itself.
    pub right: Option<&'a Rows>,
    pub earlier: &'a Earlier,
    pub settings: Settings,
    pub rules: Rules<'a>,
    pub journal: &'a Journal,
}

pub struct Scored {
    pub records: Records,
    pub left: Encoded,
    /// Empty within one table.
    pub right: Encoded,
    pub scope: Scope,
    pub scorer: Arc<Scorer>,
    pub constraints: Constraints,
    /// The pairs that were compared, in order.
    pub candidates: Vec<Pair>,
    /// In the order of their pairs.
    pub edges: Vec<Edge>,
    /// The pairs that had an edge before any veto or decision, in order.
    pub likely: Vec<Pair>,
    /// The blocking keys, if they are enough to find the candidates.
    pub keys: Vec<Key>,
    /// Whether a sample showed that keys do not suffice.
    pub needs_words: bool,
    /// Where the checks on training disagree with it.
    pub doubts: Vec<Doubt>,
    /// For each exact rule and then each blocking key of the user's, a hash for each record.
    pub rule_keys: Vec<Vec<u64>>,
}

impl Scored {
    pub fn model(&self) -> &Model {
        &self.scorer.model
    }

    fn targets(&self) -> &Encoded {
        if self.scope.is_one_table { &self.left } else { &self.right }
    }

    pub fn rows_of(&self, (a, b): Pair) -> Pair {
        (self.left.first_row(a), self.targets().first_row(b))
    }

    pub fn records_of(&self, (a, b): Pair) -> Pair {
        self.scope.orient((self.left.record_of[a as usize], self.targets().record_of[b as usize]))
    }

    pub fn compare(&self, (a, b): Pair) -> Outcomes {
        self.scorer.compare(self.records.get(a), self.records.get(b))
    }

    pub fn compare_rows(&self, rows: Pair) -> Outcomes {
        self.compare(self.records_of(rows))
    }

    /// The edges of the pairs whose odds are above `least`.
    pub fn weigh(&self, pairs: &[Pair], least: f64) -> Vec<Edge> {
        let second_look = SecondLook::new(&self.scorer, !self.scope.is_one_table);
        self.scorer
            .likelier_than(least, &self.records, pairs, |pair, odds, outcomes| second_look.edge(pair, odds, outcomes))
    }
}

impl Job<'_> {
    /// Whether a left row has one match at most.
    pub fn is_exclusive(&self) -> bool {
        self.right.is_some() && self.settings.matches != Matches::Many
    }

    pub fn score(&self, basis: Basis) -> Result<Scored> {
        let spec = basis.spec();
        let whole = self.earlier.whole.as_ref();
        let spellings = match (&basis, whole) {
            (Basis::Reuse(model), _) => model.spellings(),
            (Basis::Train(..), Some(whole)) => whole.spellings.clone(),
            (Basis::Train(..), None) => encode::spellings(&spec.fields, &self.sources())?,
        };
        let mut tables = self.encode(&spec, &spellings, false)?;
        self.count(&mut tables, &spec);
        let (model, sample, plain) = match basis {
            Basis::Reuse(model) => (*model, None, None),
            Basis::Train(_, plain) => {
                let (model, sample) = self.train(&tables, &spec, &spellings);
                let sources = self.left.source_names().map(str::to_owned).collect();
                (Model { sources, ..model }, Some(sample), Some(plain))
            }
        };
        self.journal.check()?;
        let targets = whole.map_or(tables.scope.targets.len(), |whole| whole.counts.sizes.targets);
        let among = self.earlier.counts.as_ref().map_or(targets, |stored| stored.population);
        let mut scored = tables.with(Arc::new(Scorer::new(Arc::new(model), among)), &self.rules);
        match whole {
            Some(whole) => whole.find_candidates(&mut scored),
            None => self.find_candidates(&mut scored, sample)?,
        }
        scored.edges = self.weigh_candidates(&scored)?;
        if let Some(plain) = plain {
            if let Some(model) = answers::learn(&scored, &self.settings) {
                self.rescore(&mut scored, model, among)?;
            }
            scored.doubts = checks::doubts(&scored, &plain);
            if let Some(model) = checks::distrusting(scored.model(), &scored.doubts) {
                self.rescore(&mut scored, model, among)?;
            }
        }
        self.apply_rules(scored)
    }

    fn apply_rules(&self, mut scored: Scored) -> Result<Scored> {
        let mut edges = std::mem::take(&mut scored.edges);
        edges.extend(self.exact_edges(&scored, true)?);
        scored.likely = edges.iter().map(|edge| edge.pair).collect();
        scored.likely.sort();
        scored.likely.dedup();
        scored.edges = overrule(edges, &scored, &self.rules, &self.earlier.settled)?;
        Ok(scored)
    }

    /// Scores only the given pairs of rows, keeping those whose odds are above `least`. No row has a bearing on
    /// another that it is not paired with, and values are as common as `counts` says.
    pub fn score_pairs(&self, scorer: &Arc<Scorer>, counts: &Records, rows: &[Pair], least: f64) -> Result<Scored> {
        let mut tables = self.encode(&scorer.model.spec(), &scorer.model.spellings(), true)?;
        tables.records.count_within(counts);
        let mut scored = tables.with(scorer.clone(), &self.rules);
        scored.candidates = rows.iter().map(|&rows| scored.records_of(rows)).collect();
        scored.candidates.sort_unstable();
        let mut edges = scored.weigh(&scored.candidates, least);
        edges.extend(self.exact_edges(&scored, false)?);
        scored.edges = overrule(edges, &scored, &self.rules, &[])?;
        Ok(scored)
    }

    fn train(&self, tables: &Tables, spec: &Spec, spellings: &[Vec<Spelling>]) -> (Model, Sample) {
        if let Some(whole @ Whole { sample: Some(drawn), .. }) = &self.earlier.whole {
            return whole.train(drawn, tables, spec, self.is_exclusive());
        }
        let Tables { records, scope, left, .. } = tables;
        let repeats = if scope.is_one_table { &left.repeats[..] } else { &[] };
        Trainer::new(spec, records, scope, repeats, self.is_exclusive()).train(spellings)
    }

    fn rescore(&self, scored: &mut Scored, model: Model, among: usize) -> Result<()> {
        scored.scorer = Arc::new(Scorer::new(Arc::new(model), among));
        scored.edges = self.weigh_candidates(scored)?;
        Ok(())
    }

    fn find_candidates(&self, scored: &mut Scored, sample: Option<Sample>) -> Result<()> {
        let Scored { records, scope, scorer, constraints, .. } = &*scored;
        // Pairs that people matched show the keys what else to find.
        let examples: Vec<Pair> = constraints.joined(scope);
        let Candidates { mut pairs, keys } = match (&self.earlier.resumed, &self.earlier.keys[..]) {
            (Some(resumed), keys) => resumed.candidates(scored, keys, self.journal)?,
            (None, []) => {
                let sample = sample.or_else(|| (!scope.is_small()).then(|| train::sample(records, scope)));
                Candidates::find(records, scope, scorer, sample, &examples, self.journal)?
            }
            (None, keys) => Candidates::by_keys(records, scope, keys.to_vec(), self.journal)?,
        };
        let found = pairs.len();
        pairs.extend(scored.rule_keys[self.rules.exact.len()..].iter().flat_map(|key| exact::neighbours(scope, key)));
        pairs.extend(self.earlier.together.iter().map(|&rows| scored.records_of(rows)).filter(|(a, b)| a != b));
        if pairs.len() > found {
            pairs = scope.merge(vec![pairs]);
        }
        scored.candidates = pairs;
        scored.keys = keys;
        Ok(())
    }

    fn weigh_candidates(&self, scored: &Scored) -> Result<Vec<Edge>> {
        let mut edges = Vec::new();
        for pairs in scored.candidates.chunks(PAIRS_AT_ONCE) {
            self.journal.check()?;
            edges.extend(scored.weigh(pairs, FAINTEST));
        }
        Ok(edges)
    }
}
