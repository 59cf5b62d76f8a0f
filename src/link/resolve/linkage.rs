//! The odds that two clusters are one thing, from some members of each.

use smallvec::{SmallVec, smallvec};

use crate::link::Subject;
use crate::link::job::Scored;
use crate::link::level::Level;
use crate::link::model::{Outcomes, probability};

pub struct Linkage<'a> {
    scored: &'a Scored,
    /// Whether rows are judged by their likeness as a whole, rather than field by field.
    is_of_texts: bool,
}

impl<'a> Linkage<'a> {
    pub fn new(scored: &'a Scored) -> Linkage<'a> {
        let spec = scored.model().spec();
        Linkage { scored, is_of_texts: matches!(spec.subject, Subject::Thing | Subject::Value) }
    }

    /// How many rows a record stands for.
    pub fn rows(&self, record: u32) -> usize {
        if self.is_of_texts { 1 + self.scored.left.repeats_of(record) } else { 1 }
    }

    /// `smaller` is the size of the smaller cluster.
    pub fn odds(&self, [ours, theirs]: [SmallVec<[u32; 8]>; 2], smaller: usize) -> f64 {
        let Scored { scorer, records, .. } = self.scored;
        let pairs = ours.iter().flat_map(|&a| theirs.iter().map(move |&b| (a, b)));
        let compared =
            pairs.map(|(a, b)| (scorer.compare(records.get(a), records.get(b)), self.rows(a) * self.rows(b)));
        match self.is_of_texts {
            true => self.average(compared),
            // Two clusters offer many pairs, of which the best is the one that is heard, and a wrong merge draws in
            // more.
            false => self.field_by_field(&compared.map(|(outcomes, _)| outcomes).collect::<Vec<_>>()) / smaller as f64,
        }
    }

    /// Average linkage: the mean probability of the pairs of rows.
    fn average(&self, compared: impl Iterator<Item = (Outcomes, usize)>) -> f64 {
        let mut matches = 0.0;
        let mut others = 0.0;
        for (outcomes, rows) in compared {
            let pair_odds = self.scored.scorer.odds_of(&outcomes);
            matches += rows as f64 * probability(pair_odds);
            others += rows as f64 / (1.0 + pair_odds);
        }
        matches / others
    }

    /// Each field speaks through its mean over the pairs that have something to say, so that members which lack
    /// different fields make up for each other.
    fn field_by_field(&self, compared: &[Outcomes]) -> f64 {
        let scorer = &self.scored.scorer;
        let fields = scorer.model.fields.len();
        let mut means: SmallVec<[f32; 64]> = smallvec![1.0; fields * scorer.classes()];
        let mut correction = 0.0;
        for (field, means) in means.chunks_mut(scorer.classes()).enumerate() {
            let clarity = |outcomes: &Outcomes| match outcomes[field].level {
                Level::Missing => 0,
                Level::Initial | Level::Partial => 1,
                _ => 2,
            };
            let clearest = compared.iter().map(clarity).max().unwrap_or(0);
            let heard = compared.iter().filter(|outcomes| clarity(outcomes) == clearest);
            let count = heard.clone().count() as f32;
            means.fill(0.0);
            for outcomes in heard {
                let weighed = scorer.weigh(field, outcomes);
                (0..).zip(&mut *means).for_each(|(class, mean)| *mean += scorer.ratio(class, field, weighed) / count);
                correction += scorer.field_correction(field, outcomes[field]) / f64::from(count);
            }
        }
        scorer.corrected(scorer.match_odds(|class, field| means[field * scorer.classes() + class]), correction)
    }
}
