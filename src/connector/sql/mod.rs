//! Datasets that are tables or queries of a database: Postgres or SQLite.

mod kind;
mod merging;
mod postgres;
mod session;
mod sqlite;
mod text;
mod writing;

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use self::kind::{Field, Kind};
use self::session::{Action, Database, Session, quote, quote_all};
use super::folder::Folder;
use super::service::{Retry, ahead, seconds};
use super::{Declared, Read, Staged, Table, Write, files};
use crate::config::Node;
use crate::error::{Error, ErrorKind, Result};
use crate::journal::Journal;
use crate::state::Home;
use crate::table::{Batch, Column, ColumnBuilder, Origin, Schema, Sources, Stream, Task};

#[derive(Deserialize)]
struct ConnectorOptions {
    uri: String,
    timeout: Option<f64>,
    max_tries: Option<u32>,
    #[serde(rename = "encoding")]
    _encoding: Option<Node>,
}

#[derive(Deserialize)]
struct DatasetOptions {
    table: Option<String>,
    schema: Option<String>,
    select: Option<Node>,
    #[serde(default)]
    mode: Mode,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    #[default]
    Basic,
    /// Every cell is read as text.
    Expert,
}

pub fn open(declared: &Declared) -> Result<Arc<dyn Table>> {
    let connector = declared.connector_name;
    let options: ConnectorOptions =
        declared.connector_options().map_err(|error| error.context(format!("connector `{connector}`")))?;
    let DatasetOptions { table, schema, select, mode } = declared.dataset_options()?;
    declared.warn_unused(&["encoding"], "the database converts its text to UTF-8");
    if table.is_none() && select.is_none() {
        return Err(Error::new("`table` is missing").hint("add `table:`, or a query as `select:`"));
    }
    let (timeout, retry) = (seconds(options.timeout.unwrap_or(10.0))?, Retry::new(options.max_tries));
    let (scheme, address) = options.uri.trim().split_once(':').unwrap_or_default();
    // SQLAlchemy names its driver after a plus sign.
    let database: Arc<dyn Database> = match scheme.split('+').next() {
        Some("postgres" | "postgresql") => Arc::new(postgres::Postgres::new(
            connector,
            address.trim_start_matches("//"),
            declared.root,
            timeout,
            retry,
        )?),
        Some("sqlite") if schema.is_some() => return Err(Error::new("SQLite has no `schema`")),
        Some("sqlite") => {
            let (path, label) = (sqlite_path(declared.root, address)?, format!("connector `{connector}`"));
            Arc::new(sqlite::Sqlite { path, timeout, label })
        }
        _ => {
            return Err(Error::new(format!(
                "the `uri` of connector `{connector}` must start with postgres:// or sqlite:"
            )));
        }
    };
    let (home, connector) = (declared.home.clone(), connector.to_owned());
    Ok(Arc::new(SqlTable { database, home, connector, schema, name: table, select, mode }))
}

/// `sqlite:a.db`, `sqlite://a.db` and SQLAlchemy's `sqlite:///a.db` are in the workspace; a fourth slash is the root.
fn sqlite_path(root: &Path, address: &str) -> Result<PathBuf> {
    let written = address.strip_prefix("///").or(address.strip_prefix("//")).unwrap_or(address);
    if written.is_empty() || written == ":memory:" {
        return Err(Error::new("a SQLite `uri` names a file").hint("write sqlite:///data/people.db"));
    }
    let (folder, name) = written.split_at(written.rfind('/').map_or(0, |slash| slash + 1));
    files::check_name(name)?;
    Folder::new(root, folder)?.path_of(name)
}

#[derive(Clone)]
struct SqlTable {
    database: Arc<dyn Database>,
    home: Home,
    connector: String,
    schema: Option<String>,
    /// A dataset that is only a query has none.
    name: Option<String>,
    select: Option<Node>,
    mode: Mode,
}

/// What a read asks of the database.
struct Query {
    sql: String,
    fields: Vec<Field>,
    /// The table, if all its rows are read.
    whole: Option<String>,
}

impl SqlTable {
    fn name(&self) -> Result<&str> {
        self.name.as_deref().ok_or_else(|| Error::new("this dataset is only a query").hint("give it a `table`"))
    }

    /// A table of this dataset's schema, as SQL names it.
    fn qualified(&self, name: &str) -> Result<String> {
        self.schema.iter().map(String::as_str).chain([name]).try_for_each(|name| self.check_name(name))?;
        Ok(self.schema.iter().map(|schema| quote(schema) + ".").collect::<String>() + &quote(name))
    }

    /// Postgres would cut a long name short without a word.
    fn check_name(&self, name: &str) -> Result<()> {
        match self.database.longest_name() {
            longest if name.len() > longest => Err(Error::new(format!(
                "the name `{name}` is longer than the {longest} bytes that the database allows"
            ))),
            _ if name.contains('\0') => Err(Error::new("a table's or column's name cannot hold a NUL character")),
            _ => Ok(()),
        }
    }

