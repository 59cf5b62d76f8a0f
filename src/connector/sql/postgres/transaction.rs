//! One transaction. Rows travel by COPY.

use std::sync::Arc;
use std::time::Duration;

use futures_util::TryStreamExt;
use sqlx::postgres::PgConnection;
use sqlx::{AssertSqlSafe, Column as _, Executor, Row};

use super::copy;
use super::errors::explain;
use super::watch::Watch;
use crate::connector::Shard;
use crate::connector::service::wait;
use crate::connector::sql::kind::Field;
use crate::connector::sql::session::{
    Action, Block, Reference, Session, column_list, creating, literal, quote, refuse_if_any,
};
use crate::error::Result;
use crate::journal::Journal;
use crate::table::Stream;

const BLOCK_BYTES: usize = 256 << 10;
/// Readers queue behind a request for a lock, so it is withdrawn this soon and made again later.
const LOCK_ATTEMPT: Duration = Duration::from_millis(200);
const BETWEEN_LOCK_ATTEMPTS: Duration = Duration::from_millis(800);
const LOCK_NOT_AVAILABLE: &str = "55P03";

pub struct Transaction {
    pub connection: PgConnection,
    pub watch: Watch,
}

impl Transaction {
    pub fn number(&mut self, sql: &str) -> Result<Option<u64>> {
        Ok(self.texts(sql)?.first().and_then(|text| text.parse().ok()))
    }

    pub fn holds(&mut self, condition: &str) -> Result<bool> {
        Ok(!self.texts(&format!("SELECT 'yes' WHERE {condition}"))?.is_empty())
    }

    fn lock(&mut self, table: &str, from_readers: bool) -> Result<()> {
        let mode = if from_readers { "ACCESS EXCLUSIVE" } else { "EXCLUSIVE" };
        let attempt = format!(
            "SAVEPOINT locking; SET LOCAL lock_timeout = {}; LOCK TABLE {table} IN {mode} MODE;
             SET LOCAL lock_timeout TO DEFAULT; RELEASE locking",
            LOCK_ATTEMPT.as_millis()
        );
        while let Err(error) = self.watch.outcome(self.connection.execute(sqlx::raw_sql(AssertSqlSafe(&*attempt))))? {
            if error.as_database_error().and_then(|error| error.code()).as_deref() != Some(LOCK_NOT_AVAILABLE) {
                return Err(explain(&self.watch.label, error));
            }
            self.execute("ROLLBACK TO locking; RELEASE locking")?;
            self.watch
                .journal
                .warn(format!("{}: waiting for a lock on {table}, which another session is using", self.watch.label));
            // On the server, so that the transaction is not idle.
            self.execute(&format!("SELECT pg_sleep({})", BETWEEN_LOCK_ATTEMPTS.as_secs_f64()))?;
        }
        Ok(())
    }

    /// Pages up to the last that holds a row. The size of the file would not do: a vacuum may shrink it between shards.
    fn pages_in_use(&mut self, table: &str) -> Result<Option<u64>> {
        let size = format!(
            "SELECT (pg_relation_size(oid) / current_setting('block_size')::int)::text FROM pg_class
             WHERE oid = {}::regclass AND relkind IN ('r', 'm') AND NOT relhassubclass",
            literal(table)
        );
        let Some(pages) = self.number(&size)? else { return Ok(None) };
        let mut from = pages;
        while from > 0 {
            from = from.saturating_sub(pages - from + 8);
            let last = format!(
                "SELECT (ctid::text::point)[0]::bigint::text FROM {table} WHERE ctid >= '({from},0)' ORDER BY ctid DESC LIMIT 1"
            );
            if let Some(page) = self.number(&last)? {
                return Ok(Some(page + 1));
            }
        }
        Ok(Some(0))
    }
}

impl Session for Transaction {
    fn execute(&mut self, sql: &str) -> Result<u64> {
        self.watch.wait(self.connection.execute(sqlx::raw_sql(AssertSqlSafe(sql)))).map(|done| done.rows_affected())
    }

