//! Tables to and from bytes.

mod accents;
mod arrow;
mod compression;
mod csv;
mod decoding;
mod encoding;
mod endings;
mod fixed_width;
mod grid;
mod header;
mod json;
mod options;
mod paged;
mod producer;
mod records;
pub mod report;
mod shared_blob;
mod signature;
pub mod sorted;
mod spool;
mod title;
mod workbook;

use std::io;

use serde::Serialize;

pub use self::accents::compose as compose_accents;
pub use self::arrow::memory as arrays;
pub use self::endings::named_separator;
pub use self::options::{Format, Options};
pub use self::paged::PagedRows;
use self::producer::guarded;
pub use self::shared_blob::SharedBlob;
pub(crate) use self::spool::StoredValue;
pub use self::spool::{Spool, read_frames, write_frames};
use crate::error::{Context, Result};
use crate::journal::{EntryLevel, Journal};
use crate::state::Home;
use crate::table::{Batch, Origin, Schema, Sources, Stream, Value};

/// The most bytes in one row of a text file.
pub const MOST_ROW_BYTES: usize = 16 << 20;
pub const MOST_COLUMNS: usize = 16_384;

pub trait Blob: io::Read + io::Seek + Send {}

impl<T: io::Read + io::Seek + Send> Blob for T {}

/// How a file was read: the options that were given, and what was found for the others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Layout {
    pub format: Format,
    pub encoding: Option<String>,
    pub sep: Option<String>,
    pub sheet: Option<String>,
    pub sheets: Vec<String>,
    /// Lines passed over above the header.
    pub skipped_lines: u64,
}

/// One of a table's files, as its reader sees it.
#[derive(Clone)]
pub struct Source {
    pub sources: Sources,
    pub index: usize,
    pub options: std::sync::Arc<Options>,
    pub journal: Journal,
    pub home: Home,
}

impl Source {
    fn name(&self) -> &str {
        self.sources.get(self.index).map_or("", String::as_str)
    }

    fn origin(&self, line: u64) -> Origin {
        Origin::new(self.index, line)
    }

    fn error(&self, line: u64, message: impl std::fmt::Display) -> crate::error::Error {
        crate::error::Error::new(format!("{}, line {line}: {message}", self.name()))
    }
}

/// Reads as far as the header; the stream reads the rest.
pub fn read(blob: Box<dyn Blob>, source: &Source) -> Result<(Stream, Layout)> {
    let compression::Opened { content, name, signature } = compression::open(blob, source)?;
    let format =
        endings::format_to_read(&name, signature, &source.options).map_err(|error| error.context(source.name()))?;
    let open = |rows| (rows, Layout { format, ..Layout::default() });
    let (rows, layout) = match format {
        Format::Csv => csv::read(content.stream(), source)?,
        Format::Fwf => fixed_width::read(content.stream(), source)?,
        Format::Json => open(json::read(content.stream(), source)?),
        Format::Jsonl => open(json::read_lines(content.stream(), source)?),
        Format::Msgpack => open(records::read_msgpack(content.stream(), source)),
        Format::Parquet => open(guarded(source, || arrow::parquet::read(content.seekable(source)?, source))?),
        Format::Arrow => open(guarded(source, || arrow::ipc::read(content.seekable(source)?, source))?),
        Format::Xlsx | Format::Xls | Format::Ods => {
            guarded(source, || workbook::read(content.seekable(source)?, source))?
        }
    };
    let schema = rows.schema().clone();
    let rows = if source.options.keep_decomposed { rows } else { rows.map(schema, accents::compose) };
    Ok((source.options.renamed(rows), layout))
}

/// What writing did to the cells.
#[derive(Clone, Copy, Debug, Default)]
pub struct Written {
    pub escaped_formulas: usize,
}

impl Written {
    /// `place` is where the file is.
    pub fn note(self, place: &str, journal: &Journal) {
        let what = format_args!("{place}: cells that a spreadsheet would run, written after an apostrophe");
        journal.tally(EntryLevel::Note, what, self.escaped_formulas);
    }
}

/// Fails unless a file of that name can be written.
pub fn check_writable(name: &str, options: &Options) -> Result<()> {
    endings::format_to_write(options.compression.unwrap_or_default().of(name).1, options).map(drop)
}

/// Writes a closed stream in the format and compression that `options` and the ending of `name` ask for.
pub fn write(
    rows: Stream,
    out: &mut (dyn io::Write + Send),
    name: &str,
    options: &Options,
    home: &Home,
) -> Result<Written> {
    let (compression, inner_name) = options.compression.unwrap_or_default().of(name);
    let format = endings::format_to_write(inner_name, options)?;
    let rows = options.output_columns(rows)?;
    let out = &mut Named { out, name };
    let mut written = Written::default();
    compression::write(compression, inner_name, out, |out| match format {
        Format::Csv => csv::write(rows, out, options, inner_name).map(|escaped| written.escaped_formulas = escaped),
        Format::Fwf => fixed_width::write(rows, out, options),
        Format::Json => json::write(rows, out),
        Format::Jsonl => json::write_lines(rows, out),
        Format::Msgpack => records::write_msgpack(rows, out),
        Format::Parquet => arrow::parquet::write(rows, out, inner_name, home),
        Format::Arrow => arrow::ipc::write(rows, out, inner_name, home),
        Format::Xlsx | Format::Xls | Format::Ods => workbook::write(rows, out, options, home),
    })?;
    Ok(written)
}

/// Puts the file's name in write errors, such as a full disk, and leaves those of the rows alone.
struct Named<'a> {
    out: &'a mut (dyn io::Write + Send),
    name: &'a str,
}

impl io::Write for Named<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).context(format_args!("cannot write {}", self.name)).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// The names of the columns, as one row.
fn header_row(schema: &Schema) -> Batch {
    Batch::from_rows(schema, &[schema.names().map(|name| Value::from(&**name)).collect()])
}

/// Encodes batches on all cores, and writes them in order.
fn write_batches(
    rows: Stream,
    out: &mut dyn io::Write,
    encode: impl Fn(&Batch) -> Result<Vec<u8>> + Send + Sync + 'static,
) -> Result<()> {
    rows.ordered(move |batch| encode(&batch)).try_for_each(|bytes| Ok(out.write_all(&bytes?)?))
}
