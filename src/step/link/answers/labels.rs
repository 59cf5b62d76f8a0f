//! Reads the answers in a table, and finds the rows that they are about.

use foldhash::HashMap;

use super::{IDS, PAIR_ID, SOURCES, VERDICT, read_verdict};
use crate::connector::Dataset;
use crate::error::{Error, ErrorKind, Result};
use crate::link::rules::Ruling;
use crate::state::decisions::HIT;
use crate::step::StepContext;
use crate::step::link::identity::Identities;
use crate::step::link::names::RowNames;
use crate::step::link::rulings::Sides;
use crate::table::Batch;

/// The answered lines of a table.
pub struct Labels {
    pub lines: Batch,
    pub found: Vec<Label>,
}

/// An answer whose two rows are in the tables.
pub struct Label {
    /// Its place among the lines.
    pub line: usize,
    pub rows: [Vec<u32>; 2],
    /// None for `unsure`.
    pub same: Option<bool>,
}

pub fn texts(table: &Batch, name: &str) -> Option<Vec<String>> {
    let column = table.get(table.schema().find(name)?)?;
    Some(column.cells().map(|cell| cell.to_text().trim().to_owned()).collect())
}

impl Labels {
    pub fn none() -> Labels {
        Labels { lines: Batch::of_len(0), found: Vec::new() }
    }

    /// For a dataset that the step also writes, and so may not exist yet.
    pub fn read_if_any(
        dataset: Option<&Dataset>,
        names: &[RowNames; 2],
        sides: &Sides,
        context: &StepContext,
    ) -> Result<Labels> {
        match dataset.map(|dataset| Labels::read(dataset, names, sides, context)) {
            None => Ok(Labels::none()),
            Some(Err(error)) if error.kind == ErrorKind::NotFound => Ok(Labels::none()),
            Some(read) => read,
        }
    }

    pub fn read(dataset: &Dataset, names: &[RowNames; 2], sides: &Sides, context: &StepContext) -> Result<Labels> {
        let table = context.read(dataset)?.collect()?;
        let lacks = |column: &str| {
            let error = Error::new(format!("{} has no column `{column}`", dataset.location()));
            error.hint("answers have the columns `id`, `hit_id` and `review_verdict`")
        };
        let verdicts = texts(&table, VERDICT).or(table.is_empty().then(Vec::new)).ok_or_else(|| lacks(VERDICT))?;
        let lines = table.filter(|line| !verdicts[line].is_empty());
        let pair_ids = texts(&lines, PAIR_ID).unwrap_or_else(|| vec![String::new(); lines.len()]);
        let [left, right] = [0, 1].map(|side| {
            Side::new(&lines, &pair_ids, &names[side], &sides.tables[side], side).ok_or_else(|| lacks(IDS[side]))
        });
        let sides = [left?, right?];
        let mut found = Vec::new();
        for (line, verdict) in verdicts.iter().filter(|verdict| !verdict.is_empty()).enumerate() {
            let at_line = |error: Error| error.context(lines.place(line));
            let unknown =
                || Error::new(format!("`{VERDICT}` is not understood")).hint("write `same`, `different` or `unsure`");
            let same = read_verdict(verdict).ok_or_else(|| at_line(unknown()))?;
            let [left, right] = sides.each_ref().map(|side| side.rows(line).map_err(at_line));
            found.push(Label { line, rows: [left?, right?], same });
        }
        let is_absent = |label: &mut Label| label.rows.iter().any(Vec::is_empty);
        if let absent @ [first, ..] = &found.extract_if(.., is_absent).collect::<Vec<_>>()[..] {
            let place = lines.place(first.line);
            context
                .journal()
                .warn(format!("answers whose rows are not in these tables: {}, the first in {place}", absent.len()));
        }
        Ok(Labels { lines, found })
    }

    pub fn rulings(&self) -> impl Iterator<Item = Ruling> {
        let ruling = |label: &Label| {
            Some(Ruling { left: label.rows[0].clone(), right: label.rows[1].clone(), same: label.same? })
        };
        self.found.iter().filter_map(ruling)
    }
}

/// How the lines name the rows of one table.
struct Side<'a> {
    names: &'a RowNames,
    table: &'a Identities,
    /// The compared columns that the lines show, each with its cells.
    shown: Vec<(&'a str, Vec<String>)>,
    keys: Vec<String>,
    ids: Vec<String>,
    sources: Vec<String>,
    by_key: HashMap<String, Vec<u32>>,
    by_id: HashMap<String, Vec<u32>>,
}

impl<'a> Side<'a> {
    /// None if a line has neither a `pair_id` nor a column for its id.
    fn new(
        lines: &Batch,
        pair_ids: &[String],
        names: &'a RowNames,
        table: &'a Identities,
        side: usize,
    ) -> Option<Side<'a>> {
        let blank = || vec![String::new(); lines.len()];
        let keys: Vec<String> =
            pair_ids.iter().map(|id| id.split('-').nth(side).unwrap_or_default().to_lowercase()).collect();
        let heading = |column: &str| format!("{}{column}", ["", HIT][side]);
        let own_name = names.id.as_deref().map(heading);
        let ids = texts(lines, IDS[side]).or_else(|| texts(lines, own_name.as_ref()?));
        let ids = ids.or_else(|| keys.iter().all(|key| !key.is_empty()).then(blank))?;
        let owned =
            |found: HashMap<&str, Vec<u32>>| found.into_iter().map(|(name, rows)| (name.to_owned(), rows)).collect();
        let unkeyed = ids.iter().zip(&keys).filter(|(id, key)| key.is_empty() && !id.is_empty());
        let shown = table.compared.iter().filter_map(|column| Some((&**column, texts(lines, &heading(column))?)));
        Some(Side {
            shown: shown.collect(),
            by_key: owned(names.find_keys(keys.iter().filter(|key| !key.is_empty()).map(String::as_str))),
            by_id: owned(names.find_ids(unkeyed.map(|(id, _)| id.as_str()))),
            sources: texts(lines, SOURCES[side]).filter(|_| names.has_sources()).unwrap_or_else(blank),
            names,
            table,
            keys,
            ids,
        })
    }

    /// The rows that a line names, unless they are no longer those that it shows.
    fn rows(&self, line: usize) -> Result<Vec<u32>> {
        let seen: Vec<(&str, &str)> = self.shown.iter().map(|(column, cells)| (*column, &*cells[line])).collect();
        let mut rows = self.named_rows(line)?;
        rows.retain(|&row| !self.table.is_another(row, &seen));
        Ok(rows)
    }

    fn named_rows(&self, line: usize) -> Result<Vec<u32>> {
        if !self.keys[line].is_empty() {
            return Ok(self.by_key.get(&self.keys[line]).cloned().unwrap_or_default());
        }
        let rows = self.names.narrow(self.by_id.get(&self.ids[line]).map_or(&[], Vec::as_slice), &self.sources[line]);
        rows.map_err(|error| error.hint("say which, in the columns `source` and `hit_source`"))
    }
}
