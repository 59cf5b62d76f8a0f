//! Pairs of a match's rows for a person to judge: a row's candidates, questions, and an audit.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use utoipa::ToSchema;

use super::{Member, Opened};
use crate::error::{Error, ErrorKind, Result};
use crate::link::answers::{LAST_ROUND, Progress};
use crate::link::audit::Measured;
use crate::link::candidates::Pair;
use crate::link::explain::Evidence;
use crate::link::model::probability;
use crate::review::{Recorded, rows_with_words};
use crate::run::MatchStep;
use crate::state::accounts::Role;
use crate::state::decisions::{self, Ballot, Outcome, Verdict, Via, Vote};
use crate::step::link::inspect::values;
use crate::step::link::live::Current;

const MOST_CANDIDATES: usize = 10;
/// Of the rows that a search finds, this many are weighed.
const MOST_WEIGHED: usize = 20_000;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CandidateQuery {
    /// Its `match_row`.
    pub row: u32,
    /// Words to look for in any row. Without them, the rows that the run compared it with.
    #[serde(default)]
    pub search: String,
}

#[derive(Serialize, ToSchema)]
pub struct Candidates {
    /// To send back with a decision.
    pub version: String,
    #[schema(value_type = HashMap<String, Json>)]
    pub record: Map<String, Json>,
    /// Its matches first, and then the likeliest.
    pub pairs: Vec<MatchPair>,
    pub total: usize,
}

#[derive(Serialize, ToSchema)]
pub struct MatchPair {
    pub row: u32,
    pub hit: u32,
    /// For each field, its label and the two values.
    pub values: Vec<[String; 3]>,
    #[schema(value_type = Vec<HashMap<String, Json>>)]
    pub records: [Map<String, Json>; 2],
    /// By the evidence alone, with no rival.
    pub probability: f64,
    pub evidence: Vec<Evidence>,
    pub matched: bool,
    pub outcome: Option<Outcome>,
    /// Of a candidate: which rule, threshold, rival or decision joined the rows or kept them apart.
    pub because: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct QuestionRound {
    pub version: String,
    /// Those whose answers would teach most.
    pub pairs: Vec<MatchPair>,
    pub progress: Progress,
    /// The answered pairs that all the rest contradict.
    pub second_look: Vec<MatchPair>,
}

#[derive(Serialize, ToSchema)]
pub struct AuditRound {
    pub version: String,
    /// The next of the sample, to be answered in this order.
    pub pairs: Vec<MatchPair>,
    pub answered: usize,
    pub remaining: usize,
    pub measured: Option<Measured>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PairDecision {
    /// As it came with the pair. A later run numbers the rows otherwise.
    pub version: String,
    pub row: u32,
    pub hit: u32,
    pub verdict: Verdict,
}

fn shown(current: &Current, (row, hit): Pair) -> MatchPair {
    let kept = current.kept();
    MatchPair {
        row,
        hit,
        values: values(&kept.names, &kept.version.fields, (row, hit)),
        records: [(0, row), (1, hit)].map(|(side, row)| kept.sides.tables[side].rows.take(&[row]).record(0)),
        probability: probability(current.odds((row, hit))),
        evidence: current.evidence((row, hit)),
        matched: current.resolution.accepts((row, hit)),
        outcome: current.decision_on((row, hit)).map(|decided| decided.outcome),
        because: None,
    }
}

impl Opened {
    /// Changes when the rows are numbered otherwise.
    fn version(&self) -> String {
        blake3::hash(&serde_json::to_vec(&self.live.version().tables).unwrap_or_default()).to_hex()[..16].to_owned()
    }

    fn check_row(&self, side: usize, row: u32) -> Result<()> {
        let is_there = (row as usize) < self.current.kept().sides.tables[side].rows.len();
        is_there.then_some(()).ok_or_else(|| Error::of(ErrorKind::NotFound, format!("this match has no row {row}")))
    }

