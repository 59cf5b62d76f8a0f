//! Python's three ways to format: `format` and f-strings, `str.format`, and `%`.

use super::exception::{Exception, Kind, Raised};
use super::library::dates::strftime;
use super::machine::Machine;
use super::object::{Object, Outcome};
use super::subscript::characters;

/// `[[fill]align][sign][#][0][width][,][.precision][type]`
#[derive(Default)]
struct Specification {
    fill: Option<char>,
    align: Option<char>,
    sign: Option<char>,
    alternate: bool,
    zero: bool,
    width: usize,
    grouping: Option<char>,
    precision: Option<usize>,
    kind: Option<char>,
    /// The least digits of an integer, as in `%.3d`.
    digits: usize,
}

fn take(text: &mut &str, choices: &str) -> Option<char> {
    let letter = text.chars().next().filter(|letter| choices.contains(*letter))?;
    *text = &text[1..];
    Some(letter)
}

fn take_number(text: &mut &str) -> Raised<Option<usize>> {
    let digits;
    (digits, *text) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    match digits.parse() {
        _ if digits.is_empty() => Ok(None),
        Ok(number @ ..=10_000) => Ok(Some(number)),
        _ => Kind::ValueError.raise("a width or a precision may be 10,000 at most"),
    }
}

fn invalid(template: &str) -> Box<Exception> {
    Kind::ValueError.of(format!("invalid format `{}`", super::display::abridged(template)))
}

impl Specification {
    fn parse(written: &str) -> Raised<Specification> {
        let mut letters = written.chars();
        let fill = letters.next().filter(|_| letters.as_str().starts_with(['<', '>', '^', '=']));
        let text = &mut if fill.is_some() { letters.as_str() } else { written };
        let specification = Specification {
            fill,
            align: take(text, "<>^="),
            sign: take(text, "+- "),
            alternate: take(text, "#").is_some(),
            zero: take(text, "0").is_some(),
            width: take_number(text)?.unwrap_or(0),
            grouping: take(text, ",_"),
            precision: take(text, ".").map(|_| take_number(text)?.ok_or_else(|| invalid(written))).transpose()?,
            kind: take(text, "sdnbcoxXeEfFgG%"),
            digits: 0,
        };
        if text.is_empty() { Ok(specification) } else { Err(invalid(written)) }
    }

