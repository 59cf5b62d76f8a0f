//! gzip, bzip2, zstd and zip, known by their signature or by the ending of the name, or else declared.

use std::io::{self, Read, Seek, Write};

use schemars::JsonSchema;
use serde::Deserialize;

use super::endings::names_parquet_codec;
use super::producer::produced;
use super::signature::Signature;
use super::{Blob, Source, workbook};
use crate::error::{Context, Error, Result};
use crate::journal::Journal;

/// Real tables shrink about tenfold. Past both of these, a file is refused as a bomb.
const MOST_EXPANSION: u64 = 500;
const ALWAYS_EXPANDED: u64 = 256 << 20;
const DEFLATE_LEVEL: u8 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Compression {
    /// None, unless the ending says otherwise.
    #[default]
    #[serde(alias = "None", alias = "none")]
    Infer,
    Gzip,
    #[serde(alias = "bz2")]
    Bzip2,
    Zstd,
    Zip,
}

impl Compression {
    /// The compression of a file, and its name without that ending.
    pub fn of(self, name: &str) -> (Compression, &str) {
        let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
        match ending.to_lowercase().as_str() {
            "gz" => (Compression::Gzip, stem),
            "gzip" if !names_parquet_codec(name) => (Compression::Gzip, stem),
            "bz2" => (Compression::Bzip2, stem),
            "zst" | "zstd" => (Compression::Zstd, stem),
            "zip" => (Compression::Zip, stem),
            _ => (self, name),
        }
    }
}

pub enum Content {
    /// The first bytes, and the file just after them. Going back would cost a bucket another request.
    Plain(Vec<u8>, Box<dyn Blob>),
    Expanded(Box<dyn Read + Send>),
}

impl Content {
    pub fn stream(self) -> Box<dyn Read + Send> {
        match self {
            Content::Plain(start, blob) => Box::new(io::Cursor::new(start).chain(blob)),
            Content::Expanded(stream) => stream,
        }
    }

    pub fn seekable(self, source: &Source) -> Result<Box<dyn Blob>> {
        match self {
            Content::Plain(_, blob) => Ok(blob),
            Content::Expanded(mut stream) => {
                let mut copy = source.home.scratch_file()?;
                io::copy(&mut stream, &mut copy).and_then(|_| copy.rewind()).context(source.name())?;
                Ok(Box::new(copy))
            }
        }
    }
}

pub fn most_expanded(compressed: u64) -> u64 {
    compressed.saturating_mul(MOST_EXPANSION).max(ALWAYS_EXPANDED)
}

pub fn too_expanded() -> Error {
    Error::new(format!("it expands to more than the limit of {MOST_EXPANSION} times its size"))
        .hint("decompress it first")
}

pub struct Opened {
    pub content: Content,
    /// Without the ending of its compression.
    pub name: String,
    /// That of the content.
    pub signature: Option<Signature>,
}

pub fn open(mut blob: Box<dyn Blob>, source: &Source) -> Result<Opened> {
    let name = source.name();
    let size = blob.seek(io::SeekFrom::End(0)).context(name)?;
    let start = blob.rewind().and_then(|()| start_of(&mut blob)).context(name)?;
    let signature = Signature::of(&start);
    let (named, stem) = source.options.compression.unwrap_or_default().of(name);
    let compression = match signature {
        Some(Signature::Compressed(Compression::Zip)) if workbook::is_zipped_workbook(&mut blob) => Compression::Infer,
        Some(Signature::Compressed(compression)) => compression,
        Some(_) => Compression::Infer,
        None => named,
    };
    let blob = Box::new(Watched { blob, journal: source.journal.clone() });
    let (mut stream, inner_name): (Box<dyn Read + Send>, String) = match compression {
        Compression::Infer => {
            return Ok(Opened { content: Content::Plain(start, blob), name: stem.to_owned(), signature });
        }
        Compression::Gzip => {
            (Box::new(flate2::read::MultiGzDecoder::new(Content::Plain(start, blob).stream())), stem.to_owned())
        }
        Compression::Bzip2 => {
            (Box::new(bzip2::read::MultiBzDecoder::new(Content::Plain(start, blob).stream())), stem.to_owned())
        }
        Compression::Zstd => {
            (Box::new(zstd::Decoder::new(Content::Plain(start, blob).stream()).context(name)?), stem.to_owned())
        }
        Compression::Zip => only_entry(blob).context(name)?,
    };
    let start = start_of(&mut stream).context(name)?;
    let signature = Signature::of(&start);
    let stream = Capped { stream: Box::new(io::Cursor::new(start).chain(stream)), left: most_expanded(size) };
    Ok(Opened { content: Content::Expanded(Box::new(stream)), name: inner_name, signature })
}

