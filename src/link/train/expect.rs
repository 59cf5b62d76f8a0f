//! The expectation step: how many pairs of each class reach each level, by a model's own probabilities.

use std::ops::Range;

use rayon::prelude::*;
use smallvec::SmallVec;

use crate::link::candidates::Pair;
use crate::link::level::{LEVELS, Level, Outcome};
use crate::link::model::Scorer;

/// Pairs are counted in shares of this size, added in order, so that the sums are the same on any number of threads.
const SHARE: usize = 8000;
/// A class that is less likely than this for a pair is not counted.
const NEGLIGIBLE: f64 = 1e-4;
/// A pair that is at best a look-alike with these odds is not kept.
const UNLIKELY: f64 = 0.02;

/// Compared pairs, those of one probe together.
pub struct Compared {
    pub pairs: Vec<Pair>,
    pub outcomes: Vec<Outcome>,
    pub probes: usize,
    /// How many pairs the probes are part of, compared or not.
    pub all_pairs: f64,
    /// A probe has one match at most, so its candidates compete.
    pub exclusive: bool,
}

pub type ByLevel = [f64; LEVELS];

/// Expected numbers of pairs.
#[derive(Clone)]
pub struct Counts {
    /// The matches, and then each class of look-alikes.
    pub classes: Vec<f64>,
    /// By field and context.
    pub matches: Vec<Vec<ByLevel>>,
    pub unrelated: Vec<Vec<ByLevel>>,
    /// Those that are known to be no match. Where a row has one match at most, they are its runners-up, whose own
    /// evidence has no say in that.
    pub strangers: Vec<Vec<ByLevel>>,
    /// By class of look-alikes and field, those that reach a level for a reason. `Missing` counts all that were
    /// compared.
    pub shared: Vec<Vec<ByLevel>>,
}

impl Counts {
    fn none(scorer: &Scorer) -> Counts {
        let fields = &scorer.model.fields;
        let by_context: Vec<_> = fields.iter().map(|field| vec![[0.0; LEVELS]; field.tables().count()]).collect();
        Counts {
            classes: vec![0.0; scorer.classes()],
            matches: by_context.clone(),
            strangers: by_context.clone(),
            unrelated: by_context,
            shared: vec![vec![[0.0; LEVELS]; fields.len()]; scorer.classes() - 1],
        }
    }

    fn numbers(&mut self) -> impl Iterator<Item = &mut f64> {
        let tables =
            self.matches.iter_mut().chain(&mut self.unrelated).chain(&mut self.strangers).chain(&mut self.shared);
        self.classes.iter_mut().chain(tables.flatten().flatten())
    }

    /// Counts a pair that is in each class with the given probability.
    fn add(&mut self, scorer: &Scorer, outcomes: &[Outcome], classes: &[f64], stranger: f64) {
        let unrelated = (1.0 - classes.iter().sum::<f64>()).max(0.0);
        self.classes.iter_mut().zip(classes).for_each(|(count, share)| *count += share);
        for (field, outcome) in outcomes.iter().enumerate().filter(|(_, it)| it.level != Level::Missing) {
            let context = scorer.context(field, outcomes);
            self.matches[field][context][outcome.level as usize] += classes[0];
            self.unrelated[field][context][outcome.level as usize] += unrelated;
            self.strangers[field][context][outcome.level as usize] += stranger;
            for (class, &share) in classes.iter().enumerate().skip(1).filter(|(_, share)| **share > NEGLIGIBLE) {
                let with_a_reason = scorer.share_with_a_reason(class, field, scorer.weigh(field, outcomes));
                let shared = &mut self.shared[class - 1][field];
                shared[Level::Missing as usize] += share;
                shared[outcome.level as usize] += share * f64::from(with_a_reason);
            }
        }
    }

    /// In any context.
    pub fn matches_at(&self, field: usize, level: Level) -> f64 {
        self.matches[field].iter().map(|counts| counts[level as usize]).sum()
    }

    pub fn unrelated_at(&self, field: usize, level: Level) -> f64 {
        self.unrelated[field].iter().map(|counts| counts[level as usize]).sum()
    }
}

impl Compared {
    pub fn outcomes(&self, pair: usize) -> &[Outcome] {
        let fields = self.outcomes.len() / self.pairs.len();
        &self.outcomes[pair * fields..][..fields]
    }

