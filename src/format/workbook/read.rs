//! From the cells of a sheet to a table.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::Arc;

use calamine::{Dimensions, SheetVisible};

use super::ods::OdsBook;
use super::xls::XlsBook;
use super::xlsx::XlsxBook;
use super::{Book, OPEN_DOCUMENT_ENTRY, SheetCell, WORKBOOK};
use crate::error::{Context, Error, Result};
use crate::format::compression::{most_expanded, too_expanded};
use crate::format::grid::Grid;
use crate::format::header::{self, Columns, SAMPLE_ROWS, SampleRow};
use crate::format::producer::produced;
use crate::format::signature::Signature;
use crate::format::{Blob, Format, Layout, MOST_COLUMNS, SharedBlob, Source};
use crate::journal::EntryLevel;
use crate::table::{Batch, Column, Stream, Task};

const BATCH_ROWS: usize = 1024;

/// A row that has content.
struct Row {
    line: u64,
    cells: Vec<SheetCell>,
}

pub fn read(blob: Box<dyn Blob>, source: &Source) -> Result<(Stream, Layout)> {
    let (mut book, format) = open(blob).context(source.name())?;
    let sheets: Vec<String> = book.sheets().iter().map(|sheet| sheet.name.clone()).collect();
    let sheet = choose_sheet(&mut *book, &sheets, source).context(source.name())?;
    if sheets.len() > 1 && source.options.sheet.is_none() {
        let others: Vec<&str> = sheets.iter().map(String::as_str).filter(|other| *other != sheet).collect();
        let others = others.join("`, `");
        source.journal.note(format!("{}: reading the sheet `{sheet}`; set `sheet` for `{others}`", source.name()));
    }
    let sample = sample(&mut *book, &sheet, source.options.skiprows + 1).context(source.name())?;
    let columns = header::columns(&sample, sample.last().map_or(u64::MAX, |row| row.line + 1), source)?;
    let layout = Layout {
        format,
        sheet: Some(sheet.clone()),
        sheets,
        skipped_lines: columns.skipped_lines,
        ..Layout::default()
    };
    let schema = columns.schema();
    let body = Arc::new(Body { sheet, columns, source: source.clone() });
    let producer = body.clone();
    let chunks = produced(move |emit| producer.read(&mut *book, emit).context(producer.source.name()));
    let tasks = chunks.map(move |rows| {
        let rows = rows?;
        let body = body.clone();
        Ok(Box::new(move || body.batch(&rows)) as Task)
    });
    Ok((Stream::new(schema, tasks), layout))
}

/// By its content, since endings are often wrong.
fn open(blob: Box<dyn Blob>) -> Result<(Box<dyn Book>, Format)> {
    let file = SharedBlob::new(blob)?;
    let mut start = Vec::new();
    file.at(0).take(Signature::BYTES).read_to_end(&mut start)?;
    if start.is_empty() {
        return Err(Error::new("the file is empty"));
    }
    if Signature::of(&start) == Some(Signature::Table(Format::Xls)) {
        return Ok((Box::new(XlsBook::open(&file)?), Format::Xls));
    }
    let archive = zip::ZipArchive::new(file.at(0)).context(WORKBOOK);
    let archive =
        archive.map_err(|error| error.hint("save it as .xlsx; if it is text with separators, set `type: csv`"))?;
    if archive.decompressed_size().is_some_and(|expanded| expanded > most_expanded(file.size()).into()) {
        return Err(too_expanded());
    }
    Ok(match archive.index_for_name(OPEN_DOCUMENT_ENTRY) {
        Some(_) => (Box::new(OdsBook::open(&file, archive)?), Format::Ods),
        None if archive.index_for_name("xl/workbook.bin").is_some() => {
            return Err(Error::new("`.xlsb` files are not supported").hint("save it as .xlsx"));
        }
        None => (Box::new(XlsxBook::open(&file, archive)?), Format::Xlsx),
    })
}

fn choose_sheet(book: &mut dyn Book, names: &[String], source: &Source) -> Result<String> {
    if let Some(wanted) = &source.options.sheet {
        let by_name = names.iter().find(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase());
        let found = by_name.or_else(|| names.get(wanted.parse::<usize>().ok()?));
        return found.cloned().ok_or_else(|| Error::unknown("sheet", wanted, names));
    }
    let is_shown = |sheet: &&calamine::Sheet| {
        sheet.visible == SheetVisible::Visible && sheet.typ == calamine::SheetType::WorkSheet
    };
    let shown: Vec<String> = book.sheets().iter().filter(is_shown).map(|sheet| sheet.name.clone()).collect();
    // A sheet of notes, which has one cell to a line, often comes before the table.
    let mut notes = None;
    for name in shown {
        let rows = sample(book, &name, 1)?;
        if rows.len() >= SAMPLE_ROWS || rows.iter().any(|row| row.filled().count() > 1) {
            return Ok(name);
        } else if !rows.is_empty() {
            notes.get_or_insert(name);
        }
    }
    notes.ok_or_else(|| Error::new("the workbook is empty"))
}

