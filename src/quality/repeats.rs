//! Telling which rows repeat an earlier one, in a few bytes of memory for each.

use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};

use rayon::slice::ParallelSliceMut;

use super::finding::FindingId;
use super::fingerprint::{Fingerprint, Ranks};
use super::flow::Flow;
use super::marked::MarkedBatch;
use super::policy::Policy;
use crate::error::{Context, Result};
use crate::state::Home;
use crate::table::Name;

/// Fingerprints that were moved to disk, in order. Memory keeps 36 bits of each, to tell when to look.
struct Run {
    file: File,
    /// Where the fingerprints start that have each value of the first 20 bits.
    starts: Vec<u32>,
    /// Their next 16 bits.
    tags: Vec<u16>,
}

impl Run {
    fn split(key: Fingerprint) -> (usize, u16) {
        ((key.0 >> 44) as usize, (key.0 >> 28) as u16)
    }

    fn write(file: File, keys: &mut [Fingerprint]) -> std::io::Result<Run> {
        keys.par_sort_unstable_by_key(|key| key.0);
        let (mut out, mut starts) = (BufWriter::new(&file), Vec::new());
        for (at, key) in keys.iter().enumerate() {
            starts.resize(Run::split(*key).0 + 1, at as u32);
            out.write_all(&key.to_bytes())?;
        }
        starts.resize((1 << 20) + 1, keys.len() as u32);
        out.flush()?;
        drop(out);
        Ok(Run { file, starts, tags: keys.iter().map(|key| Run::split(*key).1).collect() })
    }

