//! The terms of the correction, and how far each is believed to stray from zero.

use crate::link::level::{Level, Outcome};
use crate::link::model::Scorer;
use crate::link::{Model, Subject};

/// A vector, as the places and values that are not zero.
pub type Sparse = Vec<(usize, f64)>;

pub const BIAS: usize = 0;
pub const CAUTION: usize = 1;

/// The prior standard deviation of each kind of term. All but caution are in bits.
const OF_BIAS: f64 = 1.5;
const OF_CAUTION: f64 = 0.2;
const OF_HEADLINE: f64 = 5.0;
const OF_LIKENESS: f64 = 2.5;
const OF_LEVEL: f64 = 0.7;
/// Those are multiplied by one of these. What "the same" means is far less certain of things than of people.
const OF_THINGS: f64 = 1.5;
const OF_THE_REST: f64 = 0.5;

pub struct Terms {
    /// For each field, the place of its likeness. Those of its levels follow.
    starts: Vec<usize>,
    levels: Vec<Vec<Level>>,
    /// The prior standard deviation of each term.
    pub deviations: Vec<f64>,
}

impl Terms {
    pub fn new(model: &Model) -> Terms {
        let doubt = if matches!(model.subject, Subject::Thing | Subject::Value) { OF_THINGS } else { OF_THE_REST };
        let deviations = vec![doubt * OF_BIAS, doubt * OF_CAUTION];
        let mut terms = Terms { starts: Vec::new(), levels: Vec::new(), deviations };
        let headline = model.spec().headline();
        for (at, field) in model.fields.iter().enumerate() {
            let levels: Vec<Level> = field.levels.keys().copied().chain([Level::Missing]).collect();
            terms.starts.push(terms.len());
            terms.deviations.push(doubt * if headline == Some(at) { OF_HEADLINE } else { OF_LIKENESS });
            terms.deviations.extend(levels.iter().map(|_| doubt * OF_LEVEL));
            terms.levels.push(levels);
        }
        terms
    }

    pub fn len(&self) -> usize {
        self.deviations.len()
    }

    /// What each term is multiplied by, for a pair with that trained weight.
    pub fn of(&self, outcomes: &[Outcome], bits: f64) -> Sparse {
        let mut factors = vec![(BIAS, 1.0), (CAUTION, -Scorer::excess(bits))];
        for ((outcome, &start), levels) in outcomes.iter().zip(&self.starts).zip(&self.levels) {
            factors.extend((outcome.level != Level::Missing).then(|| (start, f64::from(outcome.likeness()) - 0.5)));
            factors.extend(levels.iter().position(|&level| level == outcome.level).map(|at| (start + 1 + at, 1.0)));
        }
        factors
    }

    pub fn corrected(&self, model: &Model, weights: &[f64]) -> Model {
        let mut model = model.clone();
        model.correction.bias = weights[BIAS];
        model.correction.caution = weights[CAUTION];
        for ((field, &start), levels) in model.fields.iter_mut().zip(&self.starts).zip(&self.levels) {
            let of_levels = levels.iter().copied().zip(weights[start + 1..].iter().copied());
            field.correction.likeness = weights[start];
            field.correction.levels = of_levels.filter(|(_, bits)| bits.abs() > 1e-3).collect();
        }
        model
    }
}
