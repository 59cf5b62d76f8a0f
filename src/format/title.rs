//! Tells the header from a title above it.

use super::header::SampleRow;
use crate::text::date::{DateReader, DateSpelling};
use crate::text::nulls::ANY_PLACEHOLDER;

pub const MOST_TITLE_ROWS: usize = 30;
const PERIODS: DateReader = DateReader::new(&[DateSpelling::Written, DateSpelling::Partial]);
/// Words that columns are named by, in the workbench's two languages.
#[rustfmt::skip]
const USUAL_NAMES: &[&str] = &[
    "id", "ref", "reference", "code", "number", "name", "surname", "firstname", "lastname", "date", "born", "birth", "dob",
    "age", "sex", "gender", "address", "town", "city", "postcode", "zip", "country", "phone", "email", "amount", "price",
    "status", "référence", "numéro", "matricule", "nom", "prénom", "prenom", "naissance", "âge", "sexe", "adresse", "ville",
    "commune", "pays", "téléphone", "courriel", "montant", "prix", "statut",
];

/// The first row with content, unless the rows above a better header are a title.
pub fn header_position(rows: &[SampleRow]) -> Option<usize> {
    let first = rows.iter().position(|row| !row.is_empty())?;
    let candidate = |at: usize| Candidate { above: &rows[first..at], row: &rows[at], below: &rows[at + 1..] };
    let mut later = (first + 1..rows.len()).take(MOST_TITLE_ROWS - 1);
    Some(later.find(|at| candidate(*at).is_header()).unwrap_or(first))
}

/// Whether the row below the header reads as names too, with nothing to prove it.
pub fn is_followed_by_names(rows: &[SampleRow], header: usize) -> bool {
    rows.get(header + 1).is_some_and(|row| {
        let next = Candidate { above: &rows[header..=header], row, below: &rows[header + 2..] };
        !row.filled().any(is_value) && next.names_the_unnamed_columns() && !next.recurs_below()
    })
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
            let is_under_a_date = self.follows_a_dated_line() && self.names_a_column_of_values();
            return width > 1 && values == 0 && (is_under_a_date || is_set_apart && self.fits_better());
        }
        // `Roy, Ana` under `name`, or `1,50` under `price`, is a cell of a file with one column.
        let is_one_cell =
            self.above[0].cells.len() == 1 && self.row.cells.iter().skip(1).all(|cell| cell.starts_with(' '));
        let is_far_wider = width >= 2 * title_width && !is_one_cell;
        if values == 0 {
            let is_more_complete = self.names_the_unnamed_columns() && self.fits_better();
            is_set_apart || is_far_wider || self.names_a_column_of_values() || is_more_complete
        } else {
            let is_under_one_cell = is_set_apart && title_width == 1 && values < width;
            is_under_one_cell || (is_set_apart || is_far_wider) && (self.counts_years() || self.names_periods())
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

    /// Whether it has a cell for each well-filled column that the rows above leave without a name.
    /// An index has none either, and comes first.
    fn names_the_unnamed_columns(&self) -> bool {
        let is_unnamed = |column: &usize| self.above.iter().all(|row| cell(row, *column).is_empty());
        let is_well_filled = |column: &usize| 2 * self.cells_below(*column).len() > self.rows_below().count();
        let width = self.rows_below().map(|row| row.cells.len()).max().unwrap_or(0);
        let unnamed: Vec<usize> = (1..width).filter(is_unnamed).filter(is_well_filled).collect();
        !unnamed.is_empty() && unnamed.iter().all(|column| !cell(self.row, *column).is_empty())
    }

    /// Whether it makes a better header than the rows above. One word above figures may be a bad value, and two are not.
    fn fits_better(&self) -> bool {
        let is_left_out = |(column, above): (usize, &String)| !above.is_empty() && cell(self.row, column).is_empty();
        let has_gaps = self.above.iter().any(|row| row.cells.iter().enumerate().any(is_left_out));
        let words_above_figures = (0..self.row.cells.len()).filter(|column| self.has_a_word_above_figures(*column));
        let has_evidence =
            self.follows_a_dated_line() || words_above_figures.count() > 1 || self.alone_has_usual_names();
        has_evidence && !has_gaps && !self.recurs_below()
    }

    fn has_a_word_above_figures(&self, column: usize) -> bool {
        let own = cell(self.row, column);
        let below = self.cells_below(column);
        is_name(own) && !ANY_PLACEHOLDER.contains(own) && !below.is_empty() && below.into_iter().all(has_digits)
    }

    fn alone_has_usual_names(&self) -> bool {
        let is_usual = |word: &str| USUAL_NAMES.contains(&word.to_lowercase().as_str());
        let holds_one = |cell: &&str| cell.split(|letter: char| !letter.is_alphabetic()).any(is_usual);
        self.row.filled().filter(holds_one).count() > 1 && !self.above.iter().flat_map(SampleRow::filled).any(is_usual)
    }

    /// A column's name is not among its values.
    fn recurs_below(&self) -> bool {
        (0..self.row.cells.len()).any(|column| self.cells_below(column).contains(&cell(self.row, column)))
    }

    /// As under `Clients | Printed on 31/03/2024`.
    fn follows_a_dated_line(&self) -> bool {
        let mut words = self.above.iter().flat_map(SampleRow::filled).flat_map(str::split_whitespace);
        words.any(|word| DateReader::WRITTEN.read(word).is_some())
    }

    /// As `town | 2019 | 2020`, whatever the figures below.
    fn counts_years(&self) -> bool {
        let year = |cell: &str| PERIODS.read(cell).and(cell.parse::<i32>().ok());
        let years: Option<Vec<i32>> = self.row.filled().filter(|cell| is_value(cell)).map(year).collect();
        years.is_some_and(|years| years.len() > 1 && years.windows(2).all(|pair| pair[0].abs_diff(pair[1]) == 1))
    }

    /// As `town | 2010 | 2020`, above figures that are not years.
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

fn is_name(cell: &str) -> bool {
    !is_value(cell) && !has_digits(cell)
}

fn has_digits(cell: &str) -> bool {
    cell.contains(|letter: char| letter.is_ascii_digit())
}
