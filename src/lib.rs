//! matchbook cleans messy tables, finds the rows that are the same person or thing, and lets people
//! review the result. [`workspace::Workspace`] is the front door.

// In layers: a module uses only those listed before it.
pub mod error;

pub mod journal;

pub mod table;

pub mod text;

pub mod config;

pub mod state;

pub mod expr;

pub mod format;

pub mod search;

pub mod connector;

pub mod quality;

pub mod link;

pub mod step;

pub mod run;

pub mod review;

pub mod workspace;

pub mod server;

pub mod cli;
