use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use bigdecimal::{BigDecimal, FromPrimitive, ToPrimitive};
use compact_str::CompactString;
use indexmap::IndexMap;
use jiff::civil::{Date, DateTime, Time};

use crate::error::Result;

/// The entries of a [`Value::Map`], in order.
pub type ValueMap = IndexMap<Value, Value>;

/// The content of one cell. `Display` is Python's `str`, except that `Null` is empty.
///
/// Values are totally ordered, so they can be sorted and grouped: numbers by magnitude whatever
/// their type, other types each among their own, and `Null` last.
#[derive(Clone, Debug, Default)]
pub enum Value {
    /// Missing: Python's `None`.
    #[default]
    Null,
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A floating-point number.
    Float(f64),
    /// An exact decimal number.
    Decimal(Arc<BigDecimal>),
    /// Text, which every cell of a text file is.
    Text(CompactString),
    /// A day.
    Date(Date),
    /// A day and a time, in no zone.
    DateTime(DateTime),
    /// A time of day.
    Time(Time),
    /// Python's `list`.
    List(Arc<[Value]>),
    /// Python's `tuple`.
    Tuple(Arc<[Value]>),
    /// Python's `dict`.
    Map(Arc<ValueMap>),
}

impl Value {
    /// A list of these items.
    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        Value::List(items.into_iter().collect())
    }

    /// A map of these entries.
    pub fn map(entries: impl IntoIterator<Item = (Value, Value)>) -> Value {
        Value::Map(Arc::new(entries.into_iter().collect()))
    }

    /// The same shape with each text rewritten, in lists and in the values of maps too.
    #[doc(hidden)]
    pub fn rewrite_text(&self, rewrite: &mut dyn FnMut(&str) -> Result<Value>) -> Result<Value> {
        match self {
            Value::Text(text) => rewrite(text),
            Value::List(items) => {
                items.iter().map(|item| item.rewrite_text(rewrite)).collect::<Result<_>>().map(Value::List)
            }
            Value::Map(entries) => {
                let entries = entries.iter().map(|(key, item)| Ok((key.clone(), item.rewrite_text(rewrite)?)));
                entries.collect::<Result<Vec<_>>>().map(Value::map)
            }
            other => Ok(other.clone()),
        }
    }

    /// `None`, or a float that is not a number.
    pub fn is_missing(&self) -> bool {
        matches!(self, Value::Null) || matches!(self, Value::Float(number) if number.is_nan())
    }

    /// Missing, or empty text.
    pub fn is_blank(&self) -> bool {
        self.is_missing() || self.as_str() == Some("")
    }

    /// The text, if it is text.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The value of a number or a boolean. Text is not parsed.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Value::Bool(flag) => Some(f64::from(u8::from(*flag))),
            Value::Int(number) => Some(*number as f64),
            Value::Float(number) => Some(*number),
            Value::Decimal(number) => number.to_f64(),
            _ => None,
        }
    }

    /// The items of a list or a tuple.
    pub fn items(&self) -> Option<&[Value]> {
        match self {
            Value::List(items) | Value::Tuple(items) => Some(items),
            _ => None,
        }
    }

    fn exact(&self) -> Option<BigDecimal> {
        match self {
            Value::Int(number) => Some(BigDecimal::from(*number)),
            Value::Decimal(number) => Some(BigDecimal::clone(number)),
            other => BigDecimal::from_f64(other.as_f64()?),
        }
    }

    fn rank(&self) -> u8 {
        match self {
            _ if self.is_missing() => 8,
            Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Decimal(_) => 0,
            Value::Text(_) => 1,
            Value::Date(_) => 2,
            Value::DateTime(_) => 3,
            Value::Time(_) => 4,
            Value::List(_) => 5,
            Value::Tuple(_) => 6,
            Value::Map(_) | Value::Null => 7,
        }
    }
}

impl Ord for Value {
    #[inline]
    fn cmp(&self, other: &Value) -> Ordering {
        match (self, other) {
            (Value::Int(a), Value::Int(b)) => a.cmp(b),
            (Value::Float(a), Value::Float(b)) if let Some(order) = a.partial_cmp(b) => order,
            _ => self.cmp_any(other),
        }
    }
}

impl Value {
    fn cmp_any(&self, other: &Value) -> Ordering {
        match (self, other) {
            (Value::Text(a), Value::Text(b)) => a.cmp(b),
            (Value::Decimal(a), Value::Decimal(b)) => a.cmp(b),
            (Value::Date(a), Value::Date(b)) => a.cmp(b),
            (Value::DateTime(a), Value::DateTime(b)) => a.cmp(b),
            (Value::Time(a), Value::Time(b)) => a.cmp(b),
            (Value::List(a), Value::List(b)) | (Value::Tuple(a), Value::Tuple(b)) => a.cmp(b),
            (Value::Map(a), Value::Map(b)) => a.iter().cmp(b.iter()),
            (a, b) if a.rank() == 0 && b.rank() == 0 => match a.as_f64().partial_cmp(&b.as_f64()) {
                Some(Ordering::Equal) | None => a.exact().cmp(&b.exact()),
                Some(order) => order,
            },
            (a, b) => a.rank().cmp(&b.rank()),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Value) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            _ if self.is_missing() => state.write_u8(0),
            Value::Text(text) => text.hash(state),
            Value::Date(date) => date.hash(state),
            Value::DateTime(moment) => moment.hash(state),
            Value::Time(time) => time.hash(state),
            Value::List(items) | Value::Tuple(items) => items.hash(state),
            Value::Map(entries) => entries.iter().for_each(|entry| entry.hash(state)),
            // Adding zero turns -0.0 into 0.0, which it equals.
            number => (number.as_f64().unwrap_or_default() + 0.0).to_bits().hash(state),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Value {
                Value::$variant(source.into())
            }
        }
    )*};
}

value_from!(bool => Bool, i64 => Int, f64 => Float, BigDecimal => Decimal, &str => Text, String => Text);
value_from!(CompactString => Text, Date => Date, DateTime => DateTime, Time => Time, Vec<Value> => List);

impl From<usize> for Value {
    fn from(count: usize) -> Value {
        Value::Int(count as i64)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Value {
        option.map_or(Value::Null, Into::into)
    }
}
