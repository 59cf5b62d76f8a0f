//! Scoring that starts from the pairs of an earlier job, with its model.

use super::{Job, Scored};
use crate::error::Result;
use crate::journal::Journal;
use crate::link::candidates::blocking::by_keys;
use crate::link::candidates::{Candidates, Key, Pair, Sample, Scope};
use crate::link::encode::Encoded;

#[derive(Default)]
pub struct Resumed {
    /// Of rows.
    pub pairs: Vec<Pair>,
    /// The rows of each of two tables that have not been compared yet.
    pub fresh: [Vec<u32>; 2],
}

fn distinct_records(scored: &Scored, rows: &[Pair]) -> Vec<Pair> {
    rows.iter().map(|&rows| scored.records_of(rows)).filter(|(a, b)| a != b).collect()
}

impl Resumed {
    pub(super) fn candidates(&self, scored: &Scored, keys: &[Key], journal: &Journal) -> Result<Candidates> {
        let Scored { records, scope, .. } = scored;
        let fresh_records = |table: &Encoded, rows: &[u32]| -> Vec<u32> {
            let firsts = rows.iter().filter(|&&row| table.first_row(table.record_of[row as usize]) == row);
            firsts.map(|&row| table.record_of[row as usize]).collect()
        };
        let probes = fresh_records(&scored.left, &self.fresh[0]);
        let targets = fresh_records(&scored.right, &self.fresh[1]);
        let mut found = vec![distinct_records(scored, &self.pairs)];
        if !keys.is_empty() && probes.len() + targets.len() > 0 {
            let mut is_fresh = vec![false; records.all().len()];
            probes.iter().chain(&targets).for_each(|&record| is_fresh[record as usize] = true);
            for mut pairs in by_keys(records, scope, keys, journal)? {
                pairs.retain(|&(a, b)| is_fresh[a as usize] || is_fresh[b as usize]);
                found.push(pairs);
            }
        }
        let searches = keys.is_empty() || scope.is_small();
        if searches && !probes.is_empty() {
            found.push(Sample::of(records, scope, probes, scope.effort()).pairs);
        }
        if searches && !targets.is_empty() {
            let reversed = Scope { probes: scope.targets.clone(), targets: scope.probes.clone(), is_one_table: false };
            let pairs = Sample::of(records, &reversed, targets, reversed.effort()).pairs;
            found.push(pairs.into_iter().map(|(target, probe)| (probe, target)).collect());
        }
        Ok(Candidates { pairs: scope.merge(found), keys: keys.to_vec() })
    }
}

impl Job<'_> {
    /// Scores some pairs of rows, in tables that are cut from those of `whole`, as they were scored there.
    pub fn score_part(&self, whole: &Scored, rows: &[Pair]) -> Result<Scored> {
        let mut tables = self.encode(&whole.model().spec(), &whole.model().spellings(), false)?;
        tables.records.count_as_in(&whole.records);
        let mut scored = tables.with(whole.scorer.clone(), &self.rules);
        scored.candidates = scored.scope.merge(vec![distinct_records(&scored, rows)]);
        scored.edges = self.weigh_candidates(&scored)?;
        self.apply_rules(scored)
    }
}
