//! Parquet files.

use std::io::{BufReader, Read, Write};

use bytes::Bytes;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::{ChunkReader, Length};

use super::{Projection, leaves, record_batches};
use crate::error::{Context, Result};
use crate::format::compression::{most_expanded, too_expanded};
use crate::format::endings::ending;
use crate::format::{Blob, SharedBlob, Source};
use crate::state::Home;
use crate::table::Stream;

const ROW_GROUP_BYTES: usize = 64 << 20;

pub fn read(blob: Box<dyn Blob>, source: &Source) -> Result<Stream> {
    let name = source.name();
    let file = SharedBlob::new(blob).context(name)?;
    let metadata = leaves::exact_metadata(&file).context(name)?;
    let rows = metadata.metadata().file_metadata().num_rows().unsigned_abs();
    let projection = Projection::new(metadata.schema(), || Ok(rows), source)?;
    let groups = metadata.metadata().row_groups().iter();
    if groups.map(|group| i128::from(group.total_byte_size())).sum::<i128>() > most_expanded(file.size()).into() {
        return Err(too_expanded().context(name));
    }
    let mask = ProjectionMask::roots(metadata.parquet_schema(), projection.positions.iter().copied());
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata);
    let reader = builder.with_projection(mask).with_batch_size(Stream::BATCH_ROWS).build().context(name)?;
    Ok(projection.stream(reader, source))
}

pub fn write(rows: Stream, out: &mut (dyn Write + Send), name: &str, home: &Home) -> Result<()> {
    let codec = match ending(name).as_str() {
        "gzip" => Compression::GZIP(Default::default()),
        "brotli" | "br" => Compression::BROTLI(Default::default()),
        "lz4" => Compression::LZ4_RAW,
        _ => Compression::SNAPPY,
    };
    let (fields, batches) = record_batches(rows, home)?;
    let properties = WriterProperties::builder().set_compression(codec).build();
    let mut writer = ArrowWriter::try_new(out, fields, Some(properties)).context("Parquet")?;
    for arrays in batches {
        writer.write(&arrays?).context("Parquet")?;
        if writer.in_progress_size() > ROW_GROUP_BYTES {
            writer.flush().context("Parquet")?;
        }
    }
    writer.close().map(drop).context("Parquet")
}

impl Length for SharedBlob {
    fn len(&self) -> u64 {
        self.size()
    }
}

impl ChunkReader for SharedBlob {
    type T = BufReader<SharedBlob>;

    fn get_read(&self, position: u64) -> parquet::errors::Result<Self::T> {
        Ok(BufReader::new(self.at(position)))
    }

    fn get_bytes(&self, position: u64, length: usize) -> parquet::errors::Result<Bytes> {
        let mut bytes = vec![0; length.min(self.size() as usize + 1)];
        self.at(position).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
