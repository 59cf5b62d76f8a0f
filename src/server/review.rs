//! Routes of review: ours under `/datasets/{dataset}/review`, then matchID's.

use actix_multipart::Multipart;
use actix_web::web::{Json, Path, Query};
use actix_web::{delete, get, post, put};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::{IntoParams, ToSchema};

use super::caller::Caller;
use super::datasets::FormatQuery;
use super::reply::{Problem, Reply};
use super::transfer::{FileForm, download, receive};
use crate::journal::Journal;
use crate::review::{
    ClusterPage, ClusterQuery, Decision, DocumentUpdate, Imported, PairPage, PairQuery, QueueRequest, Recorded,
    Removal, ReviewPair, ReviewStatistics, Settings, SimilarQuery, written_settings,
};
use crate::state::accounts::Role;
use crate::state::decisions::LoggedDecision;
use crate::workspace::Member;

routes![
    open_review,
    review_statistics,
    next_pairs,
    list_pairs,
    similar_pairs,
    decide_pairs,
    decision_history,
    export_decisions,
    import_decisions,
    list_clusters,
    remove_cluster_member,
    withdraw_absent_decisions,
    validation_settings,
    search_settings,
    search_documents,
    update_document,
];

#[derive(Serialize, ToSchema)]
struct ReviewScreen {
    settings: Settings,
    statistics: ReviewStatistics,
    has_clusters: bool,
    warnings: Vec<Problem>,
}

/// How a dataset is reviewed, and how far that has got.
#[utoipa::path(responses((status = 200, body = ReviewScreen)))]
#[get("/datasets/{dataset}/review")]
async fn open_review(caller: Caller, dataset: Path<String>) -> Reply {
    let screen = move |member: &Member| {
        let review = member.open_review(&dataset)?;
        let settings = review.settings().clone();
        let warnings = settings.warnings.iter().map(Problem::from).collect();
        Ok(ReviewScreen { settings, statistics: review.statistics()?, has_clusters: review.has_clusters(), warnings })
    };
    caller.json(screen).await
}

/// Counts of decisions, the histogram of scores, and the estimated precision and recall of each threshold.
#[utoipa::path(responses((status = 200, body = ReviewStatistics)))]
#[get("/datasets/{dataset}/review/statistics")]
async fn review_statistics(caller: Caller, dataset: Path<String>) -> Reply {
    caller.json(move |member| member.review(&dataset, Role::Viewer)?.statistics()).await
}

/// Takes the next pairs that need the caller, which nobody else is then given for five minutes.
#[utoipa::path(responses((status = 200, body = Vec<ReviewPair>)))]
#[post("/datasets/{dataset}/review/next")]
async fn next_pairs(caller: Caller, dataset: Path<String>, request: Json<QueueRequest>) -> Reply {
    caller.json(move |member| member.review(&dataset, Role::Reviewer)?.next(&member.account.name, &request)).await
}

/// A page of pairs, with their votes.
#[utoipa::path(responses((status = 200, body = PairPage)))]
#[post("/datasets/{dataset}/review/pairs")]
async fn list_pairs(caller: Caller, dataset: Path<String>, query: Json<PairQuery>) -> Reply {
    caller.0.trail.set_words(&query.selection.search);
    caller.json(move |member| member.review(&dataset, Role::Viewer)?.list(&query)).await
}

/// The undecided pairs whose fields agree and differ as those of one pair do. It decides nothing.
#[utoipa::path(responses((status = 200, body = PairPage)))]
#[post("/datasets/{dataset}/review/similar")]
async fn similar_pairs(caller: Caller, dataset: Path<String>, query: Json<SimilarQuery>) -> Reply {
    caller.json(move |member| member.review(&dataset, Role::Viewer)?.similar(&member.account.name, &query)).await
}

