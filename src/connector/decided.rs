//! Decisions as columns of a reviewed dataset.

use std::any::Any;
use std::sync::Arc;

use foldhash::HashMap;

use super::cluster::as_index;
use super::files::Store;
use super::{Dataset, Read, Staged, Table, Write};
use crate::error::{Error, Result};
use crate::format::Layout;
use crate::search::Searcher;
use crate::state::Home;
use crate::state::decisions::{HIT, Key, Ledger, Outcome, PairHasher, PairId, Standing};
use crate::table::{Column, Schema, Stream, Value};

pub const CLUSTER: &str = "cluster_id";
pub const DECISION_COLUMNS: [&str; 3] = ["validation_decision", "validation_done", "validation_indecision"];

/// Called on every dataset that has `validation`.
pub fn wrap(home: &Home, dataset: Dataset) -> Dataset {
    let table = Decided { stored: dataset.table.clone(), home: home.clone(), name: dataset.key.clone() };
    Dataset { table: Arc::new(table), ..dataset }
}

/// A dataset's rows as they are stored, without the decisions.
pub fn stored(dataset: &Dataset) -> &dyn Table {
    let table: &dyn Any = &*dataset.table;
    table.downcast_ref::<Decided>().map_or(&*dataset.table, |decided| &*decided.stored)
}

/// Whether each row is a member of a cluster, as `dedupe` writes them, rather than a pair.
pub fn holds_members(schema: &Schema) -> bool {
    schema.contains(CLUSTER) && !schema.names().any(|name| name.starts_with(HIT))
}

/// The cells of [`DECISION_COLUMNS`].
pub fn decision_cells(standing: &Standing) -> [Value; 3] {
    let same = standing.outcome().map(Outcome::is_same);
    [same.flatten().into(), standing.decided_at().into(), same.map(|same| same.is_none()).into()]
}

/// The columns by which a row finds its decision, and the cells that each row then gets.
type Decisions = (Key, HashMap<PairId, [Value; 3]>);

struct Decided {
    stored: Arc<dyn Table>,
    home: Home,
    name: String,
}

/// For each key that the rows have the columns of, the newest first.
fn decisions_for(ledger: &Ledger, schema: &Schema) -> Vec<Decisions> {
    let members = holds_members(schema);
    let own_name = |column: &str| column.strip_prefix(HIT).filter(|_| members).unwrap_or(column).to_owned();
    let is_usable =
        |key: &&Key| schema.is_open() || key.columns.iter().all(|column| schema.contains(&own_name(column)));
    ledger.keys().rev().filter(is_usable).map(|key| decisions_by(key, ledger, members)).collect()
}

fn decisions_by(key: &Key, ledger: &Ledger, members: bool) -> Decisions {
    // A member shows the latest decision that compared it with another.
    let counts = |column: &String| !(members && column.starts_with(HIT));
    let columns = key.columns.iter().filter(|column| counts(column)).cloned().collect();
    let columns = Key { symmetric: key.symmetric && !members, ..Key::new(columns) };
    let mut standings: Vec<&Standing> = ledger.standings().filter(|standing| *standing.key == *key).collect();
    standings.sort_by_key(|standing| standing.decided_at());
    let mut hasher = PairHasher::new(&columns);
    let cells = standings.iter().map(|standing| {
        let values = key.columns.iter().zip(&standing.values).filter(|(column, _)| counts(column));
        (hasher.of(values.map(|(_, value)| value)), decision_cells(standing))
    });
    let cells = cells.collect();
    (columns, cells)
}

impl Table for Decided {
    fn location(&self) -> String {
        self.stored.location()
    }

    fn schema(&self, read: &Read) -> Result<Option<Schema>> {
        refuse_selecting_decisions(read)?;
        Ok(self.stored.schema(read)?.map(|schema| schema.with(DECISION_COLUMNS)))
    }

    fn read(&self, read: &Read) -> Result<Stream> {
        refuse_selecting_decisions(read)?;
        let (rows, ledger) = (self.stored.read(read)?, Ledger::load(&self.home, &self.name)?);
        let decisions = decisions_for(&ledger, rows.schema());
        if let ([], Some((_, standing, _))) = (&decisions[..], ledger.decided().next()) {
            let key = standing.key.columns.join("`, `");
            let message = format!("the decisions of `{}` need the columns `{key}`, and some are not read", self.name);
            if read.select.is_some() {
                return Err(Error::new(message).hint("add them to `select`"));
            }
            read.journal.warn(message);
        }
        Ok(with_decisions(rows, decisions))
    }

    fn write(&self, rows: Stream, write: &Write) -> Result<Box<dyn Staged>> {
        // A cluster's documents hold their decisions too, for whoever reads it without matchbook.
        let ledger = as_index(&*self.stored).map(|_| Ledger::load(&self.home, &self.name)).transpose()?;
        match ledger.map(|ledger| decisions_for(&ledger, rows.schema())).filter(|decisions| !decisions.is_empty()) {
            Some(decisions) => self.stored.write(with_decisions(rows, decisions), write),
            None => self.stored.write(rows, write),
        }
    }

    fn delete(&self) -> Result<()> {
        self.stored.delete()
    }

    fn version(&self) -> Result<Option<String>> {
        let decisions = Ledger::version_of(&self.home, &self.name)?;
        Ok(self.stored.version()?.map(|rows| format!("{rows}+{decisions}")))
    }

    fn publish_shards(&self, count: usize, write: &Write) -> Result<()> {
        self.stored.publish_shards(count, write)
    }

    fn layout(&self) -> Result<Option<Layout>> {
        self.stored.layout()
    }

    fn place(&self) -> Option<(Arc<dyn Store>, String)> {
        self.stored.place()
    }

    fn searcher(&self) -> Result<Arc<dyn Searcher>> {
        self.stored.searcher()
    }
}

fn with_decisions(rows: Stream, decisions: Vec<Decisions>) -> Stream {
    let schema = rows.schema().with(DECISION_COLUMNS);
    rows.map(schema, move |mut batch| {
        let mut decided: Vec<Option<&[Value; 3]>> = vec![None; batch.len()];
        for (key, cells) in &decisions {
            for (decided, id) in decided.iter_mut().zip(PairHasher::new(key).of_rows(&batch)) {
                // A decision that was undone gives way to one under an older key.
                *decided = decided.filter(|cells| cells[1] != Value::Null).or(cells.get(&id)).or(*decided);
            }
        }
        for (at, name) in DECISION_COLUMNS.into_iter().enumerate() {
            // A row that came with a decision of its own, from matchID, keeps it until someone decides here.
            let own = batch.get(name);
            let cell = |(row, decided): (usize, &Option<&[Value; 3]>)| match decided {
                Some(cells) => cells[at].clone(),
                None => own.map(|own| own.value(row)).unwrap_or_default(),
            };
            let column: Column = decided.iter().enumerate().map(cell).collect();
            batch.set(name, column);
        }
        Ok(batch)
    })
}

/// The store would answer from its own rows, which lack the decisions, and so lose some silently.
fn refuse_selecting_decisions(read: &Read) -> Result<()> {
    let Some(select) = &read.select else { return Ok(()) };
    let text = select.as_written().to_string();
    match DECISION_COLUMNS.iter().find(|name| text.contains(*name)) {
        Some(name) => Err(Error::new(format!("`select` cannot use `{name}`, which is added after the rows are read"))
            .hint("use a step instead, such as `keep: {where: validation_done}`")
            .at(&select.span)),
        None => Ok(()),
    }
}
