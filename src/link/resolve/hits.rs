//! From scored pairs to each left row's hits.

use foldhash::HashMap;
use rayon::prelude::*;

use super::assignment::assign;
use super::contest::Contest;
use super::{Edge, Ground, Matches, Reservation, Settings, Status};
use crate::error::{Error, Result};
use crate::link::encode::Encoded;
use crate::link::job::Scored;
use crate::link::model::probability;

pub const MOST_HITS: usize = 100_000_000;
/// A table is this many times less likely to repeat a record than to have it at all.
const REPEATING: f64 = 16.0;
/// A candidate with less probability is not asked whether it repeats the best one.
const NEGLIGIBLE: f64 = 1e-4;
/// Among texts, a sure hit is this many hundredths more alike than any rival.
const LEAST_MARGIN: u8 = 5;
/// Past this many identical right rows, each left row is offered only its own.
const MOST_COPIES_OFFERED: usize = 8;

/// A left row and a candidate for it.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub left: u32,
    pub right: u32,
    pub probability: f32,
    pub accepted: bool,
    pub ground: Ground,
    pub reservation: Option<Reservation>,
}

impl Hit {
    pub fn status(&self, settings: &Settings) -> Status {
        let status = settings.status(self.probability, self.accepted && self.reservation.is_none());
        if self.accepted && status == Status::None { Status::Doubtful } else { status }
    }
}

pub fn too_many() -> Error {
    Error::new(format!("there are more than {MOST_HITS} matching pairs")).hint("de-duplicate the tables first")
}

/// Whether rows are texts that must outdo their rivals in likeness.
fn is_of_texts(scored: &Scored, settings: &Settings) -> bool {
    scored.model().spec().as_a_whole().is_some() && settings.matches != Matches::Many
}

pub fn contest(scored: &Scored, settings: &Settings) -> Contest {
    let mut contest = match settings.matches {
        Matches::Best => Contest::new(&scored.edges, scored.right.records.len(), settings.sharing),
        Matches::OneToOne => Contest::new(&scored.edges, scored.right.records.len(), Some(0.0)),
        Matches::Many => Contest::none(&scored.edges),
    };
    if is_of_texts(scored, settings) {
        contest.weigh_leads(&scored.edges);
    }
    contest
}

/// One left record's candidate.
#[derive(Clone, Copy)]
struct Ranked {
    edge: Edge,
    /// Its odds, and then its probability.
    chance: f64,
    rival_likeness: u8,
}

/// Turns the odds of rivals into probabilities, the best first. A candidate that is the best one listed again adds to
/// it, rather than splitting the odds.
fn share_out(ranked: &mut [Ranked], odds_of_none: f64, scored: &Scored, matches: Matches) {
    ranked.sort_by(|a, b| b.chance.total_cmp(&a.chance).then(a.edge.pair.cmp(&b.edge.pair)));
    let total = odds_of_none + ranked.iter().map(|it| it.chance).sum::<f64>();
    ranked.iter_mut().for_each(|it| it.chance /= total);
    let [best, others @ ..] = ranked else { return };
    let record = |it: &Ranked| scored.records.get(it.edge.pair.1);
    let repeats = |other: &Ranked| probability(scored.scorer.odds(record(best), record(other)) / REPEATING);
    let is_close =
        |other: &Ranked| other.chance > NEGLIGIBLE || other.edge.likeness + LEAST_MARGIN > best.edge.likeness;
    let repeated: Vec<f64> = others.iter().map(|other| if is_close(other) { repeats(other) } else { 0.0 }).collect();
    for (other, repeated) in others.iter_mut().zip(&repeated) {
        best.chance += other.chance * repeated;
        other.chance *= 1.0 - repeated;
        // Texts of one product line pass for repeats, so only a row that is no less alike is let off as a rival.
        if *repeated < 0.5 || other.edge.likeness != best.edge.likeness {
            best.rival_likeness = best.rival_likeness.max(other.edge.likeness);
        }
    }
    // Another left row may need the repeat.
    for (other, repeated) in others.iter_mut().zip(repeated).filter(|_| matches == Matches::OneToOne) {
        other.chance += repeated * best.chance;
    }
}

/// Of one left record's candidates, those that matter, the best first.
fn rank(mut ranked: Vec<Ranked>, is_of_texts: bool, scored: &Scored, settings: &Settings) -> Vec<Hit> {
    let firmest = ranked.iter().map(|it| it.edge.ground).max().unwrap_or(Ground::Evidence);
    match (settings.matches, firmest) {
        (Matches::Many, _) => {
            ranked
                .iter_mut()
                .for_each(|it| it.chance = if it.edge.is_certain() { 1.0 } else { probability(it.chance) });
        }
        (_, Ground::Decision) | (Matches::OneToOne, Ground::ExactRule) => {
            ranked.retain(|it| it.edge.ground == firmest);
            ranked.sort_by(|a, b| a.edge.firmness(&b.edge));
            ranked.iter_mut().for_each(|it| it.chance = 1.0);
        }
        // The rule says that one of its rows is the match, and the evidence says which.
        (_, Ground::ExactRule) => {
            ranked.retain(|it| it.edge.ground == firmest);
            ranked.iter_mut().for_each(|it| it.chance = it.edge.odds());
            share_out(&mut ranked, 0.0, scored, settings.matches);
        }
        _ => share_out(&mut ranked, 1.0, scored, settings.matches),
    }
    let hit = |Ranked { edge, chance, rival_likeness }: Ranked| {
        let has_a_rival = is_of_texts && !edge.is_certain() && rival_likeness + LEAST_MARGIN > edge.likeness;
        let reservation = edge.reservation.or(has_a_rival.then_some(Reservation::Rival));
        let probability = chance.min(Reservation::ceiling(reservation));
        let accepted = probability >= settings.threshold || edge.is_certain();
        Hit {
            left: edge.pair.0,
            right: edge.pair.1,
            probability: probability as f32,
            accepted,
            ground: edge.ground,
            reservation,
        }
    };
    ranked.sort_by(|a, b| b.chance.total_cmp(&a.chance));
    let mut hits: Vec<Hit> = ranked.into_iter().map(hit).collect();
    if settings.matches == Matches::Best {
        hits.iter_mut().skip(1).for_each(|hit| hit.accepted = false);
        hits.truncate(if firmest == Ground::Decision { 1 } else { hits.len() });
    }
    hits.retain(|hit| hit.accepted || f64::from(hit.probability) >= settings.doubtful);
    hits
}

