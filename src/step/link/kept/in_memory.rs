//! A finished match that outlives its run, for a caller that holds the result and asks about it later.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use serde::Serialize;

use crate::connector::decided::CLUSTER;
use crate::error::{Error, Result};
use crate::journal::Journal;
use crate::link::answers::Learner;
use crate::link::candidates::Pair;
use crate::link::explain::{self, Link};
use crate::link::job::{Earlier, Job, Scored};
use crate::link::model::SavedRules;
use crate::link::resolve::{Resolution, Settings, Status};
use crate::link::{Model, Rows};
use crate::state::decisions::HIT;
use crate::step::link::answers::labels::Labels;
use crate::step::link::answers::{IDS, SOURCES, audit, questions};
use crate::step::link::inspect::{Inspected, NamedLink};
use crate::step::link::names::RowNames;
use crate::step::link::options::{AUDIT_SIZE, UserRules, pair_schema};
use crate::step::link::sources::SOURCE;
use crate::step::link::tables::{Tables, shown};
use crate::table::{Batch, Column, Name, Stream, Value};

/// Where a run leaves its last match.
pub type MatchSlot = Arc<Mutex<Option<KeptMatch>>>;

const PROBABILITY: &str = "match_probability";

pub struct KeptMatch {
    pub(in crate::step::link) tables: Tables,
    pub(in crate::step::link) names: [RowNames; 2],
    pub(in crate::step::link) rules: SavedRules,
    pub(in crate::step::link) settings: Settings,
    pub(in crate::step::link) scored: Arc<Scored>,
    pub(in crate::step::link) resolution: Resolution,
    /// The pairs of rows that people could not decide.
    pub(in crate::step::link) unsure: Vec<Pair>,
}

/// The rows that are one thing.
#[derive(Clone, Debug, Serialize)]
pub struct Cluster {
    /// Each member's id, or else its number.
    pub members: Vec<String>,
    /// The links that hold it together, and those that nearly joined it to another.
    pub links: Vec<NamedLink>,
    /// The members' cells.
    #[serde(skip)]
    pub rows: Batch,
}

/// An accepted or a doubtful pair of rows.
struct Judged {
    rows: Pair,
    probability: f32,
    is_accepted: bool,
    status: Status,
}

impl KeptMatch {
    pub fn inspect<T>(&self, look: impl FnOnce(&Inspected) -> Result<T>) -> Result<T> {
        let KeptMatch { tables, names, scored, resolution, settings, .. } = self;
        let rules = UserRules::of_saved(&self.rules, &pair_schema(tables.left.schema(), tables.right.schema()))?;
        tables.with_rules(&rules, Default::default(), None, |rules| {
            let job = Job {
                left: &tables.left,
                right: Some(&*tables.right).filter(|_| !tables.is_one()),
                earlier: &Earlier::default(),
                settings: *settings,
                rules,
                journal: &Journal::quiet(),
            };
            look(&Inspected { job: &job, scored, resolution, names })
        })
    }

    /// As `save_model` writes it.
    pub fn model(&self) -> Model {
        Model { rules: self.rules.clone(), ..self.scored.model().clone() }
    }

    /// The column that names the rows, on each side.
    pub fn id_columns(&self) -> [Option<&str>; 2] {
        self.names.each_ref().map(|names| names.id.as_deref())
    }

    pub fn questions(&self, count: usize) -> Batch {
        let unsure: HashSet<Pair> = self.unsure.iter().map(|&rows| self.scored.records_of(rows)).collect();
        let learner = Learner::new(&self.scored, &self.settings);
        questions::next(&learner, count, &self.scored, &self.names, &Labels::none(), &unsure)
    }

    pub fn audit(&self, size: Option<usize>, seed: u64) -> Batch {
        audit::draw(&self.scored, &self.resolution, &self.names, &self.settings, size.unwrap_or(AUDIT_SIZE), seed)
    }

    fn judged(&self) -> Vec<Judged> {
        let hits = self.resolution.hits.iter().map(|hit| Judged {
            rows: (hit.left, hit.right),
            probability: hit.probability,
            is_accepted: hit.accepted,
            status: hit.status(&self.settings),
        });
        let merges = self.resolution.groups.iter().flat_map(|groups| &groups.merges).map(|merge| Judged {
            rows: merge.pair,
            probability: merge.probability,
            is_accepted: merge.accepted,
            status: self.settings.status(merge.probability, merge.accepted && merge.reservation.is_none()),
        });
        let mut judged: Vec<Judged> = hits.chain(merges).collect();
        judged.sort_by_key(|pair| pair.rows.0);
        judged
    }

    /// The accepted and the doubtful pairs, with the weight that each field gave.
    pub fn pairs(&self) -> Rows {
        let judged = self.judged();
        let batches: Vec<Batch> = judged.par_chunks(Stream::BATCH_ROWS).map(|pairs| self.describe(pairs)).collect();
        Rows::new(self.describe(&[]).schema(), batches)
    }

