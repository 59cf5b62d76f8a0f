//! Remembers what a column of text was in a workbook, so that a result that is kept as Parquet still gives a workbook
//! with numbers and dates.

use std::cmp::Reverse;

use arrow_schema::Field;

use crate::table::{Column, SheetType};

const KEY: &str = "matchbook.sheet_type";
/// In the order of [`SheetType::ALL`].
const NAMES: [&str; SheetType::ALL.len()] = ["text", "number", "boolean", "date", "duration"];

/// How many cells of a column had each type.
#[derive(Clone, Default)]
pub struct Tally([usize; SheetType::ALL.len()]);

impl Tally {
    pub fn add(&mut self, column: &Column) {
        let Column::Text(cells) = column else { return };
        let Some(types) = cells.sheet_types() else { return };
        for (cell, sheet_type) in cells.iter().zip(types.iter()) {
            // Words and blanks stay text whatever the column's type, so they have no say.
            let is_figures = |text: &str| !text.is_empty() && !text.contains(char::is_alphabetic);
            if *sheet_type != SheetType::Text || cell.is_some_and(is_figures) {
                self.0[*sheet_type as usize] += 1;
            }
        }
    }

    /// The field, with the commonest type. A cell that is not spelt as that type is still written as text.
    pub fn marked(&self, mut field: Field) -> Field {
        let rank = |sheet_type: &SheetType| (Reverse(self.0[*sheet_type as usize]), *sheet_type == SheetType::Text);
        let commonest = SheetType::ALL.into_iter().min_by_key(rank).unwrap_or_default();
        if commonest != SheetType::Text && self.0[commonest as usize] > 0 {
            field.metadata_mut().insert(KEY.to_owned(), NAMES[commonest as usize].to_owned());
        }
        field
    }
}

pub fn restore(column: Column, field: &Field) -> Column {
    let marked = field.metadata().get(KEY).and_then(|name| NAMES.iter().position(|known| known == name));
    match (column, marked) {
        (Column::Text(cells), Some(at)) => {
            let types = vec![SheetType::ALL[at]; cells.ranges().len()];
            Column::Text(cells.with_sheet_types(Some(types.into())))
        }
        (column, _) => column,
    }
}
