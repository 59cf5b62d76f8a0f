//! A dataset's pairs in memory, in order of id and of score.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;
use utoipa::ToSchema;

use super::EVIDENCE;
use super::comparison::{Comparison, Evidence, fold_value};
use super::search::Searches;
use super::settings::{Settings, validation_of};
use crate::config::Config;
use crate::connector::decided::{self, CLUSTER};
use crate::connector::{Dataset, Read};
use crate::error::{Error, ErrorKind, Result};
use crate::state::decisions::{HIT, Key, Ledger, Outcome, PairHasher, PairId, Vote};
use crate::state::memory::Share;
use crate::table::{Batch, Cell, Column, Schema, Stream};

/// Pairs looked at to work out the screen's columns.
const SAMPLE: usize = 300;
const GROUP: usize = 32;

/// One pair, and where its row is.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub id: PairId,
    /// Not a number if the row has no score.
    pub score: f64,
    pub batch: u32,
    pub row: u32,
}

pub(super) struct Pairs {
    pub settings: Settings,
    pub schema: Schema,
    pub batches: Vec<Batch>,
    /// Each pair once, by id, which is also an order at random that reruns keep.
    pub by_id: Vec<Pair>,
    /// The same, best score first and those without a score last.
    pub by_score: Vec<Pair>,
    /// The further rows of each pair that is on several.
    pub copies: HashMap<PairId, Vec<Pair>>,
    /// Rows with nothing on one side, which need no review.
    pub unpaired: usize,
    pub searches: Searches,
    /// For the pairs of a match that are not known by the settings' key, the columns and values that they are known by.
    pub other_keys: HashMap<PairId, BTreeMap<String, String>>,
    /// What [`Pairs::find`] said of each decided pair: statistics would otherwise search for them all, each time.
    pub decided_scores: Mutex<HashMap<PairId, Option<f64>>>,
    _share: Arc<Share>,
}

/// A pair as the screen shows it.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ReviewPair {
    pub id: String,
    /// What a decision on this pair must send back.
    pub key: BTreeMap<String, String>,
    #[schema(value_type = BTreeMap<String, serde_json::Value>)]
    pub record: serde_json::Map<String, serde_json::Value>,
    pub score: Option<f64>,
    /// One for each of the screen's columns; null for those that are not a pair.
    pub comparisons: Vec<Option<Comparison>>,
    pub evidence: Vec<Evidence>,
    pub outcome: Option<Outcome>,
    pub votes: Vec<Vote>,
    /// How many rows of the dataset are this pair.
    pub rows: usize,
}

impl Pairs {
    pub fn load(
        config: &Config,
        dataset: &Dataset,
        stored_key: impl Fn(&Schema) -> Result<Option<Key>>,
        share: Arc<Share>,
    ) -> Result<Pairs> {
        let (validation, table) = (validation_of(dataset)?, decided::stored(dataset));
        if table.schema(&Read::default())?.is_none() {
            let error = Error::of(ErrorKind::NotFound, format!("`{}` has not been written yet", dataset.name));
            return Err(error.hint("run the recipe that writes it"));
        }
        let rows = table.read(&Read::default())?;
        let of_members = decided::holds_members(rows.schema());
        let (mut schema, mut batches) = read_whole(share.meter(rows, if of_members { 4 } else { 2 }))?;
        if of_members {
            (schema, batches) = read_whole(Stream::from_table(pair_members(&Batch::concat(&schema, &batches))?))?;
        }
        let mut settings = Settings::fit(config, validation, &schema, &sample(&schema, &batches), of_members)?;
        if let Some(stored) = stored_key(&schema)? {
            settings.key = stored;
        }
        if settings.key.columns.is_empty() && !batches.is_empty() {
            let error = Error::new(format!("no column of `{}` tells one pair from another", dataset.name));
            return Err(error.hint("list the columns to show under `columns`, or set `key`").at(&validation.span));
        }
        let pairs = pairs_of(&batches, &settings);
        Ok(Pairs::new(settings, schema, batches, pairs, share))
    }

