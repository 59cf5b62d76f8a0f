use super::{Compiled, cached};
use crate::expr::collections::Items;
use crate::expr::exception::{Kind, Raised};
use crate::expr::function::{Function, declare};
use crate::expr::machine::Machine;
use crate::expr::object::{Match, Object, Outcome, Regex};
use crate::text::pattern::{Anchor, Groups, Pattern, Template, flags};

pub const FUNCTIONS: &[Function] = &[
    declare(
        "re.search(pattern, string, flags=0)",
        "The first match, or `None`.",
        &[(r"re.search(r'\d+', 'a12')[0]", "'12'")],
        |m, a| first(m, regex(a[0], a[2])?, a[1], Anchor::Anywhere),
    ),
    declare(
        "re.match(pattern, string, flags=0)",
        "A match at the start.",
        &[("re.match('b', 'ab')", "None")],
        |m, a| first(m, regex(a[0], a[2])?, a[1], Anchor::Start),
    ),
    declare(
        "re.fullmatch(pattern, string, flags=0)",
        "A match of it all.",
        &[("bool(re.fullmatch('a|ab', 'ab'))", "True")],
        |m, a| first(m, regex(a[0], a[2])?, a[1], Anchor::Whole),
    ),
    declare(
        "re.sub(pattern, repl, string, count=0, flags=0)",
        "Replaces matches by a template, or by what a function makes of each.",
        &[
            (r"re.sub(r'(\w+) (\w+)', r'\2 \1', 'Ana Roy')", "'Roy Ana'"),
            ("re.sub('a', lambda m: m[0].upper(), 'ab')", "'Ab'"),
        ],
        |m, a| substitute(m, regex(a[0], a[4])?, a[1], a[2].str()?, a[3]),
    ),
    declare(
        "re.split(pattern, string, maxsplit=0, flags=0)",
        "The parts between matches.",
        &[("re.split('[,;]', 'a;b')", "['a', 'b']")],
        |m, a| split(m, regex(a[0], a[3])?, a[1].str()?, a[2]),
    ),
    declare(
        "re.findall(pattern, string, flags=0)",
        "Each match's text, or its groups.",
        &[(r"re.findall(r'\d', '1a2')", "['1', '2']")],
        |m, a| find_all(m, regex(a[0], a[2])?, a[1].str()?),
    ),
    declare(
        "re.finditer(pattern, string, flags=0)",
        "A list of the matches.",
        &[("re.finditer('a', 'ba')[0].start()", "1")],
        |m, a| m.list(matches(m, regex(a[0], a[2])?, a[1].str()?, usize::MAX)?),
    ),
    declare(
        "re.compile(pattern, flags=0)",
        "A pattern with the methods below.",
        &[("re.compile('a').pattern", "'a'")],
        |m, a| {
            let regex = regex(a[0], a[1])?;
            regex.with(m, |_| m.keep(regex).map(Object::Regex))
        },
    ),
    declare("re.escape(text)", "A pattern for just that text.", &[("re.escape('a.b')", r"'a\\.b'")], |m, a| {
        let escaped =
            |letter| "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c".contains(letter).then_some('\\').into_iter().chain([letter]);
        let letters = a[0].str()?.chars().flat_map(escaped);
        m.text(|out| out.extend(letters))
    }),
    declare("re.IGNORECASE", "Any case. Also `re.I`.", &[("re.I", "2")], |_, _| flag(flags::IGNORECASE)),
    declare("re.MULTILINE", "`^` and `$` at each line. Also `re.M`.", &[("re.M", "8")], |_, _| flag(flags::MULTILINE)),
    declare("re.DOTALL", "`.` takes a newline. Also `re.S`.", &[("re.S", "16")], |_, _| flag(flags::DOTALL)),
    declare("re.UNICODE", "The default. Also `re.U`.", &[("re.U", "32")], |_, _| flag(flags::UNICODE)),
    declare("re.VERBOSE", "Spaces and comments. Also `re.X`.", &[("re.X", "64")], |_, _| flag(flags::VERBOSE)),
    declare("re.ASCII", r"`\w`, `\d` and `\s` are ASCII. Also `re.A`.", &[("re.A", "256")], |_, _| flag(flags::ASCII)),
    declare("Pattern.pattern", "Its text.", &[("re.compile('a').pattern", "'a'")], |_, a| match compiled(a[0])? {
        Regex::Compiled(pattern) => Ok(pattern.as_str().into()),
        Regex::Written(source, _) => Ok(source.into()),
    }),
    declare(
        "Pattern.search(self, string)",
        "As `re.search`.",
        &[("re.compile('b').search('ab')[0]", "'b'")],
        |m, a| first(m, compiled(a[0])?, a[1], Anchor::Anywhere),
    ),
    declare("Pattern.match(self, string)", "As `re.match`.", &[("re.compile('a').match('ab')[0]", "'a'")], |m, a| {
        first(m, compiled(a[0])?, a[1], Anchor::Start)
    }),
    declare(
        "Pattern.fullmatch(self, string)",
        "As `re.fullmatch`.",
        &[("re.compile('a').fullmatch('ab')", "None")],
        |m, a| first(m, compiled(a[0])?, a[1], Anchor::Whole),
    ),
    declare(
        "Pattern.sub(self, repl, string, count=0)",
        "As `re.sub`.",
        &[("re.compile('a').sub('', 'ab')", "'b'")],
        |m, a| substitute(m, compiled(a[0])?, a[1], a[2].str()?, a[3]),
    ),
    declare(
        "Pattern.split(self, string, maxsplit=0)",
        "As `re.split`.",
        &[("re.compile(',').split('a,')", "['a', '']")],
        |m, a| split(m, compiled(a[0])?, a[1].str()?, a[2]),
    ),
    declare(
        "Pattern.findall(self, string)",
        "As `re.findall`.",
        &[("re.compile('a').findall('ab')", "['a']")],
        |m, a| find_all(m, compiled(a[0])?, a[1].str()?),
    ),
    declare(
        "Pattern.finditer(self, string)",
        "As `re.finditer`.",
        &[("re.compile('a').finditer('b')", "[]")],
        |m, a| m.list(matches(m, compiled(a[0])?, a[1].str()?, usize::MAX)?),
    ),
    declare(
        "Match.group(self, *groups)",
        "A group's text, by number or name.",
        &[("re.match('(a)b', 'ab').group(1)", "'a'")],
        |m, a| {
            let group = |key| found(a[0])?.group(m, key).map(Object::from);
            match m.iterate(a[1])? {
                [] => group(Object::Int(0)),
                [key] => group(*key),
                keys => Ok(Object::Tuple(m.gather(keys.iter().copied().map(group))?)),
            }
        },
    ),
    declare(
        "Match.groups(self, default=None)",
        "All the groups.",
        &[("re.match('(a)(b)?', 'a').groups()", "('a', None)")],
        |m, a| found(a[0])?.groups(m, a[1]).map(Object::Tuple),
    ),
    declare(
        "Match.groupdict(self)",
        "The named groups.",
        &[("re.match('(?P<x>a)', 'a').groupdict()", "{'x': 'a'}")],
        |m, a| {
            let found = found(a[0])?;
            found.regex.with(m, |pattern| {
                let named =
                    pattern.group_names().iter().enumerate().filter_map(|(at, name)| Some((at, name.as_ref()?)));
                m.dict(named.map(|(at, name)| Ok((m.string(name)?, found.text_of(at).into())))).map(Object::Dict)
            })
        },
    ),
    declare("Match.start(self, group=0)", "Where it starts.", &[("re.search('t', 'été').start()", "1")], |m, a| {
        Ok(span(m, a)?[0])
    }),
    declare("Match.end(self, group=0)", "Where it ends.", &[("re.search('t', 'été').end()", "2")], |m, a| {
        Ok(span(m, a)?[1])
    }),
    declare("Match.span(self, group=0)", "Both.", &[("re.search('t', 'été').span()", "(1, 2)")], |m, a| {
        m.tuple(&span(m, a)?)
    }),
];

