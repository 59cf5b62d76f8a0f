//! What only databases do: types, queries, keys, and tables that others have built on.

use matchbook::config::WriteMode;
use matchbook::connector::{Read, Shard, Write};
use matchbook::table::Stream;
use serde_json::json;

use crate::backend::*;

const TYPED: &str = r#"(small smallint, big bigint, amount numeric(30, 10), ratio real, flag boolean, born date,
    seen timestamp, zoned timestamptz, noon time, code varchar(8), note text, id uuid, tags text[], grid int[],
    days date[], doc jsonb, raw bytea, span interval, nothing numeric)"#;
const ROWS: &str = r#"
    (1, 9007199254740993, 12345678901234567890.0123456789, 0.1, true, '1941-05-17', '2020-01-02 03:04:05.678',
     '2020-06-01 12:00+02', '12:00', '007', '', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
     ARRAY['a,b', 'NULL', NULL, E'q"\\', ''], '{1,2}', '{2020-01-01}', '{"n": 0.12345678901234567890123, "l": [1, "x", null]}', '\x00ff', '1 day', NULL),
    (NULL, -1, 0.5, 'Infinity', false, '0001-01-01', '2020-01-02', NULL, NULL, NULL, NULL, NULL, '{}', NULL, NULL, '"text"', NULL, NULL, NULL)"#;

fn typed(backend: &Backend) -> String {
    let name = backend.name("source");
    psql(&format!("CREATE TABLE {name} {TYPED}; INSERT INTO {name} VALUES {ROWS}"));
    name
}

fn types(table: &str) -> String {
    psql(&format!(
        "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '{table}'::regclass AND attnum > 0 ORDER BY attnum"
    ))
}

fn dump(table: &str) -> (String, String) {
    (types(table), psql(&format!("SELECT t::text FROM {table} t")))
}

#[test]
fn cells_are_read_with_their_types() {
    let backend = Backend::postgres();
    typed(&backend);
    let select = json!(["big", "amount", "born", "zoned", "note", "tags", "doc"]);
    assert_eq!(
        cells(&get(&backend.open("source", json!({"select": select})).unwrap()).unwrap()),
        [
            r#"[9007199254740993, Decimal('12345678901234567890.0123456789'), datetime.date(1941, 5, 17), datetime.datetime(2020, 6, 1, 10, 0), '', ['a,b', 'NULL', None, 'q"\\', ''], {'l': [1, 'x', None], 'n': Decimal('0.12345678901234567890123')}]"#,
            "[-1, Decimal('0.5000000000'), datetime.date(1, 1, 1), None, None, [], 'text']",
        ]
    );
    let expert = backend.open("source", json!({"select": ["small", "born"], "mode": "expert"})).unwrap();
    assert_eq!(cells(&get(&expert).unwrap()), ["['1', '1941-05-17']", "[None, '0001-01-01']"]);
}

#[test]
fn a_table_comes_out_of_a_recipe_as_it_went_in() {
    let backend = Backend::postgres();
    let source = typed(&backend);
    let recipes = "recipes:
      inside: {input: source, output: inside}
      through: {input: source, output: through, steps: [{map: {copy: note}}, {delete: {select: [copy]}}]}
      changed: {input: source, output: changed, steps: [{map: {small: big, code: id, id: note}}]}";
    backend.declare(&["source", "inside", "through", "changed"], recipes);
    for recipe in ["inside", "through"] {
        backend.sandbox.succeeds(&["run", recipe]);
        assert_eq!(dump(&backend.name(recipe)), dump(&source), "{recipe}");
    }
    backend.sandbox.succeeds(&["run", "changed"]);
    let changed = psql(&format!("SELECT small, code, pg_typeof(id) FROM {} LIMIT 1", backend.name("changed")));
    assert_eq!(changed, "9007199254740993|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|text");
}

#[test]
fn the_last_row_has_a_say_in_a_type() {
    let backend = Backend::postgres();
    let mut rows = vec![json!([1, 1, null, true, [1], [1], 0.5]); 9000];
    rows.push(json!([0.5, "x", 7, 2, [0.5], ["x"], i64::MAX]));
    put(&backend.table("t"), &table(&["a", "b", "c", "d", "e", "f", "g"], rows.into()));
    assert_eq!(types(&backend.name("t")), "double precision\ntext\nbigint\ntext\ndouble precision[]\njsonb\nnumeric");
    assert_eq!(cells(&get(&backend.table("t")).unwrap())[0], "[1.0, '1', None, 'True', [1.0], [1], Decimal('0.5')]");
}

