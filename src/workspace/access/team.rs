//! Who may manage which accounts.

use std::collections::BTreeMap;

use super::forbidden;
use crate::error::{Error, ErrorKind, Result};
use crate::state::accounts::{ADMINISTRATOR, Account, AccountChange, EVERY_PROJECT, Role};
use crate::workspace::{Member, Workspace};

impl Workspace {
    /// Makes sure that the administrator can get in: with the `given` token, or else with a new one, which is returned.
    pub fn admit_administrator(&self, given: Option<&str>) -> Result<Option<String>> {
        let state = self.state()?;
        let roles = Some([(EVERY_PROJECT.to_owned(), Role::Admin)].into());
        state.save_account(ADMINISTRATOR, &AccountChange { roles, ..Default::default() })?;
        state.set_given_token(given)?;
        state.end_links()?;
        given.is_none().then(|| Ok(state.issue_link()?.token)).transpose()
    }

    pub fn member(&self, account: Account) -> Member {
        Member { workspace: self.clone(), account, trail: Default::default() }
    }
}

impl Member {
    /// Every account, for whoever administers a project, with its roles in the projects that they administer.
    pub fn accounts(&self) -> Result<Vec<Account>> {
        if !self.account.roles.values().any(|role| *role == Role::Admin) {
            return Err(forbidden("this needs the role admin"));
        }
        let mut accounts = self.workspace.state()?.accounts()?;
        for account in &mut accounts {
            account.roles.retain(|project, _| project == EVERY_PROJECT || self.has(project, Role::Admin));
        }
        Ok(accounts)
    }

    /// The same, by project.
    pub fn members(&self) -> Result<BTreeMap<String, BTreeMap<String, Role>>> {
        let mut projects = BTreeMap::<_, BTreeMap<_, _>>::new();
        for Account { name, roles } in self.accounts()? {
            for (project, role) in roles {
                projects.entry(project).or_default().insert(name.clone(), role);
            }
        }
        Ok(projects)
    }

    pub fn save_account(&self, name: &str, change: &AccountChange) -> Result<Account> {
        self.require(EVERY_PROJECT, Role::Admin)?;
        self.workspace.state()?.save_account(name, change)
    }

    pub fn remove_account(&self, name: &str) -> Result<()> {
        self.require(EVERY_PROJECT, Role::Admin)?;
        self.workspace.state()?.remove_account(name)
    }

    pub fn set_role(&self, project: &str, name: &str, role: Option<Role>) -> Result<()> {
        self.require(project, Role::Admin)?;
        self.workspace.state()?.set_role(name, project, role).map(drop)
    }

    /// As [`Member::set_role`], for someone who has no role in the project yet.
    pub fn add_member(&self, project: &str, name: &str, role: Option<Role>) -> Result<()> {
        self.require(project, Role::Admin)?;
        let account = self.workspace.state()?.account(name)?;
        if let Some(held) = account.roles.get(project) {
            let message = format!("`{}` is already a member, with the role {}", account.name, held.name());
            return Err(Error::of(ErrorKind::Conflict, message));
        }
        self.set_role(project, name, role)
    }

    /// Ends the account's sessions. `current` is needed if it has a password.
    pub fn change_password(&self, current: &str, password: String) -> Result<()> {
        let (state, name) = (self.workspace.state()?, &self.account.name);
        if state.has_password(name)? {
            if !state.password_matches(name, current)? {
                return Err(forbidden("that is not the current password"));
            }
        } else if state.has_identity(name)? {
            // A password would still let them in once the provider no longer does.
            return Err(forbidden("this account signs in through its organisation, and has no password here"));
        }
        state.save_account(name, &AccountChange { password: Some(password), ..Default::default() }).map(drop)
    }
}
