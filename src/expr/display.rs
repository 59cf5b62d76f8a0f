//! Python's `str` and `repr`.

use std::fmt::Write;

use super::arithmetic::{DAY, SECOND};
use super::exception::Raised;
use super::machine::Machine;
use super::object::{Object, Outcome};
use crate::table::{Value, write_float, write_quoted};

impl<'a> Machine<'a> {
    #[inline]
    pub fn to_str(&self, object: Object<'a>) -> Raised<&'a str> {
        if let Object::Str(text) = object { Ok(text) } else { self.build(|out| self.write_str(out, object))?.str() }
    }

    pub fn repr(&self, object: Object<'a>) -> Outcome<'a> {
        self.build(|out| self.write_repr(out, object))
    }

    /// A short `repr`, for a message.
    pub fn shown(&self, object: Object<'a>) -> String {
        abridged(self.repr(object).and_then(Object::str).unwrap_or(object.type_name()))
    }

    /// The `!s`, `!r` and `!a` of a format field.
    pub fn convert(&self, object: Object<'a>, conversion: Option<char>) -> Outcome<'a> {
        match conversion {
            None => Ok(object),
            Some('s') => self.to_str(object).map(Object::Str),
            Some('a') => {
                let text = self.repr(object)?.str()?;
                self.text(|out| text.chars().for_each(|letter| write_escaped(out, letter)))
            }
            Some(_) => self.repr(object),
        }
    }

    #[inline]
    pub fn join(&self, separator: &str, parts: &[Object<'a>]) -> Outcome<'a> {
        if let [only @ Object::Str(_)] = parts {
            return Ok(*only);
        }
        self.build(|out| {
            for (at, part) in parts.iter().enumerate() {
                out.push_str(if at > 0 { separator } else { "" });
                out.push_str(part.str()?);
                self.expect(out.len())?;
            }
            Ok(())
        })
    }

    fn write_str(&self, out: &mut String, object: Object<'a>) -> Raised<()> {
        let _ = match object {
            Object::Decimal(digits) => out.write_str(digits),
            Object::Date(date) => write!(out, "{date}"),
            Object::Time(time) => write!(out, "{}", Value::Time(time)),
            Object::DateTime(moment) => write!(out, "{} {}", moment.date(), Value::Time(moment.time())),
            Object::Delta(length) => write_delta(out, length),
            other => return self.write_repr(out, other),
        };
        Ok(())
    }

    fn write_repr(&self, out: &mut String, object: Object<'a>) -> Raised<()> {
        self.expect(out.len())?;
        let _ = match object {
            Object::Str(text) => write_quoted(out, text),
            Object::Int(number) => out.write_str(itoa::Buffer::new().format(number)),
            Object::Float(number) => write_float(out, number),
            Object::Bytes(bytes) => write_bytes(out, bytes),
            Object::Delta(length) => {
                let parts = ["days", "seconds", "microseconds"].into_iter().zip(delta_parts(length));
                let parts: Vec<String> =
                    parts.filter(|it| it.1 != 0).map(|(unit, it)| format!("{unit}={it}")).collect();
                write!(out, "datetime.timedelta({})", if length == 0 { "0".to_owned() } else { parts.join(", ") })
            }
            Object::List(list) => return self.write_items(out, "[", list.items(), &[], "]"),
            Object::Tuple(items) => {
                return self.write_items(out, "(", items, &[], if items.len() == 1 { ",)" } else { ")" });
            }
            Object::Set(set) if set.len() == 0 => out.write_str("set()"),
            Object::Set(set) => return self.write_items(out, "{", set.keys(), &[], "}"),
            Object::Dict(dict) | Object::Row(dict) => {
                return self.write_items(out, "{", dict.keys(), dict.values(), "}");
            }
            Object::Function(callable) => write!(out, "<class '{}'>", callable.name),
            Object::Regex(_) | Object::Match(_) | Object::Digest(_) | Object::Lambda(_) => {
                write!(out, "<{}>", object.type_name())
            }
            other => out.write_str(&self.export(other)?.repr()),
        };
        Ok(())
    }

    fn write_items(
        &self,
        out: &mut String,
        open: &str,
        items: &[Object<'a>],
        values: &[Object<'a>],
        close: &str,
    ) -> Raised<()> {
        out.push_str(open);
        for (at, item) in items.iter().enumerate() {
            out.push_str(if at > 0 { ", " } else { "" });
            self.nested(1, || self.write_repr(out, *item))?;
            if let Some(value) = values.get(at) {
                out.push_str(": ");
                self.nested(1, || self.write_repr(out, *value))?;
            }
        }
        out.push_str(close);
        Ok(())
    }
}

pub fn abridged(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Days, seconds and microseconds. Only the days may be negative.
pub fn delta_parts(length: i64) -> [i64; 3] {
    [length.div_euclid(DAY), length.rem_euclid(DAY) / SECOND, length.rem_euclid(SECOND)]
}

fn write_delta(out: &mut String, length: i64) -> std::fmt::Result {
    let [days, seconds, microseconds] = delta_parts(length);
    if days != 0 {
        write!(out, "{days} day{}, ", if days.abs() == 1 { "" } else { "s" })?;
    }
    write!(out, "{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
    if microseconds == 0 { Ok(()) } else { write!(out, ".{microseconds:06}") }
}

fn write_bytes(out: &mut String, bytes: &[u8]) -> std::fmt::Result {
    let mut quoted = String::from("b");
    write_quoted(&mut quoted, &bytes.iter().copied().map(char::from).collect::<String>())?;
    quoted.chars().for_each(|letter| write_escaped(out, letter));
    Ok(())
}

fn write_escaped(out: &mut String, letter: char) {
    let _ = match letter as u32 {
        ..0x80 => out.write_char(letter),
        code @ ..0x100 => write!(out, "\\x{code:02x}"),
        code @ ..0x1_0000 => write!(out, "\\u{code:04x}"),
        code => write!(out, "\\U{code:08x}"),
    };
}
