//! The common operations on text and numbers, typed in advance so that their results stay in registers.
//!
//! They answer `None` for anything unusual, such as a missing cell or an index out of range. The general
//! evaluation then does that row again, and is the only one that raises.

use super::compare::find;
use super::library::text::{is_space, lower, upper};
use super::machine::Machine;
use super::object::Object;
use super::subscript::{characters, clamp};
use super::tree::{Comparison, Node, Op, Operator};
use crate::table::Value;

#[derive(Clone, Debug)]
pub enum Text {
    Column(usize),
    Literal(String),
    Slice(Box<Text>, i64, i64),
    /// `text.split(separator)[index]`
    Part(Box<Text>, u8, i64),
    Upper(Box<Text>),
    Lower(Box<Text>),
    Strip(Box<Text>),
    Concatenation(Vec<Text>),
    Choice(Box<(Test, Text, Text)>),
    Other(Node),
}

/// Arithmetic that is only compared, so that it does not matter whether Python would give an `int` or a `float`.
#[derive(Clone, Debug)]
pub enum Arithmetic {
    Column(usize),
    Literal(f64),
    Binary(Operator, Box<[Arithmetic; 2]>),
}

#[derive(Clone, Debug)]
pub enum Test {
    Equal(Text, Text),
    /// The part, then the whole.
    Within(Text, Text),
    Among(Text, Vec<String>),
    /// The number of characters is in this range.
    Length(Text, std::ops::RangeInclusive<i64>),
    /// The first is less than the second, or also equal to it. The node is for operands that are not numbers.
    Less {
        operands: [Arithmetic; 2],
        or_equal: bool,
        node: Node,
    },
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
    Other(Node),
}

fn integer(node: &Node) -> Option<i64> {
    if let Value::Int(number) = node.value()? { Some(*number) } else { None }
}

/// The name of the function or the method of text that a node calls with its arguments in order.
fn callee(node: &Node) -> Option<&'static str> {
    let invocation = match &node.op {
        Op::Invoke(invocation) => invocation,
        Op::Method(invocations) => invocations.iter().find(|it| it.callable.name.starts_with("str."))?,
        _ => return None,
    };
    invocation.in_order.as_ref().map(|_| invocation.callable.name)
}

impl Text {
    /// `None` unless the outermost operation is one of ours.
    pub fn of(node: &Node) -> Option<Text> {
        let inner = |node| Box::new(Text::any(node));
        let bound = |node: &Node, absent| if node.value() == Some(&Value::Null) { Some(absent) } else { integer(node) };
        Some(match (&node.op, callee(node), node.args.as_slice()) {
            (Op::Column(at), ..) => Text::Column(*at),
            (Op::Literal(Value::Text(text)), ..) => Text::Literal(text.to_string()),
            (Op::Slice, _, [text, start, stop, step]) if bound(step, 1) == Some(1) => {
                Text::Slice(inner(text), bound(start, 0)?, bound(stop, i64::MAX)?)
            }
            (Op::Index, _, [list, index]) => match (callee(list)?, list.args.as_slice()) {
                ("str.split", [text, separator]) => {
                    let &[separator] = separator.text()?.as_bytes() else { return None };
                    Text::Part(inner(text), separator, integer(index)?)
                }
                _ => return None,
            },
            (_, Some("str.upper"), [text]) => Text::Upper(inner(text)),
            (_, Some("str.lower"), [text]) => Text::Lower(inner(text)),
            (_, Some("str.strip"), [text]) => Text::Strip(inner(text)),
            (Op::Binary(Operator::Add), _, [left, right]) => match Text::any(left) {
                Text::Concatenation(parts) => Text::Concatenation([parts, vec![Text::any(right)]].concat()),
                left => Text::Concatenation(vec![left, Text::any(right)]),
            },
            (Op::Choice, _, [condition, value, otherwise]) => {
                Text::Choice(Box::new((Test::any(condition), Text::any(value), Text::any(otherwise))))
            }
            _ => return None,
        })
    }

    fn any(node: &Node) -> Text {
        Text::of(node).unwrap_or_else(|| Text::Other(node.clone()))
    }

    #[inline(always)]
    pub fn get<'a>(&'a self, machine: &Machine<'a>) -> Option<&'a str> {
        match self {
            Text::Column(at) => machine.column_text(*at),
            Text::Literal(text) => Some(text),
            _ => self.compute(machine),
        }
    }

