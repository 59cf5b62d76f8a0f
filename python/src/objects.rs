//! Cells to and from Python objects, for lists of dicts and for pandas without pyarrow.

use bigdecimal::BigDecimal;
use jiff::civil::{Date, Time};
use matchbook::table::{Cell, Value};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{
    PyBool, PyBytes, PyDate, PyDateTime, PyDict, PyFloat, PyInt, PyList, PyString, PyTime, PyTuple, PyType,
};

/// Lists and dicts in a cell may go this deep. One that holds itself has no end.
const MOST_DEPTH: usize = 64;
const NANOSECONDS_IN_A_MICROSECOND: i32 = 1000;

fn decimal_type(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    DECIMAL.import(py, "decimal", "Decimal")
}

/// What has no type of ours is its `str`.
pub fn value(object: &Bound<PyAny>) -> PyResult<Value> {
    nested_value(object, 0)
}

fn nested_value(object: &Bound<PyAny>, depth: usize) -> PyResult<Value> {
    if depth > MOST_DEPTH {
        return Err(PyValueError::new_err(format!("a cell is nested more than {MOST_DEPTH} deep")));
    }
    let inner = |item: &Bound<PyAny>| nested_value(item, depth + 1);
    let text = || Ok::<_, PyErr>(object.str()?.to_string_lossy().into_owned());
    Ok(if object.is_none() {
        Value::Null
    } else if let Ok(text) = object.cast::<PyString>() {
        Value::from(&*text.to_string_lossy())
    } else if let Ok(flag) = object.cast::<PyBool>() {
        flag.is_true().into()
    } else if let Ok(number) = object.cast::<PyFloat>() {
        number.value().into()
    } else if let Ok(number) = object.extract::<i64>() {
        number.into()
    } else if object.is_instance_of::<PyInt>() || object.is_instance(decimal_type(object.py())?)? {
        text()?.parse::<BigDecimal>().ok().into()
    } else if object.is_instance_of::<PyDate>() || object.is_instance_of::<PyTime>() {
        temporal(&text()?, object)?
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        Value::list(object.try_iter()?.map(|item| inner(&item?)).collect::<PyResult<Vec<_>>>()?)
    } else if let Ok(entries) = object.cast::<PyDict>() {
        let entries = entries.copy()?.into_iter().map(|(key, item)| Ok((inner(&key)?, inner(&item)?)));
        Value::map(entries.collect::<PyResult<Vec<_>>>()?)
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        matchbook::format::arrays::text_or_hexadecimal(bytes.as_bytes())
    } else {
        text()?.into()
    })
}

/// As in a file, a moment with a zone other than UTC stays text, with its offset. pandas' `NaT` is missing.
fn temporal(text: &str, object: &Bound<PyAny>) -> PyResult<Value> {
    let plain = text.strip_suffix("+00:00").unwrap_or(text);
    let is_elsewhere = plain == text && object.getattr_opt("tzinfo")?.is_some_and(|zone| !zone.is_none());
    Ok(if is_elsewhere {
        text.into()
    } else if object.is_instance_of::<PyDateTime>() {
        plain.parse::<jiff::civil::DateTime>().ok().into()
    } else if object.is_instance_of::<PyDate>() {
        plain.parse::<Date>().ok().into()
    } else {
        plain.parse::<Time>().ok().into()
    })
}

pub fn object<'py>(py: Python<'py>, cell: Cell) -> PyResult<Bound<'py, PyAny>> {
    let value = match cell {
        Cell::Null => return Ok(py.None().into_bound(py)),
        Cell::Text(text) => return text.into_bound_py_any(py),
        Cell::Other(value) => value,
    };
    let objects = |items: &[Value]| items.iter().map(|item| object(py, item.into())).collect::<PyResult<Vec<_>>>();
    let date = |date: Date| PyDate::new(py, date.year().into(), date.month() as u8, date.day() as u8);
    let time = |time: Time| {
        let microsecond = (time.subsec_nanosecond() / NANOSECONDS_IN_A_MICROSECOND) as u32;
        PyTime::new(py, time.hour() as u8, time.minute() as u8, time.second() as u8, microsecond, None)
    };
    match value {
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Int(number) => number.into_bound_py_any(py),
        Value::Float(number) => number.into_bound_py_any(py),
        Value::Decimal(_) => decimal_type(py)?.call1((value.to_string(),)),
        Value::Date(day) => date(*day)?.into_bound_py_any(py),
        Value::Time(clock) => time(*clock)?.into_bound_py_any(py),
        Value::DateTime(moment) => {
            py.get_type::<PyDateTime>().call_method1("combine", (date(moment.date())?, time(moment.time())?))
        }
        Value::List(items) => objects(items)?.into_bound_py_any(py),
        Value::Tuple(items) => PyTuple::new(py, objects(items)?)?.into_bound_py_any(py),
        Value::Map(entries) => {
            let dict = PyDict::new(py);
            for (key, item) in entries.iter() {
                dict.set_item(object(py, key.into())?, object(py, item.into())?)?;
            }
            dict.into_bound_py_any(py)
        }
        Value::Null | Value::Text(_) => object(py, value.into()),
    }
}
