//! `matchbook._native`: the library's calls, for the Python package. It converts, and decides nothing.

mod arrow;
mod call;
mod frame;
mod matching;
mod objects;
mod restore;
mod shards;
mod split;
mod steps;
mod workspace;

#[cfg(feature = "allocator")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use matchbook::link::{shards, train};
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::arrow::ArrowTable;
    #[pymodule_export]
    use crate::call::{Outcome, render};
    #[pymodule_export]
    use crate::frame::{Frame, read, write};
    #[pymodule_export]
    use crate::matching::{Match, review_labels};
    #[pymodule_export]
    use crate::shards::{
        Counts, Part, Plan, Shard, contract, first_edges, first_row_number, forward, nearest, pair, routes, rows_of,
        source_of, total,
    };
    #[pymodule_export]
    use crate::split::{Frames, SplitRecipe, check_row_by_row, replace_file};
    #[pymodule_export]
    use crate::steps::{Profile, declarations, scrub, transform, validate};
    #[pymodule_export]
    use crate::workspace::Workspace;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const ROW_NUMBER: &str = shards::NUMBER;
    #[pymodule_export]
    const MOST_OF_A_SHARD: usize = shards::RowNumber::MOST;
    #[pymodule_export]
    const ATTEMPTS: usize = shards::components::LEAST_WEIGHTS.len();
    #[pymodule_export]
    const PROBES: [usize; 2] = train::PROBES;

    /// The `matchbook` command. Gives its exit status.
    #[pyfunction]
    fn main(py: Python, program: Vec<OsString>, arguments: Vec<OsString>) -> PyResult<u8> {
        #[cfg(feature = "allocator")]
        matchbook::state::memory::note_mimalloc();
        crate::call::detached(py, || Ok(matchbook::cli::main_within(program, arguments)))
    }
}