    fn compute<'a>(&'a self, machine: &Machine<'a>) -> Option<&'a str> {
        match self {
            Text::Slice(text, start, stop) => {
                let text = text.get(machine)?;
                if (0..=*stop).contains(start)
                    && let Some(head) = text.get(..*stop as usize).filter(|head| head.is_ascii())
                {
                    return head.get(*start as usize..);
                }
                let length = Object::Str(text).length()?;
                let (start, stop) = (clamp(*start, length), clamp(*stop, length));
                if length == text.len() {
                    text.get(start..stop.max(start))
                } else {
                    Some(characters(text, start, stop.max(start)))
                }
            }
            Text::Part(text, separator, index) => part(text.get(machine)?, *separator, *index),
            Text::Upper(text) => upper(machine, text.get(machine)?).ok(),
            Text::Lower(text) => lower(machine, text.get(machine)?).ok(),
            Text::Strip(text) => Some(text.get(machine)?.trim_matches(is_space)),
            Text::Concatenation(parts) => machine.with_scratch(|out| {
                parts.iter().try_for_each(|part| part.get(machine).map(|text| out.push_str(text)))?;
                Some(&*machine.copy_str(out).ok()?)
            }),
            Text::Choice(choice) => if choice.0.holds(machine)? { &choice.1 } else { &choice.2 }.get(machine),
            Text::Other(node) => {
                if let Object::Str(text) = machine.evaluate(node).ok()? {
                    Some(text)
                } else {
                    None
                }
            }
            Text::Column(at) => machine.column_text(*at),
            Text::Literal(text) => Some(text),
        }
    }
}

/// The separator is ASCII, so it is never inside a character.
#[inline]
fn part(mut text: &str, separator: u8, index: i64) -> Option<&str> {
    let first = |text: &str| memchr::memchr(separator, text.as_bytes());
    let last = |text: &str| memchr::memrchr(separator, text.as_bytes());
    if index >= 0 {
        for _ in 0..index {
            text = text.get(first(text)? + 1..)?;
        }
        text.get(..first(text).unwrap_or(text.len()))
    } else {
        for _ in index..-1 {
            text = text.get(..last(text)?)?;
        }
        text.get(last(text).map_or(0, |at| at + 1)..)
    }
}

impl Arithmetic {
    /// Below this, floats hold every whole number.
    const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

    fn of(node: &Node) -> Option<Arithmetic> {
        use Operator::{Add, Divide, Multiply, Subtract};
        Some(match (&node.op, node.args.as_slice()) {
            (Op::Column(at), _) => Arithmetic::Column(*at),
            (Op::Literal(value), _) => Arithmetic::Literal(plain_number(value)?),
            (Op::Binary(operator @ (Add | Subtract | Multiply | Divide)), [left, right]) => {
                Arithmetic::Binary(*operator, Box::new([Arithmetic::of(left)?, Arithmetic::of(right)?]))
            }
            _ => return None,
        })
    }

    #[inline(always)]
    fn get(&self, machine: &Machine) -> Option<f64> {
        let number = match self {
            Arithmetic::Column(at) => plain_number(machine.column_value(*at)?)?,
            Arithmetic::Literal(number) => *number,
            Arithmetic::Binary(operator, operands) => Arithmetic::compute(*operator, operands, machine)?,
        };
        (number.abs() < Self::EXACT).then_some(number)
    }

    fn compute(operator: Operator, [left, right]: &[Arithmetic; 2], machine: &Machine) -> Option<f64> {
        let (left, right) = (left.get(machine)?, right.get(machine)?);
        match operator {
            Operator::Add => Some(left + right),
            Operator::Subtract => Some(left - right),
            Operator::Multiply => Some(left * right),
            Operator::Divide => Some(left / right),
            _ => None,
        }
    }
}

#[inline]
fn plain_number(value: &Value) -> Option<f64> {
    match value {
        Value::Int(number) => Some(*number as f64),
        Value::Float(number) => Some(*number),
        _ => None,
    }
}

