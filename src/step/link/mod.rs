//! Steps that match records.

pub mod answers;
pub mod carried;
mod columns;
mod conditions;
pub mod decisions;
mod dedupe;
pub mod entities;
mod explained;
pub mod identity;
mod indexed;
pub mod inspect;
pub mod kept;
mod linking;
pub mod live;
pub mod lookup;
mod matching;
mod merge;
pub mod models;
pub mod names;
mod near_misses;
mod options;
pub mod part;
mod results;
pub mod review;
mod room;
pub mod rulings;
mod sources;
mod standardise;
mod summary;
pub mod tables;

pub use sources::{MOST_SOURCES, SOURCE};
pub use standardise::propose_spellings;
pub use summary::MatchSummary;
pub use tables::fit_columns;

use super::{Declaration, Step};

/// The steps that make a match.
pub const MATCHING_STEPS: [&str; 2] = [linking::Link::NAME, dedupe::Dedupe::NAME];

pub const STEPS: &[Declaration] = &[
    Declaration::of::<linking::Link>(),
    Declaration::of::<dedupe::Dedupe>(),
    Declaration::of::<merge::Merge>(),
    Declaration::of::<standardise::Standardise>(),
];
