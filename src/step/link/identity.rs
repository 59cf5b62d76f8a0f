//! How a row is known again: by its id if the step names one, and otherwise by the values that are compared.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use indexmap::IndexSet;
use jiff::civil::Time;
use rayon::prelude::*;

use super::names::RowNames;
use super::sources::SOURCE;
use crate::journal::lock;
use crate::link::clean::Spelling;
use crate::link::clean::quantity::read_date;
use crate::link::rules::hash_cell;
use crate::link::{Field, Role, Rows, hash};
use crate::table::{Batch, Cell, Stream};
use crate::text::date::WrittenDate;

/// How many rows settle how a column writes its dates.
const SAMPLE: usize = 1000;
/// As in 19410517.
const DIGITS_OF_A_DATE: usize = 8;
/// One changed value is a correction, even in a row that has no other.
const FEWEST_CHANGES_OF_ANOTHER: usize = 2;

/// Equal whatever the case, accents and punctuation, and however a date is spelt. Zero for a blank.
fn hash_value(cell: &str, spelling: Spelling, letters: &mut String) -> u64 {
    let cell = cell.trim();
    let is_a_day = match WrittenDate::scan(cell) {
        Some(date) => date.time.is_none_or(|time| time == Time::midnight()),
        None => cell.len() == DIGITS_OF_A_DATE && cell.bytes().all(|byte| byte.is_ascii_digit()),
    };
    match is_a_day.then(|| read_date(cell, spelling)).flatten() {
        Some(parts) => <[u32; 3]>::from(parts).into_iter().map(u64::from).fold(1, hash::combine),
        None => hash_cell(cell, letters).unwrap_or(0),
    }
}

/// A way to make one number of some columns of a row.
#[derive(Clone, Default)]
pub struct Digest {
    columns: Vec<String>,
    /// For each column, if its spelling is to be ignored.
    spellings: Option<Vec<Spelling>>,
}

impl Digest {
    pub fn of_text(columns: &[String]) -> Digest {
        Digest { columns: columns.to_vec(), spellings: None }
    }

    /// `sample` shows how the columns write their dates.
    pub fn of_meaning(columns: &[String], sample: &Batch) -> Digest {
        let spelling = |name: &String| {
            let cells = sample.get(name).into_iter().flat_map(|column| column.cells());
            Spelling::of_dates(&cells.map(Cell::to_text).collect::<Vec<_>>())
        };
        Digest { columns: columns.to_vec(), spellings: Some(columns.iter().map(spelling).collect()) }
    }

    /// Zero if all are blank.
    pub fn of<S: AsRef<str>>(&self, values: impl IntoIterator<Item = S>, letters: &mut String) -> u64 {
        let mut digest = 0;
        let mut is_blank = true;
        for (at, value) in values.into_iter().enumerate() {
            let own = match (&self.spellings, value.as_ref()) {
                (_, "") => 0,
                (Some(spellings), value) => hash_value(value, spellings[at], letters),
                (None, value) => hash::of_text(value),
            };
            is_blank &= own == 0;
            digest = hash::combine(digest, own);
        }
        if is_blank { 0 } else { digest }
    }

    pub fn of_rows(&self, batch: &Batch) -> Vec<u64> {
        let columns: Vec<_> = self.columns.iter().map(|name| batch.get(name)).collect();
        let texts = |row| columns.iter().map(move |column| column.map(|it| it.text(row)).unwrap_or_default());
        let mut letters = String::new();
        (0..batch.len()).map(|row| self.of(texts(row), &mut letters)).collect()
    }
}

/// Its columns, and whether their spelling is ignored.
type IndexName = (Vec<String>, bool);

struct Index {
    digest: Digest,
    /// Each row after its digest, in order.
    rows: Vec<(u64, u32)>,
}