    pub fn new(
        settings: Settings,
        schema: Schema,
        batches: Vec<Batch>,
        mut by_id: Vec<Pair>,
        share: Arc<Share>,
    ) -> Pairs {
        let unpaired = batches.iter().map(Batch::len).sum::<usize>() - by_id.len();
        by_id.par_sort_unstable_by_key(|pair| (pair.id, pair.batch, pair.row));
        let mut copies = HashMap::<PairId, Vec<Pair>>::default();
        by_id.dedup_by(|later, first| {
            let repeated = later.id == first.id;
            if repeated {
                copies.entry(first.id).or_default().push(*later);
            }
            repeated
        });
        let mut by_score = by_id.clone();
        let rank = |pair: &Pair| if pair.score.is_nan() { f64::NEG_INFINITY } else { pair.score };
        by_score.par_sort_unstable_by(|a, b| rank(b).total_cmp(&rank(a)).then_with(|| a.id.cmp(&b.id)));
        Pairs {
            settings,
            schema,
            batches,
            by_id,
            by_score,
            copies,
            unpaired,
            searches: Searches::default(),
            decided_scores: Mutex::default(),
            other_keys: HashMap::default(),
            _share: share,
        }
    }

    pub fn find(&self, id: PairId) -> Option<&Pair> {
        self.by_id.binary_search_by_key(&id, |pair| pair.id).ok().map(|at| &self.by_id[at])
    }

    /// Every row that is this pair.
    pub fn rows(&self, id: PairId) -> impl Iterator<Item = &Pair> {
        self.find(id).into_iter().chain(self.copies.get(&id).into_iter().flatten())
    }

    pub fn place(&self, pair: &Pair) -> (&Batch, usize) {
        (&self.batches[pair.batch as usize], pair.row as usize)
    }

    pub fn text(&self, pair: &Pair, column: &str) -> Cow<'_, str> {
        let (batch, row) = self.place(pair);
        batch.get(column).map(|column| column.text(row)).unwrap_or_default()
    }

    /// The values of these columns as they are compared.
    pub fn side(&self, pair: &Pair, columns: &[String]) -> String {
        let ((batch, row), mut text) = (self.place(pair), String::new());
        Fields::of(batch, columns).write_compared(row, &mut text);
        text
    }

    pub fn key_at(&self, batch: &Batch, row: usize) -> BTreeMap<String, String> {
        let text = |name: &str| batch.get(name).map(|column| column.text(row).into_owned()).unwrap_or_default();
        self.settings.key.columns.iter().map(|name| (name.clone(), text(name))).collect()
    }

    pub fn show(&self, pair: &Pair, ledger: &Ledger) -> ReviewPair {
        let (batch, row) = self.place(pair);
        let side = |names: &[String]| self.side(pair, names);
        let columns = self.settings.columns.iter();
        let mut record = batch.record(row);
        record.shift_remove(EVIDENCE);
        let standing = ledger.get(pair.id);
        ReviewPair {
            id: pair.id.to_string(),
            key: self.other_keys.get(&pair.id).cloned().unwrap_or_else(|| self.key_at(batch, row)),
            record,
            score: Some(pair.score).filter(|score| !score.is_nan()),
            comparisons: columns
                .map(|c| c.is_pair().then(|| Comparison::of(&side(&c.left), &side(&c.right))))
                .collect(),
            evidence: batch.get(EVIDENCE).map(|column| Evidence::read(column.cell(row))).unwrap_or_default(),
            outcome: ledger.outcome(pair.id),
            votes: standing.into_iter().flat_map(|standing| standing.votes().cloned()).collect(),
            rows: self.rows(pair.id).count(),
        }
    }
}

/// Some columns of a batch, found once for all its rows.
pub(super) struct Fields<'a>(Vec<&'a Column>);

