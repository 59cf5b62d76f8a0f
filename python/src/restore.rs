//! Gives the columns of a result the types that they came with.
//!
//! A cell inside the library is text, a number or a date, with no width, zone or categories. So a column whose cells
//! can all be found in the caller's table is picked from there, and only the others are built anew.

use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use arrow_array::builder::{GenericStringBuilder, StringViewBuilder};
use arrow_array::{
    Array, ArrayRef, Int64Array, OffsetSizeTrait, RecordBatch, RecordBatchOptions, new_empty_array, new_null_array,
};
use arrow_schema::{DataType, Field, FieldRef, Schema};
use arrow_select::{concat::concat, take::take};
use foldhash::HashMap;
use matchbook::error::Context;
use matchbook::format::arrays::typed_arrays;
use matchbook::table::{Batch, Cell, Column, Value};
use matchbook::{Result, Rows};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::arrow::ArrowTable;
use crate::frame::Frame;

/// The place of a null, or of a row that a step made up.
const NOWHERE: i64 = -1;

/// A column of one of the caller's tables.
#[derive(FromPyObject)]
pub struct SourceColumn {
    #[pyo3(attribute("native"))]
    frame: Frame,
    name: String,
    /// Its cells are text to the caller too, so they need not be looked for one by one.
    is_text: bool,
}

pub enum Picks {
    /// Every row of the sources, in order.
    All,
    At(Vec<i64>),
}

/// How new columns of text are laid out.
#[derive(Clone, Copy)]
pub enum TextType {
    Plain,
    Large,
    View,
}

impl<'py> FromPyObject<'_, 'py> for TextType {
    type Error = PyErr;

    fn extract(name: Borrowed<'_, 'py, PyAny>) -> PyResult<TextType> {
        Ok(match name.extract::<&str>()? {
            "large_string" => TextType::Large,
            "string_view" => TextType::View,
            _ => TextType::Plain,
        })
    }
}

impl Picks {
    fn among(places: Vec<i64>, rows: usize) -> Picks {
        if places.iter().copied().eq(0..rows as i64) { Picks::All } else { Picks::At(places) }
    }
}

/// Which of `frames` a row was read from, and its number there.
fn origin(batch: &Batch, row: usize, frames: &[&Frame]) -> Option<(usize, u32)> {
    let origin = batch.origins()[row];
    let at = frames.iter().position(|frame| frame.number == origin.source() && frame.name == batch.source(row))?;
    let number = origin.line().checked_sub(1).filter(|number| *number < frames[at].rows.len() as u64)?;
    Some((at, number as u32))
}

fn place(origin: Option<(usize, u32)>, frames: &[&Frame]) -> i64 {
    origin.map_or(NOWHERE, |(at, number)| total_rows(&frames[..at]) as i64 + i64::from(number))
}

fn total_rows(frames: &[&Frame]) -> usize {
    frames.iter().map(|frame| frame.rows.len()).sum()
}

pub fn origins(rows: &Rows, frames: &[Frame]) -> Picks {
    let frames: &[&Frame] = &frames.iter().collect::<Vec<_>>();
    let places = rows.batches().iter().flat_map(|batch| (0..batch.len()).map(|row| origin(batch, row, frames)));
    Picks::among(places.map(|origin| place(origin, frames)).collect(), total_rows(frames))
}

/// As values, 1, 1.0 and true are equal. Here they are not.
fn typed(cell: Cell) -> (Cell, Option<Discriminant<Value>>) {
    (cell, if let Cell::Other(value) = cell { Some(discriminant(value)) } else { None })
}

/// Whether no step has touched it, so that it is still the same memory.
fn is_untouched(rows: &Rows, name: &str, source: &SourceColumn) -> bool {
    let is_shared = |(ours, theirs): (&Batch, &Batch)| match (ours.get(name), theirs.get(&source.name)) {
        (Some(Column::Text(a)), Some(Column::Text(b))) => std::ptr::eq(a.ranges(), b.ranges()),
        (Some(Column::Values(a)), Some(Column::Values(b))) => Arc::ptr_eq(a, b),
        _ => false,
    };
    rows.len() == source.frame.rows.len() && rows.batches().iter().zip(source.frame.batches()).all(is_shared)
}

/// If each cell is still that of the row that it was read in.
fn by_origin(rows: &Rows, name: &str, sources: &[SourceColumn]) -> Option<Picks> {
    let frames: Vec<&Frame> = sources.iter().map(|source| &source.frame).collect();
    let of_batch = |batch: &Batch| {
        let origins: Vec<_> = (0..batch.len()).map(|row| origin(batch, row, &frames)).collect();
        let cells_of = |(at, source): (usize, &SourceColumn)| {
            let number = |origin: &Option<(usize, u32)>| origin.filter(|it| it.0 == at).map_or(u32::MAX, |it| it.1);
            source.frame.rows.column(&source.name, &origins.iter().map(number).collect::<Vec<_>>())
        };
        let originals: Vec<Column> = sources.iter().enumerate().map(cells_of).collect();
        let is_unchanged = |(row, origin): (usize, &Option<(usize, u32)>)| {
            let original = origin.map_or(Cell::Null, |(at, _)| originals[at].cell(row));
            typed(batch.get(name).map_or(Cell::Null, |column| column.cell(row))) == typed(original)
        };
        let places = || origins.iter().map(|origin| place(*origin, &frames)).collect();
        origins.iter().enumerate().all(is_unchanged).then(places)
    };
    let places: Vec<Vec<i64>> = rows.batches().par_iter().map(of_batch).collect::<Option<_>>()?;
    Some(Picks::among(places.concat(), total_rows(&frames)))
}

