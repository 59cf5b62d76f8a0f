//! What a notice says: names, counts and a link. It never has a cell, nor an error's message, which may quote one.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::config::notices::Event;
use crate::connector::Catalog;
use crate::run::{self, RunStatus};
use crate::workspace::Workspace;
use crate::workspace::runs::{RunDetails, recipe_of};

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Notice {
    pub event: Event,
    /// One sentence.
    pub text: String,
    pub link: String,
    pub recipe: Option<String>,
    pub run: Option<String>,
    pub status: Option<RunStatus>,
    pub rows_in: Option<u64>,
    pub rows_out: Option<u64>,
    pub matches: Option<MatchChanges>,
}

/// Since the run before.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = NoticeMatchChanges)]
pub struct MatchChanges {
    pub new: usize,
    pub changed: usize,
    pub gone: usize,
}

impl Notice {
    pub(super) fn bare(event: Event, text: &str, link: String) -> Notice {
        let text = text.to_owned();
        Notice {
            event,
            text,
            link,
            recipe: None,
            run: None,
            status: None,
            rows_in: None,
            rows_out: None,
            matches: None,
        }
    }

    /// A run can fail after it has published new matches, and so have two.
    pub(super) fn of_run(workspace: &Workspace, catalog: &Catalog, details: &RunDetails, address: &str) -> Vec<Notice> {
        let RunDetails { run, report, .. } = details;
        let (project, name) = recipe_of(&catalog.ownership, &run.stored_name);
        let recipe = catalog.config.address("recipes", project, name);
        let about_run = |event, what: &str| Notice {
            recipe: Some(recipe.clone()),
            run: Some(run.id.clone()),
            status: Some(run.status),
            rows_in: report.as_ref().map(|report| report.rows_in),
            rows_out: report.as_ref().map(|report| report.rows_out),
            ..Notice::bare(event, &format!("{recipe}: {what}."), format!("{address}/runs/{}", run.id))
        };
        let provenance = report.as_ref().and_then(|report| report.provenance.as_ref());
        let ending = match run.status {
            // The run that called it fails with it.
            _ if provenance.is_some_and(|provenance| provenance.called_by.is_some()) => None,
            RunStatus::Failed => Some(about_run(Event::Failed, "the run failed")),
            RunStatus::Interrupted => Some(about_run(Event::Failed, "the run was interrupted")),
            RunStatus::Rejected => Some(about_run(Event::Rejected, "the data failed its checks")),
            _ => None,
        };
        let changes = Some(match_changes(workspace, &run.id)).filter(|it| *it != MatchChanges::default());
        let news = changes.map(|MatchChanges { new, changed, gone }| Notice {
            matches: changes,
            ..about_run(Event::NewMatches, &format!("{new} new, {changed} changed and {gone} gone among its matches"))
        });
        news.into_iter().chain(ending).collect()
    }
}

/// Those of all the run's matches, if it published them.
fn match_changes(workspace: &Workspace, id: &str) -> MatchChanges {
    let report = run::saved_report(&workspace.home, id).ok();
    let published = report.filter(|report| report.location.is_some() || report.status == RunStatus::Done);
    let details = published.into_iter().flat_map(|report| report.steps).filter_map(|step| step.details);
    let changes = details.filter_map(|details| MatchChanges::deserialize(&details["changes"]).ok());
    changes.fold(MatchChanges::default(), |all, one| MatchChanges {
        new: all.new + one.new,
        changed: all.changed + one.changed,
        gone: all.gone + one.gone,
    })
}
