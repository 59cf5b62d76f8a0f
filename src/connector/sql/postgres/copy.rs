//! The text format of Postgres's COPY: a line for a row, tabs between cells, `\N` for null.

use std::io::Write;
use std::sync::Arc;

use crate::connector::sql::kind::{Field, Kind};
use crate::connector::sql::text;
use crate::error::{Error, Result};
use crate::table::{Batch, Cell, Column, TextColumn, Value};

const ESCAPES: [(u8, u8); 7] =
    [(b'\\', b'\\'), (b'\t', b't'), (b'\n', b'n'), (b'\r', b'r'), (8, b'b'), (11, b'v'), (12, b'f')];

/// The batch's columns are those of `fields`, in that order.
pub fn encode(batch: &Batch, fields: &[Field]) -> Result<Vec<u8>> {
    let (mut out, mut printed) = (Vec::with_capacity(batch.len() * fields.len() * 12), String::new());
    let columns: Vec<(&Field, &Column)> = fields.iter().zip(batch.columns().map(|(_, column)| column)).collect();
    for row in 0..batch.len() {
        for (field, column) in &columns {
            let written = match (&field.kind, column.cell(row)) {
                (Kind::Text, Cell::Text(text)) => escape(text, &mut out),
                (kind, cell) => {
                    printed.clear();
                    text::print(kind, cell, &mut printed).and_then(|has_value| match has_value {
                        true => escape(&printed, &mut out),
                        false => Ok(out.write_all(b"\\N")?),
                    })
                }
            };
            written.map_err(|error| error.context(format!("{}, column `{}`", batch.place(row), field.name)))?;
            out.push(b'\t');
        }
        out.pop();
        out.push(b'\n');
    }
    Ok(out)
}

#[inline]
fn escape(text: &str, out: &mut Vec<u8>) -> Result<()> {
    if text.bytes().all(|byte| byte >= b' ' && byte != b'\\') {
        out.extend_from_slice(text.as_bytes());
        return Ok(());
    }
    for byte in text.bytes() {
        match ESCAPES.iter().find(|(plain, _)| *plain == byte) {
            Some(&(_, letter)) => out.extend([b'\\', letter]),
            None if byte == 0 => {
                return Err(Error::new("Postgres cannot store a NUL character").hint("remove it with a `replace` step"));
            }
            None => out.push(byte),
        }
    }
    Ok(())
}

/// The columns of a block of whole lines. Text cells stay where they are in the block.
pub fn decode(block: Vec<u8>, rows: usize, fields: &[Field]) -> Result<Vec<Column>> {
    let mut ranges: Vec<Vec<[u32; 2]>> = fields.iter().map(|_| Vec::with_capacity(rows)).collect();
    let (mut start, mut column, mut escaped, mut unescaped) = (0, 0, false, Vec::new());
    for end in memchr::memchr3_iter(b'\t', b'\n', b'\\', &block) {
        if block[end] == b'\\' {
            escaped = true;
            continue;
        }
        let range = match &block[start..end] {
            _ if !escaped => [start as u32, end as u32],
            b"\\N" => TextColumn::NULL,
            cell => {
                let from = block.len() + unescaped.len();
                unescape(cell, &mut unescaped);
                [from as u32, (block.len() + unescaped.len()) as u32]
            }
        };
        ranges.get_mut(column).into_iter().for_each(|ranges| ranges.push(range));
        (start, escaped) = (end + 1, false);
        column = if block[end] == b'\n' { 0 } else { column + 1 };
    }
    if ranges.iter().any(|ranges| ranges.len() != rows) {
        return Err(Error::new("the table's columns changed while it was being read"));
    }
    let mut buffer = block;
    buffer.append(&mut unescaped);
    let buffer =
        Arc::new(String::from_utf8(buffer).map_err(|_| Error::new("the database sent text that is not UTF-8"))?);
    let column = |(field, ranges): (&Field, _)| {
        let cells = TextColumn::new(buffer.clone(), ranges);
        match &field.kind {
            Kind::Text => Column::Text(cells),
            kind => Column::Values(
                cells.iter().map(|cell| cell.map_or(Value::Null, |cell| text::parse(kind, cell))).collect(),
            ),
        }
    };
    Ok(fields.iter().zip(ranges).map(column).collect())
}

fn unescape(cell: &[u8], out: &mut Vec<u8>) {
    let mut bytes = cell.iter().copied();
    while let Some(byte) = bytes.next() {
        let letter = (byte == b'\\').then(|| bytes.next()).flatten();
        let plain = ESCAPES.iter().find(|(_, known)| Some(*known) == letter).map(|(plain, _)| *plain);
        out.push(plain.or(letter).unwrap_or(byte));
    }
}
