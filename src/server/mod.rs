//! HTTP only.

/// Lists a file's handlers once, for both the router (`routes`) and the OpenAPI document (`Api`).
macro_rules! routes {
    ($($handler:ident),* $(,)?) => {
        #[derive(utoipa::OpenApi)]
        #[openapi(paths($($handler),*))]
        pub struct Api;

        pub fn routes(_config: &mut actix_web::web::ServiceConfig) {
            $(_config.service($handler);)*
        }
    };
}

mod caller;
mod datasets;
mod gate;
mod isolated;
mod listen;
mod logging;
mod matches;
mod matching;
mod metrics;
mod projects;
mod recipes;
mod records;
mod reply;
mod review;
mod runs;
mod service;
mod session;
mod sso;
mod stalls;
mod team;
mod throttle;
mod transfer;
mod upkeep;
mod workbench;

use actix_web::web::ServiceConfig;
use serde_json::{Value, json};
use utoipa::OpenApi;

pub use self::isolated::answer_isolated_request;
pub use self::listen::{Server, ServerOptions};
use crate::workspace::Workspace;

/// Unless `global.api.prefix` says otherwise.
pub const DEFAULT_PREFIX: &str = "/matchID/api/v0";

type Area = (&'static str, fn(&mut ServiceConfig), fn() -> utoipa::openapi::OpenApi);

const AREAS: [Area; 13] = [
    ("Session", session::routes, session::Api::openapi),
    ("Single sign-on", sso::routes, sso::Api::openapi),
    ("Team", team::routes, team::Api::openapi),
    ("Projects", projects::routes, projects::Api::openapi),
    ("Files", transfer::routes, transfer::Api::openapi),
    ("Datasets", datasets::routes, datasets::Api::openapi),
    ("Recipes", recipes::routes, recipes::Api::openapi),
    ("Runs", runs::routes, runs::Api::openapi),
    ("Matches", matches::routes, matches::Api::openapi),
    ("Matching", matching::routes, matching::Api::openapi),
    ("Review", review::routes, review::Api::openapi),
    ("Administration", records::routes, records::Api::openapi),
    ("Server", service::routes, service::Api::openapi),
];

/// What all requests share.
struct Shared {
    workspace: Workspace,
    prefix: String,
    allowed_hosts: Vec<String>,
    cookie_name: String,
    /// Within the body of a request.
    longest_silence: std::time::Duration,
    given_token: Option<session::GivenToken>,
    throttle: throttle::Throttle,
    metrics: metrics::Metrics,
    shutdown: tokio::sync::Notify,
}

#[derive(OpenApi)]
#[openapi(info(title = "matchbook"), components(schemas(reply::Failure)))]
struct Common;

/// The OpenAPI description of every route.
pub fn openapi(prefix: &str) -> Value {
    let mut whole = Common::openapi();
    for (title, _, describe) in AREAS {
        let mut area = describe();
        for path in area.paths.paths.values_mut() {
            for operation in [&mut path.get, &mut path.post, &mut path.put, &mut path.delete].into_iter().flatten() {
                operation.tags = Some(vec![title.to_owned()]);
            }
        }
        whole.merge(area);
    }
    let mut document = json!(whole);
    let failure = json!({
        "description": "A refusal: 400 bad input, 401 not signed in, 403 role, 404, 409 conflict, 413 too large, 429",
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Failure"}}},
    });
    let paths = document["paths"].as_object_mut().into_iter().flat_map(|paths| paths.values_mut());
    for operation in paths.filter_map(Value::as_object_mut).flat_map(|path| path.values_mut()) {
        operation["responses"]["4XX"] = failure.clone();
    }
    document["servers"] = json!([{"url": prefix}]);
    document["security"] = json!([{"token": []}]);
    document["components"]["securitySchemes"] = json!({"token": {"type": "http", "scheme": "bearer"}});
    document
}