fn start_of(file: impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    file.take(Signature::BYTES).read_to_end(&mut start).map(|_| start)
}

fn only_entry(blob: Box<dyn Blob>) -> Result<(Box<dyn Read + Send>, String)> {
    const ZIP: &str = "cannot read the archive";
    let mut archive = zip::ZipArchive::new(blob).context(ZIP)?;
    let names: Vec<String> =
        archive.file_names().map(|name| name.map(String::from)).collect::<Result<_, _>>().context(ZIP)?;
    let is_data = |name: &&String| {
        !name.ends_with('/') && !name.split('/').any(|part| part.starts_with('.') || part == "__MACOSX")
    };
    let [name] = names.iter().filter(is_data).collect::<Vec<_>>()[..] else {
        let count = names.iter().filter(is_data).count();
        return Err(
            Error::new(format!("the archive holds {count} files, not one")).hint("unzip it, and name the file to read")
        );
    };
    let entry = name.clone();
    let chunks = produced(move |emit| {
        let mut entry = archive.by_name(&entry).context(ZIP)?;
        loop {
            let mut chunk = Vec::new();
            match entry.by_ref().take(1 << 18).read_to_end(&mut chunk)? {
                0 => return Ok(()),
                _ => emit(chunk)?,
            }
        }
    });
    Ok((Box::new(Chunks { chunks, current: io::Cursor::default() }), name.clone()))
}

/// Reads a sequence of buffers end to end.
struct Chunks<I> {
    chunks: I,
    current: io::Cursor<Vec<u8>>,
}

impl<I: Iterator<Item = Result<Vec<u8>>>> Read for Chunks<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.current.position() == self.current.get_ref().len() as u64 {
            let Some(chunk) = self.chunks.next() else { break };
            self.current = io::Cursor::new(chunk.map_err(io::Error::other)?);
        }
        self.current.read(buffer)
    }
}

/// Reports progress in the file's own bytes, and notices a request to stop.
struct Watched {
    blob: Box<dyn Blob>,
    journal: Journal,
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.journal.check().map_err(io::Error::other)?;
        self.blob.read(buffer).inspect(|count| self.journal.advance(*count as u64))
    }
}

impl Seek for Watched {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.blob.seek(to)
    }
}

struct Capped {
    stream: Box<dyn Read + Send>,
    left: u64,
}

impl Read for Capped {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.left = self.left.checked_sub(count as u64).ok_or_else(|| io::Error::other(too_expanded()))?;
        Ok(count)
    }
}

pub fn write(
    compression: Compression,
    inner_name: &str,
    out: &mut (dyn Write + Send),
    content: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
) -> Result<()> {
    match compression {
        Compression::Infer => content(out)?,
        Compression::Gzip => {
            let mut out = flate2::write::GzEncoder::new(out, flate2::Compression::new(DEFLATE_LEVEL.into()));
            content(&mut out)?;
            out.finish()?;
        }
        Compression::Bzip2 => {
            let mut out = bzip2::write::BzEncoder::new(out, bzip2::Compression::default());
            content(&mut out)?;
            out.finish()?;
        }
        Compression::Zstd => {
            let mut out = zstd::Encoder::new(out, 3)?;
            out.include_checksum(true)?;
            content(&mut out)?;
            out.finish()?;
        }
        Compression::Zip => {
            let name = inner_name.rsplit('/').next().unwrap_or(inner_name);
            let name = if name.contains('.') { name.to_owned() } else { format!("{name}.csv") };
            let options = zip::write::SimpleFileOptions::default().large_file(true);
            let mut out = zip::ZipWriter::new_stream(out);
            out.start_file(name, options.compression_level(Some(DEFLATE_LEVEL.into()))).context(inner_name)?;
            content(&mut out)?;
            out.finish().context(inner_name)?;
        }
    }
    Ok(())
}
