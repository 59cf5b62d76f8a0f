//! Bulk requests. The cluster answers 200 even when it refuses some items, so each is checked.

use std::io::Write;
use std::ops::Range;

use bytes::Bytes;
use elasticsearch::http::Method;
use jiff::civil::Time;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

use super::client::in_path;
use super::names::FieldNames;
use super::target::{Cluster, RANK};
use crate::connector::service::{Failure, on_threads};
use crate::error::{Error, Result};
use crate::journal::Journal;
use crate::search::ID;
use crate::table::{Batch, Cell, Stream, Task, Value, in_order};

/// A request is cut here, whatever `chunk` says: clusters refuse 100 MB, and are slow well before.
const MOST_BYTES: usize = 8 << 20;
/// Past it, a cluster refuses the whole request, and quotes the id.
const MOST_ID_BYTES: usize = 512;
/// Sets the given fields, and removes those that are null. A plain update would merge a map with the old one.
const SET_FIELDS: &str = "for (field in params.fields.entrySet()) { if (field.value == null) \
    { ctx._source.remove(field.key) } else { ctx._source[field.key] = field.value } }";

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    /// Into a new index. Of rows with one id, the last wins in whatever order the requests arrive.
    Build,
    Replace,
    Update,
}

/// Where rows go, and how.
#[derive(Clone)]
pub struct Load {
    pub index: String,
    pub names: FieldNames,
    pub action: Action,
    /// The first row's rank; none in an index that is not ours.
    pub first_rank: Option<u64>,
    /// Rows may share an id, so their order matters.
    pub has_own_ids: bool,
}

/// Items end to end, and where each is.
#[derive(Default)]
struct Request {
    body: Vec<u8>,
    items: Vec<Range<usize>>,
}

#[derive(Deserialize)]
struct Reply {
    items: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    #[serde(rename = "index", alias = "update")]
    outcome: Outcome,
}

#[derive(Deserialize)]
struct Outcome {
    status: u16,
    #[serde(default)]
    error: Json,
}

impl Request {
    fn push(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.body.len();
        write(&mut self.body);
        self.items.push(start..self.body.len());
    }
}

fn write_json(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    // Neither the buffer nor our values can fail.
    let _ = serde_json::to_writer(out, value);
}

/// Fails at the first row whose id a cluster would refuse.
pub fn with_checked_ids(rows: Stream) -> Stream {
    let schema = rows.schema().clone();
    rows.map(schema, |batch| {
        let too_long = batch.column(ID)?.cells().position(|id| id.to_text().len() > MOST_ID_BYTES);
        match too_long {
            Some(row) => Err(Error::new(format!("{}: an `{ID}` has {MOST_ID_BYTES} bytes at most", batch.place(row)))),
            None => Ok(batch),
        }
    })
}