/// The accepted and the doubtful hits, by left row and then the accepted and the best first.
pub fn hits(scored: &Scored, settings: &Settings) -> Result<Vec<Hit>> {
    let Contest { odds, rival_likeness, .. } = contest(scored, settings);
    let candidate = |(at, &edge): (usize, &Edge)| Ranked { edge, chance: odds[at], rival_likeness: rival_likeness[at] };
    let candidates: Vec<Ranked> = scored.edges.iter().enumerate().map(candidate).collect();
    let is_of_texts = is_of_texts(scored, settings);
    let by_record = candidates.par_chunk_by(|a, b| a.edge.pair.0 == b.edge.pair.0);
    let of_records: Vec<Hit> =
        by_record.flat_map_iter(|rivals| rank(rivals.to_vec(), is_of_texts, scored, settings)).collect();
    let hits = spread_over_rows(&of_records, &scored.left, &scored.right, settings)?;
    Ok(if settings.matches == Matches::OneToOne { one_to_one(hits) } else { hits })
}

/// Keeps accepted the pairs of the assignment with the greatest total probability.
fn one_to_one(mut hits: Vec<Hit>) -> Vec<Hit> {
    /// Gains are whole millionths of probability. Each firmer ground is worth more than all that evidence can give.
    const WHOLE: f64 = 1e6;
    let offered: Vec<usize> = (0..hits.len()).filter(|&at| std::mem::take(&mut hits[at].accepted)).collect();
    let gain = |hit: &Hit| 1 + ((f64::from(hit.probability) + 10.0 * f64::from(hit.ground as u8)) * WHOLE) as i64;
    let offers: Vec<_> = offered.iter().map(|&at| (hits[at].left, hits[at].right, gain(&hits[at]))).collect();
    assign(&offers).into_iter().for_each(|at| hits[offered[at]].accepted = true);
    hits.sort_by_key(|hit| (hit.left, !hit.accepted));
    // Copies of a row's own hit are no cause for doubt.
    let matters = |hit: &Hit, first: &Hit| hit.accepted || !first.accepted || hit.probability < first.probability;
    let by_row = hits.chunk_by(|a, b| a.left == b.left);
    by_row.flat_map(|hits| hits.iter().filter(|hit| matters(hit, &hits[0]))).copied().collect()
}

/// The rows of each record that has several.
fn copies(table: &Encoded) -> HashMap<u32, Vec<u32>> {
    let mut copies: HashMap<u32, Vec<u32>> = table.repeats.iter().map(|&record| (record, Vec::new())).collect();
    for (row, record) in table.record_of.iter().enumerate().filter(|_| !table.repeats.is_empty()) {
        copies.entry(*record).and_modify(|rows| rows.push(row as u32));
    }
    copies
}

fn spread_over_rows(of_records: &[Hit], left: &Encoded, right: &Encoded, settings: &Settings) -> Result<Vec<Hit>> {
    let [left_copies, right_copies] = [left, right].map(copies);
    let mut hits = Vec::new();
    let mut offered = HashMap::<u32, usize>::default();
    for hit in of_records {
        let firsts = [left.first_row(hit.left), right.first_row(hit.right)];
        let lefts = left_copies.get(&hit.left).map_or(&firsts[..1], Vec::as_slice);
        let rights = right_copies.get(&hit.right).map_or(&firsts[1..], Vec::as_slice);
        if hits.len() + lefts.len() * rights.len() > MOST_HITS && settings.matches == Matches::Many {
            return Err(too_many());
        }
        for &row in lefts {
            let chosen = match settings.matches {
                Matches::Many if hit.accepted => rights,
                Matches::OneToOne if rights.len() > MOST_COPIES_OFFERED => {
                    let next = offered.entry(hit.right).and_modify(|next| *next += 1).or_default();
                    &rights[*next % rights.len()..][..1]
                }
                Matches::OneToOne => rights,
                _ => &rights[..1],
            };
            hits.extend(chosen.iter().map(|&right| Hit { left: row, right, ..*hit }));
        }
    }
    hits.par_sort_by_key(|hit| hit.left);
    Ok(hits)
}

/// The status of a left row, given its hits.
pub fn status(hits: &[Hit], settings: &Settings) -> Status {
    match hits {
        [] => Status::None,
        _ if hits.iter().all(|hit| hit.status(settings) == Status::Sure) => Status::Sure,
        _ => Status::Doubtful,
    }
}
