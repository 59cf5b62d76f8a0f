//! The decisions that bind a step: on whole tables, and on rows that come one at a time.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use indexmap::IndexSet;
use rayon::prelude::*;

use super::identity::Digest;
use super::options::Options;
use super::rulings::{Answer, Sides};
use super::sources::recipe_dataset;
use crate::error::Result;
use crate::journal::Journal;
use crate::link::Rows;
use crate::link::candidates::{Pair, Scope};
use crate::link::resolve::constraints::Constraints;
use crate::link::rules::Ruling;
use crate::state::Home;
use crate::state::decisions::{HIT, Key, Ledger};
use crate::step::StepContext;
use crate::table::{Batch, Schema, Value};

/// Follows each value. No UTF-8 text holds it.
const END: u8 = 0xff;

/// The records of one side, known by the values that the reviewer saw.
#[derive(Default)]
pub struct Seen {
    pub columns: Vec<String>,
    records: IndexSet<Vec<u8>, foldhash::fast::RandomState>,
    by_meaning: OnceLock<(Digest, HashMap<u64, u32>)>,
}

fn spell(values: impl Iterator<Item = impl AsRef<str>>, out: &mut Vec<u8>) {
    out.clear();
    for value in values {
        out.extend_from_slice(value.as_ref().as_bytes());
        out.push(END);
    }
}

impl Seen {
    fn count(&self) -> u32 {
        self.records.len() as u32
    }

    pub fn values(&self, record: u32) -> impl Iterator<Item = &str> {
        let values = self.records[record as usize].split(|&byte| byte == END).take(self.columns.len());
        values.map(|value| str::from_utf8(value).unwrap_or_default())
    }

    /// For each row, the record that it is.
    pub fn find(&self, batch: &Batch) -> Vec<Option<u32>> {
        let (columns, mut spelt): (Vec<_>, _) = (self.columns.iter().map(|name| batch.get(name)).collect(), Vec::new());
        let record = |row: usize| {
            spell(columns.iter().map(|column| column.map(|it| it.text(row)).unwrap_or_default()), &mut spelt);
            self.records.get_index_of(&spelt).map(|record| record as u32)
        };
        (0..batch.len()).map(record).collect()
    }

    /// The same, for rows that may be spelt otherwise than the reviewer saw them.
    pub fn find_respelt(&self, batch: &Batch) -> Vec<Option<u32>> {
        let (digest, records) = self.by_meaning.get_or_init(|| {
            let rows: Vec<_> = (0..self.count()).map(|record| self.values(record).map(Value::from).collect()).collect();
            let seen = Batch::from_rows(&Schema::new(self.columns.iter().map(String::as_str)), &rows);
            let digest = Digest::of_meaning(&self.columns, &seen);
            let records = digest.of_rows(&seen).into_iter().zip(0..).filter(|(digest, _)| *digest != 0).collect();
            (digest, records)
        });
        let both = self.find(batch).into_iter().zip(digest.of_rows(batch));
        both.map(|(exact, digest)| exact.or_else(|| records.get(&digest).copied())).collect()
    }

    /// For each record, its rows.
    pub fn rows_in(&self, table: &Rows) -> Vec<Vec<u32>> {
        let mut rows = vec![Vec::new(); self.records.len()];
        let batches = if rows.is_empty() { &[] } else { table.batches() };
        let found: Vec<_> = batches.par_iter().map(|batch| self.find(batch)).collect();
        for (row, record) in (0..).zip(found.into_iter().flatten()) {
            record.into_iter().for_each(|record| rows[record as usize].push(row));
        }
        rows
    }
}

/// The settled decisions of one dataset.
pub struct Decisions {
    pub dataset: String,
    pub sides: [Seen; 2],
    /// A record of each side and whether they are the same, oldest first.
    pub pairs: Vec<(Pair, bool)>,
    /// How many there are, with those whose columns the tables lack.
    pub count: usize,
}

