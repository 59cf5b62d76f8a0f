//! The accounts of people who sign in through an identity provider.

use std::collections::BTreeMap;

use rusqlite::{Connection, OptionalExtension};

use super::State;
use super::accounts::{self, Account, MOST_NAME_CHARACTERS, Role};
use crate::error::Result;

pub(super) const TABLES: &str = "
    CREATE TABLE identities (
        issuer TEXT,
        subject TEXT,
        user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
        PRIMARY KEY (issuer, subject)
    ) STRICT;
    ALTER TABLE roles ADD COLUMN from_groups INTEGER NOT NULL DEFAULT 0;";

/// Left free at the end of a name, for the number that tells it from another account's.
const NUMBER_CHARACTERS: usize = 8;

/// Someone whom a provider has vouched for.
pub struct Identity {
    pub issuer: String,
    /// The provider's lasting id for them. Their name may change, or pass to someone else.
    pub subject: String,
    pub name: String,
    /// What their groups give them, by project.
    pub roles: BTreeMap<String, Role>,
}

impl State {
    /// Makes the account at a first sign-in, and never takes over one that exists. A role given by hand stays.
    pub fn admit(&self, identity: &Identity) -> Result<Account> {
        let Identity { issuer, subject, .. } = identity;
        self.write(|db| {
            let known = "SELECT user FROM identities WHERE issuer = ? AND subject = ?";
            let user: String = match db.query_row(known, [issuer, subject], |row| row.get(0)).optional()? {
                Some(user) => user,
                None => {
                    let user = free_name(db, &identity.name)?;
                    accounts::create(db, &user)?;
                    db.execute("INSERT INTO identities VALUES (?, ?, ?)", [issuer, subject, &user])?;
                    user
                }
            };
            db.execute("DELETE FROM roles WHERE user = ? AND from_groups", [&user])?;
            for (project, role) in &identity.roles {
                let grant = "INSERT OR IGNORE INTO roles (user, project, role, from_groups) VALUES (?, ?, ?, true)";
                db.execute(grant, [&user, &self.role_key(project)?, role.name()])?;
            }
            self.find(db, &user)
        })
    }

    pub fn has_identity(&self, user: &str) -> Result<bool> {
        self.read(|db| Ok(db.prepare_cached("SELECT 1 FROM identities WHERE user = ?")?.exists([user])?))
    }
}

fn free_name(db: &Connection, wanted: &str) -> Result<String> {
    let kept = wanted.chars().filter(|character| accounts::fits_in_name(*character));
    let kept: String = kept.take(MOST_NAME_CHARACTERS - NUMBER_CHARACTERS).collect();
    let stem = Some(kept.trim_matches([' ', '.'])).filter(|stem| !stem.is_empty()).unwrap_or("user");
    let mut name = stem.to_owned();
    for number in 2.. {
        if accounts::stored_name(db, &name)?.is_none() {
            break;
        }
        name = format!("{stem}-{number}");
    }
    Ok(name)
}
