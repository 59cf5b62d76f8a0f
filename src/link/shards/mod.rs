//! Matching tables that no machine holds. They are cut into shards of random rows, and each stage is a function of one
//! shard, or of what was sent to one. Moving the rows and the messages is left to a system such as Spark.
//!
//! | Stage | Gives |
//! | --- | --- |
//! | [`sampling`] | Rows drawn by a key, so that they hold pairs. The spec is proposed from them |
//! | [`survey`] | How common each value is, and the nearest rows of some probes. The model is trained on those |
//! | [`blocks`] | The pairs that share a blocking key |
//! | [`scoring`] | The links: pairs that may match |
//! | [`components`] | For each linked row, the shard in which its connected component is resolved |
//! | [`routes`] | The rows and the links that each shard then gets |

pub mod blocks;
pub mod components;
pub mod routes;
pub mod sampling;
pub mod scoring;
pub mod survey;

use std::collections::BTreeMap;

use foldhash::HashMap;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::candidates::{Key, Pair};
use super::job::{Earlier, Job, Tables};
use super::resolve::Settings;
use super::rules::{ColumnPairs, Rules, Ruling};
use super::{LEFT, Model, RIGHT, Rows};
use crate::error::{Error, Result};
use crate::journal::Journal;
use crate::table::{Cell, Value};

/// The column that holds each row's [`RowNumber`].
pub const NUMBER: &str = "matchbook_row";

/// What is sent, by the shard that gets it.
pub type Addressed<T> = BTreeMap<u32, Vec<T>>;

/// A row's shard, its source, and its place among that source's rows there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RowNumber(pub u64);

impl RowNumber {
    const PLACE_BITS: u32 = 26;
    /// Of one source in one shard.
    pub const MOST: usize = 1 << Self::PLACE_BITS;

    pub fn first(shard: u32, source: usize) -> RowNumber {
        RowNumber::of(shard, (source as u32) << Self::PLACE_BITS)
    }

    fn of(shard: u32, within: u32) -> RowNumber {
        RowNumber(u64::from(shard) << u32::BITS | u64::from(within))
    }

    pub fn shard(self) -> u32 {
        (self.0 >> u32::BITS) as u32
    }

    /// Its source and its place.
    fn within(self) -> u32 {
        self.0 as u32
    }

    pub fn source(self) -> usize {
        (self.within() >> Self::PLACE_BITS) as usize
    }
}

/// In a link, the left row is first.
pub type RowPair = (RowNumber, RowNumber);

/// Two rows that must be resolved together.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Link {
    pub rows: RowPair,
    /// Infinite if it does not rest on evidence.
    pub weight: f32,
}

impl Link {
    fn given(rows: RowPair) -> Link {
        Link { rows, weight: f32::INFINITY }
    }
}

/// Each link, for the shards of both its rows.
fn to_their_rows(links: impl IntoIterator<Item = Link>) -> Addressed<Link> {
    let mut addressed = Addressed::new();
    for link in links {
        let (a, b) = link.rows;
        addressed.entry(a.shard()).or_default().push(link);
        if b.shard() != a.shard() {
            addressed.entry(b.shard()).or_default().push(link);
        }
    }
    addressed
}

/// What every shard is told.
#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub model: Model,
    /// Whether the user gave the model, so that it is not trained.
    pub is_saved: bool,
    /// The column that names the rows, on each side.
    pub ids: [Option<String>; 2],
    pub exact: Vec<ColumnPairs>,
    pub block: Vec<ColumnPairs>,
    /// The columns that the rules read.
    pub tested_columns: ColumnPairs,
    /// Pairs of rows that are nearly identical, by which training is checked.
    pub plain: Vec<RowPair>,
    /// How many matches training saw.
    pub matches_seen: usize,
    pub keys: Vec<Key>,
    /// Whether the keys miss too many matches, so that rare words serve as keys too.
    pub needs_words: bool,
    /// People's answers, the oldest first.
    pub rulings: Vec<NumberedRuling>,
    pub removals: Vec<NumberedRuling>,
}

impl Plan {
    /// Those that the fields read in one source.
    pub fn columns(&self, source: usize) -> Vec<String> {
        let all = self.model.fields.iter().flat_map(|field| field.field.columns(source));
        all.cloned().collect::<IndexSet<_>>().into_iter().collect()
    }
}

/// The rows of each side, and whether they are the same.
pub type NumberedRuling = ([Vec<RowNumber>; 2], bool);

