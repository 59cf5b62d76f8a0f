//! Finds the candidates of a few new rows among many old ones, without encoding those again.

use std::io::Write;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::candidates::Key;
use super::candidates::blocking::Hasher;
use super::clean::Spelling;
use super::encode::{Census, Records};
use super::hash::Filter;
use super::job::Scored;
use super::{LEFT, Model, Rows};
use crate::error::{Context, Result};

/// Changes whenever values are cleaned or hashed in another way.
const CLEANING: u32 = 3;

/// What the hashes depend on.
fn recipe(model: &Model, keys: &[Key], stamp: &str) -> String {
    let spellings: Vec<Spelling> = model.fields.iter().map(|field| field.spelling[0]).collect();
    serde_json::json!([env!("CARGO_PKG_VERSION"), CLEANING, stamp, model.plain_fields(), spellings, keys]).to_string()
}

/// Followed, key after key, by four bytes of hash for each row.
#[derive(Serialize, Deserialize)]
struct Head {
    recipe: String,
    census: Census,
}

pub struct Finder {
    /// How common each value was among the old rows.
    pub counts: Records,
    keys: Vec<Key>,
    bytes: Vec<u8>,
    /// Where the hashes start in `bytes`.
    start: usize,
}

impl Finder {
    /// `stamp` names this state of the rows.
    pub fn write(scored: &Scored, stamp: &str, out: &mut dyn Write) -> Result<()> {
        let head = Head { recipe: recipe(scored.model(), &scored.keys, stamp), census: scored.records.census() };
        out.write_all(&rmp_serde::to_vec(&head).context("the counts of values")?)?;
        let hasher = Hasher::new(&scored.records, &scored.keys);
        let of_rows = |key| {
            let hashes = hasher.hashes(key);
            scored.left.record_of.iter().map(|&record| hashes[record as usize].to_le_bytes()).collect::<Vec<_>>()
        };
        for keys in scored.keys.chunks(rayon::current_num_threads()) {
            let hashes: Vec<_> = keys.par_iter().map(of_rows).collect();
            hashes.iter().try_for_each(|hashes| out.write_all(hashes.as_flattened()))?;
        }
        Ok(())
    }

    /// None unless it was written whole, for these rows, fields and keys.
    pub fn read(bytes: Vec<u8>, model: &Model, keys: &[Key], stamp: &str, rows: usize) -> Option<Finder> {
        let start = bytes.len().checked_sub(4 * rows * keys.len()).filter(|start| *start < bytes.len())?;
        let head: Head = rmp_serde::from_slice(&bytes[..start]).ok()?;
        (head.recipe == recipe(model, keys, stamp)).then(|| Finder {
            counts: Records::of_census(&model.plain_fields(), head.census),
            keys: keys.to_vec(),
            bytes,
            start,
        })
    }

    /// The old rows that agree with one of `new` on some key, perhaps several times each.
    pub fn near(&self, new: &Rows, model: &Model) -> Result<Vec<u32>> {
        let mut records = Records::new(&self.counts.fields);
        model.encode(&mut records, new, LEFT)?;
        records.count_within(&self.counts);
        let (hasher, hashes) = (Hasher::new(&records, &self.keys), self.bytes[self.start..].as_chunks().0);
        let agreeing = |(key, old): (&Key, &[[u8; 4]])| {
            let wanted: foldhash::HashSet<u32> = hasher.hashes(key).into_iter().filter(|&hash| hash != 0).collect();
            let mut filter = Filter::with_room_for(4 * wanted.len());
            wanted.iter().for_each(|&hash| _ = filter.insert_if(hash, true));
            let old = old.iter().map(|hash| u32::from_le_bytes(*hash)).zip(0..);
            old.filter(|(hash, _)| filter.contains(*hash) && wanted.contains(hash)).map(|(_, row)| row).collect()
        };
        let by_key = self.keys.par_iter().zip(hashes.par_chunks(hashes.len() / self.keys.len()));
        Ok(by_key.map(agreeing).collect::<Vec<Vec<u32>>>().concat())
    }
}
