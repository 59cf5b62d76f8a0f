//! Runs: when they start, the processes that do them, and what is known of them.

pub(super) mod queue;
pub mod runs;
pub mod scheduling;
pub(crate) mod worker;
