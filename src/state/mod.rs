//! What matchbook keeps for itself, under `.matchbook/`.

pub mod accounts;
mod database;
pub mod decisions;
pub mod entities;
mod home;

pub use database::State;
pub use home::Home;
