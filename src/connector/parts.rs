//! A folder of parts, as Spark, DuckDB and pyarrow write a table: `deaths/year=2024/part-0.parquet`.

use percent_encoding::percent_decode_str;

use super::files::{Store, check_name};
use crate::error::{Error, Result};
use crate::table::{Column, Name, Stream, Value};

/// What writers put for a missing value: Hive's word, and DuckDB's.
const MISSING: [&str; 2] = ["__HIVE_DEFAULT_PARTITION__", "NULL"];
/// Beside these, a folder also holds rows that were deleted or replaced.
const TRANSACTION_LOGS: [&str; 3] = ["/_delta_log/", "/.hoodie/", ".metadata.json"];

/// The files of data under `folder`, at any depth.
pub fn list(store: &dyn Store, folder: &str) -> Result<Vec<String>> {
    let mut names = store.walk(folder)?;
    let refusal = |why: &str| Error::new(format!("{} is a folder, and {why}", store.location(folder)));
    if names.iter().any(|name| TRANSACTION_LOGS.iter().any(|log| name[folder.len()..].contains(log))) {
        return Err(refusal("its log says which of its files count").hint("export the table as plain Parquet"));
    }
    let is_bookkeeping = |part: &str| part.starts_with('_') && !part.contains('=');
    names.retain(|name| check_name(name).is_ok() && !name[folder.len()..].split('/').any(is_bookkeeping));
    match names.windows(2).find(|pair| ending(&pair[0]) != ending(&pair[1])) {
        Some(pair) => Err(refusal(&format!("its files are of several kinds, such as {}", pair.join(" and ")))
            .hint("name one file, or choose some with `table: {regex: …}`")),
        None => Ok(names),
    }
}

fn ending(name: &str) -> Option<&std::ffi::OsStr> {
    std::path::Path::new(name).extension()
}

/// Adds a column of text for each `name=value` in `path`, unless the file has that column itself.
pub fn with_partition_columns(rows: Stream, path: &str) -> Stream {
    let folders = path.rsplit_once('/').map_or("", |(folders, _)| folders).split('/');
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let partition =
        |(name, value)| (Name::from(decoded(name)), Value::from((!MISSING.contains(&value)).then(|| decoded(value))));
    let mut partitions: Vec<(Name, Value)> =
        folders.filter_map(|folder| folder.split_once('=')).map(partition).collect();
    partitions.retain(|(name, _)| rows.schema().find(name).is_none());
    let schema = rows.schema().with(partitions.iter().map(|(name, _)| name.clone()));
    rows.map(schema, move |mut batch| {
        for (name, value) in &partitions {
            if batch.get(name).is_none() {
                batch.set(name.clone(), Column::repeat(value, batch.len()));
            }
        }
        Ok(batch)
    })
}
