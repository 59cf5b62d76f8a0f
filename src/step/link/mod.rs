//! Steps that match records.

pub mod answers;
mod columns;
mod conditions;
pub mod decisions;
mod dedupe;
pub mod entities;
mod explained;
mod indexed;
pub mod inspect;
pub mod kept;
mod linking;
pub mod lookup;
mod matching;
mod merge;
pub mod models;
mod names;
mod near_misses;
mod options;
mod results;
mod review;
mod sources;
mod standardise;
mod summary;
mod tables;

pub use sources::SOURCE;
pub use summary::MatchSummary;
pub use tables::fit_columns;

use super::Declaration;

pub const STEPS: &[Declaration] = &[
    Declaration::of::<linking::Link>(),
    Declaration::of::<dedupe::Dedupe>(),
    Declaration::of::<merge::Merge>(),
    Declaration::of::<standardise::Standardise>(),
];
