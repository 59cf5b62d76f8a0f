use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;

use crate::expr::collections::Items;
use crate::expr::compare::find;
use crate::expr::exception::{Kind, Raised};
use crate::expr::function::{Function, declare};
use crate::expr::machine::Machine;
use crate::expr::object::{Object, Outcome};
use crate::expr::subscript::{characters, clamp};

pub const FUNCTIONS: &[Function] = &[
    declare("str.upper(self)", "In upper case.", &[("'été'.upper()", "'ÉTÉ'")], |m, a| {
        upper(m, a[0].str()?).map(Object::Str)
    }),
    declare("str.lower(self)", "In lower case.", &[("'ÉTÉ'.lower()", "'été'")], |m, a| {
        lower(m, a[0].str()?).map(Object::Str)
    }),
    declare("str.casefold(self)", "With no distinction of case.", &[("'Weiß'.casefold()", "'weiss'")], |m, a| {
        let folded = a[0].str()?.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
        m.text(|out| out.extend(folded))
    }),
    declare("str.title(self)", "Each word with a capital.", &[("'JEAN-luc'.title()", "'Jean-Luc'")], |m, a| {
        capitals(m, a[0].str()?, |previous| !previous.is_some_and(is_cased))
    }),
    declare("str.capitalize(self)", "With one capital.", &[("'LE MANS'.capitalize()", "'Le mans'")], |m, a| {
        capitals(m, a[0].str()?, |previous| previous.is_none())
    }),
    declare("str.swapcase(self)", "With each letter in the other case.", &[("'aB'.swapcase()", "'Ab'")], |m, a| {
        let letters = a[0].str()?.chars();
        m.text(|out| {
            letters.for_each(|it| {
                if it.is_uppercase() { out.extend(it.to_lowercase()) } else { out.extend(it.to_uppercase()) }
            })
        })
    }),
    declare(
        "str.strip(self, chars=None)",
        "Without outer spaces, or those characters.",
        &[("'-a-'.strip('-')", "'a'")],
        |_, a| Ok(a[0].str()?.trim_matches(among(a[1])?).into()),
    ),
    declare("str.lstrip(self, chars=None)", "Strips the start.", &[("'007'.lstrip('0')", "'7'")], |_, a| {
        Ok(a[0].str()?.trim_start_matches(among(a[1])?).into())
    }),
    declare("str.rstrip(self, chars=None)", "Strips the end.", &[("' a '.rstrip()", "' a'")], |_, a| {
        Ok(a[0].str()?.trim_end_matches(among(a[1])?).into())
    }),
    declare(
        "str.removeprefix(self, prefix)",
        "Without that start.",
        &[("'de Vos'.removeprefix('de ')", "'Vos'")],
        |_, a| Ok(a[0].str()?.strip_prefix(a[1].str()?).map_or(a[0], Object::Str)),
    ),
    declare(
        "str.removesuffix(self, suffix)",
        "Without that end.",
        &[("'a.csv'.removesuffix('.csv')", "'a'")],
        |_, a| Ok(a[0].str()?.strip_suffix(a[1].str()?).map_or(a[0], Object::Str)),
    ),
    declare(
        "str.split(self, sep=None, maxsplit=-1)",
        "The parts between separators, or the words.",
        &[("'a,,b'.split(',')", "['a', '', 'b']"), ("' a  b'.split()", "['a', 'b']")],
        split,
    ),
    declare(
        "str.rsplit(self, sep=None, maxsplit=-1)",
        "Splits from the end.",
        &[("'a b c'.rsplit(' ', 1)", "['a b', 'c']")],
        rsplit,
    ),
    declare("str.splitlines(self)", "The lines.", &[("'a\\r\\nb\\n'.splitlines()", "['a', 'b']")], |m, a| {
        let ends = ['\n', '\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}'];
        m.list_of(m.copy_str(&a[0].str()?.replace("\r\n", "\n"))?.split_terminator(ends))
    }),
    declare(
        "str.partition(self, sep)",
        "Before, the first `sep`, after.",
        &[("'a*b'.partition('*')", "('a', '*', 'b')")],
        |m, a| {
            let parts = a[0].str()?.split_once(separator(a[1])?);
            m.tuple(&parts.map_or([a[0], "".into(), "".into()], |(before, after)| [before.into(), a[1], after.into()]))
        },
    ),
    declare(
        "str.rpartition(self, sep)",
        "Before, the last `sep`, after.",
        &[("'a'.rpartition('*')", "('', '', 'a')")],
        |m, a| {
            let parts = a[0].str()?.rsplit_once(separator(a[1])?);
            m.tuple(&parts.map_or(["".into(), "".into(), a[0]], |(before, after)| [before.into(), a[1], after.into()]))
        },
    ),
    declare(
        "str.join(self, texts)",
        "The texts, with this one between.",
        &[("'-'.join(['a', 'b'])", "'a-b'")],
        |m, a| m.join(a[0].str()?, m.iterate(a[1])?),
    ),
    declare(
        "str.replace(self, old, new, count=-1)",
        "Replaces plain text.",
        &[("'a b'.replace(' ', '')", "'ab'")],
        replace,
    ),
    declare(
        "str.format(self, *values, **named)",
        "Fills the braces.",
        &[("'{:03d}-{x}'.format(7, x='a')", "'007-a'")],
        |m, a| m.fill(a[0].str()?, m.iterate(a[1])?, a[2], &mut 0),
    ),
    declare(
        "str.format_map(self, named)",
        "Fills the braces from a dict.",
        &[("'{x}'.format_map({'x': 1})", "'1'")],
        |m, a| m.fill(a[0].str()?, &[], a[1], &mut 0),
    ),
    declare(
        "str.startswith(self, prefix, start=None, end=None)",
        "Whether it starts so, or with one of a tuple.",
        &[("'2A004'.startswith(('2A', '2B'))", "True")],
        |_, a| has_affix(a, |text, prefix| text.starts_with(prefix)),
    ),
    declare(
        "str.endswith(self, suffix, start=None, end=None)",
        "Whether it ends so, or with one of a tuple.",
        &[("'19570101'.endswith('0101')", "True")],
        |_, a| has_affix(a, |text, suffix| text.ends_with(suffix)),
    ),
    declare(
        "str.find(self, sub, start=None, end=None)",
        "Its first place, or -1.",
        &[("'été'.find('t')", "1")],
        |_, a| Ok(locate(a, find)?.map_or(Object::Int(-1), Object::from)),
    ),
    declare(
        "str.rfind(self, sub, start=None, end=None)",
        "Its last place, or -1.",
        &[("'été'.rfind('é')", "2")],
        |_, a| Ok(locate(a, |text, part| text.rfind(part))?.map_or(Object::Int(-1), Object::from)),
    ),
    declare(
        "str.index(self, sub, start=None, end=None)",
        "As `find`, but fails.",
        &[("'ab'.index('b')", "1")],
        |_, a| locate(a, find)?.map(Object::from).ok_or_else(|| Kind::ValueError.of("the text is not found")),
    ),
    declare(
        "str.rindex(self, sub, start=None, end=None)",
        "As `rfind`, but fails.",
        &[("'bb'.rindex('b')", "1")],
        |_, a| {
            locate(a, |text, part| text.rfind(part))?
                .map(Object::from)
                .ok_or_else(|| Kind::ValueError.of("the text is not found"))
        },
    ),
    declare(
        "str.count(self, sub, start=None, end=None)",
        "How often it occurs.",
        &[("'aaa'.count('aa')", "1")],
        |_, a| {
            let part = a[1].str()?;
            Ok(window(a)?.map_or(0, |(_, text)| text.matches(part).count()).into())
        },
    ),
    declare("str.zfill(self, width)", "With leading zeros.", &[("'1200'.zfill(5)", "'01200'")], |m, a| {
        let (sign, digits) = a[0].str()?.split_at(usize::from(a[0].str()?.starts_with(['+', '-'])));
        let zeros = missing_width(m, a)?;
        m.text(|out| out.extend([sign].into_iter().chain(std::iter::repeat_n("0", zeros)).chain([digits])))
    }),
    declare("str.ljust(self, width, fill=' ')", "Padded at the end.", &[("'a'.ljust(2, '.')", "'a.'")], |m, a| {
        padded(m, a, |_, _| 0)
    }),
    declare("str.rjust(self, width, fill=' ')", "Padded at the start.", &[("'a'.rjust(2)", "' a'")], |m, a| {
        padded(m, a, |room, _| room)
    }),
    declare("str.center(self, width, fill=' ')", "Padded at both ends.", &[("'a'.center(3)", "' a '")], |m, a| {
        padded(m, a, |room, width| room / 2 + (room & width & 1))
    }),
    declare("str.isalpha(self)", "Letters only, and not empty.", &[("'Zoé'.isalpha()", "True")], |_, a| {
        only(a, char::is_alphabetic)
    }),
    declare("str.isalnum(self)", "Letters and digits only.", &[("'2A'.isalnum()", "True")], |_, a| {
        only(a, char::is_alphanumeric)
    }),
    declare("str.isdecimal(self)", "Digits only.", &[("'-1'.isdecimal()", "False")], |_, a| only(a, is_decimal)),
    declare("str.isdigit(self)", "Digits only, raised ones too.", &[("'01'.isdigit()", "True")], |_, a| {
        only(a, |letter| is_decimal(letter) || matches!(letter, '¹' | '²' | '³' | '⁰' | '⁴'..='⁹' | '₀'..='₉'))
    }),
    declare("str.isnumeric(self)", "Numerals only.", &[("'½'.isnumeric()", "True")], |_, a| only(a, char::is_numeric)),
    declare("str.isspace(self)", "Spaces only.", &[("''.isspace()", "False")], |_, a| only(a, is_space)),
    declare("str.isascii(self)", "ASCII only.", &[("'é'.isascii()", "False")], |_, a| {
        Ok(a[0].str()?.is_ascii().into())
    }),
    declare("str.isupper(self)", "Its letters are capitals.", &[("'2A'.isupper()", "True")], |_, a| {
        Ok((a[0].str()?.contains(char::is_uppercase) && !a[0].str()?.contains(char::is_lowercase)).into())
    }),
    declare("str.islower(self)", "Its letters are small.", &[("'2'.islower()", "False")], |_, a| {
        Ok((a[0].str()?.contains(char::is_lowercase) && !a[0].str()?.contains(char::is_uppercase)).into())
    }),
    declare("str.istitle(self)", "Each word has one capital.", &[("'Le Mans'.istitle()", "True")], |_, a| {
        let mut words = a[0].str()?.split(|letter| !is_cased(letter)).filter(|word| !word.is_empty()).peekable();
        let is_title = |word: &str| word.chars().enumerate().all(|(at, letter)| letter.is_uppercase() == (at == 0));
        Ok((words.peek().is_some() && words.all(is_title)).into())
    }),
    declare(
        "str.maketrans(old, new=..., delete='')",
        "A table for `translate`.",
        &[("str.maketrans('a', 'b')", "{97: 98}")],
        maketrans,
    ),
    declare(
        "str.translate(self, table)",
        "Replaces or deletes characters.",
        &[("'cœur!'.translate(str.maketrans({'œ': 'oe', '!': None}))", "'coeur'")],
        translate,
    ),
    declare(
        "unicodedata.normalize(form, text)",
        "In a Unicode form.",
        &[("len(unicodedata.normalize('NFD', 'é'))", "2")],
        |m, a| {
            let text = a[1].str()?;
            match a[0].str()? {
                "NFC" => m.text(|out| out.extend(text.nfc())),
                "NFD" => m.text(|out| out.extend(text.nfd())),
                "NFKC" => m.text(|out| out.extend(text.nfkc())),
                "NFKD" => m.text(|out| out.extend(text.nfkd())),
                _ => Kind::ValueError.raise("the form must be NFC, NFD, NFKC or NFKD"),
            }
        },
    ),
    declare(
        "unicodedata.combining(letter)",
        "Not 0 for an accent on its own.",
        &[("unicodedata.combining('a')", "0")],
        |_, a| Ok(i64::from(unicode_normalization::char::canonical_combining_class(letter(a[0])?)).into()),
    ),
];

