//! Rows that name their own columns, as in JSON and msgpack. A record may lack any of them.

use std::fmt;
use std::io::{BufRead, BufReader, Read, Write};

use indexmap::IndexMap;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::{Serialize, Serializer};

use super::producer::produced;
use super::{MOST_COLUMNS, Source, write_batches};
use crate::error::{Context, Error, Result};
use crate::table::{Batch, ColumnBuilder, Name, Origin, Schema, Stream, Value};

/// Gathers records into batches.
pub struct Records<'a> {
    source: &'a Source,
    emit: &'a mut dyn FnMut(Batch) -> Result<()>,
    columns: IndexMap<Name, ColumnBuilder, foldhash::fast::RandomState>,
    origins: Vec<Origin>,
    /// The line of the record being read, or its rank where there are no lines.
    pub line: u64,
}

impl<'a> Records<'a> {
    pub fn new(source: &'a Source, emit: &'a mut dyn FnMut(Batch) -> Result<()>) -> Self {
        Records { source, emit, columns: IndexMap::default(), origins: Vec::new(), line: 1 }
    }

    pub fn flush(&mut self) -> Result<()> {
        let batch = Batch::new(self.source.sources.clone(), std::mem::take(&mut self.origins));
        let rows = batch.len();
        let columns = self.columns.drain(..).map(|(name, mut column)| {
            (column.len()..rows).for_each(|_| column.push_null());
            (name, column.finish())
        });
        (self.emit)(batch.with_columns(columns))
    }

    /// Reads a sequence of records on a thread of its own.
    pub fn stream(source: &Source, read: impl FnOnce(&mut Records) -> Result<()> + Send + 'static) -> Stream {
        let source = source.clone();
        let batches = produced(move |emit| {
            let mut records = Records::new(&source, emit);
            read(&mut records).and_then(|()| records.flush())
        });
        Stream::from_batches(Schema::unknown(), batches)
    }
}

/// Reads one record, or an array of them.
impl<'de> DeserializeSeed<'de> for &mut Records<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Records<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object, or an array of objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut records: A) -> Result<(), A::Error> {
        while records.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut record: A) -> Result<(), A::Error> {
        let row = self.origins.len();
        while let Some((key, value)) = record.next_entry::<Value, Value>()? {
            let key = crate::table::Cell::from(&key).to_text();
            let at = self.columns.get_index_of(&*key);
            let at = at.unwrap_or_else(|| self.columns.insert_full(Name::from(&*key), ColumnBuilder::default()).0);
            let column = &mut self.columns[at];
            if column.len() > row {
                return Err(de::Error::custom(format!("the key `{key}` is repeated")));
            } else if at >= MOST_COLUMNS {
                return Err(de::Error::custom(format!("there are more keys than the limit of {MOST_COLUMNS} columns")));
            }
            (column.len()..row).for_each(|_| column.push_null());
            column.push(value);
        }
        self.origins.push(self.source.origin(self.line));
        self.line += 1;
        if self.origins.len() >= Stream::BATCH_ROWS {
            self.flush().map_err(|error| de::Error::custom(error.message()))?;
        }
        Ok(())
    }
}

/// One row of a batch, as a map.
pub struct Record<'a>(pub &'a Batch, pub usize);

impl Serialize for Record<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.columns().map(|(name, column)| (&**name, column.cell(self.1))))
    }
}

pub fn read_msgpack(bytes: Box<dyn Read + Send>, source: &Source) -> Stream {
    Records::stream(source, move |records| {
        let (mut bytes, name) = (BufReader::with_capacity(1 << 16, bytes), records.source.name());
        while !bytes.fill_buf().context(name)?.is_empty() {
            let mut input = rmp_serde::Deserializer::new(&mut bytes);
            input.set_max_depth(128);
            let read = records.deserialize(&mut input);
            read.map_err(|error| Error::new(format!("{name}, record {}: invalid msgpack: {error}", records.line)))?;
        }
        Ok(())
    })
}

pub fn write_msgpack(rows: Stream, out: &mut dyn Write) -> Result<()> {
    write_batches(rows, out, |batch, bytes| {
        (0..batch.len()).try_for_each(|row| rmp_serde::encode::write(bytes, &Record(batch, row)).context("msgpack"))
    })
}
