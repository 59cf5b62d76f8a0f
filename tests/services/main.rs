//! Tests against real servers. `make test-services` starts them and runs this; a missing one is a failure.

mod backend;
mod bucket;
mod cluster;
mod designed_tables;
mod every_backend;
mod manual;
mod outages;
mod parity;
mod postgres;
mod postgres_sessions;
mod proxy;
mod recipes;
#[path = "../suite/support.rs"]
#[allow(dead_code, reason = "shared with the main suite")]
mod support;
