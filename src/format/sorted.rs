//! Sorting more rows than memory holds.
//!
//! A row becomes a record: a key whose bytes sort as its cells do, then the row itself. Records are sorted
//! in runs of a fixed size, all but the last of which go to disk, and the runs are merged.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::sync::Arc;

use bigdecimal::{BigDecimal, FromPrimitive, ToPrimitive};
use rayon::slice::ParallelSliceMut;

use super::spool::{SPILL, StoredValue};
use crate::error::{Context, Error, Result};
use crate::journal::Journal;
use crate::state::Home;
use crate::table::{Batch, Cell, Column, ColumnBuilder, Name, Origin, Schema, SheetType, Sources, Stream, Task, Value};
use crate::text::number::{DecimalMark, Number};
use crate::text::votes::Vote;

/// A record starts with its own length and that of its key.
const HEAD: usize = 8;
/// In place of a text cell's length.
const NULL: u32 = u32::MAX;
const TYPED: u32 = u32::MAX - 1;
/// Then a sheet type, and the text with its length.
const FROM_SHEET: u32 = TYPED - 1;

#[derive(Clone)]
pub struct SortKey {
    pub column: Name,
    pub descending: bool,
    /// As people read cells: text that is a number goes by its value, and empty text goes last with missing cells.
    pub natural: bool,
}

pub struct Sorter {
    pub keys: Vec<SortKey>,
    /// The bytes of rows held in memory at once.
    pub budget: usize,
}

impl Sorter {
    pub fn new(keys: Vec<SortKey>) -> Sorter {
        Sorter { keys, budget: 192 << 20 }
    }

    /// Consumes a closed stream. Rows with equal keys keep their order, and all keep their types and origins.
    pub fn sort(self, rows: Stream, home: &Home, journal: &Journal) -> Result<Stream> {
        let (schema, keys) = (rows.schema().clone(), self.keys);
        let columns = schema.clone();
        let (mut run, mut runs, mut sources) = (Run::default(), Vec::<Records>::new(), Sources::default());
        for encoded in rows.ordered(move |batch| Ok((batch.sources().clone(), encode(batch.select(&columns), &keys)?)))
        {
            journal.check()?;
            let (named, block) = encoded?;
            sources = if sources.is_empty() { named } else { sources };
            run.add(block);
            if run.bytes > self.budget {
                runs.push(std::mem::take(&mut run).spill(home.scratch_file()?).context(SPILL)?);
            }
        }
        runs.push(run.keep());

        let (mut merge, columns) = (Merge::new(runs)?, Arc::new(schema.clone()));
        let blocks = std::iter::from_fn(move || merge.next_block().transpose());
        let tasks = blocks.map(move |block| {
            let (block, columns, sources) = (block?, columns.clone(), sources.clone());
            Ok(Box::new(move || decode(&block, &columns, sources).ok_or_else(|| Error::new(SPILL))) as Task)
        });
        Ok(Stream::new(schema, tasks))
    }
}

/// Appends bytes that sort as the cell does. Those of several cells can follow each other.
pub fn write_key(cell: Cell, natural: bool, key: &mut Vec<u8>) {
    match cell {
        Cell::Text(text) if natural && let Some(number) = as_number(text) => {
            write_key(Cell::Other(&number), false, key)
        }
        Cell::Text("") if natural => key.push(u8::MAX),
        Cell::Null => key.push(u8::MAX),
        Cell::Text(text) => {
            key.push(1);
            // No UTF-8 byte is 255, so adding one frees 0 to end the text.
            key.extend(text.bytes().map(|byte| byte + 1).chain([0]));
        }
        Cell::Other(Value::List(items) | Value::Tuple(items)) => write_items(items.iter(), key),
        Cell::Other(Value::Map(entries)) => write_items(entries.iter().flat_map(|(name, value)| [name, value]), key),
        Cell::Other(value) if let Some(number) = value.as_f64() => {
            // What the nearest float misses tells long integers and decimals apart.
            let rest = match value {
                Value::Int(whole) => (i128::from(*whole) - number as i128) as f64,
                Value::Decimal(exact) => {
                    BigDecimal::from_f64(number).and_then(|near| (&**exact - near).to_f64()).unwrap_or(0.0)
                }
                _ => 0.0,
            };
            key.push(0);
            let bytes = |part: f64| tantivy::f64_to_u64(part + 0.0).to_be_bytes();
            key.extend(bytes(number));
            key.push(u8::from(rest >= 0.0) + u8::from(rest > 0.0));
            if rest != 0.0 {
                key.extend(bytes(rest));
            }
        }
        // Dates and times are written in ISO order.
        Cell::Other(moment) => {
            key.push(2);
            key.extend(moment.to_string().bytes().chain([0]));
        }
    }
}

