//! Applies decisions to the candidates that an index gives.

use super::search::{Found, Search};
use crate::error::Result;
use crate::journal::{EntryLevel, Journal};
use crate::link::rules::Ruling;
use crate::search::Searcher;
use crate::step::link::decisions::{Decisions, Verdicts};
use crate::table::{Batch, Schema, Value};

pub struct Decided {
    verdicts: Verdicts,
    search: Search,
}

impl Decided {
    pub fn new(decisions: Decisions, searcher: &dyn Searcher, journal: &Journal) -> Result<Decided> {
        let verdicts = Verdicts::new(decisions);
        let Verdicts { decisions, constraints, .. } = &verdicts;
        let warn = |what: &str, count| {
            journal.tally(EntryLevel::Warning, format_args!("decisions of `{}` {what}", decisions.dataset), count)
        };
        warn("that later ones contradict, and that are set aside", constraints.contradicted.len());
        warn("whose columns are not in these tables", decisions.count - decisions.pairs.len());
        Ok(Decided { search: Search::of_same(searcher, [&decisions.sides[1].columns; 2])?, verdicts })
    }

    /// Adds to `found` the documents that were decided to be one of the rows, and that the search passed over.
    pub fn complete(&self, rows: &Batch, found: &mut Found, journal: &Journal) -> Result<()> {
        let [left, right] = &self.verdicts.decisions.sides;
        let present: foldhash::HashSet<_> = found.askers.iter().copied().zip(right.find(&found.documents)).collect();
        let mut wanted: Vec<(u32, u32)> = Vec::new();
        for (row, record) in (0..).zip(left.find_respelt(rows)) {
            let partners = record.into_iter().flat_map(|record| self.verdicts.partners(record));
            wanted.extend(partners.filter(|&&it| !present.contains(&(row, Some(it)))).map(|&partner| (row, partner)));
        }
        if wanted.is_empty() {
            return Ok(());
        }
        let values: Vec<Vec<Value>> = wanted.iter().map(|it| right.values(it.1).map(Value::from).collect()).collect();
        let more = self.search.find(&Batch::from_rows(&Schema::new(right.columns.iter().cloned()), &values))?;
        let records = right.find(&more.documents);
        let mut kept: Vec<u32> = (0..more.askers.len() as u32).collect();
        kept.retain(|&at| records[at as usize] == Some(wanted[more.askers[at as usize] as usize].1));
        kept.dedup_by_key(|at| more.askers[*at as usize]);
        let absent =
            format_args!("decisions of `{}` whose records are not in the index", self.verdicts.decisions.dataset);
        journal.tally(EntryLevel::Warning, absent, wanted.len() - kept.len());
        let askers = kept.iter().map(|&at| wanted[more.askers[at as usize] as usize].0).collect();
        found.extend(Found { askers, documents: more.documents.take(&kept) });
        Ok(())
    }

    pub fn rulings(&self, rows: &Batch, found: &Found) -> Vec<Ruling> {
        self.verdicts.rulings([rows, &found.documents], &found.pairs())
    }
}
