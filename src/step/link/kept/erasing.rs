//! Takes rows out of every version of a match, with their pairs and results.

use foldhash::HashMap;
use rayon::prelude::*;

use super::folder::Folder;
use super::version::{Entry, Links, Part, Version};
use crate::error::Result;
use crate::link::Rows;
use crate::link::rules::Ruling;
use crate::state::Home;
use crate::step::link::results::NO_ROW;
use crate::step::link::rulings::Answer;
use crate::table::Batch;

/// A batch with all its rows, some of whose cells may have been replaced.
pub struct Cleared {
    pub batch: Batch,
    /// For each row, whether it goes.
    pub is_erased: Vec<bool>,
}

/// Gives `None` for a batch that stays as it is.
type Clear<'a> = &'a (dyn Fn(&Batch) -> Option<Cleared> + Sync);

impl Folder {
    /// Each version is replaced in one step, and a second call completes one that was cut short.
    pub fn erase(&self, home: &Home, clear: Clear) -> Result<()> {
        let _lock = self.lock(home)?;
        let mut eraser = Eraser { folder: self, clear, parts: HashMap::default() };
        self.versions()?.iter().try_for_each(|version| eraser.erase_from(version))?;
        self.tidy()
    }
}

struct Eraser<'a> {
    folder: &'a Folder,
    clear: Clear<'a>,
    /// What replaces each part, and which of its rows are erased.
    parts: HashMap<Part, (Part, Vec<bool>)>,
}

impl Eraser<'_> {
    fn replacement(&self, part: &Part) -> Result<(Part, Vec<bool>)> {
        let rows = Rows::read(self.folder.read_part(part)?)?;
        let cleared: Vec<Option<Cleared>> = rows.batches().par_iter().map(self.clear).collect();
        if cleared.iter().all(Option::is_none) {
            return Ok((part.clone(), vec![false; rows.len()]));
        }
        let mut kept = Vec::new();
        let mut erased = Vec::new();
        for (batch, cleared) in rows.batches().iter().zip(cleared) {
            let untouched = || Cleared { batch: batch.clone(), is_erased: vec![false; batch.len()] };
            let Cleared { batch, is_erased } = cleared.unwrap_or_else(untouched);
            kept.push(batch.filter(|row| !is_erased[row]));
            erased.extend(is_erased);
        }
        Ok((self.folder.save_part(rows.schema(), &kept)?, erased))
    }

    fn erase_from(&mut self, earlier: &Version) -> Result<()> {
        let mut version = earlier.clone();
        let mut numbers: Vec<Vec<Option<u32>>> = Vec::new();
        for table in &mut version.tables {
            let mut next = 0..;
            let mut of_table = Vec::new();
            for part in table.iter_mut().flat_map(|source| &mut source.parts) {
                if !self.parts.contains_key(part) {
                    self.parts.insert(part.clone(), self.replacement(part)?);
                }
                let (replacement, erased) = &self.parts[part];
                of_table.extend(erased.iter().map(|&erased| if erased { None } else { next.next() }));
                part.clone_from(replacement);
            }
            numbers.push(of_table);
        }
        if version.has_rows_of(earlier) {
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
    let right = |row: u32| *numbers[numbers.len() - 1].get(row as usize)?;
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
            // A row whose hit is erased keeps its entry, so that the next run says that its match is gone.
            None => right(entry.hit).or(Some(NO_ROW)),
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
