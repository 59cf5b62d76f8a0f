//! `veto` and `sure_if`: expressions about a pair of rows. They compare dates as dates and numbers as numbers, and a
//! blank makes none of them hold.

use std::collections::HashMap;

use crate::config::Spanned;
use crate::error::{Diagnostic, Error, Result};
use crate::expr::{Bound, Compared, Expr, Operand};
use crate::link::clean::quantity::{read_date, read_number};
use crate::link::clean::{Spelling, fold, is_placeholder};
use crate::link::{Model, RIGHT, Role};
use crate::state::decisions::HIT;
use crate::table::{Batch, Cell, Column, Name, Schema, Value};
use crate::text::date::WrittenDate;
use crate::text::votes::Vote;

/// One of the alternatives that `or` joins.
struct Alternative {
    bound: Bound,
    compared: Vec<Compared>,
    /// It does not hold if one of these is blank.
    needed: Vec<Name>,
}

/// They hold for a pair if any of them does.
#[derive(Default)]
pub struct Conditions {
    pub sources: Vec<String>,
    /// Of a pair, so the right row's start with `hit_`.
    pub columns: Vec<Name>,
    pub warnings: Vec<Diagnostic>,
    alternatives: Vec<Alternative>,
}

/// How each column of a pair writes its dates and numbers.
pub type Spellings = HashMap<Name, Spelling>;

impl Conditions {
    pub fn new(sources: &[Spanned<String>], pair: &Schema) -> Result<Conditions> {
        let mut conditions = Conditions::default();
        for (expression, whole) in
            Error::all(sources.iter().map(|it| Expr::parse(it).and_then(|it| Ok((it.clone(), it.bind(pair)?)))))?
        {
            conditions.columns.extend(whole.columns().iter().cloned());
            conditions.warnings.extend(whole.warnings);
            for mut part in expression.alternatives() {
                let mut needed = part.bind(pair)?.columns().to_vec();
                let schema = Schema::new(needed.iter().cloned());
                needed.retain(|name| !part.asks_if_blank(name));
                let compared = part.take_compared(&schema);
                let renamed = compared.iter().flat_map(|it| &it.operands).map(|(name, _)| name.as_str());
                conditions.alternatives.push(Alternative { bound: part.bind(&pair.with(renamed))?, compared, needed });
            }
        }
        conditions.sources = sources.iter().map(|source| source.value.clone()).collect();
        Ok(conditions)
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    /// Those of one side's own table.
    pub fn columns_of<'a>(&'a self, side: usize, schema: &'a Schema) -> impl Iterator<Item = String> {
        let own = move |name: &'a Name| if side == RIGHT { name.strip_prefix(HIT) } else { Some(&**name) };
        self.columns.iter().filter_map(own).filter(|name| schema.contains(name)).map(str::to_owned)
    }

    /// From a sample of each table. Dates that settle nothing are read as that table's other dates.
    pub fn spellings(&self, samples: [&Batch; 2], model: Option<&Model>) -> Spellings {
        let spelling = |name: &Name| {
            let right = name.strip_prefix(HIT).and_then(|name| samples[1].get(name));
            let cells: Vec<_> =
                right.or(samples[0].get(name)).into_iter().flat_map(Column::cells).map(Cell::to_text).collect();
            let is_settled = cells
                .iter()
                .filter_map(|cell| WrittenDate::scan(cell))
                .any(|date| matches!(date.vote(), Vote::First | Vote::Second));
            let side = usize::from(right.is_some());
            let mut fields = model.iter().flat_map(|model| &model.fields);
            let is_month_first = |(_, column): (&Name, &Column)| {
                Spelling::of_dates(&column.cells().map(Cell::to_text).collect::<Vec<_>>()).month_first
            };
            let month_first = match is_settled {
                true => Spelling::of_dates(&cells).month_first,
                false => {
                    fields.any(|field| field.spelling[side].month_first) || samples[side].columns().any(is_month_first)
                }
            };
            (name.clone(), Spelling { month_first, ..Spelling::of_numbers(&cells) })
        };
        self.columns.iter().map(spelling).collect()
    }

