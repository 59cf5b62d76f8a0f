//! The query language, analysers and the embedded index.

mod ids;
mod options;
mod searcher;
mod template;

pub use ids::{ID, with_ids};
pub use options::IndexOptions;
pub use searcher::{Answers, Prepared, Searcher};
pub use template::{Part, Template};
