//! How a pair is known: by the text of some columns.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use utoipa::ToSchema;

use crate::error::{Error, ErrorKind, Result};
use crate::table::Batch;

/// Starts the name of each column of a pair's right side.
pub const HIT: &str = "hit_";

/// The columns that identify a pair.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[schema(as = PairKey)]
pub struct Key {
    pub columns: Vec<String>,
    /// Both sides come from one table, so a pair is the same whichever of its records comes first.
    pub symmetric: bool,
    /// Those of the columns that hold a row's id or source, rather than a value that was compared.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ids: Vec<String>,
}

impl Key {
    pub fn new(columns: Vec<String>) -> Key {
        Key { columns, ..Key::default() }
    }

    /// For each column, the place of its twin on the other side. `None` unless all have one.
    pub fn twins(&self) -> Option<Vec<usize>> {
        let are_twins = |a: &str, b: &str| a.strip_prefix(HIT) == Some(b) || b.strip_prefix(HIT) == Some(a);
        self.columns.iter().map(|column| self.columns.iter().position(|other| are_twins(column, other))).collect()
    }
}

/// A digest of a key's columns and their text. It is never stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PairId(u64, u64);

impl fmt::Display for PairId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:016x}{:016x}", self.0, self.1)
    }
}

impl FromStr for PairId {
    type Err = Error;

    fn from_str(text: &str) -> Result<PairId> {
        let digest = u128::from_str_radix(text, 16).map_err(|_| Error::of(ErrorKind::NotFound, "no such pair"))?;
        Ok(PairId::from(digest))
    }
}

impl From<u128> for PairId {
    fn from(digest: u128) -> PairId {
        PairId((digest >> 64) as u64, digest as u64)
    }
}

/// Gives the [`PairId`]s of one key.
pub struct PairHasher<'a> {
    columns: &'a [String],
    twins: Option<Vec<usize>>,
    seed: [u8; 32],
    buffer: Vec<u8>,
}

impl<'a> PairHasher<'a> {
    pub fn new(key: &'a Key) -> Self {
        let twins = key.symmetric.then(|| key.twins()).flatten();
        let mut hasher = PairHasher { columns: &key.columns, twins, seed: [0; 32], buffer: Vec::new() };
        hasher.seed = hasher.digest(&key.columns);
        hasher
    }

    pub fn of<S: AsRef<str>>(&mut self, values: impl IntoIterator<Item = S>) -> PairId {
        let digest = match &self.twins {
            None => self.digest(values),
            Some(twins) => {
                let values: SmallVec<[S; 16]> = values.into_iter().collect();
                let written: SmallVec<[&str; 16]> = values.iter().map(AsRef::as_ref).collect();
                let swapped = twins.iter().filter_map(|&twin| written.get(twin).copied()).collect();
                self.digest(written.min(swapped))
            }
        };
        PairId::from(u128::from_be_bytes(digest.first_chunk().copied().unwrap_or_default()))
    }

    /// One for each row. A column that the batch lacks is blank.
    pub fn of_rows(&mut self, batch: &Batch) -> Vec<PairId> {
        let columns: Vec<_> = self.columns.iter().map(|name| batch.get(name)).collect();
        let texts = |row| columns.iter().map(move |column| column.map(|column| column.text(row)).unwrap_or_default());
        (0..batch.len()).map(|row| self.of(texts(row))).collect()
    }

    fn digest<S: AsRef<str>>(&mut self, values: impl IntoIterator<Item = S>) -> [u8; 32] {
        self.buffer.clear();
        for value in values {
            self.buffer.extend_from_slice(value.as_ref().as_bytes());
            // No UTF-8 text holds this byte.
            self.buffer.push(0xff);
        }
        blake3::keyed_hash(&self.seed, &self.buffer).into()
    }
}