impl Test {
    /// `None` unless the node gives a boolean, and its outermost operation is one of ours.
    pub fn of(node: &Node) -> Option<Test> {
        let each = || node.args.iter().map(Test::of).collect::<Option<_>>();
        match (&node.op, node.args.as_slice()) {
            (Op::Not, [operand]) => Some(Test::Not(Box::new(Test::any(operand)))),
            (Op::And, _) => each().map(Test::All),
            (Op::Or, _) => each().map(Test::Any),
            (Op::Compare(comparisons), [left, right]) => {
                let test = Test::comparison(comparisons[0], left, right).or_else(|| Test::order(comparisons[0], node));
                let negated = matches!(comparisons[0], Comparison::NotEqual | Comparison::NotIn);
                Some(
                    test.map_or_else(
                        || Test::Other(node.clone()),
                        |it| if negated { Test::Not(Box::new(it)) } else { it },
                    ),
                )
            }
            _ => None,
        }
    }

    fn any(node: &Node) -> Test {
        Test::of(node).unwrap_or_else(|| Test::Other(node.clone()))
    }

    /// Without its negation.
    fn comparison(comparison: Comparison, left: &Node, right: &Node) -> Option<Test> {
        use Comparison::{Equal, Greater, GreaterOrEqual, In, Less, LessOrEqual, NotEqual, NotIn};
        if let (Some("len"), [text], Some(size)) = (callee(left), left.args.as_slice(), integer(right)) {
            let range = match comparison {
                Equal | NotEqual => size..=size,
                Less => 0..=size.checked_sub(1)?,
                LessOrEqual => 0..=size,
                Greater => size.checked_add(1)?..=i64::MAX,
                GreaterOrEqual => size..=i64::MAX,
                _ => return None,
            };
            return Some(Test::Length(Text::of(text)?, range));
        }
        match (comparison, &right.op, right.args.as_slice()) {
            (In | NotIn, Op::Constant(_), [Node { op: Op::List | Op::Tuple, args: items, .. }]) => {
                let items = items.iter().map(|item| item.text().map(str::to_owned));
                Some(Test::Among(Text::any(left), items.collect::<Option<_>>()?))
            }
            (In | NotIn, ..) => Some(Test::Within(Text::of(left)?, Text::of(right)?)),
            (Equal | NotEqual, ..) => Some(Test::Equal(Text::of(left)?, Text::of(right)?)),
            _ => None,
        }
    }

    fn order(comparison: Comparison, node: &Node) -> Option<Test> {
        use Comparison::{Greater, GreaterOrEqual, Less, LessOrEqual};
        let [smaller, larger] = match (comparison, node.args.as_slice()) {
            (Less | LessOrEqual, [left, right]) => [left, right],
            (Greater | GreaterOrEqual, [left, right]) => [right, left],
            _ => return None,
        };
        let operands = [Arithmetic::of(smaller)?, Arithmetic::of(larger)?];
        Some(Test::Less { operands, or_equal: matches!(comparison, LessOrEqual | GreaterOrEqual), node: node.clone() })
    }

    pub fn holds<'a>(&'a self, machine: &Machine<'a>) -> Option<bool> {
        let first_that_is = |truth: bool, tests: &'a [Test]| {
            tests
                .iter()
                .map(|test| test.holds(machine))
                .find(|verdict| *verdict != Some(!truth))
                .unwrap_or(Some(!truth))
        };
        Some(match self {
            Test::Equal(left, right) => left.get(machine)? == right.get(machine)?,
            Test::Within(part, whole) => find(whole.get(machine)?, part.get(machine)?).is_some(),
            Test::Among(text, items) => text.get(machine).map(|text| items.iter().any(|item| item == text))?,
            Test::Length(text, range) => {
                // A character takes one to four bytes, which usually settles it.
                let (text, fits) = (text.get(machine)?, |length: usize| range.contains(&(length as i64)));
                fits(text.len()) && fits(text.len().div_ceil(4)) || fits(Object::Str(text).length()?)
            }
            Test::Less { operands: [smaller, larger], or_equal, node } => {
                match smaller.get(machine).zip(larger.get(machine)) {
                    Some((smaller, larger)) => smaller < larger || *or_equal && smaller == larger,
                    None => machine.evaluate(node).ok()?.is_true(),
                }
            }
            Test::Not(test) => !test.holds(machine)?,
            Test::All(tests) => first_that_is(false, tests)?,
            Test::Any(tests) => first_that_is(true, tests)?,
            Test::Other(node) => machine.evaluate(node).ok()?.is_true(),
        })
    }
}
