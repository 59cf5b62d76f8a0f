//! What the user knows better than the model.

use rayon::prelude::*;

use super::candidates::Pair;
use super::clean::script::{Script, native_letters};
use super::clean::{fold_whole, is_placeholder};
use super::encode::columns_of;
use super::{Role, Rows, hash};
use crate::error::Result;
use crate::table::Batch;

/// Columns of the left table, and as many of the right.
pub type ColumnPairs = [Vec<String>; 2];

/// Says for which pairs of rows a condition holds.
pub type PairTest<'a> = &'a (dyn Fn(&[Pair]) -> Result<Vec<bool>> + Sync);

/// A decision, as the rows of two tables that carry the values that the reviewer saw.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Ruling {
    pub left: Vec<u32>,
    pub right: Vec<u32>,
    pub same: bool,
}

#[derive(Default)]
pub struct Rules<'a> {
    /// The oldest first.
    pub rulings: Vec<Ruling>,
    /// The left rows of each leave the cluster of its right rows, and change nothing else there.
    pub removals: Vec<Ruling>,
    /// Rows that agree on all the columns of one of these match.
    pub exact: Vec<ColumnPairs>,
    /// Rows that agree on all the columns of one of these are compared.
    pub block: Vec<ColumnPairs>,
    /// The pairs that cannot match.
    pub veto: Option<PairTest<'a>>,
    /// The only pairs that may be sure.
    pub sure_if: Option<PairTest<'a>>,
    /// The columns that those two read.
    pub tested_columns: ColumnPairs,
    /// The sources of which a cluster holds one row at most.
    pub distinct_sources: Vec<usize>,
}

/// One table's side of the rules.
pub(super) struct Marks {
    /// For each exact rule and then each blocking key, a hash for each row.
    pub keys: Vec<Vec<u64>>,
    /// Rows that the rules may treat differently have different tags.
    pub tags: Vec<u64>,
}

impl Rules<'_> {
    /// A table that is matched with itself is on both `sides`. `settled` is the cluster of each of its first rows.
    pub(super) fn marks(&self, rows: &Rows, sides: &[usize], settled: &[u32]) -> Result<Marks> {
        let keys = self.exact.iter().chain(&self.block).map(|rule| hash_columns(rows, &rule[sides[0]]));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        let mut tags = Vec::new();
        let mut tag = |row: usize, value: u64| {
            tags.resize(rows.len(), 0);
            tags[row] = hash::combine(tags[row], value);
        };
        keys.iter().flat_map(|key| key.iter().enumerate()).for_each(|(row, &hash)| tag(row, hash));
        settled.iter().enumerate().for_each(|(row, &cluster)| tag(row, cluster.into()));
        if rows.source_names().len() > 1 {
            (0..rows.len()).for_each(|row| tag(row, rows.source_of(row as u32) as u64));
        }
        for &side in sides {
            for name in &self.tested_columns[side] {
                rows.cells(name).enumerate().for_each(|(row, cell)| tag(row, hash::of_text(&cell.to_text())));
            }
            for seen in self.rulings.iter().map(|ruling| [&ruling.left, &ruling.right][side]) {
                seen.iter().for_each(|&row| tag(row as usize, seen[0].into()));
            }
        }
        Ok(Marks { keys, tags })
    }
}

/// But for case, accents and punctuation. A number keeps its sign and its decimal mark, since 2.50 is not 250.
pub fn hash_cell(cell: &str, letters: &mut String) -> Option<u64> {
    let cell = cell.trim();
    let cell = cell.strip_suffix(".0").unwrap_or(cell);
    fold_whole(cell, letters);
    if is_placeholder(letters, Role::Identifier) {
        return None;
    }
    if Script::of(cell) != Script::Latin {
        letters.clear();
        letters.extend(native_letters(cell));
    }
    let is_a_number =
        cell.bytes().all(|byte| byte.is_ascii_digit() || b"-.,".contains(&byte)) && !cell[1..].contains('-');
    let decimals = cell.split_once(['.', ',']).map(|(_, decimals)| decimals.len()).filter(|&length| length <= 2);
    let form = if is_a_number { 2 * decimals.unwrap_or(0) + usize::from(cell.starts_with('-')) } else { 0 };
    Some(hash::combine(hash::of_letters(letters), form as u64))
}

/// For each row, a hash of those columns; zero if one is blank.
pub fn hash_columns(rows: &Rows, names: &[String]) -> Result<Vec<u64>> {
    let of_batch = |batch: &Batch| {
        // One of several sources may lack the columns.
        if rows.source_names().len() > 1 && names.iter().any(|name| batch.get(name).is_none()) {
            return Ok(vec![0; batch.len()]);
        }
        let columns = columns_of(batch, names)?;
        let mut letters = String::new();
        let mut of_row = |row| {
            columns
                .iter()
                .try_fold(1, |hash, column| Some(hash::combine(hash, hash_cell(&column.text(row), &mut letters)?)))
        };
        Ok((0..batch.len()).map(|row| of_row(row).unwrap_or(0)).collect())
    };
    Ok(rows.batches().par_iter().map(of_batch).collect::<Result<Vec<Vec<u64>>>>()?.concat())
}
