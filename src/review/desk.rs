//! What is kept in memory for each dataset under review, and the recording of decisions.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::matched::Chosen;
use super::pairs::Pairs;
use super::queue::Leases;
use super::settings::Settings;
use crate::connector::{Catalog, Dataset, decided};
use crate::error::{Error, ErrorKind, Result};
use crate::journal::lock;
use crate::state::State;
use crate::state::decisions::{self, Ballot, Key, Ledger, LoggedDecision, PairHasher, Standing, Verdict, Via, Vote};
use crate::state::memory::{self, Memory};
use crate::step::link::live::Current;
use crate::table::Schema;

/// A dataset's pairs leave memory once nobody has asked for them for this long.
const KEPT_IDLE: Duration = Duration::from_secs(30 * 60);
const MOST_DECISIONS_AT_ONCE: usize = 10_000;
const MOST_HISTORY_AT_ONCE: u32 = 1000;

/// One desk for each dataset under review. Clones share them.
#[derive(Clone, Default)]
pub struct Desks(Arc<Mutex<HashMap<String, LastUsed>>>);

type LastUsed = (Instant, Arc<Desk>);

pub(super) struct Desk {
    /// The pairs, and the state of the rows and declarations from which they were read.
    loaded: Mutex<Option<(String, Arc<Pairs>)>>,
    board: Mutex<Board>,
    pub annotating: Mutex<()>,
}

/// Under one lock, so that a pair is never handed out between its decision and the end of its lease.
pub(super) struct Board {
    pub ledger: Ledger,
    pub leases: Leases,
}

/// Why a review is opened.
#[derive(Clone, Copy, PartialEq)]
pub enum Opening {
    /// For one request: the pairs in memory will do unless they are known to be stale.
    Request,
    /// For a new screen: a source that cannot tell whether it has changed is read again.
    Screen,
    /// So that the first screen need not wait. A very large dataset is left alone.
    Ahead,
    /// To record decisions, for which the pairs of a match need not follow its result.
    Decision,
}

/// A dataset under review, at one moment.
pub struct Review {
    pub(super) dataset: Dataset,
    pub(super) pairs: Arc<Pairs>,
    /// The result of the match that writes it, if that is kept. The pairs are then read from there.
    pub(super) matched: Option<Arc<Current>>,
    pub(super) state: State,
    pub(super) desk: Arc<Desk>,
}

/// One reviewer's answer on one pair.
#[derive(Clone, Debug, Deserialize, ToSchema)]
#[schema(as = ReviewDecision)]
pub struct Decision {
    /// The pair's `key`, as it was handed out. The pair may have left the dataset since.
    pub key: BTreeMap<String, String>,
    pub verdict: Verdict,
    /// Any unique text. Sending the decision again with the same one records nothing more.
    pub request: Option<String>,
    /// Overrule the earlier votes. It needs the role of editor.
    #[serde(default)]
    pub settles: bool,
    #[serde(default)]
    pub via: Via,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = DecisionsRecorded)]
pub struct Recorded {
    /// Those that were not already there. All are on disk.
    pub recorded: usize,
}

