//! A cache of a few large things, which forgets the least recently used.

use std::sync::{Arc, Mutex};

use crate::journal::lock;

/// Keeps `MOST` values at most. They are few, so keys are only compared. Clones share them.
pub struct Lru<K, V, const MOST: usize>(Arc<Mutex<Vec<(K, V)>>>);

impl<K: PartialEq, V: Clone, const MOST: usize> Lru<K, V, MOST> {
    /// A value that is new is the default one: an empty slot, which the caller fills without holding up the others.
    pub fn get_or_default(&self, key: K) -> V
    where
        V: Default,
    {
        let mut entries = lock(&self.0);
        let known = entries.iter().position(|(known, _)| *known == key);
        let value = known.map(|at| entries.remove(at).1).unwrap_or_default();
        entries.insert(0, (key, value.clone()));
        entries.truncate(MOST);
        value
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }
}

impl<K, V, const MOST: usize> Default for Lru<K, V, MOST> {
    fn default() -> Self {
        Lru(Arc::default())
    }
}

impl<K, V, const MOST: usize> Clone for Lru<K, V, MOST> {
    fn clone(&self) -> Self {
        Lru(self.0.clone())
    }
}
