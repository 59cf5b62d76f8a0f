//! From bytes to blocks of text that end where a row does, so that any core can parse any block.

use std::io::Read;

use super::encoding::{Decoder, Encoding};
use super::title::MOST_TITLE_ROWS;
use super::{MOST_ROW_BYTES, Source};
use crate::error::{Context, Error, Result};

/// Small enough to stay in a core's cache from parsing to writing.
const BLOCK_BYTES: usize = 256 << 10;

pub struct Block {
    pub text: String,
    pub first_line: u64,
    pub line_ends: u64,
}

pub struct Text {
    bytes: Box<dyn Read + Send>,
    source: Source,
    encoding: Encoding,
    decoder: Decoder,
    raw: Vec<u8>,
    /// Decoded and not yet handed out. It starts at `line`.
    pending: String,
    line: u64,
    ended: bool,
    /// `\n`, or `\r` in a file from an old Mac.
    pub line_end: u8,
}

impl Text {
    /// Decodes a first block, and passes over `skiprows`.
    pub fn open(bytes: Box<dyn Read + Send>, source: &Source) -> Result<Text> {
        let declared = source.options.encoding()?;
        let mut text = Text {
            bytes,
            source: source.clone(),
            encoding: declared,
            decoder: declared.decoder(),
            raw: Vec::new(),
            pending: String::new(),
            line: 1,
            ended: false,
            line_end: b'\n',
        };
        text.read_more()?;
        if let Some((marked, length)) = Encoding::of_mark(&text.raw) {
            text.raw.drain(..length);
            text.encoding = marked;
            text.decoder = marked.decoder();
        }
        text.decode()?;
        let first_line = text.pending.split(['\r', '\n']).next().unwrap_or_default();
        if source.options.encoding.is_none() && first_line.contains('\0') {
            let message = format!("this holds NUL bytes, so it is not {} text", text.encoding.name());
            return Err(source.error(1, message).hint("if it is text, set `encoding`, such as `utf-16-le`"));
        }
        if text.encoding.is_single_byte() && has_utf8_accents(&text.raw) {
            let message = format!(
                "{} is in UTF-8, so reading it as {} would garble its accents",
                text.source.name(),
                declared.name()
            );
            return Err(Error::new(message).hint("remove `encoding`"));
        }
        let first_break = text.pending.find(['\r', '\n']).map_or("", |at| &text.pending[at..]);
        if first_break.starts_with('\r') && !first_break.trim_start_matches('\r').starts_with('\n') {
            text.line_end = b'\r';
        }
        text.skip_lines(text.source.options.skiprows)?;
        text.leave_out_fences()?;
        Ok(text)
    }

    /// A table that was pasted from a chat or a page often keeps the lines of its Markdown code block.
    fn leave_out_fences(&mut self) -> Result<()> {
        const FENCE: &str = "```";
        let line_end = self.line_end as char;
        let opens = |line: &str| {
            line.trim_end().strip_prefix(FENCE).is_some_and(|kind| kind.chars().all(char::is_alphanumeric))
        };
        // Past a quote, a line may be part of a cell.
        let mut top = self.pending.split(line_end).take(MOST_TITLE_ROWS).take_while(|line| !line.contains('"'));
        let Some(above) = top.position(opens) else { return Ok(()) };
        while !self.ended && self.pending.len() <= MOST_ROW_BYTES {
            self.fill()?;
        }
        let is_alone = self.ended && self.pending.trim_start().starts_with(FENCE);
        match self.pending.trim_end().strip_suffix(FENCE) {
            Some(inside) if is_alone && inside.ends_with(line_end) => self.pending.truncate(inside.len()),
            _ => {
                let message = "a Markdown code block starts here, and is not the whole file";
                return Err(self
                    .source
                    .error(self.line + above as u64, message)
                    .hint("keep only the lines between the two ```"));
            }
        }
        self.skip_lines(above as u64 + 1)
    }

    pub fn encoding(&self) -> String {
        self.encoding.name().to_lowercase()
    }

    /// The line that comes next.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The whole lines that come next, a block or so of them, without consuming them.
    pub fn peek(&mut self) -> Result<Block> {
        let line_end = self.line_end;
        let end = self.boundary(|text| after_last(line_end, text))?;
        let text = self.pending[..end].to_owned();
        Ok(Block { first_line: self.line, line_ends: self.count_lines(&text), text })
    }

    /// Drops everything above the given line.
    pub fn skip_to(&mut self, line: u64) -> Result<()> {
        self.skip_lines(line.saturating_sub(self.line))
    }

