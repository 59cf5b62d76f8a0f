//! Who is asking, and the way from a handler to the workspace.

use std::future::{Ready, ready};

use actix_web::http::StatusCode;
use actix_web::{FromRequest, HttpMessage, HttpRequest, HttpResponse, dev::Payload};
use serde::Serialize;

use super::reply::{Done, Failure, Reply, blocking};
use crate::error::Result;
use crate::journal::Journal;
use crate::workspace::Member;

/// The signed-in account of a request.
#[derive(Clone)]
pub struct Caller(pub Member);

/// Marks a request whose session is not that of the user whom it names.
pub struct SomeoneElse;

impl Caller {
    /// Runs `work` off the async threads.
    pub async fn work<T: Send + 'static>(&self, work: impl FnOnce(&Member) -> Result<T> + Send + 'static) -> Reply<T> {
        let member = self.0.clone();
        blocking(Box::new(move || work(&member))).await
    }

    /// Runs `work` off the async threads, and replies with its result as JSON.
    pub async fn json<T: Serialize>(&self, work: impl FnOnce(&Member) -> Result<T> + Send + 'static) -> Reply {
        let body = self.work(|member| serde_json::to_vec(&work(member)?).map_err(crate::error::Error::new)).await?;
        Ok(HttpResponse::Ok().content_type("application/json").body(body))
    }

    /// As [`Caller::json`], for work that has no result.
    pub async fn act(&self, work: impl FnOnce(&Member) -> Result<()> + Send + 'static) -> Reply {
        self.json(|member| work(member).map(|()| Done::default())).await
    }
}

/// Stops a journal's job when it is dropped, as a handler is when its connection closes.
pub struct Wanted(Journal);

impl Wanted {
    pub fn journal() -> (Wanted, Journal) {
        let journal = Journal::quiet();
        (Wanted(journal.clone()), journal)
    }
}

impl Drop for Wanted {
    fn drop(&mut self) {
        self.0.stop();
    }
}

impl FromRequest for Caller {
    type Error = Failure;
    type Future = Ready<Reply<Caller>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let caller = request.extensions().get::<Caller>().cloned();
        let refusal = match request.extensions().contains::<SomeoneElse>() {
            true => "someone else has used this browser to sign in: sign in again",
            false => "sign in first",
        };
        ready(caller.ok_or_else(|| Failure::new(StatusCode::UNAUTHORIZED, refusal)))
    }
}
