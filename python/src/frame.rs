//! A table on its way into the library or out of it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use matchbook::format::{self, Source};
use matchbook::report::Report;
use matchbook::state::Home;
use matchbook::table::{Batch, Cell, Column, Origin, Schema, Sources, Stream, Value};
use matchbook::{Error, Input, Result, Rows};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyCapsule, PyList};
use serde_json::json;

use crate::arrow::{self, ArrowTable};
use crate::call::{Progress, detached, environment, interruptible, json};
use crate::objects;
use crate::restore::{self, Picks, SourceColumn, TextType};

/// Clones share the rows.
#[pyclass(frozen, from_py_object, module = "matchbook._native")]
#[derive(Clone)]
pub struct Frame {
    pub rows: Arc<Rows>,
    /// The arrays that it was read from.
    pub arrow: Option<ArrowTable>,
    /// What messages call it, and its place among the tables of its call. The origins of its rows have both.
    pub name: String,
    pub number: usize,
}

/// A table as the package gives it: a frame, a file with its options as JSON, or a dataset's name.
#[derive(FromPyObject)]
pub enum Table {
    Frame(Frame),
    File(PathBuf, String),
    Dataset(String),
}

impl Table {
    pub fn input(self) -> Result<Input> {
        Ok(match self {
            Table::Frame(frame) => Input::Rows(Rows::clone(&frame.rows)),
            Table::File(path, options) => Input::File(path, json(&options)?),
            Table::Dataset(name) => Input::Dataset(name),
        })
    }

    pub fn named_inputs(tables: Vec<(String, Table)>) -> Result<Vec<(String, Input)>> {
        tables.into_iter().map(|(name, table)| Ok((name, table.input()?))).collect()
    }
}

impl From<Rows> for Frame {
    fn from(rows: Rows) -> Frame {
        Frame { rows: Arc::new(rows), arrow: None, name: String::new(), number: 0 }
    }
}

impl From<Batch> for Frame {
    fn from(batch: Batch) -> Frame {
        Rows::from(batch).into()
    }
}

impl Frame {
    pub fn of(schema: Schema, batches: Vec<Batch>) -> Frame {
        Rows::new(schema, batches).into()
    }

    pub fn schema(&self) -> &Schema {
        self.rows.schema()
    }

    pub fn batches(&self) -> &[Batch] {
        self.rows.batches()
    }
}

fn sources(name: &str, number: usize) -> Sources {
    vec![name.to_owned(); number + 1].into()
}

#[pymethods]
impl Frame {
    /// From anything that has `__arrow_c_stream__`.
    #[new]
    #[pyo3(signature = (table, name, number = 0))]
    fn new(table: &Bound<PyAny>, name: String, number: usize) -> PyResult<Frame> {
        let arrow = arrow::import(table)?;
        interruptible(table.py(), None, move |journal| {
            let source = Source {
                sources: sources(&name, number),
                index: number,
                options: Arc::default(),
                journal: journal.clone(),
                home: Home::temporary()?,
            };
            let (schema, batches) = format::arrays::read(&arrow.schema, &arrow.batches, &source)?;
            Ok(Frame { arrow: Some(arrow), name, number, ..Frame::of(schema, batches) })
        })
    }

    /// From a list of Python objects for each column.
    #[staticmethod]
    fn from_lists(
        py: Python,
        columns: Vec<(String, Bound<PyList>)>,
        count: u64,
        name: String,
        number: usize,
    ) -> PyResult<Frame> {
        let mut read = Vec::new();
        for (column, cells) in columns {
            read.push((column, cells.iter().map(|cell| objects::value(&cell)).collect::<PyResult<Column>>()?));
            py.check_signals()?;
        }
        detached(py, || {
            let mut table =
                Batch::new(sources(&name, number), (1..=count).map(|line| Origin::new(number, line)).collect());
            for (column, cells) in read {
                if table.get(&column).is_some() {
                    return Err(Error::new(format!("{name}: two columns have the same name")));
                }
                table.set(column, cells);
            }
            let schema = table.schema();
            let rows = Rows::read(Stream::from_table(table).map(schema, format::compose_accents))?;
            Ok(Frame { name, number, ..rows.into() })
        })
    }

