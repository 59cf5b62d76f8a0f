//! Parquet's `VARIANT`: a value of any shape in each row, as bytes, or shredded into typed columns, or partly each.

use arrow_array::cast::AsArray;
use arrow_array::{Array, StructArray};
use arrow_schema::{Field, Fields, TimeUnit};
use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;

use super::{from_arrow, times};
use crate::error::{Error, Result};
use crate::table::Value;

/// Our name for the leaf that holds the keys of a variant's objects.
pub const KEYS: &str = "parquet.variant.metadata";
const EXTENSION: &str = "arrow.parquet.variant";
const MOST_DEPTH: usize = 100;

pub fn is_variant(field: &Field, parts: &Fields) -> bool {
    field.extension_type_name() == Some(EXTENSION) || parts.iter().any(|part| part.extension_type_name() == Some(KEYS))
}

pub fn value(variants: &StructArray, row: usize) -> Result<Value> {
    let keys = keys(Bytes(bytes(variants, "metadata", row).unwrap_or_default()))?;
    Ok(assembled(variants, row, &keys)?.unwrap_or_default())
}

/// `None` for a key that the row's object lacks.
fn assembled(group: &StructArray, row: usize, keys: &[&str]) -> Result<Option<Value>> {
    let decode = |bytes: &[u8]| Decoder { keys, values_left: bytes.len() }.value(Bytes(bytes), 0);
    let encoded = bytes(group, "value", row).map(decode).transpose()?;
    let typed = group.fields().find("typed_value").map(|(at, field)| (group.column(at), field));
    let Some((typed, field)) = typed.filter(|(typed, _)| typed.is_valid(row)) else { return Ok(encoded) };
    let inner = |array: &dyn Array, row| assembled(array.as_struct_opt().ok_or_else(damaged)?, row, keys);
    let list = typed.as_list_opt::<i32>().map(|lists| lists.value(row));
    if let Some(items) = list.or_else(|| Some(typed.as_list_opt::<i64>()?.value(row))) {
        let items = (0..items.len()).map(|at| Ok(inner(&items, at)?.unwrap_or_default()));
        return Ok(Some(Value::List(items.collect::<Result<_>>()?)));
    }
    let Some(object) = typed.as_struct_opt() else {
        return Ok(Some(from_arrow::column(&typed.slice(row, 1), field)?.value(0)));
    };
    let mut entries = Vec::new();
    for (key, part) in object.fields().iter().zip(object.columns()) {
        entries.extend(inner(part, row)?.map(|value| (Value::from(key.name().as_str()), value)));
    }
    if let Some(Value::Map(others)) = encoded {
        entries.extend(others.iter().map(|(key, value)| (key.clone(), value.clone())));
    }
    Ok(Some(Value::map(entries)))
}

fn bytes<'a>(group: &'a StructArray, name: &str, row: usize) -> Option<&'a [u8]> {
    let cells = group.column_by_name(name).filter(|cells| cells.is_valid(row))?;
    let plain = cells.as_binary_opt::<i32>().map(|cells| cells.value(row));
    let large = || Some(cells.as_binary_opt::<i64>()?.value(row));
    plain.or_else(large).or_else(|| Some(cells.as_binary_view_opt()?.value(row)))
}

fn keys(mut bytes: Bytes<'_>) -> Result<Vec<&str>> {
    let width = (bytes.unsigned(1)? >> 6) + 1;
    let count = bytes.unsigned(width)?;
    let offsets = bytes.numbers(count + 1, width)?;
    let key = |ends: &[usize]| str::from_utf8(bytes.0.get(ends[0]..ends[1])?).ok();
    offsets.windows(2).map(|ends| key(ends).ok_or_else(damaged)).collect()
}

struct Decoder<'a> {
    keys: &'a [&'a str],
    /// Each value has a byte of its own. Offsets that overlap could make far more.
    values_left: usize,
}

