//! Datasets that are tables or queries of a database: Postgres or SQLite.

mod kind;
mod merging;
mod postgres;
mod session;
mod sqlite;
mod target;
mod text;
mod writing;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use self::kind::schema_of;
use self::session::{Action, Database};
use self::target::{Mode, SqlTable, as_sql};
use super::folder::Folder;
use super::service::{Retry, seconds};
use super::{Declared, Read, Staged, Table, Write, files};
use crate::config::Node;
use crate::error::{Error, Result};
use crate::journal::Journal;
use crate::table::{Schema, Stream};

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
