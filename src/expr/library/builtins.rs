use crate::expr::collections::Dict;
use crate::expr::exception::{Kind, Raised};
use crate::expr::function::{Callable, Function, declare};
use crate::expr::machine::Machine;
use crate::expr::object::{Object, Outcome};
use crate::expr::subscript::progression;
use crate::expr::tree::{Comparison, Operator};

pub const FUNCTIONS: &[Function] = &[
    declare("len(value)", "The number of characters or items.", &[("len('Zoé')", "3")], |_, a| {
        a[0].length().map(Object::from).ok_or_else(|| a[0].is_not("text or a list"))
    }),
    declare("str(value='')", "The value as text.", &[("str(2.0)", "'2.0'"), ("str(None)", "'None'")], |m, a| {
        Ok(m.to_str(a[0])?.into())
    }),
    declare("repr(value)", "The value as Python would write it.", &[("repr(['a'])", "\"['a']\"")], |m, a| m.repr(a[0])),
    declare("format(value, spec='')", "The value in a format.", &[("format(1234.5, ',.2f')", "'1,234.50'")], |m, a| {
        m.format(a[0], a[1].str()?)
    }),
    declare("bool(value=False)", "False for zero, `None` and what is empty.", &[("bool('0')", "True")], |_, a| {
        Ok(a[0].is_true().into())
    }),
    declare("list(items='')", "A new list. Also `union` and `iter`.", &[("list('ab')", "['a', 'b']")], |m, a| {
        m.list(m.iterate(a[0])?)
    }),
    declare("tuple(items='')", "A tuple.", &[("tuple([1])", "(1,)")], |m, a| m.iterate(a[0]).map(Object::Tuple)),
    declare("set(items='')", "The distinct items, in the order met.", &[("list(set('aba'))", "['a', 'b']")], |m, a| {
        m.set(m.iterate(a[0])?)
    }),
    declare("dict(entries=..., **named)", "A dict. Also `OrderedDict`.", &[("dict(a=1)", "{'a': 1}")], |m, a| {
        let dict = Dict::new(m)?;
        a.iter().try_for_each(|entries| m.update(dict, *entries)).map(|()| Object::Dict(dict))
    }),
    declare("type(value)", "The type, to compare with another.", &[("type([]) == list", "True")], |_, a| {
        Ok(Callable::named(a[0].type_name()).map_or(a[0].type_name().into(), Object::Function))
    }),
    declare(
        "isinstance(value, types)",
        "Whether it has such a type.",
        &[("isinstance(1, (int, float))", "True")],
        isinstance,
    ),
    declare(
        "min(*values, key=None, default=...)",
        "The first least value.",
        &[("min('bb', 'c', key=len)", "'c'")],
        |m, a| extreme(m, a, Comparison::Less),
    ),
    declare(
        "max(*values, key=None, default=...)",
        "The first greatest value.",
        &[("max([], default=0)", "0")],
        |m, a| extreme(m, a, Comparison::Greater),
    ),
    declare("sum(items, start=0)", "The total.", &[("sum([1, 2.5])", "3.5")], |m, a| {
        m.iterate(a[0])?.iter().try_fold(a[1], |total, item| m.binary(Operator::Add, total, *item))
    }),
    declare("any(items)", "Whether some item is true.", &[("any(c.isdigit() for c in 'a1')", "True")], |m, a| {
        Ok(m.iterate(a[0])?.iter().any(|item| item.is_true()).into())
    }),
    declare("all(items)", "Whether every item is true.", &[("all(['a', ''])", "False")], |m, a| {
        Ok(m.iterate(a[0])?.iter().all(|item| item.is_true()).into())
    }),
    declare("sorted(items, key=None, reverse=False)", "A sorted list.", &[("sorted('ba')", "['a', 'b']")], |m, a| {
        m.list(sorted(m, a)?)
    }),
    declare("reversed(items)", "A list, last item first.", &[("reversed([1, 2])", "[2, 1]")], |m, a| {
        m.list_of(m.iterate(a[0])?.iter().rev().copied())
    }),
    declare("enumerate(items, start=0)", "Numbered items.", &[("enumerate('a', 1)", "[(1, 'a')]")], |m, a| {
        let numbered = m.iterate(a[0])?.iter().zip(progression(a[1].int()?, i64::MAX, 1));
        m.list(m.gather(numbered.map(|(item, number)| m.tuple(&[number.into(), *item])))?)
    }),
    declare("zip(*lists)", "Items side by side.", &[("zip('ab', [1])", "[('a', 1)]")], |m, a| m.list(zip(m, a[0])?)),
    declare("range(start, stop=..., step=1)", "A list of integers.", &[("range(3)", "[0, 1, 2]")], |m, a| {
        let (start, stop) = if a[1].is_none() { (0, a[0].int()?) } else { (a[0].int()?, a[1].int()?) };
        match a[2].int()? {
            0 => Kind::ValueError.raise("the step cannot be zero"),
            step => m.list_of(progression(start, stop, step)),
        }
    }),
    declare("map(function, *lists)", "The list of the results.", &[("map(int, '12')", "[1, 2]")], |m, a| {
        m.map(zip(m, a[1])?, |arguments| m.call(a[0], m.iterate(arguments)?))
    }),
    declare(
        "filter(function, items)",
        "The list of those that pass.",
        &[("filter(None, ['', 'a'])", "['a']")],
        |m, a| {
            let passes = |item| keyed(m, a[0], item).map(|verdict| verdict.is_true().then_some(item)).transpose();
            m.list(m.gather(m.iterate(a[1])?.iter().copied().filter_map(passes))?)
        },
    ),
    declare("next(items, default=...)", "Takes the first item.", &[("next(w for w in ['', 'a'] if w)", "'a'")], next),
    declare("ord(letter)", "A character's code point.", &[("ord('é')", "233")], |_, a| {
        Ok(i64::from(super::text::letter(a[0])? as u32).into())
    }),
    declare("chr(code)", "A code point's character.", &[("chr(233)", "'é'")], |m, a| {
        let letter = u32::try_from(a[0].int()?).ok().and_then(char::from_u32);
        m.string(letter.ok_or_else(|| Kind::ValueError.of("no character has this code"))?.encode_utf8(&mut [0; 4]))
    }),
];

