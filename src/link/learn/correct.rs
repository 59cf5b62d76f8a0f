//! Refines a model's weights by the pairs that people decided.

use std::collections::BTreeMap;

use crate::link::Model;
use crate::link::compare::Level;
use crate::link::score::{Outcomes, Scorer, probability};

/// How firmly a weight stays where it was: the inverse of its variance, in natural logarithms.
const STIFFNESS: f64 = 2.0;

/// A logistic regression on the levels of the decided pairs, starting from the model's own odds.
/// Each pair comes with the factor by which its rivals divide its odds.
pub fn correct(model: &mut Model, decided: &[(Outcomes, f64, bool)]) {
    let scorer = Scorer::new(model, 0);
    let mut logits: Vec<f64> = decided
        .iter()
        .map(|(outcomes, rivalry, _)| (scorer.ratios(outcomes).odds() / rivalry).ln().clamp(-8.0, 8.0))
        .collect();
    // The pairs that each weight bears on. The one with no field bears on all.
    let mut weights = BTreeMap::from([(None, (0.0, (0..decided.len()).collect::<Vec<_>>()))]);
    for (pair, (outcomes, ..)) in decided.iter().enumerate() {
        for (field, outcome) in outcomes.iter().enumerate().filter(|(_, outcome)| outcome.level != Level::Missing) {
            weights.entry(Some((field, outcome.level))).or_default().1.push(pair);
        }
    }
    for _ in 0..40 {
        for (weight, pairs) in weights.values_mut() {
            let error = |&pair: &usize| f64::from(decided[pair].2) - probability(logits[pair].exp());
            // A quarter bounds the curvature of each pair's loss, so no step overshoots.
            let step =
                (pairs.iter().map(error).sum::<f64>() - STIFFNESS * *weight) / (pairs.len() as f64 / 4.0 + STIFFNESS);
            *weight += step;
            pairs.iter().for_each(|&pair| logits[pair] += step);
        }
    }
    for (place, (weight, _)) in weights {
        let bits = weight / std::f64::consts::LN_2;
        match place {
            Some((field, level)) => _ = model.fields[field].corrections.insert(level, bits),
            None => model.correction = bits,
        }
    }
}
