//! OpenDocument workbooks. The library gives their values, and their XML is read here for codes and merges.

use std::io::BufReader;

use calamine::{Data, Dimensions, Ods, Reader, Sheet};
use foldhash::HashSet;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::number_format::shows_all_digits;
use super::{Book, Calendar, CellFormat, Position, SheetCell, Structure, Visit, WORKBOOK, visit_range};
use crate::error::{Context, Result};
use crate::format::{MOST_COLUMNS, SharedBlob};

/// More than any code has.
const MOST_DIGITS: u32 = 64;
/// A format whose last section is for text is saved as the second.
const NUMBER_STYLES: [&str; 2] = ["number:number-style", "number:text-style"];
/// The conditions that a format's first section has by default.
const POSITIVE: [&str; 2] = ["value()>0", "value()>=0"];

pub struct OdsBook {
    workbook: Ods<BufReader<SharedBlob>>,
    markup: Markup,
}

impl OdsBook {
    pub fn open(file: &SharedBlob, mut archive: ZipArchive<SharedBlob>) -> Result<OdsBook> {
        let workbook = Ods::new(BufReader::new(file.at(0))).context(WORKBOOK)?;
        let mut markup = Markup::default();
        for name in ["styles.xml", "content.xml"] {
            if let Ok(entry) = archive.by_name(name) {
                markup.read(BufReader::new(entry)).context(WORKBOOK)?;
            }
        }
        Ok(OdsBook { workbook, markup })
    }
}

impl Book for OdsBook {
    fn sheets(&self) -> &[Sheet] {
        self.workbook.sheets_metadata()
    }

    fn cells(&mut self, sheet: &str, visit: Visit) -> Result<()> {
        let range = self.workbook.worksheet_range(sheet).context(sheet)?;
        let table = self.markup.table(sheet);
        let cell = |position, value: &Data| {
            let value = match (value, table.and_then(|table| table.shown_at(position))) {
                (Data::Float(number), Some(Shown { is_code: true, text, .. })) if shows_all_digits(text, *number) => {
                    Data::String(text.trim().to_owned())
                }
                // LibreOffice stores a formula's true or false as a number, and shows it in the user's language.
                (Data::Float(flag @ (0.0 | 1.0)), Some(Shown { text, .. }))
                    if !text.is_empty() && text.chars().all(char::is_alphabetic) =>
                {
                    Data::Bool(*flag == 1.0)
                }
                _ => value.clone(),
            };
            SheetCell::new(value, None, Calendar::Plain1900)
        };
        visit_range(&range, cell, visit)
    }

    fn structure(&mut self, sheet: &str) -> Result<Structure> {
        Ok(self.markup.table(sheet).map(|table| table.structure.clone()).unwrap_or_default())
    }
}

#[derive(Default)]
struct Markup {
    /// The number styles and cell styles that show codes.
    code_styles: HashSet<String>,
    /// The name of the number style being read, and its pieces in Excel's notation.
    number_style: Option<(String, NumberStyle)>,
    tables: Vec<Table>,
}

#[derive(Default)]
struct NumberStyle {
    pieces: Vec<String>,
    /// The ranks in `pieces` of its digits.
    digits: std::ops::Range<usize>,
    /// The piece whose text is being read.
    open_text: Option<usize>,
    /// Whether it is one section of a format that has others.
    is_section: bool,
    /// The style of positive numbers, where that is another one.
    positive: Option<String>,
}

#[derive(Default)]
struct Table {
    name: String,
    structure: Structure,
    /// The text that is shown for the numbers that may not be quantities, in order.
    shown: Vec<Shown>,
    /// Whether text now belongs to the last of `shown`.
    is_showing: bool,
    code_columns: Vec<bool>,
    next: Position,
    /// How many times the current row is repeated.
    height: u32,
}

struct Shown {
    cells: Dimensions,
    is_code: bool,
    text: String,
}

impl Markup {
    fn table(&self, name: &str) -> Option<&Table> {
        self.tables.iter().find(|table| table.name == name)
    }

    fn read(&mut self, xml: impl std::io::BufRead) -> quick_xml::Result<()> {
        let mut reader = quick_xml::Reader::from_reader(xml);
        reader.config_mut().expand_empty_elements = true;
        let mut buffer = Vec::new();
        loop {
            match (reader.read_event_into(&mut buffer)?, &mut self.number_style) {
                (Event::Eof, _) => return Ok(()),
                (Event::End(tag), Some(_)) if NUMBER_STYLES.contains(&tag.name().as_ref()) => self.end_number_style(),
                (Event::End(_), Some((_, style))) => style.open_text = None,
                (Event::Start(tag), Some((_, style))) => style.start(&tag),
                (Event::Text(text), Some((_, style))) => style.add_text(&text.xml10_content()),
                (Event::Start(tag), None) => self.start(&tag),
                (Event::Text(text), None) => self.show(&text.xml10_content()),
                // Only the cell's own paragraph counts, which comes after those of a comment.
                (Event::End(tag), None) if tag.name().as_ref() == "office:annotation" => {
                    self.shown().into_iter().for_each(String::clear)
                }
                _ => {}
            }
            buffer.clear();
        }
    }

    fn end_number_style(&mut self) {
        let Some((name, style)) = self.number_style.take() else { return };
        let format = style.pieces.concat() + if style.is_section { ";0" } else { "" };
        let is_code = match &style.positive {
            Some(positive) => self.code_styles.contains(positive),
            None => matches!(CellFormat::parse(&format), Some(CellFormat::Code(_))),
        };
        if is_code {
            self.code_styles.insert(name);
        }
    }

    fn shown(&mut self) -> Option<&mut String> {
        self.tables.last_mut().filter(|table| table.is_showing)?.shown.last_mut().map(|shown| &mut shown.text)
    }

