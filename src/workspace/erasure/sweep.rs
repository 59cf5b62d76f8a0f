//! Goes through all that matchbook keeps, and lists the person's copies or removes them.
//!
//! Each file is replaced in one step, and a second sweep finds only what the first did not reach.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value as Json;

use super::documents::{changed_lines, erase_in_model, erase_in_report};
use super::person::{ERASED, Person};
use super::records::shown;
use super::tables::{KeptTable, read_text};
use super::{CopyKind, Findings, Unsearched, decisions};
use crate::connector::folder::{self, AsideFile};
use crate::error::{Context, Result};
use crate::run;
use crate::search::Index;
use crate::state::erasures::LoggedText;
use crate::step::link::entities::store;
use crate::step::link::kept::Folder;
use crate::workspace::Workspace;

type EraseInJson = fn(&Person, &mut Json, &mut Vec<String>);

pub struct Sweep<'a> {
    pub workspace: &'a Workspace,
    pub person: Arc<Person>,
    pub removes: bool,
    pub findings: &'a mut Findings,
}

impl Sweep<'_> {
    pub fn all(&mut self) -> Result<()> {
        let workspace = self.workspace;
        self.database()?;
        workspace.kept_tables().iter().try_for_each(|table| self.table(table))?;
        Folder::all(&workspace.home).iter().try_for_each(|folder| self.results(folder))?;
        workspace
            .kept_files(".matchbook/entities", &store::ENDINGS)
            .iter()
            .try_for_each(|path| self.entities_header(path))?;
        let models = ["models", ".matchbook/matches"].map(|folder| workspace.kept_files(folder, &[".json"]));
        models.concat().iter().try_for_each(|path| self.json(CopyKind::Model, path, erase_in_model))?;
        let reports = workspace.kept_files(".matchbook/runs", &[&format!("/{}", run::REPORT)]);
        reports.iter().try_for_each(|path| self.json(CopyKind::Report, path, erase_in_report))?;
        workspace.replaced_files().try_for_each(|path| self.yaml(&path))?;
        workspace.automatic_backups().iter().try_for_each(|path| self.automatic_backup(path))?;
        if self.removes { self.leftovers() } else { Ok(()) }
    }

    /// Says whether there is something to remove now. What cannot be read holds up nothing else, and is reported.
    pub fn note(&mut self, kind: CopyKind, path: &Path, found: Result<Vec<String>>) -> bool {
        let place = self.workspace.place_of(path);
        match found {
            Ok(found) => self.findings.add(kind, place, found) && self.removes,
            Err(error) => {
                self.findings.unsearched.push(Unsearched { place, reason: error.message() });
                false
            }
        }
    }

    fn database(&mut self) -> Result<()> {
        let Some(state) = self.workspace.existing_state()? else { return Ok(()) };
        let person = &self.person;
        let findings = &mut *self.findings;
        state.erase_decisions(self.removes, |dataset, key, values| {
            let side = decisions::side_of(person, dataset, key, values);
            findings.add(CopyKind::Decisions, dataset.to_owned(), side.map(|cells| shown(cells.iter())))
        })?;
        state.redact_logs(self.removes, |column, text| {
            let redacted = person.redact(text)?;
            findings.add(CopyKind::Log, ".matchbook/state.db".to_owned(), changed_lines(text, &redacted));
            // The other words of a search are about the same person.
            Some(if column == LoggedText::Searched { ERASED.to_owned() } else { redacted })
        })
    }

    fn table(&mut self, table: &KeptTable) -> Result<()> {
        let rows = table.rows();
        let found = table.read(self.workspace).and_then(|stream| rows.find(&self.person, stream));
        if self.note(table.kind, &table.path, found) {
            let person = self.person.clone();
            let stream = table.read(self.workspace)?;
            let schema = stream.schema().clone();
            table.replace(self.workspace, stream.map(schema, move |batch| Ok(rows.erase(&person, &batch))))?;
        }
        Ok(())
    }

    fn entities_header(&mut self, path: &Path) -> Result<()> {
        // One that cannot be read has been reported as a table.
        let Ok((mut header, rows)) = store::read_file(path) else { return Ok(()) };
        let mut found = Vec::new();
        erase_in_model(&self.person, &mut header, &mut found);
        if self.note(CopyKind::Entities, path, Ok(found)) { store::replace_file(path, &header, rows) } else { Ok(()) }
    }

    fn json(&mut self, kind: CopyKind, path: &Path, erase: EraseInJson) -> Result<()> {
        let mut json = Json::Null;
        let found = read_text(path).and_then(|text| {
            let mut found = Vec::new();
            json = serde_json::from_str(&text).context("not JSON")?;
            erase(&self.person, &mut json, &mut found);
            Ok(found)
        });
        if self.note(kind, path, found) { AsideFile::replace(path, format!("{json:#}\n")) } else { Ok(()) }
    }

    pub fn yaml(&mut self, path: &Path) -> Result<()> {
        let text = read_text(path)?;
        let Some(redacted) = self.person.redact_name(&text) else { return Ok(()) };
        let is_removed = self.note(CopyKind::Replaced, path, Ok(changed_lines(&text, &redacted)));
        // Brackets would make a list of a plain value.
        if is_removed { AsideFile::replace(path, redacted.replace(ERASED, "erased")) } else { Ok(()) }
    }

    /// What killed processes left, and the database's free pages and journal.
    fn leftovers(&self) -> Result<()> {
        let workspace = self.workspace;
        let tops = [workspace.home.path().to_owned(), workspace.root.join("models")];
        let entries = tops.into_iter().flat_map(walkdir::WalkDir::new).flatten();
        entries.filter(|entry| entry.file_type().is_dir()).for_each(|entry| folder::sweep(entry.path()));
        workspace.index_folders().iter().try_for_each(|folder| Index::remove_unlisted_in(folder))?;
        run::remove_unfinished_reports(&workspace.home);
        workspace.existing_state()?.map_or(Ok(()), |state| state.compact())
    }
}