    /// Shows each pair in `range` with the probability that it is a match, and a look-alike of each class, and that it
    /// is known for a stranger.
    pub fn classify(&self, scorer: &Scorer, range: Range<usize>, mut each: impl FnMut(usize, &[f64], f64)) {
        let mut start = range.start;
        let mut classes: Vec<f64> = Vec::new();
        for rivals in self.pairs[range].chunk_by(|a, b| self.exclusive && a.0 == b.0) {
            let pairs = start..start + rivals.len();
            classes.clear();
            let mut total = 1.0;
            for outcomes in pairs.clone().map(|pair| self.outcomes(pair)) {
                let weighed = scorer.weigh_all(outcomes);
                let of = |class| scorer.class_odds(class, |field| scorer.ratio(class, field, weighed[field]));
                let odds: SmallVec<[f64; 8]> = (0..scorer.classes()).map(of).collect();
                let non_matches = 1.0 + odds[1..].iter().sum::<f64>();
                let match_odds = (odds[0] / non_matches).min(scorer.most_odds(outcomes));
                total += match_odds;
                classes.push(match_odds);
                classes.extend(odds[1..].iter().map(|odds| odds / non_matches));
            }
            for (pair, classes) in pairs.clone().zip(classes.chunks_mut(scorer.classes())) {
                let matches = classes[0] / total;
                classes.iter_mut().for_each(|share| *share *= 1.0 - matches);
                classes[0] = matches;
                each(pair, classes, if self.exclusive { 1.0 - matches - 1.0 / total } else { 1.0 - matches }.max(0.0));
            }
            start = pairs.end;
        }
    }

    /// Forgets the pairs that are plainly unrelated, since they teach nothing. Bands of likeness are counted among
    /// them.
    pub fn prune(&mut self, scorer: &Scorer) {
        let matters = |pair: usize| {
            let outcomes = self.outcomes(pair);
            let weighed = scorer.weigh_all(outcomes);
            let odds = |class| scorer.class_odds(class, |field| scorer.ratio(class, field, weighed[field]));
            let is_in_a_band = outcomes.iter().any(|outcome| outcome.level.is_a_band());
            is_in_a_band || odds(0) > NEGLIGIBLE || (1..scorer.classes()).any(|class| odds(class) > UNLIKELY)
        };
        let kept: Vec<usize> =
            (0..self.pairs.len()).into_par_iter().with_min_len(1024).filter(|&pair| matters(pair)).collect();
        self.outcomes = kept.iter().flat_map(|&pair| self.outcomes(pair)).copied().collect();
        self.pairs = kept.iter().map(|&pair| self.pairs[pair]).collect();
    }

    /// The counts if each pair is a match with the given probability, and else unrelated.
    pub fn count_given(&self, scorer: &Scorer, probabilities: &[f64]) -> Counts {
        let mut counts = Counts::none(scorer);
        let mut start = 0;
        for rivals in self.pairs.chunk_by(|a, b| a.0 == b.0) {
            let pairs = start..start + rivals.len();
            let matched: f64 = probabilities[pairs.clone()].iter().sum();
            for pair in pairs {
                let own = probabilities[pair];
                let stranger = if self.exclusive { matched - own } else { f64::from(own == 0.0) };
                counts.add(scorer, self.outcomes(pair), &[own], stranger);
            }
            start += rivals.len();
        }
        counts
    }

    fn count(&self, scorer: &Scorer, range: Range<usize>) -> Counts {
        let mut counts = Counts::none(scorer);
        self.classify(scorer, range, |pair, classes, stranger| {
            counts.add(scorer, self.outcomes(pair), classes, stranger)
        });
        counts
    }

    pub fn expect(&self, scorer: &Scorer) -> Counts {
        let shares = self.pairs.len().div_ceil(SHARE).max(1);
        let boundary = |share: usize| match self.pairs.get(share * self.pairs.len() / shares) {
            Some(&(probe, _)) => self.pairs.partition_point(|pair| pair.0 < probe),
            None => self.pairs.len(),
        };
        let counted: Vec<Counts> =
            (0..shares).into_par_iter().map(|share| self.count(scorer, boundary(share)..boundary(share + 1))).collect();
        counted.into_iter().fold(Counts::none(scorer), |mut sum, mut counts| {
            sum.numbers().zip(counts.numbers()).for_each(|(sum, more)| *sum += *more);
            sum
        })
    }
}