pub fn letter(text: Object) -> Raised<char> {
    text.str()?.parse().map_err(|_| Kind::TypeError.of("expected one character"))
}

pub fn is_space(letter: char) -> bool {
    letter.is_whitespace() || ('\x1c'..='\x1f').contains(&letter)
}

fn is_cased(letter: char) -> bool {
    letter.is_lowercase() || letter.is_uppercase()
}

fn is_decimal(letter: char) -> bool {
    static DIGIT: LazyLock<Option<regex::Regex>> = LazyLock::new(|| regex::Regex::new(r"\d").ok());
    let is_foreign_digit = || DIGIT.as_ref().is_some_and(|digit| digit.is_match(letter.encode_utf8(&mut [0; 4])));
    letter.is_ascii_digit() || (letter.is_numeric() && is_foreign_digit())
}

#[inline]
fn only<'a>(a: &[Object<'a>], test: impl Fn(char) -> bool) -> Outcome<'a> {
    Ok((a[0].is_true() && a[0].str()?.chars().all(test)).into())
}

#[inline]
fn among<'a>(letters: Object<'a>) -> Raised<impl Fn(char) -> bool + 'a> {
    let letters = letters.given().map(Object::str).transpose()?;
    Ok(move |letter| letters.map_or(is_space(letter), |letters| letters.contains(letter)))
}

