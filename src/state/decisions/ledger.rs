//! What the log of decisions comes to: the votes that stand on each pair, and their outcome.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;
use rusqlite::Connection;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Key, LoggedDecision, PairHasher, PairId, Verdict, Via, Vote, each_since, history};
use crate::error::Result;
use crate::state::{Home, State, erasures};

/// What the votes on a pair come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = PairOutcome)]
pub enum Outcome {
    Same,
    Different,
    Unsure,
    /// One reviewer says same and another says different.
    Disputed,
}

impl Outcome {
    /// Whether the two sides are the same, if that is settled.
    pub fn is_same(self) -> Option<bool> {
        match self {
            Outcome::Same => Some(true),
            Outcome::Different => Some(false),
            Outcome::Unsure | Outcome::Disputed => None,
        }
    }
}

/// A pair that someone has voted on, though every vote may since have been undone.
#[derive(Clone, Debug)]
pub struct Standing {
    pub key: Arc<Key>,
    /// As they were at the latest vote.
    pub values: Vec<String>,
    /// Every vote that was not undone, oldest first.
    cast: Vec<Vote>,
}

impl Standing {
    /// Each reviewer's last word since the pair was last settled, oldest first.
    pub fn votes(&self) -> impl Iterator<Item = &Vote> + Clone {
        let since = &self.cast[self.cast.iter().rposition(|vote| vote.settles).unwrap_or(0)..];
        let is_last = |(at, vote): &(usize, &Vote)| since[at + 1..].iter().all(|later| later.reviewer != vote.reviewer);
        since.iter().enumerate().filter(is_last).map(|(_, vote)| vote)
    }

    /// Whether `reviewer` has a vote here, even an overruled one.
    pub fn was_seen_by(&self, reviewer: &str) -> bool {
        self.cast.iter().any(|vote| vote.reviewer == reviewer)
    }

    /// Those who have a vote here, even an overruled one.
    pub fn reviewers(&self) -> BTreeSet<&str> {
        self.cast.iter().map(|vote| vote.reviewer.as_str()).collect()
    }

    /// The last vote of `reviewer`, even an overruled one.
    pub fn vote_of(&self, reviewer: &str) -> Option<&Vote> {
        self.cast.iter().rfind(|vote| vote.reviewer == reviewer)
    }

    pub fn is_settled(&self) -> bool {
        self.cast.iter().any(|vote| vote.settles)
    }

    pub fn outcome(&self) -> Option<Outcome> {
        let said = |verdict| self.votes().any(|vote| vote.verdict == verdict);
        match (said(Verdict::Same), said(Verdict::Different)) {
            (true, true) => Some(Outcome::Disputed),
            (true, false) => Some(Outcome::Same),
            (false, true) => Some(Outcome::Different),
            (false, false) => said(Verdict::Unsure).then_some(Outcome::Unsure),
        }
    }

    /// Whether the left record was last removed from the cluster of the right one.
    pub fn is_removal(&self) -> bool {
        self.outcome() == Some(Outcome::Different) && self.votes().last().is_some_and(|vote| vote.via == Via::Cluster)
    }

    pub fn decided_at(&self) -> Option<i64> {
        self.votes().map(|vote| vote.at).max()
    }
}

/// The decisions of one dataset, in the order in which each pair was first decided.
#[derive(Default)]
pub struct Ledger {
    keys: Vec<Arc<Key>>,
    pairs: IndexMap<PairId, Standing, foldhash::fast::RandomState>,
    last_line: Option<LoggedDecision>,
    /// How many there were when the log was read. Each one changes the name on some votes.
    namesakes: i64,
    /// Likewise. Each one may have taken lines out.
    erasures: i64,
}

impl Ledger {
    /// Empty, and creating nothing, where nobody has ever decided.
    pub fn load(home: &Home, dataset: &str) -> Result<Ledger> {
        let mut ledger = Ledger::default();
        if let Some(state) = State::existing(home)? {
            state.read(|db| ledger.catch_up(db, dataset))?;
        }
        Ok(ledger)
    }

    /// Reads what was logged since the last call.
    pub fn catch_up(&mut self, db: &Connection, dataset: &str) -> Result<()> {
        let namesakes = db.prepare_cached("SELECT count(*) FROM namesakes")?.query_row([], |row| row.get(0))?;
        let erasures = erasures::revision(db)?;
        if namesakes != self.namesakes || erasures != self.erasures {
            *self = Ledger { namesakes, erasures, ..Ledger::default() };
        }
        let last = self.last_line.as_ref().map_or(0, |line| line.number);
        // The log only grows, but a backup may have been restored over it.
        if history(db, dataset, None, Some(last + 1), 1)?.first() != self.last_line.as_ref() {
            *self = Ledger::default();
            return self.catch_up(db, dataset);
        }
        each_since(db, dataset, last, |line| self.apply(line))
    }

    fn apply(&mut self, line: LoggedDecision) {
        self.last_line = Some(line.clone());
        let LoggedDecision { key, values, vote, .. } = line;
        let key = self.keys.iter().find(|known| ***known == key).cloned().unwrap_or_else(|| {
            let key = Arc::new(key);
            self.keys.push(key.clone());
            key
        });
        let id = PairHasher::new(&key).of(&values);
        // Most pairs get one vote, and a server keeps them all.
        let first = || Standing { key, values: Vec::new(), cast: Vec::with_capacity(1) };
        let standing = self.pairs.entry(id).or_insert_with(first);
        standing.values = values;
        let cast = &mut standing.cast;
        match vote.verdict {
            Verdict::Undone => cast.retain(|earlier| earlier.reviewer != vote.reviewer),
            _ => cast.push(vote),
        }
    }

    /// Grows with every decision.
    pub fn version_of(home: &Home, dataset: &str) -> Result<i64> {
        let Some(state) = State::existing(home)? else { return Ok(0) };
        Ok(state.read(|db| history(db, dataset, None, None, 1))?.first().map_or(0, |line| line.number))
    }

    /// The last stored key whose columns all pass `exists`.
    pub fn key(&self, exists: impl Fn(&str) -> bool) -> Option<&Key> {
        self.keys().rfind(|key| key.columns.iter().all(|column| exists(column)))
    }

    /// In the order in which they were first used.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &Key> {
        self.keys.iter().map(Arc::as_ref)
    }

    /// Changes with every decision that is read, and when the log is restored.
    pub fn last_line(&self) -> Option<(i64, i64)> {
        self.last_line.as_ref().map(|line| (line.number, line.vote.at))
    }

    pub fn get(&self, id: PairId) -> Option<&Standing> {
        self.pairs.get(&id)
    }

    pub fn outcome(&self, id: PairId) -> Option<Outcome> {
        self.get(id)?.outcome()
    }

    pub fn standings(&self) -> impl Iterator<Item = &Standing> {
        self.pairs.values()
    }

    /// The pairs on which a vote stands.
    pub fn decided(&self) -> impl Iterator<Item = (PairId, &Standing, Outcome)> {
        self.pairs.iter().filter_map(|(id, standing)| Some((*id, standing, standing.outcome()?)))
    }
}
