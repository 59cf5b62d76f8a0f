//! The `standardise` step.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::tables::rewritten;
use crate::config::Spanned;
use crate::connector::{Dataset, Read};
use crate::error::{Error, ErrorKind, Result};
use crate::journal::Journal;
use crate::link::Rows;
use crate::link::job::{Basis, Job};
use crate::link::propose::as_values;
use crate::link::resolve::groups::Groups;
use crate::link::resolve::{Matches, Settings, Status, resolve};
use crate::link::rules::hash_cell;
use crate::step::{Example, Planned, Planning, Step};
use crate::table::{Batch, Cell, Name, Schema, Stream, Value};

const COLUMNS: [&str; 4] = ["spelling", "count", "value", "status"];

/// Gives the spellings of one value in a column the same value: the commonest of them.
///
/// With `table`, each spelling is listed with its `count`, its `value` and a `status`. Edit a `value` there, and every
/// later run applies it. New spellings are added with a proposal.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Standardise {
    /// The column to read.
    column: Spanned<String>,
    /// A dataset that keeps the spellings and their values.
    table: Option<Spanned<String>>,
    /// A new column for the values. By default they replace the spellings.
    into: Option<String>,
}

impl Step for Standardise {
    const NAME: &'static str = "standardise";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "city\nMarseille\nMARSEILLE\nMarseile\nMarseille\nLyon\n",
        steps: "- standardise: {column: city}",
        output: "city\nMarseille\nMarseille\nMarseille\nMarseille\nLyon\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let column = planning.column(&self.column)?;
        let table = self.table.map(|name| planning.writes(&name)).transpose()?;
        let into = self.into.map_or(column.clone(), Name::from);
        let schema = planning.schema.with([into.clone()]);
        let planned = Planned::new(schema.clone(), move |rows, context| {
            let rows = Rows::read(rows)?;
            let mut spellings =
                table.as_ref().map_or(Ok(Spellings::default()), |table| Spellings::read(table, context.read(table)))?;
            spellings.propose(&rows, &column, context.journal())?;
            table.iter().try_for_each(|table| context.write(table, Stream::from_table(spellings.table())))?;
            let spellings = Arc::new(spellings);
            Ok(rewritten(&rows, schema, move |_, batch| {
                let value = |cell: Cell| {
                    spellings.0.get(&*cell.to_text()).map_or_else(|| cell.to_value(), |it| it.value.as_str().into())
                };
                let values = batch.get(&column).into_iter().flat_map(|column| column.cells()).map(value).collect();
                batch.with_columns([(into.clone(), values)])
            }))
        });
        Ok(planned.needs_all_rows())
    }
}

/// The table of spellings that the step would write, given the one that it has.
pub fn propose_spellings(rows: &Rows, column: &Name, table: Option<&Dataset>, journal: &Journal) -> Result<Batch> {
    let known = table.map(|table| Spellings::read(table, table.read(&Read::default())));
    let mut spellings = known.transpose()?.unwrap_or_default();
    spellings.propose(rows, column, journal)?;
    Ok(spellings.table())
}

struct Spelling {
    /// In this run's rows.
    count: usize,
    value: String,
    status: String,
    is_new: bool,
}

#[derive(Default)]
struct Spellings(IndexMap<String, Spelling, foldhash::fast::RandomState>);

impl Spellings {
    /// None, if the table does not exist yet.
    fn read(dataset: &Dataset, rows: Result<Stream>) -> Result<Spellings> {
        let table = match rows {
            Err(error) if error.kind == ErrorKind::NotFound => return Ok(Spellings::default()),
            rows => rows?.collect()?,
        };
        let column = |name| {
            table
                .schema()
                .resolve(name)
                .and_then(|name| table.column(&name))
                .map_err(|it| it.context(dataset.location()))
        };
        let [spellings, values] = [column(COLUMNS[0])?, column(COLUMNS[2])?];
        let mut known = Spellings::default();
        for row in 0..table.len() {
            let status = table.get(COLUMNS[3]).map(|it| it.text(row).into_owned()).unwrap_or_default();
            let spelling = Spelling { count: 0, value: values.text(row).into_owned(), status, is_new: false };
            if known
                .0
                .insert(spellings.text(row).into_owned(), spelling)
                .is_some_and(|other| other.value != values.text(row))
            {
                return Err(Error::new("an earlier line gives this spelling another value").context(table.place(row)));
            }
        }
        Ok(known)
    }

