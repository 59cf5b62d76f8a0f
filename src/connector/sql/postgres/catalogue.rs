//! What Postgres's catalogue says about a table, and the statements that follow from it.

use super::transaction::Transaction;
use super::types::kind_of;
use crate::connector::sql::kind::Field;
use crate::connector::sql::session::{Action, Reference, Session, literal, quote};
use crate::error::Result;
use crate::table::Name;

/// In SQL, the table's id. It is null if there is no such table.
fn id(table: &str) -> String {
    format!("to_regclass({})", literal(table))
}

impl Transaction {
    /// `sources` is SQL for rows of a rank, a name, a type, and that type's modifier.
    pub fn fields(&mut self, sources: &str) -> Result<Vec<Field>> {
        // The bare type decides the kind; the full one has its length or scale.
        let texts = self.texts(&format!(
            "SELECT unnest(ARRAY[name::text, format_type(type, NULL), format_type(type, modifier)])
             FROM ({sources}) AS source (rank, name, type, modifier) ORDER BY rank"
        ))?;
        let field = |[name, bare, full]: &[String; 3]| Field {
            name: name.as_str().into(),
            kind: kind_of(bare),
            declared: full.clone(),
        };
        Ok(texts.as_chunks().0.iter().map(field).collect())
    }

    /// A domain counts as the type under it, as it does in a query's answer.
    pub fn stored_fields(&mut self, table: &str) -> Result<Vec<Field>> {
        self.fields(&format!(
            "SELECT attnum, attname, coalesce(nullif(typbasetype, 0), atttypid), atttypmod
             FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid WHERE attrelid = {} AND attnum > 0 AND NOT attisdropped",
            id(table)
        ))
    }

    pub fn schema_holding(&mut self, table: &str) -> Result<Option<String>> {
        Ok(self
            .texts(&format!("SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = {}", id(table)))?
            .pop())
    }

    pub fn foreign_keys(&mut self, table: &str) -> Result<Vec<Reference>> {
        let names = |relation: &str, numbers: &str| {
            format!(
                "ARRAY(SELECT attname FROM unnest({numbers}) WITH ORDINALITY AS part (number, rank)
                 JOIN pg_attribute ON attrelid = {relation} AND attnum = number ORDER BY rank)"
            )
        };
        Reference::parse_all(&self.texts(&format!(
            "SELECT json_build_object('child', conrelid::regclass::text, 'child_columns', {}, 'key', {},
                 'is_enforced', confdeltype IN ('a', 'r') AND confupdtype IN ('a', 'r'))::text
             FROM pg_constraint WHERE contype = 'f' AND confrelid = {} AND conrelid <> confrelid ORDER BY oid",
            names("conrelid", "conkey"),
            names("confrelid", "confkey"),
            id(table)
        ))?)
    }

    /// Whether a new table can stand for this one, once it has its owner and its comments.
    pub fn is_replaceable(&mut self, table: &str) -> Result<bool> {
        self.holds(&format!(
            "EXISTS (SELECT FROM pg_class c WHERE oid = {}
             AND pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'CREATE')
             AND (has_schema_privilege(relowner, relnamespace, 'CREATE') OR current_setting('is_superuser')::boolean)
             AND relkind = 'r' AND relpersistence = 'p' AND relreplident = 'd' AND reltablespace = 0 AND reloptions IS NULL
             AND relacl IS NULL AND NOT relrowsecurity AND NOT relispartition
             AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid)
             AND NOT EXISTS (SELECT FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid WHERE attrelid = c.oid
                 AND attnum > 0 AND (attnotnull OR attacl IS NOT NULL OR attcollation <> typcollation))
             AND NOT EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = c.oid AND deptype <> 'i'))",
            id(table)
        ))
    }

    /// The statements that give `stage` the owner and the comments of `table`.
    pub fn inheritance(&mut self, table: &str, stage: &str, fields: &[Field]) -> Result<Vec<String>> {
        let table = id(table);
        let stage = literal(stage);
        let columns: Vec<String> = fields.iter().map(|field| literal(&field.name)).collect();
        self.texts(&format!(
            "SELECT format('COMMENT ON TABLE %s IS %L', {stage}, obj_description(oid, 'pg_class')) FROM pg_class WHERE oid = {table}
             UNION ALL SELECT format('COMMENT ON COLUMN %s.%I IS %L', {stage}, attname, col_description(attrelid, attnum))
                 FROM pg_attribute WHERE attrelid = {table} AND attname IN ({}) AND col_description(attrelid, attnum) IS NOT NULL
             UNION ALL SELECT format('ALTER TABLE %s OWNER TO %s', {stage}, relowner::regrole) FROM pg_class WHERE oid = {table}",
            columns.join(", ")
        ))
    }

    /// `DELETE` lets readers go on, and `TRUNCATE` does not. But it would miss hidden rows, and set off triggers.
    pub fn emptying_actions(&mut self, table: &str) -> Result<Vec<Action>> {
        /// The bit of `tgtype` for a trigger on `DELETE`.
        const ON_DELETE: u8 = 1 << 3;
        let truncates = self.foreign_keys(table)?.is_empty()
            && self.holds(&format!(
                "EXISTS (SELECT FROM pg_class c WHERE oid = {} AND relkind <> 'v' AND (row_security_active(oid) OR relhasrules
                 OR NOT has_table_privilege(oid, 'DELETE')
                 OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal AND tgtype & {ON_DELETE} > 0)))",
                id(table)
            ))?;
        let statement = if truncates { format!("TRUNCATE {table}") } else { format!("DELETE FROM {table}") };
        Ok(vec![Action::Lock { table: table.to_owned(), from_readers: truncates }, Action::Run(statement)])
    }

    /// Otherwise the next row that someone inserts would get an id that is taken. A counter never goes back.
    pub fn advance_counters(&mut self, table: &str, columns: &[Name]) -> Result<()> {
        let names: Vec<String> = columns.iter().map(|name| literal(name)).collect();
        let counters = self.texts(&format!(
            "SELECT unnest(ARRAY[name, counter]) FROM unnest(ARRAY[{}]) AS name, pg_get_serial_sequence({}, name) AS counter
             WHERE counter IS NOT NULL",
            names.join(", "),
            literal(table)
        ))?;
        for [column, counter] in counters.as_chunks().0 {
            let sequence = literal(counter);
            if !self.holds(&format!(
                "has_sequence_privilege({sequence}, 'UPDATE') AND has_sequence_privilege({sequence}, 'SELECT, USAGE')"
            ))? {
                self.watch
                    .journal
                    .warn(format!("this account may not advance {counter}, so its next values may be taken"));
                continue;
            }
            self.execute(&format!(
                "SELECT setval(seqrelid, highest) FROM pg_sequence, (SELECT max({})::bigint AS highest FROM {table}) AS written
                 WHERE seqrelid = {sequence}::regclass AND seqincrement > 0
                 AND highest > coalesce(pg_sequence_last_value(seqrelid), seqstart - 1)",
                quote(column)
            ))?;
        }
        Ok(())
    }
}
