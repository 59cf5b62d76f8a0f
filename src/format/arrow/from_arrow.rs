//! From an Arrow array of any type to a column.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, UInt64Array, downcast_run_array};
use arrow_schema::{DataType, Field, IntervalUnit, TimeUnit};
use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use jiff::SignedDuration;

use super::{times, variant};
use crate::error::{Context, Error, Result};
use crate::table::{Cell, Column, Value};
use crate::text::date::clock_text;

pub const UUID: &str = "arrow.uuid";
/// Our name for Parquet's months, days and milliseconds, in four bytes each.
pub const PARQUET_INTERVAL: &str = "parquet.interval";

/// `field` has the array's type, and may name an extension of it.
pub fn column(array: &ArrayRef, field: &Field) -> Result<Column> {
    match (field.extension_type_name(), array.data_type()) {
        (Some(UUID), DataType::FixedSizeBinary(16)) => Ok(fixed_bytes(array, uuid)),
        (Some(PARQUET_INTERVAL), DataType::FixedSizeBinary(12)) => Ok(fixed_bytes(array, parquet_interval)),
        (Some("arrow.bool8"), DataType::Int8) => each::<Int8Type, _>(array, |flag| Ok(flag != 0)),
        (Some("pandas.period"), DataType::Int64) => {
            let options: serde_json::Value =
                serde_json::from_str(field.extension_type_metadata().unwrap_or_default()).context("its frequency")?;
            each::<Int64Type, _>(array, |ordinal| times::period(ordinal, options["freq"].as_str().unwrap_or_default()))
        }
        _ if field.data_type().is_temporal() => temporal(array),
        _ => scalar(array).unwrap_or_else(|| nested(array, field)),
    }
}

fn scalar(array: &ArrayRef) -> Option<Result<Column>> {
    let text = |cell| Option::map_or(cell, Cell::Null, Cell::Text);
    let decimal = |digits: BigInt, scale: &i8| Ok(BigDecimal::new(digits, (*scale).into()));
    Some(match array.data_type() {
        DataType::Null => Ok(Column::repeat(&Value::Null, array.len())),
        DataType::Utf8 => Ok(array.as_string::<i32>().iter().map(text).collect()),
        DataType::LargeUtf8 => Ok(array.as_string::<i64>().iter().map(text).collect()),
        DataType::Utf8View => Ok(array.as_string_view().iter().map(text).collect()),
        DataType::Binary => Ok(binary(array.as_binary::<i32>().iter())),
        DataType::LargeBinary => Ok(binary(array.as_binary::<i64>().iter())),
        DataType::BinaryView => Ok(binary(array.as_binary_view().iter())),
        DataType::FixedSizeBinary(_) => Ok(fixed_bytes(array, |bytes| hex::encode(bytes).into())),
        DataType::Boolean => Ok(Column::Values(array.as_boolean().iter().map(Value::from).collect())),
        DataType::Int8 => whole::<Int8Type>(array),
        DataType::Int16 => whole::<Int16Type>(array),
        DataType::Int32 => whole::<Int32Type>(array),
        DataType::Int64 => whole::<Int64Type>(array),
        DataType::UInt8 => whole::<UInt8Type>(array),
        DataType::UInt16 => whole::<UInt16Type>(array),
        DataType::UInt32 => whole::<UInt32Type>(array),
        DataType::UInt64 => each::<UInt64Type, _>(array, |number| {
            Ok(i64::try_from(number).map_or_else(|_| BigDecimal::from(number).into(), Value::Int))
        }),
        DataType::Float16 => each::<Float16Type, _>(array, |number| Ok(number.to_f64())),
        DataType::Float32 => each::<Float32Type, _>(array, |number| Ok(widened(number))),
        DataType::Float64 => each::<Float64Type, _>(array, Ok),
        DataType::Decimal32(_, scale) => each::<Decimal32Type, _>(array, |digits| decimal(digits.into(), scale)),
        DataType::Decimal64(_, scale) => each::<Decimal64Type, _>(array, |digits| decimal(digits.into(), scale)),
        DataType::Decimal128(_, scale) => each::<Decimal128Type, _>(array, |digits| decimal(digits.into(), scale)),
        DataType::Decimal256(_, scale) => each::<Decimal256Type, _>(array, |digits| {
            decimal(BigInt::from_signed_bytes_le(&digits.to_le_bytes()), scale)
        }),
        _ => return None,
    })
}

