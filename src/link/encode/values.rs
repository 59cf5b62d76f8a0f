//! From the cells of one field to the ids of its values.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;

use rayon::prelude::*;

use super::Source;
use crate::error::Result;
use crate::link::clean::quantity::read_number;
use crate::link::clean::{NEXT_COLUMN, Reading, Spelling};
use crate::link::compare::Comparison;
use crate::link::dictionary::{Dictionary, Entry, MISSING};
use crate::link::{Field, Role, Rows};
use crate::table::{Batch, Column};

/// How many cells settle a column's spelling.
const SAMPLE: usize = 1000;
/// How many recent cells are remembered, so that those that come back need no cleaning.
const CACHED: usize = 1 << 16;
const CLEANED_AT_ONCE: usize = 512;
/// Later items of a list are not compared.
const MOST_ITEMS: usize = 16;

/// The cell of a field: its columns, joined.
#[inline(always)]
pub fn joined<'a>(columns: &[&'a Column], row: usize) -> Cow<'a, str> {
    match columns {
        [Column::Text(text)] => text.get(row).unwrap_or_default().into(),
        _ => join(columns, row).into(),
    }
}

fn join(columns: &[&Column], row: usize) -> String {
    let mut cell = String::with_capacity(64);
    for column in columns {
        cell.push_str(&column.text(row));
        cell.push(NEXT_COLUMN);
    }
    cell.pop();
    cell
}

pub fn columns_of<'a>(batch: &'a Batch, names: &[String]) -> Result<Vec<&'a Column>> {
    names.iter().map(|name| batch.column(name)).collect()
}

/// How each field is spelt in each of the tables.
pub fn spellings(fields: &[Field], tables: &[Rows]) -> Result<Vec<Vec<Spelling>>> {
    let samples: Vec<Batch> = tables.iter().map(|rows| rows.sample(SAMPLE)).collect();
    let of_field = |field: &Field| {
        let cells_of = |(source, sample)| {
            let columns = columns_of(sample, field.columns(source))?;
            Ok((0..sample.len()).map(|row| joined(&columns, row)).collect())
        };
        let cells: Vec<Vec<Cow<str>>> = samples.iter().enumerate().map(cells_of).collect::<Result<_>>()?;
        let mut spellings: Vec<Spelling> = cells.iter().map(|cells| field.comparison().spelling(cells)).collect();
        for source in (1..cells.len()).filter(|_| field.role == Role::Amount) {
            spellings[source].negated = have_opposite_signs([0, source].map(|at| (&cells[at][..], spellings[at])));
        }
        Ok(spellings)
    };
    fields.iter().map(of_field).collect()
}

/// Whether more of one book's amounts are in the other with the opposite sign than with their own.
fn have_opposite_signs(books: [(&[Cow<str>], Spelling); 2]) -> bool {
    let [ours, theirs] = books.map(|(cells, spelling)| {
        cells.iter().filter_map(|cell| read_number(cell, spelling)).filter(|&amount| amount != 0.0).collect::<Vec<_>>()
    });
    let known: foldhash::HashSet<u64> = theirs.iter().map(|amount| amount.to_bits()).collect();
    let found = |sign: f64| ours.iter().filter(|&amount| known.contains(&(sign * amount).to_bits())).count();
    // Samples of large books share few amounts, and then the usual sign of each decides.
    let usual_sign = |amounts: &[f64]| amounts.iter().map(|amount| amount.signum()).sum::<f64>();
    match found(-1.0).cmp(&found(1.0)) {
        std::cmp::Ordering::Equal => usual_sign(&ours) * usual_sign(&theirs) < 0.0,
        unequal => unequal.is_gt(),
    }
}

/// The values of a cell that may hold several: in columns, between separators, or as a list in brackets.
fn items(cell: &str, role: Role) -> impl Iterator<Item = &str> {
    let items = cell.split(NEXT_COLUMN).flat_map(move |column| {
        let splits_at_commas = matches!(role, Role::Phone | Role::Email) || column.starts_with('[');
        column.split(move |mark| matches!(mark, ';' | '|' | '\n') || mark == ',' && splits_at_commas)
    });
    items.flat_map(|item| item.split(" / ")).take(MOST_ITEMS)
}

#[derive(Clone)]
struct Cleaner {
    comparison: Comparison,
    reading: Reading,
    folded: String,
    cleaned: String,
}

impl Cleaner {
    fn clean(&mut self, cell: &str) -> &str {
        self.cleaned.clear();
        self.comparison.clean(cell, self.reading, &mut self.folded, &mut self.cleaned);
        &self.cleaned
    }

