//! What a table needs from a database. Table names here are already quoted.

use std::sync::Arc;

use super::kind::{Field, Kind};
use crate::connector::Shard;
use crate::error::{Context, Error, Result};
use crate::journal::Journal;
use crate::table::{Column, Name, Stream};

pub trait Database: Send + Sync {
    /// With no secret in it.
    fn location(&self) -> String;

    /// A session that can change nothing, or `None` if the database is a file that is not there yet.
    fn reader(&self, journal: &Journal) -> Result<Option<Box<dyn Session>>>;

    /// A session of which nothing remains unless it commits.
    fn writer(&self, table: &str, journal: &Journal) -> Result<Box<dyn Session>>;

    /// Whether a writer's session is one transaction, which should not wait for rows to be computed.
    fn holds_a_transaction(&self) -> bool;

    /// The type of a new column.
    fn declare(&self, kind: &Kind) -> String;

    fn longest_name(&self) -> usize;
}

/// Some rows as the database sent them: how many, and the work that makes columns of them.
pub type Block = (usize, Box<dyn FnOnce() -> Result<Vec<Column>> + Send>);

/// One part of publishing rows.
pub enum Action {
    Run(String),
    /// Waits for a table, and keeps other writers out of it.
    Lock {
        table: String,
        from_readers: bool,
    },
    /// Fails if the query gives a row.
    Refuse {
        query: String,
        error: Error,
    },
    /// Moves the counter of each of these columns that has one past its values.
    AdvanceCounters {
        table: String,
        columns: Vec<Name>,
    },
}

/// Another table's foreign key to the one that is written.
#[derive(serde::Deserialize)]
pub struct Reference {
    /// As SQL names it.
    pub child: String,
    pub child_columns: Vec<String>,
    pub key: Vec<String>,
    /// The database itself refuses to lose a row that is referred to, and never changes the child.
    pub is_enforced: bool,
}

impl Reference {
    pub fn parse_all(rows: &[String]) -> Result<Vec<Reference>> {
        rows.iter().map(|row| serde_json::from_str(row).context("a foreign key")).collect()
    }
}

pub trait Session: Send {
    /// Gives the number of rows affected.
    fn execute(&mut self, sql: &str) -> Result<u64>;

    /// The first column, which is text, of each row.
    fn texts(&mut self, sql: &str) -> Result<Vec<String>>;

    fn exists(&mut self, table: &str) -> Result<bool>;

    /// Refuses anything but one query.
    fn describe(&mut self, query: &str) -> Result<Vec<Field>>;

    /// The columns of a table, which the account need not be allowed to read.
    fn columns(&mut self, table: &str) -> Result<Vec<Field>>;

    /// A name in the schema that holds `table`, if the database has schemas and that table.
    fn beside(&mut self, table: &str, name: &str) -> Result<Option<String>>;

    fn references(&mut self, table: &str) -> Result<Vec<Reference>>;

    fn primary_key(&mut self, table: &str) -> Result<Vec<String>>;

    /// Whether replacing the table would lose someone's work, such as an index, a view or a grant, or is not allowed.
    fn is_built_upon(&mut self, table: &str) -> Result<bool>;

    /// A cheap guess at the number of rows; 0 if there is none.
    fn estimate(&mut self, table: &str) -> Result<u64>;

    /// `query` cut down to one shard's rows. `table` is given if the query reads all of one.
    fn share(&mut self, query: &str, table: Option<&str>, shard: Shard) -> Result<String>;

    fn read(&mut self, query: &str, fields: Arc<[Field]>, emit: &mut dyn FnMut(Block) -> Result<()>) -> Result<()>;

    /// A name for a table that ends with the session, if the account may make one.
    fn temporary_name(&mut self) -> Result<Option<String>>;

    /// Makes an empty table that no one else sees, and gives its name. `name` is free to be used for it.
    fn stage(&mut self, name: &str, fields: &[Field]) -> Result<String>;

    /// As [`Session::stage`], filled by a query. Also gives the number of rows.
    fn stage_query(&mut self, name: &str, fields: &[Field], query: &str) -> Result<(String, u64)>;

    /// Gives the staged column the type it had where it was read, if that changes no value.
    fn restore_type(&mut self, stage: &str, field: &Field, original: &Field) -> Result<()>;

    fn load(&mut self, table: &str, fields: Arc<[Field]>, rows: Stream, journal: &Journal) -> Result<()>;

    /// Whether rows can be added to a table before the commit without holding up its readers and other writers.
    fn appends_unseen(&self) -> bool;

    /// What makes `stage` the table `table`, whose own name, less its schema, is `name`.
    fn replacing(&mut self, table: &str, name: &str, stage: &str, fields: &[Field]) -> Result<Vec<Action>>;

    fn emptying(&mut self, table: &str) -> Result<Vec<Action>>;

    /// Whether foreign keys are enforced while it writes, so that a table that is referred to cannot be emptied.
    fn enforces_references(&self) -> bool;

    /// What an `INSERT` needs after its columns, to give values to those that have a counter.
    fn overriding(&self) -> &'static str;

    fn perform(&mut self, action: &Action) -> Result<()>;

    /// Performs the actions and keeps all that the session did, or nothing.
    fn commit(&mut self, actions: &[Action]) -> Result<()>;
}

pub fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

pub fn quote_all<'a>(names: impl IntoIterator<Item = &'a Name>) -> String {
    names.into_iter().map(|name| quote(name)).collect::<Vec<_>>().join(", ")
}

pub fn column_list(fields: &[Field]) -> String {
    quote_all(fields.iter().map(|field| &field.name))
}

pub fn creating(table: &str, fields: &[Field]) -> String {
    let columns: Vec<String> =
        fields.iter().map(|field| format!("{} {}", quote(&field.name), field.declared)).collect();
    format!("CREATE TABLE {table} ({})", columns.join(", "))
}

pub fn refuse_if_any(session: &mut dyn Session, query: &str, error: &Error) -> Result<()> {
    if session.texts(query)?.is_empty() { Ok(()) } else { Err(error.clone()) }
}