impl Decoder<'_> {
    fn value(&mut self, mut bytes: Bytes, depth: usize) -> Result<Value> {
        const PRIMITIVE: usize = 0;
        const SHORT_TEXT: usize = 1;
        const OBJECT: usize = 2;
        if depth > MOST_DEPTH {
            return Err(Error::new(format!("a variant has more levels than the limit of {MOST_DEPTH}")));
        }
        self.values_left = self.values_left.checked_sub(1).ok_or_else(damaged)?;
        let first = bytes.unsigned(1)?;
        let header = first >> 2;
        let offset_width = (header & 0b11) + 1;
        let count_width = |large_bit: usize| if header & large_bit == 0 { 1 } else { 4 };
        match first & 0b11 {
            PRIMITIVE => primitive(header, bytes),
            SHORT_TEXT => Ok(from_arrow::text_or_hexadecimal(bytes.take(header)?)),
            OBJECT => {
                let count = bytes.unsigned(count_width(0b1_0000))?;
                let ids = bytes.numbers(count, ((header >> 2) & 0b11) + 1)?;
                let keys: Option<Vec<Value>> = ids.iter().map(|id| Some(Value::from(*self.keys.get(*id)?))).collect();
                let values = self.items(bytes, count, offset_width, depth)?;
                Ok(Value::map(keys.ok_or_else(damaged)?.into_iter().zip(values)))
            }
            _ => {
                let count = bytes.unsigned(count_width(0b100))?;
                self.items(bytes, count, offset_width, depth).map(Value::list)
            }
        }
    }

    fn items(&mut self, mut bytes: Bytes, count: usize, offset_width: usize, depth: usize) -> Result<Vec<Value>> {
        let offsets = bytes.numbers(count + 1, offset_width)?;
        let item = |offset: &usize| self.value(Bytes(bytes.0.get(*offset..).ok_or_else(damaged)?), depth + 1);
        offsets[..count].iter().map(item).collect()
    }
}

/// By the number that the format gives to its type.
fn primitive(kind: usize, mut bytes: Bytes) -> Result<Value> {
    Ok(match kind {
        0 => Value::Null,
        1 => Value::Bool(true),
        2 => Value::Bool(false),
        3 => Value::Int(i8::from_le_bytes(bytes.array()?).into()),
        4 => Value::Int(i16::from_le_bytes(bytes.array()?).into()),
        5 => Value::Int(i32::from_le_bytes(bytes.array()?).into()),
        6 => Value::Int(i64::from_le_bytes(bytes.array()?)),
        7 => Value::Float(f64::from_le_bytes(bytes.array()?)),
        8 => bytes.decimal(4)?,
        9 => bytes.decimal(8)?,
        10 => bytes.decimal(16)?,
        11 => times::date(i32::from_le_bytes(bytes.array()?))?,
        12 | 13 => times::timestamp(i64::from_le_bytes(bytes.array()?), TimeUnit::Microsecond, None)?,
        14 => from_arrow::widened(f32::from_le_bytes(bytes.array()?)),
        15 | 16 => {
            let length = bytes.unsigned(4)?;
            from_arrow::text_or_hexadecimal(bytes.take(length)?)
        }
        17 => times::time(i64::from_le_bytes(bytes.array()?), TimeUnit::Microsecond),
        18 | 19 => times::timestamp(i64::from_le_bytes(bytes.array()?), TimeUnit::Nanosecond, None)?,
        20 => from_arrow::uuid(bytes.take(16)?),
        _ => return Err(Error::new(format!("a variant holds the unknown type {kind}"))),
    })
}

/// What is left to read. Numbers have their lowest byte first.
struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(damaged)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N)?.try_into().map_err(|_| damaged())
    }

    fn unsigned(&mut self, width: usize) -> Result<usize> {
        Ok(self.take(width)?.iter().rev().fold(0, |number, byte| number << 8 | usize::from(*byte)))
    }

    fn numbers(&mut self, count: usize, width: usize) -> Result<Vec<usize>> {
        (0..count).map(|_| self.unsigned(width)).collect()
    }

    fn decimal(&mut self, width: usize) -> Result<Value> {
        let [scale] = self.array()?;
        Ok(BigDecimal::new(BigInt::from_signed_bytes_le(self.take(width)?), scale.into()).into())
    }
}

fn damaged() -> Error {
    Error::new("a variant is damaged")
}
