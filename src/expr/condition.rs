//! Takes a condition apart, for a caller that gives blanks, dates and numbers a meaning of its own.

use super::Expr;
use super::tree::{Comparison, Node, Op};
use crate::table::{Schema, Value};

/// One side of a comparison.
#[derive(Clone, Debug)]
pub enum Operand {
    Column(String),
    Constant(Value),
}

/// Columns and constants that are compared with each other. The expression now reads each under a name of its own.
#[derive(Clone, Debug)]
pub struct Compared {
    pub operands: Vec<(String, Operand)>,
    /// Whether it asks which is greater, rather than whether they are equal.
    pub orders: bool,
}

impl Expr {
    /// The parts that `or` joins at the top.
    pub fn alternatives(&self) -> Vec<Expr> {
        let parts = if matches!(self.tree.op, Op::Or) { &self.tree.args[..] } else { std::slice::from_ref(&self.tree) };
        parts.iter().map(|tree| Expr { source: self.source.clone(), tree: tree.clone() }).collect()
    }

    /// Whether it asks if a column is blank: `not x`, `x == ''` or `x is None`.
    pub fn asks_if_blank(&self, column: &str) -> bool {
        let is_column = |node: &Node| matches!(&node.op, Op::Name(name) if name.eq_ignore_ascii_case(column));
        let is_blank = |node: &Node| matches!(node.value(), Some(Value::Null)) || node.text() == Some("");
        self.tree.any(&|node| match (&node.op, &node.args[..]) {
            (Op::Not, [operand]) => is_column(operand),
            (Op::Compare(how), [a, b]) if matches!(how[..], [Comparison::Equal | Comparison::Is]) => {
                is_column(a) && is_blank(b)
            }
            _ => false,
        })
    }

    /// Renames the operands of each comparison that has only columns of `schema` and constants.
    pub fn take_compared(&mut self, schema: &Schema) -> Vec<Compared> {
        let mut found = Vec::new();
        take_compared(&mut self.tree, schema, &mut found);
        found
    }
}

fn take_compared(node: &mut Node, schema: &Schema, found: &mut Vec<Compared>) {
    use Comparison::*;
    let operand = |node: &Node| match &node.op {
        Op::Name(name) => schema.find(name).map(|name| Operand::Column(name.to_string())),
        _ => node.value().cloned().map(Operand::Constant),
    };
    let operands: Option<Vec<Operand>> = node.args.iter().map(operand).collect();
    match (&node.op, operands) {
        (Op::Compare(how), Some(operands)) if !how.iter().any(|how| matches!(how, Is | IsNot | In | NotIn)) => {
            let names = (0..operands.len()).map(|at| format!("\u{1}{}.{at}", found.len()));
            let compared =
                Compared { operands: names.zip(operands).collect(), orders: !matches!(how[..], [Equal | NotEqual]) };
            node.args.iter_mut().zip(&compared.operands).for_each(|(node, (name, _))| node.op = Op::Name(name.clone()));
            found.push(compared);
        }
        // Its variables may have the names of columns.
        (Op::Collect(..) | Op::Lambda, _) => {}
        _ => node.args.iter_mut().for_each(|node| take_compared(node, schema, found)),
    }
}