fn isinstance<'a>(_: &Machine<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    let actual = a[0].type_name();
    for wanted in a[1].sequence().unwrap_or(&a[1..]) {
        let wanted = match wanted {
            Object::Function(callable) => callable.name,
            Object::Str(name @ ("NoneType" | "bytes" | "Pattern" | "Match")) => name,
            other => return Err(other.is_not("a type")),
        };
        if actual == wanted || matches!((actual, wanted), ("bool", "int") | ("datetime.datetime", "datetime.date")) {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

#[inline]
fn keyed<'a>(m: &Machine<'a>, key: Object<'a>, item: Object<'a>) -> Outcome<'a> {
    if key.is_none() { Ok(item) } else { m.call(key, &[item]) }
}

fn extreme<'a>(m: &Machine<'a>, a: &[Object<'a>], better: Comparison) -> Outcome<'a> {
    let items = match m.iterate(a[0])? {
        [only] => m.iterate(*only)?,
        several => several,
    };
    let mut best = None;
    for item in items {
        let key = keyed(m, a[1], *item)?;
        if best.map_or(Ok(true), |(record, _)| m.holds(better, key, record))? {
            best = Some((key, *item));
        }
    }
    match (best, a[2]) {
        (Some((_, item)), _) => Ok(item),
        (None, Object::Unset) => Kind::ValueError.raise("there is no item, and no `default=`"),
        (None, default) => Ok(default),
    }
}

/// Of items, a key and whether to reverse. Equal items keep their order either way.
pub fn sorted<'a>(m: &Machine<'a>, a: &[Object<'a>]) -> Raised<&'a [Object<'a>]> {
    let (items, reverse) = (m.iterate(a[0])?, a[2].is_true());
    let pairs = m.room(items.len(), (Object::None, Object::None))?;
    for (pair, item) in pairs.iter_mut().zip(items) {
        *pair = (keyed(m, a[1], *item)?, *item);
    }
    reverse.then(|| pairs.reverse());
    m.sort(pairs)?;
    reverse.then(|| pairs.reverse());
    Ok(m.gather(pairs.iter().map(|(_, item)| Ok(*item)))?)
}

fn zip<'a>(m: &Machine<'a>, lists: Object<'a>) -> Raised<&'a [Object<'a>]> {
    let lists =
        m.iterate(lists)?.iter().map(|list| m.iterate(*list)).collect::<Raised<smallvec::SmallVec<[_; 4]>>>()?;
    let rank = |at: usize| Ok(Object::Tuple(m.gather(lists.iter().map(|list| Ok(list[at])))?));
    Ok(m.gather((0..lists.iter().map(|list| list.len()).min().unwrap_or(0)).map(rank))?)
}

fn next<'a>(_: &Machine<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    let Object::List(list) = a[0] else { return Err(a[0].is_not("a generator")) };
    match (list.items().split_first(), a[1]) {
        (Some((first, rest)), _) => {
            list.replace(rest);
            Ok(*first)
        }
        (None, Object::Unset) => Kind::StopIteration.raise("there is no item, and no default"),
        (None, default) => Ok(default),
    }
}
