//! From scored pairs to clusters.
//!
//! Clusters merge best pair first, but on the evidence of all their members, so that one vague
//! record cannot chain two strangers together.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::linkage::Linkage;
use super::sources::Distinct;
use super::{Edge, Ground, Reservation, Settings};
use crate::link::candidates::Pair;
use crate::link::job::Scored;
use crate::link::model::probability;

/// How many members of each cluster give evidence.
const WITNESSES: usize = 5;
/// Clusters that have grown may have more to say, so a refused edge is heard this many times.
const HEARINGS: usize = 3;
const FIRM_ODDS: f64 = 19.0;
/// Most components are one pair, so components of this many edges in all share the cost of setting up.
const EDGES_PER_TASK: usize = 64;

pub struct Clusters {
    /// For each record, a record that stands for its cluster.
    pub root_of: Vec<u32>,
    pub membership: Vec<Membership>,
    pub merges: Vec<Merge>,
}

/// How firmly a record is in its cluster.
#[derive(Clone, Copy, Default)]
pub struct Membership {
    /// Zero if it is alone.
    pub probability: f32,
    pub reservation: Option<Reservation>,
}

/// Two clusters that were joined, or nearly, by way of one pair.
#[derive(Clone, Copy)]
pub struct Merge {
    pub pair: Pair,
    pub probability: f32,
    pub accepted: bool,
    pub reservation: Option<Reservation>,
}

/// What may not share a cluster.
pub struct Apart<'a> {
    /// For a record, others.
    pub records: HashMap<u32, Vec<u32>>,
    pub distinct: &'a Distinct,
}

/// In a forest of disjoint sets.
pub fn root(parents: &mut [u32], mut record: u32) -> u32 {
    while parents[record as usize] != record {
        parents[record as usize] = parents[parents[record as usize] as usize];
        record = parents[record as usize];
    }
    record
}

/// The records that some edges connect. All numbers are places in `records`.
struct Component<'a> {
    linkage: &'a Linkage<'a>,
    apart: &'a Apart<'a>,
    records: Vec<u32>,
    parents: Vec<u32>,
    members: Vec<SmallVec<[u32; 4]>>,
    sources: Vec<u64>,
    /// The odds by which each record first joined another.
    joined_by: Vec<f64>,
    probability: Vec<f64>,
    merges: Vec<Merge>,
}

