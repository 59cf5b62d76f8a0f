//! The result of one run, and all that it was made from.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::changes::ChangeCounts;
use crate::error::Result;
use crate::link::candidates::{Key, Pair};
use crate::link::checks::Doubt;
use crate::link::model::SavedRules;
use crate::link::propose::IdColumns;
use crate::link::resolve::{Matches, Resolution, Settings, Status};
use crate::link::{Field, Model, Rows};
use crate::step::link::names::RowNames;
use crate::step::link::options::{Options, UserRules, pair_schema};
use crate::step::link::rulings::{Answer, Sides};
use crate::step::link::tables::Tables;

/// A dataset that a recipe starts from, as a run found it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceState {
    pub location: String,
    /// Changes with its rows. None if its connector cannot tell.
    pub fingerprint: Option<String>,
    pub columns: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Version {
    pub run: String,
    pub at: i64,
    pub recipe: String,
    /// Whether a command on files made it, and so no recipe declares it.
    pub is_of_command: bool,
    /// Since the version before it.
    pub changes: ChangeCounts,
    /// A digest of the steps up to this one, but for what needs no run to change.
    pub definition: String,
    pub sources: Vec<SourceState>,
    /// The left table, and the right one unless it is the same.
    pub tables: Vec<Vec<StoredSource>>,
    pub links: String,
    /// None if there was nothing to compare.
    pub model: Option<Model>,
    pub fields: Vec<Field>,
    pub keys: Vec<Key>,
    pub doubts: Vec<Doubt>,
    pub rules: SavedRules,
    pub matches: Matches,
    pub distinct_sources: Vec<usize>,
    pub ids: IdColumns,
    /// Those that the step named.
    pub declared_ids: IdColumns,
    pub prefix: String,
    pub review_sample: usize,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredSource {
    /// None if the table has one source.
    pub name: Option<String>,
    pub columns: Vec<String>,
    pub parts: Vec<Part>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Part {
    pub file: String,
    pub rows: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Links {
    /// The pairs of rows that were worth keeping, whatever the vetoes and decisions.
    pub likely: Vec<Pair>,
    /// In each table, the rows that repeat an earlier one, and so have no pair of their own.
    pub repeated: [Vec<u32>; 2],
    pub answers: Vec<Answer>,
    pub result: Vec<Entry>,
}

/// A row with an accepted hit, or with the first row of a cluster that it shares.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub row: u32,
    /// `NO_ROW` once it has been erased.
    pub hit: u32,
    pub probability: f32,
    pub is_sure: bool,
}

impl Entry {
    pub fn status(&self) -> Status {
        if self.is_sure { Status::Sure } else { Status::Doubtful }
    }
}

/// By row.
pub fn entries(resolution: &Resolution, settings: &Settings) -> Vec<Entry> {
    let mut entries = Vec::new();
    for hits in resolution.hits.chunk_by(|a, b| a.left == b.left) {
        let of_row = crate::link::resolve::hits::status(hits, settings);
        for hit in hits.iter().filter(|hit| hit.accepted) {
            let status = if settings.matches == Matches::Many { hit.status(settings) } else { of_row };
            let is_sure = status == Status::Sure;
            entries.push(Entry { row: hit.left, hit: hit.right, probability: hit.probability, is_sure });
        }
    }
    let Some(groups) = &resolution.groups else { return entries };
    let mut has_others = vec![false; groups.first_of.len()];
    (0..).zip(&groups.first_of).for_each(|(row, &first)| has_others[first as usize] |= first != row);
    for (row, &first) in (0..).zip(&groups.first_of).filter(|(_, first)| has_others[**first as usize]) {
        let is_sure = groups.status(row as usize, settings) == Status::Sure;
        entries.push(Entry { row, hit: first, probability: groups.probability[row as usize], is_sure });
    }
    entries
}

impl Version {
    pub fn is_of_one_table(&self) -> bool {
        self.tables.len() == 1
    }

    pub fn parts(&self, table: usize) -> impl Iterator<Item = &Part> {
        self.tables[table].iter().flat_map(|source| &source.parts)
    }

    pub fn all_parts(&self) -> impl Iterator<Item = &Part> {
        (0..self.tables.len()).flat_map(|table| self.parts(table))
    }

    /// The names of its rows' files and of its links'.
    pub(super) fn files(&self) -> impl Iterator<Item = &str> {
        self.all_parts().map(|part| part.file.as_str()).chain([self.links.as_str()])
    }

    /// Whether two versions matched the same rows.
    pub fn has_rows_of(&self, other: &Version) -> bool {
        self.tables == other.tables
    }

    /// The thresholds of its run.
    pub fn settings(&self) -> Settings {
        let usual = Settings { matches: self.matches, ..Settings::default() };
        self.rules.thresholds.map_or(usual, |[threshold, sure, doubtful]| Settings {
            threshold,
            sure,
            doubtful,
            ..usual
        })
    }
}

/// A version with its files read.
pub struct Loaded {
    pub version: Version,
    pub tables: Tables,
    pub names: [RowNames; 2],
    pub sides: Sides,
    pub links: Links,
}

impl Loaded {
    pub(super) fn new(version: Version, tables: Vec<Rows>, links: Links) -> Loaded {
        let mut tables = tables.into_iter().map(Arc::new);
        let left = tables.next().unwrap_or_default();
        let right = tables.next().unwrap_or_else(|| left.clone());
        let IdColumns { left: left_id, right: right_id } = version.ids.clone();
        let names = [RowNames { rows: left.clone(), id: left_id }, RowNames { rows: right.clone(), id: right_id }];
        let sides = Sides::new(&names, &version.fields, &version.declared_ids);
        Loaded { version, tables: Tables { left, right }, names, sides, links }
    }

    /// Those of its step that bear on the result, with other thresholds.
    pub(in crate::step::link) fn options(&self, settings: Settings) -> Result<Options> {
        let Version { rules, distinct_sources, prefix, review_sample, .. } = &self.version;
        let rules = UserRules::of_saved(rules, &pair_schema(self.tables.left.schema(), self.tables.right.schema()))?;
        Ok(Options {
            rules: UserRules { settings, distinct_sources: distinct_sources.clone(), ..rules },
            prefix: prefix.clone(),
            review_sample: *review_sample,
            ..Options::default()
        })
    }
}
