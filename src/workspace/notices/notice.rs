//! What a notice says: names, counts and a link. It never has a cell, nor an error's message, which may quote one.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::config::notices::Event;
use crate::connector::Catalog;
use crate::error::Result;
use crate::run::{self, RunStatus};
use crate::step::link::kept::{ChangeCounts, Folder};
use crate::workspace::Workspace;
use crate::workspace::jobs::runs::{RunDetails, recipe_of};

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
    /// Since the run before.
    pub matches: Option<ChangeCounts>,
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
    pub(super) fn of_run(
        workspace: &Workspace,
        catalog: &Catalog,
        details: &RunDetails,
        address: &str,
    ) -> Result<Vec<Notice>> {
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
        // The details of an interrupted run have no report.
        let provenance = run::saved_report(&workspace.home, &run.id).ok().and_then(|report| report.provenance);
        let ending = match run.status {
            // The run that called it fails with it.
            _ if provenance.is_some_and(|provenance| provenance.called_by.is_some()) => None,
            RunStatus::Failed => Some(about_run(Event::Failed, "the run failed")),
            RunStatus::Interrupted => Some(about_run(Event::Failed, "the run was interrupted")),
            RunStatus::Rejected => Some(about_run(Event::Rejected, "the data failed its checks")),
            _ => None,
        };
        let changes = changes_of_run(workspace, &run.id)?;
        let news = (changes != ChangeCounts::default())
            .then(|| Notice { matches: Some(changes), ..about_run(Event::NewMatches, &in_words(changes)) });
        Ok(news.into_iter().chain(ending).collect())
    }
}

/// By the versions that it kept, which the next run starts from. The report of a killed run may not have them.
fn changes_of_run(workspace: &Workspace, id: &str) -> Result<ChangeCounts> {
    let versions = Folder::versions_of_run(&workspace.home, id)?;
    Ok(versions.iter().map(|version| version.changes).fold(ChangeCounts::default(), ChangeCounts::plus))
}

fn in_words(ChangeCounts { new, changed, gone, retracted }: ChangeCounts) -> String {
    let counts = format!("{new} new, {changed} changed and {gone} gone among its matches");
    match retracted {
        0 => counts,
        1 => format!("{counts}. 1 that was sure no longer is"),
        _ => format!("{counts}. {retracted} that were sure no longer are"),
    }
}
