//! Looks records up in a dataset that is kept ready in memory.

use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use utoipa::ToSchema;

use super::Member;
use crate::connector::Read;
use crate::error::{Error, ErrorKind, Result};
use crate::journal::lock;
use crate::link::decide::{Settings, Status};
use crate::link::explain::{self, Evidence};
use crate::link::register::{Found, Register};
use crate::link::{Field, Rows};
use crate::state::accounts::Role;
use crate::state::decisions::history;
use crate::state::memory::{self, Share};
use crate::step::link::decisions::{Decisions, Verdicts};
use crate::step::link::fit_columns;
use crate::table::{Batch, Schema, Value};

pub const MOST_RECORDS: usize = 10_000;
/// How many datasets are kept ready for look-ups.
const MOST_REGISTERS: usize = 4;
/// A register takes at most this many times the memory of its rows.
const REGISTER_TIMES_ROWS: u64 = 5;

struct Ready {
    /// Of the dataset and of the model.
    versions: (Option<String>, String),
    register: Arc<Register>,
    decided: Arc<Decided>,
    _memory: Arc<Share>,
}

/// The decisions that came of the recipe that saved the model.
#[derive(Default)]
struct Decided {
    /// The last line of each dataset's log.
    versions: Vec<Option<i64>>,
    verdicts: Vec<Verdicts>,
    /// For each of those, the rows of each right record.
    rows: Vec<Vec<Vec<u32>>>,
}

type Slot = Arc<Mutex<Option<Ready>>>;

type DatasetAndModel = (String, String);

/// The registers that look-ups keep in memory, by dataset and model, the last used last.
#[derive(Clone, Default)]
pub struct Registers(Arc<Mutex<Vec<(DatasetAndModel, Slot)>>>);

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
}

#[derive(Serialize, ToSchema)]
pub struct MatchReply {
    /// One for each record.
    pub results: Vec<MatchResult>,
}

#[derive(Serialize, ToSchema)]
pub struct MatchResult {
    /// The best first.
    pub hits: Vec<MatchHit>,
}

#[derive(Serialize, ToSchema)]
pub struct MatchHit {
    #[schema(value_type = HashMap<String, Json>)]
    pub record: Map<String, Json>,
    pub probability: f64,
    pub weight: f64,
    pub status: Status,
    pub evidence: Vec<Evidence>,
}

impl Registers {
    pub(super) fn release(&self) {
        lock(&self.0).clear();
    }

    fn slot(&self, key: DatasetAndModel) -> Slot {
        let mut slots = lock(&self.0);
        let slot = slots.iter().position(|(known, _)| *known == key).map(|at| slots.remove(at).1).unwrap_or_default();
        slots.push((key, slot.clone()));
        if slots.len() > MOST_REGISTERS {
            slots.remove(0);
        }
        slot
    }
}

impl Decided {
    /// Puts first the rows that were decided to be the probe, and removes those decided not to be.
    fn overrule(&self, register: &Register, probe: &Batch, found: &mut Vec<Found>) -> Result<()> {
        for (verdicts, rows) in self.verdicts.iter().zip(&self.rows) {
            let [left, right] = &verdicts.decisions.sides;
            let Some(record) = left.find(probe)[0] else { continue };
            let others = right.find(&register.rows.take(&found.iter().map(|it| it.row).collect::<Vec<_>>()));
            let mut others = others.into_iter();
            found.retain(|_| others.next().flatten().and_then(|other| verdicts.between(record, other)).is_none());
            for &row in verdicts.partners(record).iter().filter_map(|&partner| rows[partner as usize].first()) {
                let outcomes = register.judge.compare(probe.clone(), register.rows.take(&[row]))?;
                found.insert(0, Found { row, probability: 1.0, outcomes });
            }
        }
        Ok(())
    }
}

