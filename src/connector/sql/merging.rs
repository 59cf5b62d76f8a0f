//! What publishes staged rows: swapping a table in, or merging them with a table that keeps its definition.

use super::kind::{Field, schema_of};
use super::session::{Action, Reference, Session, column_list, quote};
use crate::config::WriteMode;
use crate::connector::Staged;
use crate::error::{Error, Result};
use crate::journal::Journal;
use crate::table::{Name, Schema, Stream};

/// A session that has the rows, and the actions that will publish them.
pub struct Pending {
    session: Box<dyn Session>,
    pub actions: Vec<Action>,
}

impl Staged for Pending {
    fn commit(mut self: Box<Self>) -> Result<()> {
        self.session.commit(&self.actions)
    }
}

/// The table being written.
pub struct Target {
    pub session: Box<dyn Session>,
    pub mode: WriteMode,
    pub name: String,
    pub table: String,
    pub stage: String,
}

impl Target {
    /// The stored columns that match `schema`, in its order, if the table is to keep its definition.
    pub fn kept_fields(&mut self, schema: &Schema) -> Result<Option<Vec<Field>>> {
        let replaceable = self.mode == WriteMode::Create;
        if !self.session.exists(&self.table)? || (replaceable && !self.session.is_built_upon(&self.table)?) {
            return Ok(None);
        }
        let stored = self.session.columns(&self.table)?;
        let names = schema_of(&stored);
        let field = |name: &Name| {
            let name = names.resolve(name).map_err(|error| error.context(format!("table `{}`", self.name)))?;
            Ok(stored.iter().filter(move |field| field.name == name).cloned())
        };
        match Error::all(schema.names().map(field)) {
            Ok(fields) => Ok(Some(fields.into_iter().flatten().collect())),
            Err(error) if replaceable => Err(error.hint(
                "the table has indexes, constraints, views or grants, or is not this account's to replace, so it is refilled: add the column to it, or drop it",
            )),
            Err(error) => Err(error),
        }
    }

    pub fn replacing(mut self, fields: &[Field]) -> Result<Pending> {
        let actions = self.session.replacing(&self.table, &quote(&self.name), &self.stage, fields)?;
        Ok(Pending { session: self.session, actions })
    }

    /// Rows go straight into the table if no one would see them there, or if the account can make no other table.
    pub fn filling(mut self, fields: Vec<Field>, rows: Stream, journal: &Journal) -> Result<Pending> {
        let temporary = self.session.temporary_name()?;
        let is_direct = match self.mode {
            WriteMode::Append => self.session.appends_unseen(),
            WriteMode::Create => temporary.is_none() && self.session.references(&self.table)?.is_empty(),
            WriteMode::Update => false,
        };
        if !is_direct {
            self.stage = self.session.stage(temporary.as_ref().unwrap_or(&self.stage), &fields)?;
            self.session.load(&self.stage, fields.as_slice().into(), rows, journal)?;
            return self.merging(&fields);
        }
        if self.mode == WriteMode::Create {
            self.session.emptying(&self.table)?.iter().try_for_each(|action| self.session.perform(action))?;
        }
        self.session.load(&self.table, fields.as_slice().into(), rows, journal)?;
        Ok(Pending { actions: vec![self.advancing(&fields)], session: self.session })
    }

    pub fn merging(mut self, fields: &[Field]) -> Result<Pending> {
        let mut actions = match self.mode {
            WriteMode::Create => self.refilling(fields)?,
            WriteMode::Append => vec![Action::Run(self.inserting(fields))],
            WriteMode::Update => {
                let key = self.key_to_update(&schema_of(fields))?;
                let (update, insert) = self.upserting(fields, &key)?;
                update.into_iter().chain([insert]).collect()
            }
        };
        actions.extend([self.advancing(fields), Action::Run(format!("DROP TABLE {}", self.stage))]);
        Ok(Pending { session: self.session, actions })
    }

    fn advancing(&self, fields: &[Field]) -> Action {
        Action::AdvanceCounters {
            table: self.table.clone(),
            columns: fields.iter().map(|field| field.name.clone()).collect(),
        }
    }

    fn inserting(&self, fields: &[Field]) -> String {
        let Target { table, stage, .. } = self;
        format!(
            "INSERT INTO {table} ({}) {} SELECT fresh.* FROM {stage} AS fresh",
            column_list(fields),
            self.session.overriding()
        )
    }