    fn texts(&mut self, sql: &str) -> Result<Vec<String>> {
        let rows = self.connection.fetch_all(sqlx::raw_sql(AssertSqlSafe(sql)));
        self.watch.wait(async { rows.await?.iter().map(|row| row.try_get_unchecked(0)).collect() })
    }

    fn exists(&mut self, table: &str) -> Result<bool> {
        self.holds(&format!("to_regclass({}) IS NOT NULL", literal(table)))
    }

    /// The client library cannot prepare a query with a type that it does not know, such as a multirange. So the
    /// columns are read off one row of nulls, which it fetches without looking their types up.
    fn describe(&mut self, query: &str) -> Result<Vec<Field>> {
        // Preparing this refuses a second statement.
        let plan = sqlx::query(AssertSqlSafe(format!("EXPLAIN (COSTS false) {query}"))).persistent(false);
        self.watch.wait(self.connection.execute(plan))?;
        let nulls = format!(
            "SELECT shape.* FROM (SELECT) AS one LEFT JOIN (SELECT * FROM (\n{query}\n) AS selected LIMIT 0) AS shape ON true"
        );
        let row = self.watch.wait(self.connection.fetch_one(sqlx::raw_sql(AssertSqlSafe(nulls))))?;
        let sources = row.columns().iter().map(|column| {
            let oid = column.type_info().oid().map_or(0, |oid| oid.0);
            let table = column.relation_id().map_or(0, |oid| oid.0);
            let number = column.relation_attribute_no().unwrap_or(0);
            format!("({}, {}, {oid}::oid, {table}::oid, {number})", column.ordinal(), literal(column.name()))
        });
        let sources = sources.collect::<Vec<_>>().join(", ");
        if sources.is_empty() {
            return Ok(Vec::new());
        }
        self.fields(&format!(
            "SELECT rank, name, type, CASE atttypid WHEN type THEN atttypmod ELSE -1 END
             FROM (VALUES {sources}) AS described (rank, name, type, relation, number)
             LEFT JOIN pg_attribute ON attrelid = relation AND attnum = number"
        ))
    }

    fn columns(&mut self, table: &str) -> Result<Vec<Field>> {
        self.stored_fields(table)
    }

    fn beside(&mut self, table: &str, name: &str) -> Result<Option<String>> {
        Ok(self.schema_holding(table)?.map(|schema| format!("{schema}.{name}")))
    }

    fn references(&mut self, table: &str) -> Result<Vec<Reference>> {
        self.foreign_keys(table)
    }

    fn primary_key(&mut self, table: &str) -> Result<Vec<String>> {
        self.texts(&format!(
            "SELECT attname::text FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)
             WHERE indisprimary AND indrelid = {}::regclass",
            literal(table)
        ))
    }

    fn is_built_upon(&mut self, table: &str) -> Result<bool> {
        Ok(!self.is_replaceable(table)?)
    }

    fn estimate(&mut self, table: &str) -> Result<u64> {
        let sql = format!("SELECT reltuples::bigint::text FROM pg_class WHERE oid = {}::regclass", literal(table));
        Ok(self.number(&sql)?.unwrap_or(0))
    }

    fn share(&mut self, query: &str, table: Option<&str>, Shard { index, count }: Shard) -> Result<String> {
        Ok(match table.map(|table| self.pages_in_use(table)).transpose()?.flatten() {
            Some(pages) => {
                let [from, to] = [index, index + 1].map(|index| pages * index as u64 / count as u64);
                format!("{query} WHERE ctid >= '({from},0)' AND ctid < '({to},0)'")
            }
            None => format!(
                "SELECT * FROM ({query}) AS whole WHERE abs(hashtextextended(ROW(whole.*)::text, 0) % {count}) = {index}"
            ),
        })
    }

    fn read(&mut self, query: &str, fields: Arc<[Field]>, emit: &mut dyn FnMut(Block) -> Result<()>) -> Result<()> {
        let mut lines = self.watch.wait(self.connection.copy_out_raw(&format!("COPY ({query}) TO STDOUT")))?;
        let mut ended = false;
        while !ended {
            let mut block = Vec::with_capacity(BLOCK_BYTES);
            let mut rows = 0;
            let fill = async {
                while block.len() < BLOCK_BYTES {
                    let Some(line) = lines.try_next().await? else { return Ok(true) };
                    block.extend_from_slice(&line);
                    rows += 1;
                }
                Ok(false)
            };
            ended = self.watch.wait(fill)?;
            let fields = fields.clone();
            emit((rows, Box::new(move || copy::decode(block, rows, &fields))))?;
        }
        Ok(())
    }