/// Records decisions, all or none, and answers once they are on disk.
#[utoipa::path(responses((status = 200, body = Recorded)))]
#[post("/datasets/{dataset}/review/decisions")]
async fn decide_pairs(caller: Caller, dataset: Path<String>, decisions: Json<Vec<Decision>>) -> Reply {
    caller.json(move |member| member.decide(&dataset, decisions.into_inner())).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct HistoryQuery {
    reviewer: Option<String>,
    /// The `number` of the last line of the previous page.
    before: Option<i64>,
    /// 100 by default, and 1000 at most.
    limit: Option<u32>,
}

/// Who decided what, newest first.
#[utoipa::path(params(HistoryQuery), responses((status = 200, body = Vec<LoggedDecision>)))]
#[get("/datasets/{dataset}/review/decisions")]
async fn decision_history(caller: Caller, dataset: Path<String>, query: Query<HistoryQuery>) -> Reply {
    let HistoryQuery { reviewer, before, limit } = query.into_inner();
    let limit = limit.unwrap_or(100);
    caller.json(move |member| member.review(&dataset, Role::Viewer)?.history(reviewer.as_deref(), before, limit)).await
}

/// A file with each vote that stands, its author and its time.
#[utoipa::path(params(FormatQuery), responses((status = 200, content_type = "application/octet-stream")))]
#[get("/datasets/{dataset}/review/export")]
async fn export_decisions(caller: Caller, dataset: Path<String>, query: Query<FormatQuery>) -> Reply {
    let (stem, format) = (format!("{dataset}_decisions"), query.format.unwrap_or_default());
    download(&caller, &stem, format, move |member| member.review(&dataset, Role::Viewer)?.export()).await
}

/// Adds the decisions of an export, or of a table with `validation_decision`.
#[utoipa::path(
    request_body(content = FileForm, content_type = "multipart/form-data"),
    responses((status = 200, body = Imported)),
)]
#[post("/datasets/{dataset}/review/import")]
async fn import_decisions(caller: Caller, dataset: Path<String>, form: Multipart) -> Reply {
    let name = dataset.clone();
    caller.work(move |member| member.dataset(&name, Role::Editor).map(drop)).await?;
    let file = receive(&caller, form).await?;
    let import = move |member: &Member| {
        let table = member.workspace.bounded(file.read(&member.workspace, &Journal::quiet())?)?.collect()?;
        member.deciding(&dataset, Role::Editor, |review, importer| review.import(importer, &table))
    };
    caller.json(import).await
}

/// A page of clusters, with their members.
#[utoipa::path(responses((status = 200, body = ClusterPage)))]
#[post("/datasets/{dataset}/review/clusters")]
async fn list_clusters(caller: Caller, dataset: Path<String>, query: Json<ClusterQuery>) -> Reply {
    caller.json(move |member| member.review(&dataset, Role::Viewer)?.clusters(&query)).await
}

/// Decides that a member differs from each other member of its cluster.
#[utoipa::path(responses((status = 200, body = Recorded)))]
#[post("/datasets/{dataset}/review/removals")]
async fn remove_cluster_member(caller: Caller, dataset: Path<String>, removal: Json<Removal>) -> Reply {
    caller.json(move |member| member.remove_member(&dataset, &removal)).await
}

/// Withdraws every vote on the pairs that are no longer among the rows.
#[utoipa::path(responses((status = 200, body = Recorded)))]
#[delete("/datasets/{dataset}/review/absent")]
async fn withdraw_absent_decisions(caller: Caller, dataset: Path<String>) -> Reply {
    caller
        .json(move |member| member.deciding(&dataset, Role::Editor, |review, name| review.withdraw_absent(name)))
        .await
}

/// matchID's route: the dataset's `validation`, merged over the defaults.
#[utoipa::path(responses((status = 200, body = Object)))]
#[put("/datasets/{dataset}/validation")]
async fn validation_settings(caller: Caller, dataset: Path<String>) -> Reply {
    settings_as_written(caller, dataset.into_inner(), "validation").await
}

/// matchID's route: the same as `validation`.
#[utoipa::path(responses((status = 200, body = Object)))]
#[put("/datasets/{dataset}/search")]
async fn search_settings(caller: Caller, dataset: Path<String>) -> Reply {
    settings_as_written(caller, dataset.into_inner(), "search").await
}

async fn settings_as_written(caller: Caller, dataset: String, status: &'static str) -> Reply {
    let settings = move |member: &Member| {
        let props = written_settings(&member.catalog()?, &member.dataset(&dataset, Role::Viewer)?)?;
        Ok(json!({"dataset": dataset, "status": status, "props": props}))
    };
    caller.json(settings).await
}

/// matchID's route: an Elasticsearch search of an indexed dataset. Hits carry their decisions.
#[utoipa::path(request_body = Object, responses((status = 200, body = Object)))]
#[post("/datasets/{dataset}/_search")]
async fn search_documents(caller: Caller, dataset: Path<String>, body: Json<serde_json::Value>) -> Reply {
    caller.0.trail.set_words(&body.get("query").map(ToString::to_string).unwrap_or_default());
    caller.json(move |member| member.search_documents(&dataset, &body)).await
}

/// matchID's route: decides one pair, by its document's `_id`.
#[utoipa::path(responses((status = 200, body = Object)))]
#[post("/datasets/{dataset}/_update/{id}")]
async fn update_document(caller: Caller, path: Path<(String, String)>, update: Json<DocumentUpdate>) -> Reply {
    let (dataset, id) = path.into_inner();
    caller
        .json(move |member| {
            member.deciding(&dataset, Role::Reviewer, |review, name| review.update_document(name, &id, &update))
        })
        .await
}