impl Member {
    fn register(&self, dataset: &str, model: &str) -> Result<(Arc<Register>, Arc<Decided>)> {
        let (table, file) = (self.dataset(dataset, Role::Viewer)?, self.model_file(model)?);
        let versions = (table.version()?, file.version()?);
        let slot = self.workspace.registers.slot((table.location() + &table.key, model.to_owned()));
        let mut slot = lock(&slot);
        // A dataset that cannot tell whether it has changed is read each time.
        let ready = match slot.take().filter(|ready| ready.versions == versions && versions.0.is_some()) {
            Some(ready) => slot.insert(ready),
            None => {
                let share = self.workspace.memory.share(memory::most_bytes(&self.catalog()?.config)?);
                let mut model = file.load()?;
                let rows = Rows::read(share.meter(self.closed(&table, &Read::default())?, REGISTER_TIMES_ROWS))?;
                fit_columns(&mut model, [&Schema::unknown(), rows.schema()])?;
                // They are about the rows of the dataset that the model was trained on.
                model.decided_in.retain(|_| model.dataset.as_deref() == Some(&table.key));
                let register = Arc::new(Register::new(rows, model)?);
                slot.insert(Ready { versions, register, decided: Arc::default(), _memory: share })
            }
        };
        self.catch_up(ready)?;
        Ok((ready.register.clone(), ready.decided.clone()))
    }

    fn catch_up(&self, Ready { register, decided, .. }: &mut Ready) -> Result<()> {
        let (names, state) = (&register.judge.model.decided_in, self.workspace.state()?);
        let last_line =
            |name: &String| Ok(state.read(|db| history(db, name, None, None, 1))?.pop().map(|it| it.number));
        let versions = names.iter().map(last_line).collect::<Result<Vec<_>>>()?;
        if versions != decided.versions {
            let load = |name: &String| {
                Decisions::load(&self.workspace.home, name, [&Schema::unknown(), register.rows.schema()])
            };
            let verdicts = names.iter().map(|name| load(name).map(Verdicts::new)).collect::<Result<Vec<_>>>()?;
            let rows = verdicts.iter().map(|it| it.decisions.sides[1].rows_in(&register.rows)).collect();
            *decided = Arc::new(Decided { versions, verdicts, rows });
        }
        Ok(())
    }

    pub fn match_records(&self, dataset: &str, request: MatchRequest) -> Result<MatchReply> {
        let records: Vec<_> = request.record.into_iter().chain(request.records).collect();
        if records.len() > MOST_RECORDS {
            return Err(Error::of(ErrorKind::TooLarge, format!("a request may hold {MOST_RECORDS} records at most")));
        }
        let (register, decided) = self.workspace.making_room(|| self.register(dataset, &request.model))?;
        let (model, scorer) = (&register.judge.model, &register.judge.scorer);
        let hit = |found: &Found| MatchHit {
            record: register.rows.take(&[found.row]).record(0),
            probability: (found.probability * 1e6).floor() / 1e6,
            weight: explain::weight(scorer, &found.outcomes),
            status: Settings::default().status(found.probability as f32),
            evidence: explain::evidence(model, scorer, &found.outcomes),
        };
        let probes = probes(&register, &decided.verdicts, &records)?;
        let result = |(row, mut found): (usize, Vec<Found>)| {
            decided.overrule(&register, &probes.slice(row..row + 1), &mut found)?;
            Ok(MatchResult { hits: found.iter().take(request.limit.unwrap_or(5)).map(hit).collect() })
        };
        let results = register.find(probes.clone())?.into_iter().enumerate().map(result);
        Ok(MatchReply { results: results.collect::<Result<_>>()? })
    }
}

/// The records under the model's left columns and those that decisions go by. A key that would be silently ignored is refused.
fn probes(register: &Register, verdicts: &[Verdicts], records: &[Map<String, Json>]) -> Result<Batch> {
    let fields = || register.judge.model.fields.iter().map(|field| &field.field);
    let decided_by = verdicts.iter().flat_map(|verdicts| &verdicts.decisions.sides[0].columns);
    let schema = Schema::new(fields().flat_map(|field| &field.left).chain(decided_by).map(String::as_str));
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
