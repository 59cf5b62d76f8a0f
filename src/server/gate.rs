//! What every request goes through: where it comes from, who sends it, and the headers of its reply.

use std::net::IpAddr;
use std::time::Instant;

use actix_web::body::BoxBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::StatusCode;
use actix_web::http::header::{self, HeaderName, HeaderValue};
use actix_web::middleware::Next;
use actix_web::web::Data;
use actix_web::{HttpMessage, HttpRequest};

use super::Shared;
use super::caller::{Caller, SomeoneElse};
use super::logging::Line;
use super::reply::{Failure, Reply};
use super::{session, stalls};

const REPLY_HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; \
         frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub async fn gate(
    shared: Data<Shared>,
    mut request: ServiceRequest,
    next: Next<BoxBody>,
) -> actix_web::Result<ServiceResponse> {
    let started = Instant::now();
    stalls::watch(&mut request, shared.longest_silence);
    let mut response = match admit(&shared, request.request()).await {
        Ok(()) => {
            let line = Line::of(&request, &shared.prefix);
            let response = next.call(request).await?;
            if let Some(line) = line {
                line.write(&response).await;
            }
            response
        }
        Err(refusal) => request.error_response(refusal),
    };
    for (name, value) in REPLY_HEADERS {
        if !response.headers().contains_key(name) {
            response.headers_mut().insert(HeaderName::from_static(name), HeaderValue::from_static(value));
        }
    }
    shared.metrics.record(&response, started.elapsed());
    Ok(response)
}

/// A request with no valid credentials goes on with no [`Caller`], and so reaches only the open routes.
async fn admit(shared: &Data<Shared>, request: &HttpRequest) -> Reply<()> {
    if request.path() == "/health" {
        return Ok(());
    }
    let host = text(request, header::HOST).unwrap_or_default();
    if !is_ours(host, &shared.allowed_hosts) {
        let message = "this server does not answer to that name; list it in `serve --allow-host`";
        return Err(Failure::new(StatusCode::FORBIDDEN, message));
    } else if !request.method().is_safe() && is_cross_site(request, host) {
        return Err(Failure::new(StatusCode::FORBIDDEN, "a page of another site cannot send this request"));
    }
    let bearer = text(request, header::AUTHORIZATION).and_then(|value| value.split_once(' '));
    let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    let secret = bearer.map(str::to_owned).or_else(|| session::cookie_of(shared, request));
    if let Some(secret) = secret
        && let Some(account) = session::bearer_of(shared, request, secret).await?
    {
        match expected_user(request) {
            Some(expected) if expected != account.name => _ = request.extensions_mut().insert(SomeoneElse),
            _ => _ = request.extensions_mut().insert(Caller(shared.workspace.member(account))),
        }
    }
    Ok(())
}

/// Whom a page is working for. Its cookie says only who signed in last, in any tab of that browser.
fn expected_user(request: &HttpRequest) -> Option<String> {
    let encoded = text(request, HeaderName::from_static("matchbook-user"))?;
    Some(url::form_urlencoded::parse(encoded.as_bytes()).map(|(name, _)| name).collect())
}

fn text(request: &HttpRequest, name: HeaderName) -> Option<&str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
}

/// Another site can point its own name at this address (DNS rebinding). It cannot do that with an address.
fn is_ours(host: &str, allowed: &[String]) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    let mut names = allowed.iter().map(String::as_str).chain(["localhost"]);
    name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok() || names.any(|ours| ours.eq_ignore_ascii_case(name))
}

/// Browsers send one of these two headers with every request that can change something. Programs send neither.
fn is_cross_site(request: &HttpRequest, host: &str) -> bool {
    match (text(request, HeaderName::from_static("sec-fetch-site")), text(request, header::ORIGIN)) {
        (Some(site), _) => !matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => origin.split_once("://").is_none_or(|(_, from)| !from.eq_ignore_ascii_case(host)),
        (None, None) => false,
    }
}
