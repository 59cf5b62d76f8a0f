//! Files that no dataset declares, such as models and uploads: which one a name means, and whose it is.

use super::reach::is_folder;
use super::{Access, Catalog, Dataset};
use crate::config::{EVERY_PROJECT, Node, SHARED_PROJECT};
use crate::error::{Error, ErrorKind, Result};

impl Catalog {
    /// A file that no dataset declares, such as a model, to write. It is this project's, unless its name says whose.
    pub fn file(&self, connector: &str, name: &str) -> Result<Dataset> {
        let file = self.stored_file(connector, &self.stored_name(connector, name))?;
        self.check_write(&file).map(|()| file)
    }

    /// Such a file, to read: this project's, then that of `conf/`, then that of the one other project that has it.
    pub fn file_to_read(&self, connector: &str, name: &str) -> Result<Dataset> {
        let mut file = self.stored_file(connector, &self.stored_name(connector, name))?;
        if file.project == self.project() && !exists(&file)? {
            let mut others = self.files_named(connector, name)?;
            others.retain(|other| self.nobody_gains(&other.project, Access::Read).is_ok_and(|open| open));
            let shared = others.iter().position(|other| other.project == SHARED_PROJECT);
            // Several others are no reason to refuse: an earlier step may be about to write this project's own.
            if let Some(at) = shared.or((others.len() == 1).then_some(0)) {
                file = others.swap_remove(at);
            }
        }
        if !self.nobody_gains(&file.project, Access::Read)? {
            let message = format!("`{name}` belongs to another project, which some members of this one cannot read");
            return Err(Error::of(ErrorKind::Forbidden, message));
        }
        Ok(file)
    }

    /// The stored files that a name means, in one project or another.
    pub fn files_named(&self, connector: &str, name: &str) -> Result<Vec<Dataset>> {
        let mut files: Vec<Dataset> = Vec::new();
        for project in self.ownership.projects.names() {
            let there = self.within(project);
            let file = there.stored_file(connector, &there.stored_name(connector, name))?;
            if file.project == project && exists(&file)? && !files.iter().any(|known| known.name == file.name) {
                files.push(file);
            }
        }
        Ok(files)
    }

    /// The projects that own a file, or the files of a folder, which a dataset would read as its parts.
    pub fn owners(&self, connector: &str, name: &str) -> Vec<&str> {
        match !name.contains('/') && self.stored_file(connector, name).is_ok_and(|file| is_folder(&file)) {
            true => self.ownership.owners(connector, &format!("{name}/part")),
            false => self.ownership.owners(connector, name),
        }
    }

    /// The file of exactly that name on the connector, whoever owns it.
    pub fn stored_file(&self, connector: &str, name: &str) -> Result<Dataset> {
        let owners = self.ownership.owners(connector, name);
        let owner = match owners[..] {
            _ if owners.contains(&self.project()) => self.project(),
            // No project has that folder, so the name is taken as it is written.
            [EVERY_PROJECT] if self.project() == SHARED_PROJECT => SHARED_PROJECT,
            _ => owners.first().copied().unwrap_or(EVERY_PROJECT),
        };
        let file = self.open(name, &Node::from(&serde_json::json!({"connector": connector, "table": name})))?;
        Ok(Dataset { project: owner.to_owned(), ..file })
    }

    fn stored_name(&self, connector: &str, name: &str) -> String {
        let project = self.project();
        let says_whose = name.split_once('/').is_some_and(|(id, _)| self.ownership.projects.name(id).is_some());
        let is_as_written = match self.ownership.holders.of(connector, name) {
            Some(ids) => ids.contains(self.ownership.projects.id(project)),
            None => says_whose || project == SHARED_PROJECT,
        };
        match is_as_written || project == EVERY_PROJECT {
            true => name.to_owned(),
            false => format!("{}/{name}", self.ownership.projects.id(project)),
        }
    }
}

fn exists(file: &Dataset) -> Result<bool> {
    file.place().map_or(Ok(false), |(store, name)| Ok(store.stat(&name)?.is_some()))
}