    fn write<'a>(&self, machine: &Machine<'a>, value: Object<'a>, out: &mut String) -> Raised<()> {
        let unfit = || Kind::ValueError.of(format!("this format does not apply to {}", value.type_name()));
        match (value, self.kind) {
            (Object::Str(text), None | Some('s'))
                if self.sign.or(self.grouping).is_none() && !self.alternate && self.align != Some('=') =>
            {
                self.pad("", characters(text, 0, self.precision.unwrap_or(usize::MAX)), '<', out);
            }
            (Object::Int(_) | Object::Bool(_), None | Some('d' | 'n' | 'b' | 'c' | 'o' | 'x' | 'X')) => {
                let (number, size) = (value.int()?, value.int()?.unsigned_abs());
                let (prefix, digits) = match self.kind {
                    _ if self.precision.is_some() => return Err(unfit()),
                    Some('b' | 'c' | 'o' | 'x' | 'X') if self.grouping == Some(',') => return Err(unfit()),
                    Some('b') => ("0b", format!("{size:b}")),
                    Some('o') => ("0o", format!("{size:o}")),
                    Some('x') => ("0x", format!("{size:x}")),
                    Some('X') => ("0X", format!("{size:X}")),
                    Some('c') => {
                        ("", u32::try_from(number).ok().and_then(char::from_u32).ok_or_else(unfit)?.to_string())
                    }
                    _ => ("", format!("{size:00$}", self.digits)),
                };
                self.number(number < 0, prefix, &digits, out);
            }
            (Object::Decimal(_), Some('f' | 'F')) if self.precision.is_some() => {
                let digits = machine.round(value, Object::from(self.precision))?;
                let digits = machine.to_str(digits)?;
                self.number(digits.starts_with('-'), "", digits.trim_start_matches('-'), out);
            }
            (
                Object::Int(_) | Object::Bool(_) | Object::Float(_) | Object::Decimal(_),
                None | Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | 'n' | '%'),
            ) => {
                let number = value.float()?;
                self.number(number.is_sign_negative() && !number.is_nan(), "", &self.float(number.abs()), out);
            }
            (Object::Str(_) | Object::Int(_) | Object::Bool(_) | Object::Float(_), _) => return Err(unfit()),
            _ => return Err(value.is_not("text, a number or a date to format")),
        }
        machine.expect(out.len())
    }

    fn float(&self, number: f64) -> String {
        let precision = self.precision.unwrap_or(6);
        let scientific = |precision: usize| {
            let text = format!("{number:.precision$e}");
            let (digits, exponent) = text.split_once('e').unwrap_or_default();
            (digits.to_owned(), exponent.parse::<i64>().unwrap_or_default())
        };
        let trimmed = |digits: String| match digits.contains('.') && !self.alternate {
            true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
            false => digits,
        };
        let text = match self.kind.map(|kind| kind.to_ascii_lowercase()) {
            Some('%') => format!("{:.precision$}%", number * 100.0).to_lowercase(),
            _ if !number.is_finite() => number.to_string().to_lowercase(),
            None if self.precision.is_none() => crate::table::Value::Float(number).repr(),
            Some('f') => format!("{number:.precision$}"),
            Some('e') => {
                let (digits, exponent) = scientific(precision);
                format!("{digits}e{exponent:+03}")
            }
            kind => {
                let significant = precision.max(1) as i64;
                let (digits, exponent) = scientific(significant as usize - 1);
                if (-4..significant - i64::from(kind.is_none())).contains(&exponent) {
                    let digits = trimmed(format!("{number:.*}", (significant - 1 - exponent) as usize));
                    if kind.is_none() && !digits.contains('.') { digits + ".0" } else { digits }
                } else {
                    format!("{}e{exponent:+03}", trimmed(digits))
                }
            }
        };
        if self.kind.is_some_and(char::is_uppercase) { text.to_uppercase() } else { text }
    }

    fn number(&self, negative: bool, prefix: &str, digits: &str, out: &mut String) {
        let sign = if negative { Some('-') } else { self.sign.filter(|sign| *sign != '-') };
        let lead: String = sign.into_iter().chain(prefix.chars().filter(|_| self.alternate)).collect();
        let align = if self.zero { '=' } else { '>' };
        let Some(mark) = self.grouping else { return self.pad(&lead, digits, align, out) };
        let (radix, group) = if prefix.is_empty() { (10, 3) } else { (16, 4) };
        let (whole, rest) = digits.split_at(digits.chars().take_while(|digit| digit.is_digit(radix)).count());
        // Zeros that fill the width are grouped too.
        let filled = self.filler() == '0' && self.align.unwrap_or(align) == '=' && !whole.is_empty();
        let width = if filled { self.width.saturating_sub(lead.len() + rest.len()) } else { 0 };
        let mut grouped = Vec::new();
        for (count, digit) in whole.chars().rev().chain(std::iter::repeat('0')).enumerate() {
            if count >= whole.len() && grouped.len() >= width {
                break;
            }
            grouped.extend((count > 0 && count % group == 0).then_some(mark).into_iter().chain([digit]));
        }
        self.pad(&lead, &(grouped.iter().rev().collect::<String>() + rest), align, out);
    }

    fn filler(&self) -> char {
        self.fill.unwrap_or(if self.zero { '0' } else { ' ' })
    }

    fn pad(&self, lead: &str, text: &str, usual: char, out: &mut String) {
        let room = self.width.saturating_sub(lead.len() + text.chars().count());
        let (before, between) = match self.align.unwrap_or(usual) {
            '<' => (0, 0),
            '^' => (room / 2, 0),
            '=' => (0, room),
            _ => (room, 0),
        };
        for (count, part) in [(before, lead), (between, text), (room - before - between, "")] {
            out.extend(std::iter::repeat_n(self.filler(), count));
            out.push_str(part);
        }
    }
}

