//! De-duplication, row by row: which rows go together, and how surely.

use foldhash::{HashMap, HashSet};

use super::clusters::{Apart, Clusters, Membership, Merge, clusters};
use super::overrule::holds;
use super::second_look::SecondLook;
use super::sources::Distinct;
use super::{Reservation, Settings, Status};
use crate::error::Result;
use crate::link::candidates::Pair;
use crate::link::dictionary::MISSING;
use crate::link::job::{Job, Scored};
use crate::link::model::probability;
use crate::link::rules::Ruling;

/// Vetoes are checked between each record of a cluster and this many others.
const VETO_REACH: usize = 200;

#[derive(Clone)]
pub struct Groups {
    /// For each row, the first row of its cluster.
    pub first_of: Vec<u32>,
    /// For each row, the probability that it belongs there; zero if it is alone.
    pub probability: Vec<f32>,
    /// For each row, whether it is doubtful whatever that probability: it was nearly put with another cluster, or did
    /// not bear a second look.
    pub contested: Vec<bool>,
    /// The merges that were made, and those refused with a doubt. Their pairs are of rows.
    pub merges: Vec<Merge>,
    /// The sources that were taken to be free of duplicates.
    pub distinct_sources: Vec<usize>,
}

impl Groups {
    /// Each row alone.
    pub fn apart(rows: usize) -> Groups {
        Groups {
            first_of: (0..rows as u32).collect(),
            probability: vec![0.0; rows],
            contested: vec![false; rows],
            merges: Vec::new(),
            distinct_sources: Vec::new(),
        }
    }

    /// Takes each removed member out of its cluster. The other members stay together, even if it alone linked them.
    fn remove_members(&mut self, removals: &[Ruling]) {
        let cluster_of = |row: &u32| self.first_of[*row as usize];
        let mut member_of: HashMap<u32, u32> = HashMap::default();
        for Ruling { left, right, .. } in removals {
            let clusters: HashSet<u32> = right.iter().map(cluster_of).collect();
            member_of.extend(left.iter().filter(|row| clusters.contains(&cluster_of(row))).map(|&row| (row, left[0])));
        }
        let touched: HashSet<u32> = member_of.keys().map(cluster_of).collect();
        let mut parts: HashMap<(u32, Option<u32>), Vec<u32>> = HashMap::default();
        let rows = (0..).zip(&self.first_of);
        for (row, &first) in rows.filter(|(_, first)| touched.contains(first)) {
            parts.entry((first, member_of.get(&row).copied())).or_default().push(row);
        }
        for rows in parts.values() {
            rows.iter().for_each(|&row| self.first_of[row as usize] = rows[0]);
            if let [alone] = rows[..] {
                self.probability[alone as usize] = 0.0;
                self.contested[alone as usize] = false;
            }
        }
        let first_of = &self.first_of;
        let left_out: HashSet<Pair> =
            removals.iter().flat_map(|it| it.left.iter().map(|&row| (row, first_of[it.right[0] as usize]))).collect();
        let is_settled = |row: u32, other: u32| left_out.contains(&(row, first_of[other as usize]));
        self.merges.retain(|&Merge { pair: (a, b), accepted, .. }| match accepted {
            true => first_of[a as usize] == first_of[b as usize],
            false => !is_settled(a, b) && !is_settled(b, a),
        });
    }

    /// A lone row that nearly joined a cluster is in doubt, but does not put the members in doubt.
    fn mark_near_misses(&mut self) {
        for (a, b) in self.merges.iter().filter(|merge| !merge.accepted).map(|merge| merge.pair) {
            let is_alone = |row: u32| self.probability[row as usize] == 0.0;
            for (row, other) in [(a, b), (b, a)] {
                self.contested[row as usize] |= is_alone(row) || !is_alone(other);
            }
        }
    }

    pub fn status(&self, row: usize, settings: &Settings) -> Status {
        match self.probability[row] {
            _ if self.contested[row] => Status::Doubtful,
            0.0 => Status::None,
            probability if probability >= settings.sure as f32 => Status::Sure,
            _ => Status::Doubtful,
        }
    }
}

/// Two rows that were never compared may still meet in a cluster, so vetoes are checked there too.
fn respecting_vetoes(job: &Job, scored: &Scored, distinct: &Distinct) -> Result<Clusters> {
    let mut apart = Apart { records: Default::default(), distinct };
    let mut parted: Vec<Pair> = scored.constraints.parted().collect();
    loop {
        for (a, b) in parted.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
            apart.records.entry(a).or_default().push(b);
        }
        let found = clusters(scored, &apart, &job.settings);
        if job.rules.veto.is_none() {
            return Ok(found);
        }
        let joined = scored.records.all().filter(|&record| found.membership[record as usize].probability > 0.0);
        let mut members: Vec<(u32, u32)> = joined.map(|record| (found.root_of[record as usize], record)).collect();
        members.sort_unstable();
        let mut pairs: Vec<Pair> = Vec::new();
        for cluster in members.chunk_by(|a, b| a.0 == b.0) {
            for (at, later) in cluster.iter().enumerate() {
                pairs.extend(cluster[at.saturating_sub(VETO_REACH)..at].iter().map(|earlier| (later.1, earlier.1)));
            }
        }
        pairs.retain(|&pair| scored.constraints.verdict(pair) != Some(true));
        let vetoed = holds(job.rules.veto, scored, &pairs)?;
        parted = pairs.into_iter().zip(vetoed).filter(|(_, vetoed)| *vetoed).map(|(pair, _)| pair).collect();
        if parted.is_empty() {
            return Ok(found);
        }
    }
}

