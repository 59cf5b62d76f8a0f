use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::{Level, Simd, dispatch};

use super::formulas::{may_start_formula, needs_escape};
use super::scan::{WINDOW, places};
use crate::error::{Error, Result};
use crate::format::options::{Header, Quoting};
use crate::format::{Options, header_row, named_separator, write_batches};
use crate::table::{Batch, Cell, Stream, TextColumn};

/// Gives the number of formulas that it escaped.
pub fn write(rows: Stream, out: &mut dyn Write, options: &Options, name: &str) -> Result<usize> {
    let default = named_separator(name).unwrap_or(";");
    let mut style = Style {
        separator: options.separator().unwrap_or(default).to_owned(),
        quote: options.quote()?,
        quoting: options.quoting,
        escapes_formulas: options.escapes_formulas(),
        escaped: Arc::default(),
    };
    if let Some(pattern) = options.separator_pattern()? {
        let whole = |text: &&str| pattern.find(text).is_some_and(|found| found.len() == text.len());
        let literal = [style.separator.as_str(), "\t", ";", ",", "|", " "].into_iter().find(whole).map(String::from);
        style.separator =
            literal.ok_or_else(|| Error::new(format!("{name}: this `sep` is a pattern, and cannot be written")))?;
        style.quoting = Quoting::None;
    }
    if options.header != Header::Absent && !rows.schema().is_empty() {
        out.write_all(&style.encode(&header_row(rows.schema()))?)?;
    }
    let escaped = style.escaped.clone();
    write_batches(rows, out, move |batch| style.encode(batch))?;
    Ok(escaped.load(Relaxed))
}

struct Style {
    separator: String,
    quote: u8,
    quoting: Quoting,
    escapes_formulas: bool,
    escaped: Arc<AtomicUsize>,
}

impl Style {
    fn encode(&self, batch: &Batch) -> Result<Vec<u8>> {
        let columns: Vec<TextColumn> = batch.columns().map(|(_, column)| column.to_texts()).collect::<Result<_>>()?;
        dispatch!(Level::new(), simd => self.encode_rows(simd, batch, &columns))
    }

    /// A short cell is checked and copied as a whole window, of which the next cell overwrites the excess.
    #[inline(always)]
    fn encode_rows(&self, simd: impl Simd, batch: &Batch, columns: &[TextColumn]) -> Result<Vec<u8>> {
        let (quote, separator) = (self.quote, self.separator.as_bytes()[0]);
        let (is_usual, quotes_all) =
            (matches!(self.quoting, Quoting::Minimal | Quoting::All), self.quoting == Quoting::All);
        let is_usual = is_usual && self.separator.len() == 1;
        // Room for each cell with its quotes and a separator, and for a window past the last.
        let room = columns.iter().map(|column| column.bytes() + 3 * batch.len()).sum::<usize>() + 3 * batch.len();
        let (mut out, mut end, mut scratch) = (vec![0; room + WINDOW + 3], 0, Vec::new());
        let views: Vec<_> = columns.iter().map(|column| (column.buffer().as_bytes(), column.ranges())).collect();
        for row in 0..batch.len() {
            let row_start = end;
            for (at, (buffer, ranges)) in views.iter().enumerate() {
                let [start, stop] = ranges[row].map(|at| at as usize);
                let length = stop.saturating_sub(start);
                if let Some(window) = buffer[stop - length..].first_chunk::<WINDOW>()
                    && is_usual & (length < WINDOW)
                    && !(may_start_formula(window[0]) && self.escapes(columns[at].get(row).unwrap_or_default()))
                    && let inside = (1 << length) - 1
                    && places(simd, window, [quote]) & inside == 0
                {
                    let room = &mut out[end..end + WINDOW + 2];
                    if quotes_all || places(simd, window, [separator, b'\n', b'\r']) & inside != 0 {
                        room[1..=WINDOW].copy_from_slice(window);
                        (room[0], room[length + 1], room[length + 2]) = (quote, quote, separator);
                        end += length + 3;
                    } else {
                        room[..WINDOW].copy_from_slice(window);
                        room[length] = separator;
                        end += length + 1;
                    }
                    continue;
                }
                self.encode_cell(batch, (row, at), columns[at].get(row).unwrap_or_default(), &mut scratch)?;
                out.resize(out.len() + scratch.len().saturating_sub(length + 3), 0);
                out[end..end + scratch.len()].copy_from_slice(&scratch);
                end += scratch.len();
            }
            end -= self.separator.len().min(end - row_start);
            if end == row_start && self.quoting != Quoting::None {
                out[end..end + 2].fill(quote);
                end += 2;
            }
            out[end] = b'\n';
            end += 1;
        }
        out.truncate(end);
        Ok(out)
    }

    fn escapes(&self, text: &str) -> bool {
        self.escapes_formulas && needs_escape(text)
    }

    /// Any cell, and the separator after it.
    fn encode_cell(&self, batch: &Batch, (row, at): (usize, usize), text: &str, out: &mut Vec<u8>) -> Result<()> {
        let has_quote = self.quoting != Quoting::None && memchr::memchr(self.quote, text.as_bytes()).is_some();
        let special = match self.separator.as_bytes() {
            [separator] => memchr::memchr3(*separator, b'\n', b'\r', text.as_bytes()).is_some() || has_quote,
            _ => text.contains(['\n', '\r']) || text.contains(&self.separator) || has_quote,
        };
        let mut column = batch.columns().skip(at);
        let quoted = match self.quoting {
            Quoting::Minimal => special,
            Quoting::All => true,
            Quoting::NonNumeric => {
                let cell = column.next().map(|(_, cells)| cells.cell(row));
                special || !matches!(cell, Some(Cell::Other(value)) if value.as_f64().is_some())
            }
            Quoting::None if special => {
                let (place, name) = (batch.place(row), column.next().map_or("", |(name, _)| name));
                let message = format!("{place}: `{name}` holds the separator or a line end, and quotes are off");
                return Err(Error::new(message).hint("choose another `sep` or `quoting`"));
            }
            Quoting::None => false,
        };
        out.clear();
        out.extend(quoted.then_some(self.quote));
        if self.escapes(text) {
            self.escaped.fetch_add(1, Relaxed);
            out.push(b'\'');
        }
        if has_quote {
            text.bytes().for_each(|byte| out.extend(std::iter::repeat_n(byte, if byte == self.quote { 2 } else { 1 })));
        } else {
            out.extend_from_slice(text.as_bytes());
        }
        out.extend(quoted.then_some(self.quote));
        out.extend_from_slice(self.separator.as_bytes());
        Ok(())
    }
}
