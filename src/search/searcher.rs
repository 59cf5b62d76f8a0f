use std::ops::Range;

use super::Template;
use crate::error::Result;
use crate::table::{Batch, Origin, RowFailure, Sources};

/// Answers Elasticsearch queries, from the embedded index or from a cluster.
pub trait Searcher: Send + Sync {
    /// What can be said of a template before the index exists.
    fn check(&self, _template: &Template) -> Result<()> {
        Ok(())
    }

    /// Does once whatever the queries of all rows have in common.
    fn prepare(&self, template: &Template) -> Result<Box<dyn Prepared>>;

    /// One search body, taken literally.
    fn search(&self, body: &serde_json::Value) -> Result<Answers> {
        let prepared = self.prepare(&Template::literal(&body.into())?)?;
        let mut answers = prepared.answer(&Batch::new(Sources::default(), vec![Origin(1)]))?;
        answers.failures.pop().map_or(Ok(answers), |failure| Err(failure.error))
    }
}

/// A template that is ready to be filled in. It is called from several threads at once.
pub trait Prepared: Send + Sync {
    /// One query for each row. A query that fails is an error or a failure, never just an empty answer.
    fn answer(&self, rows: &Batch) -> Result<Answers>;

    fn warnings(&self) -> &[String] {
        &[]
    }
}

/// The hits of a batch of queries, end to end: query by query, and the best first.
#[derive(Clone, Debug, Default)]
pub struct Answers {
    /// For each query, how many documents match, whatever its `size`.
    pub totals: Vec<u64>,
    /// For each query, where its hits end in `scores` and `documents`.
    pub ends: Vec<usize>,
    pub scores: Vec<f32>,
    /// A row for each hit: `_id`, then the stored fields.
    pub documents: Batch,
    /// The rows whose cells make no valid query, such as a word where a date is wanted. They have no hit.
    pub failures: Vec<RowFailure>,
}

impl Answers {
    /// Where the hits of one query are.
    pub fn hits(&self, query: usize) -> Range<usize> {
        query.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[query]
    }
}