    fn skip_lines(&mut self, mut lines: u64) -> Result<()> {
        while lines > 0 && !(self.ended && self.pending.is_empty()) {
            let line_end = self.line_end;
            let end = self.boundary(|text| {
                memchr::memchr_iter(line_end, text.as_bytes()).take(lines as usize).last().map(|at| at + 1)
            })?;
            lines -= self.take(end).line_ends;
        }
        Ok(())
    }

    /// `row_end` gives the end of the last whole row of a text that starts with a row.
    pub fn blocks(
        mut self,
        row_end: impl Fn(&str) -> Option<usize> + Send,
    ) -> impl Iterator<Item = Result<Block>> + Send {
        std::iter::from_fn(move || self.next_block(&row_end))
    }

    pub fn next_block(&mut self, row_end: impl FnMut(&str) -> Option<usize>) -> Option<Result<Block>> {
        match self.boundary(row_end) {
            Ok(0) => None,
            end => Some(end.map(|end| self.take(end))),
        }
    }

    pub fn lines(self) -> impl Iterator<Item = Result<Block>> + Send {
        let line_end = self.line_end;
        self.blocks(move |text| after_last(line_end, text))
    }

    fn boundary(&mut self, mut row_end: impl FnMut(&str) -> Option<usize>) -> Result<usize> {
        if self.pending.len() < BLOCK_BYTES / 2 {
            self.fill()?;
        }
        loop {
            match row_end(&self.pending) {
                Some(end) => return Ok(end),
                None if self.ended => return Ok(self.pending.len()),
                None if self.pending.len() > MOST_ROW_BYTES => {
                    let message = format!("this row is longer than the limit of {} MiB", MOST_ROW_BYTES >> 20);
                    return Err(self.source.error(self.line, message).hint("look for a quote that is never closed"));
                }
                None => self.fill()?,
            }
        }
    }

    fn take(&mut self, end: usize) -> Block {
        let rest = self.pending[end..].to_owned();
        let mut text = std::mem::replace(&mut self.pending, rest);
        text.truncate(end);
        let block = Block { first_line: self.line, line_ends: self.count_lines(&text), text };
        self.line += block.line_ends;
        block
    }

    fn count_lines(&self, text: &str) -> u64 {
        memchr::memchr_iter(self.line_end, text.as_bytes()).count() as u64
    }

    fn fill(&mut self) -> Result<()> {
        if self.ended { Ok(()) } else { self.read_more().and_then(|()| self.decode()) }
    }

    fn read_more(&mut self) -> Result<()> {
        // Whole reads of a fixed size, so that blocks are the same on every run and for every shard.
        let room = MOST_ROW_BYTES.saturating_sub(self.pending.len());
        self.raw.resize(self.pending.len().min(room).max(BLOCK_BYTES), 0);
        let mut filled = 0;
        while filled < self.raw.len() && !self.ended {
            let count = self.bytes.read(&mut self.raw[filled..]).context(self.source.name())?;
            (filled, self.ended) = (filled + count, count == 0);
        }
        self.raw.truncate(filled);
        Ok(())
    }

    fn decode(&mut self) -> Result<()> {
        if self.decoder.decode(&self.raw, &mut self.pending, self.ended) {
            return Ok(());
        }
        let message = format!("these bytes are not {} text; set `encoding`", self.encoding.name());
        let hint = "a file saved by Excel on Windows is often `encoding: windows-1252` (`--encoding windows-1252`)";
        Err(self.source.error(self.line + self.count_lines(&self.pending), message).hint(hint))
    }
}

/// Single-byte encodings accept any bytes, so nothing else would notice that one was declared by mistake.
fn has_utf8_accents(bytes: &[u8]) -> bool {
    let (valid, rest) = bytes.split_at(encoding_rs::Encoding::utf8_valid_up_to(bytes));
    !valid.is_ascii() && rest.len() < 4
}

pub fn after_last(line_end: u8, text: &str) -> Option<usize> {
    memchr::memrchr(line_end, text.as_bytes()).map(|at| at + 1)
}

impl Block {
    pub fn line_at(&self, offset: usize) -> u64 {
        let line_end = if self.text.contains('\n') { b'\n' } else { b'\r' };
        self.first_line + memchr::memchr_iter(line_end, &self.text.as_bytes()[..offset]).count() as u64
    }

    /// Each line's number, offset and text, without its line end.
    pub fn lines(&self, line_end: u8) -> impl Iterator<Item = (u64, usize, &str)> {
        let mut offset = 0;
        self.text.split_inclusive(line_end as char).zip(self.first_line..).map(move |(line, number)| {
            offset += line.len();
            (number, offset - line.len(), line.trim_end_matches(['\n', '\r']))
        })
    }
}
