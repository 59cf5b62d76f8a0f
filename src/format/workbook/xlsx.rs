//! Office Open XML workbooks, whose sheets are read as a stream.

use std::io::{BufReader, Read};

use calamine::{DataRef, Reader, Sheet, Xlsx};
use regex::bytes::RegexSet;
use zip::ZipArchive;

use super::{Book, Calendar, CellFormat, Position, SheetCell, Structure, Visit, WORKBOOK};
use crate::error::{Context, Error, Result};
use crate::format::SharedBlob;

/// A workbook's shared strings are held in memory.
const MOST_STRING_BYTES: u64 = 512 << 20;
const BUFFER_BYTES: usize = 1 << 16;

const MERGE: &str = r"[<:]mergeCell\s";
/// The end of a cell that has a formula, and no value or an empty one.
const NO_VALUE: &str = r"(?-u)(f>|/>)\s*(<(\w+:)?v></(\w+:)?v>\s*)?</(\w+:)?c>";
/// Set by libraries that write formulas without computing them, some of which store 0 for each.
const TO_BE_COMPUTED: &str = r#"fullCalcOnLoad="(1|true)""#;
const FORMULA: &str = r"[<:]f[\s>]";

pub struct XlsxBook {
    workbook: Xlsx<BufReader<SharedBlob>>,
    archive: ZipArchive<SharedBlob>,
    calendar: Calendar,
}

impl XlsxBook {
    pub fn open(file: &SharedBlob, mut archive: ZipArchive<SharedBlob>) -> Result<XlsxBook> {
        if archive.by_name("xl/sharedStrings.xml").is_ok_and(|strings| strings.size() > MOST_STRING_BYTES) {
            let message = format!("its text is past the limit of {} MiB", MOST_STRING_BYTES >> 20);
            return Err(Error::new(message).hint("save it as CSV"));
        }
        let workbook = Xlsx::new(BufReader::with_capacity(BUFFER_BYTES, file.at(0))).context(WORKBOOK)?;
        let [is_from_libreoffice] = mentions(&mut archive, "docProps/app.xml", ["LibreOffice"])?;
        let calendar = Calendar::of(workbook.has_1904_epoch(), is_from_libreoffice);
        Ok(XlsxBook { workbook, archive, calendar })
    }

    fn uncomputed(&mut self, sheet: &str, may_store_zeros: bool) -> Result<Vec<Position>> {
        let mut cells = self.workbook.worksheet_cells_reader(sheet).context(sheet)?;
        let mut empty = Vec::new();
        let mut zeros = may_store_zeros.then(Vec::new);
        while let Some(cell) = cells.next_cell_with_formula_metadata().context(sheet)? {
            match cell.value {
                _ if cell.formula.is_none() => {}
                DataRef::Empty => empty.push(cell.pos),
                DataRef::Float(0.0) => zeros.iter_mut().for_each(|zeros| zeros.push(cell.pos)),
                DataRef::DateTime(serial) if serial.as_f64() == 0.0 => {
                    zeros.iter_mut().for_each(|zeros| zeros.push(cell.pos))
                }
                _ => zeros = None,
            }
        }
        Ok([empty, zeros.unwrap_or_default()].concat())
    }
}

impl Book for XlsxBook {
    fn sheets(&self) -> &[Sheet] {
        self.workbook.sheets_metadata()
    }

    fn cells(&mut self, sheet: &str, visit: Visit) -> Result<()> {
        let mut cells = self.workbook.worksheet_cells_reader(sheet).context(sheet)?;
        let formats = cells.styles().iter().map(|style| CellFormat::parse(&style.number_format.as_ref()?.format_code));
        let formats: Vec<Option<CellFormat>> = formats.collect();
        while let Some((cell, style)) = cells.next_cell_with_style_id().context(sheet)? {
            let format = formats.get(style).and_then(Option::as_ref);
            if !visit(cell.get_position(), SheetCell::new(cell.get_value().clone().into(), format, self.calendar))? {
                break;
            }
        }
        Ok(())
    }

    /// Most workbooks have nothing to find, which a search of their bytes shows far sooner than parsing them.
    fn structure(&mut self, sheet: &str) -> Result<Structure> {
        let [to_be_computed] = mentions(&mut self.archive, "xl/workbook.xml", [TO_BE_COMPUTED])?;
        let [has_merges, lacks_values, has_formulas] =
            mentions(&mut self.archive, "xl/worksheets/", [MERGE, NO_VALUE, FORMULA])?;
        let mut structure = Structure::default();
        if has_merges {
            structure.merges = self.workbook.merge_cells_by_sheet_name(sheet).context(sheet)?;
        }
        if has_formulas && (lacks_values || to_be_computed) {
            structure.uncomputed = self.uncomputed(sheet, to_be_computed)?;
        }
        Ok(structure)
    }
}

/// For each pattern, whether it is in some entry whose name starts with `prefix`.
fn mentions<const N: usize>(
    archive: &mut ZipArchive<SharedBlob>,
    prefix: &str,
    patterns: [&str; N],
) -> Result<[bool; N]> {
    /// More than any match, so that none is lost between two reads.
    const OVERLAP: usize = 256;
    let patterns = RegexSet::new(patterns).context(WORKBOOK)?;
    let names = archive.file_names().flatten().filter(|name| name.to_lowercase().starts_with(&prefix.to_lowercase()));
    let mut found = [false; N];
    for name in names.map(String::from).collect::<Vec<_>>() {
        let mut entry = archive.by_name(&name).context(WORKBOOK)?;
        let mut bytes = Vec::new();
        while entry.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut bytes).context(WORKBOOK)? > 0 {
            patterns.matches(&bytes).iter().for_each(|at| found[at] = true);
            bytes.drain(..bytes.len().saturating_sub(OVERLAP));
        }
    }
    Ok(found)
}
