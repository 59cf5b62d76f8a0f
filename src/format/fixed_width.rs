//! Columns of a fixed number of characters.

use std::io::{Read, Write};

use super::decoding::{Block, Text};
use super::grid::{self, Range, Splitter};
use super::options::Header;
use super::{Format, Layout, Options, Source, header_row, write_batches};
use crate::error::{Error, Result};
use crate::journal::{EntryLevel, Journal};
use crate::table::{Batch, Stream};

const WIDEST: usize = 1 << 20;

fn widths(options: &Options) -> Result<Vec<usize>> {
    let widths = options.widths.clone().unwrap_or_else(|| vec![1000]);
    match widths.is_empty() || widths.iter().any(|width| !(1..=WIDEST).contains(width)) {
        true => Err(Error::new(format!("`widths` needs at least one number, each from 1 to {WIDEST}"))),
        false => Ok(widths),
    }
}

pub fn read(bytes: Box<dyn Read + Send>, source: &Source) -> Result<(Stream, Layout)> {
    let mut text = Text::open(bytes, source)?;
    let mut splitter = Widths { widths: widths(&source.options)?, line_end: text.line_end, overflow: None };
    let columns = grid::read_header(&mut text, &splitter, source)?;
    if columns.names.len() != splitter.widths.len() {
        let (names, widths) = (columns.names.len(), splitter.widths.len());
        return Err(Error::new(format!("{}: there are {names} `names` for {widths} `widths`", source.name())));
    }
    splitter.overflow =
        Some((source.journal.clone(), format!("{}: lines with text past the last of `widths`", source.name())));
    let layout = Layout {
        format: Format::Fwf,
        encoding: Some(text.encoding()),
        skipped_lines: columns.skipped_lines,
        ..Layout::default()
    };
    Ok((grid::read_rows(text.lines(), splitter, columns, source), layout))
}

struct Widths {
    widths: Vec<usize>,
    line_end: u8,
    /// Where to count the lines that go on past the last column, which is how a layout leaves out its tail.
    overflow: Option<(Journal, String)>,
}

impl Splitter for Widths {
    fn split(&self, block: &Block, mut row: impl FnMut(u64, &[Range]) -> Result<bool>) -> Result<String> {
        let (mut cells, mut longer) = (Vec::new(), 0);
        for (number, mut offset, mut rest) in block.lines(self.line_end) {
            let ascii = rest.is_ascii();
            cells.clear();
            for &width in &self.widths {
                let end = if ascii { Some(width) } else { rest.char_indices().nth(width).map(|(at, _)| at) };
                let (cell, after) = rest.split_at(end.unwrap_or(usize::MAX).min(rest.len()));
                let start = offset + cell.len() - cell.trim_ascii_start().len();
                cells.push([start as u32, (start + cell.trim_ascii().len()) as u32]);
                (offset, rest) = (offset + cell.len(), after);
            }
            longer += usize::from(!rest.trim_ascii().is_empty());
            if !row(number, &cells)? {
                break;
            }
        }
        if let Some((journal, what)) = &self.overflow {
            journal.tally(EntryLevel::Warning, what, longer);
        }
        Ok(String::new())
    }
}

pub fn write(rows: Stream, out: &mut dyn Write, options: &Options) -> Result<()> {
    let (widths, schema) = (widths(options)?, rows.schema());
    if widths.len() != schema.len() {
        return Err(Error::new(format!("there are {} columns to write, and {} `widths`", schema.len(), widths.len())));
    }
    let encode = move |batch: &Batch| {
        let mut out = Vec::new();
        for row in 0..batch.len() {
            for ((name, column), &width) in batch.columns().zip(&widths) {
                let text = column.text(row);
                let Some(padding) = width.checked_sub(text.chars().count()).filter(|_| !text.contains(['\n', '\r']))
                else {
                    return Err(Error::new(format!(
                        "{}: `{name}` does not fit on one line of {width} characters",
                        batch.place(row)
                    )));
                };
                out.extend(text.bytes().chain(std::iter::repeat_n(b' ', padding)));
            }
            out.push(b'\n');
        }
        Ok(out)
    };
    // With `names`, the dataset reads back without a header, and names seldom fit their columns.
    if matches!((options.header, &options.names), (Header::Row(_), _) | (Header::Infer, None)) {
        let header =
            encode(&header_row(schema)).map_err(|error| error.context("the header").hint("set `header: false`"))?;
        out.write_all(&header)?;
    }
    write_batches(rows, out, encode)
}
