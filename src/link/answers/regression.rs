//! The most probable correction, given answers of which a few are wrong, and how uncertain it still is.

use std::f64::consts::{LN_2, PI};

use super::matrix::Matrix;
use super::terms::{CAUTION, Sparse, Terms};
use crate::link::model::probability;

/// The share of answers that are taken to be mistakes. So one that all the rest contradict moves nothing.
const MISTAKEN: f64 = 0.03;
const MOST_STEPS: usize = 25;
/// Fitting ends when a step gains less log-likelihood than this.
const SETTLED: f64 = 1e-3;
/// A pair with these trained odds is a plain match.
const PLAIN: f64 = 20.0;

/// A pair as the regression sees it.
pub struct Weight {
    /// Its trained match weight, less what other rows' claims take from it.
    pub bits: f64,
    pub factors: Sparse,
}

/// A pair, and the other candidates of its left row that it must outweigh.
pub struct Case {
    pub own: Weight,
    pub rivals: Vec<Weight>,
}

pub struct Answer<'a> {
    pub case: &'a Case,
    pub same: bool,
    /// How many answers it stands for.
    pub count: f64,
}

impl Weight {
    fn odds(&self, weights: &[f64]) -> f64 {
        (self.bits + self.factors.iter().map(|&(term, factor)| factor * weights[term]).sum::<f64>())
            .clamp(-250.0, 250.0)
            .exp2()
    }
}

impl Case {
    pub fn trained_odds(&self) -> f64 {
        self.own.bits.exp2() / (1.0 + self.rivals.iter().map(|rival| rival.bits.exp2()).sum::<f64>())
    }

    pub fn is_plain_match(&self) -> bool {
        self.trained_odds() > PLAIN
    }

    fn odds(&self, weights: &[f64]) -> f64 {
        self.own.odds(weights) / (1.0 + self.rivals.iter().map(|rival| rival.odds(weights)).sum::<f64>())
    }

    /// The natural logarithm of its odds, and how that changes with each term.
    pub fn logit(&self, weights: &[f64]) -> (f64, Sparse) {
        let others = 1.0 + self.rivals.iter().map(|rival| rival.odds(weights)).sum::<f64>();
        let mut slopes: Sparse = self.own.factors.iter().map(|&(term, factor)| (term, LN_2 * factor)).collect();
        for rival in &self.rivals {
            let share = rival.odds(weights) / others;
            for &(term, factor) in rival.factors.iter().filter(|_| share > 0.01) {
                match slopes.iter_mut().find(|(own, _)| *own == term) {
                    Some((_, slope)) => *slope -= LN_2 * share * factor,
                    None => slopes.push((term, -LN_2 * share * factor)),
                }
            }
        }
        ((self.own.odds(weights) / others).ln(), slopes)
    }
}

/// p(1 − p) for a logit that is known only to within a variance, by MacKay's approximation.
pub fn spread(logit: f64, variance: f64) -> f64 {
    let moderation = (1.0 + PI * variance / 8.0).sqrt();
    let chance = probability((logit / moderation).exp());
    chance * (1.0 - chance) / moderation
}

pub struct Fit {
    /// Of each term, in bits.
    pub weights: Vec<f64>,
    precision: Matrix,
}

struct Problem<'a> {
    terms: &'a Terms,
    answers: &'a [Answer<'a>],
    mistaken: f64,
}

impl Problem<'_> {
    /// The chance that a pair is answered `same`.
    fn answered_same(&self, chance: f64) -> f64 {
        self.mistaken + (1.0 - 2.0 * self.mistaken) * chance
    }

    fn log_posterior(&self, weights: &[f64]) -> f64 {
        let of_answer = |answer: &Answer| {
            let odds = answer.case.odds(weights);
            answer.count * self.answered_same(probability(if answer.same { odds } else { odds.recip() })).ln()
        };
        let prior =
            weights.iter().zip(&self.terms.deviations).map(|(weight, deviation)| (weight / deviation).powi(2) / 2.0);
        self.answers.iter().map(of_answer).sum::<f64>() - prior.sum::<f64>()
    }

    /// The gradient of the log-posterior, and Fisher's information.
    fn derivatives(&self, weights: &[f64]) -> (Vec<f64>, Matrix) {
        let mut precision = Fit::prior(self.terms).precision;
        let mut gradient: Vec<f64> = precision.applied(weights).iter().map(|pull| -pull).collect();
        for answer in self.answers.iter().filter(|answer| answer.count > 1e-4) {
            let (logit, slopes) = answer.case.logit(weights);
            let chance = probability(logit.clamp(-30.0, 30.0).exp());
            let same = self.answered_same(chance);
            let steepness = (1.0 - 2.0 * self.mistaken) * chance * (1.0 - chance);
            let trust = answer.count * steepness / (same * (1.0 - same));
            slopes.iter().for_each(|&(term, slope)| gradient[term] += trust * (f64::from(answer.same) - same) * slope);
            precision.add_outer(&slopes, trust * steepness);
        }
        (gradient, precision)
    }

    /// Fisher's scoring, with each step halved until it gains.
    fn climb(&self, mut weights: Vec<f64>) -> Vec<f64> {
        let mut height = self.log_posterior(&weights);
        for _ in 0..MOST_STEPS {
            let (gradient, precision) = self.derivatives(&weights);
            let step = precision.inverse().applied(&gradient);
            let moved = |halvings: i32| {
                let mut moved: Vec<f64> =
                    weights.iter().zip(&step).map(|(at, step)| at + step * 0.5_f64.powi(halvings)).collect();
                moved[CAUTION] = moved[CAUTION].clamp(0.0, 1.0);
                (self.log_posterior(&moved), moved)
            };
            let Some(higher) = (0..12).map(moved).find(|(higher, _)| *higher > height + SETTLED) else { break };
            (height, weights) = higher;
        }
        weights
    }
}

impl Fit {
    pub fn prior(terms: &Terms) -> Fit {
        let precision = Matrix::diagonal(terms.deviations.iter().map(|deviation| deviation.powi(-2)));
        Fit { weights: vec![0.0; terms.len()], precision }
    }

    /// Answers that the model is sure are wrong may be mistakes, or the model may be. Both readings are tried.
    pub fn new(terms: &Terms, answers: &[Answer]) -> Fit {
        let untaught = Fit::prior(terms).weights;
        let trusting = Problem { terms, answers, mistaken: 0.0 }.climb(untaught.clone());
        let problem = Problem { terms, answers, mistaken: MISTAKEN };
        let [doubting, trusting] = [untaught, trusting].map(|start| problem.climb(start));
        let weights =
            if problem.log_posterior(&trusting) > problem.log_posterior(&doubting) { trusting } else { doubting };
        Fit { precision: problem.derivatives(&weights).1, weights }
    }

    pub fn covariance(&self) -> Matrix {
        self.precision.clone().inverse()
    }
}
