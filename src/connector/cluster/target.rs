//! The index that a dataset names, and how it is reached.

use std::sync::Arc;

use serde_json::Value as Json;

use super::client::{Client, ClusterOptions};
use crate::config::Node;
use crate::connector::Declared;
use crate::connector::service::{Retry, seconds};
use crate::error::{Error, ErrorKind, Result};
use crate::search::IndexOptions;
use crate::state::Home;

/// The field that has a document's rank among the rows.
pub(super) const RANK: &str = "matchbook_rank";

#[derive(Clone)]
pub struct Cluster {
    pub(super) client: Arc<Client>,
    pub(super) home: Home,
    /// In lower case, as clusters require.
    pub(super) name: String,
    pub(super) definition: Arc<Json>,
    pub(super) select: Option<Node>,
    pub(super) random_view: bool,
    pub(super) chunk: usize,
    /// `chunk`, if it was given.
    pub(super) page: Option<usize>,
    pub(super) chunk_search: usize,
    pub(super) threads: usize,
}

impl Cluster {
    pub(super) fn new(declared: &Declared, options: &ClusterOptions, index: &IndexOptions) -> Result<Cluster> {
        let timeout = seconds(index.timeout.or(options.timeout).unwrap_or(60.0))?;
        let retry = Retry::new(index.max_tries.or(options.max_tries));
        Ok(Cluster {
            client: Arc::new(Client::new(declared.connector_name, options, declared.root, timeout, retry)?),
            home: declared.home.clone(),
            name: index.name()?.to_lowercase(),
            definition: Arc::new(index.definition()?),
            select: index.select.clone(),
            random_view: index.random_view == Some(true),
            chunk: index.chunk.or(options.chunk).unwrap_or(2000).max(1),
            page: index.chunk.or(options.chunk),
            chunk_search: index.chunk_search.or(options.chunk_search).unwrap_or(100).max(1),
            threads: declared.dataset.read_key("thread_count")?.or(options.thread_count).unwrap_or(3).clamp(1, 64),
        })
    }

    pub(super) fn missing(&self) -> Error {
        Error::of(ErrorKind::NotFound, format!("{} has no index `{}`", self.client.label, self.name))
            .hint("run the recipe that writes it")
    }
}