impl<'a> Fields<'a> {
    pub fn of<'n>(batch: &'a Batch, names: impl IntoIterator<Item = &'n String>) -> Self {
        Fields(names.into_iter().filter_map(|name| batch.get(name)).collect())
    }

    pub fn texts(&self, row: usize) -> impl Iterator<Item = Cow<'a, str>> {
        self.0.iter().map(move |column| column.text(row))
    }

    pub fn write_compared(&self, row: usize, out: &mut String) {
        out.clear();
        self.texts(row).for_each(|text| fold_value(&text, out));
    }

    /// There are some, and none has a value.
    pub fn are_blank(&self, row: usize) -> bool {
        !self.0.is_empty() && self.0.iter().all(|column| column.cell(row).is_blank())
    }
}

pub(super) fn read_whole(rows: Stream) -> Result<(Schema, Vec<Batch>)> {
    let (mut schema, mut batches) = (rows.schema().clone().with_open(false), Vec::new());
    for batch in rows.batches() {
        let batch = batch?;
        batch.names().for_each(|name| schema.add(name.clone()));
        batches.extend((!batch.is_empty()).then_some(batch));
    }
    Ok((schema, batches))
}

/// The first rows that have a right side.
pub(super) fn sample(schema: &Schema, batches: &[Batch]) -> Batch {
    let hits: Vec<String> = schema.names().filter(|name| name.starts_with(HIT)).map(ToString::to_string).collect();
    let (mut parts, mut wanted) = (Vec::new(), SAMPLE);
    for batch in batches {
        let hits = Fields::of(batch, &hits);
        let rows: Vec<u32> =
            (0..batch.len() as u32).filter(|&row| !hits.are_blank(row as usize)).take(wanted).collect();
        wanted -= rows.len();
        parts.push(batch.take(&rows));
    }
    Batch::concat(schema, &parts)
}

/// Pairs each member of a cluster with the cluster's first row.
fn pair_members(members: &Batch) -> Result<Batch> {
    let (mut firsts, mut later, mut first) = (HashMap::<Cell, u32>::default(), Vec::new(), Vec::new());
    for (row, cluster) in (0..).zip(members.column(CLUSTER)?.cells()).filter(|(_, cluster)| !cluster.is_blank()) {
        let known = *firsts.entry(cluster).or_insert(row);
        if known != row {
            later.push(row);
            first.push(known);
        }
    }
    let own = members
        .columns()
        .filter(|(name, _)| !["match_", "candidate_", "cluster_"].iter().any(|start| name.starts_with(start)));
    Ok(members
        .take(&later)
        .with_columns(own.map(|(name, column)| (format!("{HIT}{name}").into(), column.take(&first)))))
}

/// One for each row that has a right side.
pub(super) fn pairs_of(batches: &[Batch], settings: &Settings) -> Vec<Pair> {
    let compared = || settings.columns.iter().filter(|column| column.is_pair());
    let mut pairs = Vec::with_capacity(batches.iter().map(Batch::len).sum());
    // A few batches at a time, since fresh memory costs more than the hashing.
    for (group, batches) in batches.chunks(GROUP).enumerate() {
        pairs.par_extend(batches.par_iter().enumerate().flat_map_iter(|(at, batch)| {
            let right = Fields::of(batch, compared().flat_map(|column| &column.right));
            let scores = settings.scores.as_ref().and_then(|scores| batch.get(&scores.column));
            let ids = PairHasher::new(&settings.key).of_rows(batch).into_iter().enumerate();
            ids.filter(move |(row, _)| !right.are_blank(*row)).map(move |(row, id)| {
                let score = scores.and_then(|scores| number(scores.cell(row))).filter(|score| score.is_finite());
                Pair { id, score: score.unwrap_or(f64::NAN), batch: (group * GROUP + at) as u32, row: row as u32 }
            })
        }));
    }
    pairs
}

/// A spreadsheet may have saved a score with a decimal comma. None has a thousands separator.
fn number(cell: Cell) -> Option<f64> {
    match cell {
        Cell::Null => None,
        Cell::Text(text) => text.parse().or_else(|_| text.trim().replace(',', ".").parse()).ok(),
        Cell::Other(value) => value.as_f64(),
    }
}