#[test]
fn shards_that_chose_other_types_are_joined() {
    for backend in [Backend::postgres(), Backend::sqlite()] {
        put_with(&backend.table("t"), &table(&["a", "b"], json!([[1, null]])), &as_shard(0, 2)).unwrap();
        put_with(&backend.table("t"), &table(&["a", "b"], json!([["x", 2]])), &as_shard(1, 2)).unwrap();
        backend.table("t").publish_shards(2, &Write::default()).unwrap();
        assert_holds(&backend.table("t"), &table(&["a", "b"], json!([["1", null], ["x", 2]])));
    }
}

#[test]
fn a_query_is_read_whole_or_in_shards_and_changes_nothing() {
    for backend in [Backend::postgres(), Backend::sqlite()] {
        put(&backend.table("t"), &numbered(0..300));
        let query = |sql: &str| backend.open("q", json!({"select": sql.replace("$t", &backend.name("t"))})).unwrap();
        let ones = query("SELECT n FROM $t WHERE n LIKE '1%' -- a comment");
        assert_eq!(get(&ones).unwrap().len(), 111);
        let share = |index| {
            ones.read(&Read { shard: Some(Shard { index, count: 2 }), ..Read::default() }).unwrap().collect().unwrap()
        };
        assert!(!share(0).is_empty() && !share(1).is_empty() && share(0).len() + share(1).len() == 111);
        assert_eq!(get(&query("SELECT count(*) AS total FROM $t;\n")).unwrap().row(0), [300_i64.into()]);
        for harmful in [
            "DELETE FROM $t RETURNING n",
            "SELECT 1; DELETE FROM $t",
            "WITH d AS (DELETE FROM $t RETURNING n) SELECT * FROM d",
        ] {
            assert_fails(get(&query(harmful)), &["`there`"]);
        }
        assert_holds(&backend.table("t"), &numbered(0..300));
    }
}

#[test]
fn a_table_that_someone_designed_is_refilled_and_updated_by_its_key() {
    let backend = Backend::postgres();
    let (name, dataset) = (backend.name("t"), backend.table("t"));
    psql(&format!(
        "CREATE TABLE {name} (id int PRIMARY KEY, born date); CREATE VIEW {name}_view AS SELECT * FROM {name}"
    ));
    let rows = |rows| table(&["ID", "born"], rows);
    put(&dataset, &rows(json!([["9", "2000-01-01"]])));
    put(&dataset, &rows(json!([["1", "1950-03-02"], ["2", ""]])));
    put_with(&dataset, &rows(json!([["2", "19600101"], ["3", null]])), &mode(WriteMode::Update)).unwrap();
    assert_fails(
        put_with(&dataset, &rows(json!([["4", "03/04/1950"]])), &Write::default()),
        &["row 1", "`born`", "parsedate"],
    );
    assert_fails(
        put_with(&dataset, &rows(json!([["4", ""], ["x", ""]])), &mode(WriteMode::Append)),
        &["row 2, column id"],
    );
    assert_fails(put_with(&dataset, &rows(json!([["4", ""], ["4", ""]])), &mode(WriteMode::Update)), &["several rows"]);
    assert_fails(put_with(&dataset, &rows(json!([["5", ""], ["5", ""]])), &Write::default()), &["duplicate key"]);
    assert_fails(put_with(&dataset, &numbered(0..1), &Write::default()), &["no column named `name`"]);
    assert_eq!(psql(&format!("SELECT * FROM {name}_view ORDER BY id")), "1|1950-03-02\n2|1960-01-01\n3|");
}

#[test]
fn a_name_that_postgres_would_cut_is_refused() {
    let rows = table(&[&"é".repeat(32)], json!([["x"]]));
    assert_fails(put_with(&Backend::postgres().table("t"), &rows, &Write::default()), &["63 bytes"]);
    assert_fails(get(&Backend::postgres().open("t", json!({"schema": "s".repeat(64)})).unwrap()), &["63 bytes"]);
}

#[test]
fn a_nul_character_is_named_by_its_row_or_kept() {
    let rows = table(&["name"], json!([["a"], ["b\0"]]));
    assert_fails(put_with(&Backend::postgres().table("t"), &rows, &Write::default()), &["row 2, column `name`", "NUL"]);
    let sqlite = Backend::sqlite();
    put(&sqlite.table("t"), &rows);
    assert_holds(&sqlite.table("t"), &rows);
}

#[test]
fn a_table_that_is_replaced_while_a_reader_waits_for_it_is_not_read_as_empty() {
    let backend = Backend::postgres();
    let name = backend.name("t");
    put(&backend.table("t"), &numbered(0..3));
    let locks =
        |granted: bool| format!("SELECT 1 FROM pg_locks WHERE relation = '{name}'::regclass AND granted = {granted}");
    let refill = format!(
        "BEGIN; TRUNCATE {name}; INSERT INTO {name} VALUES ('7', 'person number 7');
         DO $$ BEGIN WHILE NOT EXISTS ({}) LOOP PERFORM pg_sleep(0.01); END LOOP; END $$; COMMIT",
        locks(false)
    );
    std::thread::scope(|scope| {
        scope.spawn(|| psql(&refill));
        while psql(&format!("{} AND mode = 'AccessExclusiveLock'", locks(true))).is_empty() {}
        assert_holds(&backend.table("t"), &numbered(7..8));
    });
}

