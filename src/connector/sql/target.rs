//! The table or the query that a dataset names, and how it is read.

use std::any::Any;
use std::sync::Arc;

use serde::Deserialize;

use super::kind::{Field, Kind, schema_of};
use super::session::{Database, Session, quote, quote_all};
use crate::config::Node;
use crate::connector::service::ahead;
use crate::connector::{Read, Table};
use crate::error::{Error, ErrorKind, Result};
use crate::journal::Journal;
use crate::state::Home;
use crate::table::{Batch, Column, ColumnBuilder, Origin, Sources, Stream, Task};

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Mode {
    #[default]
    Basic,
    /// Every cell is read as text.
    Expert,
}

#[derive(Clone)]
pub(super) struct SqlTable {
    pub(super) database: Arc<dyn Database>,
    pub(super) home: Home,
    pub(super) connector: String,
    pub(super) schema: Option<String>,
    /// A dataset that is only a query has none.
    pub(super) name: Option<String>,
    pub(super) select: Option<Node>,
    pub(super) mode: Mode,
}

/// What a read asks of the database.
pub(super) struct Query {
    pub(super) sql: String,
    pub(super) fields: Vec<Field>,
    /// The table, if all its rows are read.
    pub(super) whole: Option<String>,
}

impl SqlTable {
    pub(super) fn name(&self) -> Result<&str> {
        self.name.as_deref().ok_or_else(|| Error::new("this dataset is only a query").hint("give it a `table`"))
    }

    /// A table of this dataset's schema, as SQL names it.
    pub(super) fn qualified(&self, name: &str) -> Result<String> {
        self.schema.iter().map(String::as_str).chain([name]).try_for_each(|name| self.check_name(name))?;
        Ok(self.schema.iter().map(|schema| quote(schema) + ".").collect::<String>() + &quote(name))
    }

    /// Postgres would cut a long name short without a word.
    pub(super) fn check_name(&self, name: &str) -> Result<()> {
        match self.database.longest_name() {
            longest if name.len() > longest => Err(Error::new(format!(
                "the name `{name}` is longer than the {longest} bytes that the database allows"
            ))),
            _ if name.contains('\0') => Err(Error::new("a table's or column's name cannot hold a NUL character")),
            _ => Ok(()),
        }
    }

    /// `None` if the table is not there.
    pub(super) fn query(&self, session: &mut dyn Session, read: &Read) -> Result<Option<Query>> {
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

    pub(super) fn open_query(&self, read: &Read) -> Result<Option<(Box<dyn Session>, Query)>> {
        let Some(mut session) = self.database.reader(&read.journal)? else { return Ok(None) };
        Ok(self.query(&mut *session, read)?.map(|query| (session, query)))
    }

    pub(super) fn missing(&self) -> Error {
        let name = self.name.as_deref().unwrap_or_default();
        let message = format!("connector `{}` ({}) has no table `{name}`", self.connector, self.database.location());
        Error::of(ErrorKind::NotFound, message).hint(match name.contains('.') {
            true => "give the part before the dot as `schema:`",
            false => "letter case counts; or run the recipe that writes it",
        })
    }

    pub(super) fn stream(
        &self,
        mut session: Box<dyn Session>,
        query: Query,
        source: String,
        journal: Journal,
    ) -> Stream {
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

fn to_text(column: Column) -> Column {
    let Column::Values(values) = &column else { return column };
    let mut text = ColumnBuilder::with_capacity(values.len());
    values.iter().for_each(|value| text.push((!value.is_missing()).then(|| value.to_string()).into()));
    text.finish()
}

pub(super) fn as_sql(table: &dyn Table) -> Option<&SqlTable> {
    (table as &dyn Any).downcast_ref()
}
