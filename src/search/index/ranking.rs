//! Counting the matches of one query, and keeping the best.

use super::matcher::Matcher;
use super::part::{Part, Place};
use super::tally::{Counters, Tally};
use crate::error::Result;

/// Scoring this many candidates in each part costs about what expanding a fuzzy word does.
const FEW_CANDIDATES: u64 = 256;

/// Scoring a candidate costs about what tallying this many rows does.
const TALLIES_PER_SCORE: u64 = 10;

#[derive(Default)]
pub struct Ranking {
    pub total: u64,
    /// By falling score, and then in the order of the rows.
    pub best: Vec<(f32, Place)>,
    wanted: usize,
}

/// Reused from query to query.
#[derive(Default)]
pub struct Buffers {
    rows: Vec<u32>,
    counters: Counters,
    ceilings: Vec<(f32, u32)>,
}

impl Ranking {
    pub fn of(
        matcher: &Matcher,
        parts: &[Part],
        wanted: usize,
        min_score: f32,
        buffers: &mut Buffers,
    ) -> Result<Ranking> {
        let mut ranking = Ranking { wanted, ..Ranking::default() };
        let (few, all) = (FEW_CANDIDATES * parts.len() as u64, parts.iter().map(Part::rows).sum::<usize>() as u64);
        let mut candidates = matcher.candidates(false);
        if candidates.count > few {
            candidates = matcher.candidates(true);
        }
        let tally = (candidates.count > few && min_score <= 0.0).then(|| Tally::of(matcher)).flatten();
        let tally = tally.filter(|tally| tally.length() / TALLIES_PER_SCORE < candidates.count.min(all));
        for (part, rows) in (0..).zip(parts.iter().map(Part::rows)) {
            if let Some(tally) = &tally {
                buffers.ceilings.clear();
                tally.matches(part, rows, &mut buffers.counters, &mut buffers.ceilings)?;
                ranking.add_promising(matcher, part, &buffers.ceilings);
                continue;
            }
            buffers.rows.clear();
            if candidates.count > all / 2 {
                buffers.rows.extend(0..rows as u32);
            } else {
                candidates.gather(part, &mut buffers.rows)?;
            }
            for place in buffers.rows.iter().map(|row| Place { part, row: *row }) {
                if let Some(score) = matcher.score(place).filter(|score| *score >= min_score) {
                    ranking.total += 1;
                    ranking.offer(score, place);
                }
            }
        }
        Ok(ranking)
    }

    /// Every row matches. Those with the highest ceilings go first, so that they rule out most of the others.
    fn add_promising(&mut self, matcher: &Matcher, part: u32, ceilings: &[(f32, u32)]) {
        self.total += ceilings.len() as u64;
        let highest = ceilings.iter().map(|(ceiling, _)| *ceiling).fold(0.0, f32::max);
        for is_high in [true, false] {
            for &(ceiling, row) in ceilings.iter().filter(|(ceiling, _)| (*ceiling >= 0.8 * highest) == is_high) {
                let place = Place { part, row };
                if self.admits(ceiling, place) {
                    matcher.score(place).into_iter().for_each(|score| self.offer(score, place));
                }
            }
        }
    }

    fn admits(&self, score: f32, place: Place) -> bool {
        self.best.len() < self.wanted || self.best.last().is_some_and(|worst| outranks((score, place), *worst))
    }

    fn offer(&mut self, score: f32, place: Place) {
        if self.admits(score, place) {
            self.best.insert(self.best.partition_point(|better| outranks(*better, (score, place))), (score, place));
            self.best.truncate(self.wanted);
        }
    }
}

fn outranks(a: (f32, Place), b: (f32, Place)) -> bool {
    a.0 > b.0 || a.0 == b.0 && a.1 < b.1
}
