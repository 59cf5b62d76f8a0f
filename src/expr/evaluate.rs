//! Computes the value of a node.

use super::collections::{Dict, Items};
use super::exception::{Kind, Raised};
use super::function::{FEW, Invocation};
use super::machine::Machine;
use super::object::{Object, Outcome, Regex};
use super::tree::{Collection, Comparison, Node, Op, Until};
use crate::table::Value;

impl<'a> Machine<'a> {
    /// Most nodes are leaves, which are worth no call.
    #[inline(always)]
    pub fn evaluate(&self, node: &'a Node) -> Outcome<'a> {
        match &node.op {
            Op::Column(at) => self.column(*at),
            Op::Literal(Value::Text(text)) => Ok(Object::Str(text)),
            Op::Literal(Value::Int(number)) => Ok(Object::Int(*number)),
            Op::Literal(Value::Null) => Ok(Object::None),
            _ => self.branch(node),
        }
    }

    fn branch(&self, node: &'a Node) -> Outcome<'a> {
        self.spend(1)?;
        let mut result = match (&node.op, node.args.as_slice()) {
            (Op::Invoke(invocation), arguments) => self.invoke(invocation, None, arguments),
            (Op::Method(invocations), [receiver, arguments @ ..]) => self.method(invocations, receiver, arguments),
            (Op::Binary(operator), [left, right]) => {
                self.binary(*operator, self.evaluate(left)?, self.evaluate(right)?)
            }
            (Op::Compare(comparisons), [first, rest @ ..]) => self.chain(comparisons, first, rest),
            (Op::Index, [container, key]) => self.index(self.evaluate(container)?, self.evaluate(key)?),
            (Op::Slice, parts) => self.sliced(parts),
            (Op::Choice, parts) => self.choose(parts),
            (Op::And, operands) => self.first_that_is(false, operands),
            (Op::Or, operands) => self.first_that_is(true, operands),
            (Op::Local(at), _) => match self.locals[*at].get() {
                Object::Unset => Kind::NameError.raise("this variable has no value here"),
                value => Ok(value),
            },
            (Op::Constant(at), [value]) => self.constant(*at, value),
            _ => self.seldom(node),
        };
        if let Err(exception) = &mut result {
            exception.range.get_or_insert_with(|| node.range.clone());
        }
        result
    }

    #[inline(never)]
    fn seldom(&self, node: &'a Node) -> Outcome<'a> {
        match (&node.op, node.args.as_slice()) {
            (Op::Literal(value), _) => self.import(value),
            (Op::Bytes(bytes), _) => Ok(Object::Bytes(bytes)),
            (Op::Regex(pattern), _) => self.keep(Regex::Compiled(pattern)).map(Object::Regex),
            (Op::Function(callable), _) => Ok(Object::Function(callable)),
            (Op::Lambda, _) => Ok(Object::Lambda(node)),
            (Op::Not, [operand]) => self.evaluate(operand).map(|value| Object::Bool(!value.is_true())),
            (Op::Negate | Op::Plus | Op::Invert, [operand]) => {
                self.evaluate(operand).and_then(|it| self.unary(&node.op, it))
            }
            (Op::List, items) => self.items(items).and_then(|items| self.list(items)),
            (Op::Tuple, items) => self.items(items).map(Object::Tuple),
            (Op::Set, items) => self.items(items).and_then(|items| self.set(items)),
            (Op::Dict, parts) => self.entries(parts),
            (Op::Format(conversion), [value, specification]) => self.field(*conversion, value, specification),
            (Op::Concatenate, parts) => self.items(parts).and_then(|parts| self.join("", parts)),
            (Op::Call(keywords), [function, arguments @ ..]) => {
                self.evaluate(function).and_then(|function| self.call_with(function, self.items(arguments)?, keywords))
            }
            (Op::Collect(collection, at), [loops]) => self.collect(*collection, *at, loops),
            (Op::Emit(until, at), item) => self.emit(*until, *at, item),
            (Op::Row(at), _) => self.whole_row(*at),
            (Op::RowIdentity, _) => self.row_identity(),
            _ => self.statement(node),
        }
    }

    fn constant(&self, at: usize, value: &'a Node) -> Outcome<'a> {
        // While binding there are no slots.
        let Some(slot) = self.constants.get(at) else { return self.evaluate(value) };
        if let Object::Unset = slot.get() {
            slot.set(self.evaluate(value)?);
        }
        Ok(slot.get())
    }

    #[inline]
    fn invoke(&self, invocation: &Invocation, receiver: Option<Object<'a>>, arguments: &'a [Node]) -> Outcome<'a> {
        let Some(defaults) = &invocation.in_order else {
            let given = receiver.map(Ok).into_iter().chain(arguments.iter().map(|argument| self.evaluate(argument)));
            return invocation.run(self, self.gather(given)?);
        };
        let (mut values, mut count, mut weight) = ([Object::Unset; FEW], 0, 0);
        if let Some(receiver) = receiver {
            (values[0], count, weight) = (receiver, 1, receiver.weight());
        }
        for argument in arguments {
            values[count] = self.evaluate(argument)?;
            weight += values[count].weight();
            count += 1;
        }
        for default in defaults {
            values[count] = default.object();
            count += 1;
        }
        self.spend(weight)?;
        (invocation.callable.body)(self, &values[..count])
    }

    #[inline]
    fn method(&self, invocations: &[Invocation], receiver: &'a Node, arguments: &'a [Node]) -> Outcome<'a> {
        let receiver = self.evaluate(receiver)?;
        match invocations.iter().find(|invocation| invocation.callable.owner == receiver.family()) {
            Some(invocation) => self.invoke(invocation, Some(receiver), arguments),
            None => Err(receiver.lacks(invocations.first().map_or("", |invocation| invocation.callable.short_name()))),
        }
    }

    #[inline]
    fn chain(&self, comparisons: &[Comparison], first: &'a Node, rest: &'a [Node]) -> Outcome<'a> {
        let mut left = self.evaluate(first)?;
        for (comparison, right) in comparisons.iter().zip(rest) {
            let right = self.evaluate(right)?;
            if !self.holds(*comparison, left, right)? {
                return Ok(Object::Bool(false));
            }
            left = right;
        }
        Ok(Object::Bool(true))
    }

    #[inline]
    fn sliced(&self, parts: &'a [Node]) -> Outcome<'a> {
        let bound = |at: usize| self.evaluate(&parts[at])?.given().map(Object::int).transpose();
        self.slice(self.evaluate(&parts[0])?, bound(1)?, bound(2)?, bound(3)?.unwrap_or(1))
    }

    #[inline]
    fn choose(&self, mut parts: &'a [Node]) -> Outcome<'a> {
        while let [condition, value, rest @ ..] = parts {
            if self.evaluate(condition)?.is_true() {
                return self.evaluate(value);
            }
            parts = rest;
        }
        self.evaluate(&parts[0])
    }

    /// Or else the last one.
    #[inline]
    fn first_that_is(&self, truth: bool, operands: &'a [Node]) -> Outcome<'a> {
        let mut value = Object::None;
        for operand in operands {
            value = self.evaluate(operand)?;
            if value.is_true() == truth {
                break;
            }
        }
        Ok(value)
    }

    fn items(&self, nodes: &'a [Node]) -> Raised<&'a [Object<'a>]> {
        let mut items = Items::default();
        for node in nodes {
            match (&node.op, node.args.as_slice()) {
                (Op::Spread, [spread]) => items.extend(self, self.iterate(self.evaluate(spread)?)?)?,
                _ => items.push(self, self.evaluate(node)?)?,
            }
        }
        Ok(items.finish())
    }

    fn entries(&self, parts: &'a [Node]) -> Outcome<'a> {
        let dict = Dict::new(self)?;
        for [key, value] in parts.as_chunks::<2>().0 {
            match key.op {
                Op::Spread => self.update(dict, self.evaluate(value)?)?,
                _ => dict.insert(self, self.evaluate(key)?, self.evaluate(value)?)?,
            }
        }
        Ok(Object::Dict(dict))
    }

    /// Adds the entries of a dict, or a list of pairs.
    pub fn update(&self, dict: &Dict<'a>, entries: Object<'a>) -> Raised<()> {
        match entries {
            Object::Unset => Ok(()),
            Object::Dict(other) | Object::Row(other) => {
                other.entries().try_for_each(|(key, it)| dict.insert(self, key, it))
            }
            pairs => self.iterate(pairs)?.iter().try_for_each(|pair| match self.iterate(*pair)? {
                [key, value] => dict.insert(self, *key, *value),
                _ => Kind::ValueError.raise("expected pairs of a key and a value"),
            }),
        }
    }

    fn field(&self, conversion: Option<char>, value: &'a Node, specification: &'a Node) -> Outcome<'a> {
        let value = self.convert(self.evaluate(value)?, conversion)?;
        self.format(value, self.evaluate(specification)?.str()?)
    }

    fn collect(&self, collection: Collection, at: usize, loops: &'a Node) -> Outcome<'a> {
        let result = match collection {
            Collection::List | Collection::Generator => self.list(&[])?,
            Collection::Set => Object::Set(Dict::new(self)?),
            Collection::Dict => Object::Dict(Dict::new(self)?),
        };
        self.locals[at].set(result);
        match self.evaluate(loops) {
            Err(exception) if exception.kind != Kind::Enough => Err(exception),
            _ => Ok(result),
        }
    }

    fn emit(&self, until: Until, at: usize, parts: &'a [Node]) -> Outcome<'a> {
        let item = self.evaluate(&parts[0])?;
        match self.locals[at].get() {
            Object::List(list) => list.push(self, item)?,
            other => {
                other.dict()?.insert(self, item, parts.get(1).map_or(Ok(Object::None), |it| self.evaluate(it))?)?
            }
        }
        match until {
            Until::First => Kind::Enough.raise(""),
            Until::True | Until::False if item.is_true() == (until == Until::True) => Kind::Enough.raise(""),
            _ => Ok(Object::None),
        }
    }

    fn whole_row(&self, at: usize) -> Outcome<'a> {
        if let Object::Unset = self.locals[at].get() {
            let cells = self.batch.columns().map(|(name, column)| Ok((Object::Str(name), self.cell(column)?)));
            self.locals[at].set(Object::Row(self.dict(cells)?));
        }
        Ok(self.locals[at].get())
    }

    /// The row's place in its source, and every name and value. Stored ids depend on this spelling: never change it.
    fn row_identity(&self) -> Outcome<'a> {
        let row = self.row.get();
        self.text(|out| {
            let origin = self.batch.origins()[row];
            out.push_str(itoa::Buffer::new().format(origin.source()));
            out.push(':');
            out.push_str(itoa::Buffer::new().format(origin.line()));
            for (name, column) in self.batch.columns() {
                out.push('\u{1e}');
                out.push_str(name);
                out.push('\u{1f}');
                out.push_str(&column.text(row));
            }
        })
    }
}