fn write_items<'a>(items: impl Iterator<Item = &'a Value>, key: &mut Vec<u8>) {
    key.push(3);
    for item in items {
        key.push(1);
        write_key(item.into(), false, key);
    }
    key.push(0);
}

/// The value of a text such as `12`, `-0.5` or `1 234,5`. `None` for `1,234`, which has two.
pub fn as_number(text: &str) -> Option<Value> {
    let text = text.trim();
    if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.,".contains(first)) {
        return None;
    }
    if text.contains('.')
        && let Ok(number @ f64::MIN..=f64::MAX) = text.parse()
    {
        return Some(Value::Float(number));
    }
    let number = Number::parse(text).or_else(|| match DecimalMark::vote(text) {
        Vote::Ambiguous => None,
        Vote::Second => DecimalMark::Comma.parse(text),
        _ => DecimalMark::Point.parse(text),
    })?;
    Some(match text.contains(['.', ',', 'e', 'E']) {
        true => number.to_f64().into(),
        false => number.to_i64().map_or_else(|| number.to_big().into(), Value::Int),
    })
}

/// Fails on a cell that cannot be put in order, because its comma may mark decimals or thousands.
pub fn check_comma(cell: Cell, column: &str) -> Result<()> {
    match cell {
        Cell::Text(text) if text.contains(',') && DecimalMark::vote(text) == Vote::Ambiguous => {
            Err(Error::new(format!("`{column}` is '{text}', whose comma may mark decimals or thousands"))
                .hint("convert the column first, with `to_float` and its `decimal` option"))
        }
        _ => Ok(()),
    }
}

fn encode(batch: Batch, keys: &[SortKey]) -> Result<Vec<u8>> {
    let keys: Vec<(&SortKey, &Column)> =
        keys.iter().map(|key| Ok((key, batch.column(&key.column)?))).collect::<Result<_>>()?;
    let mut block = Vec::new();
    for (row, origin) in batch.origins().iter().enumerate() {
        let start = block.len();
        block.extend([0; HEAD]);
        for (key, cells) in &keys {
            let from = block.len();
            write_key(cells.cell(row), key.natural, &mut block);
            if key.descending && block[from] != u8::MAX {
                block[from..].iter_mut().for_each(|byte| *byte = !*byte);
                block[from] -= 1;
            }
        }
        let key_length = block.len() - start - HEAD;
        block.extend(origin.0.to_le_bytes());
        for (_, cells) in batch.columns() {
            match cells.cell(row) {
                Cell::Null => block.extend(NULL.to_le_bytes()),
                Cell::Text(text) => {
                    if cells.sheet_type(row) != SheetType::Text {
                        block.extend(FROM_SHEET.to_le_bytes());
                        block.push(cells.sheet_type(row) as u8);
                    }
                    block.extend((text.len() as u32).to_le_bytes());
                    block.extend(text.as_bytes());
                }
                Cell::Other(value) => {
                    block.extend(TYPED.to_le_bytes());
                    rmp_serde::encode::write(&mut block, &StoredValue::from(value)).context(SPILL)?;
                }
            }
        }
        let head = [block.len() - start, key_length].map(|length| (length as u32).to_le_bytes());
        block[start..start + HEAD].copy_from_slice(head.as_flattened());
    }
    Ok(block)
}

/// `block` holds records with neither head nor key.
fn decode(mut block: &[u8], schema: &Schema, sources: Sources) -> Option<Batch> {
    let (mut origins, mut columns) = (Vec::new(), Vec::new());
    columns.resize_with(schema.len(), ColumnBuilder::default);
    while let Some(origin) = block.split_off(..8) {
        origins.push(Origin(u64::from_le_bytes(origin.try_into().ok()?)));
        for column in &mut columns {
            match u32::from_le_bytes(block.split_off(..4)?.try_into().ok()?) {
                NULL => column.push_null(),
                TYPED => column.push(rmp_serde::from_read::<_, StoredValue>(&mut block).ok()?.restore()),
                FROM_SHEET => {
                    let sheet_type = *SheetType::ALL.get(usize::from(*block.split_off_first()?))?;
                    let length = length_at(block.split_off(..4)?, 0);
                    column.push_str(std::str::from_utf8(block.split_off(..length)?).ok()?);
                    column.set_sheet_type(sheet_type);
                }
                length => column.push_str(std::str::from_utf8(block.split_off(..length as usize)?).ok()?),
            }
        }
    }
    Some(
        Batch::new(sources, origins)
            .with_columns(schema.names().cloned().zip(columns.into_iter().map(ColumnBuilder::finish))),
    )
}

