//! Handing pairs to reviewers, so that no two get the same one unless double review is on.

use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use utoipa::ToSchema;

use super::Review;
use super::desk::Board;
use super::pairs::{Pair, ReviewPair};
use super::selection::{MOST_PAIRS_AT_ONCE, Selection};
use crate::error::{Error, Result};
use crate::state::decisions::{PairId, Standing};

/// The pairs of a screen that has said nothing for this long go back to the queue.
const LEASE: Duration = Duration::from_secs(5 * 60);

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct QueueRequest {
    /// Names one open screen of the reviewer's, which may have several.
    pub seat: String,
    pub selection: Selection,
    /// How many more pairs are wanted.
    pub count: usize,
    /// The ids of the pairs that this seat still holds. It gives back the others.
    pub held: Vec<String>,
    /// The ids of pairs that the reviewer has passed over.
    pub skipped: Vec<String>,
}

/// The pairs that each seat of each reviewer holds.
#[derive(Default)]
pub(super) struct Leases(HashMap<(String, String), (Instant, Vec<PairId>)>);

impl Leases {
    pub fn held_by_others(&self, reviewer: &str) -> HashSet<PairId> {
        let others =
            self.0.iter().filter(|((holder, _), (renewed, _))| holder != reviewer && renewed.elapsed() < LEASE);
        others.flat_map(|(_, (_, pairs))| pairs.iter().copied()).collect()
    }

    /// The reviewers who hold each pair.
    fn holders(&self) -> HashMap<PairId, Vec<&str>> {
        let mut holders = HashMap::<PairId, Vec<&str>>::default();
        for ((reviewer, _), (_, pairs)) in &self.0 {
            pairs.iter().for_each(|pair| holders.entry(*pair).or_default().push(reviewer));
        }
        holders
    }
}

impl Review {
    /// The next pairs that need this reviewer. The votes of others are left out, so that they sway nobody.
    pub fn next(&self, reviewer: &str, request: &QueueRequest) -> Result<Vec<ReviewPair>> {
        if request.count.max(request.held.len()) > MOST_PAIRS_AT_ONCE {
            return Err(Error::new(format!("a seat can ask for and hold {MOST_PAIRS_AT_ONCE} pairs at most")));
        }
        let mut held = request.held.iter().map(|id| id.parse()).collect::<Result<Vec<PairId>>>()?;
        let skipped = request.skipped.iter().map(|id| id.parse()).collect::<Result<HashSet<PairId>>>()?;
        let candidates = self.pairs.select(&request.selection)?;
        let wanted = if self.settings().double_review { 2 } else { 1 };

        let Board { ledger, leases } = &mut *self.board()?;
        let seat = (reviewer.to_owned(), request.seat.clone());
        leases.0.retain(|_, (renewed, pairs)| renewed.elapsed() < LEASE && !pairs.is_empty());
        leases.0.insert(seat.clone(), (Instant::now(), held.clone()));
        let holders = leases.holders();
        let is_free = |pair: &&Pair| {
            let (standing, holders) = (ledger.get(pair.id), holders.get(&pair.id).map_or(&[][..], Vec::as_slice));
            let has_voted = |name: &str| standing.is_some_and(|standing| standing.was_seen_by(name));
            let votes = standing.map_or(0, |standing| standing.votes().count());
            votes + holders.iter().filter(|holder| !has_voted(holder)).count() < wanted
                && !has_voted(reviewer)
                && !holders.contains(&reviewer)
                && !standing.is_some_and(Standing::is_settled)
                && !skipped.contains(&pair.id)
        };
        let pairs: Vec<&Pair> = candidates.filter(is_free).take(request.count).collect();
        held.extend(pairs.iter().map(|pair| pair.id));
        leases.0.insert(seat, (Instant::now(), held));
        let blind = |pair| ReviewPair { outcome: None, votes: Vec::new(), ..self.pairs.show(pair, ledger) };
        Ok(pairs.into_iter().map(blind).collect())
    }
}
