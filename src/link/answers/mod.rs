//! Learning from people's answers, and choosing the next questions.
//!
//! Answers fit a Bayesian logistic `regression` that corrects the trained match weight, with terms for each field.
//! A question is worth asking if its answer would narrow that correction where many pairs hang on it.

mod matrix;
mod pool;
mod regression;
mod terms;

use std::collections::HashSet;

use self::matrix::Matrix;
use self::pool::Pool;
use self::regression::{Answer, Case, Fit};
use self::terms::Terms;
use super::Model;
use super::candidates::Pair;
use super::job::Scored;
use super::model::probability;
use super::resolve::Settings;

/// Only this many newest answers teach. All of them bind.
const MOST_ANSWERS: usize = 5000;
/// The answers whose effect says whether more would pay, and the share of the matches that they must have moved.
pub const LAST_ROUND: usize = 10;
const STILL_PAYING: f64 = 0.002;
/// Answers to questions hold this many plain matches for each `different`, at most. The rest came from a list.
const PLAIN_PER_REFUSAL: usize = 4;
/// An answer is listed for a second look if the others leave it less probability than this.
const IMPLAUSIBLE: f64 = 0.01;

/// What the answers have done so far. The numbers of pairs are estimated from a sample.
#[derive(Clone, Debug, Default, serde::Serialize, utoipa::ToSchema)]
#[schema(as = MatchLearning)]
pub struct Progress {
    pub answers: usize,
    /// Pairs that nobody answered for, and that the answers brought in or ruled out.
    pub gained: usize,
    pub lost: usize,
    /// The pairs that the last ten answers moved either way.
    pub moved_by_last_round: usize,
    pub is_still_paying: bool,
}

impl Progress {
    pub fn words(&self) -> String {
        let Progress { answers, gained, lost, moved_by_last_round: moved, is_still_paying } = self;
        let outlook =
            if *is_still_paying { "more answers are still paying" } else { "more answers would change little" };
        format!(
            "Besides their own pairs, {answers} answers brought in about {gained} and ruled out about {lost}. \
             The last ten moved about {moved}: {outlook}."
        )
    }
}

/// The model corrected by the decisions, if there are any.
pub fn learn(scored: &Scored, settings: &Settings) -> Option<Model> {
    let learner = (!scored.constraints.decided.is_empty()).then(|| Learner::new(scored, settings))?;
    let mut model = learner.terms.corrected(scored.model(), &learner.fit.weights);
    model.round();
    Some(model)
}

/// It works on a sample of the pairs, so an answer takes no longer on a large table than on a small one.
pub struct Learner<'a> {
    scored: &'a Scored,
    terms: Terms,
    pool: Pool,
    /// The oldest first.
    answers: Vec<(Pair, Case, bool)>,
    fit: Fit,
}

