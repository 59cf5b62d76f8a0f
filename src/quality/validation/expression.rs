//! Deirokay's expressions. Each comparison is an ordinary expression; what differs is how they meet nulls.

use std::cmp::Ordering;

use ruff_python_ast::{BoolOp, CmpOp, Expr as Syntax, UnaryOp};
use ruff_text_size::Ranged;

use super::columns::Columns;
use crate::config::Spanned;
use crate::error::{Error, Result};
use crate::expr::{Bound, Expr};
use crate::quality::check::Operand;
use crate::table::{Batch, Cell, Column, Name, Schema, Value};

#[derive(Clone, Copy)]
pub struct Tolerance {
    pub absolute: f64,
    pub relative: f64,
}

pub enum Condition {
    /// A row on which it raises an error is not valid.
    Python(Bound),
    /// `if_null` is the answer wherever a column that it reads is null. Decimals are floats here.
    Comparison {
        bound: Bound,
        if_null: bool,
    },
    /// A date or a time against a text.
    Literal {
        column: Name,
        operator: &'static str,
        operand: Operand,
    },
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
}

/// Whether `a operator b` holds, given how `a` stands to `b`.
pub fn satisfies(order: Ordering, operator: &str) -> bool {
    match order {
        Ordering::Less => matches!(operator, "<" | "<=" | "!="),
        Ordering::Equal => matches!(operator, "<=" | "==" | ">="),
        Ordering::Greater => matches!(operator, ">" | ">=" | "!="),
    }
}

/// Python's spelling of `&`, `|`, `~` and a name in backticks. `=~` becomes `is`, which binds as tightly.
fn as_python(source: &str) -> String {
    let (mut python, mut letters) = (String::new(), source.trim().chars().peekable());
    while let Some(letter) = letters.next() {
        match letter {
            '\'' | '"' => {
                python.push(letter);
                while let Some(inside) = letters.next() {
                    python.push(inside);
                    python.extend(letters.next_if(|_| inside == '\\'));
                    if inside == letter {
                        break;
                    }
                }
            }
            '`' => {
                let name: String = letters.by_ref().take_while(|inside| *inside != '`').collect();
                python.push_str(&format!("row[{}]", serde_json::Value::from(name)));
            }
            '=' | '!' if letters.next_if_eq(&'~').is_some() => {
                python.push_str(if letter == '=' { " is " } else { " is not " })
            }
            '&' => python.push_str(" and "),
            '|' => python.push_str(" or "),
            '~' => python.push_str("not "),
            _ => python.push(letter),
        }
    }
    python
}

struct Translator<'a> {
    source: Spanned<String>,
    scope: Schema,
    columns: &'a Columns,
    tolerance: Tolerance,
}

impl Translator<'_> {
    fn bind(&self, text: String) -> Result<Bound> {
        Expr::parse(&text.as_str().into())
            .and_then(|expr| expr.bind(&self.scope))
            .map_err(|error| error.at(&self.source.span))
    }

    fn text(&self, syntax: &Syntax) -> String {
        format!("({})", &self.source.value[syntax.range()])
    }

    fn condition(&self, syntax: &Syntax) -> Result<Condition> {
        Ok(match syntax {
            Syntax::BoolOp(chain) => {
                let parts = Error::all(chain.values.iter().map(|part| self.condition(part)))?;
                if chain.op == BoolOp::And { Condition::All(parts) } else { Condition::Any(parts) }
            }
            Syntax::UnaryOp(not) if not.op == UnaryOp::Not => Condition::Not(Box::new(self.condition(&not.operand)?)),
            Syntax::Compare(chain) => {
                let lefts = std::iter::once(&*chain.left).chain(&chain.comparators);
                let pairs = lefts.zip(&chain.ops).zip(&chain.comparators);
                Condition::All(Error::all(
                    pairs.map(|((left, operator), right)| self.comparison(left, *operator, right)),
                )?)
            }
            other => Condition::Comparison { bound: self.bind(self.text(other))?, if_null: false },
        })
    }

    fn comparison(&self, left: &Syntax, operator: CmpOp, right: &Syntax) -> Result<Condition> {
        let mirrored = match operator {
            CmpOp::Lt => Some(">"),
            CmpOp::LtE => Some(">="),
            CmpOp::Gt => Some("<"),
            CmpOp::GtE => Some("<="),
            CmpOp::Eq | CmpOp::NotEq => Some(operator.as_str()),
            _ => None,
        };
        for (side, operator, other) in [(left, mirrored.map(|_| operator.as_str()), right), (right, mirrored, left)] {
            if let (Syntax::Name(_) | Syntax::Subscript(_), Some(operator), Syntax::StringLiteral(text)) =
                (side, operator, other)
                && let [column] = self.bind(self.text(side))?.columns()
                && self.columns.kind(column).is_temporal()
            {
                return Ok(Condition::Literal {
                    column: column.clone(),
                    operator,
                    operand: Operand::new(text.value.to_string()),
                });
            }
        }
        let (left, right, Tolerance { absolute, relative }) = (self.text(left), self.text(right), self.tolerance);
        let close = |operator| format!("abs({left} - {right}) {operator} {absolute:e} + {relative:e} * abs({right})");
        let text = match operator {
            CmpOp::Is => close("<="),
            CmpOp::IsNot => close(">"),
            _ => format!("{left} {} {right}", operator.as_str()),
        };
        Ok(Condition::Comparison {
            bound: self.bind(text)?,
            if_null: matches!(operator, CmpOp::NotEq | CmpOp::NotIn | CmpOp::IsNot),
        })
    }
}

