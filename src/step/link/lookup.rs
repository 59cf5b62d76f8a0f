//! Matches a few records against a table that is kept ready, by the rules and decisions that a `link` would obey.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;

use super::decisions::{Decisions, Verdicts};
use super::options::{UserRules, pair_schema};
use super::results::hits_by_row;
use super::tables::Tables;
use crate::error::Result;
use crate::link::candidates::Pair;
use crate::link::job::Scored;
use crate::link::register::Register;
use crate::link::resolve::hits::Hit;
use crate::link::resolve::{Settings, Status};
use crate::link::rules::hash_columns;
use crate::link::{LEFT, Model, RIGHT, Rows};
use crate::state::decisions::HIT;
use crate::table::{Batch, Schema};

/// How many records are judged together, which bounds the memory that their candidates take.
const RECORDS_AT_ONCE: usize = 64;
/// How many of the rows that agree on an exact rule join those that a search finds.
const MOST_EXACT_PARTNERS: usize = 1000;

pub struct Lookup {
    pub register: Register,
    /// The columns of a record that the model and its rules read.
    pub probe_schema: Schema,
    /// They keep every candidate, however unlikely.
    rules: UserRules,
    settings: Settings,
    /// For each exact rule, the rows by the hash of its columns.
    by_rule: Vec<HashMap<u64, Vec<u32>>>,
}

/// The decisions that came of the recipe that saved the model.
#[derive(Default)]
pub struct Decided {
    pub verdicts: Vec<Verdicts>,
    /// For each of those, the rows of each right record.
    rows: Vec<Vec<Vec<u32>>>,
}

/// What the hits of some records refer to.
pub struct Judged {
    pub scored: Scored,
    pub candidates: Batch,
}

impl Judged {
    /// The candidates that decisions keep from a record, in order.
    pub fn ruled_out(&self, probe: u32) -> Vec<u32> {
        let parted = self.scored.constraints.parted().map(|records| self.scored.rows_of(records));
        let mut rows: Vec<u32> = parted.filter(|rows| rows.0 == probe).map(|rows| rows.1).collect();
        rows.sort_unstable();
        rows
    }
}

impl Decided {
    pub fn new(decisions: Vec<Decisions>, table: &Rows) -> Decided {
        let rows = decisions.iter().map(|decisions| decisions.sides[RIGHT].rows_in(table)).collect();
        Decided { verdicts: decisions.into_iter().map(Verdicts::new).collect(), rows }
    }

    /// Adds the rows that were decided to be each record.
    fn add_partners(&self, probes: &Batch, found: &mut [IndexSet<u32>]) {
        for (verdicts, rows) in self.verdicts.iter().zip(&self.rows) {
            for (record, found) in verdicts.decisions.sides[LEFT].find_respelt(probes).into_iter().zip(&mut *found) {
                let partners = record.into_iter().flat_map(|record| verdicts.partners(record));
                found.extend(partners.filter_map(|&partner| rows[partner as usize].first()));
            }
        }
    }
}

impl Lookup {
    pub fn new(rows: Rows, model: Model) -> Result<Lookup> {
        let mut rules = UserRules::of_saved(&model.rules, &pair_schema(&Schema::unknown(), rows.schema()))?;
        let settings = rules.settings;
        rules.settings.doubtful = 0.0;
        let compared = model.fields.iter().flat_map(|field| &field.field.left);
        let joined = rules.exact.iter().flat_map(|rule| &rule[LEFT]);
        let tested = rules.veto.columns.iter().chain(&rules.sure_if.columns).filter(|name| !name.starts_with(HIT));
        let probe_schema = Schema::new(compared.chain(joined).map(String::as_str)).with(tested.cloned());
        let by_rule = rules.exact.iter().map(|rule| rows_by_hash(&rows, &rule[RIGHT])).collect::<Result<_>>()?;
        Ok(Lookup { register: Register::new(rows, model)?, probe_schema, rules, settings, by_rule })
    }

    pub fn status(&self, hit: &Hit) -> Status {
        hit.status(&self.settings)
    }

    /// What `make` makes of each record's number among those judged, and of its hits, which come best first.
    pub fn find<T>(
        &self,
        probes: &Batch,
        decided: &Decided,
        make: impl Fn(u32, &[Hit], &Judged) -> T,
    ) -> Result<Vec<T>> {
        let mut made = Vec::with_capacity(probes.len());
        for first in (0..probes.len()).step_by(RECORDS_AT_ONCE) {
            let probes = probes.slice(first..probes.len().min(first + RECORDS_AT_ONCE));
            let (judged, hits) = self.judge(&probes, decided)?;
            made.extend((0..).zip(hits_by_row(&hits, 0, probes.len())).map(|(probe, hits)| make(probe, hits, &judged)));
        }
        Ok(made)
    }

    fn judge(&self, probes: &Batch, decided: &Decided) -> Result<(Judged, Vec<Hit>)> {
        let left = Arc::new(Rows::from(probes.clone()));
        let mut found: Vec<IndexSet<u32>> = self.register.search(&left)?.into_iter().map(IndexSet::from_iter).collect();
        for (rule, rows) in self.rules.exact.iter().zip(&self.by_rule) {
            for (hash, found) in hash_columns(&left, &rule[LEFT])?.iter().zip(&mut found) {
                found.extend(rows.get(hash).into_iter().flatten());
            }
        }
        decided.add_partners(probes, &mut found);
        let askers = (0..).zip(&found).flat_map(|(probe, rows)| std::iter::repeat_n(probe, rows.len()));
        let pairs: Vec<Pair> = askers.zip(0..).collect();
        let candidates = self.register.rows.take(&found.into_iter().flatten().collect::<Vec<_>>());
        let rulings = decided.verdicts.iter().flat_map(|it| it.rulings([probes, &candidates], &pairs)).collect();
        let tables = Tables { left, right: Arc::new(candidates.clone().into()) };
        let (scored, hits) = tables.judge(&self.register.judge, &pairs, &self.rules, rulings)?;
        Ok((Judged { scored, candidates }, hits))
    }
}

fn rows_by_hash(rows: &Rows, columns: &[String]) -> Result<HashMap<u64, Vec<u32>>> {
    let mut by_hash: HashMap<u64, Vec<u32>> = HashMap::default();
    for (row, hash) in (0..).zip(hash_columns(rows, columns)?).filter(|(_, hash)| *hash != 0) {
        let partners = by_hash.entry(hash).or_default();
        partners.extend((partners.len() < MOST_EXACT_PARTNERS).then_some(row));
    }
    Ok(by_hash)
}
