//! The distinct values of one field, each with what comparing it needs and how common it is.

use std::sync::Arc;

use foldhash::HashMap;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use super::clean::{NATIVE, words};
use super::{Role, hash, priors};

/// The id of a blank value.
pub const MISSING: u32 = 0;

/// What is usual for the role weighs as much as this many records, and so carries a tiny table.
const USUAL_RECORDS: f64 = 60.0;
/// How many strangers hold a value of several words that its words give no reason to expect.
const UNSEEN_BY_WORDS: f64 = 0.003;
/// Words go together more often than their frequencies say, by about this factor.
const WORDS_ATTRACT: f64 = 2.0;

/// Aligned, so that one read from memory brings all of it.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Entry {
    /// Values with one hash are equal.
    pub hash: u64,
    /// What the comparator keeps of the value, so that most pairs need not read its text.
    pub digest: u64,
    /// How many records hold the value.
    pub count: u32,
    /// The chance that an unrelated record holds it.
    pub chance: f32,
    /// Where its text starts in the dictionary's, above 12 bits for each of its two lengths.
    place: u64,
}

/// How common the pieces of values are.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pieces {
    /// For long text, the weight of each triple of letters.
    pub triples: Vec<f32>,
    /// By hash, how many records hold each word that more than two hold.
    pub words: HashMap<u64, u32>,
}

#[derive(Clone)]
pub struct Dictionary {
    pub role: Role,
    text: String,
    pub(super) entries: Vec<Entry>,
    ids: HashTable<u32>,
    /// For each value that is a list, its items.
    pub(super) lists: HashMap<u32, Box<[u32]>>,
    /// How many records have a value.
    pub filled: usize,
    /// The count of a value that is not here: zero, unless only the common values are.
    pub(super) unlisted: u32,
    /// The share of a value's holders that are taken for copies of each other rather than for strangers.
    pub copies: f64,
    pub pieces: Arc<Pieces>,
}

/// One value of a dictionary.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub dictionary: &'a Dictionary,
    pub id: u32,
}

impl<'a> Item<'a> {
    #[inline]
    pub fn entry(self) -> &'a Entry {
        &self.dictionary.entries[self.id as usize]
    }

    /// In lower-case Latin letters.
    #[inline]
    pub fn text(self) -> &'a str {
        let place = self.entry().place as usize;
        &self.dictionary.text[place >> 24..][..place & 0xfff]
    }

    /// In its own script, or empty if that is Latin.
    #[inline]
    pub fn native(self) -> &'a str {
        let place = self.entry().place as usize;
        match place >> 12 & 0xfff {
            0 => "",
            length => &self.dictionary.text[(place >> 24) + (place & 0xfff)..][..length],
        }
    }

    /// As its comparator cleaned it.
    pub fn cleaned(self) -> String {
        if self.native().is_empty() {
            self.text().to_owned()
        } else {
            format!("{}{NATIVE}{}", self.text(), self.native())
        }
    }

    /// The items of a list, or else the value itself.
    pub fn alternatives(self) -> impl Iterator<Item = Item<'a>> + Clone {
        let listed = self.dictionary.lists.get(&self.id);
        let ids = listed.into_iter().flatten().copied().chain(listed.is_none().then_some(self.id));
        ids.map(move |id| self.dictionary.item(id))
    }

    /// The chance that an unrelated record holds the commoner of two values.
    #[inline]
    pub fn chance_with(self, other: Item) -> f32 {
        self.entry().chance.max(other.entry().chance)
    }
}

impl Entry {
    pub fn new(hash: u64, digest: u64) -> Entry {
        Entry { hash, digest, ..Entry::default() }
    }
}

impl Dictionary {
    /// The longest text of a value, in bytes.
    pub const LONGEST: usize = 0xfff;

    pub fn new(role: Role) -> Dictionary {
        Dictionary {
            role,
            text: String::new(),
            entries: vec![Entry::default()],
            ids: HashTable::new(),
            lists: HashMap::default(),
            filled: 0,
            unlisted: 0,
            copies: 0.0,
            pieces: Arc::default(),
        }
    }

    /// The number of ids, that of the missing value included.
    pub fn size(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub fn has_lists(&self) -> bool {
        !self.lists.is_empty()
    }

    #[inline]
    pub fn item(&self, id: u32) -> Item<'_> {
        Item { dictionary: self, id }
    }