#[inline]
pub fn upper<'a>(m: &Machine<'a>, text: &str) -> Raised<&'a str> {
    recased(m, text, str::make_ascii_uppercase, str::to_uppercase)
}

#[inline]
pub fn lower<'a>(m: &Machine<'a>, text: &str) -> Raised<&'a str> {
    recased(m, text, str::make_ascii_lowercase, str::to_lowercase)
}

#[inline]
fn recased<'a>(m: &Machine<'a>, text: &str, ascii: impl Fn(&mut str), any: impl Fn(&str) -> String) -> Raised<&'a str> {
    if !text.is_ascii() {
        return Ok(m.copy_str(&any(text))?);
    }
    let copy = m.copy_str(text)?;
    ascii(copy);
    Ok(copy)
}

fn capitals<'a>(m: &Machine<'a>, text: &str, starts_word: impl Fn(Option<char>) -> bool) -> Outcome<'a> {
    m.text(|out| {
        let mut previous = None;
        for letter in text.chars() {
            if starts_word(previous.replace(letter)) {
                let mut upper = letter.to_uppercase();
                out.extend(upper.next());
                out.extend(upper.flat_map(char::to_lowercase));
            } else {
                out.extend(letter.to_lowercase());
            }
        }
    })
}

#[inline]
fn separator(text: Object<'_>) -> Raised<&str> {
    if text.str()?.is_empty() { Kind::ValueError.raise("the separator is empty") } else { text.str() }
}

