//! The workspace as one account sees it.

pub mod log;
pub(super) mod team;
pub(super) mod vetting;

use std::sync::Arc;

use self::log::Trail;
use super::Workspace;
use crate::config::{Config, Definition, ambiguous, project_of_file};
use crate::connector::{Catalog, Dataset};
use crate::error::{Error, ErrorKind, Result};
use crate::state::accounts::{Account, EVERY_PROJECT, Role};

pub(super) const BUILTIN_FOLDER: &str = "conf/builtin/";

/// A signed-in account. Everything that the server does for someone starts here, with a role check.
#[derive(Clone)]
pub struct Member {
    pub workspace: Workspace,
    pub account: Account,
    /// For the access log.
    pub trail: Trail,
}

/// The dataset or the recipe that a request names.
pub struct Found {
    /// That of its project.
    pub catalog: Catalog,
    pub name: String,
    /// The path of the file that has the last word on it.
    pub file: String,
}

impl Found {
    pub fn project(&self) -> &str {
        self.catalog.project()
    }

    pub fn lasting_name(&self) -> String {
        self.catalog.ownership.lasting_name(self.project(), &self.name)
    }

    pub fn dataset(&self) -> Result<Dataset> {
        self.catalog.dataset(&self.name.as_str().into())
    }
}

impl Member {
    pub fn has(&self, project: &str, role: Role) -> bool {
        self.account.role(project) >= Some(role)
    }

    pub fn require(&self, project: &str, role: Role) -> Result<()> {
        let place =
            if project == EVERY_PROJECT { "every project".to_owned() } else { format!("the project `{project}`") };
        match self.has(project, role) {
            true => Ok(()),
            false => Err(forbidden(format!("this needs the role {} in {place}", role.name()))),
        }
    }

    /// The whole workspace, for an administrator of every project.
    pub fn administered(&self) -> Result<&Workspace> {
        self.require(EVERY_PROJECT, Role::Admin).map(|()| &self.workspace)
    }

    /// Whether the account may know what a project declares. The built-ins are everyone's.
    pub(super) fn sees(&self, project: &str) -> bool {
        project == EVERY_PROJECT || self.has(project, Role::Viewer)
    }

    /// The declarations that this account may see, for lists and for the names in its requests.
    pub fn catalog(&self) -> Result<Catalog> {
        Ok(self.narrow(&self.workspace.catalog()?))
    }

    pub(super) fn narrow(&self, whole: &Catalog) -> Catalog {
        let mut catalog = self.without_others_mistakes(whole.clone());
        Arc::make_mut(&mut catalog.config).retain_projects(|project| self.sees(project));
        catalog
    }

    /// A mistake's message may quote its file.
    pub(super) fn without_others_mistakes(&self, mut catalog: Catalog) -> Catalog {
        let config: &mut Config = Arc::make_mut(&mut catalog.config);
        for problem in &mut config.problems {
            if problem.span.as_ref().is_some_and(|span| !self.sees(project_of_file(&span.file.name))) {
                problem.message = "a file of another project has a mistake: ask an administrator".to_owned();
                problem.span = None;
                problem.hint = None;
            }
        }
        catalog
    }

    /// A `dataset` or a `recipe`, if the account has at least `role` in its project.
    pub fn find(&self, what: &str, name: &str, role: Role) -> Result<Found> {
        self.find_in(self.workspace.catalog()?, what, name, role)
    }

    /// The same, for a request that has already read the workspace's catalog.
    pub(super) fn find_in(&self, whole: Catalog, what: &str, name: &str, role: Role) -> Result<Found> {
        let visible = self.narrow(&whole);
        let found = named(&visible, what, name)?;
        self.trail.add_subject(format!("{}/{}", found.project, found.name));
        if role > Role::Viewer {
            self.require(found.project, role)?;
        }
        let catalog = self.without_others_mistakes(whole).within(found.project);
        Ok(Found { catalog, name: found.name.to_owned(), file: found.file().to_owned() })
    }

    /// A dataset, if the account has at least `role` in its project.
    pub fn dataset(&self, name: &str, role: Role) -> Result<Dataset> {
        self.find("dataset", name, role)?.dataset()
    }

    /// The project for which the account has `role` on a file, by the file's name on its connector.
    pub(super) fn owner_of_file(&self, catalog: &Catalog, connector: &str, name: &str, role: Role) -> Result<String> {
        let owners = catalog.owners(connector, name);
        let owner = owners.iter().find(|owner| self.has(owner, role)).or(owners.first()).unwrap_or(&EVERY_PROJECT);
        self.require(owner, role).map(|()| (*owner).to_owned())
    }

    /// A file that no dataset need declare, such as a model: by its whole name, or by its name in one project.
    pub(super) fn file_in(&self, catalog: &Catalog, connector: &str, name: &str, role: Role) -> Result<Dataset> {
        let mut files = catalog.files_named(connector, name)?;
        files.retain(|file| self.owner_of_file(catalog, connector, &file.name, role).is_ok());
        let name = match &files[..] {
            [only] => &only.name,
            _ if files.is_empty() || files.iter().any(|file| file.name == name) => name,
            _ => return Err(ambiguous("file", name, files.into_iter().map(|file| file.name))),
        };
        catalog.within(&self.owner_of_file(catalog, connector, name, role)?).stored_file(connector, name)
    }
}

/// What a name means in a request, where it may also be a lasting name.
pub(super) fn named<'a>(catalog: &'a Catalog, what: &str, name: &str) -> Result<Definition<'a>> {
    let lasting = catalog.ownership.split(name);
    match lasting.and_then(|(project, name)| catalog.config.definition(&format!("{what}s"), project, name)) {
        Some(found) => Ok(found),
        // No declaration can pass for a lasting name by being spelt like it.
        None if lasting.is_some() => Err(Error::of(ErrorKind::NotFound, format!("no {what} named `{name}`"))),
        None => catalog.config.find(what, &name.into()),
    }
}

/// The name that a request gives to the dataset whose decisions are stored under `key`.
pub(super) fn address_of_key(catalog: &Catalog, key: &str) -> String {
    let ownership = &catalog.ownership;
    let bare = || (ownership.holder("datasets", key).unwrap_or(crate::config::SHARED_PROJECT), key);
    let (project, name) = ownership.split(key).unwrap_or_else(bare);
    catalog.config.address("datasets", project, name)
}

pub(super) fn forbidden(message: impl std::fmt::Display) -> Error {
    Error::of(ErrorKind::Forbidden, message)
}
