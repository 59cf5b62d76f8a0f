//! Which id a row gets in an index.

use std::fmt::Write;
use std::hash::BuildHasher;

use crate::table::{Batch, Column, ColumnBuilder, Stream};

pub const ID: &str = "_id";

/// Gives every row a text `_id`: its own, or else one made of its cells, its origin and its rank.
/// So identical rows stay apart, and a write that is run again gives the same ids.
/// A step that repeats a row, such as a join, repeats its `_id`: the copies become `ID~2`, `ID~3`, so none is lost.
/// `shard` is the index of the shard that writes, or 0.
pub fn with_ids(rows: Stream, shard: usize) -> Stream {
    let schema = rows.schema().with([ID]);
    let (mut rank, mut copies) = (0_u64, foldhash::HashMap::<u64, u32>::default());
    let hasher = std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default();
    let identified = rows.ordered(move |batch| Ok((digests(&batch, shard), batch))).map(move |digested| {
        let (digests, mut batch) = digested?;
        let mut ids = ColumnBuilder::with_capacity(batch.len());
        for (row, digest) in digests.into_iter().enumerate() {
            rank += 1;
            match (digest, batch.get(ID)) {
                (None, Some(own)) => {
                    let (id, origin) = (own.text(row), batch.origins()[row]);
                    let copy = copies.entry(hasher.hash_one((&id, origin))).or_default();
                    *copy += u32::from(origin.line() > 0);
                    match *copy {
                        0 | 1 => ids.push_str(&id),
                        copy => ids.push_with(|text| _ = write!(text, "{id}~{copy}")),
                    }
                }
                (digest, _) => ids.push_with(|id| _ = write!(id, "{:x}-{rank}", digest.unwrap_or_default())),
            }
        }
        batch.set(ID, ids.finish());
        Ok(batch)
    });
    Stream::from_batches(schema, identified)
}

/// `None` for a row that has an id of its own.
fn digests(batch: &Batch, shard: usize) -> Vec<Option<u64>> {
    let own = batch.get(ID);
    let columns: Vec<&Column> = batch.columns().map(|(_, column)| column).collect();
    let mut bytes = Vec::new();
    let mut digest = |row: usize| {
        bytes.clear();
        bytes.extend((shard as u32).to_le_bytes());
        bytes.extend(batch.origins()[row].line().to_le_bytes());
        bytes.extend(batch.source(row).as_bytes());
        for column in &columns {
            // No UTF-8 text holds this byte.
            bytes.push(0xff);
            bytes.extend(column.text(row).as_bytes());
        }
        blake3::hash(&bytes).as_bytes().first_chunk().map_or(0, |first| u64::from_le_bytes(*first))
    };
    (0..batch.len()).map(|row| own.is_none_or(|own| own.cell(row).is_blank()).then(|| digest(row))).collect()
}
