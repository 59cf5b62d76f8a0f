//! Tables to and from bytes.

pub mod report;
mod spool;

pub use spool::Spool;
