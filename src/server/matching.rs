//! Routes of matching.

use actix_web::web::{Json, Path};
use actix_web::{get, post};
use serde::Deserialize;
use utoipa::ToSchema;

use super::caller::Caller;
use super::isolated::IsolatedRequest;
use super::reply::Reply;
use crate::link::Inference;
use crate::step::link::MatchSummary;
use crate::step::link::inspect::{ExplainRequest, Explanation};
use crate::workspace::lookup::{MatchReply, MatchRequest};
use crate::workspace::matching::SavedModel;
use crate::workspace::paging::rows::RowSource;

/// As `routes!` would make it, with the shape of the details in a run's report.
#[derive(utoipa::OpenApi)]
#[openapi(paths(pair_columns, list_models, match_records, explain_match), components(schemas(MatchSummary)))]
pub struct Api;

pub fn routes(config: &mut actix_web::web::ServiceConfig) {
    config.service(pair_columns).service(list_models).service(match_records).service(explain_match);
}

#[derive(Deserialize, ToSchema)]
struct PairingRequest {
    left: RowSource,
    /// None to de-duplicate `left`.
    right: Option<RowSource>,
    /// Further tables, to de-duplicate with `left`.
    #[serde(default)]
    others: Vec<RowSource>,
}

/// What each column holds, and which columns of two tables go together.
#[utoipa::path(responses((status = 200, body = Inference)))]
#[post("/pairing")]
async fn pair_columns(caller: Caller, body: Json<PairingRequest>) -> Reply {
    caller.json(move |member| member.infer_pairing(&body.left, body.right.as_ref(), &body.others)).await
}

/// The saved matching models.
#[utoipa::path(responses((status = 200, body = Vec<SavedModel>)))]
#[get("/models")]
async fn list_models(caller: Caller) -> Reply {
    caller.json(|member| member.models()).await
}

/// Looks for one record, or several, in a dataset, and gives the ranked hits with their evidence.
#[utoipa::path(responses((status = 200, body = MatchReply)))]
#[post("/datasets/{dataset}/match")]
async fn match_records(caller: Caller, dataset: Path<String>, body: Json<MatchRequest>) -> Reply {
    caller.json(move |member| member.match_records(&dataset, body.into_inner())).await
}

/// Why a recipe did or did not match two rows, and its weakest links. Writes nothing.
#[utoipa::path(responses((status = 200, body = Explanation)))]
#[post("/recipes/{recipe}/explain")]
async fn explain_match(caller: Caller, recipe: Path<String>, body: Json<ExplainRequest>) -> Reply {
    IsolatedRequest::Explain { recipe: recipe.into_inner(), request: body.into_inner() }.send(&caller, None).await
}
