//! Why two rows came out as they did: the rule, threshold, rival or cluster that joined them or kept them apart.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::error::Result;
use crate::link::candidates::Pair;
use crate::link::job::{Job, Scored};
use crate::link::model::probability;
use crate::link::resolve::groups::Groups;
use crate::link::resolve::overrule::holds;
use crate::link::resolve::{Edge, Ground, Matches, Resolution};
use crate::link::rules::Ruling;

const MOST_RIVALS: usize = 5;

/// Two rows, and the probability that they are one thing.
pub struct Link {
    pub rows: Pair,
    pub probability: f64,
    /// The rows in its cluster, if it holds one together.
    pub cluster_size: Option<usize>,
}

fn edge(scored: &Scored, records: Pair) -> Option<&Edge> {
    scored.edges.binary_search_by_key(&records, |edge| edge.pair).ok().map(|at| &scored.edges[at])
}

pub fn was_candidate(scored: &Scored, rows: Pair) -> bool {
    let records = scored.records_of(rows);
    records.0 == records.1 || scored.candidates.binary_search(&records).is_ok() || edge(scored, records).is_some()
}

/// In a sentence.
pub fn because(job: &Job, scored: &Scored, resolution: &Resolution, rows: Pair) -> Result<String> {
    let records = scored.records_of(rows);
    let is_accepted = resolution.accepts(rows);
    let edge = edge(scored, records);
    let chance = probability(scored.scorer.odds_of(&scored.compare(records)));
    let threshold = job.settings.threshold;
    let is_removal =
        |it: &Ruling| [rows, (rows.1, rows.0)].iter().any(|(a, b)| it.left.contains(a) && it.right.contains(b));
    let words = match (scored.constraints.verdict(records), is_accepted) {
        (Some(true), true) => "People decided that they are the same, directly or by way of other rows.",
        (Some(false), _) => "People decided that they are not the same, directly or by way of other rows.",
        (_, false) if job.rules.removals.iter().any(is_removal) => "Someone removed one of them from their cluster.",
        (_, true) if edge.is_some_and(|edge| edge.ground == Ground::ExactRule) => {
            "They agree on the columns of an exact rule."
        }
        (_, true) if edge.is_some_and(|edge| edge.ground == Ground::Stored) => {
            "They were in one cluster of an earlier run."
        }
        (_, true) if records.0 == records.1 => "They are identical in every field that is compared.",
        (_, true) if resolution.groups.is_some() && path(scored, resolution, rows).len() > 1 => {
            "Other rows of their cluster link them."
        }
        (_, true) => {
            let reservation =
                resolution.hits_of(rows.0).iter().find(|hit| hit.right == rows.1).map(|hit| hit.reservation);
            let reservation = reservation.unwrap_or(edge.and_then(|edge| edge.reservation));
            let but =
                reservation.map(|reservation| format!(" The match is {}.", reservation.words())).unwrap_or_default();
            return Ok(format!("Their probability reaches the threshold of {threshold}.{but}"));
        }
        _ if holds(job.rules.veto, scored, &[records])?[0] => "A veto rules the pair out.",
        _ if chance < threshold && edge.is_none_or(|edge| !edge.is_certain()) => {
            return Ok(format!("The evidence leaves them below the threshold of {threshold}."));
        }
        _ if !was_candidate(scored, rows) => {
            "The evidence would match them, but no search or blocking key brought them together. `block` can."
        }
        _ => match &resolution.groups {
            Some(groups) => why_clusters_stay_apart(job, scored, groups, rows),
            None if resolution.hits_of(rows.0).iter().any(|hit| hit.accepted) => {
                "The left row has a better match, and may have only one."
            }
            None if job.settings.matches == Matches::OneToOne => {
                "Another left row has the better claim, or rivals share the probability."
            }
            None => "Rivals of either row share the probability, which leaves this pair below the threshold.",
        },
    };
    Ok(words.to_owned())
}

