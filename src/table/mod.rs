//! Rows in memory: values, columns, batches, and the streams that carry them across cores.

#![warn(missing_docs)]

mod batch;
mod column;
mod display;
mod json;
mod schema;
mod stream;
mod value;

pub use batch::{Batch, Origin, RowFailure, Sources};
pub use column::{Cell, Column, ColumnBuilder, SheetType, TextColumn};
pub use display::{write_float, write_quoted};
pub use json::WithCell;
pub use schema::{Name, Schema};
pub use stream::{Stream, Task, in_order};
pub use value::{Value, ValueMap};