    pub fn items(&self) -> impl Iterator<Item = Item<'_>> + Clone {
        (1..self.size() as u32).map(|id| self.item(id))
    }

    pub fn find(&self, hash: u64) -> Option<u32> {
        self.ids.find(hash, |&id| self.entries[id as usize].hash == hash).copied()
    }

    /// How many records hold the value that has this hash.
    pub fn count_of(&self, hash: u64) -> u32 {
        self.find(hash).map_or(self.unlisted, |id| self.entries[id as usize].count)
    }

    /// Makes room at once for `times` as many values again, since growing by steps holds two copies.
    pub(super) fn reserve(&mut self, times: usize) {
        self.text.reserve_exact(self.text.len() * times);
        self.entries.reserve_exact(self.size() * times);
        self.ids.reserve(self.size() * times, |&id| self.entries[id as usize].hash);
    }

    /// The id of a cleaned value.
    #[inline]
    pub fn add(&mut self, cleaned: &str, entry: Entry) -> u32 {
        self.find(entry.hash).unwrap_or_else(|| {
            let id = self.entries.len() as u32;
            let (latin, native) = cleaned.split_once(NATIVE).unwrap_or((cleaned, ""));
            let [latin, native] = [latin, native].map(|text| &text[..text.floor_char_boundary(Dictionary::LONGEST)]);
            self.entries
                .push(Entry { place: (self.text.len() << 24 | native.len() << 12 | latin.len()) as u64, ..entry });
            self.text.extend([latin, native]);
            self.ids.insert_unique(entry.hash, id, |&id| self.entries[id as usize].hash);
            id
        })
    }

    /// The id of some values that one record holds together.
    pub fn add_list(&mut self, ids: &mut Vec<u32>) -> u32 {
        ids.retain(|&id| id != MISSING);
        ids.sort_unstable_by_key(|&id| self.entries[id as usize].hash);
        ids.dedup();
        if ids.len() < 2 {
            return ids.first().copied().unwrap_or(MISSING);
        }
        let hash = ids.iter().fold(0, |hash, &id| hash::combine(hash, self.entries[id as usize].hash));
        let id = self.add("", Entry::new(hash, 0));
        self.lists.entry(id).or_insert_with(|| ids[..].into());
        id
    }

    /// The chance that an unrelated record holds a word.
    pub fn word_chance(&self, word: &str) -> f64 {
        let count = self.pieces.words.get(&hash::of_text(word)).copied().unwrap_or(0);
        self.chance(count, priors::of(Role::Surname).chance, priors::of(Role::Surname).unseen)
    }

    /// The chance that an unrelated record holds all these words, of which the two rarest are taken as independent.
    pub fn words_chance(&self, chances: impl Iterator<Item = f64>) -> f64 {
        let rarest = |[first, second]: [f64; 2], chance: f64| [first.min(chance), second.min(first.max(chance))];
        let [first, second] = chances.fold([1.0; 2], rarest);
        first * (WORDS_ATTRACT * second).min(1.0)
    }

    fn chance(&self, count: u32, usual: f64, unseen: f64) -> f64 {
        let size = self.filled as f64 + USUAL_RECORDS;
        // The two records that are being compared do not count.
        let others = f64::from(count.saturating_sub(2));
        let strangers = others - priors::of(self.role).copies * others.min(2.0);
        (1.0 - self.copies) * (strangers + USUAL_RECORDS * usual + unseen * self.filled as f64 / size) / size
    }

    /// Sets how many records hold each value, out of `filled`. The `pieces` must be known.
    pub fn set_counts(&mut self, filled: usize, counts: impl IntoIterator<Item = u32>) {
        self.filled = filled;
        let believed = priors::of(self.role);
        for (id, count) in (0..self.size() as u32).zip(counts) {
            let text = self.item(id).text();
            let chance = match self.role.is_counted_by_words() && text.contains(' ') {
                // Its count and its words are two estimates of one chance.
                true => {
                    let by_words = self.words_chance(words(text).map(|word| self.word_chance(word)));
                    by_words.midpoint(self.chance(count, believed.chance, UNSEEN_BY_WORDS))
                }
                false => self.chance(count, believed.chance, believed.unseen),
            };
            let entry = &mut self.entries[id as usize];
            entry.count = count;
            entry.chance = chance as f32;
        }
    }

    /// The chance that two unrelated records hold the same value.
    pub fn mean_chance(&self) -> f64 {
        let single = self.items().filter(|item| !self.has_lists() || !self.lists.contains_key(&item.id));
        let total: f64 = single.clone().map(|it| f64::from(it.entry().count) * f64::from(it.entry().chance)).sum();
        // The dictionary of a sample lacks most of the rare values.
        let elsewhere = self.filled.saturating_sub(single.map(|item| item.entry().count as usize).sum());
        let believed = priors::of(self.role);
        let total = total + elsewhere as f64 * self.chance(self.unlisted, believed.chance, believed.unseen);
        if self.filled == 0 { believed.chance } else { total / self.filled as f64 }
    }
}