    fn show(&self, pairs: &[Pair]) -> Vec<MatchPair> {
        pairs.iter().take(LAST_ROUND).map(|&rows| shown(&self.current, rows)).collect()
    }
}

impl Member {
    /// Whole rows of a borrowed dataset are shown as far as a review dataset would show them.
    fn with_pairs(&self, recipe: &str, role: Role) -> Result<(MatchStep, Opened)> {
        let step = self.match_step(recipe, role)?;
        if step.review.is_none() && !self.sees_sources(&step)? {
            self.require(step.catalog.project(), Role::Editor)?;
        }
        self.with_result(&step).map(|opened| (step, opened))
    }

    pub fn candidates(&self, recipe: &str, CandidateQuery { row, search }: &CandidateQuery) -> Result<Candidates> {
        let (step, opened) = self.with_pairs(recipe, Role::Viewer)?;
        let row = *row;
        let current = &*opened.current;
        if !self.sees_sources(&step)? {
            self.require(step.catalog.project(), if search.is_empty() { Role::Reviewer } else { Role::Editor })?;
        }
        opened.check_row(0, row)?;
        let [own, others] = &current.kept().sides.tables;
        let mut rows = rows_with_words(&others.rows, search).unwrap_or_else(|| current.candidates(row));
        rows.retain(|&other| !current.kept().tables.is_one() || other != row);
        let rank = |&hit: &u32| (current.resolution.accepts((row, hit)), current.odds((row, hit)), hit);
        let mut ranked: Vec<_> = rows.par_iter().take(MOST_WEIGHED).map(rank).collect();
        ranked.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
        let best: Vec<u32> = ranked.iter().take(MOST_CANDIDATES).map(|(.., hit)| *hit).collect();
        let reasons = if best.is_empty() { Vec::new() } else { current.because(row, &best)? };
        let pair = |(&hit, because)| MatchPair { because: Some(because), ..shown(current, (row, hit)) };
        Ok(Candidates {
            version: opened.version(),
            record: own.rows.take(&[row]).record(0),
            pairs: best.iter().zip(reasons).map(pair).collect(),
            total: rows.len(),
        })
    }

    pub fn questions(&self, recipe: &str) -> Result<QuestionRound> {
        let (_, opened) = self.with_pairs(recipe, Role::Reviewer)?;
        let questions = opened.current.questions(LAST_ROUND);
        Ok(QuestionRound {
            version: opened.version(),
            pairs: opened.show(&questions.pairs),
            progress: questions.progress,
            second_look: opened.show(&questions.second_look),
        })
    }

    pub fn audit(&self, recipe: &str) -> Result<AuditRound> {
        let (_, opened) = self.with_pairs(recipe, Role::Viewer)?;
        let audit = opened.current.audit();
        Ok(AuditRound {
            version: opened.version(),
            pairs: opened.show(&audit.open),
            answered: audit.answered,
            remaining: audit.open.len(),
            measured: audit.measured,
        })
    }

    /// An editor's verdict on a disputed pair settles it, as on the review screen.
    pub fn decide_pair(&self, recipe: &str, decision: &PairDecision) -> Result<Recorded> {
        let _nobody_renames = self.workspace.renaming.read();
        let (step, opened) = self.with_pairs(recipe, Role::Reviewer)?;
        let &PairDecision { row, hit, verdict, .. } = decision;
        if decision.version != opened.version() {
            return Err(Error::of(ErrorKind::Conflict, "this match has run on other rows since that pair was shown"));
        }
        opened.check_row(0, row).and(opened.check_row(1, hit))?;
        let nowhere =
            || Error::new("a match keeps its decisions with its `output` or its `review`, and this has neither");
        let dataset = step.decided_in().pop().ok_or_else(nowhere)?;
        let earlier = opened.current.decision_on((row, hit)).and_then(|it| opened.live.standing(&dataset, it.id));
        let is_disputed = earlier.as_ref().is_some_and(|standing| standing.outcome() == Some(Outcome::Disputed));
        let (key, values) = match earlier {
            Some(standing) => (standing.key, standing.values),
            None => opened.current.kept().sides.key_of((row, hit)),
        };
        let settles = is_disputed && self.has(step.catalog.project(), Role::Editor);
        let vote = Vote { settles, ..Vote::now(verdict, &self.account.name, Via::Pair) };
        let ballots = [Ballot { values, vote, request: None }];
        Ok(Recorded { recorded: self.workspace.state()?.write(|db| decisions::append(db, &dataset, &key, &ballots))? })
    }
}