    fn temporary_name(&mut self) -> Result<Option<String>> {
        let is_allowed = self.holds("has_database_privilege(current_database(), 'TEMPORARY')")?;
        Ok(is_allowed.then(|| "pg_temp.matchbook_stage".to_owned()))
    }

    fn stage(&mut self, name: &str, fields: &[Field]) -> Result<String> {
        self.execute(&creating(name, fields)).map(|_| name.to_owned())
    }

    fn stage_query(&mut self, name: &str, _fields: &[Field], query: &str) -> Result<(String, u64)> {
        self.execute(&format!("CREATE TABLE {name} AS {query}")).map(|rows| (name.to_owned(), rows))
    }

    fn restore_type(&mut self, stage: &str, field: &Field, original: &Field) -> Result<()> {
        let column = quote(&field.name);
        let (ours, theirs) = (&field.declared, &original.declared);
        let changed = format!(
            "SELECT 'yes' FROM {stage} WHERE {column}::text::{theirs}::text::{ours}::text <> {column}::text LIMIT 1"
        );
        // Our datetimes were read in UTC.
        self.execute("SET LOCAL TimeZone = 'UTC'; SAVEPOINT trial")?;
        match self.texts(&changed) {
            Ok(changed) if changed.is_empty() => self
                .execute(&format!("ALTER TABLE {stage} ALTER {column} TYPE {theirs} USING {column}::text::{theirs}")),
            _ => self.execute("ROLLBACK TO trial"),
        }
        .map(drop)
    }

    fn load(&mut self, table: &str, fields: Arc<[Field]>, rows: Stream, journal: &Journal) -> Result<()> {
        let statement = format!("COPY {table} ({}) FROM STDIN", column_list(&fields));
        let mut sink = self.watch.wait(self.connection.copy_in_raw(&statement))?;
        for block in rows.ordered(move |batch| copy::encode(&batch, &fields)) {
            journal.check()?;
            self.watch.wait(sink.send(block?))?;
        }
        self.watch.wait(sink.finish()).map(drop)
    }

    fn appends_unseen(&self) -> bool {
        true
    }

    fn replacing(&mut self, table: &str, name: &str, stage: &str, fields: &[Field]) -> Result<Vec<Action>> {
        let mut actions = Vec::new();
        if self.exists(table)? {
            actions.extend(self.inheritance(table, stage, fields)?.into_iter().map(Action::Run));
            actions.push(Action::Lock { table: table.to_owned(), from_readers: true });
            actions.push(Action::Run(format!("DROP TABLE {table}")));
        }
        actions.push(Action::Run(format!("ALTER TABLE {stage} RENAME TO {name}")));
        Ok(actions)
    }

    fn emptying(&mut self, table: &str) -> Result<Vec<Action>> {
        self.emptying_actions(table)
    }

    fn enforces_references(&self) -> bool {
        true
    }

    fn overriding(&self) -> &'static str {
        "OVERRIDING SYSTEM VALUE"
    }

    fn perform(&mut self, action: &Action) -> Result<()> {
        match action {
            Action::Run(statement) => self.execute(statement).map(drop),
            Action::Lock { table, from_readers } => self.lock(table, *from_readers),
            Action::Refuse { query, error } => refuse_if_any(self, query, error),
            Action::AdvanceCounters { table, columns } => self.advance_counters(table, columns),
        }
    }

    fn commit(&mut self, actions: &[Action]) -> Result<()> {
        actions.iter().try_for_each(|action| self.perform(action))?;
        // The last moment at which a request to stop can be obeyed.
        self.watch.journal.check()?;
        wait(self.connection.execute("COMMIT")).map(drop).map_err(|error| match error.as_database_error() {
            Some(_) => explain(&self.watch.label, error),
            None => explain(&self.watch.label, error)
                .hint("the rows may have been written: look before appending them again"),
        })
    }
}
