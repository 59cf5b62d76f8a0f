//! SQLite. Rows are staged in a temporary table, so the file is locked only during the commit.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::kind::{Field, Kind};
use super::session::{Action, Block, Database, Reference, Session, creating, literal, refuse_if_any};
use super::text;
use crate::connector::Shard;
use crate::error::{Context, Error, Result};
use crate::journal::Journal;
use crate::table::{Cell, ColumnBuilder, Stream, Value};

const STAGE: &str = "temp.matchbook_stage";

/// `TEXT` in a type's name stops SQLite from turning the digits into a float.
const TYPES: &[(&str, Kind)] = &[
    ("BOOLEAN", Kind::Bool),
    ("INTEGER", Kind::Int),
    ("INTEGER", Kind::LargeInt),
    ("INT", Kind::Int),
    ("REAL", Kind::Float),
    ("DECIMAL TEXT", Kind::Decimal),
    ("DATE", Kind::Date),
    ("DATETIME", Kind::DateTime),
    ("TIMESTAMP", Kind::DateTime),
    ("TIME", Kind::Time),
    ("JSON TEXT", Kind::Json),
    ("JSON", Kind::Json),
];

pub struct Sqlite {
    pub path: PathBuf,
    pub timeout: Duration,
    /// What its errors start with.
    pub label: String,
}

impl Sqlite {
    fn connect(&self, flags: OpenFlags) -> Result<Box<dyn Session>> {
        let connection = Connection::open_with_flags(&self.path, flags).context(&self.label)?;
        connection.busy_timeout(self.timeout).context(&self.label)?;
        // Or a misspelt "column" would be read as that text, in every row.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false).context(&self.label)?;
        Ok(Box::new(File { connection, label: self.label.clone() }))
    }
}

impl Database for Sqlite {
    fn location(&self) -> String {
        format!("sqlite:{}", self.path.display())
    }

    fn reader(&self, _journal: &Journal) -> Result<Option<Box<dyn Session>>> {
        // Not read-only, or it could not undo what a killed writer left. It only ever runs views.
        self.path.exists().then(|| self.connect(OpenFlags::SQLITE_OPEN_READ_WRITE)).transpose()
    }

    fn writer(&self, _table: &str, _journal: &Journal) -> Result<Box<dyn Session>> {
        self.path.parent().map_or(Ok(()), std::fs::create_dir_all).context(&self.label)?;
        self.connect(OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)
    }

    fn declare(&self, kind: &Kind) -> String {
        let kind = if matches!(kind, Kind::Array(_)) { &Kind::Json } else { kind };
        TYPES.iter().find(|(_, known)| known == kind).map_or("TEXT", |(name, _)| name).to_owned()
    }

    fn holds_a_transaction(&self) -> bool {
        false
    }

    fn longest_name(&self) -> usize {
        usize::MAX
    }
}

fn kind_of(declared: &str) -> Kind {
    TYPES.iter().find(|(name, _)| name.eq_ignore_ascii_case(declared)).map_or(Kind::Text, |(_, kind)| kind.clone())
}

struct File {
    connection: Connection,
    label: String,
}

impl File {
    /// The table's name as the catalogue spells it, as a literal.
    fn own_name(table: &str) -> String {
        literal(&table[1..table.len() - 1].replace("\"\"", "\""))
    }
}

impl Session for File {
    fn execute(&mut self, sql: &str) -> Result<u64> {
        self.connection.execute(sql, []).map(|rows| rows as u64).context(&self.label)
    }

    fn texts(&mut self, sql: &str) -> Result<Vec<String>> {
        let mut statement = self.connection.prepare(sql).context(&self.label)?;
        statement.query_map([], |row| row.get(0)).and_then(Iterator::collect).context(&self.label)
    }

    fn exists(&mut self, table: &str) -> Result<bool> {
        Ok(!self.texts(&format!("SELECT name FROM pragma_table_info({})", Self::own_name(table)))?.is_empty())
    }

    fn describe(&mut self, query: &str) -> Result<Vec<Field>> {
        self.execute("DROP VIEW IF EXISTS temp.matchbook_query")?;
        self.execute(&format!("CREATE TEMP VIEW matchbook_query AS {query}"))?;
        let names = self.texts("SELECT name FROM pragma_table_info('matchbook_query')")?;
        let types = self.texts("SELECT type FROM pragma_table_info('matchbook_query')")?;
        let field =
            |(name, declared): (String, String)| Field { name: name.into(), kind: kind_of(&declared), declared };
        Ok(names.into_iter().zip(types).map(field).collect())
    }

