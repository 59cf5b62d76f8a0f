//! A match's result as rows, and what has changed in it since an earlier version.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Member, Opened};
use crate::config::Node;
use crate::error::Result;
use crate::journal::Journal;
use crate::run::MatchStep;
use crate::state::accounts::Role;
use crate::step::link::kept::{Baseline, ChangeCounts, Version};
use crate::step::link::live::Marks;
use crate::table::Stream;

/// How many earlier versions are offered.
const MOST_VERSIONS: usize = 36;

/// The rows that a recipe would write with today's decisions and thresholds.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ResultSource {
    pub recipe: String,
    /// The run of an earlier version. The rows then have `match_change`.
    pub since: Option<String>,
    /// Only the matches that are new, changed or gone, as `what_changed` writes them.
    #[serde(default)]
    pub only_changes: bool,
    /// The options of a `merge`, for one row for each cluster.
    #[schema(value_type = Option<Object>)]
    pub merge: Option<serde_json::Value>,
    /// Adds `match_row`, by which the routes of a match know a row.
    #[serde(default)]
    pub numbered: bool,
}

#[derive(Serialize, ToSchema)]
pub struct MatchChanges {
    /// The run that the result is compared with: by default, the last that had other rows, or else the one before.
    pub since: Option<String>,
    pub counts: ChangeCounts,
    /// The earlier ones that are kept, the newest first.
    pub versions: Vec<MatchVersion>,
}

#[derive(Serialize, ToSchema)]
pub struct MatchVersion {
    pub run: String,
    pub at: i64,
}

impl Opened {
    fn baseline(&self, since: Option<&String>) -> Result<Option<Arc<Baseline>>> {
        Ok(since.map(|run| self.live.baseline(run)).transpose()?.flatten())
    }
}

impl Member {
    pub fn match_changes(&self, recipe: &str, since: Option<String>) -> Result<MatchChanges> {
        let step = self.match_step(recipe, Role::Viewer)?;
        let opened = self.with_result(&step)?;
        let own = opened.live.version();
        let runs = step.folder.runs().into_iter().skip_while(|run| *run != own.run).skip(1).take(MOST_VERSIONS);
        let mut earlier: Vec<Version> = runs.map(|run| step.folder.version(&run)).collect::<Result<_>>()?;
        earlier.retain(|version| version.is_of_one_table() == own.is_of_one_table());
        let usual = earlier.iter().find(|version| !version.has_rows_of(own)).or(earlier.first());
        let since = since.or(usual.map(|version| version.run.clone()));
        let changes = opened.current.changes(opened.baseline(since.as_ref())?.as_deref());
        let versions = earlier.into_iter().map(|Version { run, at, .. }| MatchVersion { run, at }).collect();
        Ok(MatchChanges { since, counts: ChangeCounts::of(&changes), versions })
    }

    /// Changes with the rows.
    pub(in crate::workspace) fn result_stamp(&self, source: &ResultSource) -> Result<String> {
        let step = self.result_step(source)?;
        Ok(format!("{} {}", self.with_result(&step)?.current.stamp, step.whole_definition()))
    }

    fn result_step(&self, source: &ResultSource) -> Result<MatchStep> {
        let step = self.match_step(&source.recipe, Role::Viewer)?;
        // Both have rows that the output may leave out.
        if (source.only_changes || step.output.is_none()) && !self.sees_sources(&step)? {
            self.require(step.catalog.project(), Role::Editor)?;
        }
        Ok(step)
    }

    pub(in crate::workspace) fn result_rows(&self, source: &ResultSource, journal: &Journal) -> Result<Stream> {
        let step = self.result_step(source)?;
        let opened = self.with_result(&step)?;
        let current = &opened.current;
        let baseline = opened.baseline(source.since.as_ref())?;
        if source.only_changes {
            let changes = Stream::from_table(current.table_of_changes(baseline.as_deref()));
            return Ok(without_dropped_columns(changes, &step, &opened, journal));
        }
        let is_merged = source.merge.is_some() || step.is_followed_by_merge();
        let changes = baseline.filter(|_| !is_merged).map(|baseline| current.changes(Some(&baseline)));
        let rows = current.rows(Marks { numbered: source.numbered && !is_merged, changes });
        step.finish(rows, source.merge.as_ref().map(Node::from), journal)
    }
}

/// Leaves out the user's columns that the later steps drop, such as the cleaned copies of the guide.
fn without_dropped_columns(changes: Stream, step: &MatchStep, opened: &Opened, journal: &Journal) -> Stream {
    let own = opened.current.rows(Marks::default()).schema().clone();
    let Ok(finished) = step.finish(Stream::new(own.clone(), std::iter::empty()), None, journal) else { return changes };
    let mut kept = changes.schema().clone();
    kept.retain(|name| !own.contains(name) || finished.schema().contains(name) || name.starts_with("match_"));
    changes.select(kept)
}
