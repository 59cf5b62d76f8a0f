//! Batches put aside to be read again, on disk once they outgrow a memory budget.

use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Seek, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::MOST_COLUMNS;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::state::Home;
use crate::table::{Batch, Column, Origin, Schema, SheetType, Sources, Stream, Task, TextColumn, Value, in_order};

/// Keeps batches in order, with their types and origins, and learns their columns as they come.
pub struct Spool {
    home: Home,
    schema: Schema,
    sources: Sources,
    budget: usize,
    memory: Vec<Vec<u8>>,
    disk: Option<BufWriter<File>>,
    rows: u64,
}

impl Spool {
    pub fn new(home: &Home, schema: &Schema) -> Spool {
        Spool::with_budget(home, schema, 32 << 20)
    }

    /// `budget` is the number of bytes held in memory before the rest goes to disk.
    pub fn with_budget(home: &Home, schema: &Schema, budget: usize) -> Spool {
        let (home, schema) = (home.clone(), schema.clone().with_open(false));
        Spool { home, schema, sources: Sources::default(), budget, memory: Vec::new(), disk: None, rows: 0 }
    }

    /// Reads a whole stream, showing each batch to `inspect`, in order.
    pub fn fill(&mut self, rows: Stream, mut inspect: impl FnMut(&Batch) -> Result<()>) -> Result<()> {
        rows.ordered(|batch| Ok((encode(&batch)?, batch))).try_for_each(|encoded| {
            let (bytes, batch) = encoded?;
            inspect(&batch)?;
            self.store(&batch, bytes)
        })
    }

    /// The same rows with a closed schema: an open stream is read to its end to learn its columns.
    pub fn close(home: &Home, rows: Stream) -> Result<Stream> {
        if !rows.schema().is_open() {
            return Ok(rows);
        }
        let mut spool = Spool::new(home, rows.schema());
        spool.fill(rows, |_| Ok(()))?;
        spool.into_stream()
    }

    /// Shows batches to `has_seen_enough` until it says so, and gives all the rows back.
    /// Those that it saw wait on disk, if they are many.
    pub fn look_ahead(home: &Home, rows: Stream, mut has_seen_enough: impl FnMut(&Batch) -> bool) -> Result<Stream> {
        let schema = rows.schema().clone();
        let mut tasks = rows.into_tasks();
        let Some(first) = tasks.next().map(|task| task?()).transpose()? else {
            return Ok(Stream::new(schema, std::iter::empty()));
        };
        let mut seen = Spool::new(home, &schema);
        // One batch is usually enough, and the others then stay tasks that later steps can wrap.
        if has_seen_enough(&first) {
            let first = Stream::from_batches(schema.clone(), std::iter::once(Ok(first)));
            return Ok(Stream::new(schema, first.into_tasks().chain(tasks)));
        }
        seen.push(&first)?;
        let mut batches = in_order(tasks);
        while let Some(batch) = batches.next().transpose()? {
            seen.push(&batch)?;
            if has_seen_enough(&batch) {
                break;
            }
        }
        let rest = Stream::from_batches(schema.clone(), batches);
        Ok(Stream::new(schema, seen.into_stream()?.into_tasks().chain(rest.into_tasks())))
    }

    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        self.store(batch, encode(batch)?)
    }

    fn store(&mut self, batch: &Batch, bytes: Vec<u8>) -> Result<()> {
        batch.names().for_each(|name| self.schema.add(name.clone()));
        if self.schema.len() > MOST_COLUMNS {
            return Err(Error::of(
                ErrorKind::TooLarge,
                format!("the rows have more columns than the limit of {MOST_COLUMNS}"),
            ));
        }
        self.rows += batch.len() as u64;
        if self.sources.is_empty() {
            self.sources = batch.sources().clone();
        }
        if batch.is_empty() {
            return Ok(());
        }
        let disk = match &mut self.disk {
            Some(disk) => disk,
            None if bytes.len() <= self.budget => {
                self.budget -= bytes.len();
                self.memory.push(bytes);
                return Ok(());
            }
            None => self.disk.insert(BufWriter::new(self.home.scratch_file()?)),
        };
        write_frame(disk, &bytes).context(SPILL)
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The batches as they were pushed, less the empty ones, each with every column.
    pub fn into_stream(self) -> Result<Stream> {
        let disk =
            self.disk.map(|disk| disk.into_inner().map_err(|error| error.into_error())).transpose().context(SPILL)?;
        let mut disk = disk.map(|mut file| file.rewind().map(|()| BufReader::new(file))).transpose().context(SPILL)?;
        let spilled = std::iter::from_fn(move || next_frame(disk.as_mut()?).context(SPILL).transpose());
        let (schema, sources) = (Arc::new(self.schema.clone()), self.sources);
        let tasks = self.memory.into_iter().map(Ok).chain(spilled).map(move |bytes| {
            let (bytes, schema, sources) = (bytes?, schema.clone(), sources.clone());
            Ok(Box::new(move || Ok(decode(&bytes, sources)?.select(&schema))) as Task)
        });
        Ok(Stream::new(self.schema, tasks))
    }
}

pub(super) const SPILL: &str = "rows set aside on disk";

/// Writes a stream whole, with its types and origins, for [`read_frames`].
pub fn write_frames(rows: Stream, out: &mut dyn Write) -> Result<()> {
    let empty = Batch::default().select(rows.schema());
    write_frame(out, &encode(&empty)?)?;
    let mut frames = rows.ordered(|batch| (!batch.is_empty()).then(|| encode(&batch)).transpose());
    frames.try_for_each(|frame| frame?.map_or(Ok(()), |bytes| Ok(write_frame(out, &bytes)?)))
}

