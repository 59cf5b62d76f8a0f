//! A match's result at one moment. Its counts, rows, pairs and changes are all read from here.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::part::Part;
use super::rescored::{Rescored, Whole};
use crate::error::Result;
use crate::journal::Journal;
use crate::link::candidates::Pair;
use crate::link::explain;
use crate::link::job::Scored;
use crate::link::resolve::{Matches, Resolution, Settings};
use crate::link::rules::Ruling;
use crate::link::{Inference, LEFT, RIGHT};
use crate::step::link::dedupe::{self, Clustering, Members};
use crate::step::link::kept::{Baseline, Change, Loaded, Standing, entries};
use crate::step::link::results::{self, Linked};
use crate::step::link::review::{self, Reviewed};
use crate::step::link::rulings::{Answer, Decided, Given};
use crate::step::link::summary::MatchSummary;
use crate::step::link::tables::{Tables, rewritten};
use crate::table::{Batch, Column, Stream, Value};

pub struct Current {
    /// Changes with the result.
    pub stamp: String,
    pub(super) rescored: Arc<Rescored>,
    pub(super) whole: Arc<Whole>,
    pub resolution: Resolution,
    /// The oldest first.
    pub decided: Vec<Decided>,
    pub(super) answers: Vec<Answer>,
    clustering: OnceLock<Option<Arc<Clustering>>>,
    /// For each left row, the places in `decided` of its decisions.
    by_row: OnceLock<HashMap<u32, Vec<u32>>>,
}

const ROW: &str = "match_row";
const CHANGE: &str = "match_change";

/// Columns that a screen adds to a result.
#[derive(Default)]
pub struct Marks {
    /// `match_row`: each row's number in the kept table, from 0.
    pub numbered: bool,
    /// `match_change`.
    pub changes: Option<Vec<Change>>,
}

impl Marks {
    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.numbered.then_some(ROW).into_iter().chain(self.changes.as_ref().map(|_| CHANGE))
    }

    fn add(&self, mut batch: Batch, first: usize) -> Batch {
        let rows = first..first + batch.len();
        if self.numbered {
            batch.set(ROW, rows.clone().map(Value::from).collect());
        }
        if let Some(changes) = &self.changes {
            let change = |row: usize| {
                let own = changes.get(changes.partition_point(|change| (change.row as usize) < row));
                Value::from(own.filter(|change| change.row as usize == row).map(|change| change.kind.name()))
            };
            batch.set(CHANGE, rows.map(change).collect());
        }
        batch
    }
}

fn reviewed(resolution: &Resolution) -> impl Iterator<Item = Reviewed> {
    let merges =
        resolution.groups.iter().flat_map(|groups| groups.merges.iter().map(|it| Reviewed::of_merge(it, groups)));
    resolution.hits.iter().map(Reviewed::of_hit).chain(merges)
}

impl Current {
    pub(super) fn new(
        stamp: String,
        rescored: Arc<Rescored>,
        whole: Arc<Whole>,
        resolution: Resolution,
        decided: Vec<Decided>,
        answers: Vec<Answer>,
    ) -> Current {
        Current {
            stamp,
            rescored,
            whole,
            resolution,
            decided,
            answers,
            clustering: OnceLock::new(),
            by_row: OnceLock::new(),
        }
    }

    pub fn kept(&self) -> &Loaded {
        &self.rescored.kept
    }

    pub(super) fn scored(&self) -> Option<&Scored> {
        self.rescored.scored.as_deref()
    }

    pub fn settings(&self) -> Settings {
        self.whole.settings()
    }

    /// The result before any decision that was taken since the run.
    pub fn undecided(&self) -> &Resolution {
        &self.whole.resolution
    }

    /// Whether it rests on what the run's own result did.
    pub fn is_as_run(&self) -> bool {
        self.answers == self.kept().links.answers && self.settings() == self.kept().version.settings()
    }

    /// How many answers the model has not been trained on.
    pub fn untrained_answers(&self) -> usize {
        let known: foldhash::HashSet<&Answer> = self.kept().links.answers.iter().collect();
        self.answers.iter().filter(|answer| answer.given != Given::Removal && !known.contains(answer)).count()
    }

