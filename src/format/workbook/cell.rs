//! One cell as text: a code as the sheet shows it, a quantity at full precision, and a date in ISO form.

use calamine::Data;
use jiff::civil::{DateTime, date};

use super::number_format::CellFormat;
use crate::table::{SheetType, Value};
use crate::text::date::{SERIAL_EPOCH, clock_text, serial_duration};

/// Excel counts a 29 February 1900 that never was.
pub const FIRST_SURE_SERIAL: f64 = 61.0;
/// Ten thousand years. A larger number is neither a date nor a duration, whatever its format.
const MOST_DAYS: f64 = 3_652_425.0;

/// How a workbook counts days.
#[derive(Clone, Copy, PartialEq)]
pub enum Calendar {
    Excel1900,
    /// LibreOffice's, which has no 29 February 1900 and so differs from Excel's before that day.
    Plain1900,
    From1904,
}

impl Calendar {
    pub fn of(is_from_1904: bool, is_from_libreoffice: bool) -> Calendar {
        match (is_from_1904, is_from_libreoffice) {
            (true, _) => Calendar::From1904,
            (false, true) => Calendar::Plain1900,
            (false, false) => Calendar::Excel1900,
        }
    }

    /// `None` outside the years 1 to 9999.
    fn date(self, serial: f64) -> Option<DateTime> {
        let epoch = match self {
            Calendar::From1904 => date(1904, 1, 1).into(),
            Calendar::Excel1900 if (1.0..FIRST_SURE_SERIAL - 1.0).contains(&serial) => date(1899, 12, 31).into(),
            _ => SERIAL_EPOCH,
        };
        epoch.checked_add(serial_duration(serial)).ok().filter(|moment| moment.year() >= 1)
    }
}

#[derive(Clone, Default)]
pub struct SheetCell {
    pub text: String,
    pub sheet_type: SheetType,
}

impl SheetCell {
    pub fn new(value: Data, format: Option<&CellFormat>, calendar: Calendar) -> SheetCell {
        match value {
            Data::Empty => SheetCell::default(),
            Data::String(text) => SheetCell::of(SheetType::Text, text),
            Data::Error(error) => SheetCell::of(SheetType::Text, error.to_string()),
            Data::Bool(flag) => SheetCell::of(SheetType::Boolean, Value::Bool(flag).to_string()),
            Data::Int(number) => SheetCell::number(number as f64, format),
            Data::Float(number) => SheetCell::number(number, format),
            Data::DateTimeIso(text) => {
                text.parse().map_or_else(|_| SheetCell::of(SheetType::Text, text), SheetCell::date)
            }
            Data::DurationIso(text) => {
                text.parse().map_or_else(|_| SheetCell::of(SheetType::Text, text), SheetCell::duration)
            }
            Data::DateTime(serial) => {
                let days = serial.as_f64();
                let is_within_a_day = calendar != Calendar::From1904 && (0.0..1.0).contains(&days);
                // Such as 19410517, typed in a column of dates.
                if days.abs() > MOST_DAYS {
                    return SheetCell::number(days, None);
                }
                if serial.is_duration() || is_within_a_day || days < 1.0 && matches!(format, Some(CellFormat::Clock)) {
                    return SheetCell::duration(serial_duration(days));
                }
                calendar.date(days).map_or_else(|| SheetCell::number(days, None), SheetCell::date)
            }
        }
    }

    fn of(sheet_type: SheetType, text: String) -> SheetCell {
        SheetCell { text, sheet_type }
    }

    fn number(number: f64, format: Option<&CellFormat>) -> SheetCell {
        match format.and_then(|format| format.code(number)) {
            Some(code) => SheetCell::of(SheetType::Text, code),
            None => SheetCell::of(SheetType::Number, number_text(number)),
        }
    }

    fn date(moment: DateTime) -> SheetCell {
        SheetCell::of(SheetType::Date, Value::from(moment).to_string())
    }

    fn duration(duration: jiff::SignedDuration) -> SheetCell {
        SheetCell::of(SheetType::Duration, clock_text(duration))
    }
}

/// A spreadsheet keeps 15 digits: the sum of 0.1 and 0.2 is 0.3 to whoever saved the file.
pub fn number_text(number: f64) -> String {
    if number.fract() == 0.0 { number } else { format!("{number:.14e}").parse().unwrap_or(number) }.to_string()
}
