//! The whole clusters of a result, and the decisions by which a member leaves one or comes back.

use std::collections::BTreeMap;

use foldhash::HashSet;
use indexmap::IndexMap;
use rayon::prelude::*;

use crate::error::{Error, ErrorKind, Result};
use crate::link::hash;
use crate::link::resolve::groups::Groups;
use crate::review::clusters::{CLUSTERS_ON_A_PAGE, Cluster, ClusterMember, MOST_MEMBERS_SHOWN};
use crate::review::desk::withdrawals;
use crate::review::{ClusterPage, ClusterQuery, Order, Removal, rows_with_words};
use crate::state::decisions::{Ballot, Key, Ledger, PairHasher, Verdict, Via, Vote};
use crate::step::link::identity::Identities;
use crate::step::link::live::Current;
use crate::step::link::rulings::Decided;

pub struct Clusters<'a> {
    current: &'a Current,
    groups: &'a Groups,
    table: &'a Identities,
    /// Each row that was removed, and the first row of the cluster that it left.
    removed: BTreeMap<u32, u32>,
}

#[derive(Clone, Copy)]
pub struct Voter<'a> {
    pub name: &'a str,
    pub may_overrule: bool,
}

fn conflict(message: impl std::fmt::Display) -> Error {
    Error::of(ErrorKind::Conflict, message)
}

impl<'a> Clusters<'a> {
    /// None for a match of two tables.
    pub fn of(current: &'a Current) -> Option<Clusters<'a>> {
        let groups = current.resolution.groups.as_ref()?;
        let removals = || current.decided.iter().filter(|decided| decided.is_removal).map(|decided| &*decided.rows);
        let leavers: HashSet<u32> = removals().flat_map(|[member, _]| member).copied().collect();
        let mut removed = BTreeMap::new();
        // A member is shown with a row that has stayed, if it has one.
        for has_stayed in [true, false] {
            for [member, others] in removals().filter(|[_, others]| leavers.contains(&others[0]) != has_stayed) {
                let cluster = groups.first_of[others[0] as usize];
                for &row in member.iter().filter(|&&row| groups.first_of[row as usize] != cluster) {
                    removed.entry(row).or_insert(cluster);
                }
            }
        }
        Some(Clusters { current, groups, table: &current.kept().sides.tables[0], removed })
    }

    fn columns(&self) -> Vec<String> {
        [&self.table.ids[..], &self.table.compared].concat()
    }

    /// The rows of each distinct record.
    fn members(&self, rows: impl Iterator<Item = u32>) -> IndexMap<Vec<String>, Vec<u32>> {
        let columns = self.columns();
        let mut members: IndexMap<Vec<String>, Vec<u32>> = IndexMap::new();
        rows.for_each(|row| members.entry(self.table.texts(&columns, row)).or_default().push(row));
        members
    }

    fn id(&self, first: u32) -> String {
        self.current.cluster_ids(&[first]).map(|ids| ids.text(0).into_owned()).unwrap_or_default()
    }

    pub fn page(&self, ClusterQuery { selection, offset }: &ClusterQuery) -> ClusterPage {
        let first_of = &self.groups.first_of;
        let mut is_shown = vec![false; first_of.len()];
        (0..).zip(first_of).for_each(|(row, &first)| is_shown[first as usize] |= first != row);
        self.removed.values().for_each(|&first| is_shown[first as usize] = true);
        let own = (0..).zip(first_of).filter(|(_, first)| is_shown[**first as usize]).map(|(row, &first)| (first, row));
        let mut rows: Vec<(u32, u32)> = own.chain(self.removed.iter().map(|(&row, &first)| (first, row))).collect();
        rows.par_sort_unstable();
        let found = rows_with_words(&self.table.rows, &selection.search);
        // By the run's own probabilities, so that a cluster stays in its place while it is worked on.
        let undecided = self.current.undecided().groups.as_ref().unwrap_or(self.groups);
        let with_score = |rows: &'_ [(u32, u32)]| {
            let scores = rows.iter().map(|(_, row)| f64::from(undecided.probability[*row as usize]));
            scores.filter(|score| *score > 0.0).fold(1.0, f64::min)
        };
        let mut clusters: Vec<(f64, &[(u32, u32)])> =
            rows.chunk_by(|a, b| a.0 == b.0).map(|rows| (with_score(rows), rows)).collect();
        clusters.retain(|(score, rows)| {
            selection.min_score.is_none_or(|least| *score >= least)
                && selection.max_score.is_none_or(|most| *score <= most)
                && found.as_ref().is_none_or(|found| rows.iter().any(|(_, row)| found.binary_search(row).is_ok()))
        });
        let threshold = selection.threshold.unwrap_or(self.current.settings().threshold);
        let rank = |(score, rows): &(f64, &[(u32, u32)])| {
            let rank = match selection.order {
                Order::Doubt => (score - threshold).abs(),
                Order::Highest => -score,
                Order::Lowest => *score,
                Order::Random => hash::mix(rows[0].1.into()) as f64,
            };
            (rank, rows[0].1)
        };
        clusters.par_sort_unstable_by(|a, b| rank(a).0.total_cmp(&rank(b).0).then(rank(a).1.cmp(&rank(b).1)));
        let cluster = |(_, rows): &(f64, &[(u32, u32)])| {
            let has_left = |row: u32| first_of[row as usize] != rows[0].0;
            let listed = (0..).zip(rows.iter()).filter(|(at, (_, row))| *at < MOST_MEMBERS_SHOWN || has_left(*row));
            let member = |(values, rows): (Vec<String>, Vec<u32>)| ClusterMember {
                values,
                removed: rows.iter().all(|&row| has_left(row)),
                rows: rows.len(),
            };
            Cluster {
                id: self.id(rows[0].0),
                size: rows.iter().filter(|(_, row)| !has_left(*row)).count(),
                members: self.members(listed.map(|(_, (_, row))| *row)).into_iter().map(member).collect(),
            }
        };
        ClusterPage {
            fields: self.columns(),
            clusters: clusters.iter().skip(*offset).take(CLUSTERS_ON_A_PAGE).map(cluster).collect(),
            total: clusters.len(),
            page_size: CLUSTERS_ON_A_PAGE,
        }
    }