    fn columns(&mut self, table: &str) -> Result<Vec<Field>> {
        let mut fields = self.describe(&format!("SELECT * FROM {table}"))?;
        // Outside a strict table, as in our staging one, that type would turn `007` into 7.
        fields
            .iter_mut()
            .filter(|field| field.declared.eq_ignore_ascii_case("ANY"))
            .for_each(|field| field.declared.clear());
        Ok(fields)
    }

    fn beside(&mut self, _table: &str, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }

    fn references(&mut self, table: &str) -> Result<Vec<Reference>> {
        let name = Self::own_name(table);
        // A foreign key that names no column refers to the primary key.
        Reference::parse_all(&self.texts(&format!(
            "SELECT json_object('child', printf('\"%w\"', child.name), 'is_enforced', json('false'),
                 'child_columns', json_group_array(reference.\"from\"),
                 'key', json_group_array(coalesce(reference.\"to\", parent.name, 'rowid')))
             FROM sqlite_schema AS child JOIN pragma_foreign_key_list(child.name) AS reference
             LEFT JOIN pragma_table_info({name}) AS parent ON parent.pk = reference.seq + 1
             WHERE child.type = 'table' AND reference.\"table\" = {name} COLLATE NOCASE AND child.name <> {name} COLLATE NOCASE
             GROUP BY child.name, reference.id"
        ))?)
    }

    fn primary_key(&mut self, table: &str) -> Result<Vec<String>> {
        self.texts(&format!("SELECT name FROM pragma_table_info({}) WHERE pk > 0", Self::own_name(table)))
    }

    fn is_built_upon(&mut self, table: &str) -> Result<bool> {
        let name = Self::own_name(table);
        let signs = self.texts(&format!(
            "SELECT name FROM sqlite_schema WHERE tbl_name = {name} COLLATE NOCASE AND (type <> 'table'
                 OR upper(sql) GLOB '*[^A-Z0-9_\"]CHECK[^A-Z0-9_\"]*' OR upper(sql) GLOB '*[^A-Z0-9_\"]COLLATE[^A-Z0-9_]*')
             UNION SELECT name FROM pragma_table_list({name}) WHERE type <> 'table' OR strict
             UNION SELECT \"table\" FROM pragma_foreign_key_list({name})
             UNION SELECT name FROM pragma_table_xinfo({name}) WHERE pk OR hidden OR \"notnull\" OR dflt_value IS NOT NULL"
        ))?;
        Ok(!signs.is_empty() || !self.references(table)?.is_empty())
    }

    fn estimate(&mut self, _table: &str) -> Result<u64> {
        Ok(0)
    }

    fn share(&mut self, query: &str, _table: Option<&str>, Shard { index, count }: Shard) -> Result<String> {
        let counted = self.texts(&format!("SELECT CAST(count(*) AS TEXT) FROM ({query})"))?;
        let rows: usize = counted.concat().parse().context(&self.label)?;
        let [from, to] = [index, index + 1].map(|index| rows * index / count);
        Ok(format!("SELECT * FROM ({query}) LIMIT {} OFFSET {from}", to - from))
    }

    fn read(&mut self, query: &str, fields: Arc<[Field]>, emit: &mut dyn FnMut(Block) -> Result<()>) -> Result<()> {
        let mut statement = self.connection.prepare(query).context(&self.label)?;
        let mut found = statement.query([]).context(&self.label)?;
        let mut rows = Stream::BATCH_ROWS;
        while rows == Stream::BATCH_ROWS {
            let mut columns: Vec<ColumnBuilder> = fields.iter().map(|_| ColumnBuilder::default()).collect();
            rows = 0;
            while rows < Stream::BATCH_ROWS
                && let Some(row) = found.next().context(&self.label)?
            {
                for (at, (field, column)) in fields.iter().zip(&mut columns).enumerate() {
                    let cell = row.get_ref(at).context(&self.label)?;
                    push(&field.kind, cell, column)
                        .map_err(|error| error.context(format!("column `{}`", field.name)))?;
                }
                rows += 1;
            }
            emit((rows, Box::new(|| Ok(columns.into_iter().map(ColumnBuilder::finish).collect()))))?;
        }
        Ok(())
    }

    fn temporary_name(&mut self) -> Result<Option<String>> {
        Ok(Some(STAGE.to_owned()))
    }

    fn stage(&mut self, _name: &str, fields: &[Field]) -> Result<String> {
        self.execute(&creating(STAGE, fields)).map(|_| STAGE.to_owned())
    }

    fn stage_query(&mut self, name: &str, fields: &[Field], query: &str) -> Result<(String, u64)> {
        let stage = self.stage(name, fields)?;
        self.execute(&format!("INSERT INTO {stage} {query}")).map(|rows| (stage, rows))
    }

    fn restore_type(&mut self, _stage: &str, _field: &Field, _original: &Field) -> Result<()> {
        Ok(())
    }

    fn load(&mut self, table: &str, fields: Arc<[Field]>, rows: Stream, journal: &Journal) -> Result<()> {
        let transaction = self.connection.transaction().context(&self.label)?;
        let sql = format!("INSERT INTO {table} VALUES ({})", vec!["?"; fields.len()].join(", "));
        let mut statement = transaction.prepare(&sql).context(&self.label)?;
        let kinds: Vec<Kind> = fields.iter().map(|field| kind_of(&field.declared)).collect();
        let mut printed = String::new();
        for batch in rows.batches() {
            let batch = journal.check().and(batch)?;
            for row in 0..batch.len() {
                for (at, (kind, (name, column))) in kinds.iter().zip(batch.columns()).enumerate() {
                    let value = storable(kind, column.cell(row), &mut printed)
                        .map_err(|error| error.context(format!("{}, column `{name}`", batch.place(row))))?;
                    statement.raw_bind_parameter(at + 1, value).context(&self.label)?;
                }
                statement.raw_execute().context(&self.label)?;
            }
        }
        drop(statement);
        transaction.commit().context(&self.label)
    }

    fn appends_unseen(&self) -> bool {
        false
    }

    fn replacing(&mut self, table: &str, _name: &str, stage: &str, fields: &[Field]) -> Result<Vec<Action>> {
        let statements = [
            format!("DROP TABLE IF EXISTS {table}"),
            creating(table, fields),
            format!("INSERT INTO {table} SELECT * FROM {stage}"),
        ];
        Ok(statements.map(Action::Run).into())
    }

    fn emptying(&mut self, table: &str) -> Result<Vec<Action>> {
        Ok(vec![Action::Run(format!("DELETE FROM {table}"))])
    }

    fn enforces_references(&self) -> bool {
        false
    }

    fn overriding(&self) -> &'static str {
        ""
    }

    fn perform(&mut self, action: &Action) -> Result<()> {
        match action {
            Action::Run(statement) => self.connection.execute_batch(statement).context(&self.label),
            Action::Refuse { query, error } => refuse_if_any(self, query, error),
            // The commit locks the whole file, and SQLite keeps its own counters up.
            Action::Lock { .. } | Action::AdvanceCounters { .. } => Ok(()),
        }
    }

    fn commit(&mut self, actions: &[Action]) -> Result<()> {
        // With foreign keys on, emptying a table could cascade to others.
        self.connection.execute_batch("PRAGMA foreign_keys = OFF; BEGIN IMMEDIATE").context(&self.label)?;
        actions.iter().try_for_each(|action| self.perform(action))?;
        self.connection.execute_batch("COMMIT").context(&self.label)
    }
}

fn push(kind: &Kind, cell: ValueRef, column: &mut ColumnBuilder) -> Result<()> {
    match cell {
        ValueRef::Null => column.push_null(),
        ValueRef::Integer(flag @ (0 | 1)) if *kind == Kind::Bool => column.push(Value::Bool(flag == 1)),
        ValueRef::Integer(number) => column.push(number.into()),
        ValueRef::Real(number) => column.push(number.into()),
        ValueRef::Blob(bytes) => column.push_str(&format!("\\x{}", hex::encode(bytes))),
        ValueRef::Text(bytes) => match str::from_utf8(bytes).map_err(|_| Error::new("the text is not UTF-8"))? {
            text if *kind == Kind::Text => column.push_str(text),
            text => column.push(text::parse(kind, text)),
        },
    }
    Ok(())
}

fn storable<'a>(kind: &Kind, cell: Cell<'a>, printed: &'a mut String) -> Result<ValueRef<'a>> {
    printed.clear();
    Ok(match (kind, cell) {
        (Kind::Text, Cell::Text(text)) => ValueRef::Text(text.as_bytes()),
        (Kind::Bool | Kind::Int, Cell::Other(Value::Bool(flag))) => ValueRef::Integer((*flag).into()),
        (Kind::Int | Kind::Float, Cell::Other(Value::Int(number))) => ValueRef::Integer(*number),
        (Kind::Int | Kind::Float, Cell::Other(Value::Float(number))) => ValueRef::Real(*number),
        _ if text::print(kind, cell, printed)? => ValueRef::Text(printed.as_bytes()),
        _ => ValueRef::Null,
    })
}
