//! The expression language: the part of Python that computes a cell, with Python's results.
//!
//! [`Expr::parse`] checks the syntax, [`Expr::bind`] resolves every name, and [`Bound::evaluate`] runs on
//! batches, where only the data can still be wrong. Values borrow from the batch or from an arena, so
//! computing a cell calls no allocator.

mod arithmetic;
mod bind;
mod bound;
mod collections;
mod compare;
mod condition;
mod display;
mod evaluate;
mod exception;
mod fold;
mod format;
mod function;
mod library;
mod machine;
mod object;
mod parse;
mod quick;
mod resolve;
mod statement;
mod subscript;
mod tree;

pub use bound::Bound;
pub use condition::{Compared, Operand};
pub use display::abridged;
pub use function::Function;
pub use library::LIBRARY;
pub use library::numbers::{parse_float, parse_int};

use crate::config::Spanned;
use crate::error::{Error, Result, Span};
use crate::table::{Batch, Schema, Value};
use crate::text::normalize::composed;

/// An expression, or a block of statements that assigns to `cell`.
#[derive(Clone, Debug)]
pub struct Expr {
    source: Spanned<String>,
    tree: tree::Node,
}

impl Expr {
    pub fn parse(source: &Spanned<String>) -> Result<Expr> {
        // Accents are spelt as in the cells that were read, unless they are escaped.
        let source = Spanned { value: composed(source).into_owned(), span: source.span.clone() };
        Ok(Expr { tree: parse::parse(&source)?, source })
    }

    pub fn bind(&self, schema: &Schema) -> Result<Bound> {
        bind::bind(self, schema)
    }

    /// Whether the text uses `name`, spelt just so, as a variable or between the brackets of `row`.
    pub fn mentions(&self, name: &str) -> bool {
        self.tree.any(&|node| match (&node.op, node.args.as_slice()) {
            (tree::Op::Name(written), _) => written == name,
            (tree::Op::Index, [row, key]) => row.is_name("row") && key.text() == Some(name),
            _ => false,
        })
    }
}

/// The value of an expression that reads no column.
pub fn evaluate(source: &str) -> Result<Value> {
    let bound = Expr::parse(&source.into())?.bind(&Schema::default())?;
    let (column, failures) = bound.evaluate(&Batch::from_rows(&Schema::default(), &[Vec::new()]))?;
    failures.into_iter().next().map_or(Ok(column.value(0)), |failure| Err(failure.error))
}

/// Where `part` of an expression is in its file.
fn span_of(source: &Spanned<String>, part: &std::ops::Range<usize>) -> Span {
    if source.span.text().contains(source.as_str()) {
        return source.span.within(source, part.clone());
    }
    // YAML has indented, folded or escaped the text, so the part is looked for on its own.
    let line = source.get(part.clone()).and_then(|text| text.lines().next()).unwrap_or_default();
    let earlier = source.get(..part.start).unwrap_or_default().matches(line).count();
    match source.span.text().match_indices(line).nth(earlier).filter(|_| !line.is_empty()) {
        Some((at, _)) => source.span.within(source.span.text(), at..at + line.len()),
        None => source.span.clone(),
    }
}

fn mistake(source: &Spanned<String>, part: &std::ops::Range<usize>, error: Error) -> Error {
    Error { kind: crate::error::ErrorKind::Invalid, ..error.at(&span_of(source, part)) }
}