    /// The first row that has these values, and that is in that cluster or was removed from it.
    fn find(&self, Removal { cluster, member, undo, .. }: &Removal) -> Option<u32> {
        let columns = self.columns();
        let cells: Vec<(&str, &str)> = columns.iter().zip(member).map(|(name, value)| (&**name, &**value)).collect();
        let (ids, values) = cells.split_at_checked(self.table.ids.len())?;
        let is_there = |row: &u32| {
            let first = if *undo { self.removed.get(row) } else { self.groups.first_of.get(*row as usize) };
            first.is_some_and(|&first| *undo || self.id(first) == *cluster)
        };
        self.table.find(ids, values).into_iter().find(is_there)
    }

    pub fn ballots(&self, removal: &Removal, voter: Voter, ledger: &Ledger) -> Result<Vec<(Key, Ballot)>> {
        let Some(row) = self.find(removal) else {
            // It was done, and the answer was lost.
            let is_done = self.find(&Removal { undo: !removal.undo, ..removal.clone() }).is_some();
            return if is_done { Ok(Vec::new()) } else { Err(conflict("this record is no longer in that cluster")) };
        };
        if removal.undo {
            return self.putting_back(row, voter, ledger);
        }
        let first = self.groups.first_of[row as usize];
        let mut others = self.members((0..).zip(&self.groups.first_of).filter(|it| *it.1 == first).map(|it| it.0));
        others.retain(|_, rows| !rows.contains(&row));
        if others.is_empty() {
            return Err(conflict("these rows are alike in all that is compared, so none can be removed alone"));
        }
        others.values().map(|other| self.parting((row, other[0]), voter, ledger)).collect()
    }

    /// The vote that the first row leaves the cluster of the second.
    fn parting(&self, rows: (u32, u32), voter: Voter, ledger: &Ledger) -> Result<(Key, Ballot)> {
        let (key, values) = self.current.kept().sides.key_of(rows);
        let standing = ledger.get(PairHasher::new(&key).of(&values));
        let mut votes = standing.into_iter().flat_map(|standing| standing.votes());
        let opposed = votes.find(|vote| vote.verdict == Verdict::Same && vote.reviewer != voter.name);
        if let Some(Vote { reviewer, .. }) = opposed.filter(|_| !voter.may_overrule) {
            return Err(conflict(format!(
                "{reviewer} has said that this record belongs here, so an editor must remove it"
            )));
        }
        let vote = Vote { settles: opposed.is_some(), ..Vote::now(Verdict::Different, voter.name, Via::Cluster) };
        Ok((Key::clone(&key), Ballot { values, vote, request: None }))
    }

    /// A member that was removed after this one stays out, so the vote that parts the two becomes that member's.
    fn putting_back(&self, row: u32, voter: Voter, ledger: &Ledger) -> Result<Vec<(Key, Ballot)>> {
        let is_own = |decided: &&Decided| decided.is_removal && decided.rows[0].contains(&row);
        let mut ballots = Vec::new();
        for decided in self.current.decided.iter().filter(is_own) {
            let Some(standing) = ledger.get(decided.id) else { continue };
            let other = decided.rows[1][0];
            let remover = standing.votes().last().map_or(voter.name, |vote| &vote.reviewer);
            if remover != voter.name && !voter.may_overrule {
                return Err(conflict(format!("{remover} removed this record, so they or an editor must put it back")));
            }
            let mut withdrawn = withdrawals(standing, voter.name, Via::Cluster);
            withdrawn.retain(|(_, ballot)| ballot.vote.reviewer == remover);
            ballots.extend(withdrawn);
            if self.removed.contains_key(&other) {
                ballots.push(self.parting((other, row), Voter { may_overrule: true, ..voter }, ledger)?);
            }
        }
        Ok(ballots)
    }
}