thread_local!(static PATTERNS: Compiled<Pattern> = Compiled::default());

impl<'a> Regex<'a> {
    #[inline]
    fn with<T>(self, m: &Machine<'a>, work: impl FnOnce(&Pattern) -> Raised<T>) -> Raised<T> {
        match self {
            Regex::Compiled(pattern) => m.spend(20).and_then(|()| work(pattern)),
            Regex::Written(source, flags) => {
                m.spend(2000)?;
                work(&*cached(&PATTERNS, &format!("{flags} {source}"), || Ok(Pattern::with_flags(source, flags)?))?)
            }
        }
    }
}

impl<'a> Match<'a> {
    fn number(&self, m: &Machine<'a>, key: Object<'a>) -> Raised<usize> {
        let number = match key {
            Object::Str(name) => self.regex.with(m, |pattern| Ok(pattern.group_named(name)))?,
            other => usize::try_from(other.int()?).ok().filter(|number| *number < self.groups.len()),
        };
        number.ok_or_else(|| Kind::IndexError.of("the pattern has no such group"))
    }

    fn text_of(&self, group: usize) -> Option<&'a str> {
        self.groups[group].map(|(start, end)| &self.text[start..end])
    }

    pub fn group(&self, m: &Machine<'a>, key: Object<'a>) -> Raised<Option<&'a str>> {
        Ok(self.text_of(self.number(m, key)?))
    }

    fn groups(&self, m: &Machine<'a>, default: Object<'a>) -> Raised<&'a [Object<'a>]> {
        Ok(m.gather((1..self.groups.len()).map(|group| Ok(self.text_of(group).map_or(default, Object::Str))))?)
    }
}