fn why_clusters_stay_apart(job: &Job, scored: &Scored, groups: &Groups, (a, b): Pair) -> &'static str {
    let cluster_of = |row: u32| groups.first_of[row as usize];
    let members =
        |row: u32| (0..groups.first_of.len() as u32).filter(move |&member| cluster_of(member) == cluster_of(row));
    let has_source = |row: u32, source: usize| members(row).any(|member| job.left.source_of(member) == source);
    let is_between = |(x, y): Pair| {
        [(x, y), (y, x)].iter().any(|&(x, y)| (cluster_of(x), cluster_of(y)) == (cluster_of(a), cluster_of(b)))
    };
    if groups.distinct_sources.iter().any(|&source| has_source(a, source) && has_source(b, source)) {
        "Each of their clusters has a row of one source, which is free of duplicates."
    } else if scored.constraints.parted().any(|records| is_between(scored.rows_of(records))) {
        "People decided that other rows of their two clusters are not the same."
    } else if job.rules.veto.is_some() {
        "The other rows of their two clusters speak against joining them, by their evidence or by a veto."
    } else {
        "The other rows of their two clusters speak against joining them."
    }
}

/// The likeliest other pairs of either row, each with its probability by the evidence alone.
pub fn rivals(scored: &Scored, rows: Pair) -> Vec<Link> {
    let (a, b) = scored.records_of(rows);
    let is_a_rival =
        |edge: &&Edge| edge.pair != (a, b) && [edge.pair.0, edge.pair.1].iter().any(|end| [a, b].contains(end));
    let mut rivals: Vec<&Edge> = scored.edges.iter().filter(is_a_rival).collect();
    rivals.sort_by(|a, b| a.firmness(b));
    let link = |edge: &Edge| {
        let probability = if edge.is_certain() { 1.0 } else { probability(edge.odds()) };
        Link { rows: scored.rows_of(edge.pair), probability, cluster_size: None }
    };
    rivals.into_iter().take(MOST_RIVALS).map(link).collect()
}

/// The merges that lead from one row of a cluster to another.
pub fn path(scored: &Scored, resolution: &Resolution, rows: Pair) -> Vec<Link> {
    let Some(groups) = resolution.groups.as_ref().filter(|_| resolution.accepts(rows)) else { return Vec::new() };
    let (from, to) = scored.rows_of(scored.records_of(rows));
    let mut neighbours: HashMap<u32, Vec<(u32, f32)>> = HashMap::default();
    for merge in groups.merges.iter().filter(|merge| merge.accepted && resolution.accepts((merge.pair.0, from))) {
        neighbours.entry(merge.pair.0).or_default().push((merge.pair.1, merge.probability));
        neighbours.entry(merge.pair.1).or_default().push((merge.pair.0, merge.probability));
    }
    let mut came_from: HashMap<u32, (u32, f32)> = HashMap::default();
    let mut pending = VecDeque::from([from]);
    while let Some(row) = pending.pop_front() {
        for (next, probability) in neighbours.remove(&row).into_iter().flatten().filter(|(next, _)| *next != from) {
            came_from.entry(next).or_insert_with(|| (row, probability));
            pending.push_back(next);
        }
    }
    let step = |row: u32| {
        came_from.get(&row).map(|&(before, probability)| Link {
            rows: (row, before),
            probability: probability.into(),
            cluster_size: None,
        })
    };
    std::iter::successors(step(to), |link| step(link.rows.1)).collect()
}

/// The accepted links with the least probability. In a cluster, each is all that holds two of its parts together.
pub fn weakest(resolution: &Resolution, count: usize) -> Vec<Link> {
    let hits = resolution.hits.iter().filter(|hit| hit.accepted).map(|hit| ((hit.left, hit.right), hit.probability));
    let merges = resolution.groups.iter().flat_map(|groups| &groups.merges).filter(|merge| merge.accepted);
    let mut links: Vec<(Pair, f32)> = hits.chain(merges.map(|merge| (merge.pair, merge.probability))).collect();
    links.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut sizes: HashMap<u32, usize> = HashMap::default();
    resolution
        .groups
        .iter()
        .flat_map(|groups| &groups.first_of)
        .filter(|_| count > 0)
        .for_each(|&first| *sizes.entry(first).or_default() += 1);
    let size = |row: u32| resolution.groups.as_ref().map(|groups| sizes[&groups.first_of[row as usize]]);
    links
        .into_iter()
        .take(count)
        .map(|(rows, probability)| Link { rows, probability: probability.into(), cluster_size: size(rows.0) })
        .collect()
}
