//! A value while an expression runs. It owns nothing, so it is copied freely and never dropped.

use std::str::FromStr;

use bigdecimal::BigDecimal;
use jiff::civil::{Date, DateTime, Time};

use super::collections::{Dict, List};
use super::exception::{Exception, Kind, Raised};
use super::function::Callable;
use super::tree::Node;
use crate::text::pattern::Pattern;

pub type Outcome<'a> = Raised<Object<'a>>;

#[derive(Clone, Copy)]
#[repr(u64)]
pub enum Object<'a> {
    /// An argument that was left out, or a variable not yet assigned.
    Unset,
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// Its digits.
    Decimal(&'a str),
    Str(&'a str),
    Bytes(&'a [u8]),
    Date(Date),
    DateTime(DateTime),
    Time(Time),
    /// A `timedelta`, in microseconds.
    Delta(i64),
    List(&'a List<'a>),
    Tuple(&'a [Object<'a>]),
    Set(&'a Dict<'a>),
    Dict(&'a Dict<'a>),
    /// A dict whose iteration gives its values, as a pandas row does.
    Row(&'a Dict<'a>),
    Regex(&'a Regex<'a>),
    Match(&'a Match<'a>),
    Digest(&'a [u8]),
    Function(&'static Callable),
    Lambda(&'a Node),
}

#[derive(Clone, Copy)]
pub enum Regex<'a> {
    Compiled(&'a Pattern),
    /// A pattern that comes from the data, and its flags.
    Written(&'a str, u32),
}

pub struct Match<'a> {
    pub regex: Regex<'a>,
    pub text: &'a str,
    pub groups: &'a [Option<(usize, usize)>],
}

/// The types that have methods. A tuple has those of a list, and a datetime those of a date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Str,
    Bytes,
    Float,
    Date,
    Delta,
    List,
    Set,
    Dict,
    Regex,
    Match,
    Digest,
}

impl Family {
    pub fn named(name: &str) -> Option<Family> {
        use Family::*;
        let names = ["str", "bytes", "float", "date", "timedelta", "list", "set", "dict", "Pattern", "Match", "Hash"];
        let at = names.iter().position(|known| *known == name)?;
        Some([Str, Bytes, Float, Date, Delta, List, Set, Dict, Regex, Match, Digest][at])
    }
}

impl<'a> Object<'a> {
    #[inline]
    pub fn family(self) -> Option<Family> {
        Some(match self {
            Object::Str(_) => Family::Str,
            Object::Bytes(_) => Family::Bytes,
            Object::Float(_) => Family::Float,
            Object::Date(_) | Object::DateTime(_) | Object::Time(_) => Family::Date,
            Object::Delta(_) => Family::Delta,
            Object::List(_) | Object::Tuple(_) => Family::List,
            Object::Set(_) => Family::Set,
            Object::Dict(_) | Object::Row(_) => Family::Dict,
            Object::Regex(_) => Family::Regex,
            Object::Match(_) => Family::Match,
            Object::Digest(_) => Family::Digest,
            _ => return None,
        })
    }

    pub fn type_name(self) -> &'static str {
        match self {
            Object::Unset | Object::None => "NoneType",
            Object::Bool(_) => "bool",
            Object::Int(_) => "int",
            Object::Float(_) => "float",
            Object::Decimal(_) => "Decimal",
            Object::Str(_) => "str",
            Object::Bytes(_) => "bytes",
            Object::Date(_) => "datetime.date",
            Object::DateTime(_) => "datetime.datetime",
            Object::Time(_) => "datetime.time",
            Object::Delta(_) => "datetime.timedelta",
            Object::List(_) => "list",
            Object::Tuple(_) => "tuple",
            Object::Set(_) => "set",
            Object::Dict(_) | Object::Row(_) => "dict",
            Object::Regex(_) => "Pattern",
            Object::Match(_) => "Match",
            Object::Digest(_) => "Hash",
            Object::Function(_) | Object::Lambda(_) => "function",
        }
    }

    #[inline]
    pub fn is_true(self) -> bool {
        match self {
            Object::Bool(flag) => flag,
            Object::Unset | Object::None => false,
            Object::Int(number) | Object::Delta(number) => number != 0,
            Object::Float(number) => number != 0.0,
            Object::Decimal(digits) => digits.contains(|digit| ('1'..='9').contains(&digit)),
            Object::Str(text) => !text.is_empty(),
            other => other.length() != Some(0),
        }
    }

    /// `None`, or an argument that was left out.
    #[inline]
    pub fn is_none(self) -> bool {
        matches!(self, Object::None | Object::Unset)
    }

    /// `None` for an argument that is `None` or was left out.
    #[inline]
    pub fn given(self) -> Option<Self> {
        (!self.is_none()).then_some(self)
    }

    #[inline]
    pub fn length(self) -> Option<usize> {
        Some(match self {
            Object::Str(text) if text.is_ascii() => text.len(),
            Object::Str(text) => text.chars().count(),
            Object::Bytes(bytes) => bytes.len(),
            Object::List(list) => list.len(),
            Object::Tuple(items) => items.len(),
            Object::Set(dict) | Object::Dict(dict) | Object::Row(dict) => dict.len(),
            _ => return None,
        })
    }

    /// The steps that it takes to go through this value once.
    #[inline]
    pub fn weight(self) -> usize {
        match self {
            Object::Str(text) | Object::Decimal(text) => text.len() / 32,
            Object::Bytes(bytes) => bytes.len() / 32,
            Object::List(list) => list.len(),
            Object::Tuple(items) => items.len(),
            _ => 0,
        }
    }

    #[cold]
    pub fn is_not(self, wanted: &str) -> Box<Exception> {
        let found = if self.is_none() { "None (a missing cell)" } else { self.type_name() };
        Kind::TypeError.of(format!("expected {wanted}, not {found}"))
    }

    #[cold]
    pub fn lacks(self, attribute: &str) -> Box<Exception> {
        let owner = if self.is_none() { "None (a missing cell, or no match)" } else { self.type_name() };
        Kind::AttributeError.of(format!("{owner} has no such `.{attribute}`"))
    }

    #[inline]
    pub fn str(self) -> Raised<&'a str> {
        if let Object::Str(text) = self { Ok(text) } else { Err(self.is_not("text")) }
    }

    #[inline]
    pub fn as_int(self) -> Option<i64> {
        match self {
            Object::Int(number) => Some(number),
            Object::Bool(flag) => Some(i64::from(flag)),
            _ => None,
        }
    }

    #[inline]
    pub fn int(self) -> Raised<i64> {
        self.as_int().ok_or_else(|| self.is_not("an integer"))
    }

    /// An optional limit, where a negative one is none.
    #[inline]
    pub fn limit(self) -> Raised<usize> {
        Ok(usize::try_from(self.int()?).unwrap_or(usize::MAX))
    }

    #[inline]
    pub fn as_float(self) -> Option<f64> {
        match self {
            Object::Float(number) => Some(number),
            Object::Decimal(digits) => digits.parse().ok(),
            other => other.as_int().map(|number| number as f64),
        }
    }

    #[inline]
    pub fn float(self) -> Raised<f64> {
        self.as_float().ok_or_else(|| self.is_not("a number"))
    }

    pub fn as_decimal(self) -> Option<BigDecimal> {
        match self {
            Object::Decimal(digits) => BigDecimal::from_str(digits).ok(),
            other => other.as_int().map(BigDecimal::from),
        }
    }

    pub fn bytes(self) -> Raised<&'a [u8]> {
        if let Object::Bytes(bytes) = self { Ok(bytes) } else { Err(self.is_not("bytes: add `.encode()`")) }
    }

    /// The items of a list or a tuple.
    #[inline]
    pub fn sequence(self) -> Option<&'a [Object<'a>]> {
        match self {
            Object::List(list) => Some(list.items()),
            Object::Tuple(items) => Some(items),
            _ => None,
        }
    }

    /// A list, to be changed.
    pub fn list(self) -> Raised<&'a List<'a>> {
        match self {
            Object::List(list) => Ok(list),
            other => Kind::AttributeError.raise(format!("a {} cannot be changed", other.type_name())),
        }
    }

    /// The table behind a dict or a set.
    pub fn dict(self) -> Raised<&'a Dict<'a>> {
        match self {
            Object::Dict(dict) | Object::Row(dict) | Object::Set(dict) => Ok(dict),
            other => Err(other.is_not("a dict")),
        }
    }
}

macro_rules! object_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl<'a> From<$source> for Object<'a> {
            #[inline]
            fn from(source: $source) -> Self {
                Object::$variant(source)
            }
        }
    )*};
}

object_from!(bool => Bool, i64 => Int, f64 => Float, &'a str => Str, Date => Date, DateTime => DateTime);

impl From<usize> for Object<'_> {
    #[inline]
    fn from(count: usize) -> Self {
        Object::Int(count as i64)
    }
}

impl<'a, T: Into<Object<'a>>> From<Option<T>> for Object<'a> {
    #[inline]
    fn from(option: Option<T>) -> Self {
        option.map_or(Object::None, Into::into)
    }
}
