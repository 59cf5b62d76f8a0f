//! Accounts, roles and API tokens.

use actix_web::web::{Json, Path};
use actix_web::{HttpResponse, delete, get, post, put};
use serde::Deserialize;
use utoipa::ToSchema;

use super::caller::Caller;
use super::reply::{Done, Reply};
use crate::state::accounts::{Account, AccountChange, Role};
use crate::state::tokens::{IssuedToken, Token};
use crate::workspace::Member;

routes![list_users, save_user, delete_user, list_groups, set_role, list_roles, list_tokens, issue_token, revoke_token];

#[derive(Deserialize, ToSchema)]
struct Membership {
    /// Null removes the user from the project.
    role: Option<Role>,
    /// Refuses if the user is a member already.
    new: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
struct TokenRequest {
    label: String,
    /// Without it, the token lasts until it is revoked.
    days: Option<u16>,
}

/// Every account. For administrators of any project.
#[utoipa::path(responses((status = 200, body = Vec<Account>)))]
#[get("/users")]
async fn list_users(caller: Caller) -> Reply {
    caller.json(|member| member.accounts()).await
}

/// Creates or changes an account.
#[utoipa::path(responses((status = 200, body = Account)))]
#[put("/users/{user}")]
async fn save_user(caller: Caller, user: Path<String>, body: Json<AccountChange>) -> Reply {
    caller.json(move |member| member.save_account(&user, &body)).await
}

/// Removes an account, with its sessions and tokens.
#[utoipa::path(responses((status = 200, body = Done)))]
#[delete("/users/{user}")]
async fn delete_user(caller: Caller, user: Path<String>) -> Reply {
    caller.act(move |member| member.remove_account(&user)).await
}

/// The members of each project that the caller administers.
#[utoipa::path(responses((status = 200, body = std::collections::BTreeMap<String, std::collections::BTreeMap<String, Role>>)))]
#[get("/groups")]
async fn list_groups(caller: Caller) -> Reply {
    caller.json(|member| member.members()).await
}

/// Sets a user's role in a project.
#[utoipa::path(responses((status = 200, body = Done)))]
#[put("/groups/{project}/{user}")]
async fn set_role(caller: Caller, path: Path<(String, String)>, body: Json<Membership>) -> Reply {
    let change = if body.new == Some(true) { Member::add_member } else { Member::set_role };
    caller.act(move |member| change(member, &path.0, &path.1, body.role)).await
}

/// The roles, from the least to the most powerful.
#[utoipa::path(responses((status = 200, body = Vec<Role>)))]
#[get("/roles")]
async fn list_roles(_caller: Caller) -> HttpResponse {
    HttpResponse::Ok().json(Role::ALL)
}

/// The caller's API tokens.
#[utoipa::path(responses((status = 200, body = Vec<Token>)))]
#[get("/tokens")]
async fn list_tokens(caller: Caller) -> Reply {
    caller.json(|member| member.workspace.state()?.tokens(&member.account.name)).await
}

/// Makes an API token that has the caller's roles.
#[utoipa::path(responses((status = 200, body = IssuedToken)))]
#[post("/tokens")]
async fn issue_token(caller: Caller, body: Json<TokenRequest>) -> Reply {
    caller.json(move |member| member.workspace.state()?.issue_token(&member.account.name, &body.label, body.days)).await
}

/// Revokes one of the caller's tokens, and ends the sessions opened with it.
#[utoipa::path(responses((status = 200, body = Done)))]
#[delete("/tokens/{id}")]
async fn revoke_token(caller: Caller, id: Path<i64>) -> Reply {
    caller.act(move |member| member.workspace.state()?.revoke_token(&member.account.name, *id)).await
}