fn split<'a>(m: &Machine<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    let (mut rest, most, mut parts) = (a[0].str()?, a[2].limit()?, Items::default());
    if a[1].is_none() {
        rest = rest.trim_start_matches(is_space);
        while let Some((word, after)) = rest.split_once(is_space).filter(|_| parts.as_slice().len() < most) {
            parts.push(m, word)?;
            rest = after.trim_start_matches(is_space);
        }
    } else {
        let separator = separator(a[1])?;
        while let Some(at) = find(rest, separator).filter(|_| parts.as_slice().len() < most) {
            parts.push(m, &rest[..at])?;
            rest = &rest[at + separator.len()..];
        }
    }
    if !(a[1].is_none() && rest.is_empty()) {
        parts.push(m, rest)?;
    }
    m.list(parts.finish())
}

fn rsplit<'a>(m: &Machine<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    let (mut rest, most, mut parts) = (a[0].str()?, a[2].limit()?, Items::default());
    if a[1].is_none() {
        rest = rest.trim_end_matches(is_space);
        while let Some((before, word)) = rest.rsplit_once(is_space).filter(|_| parts.as_slice().len() < most) {
            parts.push(m, word)?;
            rest = before.trim_end_matches(is_space);
        }
        [rest].into_iter().filter(|rest| !rest.is_empty()).try_for_each(|rest| parts.push(m, rest))?;
    } else {
        rest.rsplitn(most.saturating_add(1), separator(a[1])?).try_for_each(|part| parts.push(m, part))?;
    }
    let parts = parts.finish();
    parts.reverse();
    m.list(parts)
}

