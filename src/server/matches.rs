//! Routes of a match as one thing. Its rows are a `result` source of `/rows` and `/download`.

use actix_web::web::{Json, Path, Query};
use actix_web::{get, post, put};
use serde::Deserialize;
use utoipa::IntoParams;

use super::caller::Caller;
use super::isolated::IsolatedRequest;
use super::projects::NewName;
use super::reply::{Done, Reply};
use crate::review::Recorded;
use crate::workspace::matches::{
    AuditRound, CandidateQuery, Candidates, Choices, Created, MatchChanges, MatchSettings, MatchState, NewMatch,
    NewerFile, NewerFilesOutcome, PairDecision, QuestionRound,
};
use crate::workspace::paging::rows::TextRows;
use crate::workspace::spellings::{SpellingsRequest, Standardisation};

routes![
    create_match,
    get_match,
    get_match_choices,
    change_match_choices,
    set_match,
    rename_match,
    use_newer_files,
    match_changes,
    list_candidates,
    list_questions,
    audit_match,
    decide_match_pair,
    list_spellings,
    standardise_column,
];

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct SinceQuery {
    /// The run of an earlier version.
    since: Option<String>,
}

/// Writes the recipe file of a match from some choices, and starts it.
#[utoipa::path(responses((status = 200, body = Created)))]
#[post("/matches")]
async fn create_match(caller: Caller, body: Json<NewMatch>) -> Reply {
    caller.json(move |member| member.create_match(&body)).await
}

/// A match's sources, and the counts of its result with every decision so far.
#[utoipa::path(responses((status = 200, body = MatchState)))]
#[get("/matches/{recipe}")]
async fn get_match(caller: Caller, recipe: Path<String>) -> Reply {
    caller.json(move |member| member.match_state(&recipe)).await
}

/// The choices that a guided match was written from.
#[utoipa::path(responses((status = 200, body = Choices)))]
#[get("/matches/{recipe}/choices")]
async fn get_match_choices(caller: Caller, recipe: Path<String>) -> Reply {
    caller.json(move |member| member.match_choices(&recipe)).await
}

/// Writes a guided match again from other choices, and starts it. Its decisions stay.
#[utoipa::path(responses((status = 200, body = Created)))]
#[put("/matches/{recipe}/choices")]
async fn change_match_choices(caller: Caller, recipe: Path<String>, body: Json<Choices>) -> Reply {
    caller.json(move |member| member.change_match(&recipe, &body)).await
}

/// Sets the threshold, or switches double review, in the YAML.
#[utoipa::path(responses((status = 200, body = Done)))]
#[put("/matches/{recipe}/settings")]
async fn set_match(caller: Caller, recipe: Path<String>, body: Json<MatchSettings>) -> Reply {
    caller.act(move |member| member.set_match(&recipe, &body)).await
}

/// Renames a match, which keeps its result, its versions and its decisions.
#[utoipa::path(responses((status = 200, body = Done)))]
#[put("/matches/{recipe}/name")]
async fn rename_match(caller: Caller, recipe: Path<String>, body: Json<NewName>) -> Reply {
    caller.act(move |member| member.rename_match(&recipe, &body.name)).await
}

/// Points a match at other uploads and starts it, or else says which of its columns they lack.
#[utoipa::path(responses((status = 200, body = NewerFilesOutcome)))]
#[post("/matches/{recipe}/files")]
async fn use_newer_files(caller: Caller, recipe: Path<String>, body: Json<Vec<NewerFile>>) -> Reply {
    caller.json(move |member| member.use_newer_files(&recipe, &body)).await
}

/// The earlier versions, and how many matches are new, changed or gone since one of them.
#[utoipa::path(params(SinceQuery), responses((status = 200, body = MatchChanges)))]
#[get("/matches/{recipe}/changes")]
async fn match_changes(caller: Caller, recipe: Path<String>, query: Query<SinceQuery>) -> Reply {
    caller.json(move |member| member.match_changes(&recipe, query.into_inner().since)).await
}

/// One row's candidates, or the rows that a search finds, each with why it is or is not its match.
#[utoipa::path(responses((status = 200, body = Candidates)))]
#[post("/matches/{recipe}/candidates")]
async fn list_candidates(caller: Caller, recipe: Path<String>, body: Json<CandidateQuery>) -> Reply {
    caller.json(move |member| member.candidates(&recipe, &body)).await
}

/// The ten pairs whose answers would teach most, and what the answers so far have done.
#[utoipa::path(responses((status = 200, body = QuestionRound)))]
#[get("/matches/{recipe}/questions")]
async fn list_questions(caller: Caller, recipe: Path<String>) -> Reply {
    caller.json(move |member| member.questions(&recipe)).await
}

/// The next pairs of a random sample, and the precision and recall that its answers measure.
#[utoipa::path(responses((status = 200, body = AuditRound)))]
#[get("/matches/{recipe}/audit")]
async fn audit_match(caller: Caller, recipe: Path<String>) -> Reply {
    caller.json(move |member| member.audit(&recipe)).await
}

/// Decides any two rows. The result follows at once.
#[utoipa::path(responses((status = 200, body = Recorded)))]
#[post("/matches/{recipe}/decisions")]
async fn decide_match_pair(caller: Caller, recipe: Path<String>, body: Json<PairDecision>) -> Reply {
    caller.json(move |member| member.decide_pair(&recipe, &body)).await
}

/// The spellings of a column, each with the value that `standardise` would give it. Writes nothing.
#[utoipa::path(responses((status = 200, body = TextRows)))]
#[post("/spellings")]
async fn list_spellings(caller: Caller, body: Json<SpellingsRequest>) -> Reply {
    IsolatedRequest::Spellings(body.into_inner()).send(&caller, None).await
}

/// Saves the value of each spelling and a recipe that applies them, and starts it.
#[utoipa::path(responses((status = 200, body = Created)))]
#[post("/standardisations")]
async fn standardise_column(caller: Caller, body: Json<Standardisation>) -> Reply {
    caller.json(move |member| member.standardise(&body)).await
}