    pub fn summary(&self) -> MatchSummary {
        let Loaded { version, tables, .. } = self.kept();
        let subject = version.model.as_ref().map(|model| model.subject).unwrap_or_default();
        let ignored =
            |field: &_| version.model.iter().flat_map(|it| &it.fields).any(|it| it.ignored && it.field == *field);
        let fields = version.fields.iter().filter(|field| !ignored(field)).cloned().collect();
        let mut summary = MatchSummary::new(&Inference { subject, fields, ..Inference::default() });
        summary.doubts.clone_from(&version.doubts);
        match &self.resolution.groups {
            Some(groups) => {
                summary.clusters = Some((0..).zip(&groups.first_of).filter(|(row, first)| row == *first).count());
                dedupe::tally(&mut summary, groups, 0..tables.left.len(), &self.settings());
            }
            None => _ = results::tally(&mut summary, &self.resolution.hits, tables.left.len(), &self.settings()),
        }
        summary.estimate_errors();
        summary
    }

    fn clustering(&self) -> Option<&Arc<Clustering>> {
        let named =
            |groups| Clustering::named(groups, self.scored(), &self.kept().names[LEFT], &Journal::quiet()).into();
        self.clustering.get_or_init(|| self.resolution.groups.clone().map(named)).as_ref()
    }

    /// The `cluster_id` of the clusters that start at these rows.
    pub fn cluster_ids(&self, firsts: &[u32]) -> Option<Column> {
        Some((self.clustering()?.names)(firsts))
    }

    /// The rows as the step would write them.
    pub fn rows(self: &Arc<Current>, marks: Marks) -> Stream {
        let Loaded { tables, names, .. } = self.kept();
        let options = self.whole.options.clone();
        let input = tables.left.schema().with(marks.names());
        if let Some(clustering) = self.clustering() {
            let members = Members::new(&input, clustering.clone(), names[LEFT].clone(), options);
            let schema = members.schema.clone();
            return rewritten(&tables.left, schema, move |first, batch| members.write(marks.add(batch, first), first));
        }
        let current = self.clone();
        rewritten(&tables.left, results::schema(&input, tables.right.schema(), &options), move |first, batch| {
            let right = &current.kept().names[RIGHT];
            let linked = Linked { hits: &current.resolution.hits, scored: current.scored(), right, options: &options };
            linked.write(marks.add(batch, first), first)
        })
    }

    fn with_standing<T>(&self, work: impl FnOnce(&Standing) -> T) -> T {
        let Loaded { version, names, .. } = self.kept();
        work(&Standing {
            names,
            resolution: &self.resolution,
            clusters: self.clustering().map(|clustering| &clustering.names),
            entries: &entries(&self.resolution, &self.settings()),
            answers: &self.answers,
            settings: self.settings(),
            model: version.model.as_ref(),
            rules: &version.rules,
        })
    }

    pub fn changes(&self, baseline: Option<&Baseline>) -> Vec<Change> {
        self.with_standing(|standing| standing.changes(baseline))
    }

    pub fn table_of_changes(&self, baseline: Option<&Baseline>) -> Batch {
        self.with_standing(|it| it.table(&it.changes(baseline), baseline, &self.kept().version.prefix))
    }

    /// The latest decision on two rows.
    pub fn decision_on(&self, (a, b): Pair) -> Option<&Decided> {
        let by_row = self.by_row.get_or_init(|| {
            let mut by_row: HashMap<u32, Vec<u32>> = HashMap::default();
            for (at, decided) in (0..).zip(&self.decided) {
                decided.rows[LEFT].iter().for_each(|&row| by_row.entry(row).or_default().push(at));
            }
            by_row
        });
        let latest = |(a, b): Pair| {
            let is_about = |at: &&u32| self.decided[**at as usize].rows[RIGHT].binary_search(&b).is_ok();
            by_row.get(&a)?.iter().rfind(is_about).copied()
        };
        let reversed = self.kept().tables.is_one().then(|| latest((b, a))).flatten();
        Some(&self.decided[latest((a, b)).max(reversed)? as usize])
    }

    /// The doubtful pairs, a sample of those that the run was sure of, and all that have a decision.
    pub fn to_review(&self) -> Vec<Reviewed> {
        let settings = self.settings();
        let sure = reviewed(self.undecided()).filter(|it| it.is_sure(&settings)).collect();
        let mut pairs: Vec<Reviewed> = reviewed(&self.resolution).filter(|it| !it.is_sure(&settings)).collect();
        pairs.extend(review::sample(sure, self.kept().version.review_sample));
        let is_one_table = self.kept().tables.is_one();
        let decided = self.decided.iter().filter_map(|decided| {
            let [lefts, rights] = &*decided.rows;
            Some((lefts[0], *rights.iter().find(|&&right| !is_one_table || right != lefts[0])?))
        });
        let mut pairs = review::with_decided(pairs, decided, is_one_table);
        for reviewed in &mut pairs {
            reviewed.cluster = self.first_of(reviewed.pair);
        }
        pairs
    }

