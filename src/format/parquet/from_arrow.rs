use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType};
use arrow_schema::{DataType, TimeUnit};
use bigdecimal::BigDecimal;
use jiff::civil::{Time, datetime};

use crate::error::{Context, Error, Result};
use crate::table::{Cell, Column, Value};

pub fn column(array: &ArrayRef) -> Result<Column> {
    let text = |cell| Option::map_or(cell, Cell::Null, Cell::Text);
    Ok(match array.data_type() {
        DataType::Null => Column::repeat(&Value::Null, array.len()),
        DataType::Utf8 => array.as_string::<i32>().iter().map(text).collect(),
        DataType::LargeUtf8 => array.as_string::<i64>().iter().map(text).collect(),
        DataType::Utf8View => array.as_string_view().iter().map(text).collect(),
        DataType::Binary => binary(array.as_binary::<i32>().iter()),
        DataType::LargeBinary => binary(array.as_binary::<i64>().iter()),
        DataType::BinaryView => binary(array.as_binary_view().iter()),
        DataType::FixedSizeBinary(_) => {
            array.as_fixed_size_binary().iter().map(|bytes| Value::from(bytes.map(hex::encode))).collect()
        }
        DataType::Boolean => array.as_boolean().iter().map(Value::from).collect(),
        DataType::Int8 => whole::<Int8Type, _>(array, Ok)?,
        DataType::Int16 => whole::<Int16Type, _>(array, Ok)?,
        DataType::Int32 => whole::<Int32Type, _>(array, Ok)?,
        DataType::Int64 => whole::<Int64Type, _>(array, Ok)?,
        DataType::UInt8 => whole::<UInt8Type, _>(array, Ok)?,
        DataType::UInt16 => whole::<UInt16Type, _>(array, Ok)?,
        DataType::UInt32 => whole::<UInt32Type, _>(array, Ok)?,
        DataType::UInt64 => each::<UInt64Type>(array, |number| {
            Ok(i64::try_from(number).map_or(BigDecimal::from(number).into(), Value::Int))
        })?,
        // Through text, so that 0.1 stays 0.1.
        DataType::Float32 => each::<Float32Type>(array, |number| Ok(number.to_string().parse::<f64>().ok().into()))?,
        DataType::Float64 => each::<Float64Type>(array, |number| Ok(number.into()))?,
        DataType::Decimal32(_, scale) => whole::<Decimal32Type, _>(array, |digits| Ok(decimal(digits.into(), *scale)))?,
        DataType::Decimal64(_, scale) => whole::<Decimal64Type, _>(array, |digits| Ok(decimal(digits.into(), *scale)))?,
        DataType::Decimal128(_, scale) => each::<Decimal128Type>(array, |digits| Ok(decimal(digits, *scale)))?,
        DataType::Date32 => whole::<Date32Type, _>(array, |days| Ok(moment(days, 86_400 * SECOND)?.date()))?,
        DataType::Date64 => whole::<Date64Type, _>(array, |count| Ok(moment(count, 1_000_000)?.date()))?,
        DataType::Timestamp(TimeUnit::Second, _) => {
            whole::<TimestampSecondType, _>(array, |count| moment(count, SECOND))?
        }
        DataType::Timestamp(TimeUnit::Millisecond, _) => {
            whole::<TimestampMillisecondType, _>(array, |count| moment(count, 1_000_000))?
        }
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            whole::<TimestampMicrosecondType, _>(array, |count| moment(count, 1000))?
        }
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            whole::<TimestampNanosecondType, _>(array, |count| moment(count, 1))?
        }
        DataType::Time32(TimeUnit::Second) => whole::<Time32SecondType, _>(array, |count| time(count, SECOND))?,
        DataType::Time32(_) => whole::<Time32MillisecondType, _>(array, |count| time(count, 1_000_000))?,
        DataType::Time64(TimeUnit::Microsecond) => whole::<Time64MicrosecondType, _>(array, |count| time(count, 1000))?,
        DataType::Time64(_) => whole::<Time64NanosecondType, _>(array, |count| time(count, 1))?,
        DataType::List(_) => lists(array.as_list::<i32>().iter())?,
        DataType::LargeList(_) => lists(array.as_list::<i64>().iter())?,
        DataType::FixedSizeList(..) => lists(array.as_fixed_size_list().iter())?,
        DataType::Struct(fields) => {
            let parts: Vec<Column> = array.as_struct().columns().iter().map(column).collect::<Result<_>>()?;
            let entries = |row| {
                Value::map(
                    fields.iter().zip(&parts).map(|(field, part)| (field.name().as_str().into(), part.value(row))),
                )
            };
            (0..array.len()).map(|row| Value::from(array.is_valid(row).then(|| entries(row)))).collect()
        }
        DataType::Map(..) => {
            let maps = array.as_map();
            let (keys, values, offsets) = (column(maps.keys())?, column(maps.values())?, maps.value_offsets());
            let entries = |row: usize| {
                Value::map(
                    (offsets[row] as usize..offsets[row + 1] as usize).map(|at| (keys.value(at), values.value(at))),
                )
            };
            (0..array.len()).map(|row| Value::from(array.is_valid(row).then(|| entries(row)))).collect()
        }
        DataType::Dictionary(..) => {
            let coded = array.as_any_dictionary();
            let keys = if coded.values().is_empty() { vec![0; array.len()] } else { coded.normalized_keys() };
            let rows: Vec<u32> = keys
                .iter()
                .enumerate()
                .map(|(row, key)| if array.is_valid(row) { *key as u32 } else { u32::MAX })
                .collect();
            column(coded.values())?.take(&rows)
        }
        other => return Err(Error::new(format!("the type {other} is not supported"))),
    })
}