/// One table of a match.
pub struct Identities {
    /// With the column `match_source`, if there are several.
    pub rows: Arc<Rows>,
    /// The columns that name a row: its source, and its id.
    pub ids: Vec<String>,
    /// Whether the step itself names the id. One that is only inferred may be a row number, and so may not last.
    pub is_declared: bool,
    pub compared: Vec<String>,
    indexes: Mutex<HashMap<IndexName, Arc<Index>>>,
}

/// The columns that `fields` read on one side of a link, or in any source if `side` is none.
pub fn compared_columns(fields: &[Field], side: Option<usize>) -> Vec<String> {
    let shown = fields.iter().filter(|field| field.role != Role::WholeRow || fields.len() == 1);
    let of_field = |field: &Field| -> Vec<String> {
        side.map_or_else(|| field.sources().flatten().cloned().collect(), |side| field.columns(side).to_vec())
    };
    shown.flat_map(of_field).collect::<IndexSet<_>>().into_iter().collect()
}

impl Identities {
    pub fn new(names: &RowNames, is_declared: bool, compared: Vec<String>) -> Identities {
        let source = names.has_sources().then(|| SOURCE.to_owned());
        Identities {
            rows: names.with_sources(),
            ids: source.into_iter().chain(names.id.clone().filter(|id| !compared.contains(id))).collect(),
            is_declared: is_declared && names.id.as_ref().is_some_and(|id| !compared.contains(id)),
            compared,
            indexes: Mutex::default(),
        }
    }

    fn meaning(&self, columns: &[String]) -> Digest {
        Digest::of_meaning(columns, &self.rows.sample(SAMPLE))
    }

    fn index(&self, columns: &[String], by_meaning: bool) -> Arc<Index> {
        let name = (columns.to_vec(), by_meaning);
        if let Some(index) = lock(&self.indexes).get(&name) {
            return index.clone();
        }
        let digest = if by_meaning { self.meaning(columns) } else { Digest::of_text(columns) };
        let digests: Vec<Vec<u64>> = self.rows.batches().par_iter().map(|batch| digest.of_rows(batch)).collect();
        let mut rows: Vec<(u64, u32)> = digests.into_iter().flatten().zip(0..).collect();
        rows.par_sort_unstable();
        lock(&self.indexes).entry(name).or_insert(Arc::new(Index { digest, rows })).clone()
    }

    fn rows_with(&self, cells: &[(&str, &str)], by_meaning: bool) -> Vec<u32> {
        let columns: Vec<String> = cells.iter().map(|(column, _)| (*column).to_owned()).collect();
        let index = self.index(&columns, by_meaning);
        let wanted = index.digest.of(cells.iter().map(|(_, value)| value), &mut String::new());
        let from = &index.rows[index.rows.partition_point(|(digest, _)| *digest < wanted)..];
        let found = from.iter().take_while(|(digest, _)| *digest == wanted);
        found.filter(|_| wanted != 0 || !by_meaning).map(|(_, row)| *row).collect()
    }

