//! JSON, as an array of objects or as one object a line.

use std::io::{BufReader, Read, Write};

use serde::de::DeserializeSeed;

use super::decoding::Text;
use super::records::{Record, Records};
use super::{Source, write_batches};
use crate::error::{Context, Error, Result};
use crate::table::{Batch, Schema, Stream, Task};

pub fn read(bytes: Box<dyn Read + Send>, source: &Source) -> Result<Stream> {
    let (text, place) = (Text::open(bytes, source)?.into_reader(), source.clone());
    Ok(Records::stream(source, move |records| {
        let mut input = serde_json::Deserializer::from_reader(BufReader::with_capacity(1 << 16, text));
        // A file of one object a line is often named `.json` too.
        while input.end().is_err() {
            records.deserialize(&mut input).map_err(|error| invalid(&place, error.line() as u64, error))?;
        }
        Ok(())
    }))
}

pub fn read_lines(bytes: Box<dyn Read + Send>, source: &Source) -> Result<Stream> {
    let (text, source) = (Text::open(bytes, source)?, source.clone());
    let line_end = text.line_end;
    let tasks = text.lines().map(move |block| {
        let (block, source) = (block?, source.clone());
        Ok(Box::new(move || {
            let mut batches = Vec::new();
            let mut keep = |batch| {
                batches.push(batch);
                Ok(())
            };
            let mut records = Records::new(&source, &mut keep);
            for (number, _, line) in block.lines(line_end).filter(|(_, _, line)| !line.trim().is_empty()) {
                records.line = number;
                let mut input = serde_json::Deserializer::from_str(line);
                records
                    .deserialize(&mut input)
                    .and_then(|()| input.end())
                    .map_err(|error| invalid(&source, number, error))?;
            }
            records.flush()?;
            let schema = Schema::new(batches.iter().flat_map(Batch::names).cloned());
            Ok(if batches.len() == 1 { batches.remove(0) } else { Batch::concat(&schema, &batches) })
        }) as Task)
    });
    Ok(Stream::new(Schema::unknown(), tasks))
}

fn invalid(source: &Source, line: u64, error: serde_json::Error) -> Error {
    if error.is_io() {
        return std::io::Error::from(error).into();
    }
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    source.error(line, format!("invalid JSON: {message}"))
}

pub fn write(rows: Stream, out: &mut dyn Write) -> Result<()> {
    let mut empty = true;
    for bytes in rows.ordered(|batch| {
        let mut bytes = Vec::new();
        encode(&batch, &mut bytes, ",\n", "").map(|()| bytes)
    }) {
        if let Some((_comma, records)) = bytes?.split_first() {
            out.write_all(if std::mem::take(&mut empty) { b"[" } else { b"," })?;
            out.write_all(records)?;
        }
    }
    Ok(out.write_all(if empty { b"[]\n" } else { b"\n]\n" })?)
}

pub fn write_lines(rows: Stream, out: &mut dyn Write) -> Result<()> {
    write_batches(rows, out, |batch, bytes| encode(batch, bytes, "", "\n"))
}

fn encode(batch: &Batch, bytes: &mut Vec<u8>, before: &str, after: &str) -> Result<()> {
    for row in 0..batch.len() {
        bytes.extend_from_slice(before.as_bytes());
        serde_json::to_writer(&mut *bytes, &Record(batch, row)).context("JSON")?;
        bytes.extend_from_slice(after.as_bytes());
    }
    Ok(())
}
