//! What a name, a dotted name or a call refers to. Columns come before functions, except where one is called.

use std::sync::Arc;

use super::bind::Binder;
use super::function::{Callable, Invocation};
use super::library::{ALIASES, LIBRARY, REFUSED};
use super::tree::{Collection, Node, Op, Until};
use crate::error::{Error, Result, closest};
use crate::table::Value;
use crate::text::pattern::{Pattern, Template};

/// The name under which a function is declared.
fn canonical(path: &str) -> String {
    let renamed = ALIASES.iter().find_map(|(alias, name)| {
        let rest = path.strip_prefix(alias).filter(|rest| rest.is_empty() || rest.starts_with('.'))?;
        Some(format!("{name}{rest}"))
    });
    renamed.filter(|_| Callable::named(path).is_none()).unwrap_or_else(|| path.to_owned())
}

fn is_module(path: &str) -> bool {
    let names = Callable::all().map(|callable| callable.name).chain(ALIASES.iter().map(|(alias, _)| *alias));
    names.filter_map(|name| name.strip_prefix(path)).any(|rest| rest.starts_with('.'))
}

/// An error for a name that Python has and we do without on purpose.
fn refusal(path: &str) -> Option<Error> {
    let root = path.split('.').next()?;
    let (_, reason) = REFUSED.iter().find(|(names, _)| names.contains(&root))?;
    Some(Error::new(format!("`{root}` is not available")).hint(*reason))
}

fn unknown(what: &str, name: &str, known: impl Iterator<Item = &'static str>) -> Error {
    let hint = closest(name, known).map(|near| format!("did you mean `{near}`?"));
    Error::new(format!("no {what} named `{name}`")).hint(hint.unwrap_or("the reference lists all there are".to_owned()))
}

fn no_function(path: &str) -> Error {
    refusal(path).unwrap_or_else(|| unknown("function", path, Callable::all().map(|callable| callable.name)))
}

