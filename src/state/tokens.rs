//! Sessions and API tokens. Only their hashes are kept.

use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;

use super::accounts::{ADMINISTRATOR, Account};
use super::{State, now};
use crate::error::{Error, ErrorKind, Result};

pub(super) const TABLES: &str = "
    CREATE TABLE tokens (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        hash BLOB NOT NULL UNIQUE,
        user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
        kind TEXT NOT NULL,
        label TEXT NOT NULL,
        created INTEGER NOT NULL,
        expires INTEGER,
        -- The token that a session was opened with: revoking it ends the session.
        parent INTEGER REFERENCES tokens ON DELETE CASCADE
    ) STRICT;";

/// Format 1 stored sign-in links as API tokens, and let a session outlive the token that opened it.
pub(super) const LINKS_AND_SESSIONS: &str = "
    UPDATE tokens SET kind = 'link' WHERE kind = 'api' AND user = 'admin' AND label = 'Sign-in link';
    UPDATE tokens SET expires = min(tokens.expires, opener.expires)
        FROM tokens AS opener WHERE opener.id = tokens.parent AND opener.expires IS NOT NULL;";

/// Starts every secret that matchbook makes, so that scanners can find one that has leaked.
const PREFIX: &str = "mb_";
const RANDOM_BYTES: usize = 24;
pub const SESSION_DAYS: u16 = 7;
const MOST_LABEL_CHARACTERS: usize = 200;

#[derive(Serialize, utoipa::ToSchema)]
pub struct Token {
    pub id: i64,
    pub label: String,
    pub created: i64,
    pub expires: Option<i64>,
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct IssuedToken {
    pub id: i64,
    /// Shown this once.
    pub token: String,
}

impl State {
    /// With no `days`, the token lasts until it is revoked.
    pub fn issue_token(&self, user: &str, label: &str, days: Option<u16>) -> Result<IssuedToken> {
        if label.chars().count() > MOST_LABEL_CHARACTERS {
            return Err(Error::new(format!("a token's label has at most {MOST_LABEL_CHARACTERS} characters")));
        }
        self.write(|db| insert(db, random_secret(), &self.find(db, user)?.name, "api", label, days))
    }

    /// Gives the session's secret. `opened_with` is the token that the user showed, which the session cannot outlive.
    pub fn open_session(&self, user: &str, opened_with: Option<&str>, days: u16) -> Result<String> {
        self.write(|db| {
            let session = insert(db, random_secret(), &self.find(db, user)?.name, "session", "", Some(days))?;
            let adopt = "UPDATE tokens SET parent = opener.id,
                             expires = min(tokens.expires, coalesce(opener.expires, tokens.expires))
                         FROM tokens AS opener WHERE opener.hash = ? AND tokens.id = ?";
            match db.execute(adopt, params![opened_with.map(hash), session.id])? {
                0 if opened_with.is_some() => Err(Error::of(ErrorKind::Forbidden, "this token has just ended")),
                _ => Ok(session.token),
            }
        })
    }

    /// Ends the sign-in links of earlier starts. The sessions that they opened go on.
    pub fn end_links(&self) -> Result<()> {
        let end = "UPDATE tokens SET parent = NULL WHERE parent IN (SELECT id FROM tokens WHERE kind = 'link');
                   DELETE FROM tokens WHERE kind = 'link'";
        self.write(|db| Ok(db.execute_batch(end)?))
    }

    pub fn issue_link(&self) -> Result<IssuedToken> {
        self.write(|db| insert(db, random_secret(), ADMINISTRATOR, "link", "Sign-in link", Some(SESSION_DAYS)))
    }

    pub fn close_session(&self, secret: &str) -> Result<()> {
        self.write(|db| Ok(db.execute("DELETE FROM tokens WHERE kind = 'session' AND hash = ?", [hash(secret)])?))?;
        Ok(())
    }

    /// Makes `secret` the administrator's token, in place of the one given at the last start.
    pub fn set_given_token(&self, secret: Option<&str>) -> Result<()> {
        self.write(|db| {
            db.execute("DELETE FROM tokens WHERE kind = 'given' AND hash IS NOT ?", [secret.map(hash)])?;
            if let Some(secret) = secret
                && !db.prepare("SELECT 1 FROM tokens WHERE hash = ?")?.exists([hash(secret)])?
            {
                insert(db, secret.to_owned(), ADMINISTRATOR, "given", "", None)?;
            }
            Ok(())
        })
    }

    /// The account that a token or a session stands for, unless it has expired.
    pub fn bearer_of(&self, secret: &str) -> Result<Option<Account>> {
        self.read(|db| {
            let mut query =
                db.prepare_cached("SELECT user FROM tokens WHERE hash = ? AND (expires IS NULL OR expires > ?)")?;
            let user: Option<String> = query.query_row(params![hash(secret), now()], |row| row.get(0)).optional()?;
            user.map(|user| self.find(db, &user)).transpose()
        })
    }

    pub fn tokens(&self, user: &str) -> Result<Vec<Token>> {
        self.read(|db| {
            let mut query = db.prepare_cached(
                "SELECT id, label, created, expires FROM tokens
                 WHERE user = ? AND kind IN ('api', 'link') AND (expires IS NULL OR expires > ?) ORDER BY id",
            )?;
            let tokens = query.query_map(params![user, now()], |row| {
                Ok(Token { id: row.get(0)?, label: row.get(1)?, created: row.get(2)?, expires: row.get(3)? })
            })?;
            Ok(tokens.collect::<Result<_, _>>()?)
        })
    }

    pub fn revoke_token(&self, user: &str, id: i64) -> Result<()> {
        let revoke = "DELETE FROM tokens WHERE user = ? AND id = ? AND kind IN ('api', 'link')";
        match self.write(|db| Ok(db.execute(revoke, params![user, id])?))? {
            0 => Err(Error::of(ErrorKind::NotFound, format!("`{user}` has no token {id}"))),
            _ => Ok(()),
        }
    }
}

pub(super) fn end_sessions(db: &Connection, user: &str) -> Result<()> {
    db.execute("DELETE FROM tokens WHERE kind = 'session' AND user = ?", [user])?;
    Ok(())
}

fn random_secret() -> String {
    format!("{PREFIX}{}", hex::encode(rand::random::<[u8; RANDOM_BYTES]>()))
}

/// Whether it has the form of the secrets that matchbook makes, which are too long to guess.
pub fn is_random(secret: &str) -> bool {
    secret.strip_prefix(PREFIX).is_some_and(|digits| digits.len() == 2 * RANDOM_BYTES)
}

fn hash(secret: &str) -> [u8; 32] {
    blake3::hash(secret.as_bytes()).into()
}

fn insert(
    db: &Connection,
    token: String,
    user: &str,
    kind: &str,
    label: &str,
    days: Option<u16>,
) -> Result<IssuedToken> {
    db.execute("DELETE FROM tokens WHERE expires < ?", [now()])?;
    db.execute(
        "INSERT INTO tokens (hash, user, kind, label, created, expires) VALUES (?, ?, ?, ?, ?, ?)",
        params![hash(&token), user, kind, label, now(), days.map(|days| now() + milliseconds(days))],
    )?;
    Ok(IssuedToken { id: db.last_insert_rowid(), token })
}

fn milliseconds(days: u16) -> i64 {
    i64::from(days) * 24 * 60 * 60 * 1000
}
