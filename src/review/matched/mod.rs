//! The review of a kept match. Its pairs, clusters and statistics are read from the result, so they all agree.

mod clusters;

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

pub use self::clusters::{Clusters, Voter};
use super::pairs::{Pair, Pairs, pairs_of, read_whole, sample};
use super::settings::{Settings, validation_of};
use crate::config::Config;
use crate::connector::Dataset;
use crate::error::Result;
use crate::state::decisions::{Key, Ledger, PairHasher, PairId};
use crate::state::memory::Share;
use crate::step::link::live::Current;
use crate::step::link::review::Reviewed;

/// The pairs of a result that are to be reviewed.
pub struct Chosen<'a> {
    current: &'a Current,
    pairs: Vec<Reviewed>,
    /// By place in `pairs`, those whose votes were cast on another spelling of their rows, or under another key.
    inherited: BTreeMap<usize, (Arc<Key>, Vec<String>)>,
}

impl<'a> Chosen<'a> {
    pub fn new(current: &'a Current, ledger: &Ledger) -> Chosen<'a> {
        let pairs = current.to_review();
        let inherited = |(at, reviewed): (usize, &Reviewed)| {
            let id = current.decision_on(reviewed.pair)?.id;
            let standing = ledger.get(id)?;
            let (key, values) = current.kept().sides.key_of(reviewed.pair);
            (PairHasher::new(&key).of(values) != id).then(|| (at, (standing.key.clone(), standing.values.clone())))
        };
        let inherited = pairs.par_iter().enumerate().filter_map(inherited).collect();
        Chosen { current, pairs, inherited }
    }

    /// Most decisions leave it as it is, so that the pairs need not be made again.
    pub fn stamp(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.pairs.iter().for_each(|reviewed| reviewed.pair.hash(&mut hasher));
        let kept = self.current.kept();
        (&self.inherited, &kept.version.links, format!("{:?}", self.current.settings())).hash(&mut hasher);
        hasher.finish()
    }

    pub fn pairs(self, config: &Config, dataset: &Dataset, share: Arc<Share>) -> Result<Pairs> {
        let sides = &self.current.kept().sides;
        let validation = validation_of(dataset)?;
        let (schema, batches) = read_whole(share.meter(self.current.rows_of_pairs(&self.pairs), 2))?;
        let mut settings = Settings::fit(config, validation, &schema, &sample(&schema, &batches), false)?;
        let has_its_own_key = validation.get("key").is_some();
        if !has_its_own_key {
            settings.key = Key::clone(&sides.keys[0]);
        }
        if let Some(scores) = settings.scores.as_mut().filter(|scores| scores.column == super::PROBABILITY) {
            scores.pre_computed.decision = self.current.settings().threshold;
        }
        let starts: Vec<usize> =
            batches.iter().scan(0, |next, batch| Some(std::mem::replace(next, *next + batch.len()))).collect();
        let with_other_key = |pair: &mut Pair| {
            let at = starts[pair.batch as usize] + pair.row as usize;
            let with_ids = || {
                let rows = self.pairs[at].pair;
                (!has_its_own_key && sides.needs_ids(rows)).then(|| sides.key_of(rows))
            };
            let (key, values) = self.inherited.get(&at).cloned().or_else(with_ids)?;
            pair.id = PairHasher::new(&key).of(&values);
            Some((pair.id, key.columns.iter().cloned().zip(values).collect()))
        };
        let mut pairs = pairs_of(&batches, &settings);
        let other_keys: HashMap<PairId, BTreeMap<String, String>> =
            pairs.par_iter_mut().filter_map(with_other_key).collect();
        let mut pairs = Pairs::new(settings, schema, batches, pairs, share);
        pairs.other_keys = other_keys;
        Ok(pairs)
    }
}

/// The scores of all the links of a result, rather than of those under review.
pub struct Scores {
    /// Those on which nobody has decided, the highest first.
    pub open: Vec<f64>,
    /// How many links decisions have made.
    pub confirmed: usize,
}

impl Scores {
    /// Rules and rivals also bear on what is accepted, so each score is put on its own side of the threshold.
    pub fn of(current: &Current) -> Scores {
        let threshold = current.settings().threshold;
        let mut scores = Scores { open: Vec::new(), confirmed: 0 };
        for (rows, probability, is_accepted) in current.links() {
            match (current.decision_on(rows).and_then(|decided| decided.outcome.is_same()), is_accepted) {
                (Some(_), _) => scores.confirmed += usize::from(is_accepted),
                (None, true) => scores.open.push(f64::from(probability).max(threshold)),
                (None, false) => scores.open.push(f64::from(probability).min(threshold.next_down())),
            }
        }
        scores.open.par_sort_unstable_by(|a, b| b.total_cmp(a));
        scores
    }

    pub fn accepted_from(&self, threshold: f64) -> usize {
        self.confirmed + self.open.partition_point(|score| *score >= threshold)
    }
}
