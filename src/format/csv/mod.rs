//! Separated values.

mod formulas;
mod scan;
mod separator;
mod split;
mod write;

use std::io::Read;

use self::split::{Dialect, PatternSplitter};
pub use self::write::write;
use super::decoding::Text;
use super::{Layout, Source, grid};
use crate::error::Result;
use crate::table::Stream;

pub fn read(bytes: Box<dyn Read + Send>, source: &Source) -> Result<(Stream, Layout)> {
    let (rows, layout) = read_as_written(bytes, source)?;
    Ok((if source.options.escapes_formulas() { formulas::unescape(rows, source) } else { rows }, layout))
}

fn read_as_written(bytes: Box<dyn Read + Send>, source: &Source) -> Result<(Stream, Layout)> {
    let mut text = Text::open(bytes, source)?;
    let (options, encoding) = (&source.options, Some(text.encoding()));
    if let Some(pattern) = options.separator_pattern()? {
        let sep = options.separator().map(String::from);
        let splitter = PatternSplitter { pattern, line_end: text.line_end };
        let columns = grid::read_header(&mut text, &splitter, source)?;
        let layout = Layout { encoding, sep, skipped_lines: columns.skipped_lines, ..Layout::default() };
        return Ok((grid::read_rows(text.lines(), splitter, columns, source), layout));
    }
    let mut dialect = Dialect::new(source, text.line_end)?;
    match options.separator().and_then(|sep| sep.bytes().next()) {
        Some(separator) => dialect.separator = separator,
        None => {
            let block = text.peek()?;
            dialect.separator = separator::find(&block, &dialect);
            dialect.skips_spaces |= separator::is_followed_by_spaces(&block, &dialect);
            source.journal.note(format!("{}: the separator is {:?}", source.name(), dialect.separator as char));
        }
    }
    let columns = grid::read_header(&mut text, &dialect, source)?;
    let sep = Some(char::from(dialect.separator).to_string());
    let layout = Layout { encoding, sep, skipped_lines: columns.skipped_lines, ..Layout::default() };
    let cutter = dialect.clone();
    Ok((grid::read_rows(text.blocks(move |text| cutter.last_row_end(text)), dialect, columns, source), layout))
}
