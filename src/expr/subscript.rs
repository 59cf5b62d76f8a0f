//! Square brackets. Places in text count characters.

use super::exception::{Kind, Raised};
use super::machine::Machine;
use super::object::{Object, Outcome};

impl<'a> Machine<'a> {
    #[inline]
    pub fn index(&self, container: Object<'a>, key: Object<'a>) -> Outcome<'a> {
        match container {
            Object::List(list) => Ok(list.get(place(key, list.len())?)),
            Object::Tuple(items) => Ok(items[place(key, items.len())?]),
            Object::Bytes(bytes) => Ok(i64::from(bytes[place(key, bytes.len())?]).into()),
            Object::Str(text) => {
                self.spend(container.weight())?;
                let at = place(key, container.length().unwrap_or_default())?;
                Ok(characters(text, at, at + 1).into())
            }
            Object::Dict(dict) | Object::Row(dict) => dict.get(self, key)?.ok_or_else(|| self.no_key(key)),
            Object::Match(found) => Ok(found.group(self, key)?.into()),
            other => Err(other.is_not("text, a list or a dict before `[`")),
        }
    }

    pub fn no_key(&self, key: Object<'a>) -> Box<super::exception::Exception> {
        Kind::KeyError.of(format!("no key {}", self.shown(key)))
    }

    pub fn set_item(&self, container: Object<'a>, key: Object<'a>, value: Object<'a>) -> Raised<()> {
        match container {
            Object::List(list) => list.set(self, place(key, list.len())?, value),
            Object::Dict(dict) => dict.insert(self, key, value),
            other => Err(other.is_not("a list or a dict to change")),
        }
    }

    #[inline]
    pub fn slice(&self, sequence: Object<'a>, start: Option<i64>, stop: Option<i64>, step: i64) -> Outcome<'a> {
        let sliceable = matches!(sequence, Object::Str(_) | Object::Bytes(_) | Object::List(_) | Object::Tuple(_));
        let length =
            sequence.length().filter(|_| sliceable).ok_or_else(|| sequence.is_not("text or a list to slice"))?;
        self.spend(sequence.weight())?;
        if step != 1 {
            return self.stride(sequence, length, start, stop, step);
        }
        let start = start.map_or(0, |start| clamp(start, length));
        let range = start..stop.map_or(length, |stop| clamp(stop, length)).max(start);
        match sequence {
            Object::Str(text) if text.len() == length => Ok(text[range].into()),
            Object::Str(text) => Ok(characters(text, range.start, range.end).into()),
            Object::Bytes(bytes) => Ok(Object::Bytes(&bytes[range])),
            Object::Tuple(items) => Ok(Object::Tuple(&items[range])),
            list => self.list(&self.iterate(list)?[range]),
        }
    }

    fn stride(
        &self,
        sequence: Object<'a>,
        length: usize,
        start: Option<i64>,
        stop: Option<i64>,
        step: i64,
    ) -> Outcome<'a> {
        if step == 0 {
            return Kind::ValueError.raise("a slice's step cannot be zero");
        }
        let (items, length) = (self.iterate(sequence)?, length as i64);
        let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
        let within = |at: i64| (if at < 0 { at + length } else { at }).clamp(low, high);
        let (first, last) = if step > 0 { (low, high) } else { (high, low) };
        let places = progression(start.map_or(first, within), stop.map_or(last, within), step);
        let picked = self.gather(places.map(|at| Ok(items[at as usize])))?;
        match sequence {
            Object::Str(_) => self.join("", picked),
            Object::Tuple(_) => Ok(Object::Tuple(picked)),
            Object::List(_) => self.list(picked),
            other => Err(other.is_not("text or a list to slice with a step")),
        }
    }
}

/// The numbers of Python's `range`.
pub fn progression(start: i64, stop: i64, step: i64) -> impl Iterator<Item = i64> {
    let numbers = std::iter::successors(Some(start), move |number| number.checked_add(step));
    numbers.take_while(move |number| if step > 0 { *number < stop } else { *number > stop })
}

/// An index that must exist. A negative one counts from the end.
#[inline]
pub fn place(index: Object, length: usize) -> Raised<usize> {
    let index = index.int()?;
    let at = usize::try_from(if index < 0 { index + length as i64 } else { index }).ok().filter(|at| *at < length);
    at.ok_or_else(|| Kind::IndexError.of(format!("there is no item {index} among {length}")))
}

/// A bound of a slice, which may lie outside.
#[inline]
pub fn clamp(bound: i64, length: usize) -> usize {
    (if bound < 0 { bound + length as i64 } else { bound }).clamp(0, length as i64) as usize
}

pub fn characters(text: &str, start: usize, stop: usize) -> &str {
    let offset = |text: &str, count| text.char_indices().nth(count).map_or(text.len(), |(at, _)| at);
    let rest = &text[offset(text, start)..];
    &rest[..offset(rest, stop - start)]
}
