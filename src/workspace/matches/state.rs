//! Where a match stands.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Member, Opened};
use crate::connector::Dataset;
use crate::error::{ErrorKind, Result};
use crate::run::MatchStep;
use crate::state::accounts::Role;
use crate::step::link::MatchSummary;
use crate::step::link::kept::Version;
use crate::workspace::access::address_of_key;
use crate::workspace::paging::rows::RowSource;

#[derive(Serialize, ToSchema)]
pub struct MatchState {
    pub finds_duplicates: bool,
    pub sources: Vec<MatchSource>,
    /// The dataset whose screen shows the doubtful pairs.
    pub review: Option<String>,
    pub double_review: bool,
    /// Whether the guide can open its stages again.
    pub is_guided: bool,
    /// Null until a run has kept one, or if it does not fit in the server's memory.
    pub result: Option<KeptResult>,
    pub is_too_large: bool,
}

#[derive(Serialize, ToSchema)]
pub struct MatchSource {
    pub dataset: String,
    /// For an editor, how its upload is read, if it is one that they may replace.
    pub file: Option<RowSource>,
    /// Its rows are not those that the result was made from.
    pub has_changed: bool,
}

/// That of the last run that succeeded, as decisions and thresholds leave it now.
#[derive(Serialize, ToSchema)]
pub struct KeptResult {
    pub run: String,
    pub at: i64,
    /// Changes with the result.
    pub stamp: String,
    pub summary: MatchSummary,
    pub threshold: f64,
    /// The columns that are compared, on each side.
    pub compared: [Vec<String>; 2],
    /// The column that names the left rows.
    pub id: Option<String>,
    /// What `match_source` calls the files, if there are several.
    pub source_names: Vec<String>,
    pub prefix: String,
    /// Whether its rows follow decisions and thresholds. If not, only a run brings the output up to date.
    pub is_live: bool,
    /// No decision or threshold has changed since the run.
    pub is_as_run: bool,
    /// The recipe has changed in a way that needs a run.
    pub is_outdated: bool,
    /// The answers that the model has not learned from yet.
    pub untrained_answers: usize,
}

pub(super) fn has_changed(dataset: &Dataset, version: &Version) -> bool {
    match dataset.version() {
        Ok(None) => version.sources.iter().all(|source| source.location != dataset.location()),
        Ok(fingerprint) => version.sources.iter().all(|source| source.fingerprint != fingerprint),
        // A server that cannot be reached says nothing of its rows.
        Err(error) => error.kind == ErrorKind::NotFound,
    }
}

fn kept_result(step: &MatchStep, Opened { current, .. }: &Opened) -> KeptResult {
    let version = &current.kept().version;
    KeptResult {
        run: version.run.clone(),
        at: version.at,
        stamp: blake3::hash(current.stamp.as_bytes()).to_hex()[..16].to_owned(),
        summary: current.summary(),
        threshold: current.settings().threshold,
        compared: current.kept().sides.tables.each_ref().map(|table| table.compared.clone()),
        id: version.ids.left.clone(),
        source_names: current.kept().tables.left.source_names().map(str::to_owned).collect(),
        prefix: version.prefix.clone(),
        is_live: step.is_repeatable(),
        is_as_run: current.is_as_run(),
        is_outdated: version.definition != step.definition(),
        untrained_answers: current.untrained_answers(),
    }
}

impl Member {
    pub fn match_state(&self, recipe: &str) -> Result<MatchState> {
        let step = self.match_step(recipe, Role::Viewer)?;
        let (opened, is_too_large) = match self.opened(&step) {
            Err(error) if error.kind == ErrorKind::TooLarge => (None, true),
            opened => (opened?, false),
        };
        let catalog = self.catalog()?;
        let source = |dataset: &Dataset| MatchSource {
            dataset: address_of_key(&catalog, &dataset.key),
            file: self.replaceable(&step, dataset).and_then(|declared| RowSource::of_declaration(&declared.value)),
            has_changed: opened.as_ref().is_some_and(|opened| has_changed(dataset, opened.live.version())),
        };
        let review = step.review.as_ref().filter(|dataset| dataset.validation.is_some());
        let settings =
            review.map(|dataset| crate::review::written_settings(&step.catalog, dataset).unwrap_or_default());
        Ok(MatchState {
            finds_duplicates: step.finds_duplicates(),
            sources: step.sources()?.iter().map(source).collect(),
            review: review.map(|dataset| address_of_key(&catalog, &dataset.key)),
            double_review: settings.is_some_and(|settings| settings["double_review"] == true),
            is_guided: self.match_choices(recipe).is_ok(),
            result: opened.as_ref().map(|opened| kept_result(&step, opened)),
            is_too_large,
        })
    }
}