    fn describe(&self, pairs: &[Judged]) -> Batch {
        let scorer = &self.scored.scorer;
        let mut table = Batch::of_len(pairs.len());
        let sides: [Vec<u32>; 2] = <(Vec<u32>, Vec<u32>)>::from_iter(pairs.iter().map(|pair| pair.rows)).into();
        for (side, (names, rows)) in self.names.iter().zip(&sides).enumerate() {
            if names.has_sources() {
                table.set(SOURCES[side], rows.iter().map(|&row| names.source(row)).collect());
            }
            table.set(IDS[side], names.ids(rows));
        }
        let outcomes: Vec<_> = pairs.iter().map(|pair| self.scored.compare_rows(pair.rows)).collect();
        let reasons = outcomes.iter().map(|outcomes| {
            let mut reason = String::new();
            explain::reason(&scorer.model, outcomes, None, &mut reason);
            Value::from(reason)
        });
        table.set("matched", pairs.iter().map(|pair| Value::from(pair.is_accepted)).collect());
        table.set(PROBABILITY, pairs.iter().map(|pair| shown(pair.probability)).collect());
        table.set("match_weight", outcomes.iter().map(|it| Value::from(explain::weight(scorer, it))).collect());
        table.set("match_status", pairs.iter().map(|pair| pair.status.name()).collect());
        table.set("match_reason", reasons.collect());
        let evidence: Vec<_> = outcomes.iter().map(|outcomes| explain::evidence(scorer, outcomes)).collect();
        for (at, field) in scorer.model.fields.iter().enumerate().filter(|(_, field)| !field.ignored) {
            let weights = evidence.iter().map(|evidence| Value::from(evidence[at].weight));
            table.set(format!("weight_{}", field.field.label), weights.collect());
        }
        table
    }

    /// The cluster of the row that has that id, or `SOURCE:ID`.
    pub fn cluster(&self, member: &str) -> Result<Cluster> {
        let groups = self.resolution.groups.as_ref().ok_or_else(|| Error::new("only `dedupe` makes clusters"))?;
        let names = &self.names[0];
        let first = groups.first_of[names.row(member)? as usize];
        let is_member = |row: u32| groups.first_of[row as usize] == first;
        let members: Vec<u32> = (0..groups.first_of.len() as u32).filter(|&row| is_member(row)).collect();
        let merges = groups.merges.iter().filter(|merge| is_member(merge.pair.0) || is_member(merge.pair.1));
        let links = merges.map(|it| Link { rows: it.pair, probability: it.probability.into(), cluster_size: None });
        Ok(Cluster {
            links: self.inspect(|inspected| Ok(inspected.named(links.collect())))?,
            members: members.iter().map(|&row| names.name(row)).collect(),
            rows: names.rows.take(&members),
        })
    }

    /// What `evaluate` reads of a result. The rows' ids are in `id`, whatever the tables call them.
    pub fn delivered(&self) -> Batch {
        let [left, right] = &self.names;
        let all: Vec<u32> = (0..left.rows.len() as u32).collect();
        let table = |rows: &[u32], columns: Vec<(Name, Column)>| {
            let sources = left.has_sources().then(|| rows.iter().map(|&row| left.source(row)).collect());
            let named = Batch::of_len(rows.len()).with_columns([(IDS[0].into(), left.ids(rows))]);
            named.with_columns(sources.map(|sources| (SOURCE.into(), sources))).with_columns(columns)
        };
        if let Some(groups) = &self.resolution.groups {
            let clusters = groups.first_of.iter().map(|&first| Value::from(first as usize)).collect();
            let probabilities = groups.probability.iter().map(|&probability| shown(probability)).collect();
            return table(&all, vec![(CLUSTER.into(), clusters), (PROBABILITY.into(), probabilities)]);
        }
        let accepted = |row: u32| self.resolution.hits_of(row).iter().filter(|hit| hit.accepted);
        let unmatched = all.iter().filter(|&&row| accepted(row).next().is_none()).map(|&row| (row, u32::MAX, 0.0));
        let matched = all.iter().flat_map(|&row| accepted(row)).map(|hit| (hit.left, hit.right, hit.probability));
        let (lefts, rights, probabilities): (Vec<u32>, Vec<u32>, Vec<f32>) = matched.chain(unmatched).collect();
        let probabilities = probabilities.into_iter().map(shown).collect();
        table(&lefts, vec![(IDS[1].into(), right.ids(&rights)), (PROBABILITY.into(), probabilities)])
    }

    /// A truth table that may call its ids as the tables do, with those columns as in [`Self::delivered`].
    pub fn with_plain_ids(&self, truth: Batch) -> Batch {
        let own = |side: usize| {
            let name = format!("{}{}", ["", HIT][side], self.id_columns()[side]?);
            Some((IDS[side].into(), truth.get(&name)?.clone()))
        };
        let ids: Vec<(Name, Column)> = [0, 1].into_iter().filter_map(own).collect();
        truth.with_columns(ids)
    }
}
