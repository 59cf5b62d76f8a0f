//! Which requests enter the access log, and as what.

use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::header::CONTENT_DISPOSITION;
use actix_web::{HttpMessage, web};
use percent_encoding::percent_decode_str;

use super::caller::Caller;
use crate::state::access_log::Action::{self, Changed, Decided, Downloaded, Erased, LookedUp, Ran, Viewed};
use crate::workspace::Member;

/// The exceptions to the rule that a `GET` is not logged and any other request is a change. A reply that is a file
/// is always a download.
const ROUTES: &[(&str, Option<Action>)] = &[
    ("POST /login", None),
    ("POST /logout", None),
    ("POST /reading", None),
    ("POST /conf/{project}/{file}/check", None),
    ("PUT /datasets/{dataset}/validation", None),
    ("PUT /datasets/{dataset}/search", None),
    ("POST /rows", Some(Viewed)),
    ("POST /profile", Some(Viewed)),
    ("POST /pairing", Some(Viewed)),
    ("POST /datasets/{dataset}", Some(Viewed)),
    ("POST /conf/{project}/{file}/sample", Some(Viewed)),
    ("PUT /recipes/{recipe}/test", Some(Viewed)),
    ("POST /recipes/{recipe}/apply", Some(Viewed)),
    ("GET /runs/{run}/diff", Some(Viewed)),
    ("GET /datasets/{dataset}/review/decisions", Some(Viewed)),
    ("POST /datasets/{dataset}/review/next", Some(Viewed)),
    ("POST /datasets/{dataset}/review/pairs", Some(Viewed)),
    ("POST /datasets/{dataset}/review/similar", Some(Viewed)),
    ("POST /datasets/{dataset}/review/clusters", Some(Viewed)),
    ("POST /spellings", Some(Viewed)),
    ("GET /matches/{recipe}/questions", Some(Viewed)),
    ("GET /matches/{recipe}/audit", Some(Viewed)),
    ("POST /matches/{recipe}/candidates", Some(LookedUp)),
    ("POST /datasets/{dataset}/match", Some(LookedUp)),
    ("POST /datasets/{dataset}/_search", Some(LookedUp)),
    ("POST /recipes/{recipe}/explain", Some(LookedUp)),
    ("POST /erasure/search", Some(LookedUp)),
    ("GET /download", Some(Downloaded)),
    ("GET /datasets/{dataset}/download", Some(Downloaded)),
    ("GET /datasets/{dataset}/review/export", Some(Downloaded)),
    ("GET /runs/{run}/attachments/{name}", Some(Downloaded)),
    ("POST /datasets/{dataset}/review/decisions", Some(Decided)),
    ("POST /datasets/{dataset}/review/removals", Some(Decided)),
    ("POST /datasets/{dataset}/_update/{id}", Some(Decided)),
    ("POST /matches/{recipe}/decisions", Some(Decided)),
    ("DELETE /datasets/{dataset}/review/absent", Some(Decided)),
    ("PUT /recipes/{recipe}/run", Some(Ran)),
    ("POST /erasure", Some(Erased)),
];

/// The line of a request that is being answered. It is written even if the caller leaves, as the work goes on.
pub(super) struct Line {
    member: Member,
    action: Option<Action>,
    request: String,
}

impl Line {
    /// `None` if nobody is signed in, or if the route is not one of the API's.
    pub fn of(request: &ServiceRequest, prefix: &str) -> Option<Line> {
        let Caller(member) = request.extensions().get::<Caller>()?.clone();
        let path = request.match_info().as_str();
        let pattern = request.resource_map().match_pattern(path)?;
        let method = request.method();
        let route = format!("{method} {}", pattern.strip_prefix(prefix)?);
        let listed = ROUTES.iter().find(|(known, _)| *known == route);
        let action = listed.map_or((!method.is_safe()).then_some(Changed), |(_, action)| *action);
        let path = percent_decode_str(path.strip_prefix(prefix)?).decode_utf8_lossy();
        Some(Line { member, action, request: format!("{method} {path}") })
    }

    /// Before the reply leaves.
    pub async fn write(mut self, response: &ServiceResponse) {
        let is_file = response.headers().contains_key(CONTENT_DISPOSITION);
        let listed = self.action.take();
        let Some(action) = is_file.then_some(Downloaded).or(listed) else { return };
        let status = response.status().as_u16();
        web::block(move || self.member.log_access(action, &self.request, Some(status))).await.ok();
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        if let Some(action) = self.action {
            let member = self.member.clone();
            let request = std::mem::take(&mut self.request);
            std::thread::Builder::new().spawn(move || member.log_access(action, &request, None)).ok();
        }
    }
}