    /// The first row of the cluster that two rows share.
    fn first_of(&self, rows: Pair) -> Option<u32> {
        let groups = self.resolution.groups.as_ref().filter(|_| self.resolution.accepts(rows))?;
        Some(groups.first_of[rows.0 as usize])
    }

    /// As in a review dataset.
    pub fn rows_of_pairs(&self, pairs: &[Reviewed]) -> Stream {
        let [left, right] = self.kept().sides.tables.each_ref().map(|table| table.rows.clone());
        let clusters = self.clustering().map(|clustering| &clustering.names);
        review::rows(&Tables { left, right }, self.rescored.scored.as_ref(), pairs, clusters, self.settings())
    }

    /// Each link of the result, and each that a lower threshold might add, with whether it is accepted.
    pub fn links(&self) -> Vec<(Pair, f32, bool)> {
        let by_row = self.resolution.hits.chunk_by(|a, b| a.left == b.left);
        let keeps_all = self.settings().matches == Matches::Many;
        let hits = by_row.flat_map(|hits| hits.iter().take(if keeps_all { hits.len() } else { 1 }));
        let mut links: Vec<_> = hits.map(|hit| ((hit.left, hit.right), hit.probability, hit.accepted)).collect();
        if let Some(groups) = &self.resolution.groups {
            let joined = (0..).zip(&groups.first_of).filter(|(row, first)| row != *first);
            links.extend(joined.map(|(row, &first)| ((first, row), groups.probability[row as usize], true)));
            let refused = groups.merges.iter().filter(|merge| !merge.accepted);
            links.extend(refused.map(|merge| (merge.pair, merge.probability, false)));
        }
        links
    }

    /// The rows that one was compared with and that had some chance, or that were decided on with it.
    pub fn candidates(&self, row: u32) -> Vec<u32> {
        let Some(scored) = self.scored() else { return Vec::new() };
        let is_one_table = scored.scope.is_one_table;
        let record = scored.left.record_of[row as usize];
        let own = scored.likely.iter().filter(|pair| pair.0 == record || is_one_table && pair.1 == record);
        let partner = |&pair: &Pair| if pair.0 == record { scored.rows_of(pair).1 } else { scored.rows_of(pair).0 };
        let mut rows: Vec<u32> = own.map(partner).collect();
        rows.extend(self.resolution.hits_of(row).iter().map(|hit| hit.right));
        if let Some(groups) = &self.resolution.groups {
            let cluster = groups.first_of[row as usize];
            rows.extend((0..).zip(&groups.first_of).filter(|(_, first)| **first == cluster).map(|(row, _)| row));
        }
        for [lefts, rights] in self.decided.iter().map(|decided| &*decided.rows) {
            rows.extend(lefts.contains(&row).then_some(rights[0]));
            rows.extend((is_one_table && rights.contains(&row)).then_some(lefts[0]));
        }
        rows.retain(|&other| !is_one_table || other != row);
        rows.sort_unstable();
        rows.dedup();
        rows
    }

    /// Of two rows, by the evidence alone.
    pub fn odds(&self, rows: Pair) -> f64 {
        self.scored().map_or(0.0, |scored| scored.scorer.odds_of(&scored.compare_rows(rows)))
    }

    pub fn evidence(&self, rows: Pair) -> Vec<explain::Evidence> {
        self.scored().map(|scored| explain::evidence(&scored.scorer, &scored.compare_rows(rows))).unwrap_or_default()
    }

    /// For each of some rows, the rule, threshold, rival or decision that joins it to `row` or keeps it apart.
    pub fn because(&self, row: u32, others: &[u32]) -> Result<Vec<String>> {
        let ruling = Ruling { left: vec![row], right: others.to_vec(), same: false };
        let touched = self.rescored.components().around(&Answer { ruling, given: Given::Label }, &self.answers);
        Part::resolve(&self.rescored, &self.whole, &touched, |part, job, scored, resolution| {
            let places = |&other: &u32| (part.place(LEFT, row), part.place(RIGHT, other));
            others.iter().map(|other| explain::because(job, scored, &resolution, places(other))).collect()
        })
    }
}