impl Load {
    /// The requests for a batch, each with its first row.
    fn encode(&self, batch: &Batch, rows_before: u64, chunk: usize) -> Result<Vec<(usize, Request)>> {
        let ids = batch.column(ID)?;
        let fields = batch.columns().filter(|(name, _)| ![ID, RANK].contains(&&***name));
        let fields: Vec<_> =
            fields.map(|(name, column)| (format!("{}:", Json::from(self.names.field(name))), column)).collect();
        let document = |out: &mut Vec<u8>, row: usize, rank: Option<u64>| {
            out.push(b'{');
            for (key, cell) in
                fields.iter().map(|(key, column)| (key, column.cell(row))).filter(|(_, cell)| !Cell::is_blank(*cell))
            {
                out.extend_from_slice(key.as_bytes());
                match cell {
                    // A date field wants the `T`.
                    Cell::Other(Value::DateTime(moment)) if moment.time() != Time::midnight() => {
                        write_json(out, moment)
                    }
                    _ => write_json(out, &cell),
                }
                out.push(b',');
            }
            match rank {
                Some(rank) => _ = write!(out, "\"{RANK}\":{rank}"),
                None => _ = out.pop_if(|last| *last == b','),
            }
            out.push(b'}');
        };
        let (mut requests, even_share) =
            (Vec::<(usize, Request)>::new(), batch.len().div_ceil(batch.len().div_ceil(chunk).max(1)));
        for row in 0..batch.len() {
            if requests.last().is_none_or(|(_, last)| last.items.len() >= even_share || last.body.len() >= MOST_BYTES) {
                requests.push((row, Request::default()));
            }
            let (rank, last) = (self.first_rank.map(|first| first + rows_before + row as u64), requests.len() - 1);
            requests[last].1.push(|out| {
                out.extend_from_slice(match self.action {
                    Action::Update => b"{\"update\":{\"retry_on_conflict\":3,\"_id\":",
                    Action::Build | Action::Replace => b"{\"index\":{\"_id\":",
                });
                write_json(out, &ids.text(row));
                if let Some(rank) = rank.filter(|_| self.action == Action::Build && self.has_own_ids) {
                    let _ = write!(out, ",\"version_type\":\"external_gte\",\"version\":{}", rank + 1);
                }
                out.extend_from_slice(b"}}\n");
                if self.action == Action::Update {
                    let has_map =
                        fields.iter().any(|(_, column)| matches!(column.cell(row), Cell::Other(Value::Map(_))));
                    let _ = match has_map {
                        true => write!(out, r#"{{"script":{{"source":"{SET_FIELDS}","params":{{"fields":"#),
                        false => write!(out, r#"{{"doc":"#),
                    };
                    document(out, row, None);
                    out.extend_from_slice(if has_map { b"}},\"upsert\":" } else { b",\"upsert\":" });
                }
                document(out, row, rank);
                out.extend_from_slice(if self.action == Action::Update { b"}\n" } else { b"\n" });
            });
        }
        Ok(requests)
    }
}

impl Cluster {
    /// Writes rows that have ids, and gives their number.
    pub(super) fn load(&self, load: &Load, rows: Stream, journal: &Journal) -> Result<u64> {
        let (encoder, chunk, mut rows_before) = (load.clone(), self.chunk, 0);
        let encodings = rows.batches().map(move |batch| {
            let (batch, encoder, before) = (batch?, encoder.clone(), rows_before);
            rows_before += batch.len() as u64;
            Ok(Box::new(move || {
                let requests = encoder.encode(&batch, before, chunk)?.into_iter();
                Ok(requests.map(|request| Ok((batch.without_columns(), request))).collect())
            }) as Task<Vec<Result<_>>>)
        });
        let mut requests = in_order(encodings).flat_map(|requests| requests.unwrap_or_else(|error| vec![Err(error)]));
        // Under `Build`, a conflict means that a later row with that id has arrived first.
        let harmless = (load.action == Action::Build && load.has_own_ids).then_some(409);
        let send = |request: Result<(Batch, (usize, Request))>| {
            let (rows, (first, request)) = journal.check().and(request)?;
            let count = request.items.len() as u64;
            self.send(&load.index, request, harmless, journal, |item| rows.place(first + item)).map(|()| count)
        };
        // The first request goes alone, so that the first rows decide the fields' types.
        let first = requests.next().map_or(Ok(0), send)?;
        let threads = if load.has_own_ids && load.action != Action::Build { 1 } else { self.threads };
        Ok(first + on_threads(threads, requests, send)?.iter().sum::<u64>())
    }

    /// Sends the items, and again those that the cluster was too busy for.
    fn send(
        &self,
        index: &str,
        request: Request,
        harmless: Option<u16>,
        journal: &Journal,
        place: impl Fn(usize) -> String,
    ) -> Result<()> {
        let path = format!("{}/_bulk?filter_path=items.*.status,items.*.error", in_path(index));
        let (whole, mut waiting) = (Bytes::from(request.body), (0..request.items.len()).collect::<Vec<_>>());
        self.client.retrying(journal, || {
            let body = match waiting.len() == request.items.len() {
                true => whole.clone(),
                false => waiting.iter().flat_map(|&item| &whole[request.items[item].clone()]).copied().collect(),
            };
            let reply: Reply = self.client.parse(&self.client.attempt(Method::Post, &path, Some(body))?)?;
            if reply.items.len() != waiting.len() {
                return Err(Error::new(format!("{}: a bulk answer left out some rows", self.client.label)).into());
            }
            let (mut again, mut busy) = (Vec::new(), None);
            for (&item, Item { outcome }) in waiting.iter().zip(reply.items) {
                if outcome.status >= 300 && Some(outcome.status) != harmless {
                    match self.client.refusal(outcome.status, &outcome.error) {
                        Failure::Lasting(error) => return Err(error.context(place(item)).into()),
                        passing => busy = Some(passing),
                    }
                    again.push(item);
                }
            }
            waiting = again;
            busy.map_or(Ok(()), Err)
        })
    }

    /// Sets fields of the documents with these ids; null removes one. A document that has gone is passed over.
    pub fn annotate(&self, documents: &[(String, Map<String, Json>)]) -> Result<()> {
        for documents in documents.chunks(self.chunk) {
            let mut request = Request::default();
            for (id, fields) in documents {
                let head = json!({"update": {"_id": id, "retry_on_conflict": 3}});
                let change = json!({"script": {"source": SET_FIELDS, "params": {"fields": fields}}});
                request.push(|out| _ = writeln!(out, "{head}\n{change}"));
            }
            self.send(&self.name, request, Some(404), &Journal::default(), |_| "a decision".to_owned())?;
        }
        self.refresh(&self.name)
    }
}
