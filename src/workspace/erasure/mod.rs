//! Finds every copy of a person that matchbook keeps, and removes them.
//!
//! An erasure is recorded before anything is removed. So one that is cut short is completed later, and a restore
//! applies it to an older backup.

mod archives;
mod decisions;
mod documents;
mod person;
mod records;
mod results;
mod survey;
mod sweep;
mod tables;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use self::person::Person;
use self::sweep::Sweep;
use super::Workspace;
use super::storage::backup::open_archive;
use crate::error::{Error, ErrorKind, Result};
use crate::journal::Journal;
use crate::run;
use crate::state::erasures::{self, Backup};

/// One person is seldom in more rows of one table. A word such as a town's name is.
const USUAL_MOST_ROWS: usize = 50;
const EXAMPLES_SHOWN: usize = 10;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ErasureRequest {
    /// A record is the person's if it holds them all as whole words, whatever their case and accents.
    pub words: String,
    /// Refuses to erase if one place holds more rows than this: 50 by default.
    pub at_most: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CopyKind {
    Decisions,
    /// The rows, scored pairs and results of a match, past and present.
    Results,
    Entities,
    Index,
    Model,
    Checkpoint,
    Attachment,
    Report,
    /// The access log, and the errors of runs.
    Log,
    /// An earlier text of a YAML file.
    Replaced,
    /// An automatic one.
    Backup,
    /// A file or a table of the user's, which matchbook does not change.
    Own,
}

#[derive(Serialize, ToSchema)]
#[schema(as = PersonCopy)]
pub struct Copy {
    pub kind: CopyKind,
    pub place: String,
    /// Of rows, decisions, values or lines. For results, the rows of the version that has the most.
    pub count: usize,
    /// The first few that differ.
    pub examples: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Unsearched {
    pub place: String,
    pub reason: String,
}

#[derive(Default, Serialize, ToSchema)]
#[schema(as = ErasureFindings)]
pub struct Findings {
    /// What matchbook keeps. After an erasure, what it removed.
    pub kept: Vec<Copy>,
    /// The user's own files and tables that hold the person.
    pub own: Vec<Copy>,
    /// What could not be read.
    pub unsearched: Vec<Unsearched>,
    /// The backups that users have made, which may hold the person.
    pub backups: Vec<Backup>,
    /// The rows of the table that has the most, if they are more than `at_most` allows.
    pub too_many: Option<usize>,
}

impl Findings {
    /// Says whether `found` had anything.
    fn add(&mut self, kind: CopyKind, place: String, found: impl IntoIterator<Item = String>) -> bool {
        let found: Vec<String> = found.into_iter().collect();
        let count = found.len();
        self.add_counted(kind, place, count, found);
        count > 0
    }

    fn add_counted(&mut self, kind: CopyKind, place: String, count: usize, found: Vec<String>) {
        if count == 0 {
            return;
        }
        let copies = if kind == CopyKind::Own { &mut self.own } else { &mut self.kept };
        let at = copies.iter().position(|copy| copy.kind == kind && copy.place == place).unwrap_or(copies.len());
        if at == copies.len() {
            copies.push(Copy { kind, place, count: 0, examples: Vec::new() });
        }
        let copy = &mut copies[at];
        // Several datasets may read one file of the user's, and the versions of a match have the same rows.
        let is_repeated = [CopyKind::Own, CopyKind::Results].contains(&kind);
        copy.count = if is_repeated { copy.count.max(count) } else { copy.count + count };
        for example in found {
            if copy.examples.len() < EXAMPLES_SHOWN && !copy.examples.contains(&example) {
                copy.examples.push(example);
            }
        }
    }

    /// A log or a backup may hold one person any number of times.
    fn most_rows_in_one_table(&self) -> usize {
        let is_one_table = |copy: &&Copy| ![CopyKind::Log, CopyKind::Backup].contains(&copy.kind);
        self.own.iter().chain(&self.kept).filter(is_one_table).map(|copy| copy.count).max().unwrap_or(0)
    }
}

impl ErasureRequest {
    fn most_rows(&self) -> usize {
        self.at_most.unwrap_or(USUAL_MOST_ROWS)
    }
}

impl Workspace {
    /// Changes nothing.
    pub fn find_person(&self, request: &ErasureRequest, journal: &Journal) -> Result<Findings> {
        let (person, findings) = self.survey(Person::named(&request.words)?, journal)?;
        let _turn = (!self.automatic_backups().is_empty()).then(|| self.take_turn()).transpose()?;
        self.list_copies(person, findings, request)
    }

    /// Waits for the runs under way, which hold rows that they have yet to store.
    pub fn erase_person(&self, request: &ErasureRequest, journal: &Journal) -> Result<Findings> {
        let person = Person::named(&request.words)?;
        let _no_run = run::exclude_runs(&self.home, journal)?;
        let (person, findings) = self.survey(person, journal)?;
        let record = serde_json::json!(person).to_string();
        let _turn = self.take_turn()?;
        let findings = self.list_copies(person, findings, request)?;
        if let Some(rows) = findings.too_many {
            let message =
                format!("{rows} rows of one table hold these words, more than the limit of {}", request.most_rows());
            let hint = "nothing was erased; add words, or if they are all one person raise `--at-most`";
            return Err(Error::of(ErrorKind::TooLarge, message).hint(hint));
        }
        journal.check()?;
        self.state()?.record_erasure(&record)?;
        self.finish_recorded_erasures().map(|()| findings)
    }

    fn list_copies(&self, person: Person, mut findings: Findings, request: &ErasureRequest) -> Result<Findings> {
        Sweep { workspace: self, person: Arc::new(person), removes: false, findings: &mut findings }.all()?;
        let too_many = Some(findings.most_rows_in_one_table()).filter(|rows| *rows > request.most_rows());
        Ok(Findings { backups: self.user_backups()?, too_many, ..findings })
    }

    /// For a server: completes an erasure that a kill cut short, and forgets what another process has erased since
    /// the revision that it has `seen`.
    pub fn follow_erasures(&self, seen: &mut i64) -> Result<()> {
        let state = self.state()?;
        let revision = state.read(erasures::revision)?;
        if std::mem::replace(seen, revision) != revision {
            self.forget_rows_in_memory();
            if state.has_unfinished_erasure()? {
                let _no_run = run::exclude_runs(&self.home, &Journal::quiet())?;
                let _turn = self.take_turn()?;
                self.finish_recorded_erasures()?;
            }
        }
        Ok(())
    }

    fn finish_recorded_erasures(&self) -> Result<()> {
        let state = self.state()?;
        for erasure in state.erasures()?.into_iter().filter(|erasure| !erasure.is_finished) {
            let person = Arc::new(serde_json::from_str(&erasure.person).map_err(Error::new)?);
            self.remove_working_copies()?;
            let swept = Sweep { workspace: self, person, removes: true, findings: &mut Findings::default() }.all();
            swept.map_err(|error| error.context("an erasure is half done, and the next one completes it"))?;
            state.finish_erasure(&erasure.id)?;
            self.forget_rows_in_memory();
        }
        Ok(())
    }

    /// What a server holds for its screens. It reads them again when they are asked for.
    fn forget_rows_in_memory(&self) {
        self.reviews.release();
        self.matches.clear();
        self.registers.clear();
        self.scans.clear();
        self.ended_runs.release();
    }

    /// Those that were recorded, and any other at the top of the workspace.
    fn user_backups(&self) -> Result<Vec<Backup>> {
        let mut backups = self.existing_state()?.map_or(Ok(Vec::new()), |state| state.backups())?;
        for path in self.root.read_dir()?.flatten().map(|entry| entry.path()) {
            let is_known = backups.iter().any(|backup| path == std::path::Path::new(&backup.path));
            if !is_known && path.extension().is_some_and(|ending| ending == "zip") && open_archive(&path).is_ok() {
                backups.push(Backup { path: path.display().to_string(), made: None });
            }
        }
        Ok(backups)
    }
}
