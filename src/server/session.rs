//! Signing in and out.

use actix_web::get;

use super::caller::Caller;
use super::reply::Reply;
use crate::state::accounts::Account;

routes![who_am_i];

/// The signed-in account.
#[utoipa::path(responses((status = 200, body = Account)))]
#[get("/login")]
async fn who_am_i(caller: Caller) -> Reply {
    caller.json(|member| Ok(member.account.clone())).await
}
