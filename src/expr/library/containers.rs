use crate::expr::collections::Dict;
use crate::expr::exception::{Kind, Raised};
use crate::expr::function::{Function, declare};
use crate::expr::machine::Machine;
use crate::expr::object::{Object, Outcome};
use crate::expr::subscript::{clamp, place};
use crate::expr::tree::Operator;

pub const FUNCTIONS: &[Function] = &[
    declare(
        "list.index(self, item)",
        "The item's first place. Tuples too.",
        &[("['a', 'b'].index('b')", "1")],
        |m, a| position(m, a).map(Object::from),
    ),
    declare("list.count(self, item)", "How often it occurs. Tuples too.", &[("[1, 1.0, 2].count(1)", "2")], |m, a| {
        let count =
            m.iterate(a[0])?.iter().try_fold(0, |count, item| m.equal(*item, a[1]).map(|it| count + i64::from(it)));
        count.map(Object::Int)
    }),
    declare("list.copy(self)", "A copy.", &[("[1].copy()", "[1]")], |m, a| m.list(a[0].list()?.items())),
    declare("list.append(self, item)", "Adds an item.", &[("cell = [1]; cell.append(2)", "[1, 2]")], |m, a| {
        done(a[0].list()?.push(m, a[1]))
    }),
    declare("list.extend(self, items)", "Adds items.", &[("cell = [1]; cell.extend([2])", "[1, 2]")], |m, a| {
        let list = a[0].list()?;
        done(m.iterate(a[1])?.iter().try_for_each(|item| list.push(m, *item)))
    }),
    declare(
        "list.insert(self, at, item)",
        "Adds an item there.",
        &[("cell = [1]; cell.insert(0, 2)", "[2, 1]")],
        |m, a| done(a[0].list()?.insert(m, clamp(a[1].int()?, a[0].list()?.len()), a[2])),
    ),
    declare("list.remove(self, item)", "Removes it once.", &[("cell = [1, 1]; cell.remove(1)", "[1]")], |m, a| {
        done(a[0].list()?.remove(m, position(m, a)?))
    }),
    declare("list.pop(self, at=-1)", "Removes and gives an item.", &[("[1, 2].pop()", "2")], |m, a| {
        a[0].list()?.remove(m, place(a[1], a[0].list()?.len())?)
    }),
    declare(
        "list.sort(self, key=None, reverse=False)",
        "Sorts in place.",
        &[("cell = [2, 1]; cell.sort()", "[1, 2]")],
        |m, a| {
            a[0].list()?.replace(super::builtins::sorted(m, a)?);
            Ok(Object::None)
        },
    ),
    declare("list.reverse(self)", "Reverses in place.", &[("cell = [1, 2]; cell.reverse()", "[2, 1]")], |m, a| {
        a[0].list()?.replace(m.gather(a[0].list()?.items().iter().rev().copied().map(Ok))?);
        Ok(Object::None)
    }),
    declare("dict.get(self, key, default=None)", "The key's value.", &[("{'1': 'M'}.get('2', '?')", "'?'")], |m, a| {
        Ok(a[0].dict()?.get(m, a[1])?.unwrap_or(a[2]))
    }),
    declare("dict.keys(self)", "The list of keys.", &[("{'a': 1}.keys()", "['a']")], |m, a| {
        m.list(a[0].dict()?.keys())
    }),
    declare("dict.values(self)", "The list of values.", &[("{'a': 1}.values()", "[1]")], |m, a| {
        m.list(a[0].dict()?.values())
    }),
    declare("dict.items(self)", "The list of pairs.", &[("{'a': 1}.items()", "[('a', 1)]")], |m, a| {
        m.list(m.gather(a[0].dict()?.entries().map(|(key, value)| m.tuple(&[key, value])))?)
    }),
    declare(
        "dict.fromkeys(keys, value=None)",
        "A dict of those keys, which is how a list loses its repeats.",
        &[("list(OrderedDict.fromkeys('aba'))", "['a', 'b']")],
        |m, a| m.dict(m.iterate(a[0])?.iter().map(|key| Ok((*key, a[1])))).map(Object::Dict),
    ),
    declare("dict.copy(self)", "A copy.", &[("{'a': 1}.copy()", "{'a': 1}")], |m, a| {
        m.dict(a[0].dict()?.entries().map(Ok)).map(Object::Dict)
    }),
    declare(
        "dict.update(self, entries=..., **named)",
        "Adds entries.",
        &[("cell = {}; cell.update(a=1)", "{'a': 1}")],
        |m, a| done(a[1..].iter().try_for_each(|entries| m.update(a[0].dict()?, *entries))),
    ),
    declare(
        "dict.setdefault(self, key, default=None)",
        "As `get`, and keeps the default.",
        &[("{}.setdefault('a', 1)", "1")],
        |m, a| {
            let value = a[0].dict()?.get(m, a[1])?.unwrap_or(a[2]);
            a[0].dict()?.insert(m, a[1], value).map(|()| value)
        },
    ),
    declare("dict.pop(self, key, default=...)", "Removes and gives a value.", &[("{'a': 1}.pop('a')", "1")], |m, a| {
        let default = (!matches!(a[2], Object::Unset)).then_some(a[2]);
        a[0].dict()?.remove(m, a[1])?.or(default).ok_or_else(|| m.no_key(a[1]))
    }),
    declare(
        "Counter(items)",
        "A dict of how often each item occurs.",
        &[("Counter('aba')", "{'a': 2, 'b': 1}")],
        |m, a| {
            let counts = Dict::new(m)?;
            for item in m.iterate(a[0])? {
                counts.insert(m, *item, Object::Int(1 + counts.get(m, *item)?.map_or(Ok(0), Object::int)?))?;
            }
            Ok(Object::Dict(counts))
        },
    ),
    declare("set.union(self, *others)", "What is in any.", &[("{1}.union([2])", "[1, 2]")], |m, a| {
        combine(m, a, Operator::Or)
    }),
    declare("set.intersection(self, *others)", "What is in all.", &[("{1, 2}.intersection([2])", "[2]")], |m, a| {
        combine(m, a, Operator::And)
    }),
    declare("set.difference(self, *others)", "What is in no other.", &[("{1, 2}.difference([2])", "[1]")], |m, a| {
        combine(m, a, Operator::Subtract)
    }),
    declare(
        "set.symmetric_difference(self, other)",
        "What is in just one.",
        &[("{1}.symmetric_difference([1, 2])", "[2]")],
        |m, a| m.sets(Operator::Xor, a[0].dict()?, as_set(m, a[1])?),
    ),
    declare("set.issubset(self, other)", "Whether `other` has it all.", &[("{1}.issubset([1, 2])", "True")], |m, a| {
        m.is_within(a[0].dict()?, as_set(m, a[1])?).map(Object::Bool)
    }),
    declare(
        "set.issuperset(self, other)",
        "Whether it has all of `other`.",
        &[("{1}.issuperset([1, 2])", "False")],
        |m, a| m.is_within(as_set(m, a[1])?, a[0].dict()?).map(Object::Bool),
    ),
    declare(
        "set.isdisjoint(self, other)",
        "Whether they share nothing.",
        &[("{1}.isdisjoint([2])", "True")],
        |m, a| Ok((!m.sets(Operator::And, a[0].dict()?, as_set(m, a[1])?)?.is_true()).into()),
    ),
    declare("set.add(self, item)", "Adds an item.", &[("cell = {1}; cell.add(2)", "[1, 2]")], |m, a| {
        done(a[0].dict()?.insert(m, a[1], Object::None))
    }),
    declare("set.update(self, items)", "Adds items.", &[("cell = {1}; cell.update([2])", "[1, 2]")], |m, a| {
        done(m.iterate(a[1])?.iter().try_for_each(|item| a[0].dict()?.insert(m, *item, Object::None)))
    }),
    declare(
        "set.discard(self, item)",
        "Removes it, if it is there.",
        &[("cell = {1}; cell.discard(1)", "[]")],
        |m, a| done(a[0].dict()?.remove(m, a[1])),
    ),
    declare("set.remove(self, item)", "Removes it, or fails.", &[("cell = {1}; cell.remove(1)", "[]")], |m, a| {
        a[0].dict()?.remove(m, a[1])?.ok_or_else(|| m.no_key(a[1]))
    }),
];

fn done<'a, T>(change: Raised<T>) -> Outcome<'a> {
    change.map(|_| Object::None)
}

fn position<'a>(m: &Machine<'a>, a: &[Object<'a>]) -> Raised<usize> {
    m.position(m.iterate(a[0])?, a[1])?
        .ok_or_else(|| Kind::ValueError.of(format!("{} is not in the list", m.shown(a[1]))))
}

fn as_set<'a>(m: &Machine<'a>, items: Object<'a>) -> Raised<&'a Dict<'a>> {
    m.set(m.iterate(items)?)?.dict()
}

fn combine<'a>(m: &Machine<'a>, a: &[Object<'a>], operator: Operator) -> Outcome<'a> {
    let first = Object::Set(as_set(m, a[0])?);
    m.iterate(a[1])?.iter().try_fold(first, |result, other| m.sets(operator, result.dict()?, as_set(m, *other)?))
}
