//! Datasets on Elasticsearch or OpenSearch.

use std::sync::Arc;

use super::{Declared, Table, embedded};
use crate::error::{Error, Result};

pub fn open(declared: &Declared) -> Result<Arc<dyn Table>> {
    if declared.connector.get("host").is_none() && std::env::var("ELASTICSEARCH_URL").unwrap_or_default().is_empty() {
        return embedded::open(declared);
    }
    Err(Error::new(format!("the type of connector `{}` is not built yet", declared.connector_name)))
}