impl Desks {
    /// Reads the pairs unless they are in memory and current. `catalog` is that of the dataset's project.
    pub fn open(
        &self,
        catalog: &Catalog,
        state: &State,
        memory: &Memory,
        dataset: Dataset,
        matched: Option<Arc<Current>>,
        why: Opening,
    ) -> Result<Review> {
        let desk = self.desk(state, &dataset.key)?;
        let declared = [catalog.config.get("datasets", &dataset.name), catalog.config.get("global", "validation")];
        let declared = declared.map(|entry| entry.map(|entry| entry.value.as_written()));
        let share = || {
            Ok::<_, Error>(
                memory.share(memory::most_bytes(&catalog.config)? / if why == Opening::Ahead { 4 } else { 1 }),
            )
        };

        let mut loaded = lock(&desk.loaded);
        if let Some(current) = &matched {
            let place = serde_json::json!([current.kept().version.run, declared]).to_string();
            let known = loaded.take().filter(|(known, _)| known.starts_with(&place));
            let pairs = match known {
                Some(known) if why == Opening::Decision => known,
                known => {
                    let chosen = Chosen::new(current, &desk.board(state, &dataset.key)?.ledger);
                    let stamp = format!("{place} {}", chosen.stamp());
                    match known.filter(|(known, _)| *known == stamp) {
                        Some(known) => known,
                        None => (stamp, Arc::new(chosen.pairs(&catalog.config, &dataset, share()?)?)),
                    }
                }
            };
            let pairs = loaded.insert(pairs).1.clone();
            drop(loaded);
            return Ok(Review { dataset, pairs, matched, state: state.clone(), desk });
        }
        let version = decided::stored(&dataset).version()?;
        let stamp = serde_json::json!([dataset.location(), version, declared]).to_string();
        let stored_key = |schema: &Schema| -> Result<_> {
            Ok(desk.board(state, &dataset.key)?.ledger.key(|column| schema.contains(column)).cloned())
        };
        let current = loaded.take().filter(|(known, _)| {
            *known == stamp && (version.is_some() || [Opening::Request, Opening::Decision].contains(&why))
        });
        let pairs = match current {
            Some((_, pairs)) if stored_key(&pairs.schema)?.is_none_or(|key| key == pairs.settings.key) => pairs,
            stale => {
                drop(stale);
                Arc::new(Pairs::load(&catalog.config, &dataset, stored_key, share()?)?)
            }
        };
        *loaded = Some((stamp, pairs.clone()));
        drop(loaded);
        Ok(Review { dataset, pairs, matched, state: state.clone(), desk })
    }

    /// Lets go of the pairs that nobody is reading in. Decisions and leases stay.
    pub fn release(&self) {
        for (_, desk) in lock(&self.0).values() {
            desk.loaded.try_lock().map(|mut loaded| *loaded = None).ok();
        }
    }

    /// Gives the decisions of a dataset that has been renamed to its new name.
    pub fn rename(&self, state: &State, from: &str, to: &str) -> Result<()> {
        state.write(|db| decisions::rename(db, from, to))?;
        lock(&self.0).retain(|name, _| name != from && name != to);
        Ok(())
    }

    fn desk(&self, state: &State, dataset: &str) -> Result<Arc<Desk>> {
        let mut desks = lock(&self.0);
        desks.retain(|name, (used, _)| name == dataset || used.elapsed() < KEPT_IDLE);
        let desk = match desks.get(dataset) {
            Some((_, desk)) => desk.clone(),
            None => Arc::new(Desk::new(Leases(state.leases(dataset)?))),
        };
        desks.insert(dataset.to_owned(), (Instant::now(), desk.clone()));
        Ok(desk)
    }
}

impl Desk {
    fn new(leases: Leases) -> Desk {
        let board = Mutex::new(Board { ledger: Ledger::default(), leases });
        Desk { loaded: Mutex::default(), board, annotating: Mutex::default() }
    }

    fn board(&self, state: &State, dataset: &str) -> Result<MutexGuard<'_, Board>> {
        let mut board = lock(&self.board);
        state.read(|db| board.ledger.catch_up(db, dataset))?;
        Ok(board)
    }
}

/// The ballots by which `editor` withdraws all the votes on a pair, whoever cast them.
pub(super) fn withdrawals(standing: &Standing, editor: &str, via: Via) -> Vec<(Key, Ballot)> {
    let withdrawal = |reviewer: &str| {
        let imported_by = (reviewer != editor).then(|| editor.to_owned());
        let vote = Vote { imported_by, ..Vote::now(Verdict::Undone, reviewer, via) };
        (Key::clone(&standing.key), Ballot { values: standing.values.clone(), vote, request: None })
    };
    standing.reviewers().into_iter().map(withdrawal).collect()
}

impl Review {
    pub fn settings(&self) -> &Settings {
        &self.pairs.settings
    }

