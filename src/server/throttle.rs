//! Slows down whoever guesses passwords.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use actix_web::HttpRequest;
use actix_web::http::StatusCode;

use super::reply::{Failure, Reply};
use crate::journal::lock;

const WINDOW: Duration = Duration::from_secs(60);
const MOST_BY_USER: u32 = 10;
const MOST_BY_ADDRESS: u32 = 60;
/// Longer than any name, and short enough to keep.
const MOST_NAME_CHARACTERS: usize = 200;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Guesser {
    User(String),
    /// Of passwords.
    Client(Option<IpAddr>),
    /// Of a short `MATCHBOOK_TOKEN`. No other way to sign in is slowed by it.
    Token(Option<IpAddr>),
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
    pub fn password(&self, request: &HttpRequest, user: &str) -> Reply<Attempt<'_>> {
        let user = Guesser::User(user.to_lowercase().chars().take(MOST_NAME_CHARACTERS).collect());
        self.attempt(vec![(Guesser::Client(client_address(request)), MOST_BY_ADDRESS), (user, MOST_BY_USER)])
    }

    /// By the address of the connection: nothing else limits these guesses, and a header can be forged.
    pub fn token(&self, request: &HttpRequest) -> Reply<Attempt<'_>> {
        self.attempt(vec![(Guesser::Token(request.peer_addr().map(|peer| peer.ip())), MOST_BY_ADDRESS)])
    }

    fn attempt(&self, guessers: Vec<(Guesser, u32)>) -> Reply<Attempt<'_>> {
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

/// A peer on this machine or its private network may be a proxy, which adds its client's address last.
fn client_address(request: &HttpRequest) -> Option<IpAddr> {
    let peer = request.peer_addr()?.ip().to_canonical();
    let may_be_proxy = match peer {
        IpAddr::V4(peer) => peer.is_loopback() || peer.is_private(),
        IpAddr::V6(peer) => peer.is_loopback() || peer.is_unique_local(),
    };
    let forwarded = request.headers().get_all("x-forwarded-for").last().and_then(|value| value.to_str().ok());
    let client = forwarded.and_then(|addresses| addresses.rsplit(',').next()?.trim().parse().ok());
    client.filter(|_| may_be_proxy).or(Some(peer))
}

fn too_many() -> Failure {
    Failure::new(StatusCode::TOO_MANY_REQUESTS, "too many failed attempts to sign in; try again in a minute")
}