    fn intern(&mut self, cell: &str, dictionary: &mut Dictionary) -> u32 {
        match self.clean(cell).is_empty() {
            true => MISSING,
            false => dictionary.add(&self.cleaned, self.comparison.entry(&self.cleaned, self.reading.role)),
        }
    }
}

/// Cleans and interns a field's cells.
pub fn encode(field: &Field, spellings: &[Spelling], source: Source, dictionary: &mut Dictionary) -> Result<Vec<u32>> {
    let mut ids = Vec::with_capacity(source.rows.len());
    for (number, table) in (source.number..).zip(source.rows.sources()) {
        let spelling = spellings.get(number).copied().unwrap_or_default();
        let reading = Reading { role: field.role, spelling, noted_in: field.noted_in };
        let cleaner =
            Cleaner { comparison: field.comparison(), reading, folded: String::new(), cleaned: String::new() };
        match field.columns(number) {
            [] => ids.resize(ids.len() + table.len(), MISSING),
            names if field.any => encode_lists(&table, names, cleaner, dictionary, &mut ids)?,
            names => encode_values(&table, names, source.rows.len(), cleaner, dictionary, &mut ids)?,
        }
    }
    Ok(ids)
}

fn encode_lists(
    rows: &Rows,
    names: &[String],
    mut cleaner: Cleaner,
    dictionary: &mut Dictionary,
    ids: &mut Vec<u32>,
) -> Result<()> {
    let mut listed = Vec::new();
    for batch in rows.batches() {
        let columns = columns_of(batch, names)?;
        for row in 0..batch.len() {
            listed.clear();
            listed.extend(
                items(&joined(&columns, row), cleaner.reading.role).map(|item| cleaner.intern(item, dictionary)),
            );
            ids.push(dictionary.add_list(&mut listed));
        }
    }
    Ok(())
}

/// Some cells, cleaned. Each has its row, its place in `texts`, and its entry.
struct Cleaned {
    texts: String,
    cells: Vec<(usize, Range<usize>, Entry)>,
}

impl Cleaned {
    fn new(columns: &[&Column], rows: &[usize], mut cleaner: Cleaner) -> Cleaned {
        let mut texts = String::new();
        let clean = |&row: &usize| {
            let start = texts.len();
            texts.push_str(cleaner.clean(&joined(columns, row)));
            (row, start..texts.len(), cleaner.comparison.entry(&texts[start..], cleaner.reading.role))
        };
        let cells = rows.iter().map(clean).collect();
        Cleaned { texts, cells }
    }
}

/// `rows` are one source's, of `all_rows` in all.
fn encode_values(
    rows: &Rows,
    names: &[String],
    all_rows: usize,
    cleaner: Cleaner,
    dictionary: &mut Dictionary,
    ids: &mut Vec<u32>,
) -> Result<()> {
    const UNKNOWN: u32 = u32::MAX;
    let mut cache = vec![(0_u64, MISSING); rows.len().next_power_of_two().min(CACHED)];
    let last_slot = cache.len() - 1;
    let hasher = foldhash::quality::FixedState::default();
    let mut hashes = Vec::new();
    let mut fresh = Vec::new();
    for batch in rows.batches() {
        // In separate loops, so that the memory accesses of each overlap.
        let columns = columns_of(batch, names)?;
        let first = ids.len();
        hashes.clear();
        hashes.extend((0..batch.len()).map(|row| match columns[..] {
            [_] => hasher.hash_one(joined(&columns, row).as_bytes()),
            _ => columns.iter().fold(0, |hash, column| hasher.hash_one((hash, column.text(row)))),
        }));
        ids.extend(hashes.iter().map(|&hash| {
            let (cached, id) = cache[hash as usize & last_slot];
            if cached == hash { id } else { UNKNOWN }
        }));
        fresh.clear();
        fresh.extend((0..batch.len()).filter(|row| ids[first + row] == UNKNOWN));
        // A core that has finished the other fields helps with this one.
        let shares = fresh.par_chunks(CLEANED_AT_ONCE).map(|rows| Cleaned::new(&columns, rows, cleaner.clone()));
        for Cleaned { texts, cells } in shares.collect::<Vec<_>>() {
            for (row, text, entry) in cells {
                let id = if text.is_empty() { MISSING } else { dictionary.add(&texts[text], entry) };
                ids[first + row] = id;
                cache[hashes[row] as usize & last_slot] = (hashes[row], id);
            }
        }
        let is_mostly_distinct = (batch.len() / 2..=batch.len() + 1).contains(&dictionary.size());
        if first == 0 && is_mostly_distinct {
            dictionary.reserve(all_rows / batch.len());
        }
    }
    Ok(())
}
