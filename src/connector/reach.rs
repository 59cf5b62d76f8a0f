//! What a project's recipes may use. They run with its rights, whoever starts them.

use super::{Catalog, Dataset, Mention};
use crate::config::{Config, Definition, EVERY_PROJECT, SHARED_PROJECT, Spanned};
use crate::error::{Error, ErrorKind, Result};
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

    /// A `table` can become the name of a project's folder after it has been declared.
    pub(super) fn check_folder(&self, dataset: &Dataset) -> Result<()> {
        let owner = dataset.place().and_then(|(_, name)| self.ownership.projects.name(&name));
        match owner.filter(|_| is_folder(dataset)) {
            Some(owner) => self.check_reach(owner, &format!("{}/", self.ownership.projects.id(owner)), Access::Read),
            None => Ok(()),
        }
    }
}

/// Merging over a declaration of `conf/` does not make its rows, or its steps and queries, the project's own.
pub(super) fn borrows_from_conf(section: &str, found: Definition) -> bool {
    let mut keys = found.entry.value.entries().map(|(key, _)| key.as_str());
    keys.any(|key| found.inherits(key) && (section == "recipes" || LOCATING_KEYS.contains(&key)))
}

pub(super) fn is_folder(file: &Dataset) -> bool {
    file.place().is_some_and(|(store, name)| store.walk(&name).is_ok_and(|files| !files.is_empty()))
}
