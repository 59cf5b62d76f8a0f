//! Who may sign in, and with which role in each project.

use std::collections::BTreeMap;

use argon2::Argon2;
use argon2::password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash};
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::projects::Projects;
use super::{State, now};
pub use crate::config::EVERY_PROJECT;
use crate::error::{Error, ErrorKind, Result};

pub(super) const TABLES: &str = "
    CREATE TABLE users (name TEXT PRIMARY KEY, password_hash TEXT) STRICT;
    CREATE TABLE roles (
        user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
        project TEXT NOT NULL,
        role TEXT NOT NULL,
        PRIMARY KEY (user, project)
    ) STRICT;";

/// When an account took a name under which someone had already decided. The earlier votes are not the account's.
pub(super) const NAMESAKES: &str =
    "CREATE TABLE namesakes (name TEXT, created INTEGER, PRIMARY KEY (name, created)) STRICT;";

/// The built-in administrator, whom the sign-in link and `MATCHBOOK_TOKEN` stand for.
pub const ADMINISTRATOR: &str = "admin";

const PASSWORD_CHARACTERS: std::ops::RangeInclusive<usize> = 10..=1000;
pub(super) const MOST_NAME_CHARACTERS: usize = 100;

/// Each role can do all that the ones before it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Reads and downloads.
    Viewer,
    /// Decides pairs.
    Reviewer,
    /// Uploads, edits and runs.
    Editor,
    /// Manages members.
    Admin,
}

impl Role {
    pub const ALL: [Role; 4] = [Role::Viewer, Role::Reviewer, Role::Editor, Role::Admin];

    pub fn name(self) -> &'static str {
        match self {
            Role::Viewer => "viewer",
            Role::Reviewer => "reviewer",
            Role::Editor => "editor",
            Role::Admin => "admin",
        }
    }
}

impl std::str::FromStr for Role {
    type Err = Error;

    fn from_str(name: &str) -> Result<Role> {
        let role = Role::ALL.into_iter().find(|role| role.name() == name);
        role.ok_or_else(|| Error::unknown("role", name, Role::ALL.map(Role::name)))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Account {
    pub name: String,
    /// By project; `*` stands for all of them.
    pub roles: BTreeMap<String, Role>,
}

impl Account {
    pub fn role(&self, project: &str) -> Option<Role> {
        self.roles.get(project).max(self.roles.get(EVERY_PROJECT)).copied()
    }
}

/// What to change in an account. What is left out stays as it is.
#[derive(Default, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AccountChange {
    /// Ends the account's sessions.
    pub password: Option<String>,
    /// Replaces all its roles.
    pub roles: Option<BTreeMap<String, Role>>,
    /// Refuses if the account exists.
    #[serde(default)]
    #[schema(required = false)]
    pub new: bool,
}

impl State {
    pub fn accounts(&self) -> Result<Vec<Account>> {
        let projects = self.projects()?;
        self.read(|db| names(db)?.into_iter().map(|name| with_roles(db, &projects, name)).collect())
    }

    pub fn account(&self, name: &str) -> Result<Account> {
        self.read(|db| self.find(db, name))
    }

    /// False in a workspace that is new: never served, and given no user.
    pub fn has_had_accounts(&self) -> Result<bool> {
        let signs = "SELECT 1 FROM users UNION ALL SELECT 1 FROM sqlite_sequence WHERE name = 'tokens'";
        self.read(|db| Ok(db.prepare(signs)?.exists([])?))
    }

    /// Creates the account if need be.
    pub fn save_account(&self, name: &str, change: &AccountChange) -> Result<Account> {
        let fits = (1..=MOST_NAME_CHARACTERS).contains(&name.chars().count());
        if !fits || name.trim() != name || name.starts_with('.') || !name.chars().all(fits_in_name) {
            let rule = format!("a user's name has 1 to {MOST_NAME_CHARACTERS} letters, digits, spaces or .-_@+'");
            return Err(Error::new(rule));
        }
        let hash = change.password.as_deref().map(hash_password).transpose()?;
        self.write(|db| {
            let name = &match stored_name(db, name)? {
                Some(taken) if change.new => {
                    let refusal = Error::of(ErrorKind::Conflict, format!("there is already a user named `{taken}`"));
                    return Err(refusal.hint("change that account, or choose another name"));
                }
                Some(stored) => stored,
                None => create(db, name).map(|()| name.to_owned())?,
            };
            if let Some(hash) = hash {
                db.execute("UPDATE users SET password_hash = ? WHERE name = ?", params![hash, name])?;
                super::tokens::end_sessions(db, name)?;
            }
            if let Some(roles) = &change.roles {
                db.execute("DELETE FROM roles WHERE user = ?", [name])?;
                roles.iter().try_for_each(|(project, role)| grant(db, name, &self.role_key(project)?, *role))?;
            }
            stays_administrator(self.find(db, name)?)
        })
    }

    pub fn set_role(&self, name: &str, project: &str, role: Option<Role>) -> Result<Account> {
        let project = &self.role_key(project)?;
        self.write(|db| {
            let name = &self.find(db, name)?.name;
            db.execute("DELETE FROM roles WHERE user = ? AND project = ?", [name, project])?;
            role.map_or(Ok(()), |role| grant(db, name, project, role))?;
            stays_administrator(self.find(db, name)?)
        })
    }

    /// Its tokens and sessions go with it. Its decisions stay, under its name.
    pub fn remove_account(&self, name: &str) -> Result<()> {
        self.write(|db| {
            let account = stays_administrator(Account { roles: BTreeMap::new(), ..self.find(db, name)? })?;
            db.execute("DELETE FROM users WHERE name = ?", [account.name])?;
            Ok(())
        })
    }

