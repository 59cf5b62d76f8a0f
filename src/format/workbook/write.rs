//! Cells are written as text, numbers, dates or booleans, never as formulas.

use std::io::Write;

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time};
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook};

use super::cell::{FIRST_SURE_SERIAL, number_text};
use crate::error::{Context, Error, Result};
use crate::format::options::Header;
use crate::format::{MOST_COLUMNS, Options};
use crate::state::Home;
use crate::table::{Cell, SheetType, Stream, Value};
use crate::text::date::{SERIAL_EPOCH, read_clock, serial_days, serial_duration};

const MOST_ROWS: u32 = 1 << 20;
/// By a spreadsheet, so a longer id stays text.
const DIGITS_KEPT: u32 = 15;
const LARGEST_EXPONENT: i64 = 299;
const FIRST_WITH_EXPONENT: f64 = 1e11;
/// In characters. A date and time shows as `####` in a narrower column.
const NARROWEST: usize = 19;
const WIDEST: usize = 42;
const WORKBOOK: &str = "cannot write the workbook";

pub fn write(rows: Stream, out: &mut (dyn Write + Send), options: &Options, home: &Home) -> Result<()> {
    if rows.schema().len() > MOST_COLUMNS {
        return Err(too_many(MOST_COLUMNS, "columns"));
    }
    let mut workbook = Workbook::new();
    // The same rows give the same bytes.
    let created = ExcelDateTime::from_ymd(2000, 1, 1).context(WORKBOOK)?;
    workbook.set_properties(&DocProperties::new().set_creation_datetime(&created));
    workbook.set_tempdir(home.folder("")?).context(WORKBOOK)?;
    let sheet = workbook.add_worksheet_with_constant_memory().context(WORKBOOK)?;
    let mut line = 0;
    if let Some(name) = &options.sheet {
        sheet.set_name(name).context(format_args!("`{name}` cannot be the name of a sheet"))?;
    }
    for (at, name) in (0..).zip(rows.schema().names()) {
        sheet.set_column_width(at, (name.chars().count() + 2).clamp(NARROWEST, WIDEST) as f64).context(WORKBOOK)?;
    }
    let styles = NumberStyle::CODES.map(|code| Format::new().set_num_format(code));
    if options.header != Header::Absent {
        let bold = Format::new().set_bold();
        for (at, name) in (0..).zip(rows.schema().names()) {
            sheet.write_string_with_format(0, at, &**name, &bold).context(WORKBOOK)?;
        }
        sheet.set_freeze_panes(1, 0).context(WORKBOOK)?;
        line = 1;
    }
    for batch in rows.batches() {
        let batch = batch?;
        for row in 0..batch.len() {
            if line == MOST_ROWS {
                return Err(too_many(MOST_ROWS as usize, "rows"));
            }
            for (at, (name, column)) in (0..).zip(batch.columns()) {
                let cell = column.cell(row);
                let written = match Stored::of(cell, column.sheet_type(row)) {
                    _ if cell.is_blank() => continue,
                    Stored::Text => sheet.write_string(line, at, cell.to_text()),
                    Stored::Boolean(flag) => sheet.write_boolean(line, at, flag),
                    Stored::Number(number, NumberStyle::General) => sheet.write_number(line, at, number),
                    Stored::Number(number, style) => {
                        sheet.write_number_with_format(line, at, number, &styles[style as usize])
                    }
                };
                written.map_err(|error| Error::new(format!("{}, column `{name}`: {error}", batch.place(row))))?;
            }
            line += 1;
        }
    }
    workbook.save_to_writer(out).context(WORKBOOK)
}

fn too_many(most: usize, what: &str) -> Error {
    Error::new(format!("a sheet holds at most {most} {what}")).hint("write CSV or Parquet instead")
}

/// A cell as a sheet holds it.
enum Stored {
    Text,
    Boolean(bool),
    Number(f64, NumberStyle),
}

#[derive(Clone, Copy, PartialEq)]
enum NumberStyle {
    General,
    /// In full, where `General` would show an exponent.
    Long,
    Date,
    DateTime,
    Duration,
}

impl NumberStyle {
    /// In the order of the variants.
    const CODES: [&str; 5] = ["General", "0", "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "[hh]:mm:ss"];
}

impl Stored {
    /// Whatever a sheet would not give back unchanged stays text.
    fn of(cell: Cell, sheet_type: SheetType) -> Stored {
        let typed = match (cell, sheet_type) {
            (Cell::Other(value), _) => Stored::of_value(value),
            (Cell::Text(text), SheetType::Number) => {
                text.parse().ok().filter(|number| number_text(*number) == text).and_then(Stored::number)
            }
            (Cell::Text(text), SheetType::Date) => {
                text.parse().ok().filter(|moment| Value::DateTime(*moment).to_string() == text).and_then(Stored::date)
            }
            (Cell::Text(text), SheetType::Duration) => read_clock(text).and_then(Stored::duration),
            (Cell::Text(text @ ("True" | "False")), SheetType::Boolean) => Some(Stored::Boolean(text == "True")),
            _ => None,
        };
        typed.unwrap_or(Stored::Text)
    }

    fn of_value(value: &Value) -> Option<Stored> {
        match value {
            Value::Bool(flag) => Some(Stored::Boolean(*flag)),
            Value::Int(number) if number.unsigned_abs() >= 10u64.pow(DIGITS_KEPT) => None,
            Value::Decimal(number) if number.digits() > DIGITS_KEPT.into() => None,
            Value::Decimal(number) if number.fractional_digit_count().abs() > LARGEST_EXPONENT => None,
            Value::Date(day) => Stored::date((*day).into()),
            Value::DateTime(moment) => Stored::date(*moment),
            Value::Time(time) => Stored::duration(time.duration_since(Time::midnight())),
            number => Stored::number(number.as_f64()?),
        }
    }

    fn number(number: f64) -> Option<Stored> {
        let is_long = number.fract() == 0.0 && number.abs() >= FIRST_WITH_EXPONENT;
        number
            .is_finite()
            .then_some(Stored::Number(number, if is_long { NumberStyle::Long } else { NumberStyle::General }))
    }

    fn date(moment: DateTime) -> Option<Stored> {
        let style = if moment.time() == Time::midnight() { NumberStyle::Date } else { NumberStyle::DateTime };
        let serial = exact_days(moment.duration_since(SERIAL_EPOCH)).filter(|serial| *serial >= FIRST_SURE_SERIAL)?;
        Some(Stored::Number(serial, style))
    }

    fn duration(duration: SignedDuration) -> Option<Stored> {
        Some(Stored::Number(exact_days(duration).filter(|days| *days >= 0.0)?, NumberStyle::Duration))
    }
}

fn exact_days(duration: SignedDuration) -> Option<f64> {
    Some(serial_days(duration)).filter(|days| serial_duration(*days) == duration)
}