fn temporal(array: &ArrayRef) -> Result<Column> {
    use TimeUnit::{Microsecond, Millisecond, Nanosecond, Second};
    match array.data_type() {
        DataType::Date32 => each::<Date32Type, _>(array, times::date),
        DataType::Date64 => each::<Date64Type, _>(array, |count| Ok(times::after_1970(count, Millisecond)?.date())),
        DataType::Timestamp(unit, zone) => {
            let zone = times::zone(zone.as_deref())?;
            let timestamp = |count| times::timestamp(count, *unit, zone.as_ref());
            match unit {
                Second => each::<TimestampSecondType, _>(array, timestamp),
                Millisecond => each::<TimestampMillisecondType, _>(array, timestamp),
                Microsecond => each::<TimestampMicrosecondType, _>(array, timestamp),
                Nanosecond => each::<TimestampNanosecondType, _>(array, timestamp),
            }
        }
        DataType::Time32(unit) | DataType::Time64(unit) => {
            let time = |count: i64| Ok(times::time(count, *unit));
            match unit {
                Second => each::<Time32SecondType, _>(array, |count| time(count.into())),
                Millisecond => each::<Time32MillisecondType, _>(array, |count| time(count.into())),
                Microsecond => each::<Time64MicrosecondType, _>(array, time),
                Nanosecond => each::<Time64NanosecondType, _>(array, time),
            }
        }
        DataType::Duration(unit) => {
            let duration = |count| Ok(clock_text(times::duration(count, *unit)));
            match unit {
                Second => each::<DurationSecondType, _>(array, duration),
                Millisecond => each::<DurationMillisecondType, _>(array, duration),
                Microsecond => each::<DurationMicrosecondType, _>(array, duration),
                Nanosecond => each::<DurationNanosecondType, _>(array, duration),
            }
        }
        DataType::Interval(IntervalUnit::YearMonth) => {
            each::<IntervalYearMonthType, _>(array, |months| Ok(times::interval(months, 0, SignedDuration::ZERO)))
        }
        DataType::Interval(IntervalUnit::DayTime) => each::<IntervalDayTimeType, _>(array, |span| {
            Ok(times::interval(0, span.days, SignedDuration::from_millis(span.milliseconds.into())))
        }),
        DataType::Interval(IntervalUnit::MonthDayNano) => each::<IntervalMonthDayNanoType, _>(array, |span| {
            Ok(times::interval(span.months, span.days, SignedDuration::from_nanos(span.nanoseconds)))
        }),
        other => Err(unsupported(other)),
    }
}