fn replace<'a>(m: &Machine<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    let (mut rest, old, new, most) = (a[0].str()?, a[1].str()?, a[2].str()?, a[3].limit()?);
    if old.is_empty() {
        m.expect(new.len().saturating_mul(rest.len().min(most)))?;
        return m.string(&rest.replacen(old, new, most));
    } else if find(rest, old).is_none() {
        return Ok(a[0]);
    }
    m.build(|out| {
        for _ in 0..most {
            let Some(at) = find(rest, old) else { break };
            out.push_str(&rest[..at]);
            out.push_str(new);
            rest = &rest[at + old.len()..];
            m.expect(out.len())?;
        }
        out.push_str(rest);
        Ok(())
    })
}

/// The text between the `start` and `end` of a method, and where it starts; `None` if they cross.
#[inline]
fn window<'a>(a: &[Object<'a>]) -> Raised<Option<(usize, &'a str)>> {
    if a[2].is_none() && a[3].is_none() {
        return Ok(Some((0, a[0].str()?)));
    }
    let (text, length) = (a[0].str()?, a[0].length().unwrap_or_default());
    let start = a[2].given().map_or(Ok(0), Object::int)?;
    let start = if start < 0 { clamp(start, length) } else { start as usize };
    let end = clamp(a[3].given().map_or(Ok(i64::MAX), Object::int)?, length);
    Ok((start <= end).then(|| (start, characters(text, start, end))))
}

fn locate(a: &[Object], search: impl Fn(&str, &str) -> Option<usize>) -> Raised<Option<usize>> {
    let part = a[1].str()?;
    Ok(window(a)?.and_then(|(start, text)| Some(start + text[..search(text, part)?].chars().count())))
}

#[inline]
fn has_affix<'a>(a: &[Object<'a>], test: impl Fn(&str, &str) -> bool) -> Outcome<'a> {
    let text = window(a)?;
    for affix in if let Object::Tuple(affixes) = a[1] { affixes } else { &a[1..2] } {
        let affix = affix.str()?;
        if text.is_some_and(|(_, text)| test(text, affix)) {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

fn missing_width<'a>(m: &Machine<'a>, a: &[Object<'a>]) -> Raised<usize> {
    let room = (a[1].int()?.max(0) as usize).saturating_sub(a[0].length().unwrap_or_default());
    m.expect(room).map(|()| room)
}

fn padded<'a>(m: &Machine<'a>, a: &[Object<'a>], before: impl Fn(usize, usize) -> usize) -> Outcome<'a> {
    let (text, room, fill) = (a[0].str()?, missing_width(m, a)?, letter(a[2])?);
    let before = before(room, a[1].int()? as usize);
    m.text(|out| {
        out.extend(std::iter::repeat_n(fill, before));
        out.push_str(text);
        out.extend(std::iter::repeat_n(fill, room - before));
    })
}

fn code<'a>(letter: char) -> Object<'a> {
    Object::Int(i64::from(letter as u32))
}

fn maketrans<'a>(m: &Machine<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    if a[1].is_none() {
        let coded =
            |(key, value): (Object<'a>, _)| Ok((if key.as_int().is_some() { key } else { code(letter(key)?) }, value));
        return m.dict(a[0].dict()?.entries().map(coded)).map(Object::Dict);
    } else if a[0].length() != a[1].length() {
        return Kind::ValueError.raise("the two texts must be as long as each other");
    }
    let replaced = a[0].str()?.chars().zip(a[1].str()?.chars()).map(|(old, new)| (code(old), code(new)));
    m.dict(replaced.chain(a[2].str()?.chars().map(|old| (code(old), Object::None))).map(Ok)).map(Object::Dict)
}

fn translate<'a>(m: &Machine<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    let (text, table) = (a[0].str()?, a[1].dict()?);
    m.build(|out| {
        text.chars().try_for_each(|letter| {
            match table.get(m, code(letter))? {
                None => out.push(letter),
                Some(Object::None) => {}
                Some(Object::Int(code)) => out.extend(u32::try_from(code).ok().and_then(char::from_u32)),
                Some(other) => out.push_str(other.str()?),
            }
            m.expect(out.len())
        })
    })
}
