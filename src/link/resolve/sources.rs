//! Which of several sources are free of duplicates, and what follows from that.

use super::Edge;
use crate::link::candidates::Pair;
use crate::link::job::{Job, Scored};
use crate::link::model::probability;

/// A source is free of duplicates if this many of its rows match another source for each that matches its own.
const ACROSS_PER_WITHIN: usize = 100;
const FEWEST_ACROSS: usize = 30;
/// However many rows of a source have a match in another, this share is taken to have none.
const LEAST_UNMATCHED: f64 = 0.1;

/// The sources of which a cluster holds one row at most.
#[derive(Clone, Default)]
pub struct Distinct {
    pub sources: Vec<usize>,
    /// For each record. Empty if no source is distinct.
    source_of: Vec<u8>,
    /// For each two sources, the factor by which their being distinct raises the odds of a match.
    gains: Vec<Vec<f64>>,
}

impl Distinct {
    /// Those that were declared so, and those that the sure pairs show to be.
    pub fn find(job: &Job, scored: &Scored) -> Distinct {
        let count = job.left.source_names().len();
        if count < 2 {
            return Distinct::default();
        }
        let source = |record: u32| job.left.source_of(scored.left.first_row(record)) as u8;
        let mut distinct = Distinct { source_of: scored.records.all().map(source).collect(), ..Distinct::default() };
        if let Some(Distinct { sources, gains, .. }) = &job.earlier.distinct {
            return Distinct { sources: sources.clone(), gains: gains.clone(), ..distinct };
        }
        let is_sure = |edge: &&Edge| edge.reservation.is_none() && probability(edge.odds()) >= job.settings.sure;
        let repeats = scored.left.repeats.iter().map(|&record| (record, record));
        let sure = distinct.count(count, scored.edges.iter().filter(is_sure).map(|edge| edge.pair).chain(repeats));
        let is_shown = |source: usize| {
            let within = sure[source][source];
            sure[source].iter().sum::<usize>() - within >= FEWEST_ACROSS.max(ACROSS_PER_WITHIN * within)
        };
        distinct.sources = (0..count).filter(|at| job.rules.distinct_sources.contains(at) || is_shown(*at)).collect();
        distinct.gains = distinct.gains(count, scored);
        distinct
    }

    /// For each two sources, how many of the pairs are between them. One within a source counts for both its rows.
    fn count(&self, sources: usize, pairs: impl Iterator<Item = Pair>) -> Vec<Vec<usize>> {
        let mut counts = vec![vec![0; sources]; sources];
        for [a, b] in pairs.map(|pair| self.sources_of(pair)) {
            counts[a][b] += 1;
            counts[b][a] += 1;
        }
        counts
    }

    /// A row with no match in a distinct source can only have one among that source's unmatched rows. So the prior odds
    /// are the number of matches over the number of pairs of unmatched rows.
    fn gains(&self, sources: usize, scored: &Scored) -> Vec<Vec<f64>> {
        let matches = self.count(sources, scored.edges.iter().filter(|edge| edge.weight > 0.0).map(|edge| edge.pair));
        let mut sizes = vec![0.0; sources];
        self.source_of.iter().for_each(|&source| sizes[usize::from(source)] += 1.0);
        // These records may be a share of the tables, which have that many times more matches and rows.
        let share = (self.source_of.len() as f64 / scored.records.population as f64).min(1.0);
        let gain = |a: usize, b: usize| {
            let matched = matches[a][b] as f64;
            let unmatched = |source: usize| f64::max(sizes[source] - matched, LEAST_UNMATCHED * sizes[source]).max(1.0);
            let are_distinct = self.sources.contains(&a) && self.sources.contains(&b) && matches[a][b] >= FEWEST_ACROSS;
            if are_distinct { share * matched / (unmatched(a) * unmatched(b)) / scored.scorer.prior() } else { 1.0 }
        };
        (0..sources).map(|a| (0..sources).map(|b| gain(a, b)).collect()).collect()
    }

    fn sources_of(&self, (a, b): Pair) -> [usize; 2] {
        [a, b].map(|record| self.source_of[record as usize].into())
    }

    /// A bit for the record's source, if that is distinct.
    pub fn bit(&self, record: u32) -> u64 {
        let source = self.source_of.get(record as usize).filter(|source| self.sources.contains(&usize::from(**source)));
        source.map_or(0, |source| 1 << source)
    }

    pub fn gain(&self, pair: Pair) -> f64 {
        if self.sources.is_empty() {
            return 1.0;
        }
        let [a, b] = self.sources_of(pair);
        self.gains[a][b]
    }
}