    /// What each of some columns of an earlier table is called now. Those that the table has lost are the compared
    /// columns that they do not name, in order, if there are as many.
    pub fn columns_now<'a>(&'a self, columns: &[&'a str]) -> Option<Vec<&'a str>> {
        let now = |column: &str| self.rows.schema().find(column).map(|name| &**name);
        let kept: Vec<&str> = columns.iter().filter_map(|column| now(column)).collect();
        let others: Vec<&str> = self.compared.iter().map(String::as_str).filter(|name| !kept.contains(name)).collect();
        let mut renamed = others.iter().copied().filter(|_| others.len() == columns.len() - kept.len());
        columns.iter().map(|column| now(column).or_else(|| renamed.next())).collect()
    }

    /// The rows that someone saw with these ids and compared values, each after its column.
    pub fn find(&self, ids: &[(&str, &str)], values: &[(&str, &str)]) -> Vec<u32> {
        let columns: Vec<&str> = values.iter().map(|(column, _)| *column).collect();
        let columns = self.columns_now(&columns).unwrap_or_default();
        let values: Vec<(&str, &str)> = columns.into_iter().zip(values.iter().map(|(_, value)| *value)).collect();
        let has_its_id = ids.iter().map(|(column, _)| column).eq(&self.ids) && ids.iter().all(|(_, id)| !id.is_empty());
        let by_id = (self.is_declared && has_its_id).then(|| self.rows_with(ids, false));
        // An id that several rows have says no more than their values.
        match by_id.as_deref() {
            Some([]) => return Vec::new(),
            Some(&[row]) if !self.is_another(row, &values) => return vec![row],
            _ if values.is_empty() => return Vec::new(),
            _ => {}
        }
        let mut rows = self.rows_with(&values, false);
        if rows.is_empty() {
            rows = self.rows_with(&values, true);
        }
        let has_ids = |&row: &u32| ids.iter().all(|(column, id)| self.rows.column(column, &[row]).text(0) == *id);
        let named: Vec<u32> = rows.iter().copied().filter(has_ids).collect();
        if named.is_empty() { rows } else { named }
    }

    /// Whether a row differs from most of the values that someone saw under its id. The id has then passed to another
    /// record, as it does when a file is numbered afresh. Blanks say nothing.
    pub fn is_another(&self, row: u32, seen: &[(&str, &str)]) -> bool {
        let mut letters = String::new();
        let mut meaning = |value: &str| hash_value(value, Spelling::default(), &mut letters);
        let has_changed = |&(column, before): &(&str, &str)| {
            let before = meaning(before);
            let now = meaning(&self.rows.column(column, &[row]).text(0));
            (before != 0 && now != 0).then_some(before != now)
        };
        let changes: Vec<bool> = seen.iter().filter_map(has_changed).collect();
        let changed = changes.iter().filter(|changed| **changed).count();
        let kept = changes.len() - changed;
        changed >= FEWEST_CHANGES_OF_ANOTHER && changed > kept
    }

    pub fn texts(&self, columns: &[String], row: u32) -> Vec<String> {
        columns.iter().map(|name| self.rows.column(name, &[row]).text(0).into_owned()).collect()
    }

    /// Whether a decision on this row must record its id: that names it, or tells it from rows with its values.
    pub fn needs_id(&self, row: u32) -> bool {
        let has_a_twin = || {
            let texts = self.texts(&self.compared, row);
            let cells: Vec<_> = self.compared.iter().zip(&texts).map(|(name, text)| (&**name, &**text)).collect();
            self.rows_with(&cells, false).len() > 1
        };
        self.is_declared || !self.ids.is_empty() && has_a_twin()
    }

    /// Makes the indexes that a first decision would wait for.
    pub fn prepare(&self) {
        self.index(if self.is_declared { &self.ids } else { &self.compared }, false);
    }

    /// For each of `rows`, a digest of what names it, and one of its source and its values in `compared`.
    pub fn digests(&self, compared: &[String], rows: &[u32]) -> Vec<[u64; 2]> {
        let source = self.ids.iter().filter(|column| *column == SOURCE);
        let values = self.meaning(&source.chain(compared).cloned().collect::<Vec<_>>());
        let ids = Digest::of_text(if self.is_declared { &self.ids } else { &[] });
        let of_chunk = |rows: &[u32]| {
            let columns = ids.columns.iter().chain(&values.columns);
            let cells = columns.map(|name| (name.as_str().into(), self.rows.column(name, rows)));
            let batch = Batch::of_len(rows.len()).with_columns(cells);
            let both = ids.of_rows(&batch).into_iter().zip(values.of_rows(&batch));
            both.map(|(id, values)| [if id == 0 { values } else { id }, values]).collect::<Vec<_>>()
        };
        rows.par_chunks(Stream::BATCH_ROWS).flat_map_iter(of_chunk).collect()
    }
}
