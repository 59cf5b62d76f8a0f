//! A search's answer: checking that it is whole, and making rows of its documents.

use elasticsearch::http::Method;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value as Json;

use super::indexes::Stored;
use super::target::{Cluster, RANK};
use crate::connector::service::Failure;
use crate::error::{Error, Result};
use crate::journal::Journal;
use crate::search::ID;
use crate::table::{Batch, ColumnBuilder, Name, Origin, Sources, Value};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Page {
    #[serde(rename = "_scroll_id")]
    pub scroll_id: Option<String>,
    pub hits: Hits,
    timed_out: bool,
    #[serde(rename = "_shards")]
    shards: Option<Shards>,
    /// In a multi-search, each answer has its own status and error.
    status: Option<u16>,
    error: Json,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Hits {
    pub total: Total,
    pub hits: Vec<Hit>,
}

#[derive(Default, Deserialize)]
pub struct Total {
    pub value: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Hit {
    #[serde(rename = "_id")]
    id: String,
    #[serde(rename = "_score")]
    pub score: Option<f32>,
    #[serde(rename = "_source")]
    source: Value,
    pub sort: Vec<Json>,
}

#[derive(Deserialize)]
struct Shards {
    total: u64,
    successful: u64,
    #[serde(default)]
    failures: Vec<Json>,
}

impl Page {
    /// A value in the query is not of its field's type, such as a word where a date is wanted.
    pub fn has_invalid_value(&self) -> bool {
        let causes = ["failed to create query", "failed to parse date"];
        self.status == Some(400) && causes.iter().any(|cause| self.error.to_string().contains(cause))
    }
}

impl Cluster {
    /// A cluster answers 200 with the hits of the shards that are left. That must never read as "no match".
    pub(super) fn whole(&self, page: Page) -> Result<Page, Failure> {
        let partial =
            |why: String| Error::new(format!("{}: a search gave only part of its hits: {why}", self.client.label));
        match &page.shards {
            _ if !page.error.is_null() => Err(self.client.refusal(page.status.unwrap_or(500), &page.error)),
            None => Err(partial("the answer does not say which shards were searched".into()).into()),
            _ if page.timed_out => Err(Failure::Passing(partial("it timed out".into()))),
            Some(Shards { total, successful, failures }) if successful < total || !failures.is_empty() => {
                let reason =
                    failures.first().and_then(|failure| failure["reason"]["type"].as_str()).unwrap_or("unavailable");
                Err(Failure::Passing(partial(format!("{successful} of {total} shards answered ({reason})"))))
            }
            Some(_) => Ok(page),
        }
    }

    pub(super) fn search_once(&self, path: &str, body: &Json, journal: &Journal) -> Result<Page> {
        self.client.retrying(journal, || {
            self.whole(self.client.parse(&self.client.attempt(Method::Post, path, Some(body.to_string().into()))?)?)
        })
    }
}

/// A row for each hit, with the stored columns and any other that a document has.
pub fn to_batch(hits: &[Hit], stored: &Stored, sources: Sources, origins: Vec<Origin>) -> Batch {
    let mut columns: IndexMap<Name, ColumnBuilder, foldhash::fast::RandomState> =
        stored.schema.names().map(|name| (name.clone(), ColumnBuilder::with_capacity(hits.len()))).collect();
    for (row, hit) in hits.iter().enumerate() {
        let id = Value::from(hit.id.as_str());
        let fields = if let Value::Map(fields) = &hit.source { Some(fields.iter()) } else { None };
        let fields =
            fields.into_iter().flatten().filter_map(|(name, value)| Some((stored.names.column(name.as_str()?), value)));
        for (name, value) in fields.filter(|(name, _)| ![ID, RANK].contains(name)).chain([(ID, &id)]) {
            let at = columns
                .get_index_of(name)
                .unwrap_or_else(|| columns.insert_full(name.into(), ColumnBuilder::default()).0);
            pad(&mut columns[at], row);
            let restored = stored.lost.get(name).and_then(|lost| lost.restore(value));
            columns[at].push_cell(restored.as_ref().unwrap_or(value).into());
        }
    }
    columns.values_mut().for_each(|column| pad(column, hits.len()));
    Batch::new(sources, origins).with_columns(columns.into_iter().map(|(name, column)| (name, column.finish())))
}

fn pad(column: &mut ColumnBuilder, rows: usize) {
    (column.len()..rows).for_each(|_| column.push_null());
}