    fn contains(&mut self, key: Fingerprint) -> std::io::Result<bool> {
        let (bucket, tag) = Run::split(key);
        for at in (self.starts[bucket]..self.starts[bucket + 1]).filter(|at| self.tags[*at as usize] == tag) {
            let mut stored = [0; 16];
            self.file.seek(SeekFrom::Start(u64::from(at) * 16))?;
            self.file.read_exact(&mut stored)?;
            if stored == key.to_bytes() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

const SPILL: &str = "keys set aside on disk";

/// A set of fingerprints that moves to disk as it grows.
pub struct Seen {
    home: Home,
    recent: Ranks,
    runs: Vec<Run>,
}

impl Seen {
    /// As many keys as take 160 MB.
    pub const BUDGET: usize = 7 << 20;

    /// Holds `budget` keys in memory at most.
    pub fn new(home: &Home, budget: usize) -> Seen {
        Seen { home: home.clone(), recent: Ranks::new(budget), runs: Vec::new() }
    }

    /// Whether each key is new.
    pub fn add(&mut self, keys: &[Fingerprint]) -> Result<Vec<bool>> {
        let mut are_new = Vec::with_capacity(keys.len());
        for few in keys.chunks(Ranks::TOGETHER) {
            self.recent.expect(few);
            for key in few {
                are_new.push(self.insert(*key)?);
            }
        }
        Ok(are_new)
    }

    #[inline]
    fn insert(&mut self, key: Fingerprint) -> Result<bool> {
        let Err(slot) = self.recent.find(key) else { return Ok(false) };
        for run in &mut self.runs {
            if run.contains(key).context(SPILL)? {
                return Ok(false);
            }
        }
        self.recent.insert(key, slot);
        if self.recent.is_full() {
            let file = self.home.scratch_file()?;
            self.runs.push(self.recent.drain(|keys| Run::write(file, keys)).context(SPILL)?);
        }
        Ok(true)
    }
}

/// Counts rows by key, keeping counts only for the keys that repeat.
pub struct Repeats {
    seen: Seen,
    /// The copies after the first.
    extra: foldhash::HashMap<Fingerprint, u64>,
}

impl Repeats {
    pub fn new(home: &Home) -> Repeats {
        Repeats::with_budget(home, Seen::BUDGET)
    }

    /// Holds `budget` keys in memory at most.
    pub(super) fn with_budget(home: &Home, budget: usize) -> Repeats {
        Repeats { seen: Seen::new(home, budget), extra: foldhash::HashMap::default() }
    }

    pub fn add(&mut self, keys: &[Fingerprint]) -> Result<()> {
        for (key, is_new) in keys.iter().zip(self.seen.add(keys)?) {
            if !is_new {
                *self.extra.entry(*key).or_default() += 1;
            }
        }
        Ok(())
    }

    /// The keys that occur more than once.
    pub(super) fn into_repeated(self) -> foldhash::HashSet<Fingerprint> {
        self.extra.into_keys().collect()
    }
}

/// Which of the rows that share a key does not fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Survivor {
    First,
    Last,
}

/// Fails rows that share a key.
#[derive(Clone)]
pub struct Unique {
    pub survivor: Survivor,
    pub finding: FindingId,
    /// The column to quote in the report, if it has only one.
    pub column: Name,
    pub policy: Policy,
}

impl Unique {
    /// `keys` gives each row's key, or `None` for a row that takes no part.
    pub fn apply<K>(self, flow: Flow, keys: K) -> Result<Flow>
    where
        K: Fn(&MarkedBatch) -> Result<Vec<Option<Fingerprint>>> + Clone + Send + Sync + 'static,
    {
        let (finding, column, policy) = (self.finding, self.column, self.policy);
        let flow = self.survivor.mark(flow, keys)?;
        Ok(flow.in_turn(move |batch| {
            let rows = repeated_rows(batch);
            batch.settle(finding, &rows, &column, &policy)
        }))
    }
}

/// The rows that [`Survivor::mark`] has just marked.
fn repeated_rows(batch: &mut MarkedBatch) -> Vec<u32> {
    std::mem::take(&mut batch.keys).iter().zip(0..).filter_map(|(key, row)| key.map(|_| row)).collect()
}

pub(super) fn given(keys: &[Option<Fingerprint>]) -> Vec<Fingerprint> {
    let mut given = Vec::with_capacity(keys.len());
    given.extend(keys.iter().flatten());
    given
}

impl Survivor {
    /// Leaves a key only to the rows that fail.
    fn mark<K>(self, flow: Flow, keys: K) -> Result<Flow>
    where
        K: Fn(&MarkedBatch) -> Result<Vec<Option<Fingerprint>>> + Clone + Send + Sync + 'static,
    {
        let home = flow.inspection.home.clone();
        let compute = move |batch: &mut MarkedBatch| keys(batch).map(|keys| batch.keys = keys);
        let flow = flow.with_bounded_depth()?.each(compute.clone());
        if self == Survivor::First {
            let mut seen = Seen::new(&home, Seen::BUDGET);
            return Ok(flow.in_turn(move |batch| {
                let are_new = seen.add(&given(&batch.keys))?;
                let slots = batch.keys.iter_mut().filter(|slot| slot.is_some());
                slots.zip(are_new).filter(|(_, is_new)| *is_new).for_each(|(slot, _)| *slot = None);
                Ok(())
            }));
        }
        let mut repeats = Repeats::new(&home);
        let flow = flow.survey(|batch| repeats.add(&given(&batch.keys)))?;
        let mut extra = repeats.extra;
        Ok(flow.each(compute).in_turn(move |batch| {
            for slot in &mut batch.keys {
                match slot.and_then(|key| extra.get_mut(&key)) {
                    None | Some(0) => *slot = None,
                    Some(later) => *later -= 1,
                }
            }
            Ok(())
        }))
    }
}

impl MarkedBatch {
    /// The keys of the given rows, for [`Unique::apply`].
    pub fn keys_of(
        &self,
        rows: impl Iterator<Item = usize>,
        mut key: impl FnMut(usize) -> Option<Fingerprint>,
    ) -> Vec<Option<Fingerprint>> {
        let mut keys = vec![None; self.rows.len()];
        rows.for_each(|row| keys[row] = key(row));
        keys
    }
}