fn flag<'a>(flag: u32) -> Outcome<'a> {
    Ok(Object::Int(flag.into()))
}

#[inline]
pub fn regex<'a>(pattern: Object<'a>, flags: Object<'a>) -> Raised<Regex<'a>> {
    if let Object::Str(source) = pattern { Ok(Regex::Written(source, flags.int()? as u32)) } else { compiled(pattern) }
}

#[inline]
fn compiled(pattern: Object<'_>) -> Raised<Regex<'_>> {
    if let Object::Regex(regex) = pattern { Ok(*regex) } else { Err(pattern.is_not("a pattern")) }
}

fn found<'a>(object: Object<'a>) -> Raised<&'a Match<'a>> {
    if let Object::Match(found) = object { Ok(found) } else { Err(object.is_not("a match")) }
}

fn span<'a>(m: &Machine<'a>, a: &[Object<'a>]) -> Raised<[Object<'a>; 2]> {
    let found = found(a[0])?;
    let places = |(start, end): (usize, usize)| [start, end].map(|at| found.text[..at].chars().count().into());
    Ok(found.groups[found.number(m, a[1])?].map_or([Object::Int(-1); 2], places))
}

fn keep<'a>(m: &Machine<'a>, regex: Regex<'a>, text: &'a str, found: &Groups) -> Outcome<'a> {
    let groups = m.room(found.len(), None)?;
    for (kept, group) in groups.iter_mut().zip(found) {
        *kept = group.as_ref().map(|range| (range.start, range.end));
    }
    m.keep(Match { regex, text, groups }).map(Object::Match)
}

fn first<'a>(m: &Machine<'a>, regex: Regex<'a>, text: Object<'a>, anchor: Anchor) -> Outcome<'a> {
    let text = text.str()?;
    regex.with(m, |pattern| {
        pattern.matcher(anchor).find(text)?.map_or(Ok(Object::None), |found| keep(m, regex, text, found))
    })
}

fn matches<'a>(m: &Machine<'a>, regex: Regex<'a>, text: &'a str, most: usize) -> Raised<&'a [Object<'a>]> {
    let mut all = Items::default();
    regex.with(m, |pattern| {
        pattern
            .matcher(Anchor::Anywhere)
            .each(text, |found| all.push(m, keep(m, regex, text, found)?).map(|()| all.as_slice().len() < most))
    })?;
    Ok(all.finish())
}

/// A count where 0 is no limit.
fn most(count: Object) -> Raised<usize> {
    if count.is_true() { count.limit() } else { Ok(usize::MAX) }
}

pub fn substitute<'a>(
    m: &Machine<'a>,
    regex: Regex<'a>,
    replacement: Object<'a>,
    text: &'a str,
    count: Object<'a>,
) -> Outcome<'a> {
    let Object::Str(template) = replacement else {
        let parts = interleave(m, text, matches(m, regex, text, most(count)?)?, |found, parts| {
            parts.push(m, m.call(replacement, &[found])?)
        })?;
        return m.join("", parts);
    };
    regex.with(m, |pattern| {
        let template = Template::new(template, pattern)?;
        m.with_scratch(|out| match pattern.matcher(Anchor::Anywhere).replace(text, &template, most(count)?, out)? {
            0 => Ok(text.into()),
            _ => m.string(out),
        })
    })
}

/// The text between the matches, and what `add` makes of each match.
fn interleave<'a>(
    m: &Machine<'a>,
    text: &'a str,
    matches: &[Object<'a>],
    add: impl Fn(Object<'a>, &mut Items<'a>) -> Raised<()>,
) -> Raised<&'a [Object<'a>]> {
    let (mut parts, mut from) = (Items::default(), 0);
    for each in matches {
        let (start, end) = found(*each)?.groups[0].unwrap_or_default();
        parts.push(m, &text[std::mem::replace(&mut from, end)..start])?;
        add(*each, &mut parts)?;
    }
    parts.push(m, &text[from..])?;
    Ok(parts.finish())
}

fn split<'a>(m: &Machine<'a>, regex: Regex<'a>, text: &'a str, count: Object<'a>) -> Outcome<'a> {
    let matches = matches(m, regex, text, most(count)?)?;
    m.list(interleave(m, text, matches, |each, parts| parts.extend(m, found(each)?.groups(m, Object::None)?))?)
}

fn find_all<'a>(m: &Machine<'a>, regex: Regex<'a>, text: &'a str) -> Outcome<'a> {
    m.map(matches(m, regex, text, usize::MAX)?, |each| match found(each)?.groups(m, "".into())? {
        [] => Ok(found(each)?.text_of(0).into()),
        [only] => Ok(*only),
        groups => Ok(Object::Tuple(groups)),
    })
}