/// Some rows of each table.
pub struct Shard {
    pub left: Rows,
    /// None within one table.
    pub right: Option<Rows>,
    /// By side. Within one table, the right side has none.
    numbers: [Vec<RowNumber>; 2],
}

impl Shard {
    /// Each of the named tables has the column [`NUMBER`].
    pub fn new(mut tables: Vec<(String, Rows)>, is_a_link: bool) -> Result<Shard> {
        let right = tables.pop_if(|_| is_a_link).map(|(_, rows)| rows);
        let left = if tables.len() == 1 { tables.remove(0).1 } else { Rows::stacked(tables) };
        let numbers = [numbers_of(&left)?, right.as_ref().map_or(Ok(Vec::new()), numbers_of)?];
        Ok(Shard { left, right, numbers })
    }

    fn is_a_link(&self) -> bool {
        self.right.is_some()
    }

    /// The side that is looked in.
    fn target_side(&self) -> usize {
        if self.is_a_link() { RIGHT } else { LEFT }
    }

    fn tables(&self) -> impl Iterator<Item = &Rows> {
        std::iter::once(&self.left).chain(&self.right)
    }

    /// Within one table, both sides are the same.
    pub fn number(&self, side: usize, row: u32) -> RowNumber {
        self.numbers[side.min(self.target_side())][row as usize]
    }

    pub fn numbers(&self, (a, b): Pair) -> RowPair {
        (self.number(LEFT, a), self.number(RIGHT, b))
    }

    pub fn places(&self) -> Places {
        let of_side = |side: usize| self.numbers[side].iter().copied().zip(0..).collect();
        Places { by_side: [LEFT, RIGHT].map(of_side), target_side: self.target_side() }
    }

    pub fn numbered(&self, ruling: &Ruling) -> NumberedRuling {
        let of = |rows: &[u32], side: usize| rows.iter().map(|&row| self.number(side, row)).collect();
        ([of(&ruling.left, LEFT), of(&ruling.right, RIGHT)], ruling.same)
    }

    fn job<'a>(&'a self, earlier: &'a Earlier, rules: Rules<'a>, journal: &'a Journal) -> Job<'a> {
        Job { left: &self.left, right: self.right.as_ref(), earlier, settings: Settings::default(), rules, journal }
    }

    fn encode(&self, model: &Model, rules: Rules) -> Result<Tables> {
        self.job(&Earlier::default(), rules, &Journal::quiet()).encode(&model.spec(), &model.spellings(), false)
    }

    /// The number of the first row of each record.
    fn first_numbers(&self, tables: &Tables) -> Vec<RowNumber> {
        let sides = [(RIGHT, &tables.right), (LEFT, &tables.left)].into_iter();
        let of_side = sides.flat_map(|(side, table)| {
            table.records.clone().map(move |record| self.numbers[side][table.first_row(record) as usize])
        });
        of_side.collect()
    }
}

fn numbers_of(rows: &Rows) -> Result<Vec<RowNumber>> {
    let number = |cell| match cell {
        Cell::Other(&Value::Int(number)) => Ok(RowNumber(number as u64)),
        _ => Err(Error::new(format!("each row of a shard needs its `{NUMBER}`"))),
    };
    rows.cells(NUMBER).map(number).collect()
}

/// Where each row is in a shard's tables.
pub struct Places {
    by_side: [HashMap<RowNumber, u32>; 2],
    target_side: usize,
}

impl Places {
    pub fn has(&self, row: RowNumber) -> bool {
        self.by_side.iter().any(|places| places.contains_key(&row))
    }

    /// None unless the shard has both.
    pub fn pair(&self, (a, b): RowPair) -> Option<Pair> {
        Some((*self.by_side[LEFT].get(&a)?, *self.by_side[self.target_side].get(&b)?))
    }

    /// The places of those that are on one side.
    pub fn of(&self, rows: &[RowNumber], side: usize) -> Vec<u32> {
        rows.iter().filter_map(|row| self.by_side[side.min(self.target_side)].get(row).copied()).collect()
    }

    /// Those that are about these rows.
    pub fn rulings(&self, all: &[NumberedRuling]) -> impl Iterator<Item = Ruling> {
        let ruling = |([left, right], same): &NumberedRuling| Ruling {
            left: self.of(left, LEFT),
            right: self.of(right, RIGHT),
            same: *same,
        };
        all.iter().map(ruling).filter(|it| !it.left.is_empty() && !it.right.is_empty())
    }
}
