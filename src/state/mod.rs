//! What matchbook keeps for itself, under `.matchbook/`.

pub mod access_log;
pub mod accounts;
pub mod appends;
mod database;
pub mod decisions;
pub mod erasures;
pub mod format;
pub mod holders;
mod home;
pub mod identities;
pub mod leases;
mod lru;
pub mod memory;
pub mod notices;
pub mod ownership;
pub mod portable;
pub mod projects;
pub mod runs;
pub mod schedules;
pub mod tokens;

pub use database::State;
pub use home::Home;
pub use lru::Lru;

/// Milliseconds since 1970, which is how times are stored and sent.
pub fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
