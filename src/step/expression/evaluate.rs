//! Steps that run expressions.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::{Node, OneOrMany, Pairs, Spanned};
use crate::error::{Error, Result};
use crate::expr::{Bound, Expr};
use crate::journal::EntryLevel;
use crate::step::{Example, Planned, Planning, Selection, Step};
use crate::table::{Batch, Column, Name, RowFailure, Schema, Value};

/// Computes columns, in order, each from an expression in Python's syntax: `column: expression`. Columns are
/// variables, and `row['any name']` reaches the others. A list of expressions gives a list.
#[derive(Deserialize, JsonSchema)]
pub struct Eval(Pairs<Node>);

/// One column to compute.
struct Entry {
    column: Name,
    expressions: Vec<Bound>,
    gathers: bool,
}

impl Step for Eval {
    const NAME: &'static str = "eval";
    const EXAMPLES: &'static [Example] = &[
        Example {
            input: "name,born\nAna Roy,19500302\n",
            steps: "- eval:\n    - surname: name.split()[-1].upper()\n    - year: int(born[:4])\n    - old: year < 1960",
            output: "name,born,surname,year,old\nAna Roy,19500302,ROY,1950,True\n",
            datasets: &[],
        },
        Example {
            input: "weight\n2.5\nn/a\n",
            steps: "- eval:\n    - grams: |\n        try:\n          cell = round(1000 * float(weight))\n        except ValueError:\n          cell = None",
            output: "weight,grams\n2.5,2500\nn/a,\n",
            datasets: &[],
        },
    ];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let mut schema = planning.schema.clone();
        let entries = Error::all(self.0.0.iter().map(|(name, written)| {
            let parsed = Error::all(written.items().unwrap_or(std::slice::from_ref(written)).iter().map(parse));
            // `name: name.upper()` means one column, whatever its header's case. `nom: Nom.upper()` means two.
            let rewrites = parsed.iter().flatten().any(|expr| expr.mentions(name));
            let column = schema.find(name).filter(|_| rewrites).cloned().unwrap_or_else(|| name.as_str().into());
            let expressions = parsed.and_then(|all| Error::all(all.iter().map(|expr| bind(expr, &schema, planning))));
            schema.add(column.clone());
            Ok(Entry { column, expressions: expressions?, gathers: written.items().is_some() })
        }))?;
        Ok(compute(schema, entries))
    }
}

/// YAML's own spellings of the constants mean the same as Python's.
fn parse(node: &Node) -> Result<Expr> {
    let constant = match node.read::<Value>()? {
        Value::Map(_) => {
            let hint = "put the expression in quotes, or after `|`: YAML reads `{` and `: ` as a map";
            return Err(Error::new("expected an expression, not a map").hint(hint).at(&node.span));
        }
        constant @ (Value::Null | Value::Bool(_)) => Some(constant.repr()),
        _ => None,
    };
    Expr::parse(&constant.map_or_else(|| node.read(), |value| Ok(Spanned { value, span: node.span.clone() }))?)
}

fn bind(expr: &Expr, schema: &Schema, planning: &mut Planning) -> Result<Bound> {
    let mut bound = expr.bind(schema)?;
    planning.warnings.append(&mut bound.warnings);
    Ok(bound)
}

fn compute(schema: Schema, entries: Vec<Entry>) -> Planned {
    Planned::row_wise(schema, move |mut batch, context| {
        let (mut failures, mut failed) = (Vec::new(), Vec::new());
        for entry in &entries {
            let in_column = |error: Error| error.context(format_args!("column `{}`", entry.column));
            let (column, new) = entry.evaluate(&batch).map_err(in_column)?;
            // What fails next in the same row most likely follows from it.
            for RowFailure { row, error } in new {
                failed.resize(batch.len(), false);
                if !std::mem::replace(&mut failed[row], true) {
                    failures.push(RowFailure { row, error: in_column(error) });
                }
            }
            batch.set(entry.column.clone(), column);
        }
        context.settle(batch, failures)
    })
}

impl Entry {
    fn evaluate(&self, batch: &Batch) -> Result<(Column, Vec<RowFailure>)> {
        if let ([only], false) = (self.expressions.as_slice(), self.gathers) {
            return only.evaluate(batch);
        }
        let results = self.expressions.iter().map(|expression| expression.evaluate(batch));
        let (columns, failures): (Vec<Column>, Vec<_>) = results.collect::<Result<_>>()?;
        let lists = (0..batch.len()).map(|row| Value::list(columns.iter().map(|column| column.value(row))));
        Ok((lists.collect(), failures.concat()))
    }
}

/// Keeps some rows, then some columns.
#[derive(Deserialize, JsonSchema)]
pub struct Keep {
    /// The columns: a list of names, which also sets their order, or a regular expression. All, by default.
    #[serde(default)]
    select: Selection,
    /// An expression. A row stays if it gives `True`, 1 or a regular expression's match.
    #[serde(rename = "where")]
    condition: Option<Node>,
}

impl Step for Keep {
    const NAME: &'static str = "keep";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "id,age,town\n1,34,Albi\n2,17,Rodez\n",
        steps: "- keep:\n    where: int(age) >= 18\n    select: [town, id]",
        output: "town,id\nAlbi,1\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let incoming = planning.schema;
        let condition = self.condition.map(|node| bind(&parse(&node)?, incoming, planning)).transpose();
        let schema = self.select.schema(incoming, &mut planning.warnings);
        Error::all(
            [condition.as_ref().map(drop), schema.as_ref().map(drop)].map(|result| result.map_err(Error::clone)),
        )?;
        let (condition, schema) = (condition?, schema?);
        Ok(Planned::row_wise(schema.clone(), move |batch, context| {
            let Some(condition) = &condition else { return Ok(batch) };
            let mut not_booleans = 0;
            let (verdicts, failures) = condition.test_noticing(&batch, || not_booleans += 1)?;
            let what = "rows dropped because `where` gave a value that is neither `True` nor `False`";
            context.journal().tally(EntryLevel::Warning, what, not_booleans);
            // A condition that fails is not true, so its row goes even under `on_error: blank`.
            let dropped = batch.len() - context.settle(batch.clone(), failures)?.len();
            context.removed("filtered", verdicts.iter().filter(|kept| !**kept).count() - dropped);
            Ok(batch.select(&schema).filter(|row| verdicts[row]))
        }))
    }
}

/// Replaces each cell by the pieces of its normalised words: `ngrams(tokenize(normalize(cell)), n)`.
#[derive(Deserialize, JsonSchema)]
pub struct Ngram {
    /// The columns: a list of names, or a regular expression. All, by default.
    #[serde(default)]
    select: Selection,
    /// The sizes of the pieces; 2 and 3 by default.
    n: Option<OneOrMany<std::num::NonZeroU16>>,
}

impl Step for Ngram {
    const NAME: &'static str = "ngram";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "name\nLe Gall\n",
        steps: "- ngram: {select: [name], n: [3]}",
        output: "name\n\"['gal', 'all']\"\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let sizes = self.n.map_or(vec![2, 3], |sizes| sizes.0.iter().map(|size| size.get()).collect());
        let entries = self.select.resolve(planning.schema, &mut planning.warnings)?.into_iter().map(|column| {
            let cell = format!("row[{}]", Value::from(&*column).repr());
            let source = format!("[] if {cell} is None else ngrams(tokenize(normalize({cell})), {sizes:?})");
            let expression = Expr::parse(&source.as_str().into())?.bind(planning.schema)?;
            Ok(Entry { column, expressions: vec![expression], gathers: false })
        });
        Ok(compute(planning.schema.clone(), Error::all(entries)?))
    }
}
