//! The query language, analysers and the embedded index.

/// Answers Elasticsearch queries, from the embedded index or from a cluster.
pub trait Searcher: Send + Sync {}
