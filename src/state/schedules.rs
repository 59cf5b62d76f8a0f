//! How far the server has got with each recipe's schedule.

use std::collections::HashMap;

use rusqlite::{Connection, params};

use super::State;
use crate::error::Result;

pub(super) const TABLES: &str = "
    CREATE TABLE schedules (
        recipe TEXT PRIMARY KEY,
        timing TEXT NOT NULL,
        met_until INTEGER NOT NULL,
        inputs TEXT,
        run TEXT,
        tries INTEGER NOT NULL
    ) STRICT;";

#[derive(Clone, PartialEq)]
pub struct ScheduleProgress {
    /// The pattern and the time zone that `met_until` is about.
    pub timing: String,
    /// Every time up to this one has had its run.
    pub met_until: i64,
    /// The version of its inputs on which a run was last started.
    pub inputs: Option<String>,
    /// The run that was started, until it is known to have concluded.
    pub run: Option<String>,
    /// How many runs in a row were started for the same reason.
    pub tries: u32,
}

impl ScheduleProgress {
    pub fn save(&self, db: &Connection, recipe: &str) -> Result<()> {
        let values = params![recipe, self.timing, self.met_until, self.inputs, self.run, self.tries];
        Ok(db.execute("INSERT OR REPLACE INTO schedules VALUES (?, ?, ?, ?, ?, ?)", values).map(drop)?)
    }
}

impl State {
    /// By the recipe's lasting name.
    pub fn schedules(&self) -> Result<HashMap<String, ScheduleProgress>> {
        self.read(|db| {
            let mut query = db.prepare_cached("SELECT * FROM schedules")?;
            let rows = query.query_map([], |row| {
                let (recipe, timing, met_until, inputs, run, tries) = row.try_into()?;
                Ok((recipe, ScheduleProgress { timing, met_until, inputs, run, tries }))
            })?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }

    pub fn forget_schedule(&self, recipe: &str) -> Result<()> {
        self.write(|db| Ok(db.execute("DELETE FROM schedules WHERE recipe = ?", [recipe]).map(drop)?))
    }
}
