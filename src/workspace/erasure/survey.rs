//! Reads every table twice: to find the person's records, and then to see which of their values are nobody else's.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::decisions::side_digest;
use super::person::{Digest, Person};
use super::records::{Rows, SIDES, cells, record, shown};
use super::results::distinct_parts;
use super::tables::UserTable;
use super::{CopyKind, Findings, Unsearched};
use crate::error::Result;
use crate::journal::{Journal, lock};
use crate::state::decisions::{self, Key};
use crate::step::link::kept::Folder;
use crate::table::{Batch, Stream};
use crate::workspace::Workspace;

/// Called on each row, from any thread.
type Visit<'a> = &'a (dyn Fn(&Batch, usize) + Sync);

fn each_row(batch: &Batch, visit: Visit) {
    (0..batch.len()).into_par_iter().for_each(|row| visit(batch, row));
}

impl Workspace {
    /// Completes what is known of the person, and lists the user's own tables that hold them.
    pub(super) fn survey(&self, mut person: Person, journal: &Journal) -> Result<(Person, Findings)> {
        let mut findings = Findings::default();
        let catalog = self.catalog()?;
        if let Some(mistake) = catalog.config.first_mistake() {
            return Err(mistake.hint("put it right first: it may declare tables that hold the person"));
        }
        let values = Mutex::new(BTreeSet::<Digest>::new());
        let note_values = |batch: &Batch, row: usize| {
            let sides: Vec<_> = SIDES.into_iter().filter(|side| person.is_named_by(cells(batch, row, *side))).collect();
            for side in &sides {
                lock(&values).extend(cells(batch, row, *side).filter_map(|cell| person.digest_of_cell(&cell)));
            }
            sides
        };
        let mut decided_sides = BTreeSet::new();
        let mut readable = Vec::new();
        for (place, table) in self.user_tables(&catalog) {
            journal.check()?;
            let keys = self.decided_keys(table.as_ref().ok())?;
            let files = table.as_ref().map(UserTable::file_places).unwrap_or_default();
            let mut found: BTreeMap<&String, Vec<String>> = BTreeMap::new();
            let mut visit = |batch: &Batch| {
                let sides: Vec<_> = (0..batch.len()).into_par_iter().map(|row| note_values(batch, row)).collect();
                for (row, sides) in sides.iter().enumerate() {
                    let Some(first) = sides.first() else { continue };
                    let file = files.get(batch.source(row)).unwrap_or(&place);
                    found.entry(file).or_default().push(shown(cells(batch, row, *first)));
                    for ((dataset, key), side) in keys.iter().flat_map(|key| sides.iter().map(move |side| (key, *side)))
                    {
                        let cell =
                            |column: &str| record(batch, row, side).find(|(name, _)| ***name == *column).map(|it| it.1);
                        decided_sides.extend(side_digest(&person, dataset, key, side, cell));
                    }
                }
            };
            match table.and_then(|table| table.scan(self, &mut visit).map(|()| table)) {
                Ok(table) => readable.push(table),
                Err(error) => findings.unsearched.push(Unsearched { place: place.clone(), reason: error.message() }),
            }
            for (file, rows) in found {
                findings.add(CopyKind::Own, file.clone(), rows);
            }
        }
        self.scan_kept(&|batch, row| drop(note_values(batch, row)), journal)?;

        let values = lock(&values).clone();
        let shared_values = Mutex::new(BTreeSet::new());
        let shared_words = AtomicU32::new(0);
        let note_shared = |batch: &Batch, row: usize| {
            for side in SIDES {
                let words = person.words_in(cells(batch, row, side));
                if !person.are_all(words) {
                    shared_words.fetch_or(words, Relaxed);
                    let digests = cells(batch, row, side).filter_map(|cell| person.digest_of_cell(&cell));
                    digests
                        .filter(|digest| values.contains(digest))
                        .for_each(|digest| _ = lock(&shared_values).insert(digest));
                }
            }
        };
        for table in &readable {
            journal.check()?;
            table.scan(self, &mut |batch| each_row(batch, &note_shared))?;
        }
        self.scan_kept(&note_shared, journal)?;
        let mut shared = lock(&shared_values).clone();
        let is_shared = |at: &usize| shared_words.load(Relaxed) >> at & 1 == 1;
        shared.extend((0..person.words().len()).filter(is_shared).map(|at| person.words()[at]));
        person.own = values.iter().chain(person.words()).filter(|digest| !shared.contains(digest)).copied().collect();
        person.decided_sides = decided_sides;
        Ok((person, findings))
    }

    /// The keys under which a reviewed dataset has decisions, each after the name that they are stored under.
    fn decided_keys(&self, table: Option<&UserTable>) -> Result<Vec<(String, Key)>> {
        let (Some(UserTable::Dataset(dataset)), Some(state)) = (table, self.existing_state()?) else {
            return Ok(Vec::new());
        };
        let keys = state.read(|db| decisions::keys(db, &dataset.key))?;
        Ok(keys.into_iter().map(|key| (dataset.key.clone(), key)).collect())
    }

    /// A table that cannot be read is reported when its turn comes to be erased.
    fn scan_kept(&self, visit: Visit, journal: &Journal) -> Result<()> {
        let scan = |rows: Result<Stream>| {
            let batches = rows.into_iter().flat_map(|rows| rows.batches());
            batches.map_while(Result::ok).for_each(|batch| each_row(&batch, visit));
            journal.check()
        };
        for table in self.kept_tables().iter().filter(|table| table.rows() == Rows::Records) {
            scan(table.read(self))?;
        }
        for folder in Folder::all(&self.home) {
            let versions = folder.versions().unwrap_or_default();
            distinct_parts(&versions).into_iter().try_for_each(|part| scan(folder.read_part(part)))?;
        }
        Ok(())
    }
}
