//! Each cell in turn: the null check, the cast, the default, the fix, then the column's constraints.

use std::ops::Bound::{Included, Unbounded};
use std::sync::Arc;

use super::declaration::{Coerce, Declaration, DeclaredColumn};
use super::{Stage, Verdicts};
use crate::error::{Error, Result};
use crate::expr::{Bound, Expr};
use crate::quality::check::{Check, ValueSet};
use crate::quality::finding::{Finding, FindingId};
use crate::quality::marked::{Edits, MarkedBatch};
use crate::quality::options::refuse;
use crate::quality::parser::{Kind, Parser};
use crate::quality::policy::{OnFailure, Policy};
use crate::table::{Cell, Name, Schema, Value};
use crate::text::nulls::{Matching, NullWords};

/// A way to fail, and what then becomes of the cell.
pub struct Handling {
    finding: FindingId,
    policy: Policy,
}

impl Handling {
    pub fn declare(
        verdicts: &mut Verdicts,
        stage: Stage,
        on_error: OnFailure,
        (code, column): (&str, &str),
        reason: &str,
    ) -> Handling {
        let (policy, thresholds) = on_error.handling();
        let finding = Finding::new(code, column, policy.category(), reason).with_thresholds(thresholds);
        Handling { finding: verdicts.declare(stage, finding, None), policy }
    }

    pub fn removes_rows(&self) -> bool {
        matches!(self.policy, Policy::Remove)
    }

    /// Settles those of `rows` that are still kept.
    pub fn settle(&self, batch: &mut MarkedBatch, column: &Name, mut rows: Vec<u32>) -> Result<()> {
        rows.retain(|row| !batch.marks.removed[*row as usize]);
        batch.settle(self.finding, &rows, column, &self.policy)
    }
}

pub struct Coercion {
    pub name: Name,
    pub parser: Parser,
    null_words: NullWords,
    /// What becomes of a cell that is not of the type. With none, there is no cast.
    cast: Option<Handling>,
    null: Option<Handling>,
    default: Option<Value>,
    fix: Option<(Bound, Handling)>,
    /// Each with whether a null passes it.
    constraints: Vec<(Check, bool, Handling)>,
}

impl Coercion {
    pub fn plan(
        column: &DeclaredColumn,
        schema: &Declaration,
        columns: &Schema,
        verdicts: &mut Verdicts,
    ) -> Result<Coercion> {
        let (options, name, node) = (&column.options, &column.name, &column.node);
        let (coerce, on_error) = (options.coerce.unwrap_or(schema.coerce), options.on_error.or(schema.on_error));
        let mut declare = |code, usual, reason: &str| {
            Handling::declare(verdicts, Stage::Coerce, on_error.unwrap_or(usual), (code, name), reason)
        };
        let mut parser = if coerce == Coerce::Skip { Parser::text() } else { column.parser.clone() };
        let null = (options.nullable == Some(false)).then(|| declare("null_value", OnFailure::Collect, "empty"));
        let (code, usual) = if coerce == Coerce::Strict {
            ("failed_type_coercion", OnFailure::Collect)
        } else {
            ("data_type_mismatch", OnFailure::Blank)
        };
        let cast = (coerce != Coerce::Skip).then(|| declare(code, usual, &format!("not {}", parser.kind.described())));
        if null.is_some() && options.default.is_some() {
            return Err(refuse(node, "default", "would never apply, since `nullable` is false"));
        }
        let default = options.default.as_ref().map(|text| {
            let invalid = || Error::new(format!("`default` is not {}", parser.kind.described())).at(&text.span);
            parser.parse(Cell::Text(text)).ok_or_else(invalid)
        });
        let fix = options.fix.as_ref().map(|source| Expr::parse(source)?.bind(columns)).transpose()?;
        let fix = fix.map(|fix| (fix, declare("failed_fix", OnFailure::Collect, "`fix` failed")));

        let mut constraints = Vec::new();
        let mut constrain = |check, spares_nulls, code, reason: &str| {
            constraints.push((check, spares_nulls, declare(code, OnFailure::Collect, reason)))
        };
        if options.blank == Some(false) {
            constrain(Check::NotBlank, false, "blank_value", "blank");
        }
        if let Some(values) = &options.allowed_values {
            constrain(
                Check::In(Arc::new(ValueSet::of(values.0.clone()))),
                false,
                "not_allowed",
                "not an allowed value",
            );
        }
        super::checks::ensure_ordered(node, options.min_value.as_ref(), options.max_value.as_ref())?;
        if let Some(low) = &options.min_value {
            super::checks::ensure_comparable(node, "min_value", low, parser.kind)?;
            constrain(
                Check::Within(Included(low.clone()), Unbounded),
                true,
                "below_minimum",
                &format!("below {}", low.text),
            );
        }
        if let Some(high) = &options.max_value {
            super::checks::ensure_comparable(node, "max_value", high, parser.kind)?;
            constrain(
                Check::Within(Unbounded, Included(high.clone())),
                true,
                "above_maximum",
                &format!("above {}", high.text),
            );
        }
        // The default is no cell of the column.
        parser.watch = Arc::default();
        if on_error.is_none() {
            verdicts.watches.push((Stage::Coerce, name.clone(), parser.watch.clone()));
        }
        let null_words = match parser.kind {
            Kind::String => NullWords::new([""], Matching::Exact),
            _ => NullWords::new(["", "NULL", "None"], Matching::Trimmed),
        };
        Ok(Coercion {
            name: name.clone(),
            default: default.transpose()?,
            parser,
            null_words,
            cast,
            null,
            fix,
            constraints,
        })
    }

