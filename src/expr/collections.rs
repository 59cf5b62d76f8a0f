//! Lists, dicts and sets that live in the arena. Sets keep the order of insertion, so results never vary.

use std::cell::{Cell, RefCell};

use super::exception::Raised;
use super::machine::Machine;
use super::object::{Object, Outcome};

/// A vector in the arena.
#[derive(Default)]
pub struct Items<'a> {
    room: &'a mut [Object<'a>],
    len: usize,
}

impl<'a> Items<'a> {
    #[inline]
    pub fn push(&mut self, machine: &Machine<'a>, item: impl Into<Object<'a>>) -> Raised<()> {
        if self.len == self.room.len() {
            self.grow(machine, 1)?;
        }
        self.room[self.len] = item.into();
        self.len += 1;
        Ok(())
    }

    pub fn extend(&mut self, machine: &Machine<'a>, items: &[Object<'a>]) -> Raised<()> {
        if self.len + items.len() > self.room.len() {
            self.grow(machine, items.len())?;
        }
        self.room[self.len..][..items.len()].copy_from_slice(items);
        self.len += items.len();
        Ok(())
    }

    #[inline]
    fn grow(&mut self, machine: &Machine<'a>, more: usize) -> Raised<()> {
        let room = machine.room((self.len + more).max(2 * self.len).max(4), Object::Unset)?;
        if self.len > 0 {
            room[..self.len].copy_from_slice(self.as_slice());
        }
        self.room = room;
        Ok(())
    }

    pub fn as_slice(&self) -> &[Object<'a>] {
        &self.room[..self.len]
    }

    #[inline]
    pub fn finish(self) -> &'a mut [Object<'a>] {
        &mut self.room[..self.len]
    }
}

/// Readers keep the slice that they were given, so a change works on a copy, until the next read.
pub struct List<'a> {
    shared: Cell<&'a [Object<'a>]>,
    changed: RefCell<Option<Items<'a>>>,
}

impl<'a> List<'a> {
    #[inline]
    pub fn new(items: &'a [Object<'a>]) -> Self {
        List { shared: Cell::new(items), changed: RefCell::new(None) }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.changed.borrow().as_ref().map_or(self.shared.get().len(), |items| items.len)
    }

    #[inline]
    pub fn get(&self, at: usize) -> Object<'a> {
        self.changed.borrow().as_ref().map_or(self.shared.get(), Items::as_slice)[at]
    }

    #[inline]
    pub fn items(&self) -> &'a [Object<'a>] {
        if let Some(items) = self.changed.take() {
            self.shared.set(items.finish());
        }
        self.shared.get()
    }

    pub fn replace(&self, items: &'a [Object<'a>]) {
        self.changed.take();
        self.shared.set(items);
    }

    #[inline]
    fn change<T>(&self, machine: &Machine<'a>, change: impl FnOnce(&mut Items<'a>) -> Raised<T>) -> Raised<T> {
        let mut changed = self.changed.borrow_mut();
        let items = changed.get_or_insert_default();
        items.extend(machine, self.shared.take())?;
        change(items)
    }

    pub fn push(&self, machine: &Machine<'a>, item: Object<'a>) -> Raised<()> {
        self.change(machine, |items| items.push(machine, item))
    }

    pub fn set(&self, machine: &Machine<'a>, at: usize, item: Object<'a>) -> Raised<()> {
        self.change(machine, |items| {
            items.room[at] = item;
            Ok(())
        })
    }

    pub fn insert(&self, machine: &Machine<'a>, at: usize, item: Object<'a>) -> Raised<()> {
        self.change(machine, |items| {
            items.push(machine, item)?;
            items.room[at..items.len].rotate_right(1);
            Ok(())
        })
    }

    pub fn remove(&self, machine: &Machine<'a>, at: usize) -> Outcome<'a> {
        self.change(machine, |items| {
            items.room[at..items.len].rotate_left(1);
            items.len -= 1;
            Ok(items.room[items.len])
        })
    }
}

pub struct Dict<'a> {
    keys: List<'a>,
    values: List<'a>,
    /// Open addressing, by the key's hash: a place in `keys` plus one, or zero. Small tables do without.
    index: RefCell<&'a mut [u32]>,
}

impl<'a> Dict<'a> {
    const SMALL: usize = 8;

    pub fn new(machine: &Machine<'a>) -> Raised<&'a Dict<'a>> {
        machine.keep(Dict { keys: List::new(&[]), values: List::new(&[]), index: RefCell::default() })
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn keys(&self) -> &'a [Object<'a>] {
        self.keys.items()
    }

    pub fn values(&self) -> &'a [Object<'a>] {
        self.values.items()
    }

    pub fn entries(&self) -> impl Iterator<Item = (Object<'a>, Object<'a>)> + use<'a> {
        self.keys().iter().copied().zip(self.values().iter().copied())
    }

    pub fn get(&self, machine: &Machine<'a>, key: Object<'a>) -> Raised<Option<Object<'a>>> {
        Ok(self.place(machine, key)?.map(|at| self.values.get(at)))
    }

    pub fn insert(&self, machine: &Machine<'a>, key: Object<'a>, value: Object<'a>) -> Raised<()> {
        if let Some(at) = self.place(machine, key)? {
            return self.values.set(machine, at, value);
        }
        self.keys.push(machine, key)?;
        self.values.push(machine, value)?;
        let full = 2 * self.len() > self.index.borrow().len();
        if full { self.reindex(machine) } else { self.enter(machine, self.len() - 1) }
    }

    pub fn remove(&self, machine: &Machine<'a>, key: Object<'a>) -> Raised<Option<Object<'a>>> {
        let Some(at) = self.place(machine, key)? else { return Ok(None) };
        self.keys.remove(machine, at)?;
        self.reindex(machine)?;
        self.values.remove(machine, at).map(Some)
    }

    fn place(&self, machine: &Machine<'a>, key: Object<'a>) -> Raised<Option<usize>> {
        let (index, mut probe) = (self.index.borrow(), machine.hash(key)? as usize);
        if index.is_empty() {
            for at in 0..self.len() {
                if machine.equal(self.keys.get(at), key)? {
                    return Ok(Some(at));
                }
            }
            return Ok(None);
        }
        while let Some(at) = (index[probe & (index.len() - 1)] as usize).checked_sub(1) {
            if machine.equal(self.keys.get(at), key)? {
                return Ok(Some(at));
            }
            machine.spend(1)?;
            probe = probe.wrapping_add(1);
        }
        Ok(None)
    }

    fn reindex(&self, machine: &Machine<'a>) -> Raised<()> {
        if self.len() <= Self::SMALL {
            self.index.take();
            return Ok(());
        }
        self.index.replace(machine.room((4 * self.len()).next_power_of_two(), 0)?);
        (0..self.len()).try_for_each(|at| self.enter(machine, at))
    }

    fn enter(&self, machine: &Machine<'a>, at: usize) -> Raised<()> {
        let (mut index, mut probe) = (self.index.borrow_mut(), machine.hash(self.keys.get(at))? as usize);
        let mask = index.len() - 1;
        while index[probe & mask] != 0 {
            machine.spend(1)?;
            probe = probe.wrapping_add(1);
        }
        index[probe & mask] = at as u32 + 1;
        Ok(())
    }
}
