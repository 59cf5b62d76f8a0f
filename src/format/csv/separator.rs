//! Chooses the separator that gives the header and the rows the same width.

use super::split::Dialect;
use crate::format::decoding::Block;
use crate::format::grid::Splitter;
use crate::format::title;

const SAMPLE_BYTES: usize = 64 << 10;

pub fn find(block: &Block, dialect: &Dialect) -> u8 {
    let sample = &block.text[..block.text.floor_char_boundary(SAMPLE_BYTES)];
    let whole = sample.len() == block.text.len() || sample.matches(dialect.line_end as char).count() < 10;
    let end = if whole { block.text.len() } else { sample.rfind(dialect.line_end as char).map_or(0, |at| at + 1) };
    let block = Block { text: block.text[..end].to_owned(), ..*block };
    let fit = |separator: &u8| {
        let (rows, _) = Dialect { separator: *separator, ..dialect.clone() }.sample(&block);
        let at = title::header_position(&rows)?;
        let width = rows[at].cells.len();
        let widths: Vec<usize> = rows[at..].iter().filter(|row| !row.is_empty()).map(|row| row.cells.len()).collect();
        let percent = 100 * widths.iter().filter(|other| **other == width).count() / widths.len();
        // `;` wins a tie, as it is matchID's default; a lone column is most likely a plain CSV.
        let preferred = *separator == if width > 1 { b';' } else { b',' };
        let titled = !rows[..at].iter().all(|row| row.is_empty());
        // Below a supposed title, names that hold another separator are a row cut in the wrong places.
        let miscut = titled && rows[at].cells.iter().any(|name| name.contains([';', '\t', '|', '"']));
        let regular = if percent >= 90 { percent } else { 0 };
        Some((!miscut, width > 1, regular, width, percent, !titled, preferred))
    };
    [b'|', b'\t', b',', b';'].into_iter().max_by_key(fit).unwrap_or(b';')
}

/// Whether the file was typed as `id, name, town`: the header and the rows have a space after each separator.
pub fn is_followed_by_spaces(block: &Block, dialect: &Dialect) -> bool {
    let (rows, _) = dialect.sample(block);
    let rows = &rows[title::header_position(&rows).unwrap_or(0)..];
    // A cell that needed quotes may have them right after the separator.
    let is_plain = |cell: &&String| {
        !cell.is_empty() && (cell.starts_with(' ') || !cell.contains([dialect.separator as char, '"', '\n']))
    };
    let mut cells = rows.iter().flat_map(|row| row.cells.iter().skip(1)).filter(is_plain).peekable();
    cells.peek().is_some() && cells.all(|cell| cell.starts_with(' '))
}