    /// `None` if the table is not there.
    fn query(&self, session: &mut dyn Session, read: &Read) -> Result<Option<Query>> {
        let select = read.select.as_ref().or(self.select.as_ref());
        let mut query = if let Some(select) = select.filter(|select| select.items().is_none()) {
            let text: String = select.read()?;
            let text = text.trim_end_matches(|letter: char| letter == ';' || letter.is_whitespace());
            let fields = session.describe(text).map_err(|error| error.at(&select.span))?;
            // Line breaks end any comment.
            Query { sql: format!("SELECT * FROM (\n{text}\n) AS selected"), fields, whole: None }
        } else {
            let table = self.qualified(self.name()?)?;
            if !session.exists(&table)? {
                return Ok(None);
            }
            let mut sql = format!("SELECT * FROM {table}");
            if let Some(select) = select {
                let stored = schema_of(&session.describe(&sql)?);
                let names = Error::all(select.read::<Vec<String>>()?.iter().map(|name| stored.resolve(name)));
                sql = format!("SELECT {} FROM {table}", quote_all(&names.map_err(|error| error.at(&select.span))?));
            }
            Query { fields: session.describe(&sql)?, sql, whole: Some(table) }
        };
        let names = schema_of(&query.fields);
        if let Some((_, twice)) =
            query.fields.iter().enumerate().find(|(at, field)| names.position(&field.name) != Some(*at))
        {
            return Err(
                Error::new(format!("the query gives two columns named `{}`", twice.name)).hint("rename one with AS")
            );
        }
        if self.mode == Mode::Expert {
            query.fields.iter_mut().for_each(|field| field.kind = Kind::Text);
        }
        Ok(Some(query))
    }

    fn open_query(&self, read: &Read) -> Result<Option<(Box<dyn Session>, Query)>> {
        let Some(mut session) = self.database.reader(&read.journal)? else { return Ok(None) };
        Ok(self.query(&mut *session, read)?.map(|query| (session, query)))
    }

    fn missing(&self) -> Error {
        let name = self.name.as_deref().unwrap_or_default();
        let message = format!("connector `{}` ({}) has no table `{name}`", self.connector, self.database.location());
        Error::of(ErrorKind::NotFound, message).hint(match name.contains('.') {
            true => "give the part before the dot as `schema:`",
            false => "letter case counts; or run the recipe that writes it",
        })
    }

    fn stream(&self, mut session: Box<dyn Session>, query: Query, source: String, journal: Journal) -> Stream {
        let (schema, sources) = (schema_of(&query.fields), Sources::from([source]));
        let (names, as_text, mut rows_before) = (Arc::new(schema.clone()), self.mode == Mode::Expert, 0);
        let blocks = ahead(move |emit| session.read(&query.sql, query.fields.into(), emit));
        let tasks = blocks.map(move |block| {
            let (rows, decode) = journal.check().and(block)?;
            let ranks = rows_before + 1..=rows_before + rows as u64;
            rows_before += rows as u64;
            journal.advance(rows as u64);
            let (names, sources) = (names.clone(), sources.clone());
            Ok(Box::new(move || {
                let columns = decode()?.into_iter().map(|column| if as_text { to_text(column) } else { column });
                Ok(Batch::new(sources, ranks.map(Origin).collect()).with_columns(names.names().cloned().zip(columns)))
            }) as Task)
        });
        Stream::new(schema, tasks)
    }
}

fn schema_of(fields: &[Field]) -> Schema {
    Schema::new(fields.iter().map(|field| field.name.clone()))
}

fn to_text(column: Column) -> Column {
    let Column::Values(values) = &column else { return column };
    let mut text = ColumnBuilder::with_capacity(values.len());
    values.iter().for_each(|value| text.push((!value.is_missing()).then(|| value.to_string()).into()));
    text.finish()
}

fn as_sql(table: &dyn Table) -> Option<&SqlTable> {
    (table as &dyn Any).downcast_ref()
}

impl Table for SqlTable {
    fn location(&self) -> String {
        let name: Vec<&str> = self.schema.iter().chain(&self.name).map(String::as_str).collect();
        format!("{}/{}", self.database.location(), name.join("."))
    }

    fn schema(&self, read: &Read) -> Result<Option<Schema>> {
        Ok(self.open_query(read)?.map(|(_, query)| schema_of(&query.fields)))
    }

    fn read(&self, read: &Read) -> Result<Stream> {
        let (mut session, mut query) = self.open_query(read)?.ok_or_else(|| self.missing())?;
        let mut rows = query.whole.as_ref().map_or(Ok(0), |table| session.estimate(table))?;
        let mut source = self.name.clone().unwrap_or_else(|| "the query".to_owned());
        if let Some(shard) = read.shard {
            query.sql = session.share(&query.sql, query.whole.as_deref(), shard)?;
            rows /= shard.count as u64;
            source = format!("{source}, shard {}/{}", shard.index + 1, shard.count);
        }
        if let Some(sample) = read.sample {
            query.sql = format!("SELECT * FROM ({}) AS sampled LIMIT {}", query.sql, sample.min(i64::MAX as usize));
        }
        read.journal.expect(rows);
        Ok(self.stream(session, query, source, read.journal.clone()))
    }

    fn write(&self, rows: Stream, write: &Write) -> Result<Box<dyn Staged>> {
        Ok(Box::new(self.stage_rows(rows, write)?))
    }

    fn delete(&self) -> Result<()> {
        let table = self.qualified(self.name()?)?;
        self.database
            .writer(&table, &Journal::default())?
            .commit(&[Action::Run(format!("DROP TABLE IF EXISTS {table}"))])
    }

    fn publish_shards(&self, count: usize, write: &Write) -> Result<()> {
        self.publish(count, write)
    }

    fn copy_from(&self, source: &dyn Table, read: &Read, write: &Write) -> Result<Option<(Box<dyn Staged>, u64)>> {
        let near = |source: &&SqlTable| {
            source.connector == self.connector && source.mode == Mode::Basic && read.shard.is_none()
        };
        let Some(source) = as_sql(source).filter(near) else { return Ok(None) };
        let copied = self.stage_query(write, |session| source.query(session, read)?.ok_or_else(|| source.missing()))?;
        Ok(copied.map(|(staged, rows)| (Box::new(staged) as Box<dyn Staged>, rows)))
    }
}
