//! Keys of any size as 128 bits, and a table of them.

use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::sync::LazyLock;

use foldhash::SharedSeed;
use foldhash::quality::FoldHasher;

use crate::table::{Cell, Value};

/// 128 bits that stand for a key. The seeds are drawn anew by each process, so no file can be made to collide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint(pub(super) u64, pub(super) u64);

static SEEDS: LazyLock<[(u64, SharedSeed); 2]> = LazyLock::new(|| {
    let random = RandomState::new();
    [0, 2].map(|at: u8| (random.hash_one(at), SharedSeed::from_u64(random.hash_one(at + 1))))
});

impl Fingerprint {
    #[inline]
    pub fn of<T: Hash>(parts: impl IntoIterator<Item = T>) -> Fingerprint {
        let [mut high, mut low] = SEEDS.each_ref().map(|(seed, shared)| FoldHasher::with_seed(*seed, shared));
        for part in parts {
            part.hash(&mut high);
            part.hash(&mut low);
        }
        Fingerprint(high.finish(), low.finish())
    }

    /// Equal cells give equal fingerprints, and only they: `Value`'s own hash takes long numbers for floats.
    #[inline]
    pub fn of_cells<'a>(cells: impl IntoIterator<Item = Cell<'a>>) -> Fingerprint {
        Fingerprint::of(cells.into_iter().map(ExactCell))
    }

    pub(super) fn to_bytes(self) -> [u8; 16] {
        (u128::from(self.0) << 64 | u128::from(self.1)).to_le_bytes()
    }

    pub(super) fn from_bytes(bytes: [u8; 16]) -> Fingerprint {
        let whole = u128::from_le_bytes(bytes);
        Fingerprint((whole >> 64) as u64, whole as u64)
    }
}

struct ExactCell<'a>(Cell<'a>);

impl Hash for ExactCell<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.0 {
            Cell::Null => "".hash(state),
            Cell::Text(text) => text.hash(state),
            Cell::Other(value) => hash_exactly(value, state),
        }
    }
}

fn hash_exactly(value: &Value, state: &mut impl Hasher) {
    match value {
        Value::Int(number) => (0_u8, number).hash(state),
        Value::Decimal(number) => number.normalized().to_string().hash(state),
        Value::Float(_) | Value::Date(_) | Value::DateTime(_) => (1_u8, value).hash(state),
        _ => value.to_string().hash(state),
    }
}

/// Numbers fingerprints in the order in which they come.
///
/// A large table is slow only because it waits for memory. Unlike a `HashMap`, this one needs a single read to tell
/// that a key is new, and lets the reads of many keys wait together.
pub(super) struct Ranks {
    most: usize,
    keys: Vec<Fingerprint>,
    /// 0 where free. Otherwise one more than a rank, under a few bits of its key. A taken slot sends on to the next.
    slots: Vec<u32>,
}

impl Ranks {
    const RANK: u32 = (1 << 23) - 1;
    const SMALL: usize = 1 << 16;
    /// As many keys as are worth an [`Ranks::expect`].
    pub const TOGETHER: usize = 256;

    /// For `most` keys, which must be under 8 million.
    pub fn new(most: usize) -> Ranks {
        assert!(most < Self::RANK as usize);
        Ranks { most, keys: Vec::new(), slots: vec![0] }
    }

    pub fn is_full(&self) -> bool {
        self.keys.len() == self.most
    }

    #[inline]
    fn first_slot(&self, key: Fingerprint) -> usize {
        ((u128::from(key.1) * self.slots.len() as u128) >> 64) as usize
    }

    #[inline]
    fn tag(key: Fingerprint) -> u32 {
        key.1 as u32 & !Self::RANK
    }

    /// Brings into the cache what [`Ranks::find`] will read for these keys.
    #[inline]
    pub fn expect(&self, keys: &[Fingerprint]) {
        let slot = |key: &Fingerprint| self.slots[self.first_slot(*key)] ^ Self::tag(*key);
        std::hint::black_box(keys.iter().map(slot).fold(0, u32::max));
        let rank = |key| std::hint::select_unpredictable(slot(key) <= Self::RANK, slot(key).saturating_sub(1), 0);
        std::hint::black_box(
            keys.iter().filter_map(|key| self.keys.get(rank(key) as usize)).fold(0, |all, key| all ^ key.0),
        );
    }

    /// The key's rank, or else the slot for [`Ranks::insert`].
    #[inline]
    pub fn find(&self, key: Fingerprint) -> Result<usize, usize> {
        let mut at = self.first_slot(key);
        while self.slots[at] != 0 {
            let rank = self.slots[at] ^ Self::tag(key);
            if rank <= Self::RANK && self.keys[rank as usize - 1] == key {
                return Ok(rank as usize - 1);
            }
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
        Err(at)
    }

    /// The table must not be full.
    #[inline]
    pub fn insert(&mut self, key: Fingerprint, slot: usize) {
        self.keys.push(key);
        self.slots[slot] = Self::tag(key) | self.keys.len() as u32;
        if 3 * self.keys.len() >= 2 * self.slots.len() {
            self.grow();
        }
    }

    #[cold]
    fn grow(&mut self) {
        let room = (4 * self.keys.len()).max(896).min(self.most);
        let is_small = room <= Self::SMALL;
        // Memory costs nothing until it is used, so many keys get all their room at once and are not moved again.
        self.keys.reserve_exact(if is_small { room } else { self.most } - self.keys.len());
        self.slots = Vec::new();
        // A table that fits in the cache can afford free slots, which end a search sooner.
        self.slots = vec![0; if is_small { 3 * room } else { 3 * room / 2 } + 2];
        for (key, number) in self.keys.iter().zip(1..) {
            let mut at = self.first_slot(*key);
            while self.slots[at] != 0 {
                at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
            }
            self.slots[at] = Self::tag(*key) | number;
        }
    }

    /// Lends the keys, and forgets them.
    pub fn drain<T>(&mut self, take: impl FnOnce(&mut [Fingerprint]) -> T) -> T {
        let taken = take(&mut self.keys);
        self.keys.clear();
        self.slots.fill(0);
        taken
    }
}