    /// Moves the roles of a project's id to another, or drops them with the project.
    pub fn move_roles(&self, project: &str, to: Option<&str>) -> Result<()> {
        self.write(|db| {
            match to {
                Some(to) => db.execute("UPDATE OR REPLACE roles SET project = ? WHERE project = ?", [to, project])?,
                None => db.execute("DELETE FROM roles WHERE project = ?", [project])?,
            };
            Ok(())
        })
    }

    pub fn has_password(&self, name: &str) -> Result<bool> {
        Ok(self.password_hash(name)?.is_some())
    }

    /// Takes as long for a name that does not exist, so that timing does not tell names apart.
    pub fn password_matches(&self, name: &str, password: &str) -> Result<bool> {
        let Some(hash) = self.password_hash(name)? else {
            return Argon2::default().hash_password(password.as_bytes()).map(|_| false).map_err(Error::new);
        };
        let hash = PasswordHash::new(&hash).map_err(Error::new)?;
        Ok(Argon2::default().verify_password(password.as_bytes(), &hash).is_ok())
    }

    /// Roles are kept under the project's id, so that they follow it when it is renamed.
    pub(super) fn role_key(&self, project: &str) -> Result<String> {
        let projects = self.projects()?;
        match projects.name(project).filter(|_| !projects.contains(project)) {
            Some(name) => Err(Error::of(ErrorKind::NotFound, format!("the project `{project}` is now named `{name}`"))),
            None => Ok(projects.id(project).to_owned()),
        }
    }

    pub(super) fn find(&self, db: &Connection, name: &str) -> Result<Account> {
        match stored_name(db, name)? {
            Some(name) => with_roles(db, &self.projects()?, name),
            None => Err(Error::of(ErrorKind::NotFound, format!("no user named `{name}`"))),
        }
    }

    fn password_hash(&self, name: &str) -> Result<Option<String>> {
        let query = "SELECT password_hash FROM users WHERE name = ?";
        self.read(|db| Ok(db.query_row(query, [stored_name(db, name)?], |row| row.get(0)).optional()?.flatten()))
    }
}

/// Replaces the accounts by those of the database `saved`. Only the administrator stays signed in.
pub(super) fn take_saved(db: &Connection) -> Result<()> {
    db.execute("DELETE FROM main.users WHERE name <> ?", [ADMINISTRATOR])?;
    Ok(db.execute_batch(
        "INSERT INTO main.users SELECT * FROM saved.users WHERE true
             ON CONFLICT DO UPDATE SET password_hash = excluded.password_hash;
         INSERT OR REPLACE INTO main.roles SELECT * FROM saved.roles;
         INSERT OR REPLACE INTO main.identities SELECT * FROM saved.identities;
         DELETE FROM main.namesakes;
         INSERT INTO main.namesakes SELECT * FROM saved.namesakes",
    )?)
}

pub(super) fn fits_in_name(character: char) -> bool {
    character.is_alphanumeric() || " .-_@+'".contains(character)
}

/// The name of the account that `name` means, whatever its case. Format 1 allowed `ana` beside `Ana`.
pub(super) fn stored_name(db: &Connection, name: &str) -> Result<Option<String>> {
    if db.prepare_cached("SELECT 1 FROM users WHERE name = ?")?.exists([name])? {
        return Ok(Some(name.to_owned()));
    }
    let wanted = name.to_lowercase();
    Ok(names(db)?.into_iter().find(|stored| stored.to_lowercase() == wanted))
}

pub(super) fn create(db: &Connection, name: &str) -> Result<()> {
    db.execute("INSERT INTO users (name) VALUES (?)", [name])?;
    // Votes that were imported before their author had an account here are that author's.
    let note = "INSERT OR IGNORE INTO namesakes SELECT ?1, ?2
                WHERE EXISTS (SELECT 1 FROM decisions WHERE reviewer = ?1 AND imported_by IS NULL)";
    Ok(db.execute(note, params![name, now()]).map(drop)?)
}

fn hash_password(password: &str) -> Result<String> {
    if !PASSWORD_CHARACTERS.contains(&password.chars().count()) {
        let (least, most) = PASSWORD_CHARACTERS.into_inner();
        return Err(Error::new(format!("a password has {least} to {most} characters")));
    }
    Argon2::default().hash_password(password.as_bytes()).map(|hash| hash.to_string()).map_err(Error::new)
}

/// So that a team can never lock itself out.
fn stays_administrator(account: Account) -> Result<Account> {
    if account.name == ADMINISTRATOR && account.role(EVERY_PROJECT) != Some(Role::Admin) {
        return Err(Error::of(ErrorKind::Conflict, format!("`{ADMINISTRATOR}` always administers every project")));
    }
    Ok(account)
}

fn grant(db: &Connection, name: &str, project: &str, role: Role) -> Result<()> {
    db.execute("INSERT INTO roles (user, project, role) VALUES (?, ?, ?)", [name, project, role.name()])?;
    Ok(())
}

fn names(db: &Connection) -> Result<Vec<String>> {
    let mut query = db.prepare_cached("SELECT name FROM users ORDER BY name")?;
    Ok(query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

fn with_roles(db: &Connection, projects: &Projects, name: String) -> Result<Account> {
    let mut roles = BTreeMap::new();
    let mut query = db.prepare_cached("SELECT project, role FROM roles WHERE user = ?")?;
    for held in query.query_map([&name], |row| <(String, String)>::try_from(row))? {
        let (id, role) = held?;
        // A role may be given before its project is made. It says nothing of another project of that name.
        let awaited = (!projects.contains(&id)).then_some(id.as_str());
        if let Some(project) = projects.name(&id).or(awaited) {
            roles.insert(project.to_owned(), role.parse()?);
        }
    }
    Ok(Account { name, roles })
}
