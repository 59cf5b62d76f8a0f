//! A workspace's decisions, carried to machines that have no workspace.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::names::RowNames;
use super::rulings::{Answer, Given, Sides};
use crate::error::Result;
use crate::link::propose::IdColumns;
use crate::link::rules::Ruling;
use crate::link::shards::{Plan, RowNumber, Shard};
use crate::link::{Field, LEFT, RIGHT};
use crate::state::Home;
use crate::state::decisions::{Key, Ledger};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Carried {
    /// The oldest first.
    decisions: Vec<Settled>,
    /// Whether the step names its ids. Those that are only inferred may not last.
    has_declared_ids: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Settled {
    key: Key,
    values: Vec<String>,
    same: bool,
    is_removal: bool,
    at: i64,
}

impl Carried {
    pub fn load(home: &Home, datasets: &[String], has_declared_ids: bool) -> Result<Carried> {
        let mut decisions = Vec::new();
        for dataset in datasets {
            let ledger = Ledger::load(home, dataset)?;
            decisions.extend(ledger.decided().filter_map(|(_, standing, outcome)| {
                Some(Settled {
                    key: Key::clone(&standing.key),
                    values: standing.values.clone(),
                    same: outcome.is_same()?,
                    is_removal: standing.is_removal(),
                    at: standing.decided_at()?,
                })
            }));
        }
        decisions.sort_by_key(|decision| decision.at);
        Ok(Carried { decisions, has_declared_ids })
    }

    fn sides(&self, names: &[RowNames; 2], fields: &[Field]) -> Sides {
        let [left, right] = names.each_ref().map(|names| names.id.clone().filter(|_| self.has_declared_ids));
        Sides::new(names, fields, &IdColumns { left, right })
    }

    /// Those whose two records are among these rows.
    pub(super) fn answers(&self, names: &[RowNames; 2], fields: &[Field]) -> Vec<Answer> {
        if self.decisions.is_empty() {
            return Vec::new();
        }
        let sides = self.sides(names, fields);
        let answer = |decision: &Settled| {
            let [left, right] = sides.find(&decision.key, &decision.values)?;
            let given = if decision.is_removal && sides.is_one_table() { Given::Removal } else { Given::Decision };
            Some(Answer { ruling: Ruling { left, right, same: decision.same }, given })
        };
        self.decisions.iter().filter_map(answer).collect()
    }

    /// The rows of a shard that these decisions may be about, and those that have one of the `labelled` ids.
    pub fn rows_in(&self, shard: &Shard, plan: &Plan, labelled: &[String]) -> Vec<RowNumber> {
        let left = Arc::new(shard.left.clone());
        let right = shard.right.clone().map_or_else(|| left.clone(), Arc::new);
        let [left_id, right_id] = plan.ids.clone();
        let names = [RowNames { rows: left, id: left_id }, RowNames { rows: right, id: right_id }];
        let sides = self.sides(&names, &plan.model.plain_fields());
        let mut named = Vec::new();
        for side in [LEFT, RIGHT] {
            let by_id = names[side].find_ids(labelled.iter().map(String::as_str)).into_values().flatten();
            let decided = self.decisions.iter().flat_map(|it| sides.find_on(side, &it.key, &it.values));
            named.extend(by_id.chain(decided).map(|row| shard.number(side, row)));
        }
        named
    }
}
