//! Hashes and random draws that are the same on every machine and in every version, because results
//! and stored entities depend on them.

use std::ops::Range;

/// Spreads each bit of `value` over the whole result.
#[inline]
pub fn mix(value: u64) -> u64 {
    let product = u128::from(value ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ product as u64
}

#[inline]
pub fn combine(hash: u64, value: u64) -> u64 {
    mix(hash.rotate_left(23) ^ value)
}

#[inline]
pub fn of_text(text: &str) -> u64 {
    let (words, rest) = text.as_bytes().as_chunks::<8>();
    let hash = words.iter().fold(mix(text.len() as u64), |hash, word| combine(hash, u64::from_le_bytes(*word)));
    combine(hash, rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)))
}

/// Without the spaces, so that `le goarec` is `legoarec`.
#[inline]
pub fn of_letters(text: &str) -> u64 {
    let add = |hash: u64, byte: u8| (hash.rotate_left(5) ^ u64::from(byte)).wrapping_mul(0x517c_c1b7_2722_0a95);
    mix(text.bytes().filter(|&byte| byte != b' ').fold(0x811c_9dc5, add))
}

/// The `index`th number of the sequence named `seed`, within `range`.
#[inline]
pub fn draw(seed: u64, index: usize, range: &Range<u32>) -> u32 {
    range.start + (((mix(combine(mix(seed), index as u64)) >> 32) * range.len() as u64) >> 32) as u32
}

/// A set of hashes that may wrongly hold about one other in twelve.
pub struct Filter {
    bits: Vec<u64>,
    mask: u32,
}

impl Filter {
    pub fn with_room_for(count: usize) -> Filter {
        let size = (count * 12).next_power_of_two().clamp(64, 1 << 31);
        Filter { bits: vec![0; size / 64], mask: size as u32 - 1 }
    }

    pub fn of(hashes: impl ExactSizeIterator<Item = u32>) -> Filter {
        let mut filter = Filter::with_room_for(hashes.len());
        hashes.for_each(|hash| _ = filter.insert_if(hash, true));
        filter
    }

    /// The hashes that come more than once.
    pub fn of_repeats(hashes: impl ExactSizeIterator<Item = u32>) -> Filter {
        let (mut once, mut twice) = (Filter::with_room_for(hashes.len()), Filter::with_room_for(hashes.len() / 2));
        for hash in hashes {
            twice.insert_if(hash, once.insert_if(hash, true));
        }
        twice
    }

    /// Adds the hash if `wanted`, without a branch, and says whether it was there.
    #[inline]
    pub fn insert_if(&mut self, hash: u32, wanted: bool) -> bool {
        let word = &mut self.bits[(hash & self.mask) as usize / 64];
        let held = *word >> (hash % 64) & 1 == 1;
        *word |= u64::from(wanted) << (hash % 64);
        held
    }

    #[inline]
    pub fn contains(&self, hash: u32) -> bool {
        self.bits[(hash & self.mask) as usize / 64] >> (hash % 64) & 1 == 1
    }
}
