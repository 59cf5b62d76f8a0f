//! Arrow IPC: the file format, which is also Feather's, and the stream format.

use std::io::{Read, Write};

use arrow_array::{RecordBatch, RecordBatchWriter};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::ArrowError;

use super::{Projection, record_batches};
use crate::error::{Context, Result};
use crate::format::endings::ending;
use crate::format::{Blob, SharedBlob, Source};
use crate::state::Home;
use crate::table::Stream;

const FILE_SIGNATURE: [u8; 6] = *b"ARROW1";
const ARROW: &str = "Arrow";

pub fn read(blob: Box<dyn Blob>, source: &Source) -> Result<Stream> {
    let name = source.name();
    let file = SharedBlob::new(blob).context(name)?;
    let mut start = [0; FILE_SIGNATURE.len()];
    file.at(0).read_exact(&mut start).context(name)?;
    if start == FILE_SIGNATURE {
        let open = |positions| FileReader::try_new_buffered(file.at(0), positions).context(name);
        let rows = || count_rows(open(Some(Vec::new()))?).context(name);
        let projection = Projection::new(&open(None)?.schema(), rows, source)?;
        let reader = open(Some(projection.positions.clone()))?;
        Ok(projection.stream(reader, source))
    } else {
        let open = |positions| StreamReader::try_new_buffered(file.at(0), positions).context(name);
        let rows = || count_rows(open(Some(Vec::new()))?).context(name);
        let projection = Projection::new(&open(None)?.schema(), rows, source)?;
        let reader = open(Some(projection.positions.clone()))?;
        Ok(projection.stream(reader, source))
    }
}

fn count_rows(reader: impl Iterator<Item = Result<RecordBatch, ArrowError>>) -> Result<u64, ArrowError> {
    reader.map(|arrays| Ok(arrays?.num_rows() as u64)).sum()
}

pub fn write(rows: Stream, out: &mut (dyn Write + Send), name: &str, home: &Home) -> Result<()> {
    let (fields, batches) = record_batches(rows, home)?;
    match ending(name).as_str() {
        "arrows" => write_all(StreamWriter::try_new_buffered(out, &fields).context(ARROW)?, batches),
        _ => write_all(FileWriter::try_new_buffered(out, &fields).context(ARROW)?, batches),
    }
}

fn write_all(mut writer: impl RecordBatchWriter, mut batches: impl Iterator<Item = Result<RecordBatch>>) -> Result<()> {
    batches.try_for_each(|arrays| writer.write(&arrays?).context(ARROW))?;
    writer.close().context(ARROW)
}