impl<'a> Learner<'a> {
    pub fn new(scored: &'a Scored, settings: &Settings) -> Learner<'a> {
        Learner::with_answers(scored, settings, &scored.constraints.newest_first)
    }

    /// With other answers than those that the pairs were scored with. Their pairs are of records.
    pub fn with_answers(scored: &'a Scored, settings: &Settings, newest_first: &[(Pair, bool)]) -> Learner<'a> {
        let terms = Terms::new(scored.model());
        let pool = Pool::new(scored, &terms, settings);
        let newest = newest_first.iter().take(MOST_ANSWERS);
        let answers = newest.rev().map(|&(pair, same)| (pair, pool.case(scored, &terms, pair), same)).collect();
        let mut learner = Learner { scored, fit: Fit::prior(&terms), terms, pool, answers };
        learner.fit = learner.fit_first(learner.answers.len());
        learner
    }

    fn fit_first(&self, count: usize) -> Fit {
        let given = &self.answers[..count];
        let answers = given.iter().map(|(_, case, same)| Answer { case, same: *same, count: 1.0 });
        // Someone who brings a list of matches has told which they are not, in proportion to how many the list holds.
        let plain = given.iter().filter(|(_, case, same)| *same && case.is_plain_match()).count();
        let refusals = given.iter().filter(|(.., same)| !same).count();
        let listed = plain.saturating_sub(LAST_ROUND + PLAIN_PER_REFUSAL * refusals) as f64;
        let share_listed = (listed / self.pool.plain_matches.max(1.0)).min(1.0);
        let answered: HashSet<Pair> = given.iter().map(|(pair, ..)| *pair).collect();
        let unlisted = self.pool.items.iter().filter(|item| listed > 0.0 && !answered.contains(&item.pair));
        let unlisted = unlisted.map(|item| Answer {
            case: &item.case,
            same: false,
            count: item.count * share_listed * (1.0 - probability(item.case.trained_odds())),
        });
        Fit::new(&self.terms, &answers.chain(unlisted).collect::<Vec<_>>())
    }

    /// `pair` is of records.
    pub fn answer(&mut self, pair: Pair, same: bool) {
        self.answers.push((pair, self.pool.case(self.scored, &self.terms, pair), same));
        self.fit = self.fit_first(self.answers.len());
    }

    pub fn take_back_answer(&mut self) {
        self.answers.pop();
        self.fit = self.fit_first(self.answers.len());
    }

    /// The pairs of records whose answers would teach most, the best first. No record is in two of them.
    pub fn questions(&self, count: usize, passed_over: &HashSet<Pair>) -> Vec<Pair> {
        let answered: HashSet<Pair> = self.answers.iter().map(|(pair, ..)| *pair).collect();
        let is_open = |pair: &Pair| {
            !answered.contains(pair) && !passed_over.contains(pair) && self.scored.constraints.verdict(*pair).is_none()
        };
        let mut covariance = self.fit.covariance();
        let mut open: Vec<_> = self
            .pool
            .items
            .iter()
            .filter(|item| is_open(&item.pair))
            .map(|item| {
                let (logit, slopes) = item.case.logit(&self.fit.weights);
                (item, regression::spread(logit, covariance.between(&slopes, &slopes)), slopes)
            })
            .collect();
        // How much the unsettled pairs hang on each term, and on each two together.
        let mut at_stake = Matrix::zero(self.terms.len());
        open.iter().for_each(|(item, spread, slopes)| at_stake.add_outer(slopes, item.count * spread));
        let mut questions = Vec::new();
        while questions.len() < count {
            let moved = covariance.times(&at_stake).times(&covariance);
            let gain = |(_, spread, slopes): &(_, f64, Vec<(usize, f64)>)| {
                spread * (moved.between(slopes, slopes) / (1.0 + spread * covariance.between(slopes, slopes)) + 1.0)
            };
            let gains = open.iter().map(gain).enumerate();
            let Some((best, _)) = gains.max_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cmp(&a.0))) else { break };
            let (item, spread, slopes) = open.remove(best);
            covariance.narrow(&slopes, spread);
            let (a, b) = item.pair;
            open.retain(|(other, ..)| ![other.pair.0, other.pair.1].iter().any(|record| [a, b].contains(record)));
            questions.push(item.pair);
        }
        questions
    }

    pub fn progress(&self) -> Progress {
        let answered: HashSet<Pair> = self.answers.iter().map(|(pair, ..)| *pair).collect();
        let accepted_by = |only: &Fit, not: &Fit| {
            let items = self.pool.items.iter().filter(|item| !answered.contains(&item.pair));
            let accepts = |fit: &Fit, case: &Case| case.logit(&fit.weights).0 > 0.0;
            items
                .filter(|item| accepts(only, &item.case) && !accepts(not, &item.case))
                .map(|item| item.count)
                .sum::<f64>()
        };
        let untaught = Fit::prior(&self.terms);
        let earlier = self.fit_first(self.answers.len().saturating_sub(LAST_ROUND));
        let moved = accepted_by(&self.fit, &earlier) + accepted_by(&earlier, &self.fit);
        Progress {
            answers: self.answers.len(),
            gained: accepted_by(&self.fit, &untaught).round() as usize,
            lost: accepted_by(&untaught, &self.fit).round() as usize,
            moved_by_last_round: moved.round() as usize,
            is_still_paying: moved > (STILL_PAYING * self.pool.plain_matches).max(1.0),
        }
    }

    /// The answered pairs that the model and the other answers contradict.
    pub fn implausible(&self) -> Vec<Pair> {
        let is_implausible = |(_, case, same): &&(Pair, Case, bool)| {
            let logit = case.logit(&self.fit.weights).0;
            probability(if *same { logit } else { -logit }.exp()) < IMPLAUSIBLE
        };
        self.answers.iter().filter(is_implausible).map(|(pair, ..)| *pair).collect()
    }
}
