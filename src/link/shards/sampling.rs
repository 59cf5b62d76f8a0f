//! A sample that holds pairs, drawn before anything is known of the columns.
//!
//! A random sample of one row in a thousand holds one pair in a million. Here each row has a key made of two of its
//! uncommon words, and keys are drawn, so that rows which share those words are in or out together.

use foldhash::HashMap;

use super::{NUMBER, RowNumber, Shard};
use crate::link::clean::{fold, words};
use crate::link::{Rows, hash};

/// A word is uncommon if this share of the rows hold it at most, or this many.
const UNCOMMON_SHARE: f64 = 0.01;
const UNCOMMON_COUNT: f64 = 20.0;
const WORDS_OF_A_KEY: usize = 2;
/// Many rows may have one key. A shard gives this many times its share of the sample at most.
const MOST_EXCESS: f64 = 2.0;

/// The words of all rows, each with its row.
fn words_of(rows: &Rows, ids: &[String]) -> Vec<(u32, u32)> {
    let mut found = Vec::new();
    let mut folded = String::new();
    let is_evidence = |name: &str| name != NUMBER && ids.iter().all(|id| id != name);
    for name in rows.schema().names().filter(|name| is_evidence(name)) {
        for (row, cell) in (0..).zip(rows.cells(name)) {
            fold(&cell.to_text(), &mut folded);
            found.extend(words(&folded).map(|word| (row, hash::of_text(word) as u32)));
        }
    }
    found
}

/// About the given share of each source's rows. `ids` are columns that name the rows.
pub fn by_key(shard: &Shard, shares: &[f64], ids: &[String]) -> Vec<RowNumber> {
    let words: Vec<_> = shard.tables().map(|rows| words_of(rows, ids)).collect();
    let mut counts = HashMap::<u32, u32>::default();
    words.iter().flatten().for_each(|&(_, word)| *counts.entry(word).or_default() += 1);
    let rows = shard.tables().map(Rows::len).sum::<usize>() as f64;
    let most = (UNCOMMON_SHARE * rows).max(UNCOMMON_COUNT) as u32;

    let mut draws: Vec<(u64, RowNumber)> = Vec::new();
    for (words, numbers) in words.iter().zip(&shard.numbers) {
        // The least hashes of two sets are the same as often as their members are.
        let mut least = vec![[u32::MAX; WORDS_OF_A_KEY]; numbers.len()];
        for &(row, word) in words.iter().filter(|(_, word)| counts[word] <= most) {
            let key = &mut least[row as usize];
            if word < key[WORDS_OF_A_KEY - 1] && !key.contains(&word) {
                key[WORDS_OF_A_KEY - 1] = word;
                key.sort_unstable();
            }
        }
        draws.extend(least.into_iter().zip(numbers).map(|(key, &number)| (draw(key, number), number)));
    }
    draws.sort_unstable_by_key(|&(draw, number)| (number.source(), draw, number));
    let of_source = draws.chunk_by(|a, b| a.1.source() == b.1.source()).flat_map(|draws| {
        let share = shares[draws[0].1.source()];
        let drawn = draws.iter().take_while(move |(draw, _)| *draw as f64 <= share * u64::MAX as f64);
        drawn.take((MOST_EXCESS * share * draws.len() as f64).ceil() as usize)
    });
    of_source.map(|&(_, number)| number).collect()
}

/// A row with no uncommon word is drawn alone.
fn draw(key: [u32; WORDS_OF_A_KEY], number: RowNumber) -> u64 {
    let seed = if key[0] == u32::MAX { number.0 } else { 0 };
    key.into_iter().fold(hash::mix(seed), |draw, word| hash::combine(draw, word.into()))
}
