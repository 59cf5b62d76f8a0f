//! Reads dates and numbers forgivingly: what is mistyped or partly unknown can still be compared.

use std::ops::RangeInclusive;

use super::NEXT_COLUMN;
use crate::text::date::{DayOrder, WrittenDate, from_epoch_seconds};
use crate::text::number::DecimalMark;
use crate::text::votes::Votes;

/// The numbers that may be years.
pub const YEARS: RangeInclusive<u32> = 1000..=2200;

/// How one column writes what can be read in two ways.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Spelling {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub month_first: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub decimal_comma: bool,
    /// Spanish has H for a man and M for a woman.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub m_is_female: bool,
    /// A payment is a debit in one book and a credit in the other.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub negated: bool,
}

impl Spelling {
    /// By majority. A wrong guess costs little, as swapped days and months nearly agree.
    pub fn of_dates(cells: &[impl AsRef<str>]) -> Spelling {
        let cells = cells.iter().flat_map(|cell| cell.as_ref().split(NEXT_COLUMN));
        let votes: Votes = cells.filter_map(|cell| Some(WrittenDate::scan(cell)?.vote())).collect();
        Spelling { month_first: votes.second > votes.first, ..Spelling::default() }
    }

    pub fn of_numbers(cells: &[impl AsRef<str>]) -> Spelling {
        let cells = cells.iter().flat_map(|cell| cell.as_ref().split(NEXT_COLUMN));
        let votes: Votes = cells.map(|cell| DecimalMark::vote(figures(cell))).collect();
        Spelling { decimal_comma: votes.second > votes.first, ..Spelling::default() }
    }

    pub fn of_sexes(cells: &[impl AsRef<str>]) -> Spelling {
        let count =
            |letter: &str| cells.iter().filter(|cell| cell.as_ref().trim().eq_ignore_ascii_case(letter)).count();
        Spelling { m_is_female: count("h").min(count("m")) > count("f"), ..Spelling::default() }
    }
}

/// Year, month and day, with zero for an unknown part. The day need not exist: it may hold a typo.
pub fn read_date(cell: &str, spelling: Spelling) -> Option<(u32, u32, u32)> {
    if cell.contains(NEXT_COLUMN) {
        let parts = cell.split(NEXT_COLUMN).map(|part| format!("{:0>2}", part.trim().trim_end_matches(".0")));
        return read_date(&parts.collect::<Vec<_>>().join("-"), spelling);
    }
    let order = if spelling.month_first { DayOrder::MonthFirst } else { DayOrder::DayFirst };
    let (year, month, day) = match WrittenDate::scan(cell) {
        Some(date) => {
            let (year, month, day) = date.parts(order);
            // The first century stands for an unknown one.
            (if date.short_year { 100 + year as u32 % 100 } else { year as u32 }, month.into(), day.into())
        }
        None => {
            let runs = cell.split(|letter: char| !letter.is_ascii_digit()).filter(|run| !run.is_empty());
            let runs: smallvec::SmallVec<[(usize, u32); 4]> =
                runs.take(4).map(|run| (run.len(), run.parse().unwrap_or(0))).collect();
            match runs[..] {
                [(8, all)] => (all / 10_000, all / 100 % 100, all % 100),
                [(4, year)] => (year, 0, 0),
                [(6, all)] if cell.ends_with('-') => (all / 100, all % 100, 0),
                // A spreadsheet's count of days, in which 1970 starts at 25,569.
                [(5, days @ ..60_000)] => {
                    let date = from_epoch_seconds((i64::from(days) - 25_569) * 86_400)?;
                    (date.year() as u32, date.month() as u32, date.day() as u32)
                }
                [(4, year), (..=2, month)] | [(..=2, month), (4, year)] => (year, month, 0),
                [(4, year), (..=2, month), (..=2, day), ..] => (year, month, day),
                [(..=2, month), (..=2, day), (4, year), ..] if spelling.month_first => (year, month, day),
                [(..=2, day), (..=2, month), (4, year), ..] => (year, month, day),
                _ => return None,
            }
        }
    };
    // What databases and spreadsheets write for no date.
    let is_default = matches!((year, month, day), (1900 | 1800 | 1753, 1, 1) | (1899, 12, 30 | 31));
    ((2..9999).contains(&year) && !is_default).then_some((year, month, day))
}

/// A number without its sign, and the currency or unit around it.
fn figures(cell: &str) -> &str {
    let start = cell.trim_start_matches(|letter: char| !letter.is_ascii_digit() && letter != '.');
    start.trim_end_matches(|letter: char| !letter.is_ascii_digit())
}

pub fn read_number(cell: &str, spelling: Spelling) -> Option<f64> {
    let marks = [DecimalMark::Point, DecimalMark::Comma];
    let [usual, other] = if spelling.decimal_comma { [marks[1], marks[0]] } else { marks };
    let text = figures(cell);
    let number = usual.parse(text).or_else(|| other.parse(text))?.to_f64();
    // The sign may stand before a currency, or be a pair of brackets.
    let is_negative =
        cell.chars().take_while(|letter| !letter.is_ascii_digit()).any(|sign| "-(\u{2212}".contains(sign));
    let signed = if is_negative != spelling.negated { -number } else { number };
    (number < 1e18).then_some(signed + 0.0)
}

/// Counts days from a fixed one, even for a date that does not exist.
pub fn day_number([year, month, day]: [u32; 3]) -> u32 {
    let (year, month) = if month <= 2 { (year.saturating_sub(1), month + 9) } else { (year, month - 3) };
    365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day
}
