use std::fmt::Write as _;
use std::io::Write;

use crate::error::{Error, Result};
use crate::format::options::{Header, Quoting};
use crate::format::{Options, write_batches};
use crate::table::{Batch, Cell, Column, Stream, TextColumn, Value};

pub fn write(rows: Stream, out: &mut dyn Write, options: &Options, name: &str) -> Result<()> {
    let default = if name.to_lowercase().ends_with(".tsv") { "\t" } else { ";" };
    let mut style = Style {
        separator: options.separator().unwrap_or(default).to_owned(),
        quote: options.quote()?,
        quoting: options.quoting,
        escapes_formulas: options.escape_formulas,
        special: [false; 256],
    };
    if let Some(pattern) = options.separator_pattern()? {
        let whole = |text: &&str| pattern.find(text).is_some_and(|found| found.len() == text.len());
        let literal = [style.separator.as_str(), "\t", ";", ",", "|", " "].into_iter().find(whole).map(String::from);
        style.separator =
            literal.ok_or_else(|| Error::new(format!("{name}: this `sep` is a pattern, and cannot be written")))?;
        style.quoting = Quoting::None;
    }
    let quote = (style.quoting != Quoting::None).then_some(style.quote);
    let separator = Some(style.separator.as_bytes()[0]).filter(|_| style.separator.len() == 1);
    [Some(b'\n'), Some(b'\r'), separator, quote]
        .into_iter()
        .flatten()
        .for_each(|byte| style.special[byte as usize] = true);
    if options.header != Header::Absent && !rows.schema().is_empty() {
        let names: Vec<Value> = rows.schema().names().map(|name| Value::from(&**name)).collect();
        let mut header = Vec::new();
        style.encode(&Batch::from_rows(rows.schema(), &[names]), &mut header)?;
        out.write_all(&header)?;
    }
    write_batches(rows, out, move |batch, bytes| style.encode(batch, bytes))
}

struct Style {
    separator: String,
    quote: u8,
    quoting: Quoting,
    escapes_formulas: bool,
    /// The bytes that cannot stand in a bare cell.
    special: [bool; 256],
}

impl Style {
    fn encode(&self, batch: &Batch, out: &mut Vec<u8>) -> Result<()> {
        let columns: Vec<&Column> = batch.columns().map(|(_, column)| column).collect();
        let plain = self.quoting == Quoting::Minimal && !self.escapes_formulas;
        let mut scratch = String::new();
        for row in 0..batch.len() {
            let row_start = out.len();
            for (at, column) in columns.iter().enumerate() {
                match self.separator.as_bytes() {
                    _ if at == 0 => {}
                    [byte] => out.push(*byte),
                    bytes => out.extend_from_slice(bytes),
                }
                if plain && matches!(column, Column::Text(text) if self.append_short(text, row, out)) {
                    continue;
                }
                let cell = column.cell(row);
                let text = match cell {
                    Cell::Null => "",
                    Cell::Text(text) => text,
                    Cell::Other(value) => {
                        scratch.clear();
                        let _ = write!(scratch, "{value}");
                        &scratch
                    }
                };
                let special = text.bytes().fold(false, |found, byte| found | self.special[byte as usize]);
                if plain && !special {
                    out.extend_from_slice(text.as_bytes());
                } else if !self.encode_cell(cell, text, special, out) {
                    let name = batch.names().nth(at).map_or("", |name| name);
                    let message =
                        format!("{}: `{name}` holds the separator or a line end, and quotes are off", batch.place(row));
                    return Err(Error::new(message).hint("choose another `sep` or `quoting`"));
                }
            }
            if out.len() == row_start && self.quoting != Quoting::None {
                out.extend_from_slice(&[self.quote; 2]);
            }
            out.push(b'\n');
            if row == 0 {
                out.reserve((out.len() * batch.len() * 5 / 4).min(4 << 20));
            }
        }
        Ok(())
    }

    /// Writes a short cell that needs no quotes. It checks and copies a fixed number of bytes, which takes a few
    /// vector instructions, then takes back those past the cell's end.
    #[inline]
    fn append_short(&self, column: &TextColumn, row: usize, out: &mut Vec<u8>) -> bool {
        const SHORT: usize = 32;
        let [start, end] = column.ranges()[row].map(|at| at as usize);
        let window = column.buffer().as_bytes().get(start..).and_then(<[u8]>::first_chunk::<SHORT>);
        let (Some(window), length @ ..=SHORT, &[separator]) =
            (window, end.wrapping_sub(start), self.separator.as_bytes())
        else {
            return false;
        };
        let mut special = 0;
        for (at, &byte) in window.iter().enumerate() {
            let is_special = (byte == separator) | (byte == self.quote) | (byte == b'\n') | (byte == b'\r');
            special |= u8::from(is_special & ((at as u8) < length as u8));
        }
        if special == 0 {
            out.extend_from_slice(window);
            out.truncate(out.len() - SHORT + length);
        }
        special == 0
    }

    /// False if the cell could not be read back.
    fn encode_cell(&self, cell: Cell, text: &str, special: bool, out: &mut Vec<u8>) -> bool {
        let quoted = match self.quoting {
            Quoting::Minimal => special,
            Quoting::All => true,
            Quoting::NonNumeric => special || !matches!(cell, Cell::Other(value) if value.as_f64().is_some()),
            Quoting::None if special || text.contains(&self.separator) => return false,
            Quoting::None => false,
        };
        out.extend(quoted.then_some(self.quote));
        if self.escapes_formulas && text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number(text) {
            out.push(b'\'');
        }
        if quoted && text.as_bytes().contains(&self.quote) {
            text.bytes().for_each(|byte| out.extend(std::iter::repeat_n(byte, if byte == self.quote { 2 } else { 1 })));
        } else {
            out.extend_from_slice(text.as_bytes());
        }
        out.extend(quoted.then_some(self.quote));
        true
    }
}

fn is_number(text: &str) -> bool {
    text.strip_prefix('-')
        .is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.' || byte == b','))
}
