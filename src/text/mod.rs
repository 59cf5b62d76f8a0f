//! What text means: folding, similarity, patterns, dates and numbers, each written once.

pub mod amount;
pub mod date;
pub mod fold;
pub mod nearest;
pub mod normalize;
pub mod nulls;
pub mod number;
pub mod one_edit;
pub mod panel;
pub mod pattern;
pub mod phonetic;
pub mod similarity;
pub mod votes;
pub mod watch;