    /// Where foreign keys are enforced, the rows that stay are updated in place, and only the others are deleted.
    fn refilling(&mut self, fields: &[Field]) -> Result<Vec<Action>> {
        let schema = schema_of(fields);
        let references = self.session.references(&self.table)?;
        let is_written = |key: &&Vec<String>| key.iter().all(|name| schema.find(name).is_some());
        let key = references
            .iter()
            .map(|reference| &reference.key)
            .find(is_written)
            .filter(|_| self.session.enforces_references());
        let mut actions = vec![Action::Lock { table: self.table.clone(), from_readers: false }];
        for reference in references.iter().filter(|reference| !reference.is_enforced) {
            let kept_by = Some(&reference.key)
                .filter(is_written)
                .map(|own| [own.as_slice(), key.map_or(&[], Vec::as_slice)].concat());
            let guard = self.guarding(reference, kept_by.as_deref());
            // Now, so that nothing of the run is published, and again under the lock.
            self.session.perform(&guard)?;
            actions.push(guard);
        }
        if let Some(key) = key {
            let Target { table, stage, .. } = self;
            let is_kept = format!("EXISTS (SELECT 1 FROM {stage} AS fresh WHERE {})", same(key));
            let delete = Action::Run(format!("DELETE FROM {table} AS stored WHERE NOT {is_kept}"));
            let (update, insert) = self.upserting(fields, key)?;
            // A row that stays may have referred to one that goes, and a new row may take its unique values.
            actions.extend(update.into_iter().chain([delete, insert]));
        } else {
            actions.extend(self.session.emptying(&self.table)?);
            actions.push(Action::Run(self.inserting(fields)));
        }
        Ok(actions)
    }

    /// Refuses to lose a row that another table refers to. A row is kept if a new one has the same `kept_by`.
    fn guarding(&self, reference: &Reference, kept_by: Option<&[String]>) -> Action {
        let Target { name, table, stage, .. } = self;
        let pairs = reference.key.iter().zip(&reference.child_columns);
        let refers: Vec<String> =
            pairs.map(|(key, column)| format!("stored.{} = child.{}", quote(key), quote(column))).collect();
        let lost = kept_by
            .map(|key| format!("LEFT JOIN {stage} AS fresh ON {} WHERE fresh.{} IS NULL", same(key), quote(&key[0])));
        let child = &reference.child;
        let query = format!(
            "SELECT 'yes' FROM {child} AS child JOIN {table} AS stored ON {} {} LIMIT 1",
            refers.join(" AND "),
            lost.unwrap_or_default()
        );
        let message = format!(
            "rows of {child} refer to rows of `{name}` that the new ones lack, by `{}`",
            reference.key.join("`, `")
        );
        Action::Refuse {
            query,
            error: Error::new(message)
                .hint("keep those rows and that key, delete what refers to them first, or use `mode: update`"),
        }
    }

    fn key_to_update(&mut self, schema: &Schema) -> Result<Vec<String>> {
        let key =
            if schema.contains("_id") { vec!["_id".to_owned()] } else { self.session.primary_key(&self.table)? };
        if key.is_empty() || !key.iter().all(|name| schema.contains(name)) {
            return Err(Error::new(format!("`mode: update` cannot tell which rows of `{}` to change", self.name))
                .hint("write a column `_id`, or all the columns of the table's primary key"));
        }
        Ok(key)
    }

    /// What updates the rows whose key is there, if they have other columns, and what adds the others.
    fn upserting(&mut self, fields: &[Field], key: &[String]) -> Result<(Option<Action>, Action)> {
        let insert = self.inserting(fields);
        let Target { session, table, stage, .. } = self;
        let keys = each(key, ", ", str::to_owned);
        let known = each(key, " AND ", |key| format!("{key} IS NOT NULL"));
        session.perform(&Action::Refuse {
            query: format!("SELECT 'yes' FROM {stage} WHERE {known} GROUP BY {keys} HAVING count(*) > 1 LIMIT 1"),
            error: Error::new(format!("several rows have the same {keys}, so all but one would be lost"))
                .hint("make the key unique, or use `mode: append`"),
        })?;
        let others: Vec<String> =
            fields.iter().map(|field| field.name.to_string()).filter(|name| !key.contains(name)).collect();
        let changes = each(&others, ", ", |column| format!("{column} = fresh.{column}"));
        let update = format!("UPDATE {table} AS stored SET {changes} FROM {stage} AS fresh WHERE {}", same(key));
        let is_new = each(key, " AND ", |key| format!("stored.{key} IS NULL"));
        let insert = format!("{insert} LEFT JOIN {table} AS stored ON {} WHERE {is_new}", same(key));
        Ok(((!others.is_empty()).then_some(Action::Run(update)), Action::Run(insert)))
    }
}

fn each(names: &[String], separator: &str, phrase: fn(&str) -> String) -> String {
    names.iter().map(|name| phrase(&quote(name))).collect::<Vec<_>>().join(separator)
}

fn same(key: &[String]) -> String {
    each(key, " AND ", |key| format!("stored.{key} = fresh.{key}"))
}
