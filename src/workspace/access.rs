//! The workspace as one account sees it.

use super::Workspace;
use crate::config::Spanned;
use crate::connector::{Catalog, Dataset};
use crate::error::{Error, Result};
use crate::state::accounts::{Account, Role};

/// A signed-in account. Everything that the server does for someone starts here, with a role check.
#[derive(Clone)]
pub struct Member {
    pub workspace: Workspace,
    pub account: Account,
}

impl Member {
    pub fn require(&self, project: &str, role: Role) -> Result<()> {
        match self.account.role(project) >= Some(role) {
            true => Ok(()),
            false => Err(Error::new(format!("this needs the role {role:?} in the project `{project}`"))),
        }
    }

    /// The declarations that this account may see.
    pub fn catalog(&self) -> Result<Catalog> {
        self.workspace.catalog()
    }

    /// The project of a `dataset` or a `recipe`, if the account has at least `role` in it.
    pub fn project_of(&self, what: &str, name: &str, role: Role) -> Result<String> {
        let catalog = self.catalog()?;
        let project = project_of_file(&catalog.config.declared(what, &unplaced(name))?.key_span.file.name);
        self.require(project, role).map(|()| project.to_owned())
    }

    /// A dataset, if the account has at least `role` in its project.
    pub fn dataset(&self, name: &str, role: Role) -> Result<Dataset> {
        self.project_of("dataset", name, role)?;
        self.catalog()?.dataset(&unplaced(name))
    }
}

fn unplaced(name: &str) -> Spanned<String> {
    Spanned { value: name.to_owned(), span: Default::default() }
}

/// `projects/NAME/…` belongs to NAME; the rest to `conf`.
fn project_of_file(path: &str) -> &str {
    path.strip_prefix("projects/").and_then(|rest| rest.split_once('/')).map_or("conf", |(project, _)| project)
}
