//! Equality, order, membership and hashing, as Python has them.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use super::collections::Dict;
use super::exception::{Kind, Raised};
use super::machine::Machine;
use super::object::Object;
use super::tree::Comparison;

impl<'a> Machine<'a> {
    #[inline]
    pub fn holds(&self, comparison: Comparison, left: Object<'a>, right: Object<'a>) -> Raised<bool> {
        let is = |test: fn(Ordering) -> bool| Ok(self.order(left, right)?.is_some_and(test));
        match comparison {
            Comparison::Equal => self.equal(left, right),
            Comparison::NotEqual => self.equal(left, right).map(|equal| !equal),
            Comparison::In => self.contains(right, left),
            Comparison::NotIn => self.contains(right, left).map(|found| !found),
            Comparison::Is => self.same(left, right),
            Comparison::IsNot => self.same(left, right).map(|same| !same),
            Comparison::Less => is(Ordering::is_lt),
            Comparison::LessOrEqual => is(Ordering::is_le),
            Comparison::Greater => is(Ordering::is_gt),
            Comparison::GreaterOrEqual => is(Ordering::is_ge),
        }
    }

    fn same(&self, left: Object<'a>, right: Object<'a>) -> Raised<bool> {
        Ok(match (left, right) {
            (Object::List(left), Object::List(right)) => std::ptr::eq(left, right),
            (Object::Dict(left), Object::Dict(right)) => std::ptr::eq(left, right),
            _ => std::mem::discriminant(&left) == std::mem::discriminant(&right) && self.equal(left, right)?,
        })
    }

    #[inline]
    pub fn equal(&self, left: Object<'a>, right: Object<'a>) -> Raised<bool> {
        match (left, right) {
            (Object::Str(a), Object::Str(b)) => Ok(a.len() == b.len() && self.spend(left.weight()).map(|()| a == b)?),
            _ => self.equal_others(left, right),
        }
    }

    fn equal_others(&self, left: Object<'a>, right: Object<'a>) -> Raised<bool> {
        match (left, right) {
            (Object::None, Object::None) => Ok(true),
            (Object::Function(left), Object::Function(right)) => Ok(std::ptr::eq(left, right)),
            (Object::List(_), Object::List(_)) | (Object::Tuple(_), Object::Tuple(_)) => {
                let (left, right) = (self.iterate(left)?, self.iterate(right)?);
                Ok(left.len() == right.len() && self.first_difference(left, right)?.is_none())
            }
            (Object::Dict(left) | Object::Row(left), Object::Dict(right) | Object::Row(right))
            | (Object::Set(left), Object::Set(right)) => Ok(left.len() == right.len() && self.is_within(left, right)?),
            _ => self.spend(left.weight()).map(|()| scalar_order(left, right) == Some(Some(Ordering::Equal))),
        }
    }

    fn first_difference(&self, left: &[Object<'a>], right: &[Object<'a>]) -> Raised<Option<usize>> {
        self.spend(left.len())?;
        self.nested(1, || {
            for (at, (left, right)) in left.iter().zip(right).enumerate() {
                if !self.equal(*left, *right)? {
                    return Ok(Some(at));
                }
            }
            Ok(None)
        })
    }