    fn show(&mut self, text: &str) {
        self.shown().into_iter().for_each(|shown| shown.push_str(text));
    }

    fn start(&mut self, tag: &BytesStart) {
        let is_code = |key| attribute(tag, key).map(|style| self.code_styles.contains(&style));
        match (tag.name().as_ref(), self.tables.last_mut()) {
            (name, _) if NUMBER_STYLES.contains(&name) => {
                let is_section = attribute(tag, "style:volatile").is_some();
                self.number_style =
                    attribute(tag, "style:name").zip(Some(NumberStyle { is_section, ..NumberStyle::default() }))
            }
            ("style:style", _) => {
                let is_code = is_code("style:data-style-name").or_else(|| is_code("style:parent-style-name"));
                self.code_styles.extend(attribute(tag, "style:name").filter(|_| is_code == Some(true)));
            }
            ("table:table", _) => {
                self.tables.push(Table { name: attribute(tag, "table:name").unwrap_or_default(), ..Table::default() });
            }
            ("table:table-column", Some(table)) => {
                let width = table.code_columns.len() + count(tag, "table:number-columns-repeated") as usize;
                table
                    .code_columns
                    .resize(width.min(MOST_COLUMNS), is_code("table:default-cell-style-name") == Some(true));
            }
            ("table:table-row", Some(table)) => {
                table.next = (table.next.0.saturating_add(table.height), 0);
                table.height = count(tag, "table:number-rows-repeated");
            }
            ("table:table-cell" | "table:covered-table-cell", Some(table)) => {
                table.add_cell(tag, is_code("table:style-name"))
            }
            ("text:s", _) => self.show(" "),
            // A formula that gave empty text has a paragraph, and no value.
            ("text:p", Some(table)) => {
                let (row, next_column) = table.next;
                table.structure.uncomputed.pop_if(|last| last.0 == row && last.1.saturating_add(1) >= next_column);
            }
            _ => {}
        }
    }
}

impl NumberStyle {
    fn start(&mut self, tag: &BytesStart) {
        let number =
            |key| attribute(tag, key).and_then(|text| text.parse().ok()).unwrap_or(0).min(MOST_DIGITS) as usize;
        match tag.name().as_ref() {
            "number:number" => {
                let zeros = number("number:min-integer-digits");
                self.digits = self.pieces.len()..self.pieces.len() + MOST_DIGITS as usize;
                self.pieces.resize(self.digits.end - zeros, String::new());
                self.pieces.resize(self.digits.end, "0".to_owned());
                if zeros == 0 {
                    self.pieces[self.digits.end - 1].push('#');
                }
                if number("number:decimal-places") > 0
                    || attribute(tag, "number:grouping").is_some_and(|flag| flag == "true")
                {
                    self.pieces.push(".0".to_owned());
                }
            }
            // It stands before that many of the last digits, and after at least one.
            "number:embedded-text" if number("number:position") < self.digits.len() => {
                let before = self.digits.end - number("number:position") - 1;
                let unfilled = self.pieces[before..self.digits.end].iter_mut().filter(|digit| digit.is_empty());
                unfilled.for_each(|digit| digit.push('#'));
                self.open_text = Some(before);
            }
            "number:text" => {
                self.open_text = Some(self.pieces.len());
                self.pieces.push(String::new());
            }
            "style:map" if attribute(tag, "style:condition").is_some_and(|test| POSITIVE.contains(&&*test)) => {
                self.positive = attribute(tag, "style:apply-style-name");
            }
            _ => {}
        }
    }

    fn add_text(&mut self, text: &str) {
        if let Some(piece) = self.open_text.and_then(|at| self.pieces.get_mut(at)) {
            piece.extend(text.chars().flat_map(|letter| ['\\', letter]));
        }
    }
}

impl Table {
    /// `is_code` is `None` if the cell has no style of its own.
    fn add_cell(&mut self, tag: &BytesStart, is_code: Option<bool>) {
        let start = self.next;
        let area = |rows: u32, columns: u32| {
            Dimensions::new(start, (start.0.saturating_add(rows - 1), start.1.saturating_add(columns - 1)))
        };
        let width = count(tag, "table:number-columns-repeated");
        let is_formula = attribute(tag, "table:formula").is_some();
        let is_code = is_code.unwrap_or_else(|| self.code_columns.get(start.1 as usize) == Some(&true));
        self.is_showing =
            attribute(tag, "office:value").is_some_and(|value| is_code || is_formula && ["0", "1"].contains(&&*value));
        if self.is_showing {
            self.shown.push(Shown { cells: area(self.height.max(1), width), is_code, text: String::new() });
        } else if is_formula && attribute(tag, "office:value-type").is_none() {
            self.structure.uncomputed.push(area(1, width).end);
        }
        let spanned = count(tag, "table:number-rows-spanned");
        if spanned > 1 {
            self.structure.merges.push(area(spanned, 1));
        }
        self.next.1 = start.1.saturating_add(width);
    }

    fn shown_at(&self, (row, column): Position) -> Option<&Shown> {
        let at = self
            .shown
            .partition_point(|Shown { cells, .. }| cells.end.0 < row || cells.start.0 <= row && cells.end.1 < column);
        self.shown.get(at).filter(|shown| shown.cells.contains(row, column))
    }
}

fn attribute(tag: &BytesStart, key: &str) -> Option<String> {
    let value = tag.try_get_attribute(key).ok()??.value;
    quick_xml::escape::unescape(&value).ok().map(String::from)
}

fn count(tag: &BytesStart, key: &str) -> u32 {
    attribute(tag, key).and_then(|text| text.parse().ok()).unwrap_or(1).max(1)
}
