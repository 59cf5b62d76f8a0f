//! Looks records up in a dataset that is kept ready in memory.

use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use utoipa::ToSchema;

use super::Member;
use crate::connector::Read;
use crate::error::{Error, ErrorKind, Result};
use crate::journal::lock;
use crate::link::explain::{self, Evidence};
use crate::link::resolve::hits::Hit;
use crate::link::resolve::{Ground, Status};
use crate::link::{Field, Rows};
use crate::state::Lru;
use crate::state::accounts::Role;
use crate::state::decisions::history;
use crate::state::memory::{self, Share};
use crate::step::link::decisions::{Decisions, Verdicts};
use crate::step::link::fit_columns;
use crate::step::link::lookup::{Decided, Judged, Lookup};
use crate::table::{Batch, Schema, Value};

pub const MOST_RECORDS: usize = 10_000;
const USUAL_LIMIT: usize = 5;
/// How many datasets are kept ready for look-ups.
const MOST_REGISTERS: usize = 4;
/// A register takes at most this many times the memory of its rows.
const REGISTER_TIMES_ROWS: u64 = 5;

pub(super) struct Ready {
    /// Of the dataset and of the model.
    versions: (Option<String>, String),
    lookup: Arc<Lookup>,
    /// The last line of the log of each dataset that has decisions.
    last_decisions: Vec<Option<i64>>,
    decided: Arc<Decided>,
    _memory: Arc<Share>,
}

type Slot = Arc<Mutex<Option<Ready>>>;

type DatasetAndModel = (String, String);

/// The registers that look-ups keep in memory.
pub(super) type Registers = Lru<DatasetAndModel, Slot, MOST_REGISTERS>;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MatchRequest {
    pub model: String,
    /// Its keys are the model's left columns, or else its right ones.
    #[schema(value_type = Option<HashMap<String, Json>>)]
    pub record: Option<Map<String, Json>>,
    #[serde(default)]
    #[schema(value_type = Vec<HashMap<String, Json>>)]
    pub records: Vec<Map<String, Json>>,
    /// The most hits for each record: 5 by default.
    pub limit: Option<usize>,
    /// How many of the best hits to pass over, for a later page.
    #[serde(default)]
    pub offset: usize,
}

#[derive(Serialize, ToSchema)]
pub struct MatchReply {
    /// One for each record.
    pub results: Vec<MatchResult>,
}

#[derive(Serialize, ToSchema)]
pub struct MatchResult {
    /// The best first, however low their probability.
    pub hits: Vec<MatchHit>,
    /// How many there are on all pages.
    pub total: usize,
    /// The rows that resemble it, and that someone has decided are not the same.
    #[schema(value_type = Vec<HashMap<String, Json>>)]
    pub ruled_out: Vec<Map<String, Json>>,
}

#[derive(Serialize, ToSchema)]
pub struct MatchHit {
    #[schema(value_type = HashMap<String, Json>)]
    pub record: Map<String, Json>,
    pub probability: f64,
    pub weight: f64,
    pub status: Status,
    /// Someone has decided that it is the same.
    pub decided: bool,
    pub evidence: Vec<Evidence>,
}

impl Member {
    fn register(&self, dataset: &str, model: &str) -> Result<(Arc<Lookup>, Arc<Decided>)> {
        let catalog = self.workspace.catalog()?;
        let table = self.find_in(catalog.clone(), "dataset", dataset, Role::Viewer)?.dataset()?;
        let file = self.model_file(&catalog, model)?;
        let versions = (table.version()?, file.version()?);
        let slot = self.workspace.registers.get_or_default((table.location() + &table.key, model.to_owned()));
        let mut slot = lock(&slot);
        // A dataset that cannot tell whether it has changed is read each time.
        let ready = match slot.take().filter(|ready| ready.versions == versions && versions.0.is_some()) {
            Some(ready) => slot.insert(ready),
            None => {
                let share = self.workspace.memory.share(memory::most_bytes(&self.catalog()?.config)?);
                let mut model = file.load()?;
                let rows = Rows::read(share.meter(self.closed(&table, &Read::default())?, REGISTER_TIMES_ROWS))?;
                fit_columns(&mut model, &[&Schema::unknown(), rows.schema()])?;
                // They are about the rows of the dataset that the model was trained on.
                model.decided_in.retain(|_| model.dataset.as_deref() == Some(&table.key));
                let lookup = Arc::new(Lookup::new(rows, model)?);
                slot.insert(Ready {
                    versions,
                    lookup,
                    last_decisions: Vec::new(),
                    decided: Arc::default(),
                    _memory: share,
                })
            }
        };
        self.catch_up(ready)?;
        Ok((ready.lookup.clone(), ready.decided.clone()))
    }

