//! Which format a file is in: the declared one, or that of its signature, or that of its ending.

use super::compression::Compression;
use super::signature::Signature;
use super::{Format, Options};
use crate::error::{Error, Result};

const DATABASES: &[&str] = &["sqlite", "sqlite3", "db"];
/// Well-known endings of what is not CSV, and is neither read nor written.
#[rustfmt::skip]
const FOREIGN: &[&str] = &[
    "sav", "zsav", "por", "dta", "sas7bdat", "xpt", "rds", "rda", "rdata", "mat", "npy", "npz", "pkl", "pickle",
    "duckdb", "mdb", "accdb", "dbf", "sql", "avro", "orc", "h5", "hdf", "hdf5", "nc", "bson", "geojson", "gpkg", "shp",
    "xlsb", "xlt", "xltx", "xltm", "ots", "fods", "numbers",
    "pdf", "doc", "docx", "odt", "rtf", "pptx", "png", "jpg", "jpeg",
    "xml", "html", "htm", "md", "yaml", "yml", "toml",
    "tar", "tgz", "7z", "rar", "xz", "lzma", "lz4", "br", "snappy",
];
/// As in `people.parquet.gzip`, where the codec is inside the file.
const PARQUET_CODECS: &[&str] = &["gzip", "snappy", "brotli", "br", "lz4"];

/// What follows the last dot of a file's own name, in lower case.
pub fn ending(name: &str) -> String {
    let file = name.rsplit('/').next().unwrap_or(name);
    file.rsplit_once('.').map(|(_, ending)| ending.to_lowercase()).unwrap_or_default()
}

/// The separator that the ending of a text file names, under any compression.
pub fn named_separator(name: &str) -> Option<&'static str> {
    match ending(Compression::Infer.of(name).1).as_str() {
        "tsv" | "tab" => Some("\t"),
        "psv" => Some("|"),
        _ => None,
    }
}

pub fn names_parquet_codec(name: &str) -> bool {
    let stem = name.rsplit_once('.').map_or("", |(stem, _)| stem);
    PARQUET_CODECS.contains(&ending(name).as_str()) && ending(stem) == "parquet"
}

pub fn format_to_read(name: &str, signature: Option<Signature>, options: &Options) -> Result<Format> {
    match (options.format, signature) {
        (_, Some(Signature::Foreign(what))) => Err(Error::new(format!("this is {what}, not a table"))
            .hint("unpack or export the table that it holds; a database is read with a `sql` connector")),
        (_, Some(Signature::Compressed(Compression::Zip))) => Ok(Format::Xlsx),
        (_, Some(Signature::Compressed(_))) => Err(Error::new("it is compressed twice").hint("decompress it first")),
        (Some(format), _) | (None, Some(Signature::Table(format))) => Ok(format),
        (None, None) => named_by(name, options),
    }
}

pub fn format_to_write(name: &str, options: &Options) -> Result<Format> {
    let format = options.format.map_or_else(|| named_by(name, options), Ok).map_err(|error| error.context(name))?;
    // Excel refuses a workbook whose ending promises macros that it lacks.
    let promises_macros = options.format.is_none() && ending(name) == "xlsm";
    match matches!(format, Format::Xls | Format::Ods) || promises_macros {
        true => Err(Error::new(format!("{name}: this kind of workbook is read, and not written")).hint("write .xlsx")),
        false => Ok(format),
    }
}

fn named_by(name: &str, options: &Options) -> Result<Format> {
    Ok(match ending(name).as_str() {
        "json" => Format::Json,
        "jsonl" | "ndjson" => Format::Jsonl,
        "msgpack" | "mpk" => Format::Msgpack,
        "parquet" | "pq" | "parq" => Format::Parquet,
        "arrow" | "arrows" | "feather" | "ipc" => Format::Arrow,
        "xlsx" | "xlsm" => Format::Xlsx,
        "xls" => Format::Xls,
        "ods" => Format::Ods,
        _ if names_parquet_codec(name) => Format::Parquet,
        _ if options.widths.is_some() => Format::Fwf,
        ending if DATABASES.contains(&ending) => {
            return Err(Error::new(format!("a `.{ending}` file is a database"))
                .hint("declare a connector with `type: sql` and `uri: sqlite:///FILE`, and a dataset on it"));
        }
        ending if FOREIGN.contains(&ending) => {
            return Err(Error::new(format!("`.{ending}` files are not supported"))
                .hint("use .csv, .xlsx or .parquet; if this one is text with separators, set `type: csv`"));
        }
        _ => Format::Csv,
    })
}
