//! Matching a few rows at a time, with a saved model: behind the match route, and on an index.

use std::sync::{Arc, Mutex};

use super::candidates::Pair;
use super::candidates::search::{Effort, Index, Scratch};
use super::dictionary::MISSING;
use super::encode::{Encoded, Records};
use super::job::{Job, Scored};
use super::model::Scorer;
use super::resolve::hits::Hit;
use super::resolve::{Settings, resolve};
use super::rules::Rules;
use super::{LEFT, Model, RIGHT, Rows};
use crate::error::Result;
use crate::journal::{Journal, lock};

/// How many rows are compared with a record. The fewer fields it has, the more rows fit it.
const FOR_A_WHOLE_RECORD: usize = 16;
const FEW_FIELDS: usize = 2;
const FOR_FEW_FIELDS: Effort = Effort { visits: 100_000, results: 1000 };

/// A model, and the counts of the values that it is used on.
pub struct Judge {
    pub scorer: Arc<Scorer>,
    counts: Records,
}

impl Judge {
    /// Relies on the frequencies that the model keeps.
    pub fn new(model: Model) -> Judge {
        let counts =
            Records::of_frequencies(&model.plain_fields(), model.fields.iter().map(|field| &field.frequencies));
        Judge { scorer: Arc::new(Scorer::new(Arc::new(model), 0)), counts }
    }

    pub fn model(&self) -> &Model {
        &self.scorer.model
    }

    /// Resolves pairs of a probe and a candidate as a `link` in memory would, but for each probe alone.
    pub fn judge(
        &self,
        [probes, candidates]: [&Rows; 2],
        pairs: &[Pair],
        rules: Rules,
        settings: Settings,
    ) -> Result<(Scored, Vec<Hit>)> {
        let earlier = Default::default();
        let job = Job {
            left: probes,
            right: Some(candidates),
            earlier: &earlier,
            settings,
            rules,
            journal: &Journal::quiet(),
        };
        let scored = job.score_pairs(&self.scorer, &self.counts, pairs, -1.0)?;
        let hits = resolve(&job, &scored)?.hits;
        Ok((scored, hits))
    }
}

/// A table that is ready to be searched.
pub struct Register {
    pub rows: Rows,
    pub judge: Judge,
    table: Encoded,
    index: Index,
    scratches: Mutex<Vec<Scratch>>,
}

impl Register {
    pub fn new(rows: Rows, model: Model) -> Result<Register> {
        let mut counts = Records::new(&model.plain_fields());
        let table = model.encode(&mut counts, &rows, RIGHT)?;
        counts.count(&[]);
        let index = Index::new(&counts, counts.all(), None);
        let scorer = Arc::new(Scorer::new(Arc::new(model), table.records.len()));
        Ok(Register { rows, judge: Judge { scorer, counts }, table, index, scratches: Mutex::default() })
    }

    /// For each row of `probes`, which has the model's left columns, the rows for which the evidence on balance speaks,
    /// the likeliest first.
    pub fn search(&self, probes: &Rows) -> Result<Vec<Vec<u32>>> {
        let Judge { scorer, counts: known } = &self.judge;
        let mut records = Records::new(&known.fields);
        let probes = scorer.model.encode(&mut records, probes, LEFT)?;
        records.count_within(known);
        let mut scratch = lock(&self.scratches).pop().unwrap_or_default();
        let search = |&probe: &u32| {
            let probe = records.get(probe);
            let fields = scorer.model.fields.iter().zip(probe.ids).filter(|(_, id)| **id != MISSING);
            let fitting_by_chance =
                fields.clone().map(|(field, _)| field.chance()).product::<f64>() * known.population as f64;
            let has_few_fields = fields.count() <= FEW_FIELDS || fitting_by_chance > 1.0;
            let effort =
                if has_few_fields { FOR_FEW_FIELDS } else { Effort::thorough(known.population, FOR_A_WHOLE_RECORD) };
            let resembling = |record: u32| {
                let outcomes = scorer.compare(probe, known.get(record));
                let evidence: f64 = scorer.weigh_all(&outcomes).iter().map(|field| f64::from(field.ratio)).product();
                (evidence > 1.0).then(|| (self.table.first_row(record), scorer.odds_of(&outcomes), evidence))
            };
            let mut rows: Vec<_> =
                self.index.search(known, probe, effort, &mut scratch).filter_map(resembling).collect();
            rows.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.2.total_cmp(&a.2)));
            rows.into_iter().map(|(row, ..)| row).collect()
        };
        let found = probes.record_of.iter().map(search).collect();
        lock(&self.scratches).push(scratch);
        Ok(found)
    }
}