impl Condition {
    pub fn python(source: &Spanned<String>, scope: &[Name]) -> Result<Condition> {
        Expr::parse(source)?.bind(&Schema::new(scope.iter().cloned())).map(Condition::Python)
    }

    pub fn translate(
        source: &Spanned<String>,
        scope: &[Name],
        columns: &Columns,
        tolerance: Tolerance,
    ) -> Result<Condition> {
        let source = Spanned { value: as_python(source), span: source.span.clone() };
        // This refuses what is too long or too deep to parse safely.
        Expr::parse(&source.as_str().into()).map_err(|error| error.at(&source.span))?;
        let syntax =
            ruff_python_parser::parse_expression(&source).map_err(|error| Error::new(error.error).at(&source.span))?;
        Translator { source, scope: Schema::new(scope.iter().cloned()), columns, tolerance }.condition(syntax.expr())
    }

    pub fn test(&self, rows: &Batch) -> Result<Vec<bool>> {
        let combine = |parts: &[Condition], all: bool| {
            parts.iter().try_fold(vec![all; rows.len()], |mut verdicts, part| {
                verdicts
                    .iter_mut()
                    .zip(part.test(rows)?)
                    .for_each(|(verdict, holds)| *verdict = if holds == all { *verdict } else { holds });
                Ok(verdicts)
            })
        };
        match self {
            Condition::Python(bound) => Ok(bound.test(rows)?.0),
            Condition::Comparison { bound, if_null } => {
                let columns = Error::all(bound.columns().iter().map(|name| rows.column(name)))?;
                let floats = bound.columns().iter().cloned().zip(columns.iter().map(|column| without_decimals(column)));
                let (mut verdicts, _) = bound.test(&rows.without_columns().with_columns(floats))?;
                for column in columns {
                    verdicts
                        .iter_mut()
                        .zip(column.cells())
                        .filter(|(_, cell)| matches!(cell, Cell::Null))
                        .for_each(|(verdict, _)| *verdict = *if_null);
                }
                Ok(verdicts)
            }
            Condition::Literal { column, operator, operand } => {
                let holds = |cell| operand.compare(cell).map_or(*operator == "!=", |order| satisfies(order, operator));
                Ok(rows.column(column)?.cells().map(holds).collect())
            }
            Condition::All(parts) => combine(parts, true),
            Condition::Any(parts) => combine(parts, false),
            Condition::Not(part) => Ok(part.test(rows)?.into_iter().map(|holds| !holds).collect()),
        }
    }
}

fn without_decimals(column: &Column) -> Column {
    let is_decimal = |value: &Value| matches!(value, Value::Decimal(_));
    match column {
        Column::Values(values) if values.iter().any(is_decimal) => {
            values.iter().map(|value| Value::from(value.as_f64())).collect()
        }
        _ => column.clone(),
    }
}
