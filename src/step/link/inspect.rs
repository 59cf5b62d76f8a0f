//! A finished match, for a caller that wants to ask about it: why two rows did or did not match, or what to ask next.

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::answers::questions::sheet;
use super::names::RowNames;
use crate::error::Result;
use crate::link::answers::{Learner, Progress};
use crate::link::candidates::Pair;
use crate::link::explain::{self, Evidence, Link};
use crate::link::job::{Job, Scored};
use crate::link::model::probability;
use crate::link::resolve::Resolution;
use crate::link::{Field, RIGHT, Role, Spec};
use crate::table::Batch;

/// Called with each match of a test run.
pub type Inspector = Arc<dyn Fn(&Inspected) + Send + Sync>;

pub struct Inspected<'a> {
    pub job: &'a Job<'a>,
    pub scored: &'a Scored,
    pub resolution: &'a Resolution,
    pub names: &'a [RowNames; 2],
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ExplainRequest {
    /// Two rows by their ids, or their numbers if they have none. With several sources, an id may be `SOURCE:ID`.
    #[serde(default)]
    pub pair: Option<[String; 2]>,
    /// How many of the weakest accepted links to list.
    #[serde(default)]
    pub weakest: usize,
    /// The number of the step, where a recipe matches more than once. By default, its last match.
    pub step: Option<usize>,
    /// The id of a past run, to explain the result that it wrote. By default today's rows are matched again.
    pub run: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct Explanation {
    pub pair: Option<ExplainedPair>,
    pub weakest: Vec<NamedLink>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ExplainedPair {
    pub id: String,
    pub hit_id: String,
    pub matched: bool,
    /// Which rule, threshold or cluster joined the rows or kept them apart.
    pub because: String,
    /// Whether the run compared them.
    pub was_candidate: bool,
    /// In bits, before any evidence and after it.
    pub prior: f64,
    pub weight: f64,
    /// By the evidence alone, with no rival.
    pub probability: f64,
    pub evidence: Vec<Evidence>,
    /// For each field, its label and the two values.
    pub values: Vec<[String; 3]>,
    /// The likeliest other pairs of either row.
    pub rivals: Vec<NamedLink>,
    /// Where they share a cluster by way of other rows, the links between them.
    pub path: Vec<NamedLink>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct NamedLink {
    pub id: String,
    pub hit_id: String,
    pub probability: f64,
    pub matched: bool,
    pub reason: String,
    /// The rows in its cluster, if it holds one together.
    pub cluster_size: Option<usize>,
}

/// For each field that has columns of its own, its label and the values of two rows.
pub fn values([left, right]: &[RowNames; 2], fields: &[Field], (a, b): Pair) -> Vec<[String; 3]> {
    let cells = [left.rows.take(&[a]), right.rows.take(&[b])];
    let sources = [left.rows.source_of(a), if right.has_sources() { right.rows.source_of(b) } else { RIGHT }];
    let value = |field: &Field, side: usize| {
        let columns = field.columns(sources[side]).iter().filter_map(|name| cells[side].get(name));
        columns.map(|column| column.text(0)).filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join(" ")
    };
    let mut seen = HashSet::new();
    let has_its_own = |field: &&Field| field.role != Role::WholeRow || fields.len() == 1;
    let shown = fields.iter().filter(has_its_own).filter(|field| seen.insert(field.sources().collect::<Vec<_>>()));
    shown.map(|field| [field.label.clone(), value(field, 0), value(field, 1)]).collect()
}

impl<'a> Inspected<'a> {
    pub(super) fn named(&self, links: Vec<Link>) -> Vec<NamedLink> {
        let named = |Link { rows, probability, cluster_size }: Link| {
            let mut reason = String::new();
            explain::reason(self.scored.model(), &self.scored.compare_rows(rows), None, &mut reason);
            NamedLink {
                id: self.names[0].name(rows.0),
                hit_id: self.names[1].name(rows.1),
                probability: (probability * 1e4).floor() / 1e4,
                matched: self.resolution.accepts(rows),
                reason,
                cluster_size,
            }
        };
        links.into_iter().map(named).collect()
    }

    pub fn explain(&self, request: &ExplainRequest) -> Result<Explanation> {
        let pair = request.pair.as_ref().map(|[left, right]| {
            let rows = (self.names[0].row(left)?, self.names[1].row(right)?);
            let scorer = &self.scored.scorer;
            let outcomes = self.scored.compare_rows(rows);
            Ok(ExplainedPair {
                id: self.names[0].name(rows.0),
                hit_id: self.names[1].name(rows.1),
                matched: self.resolution.accepts(rows),
                because: explain::because(self.job, self.scored, self.resolution, rows)?,
                was_candidate: explain::was_candidate(self.scored, rows),
                prior: explain::rounded(scorer.prior().log2()),
                weight: explain::weight(scorer, &outcomes),
                probability: (probability(scorer.odds_of(&outcomes)) * 1e4).floor() / 1e4,
                evidence: explain::evidence(scorer, &outcomes),
                values: self.values(rows),
                rivals: self.named(explain::rivals(self.scored, rows)),
                path: self.named(explain::path(self.scored, self.resolution, rows)),
            })
        });
        let pair: Option<Result<ExplainedPair>> = pair;
        Ok(Explanation {
            pair: pair.transpose()?,
            weakest: self.named(explain::weakest(self.resolution, request.weakest)),
        })
    }

    pub fn spec(&self) -> Spec {
        self.scored.model().spec()
    }

    fn values(&self, rows: Pair) -> Vec<[String; 3]> {
        values(self.names, &self.spec().fields, rows)
    }

    pub fn interview(&'a self) -> Interview<'a> {
        Interview { inspected: self, learner: Learner::new(self.scored, &self.job.settings), asked: Vec::new() }
    }
}

/// One question after another, each chosen in the light of the last answer.
pub struct Interview<'a> {
    inspected: &'a Inspected<'a>,
    learner: Learner<'a>,
    /// The pairs of records that were answered here, and whether the answer was more than `unsure`.
    asked: Vec<(Pair, bool)>,
}

pub struct Question {
    records: Pair,
    /// As in a file of questions.
    pub line: Batch,
    pub names: [String; 2],
    /// For each field, its label and the two values.
    pub fields: Vec<[String; 3]>,
}

impl Interview<'_> {
    pub fn question(&self) -> Option<Question> {
        let Inspected { scored, names, .. } = self.inspected;
        let records = self.learner.questions(1, &self.asked.iter().map(|(pair, _)| *pair).collect()).pop()?;
        let rows = scored.rows_of(records);
        Some(Question {
            records,
            line: sheet(&[rows], names, &scored.model().plain_fields()),
            names: [names[0].name(rows.0), names[1].name(rows.1)],
            fields: self.inspected.values(rows),
        })
    }

    /// None for `unsure`.
    pub fn answer(&mut self, question: &Question, same: Option<bool>) {
        self.asked.push((question.records, same.is_some()));
        same.into_iter().for_each(|same| self.learner.answer(question.records, same));
    }

    pub fn take_back(&mut self) {
        if let Some((_, true)) = self.asked.pop() {
            self.learner.take_back_answer();
        }
    }

    pub fn progress(&self) -> Progress {
        self.learner.progress()
    }
}