const SECOND: i128 = 1_000_000_000;

fn each<T: ArrowPrimitiveType>(array: &ArrayRef, convert: impl Fn(T::Native) -> Result<Value>) -> Result<Column> {
    array.as_primitive::<T>().iter().map(|cell| cell.map_or(Ok(Value::Null), &convert)).collect()
}

fn whole<T: ArrowPrimitiveType<Native: Into<i64>>, V: Into<Value>>(
    array: &ArrayRef,
    convert: impl Fn(i64) -> Result<V>,
) -> Result<Column> {
    each::<T>(array, |number| convert(number.into()).map(Into::into))
}

fn decimal(digits: i128, scale: i8) -> Value {
    BigDecimal::new(digits.into(), scale.into()).into()
}

/// `count` units after 1970, in UTC whatever the machine's time zone. `unit` is in nanoseconds.
fn moment(count: i64, unit: i128) -> Result<jiff::civil::DateTime> {
    let nanos = i128::from(count) * unit;
    let seconds = i64::try_from(nanos / SECOND).context("a date is out of range")?;
    datetime(1970, 1, 1, 0, 0, 0, 0)
        .checked_add(jiff::SignedDuration::new(seconds, (nanos % SECOND) as i32))
        .context("a date is out of range")
}

fn time(count: i64, unit: i128) -> Result<Time> {
    Ok(moment(count, unit)?.time())
}

/// Old writers store text as bytes; anything else is shown in hexadecimal.
fn binary<'a>(cells: impl Iterator<Item = Option<&'a [u8]>>) -> Column {
    cells
        .map(|cell| {
            cell.map_or(Value::Null, |bytes| {
                str::from_utf8(bytes).map_or_else(|_| hex::encode(bytes).into(), Value::from)
            })
        })
        .collect()
}

fn lists(cells: impl Iterator<Item = Option<ArrayRef>>) -> Result<Column> {
    cells
        .map(|items| {
            items.map_or(Ok(Value::Null), |items| Ok(Value::list(column(&items)?.cells().map(Cell::to_value))))
        })
        .collect()
}