impl Binder<'_> {
    pub fn is_row(&self, node: &Node) -> bool {
        node.is_name("row") && self.variable("row").is_none()
    }

    /// `row.keys()` or `row.index`.
    pub fn is_row_keys(&self, node: &Node) -> bool {
        match (&node.op, node.args.as_slice()) {
            (Op::Call(_), [method]) => {
                matches!(&method.op, Op::Attribute(name) if name == "keys") && self.is_row(&method.args[0])
            }
            (Op::Attribute(name), [owner]) => name == "index" && self.is_row(owner),
            _ => false,
        }
    }

    /// The dotted name that `node` spells, unless it starts with a variable.
    fn path(&self, node: &Node) -> Option<String> {
        match &node.op {
            Op::Name(name) if self.variable(name).is_none() => {
                Some(self.imports.iter().rev().find(|(local, _)| local == name).map_or(name, |(_, path)| path).clone())
            }
            Op::Attribute(name) => Some(format!("{}.{name}", self.path(&node.args[0])?)),
            _ => None,
        }
    }

    /// The function or constant that a dotted name means. It is `None` if the name starts with a value instead.
    fn member_of_module(&self, node: &Node) -> Option<Result<&'static Callable>> {
        let (path, owner) = (self.path(node)?, self.path(node.args.first()?)?);
        // `date.year` declares an attribute, but nobody writes it without a column named `date`.
        let is_column = owner == "date" || self.schema.find(owner.split('.').next()?).is_some();
        match Callable::named(&canonical(&path)) {
            Some(callable) if callable.owner.is_some() && is_column => None,
            Some(callable) => Some(Ok(callable)),
            None if is_column || Callable::named(&canonical(&owner)).is_some_and(|it| it.is_attribute) => None,
            None if self.schema.is_open() && !owner.contains('.') => None,
            None => (is_module(&owner) || refusal(&owner).is_some()).then(|| Err(no_function(&path))),
        }
    }

    pub fn resolve(&mut self, node: &mut Node) {
        let resolved = match node.op.clone() {
            Op::Name(name) => self.name(node, &name),
            Op::Attribute(name) => self.attribute(node, &name),
            Op::Call(keywords) => self.call(node, &keywords),
            Op::Import(local, path) if is_module(&path) || Callable::named(&canonical(&path)).is_some() => {
                self.imports.push((local, path));
                node.op = Op::Block;
                Ok(())
            }
            Op::Import(_, path) => {
                Err(refusal(&path).unwrap_or_else(|| Error::new(format!("`{path}` is not available"))))
            }
            _ => Ok(()),
        };
        if let Err(error) = resolved {
            self.fail(&node.range, error);
        }
    }

    fn name(&mut self, node: &mut Node, name: &str) -> Result<()> {
        let function = self.path(node).and_then(|path| Callable::named(&canonical(&path)));
        if let Some(slot) = self.variable(name) {
            node.op = Op::Local(slot);
        } else if name == "row" && !self.schema.contains(name) {
            self.columns.extend(self.schema.names().cloned());
            node.op = Op::Row(self.slot());
        } else if let Some(callable) = function.filter(|_| self.schema.find(name).is_none()) {
            read(node, callable)?;
        } else {
            self.column(node, name);
        }
        Ok(())
    }

    fn attribute(&mut self, node: &mut Node, name: &str) -> Result<()> {
        if self.is_row_keys(node) {
            (node.op, node.args) =
                (Op::List, self.schema.names().map(|it| Node::literal(&**it, &node.range)).collect());
        } else if self.is_row(&node.args[0]) {
            self.column(node, name);
        } else if let Some(callable) = self.member_of_module(node) {
            read(node, callable?)?;
        } else {
            self.bind_all(&mut node.args);
            node.op = Op::Method(members(name, true, 1, &[])?);
        }
        Ok(())
    }

    fn call(&mut self, node: &mut Node, keywords: &[String]) -> Result<()> {
        let positional = node.args.len() - keywords.len();
        let callee = &node.args[0];
        let callable = match (&callee.op, self.path(callee)) {
            (Op::Name(_), Some(path)) => Some(Callable::named(&canonical(&path)).ok_or_else(|| no_function(&path))),
            _ => self.member_of_module(callee),
        };
        let spreads = node.args.iter().any(|argument| matches!(argument.op, Op::Spread));
        match (callable.transpose(), callee.op.clone()) {
            (Err(error), _) => self.fail(&callee.range, error),
            (Ok(Some(callable)), _) if spreads || callable.owner.is_some() => {
                (node.args[0].op, node.args[0].args) = (Op::Function(callable), Vec::new());
                self.bind_all(&mut node.args[1..]);
            }
            (Ok(Some(callable)), _) => {
                node.args.remove(0);
                self.invoke(node, arranged(callable, positional - 1, keywords)?)?;
            }
            (Ok(None), Op::Attribute(name)) => {
                let mut method = node.args.remove(0);
                node.args.insert(0, method.args.remove(0));
                self.method(node, &name, keywords, spreads).map_err(|error| self.placed(&method.range, error))?;
            }
            (Ok(None), _) => self.bind_all(&mut node.args),
        }
        Ok(())
    }

    fn method(&mut self, node: &mut Node, name: &str, keywords: &[String], spreads: bool) -> Result<()> {
        if let (true, "get", [_, key, rest @ ..]) = (self.is_row(&node.args[0]), name, node.args.as_slice())
            && let Some(key) = key.text().map(str::to_owned)
            && rest.len() < 2
        {
            match self.schema.resolve(&key) {
                Ok(_) => self.column(node, &key),
                Err(_) => {
                    *node = rest.first().cloned().unwrap_or_else(|| Node::literal(Value::Null, &node.range));
                    self.bind(node);
                }
            }
            return Ok(());
        }
        self.bind_all(&mut node.args);
        if spreads {
            let mut found = Callable::members(name).filter(|it| it.parameters.len() > 1);
            let callable = found.next().filter(|_| found.next().is_none());
            let callable =
                callable.ok_or_else(|| Error::new(format!("`*` is not supported in a call of `.{name}`")))?;
            node.args.insert(0, Node { op: Op::Function(callable), args: Vec::new(), range: node.range.clone() });
        } else {
            node.op = Op::Method(members(name, false, node.args.len() - keywords.len(), keywords)?);
        }
        Ok(())
    }

    fn invoke(&mut self, node: &mut Node, invocation: Invocation) -> Result<()> {
        let name = invocation.callable.name;
        if let Some(Op::Collect(Collection::Generator, _)) = node.args.first().map(|argument| &argument.op) {
            self.until = match name {
                "next" => Until::First,
                "any" => Until::True,
                "all" => Until::False,
                _ => Until::End,
            };
        }
        self.bind_all(&mut node.args);
        if let ("sha1" | "sha256" | "hash", [row @ Node { op: Op::Row(_), .. }]) = (name, node.args.as_mut_slice()) {
            row.op = Op::RowIdentity;
        }
        self.compile_pattern(&mut node.args, &invocation)?;
        node.op = Op::Invoke(Box::new(invocation));
        Ok(())
    }

    /// Compiles a constant pattern, and checks its constant replacement.
    fn compile_pattern(&self, arguments: &mut [Node], invocation: &Invocation) -> Result<()> {
        let given = |parameter| invocation.argument(parameter).map(|at| (at, &arguments[at]));
        let flags = match given("flags").map(|(_, flags)| flags.value()) {
            None => 0,
            Some(Some(Value::Int(flags))) => *flags as u32,
            Some(_) => return Ok(()),
        };
        let Some((at, (source, range))) = given("pattern").and_then(|(at, it)| Some((at, (it.text()?, &it.range))))
        else {
            return Ok(());
        };
        let pattern = Pattern::with_flags(source, flags).map_err(|error| self.placed(range, error))?;
        if let Some((template, range)) = given("repl").and_then(|(_, it)| Some((it.text()?, &it.range))) {
            Template::new(template, &pattern).map_err(|error| self.placed(range, error))?;
        }
        arguments[at].op = Op::Regex(Arc::new(pattern));
        Ok(())
    }
}

