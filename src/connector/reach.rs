//! What a project's recipes may use. They run with its rights, whoever starts them.

use super::{Catalog, Dataset};
use crate::config::{Config, Definition, EVERY_PROJECT, Node, SHARED_PROJECT, Spanned};
use crate::error::{Error, ErrorKind, Result, Span};
use crate::journal::lock;
use crate::state::State;
use crate::state::accounts::{Account, Role};

/// The keys that say which rows of its connector a dataset is.
const LOCATING_KEYS: [&str; 3] = ["table", "select", "schema"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Reading a dataset, or calling a recipe as a step.
    Read,
    /// Writing a dataset, or running a recipe in full.
    Write,
}

/// A place where a recipe names a dataset or another recipe.
pub struct Mention {
    pub section: String,
    pub project: String,
    pub name: String,
    pub span: Span,
}

impl Catalog {
    /// A `dataset` or a `recipe`, if this project may use it in that way.
    pub fn find(&self, what: &str, name: &Spanned<String>, access: Access) -> Result<Definition<'_>> {
        let found = self.config.find(what, name);
        let section = format!("{what}s");
        // `project/name` is about that project even while it declares no such thing.
        let meant = found.as_ref().ok().map(|found| (found.project, found.name)).or(name.split_once('/'));
        if let (Some(mentions), Some((project, bare))) = (&self.mentions, meant) {
            lock(mentions).push(Mention {
                section: section.clone(),
                project: project.to_owned(),
                name: bare.to_owned(),
                span: name.span.clone(),
            });
        }
        let found = found?;
        self.check_use(&section, found, access).map_err(|error| error.at(&name.span))?;
        let shared = self.config.definition(&section, SHARED_PROJECT, found.name);
        if let Some(shared) = shared.filter(|_| borrows_from_conf(&section, found)) {
            let allowed = self.around(found).check_use(&section, shared, Access::Read);
            allowed.map_err(|error| error.context("this merges over `conf/`").at(&found.entry.key_span))?;
        }
        Ok(found)
    }

    pub fn check_use(&self, section: &str, found: Definition, access: Access) -> Result<()> {
        let is_borrower = |borrower: &Spanned<String>| [self.project(), EVERY_PROJECT].contains(&borrower.as_str());
        // What `conf/` changes in a built-in is changed for everyone.
        let is_builtin = found.project == SHARED_PROJECT && Config::has_builtin(section, found.name);
        if access == Access::Read && (is_builtin || found.borrowers()?.iter().any(is_borrower)) {
            return Ok(());
        }
        self.check_reach(found.project, found.name, access)
    }

    pub fn check_write(&self, dataset: &Dataset) -> Result<()> {
        self.check_reach(&dataset.project, &dataset.name, Access::Write)
    }

    fn check_reach(&self, owner: &str, name: &str, access: Access) -> Result<()> {
        if self.nobody_gains(owner, access)? {
            return Ok(());
        }
        let project = self.project();
        let refusal =
            |why: &str| Error::of(ErrorKind::Forbidden, format!("`{name}` belongs to another project, {why}"));
        Err(match access {
            Access::Read => refusal(&format!("which has not lent it to `{project}`"))
                .hint(format!("an editor of that project can add `lend: [{project}]` to its declaration")),
            Access::Write => refusal(&format!("whose members are not those of `{project}`"))
                .hint("keep the rows in this project, and lend them to the other"),
        })
    }

    /// Whether using what `owner` has would let nobody read or change what they could not already.
    pub(super) fn nobody_gains(&self, owner: &str, access: Access) -> Result<bool> {
        let Some(project) = self.config.scope().filter(|project| *project != owner) else { return Ok(true) };
        if owner == EVERY_PROJECT && access == Access::Read {
            return Ok(true);
        }
        let gains = |account: &Account| {
            let here = account.role(project);
            let there = account.role(owner).or((owner == EVERY_PROJECT).then_some(Role::Viewer));
            let edits_only_here = here >= Some(Role::Editor) && there < Some(Role::Editor);
            match access {
                Access::Read => here.is_some() && there.is_none(),
                Access::Write => here.is_some() != there.is_some() || edits_only_here,
            }
        };
        let read = || State::existing(&self.home)?.map_or(Ok(Vec::new()), |state| state.accounts());
        let accounts = self.accounts.get_or_init(read).as_ref().map_err(Error::clone)?;
        Ok(!accounts.iter().any(gains))
    }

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

    /// A `table` can become the name of a project's folder after it has been declared.
    pub(super) fn check_folder(&self, dataset: &Dataset) -> Result<()> {
        let owner = dataset.place().and_then(|(_, name)| self.ownership.projects.name(&name));
        match owner.filter(|_| is_folder(dataset)) {
            Some(owner) => self.check_reach(owner, &format!("{}/", self.ownership.projects.id(owner)), Access::Read),
            None => Ok(()),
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

/// Merging over a declaration of `conf/` does not make its rows, or its steps and queries, the project's own.
pub(super) fn borrows_from_conf(section: &str, found: Definition) -> bool {
    let mut keys = found.entry.value.entries().map(|(key, _)| key.as_str());
    keys.any(|key| found.inherits(key) && (section == "recipes" || LOCATING_KEYS.contains(&key)))
}

fn is_folder(file: &Dataset) -> bool {
    file.place().is_some_and(|(store, name)| store.walk(&name).is_ok_and(|files| !files.is_empty()))
}

fn exists(file: &Dataset) -> Result<bool> {
    file.place().map_or(Ok(false), |(store, name)| Ok(store.stat(&name)?.is_some()))
}
