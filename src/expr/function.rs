//! How a function is declared, and how the arguments of a call find its parameters.

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashMap;

use super::exception::{Kind, Raised};
use super::library::LIBRARY;
use super::machine::Machine;
use super::object::{Family, Object, Outcome};
use super::tree::{Node, Op};

/// It is given one argument for each parameter: a tuple for `*values`, and a dict for `**keywords`.
pub(super) type Body = for<'a> fn(&Machine<'a>, &[Object<'a>]) -> Outcome<'a>;

/// A function, a method or a constant. One declaration feeds calls, the reference, the editor and the tests.
pub struct Function {
    /// As Python writes it: `round(number, ndigits=None)`, `str.upper(self)`; `date.year` and `math.pi` take no call.
    /// A default of `...` may be left out, and has no value.
    pub signature: &'static str,
    pub doc: &'static str,
    /// Expressions, and the `repr` of their values. They run as tests.
    pub examples: &'static [(&'static str, &'static str)],
    pub(super) body: Body,
}

impl Function {
    pub fn name(&self) -> &'static str {
        self.signature.split('(').next().unwrap_or_default()
    }
}

pub(super) const fn declare(
    signature: &'static str,
    doc: &'static str,
    examples: &'static [(&'static str, &'static str)],
    body: Body,
) -> Function {
    Function { signature, doc, examples, body }
}

/// A [`Function`] with its signature read.
pub struct Callable {
    pub name: &'static str,
    pub body: Body,
    pub parameters: Vec<Parameter>,
    /// The type that it is a method or an attribute of.
    pub owner: Option<Family>,
    /// It is read, not called.
    pub is_attribute: bool,
}

pub struct Parameter {
    pub name: &'static str,
    default: Option<Fallback>,
    /// 1 for `*values`, 2 for `**keywords`.
    stars: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Fallback {
    Unset,
    None,
    Bool(bool),
    Int(i64),
    Text(&'static str),
}

/// Where a parameter's value comes from, among the arguments of one call.
#[derive(Clone, Debug)]
pub enum Source {
    Given(usize),
    Default(Fallback),
    Rest(Range<usize>),
    Keywords(Vec<(String, usize)>),
}

#[derive(Clone, Debug)]
pub struct Invocation {
    pub callable: &'static Callable,
    pub sources: Vec<Source>,
    /// The defaults that follow the arguments, if these are already in the parameters' order.
    pub in_order: Option<Vec<Fallback>>,
}

/// Calls with up to this many parameters are arranged on the stack.
pub const FEW: usize = 5;

static CALLABLES: LazyLock<Vec<Callable>> =
    LazyLock::new(|| LIBRARY.iter().flat_map(|(_, functions)| *functions).map(Callable::of).collect());

static BY_NAME: LazyLock<HashMap<&str, &Callable>> =
    LazyLock::new(|| CALLABLES.iter().map(|callable| (callable.name, callable)).collect());

impl Callable {
    pub fn all() -> impl Iterator<Item = &'static Callable> + Clone {
        CALLABLES.iter()
    }

    pub fn named(name: &str) -> Option<&'static Callable> {
        BY_NAME.get(name).copied()
    }

    /// The methods or attributes of that name, of any type.
    pub fn members(name: &str) -> impl Iterator<Item = &'static Callable> {
        Callable::all().filter(move |callable| callable.owner.is_some() && callable.short_name() == name)
    }

    pub fn short_name(&self) -> &'static str {
        self.name.rsplit('.').next().unwrap_or_default()
    }

    fn of(function: &Function) -> Callable {
        let name = function.name();
        let family = name.split_once('.').and_then(|(owner, _)| Family::named(owner));
        let written = function.signature.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')'));
        let list = written.unwrap_or(if family.is_some() { "self" } else { "" });
        let parameters = list.split(", ").filter(|text| !text.is_empty()).map(Parameter::of).collect();
        let owner = family.filter(|_| list.starts_with("self"));
        Callable { name, body: function.body, parameters, owner, is_attribute: written.is_none() }
    }

    /// Matches `positional` arguments, then `keywords`, with the parameters.
    pub fn arrange(&'static self, positional: usize, keywords: &[String]) -> Result<Invocation, String> {
        let (name, mut taken, mut by_name_only) = (self.name, 0, false);
        let mut named: Vec<(String, usize)> = keywords.iter().cloned().zip(positional..).collect();
        let mut sources = Vec::new();
        for parameter in &self.parameters {
            let keyword = named.iter().position(|(keyword, _)| keyword == parameter.name);
            sources.push(match (parameter.stars, keyword, parameter.default) {
                (1, ..) => {
                    by_name_only = true;
                    Source::Rest(std::mem::replace(&mut taken, positional)..positional)
                }
                (2, ..) => Source::Keywords(std::mem::take(&mut named)),
                _ if taken < positional && !by_name_only => {
                    taken += 1;
                    Source::Given(taken - 1)
                }
                (_, Some(at), _) => Source::Given(named.remove(at).1),
                (_, None, Some(default)) => Source::Default(default),
                _ => return Err(format!("`{name}` needs its argument `{}`", parameter.name)),
            });
        }
        if taken < positional {
            return Err(format!("`{name}` is given too many arguments"));
        } else if let Some((keyword, _)) = named.first() {
            return Err(format!("`{name}` cannot take `{keyword}=` here"));
        }
        let defaults = sources.iter().skip(positional).map(|source| match source {
            Source::Default(default) => Some(*default),
            _ => None,
        });
        let plain = sources.len() <= FEW && self.parameters.iter().all(|parameter| parameter.stars == 0);
        Ok(Invocation { callable: self, in_order: defaults.collect::<Option<_>>().filter(|_| plain), sources })
    }
}

