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
mod target;
mod writing;

use std::any::Any;
use std::sync::Arc;

use self::client::ClusterOptions;
use self::fallback::{Fallback, Side};
pub use self::target::Cluster;
use super::{Declared, Read, Staged, Table, Write, embedded};
use crate::config::Node;
use crate::error::Result;
use crate::search::{IndexOptions, Searcher};
use crate::table::{Schema, Stream};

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
