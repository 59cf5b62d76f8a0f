//! Single sign-on, on matchID's routes.

use actix_web::cookie::{Cookie, SameSite, time::Duration};
use actix_web::http::header;
use actix_web::web::{Data, Path, Query};
use actix_web::{HttpRequest, HttpResponse, HttpResponseBuilder, get};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::Deserialize;
use utoipa::IntoParams;

use super::reply::{Reply, blocking};
use super::{Shared, session};
use crate::error::Error;
use crate::workspace::sso::{Attempt, ProviderSummary};

routes![list_providers, start_sign_on, finish_sign_on];

/// How long someone has to sign in at the provider.
const ATTEMPT_MINUTES: i64 = 15;
/// Short, since roles follow groups only at sign-in.
const SESSION_DAYS: u16 = 1;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Destination {
    /// The page of the workbench to open afterwards.
    next: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Answer {
    code: Option<String>,
    state: Option<String>,
    error: Option<String>,
}

/// The identity providers that people can sign in with.
#[utoipa::path(responses((status = 200, body = Vec<ProviderSummary>)), security(()))]
#[get("/providers")]
async fn list_providers(shared: Data<Shared>) -> Reply {
    // Whoever asks is not signed in, so a mistake in the YAML is not theirs to read.
    let providers = blocking(Box::new(move || Ok(shared.workspace.providers().unwrap_or_default()))).await?;
    Ok(HttpResponse::Ok().json(providers))
}

/// Sends the browser to the provider.
#[utoipa::path(params(Destination), responses((status = 303, description = "To the provider")), security(()))]
#[get("/authorize/{provider}")]
async fn start_sign_on(
    shared: Data<Shared>,
    request: HttpRequest,
    provider: Path<String>,
    to: Query<Destination>,
) -> HttpResponse {
    let secret = hex::encode(rand::random::<[u8; 32]>());
    let next = URL_SAFE_NO_PAD.encode(to.next.as_deref().unwrap_or_default());
    let cookie = attempt_cookie(&shared, &request, format!("{secret}.{next}"), ATTEMPT_MINUTES);
    let attempt = attempt(&shared, &request, &provider, secret);
    match blocking(Box::new(move || shared.workspace.start_sign_on(&provider, &attempt))).await {
        Ok(address) => redirect(&address).cookie(cookie).finish(),
        Err(failure) => refuse(failure).finish(),
    }
}

/// Where the provider sends the browser back. Opens a session, and goes on to the workbench.
#[utoipa::path(params(Answer), responses((status = 303, description = "To the workbench")), security(()))]
#[get("/callback/{provider}")]
async fn finish_sign_on(
    shared: Data<Shared>,
    request: HttpRequest,
    provider: Path<String>,
    answer: Query<Answer>,
) -> HttpResponse {
    let mut reply = enter(&shared, &request, provider.into_inner(), answer.into_inner()).await.unwrap_or_else(refuse);
    reply.cookie(attempt_cookie(&shared, &request, String::new(), 0)).finish()
}

async fn enter(shared: &Shared, request: &HttpRequest, provider: String, answer: Answer) -> Reply<HttpResponseBuilder> {
    let cookie = request.cookie(&attempt_cookie_name(shared));
    let (secret, next) = cookie
        .as_ref()
        .and_then(|cookie| cookie.value().split_once('.'))
        .ok_or_else(|| Error::new("this browser has not started signing in, or took too long"))?;
    let (Some(state), Some(code)) = (answer.state, answer.code) else {
        return Err(Error::new(format!("the provider gave no code: {}", answer.error.unwrap_or_default())).into());
    };
    let attempt = attempt(shared, request, &provider, secret.to_owned());
    let workspace = shared.workspace.clone();
    let account = blocking(Box::new(move || workspace.finish_sign_on(&provider, &attempt, &state, &code))).await?;
    let next = URL_SAFE_NO_PAD.decode(next).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    let mut reply = redirect(next.as_deref().filter(|next| is_own_page(next)).unwrap_or("/"));
    reply.cookie(session::open_session(shared, request, account.name, None, SESSION_DAYS).await?);
    Ok(reply)
}

fn attempt(shared: &Shared, request: &HttpRequest, provider: &str, secret: String) -> Attempt {
    // The gate has checked `Host`, and not the headers that a proxy may add.
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let scheme = if session::is_https(request) { "https" } else { "http" };
    Attempt { secret, callback: format!("{scheme}://{host}{}/callback/{provider}", shared.prefix) }
}

/// A browser takes `//name` and `/\name` for another site.
fn is_own_page(address: &str) -> bool {
    let starts_well = address.strip_prefix('/').is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    starts_well && address.bytes().all(|byte| byte.is_ascii_graphic())
}

fn attempt_cookie_name(shared: &Shared) -> String {
    format!("{}_sign_on", shared.cookie_name)
}

/// `Lax`, since it must come with the redirection from the provider's site.
fn attempt_cookie(shared: &Shared, request: &HttpRequest, value: String, minutes: i64) -> Cookie<'static> {
    Cookie::build(attempt_cookie_name(shared), value)
        .path(format!("{}/callback", shared.prefix))
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(session::is_https(request))
        .max_age(Duration::minutes(minutes))
        .finish()
}

fn redirect(address: &str) -> HttpResponseBuilder {
    let mut reply = HttpResponse::SeeOther();
    reply.insert_header((header::LOCATION, address));
    reply
}

/// The reason is for the administrator. It is quoted, since part of it may come from the request.
fn refuse(reason: super::reply::Failure) -> HttpResponseBuilder {
    tracing::warn!("single sign-on was refused: {:?}", reason.to_string());
    redirect("/login?refused")
}
