//! A job's tables as records.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Job, Scored};
use crate::error::Result;
use crate::link::candidates::Scope;
use crate::link::clean::Spelling;
use crate::link::encode::{Encoded, Records, Source};
use crate::link::model::Scorer;
use crate::link::resolve::constraints::Constraints;
use crate::link::rules::{Marks, Rules};
use crate::link::{LEFT, RIGHT, Rows, Spec, Subject};

/// Where rows that share a value are one thing, this share of its holders are taken for copies.
const COPIES_OF_A_VALUE: f64 = 0.999;

pub struct Tables {
    pub records: Records,
    pub left: Encoded,
    pub right: Encoded,
    pub scope: Scope,
    pub rule_keys: Vec<Vec<u64>>,
}

impl Job<'_> {
    /// The table of each source of the fields.
    pub(super) fn sources(&self) -> Vec<Rows> {
        match (self.left.sources(), self.right) {
            (several, None) if several.len() > 1 => several,
            _ => vec![self.left.clone(), self.right.unwrap_or(self.left).clone()],
        }
    }

    /// Identical rows become one record, unless rows are to be kept `apart`.
    pub(in crate::link) fn encode(&self, spec: &Spec, spellings: &[Vec<Spelling>], apart: bool) -> Result<Tables> {
        let mut records = Records::new(&spec.fields);
        let settled = &self.earlier.settled;
        let mut rule_keys = vec![Vec::new(); self.rules.exact.len() + self.rules.block.len()];
        let mut append = |rows: &Rows, sides: &[usize]| {
            let Marks { keys, tags } = self.rules.marks(rows, sides, settled)?;
            let tags = if apart { (0..rows.len() as u64).collect() } else { tags };
            let encoded = records.append(Source { rows, number: sides[0], spellings, tags: &tags })?;
            for (of_records, of_rows) in rule_keys.iter_mut().zip(keys) {
                of_records.extend(encoded.records.clone().map(|record| of_rows[encoded.first_row(record) as usize]));
            }
            self.journal.check().map(|()| encoded)
        };
        let right = self.right.map(|right| append(right, &[RIGHT])).transpose()?.unwrap_or_default();
        let left = append(self.left, if self.right.is_some() { &[LEFT] } else { &[LEFT, RIGHT] })?;
        let first_probe = left.record_of[..settled.len()].iter().max().map_or(left.records.start, |last| last + 1);
        let scope = Scope {
            probes: first_probe..left.records.end,
            targets: if self.right.is_some() { &right } else { &left }.records.clone(),
            is_one_table: self.right.is_none(),
        };
        Ok(Tables { records, left, right, scope, rule_keys })
    }

    pub(super) fn count(&self, tables: &mut Tables, spec: &Spec) {
        if tables.are_values(spec) {
            tables.records.dictionaries[spec.headline().unwrap_or(0)].copies = COPIES_OF_A_VALUE;
        }
        match &self.earlier.whole {
            Some(whole) => tables.records.count_as_in(&whole.counts.records),
            None => tables.count(spec),
        }
        self.earlier.counts.iter().for_each(|stored| tables.records.count_within(stored));
    }
}

impl Tables {
    fn are_values(&self, spec: &Spec) -> bool {
        spec.subject == Subject::Value && self.scope.is_one_table
    }

    /// Among these records alone.
    pub fn count(&mut self, spec: &Spec) {
        let repeats = if self.are_values(spec) { &self.left.repeats[..] } else { &[] };
        self.records.count(repeats);
    }

    pub fn targets(&self) -> &Encoded {
        if self.scope.is_one_table { &self.left } else { &self.right }
    }

    fn constraints(&self, rules: &Rules) -> Constraints {
        let targets = self.targets();
        let records = |rows: &[u32], table: &Encoded| -> BTreeSet<u32> {
            rows.iter().map(|&row| table.record_of[row as usize]).collect()
        };
        let mut decisions = Vec::new();
        for ruling in &rules.rulings {
            let rights = records(&ruling.right, targets);
            for a in records(&ruling.left, &self.left) {
                decisions.extend(rights.iter().map(|&b| (self.scope.orient((a, b)), ruling.same)));
            }
        }
        Constraints::new(&decisions)
    }

    /// With no pair yet.
    pub fn with(self, scorer: Arc<Scorer>, rules: &Rules) -> Scored {
        Scored {
            constraints: self.constraints(rules),
            records: self.records,
            left: self.left,
            right: self.right,
            scope: self.scope,
            rule_keys: self.rule_keys,
            scorer,
            candidates: Vec::new(),
            edges: Vec::new(),
            likely: Vec::new(),
            keys: Vec::new(),
            needs_words: false,
            doubts: Vec::new(),
        }
    }
}