impl<'a> Component<'a> {
    fn new(edges: &[Edge], linkage: &'a Linkage, apart: &'a Apart) -> Component<'a> {
        let mut records: Vec<u32> = edges.iter().flat_map(|edge| [edge.pair.0, edge.pair.1]).collect();
        records.sort_unstable();
        records.dedup();
        let places = 0..records.len() as u32;
        Component {
            linkage,
            apart,
            parents: places.clone().collect(),
            members: places.map(|place| smallvec![place]).collect(),
            sources: records.iter().map(|&record| apart.distinct.bit(record)).collect(),
            joined_by: vec![0.0; records.len()],
            probability: vec![0.0; records.len()],
            merges: Vec::new(),
            records,
        }
    }

    fn places(&self, (a, b): Pair) -> [u32; 2] {
        [a, b].map(|record| self.records.partition_point(|&other| other < record) as u32)
    }

    /// The end of the edge, the member with the most rows, and some others.
    fn witnesses(&self, cluster: u32, end: u32) -> SmallVec<[u32; 8]> {
        let members = &self.members[cluster as usize];
        let others = members.iter().step_by(members.len().div_ceil(WITNESSES)).filter(|&&member| member != end);
        std::iter::once(&end).chain(others).map(|&member| self.records[member as usize]).collect()
    }

    fn are_apart(&mut self, [small, large]: [u32; 2]) -> bool {
        let members = self.members[small as usize].iter().filter(|_| !self.apart.records.is_empty());
        let others = members.filter_map(|&member| self.apart.records.get(&self.records[member as usize]));
        let mut places = others.flatten().filter_map(|other| self.records.binary_search(other).ok());
        places.any(|place| root(&mut self.parents, place as u32) == large)
    }

    /// `edges` come best first.
    fn cluster(&mut self, edges: &[Edge], settings: &Settings) {
        let mut pending: Vec<([u32; 2], &Edge)> = edges.iter().map(|edge| (self.places(edge.pair), edge)).collect();
        let mut refused = HashMap::<([u32; 2], [usize; 2]), f64>::default();
        for hearing in 1..=HEARINGS {
            let mut reported = HashSet::default();
            pending.retain(|&(mut ends, edge)| {
                let mut roots = ends.map(|end| root(&mut self.parents, end));
                let size = |root: u32| self.members[root as usize].len();
                if (size(roots[0]), roots[0]) > (size(roots[1]), roots[1]) {
                    ends.reverse();
                    roots.reverse();
                }
                let sizes = roots.map(size);
                if roots[0] == roots[1] || self.are_apart(roots) {
                    return false;
                }
                if self.sources[roots[0] as usize] & self.sources[roots[1] as usize] != 0 && !edge.is_certain() {
                    return true;
                }
                let gain = self.apart.distinct.gain(edge.pair);
                let found = match refused.get(&(roots, sizes)) {
                    _ if edge.is_certain() => f64::INFINITY,
                    Some(&found) => found,
                    None if sizes == [1, 1] => gain * edge.odds(),
                    None => gain * self.linkage.odds([0, 1].map(|at| self.witnesses(roots[at], ends[at])), sizes[0]),
                };
                let chance = probability(found).min(Reservation::ceiling(edge.reservation));
                let accepted = edge.is_certain() || chance >= settings.threshold;
                if accepted {
                    self.join(roots, found);
                } else {
                    refused.insert((roots, sizes), found);
                }
                if accepted || hearing == HEARINGS && chance >= settings.doubtful && reported.insert(roots) {
                    self.merges.push(Merge {
                        pair: edge.pair,
                        probability: chance as f32,
                        accepted,
                        reservation: edge.reservation,
                    });
                }
                !accepted
            });
        }
        // A record that suits another cluster as well as its own is doubtful in both.
        for (ends, edge) in pending {
            if root(&mut self.parents, ends[0]) != root(&mut self.parents, ends[1]) {
                let rival = self.apart.distinct.gain(edge.pair) * edge.odds();
                for end in ends.map(|end| end as usize) {
                    self.probability[end] = self.probability[end].min(probability(self.joined_by[end] / (1.0 + rival)));
                }
            }
        }
    }

    fn join(&mut self, [small, large]: [u32; 2], odds: f64) {
        let moved = std::mem::take(&mut self.members[small as usize]);
        // A weak merge puts the smaller cluster in doubt, or both if they are as large.
        let stayed = &self.members[large as usize];
        let are_both_in_doubt = stayed.len() == 1 || stayed.len() == moved.len() && odds < FIRM_ODDS;
        let as_many = stayed.iter().take(if are_both_in_doubt { stayed.len() } else { 0 });
        for member in moved.iter().chain(as_many).map(|&member| member as usize) {
            if self.joined_by[member] == 0.0 {
                self.joined_by[member] = odds;
                self.probability[member] = 1.0;
            }
            self.probability[member] = self.probability[member].min(probability(odds));
        }
        let members = &mut self.members[large as usize];
        let first_moved = members.len();
        members.extend(moved);
        let rows = |member: u32| self.linkage.rows(self.records[member as usize]);
        if rows(members[first_moved]) > rows(members[0]) {
            members.swap(0, first_moved);
        }
        self.sources[large as usize] |= self.sources[small as usize];
        self.parents[small as usize] = large;
    }

    /// Each record with its cluster's root. It may be sure only if one of its edges within the cluster may.
    fn memberships(&mut self, edges: &[Edge]) -> Vec<(u32, u32, Membership)> {
        let mut reservations = vec![Some(Reservation::LittleInCommon); self.records.len()];
        for edge in edges {
            let ends = self.places(edge.pair);
            if root(&mut self.parents, ends[0]) == root(&mut self.parents, ends[1]) {
                let reservation = edge.reservation.filter(|_| edge.ground != Ground::Decision);
                ends.into_iter()
                    .for_each(|end| reservations[end as usize] = reservations[end as usize].min(reservation));
            }
        }
        let membership = |(place, reservation): (usize, Option<Reservation>)| {
            let probability = self.probability[place].min(Reservation::ceiling(reservation)) as f32;
            let root = root(&mut self.parents, place as u32);
            let reservation = reservation.filter(|_| probability > 0.0);
            (self.records[place], self.records[root as usize], Membership { probability, reservation })
        };
        reservations.into_iter().enumerate().map(membership).collect()
    }
}

pub fn clusters(scored: &Scored, apart: &Apart, settings: &Settings) -> Clusters {
    let mut parents: Vec<u32> = scored.records.all().collect();
    for edge in &scored.edges {
        let [a, b] = [edge.pair.0, edge.pair.1].map(|end| root(&mut parents, end));
        parents[a.max(b) as usize] = a.min(b);
    }
    let mut edges: Vec<(u32, Edge)> =
        scored.edges.iter().map(|edge| (root(&mut parents, edge.pair.0), *edge)).collect();
    edges.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| a.1.firmness(&b.1).then(a.1.pair.cmp(&b.1.pair))));
    let mut tasks: Vec<&[(u32, Edge)]> = Vec::new();
    let mut rest = &edges[..];
    while let Some((last, _)) = rest.get(EDGES_PER_TASK - 1).or(rest.last()) {
        let task;
        (task, rest) = rest.split_at(rest.partition_point(|(component, _)| component <= last));
        tasks.push(task);
    }
    let linkage = Linkage::new(scored);
    let cluster = |edges: &[(u32, Edge)]| {
        let edges: Vec<Edge> = edges.iter().map(|(_, edge)| *edge).collect();
        let mut component = Component::new(&edges, &linkage, apart);
        component.cluster(&edges, settings);
        (component.memberships(&edges), component.merges)
    };
    let mut clusters = Clusters {
        root_of: scored.records.all().collect(),
        membership: vec![Membership::default(); parents.len()],
        merges: Vec::new(),
    };
    for (memberships, merges) in tasks.into_par_iter().map(cluster).collect::<Vec<_>>() {
        for (record, root, membership) in memberships {
            clusters.root_of[record as usize] = root;
            clusters.membership[record as usize] = membership;
        }
        clusters.merges.extend(merges);
    }
    clusters
}
