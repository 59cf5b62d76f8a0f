//! What a cell's number format says that the cell is.

use ssfmt::ast::{DatePart, DigitPlaceholder, FormatPart};
use ssfmt::{FormatOptions, NumberFormat, Section};

/// Excel's own limit.
const LONGEST_FORMAT: usize = 255;
/// Past this, a float no longer holds every whole number.
const LARGEST_CODE: f64 = 9e15;

pub enum CellFormat {
    /// Its zeros and separators are part of the value, as in a postcode or a phone.
    Code(NumberFormat),
    /// Hours, minutes or seconds, and no day.
    Clock,
}

impl CellFormat {
    /// `None` for a format that only decorates a quantity, a date or a text.
    pub fn parse(code: &str) -> Option<CellFormat> {
        let format =
            Some(code).filter(|code| code.len() <= LONGEST_FORMAT).and_then(|code| NumberFormat::parse(code).ok())?;
        let first = format.sections().first()?;
        if first.has_date_parts() {
            let is_of_a_clock = |part: &FormatPart| match part {
                FormatPart::DatePart(part) => {
                    use DatePart::{Hour, Hour2, Minute, Minute2, Second, Second2, SubSecond};
                    matches!(part, Hour | Hour2 | Minute | Minute2 | Second | Second2 | SubSecond(_))
                }
                _ => true,
            };
            return first.parts.iter().all(is_of_a_clock).then_some(CellFormat::Clock);
        }
        // Without conditions, the later sections are for negative numbers, zero and text.
        let sections = if format.has_condition() { format.sections() } else { &format.sections()[..1] };
        // A quantity that shows its sign has another section, for negative numbers.
        let is_phone = format.sections().len() == 1 && shows_a_dialling_code(first);
        (is_phone || sections.iter().any(shows_a_code)).then_some(CellFormat::Code(format))
    }

    /// The number as the sheet shows it, if it is a code.
    pub fn code(&self, number: f64) -> Option<String> {
        let CellFormat::Code(format) = self else { return None };
        let shown =
            (number.abs() < LARGEST_CODE).then(|| format.try_format(number, &FormatOptions::default()).ok())??;
        shows_all_digits(&shown, number).then(|| shown.trim().to_owned())
    }
}

/// Never of a fraction or of a negative number, which are not codes.
pub fn shows_all_digits(shown: &str, number: f64) -> bool {
    shown.chars().filter(char::is_ascii_digit).collect::<String>().contains(&number.to_string())
}

/// Whether it is a plus sign and then only digits.
fn shows_a_dialling_code(section: &Section) -> bool {
    let [FormatPart::Literal(sign) | FormatPart::EscapedLiteral(sign), digits @ ..] = &section.parts[..] else {
        return false;
    };
    sign == "+" && digits.iter().all(|part| matches!(part, FormatPart::Digit(_)))
}

/// Whether it pads a whole number with zeros, or cuts it into groups other than thousands.
fn shows_a_code(section: &Section) -> bool {
    // The format with `0` and `#` for its digits, and a space for each piece of text.
    let mut picture = String::new();
    let mut has_written_digits = false;
    for part in &section.parts {
        match part {
            FormatPart::Digit(DigitPlaceholder::Zero) => picture.push('0'),
            FormatPart::Digit(_) => picture.push('#'),
            FormatPart::Literal(text) | FormatPart::EscapedLiteral(text) if !text.contains(['€', '$', '£', '¥']) => {
                has_written_digits |=
                    picture.trim().is_empty() && text.contains(|letter: char| letter.is_ascii_digit());
                picture.push(if text.contains('-') && !picture.trim().is_empty() { '-' } else { ' ' });
            }
            FormatPart::Locale(locale) if locale.currency.as_ref().is_none_or(String::is_empty) => {}
            FormatPart::Skip(_) | FormatPart::Fill(_) => {}
            _ => return false,
        }
    }
    let picture = picture.trim_matches([' ', '-']);
    let is_padded = picture.find('0').is_some_and(|first| first + 1 < picture.len());
    let is_in_thousands = !picture.contains('-') && picture.split_whitespace().skip(1).all(|group| group.len() == 3);
    !picture.is_empty() && (is_padded || has_written_digits || !is_in_thousands)
}
