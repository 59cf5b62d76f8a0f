//! Our own tree. Parsing leaves names in it; binding replaces them by what they mean.

use std::ops::Range;
use std::sync::Arc;

use super::exception::Kind;
use super::function::{Callable, Invocation};
use crate::table::Value;
use crate::text::pattern::Pattern;

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub args: Vec<Node>,
    /// Its bytes in the expression's text.
    pub range: Range<usize>,
}

/// Each comment lists the node's `args`.
#[derive(Clone, Debug)]
#[repr(u8)]
pub enum Op {
    Literal(Value),
    Bytes(Vec<u8>),
    /// left, right
    Binary(Operator),
    Negate,
    Plus,
    Invert,
    Not,
    And,
    Or,
    /// One more operand than comparisons.
    Compare(Vec<Comparison>),
    /// condition, value, condition, value…, otherwise
    Choice,
    List,
    Tuple,
    Set,
    /// key, value, key, value…; a `Spread` key merges its dict.
    Dict,
    Spread,
    /// container, key
    Index,
    /// sequence, start, stop, step
    Slice,
    /// value, specification. The letter is the `!r` or `!s` conversion.
    Format(Option<char>),
    Concatenate,
    /// function, positional arguments…, the values of these keywords…
    Call(Vec<String>),
    /// parameters…, body
    Lambda,
    /// A comprehension: its loops, which `Emit` into the collection held in this slot.
    Collect(Collection, usize),
    /// target, iterable, body. Unlike a `For`, it has its variables to itself.
    Each,
    /// item; or key, value
    Emit(Until, usize),

    Block,
    /// targets…, value
    Assign,
    /// target, iterable, body, else
    For,
    /// condition, body, else
    While,
    Break,
    Continue,
    /// body, else, finally, handlers…
    Try,
    /// body, and the variable after `as` if there is one
    Except(Vec<Kind>),
    /// message
    Raise(Kind),

    // Only before binding.
    Name(String),
    /// The local name, and the dotted name that it stands for.
    Import(String, String),

    // Only after binding.
    Column(usize),
    Local(usize),
    /// The same in every row, so computed once and kept in this slot.
    Constant(usize),
    Regex(Arc<Pattern>),
    Function(&'static Callable),
    /// The arguments of a known function.
    Invoke(Box<Invocation>),
    /// receiver, arguments…; one invocation for each type that has a method of that name.
    Method(Vec<Invocation>),
    /// All the cells, gathered in this slot when first needed.
    Row(usize),
    /// What hashing `row` hashes.
    RowIdentity,

    /// owner
    Attribute(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
}

impl Operator {
    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Is,
    IsNot,
    In,
    NotIn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collection {
    List,
    Set,
    Dict,
    Generator,
}

/// Where a generator stops. Generators are computed at once, but no further than their consumer would go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    End,
    First,
    True,
    False,
}

impl Node {
    pub fn literal(value: impl Into<Value>, range: &Range<usize>) -> Node {
        Node { op: Op::Literal(value.into()), args: Vec::new(), range: range.clone() }
    }

    pub fn value(&self) -> Option<&Value> {
        if let Op::Literal(value) = &self.op { Some(value) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        self.value()?.as_str()
    }

    pub fn is_name(&self, name: &str) -> bool {
        matches!(&self.op, Op::Name(written) if written == name)
    }

    /// Whether this node or any below it passes `test`.
    pub fn any(&self, test: &dyn Fn(&Node) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.any(test))
    }

    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Node)) {
        visit(self);
        self.args.iter().for_each(|arg| arg.walk(visit));
    }
}
