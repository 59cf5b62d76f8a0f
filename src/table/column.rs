use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Arc;

use super::Value;
use crate::error::{Context, Result};

/// One column of a batch. Cloning shares the cells.
#[derive(Clone, Debug)]
pub enum Column {
    /// Text and nulls only, with no allocation per cell.
    #[doc(hidden)]
    Text(TextColumn),
    #[doc(hidden)]
    Values(Arc<[Value]>),
}

/// Text cells as byte ranges of a shared buffer, which is often the block that was read from disk.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct TextColumn {
    buffer: Arc<String>,
    ranges: Arc<Vec<[u32; 2]>>,
    /// One for each cell, in a column that comes from a workbook.
    sheet_types: Option<Arc<[SheetType]>>,
}

/// What a text cell was in the workbook that it was read from, so that it can be written back as that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[doc(hidden)]
pub enum SheetType {
    #[default]
    Text,
    Number,
    Boolean,
    /// With or without a time.
    Date,
    /// Or a time of day.
    Duration,
}

impl SheetType {
    /// In the order of their discriminants.
    pub const ALL: [SheetType; 5] = [Self::Text, Self::Number, Self::Boolean, Self::Date, Self::Duration];
}

/// A borrowed cell, the same whichever way its column stores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell<'a> {
    /// Missing.
    Null,
    /// Text, which may be empty.
    Text(&'a str),
    /// Never text, and never missing.
    Other(&'a Value),
}

impl TextColumn {
    /// The range of a null cell.
    pub const NULL: [u32; 2] = [u32::MAX, 0];

    /// Each range is a start and an end in `buffer`, or [`TextColumn::NULL`].
    pub fn new(buffer: Arc<String>, ranges: Vec<[u32; 2]>) -> Self {
        TextColumn { buffer, ranges: Arc::new(ranges), sheet_types: None }
    }

    /// `sheet_types` has one for each cell.
    pub fn with_sheet_types(self, sheet_types: Option<Arc<[SheetType]>>) -> Self {
        TextColumn { sheet_types, ..self }
    }

    pub fn sheet_types(&self) -> Option<&Arc<[SheetType]>> {
        self.sheet_types.as_ref()
    }

    pub fn buffer(&self) -> &Arc<String> {
        &self.buffer
    }

    pub fn ranges(&self) -> &[[u32; 2]] {
        &self.ranges
    }

    /// The length of all the cells together.
    pub fn bytes(&self) -> usize {
        self.ranges.iter().map(|[start, end]| end.saturating_sub(*start) as usize).sum()
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Option<&str> {
        let [start, end] = self.ranges[row];
        self.buffer.get(start as usize..end as usize)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<&str>> + Clone {
        self.ranges.iter().map(|&[start, end]| self.buffer.get(start as usize..end as usize))
    }
}

impl<'a> Cell<'a> {
    /// The cell as it would be written in a CSV file.
    #[inline(always)]
    pub fn to_text(self) -> Cow<'a, str> {
        match self {
            Cell::Null => Cow::Borrowed(""),
            Cell::Text(text) => Cow::Borrowed(text),
            Cell::Other(value) => Cow::Owned(value.to_string()),
        }
    }

    /// An owned copy.
    pub fn to_value(self) -> Value {
        match self {
            Cell::Null => Value::Null,
            Cell::Text(text) => text.into(),
            Cell::Other(value) => value.clone(),
        }
    }

    /// Missing, or empty text.
    #[inline]
    pub fn is_blank(self) -> bool {
        match self {
            Cell::Text(text) => text.is_empty(),
            other => matches!(other, Cell::Null),
        }
    }
}

impl<'a> From<&'a Value> for Cell<'a> {
    #[inline]
    fn from(value: &'a Value) -> Self {
        match value {
            Value::Text(text) => Cell::Text(text),
            _ if value.is_missing() => Cell::Null,
            _ => Cell::Other(value),
        }
    }
}

impl Column {
    /// The same value in every row.
    pub fn repeat(value: &Value, rows: usize) -> Column {
        std::iter::once(value.clone()).collect::<Column>().take(&vec![0; rows])
    }

    /// As collecting them would give, but quicker where they are not all text.
    #[doc(hidden)]
    pub fn of_values(values: Vec<Value>) -> Column {
        match values.iter().all(|value| matches!(value, Value::Null | Value::Text(_))) {
            true => values.iter().map(Cell::from).collect(),
            false => Column::Values(values.into()),
        }
    }

    /// The cells of several columns, end to end.
    #[doc(hidden)]
    pub fn concat(parts: &[Column]) -> Column {
        let mut whole = ColumnBuilder::with_capacity(parts.iter().map(Column::len).sum());
        for part in parts {
            if matches!(part, Column::Values(_)) {
                whole.values();
            }
            for row in 0..part.len() {
                whole.push_cell(part.cell(row));
                whole.set_sheet_type(part.sheet_type(row));
            }
        }
        whole.finish()
    }

    #[doc(hidden)]
    #[inline]
    pub fn sheet_type(&self, row: usize) -> SheetType {
        match self {
            Column::Text(TextColumn { sheet_types: Some(types), .. }) => types.get(row).copied().unwrap_or_default(),
            _ => SheetType::Text,
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        match self {
            Column::Text(text) => text.ranges.len(),
            Column::Values(values) => values.len(),
        }
    }

    /// Whether it has no row.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The cell of a row, counted from 0.
    #[inline(always)]
    pub fn cell(&self, row: usize) -> Cell<'_> {
        match self {
            Column::Text(text) => text.get(row).map_or(Cell::Null, Cell::Text),
            Column::Values(values) => Cell::from(&values[row]),
        }
    }

    /// Every cell, in order.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = Cell<'_>> + Clone {
        (0..self.len()).map(|row| self.cell(row))
    }

    /// An owned copy of a cell.
    pub fn value(&self, row: usize) -> Value {
        self.cell(row).to_value()
    }

    /// The cell as it would be written in a CSV file.
    #[inline(always)]
    pub fn text(&self, row: usize) -> Cow<'_, str> {
        self.cell(row).to_text()
    }

    /// The given rows, in that order. A row past the end, such as `u32::MAX`, gives a null.
    pub fn take(&self, rows: &[u32]) -> Column {
        match self {
            Column::Text(text) => {
                let all = text.ranges();
                let ranges = rows.iter().map(|&row| all.get(row as usize).copied().unwrap_or(TextColumn::NULL));
                let types = text.sheet_types().map(|_| rows.iter().map(|&row| self.sheet_type(row as usize)).collect());
                Column::Text(TextColumn::new(text.buffer.clone(), ranges.collect()).with_sheet_types(types))
            }
            Column::Values(values) => {
                Column::Values(rows.iter().map(|&row| values.get(row as usize).cloned().unwrap_or_default()).collect())
            }
        }
    }

    /// The same cells, but that each of `rows`, which are in order, has the next of `cells`.
    #[doc(hidden)]
    pub fn with_cells(&self, rows: &[u32], cells: &Column) -> Column {
        // Copying this much of a buffer whole is quicker than picking one cell out of it.
        const BYTES_FOR_A_CELL: usize = 160;
        if let (Column::Text(old), Column::Text(new)) = (self, cells)
            && old.buffer.len() + new.buffer.len() < (BYTES_FOR_A_CELL * self.len()).min(u32::MAX as usize)
        {
            let (mut ranges, shift) = (Vec::clone(&old.ranges), old.buffer.len() as u32);
            for (row, range) in rows.iter().zip(new.ranges()) {
                ranges[*row as usize] = if *range == TextColumn::NULL { *range } else { range.map(|at| at + shift) };
            }
            let buffer = Arc::new([old.buffer.as_str(), &new.buffer].concat());
            return Column::Text(TextColumn::new(buffer, ranges).with_sheet_types(old.sheet_types.clone()));
        }
        let mut changes = rows.iter().zip(cells.cells()).peekable();
        let merged = |(cell, row)| changes.next_if(|(changed, _)| **changed == row).map_or(cell, |(_, cell)| cell);
        match (self, self.cells().zip(0..).map(merged).collect()) {
            (Column::Text(old), Column::Text(new)) => Column::Text(new.with_sheet_types(old.sheet_types.clone())),
            (_, values) => values,
        }
    }

    /// The cells as they would be written in a CSV file.
    #[doc(hidden)]
    pub fn to_texts(&self) -> Result<TextColumn> {
        match self {
            Column::Text(text) => Ok(text.clone()),
            Column::Values(values) => {
                let mut buffer = String::new();
                let write = |value: &Value| {
                    let start = buffer.len() as u32;
                    let _ = write!(buffer, "{value}");
                    [start, buffer.len() as u32]
                };
                let ranges = values.iter().map(write).collect();
                u32::try_from(buffer.len()).context("a few rows hold more than 4 GB of one column")?;
                Ok(TextColumn::new(Arc::new(buffer), ranges))
            }
        }
    }

    /// A copy that no longer keeps the rest of its read buffer alive.
    #[doc(hidden)]
    pub fn compact(&self) -> Column {
        Column::concat(std::slice::from_ref(self))
    }
}

