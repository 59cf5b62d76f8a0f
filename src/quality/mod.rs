//! Cleaning and validation: one engine, and the formats that declare work for it.
//!
//! A [`parser::Parser`] types a cell and a [`check::Check`] judges it. A [`policy::Policy`] says what becomes of
//! a cell that fails, [`level::Thresholds`] how grave that is, and a [`finding::Finding`] reports it. Rows travel
//! as a [`flow::Flow`] of batches, which an [`inspection::Inspection`] counts and quarantines in the input's order.

pub mod check;
pub mod distinct;
pub mod finding;
pub mod fingerprint;
pub mod flow;
pub mod inspection;
pub mod level;
pub mod marked;
pub mod options;
pub mod parser;
pub mod policy;
pub mod repeats;
pub mod sanitise;
pub mod statistics;

pub mod profile;
pub mod schema;
pub mod scrub;
pub mod validation;