impl<'a> Machine<'a> {
    pub fn format(&self, value: Object<'a>, specification: &str) -> Outcome<'a> {
        match value {
            _ if specification.is_empty() => self.to_str(value).map(Object::Str),
            Object::Date(_) | Object::DateTime(_) | Object::Time(_) => strftime(self, value, specification),
            _ => self.build(|out| Specification::parse(specification)?.write(self, value, out)),
        }
    }

    /// `str.format`. `next` counts the fields that have no name.
    pub fn fill(&self, template: &'a str, values: &[Object<'a>], named: Object<'a>, next: &mut usize) -> Outcome<'a> {
        let (mut parts, mut rest) = (super::collections::Items::default(), template);
        while let Some(at) = rest.find(['{', '}']) {
            let (brace, after) = (&rest[at..=at], &rest[at + 1..]);
            parts.push(self, &rest[..at])?;
            if let Some(after) = after.strip_prefix(brace) {
                parts.push(self, brace)?;
                rest = after;
                continue;
            }
            let mut depth = 1;
            let end = after.find(|letter| {
                depth += i32::from(letter == '{') - i32::from(letter == '}');
                depth == 0
            });
            let end = end.filter(|_| brace == "{").ok_or_else(|| invalid(template))?;
            let (field, specification) = after[..end].split_once(':').unwrap_or((&after[..end], ""));
            let (field, conversion) = field.split_once('!').map_or((field, None), |(it, how)| (it, how.chars().next()));
            let value = self.convert(self.argument(field, values, named, next)?, conversion)?;
            let specification = self.nested(1, || self.fill(specification, values, named, next))?;
            parts.push(self, self.format(value, specification.str()?)?)?;
            rest = &after[end + 1..];
        }
        parts.push(self, rest)?;
        self.join("", parts.as_slice())
    }

    /// What `name`, `0`, `0[1]` or `0.year` stands for.
    fn argument(&self, field: &'a str, values: &[Object<'a>], named: Object<'a>, next: &mut usize) -> Outcome<'a> {
        let key = |text: &'a str| text.parse().map_or(Object::Str(text), Object::Int);
        let mut steps = field.split(['[', '.']);
        let mut value = match key(steps.next().unwrap_or_default()) {
            Object::Str("") => {
                *next += 1;
                values[super::subscript::place(Object::from(*next - 1), values.len())?]
            }
            index @ Object::Int(_) => values[super::subscript::place(index, values.len())?],
            name => self.index(named, name)?,
        };
        for step in steps {
            value = match step.strip_suffix(']') {
                Some(index) => self.index(value, key(index))?,
                None => {
                    let mut attributes = super::function::Callable::members(step);
                    let attribute = attributes.find(|it| it.is_attribute && it.owner == value.family());
                    (attribute.ok_or_else(|| value.lacks(step))?.body)(self, &[value])?
                }
            };
        }
        Ok(value)
    }

    pub fn percent_format(&self, template: &'a str, argument: Object<'a>) -> Outcome<'a> {
        let alone = [argument];
        let mut values = if let Object::Tuple(values) = argument { values.iter() } else { alone.iter() };
        let text = self.build(|out| {
            let mut rest = template;
            while let Some((before, after)) = rest.split_once('%') {
                out.push_str(before);
                rest = after;
                if take(&mut rest, "%").is_some() {
                    out.push('%');
                } else if let Some((name, after)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
                    rest = after;
                    self.percent_field(&mut rest, self.index(argument, name.into())?, out)?;
                } else {
                    let value = values.next().ok_or_else(|| Kind::TypeError.of("too few values for the format"))?;
                    self.percent_field(&mut rest, *value, out)?;
                }
            }
            out.push_str(rest);
            Ok(())
        })?;
        match argument {
            Object::Dict(_) | Object::Row(_) | Object::List(_) => Ok(text),
            _ if values.next().is_some() => Kind::TypeError.raise("too many values for the format"),
            _ => Ok(text),
        }
    }

    fn percent_field(&self, rest: &mut &str, value: Object<'a>, out: &mut String) -> Raised<()> {
        let (written, mut it) = (*rest, Specification::default());
        while let Some(flag) = take(rest, "-+ #0") {
            match flag {
                '-' => it.align = Some('<'),
                '#' => it.alternate = true,
                '0' => it.zero = true,
                sign => it.sign = it.sign.max(Some(sign)),
            }
        }
        it.zero &= it.align.is_none();
        it.width = take_number(rest)?.unwrap_or(0);
        it.precision = take(rest, ".").map(|_| take_number(rest)).transpose()?.map(Option::unwrap_or_default);
        it.kind = take(rest, "srdiuoxXceEfFgG");
        let value = match it.kind.ok_or_else(|| invalid(&format!("%{written}")))? {
            conversion @ ('s' | 'r') => {
                it = Specification {
                    align: it.align.or(Some('>')),
                    width: it.width,
                    precision: it.precision,
                    ..Default::default()
                };
                self.convert(value, Some(conversion))?
            }
            'd' | 'i' | 'u' => {
                value.float()?;
                let number = self.to_int(value)?;
                it.digits = it.precision.take().unwrap_or(0);
                it.kind = None;
                Object::Int(number)
            }
            _ => value.float().map(|_| value)?,
        };
        it.write(self, value, out)
    }
}
