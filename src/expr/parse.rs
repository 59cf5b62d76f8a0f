//! From text to our tree. The only module that sees the Python parser's own tree.

use std::cell::Cell;
use std::ops::Range;

use ruff_python_ast as ast;
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::Ranged;

use super::exception::Kind;
use super::mistake;
use super::tree::{Collection, Comparison, Node, Op, Operator, Until};
use crate::config::Spanned;
use crate::error::{Error, Result};
use crate::table::Value;

const LONGEST: usize = 200_000;
const DEEPEST: usize = 100;
/// The parser drops its tree by recursion, and each character can add a level.
const FITS_ANY_STACK: usize = 1000;

pub fn parse(source: &Spanned<String>) -> Result<Node> {
    let work = || Lowering { source, depth: Cell::new(0) }.program();
    match source.len() {
        ..=FITS_ANY_STACK => work(),
        length @ ..=LONGEST => std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size((4 << 20) + 1024 * length).spawn_scoped(scope, work)?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        }),
        _ => Err(Error::new("an expression may have 200,000 characters at most")
            .hint("put long lists in a dataset, and `join` it")
            .at(&source.span)),
    }
}

struct Lowering<'a> {
    source: &'a Spanned<String>,
    depth: Cell<usize>,
}

impl Lowering<'_> {
    fn range(&self, at: &impl Ranged) -> Range<usize> {
        let indent = self.source.len() - self.source.trim_start().len();
        indent + at.start().to_usize()..indent + at.end().to_usize()
    }

    fn node(&self, op: Op, args: Vec<Node>, at: &impl Ranged) -> Node {
        Node { op, args, range: self.range(at) }
    }

    fn literal(&self, value: impl Into<Value>, at: &impl Ranged) -> Node {
        Node::literal(value, &self.range(at))
    }

    fn refuse<T>(&self, what: &str, hint: &str, at: &impl Ranged) -> Result<T> {
        Err(mistake(self.source, &self.range(at), Error::new(format!("{what} is not supported")).hint(hint)))
    }

    fn deeper<T>(&self, levels: usize, at: &impl Ranged, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let depth = self.depth.replace(self.depth.get() + levels);
        let result = match depth + levels {
            ..=DEEPEST => work(),
            _ => self.refuse("nesting deeper than 100 levels", "compute parts of it in columns of their own", at),
        };
        self.depth.set(depth);
        result
    }

    fn program(&self) -> Result<Node> {
        let module = ruff_python_parser::parse_module(self.source.trim_start()).map_err(|error| {
            let hint = "expressions are Python 3; YAML takes one level of quotes, so constant text is \"'text'\"";
            let message = Error::new(format!("invalid expression: {}", error.error)).hint(hint);
            mistake(self.source, &self.range(&error.location), message)
        })?;
        match &module.syntax().body[..] {
            [] => Ok(self.literal("", module.syntax())),
            [Stmt::Expr(only)] => self.expression(&only.value),
            statements => self.block(statements, module.syntax()),
        }
    }

    fn block(&self, statements: &[Stmt], at: &impl Ranged) -> Result<Node> {
        let lowered = statements.iter().map(|statement| self.deeper(2, statement, || self.statement(statement)));
        Ok(self.node(Op::Block, Error::all(lowered)?, at))
    }

    fn statement(&self, at: &Stmt) -> Result<Node> {
        let block = |statements: &[Stmt]| self.block(statements, at);
        let (op, args) = match at {
            Stmt::Expr(it) => return self.expression(&it.value),
            Stmt::Assign(it) => (Op::Assign, self.all(it.targets.iter().chain([&*it.value]))?),
            Stmt::AugAssign(it) => {
                let value = self.node(self.operator(it.op, at)?, self.all([&*it.target, &*it.value])?, at);
                (Op::Assign, vec![self.expression(&it.target)?, value])
            }
            Stmt::If(it) => {
                let mut args = vec![self.expression(&it.test)?, block(&it.body)?];
                for clause in &it.elif_else_clauses {
                    args.extend(self.all(&clause.test)?);
                    args.push(block(&clause.body)?);
                }
                args.resize(args.len() | 1, block(&[])?);
                (Op::Choice, args)
            }
            Stmt::For(it) if !it.is_async => {
                (Op::For, [self.all([&*it.target, &*it.iter])?, vec![block(&it.body)?, block(&it.orelse)?]].concat())
            }
            Stmt::While(it) => (Op::While, vec![self.expression(&it.test)?, block(&it.body)?, block(&it.orelse)?]),
            Stmt::Try(it) if !it.is_star => {
                let parts = [&it.body, &it.orelse, &it.finalbody].map(|part| block(part));
                (Op::Try, Error::all(parts.into_iter().chain(it.handlers.iter().map(|it| self.handler(it))))?)
            }
            Stmt::Raise(it) => self.raise(it)?,
            Stmt::Assert(it) => {
                let raise = self.node(Op::Raise(Kind::AssertionError), self.all(it.msg.as_deref())?, at);
                (Op::Choice, vec![self.expression(&it.test)?, block(&[])?, raise])
            }
            Stmt::Import(it) => (Op::Block, it.names.iter().map(|alias| self.import(None, alias)).collect()),
            Stmt::ImportFrom(it) => {
                (Op::Block, it.names.iter().map(|alias| self.import(it.module.as_ref(), alias)).collect())
            }
            Stmt::Pass(_) => (Op::Block, Vec::new()),
            Stmt::Break(_) => (Op::Break, Vec::new()),
            Stmt::Continue(_) => (Op::Continue, Vec::new()),
            Stmt::FunctionDef(_) => return self.refuse("`def`", "use `name = lambda x: …`", at),
            Stmt::Return(_) => return self.refuse("`return`", "assign the result to `cell`", at),
            Stmt::Delete(_) => return self.refuse("`del`", "use `.pop()`, or the `delete` step for a column", at),
            _ => {
                let word = self.source.get(self.range(at)).and_then(|text| text.split_whitespace().next());
                let hint = "a block may use assignments, `if`, `for`, `while`, `try`, `raise`, `assert` and `import`";
                return self.refuse(&format!("this `{}` statement", word.unwrap_or_default()), hint, at);
            }
        };
        Ok(self.node(op, args, at))
    }

    fn import(&self, module: Option<&ast::Identifier>, alias: &ast::Alias) -> Node {
        let path = module.map_or(alias.name.to_string(), |module| format!("{module}.{}", alias.name));
        self.node(Op::Import(alias.asname.as_ref().unwrap_or(&alias.name).to_string(), path), Vec::new(), alias)
    }

    fn exception(&self, class: &Expr) -> Result<Kind> {
        let range = self.range(class);
        Kind::named(self.source.get(range.clone()).unwrap_or_default()).map_err(|it| mistake(self.source, &range, it))
    }

    fn handler(&self, ast::ExceptHandler::ExceptHandler(it): &ast::ExceptHandler) -> Result<Node> {
        let kinds = match it.type_.as_deref() {
            None => vec![Kind::Exception],
            Some(Expr::Tuple(classes)) => Error::all(classes.elts.iter().map(|class| self.exception(class)))?,
            Some(class) => vec![self.exception(class)?],
        };
        let mut args = vec![self.block(&it.body, it)?];
        args.extend(it.name.iter().map(|name| self.node(Op::Name(name.to_string()), Vec::new(), name)));
        Ok(self.node(Op::Except(kinds), args, it))
    }

    fn raise(&self, it: &ast::StmtRaise) -> Result<(Op, Vec<Node>)> {
        match it.exc.as_deref() {
            Some(Expr::Call(call)) => Ok((Op::Raise(self.exception(&call.func)?), self.all(&call.arguments.args)?)),
            Some(class) => Ok((Op::Raise(self.exception(class)?), Vec::new())),
            None => self.refuse("a bare `raise`", "write `raise ValueError('why')`", it),
        }
    }

    fn all<'e>(&self, expressions: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<Node>> {
        expressions.into_iter().map(|expression| self.expression(expression)).collect()
    }

    fn expression(&self, at: &Expr) -> Result<Node> {
        self.deeper(1, at, || self.parts(at).map(|(op, args)| self.node(op, args, at)))
    }

    fn parts(&self, at: &Expr) -> Result<(Op, Vec<Node>)> {
        let (op, args): (Op, Vec<&Expr>) = match at {
            Expr::Name(it) => (Op::Name(it.id.to_string()), vec![]),
            Expr::Attribute(it) => (Op::Attribute(it.attr.to_string()), vec![&it.value]),
            Expr::BinOp(it) => (self.operator(it.op, at)?, vec![&it.left, &it.right]),
            Expr::BoolOp(it) => (if it.op == ast::BoolOp::And { Op::And } else { Op::Or }, it.values.iter().collect()),
            Expr::UnaryOp(it) => (unary(it.op), vec![&it.operand]),
            Expr::Compare(it) => {
                let operands = [&*it.left].into_iter().chain(&it.comparators);
                (Op::Compare(it.ops.iter().map(|op| comparison(*op)).collect()), operands.collect())
            }
            Expr::If(_) => (Op::Choice, alternatives(at)),
            Expr::Named(it) => (Op::Assign, vec![&it.target, &it.value]),
            Expr::List(it) => (Op::List, it.elts.iter().collect()),
            Expr::Tuple(it) => (Op::Tuple, it.elts.iter().collect()),
            Expr::Set(it) => (Op::Set, it.elts.iter().collect()),
            Expr::Starred(it) => (Op::Spread, vec![&it.value]),
            Expr::Dict(it) => return self.dict(it),
            Expr::Subscript(it) => return self.subscript(it),
            Expr::Call(it) => return self.call(it),
            Expr::Lambda(it) => return self.lambda(it),
            Expr::FString(it) => return self.f_string(it),
            Expr::ListComp(it) => return self.collect(Collection::List, vec![&it.elt], &it.generators, at),
            Expr::SetComp(it) => return self.collect(Collection::Set, vec![&it.elt], &it.generators, at),
            Expr::Generator(it) => return self.collect(Collection::Generator, vec![&it.elt], &it.generators, at),
            Expr::DictComp(ast::ExprDictComp { key: Some(key), value, generators, .. }) => {
                return self.collect(Collection::Dict, vec![key, value], generators, at);
            }
            _ => (self.constant(at)?, vec![]),
        };
        Ok((op, self.all(args)?))
    }

    fn constant(&self, at: &Expr) -> Result<Op> {
        Ok(Op::Literal(match at {
            Expr::NoneLiteral(_) => Value::Null,
            Expr::BooleanLiteral(it) => it.value.into(),
            Expr::StringLiteral(it) => it.value.to_str().into(),
            Expr::BytesLiteral(it) => return Ok(Op::Bytes(it.value.bytes().collect())),
            Expr::NumberLiteral(it) => match &it.value {
                ast::Number::Float(number) => (*number).into(),
                ast::Number::Int(number) if number.as_i64().is_some() => number.as_i64().into(),
                ast::Number::Int(_) => return self.refuse("an integer past 64 bits", "write it as a float", at),
                ast::Number::Complex { .. } => return self.refuse("a complex number", "use two columns", at),
            },
            Expr::Await(_) => return self.refuse("`await`", "an expression only computes a cell", at),
            Expr::Yield(_) | Expr::YieldFrom(_) => return self.refuse("`yield`", "use a comprehension", at),
            _ => return self.refuse("this syntax", "the manual lists what an expression may use", at),
        }))
    }

    fn operator(&self, operator: ast::Operator, at: &impl Ranged) -> Result<Op> {
        Ok(Op::Binary(match operator {
            ast::Operator::Add => Operator::Add,
            ast::Operator::Sub => Operator::Subtract,
            ast::Operator::Mult => Operator::Multiply,
            ast::Operator::Div => Operator::Divide,
            ast::Operator::FloorDiv => Operator::FloorDivide,
            ast::Operator::Mod => Operator::Modulo,
            ast::Operator::Pow => Operator::Power,
            ast::Operator::LShift => Operator::ShiftLeft,
            ast::Operator::RShift => Operator::ShiftRight,
            ast::Operator::BitAnd => Operator::And,
            ast::Operator::BitOr => Operator::Or,
            ast::Operator::BitXor => Operator::Xor,
            ast::Operator::MatMult => return self.refuse("`@`", "constant text takes quotes", at),
        }))
    }

    fn or_none(&self, expression: Option<&Expr>, at: &impl Ranged) -> Result<Node> {
        expression.map_or(Ok(self.literal(Value::Null, at)), |expression| self.expression(expression))
    }

    fn dict(&self, it: &ast::ExprDict) -> Result<(Op, Vec<Node>)> {
        let mut args = Vec::new();
        for item in &it.items {
            let spread = || Ok(self.node(Op::Spread, Vec::new(), it));
            args.push(item.key.as_ref().map_or_else(spread, |key| self.expression(key))?);
            args.push(self.expression(&item.value)?);
        }
        Ok((Op::Dict, args))
    }

    fn subscript(&self, it: &ast::ExprSubscript) -> Result<(Op, Vec<Node>)> {
        let Expr::Slice(slice) = &*it.slice else { return Ok((Op::Index, self.all([&*it.value, &*it.slice])?)) };
        let parts = [Some(&*it.value), slice.lower.as_deref(), slice.upper.as_deref(), slice.step.as_deref()];
        Ok((Op::Slice, parts.into_iter().map(|part| self.or_none(part, it)).collect::<Result<_>>()?))
    }

    fn call(&self, it: &ast::ExprCall) -> Result<(Op, Vec<Node>)> {
        let ast::Arguments { args, keywords, .. } = &it.arguments;
        let names = keywords.iter().map(|keyword| match &keyword.arg {
            Some(name) => Ok(name.to_string()),
            None => self.refuse("`**` in a call", "name the arguments, or use `.format_map(row)`", keyword),
        });
        let parts = [&*it.func].into_iter().chain(args).chain(keywords.iter().map(|keyword| &keyword.value));
        Ok((Op::Call(Error::all(names)?), self.all(parts)?))
    }

    fn lambda(&self, it: &ast::ExprLambda) -> Result<(Op, Vec<Node>)> {
        let mut args = Vec::new();
        if let Some(parameters) = &it.parameters {
            if parameters.len() != parameters.args.len() || parameters.args.iter().any(|it| it.default.is_some()) {
                return self.refuse("a lambda with defaults or `*`", "give it plain parameters", it);
            }
            args.extend(
                parameters.args.iter().map(|it| self.node(Op::Name(it.parameter.name.to_string()), vec![], it)),
            );
        }
        args.push(self.expression(&it.body)?);
        Ok((Op::Lambda, args))
    }

    fn collect(
        &self,
        collection: Collection,
        item: Vec<&Expr>,
        loops: &[ast::Comprehension],
        at: &Expr,
    ) -> Result<(Op, Vec<Node>)> {
        self.deeper(1 + 3 * loops.len(), at, || {
            let mut body = self.node(Op::Emit(Until::End, 0), self.all(item)?, at);
            for it in loops.iter().rev() {
                if !it.ifs.is_empty() {
                    let condition = self.node(Op::And, self.all(&it.ifs)?, it);
                    body = self.node(Op::Choice, vec![condition, body, self.literal(Value::Null, it)], it);
                }
                body = self.node(Op::Each, vec![self.expression(&it.target)?, self.expression(&it.iter)?, body], it);
            }
            Ok((Op::Collect(collection, 0), vec![body]))
        })
    }

    fn f_string(&self, it: &ast::ExprFString) -> Result<(Op, Vec<Node>)> {
        let parts = it.value.iter().map(|part| match part {
            ast::FStringPart::Literal(text) => Ok(vec![self.literal(&*text.value, text)]),
            ast::FStringPart::FString(text) => self.fields(&text.elements),
        });
        Ok((Op::Concatenate, Error::all(parts)?.concat()))
    }

    fn fields(&self, elements: &[ast::InterpolatedStringElement]) -> Result<Vec<Node>> {
        let mut parts = Vec::new();
        for element in elements {
            match element {
                ast::InterpolatedStringElement::Literal(text) => parts.push(self.literal(&*text.value, text)),
                ast::InterpolatedStringElement::Interpolation(field) => {
                    parts.extend(field.debug_text.iter().map(|text| self.literal(text.as_str(), field)));
                    let shown = (field.debug_text.is_some() && field.format_spec.is_none()).then_some('r');
                    let specification = field.format_spec.as_ref().map_or(&[][..], |it| &it.elements[..]);
                    let specification = self.deeper(2, field, || self.fields(specification))?;
                    let args =
                        vec![self.expression(&field.expression)?, self.node(Op::Concatenate, specification, field)];
                    parts.push(self.node(Op::Format(field.conversion.to_char().or(shown)), args, field));
                }
            }
        }
        Ok(parts)
    }
}

