//! The query language, analysers and the embedded index.

mod analysis;
mod dictionary;
mod fuzzy_terms;
mod ids;
mod index;
mod mapping;
mod options;
mod query;
mod scale;
mod searcher;
mod template;

pub(crate) use dictionary::Dictionary;
pub use fuzzy_terms::FuzzyTerms;
pub use ids::{ID, with_ids};
pub use index::{Index, Pending};
pub use mapping::{Similarity, guess};
pub use options::IndexOptions;
pub use searcher::{Answers, Prepared, Searcher};
pub use template::{Part, Template};
