use std::sync::Arc;

use arrow_array::*;
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field};
use bigdecimal::{BigDecimal, ToPrimitive};
use jiff::civil::{DateTime, Time, datetime};

use crate::table::{Cell, Column, Value};

const DECIMAL_DIGITS: i64 = 38;
const YEARS_IN_NANOSECONDS: std::ops::RangeInclusive<i16> = 1678..=2261;

/// The narrowest type that holds every cell of a column exactly. Mixed cells are written as text.
#[derive(Clone, PartialEq)]
pub enum Kind {
    Unknown,
    Bool,
    Int,
    /// Whole numbers, of which some would change as floats.
    Long,
    Float,
    Decimal {
        whole_digits: i64,
        scale: i64,
    },
    Date,
    DateTime,
    /// Dates and times of which some are too early or too late to be counted in nanoseconds.
    FarDateTime,
    /// Dates and times of which some have nanoseconds.
    FineDateTime,
    Time,
    FineTime,
    List(Box<Kind>),
    Text,
}

impl Kind {
    pub fn widen_to(&mut self, column: &Column) {
        if *self != Kind::Text {
            *self = column.cells().map(Kind::of).fold(self.clone(), Kind::join);
        }
    }

    fn of(cell: Cell) -> Kind {
        match cell {
            Cell::Null => Kind::Unknown,
            Cell::Other(Value::Bool(_)) => Kind::Bool,
            Cell::Other(Value::Int(number)) if number.unsigned_abs() > 1 << f64::MANTISSA_DIGITS => Kind::Long,
            Cell::Other(Value::Int(_)) => Kind::Int,
            Cell::Other(Value::Float(_)) => Kind::Float,
            Cell::Other(Value::Decimal(number)) => {
                let scale = number.fractional_digit_count();
                Kind::decimal(number.digits() as i64 - scale, scale.max(0))
            }
            Cell::Other(Value::Date(_)) => Kind::Date,
            Cell::Other(Value::DateTime(moment)) => {
                match (YEARS_IN_NANOSECONDS.contains(&moment.year()), moment.nanosecond()) {
                    (true, 0) => Kind::DateTime,
                    (true, _) => Kind::FineDateTime,
                    (false, 0) => Kind::FarDateTime,
                    (false, _) => Kind::Text,
                }
            }
            Cell::Other(Value::Time(time)) if time.nanosecond() != 0 => Kind::FineTime,
            Cell::Other(Value::Time(_)) => Kind::Time,
            Cell::Other(Value::List(items) | Value::Tuple(items)) => {
                Kind::List(Box::new(items.iter().map(|item| Kind::of(item.into())).fold(Kind::Unknown, Kind::join)))
            }
            _ => Kind::Text,
        }
    }

    fn decimal(whole_digits: i64, scale: i64) -> Kind {
        if whole_digits.max(0) + scale > DECIMAL_DIGITS { Kind::Text } else { Kind::Decimal { whole_digits, scale } }
    }

    fn join(self, other: Kind) -> Kind {
        match (self, other) {
            (a, b) if a == b => a,
            (Kind::Unknown, kind) | (kind, Kind::Unknown) => kind,
            (Kind::Int, Kind::Long) | (Kind::Long, Kind::Int) => Kind::Long,
            (Kind::Int, Kind::Float) | (Kind::Float, Kind::Int) => Kind::Float,
            (Kind::Date, Kind::DateTime | Kind::FarDateTime) | (Kind::DateTime | Kind::FarDateTime, Kind::Date) => {
                Kind::FarDateTime
            }
            (Kind::DateTime, wider @ (Kind::FarDateTime | Kind::FineDateTime))
            | (wider @ (Kind::FarDateTime | Kind::FineDateTime), Kind::DateTime) => wider,
            (Kind::Time, Kind::FineTime) | (Kind::FineTime, Kind::Time) => Kind::FineTime,
            (Kind::Int | Kind::Long, decimal @ Kind::Decimal { .. })
            | (decimal @ Kind::Decimal { .. }, Kind::Int | Kind::Long) => decimal.join(Kind::decimal(19, 0)),
            (Kind::Decimal { whole_digits: a, scale: x }, Kind::Decimal { whole_digits: b, scale: y }) => {
                Kind::decimal(a.max(b), x.max(y))
            }
            (Kind::List(a), Kind::List(b)) => Kind::List(Box::new(a.join(*b))),
            _ => Kind::Text,
        }
    }

