//! Tables to and from any Python library, with no copy, by Arrow's PyCapsule interface.
//!
//! All the `unsafe` code of the package is in this folder. It follows
//! <https://arrow.apache.org/docs/format/CDataInterface.html> and the C stream interface beside it.

mod abi;
mod export;
mod formats;
mod import;

use std::ffi::CStr;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, Field, FieldRef, SchemaRef};
use matchbook::{Error, Result};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use self::import::StreamReader;
use crate::call::{detached, raised};

const STREAM: &CStr = c"arrow_array_stream";
const SCHEMA: &CStr = c"arrow_schema";

#[pyclass(frozen, module = "matchbook._native")]
#[derive(Clone)]
pub struct ArrowTable {
    pub schema: SchemaRef,
    pub batches: Vec<RecordBatch>,
}

/// Reads all of an object that has `__arrow_c_stream__`.
pub fn import(table: &Bound<PyAny>) -> PyResult<ArrowTable> {
    let py = table.py();
    let capsule = table.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let pointer = capsule.pointer_checked(Some(STREAM))?;
    // SAFETY: a capsule of that name holds a stream, which its consumer may move out and leave released.
    let stream = unsafe { pointer.cast::<abi::Stream>().replace(abi::Stream::released()) };
    // The producer may run a query for each batch, on threads that need the GIL.
    let mut reader = detached(py, || StreamReader::new(stream))?;
    let mut batches = Vec::new();
    while let Some(batch) = detached(py, || reader.next_batch())? {
        batches.push(batch);
        py.check_signals()?;
    }
    Ok(ArrowTable { schema: reader.schema.clone(), batches })
}

impl ArrowTable {
    /// A column's field, and its array in each batch.
    pub fn column(&self, name: &str) -> Option<(&FieldRef, Vec<&ArrayRef>)> {
        let (at, field) = self.schema.fields().find(name)?;
        Some((field, self.batches.iter().map(|batch| batch.column(at)).collect()))
    }

    /// The interface describes a table as one column of structs.
    fn as_field(&self) -> Field {
        Field::new("", DataType::Struct(self.schema.fields().clone()), false)
    }
}

#[pymethods]
impl ArrowTable {
    /// The interface lets a producer pass over the schema that is asked for.
    #[pyo3(signature = (requested_schema = None))]
    pub fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let _ = requested_schema;
        let stream = export::stream(self.as_field(), self.batches.clone()).map_err(|error| raised(py, &error))?;
        PyCapsule::new_with_value(py, stream, STREAM)
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let schema = export::schema(&self.as_field()).map_err(|error| raised(py, &error))?;
        PyCapsule::new_with_value(py, schema, SCHEMA)
    }
}

fn malformed<T>(what: impl std::fmt::Display) -> Result<T> {
    Err(Error::new(format!("the Arrow data is malformed: {what}")))
}
