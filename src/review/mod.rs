//! People decide whether pairs of records are the same: queues of pairs, decisions, statistics.
//!
//! A [`Review`] joins a dataset's pairs, which are kept in memory until the dataset changes, with the
//! ledger of its decisions. Each file below adds one thing that can be asked of it.

mod clusters;
mod columns;
mod comparison;
mod desk;
mod documents;
mod exchange;
mod matched;
mod pairs;
mod queue;
mod search;
mod selection;
mod settings;
mod statistics;

pub use clusters::{ClusterPage, ClusterQuery, Removal};
pub use desk::{Decision, Desks, Opening, Recorded, Review};
pub use documents::{DocumentUpdate, search_documents};
pub use exchange::Imported;
pub use pairs::ReviewPair;
pub use queue::QueueRequest;
pub use search::rows_with_words;
pub use selection::{Order, PairPage, PairQuery, Selection, SimilarQuery, Status};
pub use settings::{Settings, check, written_settings};
pub use statistics::ReviewStatistics;

/// The columns that `link` and `dedupe` add to a pair.
const PROBABILITY: &str = "match_probability";
const EVIDENCE: &str = "match_evidence";
const PATTERN: &str = "match_pattern";