impl fmt::Debug for Callable {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name)
    }
}

impl Parameter {
    fn of(text: &'static str) -> Parameter {
        let (name, default) = text.split_once('=').map_or((text, None), |(name, default)| (name, Some(default)));
        let default = default.map(|default| match default {
            "..." => Fallback::Unset,
            "None" => Fallback::None,
            "True" | "False" => Fallback::Bool(default == "True"),
            _ => default.parse().map_or(Fallback::Text(default.trim_matches('\'')), Fallback::Int),
        });
        Parameter { name: name.trim_start_matches('*'), default, stars: name.matches('*').count() }
    }
}

impl Fallback {
    #[inline]
    pub fn object<'a>(self) -> Object<'a> {
        match self {
            Fallback::Unset => Object::Unset,
            Fallback::None => Object::None,
            Fallback::Bool(flag) => Object::Bool(flag),
            Fallback::Int(number) => Object::Int(number),
            Fallback::Text(text) => Object::Str(text),
        }
    }
}

impl Invocation {
    /// The place among the call's arguments of the one for this parameter.
    pub fn argument(&self, parameter: &str) -> Option<usize> {
        let at = self.callable.parameters.iter().position(|known| known.name == parameter)?;
        if let Source::Given(argument) = self.sources[at] { Some(argument) } else { None }
    }

    pub fn run<'a>(&self, machine: &Machine<'a>, given: &'a [Object<'a>]) -> Outcome<'a> {
        let arguments = machine.gather(self.sources.iter().map(|source| match source {
            Source::Given(at) => Ok(given[*at]),
            Source::Default(default) => Ok(default.object()),
            Source::Rest(range) => Ok(Object::Tuple(&given[range.clone()])),
            Source::Keywords(named) => {
                machine.dict(named.iter().map(|(name, at)| Ok((machine.string(name)?, given[*at])))).map(Object::Dict)
            }
        }))?;
        machine.spend(given.iter().map(|argument| argument.weight()).sum())?;
        (self.callable.body)(machine, arguments)
    }
}

impl<'a> Machine<'a> {
    /// Calls a function that is a value, such as a `key`.
    pub fn call(&self, function: Object<'a>, arguments: &[Object<'a>]) -> Outcome<'a> {
        self.call_with(function, arguments, &[])
    }

    /// The last of `arguments` are the values of `keywords`.
    pub fn call_with(&self, function: Object<'a>, arguments: &[Object<'a>], keywords: &[String]) -> Outcome<'a> {
        match function {
            Object::Function(callable) => {
                let invocation = callable.arrange(arguments.len() - keywords.len(), keywords);
                let invocation = invocation.map_err(|message| Kind::TypeError.of(message))?;
                if let Some(receiver) =
                    arguments.first().filter(|it| callable.owner.is_some_and(|_| it.family() != callable.owner))
                {
                    return Err(receiver.is_not(&format!("what `{}` works on", callable.name)));
                }
                invocation.run(self, self.copy(arguments)?)
            }
            Object::Lambda(lambda) if keywords.is_empty() => self.call_lambda(lambda, arguments),
            Object::Lambda(_) => Kind::TypeError.raise("a lambda takes its arguments in order, not by name"),
            other => Err(other.is_not("a function")),
        }
    }

    fn call_lambda(&self, lambda: &'a Node, arguments: &[Object<'a>]) -> Outcome<'a> {
        let (parameters, body) = lambda.args.split_at(lambda.args.len() - 1);
        if parameters.len() != arguments.len() {
            return Kind::TypeError.raise(format!("the lambda takes {} arguments", parameters.len()));
        }
        // Each variable has one slot, which a second call would overwrite.
        let is_set =
            |parameter: &Node| matches!(parameter.op, Op::Local(at) if !matches!(self.locals[at].get(), Object::Unset));
        if parameters.iter().any(is_set) {
            return Kind::Limit.raise("a lambda cannot call itself");
        }
        let assign = |values: &mut dyn Iterator<Item = Object<'a>>| -> Raised<()> {
            parameters.iter().zip(values).try_for_each(|(parameter, value)| self.assign(parameter, value))
        };
        assign(&mut arguments.iter().copied())?;
        let result = self.nested(19, || self.evaluate(&body[0]));
        assign(&mut std::iter::repeat(Object::Unset))?;
        result
    }
}
