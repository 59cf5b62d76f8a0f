//! Rows go to a staging table; one transaction then swaps it in, or merges it with what is there.

use super::kind::{self, Field, Kind, schema_of};
use super::merging::{Pending, Target};
use super::session::{Action, Session, quote};
use super::target::{Mode, Query, SqlTable, as_sql};
use crate::config::WriteMode;
use crate::connector::service::require_shards;
use crate::connector::{Shard, Staged, Write};
use crate::error::{Error, Result};
use crate::table::{Name, Schema, Stream};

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
        let table = self.qualified(&name)?;
        let mut session = self.database.writer(&table, &write.journal)?;
        // On a search path, the table may be in a later schema than the one that takes new tables.
        let stage = Self::beside(&name, "stage");
        let stage = session.beside(&table, &quote(&stage))?.map_or_else(|| self.qualified(&stage), Ok)?;
        Ok(Target { session, mode, name, table, stage })
    }

    pub(super) fn stage_rows(&self, rows: Stream, write: &Write) -> Result<Pending> {
        let schema = rows.schema().clone();
        if schema.is_empty() {
            return Err(Error::new("a table needs at least one column"));
        }
        schema.names().try_for_each(|name| self.check_name(name))?;
        let mut rows = rows.select(schema.clone());
        let mut learnt = None;
        if self.database.holds_a_transaction() {
            let (kinds, computed) = kind::learn_all(&self.home, rows, &write.journal)?;
            learnt = Some(kinds);
            rows = computed;
        }
        let originals = self.input_fields(write)?;
        let mut target = self.target(write)?;
        if let Some(fields) = target.kept_fields(&schema)? {
            return target.filling(fields, rows, &write.journal);
        }
        let original = |name: &str| originals.iter().find(|original| &*original.name == name);
        let (kinds, rows) = match learnt {
            Some(kinds) => (kinds, rows),
            None => kind::learn(&self.home, rows)?,
        };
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
        target.replacing(&fields)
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
        if kept.is_some() {
            let Some(temporary) = target.session.temporary_name()? else { return Ok(None) };
            target.stage = temporary;
        }
        let (stage, rows) = target.session.stage_query(&target.stage, &fields, &sql)?;
        target.stage = stage;
        Ok(Some((if kept.is_some() { target.merging(&fields)? } else { target.replacing(&fields)? }, rows)))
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
        pending.actions.extend(drops.into_iter().map(Action::Run));
        Box::new(pending).commit()
    }

    fn concatenate(&self, parts: Vec<Query>, write: &Write) -> Stream {
        let schema = Schema::new(parts.iter().flat_map(|part| &part.fields).map(|field| field.name.clone()));
        let (table, journal) = (SqlTable { mode: Mode::Basic, ..self.clone() }, write.journal.aside());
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
