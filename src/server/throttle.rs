//! Slows down whoever guesses passwords.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use actix_web::HttpRequest;
use actix_web::http::StatusCode;

use super::reply::{Failure, Reply};
use crate::journal::lock;

const WINDOW: Duration = Duration::from_secs(60);
const MOST_BY_USER: u32 = 10;
const MOST_BY_ADDRESS: u32 = 60;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Guesser {
    User(String),
    Address(Option<std::net::IpAddr>),
}

/// Failed attempts, and when the first of them was made.
#[derive(Default)]
pub struct Throttle(Mutex<HashMap<Guesser, (Instant, u32)>>);

/// Counts as failed from the start, so that guesses sent all at once are counted too.
pub struct Attempt<'a> {
    throttle: &'a Throttle,
    guessers: Vec<(Guesser, u32)>,
}

impl Throttle {
    pub fn attempt(&self, request: &HttpRequest, user: Option<&str>) -> Reply<Attempt<'_>> {
        let mut guessers = vec![(Guesser::Address(request.peer_addr().map(|peer| peer.ip())), MOST_BY_ADDRESS)];
        guessers.extend(user.map(|user| (Guesser::User(user.chars().take(200).collect()), MOST_BY_USER)));
        let mut failures = lock(&self.0);
        failures.retain(|_, (since, count)| since.elapsed() < WINDOW && *count > 0);
        if guessers.iter().any(|(guesser, most)| failures.get(guesser).is_some_and(|(_, count)| count >= most)) {
            return Err(too_many());
        }
        for (guesser, _) in &guessers {
            failures.entry(guesser.clone()).or_insert((Instant::now(), 0)).1 += 1;
        }
        Ok(Attempt { throttle: self, guessers })
    }
}

impl Attempt<'_> {
    pub fn succeeded(self) {
        let mut failures = lock(&self.throttle.0);
        for (guesser, _) in self.guessers {
            failures.entry(guesser).and_modify(|(_, count)| *count = count.saturating_sub(1));
        }
    }
}

fn too_many() -> Failure {
    Failure::new(StatusCode::TOO_MANY_REQUESTS, "too many failed attempts to sign in; try again in a minute")
}
