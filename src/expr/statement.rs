//! Runs the statements of a block.

use super::exception::{Kind, Raised};
use super::machine::Machine;
use super::object::{Object, Outcome};
use super::tree::{Node, Op};

impl<'a> Machine<'a> {
    pub fn statement(&self, node: &'a Node) -> Outcome<'a> {
        match (&node.op, node.args.as_slice()) {
            (Op::Block, statements) => statements.iter().try_fold(Object::None, |_, it| self.evaluate(it)),
            (Op::Assign, [targets @ .., value]) => {
                let value = self.evaluate(value)?;
                targets.iter().try_for_each(|target| self.assign(target, value)).map(|()| value)
            }
            (Op::For | Op::Each, [target, iterable, body, otherwise @ ..]) => {
                let mut items = self.iterate(self.evaluate(iterable)?)?.iter();
                let next = || items.next().map_or(Ok(false), |item| self.assign(target, *item).map(|()| true));
                self.repeat(next, body, otherwise)
            }
            (Op::While, [condition, body, otherwise @ ..]) => {
                self.repeat(|| self.evaluate(condition).map(Object::is_true), body, otherwise)
            }
            (Op::Break, _) => Kind::Break.raise(""),
            (Op::Continue, _) => Kind::Continue.raise(""),
            (Op::Try, [body, otherwise, finally, handlers @ ..]) => match self.attempt(body, otherwise, handlers) {
                Err(exception) if exception.kind == Kind::Limit => Err(exception),
                result => self.evaluate(finally).and(result),
            },
            (Op::Raise(kind), [message, ..]) => kind.raise(self.to_str(self.evaluate(message)?)?),
            (Op::Raise(kind), []) => kind.raise("raised by the expression"),
            _ => Kind::TypeError.raise("this cannot be used here"),
        }
    }

    fn repeat(&self, mut next: impl FnMut() -> Raised<bool>, body: &'a Node, otherwise: &'a [Node]) -> Outcome<'a> {
        while next()? {
            self.spend(1)?;
            match self.evaluate(body) {
                Err(jump) if jump.kind == Kind::Break => return Ok(Object::None),
                Err(exception) if exception.kind != Kind::Continue => return Err(exception),
                _ => {}
            }
        }
        otherwise.first().map_or(Ok(Object::None), |otherwise| self.evaluate(otherwise))
    }

    fn attempt(&self, body: &'a Node, otherwise: &'a Node, handlers: &'a [Node]) -> Outcome<'a> {
        let Err(exception) = self.evaluate(body) else { return self.evaluate(otherwise) };
        let catches = |handler: &&Node| matches!(&handler.op, Op::Except(kinds) if kinds.iter().any(|kind| kind.catches(exception.kind)));
        let Some(handler) = handlers.iter().find(catches) else { return Err(exception) };
        self.spend(10)?;
        if let Some(variable) = handler.args.get(1) {
            self.assign(variable, self.string(&exception.message)?)?;
        }
        self.evaluate(&handler.args[0])
    }

    pub fn assign(&self, target: &'a Node, value: Object<'a>) -> Raised<()> {
        match (&target.op, target.args.as_slice()) {
            (Op::Local(at), _) => self.locals[*at].set(value),
            (Op::Index, [container, key]) => self.set_item(self.evaluate(container)?, self.evaluate(key)?, value)?,
            (_, targets) => self.unpack(targets, self.iterate(value)?)?,
        }
        Ok(())
    }

    fn unpack(&self, targets: &'a [Node], mut values: &'a [Object<'a>]) -> Raised<()> {
        let starred = targets.iter().any(|target| matches!(target.op, Op::Spread));
        let (wanted, found) = (targets.len() - usize::from(starred), values.len());
        if found < wanted || (found > wanted && !starred) {
            return Kind::ValueError.raise(format!("expected {wanted} values to unpack, not {found}"));
        }
        for target in targets {
            let taken;
            if let (Op::Spread, [rest]) = (&target.op, target.args.as_slice()) {
                (taken, values) = values.split_at(found - wanted);
                self.assign(rest, self.list(taken)?)?;
            } else {
                (taken, values) = values.split_at(1);
                self.assign(target, taken[0])?;
            }
        }
        Ok(())
    }
}
