//! The pairs that people are asked about: those that would teach most, and a sample that measures the result.

use std::collections::HashSet;

use super::current::Current;
use crate::link::answers::{Learner, Progress};
use crate::link::audit::{self, Audited, Measured};
use crate::link::candidates::Pair;
use crate::step::link::options::AUDIT_SIZE;
use crate::step::link::rulings::Given;

/// Pairs are of rows.
#[derive(Default)]
pub struct Questions {
    pub pairs: Vec<Pair>,
    pub progress: Progress,
    /// The answers that all the rest contradict.
    pub second_look: Vec<Pair>,
}

#[derive(Default)]
pub struct Audit {
    /// Those of the sample that await an answer, in the order in which they must get one.
    pub open: Vec<Pair>,
    pub answered: usize,
    pub measured: Option<Measured>,
}

impl Current {
    pub fn questions(&self, count: usize) -> Questions {
        let Some(scored) = self.scored() else { return Questions::default() };
        let teaching = self.answers.iter().rev().filter(|answer| answer.given != Given::Removal);
        let answers: Vec<(Pair, bool)> =
            teaching.map(|it| (scored.records_of((it.ruling.left[0], it.ruling.right[0])), it.ruling.same)).collect();
        let learner = Learner::with_answers(scored, &self.settings(), &answers);
        let seen: HashSet<Pair> =
            self.decided.iter().map(|it| scored.records_of((it.rows[0][0], it.rows[1][0]))).collect();
        let rows = |pairs: Vec<Pair>| pairs.into_iter().map(|pair| scored.rows_of(pair)).collect();
        Questions {
            pairs: rows(learner.questions(count, &seen)),
            progress: learner.progress(),
            second_look: rows(learner.implausible()),
        }
    }

    /// It measures the result before the decisions that were taken since the run. Only the answers up to the first
    /// open pair count, since any others were chosen, and are no random sample.
    pub fn audit(&self) -> Audit {
        let Some(scored) = self.scored() else { return Audit::default() };
        let mut drawn = audit::draw(scored, self.undecided(), &self.settings(), AUDIT_SIZE, 0);
        drawn.retain(|it| scored.constraints.verdict(scored.records_of(it.rows)).is_none());
        let outcomes: Vec<_> = drawn.iter().map_while(|it| Some(self.decision_on(it.rows)?.outcome)).collect();
        let audited = drawn.iter().zip(&outcomes).filter_map(|(it, outcome)| {
            let is_accepted = self.undecided().accepts(it.rows);
            Some(Audited {
                stratum: it.stratum,
                population: it.population as f64,
                same: outcome.is_same()?,
                is_accepted,
            })
        });
        let audited: Vec<Audited> = audited.collect();
        Audit {
            open: drawn.iter().map(|it| it.rows).filter(|&rows| self.decision_on(rows).is_none()).collect(),
            answered: outcomes.len(),
            measured: (!audited.is_empty()).then(|| audit::measure(&audited)),
        }
    }
}