    fn catch_up(&self, Ready { lookup, last_decisions, decided, .. }: &mut Ready) -> Result<()> {
        let rows = &lookup.register.rows;
        let names = &lookup.register.judge.model().decided_in;
        let state = self.workspace.state()?;
        let last_line =
            |name: &String| Ok(state.read(|db| history(db, name, None, None, 1))?.pop().map(|it| it.number));
        let last_lines = names.iter().map(last_line).collect::<Result<Vec<_>>>()?;
        if last_lines != *last_decisions {
            let load = |name: &String| Decisions::load(&self.workspace.home, name, [&Schema::unknown(), rows.schema()]);
            *decided = Arc::new(Decided::new(names.iter().map(load).collect::<Result<_>>()?, rows));
            *last_decisions = last_lines;
        }
        Ok(())
    }

    pub fn match_records(&self, dataset: &str, request: MatchRequest) -> Result<MatchReply> {
        let records: Vec<_> = request.record.into_iter().chain(request.records).collect();
        if records.len() > MOST_RECORDS {
            return Err(Error::of(ErrorKind::TooLarge, format!("a request may hold {MOST_RECORDS} records at most")));
        }
        self.trail.set_words(&match &records[..] {
            [only] => only.values().map(|value| Value::from(value).to_string()).collect::<Vec<_>>().join(" "),
            _ => format!("{} records", records.len()),
        });
        let (lookup, decided) = self.workspace.making_room(|| self.register(dataset, &request.model))?;
        let probes = probes(&lookup, &decided.verdicts, &records)?;
        let page = |probe: u32, hits: &[Hit], judged: &Judged| {
            let hit = |hit: &Hit| {
                let outcomes = judged.scored.compare_rows((hit.left, hit.right));
                MatchHit {
                    record: judged.candidates.take(&[hit.right]).record(0),
                    probability: (f64::from(hit.probability) * 1e6).floor() / 1e6,
                    weight: explain::weight(&judged.scored.scorer, &outcomes),
                    status: lookup.status(hit),
                    decided: hit.ground == Ground::Decision,
                    evidence: explain::evidence(&judged.scored.scorer, &outcomes),
                }
            };
            let shown = hits.iter().skip(request.offset).take(request.limit.unwrap_or(USUAL_LIMIT));
            let ruled_out = judged.ruled_out(probe).into_iter().map(|row| judged.candidates.take(&[row]).record(0));
            MatchResult { hits: shown.map(hit).collect(), total: hits.len(), ruled_out: ruled_out.collect() }
        };
        Ok(MatchReply { results: lookup.find(&probes, &decided, page)? })
    }
}

/// The records under the columns that the model, its rules and the decisions go by. A key that would be silently
/// ignored is refused.
fn probes(lookup: &Lookup, verdicts: &[Verdicts], records: &[Map<String, Json>]) -> Result<Batch> {
    let register = &lookup.register;
    let fields = || register.judge.model().fields.iter().map(|field| &field.field);
    let decided_by = verdicts.iter().flat_map(|verdicts| &verdicts.decisions.sides[0].columns);
    let schema = lookup.probe_schema.with(decided_by.map(String::as_str));
    let place = |key: &str| {
        let twin = |field: &Field| {
            let at = field.right.iter().position(|name| name == key)?;
            field.left.get(at).filter(|_| field.left.len() == field.right.len()).cloned()
        };
        let name = schema.find(key).map(|name| name.to_string()).or_else(|| fields().find_map(twin));
        name.and_then(|name| schema.position(&name))
            .ok_or_else(|| Error::unknown("column of the model", key, schema.names()))
    };
    let row = |record: &Map<String, Json>| {
        let mut row = vec![Value::Null; schema.len()];
        for (key, value) in record {
            match place(key) {
                Ok(at) => row[at] = Value::from(value),
                // The dataset's other columns may come along, as when a whole row is sent.
                Err(_) if register.rows.schema().contains(key) => {}
                Err(error) => return Err(Error { kind: ErrorKind::Invalid, ..error }),
            }
        }
        Ok(row)
    };
    Ok(Batch::from_rows(&schema, &records.iter().map(row).collect::<Result<Vec<_>>>()?))
}