fn length_at(bytes: &[u8], at: usize) -> usize {
    bytes[at..].first_chunk().map_or(0, |length| u32::from_le_bytes(*length) as usize)
}

fn key_of(record: &[u8]) -> &[u8] {
    &record[HEAD..HEAD + length_at(record, 4)]
}

/// Gives records in order: each call replaces the buffer's content, or answers false at the end.
type Records = Box<dyn FnMut(&mut Vec<u8>) -> io::Result<bool> + Send>;

#[derive(Default)]
struct Run {
    blocks: Vec<Vec<u8>>,
    entries: Vec<Entry>,
    bytes: usize,
}

/// A record's first 24 bytes of key, which settle most comparisons, then its block and its place there.
type Entry = ([u64; 3], u32, u32);

impl Run {
    fn add(&mut self, mut block: Vec<u8>) {
        let mut at = 0;
        while at < block.len() {
            let mut start = [[0; 8]; 3];
            start.as_flattened_mut().iter_mut().zip(key_of(&block[at..])).for_each(|(to, from)| *to = *from);
            self.entries.push((start.map(u64::from_be_bytes), self.blocks.len() as u32, at as u32));
            self.bytes += size_of::<Entry>();
            at += length_at(&block, at);
        }
        block.shrink_to_fit();
        self.bytes += block.len();
        self.blocks.push(block);
    }

    fn keep(self) -> Records {
        fn record<'a>(blocks: &'a [Vec<u8>], (_, block, at): &Entry) -> &'a [u8] {
            let rest = &blocks[*block as usize][*at as usize..];
            &rest[..length_at(rest, 0)]
        }
        let Run { blocks, mut entries, .. } = self;
        entries.par_sort_unstable();
        let key = |entry: &Entry| key_of(record(&blocks, entry));
        for tied in entries.chunk_by_mut(|a, b| a.0 == b.0).filter(|tied| tied.len() > 1) {
            if key(&tied[0]).len() > size_of::<[u64; 3]>() {
                tied.par_sort_by(|a, b| key(a).cmp(key(b)));
            }
        }
        let mut entries = entries.into_iter();
        Box::new(move |buffer| {
            buffer.clear();
            Ok(entries.next().map(|entry| buffer.extend_from_slice(record(&blocks, &entry))).is_some())
        })
    }

    fn spill(self, file: std::fs::File) -> io::Result<Records> {
        let (mut records, mut record, mut out) = (self.keep(), Vec::new(), BufWriter::with_capacity(1 << 20, file));
        while records(&mut record)? {
            out.write_all(&record)?;
        }
        let mut file = BufReader::with_capacity(1 << 18, out.into_inner()?);
        file.rewind()?;
        Ok(Box::new(move |buffer| {
            if file.fill_buf()?.is_empty() {
                return Ok(false);
            }
            buffer.resize(HEAD, 0);
            file.read_exact(buffer)?;
            buffer.resize(length_at(buffer, 0), 0);
            file.read_exact(&mut buffer[HEAD..]).map(|()| true)
        }))
    }
}

struct Merge {
    runs: Vec<Records>,
    heads: BinaryHeap<Reverse<Head>>,
}

/// The next record of a run. Among equal keys, the earlier run goes first.
#[derive(PartialEq, Eq)]
struct Head {
    record: Vec<u8>,
    run: usize,
}

impl Ord for Head {
    fn cmp(&self, other: &Head) -> std::cmp::Ordering {
        (key_of(&self.record), self.run).cmp(&(key_of(&other.record), other.run))
    }
}

impl PartialOrd for Head {
    fn partial_cmp(&self, other: &Head) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Merge {
    fn new(mut runs: Vec<Records>) -> Result<Merge> {
        let mut heads = BinaryHeap::new();
        for (run, records) in runs.iter_mut().enumerate() {
            let mut record = Vec::new();
            if records(&mut record).context(SPILL)? {
                heads.push(Reverse(Head { record, run }));
            }
        }
        Ok(Merge { runs, heads })
    }

    fn next_block(&mut self) -> Result<Option<Vec<u8>>> {
        let mut block = Vec::new();
        while let Some(mut first) = self.heads.peek_mut().filter(|_| block.len() < 1 << 19) {
            let Head { record, run } = &mut first.0;
            block.extend_from_slice(&record[HEAD + key_of(record).len()..]);
            if !self.runs[*run](record).context(SPILL)? {
                PeekMut::pop(first);
            }
        }
        Ok(Some(block).filter(|block| !block.is_empty()))
    }
}