    /// With every decision recorded so far, by any process.
    pub(super) fn board(&self) -> Result<MutexGuard<'_, Board>> {
        self.desk.board(&self.state, &self.dataset.key)
    }

    /// Records all of them or none.
    pub fn decide(&self, reviewer: &str, decisions: Vec<Decision>) -> Result<Recorded> {
        if decisions.len() > MOST_DECISIONS_AT_ONCE {
            return Err(Error::new(format!("send at most {MOST_DECISIONS_AT_ONCE} decisions at once")));
        }
        let board = self.board()?;
        let ballot = |Decision { key: cells, verdict, request, settles, via }| {
            let (key, values) = self.keyed(&cells, &board.ledger).ok_or_else(|| {
                let columns = self.settings().key.columns.join("`, `");
                let message = format!("a pair of `{}` is known by `{columns}`", self.dataset.name);
                Error::of(ErrorKind::Conflict, message).hint("send a value for each")
            })?;
            Ok((key, Ballot { values, vote: Vote { settles, ..Vote::now(verdict, reviewer, via) }, request }))
        };
        let ballots = decisions.into_iter().map(ballot).collect::<Result<Vec<_>>>()?;
        drop(board);
        self.record(&ballots)
    }

    /// The key that a pair with these cells is recorded under, and its values: one that already has votes on it, or
    /// else one of the match's or the review's own.
    pub(super) fn keyed(&self, cells: &BTreeMap<String, String>, ledger: &Ledger) -> Option<(Key, Vec<String>)> {
        let values =
            |key: &Key| key.columns.iter().map(|column| cells.get(column).cloned()).collect::<Option<Vec<_>>>();
        let keyed = |key: &Key| Some((key.clone(), values(key).filter(|values| !values.is_empty())?));
        let is_whole = |key: &&Key| key.columns.len() == cells.len();
        let has_votes = |(key, values): &(Key, Vec<String>)| ledger.outcome(PairHasher::new(key).of(values)).is_some();
        let own = &self.settings().key;
        let of_match = self.matched.iter().flat_map(|current| &current.kept().sides.keys).map(Arc::as_ref);
        let mut fresh = [own].into_iter().chain(of_match).chain(ledger.keys().filter(|_| self.matched.is_some()));
        let voted = ledger.keys().filter(is_whole).filter_map(keyed).find(has_votes);
        voted.or_else(|| fresh.find_map(|key| keyed(Some(key).filter(is_whole)?))).or_else(|| keyed(own))
    }

    pub(super) fn record(&self, ballots: &[(Key, Ballot)]) -> Result<Recorded> {
        let dataset = &self.dataset.key;
        let append =
            |db: &_, (key, ballot): &(Key, Ballot)| decisions::append(db, dataset, key, std::slice::from_ref(ballot));
        let recorded = self.state.write(|db| ballots.iter().map(|ballot| append(db, ballot)).sum())?;
        // The decisions are safe, so the reviewer must not be told that they failed.
        if let Err(error) = self.annotate(ballots) {
            tracing::warn!("the documents of `{dataset}` get their decisions on its next run: {}", error.message());
        }
        Ok(Recorded { recorded })
    }

    /// Whether a pair that has votes is among today's rows.
    pub(super) fn has_pair(&self, key: &Key, values: &[String]) -> bool {
        match &self.matched {
            Some(current) => current.kept().sides.find(key, values).is_some(),
            None => self.pairs.find(PairHasher::new(key).of(values)).is_some(),
        }
    }

    /// Withdraws every vote on the pairs that are not among today's rows. The log says that `editor` did it.
    pub fn withdraw_absent(&self, editor: &str) -> Result<Recorded> {
        let board = self.board()?;
        let absent = board.ledger.decided().filter(|(_, standing, _)| !self.has_pair(&standing.key, &standing.values));
        let ballots: Vec<_> = absent.flat_map(|(_, standing, _)| withdrawals(standing, editor, Via::Pair)).collect();
        drop(board);
        self.record(&ballots)
    }

    /// Who decided what, newest first, from just before line `before`.
    pub fn history(&self, reviewer: Option<&str>, before: Option<i64>, limit: u32) -> Result<Vec<LoggedDecision>> {
        let limit = limit.min(MOST_HISTORY_AT_ONCE);
        self.state.read(|db| decisions::history(db, &self.dataset.key, reviewer, before, limit))
    }
}