    /// For each pair, whether any holds. One that cannot be worked out stops the run.
    pub fn hold(&self, pairs: &Batch, spellings: &Spellings) -> Result<Vec<bool>> {
        let mut held = vec![false; pairs.len()];
        for Alternative { bound, compared, needed } in &self.alternatives {
            let needed: Vec<Option<&Column>> = needed.iter().map(|name| pairs.get(name)).collect();
            let is_filled =
                |&row: &u32| needed.iter().all(|column| column.is_some_and(|it| !is_blank(it.cell(row as usize))));
            let rows: Vec<u32> = (0..pairs.len() as u32).filter(is_filled).collect();
            let mut filled = pairs.take(&rows).select(&pairs.schema().with(self.columns.iter().cloned()));
            let mut is_readable = vec![true; rows.len()];
            for compared in compared {
                let columns = typed_columns(compared, &filled, spellings, &mut is_readable)?;
                filled =
                    filled.with_columns(compared.operands.iter().map(|(name, _)| name.as_str().into()).zip(columns));
            }
            let (holds, failures) = bound.test(&filled)?;
            if let Some(failure) = failures.into_iter().find(|failure| is_readable[failure.row]) {
                return Err(failure.error.context(format!("the rule failed on {}", filled.place(failure.row))));
            }
            (0..rows.len()).for_each(|at| held[rows[at] as usize] |= holds[at] && is_readable[at]);
        }
        Ok(held)
    }
}

fn is_blank(cell: Cell) -> bool {
    let mut folded = String::new();
    fold(&cell.to_text(), &mut folded);
    // Symbols alone fold to nothing, and `NA` may be a name or a country.
    cell.to_text().trim().is_empty() || !folded.is_empty() && is_placeholder(&folded, Role::Surname)
}

/// The operands of a comparison, row by row. A row in which a date meets something else is not readable.
fn typed_columns(
    compared: &Compared,
    pairs: &Batch,
    spellings: &Spellings,
    is_readable: &mut [bool],
) -> Result<Vec<Column>> {
    let column = |(_, operand): &(String, Operand)| match operand {
        Operand::Column(name) => {
            Ok((pairs.column(name)?.clone(), spellings.get(name.as_str()).copied().unwrap_or_default()))
        }
        Operand::Constant(value) => Ok((Column::repeat(value, pairs.len()), Spelling::default())),
    };
    let columns: Vec<(Column, Spelling)> = compared.operands.iter().map(column).collect::<Result<_>>()?;
    let mut typed = vec![Vec::with_capacity(pairs.len()); columns.len()];
    for (row, is_readable) in is_readable.iter_mut().enumerate() {
        let cells: Vec<(Cell, Spelling)> =
            columns.iter().map(|(column, spelling)| (column.cell(row), *spelling)).collect();
        let has_a_date = cells.iter().any(|(cell, _)| WrittenDate::scan(&cell.to_text()).is_some());
        let read =
            has_a_date.then(|| as_dates(&cells)).flatten().or_else(|| as_numbers(&cells).filter(|_| compared.orders));
        *is_readable &= read.is_some() || !(has_a_date && compared.orders);
        let values = read.unwrap_or_else(|| cells.iter().map(|(cell, _)| cell.to_value()).collect());
        typed.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
    }
    Ok(typed.into_iter().map(Column::from_iter).collect())
}

/// As text that sorts by time, and is no more precise than the vaguest of them.
fn as_dates(cells: &[(Cell, Spelling)]) -> Option<Vec<Value>> {
    let parts = |(cell, spelling): &(Cell, Spelling)| {
        let text = cell.to_text();
        let (year, month, day) = read_date(&text, *spelling)?;
        let written = WrittenDate::scan(&text);
        let year = written.filter(|date| date.short_year).map_or(year, |date| date.year as u32);
        let known = [year, month, day].into_iter().take_while(|&part| part > 0).map(|part| format!("{part:04}"));
        Some(known.chain(written.and_then(|date| date.time).map(|time| time.to_string())).collect::<Vec<_>>())
    };
    let dates: Vec<Vec<String>> = cells.iter().map(parts).collect::<Option<_>>()?;
    let precision = dates.iter().map(Vec::len).min()?;
    Some(dates.iter().map(|parts| parts[..precision].join("-").into()).collect())
}

fn as_numbers(cells: &[(Cell, Spelling)]) -> Option<Vec<Value>> {
    let number = |(cell, spelling): &(Cell, Spelling)| {
        let text = cell.to_text();
        read_number(&text, *spelling).filter(|_| !text.contains(char::is_alphabetic)).map(Value::Float)
    };
    cells.iter().map(number).collect()
}