/// Makes `node` the function itself, or the value of a constant.
fn read(node: &mut Node, callable: &'static Callable) -> Result<()> {
    node.args.clear();
    let is_constant = callable.is_attribute && callable.owner.is_none();
    node.op = if is_constant {
        Op::Invoke(Box::new(callable.arrange(0, &[]).map_err(Error::new)?))
    } else {
        Op::Function(callable)
    };
    Ok(())
}

fn arranged(callable: &'static Callable, positional: usize, keywords: &[String]) -> Result<Invocation> {
    callable.arrange(positional, keywords).map_err(|message| {
        let declared = LIBRARY.iter().flat_map(|(_, functions)| *functions).find(|it| it.name() == callable.name);
        Error::new(message).hint(format!("it is `{}`", declared.map_or("", |function| function.signature)))
    })
}

/// The type of a cell is not known yet, so this is every method or attribute that would fit.
fn members(name: &str, is_attribute: bool, positional: usize, keywords: &[String]) -> Result<Vec<Invocation>> {
    let named = Callable::members(name).filter(|callable| callable.is_attribute == is_attribute);
    let attempts: Vec<_> = named.map(|callable| arranged(callable, positional, keywords)).collect();
    if attempts.iter().any(Result::is_ok) {
        return Ok(attempts.into_iter().flatten().collect());
    }
    Err(match (attempts.into_iter().find_map(Result::err), Callable::members(name).next()) {
        (Some(error), _) => error,
        (None, Some(_)) if is_attribute => {
            Error::new(format!("`.{name}` is a method")).hint(format!("call it: `.{name}()`"))
        }
        (None, Some(_)) => Error::new(format!("`.{name}` is not a method")).hint("remove the parentheses"),
        (None, None) => {
            let known = Callable::all().filter(|callable| callable.owner.is_some()).map(Callable::short_name);
            unknown("method or attribute", name, known)
        }
    })
}
