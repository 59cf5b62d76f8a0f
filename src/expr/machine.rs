//! The state of an evaluation: its row, its variables, its memory, and what is left of its limits.

use std::cell::Cell;
use std::sync::Arc;

use bumpalo::Bump;

use super::collections::{Dict, Items, List};
use super::exception::{Exception, Kind, Raised};
use super::object::{Object, Outcome};
use crate::table::{self, Batch, Column, Value};

/// Limits for one cell.
const STEPS: isize = 20_000_000;
const BYTES: isize = 128 << 20;
const DEPTH: usize = 100;

pub struct Machine<'a> {
    arena: &'a Bump,
    pub batch: &'a Batch,
    columns: &'a [&'a Column],
    /// The buffer and the ranges of each column of text, a few pointers nearer.
    texts: &'a [(&'a str, &'a [[u32; 2]])],
    pub row: Cell<usize>,
    pub locals: &'a [Cell<Object<'a>>],
    pub constants: &'a [Cell<Object<'a>>],
    pub steps: Cell<isize>,
    bytes: Cell<isize>,
    depth: Cell<usize>,
    scratch: Cell<String>,
}

impl<'a> Machine<'a> {
    pub fn new(arena: &'a Bump, batch: &'a Batch, columns: &'a [&'a Column], locals: usize, constants: usize) -> Self {
        let slots = |count| &*arena.alloc_slice_fill_with(count, |_| Cell::new(Object::Unset));
        Machine {
            arena,
            batch,
            columns,
            texts: arena.alloc_slice_fill_iter(columns.iter().map(|column| match column {
                Column::Text(text) => (text.buffer().as_str(), text.ranges()),
                Column::Values(_) => Default::default(),
            })),
            row: Cell::new(0),
            locals: slots(locals),
            constants: slots(constants),
            steps: Cell::new(STEPS),
            bytes: Cell::new(BYTES),
            depth: Cell::new(0),
            scratch: Cell::default(),
        }
    }

    #[inline]
    pub fn start_row(&self, row: usize) {
        self.row.set(row);
        self.steps.set(STEPS);
        self.bytes.set(BYTES);
        self.locals.iter().for_each(|local| local.set(Object::Unset));
    }

    /// What this row has taken from the arena.
    #[inline]
    pub fn bytes_used(&self) -> usize {
        (BYTES - self.bytes.get()) as usize
    }

    #[inline]
    pub fn spend(&self, steps: usize) -> Raised<()> {
        let left = self.steps.get().saturating_sub_unsigned(steps);
        self.steps.set(left);
        if left < 0 { Kind::Limit.raise("one cell may take 20 million steps at most") } else { Ok(()) }
    }

    /// Fails if a value of that size would not fit. Call it before building one that may be huge.
    #[inline]
    pub fn expect(&self, bytes: usize) -> Raised<()> {
        if bytes > self.bytes.get() as usize { Err(too_large()) } else { Ok(()) }
    }

    #[inline]
    fn charge(&self, bytes: usize) -> Raised<()> {
        self.expect(bytes)?;
        self.bytes.set(self.bytes.get() - bytes as isize);
        Ok(())
    }

    /// Goes into a nested value or a call. A list may well contain itself.
    #[inline]
    pub fn nested<T>(&self, levels: usize, work: impl FnOnce() -> Raised<T>) -> Raised<T> {
        self.spend(1)?;
        let depth = self.depth.get();
        if depth + levels > DEPTH {
            return Kind::Limit.raise("values may nest 100 deep at most, and lambdas 5 deep");
        }
        self.depth.set(depth + levels);
        let result = work();
        self.depth.set(depth);
        result
    }

    #[inline]
    pub fn keep<T>(&self, value: T) -> Raised<&'a T> {
        self.charge(size_of::<T>())?;
        Ok(self.arena.alloc(value))
    }

    #[inline]
    pub fn room<T: Copy>(&self, count: usize, filler: T) -> Raised<&'a mut [T]> {
        self.charge(count.saturating_mul(size_of::<T>()))?;
        Ok(self.arena.alloc_slice_fill_copy(count, filler))
    }

    #[inline]
    pub fn copy<T: Copy>(&self, items: &[T]) -> Raised<&'a mut [T]> {
        self.charge(size_of_val(items))?;
        Ok(self.arena.alloc_slice_copy(items))
    }

    #[inline]
    pub fn copy_str(&self, text: &str) -> Raised<&'a mut str> {
        self.charge(text.len())?;
        Ok(self.arena.alloc_str(text))
    }

    #[inline]
    pub fn string(&self, text: &str) -> Outcome<'a> {
        Ok(Object::Str(self.copy_str(text)?))
    }

    /// Lends an empty buffer.
    #[inline]
    pub fn with_scratch<T>(&self, work: impl FnOnce(&mut String) -> T) -> T {
        let mut scratch = self.scratch.take();
        scratch.clear();
        let result = work(&mut scratch);
        self.scratch.set(scratch);
        result
    }

    /// The text that `write` writes.
    #[inline]
    pub fn build(&self, write: impl FnOnce(&mut String) -> Raised<()>) -> Outcome<'a> {
        self.with_scratch(|out| write(out).and_then(|()| self.string(out)))
    }

    /// As [`Machine::build`], where writing cannot fail.
    #[inline]
    pub fn text(&self, write: impl FnOnce(&mut String)) -> Outcome<'a> {
        self.with_scratch(|out| {
            write(out);
            self.string(out)
        })
    }

    #[inline]
    pub fn list(&self, items: &'a [Object<'a>]) -> Outcome<'a> {
        Ok(Object::List(self.keep(List::new(items))?))
    }

    pub fn tuple(&self, items: &[Object<'a>]) -> Outcome<'a> {
        Ok(Object::Tuple(self.copy(items)?))
    }

    #[inline]
    pub fn gather(&self, items: impl IntoIterator<Item = Outcome<'a>>) -> Raised<&'a mut [Object<'a>]> {
        let mut gathered = Items::default();
        for item in items {
            gathered.push(self, item?)?;
        }
        Ok(gathered.finish())
    }

    #[inline]
    pub fn list_of<T: Into<Object<'a>>>(&self, items: impl IntoIterator<Item = T>) -> Outcome<'a> {
        self.list(self.gather(items.into_iter().map(|item| Ok(item.into())))?)
    }

    /// The list of what `work` makes of each item.
    pub fn map(&self, items: &[Object<'a>], work: impl FnMut(Object<'a>) -> Outcome<'a>) -> Outcome<'a> {
        self.list(self.gather(items.iter().copied().map(work))?)
    }

    pub fn set(&self, items: &[Object<'a>]) -> Outcome<'a> {
        self.dict(items.iter().map(|item| Ok((*item, Object::None)))).map(Object::Set)
    }

    pub fn dict(&self, entries: impl IntoIterator<Item = Raised<(Object<'a>, Object<'a>)>>) -> Raised<&'a Dict<'a>> {
        let dict = Dict::new(self)?;
        for entry in entries {
            let (key, value) = entry?;
            dict.insert(self, key, value)?;
        }
        Ok(dict)
    }

    /// What a `for` goes through.
    #[inline]
    pub fn iterate(&self, iterable: Object<'a>) -> Raised<&'a [Object<'a>]> {
        Ok(match iterable {
            Object::List(list) => list.items(),
            Object::Tuple(items) => items,
            Object::Set(dict) | Object::Dict(dict) => dict.keys(),
            Object::Row(dict) => dict.values(),
            Object::Str(text) => self.gather(text.split_inclusive(|_| true).map(|letter| Ok(letter.into())))?,
            Object::Bytes(bytes) => self.gather(bytes.iter().map(|byte| Ok(i64::from(*byte).into())))?,
            other => return Err(other.is_not("a list, or something else to go through")),
        })
    }

    #[inline(always)]
    pub fn column(&self, at: usize) -> Outcome<'a> {
        self.column_text(at).map_or_else(|| self.cell(self.columns[at]), |text| Ok(Object::Str(text)))
    }

    #[inline(always)]
    pub fn column_text(&self, at: usize) -> Option<&'a str> {
        let ((buffer, ranges), row) = (self.texts[at], self.row.get());
        match ranges.get(row) {
            Some(&[start, end]) => buffer.get(start as usize..end as usize),
            None if let table::Cell::Text(text) = self.columns[at].cell(row) => Some(text),
            None => None,
        }
    }

    /// `None` in a column of text.
    #[inline(always)]
    pub fn column_value(&self, at: usize) -> Option<&'a Value> {
        if let Column::Values(values) = self.columns[at] { values.get(self.row.get()) } else { None }
    }

    pub fn cell(&self, column: &'a Column) -> Outcome<'a> {
        match column.cell(self.row.get()) {
            table::Cell::Text(text) => Ok(Object::Str(text)),
            table::Cell::Null => Ok(Object::None),
            table::Cell::Other(value) => self.import(value),
        }
    }

    pub fn import(&self, value: &Value) -> Outcome<'a> {
        let each = |items: &[Value]| self.nested(1, || self.gather(items.iter().map(|item| self.import(item))));
        Ok(match value {
            Value::Null => Object::None,
            Value::Bool(flag) => Object::Bool(*flag),
            Value::Int(number) => Object::Int(*number),
            Value::Float(number) => Object::Float(*number),
            Value::Decimal(number) => self.decimal(number)?,
            Value::Text(text) => self.string(text)?,
            Value::Date(date) => Object::Date(*date),
            Value::DateTime(moment) => Object::DateTime(*moment),
            Value::Time(time) => Object::Time(*time),
            Value::List(items) => self.list(each(items)?)?,
            Value::Tuple(items) => Object::Tuple(each(items)?),
            Value::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| Ok((self.import(key)?, self.import(value)?)));
                Object::Dict(self.nested(1, || self.dict(entries))?)
            }
        })
    }

    pub fn decimal(&self, number: &bigdecimal::BigDecimal) -> Outcome<'a> {
        if number.digits().max(number.fractional_digit_count().unsigned_abs()) > 2000 {
            return Kind::OverflowError.raise("a Decimal may have 2,000 digits at most");
        }
        Ok(Object::Decimal(self.copy_str(&number.to_plain_string())?))
    }

    /// The value as a cell. A set becomes a list; bytes and a timedelta become text.
    pub fn export(&self, object: Object<'a>) -> Raised<Value> {
        let each = |items: &[Object<'a>]| -> Raised<Arc<[Value]>> {
            self.charge(size_of_val(items))?;
            let values = items.iter().map(|item| self.export(*item));
            self.nested(1, || Ok(values.collect::<Raised<smallvec::SmallVec<[Value; 4]>>>()?.into_iter().collect()))
        };
        Ok(match object {
            Object::Unset | Object::None => Value::Null,
            Object::Bool(flag) => Value::Bool(flag),
            Object::Int(number) => Value::Int(number),
            Object::Float(number) => Value::Float(number),
            Object::Decimal(_) => object.as_decimal().into(),
            Object::Str(text) => self.charge(text.len()).map(|()| text.into())?,
            Object::Date(date) => Value::Date(date),
            Object::DateTime(moment) => Value::DateTime(moment),
            Object::Time(time) => Value::Time(time),
            Object::Bytes(_) | Object::Delta(_) => self.to_str(object)?.into(),
            Object::List(_) | Object::Set(_) => Value::List(each(self.iterate(object)?)?),
            Object::Tuple(items) => Value::Tuple(each(items)?),
            Object::Dict(dict) | Object::Row(dict) => {
                Value::map(each(dict.keys())?.iter().cloned().zip(each(dict.values())?.iter().cloned()))
            }
            Object::Match(_) => return Kind::TypeError.raise("a cell cannot hold a match: use `.group()` or `bool()`"),
            other => return Kind::TypeError.raise(format!("a cell cannot hold a {}", other.type_name())),
        })
    }
}

#[cold]
fn too_large() -> Box<Exception> {
    Kind::Limit.of("one cell may use 128 MB at most")
}
