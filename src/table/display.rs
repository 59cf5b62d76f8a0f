//! Values as text, spelt as Python spells them, because recipes written for matchID rely on it.

use std::fmt::{self, Write};

use jiff::civil::Time;

use super::Value;

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            _ if self.is_missing() => Ok(()),
            Value::Text(text) => out.write_str(text),
            Value::Decimal(number) => number.write_plain_string(out),
            Value::Date(date) => write!(out, "{date}"),
            Value::DateTime(moment) if moment.time() == Time::midnight() => write!(out, "{}", moment.date()),
            Value::DateTime(moment) => write!(out, "{} {}", moment.date(), Value::Time(moment.time())),
            Value::Time(time) if time.subsec_nanosecond() == 0 => write!(out, "{time}"),
            Value::Time(time) if time.nanosecond() == 0 => write!(out, "{time:.6}"),
            Value::Time(time) => write!(out, "{time:.9}"),
            other => other.write_repr(out),
        }
    }
}

impl Value {
    /// Python's `repr`.
    pub fn repr(&self) -> String {
        let mut text = String::new();
        let _ = self.write_repr(&mut text);
        text
    }

    fn write_repr(&self, out: &mut dyn Write) -> fmt::Result {
        let sequence = |out: &mut dyn Write, open, items: &[Value], close| {
            out.write_str(open)?;
            for (at, item) in items.iter().enumerate() {
                out.write_str(if at > 0 { ", " } else { "" })?;
                item.write_repr(out)?;
            }
            out.write_str(close)
        };
        match self {
            Value::Null => out.write_str("None"),
            Value::Bool(flag) => out.write_str(if *flag { "True" } else { "False" }),
            Value::Int(number) => out.write_str(itoa::Buffer::new().format(*number)),
            Value::Float(number) => write_float(out, *number),
            Value::Text(text) => write_quoted(out, text),
            Value::Decimal(_) => write!(out, "Decimal('{self}')"),
            Value::Date(date) => write!(out, "datetime.date({}, {}, {})", date.year(), date.month(), date.day()),
            Value::DateTime(moment) => {
                write!(out, "datetime.datetime({}, {}, {}, ", moment.year(), moment.month(), moment.day())?;
                write_time_arguments(out, moment.time())
            }
            Value::Time(time) => {
                out.write_str("datetime.time(")?;
                write_time_arguments(out, *time)
            }
            Value::List(items) => sequence(out, "[", items, "]"),
            Value::Tuple(items) => sequence(out, "(", items, if items.len() == 1 { ",)" } else { ")" }),
            Value::Map(entries) => {
                out.write_char('{')?;
                for (at, (key, value)) in entries.iter().enumerate() {
                    write!(out, "{}{}: {}", if at > 0 { ", " } else { "" }, key.repr(), value.repr())?;
                }
                out.write_char('}')
            }
        }
    }
}

fn write_time_arguments(out: &mut dyn Write, time: Time) -> fmt::Result {
    write!(out, "{}, {}", time.hour(), time.minute())?;
    match (time.second(), time.subsec_nanosecond() / 1000) {
        (0, 0) => out.write_char(')'),
        (second, 0) => write!(out, ", {second})"),
        (second, micro) => write!(out, ", {second}, {micro})"),
    }
}

/// The shortest digits that read back the same: `3.0`, `3e-05`, `1e+16`.
#[doc(hidden)]
pub fn write_float(out: &mut dyn Write, number: f64) -> fmt::Result {
    if number.is_nan() {
        out.write_str("nan")
    } else if number.is_infinite() || number == 0.0 || (1e-4..1e16).contains(&number.abs()) {
        out.write_str(ryu::Buffer::new().format(number))
    } else {
        let scientific = format!("{number:e}");
        let (digits, exponent) = scientific.split_once('e').ok_or(fmt::Error)?;
        write!(out, "{digits}e{:+03}", exponent.parse::<i32>().map_err(|_| fmt::Error)?)
    }
}

/// Text between quotes, as Python's `repr` writes it.
#[doc(hidden)]
pub fn write_quoted(out: &mut dyn Write, text: &str) -> fmt::Result {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    out.write_char(quote)?;
    for letter in text.chars() {
        let invisible = letter.is_control()
            || (letter.is_whitespace() && letter != ' ')
            || matches!(letter, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{feff}');
        match letter {
            '\n' | '\r' | '\t' | '\\' => write!(out, "{}", letter.escape_default())?,
            _ if letter == quote => write!(out, "\\{quote}")?,
            ..='\u{ff}' if invisible => write!(out, "\\x{:02x}", letter as u32)?,
            _ if invisible => write!(out, "\\u{:04x}", letter as u32)?,
            _ => out.write_char(letter)?,
        }
    }
    out.write_char(quote)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_read_as_python_prints_them() {
        let floats = [3.0, 3e-5, 1e16, 0.0001, -1.5e300, 123456789012345.6];
        let floats = floats.map(|number| Value::Float(number).to_string());
        assert_eq!(floats, ["3.0", "3e-05", "1e+16", "0.0001", "-1.5e+300", "123456789012345.6"]);
        let list = Value::list(["a".into(), "d'b".into(), Value::Null, Value::Tuple([true.into()].into())]);
        assert_eq!(list.to_string(), r#"['a', "d'b", None, (True,)]"#);
        assert_eq!(Value::Float(f64::NAN).to_string(), "");
    }
}
