//! Rows go to a staging table; one transaction then swaps it in, or merges it with what is there.

use super::kind::{self, Field, Kind};
use super::session::{Session, column_list, inserting, quote};
use super::{Query, SqlTable, as_sql, schema_of};
use crate::config::WriteMode;
use crate::connector::service::require_shards;
use crate::connector::{Shard, Staged, Write};
use crate::error::{Error, Result};
use crate::table::{Name, Schema, Stream};

/// A session that has the rows, and the statements that will publish them.
pub struct Pending {
    session: Box<dyn Session>,
    statements: Vec<String>,
}

impl Staged for Pending {
    fn commit(mut self: Box<Self>) -> Result<()> {
        self.session.commit(&self.statements)
    }
}

/// The table being written.
struct Target {
    session: Box<dyn Session>,
    mode: WriteMode,
    name: String,
    table: String,
    stage: String,
}

impl SqlTable {
    /// A name for one of our own tables beside `name`, short enough whatever the length of that.
    fn beside(name: &str, role: &str) -> String {
        format!("matchbook_{}_{role}", &blake3::hash(name.as_bytes()).to_hex()[..16])
    }

    fn part(&self, Shard { index, count }: Shard) -> Result<String> {
        Ok(Self::beside(self.name()?, &format!("shard_{}_of_{count}", index + 1)))
    }

    fn target(&self, write: &Write) -> Result<Target> {
        let (name, mode) = match write.shard {
            Some(shard) => (self.part(shard)?, WriteMode::Create),
            None => (self.name()?.to_owned(), write.mode),
        };
        let (table, stage) = (self.qualified(&name)?, self.qualified(&Self::beside(&name, "stage"))?);
        Ok(Target { session: self.database.writer(&table, &write.journal)?, mode, name, table, stage })
    }

    pub(super) fn stage_rows(&self, rows: Stream, write: &Write) -> Result<Pending> {
        let schema = rows.schema().clone();
        if schema.is_empty() {
            return Err(Error::new("a table needs at least one column"));
        }
        schema.names().try_for_each(|name| self.check_name(name))?;
        let rows = rows.select(schema.clone());
        let mut target = self.target(write)?;
        if let Some(fields) = target.kept_fields(&schema)? {
            if target.mode == WriteMode::Append && target.session.appends_unseen() {
                target.session.load(&target.table, fields.into(), rows, &write.journal)?;
                return Ok(Pending { session: target.session, statements: Vec::new() });
            }
            target.stage = target.session.stage(&target.stage, &fields)?;
            target.session.load(&target.stage, fields.as_slice().into(), rows, &write.journal)?;
            return target.merging(&fields);
        }
        let originals = self.input_fields(write)?;
        let original = |name: &str| originals.iter().find(|original| &*original.name == name);
        let (kinds, rows) = kind::learn(&self.home, rows)?;
        let field = |(name, kind): (&Name, Kind)| match original(name) {
            Some(original) if kind == Kind::Null || original.kind == Kind::Json => original.clone(),
            _ => Field { name: name.clone(), declared: self.database.declare(&kind), kind },
        };
        let fields: Vec<Field> = schema.names().zip(kinds).map(field).collect();
        target.stage = target.session.stage(&target.stage, &fields)?;
        target.session.load(&target.stage, fields.as_slice().into(), rows, &write.journal)?;
        for field in &fields {
            let holds = |original: &&Field| original.kind.clone().join(field.kind.clone()) == original.kind;
            let alike = |original: &&Field| (original.kind == Kind::Text) == (field.kind == Kind::Text);
            if let Some(original) = original(&field.name).filter(holds).filter(alike)
                && original.declared != field.declared
            {
                target.session.restore_type(&target.stage, field, original)?;
            }
        }
        Ok(target.replacing(&fields))
    }

    /// The columns of the recipe's input, if that is in the same database.
    fn input_fields(&self, write: &Write) -> Result<Vec<Field>> {
        let Some((input, read)) = &write.input else {
            return Ok(Vec::new());
        };
        let near = |input: &&SqlTable| input.database.location() == self.database.location() && input.mode == self.mode;
        let opened = as_sql(&**input).filter(near).map(|input| input.open_query(read)).transpose()?;
        Ok(opened.flatten().map(|(_, query)| query.fields).unwrap_or_default())
    }

    /// Stages a query's rows inside the database. `None` if they need converting to the table's types.
    pub(super) fn stage_query(
        &self,
        write: &Write,
        query: impl FnOnce(&mut dyn Session) -> Result<Query>,
    ) -> Result<Option<(Pending, u64)>> {
        let mut target = self.target(write)?;
        let Query { sql, fields, .. } = query(&mut *target.session)?;
        let kept = target.kept_fields(&schema_of(&fields))?;
        if kept.as_ref().is_some_and(|kept| *kept != fields) {
            return Ok(None);
        }
        let (stage, rows) = target.session.stage_query(&target.stage, &fields, &sql)?;
        target.stage = stage;
        Ok(Some((if kept.is_some() { target.merging(&fields)? } else { target.replacing(&fields) }, rows)))
    }