    /// Counts the spellings of a column. A new one takes the value of the commonest spelling of its cluster, and that
    /// of a known one if the cluster has any.
    fn propose(&mut self, rows: &Rows, column: &Name, journal: &Journal) -> Result<()> {
        let mut cells: Vec<Value> = rows
            .cells(column)
            .filter(|cell| !cell.to_text().trim().is_empty())
            .map(|it| it.to_text().as_ref().into())
            .collect();
        let counted = cells.len();
        cells.extend(self.0.keys().map(|spelling| spelling.as_str().into()));
        let table = Batch::of_len(cells.len()).with_columns([(column.clone(), cells.into_iter().collect())]);
        let groups = cluster(&table.clone().into(), column, journal)?;
        let mut places = Vec::with_capacity(table.len());
        for (row, cell) in table.column(column)?.cells().enumerate() {
            let place = self.0.get_index_of(&*cell.to_text()).unwrap_or_else(|| {
                let spelling =
                    Spelling { count: 0, value: cell.to_text().trim().to_owned(), status: String::new(), is_new: true };
                self.0.insert_full(cell.to_text().into_owned(), spelling).0
            });
            self.0[place].count += usize::from(row < counted);
            places.push(place);
        }
        let mut heads: HashMap<u32, usize> = HashMap::default();
        for (&first, &place) in groups.first_of.iter().zip(&places) {
            let merit = |place: usize| (!self.0[place].is_new, self.0[place].count);
            let head = heads.entry(first).or_insert(place);
            *head = if merit(place) > merit(*head) { place } else { *head };
        }
        let mut doubtful = Vec::new();
        for (row, &place) in places.iter().enumerate() {
            let head = heads[&groups.first_of[row]];
            if self.0[place].is_new && self.0[place].status.is_empty() {
                // One column cannot tell a typo from another word: Iceland is as near to Ireland as Irland is.
                let is_doubtful = self.letters(place) != self.letters(head);
                doubtful.extend(is_doubtful.then_some(place));
                self.0[place].value = self.0[head].value.clone();
                self.0[place].status = if is_doubtful { Status::Doubtful } else { Status::Sure }.name().to_owned();
            }
        }
        let changed =
            self.0.iter().filter(|(spelling, it)| **spelling != it.value).map(|(_, it)| it.count).sum::<usize>();
        let new = self.0.values().filter(|spelling| spelling.is_new).count();
        journal
            .note(format!("`{column}` has {} spellings, of which {new} are new; {changed} cells change", self.0.len()));
        if let Some((spelling, Spelling { value, .. })) = doubtful.first().and_then(|&place| self.0.get_index(place)) {
            let count = doubtful.len();
            journal.warn(format!("spellings taken for typos, such as `{spelling}` for `{value}`: {count}. Check them"));
        }
        Ok(())
    }

    /// Equal for spellings that differ only in case, accents and punctuation.
    fn letters(&self, place: usize) -> Option<u64> {
        hash_cell(self.0.get_index(place)?.0, &mut String::new())
    }

    /// The spellings of one value together, the commonest first.
    fn table(&self) -> Batch {
        let mut lines: Vec<(&String, &Spelling)> = self.0.iter().collect();
        lines.sort_by_key(|(spelling, it)| (&it.value, std::cmp::Reverse(it.count), *spelling));
        let line = |(spelling, it): (&String, &Spelling)| {
            vec![spelling.as_str().into(), it.count.into(), it.value.as_str().into(), it.status.as_str().into()]
        };
        Batch::from_rows(&Schema::new(COLUMNS), &lines.into_iter().map(line).collect::<Vec<_>>())
    }
}

fn cluster(rows: &Rows, column: &Name, journal: &Journal) -> Result<Groups> {
    if rows.is_empty() {
        return Ok(Groups::apart(0));
    }
    let spec = as_values(rows, column);
    let settings = Settings { matches: Matches::Many, ..Settings::default() };
    let job =
        Job { left: rows, right: None, earlier: &Default::default(), settings, rules: Default::default(), journal };
    let scored = job.score(Basis::Train(spec, Vec::new()))?;
    Ok(resolve(&job, &scored)?.groups.unwrap_or_else(|| Groups::apart(rows.len())))
}
