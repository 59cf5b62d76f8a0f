//! Tables of pairs that people answer: questions, labels and audits.

pub mod audit;
pub mod labels;
pub mod questions;

pub const VERDICT: &str = "review_verdict";
pub const PAIR_ID: &str = "pair_id";
/// Of the left row, and of the right.
pub const IDS: [&str; 2] = ["id", "hit_id"];
pub const SOURCES: [&str; 2] = ["source", "hit_source"];

/// What a cell says of a pair: the same, not the same, or nothing that binds. None for a word that is not known.
pub fn read_verdict(cell: &str) -> Option<Option<bool>> {
    match cell.trim().to_lowercase().as_str() {
        "same" | "yes" | "y" | "true" | "1" | "1.0" | "match" | "oui" | "vrai" => Some(Some(true)),
        "different" | "no" | "n" | "false" | "0" | "0.0" | "non" | "faux" => Some(Some(false)),
        "" | "unsure" | "?" => Some(None),
        _ => None,
    }
}
