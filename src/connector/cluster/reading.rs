//! Reading an index with a scroll, which Elasticsearch and OpenSearch both have.

use std::sync::Arc;

use elasticsearch::http::Method;
use serde_json::{Map, Value as Json, json};

use super::client::in_path;
use super::hits::{Hit, to_batch};
use super::indexes::Stored;
use super::target::{Cluster, RANK};
use crate::connector::Read;
use crate::connector::service::ahead;
use crate::error::{Error, Result};
use crate::journal::Journal;
use crate::table::{Origin, Sources, Stream, Task};

/// How long the cluster waits for the next page, during which the steps work on the last ones.
const PATIENCE: &str = "30m";
/// Pages are large, because each costs the cluster a pass over the ranks.
const PAGE_CELLS: usize = 100_000;
/// The most that an index gives at once, unless it is told otherwise.
const LARGEST_PAGE: usize = 10_000;

impl Cluster {
    pub(super) fn scroll(&self, stored: Stored, select: Map<String, Json>, read: &Read) -> Result<Stream> {
        let (mut body, mut source) = (Json::Object(select), self.name.clone());
        stored.names.translate(&mut body);
        // matchID's manual writes `match_all: ""`.
        if body["query"].is_null() || body["query"].get("match_all").is_some_and(|options| !options.is_object()) {
            body["query"] = json!({"match_all": {}});
        }
        if self.random_view && read.sample.is_some() {
            let query = body["query"].take();
            body["query"] = json!({"function_score": {"query": query, "random_score": {"seed": 1, "field": "_seq_no"}, "boost_mode": "replace"}});
        } else if body["sort"].is_null() {
            body["sort"] = json!([if stored.is_ours { RANK } else { "_doc" }]);
        }
        if let Some(shard) = read.shard.filter(|shard| shard.count > 1) {
            body["slice"] = json!({"id": shard.index, "max": shard.count});
            source = format!("{source}, shard {}/{}", shard.index + 1, shard.count);
        }
        body["size"] = read
            .sample
            .unwrap_or(usize::MAX)
            .min(self.page.unwrap_or(PAGE_CELLS / stored.schema.len()))
            .clamp(1, LARGEST_PAGE)
            .into();
        body["track_total_hits"] = true.into();
        let (cluster, journal, wanted) =
            (self.clone(), read.journal.clone(), read.sample.map_or(u64::MAX, |rows| rows as u64));
        let index = stored.visible.clone();
        let columns = stored.schema.clone();
        let pages = ahead(move |emit| {
            let mut scroll_id = None;
            let outcome = cluster.pages(&index, body, wanted, &journal, &mut scroll_id, emit);
            if let Some(id) = scroll_id {
                let _ = cluster.client.attempt(
                    Method::Delete,
                    "_search/scroll",
                    Some(json!({"scroll_id": id}).to_string().into()),
                );
            }
            outcome
        });
        let (stored, sources, journal) = (Arc::new(stored), Sources::from([source]), read.journal.clone());
        let tasks = pages.map(move |page| {
            let ((rows_before, hits), stored, sources, journal) =
                (page?, stored.clone(), sources.clone(), journal.clone());
            Ok(Box::new(move || {
                let schema = &stored.schema;
                let batch = to_batch(
                    &hits,
                    &stored,
                    sources,
                    (1..=hits.len() as u64).map(|row| Origin(rows_before + row)).collect(),
                );
                if schema.is_open() {
                    return Ok(batch);
                }
                for name in batch.names().filter(|name| !schema.contains(name) && !name.starts_with("validation_")) {
                    journal.warn(format!(
                        "the field `{name}` is not read: matchbook did not write it, and the mapping lacks it"
                    ));
                }
                Ok(batch.select(schema))
            }) as Task)
        });
        Ok(Stream::new(columns, tasks))
    }

    /// Emits each page with the number of rows before it.
    fn pages(
        &self,
        index: &str,
        body: Json,
        wanted: u64,
        journal: &Journal,
        scroll_id: &mut Option<String>,
        emit: &mut dyn FnMut((u64, Vec<Hit>)) -> Result<()>,
    ) -> Result<()> {
        let mut page = self.search_once(&format!("{}/_search?scroll={PATIENCE}", in_path(index)), &body, journal)?;
        let (total, mut rows) = (page.hits.total.value, 0);
        journal.expect(total);
        loop {
            *scroll_id = page.scroll_id.or(scroll_id.take());
            let count = page.hits.hits.len() as u64;
            journal.check()?;
            journal.advance(count);
            emit((rows, page.hits.hits))?;
            rows += count;
            if rows >= total.min(wanted) {
                return Ok(());
            }
            // A page whose answer was lost is not sent again, so only the count can tell.
            if count == 0 {
                return Err(Error::new(format!(
                    "{}: only {rows} of the {total} rows of `{}` arrived",
                    self.client.label, self.name
                ))
                .hint("run it again"));
            }
            page = self.search_once("_search/scroll", &json!({"scroll": PATIENCE, "scroll_id": scroll_id}), journal)?;
        }
    }
}