pub fn read_frames(file: impl Read + Send + 'static, sources: Sources) -> Result<Stream> {
    let mut file = BufReader::new(file);
    let schema = decode(&next_frame(&mut file)?.unwrap_or_default(), Sources::default())?.schema();
    let tasks = std::iter::from_fn(move || next_frame(&mut file).context(SPILL).transpose()).map(move |bytes| {
        let (bytes, sources) = (bytes?, sources.clone());
        Ok(Box::new(move || decode(&bytes, sources)) as Task)
    });
    Ok(Stream::new(schema, tasks))
}

fn write_frame(out: &mut dyn Write, bytes: &[u8]) -> std::io::Result<()> {
    out.write_all(&(bytes.len() as u64).to_le_bytes())?;
    out.write_all(bytes)
}

fn next_frame(file: &mut BufReader<impl Read>) -> std::io::Result<Option<Vec<u8>>> {
    if std::io::BufRead::fill_buf(file)?.is_empty() {
        return Ok(None);
    }
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let mut bytes = Vec::with_capacity(u64::from_le_bytes(length).min(1 << 24) as usize);
    file.take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

#[derive(Serialize, Deserialize)]
enum StoredColumn {
    /// The cells end to end, and the length of each; none for a null.
    Text(String, Vec<Option<u32>>),
    Values(Vec<StoredValue>),
    /// Text from a workbook.
    Sheet(Box<StoredColumn>, Vec<SheetType>),
}

impl From<&Column> for StoredColumn {
    fn from(column: &Column) -> Self {
        let text = match column {
            Column::Text(text) => text,
            Column::Values(values) => return Self::Values(values.iter().map(StoredValue::from).collect()),
        };
        let mut cells = String::with_capacity(text.bytes());
        let lengths = text.iter().map(|cell| Some(cell.inspect(|cell| cells.push_str(cell))?.len() as u32)).collect();
        match text.sheet_types() {
            Some(types) => Self::Sheet(Self::Text(cells, lengths).into(), types.to_vec()),
            None => Self::Text(cells, lengths),
        }
    }
}

impl StoredColumn {
    fn restore(self) -> Column {
        match self {
            Self::Text(text, lengths) => {
                let mut end = 0;
                let mut range = |length: u32| {
                    end += length;
                    [end - length, end]
                };
                let ranges = lengths.into_iter().map(|length| length.map_or(TextColumn::NULL, &mut range)).collect();
                Column::Text(TextColumn::new(Arc::new(text), ranges))
            }
            Self::Values(values) => Column::Values(values.into_iter().map(StoredValue::restore).collect()),
            Self::Sheet(cells, types) => match cells.restore() {
                Column::Text(text) => Column::Text(text.with_sheet_types(Some(types.into()))),
                values => values,
            },
        }
    }
}

/// [`Value`]'s own serialisation is JSON's, which would turn dates and tuples into text and lists.
#[derive(Serialize, Deserialize)]
pub(crate) enum StoredValue {
    #[serde(rename = "p")]
    Plain(Value),
    #[serde(rename = "f")]
    Float(f64),
    Decimal(String),
    Date(jiff::civil::Date),
    DateTime(jiff::civil::DateTime),
    Time(jiff::civil::Time),
    List(Vec<StoredValue>),
    Tuple(Vec<StoredValue>),
    Map(Vec<(StoredValue, StoredValue)>),
}

impl From<&Value> for StoredValue {
    fn from(value: &Value) -> Self {
        match value {
            Value::Float(number) => Self::Float(*number),
            Value::Decimal(_) => Self::Decimal(value.to_string()),
            Value::Date(date) => Self::Date(*date),
            Value::DateTime(moment) => Self::DateTime(*moment),
            Value::Time(time) => Self::Time(*time),
            Value::List(items) => Self::List(items.iter().map(Self::from).collect()),
            Value::Tuple(items) => Self::Tuple(items.iter().map(Self::from).collect()),
            Value::Map(entries) => Self::Map(entries.iter().map(|(key, value)| (key.into(), value.into())).collect()),
            plain => Self::Plain(plain.clone()),
        }
    }
}

impl StoredValue {
    pub(crate) fn restore(self) -> Value {
        match self {
            Self::Plain(value) => value,
            Self::Float(number) => number.into(),
            Self::Decimal(digits) => digits.parse::<bigdecimal::BigDecimal>().ok().into(),
            Self::Date(date) => date.into(),
            Self::DateTime(moment) => moment.into(),
            Self::Time(time) => time.into(),
            Self::List(items) => Value::list(items.into_iter().map(Self::restore)),
            Self::Tuple(items) => Value::Tuple(items.into_iter().map(Self::restore).collect()),
            Self::Map(entries) => Value::map(entries.into_iter().map(|(key, value)| (key.restore(), value.restore()))),
        }
    }
}

pub(super) fn encode(batch: &Batch) -> Result<Vec<u8>> {
    let origins: Vec<u64> = batch.origins().iter().map(|origin| origin.0).collect();
    let columns: Vec<_> = batch.columns().map(|(name, column)| (name, StoredColumn::from(column))).collect();
    rmp_serde::to_vec(&(origins, columns)).context(SPILL)
}

pub(super) fn decode(bytes: &[u8], sources: Sources) -> Result<Batch> {
    let (origins, columns): (Vec<u64>, Vec<(String, StoredColumn)>) = rmp_serde::from_slice(bytes).context(SPILL)?;
    let batch = Batch::new(sources, origins.into_iter().map(Origin).collect());
    Ok(batch.with_columns(columns.into_iter().map(|(name, column)| (name.into(), column.restore()))))
}
