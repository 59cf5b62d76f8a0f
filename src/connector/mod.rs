//! Where datasets live: folders, the embedded index, clusters, databases and buckets, behind [`Table`].

mod catalog;
mod cluster;
mod embedded;
mod files;
mod folder;
mod s3;
mod sql;
mod table;

pub use catalog::{Catalog, Dataset, Declared};
pub use table::{Read, Shard, Staged, Table, Write};