/// The first rows, all as wide, with an empty one for each gap.
fn sample(book: &mut dyn Book, sheet: &str, first_line: u64) -> Result<Vec<SampleRow>> {
    let mut rows: Vec<SampleRow> = Vec::new();
    each_row(book, sheet, first_line, &mut |row| {
        let gap = rows.last().map(|last| last.line + 1).filter(|gap| *gap < row.line);
        rows.extend(gap.map(|line| SampleRow { line, cells: Vec::new() }));
        rows.push(SampleRow { line: row.line, cells: row.cells.into_iter().map(|cell| cell.text).collect() });
        Ok(rows.len() < SAMPLE_ROWS)
    })?;
    let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    rows.iter_mut().for_each(|row| row.cells.resize(width, String::new()));
    Ok(rows)
}

/// Cell by cell, since one stray cell in a far corner would make a dense sheet enormous.
fn each_row(
    book: &mut dyn Book,
    sheet: &str,
    first_line: u64,
    take: &mut dyn FnMut(Row) -> Result<bool>,
) -> Result<()> {
    let mut current: Option<Row> = None;
    book.cells(sheet, &mut |(row, column), cell| {
        let line = u64::from(row) + 1;
        if cell.text.is_empty() || line < first_line {
            return Ok(true);
        } else if column as usize >= MOST_COLUMNS {
            return Err(Error::new(format!("line {line} has more columns than the limit of {MOST_COLUMNS}")));
        }
        if let Some(ended) = current.take_if(|row| row.line != line)
            && !take(ended)?
        {
            return Ok(false);
        }
        *current.get_or_insert_with(|| Row { line, cells: Vec::new() }).cell(column) = cell;
        Ok(true)
    })?;
    current.map_or(Ok(()), |last| take(last).map(drop))
}

impl Row {
    fn cell(&mut self, column: u32) -> &mut SheetCell {
        self.cells.resize(self.cells.len().max(column as usize + 1), SheetCell::default());
        &mut self.cells[column as usize]
    }
}

/// The rows below the header.
struct Body {
    sheet: String,
    columns: Columns,
    source: Source,
}

impl Body {
    fn read(&self, book: &mut dyn Book, emit: &mut dyn FnMut(Vec<Row>) -> Result<()>) -> Result<()> {
        let structure = book.structure(&self.sheet)?;
        let in_table = structure.uncomputed.iter().filter(|(row, _)| u64::from(*row) >= self.columns.skipped_lines);
        if let Some((row, column)) = in_table.min() {
            let cell = rust_xlsxwriter::utility::row_col_to_cell(*row, *column as u16);
            return Err(Error::new(format!("the formula in {cell} of `{}` has no stored value", self.sheet))
                .hint("open the workbook in a spreadsheet, recalculate it and save it"));
        }
        let mut merges = Merges::new(&structure.merges);
        let mut rows = Vec::new();
        each_row(book, &self.sheet, self.columns.first_line, &mut |mut row| {
            if row.cells.iter().any(|cell| !cell.text.trim().is_empty()) {
                merges.fill(&mut row);
                rows.push(row);
            }
            if rows.len() == BATCH_ROWS {
                emit(std::mem::take(&mut rows))?;
            }
            Ok(true)
        })?;
        let what = format_args!("{}: cells filled from a merged cell above", self.source.name());
        self.source.journal.tally(EntryLevel::Note, what, merges.filled);
        emit(rows)
    }

    fn batch(&self, rows: &[Row]) -> Result<Batch> {
        let mut grid = Grid::new(&self.columns, &self.source, rows.len());
        let mut text = String::new();
        let mut ranges = Vec::new();
        for row in rows {
            ranges.clear();
            for cell in &row.cells {
                text.push_str(&cell.text);
                ranges.push([(text.len() - cell.text.len()) as u32, text.len() as u32]);
            }
            // A sheet does not store the empty cells that end a row.
            ranges.resize(ranges.len().max(self.columns.names.len()), [0, 0]);
            grid.push(&text, row.line, &ranges)?;
        }
        let mut batch = grid.finish(text);
        for (at, name) in self.columns.names.iter().enumerate().filter_map(|(at, name)| Some((at, name.as_ref()?))) {
            let types = rows.iter().map(|row| row.cells.get(at).map(|cell| cell.sheet_type).unwrap_or_default());
            let cells = batch.column(name)?.to_texts()?.with_sheet_types(Some(types.collect()));
            batch.set(name.clone(), Column::Text(cells));
        }
        Ok(batch)
    }
}

/// Gives a cell that is merged down several rows to each of them. One that is merged across stays in its first column.
struct Merges {
    /// The last line of each merge, by its first line and its column.
    last_lines: BTreeMap<(u64, u32), u64>,
    /// By column, the last line and the content of the latest merge.
    open: BTreeMap<u32, (u64, SheetCell)>,
    filled: usize,
}

impl Merges {
    fn new(merges: &[Dimensions]) -> Merges {
        let line = |row: u32| u64::from(row) + 1;
        let last_lines = merges.iter().map(|merge| ((line(merge.start.0), merge.start.1), line(merge.end.0))).collect();
        Merges { last_lines, open: BTreeMap::new(), filled: 0 }
    }

    fn fill(&mut self, row: &mut Row) {
        self.open.retain(|_, (last_line, _)| row.line <= *last_line);
        for (column, (_, merged)) in &self.open {
            *row.cell(*column) = merged.clone();
            self.filled += 1;
        }
        for ((_, column), last_line) in self.last_lines.range((row.line, 0)..(row.line + 1, 0)) {
            let content = row.cells.get(*column as usize).filter(|cell| !cell.text.is_empty());
            self.open.extend(content.map(|cell| (*column, (*last_line, cell.clone()))));
        }
    }
}