impl Decisions {
    pub fn load(home: &Home, dataset: &str, [left, right]: [&Schema; 2]) -> Result<Decisions> {
        let ledger = Ledger::load(home, dataset)?;
        let settled = || ledger.decided().filter_map(|(_, standing, outcome)| Some((standing, outcome.is_same()?)));
        let on_right = |column: &str| column.strip_prefix(HIT).is_some_and(|column| right.contains(column));
        let (mut sides, mut pairs) = (<[Seen; 2]>::default(), Vec::new());
        // A record that comes alone may have no id.
        let compared = |key: &Key| key.columns.iter().filter(|it| !key.ids.contains(it)).cloned().collect::<Vec<_>>();
        let exists = |column: &String| left.contains(column) || left.is_open() || on_right(column);
        let columns = ledger.keys().map(compared).rfind(|columns| columns.iter().all(exists)).unwrap_or_default();
        for column in &columns {
            let name = if on_right(column) { &column[HIT.len()..] } else { column };
            sides[usize::from(on_right(column))].columns.push(name.to_owned());
        }
        let has_both = sides.iter().all(|side| !side.columns.is_empty());
        for (standing, same) in settled().filter(|_| has_both) {
            let value = |column: &String| standing.values.get(standing.key.columns.iter().position(|it| it == column)?);
            let Some(values) = columns.iter().map(value).collect::<Option<Vec<_>>>() else { continue };
            let [a, b] = [false, true].map(|is_right| {
                let cells = columns.iter().zip(&values).filter(|(column, _)| on_right(column) == is_right);
                let mut spelt = Vec::new();
                spell(cells.map(|(_, value)| value), &mut spelt);
                sides[usize::from(is_right)].records.insert_full(spelt).0 as u32
            });
            pairs.push(((a, b), same));
        }
        Ok(Decisions { dataset: dataset.to_owned(), sides, pairs, count: settled().count() })
    }

    pub fn of_step(schemas: [&Schema; 2], options: &Options, context: &StepContext) -> Result<Vec<Decisions>> {
        let load = |name: String| Decisions::load(&context.catalog().home, &name, schemas);
        let all = decided_in(options, context).into_iter().map(load).collect::<Result<Vec<_>>>()?;
        Ok(all.into_iter().filter(|decisions| decisions.count > 0).collect())
    }
}

/// The settled decisions of some datasets whose two records are in the tables, the oldest first.
pub fn answers(home: &Home, datasets: &[String], sides: &Sides, journal: &Journal) -> Result<Vec<Answer>> {
    let mut all = Vec::new();
    for dataset in datasets {
        let ledger = Ledger::load(home, dataset)?;
        let decided = sides.decided(&ledger, |_, standing| sides.find(&standing.key, &standing.values).map(Arc::new));
        let settled = ledger.decided().filter(|(.., outcome)| outcome.is_same().is_some()).count();
        if let absent @ 1.. = settled - decided.iter().filter(|it| it.outcome.is_same().is_some()).count() {
            journal.warn(format!("decisions of `{dataset}` whose records are not in these tables: {absent}"));
        }
        all.extend(decided);
    }
    all.sort_by_key(|decided| decided.at);
    Ok(all.iter().filter_map(|decided| decided.answer()).collect())
}

/// The datasets whose decisions bind a step: the recipe's output, and the step's review dataset.
pub fn decided_in(options: &Options, context: &StepContext) -> Vec<String> {
    let output =
        recipe_dataset("output", context).and_then(|name| context.catalog().dataset(&name.as_str().into()).ok());
    output.iter().chain(&options.review).map(|dataset| dataset.key.clone()).collect()
}

/// What decisions imply for the records of two tables, where rows come one at a time.
pub struct Verdicts {
    pub decisions: Decisions,
    /// It numbers the right records first, and then the left ones.
    pub constraints: Constraints,
    partners: HashMap<u32, Vec<u32>>,
}

impl Verdicts {
    pub fn new(decisions: Decisions) -> Verdicts {
        let [lefts, rights] = decisions.sides.each_ref().map(Seen::count);
        let pairs: Vec<_> = decisions.pairs.iter().map(|&((a, b), same)| ((rights + a, b), same)).collect();
        let (constraints, mut partners) = (Constraints::new(&pairs), HashMap::<u32, Vec<u32>>::default());
        for (a, b) in
            constraints.joined(&Scope { probes: rights..rights + lefts, targets: 0..rights, is_one_table: false })
        {
            partners.entry(a - rights).or_default().push(b);
        }
        Verdicts { decisions, constraints, partners }
    }

    /// Whether two records are the same, if that is settled.
    fn between(&self, left: u32, right: u32) -> Option<bool> {
        self.constraints.verdict((self.decisions.sides[1].count() + left, right))
    }

    /// For each pair of a row of `probes` and one of `candidates`, what the decisions settle.
    pub fn rulings(&self, [probes, candidates]: [&Batch; 2], pairs: &[Pair]) -> Vec<Ruling> {
        let lefts = self.decisions.sides[0].find_respelt(probes);
        let rights = self.decisions.sides[1].find(candidates);
        let ruling = |&(a, b): &Pair| {
            let same = self.between(lefts[a as usize]?, rights[b as usize]?)?;
            Some(Ruling { left: vec![a], right: vec![b], same })
        };
        pairs.iter().filter_map(ruling).collect()
    }

    /// The right records that are the same as a left one.
    pub fn partners(&self, left: u32) -> &[u32] {
        self.partners.get(&left).map_or(&[], Vec::as_slice)
    }
}
