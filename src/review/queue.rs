//! Handing pairs to reviewers, so that no two get the same one unless double review is on.

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use utoipa::ToSchema;

use super::Review;
use super::desk::Board;
use super::pairs::{Pair, ReviewPair};
use super::selection::{MOST_PAIRS_AT_ONCE, Selection};
use crate::error::{Error, Result};
use crate::state::decisions::{PairId, Standing};
use crate::state::leases::Lease;
use crate::state::now;

/// The pairs of a screen that has said nothing for this long go back to the queue.
const LEASE_MILLISECONDS: i64 = 5 * 60 * 1000;
const MOST_SEAT_BYTES: usize = 200;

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
pub(super) struct Leases(pub Vec<Lease>);

impl Leases {
    pub fn held_by_others(&self, reviewer: &str) -> HashSet<PairId> {
        let others = self.0.iter().filter(|lease| lease.reviewer != reviewer && lease.expires > now());
        others.flat_map(|lease| lease.pairs.iter().copied()).collect()
    }

    /// Replaces what the same seat held, and forgets the leases that have ended.
    fn renew(&mut self, lease: &Lease) {
        let is_same_seat = |other: &Lease| other.reviewer == lease.reviewer && other.seat == lease.seat;
        self.0.retain(|other| !is_same_seat(other) && other.expires > now() && !other.pairs.is_empty());
        self.0.push(lease.clone());
    }

    /// The reviewers who hold each pair.
    fn holders(&self) -> HashMap<PairId, Vec<&str>> {
        let mut holders = HashMap::<PairId, Vec<&str>>::default();
        for lease in &self.0 {
            lease.pairs.iter().for_each(|pair| holders.entry(*pair).or_default().push(&lease.reviewer));
        }
        holders
    }
}

impl Review {
    /// The next pairs that need this reviewer. The votes of others are left out, so that they sway nobody.
    pub fn next(&self, reviewer: &str, request: &QueueRequest) -> Result<Vec<ReviewPair>> {
        if request.count.max(request.held.len()) > MOST_PAIRS_AT_ONCE {
            return Err(Error::new(format!("a seat can ask for and hold {MOST_PAIRS_AT_ONCE} pairs at most")));
        } else if request.seat.len() > MOST_SEAT_BYTES {
            return Err(Error::new(format!("a seat's name has {MOST_SEAT_BYTES} bytes at most")));
        }
        let held = request.held.iter().map(|id| id.parse()).collect::<Result<Vec<PairId>>>()?;
        let skipped = request.skipped.iter().map(|id| id.parse()).collect::<Result<HashSet<PairId>>>()?;
        let candidates = self.pairs.select(&request.selection)?;
        let wanted = if self.settings().double_review { 2 } else { 1 };

        let mut board = self.board()?;
        let Board { ledger, leases } = &mut *board;
        let expires = now() + LEASE_MILLISECONDS;
        let mut lease = Lease { reviewer: reviewer.to_owned(), seat: request.seat.clone(), expires, pairs: held };
        leases.renew(&lease);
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
        lease.pairs.extend(pairs.iter().map(|pair| pair.id));
        leases.renew(&lease);
        let blind = |pair| ReviewPair { outcome: None, votes: Vec::new(), ..self.pairs.show(pair, ledger) };
        let shown = pairs.into_iter().map(blind).collect();
        drop(board);
        // It only matters after a restart, so a full disk need not stop the review.
        if let Err(error) = self.state.save_lease(&self.dataset.key, &lease) {
            tracing::warn!("the pairs handed to {reviewer} were not recorded: {}", error.message());
        }
        Ok(shown)
    }
}