    pub fn data_type(&self) -> DataType {
        self.array(&Column::repeat(&Value::Null, 0)).data_type().clone()
    }

    pub fn array(&self, column: &Column) -> ArrayRef {
        fn gather<A: FromIterator<Option<T>>, T>(column: &Column, convert: impl Fn(&Value) -> Option<T>) -> A {
            column.cells().map(|cell| if let Cell::Other(value) = cell { convert(value) } else { None }).collect()
        }
        let since_1970 = |value: &Value| {
            let moment = match value {
                Value::Date(date) => DateTime::from(*date),
                Value::DateTime(moment) => *moment,
                _ => return None,
            };
            Some(moment.duration_since(datetime(1970, 1, 1, 0, 0, 0, 0)))
        };
        match self {
            Kind::Unknown | Kind::Text => Arc::new(
                column.cells().map(|cell| (cell != Cell::Null).then(|| cell.to_text())).collect::<StringArray>(),
            ),
            Kind::Bool => Arc::new(gather::<BooleanArray, _>(column, |value| Some(*value == Value::Bool(true)))),
            Kind::Int | Kind::Long => Arc::new(gather::<Int64Array, _>(column, |value| {
                if let Value::Int(number) = value { Some(*number) } else { None }
            })),
            Kind::Float => Arc::new(gather::<Float64Array, _>(column, Value::as_f64)),
            Kind::Decimal { scale, .. } => {
                let digits = |value: &Value| {
                    value.to_string().parse::<BigDecimal>().ok()?.with_scale(*scale).into_bigint_and_scale().0.to_i128()
                };
                Arc::new(
                    gather::<Decimal128Array, _>(column, digits)
                        .with_data_type(DataType::Decimal128(DECIMAL_DIGITS as u8, *scale as i8)),
                )
            }
            Kind::Date => {
                Arc::new(gather::<Date32Array, _>(column, |value| Some((since_1970(value)?.as_hours() / 24) as i32)))
            }
            Kind::FineDateTime => Arc::new(gather::<TimestampNanosecondArray, _>(column, |value| {
                Some(since_1970(value)?.as_nanos() as i64)
            })),
            Kind::FineTime => Arc::new(gather::<Time64NanosecondArray, _>(column, |value| match value {
                Value::Time(time) => Some(time.duration_since(Time::midnight()).as_nanos() as i64),
                _ => None,
            })),
            Kind::DateTime | Kind::FarDateTime => Arc::new(gather::<TimestampMicrosecondArray, _>(column, |value| {
                Some(since_1970(value)?.as_micros() as i64)
            })),
            Kind::Time => Arc::new(gather::<Time64MicrosecondArray, _>(column, |value| match value {
                Value::Time(time) => Some(time.duration_since(Time::midnight()).as_micros() as i64),
                _ => None,
            })),
            Kind::List(kind) => {
                let lists: Vec<Option<&[Value]>> = column
                    .cells()
                    .map(|cell| if let Cell::Other(value) = cell { value.items() } else { None })
                    .collect();
                let items = kind.array(&lists.iter().flatten().copied().flatten().map(Cell::from).collect());
                let offsets = OffsetBuffer::from_lengths(lists.iter().map(|list| list.map_or(0, <[Value]>::len)));
                let present: NullBuffer = lists.iter().map(Option::is_some).collect();
                Arc::new(ListArray::new(
                    Arc::new(Field::new_list_field(items.data_type().clone(), true)),
                    offsets,
                    items,
                    Some(present),
                ))
            }
        }
    }
}