    pub(super) fn publish(&self, count: usize, write: &Write) -> Result<()> {
        let (mut session, mut parts, mut missing) = (self.database.reader(&write.journal)?, Vec::new(), Vec::new());
        for index in 0..count {
            let table = self.qualified(&self.part(Shard { index, count })?)?;
            if let Some(session) = &mut session
                && session.exists(&table)?
            {
                let sql = format!("SELECT * FROM {table}");
                parts.push(Query { fields: session.describe(&sql)?, sql, whole: Some(table) });
            } else {
                missing.push(index);
            }
        }
        drop(session);
        require_shards(&missing, count)?;
        let drops: Vec<String> =
            parts.iter().flat_map(|part| &part.whole).map(|part| format!("DROP TABLE {part}")).collect();
        let write = Write { shard: None, ..write.clone() };
        let fields = parts.first().map(|part| part.fields.clone()).unwrap_or_default();
        let sql = parts.iter().map(|part| part.sql.as_str()).collect::<Vec<_>>().join(" UNION ALL ");
        // Shards that saw different values may have chosen different types: their rows then go through matchbook.
        let inside = match parts.iter().all(|part| part.fields == fields) {
            true => self.stage_query(&write, |_| Ok(Query { sql, fields, whole: None }))?,
            false => None,
        };
        let mut pending = match inside {
            Some((pending, _)) => pending,
            None => self.stage_rows(self.concatenate(parts, &write), &write)?,
        };
        pending.statements.extend(drops);
        Box::new(pending).commit()
    }

    fn concatenate(&self, parts: Vec<Query>, write: &Write) -> Stream {
        let schema = Schema::new(parts.iter().flat_map(|part| &part.fields).map(|field| field.name.clone()));
        let (table, journal) = (SqlTable { mode: super::Mode::Basic, ..self.clone() }, write.journal.aside());
        let tasks = parts.into_iter().flat_map(move |part| {
            let session = table.database.reader(&journal).and_then(|session| session.ok_or_else(|| table.missing()));
            match session {
                Ok(session) => table.stream(session, part, "a shard".to_owned(), journal.clone()),
                Err(error) => Stream::new(Schema::default(), std::iter::once(Err(error))),
            }
            .into_tasks()
        });
        Stream::new(schema, tasks)
    }
}

impl Target {
    /// The stored columns that match `schema`, in its order, if the table is to keep its definition.
    fn kept_fields(&mut self, schema: &Schema) -> Result<Option<Vec<Field>>> {
        let replaceable = self.mode == WriteMode::Create;
        if !self.session.exists(&self.table)? || (replaceable && !self.session.is_built_upon(&self.table)?) {
            return Ok(None);
        }
        let stored = self.session.describe(&format!("SELECT * FROM {}", self.table))?;
        let names = schema_of(&stored);
        let field = |name: &Name| {
            let name = names.resolve(name).map_err(|error| error.context(format!("table `{}`", self.name)))?;
            Ok(stored.iter().filter(move |field| field.name == name).cloned())
        };
        match Error::all(schema.names().map(field)) {
            Ok(fields) => Ok(Some(fields.into_iter().flatten().collect())),
            Err(error) if replaceable => Err(error.hint(
                "the table has indexes, constraints, views or grants, so it is refilled and not replaced: add the column to it, or drop it",
            )),
            Err(error) => Err(error),
        }
    }

    fn replacing(self, fields: &[Field]) -> Pending {
        let statements = self.session.replacing(&self.table, &quote(&self.name), &self.stage, fields);
        Pending { session: self.session, statements }
    }

    fn merging(mut self, fields: &[Field]) -> Result<Pending> {
        let insert = inserting(&self.table, &self.stage, fields);
        let mut statements = match self.mode {
            WriteMode::Create => vec![self.session.emptying(&self.table), insert],
            WriteMode::Append => vec![insert],
            WriteMode::Update => self.updating(fields)?,
        };
        statements.push(format!("DROP TABLE {}", self.stage));
        Ok(Pending { session: self.session, statements })
    }

    fn updating(&mut self, fields: &[Field]) -> Result<Vec<String>> {
        let (table, stage, schema) = (&self.table, &self.stage, schema_of(fields));
        let key = if schema.contains("_id") { vec!["_id".to_owned()] } else { self.session.primary_key(table)? };
        if key.is_empty() || !key.iter().all(|name| schema.contains(name)) {
            return Err(Error::new(format!("`mode: update` cannot tell which rows of `{}` to change", self.name))
                .hint("write a column `_id`, or all the columns of the table's primary key"));
        }
        let each = |names: &[String], separator, phrase: fn(&str) -> String| {
            names.iter().map(|name| phrase(&quote(name))).collect::<Vec<_>>().join(separator)
        };
        let (keys, known) = (each(&key, ", ", str::to_owned), each(&key, " AND ", |key| format!("{key} IS NOT NULL")));
        let repeats = format!("SELECT 'yes' FROM {stage} WHERE {known} GROUP BY {keys} HAVING count(*) > 1 LIMIT 1");
        if !self.session.texts(&repeats)?.is_empty() {
            return Err(Error::new(format!("several rows have the same {keys}, so all but one would be lost"))
                .hint("make the key unique, or use `mode: append`"));
        }
        let same = each(&key, " AND ", |key| format!("stored.{key} = fresh.{key}"));
        let others: Vec<String> =
            schema.names().map(|name| name.to_string()).filter(|name| !key.contains(name)).collect();
        let changes = each(&others, ", ", |column| format!("{column} = fresh.{column}"));
        let update = format!("UPDATE {table} AS stored SET {changes} FROM {stage} AS fresh WHERE {same}");
        let insert = format!(
            "INSERT INTO {table} ({}) SELECT fresh.* FROM {stage} AS fresh LEFT JOIN {table} AS stored ON {same} WHERE {}",
            column_list(fields),
            each(&key, " AND ", |key| format!("stored.{key} IS NULL"))
        );
        Ok(if others.is_empty() { vec![insert] } else { vec![update, insert] })
    }
}
