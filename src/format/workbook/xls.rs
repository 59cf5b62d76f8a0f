//! Workbooks of Excel 97 to 2003. The library gives their values, and their records are read here for the formats.

use std::io::{BufReader, Read};

use calamine::{Reader, Sheet, Xls};
use foldhash::HashMap;

use super::{Book, Calendar, CellFormat, Position, SheetCell, Structure, Visit, WORKBOOK, visit_range};
use crate::error::{Context, Error, Result};
use crate::format::SharedBlob;

const BEGINNING: u16 = 0x0809;
const END: u16 = 0x000a;
const SHEET: u16 = 0x0085;
/// A length and a flag in three bytes, then a name.
const WRITER: u16 = 0x005c;
const FORMAT: u16 = 0x041e;
const STYLE: u16 = 0x00e0;
const FORMULA: u16 = 0x0006;
const NUMBER: u16 = 0x0203;
const SHORT_NUMBER: u16 = 0x027e;
const SHORT_NUMBERS: u16 = 0x00bd;
/// In a `SHORT_NUMBERS` record, the style and the value of one cell.
const SHORT_NUMBER_BYTES: usize = 6;

pub struct XlsBook {
    workbook: Xls<BufReader<SharedBlob>>,
    records: Vec<u8>,
}

impl XlsBook {
    pub fn open(file: &SharedBlob) -> Result<XlsBook> {
        let mut container = cfb::CompoundFile::open(BufReader::new(file.at(0))).context(WORKBOOK)?;
        if container.exists("EncryptedPackage") {
            return Err(Error::new("the workbook has a password").hint("save a copy without it"));
        }
        let mut records = Vec::new();
        let mut stream = container
            .open_stream("Workbook")
            .map_err(|_| Error::new("this is not a workbook of Excel 97 or later").hint("save it as .xlsx"))?;
        stream.read_to_end(&mut records).context(WORKBOOK)?;
        Ok(XlsBook { workbook: Xls::new(BufReader::new(file.at(0))).context(WORKBOOK)?, records })
    }

    /// The kind and the content of each record of the part that starts there, less those of its charts.
    fn part(&self, start: usize) -> impl Iterator<Item = (u16, &[u8])> {
        let mut rest = self.records.get(start..).unwrap_or_default();
        let mut depth = 0;
        let all = std::iter::from_fn(move || {
            let head = rest.split_off(..4)?;
            let kind = word(head, 0)?;
            depth += i32::from(kind == BEGINNING) - i32::from(kind == END);
            Some((depth, kind, rest.split_off(..usize::from(word(head, 2)?))?))
        });
        all.take_while(|(depth, ..)| *depth > 0)
            .filter(|(depth, ..)| *depth == 1)
            .map(|(_, kind, content)| (kind, content))
    }

    fn globals(&self, wanted: u16) -> impl Iterator<Item = &[u8]> {
        self.part(0).filter(move |(kind, _)| *kind == wanted).map(|(_, content)| content)
    }

    /// The format of each style.
    fn formats(&self) -> Vec<Option<CellFormat>> {
        let custom: HashMap<u16, String> = self.globals(FORMAT).filter_map(format_record).collect();
        let code = |id: u16| custom.get(&id).map(String::as_str).or_else(|| ssfmt::format_code_from_id(id.into()));
        self.globals(STYLE).map(|style| CellFormat::parse(code(word(style, 2)?)?)).collect()
    }

    /// The style of each number of a sheet.
    fn styles(&self, sheet: &str) -> Option<HashMap<Position, u16>> {
        let rank = self.sheets().iter().position(|known| known.name == sheet)?;
        let start = u32::from_le_bytes(*self.globals(SHEET).nth(rank)?.first_chunk()?);
        let mut styles = HashMap::default();
        for (kind, content) in self.part(start as usize) {
            let cells = match kind {
                NUMBER | SHORT_NUMBER | FORMULA => 1,
                SHORT_NUMBERS => content.len().saturating_sub(SHORT_NUMBER_BYTES) / SHORT_NUMBER_BYTES,
                _ => 0,
            };
            for at in 0..cells {
                let position = (word(content, 0)?.into(), u32::from(word(content, 2)?) + at as u32);
                styles.insert(position, word(content, 4 + at * SHORT_NUMBER_BYTES)?);
            }
        }
        Some(styles)
    }
}

impl Book for XlsBook {
    fn sheets(&self) -> &[Sheet] {
        self.workbook.sheets_metadata()
    }

    fn cells(&mut self, sheet: &str, visit: Visit) -> Result<()> {
        let range = self.workbook.worksheet_range(sheet).context(sheet)?;
        let is_from_libreoffice =
            self.globals(WRITER).any(|writer| writer.get(3..).is_some_and(|name| name.starts_with(b"Calc ")));
        let calendar = Calendar::of(self.workbook.has_1904_epoch(), is_from_libreoffice);
        let formats = self.formats();
        let styles = self.styles(sheet).ok_or_else(|| Error::new(format!("the sheet `{sheet}` is damaged")))?;
        let format_at = |position| formats.get(usize::from(*styles.get(&position)?))?.as_ref();
        visit_range(&range, |position, value| SheetCell::new(value.clone(), format_at(position), calendar), visit)
    }

    fn structure(&mut self, sheet: &str) -> Result<Structure> {
        Ok(Structure { merges: self.workbook.merge_cells_by_sheet_name(sheet).context(sheet)?, uncomputed: Vec::new() })
    }
}

fn word(bytes: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// An id, a length, a flag for UTF-16 rather than Latin-1, and the text.
fn format_record(content: &[u8]) -> Option<(u16, String)> {
    let (is_wide, text) = content.get(4..)?.split_first()?;
    let code = match is_wide & 1 {
        0 => encoding_rs::mem::decode_latin1(text),
        _ => encoding_rs::UTF_16LE.decode_without_bom_handling(text).0,
    };
    Some((word(content, 0)?, code.into_owned()))
}
