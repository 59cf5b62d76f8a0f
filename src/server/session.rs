//! Signing in and out.

use actix_web::cookie::{Cookie, SameSite, time::Duration};
use actix_web::http::StatusCode;
use actix_web::web::{Data, Json, Payload};
use actix_web::{HttpRequest, HttpResponse, get, post, put};
use serde::Deserialize;
use utoipa::ToSchema;

use super::Shared;
use super::caller::Caller;
use super::reply::{Done, Failure, Reply, blocking};
use super::throttle::Attempt;
use crate::error::Error;
use crate::state::access_log::{AccessEntry, Action};
use crate::state::accounts::{ADMINISTRATOR, Account};
use crate::state::tokens::{SESSION_DAYS, is_random};

routes![who_am_i, authorize, sign_in, sign_out, change_password];

/// Anyone may send one, so it must not take much memory.
const MOST_SIGN_IN_BYTES: usize = 16 << 10;

/// A chosen token of this length is taken to be too long to guess.
const LEAST_UNGUESSABLE_CHARACTERS: usize = 32;

/// `MATCHBOOK_TOKEN`.
pub(super) struct GivenToken {
    /// Compared in constant time.
    hash: blake3::Hash,
    is_guessable: bool,
}

impl GivenToken {
    pub fn new(token: &str) -> GivenToken {
        GivenToken { hash: blake3::hash(token.as_bytes()), is_guessable: token.len() < LEAST_UNGUESSABLE_CHARACTERS }
    }
}

/// A token, or a user and a password.
#[derive(Default, Deserialize, ToSchema)]
struct Credentials {
    token: Option<String>,
    user: Option<String>,
    password: Option<String>,
}

#[derive(Deserialize, ToSchema)]
struct PasswordChange {
    /// Not needed by an account that has no password yet.
    current: Option<String>,
    password: String,
}

/// The signed-in account.
#[utoipa::path(responses((status = 200, body = Account)))]
#[get("/login")]
async fn who_am_i(caller: Caller) -> HttpResponse {
    HttpResponse::Ok().json(&caller.0.account)
}

/// Succeeds if the request is signed in. A reverse proxy can ask it.
#[utoipa::path(responses((status = 200, body = Done)))]
#[get("/authorize")]
async fn authorize(_caller: Caller) -> HttpResponse {
    HttpResponse::Ok().json(Done::default())
}

/// Opens a session, and sets its cookie.
#[utoipa::path(request_body = Credentials, responses((status = 200, body = Account)), security(()))]
#[post("/login")]
async fn sign_in(shared: Data<Shared>, request: HttpRequest, body: Payload) -> Reply {
    let too_large =
        |_| Failure::new(StatusCode::PAYLOAD_TOO_LARGE, format!("a sign-in has {MOST_SIGN_IN_BYTES} bytes at most"));
    let body = body.to_bytes_limited(MOST_SIGN_IN_BYTES).await.map_err(too_large)?.map_err(Error::new)?;
    // The parser's message may quote the password.
    let Credentials { token, user, password } = serde_json::from_slice(&body).unwrap_or_default();
    let token = token.map(|token| token.trim().to_owned());
    let account = match (&token, user, password) {
        (Some(token), ..) => bearer_of(&shared, &request, token.clone()).await?,
        (None, Some(user), Some(password)) => {
            let (attempt, state) = (shared.throttle.password(&request, &user)?, shared.workspace.state()?.clone());
            let check = move || state.password_matches(&user, &password)?.then(|| state.account(&user)).transpose();
            blocking(Box::new(check)).await?.inspect(|_| attempt.succeeded())
        }
        _ => return Err(Failure::new(StatusCode::BAD_REQUEST, "send a `token`, or a `user` and a `password`")),
    };
    let refusal = if token.is_some() { "this token is wrong or has expired" } else { "wrong user or password" };
    let account = account.ok_or_else(|| Failure::new(StatusCode::UNAUTHORIZED, refusal))?;
    let cookie = open_session(&shared, &request, account.name.clone(), token, SESSION_DAYS).await?;
    Ok(HttpResponse::Ok().cookie(cookie).json(account))
}

/// Ends the session.
#[utoipa::path(responses((status = 200, body = Done)))]
#[post("/logout")]
async fn sign_out(caller: Caller, shared: Data<Shared>, request: HttpRequest) -> Reply {
    let secret = cookie_of(&shared, &request).unwrap_or_default();
    caller.work(move |member| member.workspace.state()?.close_session(&secret)).await?;
    Ok(HttpResponse::Ok().cookie(cookie(&shared, &request, String::new(), 0)).json(Done::default()))
}

/// Changes the caller's password, and ends their other sessions.
#[utoipa::path(responses((status = 200, body = Done)))]
#[put("/password")]
async fn change_password(
    caller: Caller,
    shared: Data<Shared>,
    request: HttpRequest,
    body: Json<PasswordChange>,
) -> Reply {
    let (PasswordChange { current, password }, name) = (body.into_inner(), caller.0.account.name.clone());
    let attempt = shared.throttle.password(&request, &name)?;
    caller.work(move |member| member.change_password(&current.unwrap_or_default(), password)).await?;
    attempt.succeeded();
    Ok(HttpResponse::Ok()
        .cookie(open_session(&shared, &request, name, None, SESSION_DAYS).await?)
        .json(Done::default()))
}

pub(super) fn cookie_of(shared: &Shared, request: &HttpRequest) -> Option<String> {
    request.cookie(&shared.cookie_name).map(|cookie| cookie.value().to_owned())
}

pub(super) async fn bearer_of(shared: &Shared, request: &HttpRequest, secret: String) -> Reply<Option<Account>> {
    let state = shared.workspace.state()?.clone();
    if is_random(&secret) {
        // No number of failures shuts these out.
        return blocking(Box::new(move || state.bearer_of(&secret))).await;
    }
    let Some(given) = &shared.given_token else { return Ok(None) };
    let attempt = given.is_guessable.then(|| shared.throttle.token(request)).transpose()?;
    if given.hash != blake3::hash(secret.as_bytes()) {
        return Ok(None);
    }
    attempt.into_iter().for_each(Attempt::succeeded);
    blocking(Box::new(move || state.account(ADMINISTRATOR).map(Some))).await
}

pub(super) async fn open_session(
    shared: &Shared,
    request: &HttpRequest,
    user: String,
    token: Option<String>,
    days: u16,
) -> Reply<Cookie<'static>> {
    let workspace = shared.workspace.clone();
    let route = format!("{} {}", request.method(), request.path().strip_prefix(&shared.prefix).unwrap_or_default());
    let open = move || {
        let secret = workspace.state()?.open_session(&user, token.as_deref(), days)?;
        workspace.log_access(&AccessEntry::new(Some(&user), Action::SignedIn, route));
        Ok(secret)
    };
    let secret = blocking(Box::new(open)).await?;
    Ok(cookie(shared, request, secret, days))
}

fn cookie(shared: &Shared, request: &HttpRequest, secret: String, days: u16) -> Cookie<'static> {
    let cookie =
        Cookie::build(shared.cookie_name.clone(), secret).path("/").http_only(true).same_site(SameSite::Strict);
    cookie.secure(is_https(request)).max_age(Duration::days(days.into())).finish()
}

pub(super) fn is_https(request: &HttpRequest) -> bool {
    request.connection_info().scheme() == "https"
}
