//! Datasets on Elasticsearch or OpenSearch.
//!
//! A dataset's name is an alias of the index that its last run built. Each document carries its
//! rank among the rows, so that reads and tied hits come in one order whatever the cluster does.

mod bulk;
mod client;
mod columns;
mod fallback;
mod hits;
mod indexes;
mod names;
mod reading;
mod searching;
mod settings;
mod writing;

use std::any::Any;
use std::sync::Arc;

use serde_json::Value as Json;

use self::client::{Client, ClusterOptions};
use self::fallback::{Fallback, Side};
use super::service::{Retry, seconds};
use super::{Declared, Read, Staged, Table, Write, embedded};
use crate::config::Node;
use crate::error::{Error, ErrorKind, Result};
use crate::search::{IndexOptions, Searcher};
use crate::state::Home;
use crate::table::{Schema, Stream};

const RANK: &str = "matchbook_rank";

pub fn open(declared: &Declared) -> Result<Arc<dyn Table>> {
    let mut options: ClusterOptions = declared.connector_options()?;
    let index: IndexOptions = declared.dataset_options()?;
    declared.warn_unused(&["safe"], "every row has an id, so a retry doubles nothing");
    declared.warn_unused(&["doc_type"], "indexes no longer have types");
    if !options.host.0.is_empty() {
        return Ok(Arc::new(Cluster::new(declared, &options, &index)?));
    }
    let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    let (side, table): (Side, Arc<dyn Table>) = match variable("ELASTICSEARCH_URL") {
        None => (Side::Embedded, embedded::open(declared)?),
        Some(urls) => {
            options.host.0 = urls.split(',').map(str::to_owned).collect();
            options.api_key = options.api_key.or(variable("ELASTICSEARCH_API_KEY"));
            options.ca_certs = options.ca_certs.or(variable("ELASTICSEARCH_CA_CERTS"));
            (Side::Cluster, Arc::new(Cluster::new(declared, &options, &index)?))
        }
    };
    Ok(Arc::new(Fallback { table, side, name: index.name()?.to_owned(), home: declared.home.clone() }))
}

/// The table as an index of a cluster, if it is one.
pub fn as_index(table: &dyn Table) -> Option<&Cluster> {
    let table: &dyn Any = table;
    table.downcast_ref().or_else(|| as_index(&*table.downcast_ref::<Fallback>()?.table))
}

#[derive(Clone)]
pub struct Cluster {
    client: Arc<Client>,
    home: Home,
    /// In lower case, as clusters require.
    name: String,
    definition: Arc<Json>,
    select: Option<Node>,
    random_view: bool,
    chunk: usize,
    /// `chunk`, if it was given.
    page: Option<usize>,
    chunk_search: usize,
    threads: usize,
}

impl Cluster {
    fn new(declared: &Declared, options: &ClusterOptions, index: &IndexOptions) -> Result<Cluster> {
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

    fn missing(&self) -> Error {
        Error::of(ErrorKind::NotFound, format!("{} has no index `{}`", self.client.label, self.name))
            .hint("run the recipe that writes it")
    }
}

impl Table for Cluster {
    fn location(&self) -> String {
        format!("{}/{}", self.client.address, self.name)
    }

    fn schema(&self, _read: &Read) -> Result<Option<Schema>> {
        Ok(self.stored(&self.name)?.map(|stored| stored.schema))
    }

    fn read(&self, read: &Read) -> Result<Stream> {
        let select = read.select.as_ref().or(self.select.as_ref()).map(Node::read).transpose()?;
        self.scroll(self.readable()?, select.unwrap_or_default(), read)
    }

    fn write(&self, rows: Stream, write: &Write) -> Result<Box<dyn Staged>> {
        self.stage(rows, write)
    }

    fn delete(&self) -> Result<()> {
        let actions = self.retiring(None)?;
        if !actions.is_empty() {
            self.change_aliases(actions)?;
        }
        self.sweep(&[indexes::BUILT, indexes::SHARED], None)
    }

    fn publish_shards(&self, count: usize, write: &Write) -> Result<()> {
        self.publish_parts(count, write)
    }

    fn searcher(&self) -> Result<Arc<dyn Searcher>> {
        Ok(Arc::new(self.clone()))
    }
}
