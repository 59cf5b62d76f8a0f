//! Finds the values that are one insertion, deletion or substitution away from a text.
//!
//! An edit lies in one half of a value and leaves the other whole, so a value is filed under each of its halves.
//! Where many share a half, as ids and addresses do, the half that varies is halved again, and so on.

use std::hash::BuildHasher;

use compact_str::CompactString;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use indexmap::IndexSet;
use rayon::prelude::*;

/// Values under one key that are compared one by one.
const FEW: usize = 6;
/// In place of a value's rank: those of this key are filed under narrower windows.
const CROWDED: u32 = u32::MAX;

/// The letters of a value that may differ, as the numbers of those before them, among them and after them.
#[derive(Clone, Copy)]
struct Window([u32; 3]);

impl Window {
    fn whole(letters: usize) -> Window {
        Window([0, letters as u32, 0])
    }

    fn halves(self) -> Option<[Window; 2]> {
        let Window([before, inside, after]) = self;
        let (first, second) = (inside / 2, inside - inside / 2);
        (first > 0).then_some([Window([before, first, second + after]), Window([before + first, second, after])])
    }

    /// What `text` has around the window. It has that many letters.
    fn around(self, text: &str) -> [&str; 2] {
        let (before, after) = (self.0[0] as usize, self.0[2] as usize);
        if text.is_ascii() {
            return [&text[..before], &text[text.len() - after..]];
        }
        let starts = || text.char_indices().map(|(at, _)| at).chain([text.len()]);
        [&text[..starts().nth(before).unwrap_or(0)], &text[starts().nth_back(after).unwrap_or(0)..]]
    }
}

pub struct OneEdit {
    values: IndexSet<CompactString, RandomState>,
    /// Keys and ranks. Keys that collide only add candidates.
    filed: HashTable<(u32, u32)>,
}

impl OneEdit {
    pub fn new(values: IndexSet<CompactString, RandomState>) -> OneEdit {
        let mut index = OneEdit { values, filed: HashTable::new() };
        let file = |rank: u32, window| (index.key(&index.values[rank as usize], window), rank, window);
        let whole = |rank: u32| file(rank, Window::whole(index.values[rank as usize].chars().count()));
        let (mut open, mut filed) =
            ((0..index.values.len() as u32).into_par_iter().map(whole).collect::<Vec<_>>(), Vec::new());
        while !open.is_empty() {
            open.par_sort_unstable_by_key(|(key, ..)| *key);
            let mut narrower = Vec::new();
            for same in open.chunk_by(|a, b| a.0 == b.0) {
                let before = narrower.len();
                for &(key, rank, window) in same {
                    match window.halves().filter(|_| same.len() > FEW) {
                        Some(halves) => narrower.extend(halves.map(|half| (rank, half))),
                        None => filed.push((key, rank)),
                    }
                }
                filed.extend((narrower.len() > before).then_some((same[0].0, CROWDED)));
            }
            open = narrower.into_par_iter().map(|(rank, window)| file(rank, window)).collect();
        }
        index.filed.reserve(filed.len(), |(key, _)| spread(*key));
        for entry in filed {
            index.filed.insert_unique(spread(entry.0), entry, |(key, _)| spread(*key));
        }
        index
    }

    fn key(&self, text: &str, window: Window) -> u32 {
        self.values.hasher().hash_one((window.0, window.around(text))) as u32
    }

    /// The text itself if it is a value, or else the first in code point order of those one edit away.
    pub fn find(&self, text: &str) -> Option<&str> {
        if let Some(same) = self.values.get(text) {
            return Some(same);
        }
        let (letters, mut first) = (text.chars().count(), None);
        for length in letters.saturating_sub(1).max(1)..=letters + 1 {
            self.search(text, Window::whole(length), &mut first);
        }
        first
    }

    fn search<'a>(&'a self, text: &str, window: Window, first: &mut Option<&'a str>) {
        let wanted = self.key(text, window);
        for (_, rank) in self.filed.iter_hash(spread(wanted)).filter(|(key, _)| *key == wanted) {
            match self.values.get_index(*rank as usize).map(CompactString::as_str) {
                None => window.halves().into_iter().flatten().for_each(|half| self.search(text, half, first)),
                Some(value) if is_within_one_levenshtein(text, value) => {
                    *first = Some(first.map_or(value, |other| other.min(value)))
                }
                Some(_) => {}
            }
        }
    }
}

/// The table takes some bits from each end of a hash.
fn spread(key: u32) -> u64 {
    u64::from(key) << 32 | u64::from(key)
}

/// In characters, and a swap counts as two: that is what the windows can find, and what matchID's join means.
fn is_within_one_levenshtein(a: &str, b: &str) -> bool {
    let same = a.floor_char_boundary(a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count());
    let [(a, a_less), (b, b_less)] = [a, b].map(|text| (&text[same..], &text[text.ceil_char_boundary(same + 1)..]));
    a_less == b_less || a_less == b || a == b_less
}