fn nested(array: &ArrayRef, field: &Field) -> Result<Column> {
    let each_row = |value: &dyn Fn(usize) -> Result<Value>| -> Result<Column> {
        (0..array.len()).map(|row| if array.is_valid(row) { value(row) } else { Ok(Value::Null) }).collect()
    };
    let list = |items: ArrayRef, item: &Field| Ok(Value::list(column(&items, item)?.cells().map(Cell::to_value)));
    let decoded = |values: &ArrayRef, keys: &dyn Array| {
        let values = arrow_select::take::take(values, keys, None).context("its dictionary")?;
        column(&values, &field.clone().with_data_type(values.data_type().clone()))
    };
    match field.data_type() {
        DataType::List(item) => each_row(&|row| list(array.as_list::<i32>().value(row), item)),
        DataType::LargeList(item) => each_row(&|row| list(array.as_list::<i64>().value(row), item)),
        DataType::ListView(item) => each_row(&|row| list(array.as_list_view::<i32>().value(row), item)),
        DataType::LargeListView(item) => each_row(&|row| list(array.as_list_view::<i64>().value(row), item)),
        DataType::FixedSizeList(item, _) => each_row(&|row| list(array.as_fixed_size_list().value(row), item)),
        DataType::Struct(fields) if variant::is_variant(field, fields) => {
            each_row(&|row| variant::value(array.as_struct(), row))
        }
        DataType::Struct(fields) => {
            let parts = array.as_struct().columns().iter().zip(fields).map(|(part, field)| column(part, field));
            let parts: Vec<Column> = parts.collect::<Result<_>>()?;
            let names = || fields.iter().map(|field| Value::from(field.name().as_str()));
            each_row(&|row| Ok(Value::map(names().zip(parts.iter().map(|part| part.value(row))))))
        }
        DataType::Map(entry, _) if let DataType::Struct(fields) = entry.data_type() => each_row(&|row| {
            let entries = array.as_map().value(row);
            let keys = column(entries.column(0), &fields[0])?;
            let values = column(entries.column(1), &fields[1])?;
            Ok(Value::map(keys.cells().map(Cell::to_value).zip(values.cells().map(Cell::to_value))))
        }),
        DataType::Union(fields, _) => each_row(&|row| {
            let union = array.as_union();
            let chosen = fields.iter().find(|(id, _)| *id == union.type_id(row));
            chosen.map_or(Ok(Value::Null), |(_, field)| Ok(column(&union.value(row), field)?.value(0)))
        }),
        DataType::Dictionary(..) => decoded(array.as_any_dictionary().values(), array.as_any_dictionary().keys()),
        DataType::RunEndEncoded(..) => {
            let runs = array.as_ref();
            downcast_run_array! {
                runs => {
                    let keys = (0..runs.len()).map(|row| runs.get_physical_index(row) as u64);
                    decoded(runs.values(), &UInt64Array::from_iter_values(keys))
                },
                other => Err(unsupported(other))
            }
        }
        other => Err(unsupported(other)),
    }
}

fn unsupported(data_type: &DataType) -> Error {
    Error::new(format!("the type {data_type} is not supported"))
}

fn each<T: ArrowPrimitiveType, V: Into<Value>>(
    array: &ArrayRef,
    convert: impl Fn(T::Native) -> Result<V>,
) -> Result<Column> {
    array.as_primitive::<T>().iter().map(|cell| cell.map(&convert).transpose().map(Value::from)).collect()
}

fn whole<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &ArrayRef) -> Result<Column> {
    each::<T, i64>(array, |number| Ok(number.into()))
}

fn fixed_bytes(array: &ArrayRef, convert: fn(&[u8]) -> Value) -> Column {
    array.as_fixed_size_binary().iter().map(|bytes| Value::from(bytes.map(convert))).collect()
}

/// Through text, so that 0.1 stays 0.1.
pub fn widened(number: f32) -> Value {
    number.to_string().parse::<f64>().ok().into()
}

pub fn uuid(bytes: &[u8]) -> Value {
    [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex::encode(&bytes[group])).join("-").into()
}

fn parquet_interval(bytes: &[u8]) -> Value {
    let part = |at: usize| i32::from_le_bytes(bytes.as_chunks().0[at]);
    times::interval(part(0), part(1), SignedDuration::from_millis(part(2).cast_unsigned().into()))
}

fn binary<'a>(cells: impl Iterator<Item = Option<&'a [u8]>>) -> Column {
    cells.map(|cell| cell.map_or(Value::Null, text_or_hexadecimal)).collect()
}

/// Old writers store text as bytes.
pub fn text_or_hexadecimal(bytes: &[u8]) -> Value {
    str::from_utf8(bytes).map_or_else(|_| hex::encode(bytes).into(), Value::from)
}