    pub fn apply(&self, batch: &mut MarkedBatch) -> Result<()> {
        let name = &self.name;
        let is_null = |text: &str| self.null_words.contains(text);
        let (cells, unreadable) = match &self.cast {
            None if matches!(batch.rows.column(name)?, crate::table::Column::Values(_)) => {
                (batch.rows.column(name)?.clone(), Vec::new())
            }
            _ => self.parser.parse_column(batch.rows.column(name)?, is_null),
        };
        let nulls: Vec<u32> =
            cells.cells().zip(0..).filter(|(cell, _)| matches!(cell, Cell::Null)).map(|(_, row)| row).collect();
        batch.rows.set(name.clone(), cells);
        // A cell fails once.
        let mut failed = vec![false; batch.rows.len()];
        let mut fail = |batch: &mut MarkedBatch, handling: &Handling, mut rows: Vec<u32>| {
            rows.retain(|row| !std::mem::replace(&mut failed[*row as usize], true));
            handling.settle(batch, name, rows)
        };
        self.null.iter().try_for_each(|handling| fail(batch, handling, nulls.clone()))?;
        self.cast.iter().try_for_each(|handling| fail(batch, handling, unreadable.clone()))?;
        if let Some(default) = &self.default {
            let mut edits = Edits::default();
            nulls.iter().for_each(|row| edits.set(*row as usize, default.into()));
            batch.edit(name, edits, None)?;
        }
        if let Some((fix, handling)) = &self.fix {
            let ((fixed, failures), cells, mut edits) =
                (fix.evaluate(&batch.rows)?, batch.rows.column(name)?, Edits::default());
            let mut failing: Vec<u32> = failures.iter().map(|failure| failure.row as u32).collect();
            failing.sort_unstable();
            let is_fixed = |row: &u32| failing.binary_search(row).is_err() && unreadable.binary_search(row).is_err();
            (0..fixed.len() as u32).filter(is_fixed).for_each(|row| edits.set(row as usize, fixed.cell(row as usize)));
            // Most fixes have nothing to say of a null.
            failing.retain(|row| cells.cell(*row as usize) != Cell::Null);
            batch.edit(name, edits, None)?;
            fail(batch, handling, failing)?;
        }
        for (check, spares_nulls, handling) in &self.constraints {
            let cells = batch.rows.column(name)?;
            let mut failing = check.failing(cells)?;
            failing.retain(|row| !(*spares_nulls && cells.cell(*row as usize) == Cell::Null));
            fail(batch, handling, failing)?;
        }
        Ok(())
    }
}