/// If each cell is that of some row of the sources.
fn by_value(rows: &Rows, name: &str, sources: &[SourceColumn]) -> Option<Picks> {
    let mut places = HashMap::default();
    places.insert(typed(Cell::Null), NOWHERE);
    for (cell, place) in sources.iter().flat_map(|source| source.frame.rows.cells(&source.name)).zip(0..) {
        places.entry(typed(cell)).or_insert(place);
    }
    rows.cells(name).map(|cell| places.get(&typed(cell)).copied()).collect::<Option<_>>().map(Picks::At)
}

fn picks(rows: &Rows, name: &str, sources: &[SourceColumn]) -> Option<Picks> {
    match sources {
        [] => None,
        [only] if is_untouched(rows, name, only) => Some(Picks::All),
        _ if sources.iter().all(|source| source.is_text) => by_origin(rows, name, sources),
        _ => by_origin(rows, name, sources).or_else(|| by_value(rows, name, sources)),
    }
}

pub fn all_picks(rows: &Rows, columns: Vec<(String, Vec<SourceColumn>)>) -> Vec<(String, Picks)> {
    columns.into_par_iter().filter_map(|(name, sources)| picks(rows, &name, &sources).map(|it| (name, it))).collect()
}

/// The field that the sources share, and all their arrays.
fn source_arrays(sources: &[SourceColumn]) -> Option<(&FieldRef, Vec<&dyn Array>)> {
    let columns = sources.iter().map(|source| source.frame.arrow.as_ref()?.column(&source.name));
    let columns: Vec<_> = columns.collect::<Option<_>>()?;
    let field = columns.first()?.0;
    let is_alike = |other: &Field| other.data_type() == field.data_type() && other.metadata() == field.metadata();
    let arrays = columns.iter().flat_map(|(_, arrays)| arrays.iter().map(|&array| array.as_ref())).collect();
    columns.iter().all(|(other, _)| is_alike(other)).then_some((field, arrays))
}

/// None too if the arrays are too large to be joined.
fn picked(rows: &Rows, name: &str, sources: &[SourceColumn]) -> Option<(Field, ArrayRef)> {
    let (field, arrays) = source_arrays(sources)?;
    let picks = picks(rows, name, sources)?;
    let whole = if arrays.is_empty() { new_empty_array(field.data_type()) } else { concat(&arrays).ok()? };
    let array = match picks {
        Picks::All => whole,
        Picks::At(_) if whole.is_empty() => new_null_array(field.data_type(), rows.len()),
        Picks::At(places) => {
            let places: Int64Array = places.into_iter().map(|place| (place != NOWHERE).then_some(place)).collect();
            take(&whole, &places, None).ok()?
        }
    };
    Some((Field::clone(field).with_name(name), array))
}

fn text_array<Offset: OffsetSizeTrait>(rows: &Rows, name: &str, bytes: usize) -> ArrayRef {
    let mut builder = GenericStringBuilder::<Offset>::with_capacity(rows.len(), bytes);
    rows.cells(name).for_each(|cell| builder.append_option((cell != Cell::Null).then(|| cell.to_text())));
    Arc::new(builder.finish())
}

fn built(rows: &Rows, name: &str, text: TextType) -> Result<ArrayRef> {
    // The tables of `dedupe` may each lack some columns.
    let part = |batch: &Batch| batch.get(name).cloned().unwrap_or_else(|| Column::repeat(&Value::Null, batch.len()));
    let parts: Vec<Column> = rows.batches().iter().map(part).collect();
    if let Some(arrays) = typed_arrays(&parts) {
        return concat(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>()).context(name);
    }
    // With no cell to tell by, a probability is still a number.
    if name.ends_with("_probability") && rows.cells(name).all(|cell| cell == Cell::Null) {
        return Ok(new_null_array(&DataType::Float64, rows.len()));
    }
    let bytes = || parts.iter().map(|part| Ok(part.to_texts()?.bytes())).sum::<Result<usize>>();
    Ok(match text {
        TextType::View => {
            let mut builder = StringViewBuilder::with_capacity(rows.len());
            rows.cells(name).for_each(|cell| builder.append_option((cell != Cell::Null).then(|| cell.to_text())));
            Arc::new(builder.finish())
        }
        TextType::Plain
            if let bytes = bytes()?
                && i32::try_from(bytes).is_ok() =>
        {
            text_array::<i32>(rows, name, bytes)
        }
        TextType::Plain | TextType::Large => text_array::<i64>(rows, name, bytes()?),
    })
}

pub fn arrow_table(rows: &Rows, columns: &[(String, Vec<SourceColumn>)], text: TextType) -> Result<ArrowTable> {
    let column = |(name, sources): &(String, Vec<SourceColumn>)| {
        if let Some(picked) = picked(rows, name, sources) {
            return Ok(picked);
        }
        let text = match source_arrays(sources).map(|(field, _)| field.data_type()) {
            Some(DataType::LargeUtf8) => TextType::Large,
            Some(DataType::Utf8View) => TextType::View,
            _ => text,
        };
        built(rows, name, text).map(|array| (Field::new(name, array.data_type().clone(), true), array))
    };
    let (fields, arrays): (Vec<Field>, Vec<ArrayRef>) = columns.par_iter().map(column).collect::<Result<_>>()?;
    let schema = Arc::new(Schema::new(fields));
    let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
    let batch = RecordBatch::try_new_with_options(schema.clone(), arrays, &options).context("the result")?;
    Ok(ArrowTable { schema, batches: vec![batch] })
}
