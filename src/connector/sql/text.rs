//! Typed values as the text that a database reads and writes.

use std::fmt::Write;

use bigdecimal::BigDecimal;
use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::kind::Kind;
use crate::error::{Error, Result};
use crate::table::{Cell, Value};

/// What our types cannot hold, such as the date `infinity`, stays text.
pub fn parse(kind: &Kind, text: &str) -> Value {
    let value = match kind {
        Kind::Bool => matches!(text, "t" | "f").then(|| Value::Bool(text == "t")),
        Kind::Int | Kind::LargeInt => text.parse().ok().map(Value::Int),
        Kind::Float => text.parse().ok().map(Value::Float),
        Kind::Decimal => text.parse::<BigDecimal>().ok().map(Value::from),
        Kind::Date if text.len() == 10 => text.parse().ok().map(Value::Date),
        // UTC is the only offset that may be dropped.
        Kind::DateTime => Some(text.strip_suffix("+00").unwrap_or(text))
            .filter(|local| !local.get(10..).is_some_and(|time| time.contains(['+', '-'])))
            .and_then(|local| local.parse().ok())
            .map(Value::DateTime),
        Kind::Instant => in_utc(text).map(Value::DateTime),
        Kind::Time if !text.contains(['+', '-']) => text.parse().ok().map(Value::Time),
        Kind::Array(item) => parse_array(item, &mut &*text),
        Kind::Json => parse_json(text),
        _ => None,
    };
    value.unwrap_or_else(|| text.into())
}

fn in_utc(text: &str) -> Option<jiff::civil::DateTime> {
    let pieces = jiff::fmt::temporal::Pieces::parse(text).ok()?;
    let offset = jiff::SignedDuration::from_secs(pieces.to_numeric_offset()?.seconds().into());
    pieces.date().to_datetime(pieces.time()?).checked_sub(offset).ok()
}

/// `{1,NULL,"a \"b\""}`, to any depth. Consumes it from the start of `rest`.
fn parse_array(kind: &Kind, rest: &mut &str) -> Option<Value> {
    *rest = rest.strip_prefix('{')?;
    let mut items = Vec::new();
    while !rest.starts_with('}') {
        let item = if rest.starts_with('{') {
            parse_array(kind, rest)?
        } else if let Some(quoted) = rest.strip_prefix('"') {
            let (mut letters, mut text) = (quoted.chars(), String::new());
            while let Some(letter) = letters.next().filter(|letter| *letter != '"') {
                text.push(if letter == '\\' { letters.next()? } else { letter });
            }
            *rest = letters.as_str();
            parse(kind, &text)
        } else {
            let (text, after) = rest.split_at(rest.find([',', '}'])?);
            *rest = after;
            if text == "NULL" { Value::Null } else { parse(kind, text) }
        };
        items.push(item);
        *rest = rest.strip_prefix(',').unwrap_or(rest);
    }
    *rest = &rest[1..];
    Some(items.into())
}

fn parse_json(text: &str) -> Option<Value> {
    let value = serde_json::from_str(text).ok()?;
    let may_be_rounded = text.split(|letter| !matches!(letter, '0'..='9' | '.')).any(|digits| digits.len() > 15);
    if may_be_rounded { exact_json(text) } else { Some(value) }
}

/// Slower, but a number that a float would round becomes a decimal.
fn exact_json(text: &str) -> Option<Value> {
    match text.trim_start().as_bytes().first()? {
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
            items.iter().map(|item| exact_json(item.get())).collect::<Option<Vec<_>>>().map(Value::from)
        }
        b'{' => {
            let entries: IndexMap<String, &RawValue> = serde_json::from_str(text).ok()?;
            let entries = entries.into_iter().map(|(key, value)| Some((key.into(), exact_json(value.get())?)));
            entries.collect::<Option<Vec<_>>>().map(Value::map)
        }
        _ => match (serde_json::from_str(text).ok()?, text.trim().parse::<BigDecimal>()) {
            (float @ Value::Float(_), Ok(exact)) if float.to_string().parse().ok().as_ref() != Some(&exact) => {
                Some(exact.into())
            }
            (value, _) => Some(value),
        },
    }
}

/// Appends a cell as a column of `kind` wants it. False if it is null there, as is empty text among numbers.
pub fn print(kind: &Kind, cell: Cell, out: &mut String) -> Result<bool> {
    match (kind, cell) {
        (_, Cell::Null) => return Ok(false),
        (Kind::Text | Kind::Null, Cell::Text(text)) => out.push_str(text),
        (Kind::Json, Cell::Text(text)) if text.starts_with(['{', '[']) && is_json(text) => out.push_str(text),
        (Kind::Json, cell) => print_json(&cell.to_value(), out),
        (_, Cell::Text("")) => return Ok(false),
        (Kind::Date | Kind::DateTime | Kind::Instant, Cell::Text(text)) if !is_unambiguous_date(text) => {
            return Err(Error::new("a date column needs the year first, or the database would guess day and month")
                .hint("add a `parsedate` step with the `format` of these dates"));
        }
        (_, Cell::Text(text)) => out.push_str(text),
        (Kind::Array(item), Cell::Other(Value::List(items) | Value::Tuple(items))) => print_array(item, items, out)?,
        (Kind::Int | Kind::LargeInt, Cell::Other(Value::Float(number))) if number.fract() == 0.0 => {
            let _ = write!(out, "{number:.0}");
        }
        (Kind::Instant, Cell::Other(Value::DateTime(moment))) => {
            let _ = write!(out, "{moment}+00");
        }
        (_, Cell::Other(Value::Int(number))) => out.push_str(itoa::Buffer::new().format(*number)),
        (_, Cell::Other(value)) => {
            let _ = write!(out, "{value}");
        }
    }
    Ok(true)
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<&RawValue>(text).is_ok()
}

fn is_unambiguous_date(text: &str) -> bool {
    let text = text.trim();
    let year_first = text.bytes().take_while(u8::is_ascii_digit).count();
    year_first == 4 || year_first == 8 || text.ends_with("infinity")
}

fn print_array(kind: &Kind, items: &[Value], out: &mut String) -> Result<()> {
    out.push('{');
    for (at, item) in items.iter().enumerate() {
        out.push_str(if at > 0 { "," } else { "" });
        let mut text = String::new();
        match item.items() {
            Some(inner) if *kind != Kind::Json => print_array(kind, inner, out)?,
            _ if print(kind, item.into(), &mut text)? => {
                out.extend(["\"", &text.replace('\\', "\\\\").replace('"', "\\\""), "\""]);
            }
            _ => out.push_str("NULL"),
        }
    }
    out.push('}');
    Ok(())
}

/// As `Value` serialises itself, except that a decimal is a number.
fn print_json(value: &Value, out: &mut String) {
    match value {
        Value::Decimal(_) => out.push_str(&value.to_string()),
        Value::List(items) | Value::Tuple(items) => {
            out.push('[');
            for (at, item) in items.iter().enumerate() {
                out.push_str(if at > 0 { "," } else { "" });
                print_json(item, out);
            }
            out.push(']');
        }
        Value::Map(entries) => {
            out.push('{');
            for (at, (key, item)) in entries.iter().enumerate() {
                out.push_str(if at > 0 { "," } else { "" });
                print_json(&key.to_string().into(), out);
                out.push(':');
                print_json(item, out);
            }
            out.push('}');
        }
        scalar => out.push_str(&serde_json::to_string(scalar).unwrap_or_default()),
    }
}
