//! The columns that `link` adds, wherever its candidates came from.

use super::names::RowNames;
use super::options::Options;
use super::summary::MatchSummary;
use super::tables::shown;
use crate::link::explain;
use crate::link::job::Scored;
use crate::link::resolve::hits::{Hit, status};
use crate::link::resolve::{Ground, Matches, Settings};
use crate::state::decisions::HIT;
use crate::table::{Batch, Column, ColumnBuilder, Name, Schema, Value};

pub const MATCH: [&str; 3] = ["match_probability", "match_status", "match_reason"];
pub const CANDIDATE: [&str; 3] = ["candidate_id", "candidate_probability", "candidate_reason"];
/// Stands for no row, and gives nulls.
pub const NO_ROW: u32 = u32::MAX;

pub fn added(right: &Schema, options: &Options) -> impl Iterator<Item = Name> {
    let of_hit = right.names().map(|name| options.prefixed(&format!("{HIT}{name}")));
    of_hit.chain(MATCH.iter().chain(&CANDIDATE).map(|name| options.prefixed(name)))
}

pub fn schema(left: &Schema, right: &Schema, options: &Options) -> Schema {
    left.with(added(right, options)).with_open(left.is_open() || right.is_open())
}

/// The hits of each row in turn, from the one numbered `first`.
pub fn hits_by_row(hits: &[Hit], first: usize, rows: usize) -> impl Iterator<Item = &[Hit]> {
    let mut rest = &hits[hits.partition_point(|hit| (hit.left as usize) < first)..];
    (first..first + rows).map(move |row| {
        let own;
        (own, rest) = rest.split_at(rest.iter().take_while(|hit| hit.left as usize == row).count());
        own
    })
}

/// Counts the rows and their hits, and gives the number of rows that further hits add.
pub fn tally(summary: &mut MatchSummary, hits: &[Hit], rows: usize, settings: &Settings) -> usize {
    hits.iter().for_each(|hit| summary.count_pair(hit.probability, hit.accepted));
    let count = |hits: &[Hit]| {
        summary.count_row(status(hits, settings));
        hits.iter().filter(|hit| hit.accepted).count().saturating_sub(1)
    };
    hits_by_row(hits, 0, rows).map(count).sum()
}

pub struct Linked<'a> {
    pub hits: &'a [Hit],
    /// None if nothing was compared.
    pub scored: Option<&'a Scored>,
    pub right: &'a RowNames,
    pub options: &'a Options,
}

impl Linked<'_> {
    fn push_reason(&self, hit: Option<&Hit>, reasons: &mut ColumnBuilder) {
        let Some((hit, scored)) = hit.zip(self.scored) else { return reasons.push_null() };
        let matches = self.options.rules.settings.matches;
        reasons.push_with(|out| {
            out.push_str(match hit.ground {
                Ground::Decision => "decided by a person; ",
                Ground::ExactRule => "by an exact rule; ",
                _ => "",
            });
            let reservation = hit.reservation.filter(|_| hit.accepted);
            explain::reason(scored.model(), &scored.compare_rows((hit.left, hit.right)), reservation, out);
            let rivals = if matches == Matches::OneToOne { scored.left.copies(hit.left) } else { 0 };
            let ties = rivals + if matches == Matches::Many { 0 } else { scored.right.copies(hit.right) };
            out.extend((ties > 0).then(|| format!("; tied with identical rows: {ties}")));
        });
    }

    /// The rows of `batch`, which start at `first`, each with its accepted hits or else its best candidate.
    pub fn write(&self, batch: Batch, first: usize) -> Batch {
        let settings = &self.options.rules.settings;
        let [mut lefts, mut rights, mut candidates] = [(); 3].map(|()| Vec::with_capacity(batch.len()));
        let mut builders = [(); 5].map(|()| ColumnBuilder::with_capacity(batch.len()));
        let [probabilities, statuses, reasons, candidate_probabilities, candidate_reasons] = &mut builders;
        let probability = |hit: Option<&Hit>| hit.map_or(Value::Null, |hit| shown(hit.probability));
        for (row, hits) in (0..).zip(hits_by_row(self.hits, first, batch.len())) {
            let accepted = hits.iter().filter(|hit| hit.accepted).count();
            let candidate = hits.first().filter(|_| accepted == 0);
            for hit in (0..accepted.max(1)).map(|at| hits.get(at).filter(|hit| hit.accepted)) {
                let own = hit.filter(|_| settings.matches == Matches::Many).map(|hit| hit.status(settings));
                lefts.push(row);
                rights.push(hit.map_or(NO_ROW, |hit| hit.right));
                probabilities.push(probability(hit));
                statuses.push_str(own.unwrap_or_else(|| status(hits, settings)).name());
                self.push_reason(hit, reasons);
                candidates.push(candidate.map_or(NO_ROW, |hit| hit.right));
                candidate_probabilities.push(probability(candidate));
                self.push_reason(candidate, candidate_reasons);
            }
        }
        let of_hits = self.right.rows.take(&rights);
        let mut columns: Vec<Column> = of_hits.columns().map(|(_, column)| column.clone()).collect();
        columns.extend(builders.map(ColumnBuilder::finish));
        columns.insert(columns.len() - 2, self.right.names(&candidates));
        let batch = if lefts.len() == batch.len() { batch } else { batch.take(&lefts) };
        batch.with_columns(added(&of_hits.schema(), self.options).zip(columns))
    }
}
