//! Finds cells where they lie in a block, without copying them.
//!
//! A quote opens a cell only at its start. The csv crate reads the same way, and a property test
//! holds the two together; it cannot lend its cells out, nor say that a quote was never closed.

use crate::error::Result;
use crate::format::Source;
use crate::format::decoding::Block;
use crate::format::grid::{Range, Splitter};
use crate::format::options::Quoting;

#[derive(Clone)]
pub struct Dialect {
    pub separator: u8,
    pub quote: u8,
    pub line_end: u8,
    pub skips_spaces: bool,
    pub source: Source,
}

/// Never part of UTF-8.
const NO_QUOTE: u8 = 0xff;

impl Dialect {
    pub fn new(source: &Source, line_end: u8) -> Result<Dialect> {
        let options = &source.options;
        let quote = if options.quoting == Quoting::None { NO_QUOTE } else { options.quote()? };
        Ok(Dialect { separator: b';', quote, line_end, skips_spaces: options.skipinitialspace, source: source.clone() })
    }

    /// Looks only at quotes, so that the one thread that cuts blocks stays ahead of those that parse them.
    pub fn last_row_end(&self, text: &str) -> Option<usize> {
        let bytes = text.as_bytes();
        let mut quotes = Marks::new(bytes, [self.quote; 3]);
        // The stretches outside quotes; the last row ends in the last one that has a line end.
        let (mut outside, mut start) = (Vec::new(), Some(0));
        while let (Some(from), Some(quote)) = (start, quotes.next()) {
            let spaces = if self.skips_spaces {
                bytes[..quote].iter().rev().take_while(|byte| **byte == b' ').count()
            } else {
                0
            };
            let before = bytes[..quote - spaces].last();
            if before.is_none_or(|byte| *byte == self.separator || *byte == self.line_end) {
                outside.push(from..quote);
                start = self.closing_quote(bytes, &mut quotes, &mut 0).map(|(close, _)| close + 1);
            }
        }
        outside.extend(start.map(|from| from..bytes.len()));
        outside
            .into_iter()
            .rev()
            .find_map(|range| Some(range.start + memchr::memrchr(self.line_end, &bytes[range])? + 1))
    }

    /// The quote that closes an open cell, and whether the cell holds doubled ones. Counts the lines on the way.
    #[inline]
    fn closing_quote(&self, bytes: &[u8], marks: &mut Marks, lines: &mut u64) -> Option<(usize, bool)> {
        let mut doubled = false;
        loop {
            let at = marks.next()?;
            if bytes[at] != self.quote {
                *lines += u64::from(bytes[at] == self.line_end);
            } else if bytes.get(at + 1) == Some(&self.quote) {
                doubled = true;
                marks.next();
            } else {
                return Some((at, doubled));
            }
        }
    }
}

impl Splitter for Dialect {
    fn split(&self, block: &Block, mut row: impl FnMut(u64, &[Range]) -> Result<bool>) -> Result<String> {
        let bytes = block.text.as_bytes();
        let mut marks = Marks::new(bytes, [self.separator, self.quote, self.line_end]);
        let (mut cells, mut rewritten) = (Vec::new(), String::new());
        let (mut start, mut line, mut inner_lines) = (0, block.first_line, 0);
        while start < bytes.len() || !cells.is_empty() {
            while self.skips_spaces && self.separator != b' ' && bytes.get(start) == Some(&b' ') {
                start += 1;
            }
            let (opened_on, mut quoted) = (line + inner_lines, None);
            if bytes.get(start) == Some(&self.quote) {
                marks.next();
                quoted = self.closing_quote(bytes, &mut marks, &mut inner_lines);
                if quoted.is_none() {
                    return Err(self.unclosed(opened_on));
                }
            }
            let mark = marks.find(|&at| bytes[at] != self.quote).unwrap_or(bytes.len());
            let ends_row = bytes.get(mark) != Some(&self.separator);
            let mut end = mark;
            while ends_row && end > start && bytes[end - 1] == b'\r' {
                end -= 1;
            }
            cells.push(match quoted {
                Some((close, doubled)) if bytes[close + 1..end].trim_ascii().is_empty() => match doubled {
                    false => [start as u32 + 1, close as u32],
                    true => {
                        let from = bytes.len() + rewritten.len();
                        let mut second = false;
                        rewritten.extend(block.text[start + 1..close].chars().filter(|letter| {
                            second = !second && *letter == self.quote as char;
                            !second
                        }));
                        [from as u32, (bytes.len() + rewritten.len()) as u32]
                    }
                },
                // What looked like the closing quote, lines later, opens some other cell.
                Some(_) if line + inner_lines > opened_on => return Err(self.unclosed(opened_on)),
                _ => [start as u32, end as u32],
            });
            start = mark + 1;
            if ends_row {
                if !row(line, &cells)? {
                    break;
                }
                cells.clear();
                (line, inner_lines) = (line + inner_lines + 1, 0);
            }
        }
        Ok(rewritten)
    }
}

impl Dialect {
    fn unclosed(&self, line: u64) -> crate::error::Error {
        let hint = "close it, or set `quoting: QUOTE_NONE` if quotes are ordinary characters in this file";
        self.source.error(line, "a quote opens here and is never closed").hint(hint)
    }
}

/// The positions of three bytes, found 64 at a time in a form that compiles to vector instructions.
struct Marks<'a> {
    bytes: &'a [u8],
    wanted: [u8; 3],
    next_chunk: usize,
    bits: u64,
}

impl<'a> Marks<'a> {
    fn new(bytes: &'a [u8], wanted: [u8; 3]) -> Self {
        Marks { bytes, wanted, next_chunk: 0, bits: 0 }
    }

    fn find_in(&self, rest: &[u8]) -> u64 {
        let [a, b, c] = self.wanted;
        let is_wanted = |byte: u8| (byte == a) | (byte == b) | (byte == c);
        let Some(chunk) = rest.first_chunk::<64>() else {
            return rest.iter().rev().fold(0, |bits, byte| bits << 1 | u64::from(is_wanted(*byte)));
        };
        let mut flags = [0; 64];
        flags.iter_mut().zip(chunk).for_each(|(flag, byte)| *flag = u8::from(is_wanted(*byte)));
        // The product gathers the low bit of each of eight bytes in its top byte.
        let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        flags.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | gather(eight))
    }
}

impl Iterator for Marks<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            self.bits = self.find_in(self.bytes.get(self.next_chunk..)?);
            self.next_chunk += 64;
        }
        let at = self.next_chunk - 64 + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(at)
    }
}

/// For a separator that is a regular expression. As in pandas, quotes then have no meaning.
pub struct PatternSplitter {
    pub pattern: regex::Regex,
    pub line_end: u8,
}

impl Splitter for PatternSplitter {
    fn split(&self, block: &Block, mut row: impl FnMut(u64, &[Range]) -> Result<bool>) -> Result<String> {
        let mut cells = Vec::new();
        for (number, offset, line) in block.lines(self.line_end) {
            let (offset, line) = (offset + line.len() - line.trim_start_matches(' ').len(), line.trim_matches(' '));
            let mut start = offset;
            for separator in self.pattern.find_iter(line) {
                cells.push([start as u32, (offset + separator.start()) as u32]);
                start = offset + separator.end();
            }
            cells.push([start as u32, (offset + line.len()) as u32]);
            if !row(number, &cells)? {
                break;
            }
            cells.clear();
        }
        Ok(String::new())
    }
}