/// Identical rows are one entity, unless they are both incomplete and too vague to tell. Sets the membership of each
/// record that several rows share, and gives those whose rows stay apart.
fn settle_repeats(job: &Job, scored: &Scored, membership: &mut [Membership]) -> Result<Vec<u32>> {
    let Scored { records, left, scorer, constraints, .. } = scored;
    let mut repeated = left.repeats.clone();
    repeated.dedup();
    let themselves: Vec<Pair> = repeated.iter().map(|&record| (record, record)).collect();
    let mut vetoed = holds(job.rules.veto, scored, &themselves)?.into_iter();
    let mut passed = holds(job.rules.sure_if, scored, &themselves)?.into_iter();
    let second_look = SecondLook::new(scorer, false);
    let is_usually_filled = |field: usize| 2 * records.dictionaries[field].filled >= records.population;
    let stays_apart = |&record: &u32| {
        let is_vetoed = vetoed.next() == Some(true);
        let fails_rule = passed.next() == Some(false) && job.rules.sure_if.is_some();
        let outcomes = scorer.compare(records.get(record), records.get(record));
        let own = second_look.edge((record, record), scorer.odds_of(&outcomes), &outcomes);
        let reservation = own.reservation.or(fails_rule.then_some(Reservation::UsersRule));
        let chance = probability(own.odds()).min(Reservation::ceiling(reservation));
        let ids = records.ids(record);
        let is_complete = (0..ids.len()).all(|field| ids[field] != MISSING || !is_usually_filled(field));
        let is_blank = ids.iter().all(|&id| id == MISSING);
        let is_in_distinct_source = job.rules.distinct_sources.contains(&job.left.source_of(left.first_row(record)));
        let membership = &mut membership[record as usize];
        match constraints.decided.get(&(record, record)) {
            Some(true) => *membership = Membership { probability: 1.0, reservation: None },
            Some(false) => return true,
            None if is_vetoed || is_blank || is_in_distinct_source => return true,
            None if membership.probability > 0.0 => {}
            None if is_complete || chance >= job.settings.threshold => {
                *membership = Membership { probability: chance.max(job.settings.threshold) as f32, reservation };
            }
            None => return true,
        }
        false
    };
    repeated.retain(stays_apart);
    Ok(repeated)
}

pub fn group(job: &Job, scored: &Scored) -> Result<Groups> {
    const UNSEEN: u32 = u32::MAX;
    let distinct = Distinct::find(job, scored);
    let Clusters { root_of, mut membership, merges } = respecting_vetoes(job, scored, &distinct)?;
    let scattered = settle_repeats(job, scored, &mut membership)?;
    // Rows of a settled cluster that nothing touched stay together.
    let settled = &job.earlier.settled;
    let settled_clusters = settled.iter().max().map_or(0, |&last| last as usize + 1);
    let mut touched = vec![false; settled_clusters];
    for record in scored.edges.iter().filter(|_| !settled.is_empty()).flat_map(|edge| [edge.pair.0, edge.pair.1]) {
        let cluster = settled.get(scored.left.first_row(record) as usize);
        cluster.into_iter().for_each(|&cluster| touched[cluster as usize] = true);
    }
    let mut first_of_root = vec![UNSEEN; root_of.len()];
    let mut first_of_settled = vec![UNSEEN; settled_clusters];
    let mut groups =
        Groups { merges, distinct_sources: distinct.sources, ..Groups::apart(scored.left.record_of.len()) };
    for (row, &record) in scored.left.record_of.iter().enumerate() {
        let is_alone = scored.left.first_row(record) as usize != row && scattered.binary_search(&record).is_ok();
        let first = match settled.get(row) {
            Some(&cluster) if !touched[cluster as usize] => &mut first_of_settled[cluster as usize],
            None if is_alone => continue,
            _ => &mut first_of_root[root_of[record as usize] as usize],
        };
        *first = (row as u32).min(*first);
        groups.first_of[row] = *first;
        groups.probability[row] = membership[record as usize].probability;
        groups.contested[row] = membership[record as usize].reservation.is_some();
    }
    for merge in &mut groups.merges {
        let (later, earlier) = scored.rows_of(merge.pair);
        merge.pair = (earlier, later);
    }
    if !job.rules.removals.is_empty() {
        groups.remove_members(&job.rules.removals);
    }
    groups.mark_near_misses();
    groups.merges.sort_unstable_by_key(|merge| merge.pair);
    Ok(groups)
}
