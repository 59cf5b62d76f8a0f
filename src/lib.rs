//! matchbook cleans messy tables, finds the rows that are the same person or thing, and lets people
//! review the result.
//!
//! | To | Use |
//! | --- | --- |
//! | Run a workspace's recipe | [`Workspace::open`], then [`run::execute`] |
//! | Scrub, link or otherwise transform rows in memory | [`transform`] |
//! | Add a step | [`step::Step`] and [`step::register`] |
//! | Write reports your own way | [`run::RunReport`] and [`format::report::Report`], which are plain data |
//!
//! ```
//! use matchbook::table::{Batch, Schema};
//!
//! let people = Batch::from_rows(&Schema::new(["name"]), &[vec!["Zoé Roy".into()]]);
//! let result = matchbook::transform("- eval: [key: normalize(name)]", people, &[])?;
//! assert_eq!(result.rows.column("key")?.text(0), "zoe roy");
//! # Ok::<(), matchbook::Error>(())
//! ```
//!
//! Those items, with [`table`], [`config`] and [`error`], are the library's interface. The modules that
//! this documentation hides serve the program and its tests, and may change in any release.

// In layers: a module uses only those listed before it.
pub mod error;

pub mod journal;

pub mod table;

#[doc(hidden)]
pub mod text;

pub mod config;

#[doc(hidden)]
pub mod state;

#[doc(hidden)]
pub mod expr;

pub mod format;

#[doc(hidden)]
pub mod search;

pub mod connector;

#[doc(hidden)]
pub mod quality;

#[doc(hidden)]
pub mod link;

pub mod step;

#[doc(hidden)]
pub mod review;

pub mod run;

pub mod workspace;

#[doc(hidden)]
pub mod server;

pub mod cli;

pub use error::{Error, Result};
pub use workspace::Workspace;
pub use workspace::file_job::transform;