    fn __len__(&self) -> usize {
        self.rows.len()
    }

    #[getter]
    fn columns(&self) -> Vec<&str> {
        self.schema().names().map(|name| &**name).collect()
    }

    /// Those that came as plain text.
    #[getter]
    fn text_columns(&self) -> Vec<&str> {
        let is_text = |name: &&str| match self.arrow.as_ref().and_then(|arrow| arrow.column(name)) {
            Some((field, _)) => field.data_type().is_string() && field.extension_type_name().is_none(),
            None => self.batches().iter().all(|batch| matches!(batch.get(name), Some(Column::Text(_)))),
        };
        self.columns().into_iter().filter(is_text).collect()
    }

    fn has_floats(&self, column: &str) -> bool {
        matches!(self.rows.cells(column).find(|cell| *cell != Cell::Null), Some(Cell::Other(Value::Float(_))))
    }

    /// A column's cells, as Python objects.
    fn cells<'py>(&self, py: Python<'py>, column: &str) -> PyResult<Vec<Bound<'py, PyAny>>> {
        py.check_signals()?;
        self.rows.cells(column).map(|cell| objects::object(py, cell)).collect()
    }

    /// Its first rows as a page, in JSON.
    fn page(&self, rows: u32) -> String {
        let first: Vec<u32> = (0..rows.min(self.rows.len() as u32)).collect();
        let mut page = Report::default();
        page.rows(&self.rows.take(&first)).paragraph(format!("Rows: {}", self.rows.len()));
        json!(page).to_string()
    }

    /// Each of `columns` has the columns that its cells may have come from, and takes their type if they did.
    fn to_arrow(&self, py: Python, columns: Vec<(String, Vec<SourceColumn>)>, text: TextType) -> PyResult<ArrowTable> {
        let rows = self.rows.clone();
        interruptible(py, None, move |_| restore::arrow_table(&rows, &columns, text))
    }

    /// For those of `columns` whose cells all come from their sources: where each is, counting through the sources in
    /// turn, as 64-bit numbers with -1 for a null. None stands for every row in its order.
    fn picks<'py>(
        &self,
        py: Python<'py>,
        columns: Vec<(String, Vec<SourceColumn>)>,
    ) -> PyResult<HashMap<String, Option<Bound<'py, PyBytes>>>> {
        let rows = self.rows.clone();
        let picks = interruptible(py, None, move |_| Ok(restore::all_picks(&rows, columns)))?;
        Ok(picks.into_iter().map(|(name, picks)| (name, packed(py, &picks))).collect())
    }

    /// Likewise for the rows themselves, among those of `frames`.
    fn origins<'py>(&self, py: Python<'py>, frames: Vec<Frame>) -> PyResult<Option<Bound<'py, PyBytes>>> {
        Ok(packed(py, &detached(py, || Ok(restore::origins(&self.rows, &frames)))?))
    }

    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let columns = self.schema().names().map(|name| (name.to_string(), Vec::new())).collect();
        self.to_arrow(py, columns, TextType::Plain)?.__arrow_c_stream__(py, requested_schema)
    }
}

fn packed<'py>(py: Python<'py>, picks: &Picks) -> Option<Bound<'py, PyBytes>> {
    let Picks::At(places) = picks else { return None };
    Some(PyBytes::new(py, arrow_buffer::ToByteSlice::to_byte_slice(&places[..])))
}

#[pyfunction]
pub fn read(py: Python, table: Table, workspace: Option<PathBuf>, progress: Progress) -> PyResult<Frame> {
    interruptible(py, progress, move |journal| Ok(table.input()?.read(&environment(workspace, journal)?)?.into()))
}

#[pyfunction]
pub fn write(py: Python, table: Table, target: Table, workspace: Option<PathBuf>, progress: Progress) -> PyResult<()> {
    interruptible(py, progress, move |journal| {
        table.input()?.write_to(&target.input()?, &environment(workspace, journal)?).map(drop)
    })
}
