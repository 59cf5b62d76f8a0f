use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

/// Distinct byte strings, numbered in the order in which they first came. They may fill 4 GB at most.
pub struct Dictionary {
    pub bytes: Vec<u8>,
    /// Where each string starts, and then where the last one ends.
    pub bounds: Vec<u32>,
    /// The number of each string and half its hash, so that growing reads no string.
    table: HashTable<(u32, u32)>,
    hasher: foldhash::fast::RandomState,
}

impl Dictionary {
    pub fn new() -> Dictionary {
        Dictionary { bytes: Vec::new(), bounds: vec![0], table: HashTable::new(), hasher: Default::default() }
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn get(&self, code: u32) -> &[u8] {
        slice(&self.bytes, &self.bounds, code)
    }

    pub fn add(&mut self, string: &[u8]) -> u32 {
        let hash = (self.hasher.hash_one(string) >> 32) as u32;
        let widen = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let same = |&(code, known): &(u32, u32)| known == hash && slice(&self.bytes, &self.bounds, code) == string;
        match self.table.entry(widen(hash), same, |&(_, hash)| widen(hash)) {
            Entry::Occupied(known) => known.get().0,
            Entry::Vacant(place) => {
                let code = self.bounds.len() as u32 - 1;
                place.insert((code, hash));
                self.bytes.extend_from_slice(string);
                self.bounds.push(self.bytes.len() as u32);
                code
            }
        }
    }

    /// Frees what only [`Dictionary::add`] needs.
    pub fn close(self) -> Dictionary {
        Dictionary { table: HashTable::new(), ..self }
    }

    /// The numbers, in the order of their strings.
    pub fn sorted(&self) -> Vec<u32> {
        // Comparing the first bytes as one number settles most pairs without reading the strings.
        let head = |string: &[u8]| {
            let mut head = [0; 12];
            head.iter_mut().zip(string).for_each(|(to, from)| *to = *from);
            head.iter().fold(0, |number, byte| number << 8 | u128::from(*byte))
        };
        let mut keys: Vec<u128> =
            (0..self.len() as u32).map(|code| head(self.get(code)) << 32 | u128::from(code)).collect();
        keys.sort_unstable();
        for tied in keys.chunk_by_mut(|a, b| a >> 32 == b >> 32) {
            tied.sort_unstable_by_key(|key| self.get(*key as u32));
        }
        keys.into_iter().map(|key| key as u32).collect()
    }
}

fn slice<'a>(bytes: &'a [u8], bounds: &[u32], code: u32) -> &'a [u8] {
    &bytes[bounds[code as usize] as usize..bounds[code as usize + 1] as usize]
}
