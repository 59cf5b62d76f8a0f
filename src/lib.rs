//! matchbook cleans messy tables, finds the rows that are the same person or thing, and lets people
//! review the result.
//!
//! | To | Use | Example |
//! | --- | --- | --- |
//! | Check and run a workspace's recipes, and read its datasets | [`Workspace`] | `run_recipe` |
//! | Match rows in memory or in files, and ask why | [`link()`], [`dedupe`] | `matching` |
//! | Clean, test or describe them | [`scrub`], [`validate`], [`profile`] | |
//! | Apply any steps to them | [`transform`] | `batches` |
//! | Add a step | [`step::register`] | `own_step` |
//! | Add a way to compare values | [`comparator::register`] | `own_comparator` |
//! | Write reports your own way | [`report::register`] | `own_report` |
//! | Ship the whole program with those additions | [`cli::main`] | |
//!
//! ```
//! use matchbook::table::{Batch, Schema};
//!
//! let people = Batch::from_rows(&Schema::new(["name"]), &[vec!["Zoé Roy".into()]]);
//! let result = matchbook::transform("- eval: [key: normalize(name)]", &people, &[])?;
//! assert_eq!(result.rows.column("key")?.text(0), "zoe roy");
//! # Ok::<(), matchbook::Error>(())
//! ```
//!
//! What this documentation shows is the library's interface. What it hides serves the program and its tests, and may
//! change in any release.

// In layers: a module uses only those listed before it, which tests/suite/layout.rs checks.
#[doc(hidden)]
pub mod error;

#[doc(hidden)]
pub mod journal;

pub mod table;

#[doc(hidden)]
pub mod text;

#[doc(hidden)]
pub mod config;

#[doc(hidden)]
pub mod state;

#[doc(hidden)]
pub mod expr;

#[doc(hidden)]
pub mod format;

#[doc(hidden)]
pub mod search;

#[doc(hidden)]
pub mod connector;

#[doc(hidden)]
pub mod quality;

#[doc(hidden)]
pub mod link;

pub mod step;

#[doc(hidden)]
pub mod review;

#[doc(hidden)]
pub mod run;

#[doc(hidden)]
pub mod workspace;

mod library;

#[doc(hidden)]
pub mod server;

pub mod cli;

#[doc(inline)]
pub use error::{Diagnostic, Error, ErrorKind, Result, Severity, SourceFile, Span};
pub use library::*;

/// How `link` and `dedupe` compare two values of a field.
pub mod comparator {
    #[doc(inline)]
    pub use crate::link::Role;
    #[doc(inline)]
    pub use crate::link::compare::{Comparator, register};
    #[doc(inline)]
    pub use crate::link::dictionary::Item;
    #[doc(inline)]
    pub use crate::link::level::{Level, Outcome};
}

/// What a run did, as plain data, and how that is written to a file.
pub mod report {
    #[doc(inline)]
    pub use crate::format::report::{Bar, Figure, Report, ReportBlock, ReportCell, Tone, Writer, register};
    #[doc(inline)]
    pub use crate::journal::{EntryLevel, JournalEntry};
    #[doc(inline)]
    pub use crate::run::{
        DeclaredText, FileRole, Provenance, RowProblem, RunReport, RunStatus, StepReport, Trigger, UsedFile,
    };
}