    /// Whether every entry of `part` is in `whole`.
    pub fn is_within(&self, part: &Dict<'a>, whole: &Dict<'a>) -> Raised<bool> {
        self.nested(1, || {
            for (key, value) in part.entries() {
                if !whole.get(self, key)?.map_or(Ok(false), |other| self.equal(value, other))? {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }

    /// `None` for what is neither less, equal nor greater, such as NaN.
    #[inline]
    pub fn order(&self, left: Object<'a>, right: Object<'a>) -> Raised<Option<Ordering>> {
        self.spend(1 + left.weight())?;
        scalar_order(left, right).map_or_else(|| self.order_others(left, right), Ok)
    }

    fn order_others(&self, left: Object<'a>, right: Object<'a>) -> Raised<Option<Ordering>> {
        match (left, right) {
            (Object::List(_), Object::List(_)) | (Object::Tuple(_), Object::Tuple(_)) => {
                let (left, right) = (self.iterate(left)?, self.iterate(right)?);
                match self.first_difference(left, right)? {
                    Some(at) => self.nested(1, || self.order(left[at], right[at])),
                    None => Ok(Some(left.len().cmp(&right.len()))),
                }
            }
            (Object::Set(left), Object::Set(right)) => {
                let nested = self.is_within(left, right)? || self.is_within(right, left)?;
                Ok(nested.then(|| left.len().cmp(&right.len())))
            }
            _ => Err(mismatch("order", left, right)),
        }
    }

    #[inline]
    pub fn contains(&self, container: Object<'a>, item: Object<'a>) -> Raised<bool> {
        self.spend(container.weight())?;
        match container {
            Object::Str(text) => Ok(find(text, item.str()?).is_some()),
            Object::Dict(dict) | Object::Set(dict) | Object::Row(dict) => Ok(dict.get(self, item)?.is_some()),
            other => Ok(self.position(self.iterate(other)?, item)?.is_some()),
        }
    }

    #[inline]
    pub fn position(&self, items: &[Object<'a>], wanted: Object<'a>) -> Raised<Option<usize>> {
        for (at, item) in items.iter().enumerate() {
            if self.equal(*item, wanted)? {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    pub fn hash(&self, key: Object<'a>) -> Raised<u64> {
        let hasher = foldhash::fast::FixedState::default();
        self.spend(1 + key.weight())?;
        Ok(match key {
            Object::Str(text) => hasher.hash_one(text),
            Object::Bytes(bytes) => hasher.hash_one(bytes),
            Object::Date(date) => hasher.hash_one(date),
            Object::DateTime(moment) => hasher.hash_one(moment),
            Object::Time(time) => hasher.hash_one(time),
            Object::Delta(length) => hasher.hash_one(length),
            Object::Tuple(items) => {
                self.nested(1, || items.iter().try_fold(0, |sum, item| Ok(hasher.hash_one((sum, self.hash(*item)?)))))?
            }
            Object::List(_) | Object::Dict(_) | Object::Set(_) | Object::Row(_) => {
                return Kind::TypeError.raise(format!("a {} cannot be a key, nor be in a set", key.type_name()));
            }
            // Adding zero turns -0.0 into 0.0, which it equals.
            other => hasher.hash_one((other.as_float().unwrap_or_default() + 0.0).to_bits()),
        })
    }

    /// A stable merge sort by key. The standard one cannot stop at an error, and may panic on NaN.
    pub fn sort(&self, items: &mut [(Object<'a>, Object<'a>)]) -> Raised<()> {
        if items.len() < 2 {
            return Ok(());
        }
        let middle = items.len() / 2;
        self.sort(&mut items[..middle])?;
        self.sort(&mut items[middle..])?;
        let earlier = smallvec::SmallVec::<[_; 4]>::from_slice(&items[..middle]);
        let (mut left, mut right) = (0, middle);
        while left < middle {
            let at = left + right - middle;
            if right < items.len() && self.holds(Comparison::Less, items[right].0, earlier[left].0)? {
                items[at] = items[right];
                right += 1;
            } else {
                items[at] = earlier[left];
                left += 1;
            }
        }
        Ok(())
    }
}

/// `None` if the two are not single values of a kind.
#[inline]
fn scalar_order<'a>(left: Object<'a>, right: Object<'a>) -> Option<Option<Ordering>> {
    Some(Some(match (left, right) {
        (Object::Int(a), Object::Int(b)) | (Object::Delta(a), Object::Delta(b)) => a.cmp(&b),
        (Object::Float(a), Object::Float(b)) => return Some(a.partial_cmp(&b)),
        (Object::Str(a), Object::Str(b)) => a.cmp(b),
        (Object::Bytes(a), Object::Bytes(b)) => a.cmp(b),
        (Object::Date(a), Object::Date(b)) => a.cmp(&b),
        (Object::DateTime(a), Object::DateTime(b)) => a.cmp(&b),
        (Object::Time(a), Object::Time(b)) => a.cmp(&b),
        _ => return mixed_order(left, right),
    }))
}

fn mixed_order<'a>(left: Object<'a>, right: Object<'a>) -> Option<Option<Ordering>> {
    let order = left.as_float()?.partial_cmp(&right.as_float()?);
    // Floats tell apart neither large integers nor long decimals.
    Some(match (left, right) {
        _ if order != Some(Ordering::Equal) => order,
        (Object::Int(a), Object::Float(b)) => Some(i128::from(a).cmp(&(b as i128))),
        (Object::Float(a), Object::Int(b)) => Some((a as i128).cmp(&i128::from(b))),
        (Object::Float(_), _) | (_, Object::Float(_)) => order,
        _ => Some(left.as_decimal().cmp(&right.as_decimal())),
    })
}

#[cold]
pub fn mismatch(verb: &str, left: Object, right: Object) -> Box<super::exception::Exception> {
    let is_text = |it: Object| matches!(it, Object::Str(_));
    let advice = if left.is_none() || right.is_none() {
        " (None is a missing cell: see the `fillna` step)"
    } else if is_text(left) != is_text(right) {
        " (cells are text: convert with `int()`, `float()` or `str()`)"
    } else {
        ""
    };
    Kind::TypeError.of(format!("cannot {verb} {} and {}{advice}", left.type_name(), right.type_name()))
}

/// The byte offset of `needle`. Cells are short, so a search must cost nothing to set up.
#[inline]
pub fn find(text: &str, needle: &str) -> Option<usize> {
    match needle.as_bytes() {
        [byte] => memchr::memchr(*byte, text.as_bytes()),
        needle => memchr::memmem::find(text.as_bytes(), needle),
    }
}
