//! Where datasets live: folders, the embedded index, clusters, databases and buckets, behind [`Table`].

pub mod builtin;
mod catalog;
pub mod cluster;
pub mod decided;
pub mod embedded;
pub mod files;
pub mod folder;
pub mod memory;
mod parts;
pub mod pipe;
mod reach;
mod s3;
mod selection;
pub(crate) mod service;
mod sql;
mod table;

pub use catalog::{Catalog, Dataset, Declared};
pub use reach::{Access, Mention};
pub use table::*;
