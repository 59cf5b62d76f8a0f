//! Starting, following and stopping runs.

use std::time::Duration;

use actix_web::web::{Bytes, Json, Path, Query};
use actix_web::{HttpResponse, delete, get, put};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::caller::Caller;
use super::isolated::IsolatedRequest;
use super::reply::{Done, Failure, Reply};
use super::transfer::{attachment, download};
use crate::config::Schedule;
use crate::error::{Error, ErrorKind};
use crate::journal::Journal;
use crate::run::PhaseDiff;
use crate::workspace::Member;
use crate::workspace::jobs::runs::{Run, RunDetails};
use crate::workspace::paging::rows::DownloadFormat;

routes![
    start_run,
    set_schedule,
    remove_schedule,
    recipe_status,
    recipe_log,
    stop_recipe,
    list_jobs,
    list_runs,
    get_run,
    stop_run,
    phase_diffs,
    get_attachment
];

const RUNS_LISTED: usize = 200;
const LOG_POLL: Duration = Duration::from_millis(200);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct RunQuery {
    /// Runs only this phase, from the checkpoint before it.
    phase: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct RunsQuery {
    recipe: Option<String>,
    /// 200 by default.
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct RecipeStatus {
    recipe: String,
    /// `up` while a run is queued or running, and else `down`.
    status: &'static str,
    /// The latest.
    run: Option<Run>,
}

#[derive(Serialize, ToSchema)]
struct Jobs {
    /// With those that wait.
    running: Vec<Run>,
    done: Vec<Run>,
}

/// Queues a run. A recipe with mistakes is refused at once.
#[utoipa::path(params(RunQuery), responses((status = 200, body = Run)))]
#[put("/recipes/{recipe}/run")]
async fn start_run(caller: Caller, recipe: Path<String>, query: Query<RunQuery>) -> Reply {
    caller.json(move |member| Ok(member.run(&member.start_run(&recipe, query.into_inner().phase)?)?.run)).await
}

/// Writes a recipe's `schedule` into its YAML. `/overview` has each recipe's next run.
#[utoipa::path(responses((status = 200, body = Done)))]
#[put("/recipes/{recipe}/schedule")]
async fn set_schedule(caller: Caller, recipe: Path<String>, schedule: Json<Schedule>) -> Reply {
    caller.act(move |member| member.set_schedule(&recipe, Some(&schedule))).await
}

/// Takes a recipe's `schedule` away.
#[utoipa::path(responses((status = 200, body = Done)))]
#[delete("/recipes/{recipe}/schedule")]
async fn remove_schedule(caller: Caller, recipe: Path<String>) -> Reply {
    caller.act(move |member| member.set_schedule(&recipe, None)).await
}

/// Whether a recipe is running, and its latest run.
#[utoipa::path(responses((status = 200, body = RecipeStatus)))]
#[get("/recipes/{recipe}/status")]
async fn recipe_status(caller: Caller, recipe: Path<String>) -> Reply {
    let describe = move |member: &Member| {
        let run = member.latest_run(&recipe)?;
        let status = if run.as_ref().is_some_and(|run| !run.status.has_ended()) { "up" } else { "down" };
        Ok(RecipeStatus { recipe: recipe.into_inner(), status, run })
    };
    caller.json(describe).await
}

/// The log of a recipe's latest run, as text that streams until the run ends.
#[utoipa::path(responses((status = 200, body = String, content_type = "text/plain")))]
#[get("/recipes/{recipe}/log")]
async fn recipe_log(caller: Caller, recipe: Path<String>) -> Reply {
    let never_ran = || Error::of(ErrorKind::NotFound, "this recipe has not run yet");
    let id = caller.work(move |member| Ok(member.latest_run(&recipe)?.ok_or_else(never_ran)?.id)).await?;
    let lines = futures_util::stream::try_unfold(Some(0), move |sent| next_lines(caller.clone(), id.clone(), sent));
    Ok(HttpResponse::Ok().content_type("text/plain; charset=utf-8").streaming(lines))
}

/// `sent` counts the entries already sent, and is `None` after the last line.
async fn next_lines(
    caller: Caller,
    id: String,
    sent: Option<usize>,
) -> Result<Option<(Bytes, Option<usize>)>, Failure> {
    let Some(sent) = sent else { return Ok(None) };
    loop {
        let id = id.clone();
        let RunDetails { run, log, report, .. } = caller.work(move |member| member.run(&id)).await?;
        let mut text: String = log.iter().skip(sent).map(|entry| format!("{}\n", entry.message)).collect();
        if run.status.has_ended() {
            text.extend(
                report
                    .map(|report| report.summary().to_string())
                    .into_iter()
                    .chain(run.error.map(|error| error + "\n")),
            );
            text += &format!("{}\n", serde_json::json!(run.status).as_str().unwrap_or_default());
            return Ok(Some((text.into(), None)));
        } else if !text.is_empty() {
            return Ok(Some((text.into(), Some(log.len()))));
        }
        tokio::time::sleep(LOG_POLL).await;
    }
}

/// Stops a recipe's runs. What they were writing stays as it was.
#[utoipa::path(responses((status = 200, body = Done)))]
#[put("/recipes/{recipe}/stop")]
async fn stop_recipe(caller: Caller, recipe: Path<String>) -> Reply {
    caller.act(move |member| member.stop_runs(&recipe)).await
}

/// The latest runs: those under way, and those that have ended.
#[utoipa::path(responses((status = 200, body = Jobs)))]
#[get("/jobs")]
async fn list_jobs(caller: Caller) -> Reply {
    let list = |member: &Member| {
        let (done, running) = member.runs()?.take(RUNS_LISTED).partition(|run| run.status.has_ended());
        Ok(Jobs { running, done })
    };
    caller.json(list).await
}

/// Runs, newest first, with those of the command line.
#[utoipa::path(params(RunsQuery), responses((status = 200, body = Vec<Run>)))]
#[get("/runs")]
async fn list_runs(caller: Caller, query: Query<RunsQuery>) -> Reply {
    let list = move |member: &Member| {
        let runs = member.runs_of(query.recipe.as_deref())?;
        Ok(runs.take(query.limit.unwrap_or(RUNS_LISTED)).collect::<Vec<_>>())
    };
    caller.json(list).await
}

/// A run's progress, log and report.
#[utoipa::path(responses((status = 200, body = RunDetails)))]
#[get("/runs/{run}")]
async fn get_run(caller: Caller, run: Path<String>) -> Reply {
    caller.json(move |member| member.run(&run)).await
}

/// Stops one of the server's runs.
#[utoipa::path(responses((status = 200, body = Done)))]
#[put("/runs/{run}/stop")]
async fn stop_run(caller: Caller, run: Path<String>) -> Reply {
    caller.act(move |member| member.stop_run(&run)).await
}

/// What each phase changed. Empty for a recipe with no phases.
#[utoipa::path(responses((status = 200, body = Vec<PhaseDiff>)))]
#[get("/runs/{run}/diff")]
async fn phase_diffs(caller: Caller, run: Path<String>) -> Reply {
    IsolatedRequest::Diff { run: run.into_inner() }.send(&caller, None).await
}

/// A file that a run left beside its report.
#[utoipa::path(responses((status = 200, content_type = "application/octet-stream")))]
#[get("/runs/{run}/attachments/{name}")]
async fn get_attachment(caller: Caller, path: Path<(String, String)>) -> Reply {
    let file = caller.work(move |member| member.attachment(&path.0, &path.1)).await?;
    match file.name.strip_suffix(".csv").map(str::to_owned) {
        // Written again, so that no cell is a formula.
        Some(stem) => {
            download(&caller, &stem, DownloadFormat::Csv, |member| file.read(&member.workspace, &Journal::quiet()))
                .await
        }
        None => attachment(file),
    }
}
