//! Where datasets live: folders, the embedded index, clusters, databases and buckets, behind [`Table`].

pub mod builtin;
mod catalog;
pub mod cluster;
mod dataset;
pub mod decided;
mod declared;
pub mod embedded;
mod file_table;
pub mod files;
pub mod folder;
pub mod memory;
mod opening;
mod parts;
pub mod pipe;
mod reach;
mod s3;
mod selection;
pub(crate) mod service;
mod sql;
mod staged;
mod table;
mod undeclared;

pub use catalog::{Catalog, Mention};
pub use dataset::Dataset;
pub use declared::Declared;
pub use reach::Access;
pub use staged::Staged;
pub use table::{Read, Shard, Table, Write};
