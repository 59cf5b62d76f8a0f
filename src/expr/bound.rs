//! Runs a bound expression over a batch.

use bumpalo::Bump;

use super::exception::{Exception, Kind, Raised};
use super::machine::Machine;
use super::object::Object;
use super::quick::{Test, Text};
use super::tree::{Node, Op};
use crate::config::Spanned;
use crate::error::{Diagnostic, Error, Result};
use crate::table::{Batch, Column, ColumnBuilder, Name, RowFailure};

/// The arena is emptied once rows have used this much, so that it stays in the processor's cache.
const ARENA_BYTES: usize = 24 << 10;

/// An expression whose names are all resolved.
#[derive(Clone, Debug)]
pub struct Bound {
    pub(super) source: Spanned<String>,
    pub(super) tree: Node,
    pub(super) columns: Vec<Name>,
    pub(super) locals: usize,
    pub(super) constants: usize,
    /// The same expression, where it is one of the common ones.
    pub(super) quick_text: Option<Text>,
    pub(super) quick_test: Option<Test>,
    pub warnings: Vec<Diagnostic>,
}

impl Bound {
    /// The columns that it reads.
    pub fn columns(&self) -> &[Name] {
        &self.columns
    }

    /// One cell for each row; null where the row failed. Going past a limit is an error for the whole batch.
    pub fn evaluate(&self, batch: &Batch) -> Result<(Column, Vec<RowFailure>)> {
        match &self.tree.op {
            Op::Column(at) => return Ok((batch.column(&self.columns[*at])?.clone(), Vec::new())),
            Op::Literal(value) => return Ok((Column::repeat(value, batch.len()), Vec::new())),
            _ => {}
        }
        let mut cells = ColumnBuilder::with_capacity(batch.len());
        let failures = self.each_row(batch, |machine, result| {
            match result {
                Object::Str(text) => cells.push_str(text),
                other => cells.push(machine.export(other)?),
            }
            Ok(())
        })?;
        Ok((cells.finish(), failures))
    }

    /// For each row, whether the result equals `True`, as `1` does and text does not.
    pub fn test(&self, batch: &Batch) -> Result<(Vec<bool>, Vec<RowFailure>)> {
        self.test_noticing(batch, || ())
    }

    /// The same. `notice` is called for each result that fails the test although Python's `if` would pass it.
    pub fn test_noticing(&self, batch: &Batch, mut notice: impl FnMut()) -> Result<(Vec<bool>, Vec<RowFailure>)> {
        let mut verdicts = Vec::with_capacity(batch.len());
        let failures = self.each_row(batch, |_, result| {
            let holds = match result {
                Object::Bool(flag) => flag,
                Object::Match(_) => true,
                other => other.as_float() == Some(1.0),
            };
            if !holds && result.is_true() {
                notice();
            }
            verdicts.push(holds);
            Ok(())
        })?;
        Ok((verdicts, failures))
    }

    /// Gives `emit` each row's result, or `None` for a row that fails.
    #[inline]
    fn each_row(
        &self,
        batch: &Batch,
        mut emit: impl for<'a> FnMut(&Machine<'a>, Object<'a>) -> Raised<()>,
    ) -> Result<Vec<RowFailure>> {
        let columns = self.columns.iter().map(|name| batch.column(name)).collect::<Result<Vec<_>>>()?;
        let (mut arena, mut failures, mut row) = (Bump::new(), Vec::new(), 0);
        // `a + b` may well add numbers, so the quick way is given up if it seldom answers.
        let mut misses = 0;
        while row < batch.len() {
            arena.reset();
            let machine = Machine::new(&arena, batch, &columns, self.locals, self.constants);
            // The first row pays for the constants, which must not be rebuilt too often however large they are.
            let mut room = None;
            while row < batch.len() && room != Some(0) {
                machine.start_row(row);
                let quick = misses < 16 + row / 16;
                let emitted = if let Some(text) =
                    self.quick_text.as_ref().filter(|_| quick).and_then(|it| it.get(&machine))
                {
                    emit(&machine, Object::Str(text))
                } else if let Some(truth) = self.quick_test.as_ref().filter(|_| quick).and_then(|it| it.holds(&machine))
                {
                    emit(&machine, Object::Bool(truth))
                } else {
                    if quick {
                        misses += 1;
                        machine.start_row(row);
                    }
                    machine.evaluate(&self.tree).and_then(|result| emit(&machine, result))
                };
                if let Err(exception) = emitted {
                    let error = self.describe(&exception, batch, row);
                    if exception.kind == Kind::Limit {
                        return Err(error.context(batch.place(row)));
                    }
                    failures.push(RowFailure { row, error });
                    let _ = emit(&machine, Object::None);
                }
                let used = machine.bytes_used();
                room =
                    Some(room.map_or(ARENA_BYTES + (8 * used).min(16 << 20), |room: usize| room.saturating_sub(used)));
                row += 1;
            }
        }
        Ok(failures)
    }

    /// Says what failed, and what the cells held that it read.
    #[cold]
    fn describe(&self, exception: &Exception, batch: &Batch, row: usize) -> Error {
        let range = exception.range.as_ref().unwrap_or(&self.tree.range);
        let mut read = Vec::new();
        self.tree.walk(&mut |node| match node.op {
            Op::Column(at) if range.contains(&node.range.start) && !read.contains(&at) => read.push(at),
            _ => {}
        });
        if read.is_empty() {
            read.extend(0..self.columns.len());
        }
        let cell = |at: &usize| {
            let name = &self.columns[*at];
            Some(format!("`{name}` is {}", super::display::abridged(&batch.get(name)?.value(row).repr())))
        };
        let cells: Vec<String> = read.iter().filter_map(cell).take(4).collect();
        let message = match exception.kind {
            Kind::Limit => exception.message.clone(),
            kind if cells.is_empty() => format!("{kind:?}: {}", exception.message),
            kind => format!("{kind:?}: {}, where {}", exception.message, cells.join(" and ")),
        };
        super::mistake(&self.source, range, Error::new(message))
    }
}