#[test]
fn tls_is_used_and_a_named_authority_is_checked() {
    let (plain, authority) =
        (variable("TEST_POSTGRES_URL"), std::fs::read(variable("TEST_POSTGRES_AUTHORITY")).unwrap());
    let is_encrypted = |host: &str, parameters: &str| {
        let backend = Backend::postgres()
            .with(json!({"uri": plain.replace("sslmode=disable", parameters).replace("127.0.0.1", host)}));
        backend.sandbox.write("authority.pem", &authority);
        backend.sandbox.write("none.pem", "");
        let query = backend.open("t", json!({"select": "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"}))?;
        get(&query).map(|rows| rows.row(0) == [true.into()])
    };
    for parameters in ["", "sslmode=allow", "sslmode=require", "sslmode=verify-full&sslrootcert=authority.pem"] {
        assert_eq!(is_encrypted("127.0.0.1", parameters), Ok(true), "{parameters}");
    }
    assert_eq!(is_encrypted("127.0.0.1", "sslmode=disable"), Ok(false));
    assert_eq!(is_encrypted("localhost", "sslmode=verify-ca&sslrootcert=authority.pem"), Ok(true));
    for parameters in ["sslmode=verify-full", "sslmode=require&sslrootcert=none.pem", "sslrootcert=system"] {
        assert_fails(is_encrypted("127.0.0.1", parameters), &["`there`", "certificate"]);
    }
    assert_fails(is_encrypted("localhost", "sslrootcert=authority.pem"), &["certificate", "localhost"]);
    assert_fails(is_encrypted("127.0.0.1", "sslpassword=secret-1"), &["`there`", "`sslpassword`"]);
}

#[test]
fn sqlite_refuses_a_misspelt_column_and_keeps_a_table_s_constraints() {
    let backend = Backend::sqlite();
    let name = backend.name("t");
    put(&backend.table("t"), &numbered(0..3));
    assert_fails(
        get(&backend.open("q", json!({"select": format!("SELECT \"nmae\" FROM {name}")})).unwrap()),
        &["nmae"],
    );
    let database = rusqlite::Connection::open(backend.sandbox.path("data/tests.db")).unwrap();
    for constraint in ["check (n <> '')", "REFERENCES other"] {
        database
            .execute_batch(&format!("DROP TABLE {name}; CREATE TABLE {name} (n TEXT {constraint}, name TEXT)"))
            .unwrap();
        put(&backend.table("t"), &numbered(0..3));
        let kept: String = database.query_row("SELECT sql FROM sqlite_schema", [], |row| row.get(0)).unwrap();
        assert!(kept.contains(constraint), "{kept}");
    }
}

#[test]
fn a_table_can_be_in_a_schema() {
    let backend = Backend::postgres();
    psql(&format!("CREATE SCHEMA \"{}\"", backend.name("My schema")));
    let dataset = backend.open("t", json!({"schema": backend.name("My schema")})).unwrap();
    put(&dataset, &numbered(0..2));
    put(&dataset, &numbered(2..5));
    assert_holds(&dataset, &numbered(2..5));
    assert_fails(get(&backend.table("t")), &["has no table"]);
}

#[test]
fn a_session_ended_by_the_server_fails_the_write() {
    let backend = Backend::postgres();
    put(&backend.table("t"), &numbered(0..3));
    let staged = backend.table("t").write(Stream::from_table(numbered(0..100)), &mode(WriteMode::Append)).unwrap();
    let writer =
        format!("FROM pg_locks WHERE relation = '{}'::regclass AND mode = 'RowExclusiveLock'", backend.name("t"));
    assert_eq!(psql(&format!("SELECT pg_terminate_backend(pid, 60000) {writer}")), "t");
    assert_fails(staged.commit(), &["`there`"]);
    assert_holds(&backend.table("t"), &numbered(0..3));
}

#[cfg(unix)]
#[test]
fn sqlite_cannot_reach_hidden_files() {
    let backend = Backend::sqlite();
    for uri in ["sqlite:///.matchbook/state.db", "sqlite:data/../.env", "sqlite://link/state.db"] {
        let backend = backend.with(json!({"uri": uri}));
        backend.sandbox.write(".matchbook/format", "1");
        std::os::unix::fs::symlink(".matchbook", backend.sandbox.path("link")).unwrap();
        assert_fails(backend.open("t", json!({})), &[if uri.ends_with(".env") { "dot" } else { "hidden" }]);
    }
}
