//! People's decisions and answers, as the rows of a match that they are about.

use std::sync::Arc;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::identity::{Identities, compared_columns};
use super::names::RowNames;
use crate::link::candidates::Pair;
use crate::link::propose::IdColumns;
use crate::link::rules::Ruling;
use crate::link::{Field, LEFT, RIGHT};
use crate::state::decisions::{HIT, Key, Ledger, Outcome, PairId, Standing};

/// Where an answer comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Given {
    /// In a table of labels or questions.
    Label,
    Decision,
    /// The decision that a member leaves its cluster.
    Removal,
    /// In the table of an audit.
    Audit,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Answer {
    pub ruling: Ruling,
    pub given: Given,
}

/// The engine's rulings, and its removals. A member that someone has joined to another row is held by plain rulings.
pub fn for_engine(answers: &[Answer]) -> [Vec<Ruling>; 2] {
    let joins = answers.iter().map(|answer| &answer.ruling).filter(|ruling| ruling.same);
    let joined: HashSet<u32> = joins.flat_map(|ruling| ruling.left.iter().chain(&ruling.right)).copied().collect();
    let mut both = [Vec::new(), Vec::new()];
    for Answer { ruling, given } in answers {
        let only_leaves = *given == Given::Removal && !ruling.left.iter().any(|row| joined.contains(row));
        both[usize::from(only_leaves)].push(ruling.clone());
    }
    both
}

/// On each side, the rows that hold what a reviewer saw, in order.
pub type DecidedRows = [Vec<u32>; 2];

/// A pair on which a vote stands, and whose rows are in the tables.
#[derive(Clone, Debug)]
pub struct Decided {
    pub id: PairId,
    pub rows: Arc<DecidedRows>,
    pub outcome: Outcome,
    pub is_removal: bool,
    pub at: i64,
}

impl Decided {
    pub fn answer(&self) -> Option<Answer> {
        let [left, right] = (*self.rows).clone();
        let given = if self.is_removal { Given::Removal } else { Given::Decision };
        Some(Answer { ruling: Ruling { left, right, same: self.outcome.is_same()? }, given })
    }
}

/// The two tables of a match, as decisions know them.
pub struct Sides {
    pub tables: [Arc<Identities>; 2],
    /// The key of the compared columns, and the one that has the ids too.
    pub keys: [Arc<Key>; 2],
}

impl Sides {
    /// `declared` are the ids that the step names.
    pub fn new(names: &[RowNames; 2], fields: &[Field], declared: &IdColumns) -> Sides {
        let is_one_table = Arc::ptr_eq(&names[LEFT].rows, &names[RIGHT].rows);
        let table = |side: usize, id: &Option<String>| {
            let compared = compared_columns(fields, Some(side).filter(|_| !is_one_table));
            Arc::new(Identities::new(&names[side], id.is_some(), compared))
        };
        let left = table(LEFT, &declared.left);
        let right = if is_one_table { left.clone() } else { table(RIGHT, &declared.right) };
        let both = |ours: &[String], theirs: &[String]| -> Vec<String> {
            ours.iter().cloned().chain(theirs.iter().map(|name| format!("{HIT}{name}"))).collect()
        };
        let plain = Key { symmetric: is_one_table, ..Key::new(both(&left.compared, &right.compared)) };
        let ids = both(&left.ids, &right.ids);
        let with_ids = Key { columns: [&ids[..], &plain.columns].concat(), ids, symmetric: is_one_table };
        Sides { tables: [left, right], keys: [plain, with_ids].map(Arc::new) }
    }

    pub fn is_one_table(&self) -> bool {
        Arc::ptr_eq(&self.tables[LEFT], &self.tables[RIGHT])
    }

    /// Which table a column of a pair is from, and its name there.
    fn place<'a>(&self, column: &'a str) -> (usize, &'a str) {
        let has = |side: usize, name: &str| self.tables[side].rows.schema().contains(name);
        match column.strip_prefix(HIT) {
            Some(name) if has(RIGHT, name) || !has(LEFT, column) => (RIGHT, name),
            _ => (LEFT, column),
        }
    }

    pub fn needs_ids(&self, (a, b): Pair) -> bool {
        self.tables[LEFT].needs_id(a) || self.tables[RIGHT].needs_id(b)
    }

    /// What a decision on two rows records.
    pub fn key_of(&self, (a, b): Pair) -> (Arc<Key>, Vec<String>) {
        let key = &self.keys[usize::from(self.needs_ids((a, b)))];
        let value = |column: &String| {
            let (side, name) = self.place(column);
            self.tables[side].rows.column(name, &[[a, b][side]]).text(0).into_owned()
        };
        (key.clone(), key.columns.iter().map(value).collect())
    }

    /// The rows of each side that a decision is about. None if either side has none.
    pub fn find(&self, key: &Key, values: &[String]) -> Option<DecidedRows> {
        let rows = [LEFT, RIGHT].map(|side| self.find_on(side, key, values));
        rows.iter().all(|rows| !rows.is_empty()).then_some(rows)
    }

    pub fn find_on(&self, side: usize, key: &Key, values: &[String]) -> Vec<u32> {
        let cells = |are_ids: bool| -> Vec<(&str, &str)> {
            let chosen = key.columns.iter().zip(values).filter(|(column, _)| key.ids.contains(column) == are_ids);
            let placed = chosen.map(|(column, value)| (self.place(column), value.as_str()));
            placed.filter(|((own, _), _)| *own == side).map(|((_, name), value)| (name, value)).collect()
        };
        self.tables[side].find(&cells(true), &cells(false))
    }

    /// The decisions of a ledger that `find` finds the rows of, the oldest first.
    pub fn decided(
        &self,
        ledger: &Ledger,
        mut find: impl FnMut(PairId, &Standing) -> Option<Arc<DecidedRows>>,
    ) -> Vec<Decided> {
        let located = ledger.decided().filter_map(|(id, standing, outcome)| {
            let is_removal = self.is_one_table() && standing.is_removal();
            Some(Decided { id, rows: find(id, standing)?, outcome, is_removal, at: standing.decided_at()? })
        });
        let mut decided: Vec<Decided> = located.collect();
        decided.sort_by_key(|it| it.at);
        decided
    }
}
