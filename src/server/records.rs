//! What administrators see of the whole workspace: the access log, notices, retention and erasure.

use actix_web::web::{Json, Path, Query};
use actix_web::{delete, get, post};
use serde::Deserialize;
use utoipa::IntoParams;

use super::caller::{Caller, Wanted};
use super::datasets::FormatQuery;
use super::reply::{Done, Reply};
use super::transfer::download;
use crate::state::access_log::{AccessEntry, AccessFilter};
use crate::workspace::Member;
use crate::workspace::erasure::{ErasureRequest, Findings};
use crate::workspace::notices::NoticeOverview;
use crate::workspace::storage::retention::{Expired, PruneRequest};

routes![read_access_log, export_access_log, list_notices, test_notice, list_expired, prune, find_person, erase_person];

const USUAL_ENTRIES: u32 = 100;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Paging {
    offset: Option<u32>,
    /// 100 by default, and 1000 at most.
    limit: Option<u32>,
}

/// Who saw, downloaded, looked up or changed what, newest first.
#[utoipa::path(params(AccessFilter, Paging), responses((status = 200, body = Vec<AccessEntry>)))]
#[get("/access-log")]
async fn read_access_log(caller: Caller, filter: Query<AccessFilter>, paging: Query<Paging>) -> Reply {
    let limit = paging.limit.unwrap_or(USUAL_ENTRIES);
    caller.json(move |member| member.administered()?.access_entries(&filter, paging.offset.unwrap_or(0), limit)).await
}

/// The access log, as a file.
#[utoipa::path(params(AccessFilter, FormatQuery), responses((status = 200, content_type = "application/octet-stream")))]
#[get("/access-log/export")]
async fn export_access_log(caller: Caller, filter: Query<AccessFilter>, query: Query<FormatQuery>) -> Reply {
    let rows = move |member: &Member| member.administered()?.access_rows(&filter);
    download(&caller, "access-log", query.format.unwrap_or_default(), rows).await
}

/// Who gets notices, and whether the latest ones arrived.
#[utoipa::path(responses((status = 200, body = NoticeOverview)))]
#[get("/notices")]
async fn list_notices(caller: Caller) -> Reply {
    caller.json(|member| member.administered()?.notices()).await
}

/// Sends a test to one entry of `global.notices`.
#[utoipa::path(responses((status = 200, body = Done)))]
#[post("/notices/{name}/test")]
async fn test_notice(caller: Caller, name: Path<String>) -> Reply {
    caller.act(move |member| member.administered()?.send_test_notice(&name)).await
}

/// How long each kind of thing is kept, and what is older.
#[utoipa::path(params(PruneRequest), responses((status = 200, body = Vec<Expired>)))]
#[get("/expired")]
async fn list_expired(caller: Caller, request: Query<PruneRequest>) -> Reply {
    caller.json(move |member| member.administered()?.prune(&request, false)).await
}

/// Removes what is older.
#[utoipa::path(params(PruneRequest), responses((status = 200, body = Vec<Expired>)))]
#[delete("/expired")]
async fn prune(caller: Caller, request: Query<PruneRequest>) -> Reply {
    caller.json(move |member| member.administered()?.prune(&request, true)).await
}

/// Every copy of a person that matchbook keeps, and the user's tables that hold them. Changes nothing.
#[utoipa::path(responses((status = 200, body = Findings)))]
#[post("/erasure/search")]
async fn find_person(caller: Caller, request: Json<ErasureRequest>) -> Reply {
    let (_wanted, journal) = Wanted::journal();
    caller.json(move |member| member.administered()?.find_person(&request, &journal)).await
}

/// Removes those copies, once the runs under way have ended. That cannot be undone.
#[utoipa::path(responses((status = 200, body = Findings)))]
#[post("/erasure")]
async fn erase_person(caller: Caller, request: Json<ErasureRequest>) -> Reply {
    let (_wanted, journal) = Wanted::journal();
    caller.json(move |member| member.administered()?.erase_person(&request, &journal)).await
}
