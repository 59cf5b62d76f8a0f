//! Tells the header from a title above it.

use super::header::SampleRow;
use crate::text::date::{DateReader, DateSpelling};
use crate::text::nulls::ANY_PLACEHOLDER;

pub const MOST_TITLE_ROWS: usize = 30;
const PERIODS: DateReader = DateReader::new(&[DateSpelling::Written, DateSpelling::Partial]);

/// The first row with content, unless the rows above a better header are a title.
pub fn header_position(rows: &[SampleRow]) -> Option<usize> {
    let first = rows.iter().position(|row| !row.is_empty())?;
    let candidate = |at: usize| Candidate { above: &rows[first..at], row: &rows[at], below: &rows[at + 1..] };
    let mut later = (first + 1..rows.len()).take(MOST_TITLE_ROWS - 1);
    Some(later.find(|at| candidate(*at).is_header()).unwrap_or(first))
}

/// A row that may be the header, if those above it are a title.
struct Candidate<'a> {
    /// The first has content.
    above: &'a [SampleRow],
    row: &'a SampleRow,
    below: &'a [SampleRow],
}

impl Candidate<'_> {
    fn is_header(&self) -> bool {
        let width = self.row.filled().count();
        let title_width = self.above.iter().map(|row| row.filled().count()).max().unwrap_or(0);
        let has_fuller_below = || self.rows_below().any(|below| below.filled().count() >= 2 * width);
        if width < title_width || has_fuller_below() {
            return false;
        }
        let is_set_apart = self.above.last().is_some_and(SampleRow::is_empty);
        let values = self.row.filled().filter(|cell| is_value(cell)).count();
        if width == title_width {
            return width > 1 && values == 0 && self.follows_a_dated_line() && self.names_a_column_of_values();
        }
        // `Roy, Ana` under `name`, or `1,50` under `price`, is a cell of a file with one column.
        let is_one_cell =
            self.above[0].cells.len() == 1 && self.row.cells.iter().skip(1).all(|cell| cell.starts_with(' '));
        let is_far_wider = width >= 2 * title_width && !is_one_cell;
        if values == 0 {
            is_set_apart || is_far_wider || self.names_a_column_of_values()
        } else {
            is_set_apart && title_width == 1 && values < width || (is_set_apart || is_far_wider) && self.names_periods()
        }
    }

    fn rows_below(&self) -> impl Iterator<Item = &SampleRow> {
        self.below.iter().take(MOST_TITLE_ROWS)
    }

    fn cells_below(&self, column: usize) -> Vec<&str> {
        self.rows_below().map(|row| cell(row, column)).filter(|cell| !ANY_PLACEHOLDER.contains(cell)).collect()
    }

    /// Whether it has a word where the rows below have only numbers or dates, which a first row of data would not.
    /// The rows above must not name that column themselves.
    fn names_a_column_of_values(&self) -> bool {
        let is_name = |cell: &str| !is_value(cell) && !cell.contains(|letter: char| letter.is_ascii_digit());
        (0..self.row.cells.len()).any(|column| {
            let own = cell(self.row, column);
            let below = self.cells_below(column);
            let is_named_above = self.above.iter().any(|row| is_name(cell(row, column)));
            let is_unnamed_index = column == 0 && cell(&self.above[0], 0).is_empty();
            is_name(own)
                && !ANY_PLACEHOLDER.contains(own)
                && !is_named_above
                && !is_unnamed_index
                && !below.is_empty()
                && below.into_iter().all(is_value)
        })
    }

    /// As under `Clients | Printed on 31/03/2024`.
    fn follows_a_dated_line(&self) -> bool {
        let mut words = self.above.iter().flat_map(SampleRow::filled).flat_map(str::split_whitespace);
        words.any(|word| DateReader::WRITTEN.read(word).is_some())
    }

    /// As `town | 2019 | 2020`, above figures that are not years.
    fn names_periods(&self) -> bool {
        let is_period = |cell: &str| PERIODS.read(cell).is_some();
        let mut valued = (0..self.row.cells.len()).filter(|column| {
            let own = cell(self.row, *column);
            !own.is_empty() && is_value(own)
        });
        valued.all(|column| {
            let below = self.cells_below(column);
            let figures = below.iter().filter(|cell| is_value(cell) && !is_period(cell));
            is_period(cell(self.row, column)) && 2 * figures.count() > below.len()
        })
    }
}

fn cell(row: &SampleRow, column: usize) -> &str {
    row.cells.get(column).map_or("", |cell| cell.trim())
}

fn is_value(cell: &str) -> bool {
    !cell.contains(char::is_alphabetic)
}