/// Builds a text column for as long as it is given text, and a column of values otherwise.
#[derive(Default)]
pub struct ColumnBuilder {
    buffer: String,
    ranges: Vec<[u32; 2]>,
    values: Option<Vec<Value>>,
    /// As far as the last cell that has one.
    sheet_types: Vec<SheetType>,
}

impl ColumnBuilder {
    /// An empty column, with room for that many rows.
    pub fn with_capacity(rows: usize) -> Self {
        ColumnBuilder { ranges: Vec::with_capacity(rows), ..Self::default() }
    }

    /// Adds text.
    #[inline]
    pub fn push_str(&mut self, text: &str) {
        self.push_with(|buffer| buffer.push_str(text));
    }

    /// Adds the text that `write` appends to the buffer, with no allocation of its own.
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut String)) {
        let start = self.buffer.len();
        write(&mut self.buffer);
        if self.values.is_none() && self.buffer.len() < u32::MAX as usize {
            self.ranges.push([start as u32, self.buffer.len() as u32]);
        } else {
            let text = Value::from(&self.buffer[start..]);
            self.values().push(text);
            self.buffer.clear();
        }
    }

    /// Adds a missing cell.
    #[inline]
    pub fn push_null(&mut self) {
        match &mut self.values {
            None => self.ranges.push(TextColumn::NULL),
            Some(values) => values.push(Value::Null),
        }
    }

    /// Adds a copy of a cell.
    #[inline]
    pub fn push_cell(&mut self, cell: Cell) {
        match cell {
            Cell::Null => self.push_null(),
            Cell::Text(text) => self.push_str(text),
            Cell::Other(value) => self.values().push(value.clone()),
        }
    }

    /// Adds any value.
    pub fn push(&mut self, value: Value) {
        match value {
            Value::Null => self.push_null(),
            Value::Text(text) if self.values.is_none() => self.push_str(&text),
            other => self.values().push(other),
        }
    }

    /// Says what the cell that was just added had been in a workbook.
    #[doc(hidden)]
    #[inline]
    pub fn set_sheet_type(&mut self, sheet_type: SheetType) {
        if sheet_type != SheetType::Text {
            self.sheet_types.resize(self.len().saturating_sub(1), SheetType::Text);
            self.sheet_types.push(sheet_type);
        }
    }

    fn values(&mut self) -> &mut Vec<Value> {
        self.values.get_or_insert_with(|| {
            let mut values = Vec::with_capacity(self.ranges.capacity());
            values.extend(self.ranges.iter().map(|&[start, end]| self.buffer.get(start as usize..end as usize).into()));
            values
        })
    }

    /// The number of cells so far.
    pub fn len(&self) -> usize {
        self.values.as_ref().map_or(self.ranges.len(), Vec::len)
    }

    /// Whether no cell has been added.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The column.
    pub fn finish(mut self) -> Column {
        match self.values {
            Some(values) => Column::Values(values.into()),
            None => {
                let types = (!self.sheet_types.is_empty()).then(|| {
                    self.sheet_types.resize(self.ranges.len(), SheetType::Text);
                    self.sheet_types.into()
                });
                Column::Text(TextColumn::new(Arc::new(self.buffer), self.ranges).with_sheet_types(types))
            }
        }
    }
}

macro_rules! column_from {
    ($($item:ty => $push:ident),*) => {$(
        #[allow(clippy::extra_unused_lifetimes, reason = "only some item types borrow")]
        impl<'a> FromIterator<$item> for Column {
            fn from_iter<I: IntoIterator<Item = $item>>(items: I) -> Column {
                let items = items.into_iter();
                let mut builder = ColumnBuilder::with_capacity(items.size_hint().0);
                items.for_each(|item| builder.$push(item));
                builder.finish()
            }
        }
    )*};
}

column_from!(Value => push, Cell<'a> => push_cell, &'a str => push_str);
