//! The server itself: its health, its metrics, its description and its end.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, put};
use serde::Serialize;
use utoipa::ToSchema;

use super::Shared;
use super::caller::Caller;
use super::reply::{Done, Reply};
use crate::state::accounts::{EVERY_PROJECT, Role};

routes![health, metrics, describe_api, shut_down];

#[derive(Serialize, ToSchema)]
struct Health {
    status: &'static str,
    version: &'static str,
}

/// Answers as long as the server runs. Also at `/health`, outside the prefix.
#[utoipa::path(responses((status = 200, body = Health)), security(()))]
#[get("/health")]
pub(super) async fn health() -> HttpResponse {
    HttpResponse::Ok().json(Health { status: "ok", version: env!("CARGO_PKG_VERSION") })
}

/// Prometheus metrics, for any account. Also at `/metrics`, outside the prefix.
#[utoipa::path(responses((status = 200, body = String, content_type = "text/plain")))]
#[get("/metrics")]
pub(super) async fn metrics(_caller: Caller, shared: Data<Shared>) -> HttpResponse {
    let (queued, running) = shared.workspace.queue_lengths();
    let gauges =
        [("matchbook_runs_queued", "Runs that wait.", queued), ("matchbook_runs_running", "Runs under way.", running)];
    HttpResponse::Ok().content_type("text/plain; version=0.0.4; charset=utf-8").body(shared.metrics.render(&gauges))
}

/// This description.
#[utoipa::path(responses((status = 200, body = Object)))]
#[get("/openapi.json")]
async fn describe_api(caller: Caller, shared: Data<Shared>) -> Reply {
    caller.json(move |_| Ok(super::openapi(&shared.prefix))).await
}

/// Stops the runs, and then the server.
#[utoipa::path(responses((status = 200, body = Done)))]
#[put("/shutdown")]
async fn shut_down(caller: Caller, shared: Data<Shared>) -> Reply {
    caller.act(move |member| member.require(EVERY_PROJECT, Role::Admin).map(|()| shared.shutdown.notify_one())).await
}