/// `a if x else b if y else c` as one list, so that a long chain is not a deep one.
fn alternatives(mut chain: &Expr) -> Vec<&Expr> {
    let mut parts = Vec::new();
    while let Expr::If(it) = chain {
        parts.extend([&*it.test, &*it.body]);
        chain = &it.orelse;
    }
    parts.push(chain);
    parts
}

fn unary(operator: ast::UnaryOp) -> Op {
    match operator {
        ast::UnaryOp::Not => Op::Not,
        ast::UnaryOp::Invert => Op::Invert,
        ast::UnaryOp::UAdd => Op::Plus,
        ast::UnaryOp::USub => Op::Negate,
    }
}

fn comparison(operator: ast::CmpOp) -> Comparison {
    match operator {
        ast::CmpOp::Eq => Comparison::Equal,
        ast::CmpOp::NotEq => Comparison::NotEqual,
        ast::CmpOp::Lt => Comparison::Less,
        ast::CmpOp::LtE => Comparison::LessOrEqual,
        ast::CmpOp::Gt => Comparison::Greater,
        ast::CmpOp::GtE => Comparison::GreaterOrEqual,
        ast::CmpOp::Is => Comparison::Is,
        ast::CmpOp::IsNot => Comparison::IsNot,
        ast::CmpOp::In => Comparison::In,
        ast::CmpOp::NotIn => Comparison::NotIn,
    }
}
