//! The server, through HTTP.

mod client;

pub use client::*;
