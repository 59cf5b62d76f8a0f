//! Finds the header among the first rows of a text file or a sheet, and names the columns.

use std::collections::{HashMap, HashSet};

use super::options::Header;
use super::{MOST_COLUMNS, Source, title};
use crate::error::Result;
use crate::table::{Name, Schema};

pub const SAMPLE_ROWS: usize = 200;

pub struct SampleRow {
    pub line: u64,
    pub cells: Vec<String>,
}

impl SampleRow {
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.filled().next().is_none()
    }

    /// As in `,,(kg),%,-`: nothing but signs and words in brackets.
    fn holds_units(&self) -> bool {
        let is_unit = |cell: &str| {
            let inside = cell.strip_prefix(['(', '[']).and_then(|rest| rest.strip_suffix([')', ']']));
            !cell.contains(char::is_alphanumeric)
                || inside.is_some_and(|unit| {
                    unit.starts_with(|first: char| first.is_alphabetic() || "%€$£°".contains(first))
                })
        };
        self.cells.len() > 1 && !self.is_empty() && self.filled().all(is_unit)
    }
}

/// The columns of a file, by position. One with neither a name nor any content has `None`.
pub struct Columns {
    pub names: Vec<Option<Name>>,
    /// The first line below the header.
    pub first_line: u64,
    pub skipped_lines: u64,
}

impl Columns {
    pub fn schema(&self) -> Schema {
        Schema::new(self.names.iter().flatten().cloned())
    }
}

/// `rows` are the first of the file, empty ones included; `next_line` is the line after them.
pub fn columns(rows: &[SampleRow], next_line: u64, source: &Source) -> Result<Columns> {
    let options = &source.options;
    let mut filled = (0..rows.len()).filter(|&at| !rows[at].is_empty());
    let declared: Option<Vec<String>> =
        options.names.as_ref().map(|names| names.iter().map(|name| name.value.clone()).collect());
    let header = match (options.header, &declared) {
        (Header::Row(rank), _) => filled.nth(rank),
        (Header::Absent, _) => None,
        // A file that this very dataset wrote has the names as its header.
        (Header::Infer, Some(names)) => {
            filled.next().filter(|&at| rows[at].cells.iter().map(|cell| cell.trim()).eq(names))
        }
        (Header::Infer, None) => title::header_position(rows),
    };
    let top = rows.first().map_or(next_line, |row| row.line);
    let (line, body) = header.map_or((top, rows), |at| (rows[at].line, &rows[at + 1..]));
    let names: Vec<String> = match (declared, header) {
        (Some(names), _) => names,
        (None, Some(at)) => rows[at].cells.iter().map(|name| name.trim().to_owned()).collect(),
        (None, None) if options.header == Header::Absent => {
            (0..rows.iter().map(|row| row.cells.len()).max().unwrap_or(0)).map(|at| at.to_string()).collect()
        }
        (None, None) => return Err(source.error(top, "the file is empty: it has no header")),
    };
    if names.len() > MOST_COLUMNS {
        return Err(source.error(line, format!("{} columns are more than the limit of {MOST_COLUMNS}", names.len())));
    }
    let has_content = |at: usize| body.iter().any(|row| row.cells.get(at).is_some_and(|cell| !cell.trim().is_empty()));
    let name = |(at, name): (usize, &String)| match name.is_empty() {
        false => Some(Name::from(name.as_str())),
        true => has_content(at).then(|| format!("column_{}", at + 1).into()),
    };
    let mut names: Vec<Option<Name>> = names.iter().enumerate().map(name).collect();
    if options.rename_duplicates {
        number_repeats(&mut names);
    }
    let mut seen = HashSet::new();
    if let Some(repeated) = names.iter().flatten().find(|name| !seen.insert(*name)) {
        let hint = "rename one of them, or set `rename_duplicates: true`";
        return Err(source.error(line, format!("two columns are named `{repeated}`")).hint(hint));
    }
    if header.is_some_and(|at| options.header == Header::Infer && !rows[..at].iter().all(SampleRow::is_empty)) {
        source.journal.note(format!("{}: the header is on line {line}; the title above it was skipped", source.name()));
    }
    if let Some(at) = header.filter(|at| options.header == Header::Infer && title::is_followed_by_names(rows, *at)) {
        source.journal.warn(format!(
            "{}, line {}: this may be the header, and is read as data; if so, remove the lines above or set `skiprows`",
            source.name(),
            rows[at + 1].line
        ));
    }
    if let Some(row) = body.first().filter(|row| header.is_some() && row.holds_units()) {
        source.journal.warn(format!(
            "{}, line {}: this looks like a row of units, and is read as data",
            source.name(),
            row.line
        ));
    }
    Ok(Columns { names, first_line: body.first().map_or(next_line, |row| row.line), skipped_lines: line - 1 })
}

/// The second `name` becomes `name_2`, or the next number that no other column has.
fn number_repeats(names: &mut [Option<Name>]) {
    let written: HashSet<Name> = names.iter().flatten().cloned().collect();
    let mut last_numbers: HashMap<Name, usize> = HashMap::new();
    for name in names.iter_mut().flatten() {
        let original = name.clone();
        let number = last_numbers.entry(original.clone()).or_default();
        *number += 1;
        while *number > 1 {
            *name = format!("{original}_{number}").into();
            if !written.contains(name) {
                break;
            }
            *number += 1;
        }
    }
}
