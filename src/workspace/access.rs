//! The workspace as one account sees it.

use std::sync::Arc;

use super::Workspace;
use crate::config::Config;
use crate::connector::{Catalog, Dataset};
use crate::error::{Error, ErrorKind, Result, Span};
use crate::state::accounts::{Account, EVERY_PROJECT, Role};

/// The folder `conf/`, which is a project like the others.
pub const SHARED_PROJECT: &str = "conf";
pub(super) const BUILTIN_FOLDER: &str = "conf/builtin/";

/// A signed-in account. Everything that the server does for someone starts here, with a role check.
#[derive(Clone)]
pub struct Member {
    pub workspace: Workspace,
    pub account: Account,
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

    /// The declarations that this account may see. To its recipes, the others do not exist.
    pub fn catalog(&self) -> Result<Catalog> {
        Ok(self.narrow(self.workspace.catalog()?))
    }

    pub(super) fn narrow(&self, mut catalog: Catalog) -> Catalog {
        if !self.has(EVERY_PROJECT, Role::Viewer) {
            catalog.folders = Some(self.account.roles.keys().cloned().collect());
            let config: &mut Config = Arc::make_mut(&mut catalog.config);
            config.retain("datasets", |entry| self.sees(&entry.key_span));
            config.retain("recipes", |entry| self.sees(&entry.key_span));
            for problem in config.problems.iter_mut().filter(|problem| !problem.span.iter().all(|at| self.sees(at))) {
                problem.message = "a file of another project has a mistake: ask an administrator".to_owned();
                (problem.span, problem.hint) = (None, None);
            }
        }
        catalog
    }

    /// Whether the account may know of what is written there. The built-ins are everyone's.
    pub(super) fn sees(&self, place: &Span) -> bool {
        let project = project_of_file(&place.file.name);
        project == EVERY_PROJECT || self.has(project, Role::Viewer)
    }

    /// The project of a `dataset` or a `recipe`, if the account has at least `role` in it.
    pub fn project_of(&self, what: &str, name: &str, role: Role) -> Result<String> {
        self.project_in(&self.catalog()?, what, name, role)
    }

    pub(super) fn project_in(&self, catalog: &Catalog, what: &str, name: &str, role: Role) -> Result<String> {
        let project = project_of_file(&catalog.config.declared(what, &name.into())?.key_span.file.name);
        if role > Role::Viewer {
            self.require(project, role)?;
        }
        Ok(project.to_owned())
    }

    /// A dataset, if the account has at least `role` in its project.
    pub fn dataset(&self, name: &str, role: Role) -> Result<Dataset> {
        let catalog = self.catalog()?;
        self.project_in(&catalog, "dataset", name, role)?;
        catalog.dataset(&name.into())
    }

    /// A file that no dataset need declare, such as an upload or a model. `P/…` belongs to the project P.
    pub fn file(&self, connector: &str, name: &str, role: Role) -> Result<Dataset> {
        self.require(project_of_stored_file(name), role)?;
        self.catalog()?.file(connector, name)
    }

    /// The folder in which this account keeps a project's files, and what its other tables' names start with.
    /// Both are empty for an editor of every project, who can name any table.
    pub fn table_prefixes(&self, project: &str) -> (String, String) {
        match self.has(EVERY_PROJECT, Role::Editor) {
            true => Default::default(),
            false => (format!("{project}/"), format!("{}__", slug(project))),
        }
    }
}

pub(super) fn forbidden(message: impl std::fmt::Display) -> Error {
    Error::of(ErrorKind::Forbidden, message)
}

/// The project of a YAML file, by its path in the workspace. A built-in file concerns every project.
pub(super) fn project_of_file(path: &str) -> &str {
    match path.strip_prefix("projects/").and_then(|rest| rest.split_once('/')) {
        Some((project, _)) => project,
        None if path.starts_with(BUILTIN_FOLDER) => EVERY_PROJECT,
        None => SHARED_PROJECT,
    }
}

/// The project of a data file, by its name on a connector.
pub(super) fn project_of_stored_file(name: &str) -> &str {
    let climbs = name.split(['/', '\\']).any(|part| part.starts_with('.'));
    name.split_once('/').filter(|_| !climbs).map_or(EVERY_PROJECT, |(project, _)| project)
}

/// A project's name as an index or a database would accept it. It never holds two `_` in a row.
pub(super) fn slug(project: &str) -> String {
    let plain = deunicode::deunicode(project).to_lowercase();
    let words = plain.split(|character: char| !character.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}
