//! Forgetting: old versions, and the rows of a person.

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::folder::Folder;
use super::version::{Entry, Links, Part, Version};
use crate::error::Result;
use crate::link::Rows;
use crate::link::rules::Ruling;
use crate::state::Home;
use crate::step::link::rulings::Answer;
use crate::table::Batch;

/// Removes the versions of every match that are older than `before`, in milliseconds since 1970, and counts them.
/// The latest of each stays: it is the result, and what the next run's changes are told from.
pub fn drop_versions_before(home: &Home, before: i64) -> Result<usize> {
    let mut dropped = 0;
    for folder in Folder::all(home) {
        let _lock = folder.lock(home)?;
        for run in folder.runs().iter().skip(1) {
            if folder.version(run)?.at < before {
                folder.remove(run)?;
                dropped += 1;
            }
        }
        folder.tidy()?;
    }
    Ok(dropped)
}

#[derive(Debug, Serialize)]
pub struct ErasedRows {
    pub recipe: String,
    /// A row counts once for each spelling of its file that is kept.
    pub rows: usize,
}

/// Says whether a row of a batch is to be erased.
type IsErased<'a> = &'a (dyn Fn(&Batch, usize) -> bool + Sync);

/// Removes from every version of every match the rows that `is_erased` accepts, with their pairs and results.
/// A `dry_run` only counts them.
pub fn erase_rows(home: &Home, is_erased: IsErased, dry_run: bool) -> Result<Vec<ErasedRows>> {
    let mut found = Vec::new();
    for folder in Folder::all(home) {
        let _lock = folder.lock(home)?;
        let mut eraser = Eraser { folder: &folder, is_erased, dry_run, parts: HashMap::default() };
        let versions: Vec<Version> = folder.runs().iter().map(|run| folder.version(run)).collect::<Result<_>>()?;
        let recipe = versions.first().map(|version| version.recipe.clone()).unwrap_or_default();
        versions.into_iter().try_for_each(|version| eraser.erase_from(version))?;
        let rows = eraser.parts.values().flat_map(|(_, erased)| erased).filter(|erased| **erased).count();
        found.extend((rows > 0).then_some(ErasedRows { recipe, rows }));
        folder.tidy()?;
    }
    Ok(found)
}

struct Eraser<'a> {
    folder: &'a Folder,
    is_erased: IsErased<'a>,
    dry_run: bool,
    /// What replaces each part, and which of its rows are erased.
    parts: HashMap<Part, (Part, Vec<bool>)>,
}

impl Eraser<'_> {
    fn cleared(&mut self, part: &Part) -> Result<&(Part, Vec<bool>)> {
        if !self.parts.contains_key(part) {
            let rows = Rows::read(self.folder.read_part(part)?)?;
            let of_batch = |batch: &Batch| (0..batch.len()).map(|row| (self.is_erased)(batch, row)).collect::<Vec<_>>();
            let erased: Vec<bool> = rows.batches().par_iter().flat_map_iter(of_batch).collect();
            let mut replacement = part.clone();
            if erased.contains(&true) && !self.dry_run {
                let kept = rows.numbered().map(|(first, batch)| batch.clone().filter(|row| !erased[first + row]));
                replacement = self.folder.save_part(rows.schema(), &kept.collect::<Vec<_>>())?;
            }
            self.parts.insert(part.clone(), (replacement, erased));
        }
        Ok(&self.parts[part])
    }

    fn erase_from(&mut self, mut version: Version) -> Result<()> {
        let mut numbers: Vec<Vec<Option<u32>>> = Vec::new();
        for table in &mut version.tables {
            let mut next = 0..;
            let mut of_table = Vec::new();
            for part in table.iter_mut().flat_map(|source| &mut source.parts) {
                let (replacement, erased) = self.cleared(part)?;
                of_table.extend(erased.iter().map(|&erased| if erased { None } else { next.next() }));
                part.clone_from(replacement);
            }
            numbers.push(of_table);
        }
        if self.dry_run || !numbers.iter().flatten().any(Option::is_none) {
            return Ok(());
        }
        let links = renumbered(self.folder.read_links(&version)?, &numbers);
        version.links = self.folder.save_links(&links)?;
        self.folder.save(&version)
    }
}

/// `numbers` has, for each row of one table or two, its new number if it stays.
fn renumbered(links: Links, numbers: &[Vec<Option<u32>>]) -> Links {
    let left = |row: u32| numbers[0][row as usize];
    let right = |row: u32| numbers[numbers.len() - 1][row as usize];
    let answer = |Answer { ruling, given }: Answer| {
        let left: Vec<u32> = ruling.left.into_iter().filter_map(left).collect();
        let right: Vec<u32> = ruling.right.into_iter().filter_map(right).collect();
        (!left.is_empty() && !right.is_empty()).then_some(Answer { ruling: Ruling { left, right, ..ruling }, given })
    };
    // A cluster whose first row is erased is known by its next, and one that is left with a single row is no more.
    let mut clusters: HashMap<u32, Vec<u32>> = HashMap::default();
    for entry in links.result.iter().filter(|_| numbers.len() == 1) {
        clusters.entry(entry.hit).or_default().extend(left(entry.row));
    }
    let entry = |entry: Entry| {
        let hit = match clusters.get(&entry.hit) {
            Some(rows) => rows.first().copied().filter(|_| rows.len() > 1),
            None => right(entry.hit),
        };
        Some(Entry { row: left(entry.row)?, hit: hit?, ..entry })
    };
    let [repeated_left, repeated_right] = links.repeated;
    Links {
        likely: links.likely.into_iter().filter_map(|(a, b)| left(a).zip(right(b))).collect(),
        repeated: [
            repeated_left.into_iter().filter_map(left).collect(),
            repeated_right.into_iter().filter_map(right).collect(),
        ],
        answers: links.answers.into_iter().filter_map(answer).collect(),
        result: links.result.into_iter().filter_map(entry).collect(),
    }
}
