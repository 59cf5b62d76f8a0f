//! Counting distinct keys, where nobody asks which rows repeat.
//!
//! A table of millions of keys waits for memory at each one. So keys are only dealt into parts as they come, and each
//! part is counted alone, in the processor's cache.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::{Add, Range};
use std::sync::Mutex;

use rayon::prelude::*;

use super::fingerprint::Fingerprint;
use crate::error::{Context, Result};
use crate::journal::lock;
use crate::state::Home;

const PARTS: usize = 256;
/// What the counters of one job hold in memory together: 256 MB.
const SHARED_KEYS: usize = 16 << 20;
const FEWEST_KEYS: usize = 1 << 14;
const MOST_KEYS: usize = SHARED_KEYS / 4;
const SPILL: &str = "keys set aside on disk";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct KeyCounts {
    pub distinct: u64,
    /// The keys that occur exactly once.
    pub single: u64,
}

impl Add for KeyCounts {
    type Output = KeyCounts;

    fn add(self, other: KeyCounts) -> KeyCounts {
        KeyCounts { distinct: self.distinct + other.distinct, single: self.single + other.single }
    }
}

/// Whether each key has come more than once.
type Repeated = foldhash::HashMap<Fingerprint, bool>;

#[derive(Clone, Default)]
struct Part {
    held: Vec<Fingerprint>,
    /// Byte ranges of the counter's file.
    spilled: Vec<Range<u64>>,
}

impl Part {
    /// Keeps two copies of a key at most, which is all that the counts need.
    fn drop_copies(&mut self, repeated: &mut Repeated) {
        repeated.clear();
        self.held.retain(|key| note(repeated, *key) != Some(true));
        self.held.shrink_to(2 * self.held.len());
    }

    fn count(&self, file: Option<&Mutex<File>>, repeated: &mut Repeated) -> io::Result<KeyCounts> {
        repeated.clear();
        for (range, file) in self.spilled.iter().zip(file.into_iter().cycle()) {
            for bytes in read(&mut lock(file), range)?.as_chunks().0 {
                note(repeated, Fingerprint::from_bytes(*bytes));
            }
        }
        for key in &self.held {
            note(repeated, *key);
        }
        let single = repeated.values().filter(|is_repeated| !**is_repeated).count();
        Ok(KeyCounts { distinct: repeated.len() as u64, single: single as u64 })
    }
}

/// Gives what was known of the key before.
#[inline]
fn note(repeated: &mut Repeated, key: Fingerprint) -> Option<bool> {
    let mut before = None;
    repeated.entry(key).and_modify(|is_repeated| before = Some(std::mem::replace(is_repeated, true))).or_default();
    before
}

fn read(file: &mut File, range: &Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

pub struct KeyCounter {
    home: Home,
    parts: Vec<Part>,
    held: usize,
    most_held: usize,
    file: Option<Mutex<File>>,
}

impl KeyCounter {
    /// One of that many, which share a bound on their memory.
    pub fn one_of(counters: usize, home: &Home) -> KeyCounter {
        KeyCounter::holding((SHARED_KEYS / counters.max(1)).clamp(FEWEST_KEYS, MOST_KEYS), home)
    }

    fn holding(most_held: usize, home: &Home) -> KeyCounter {
        KeyCounter { home: home.clone(), parts: vec![Part::default(); PARTS], held: 0, most_held, file: None }
    }

    pub fn add(&mut self, keys: &[Fingerprint]) -> Result<()> {
        for key in keys {
            self.parts[key.0 as usize % PARTS].held.push(*key);
        }
        self.held += keys.len();
        if self.held > self.most_held { self.make_room() } else { Ok(()) }
    }

    #[cold]
    fn make_room(&mut self) -> Result<()> {
        let mut repeated = Repeated::default();
        self.parts.iter_mut().for_each(|part| part.drop_copies(&mut repeated));
        self.held = self.parts.iter().map(|part| part.held.len()).sum();
        if self.held <= self.most_held / 2 {
            return Ok(());
        }
        let file = match self.file.take() {
            Some(file) => file,
            None => Mutex::new(self.home.scratch_file()?),
        };
        self.held = 0;
        spill(&mut self.parts, &mut lock(self.file.insert(file))).context(SPILL)
    }

    pub fn counts(&self) -> Result<KeyCounts> {
        let of_part = |repeated: &mut Repeated, part: &Part| part.count(self.file.as_ref(), repeated);
        let counts = self.parts.par_iter().with_min_len(PARTS / 8).map_init(Repeated::default, of_part);
        counts.try_reduce(KeyCounts::default, |a, b| Ok(a + b)).context(SPILL)
    }
}

fn spill(parts: &mut [Part], file: &mut File) -> io::Result<()> {
    let mut end = file.seek(SeekFrom::End(0))?;
    let mut out = BufWriter::new(file);
    for part in parts {
        let start = end;
        end += size_of_val(part.held.as_slice()) as u64;
        part.held.drain(..).try_for_each(|key| out.write_all(&key.to_bytes()))?;
        part.spilled.push(start..end);
    }
    out.flush()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn counts_are_those_of_a_plain_map_in_memory_and_on_disk() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::of(folder.path()).unwrap();
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for (values, most_held, spills) in [(3, 100, false), (3000, 100, true), (3000, 1500, true), (3000, 9000, false)]
        {
            let numbers: Vec<u32> = (0..5000).map(|_| random.random_range(0..values)).collect();
            let mut counter = KeyCounter::holding(most_held, &home);
            for few in numbers.chunks(37) {
                counter.add(&few.iter().map(|number| Fingerprint::of([number])).collect::<Vec<_>>()).unwrap();
                assert!(counter.held <= most_held);
            }
            let mut times = BTreeMap::<u32, u32>::new();
            numbers.iter().for_each(|number| *times.entry(*number).or_default() += 1);
            let single = times.values().filter(|times| **times == 1).count() as u64;
            assert_eq!(counter.counts().unwrap(), KeyCounts { distinct: times.len() as u64, single });
            assert_eq!(counter.file.is_some(), spills);
        }
    }
}
