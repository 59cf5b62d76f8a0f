//! Writing over tables as people really set them up: with owners, keys, counters and few rights.

use matchbook::config::WriteMode;
use matchbook::connector::Write;
use matchbook::table::Batch;
use serde_json::json;

use crate::backend::*;

fn people(rows: serde_json::Value) -> Batch {
    table(&["id", "name"], rows)
}

#[test]
fn a_replaced_table_keeps_its_schema_owner_and_comments() {
    let backend = Backend::postgres();
    let [name, first, second, owner] = ["t", "first", "second", "owner"].map(|name| backend.name(name));
    psql(&format!(
        "CREATE ROLE {owner}; CREATE SCHEMA {first}; CREATE SCHEMA {second}; CREATE TABLE {second}.{name} (n int, old int);
         ALTER TABLE {second}.{name} OWNER TO {owner};
         COMMENT ON TABLE {second}.{name} IS 'It''s ours'; COMMENT ON COLUMN {second}.{name}.n IS 'A rank'"
    ));
    let uri = format!("{}&options=-csearch_path%3D{first},{second}", variable("TEST_POSTGRES_URL"));
    let dataset = backend.with(json!({"uri": uri})).table("t");
    put(&dataset, &numbered(0..3));
    assert_holds(&dataset, &numbered(0..3));
    let found = psql(&format!(
        "SELECT relnamespace::regnamespace, relowner::regrole, obj_description(oid), col_description(oid, 1)
         FROM pg_class WHERE relname = '{name}'"
    ));
    assert_eq!(found, format!("{second}|{owner}|It's ours|A rank"));
}

#[test]
fn a_table_that_others_refer_to_is_refilled_unless_a_row_would_be_orphaned() {
    for action in ["NO ACTION", "CASCADE", "SET NULL"] {
        let backend = Backend::postgres();
        let name = backend.name("t");
        let dataset = backend.table("t");
        psql(&format!(
            "CREATE TABLE {name} (id int PRIMARY KEY, name text UNIQUE); INSERT INTO {name} VALUES (1, 'a'), (2, 'b');
             CREATE TABLE {name}_child (parent int REFERENCES {name} ON DELETE {action}); INSERT INTO {name}_child VALUES (1)"
        ));
        put(&dataset, &people(json!([[1, "z"], [3, "b"]])));
        assert_fails(put_with(&dataset, &people(json!([[3, "c"]])), &Write::default()), &["_child"]);
        assert_eq!(psql(&format!("SELECT * FROM {name} ORDER BY id")), "1|z\n3|b");
        assert_eq!(psql(&format!("SELECT * FROM {name}_child")), "1");
    }
}

#[test]
fn a_counter_takes_written_ids_and_then_goes_past_them() {
    for counter in ["serial", "int GENERATED ALWAYS AS IDENTITY"] {
        let backend = Backend::postgres();
        let name = backend.name("t");
        psql(&format!("CREATE TABLE {name} (id {counter} PRIMARY KEY, name text)"));
        for (how, id, next) in [
            (WriteMode::Create, 1, 2),
            (WriteMode::Append, 10, 11),
            (WriteMode::Update, 20, 21),
            (WriteMode::Create, 5, 22),
        ] {
            put_with(&backend.table("t"), &people(json!([[id, "a"]])), &mode(how)).unwrap();
            assert_eq!(psql(&format!("INSERT INTO {name} (name) VALUES ('b') RETURNING id")), next.to_string());
        }
    }
}

#[test]
fn a_role_that_cannot_create_still_refills_its_table() {
    let backend = Backend::postgres();
    let [name, role, database] = ["t", "role", "database"].map(|name| backend.name(name));
    psql(&format!("CREATE ROLE {role} LOGIN PASSWORD 'secret-1'"));
    psql(&format!("CREATE DATABASE {database}"));
    let mut uri = url::Url::parse(&variable("TEST_POSTGRES_URL")).unwrap();
    uri.set_path(&database);
    let admin = uri.to_string();
    psql_at(&admin, &format!("CREATE TABLE {name} (id serial PRIMARY KEY, name text); GRANT ALL ON {name} TO {role}"));
    uri.set_username(&role).and(uri.set_password(Some("secret-1"))).unwrap();
    let dataset = backend.with(json!({"uri": uri.as_str()})).table("t");
    put(&dataset, &people(json!([[1, "a"]])));
    let update = mode(WriteMode::Update);
    put_with(&dataset, &people(json!([[1, "b"]])), &update).unwrap();
    assert_holds(&dataset, &people(json!([[1, "b"]])));
    assert!(update.journal.entries().iter().any(|entry| entry.message.contains("may not advance")));

    psql_at(&admin, &format!("REVOKE TEMPORARY ON DATABASE {database} FROM PUBLIC"));
    put(&dataset, &people(json!([[2, "c"]])));
    psql_at(&admin, &format!("REVOKE SELECT ON {name} FROM {role}"));
    put_with(&dataset, &people(json!([[3, "d"]])), &mode(WriteMode::Append)).unwrap();
    assert_eq!(psql_at(&admin, &format!("SELECT * FROM {name} ORDER BY id")), "2|c\n3|d");
}

fn sqlite_with(script: &str) -> (Backend, rusqlite::Connection) {
    let backend = Backend::sqlite();
    backend.sandbox.write("data/tests.db", "");
    let database = rusqlite::Connection::open(backend.sandbox.path("data/tests.db")).unwrap();
    database.execute_batch(&script.replace("$t", &backend.name("t"))).unwrap();
    (backend, database)
}

#[test]
fn a_sqlite_table_keeps_its_definition() {
    for definition in [
        "CREATE VIRTUAL TABLE $t USING fts5(id, name)",
        "CREATE TABLE $t (id ANY, name TEXT) STRICT",
        "CREATE TABLE $t (id TEXT, name TEXT COLLATE NOCASE)",
    ] {
        let (backend, database) = sqlite_with(definition);
        put(&backend.table("t"), &people(json!([["1", "old"]])));
        put(&backend.table("t"), &people(json!([["007", "Roy"]])));
        assert_holds(&backend.table("t"), &people(json!([["007", "Roy"]])));
        let name = backend.name("t");
        let kept: String =
            database.query_row("SELECT sql FROM sqlite_schema WHERE name = ?", [&name], |row| row.get(0)).unwrap();
        assert_eq!(kept, definition.replace("$t", &name));
    }
}

#[test]
fn sqlite_orphans_no_child_row() {
    for key in ["", "(ID)"] {
        let (backend, _database) = sqlite_with(&format!(
            "CREATE TABLE $t (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO $t VALUES (1, 'a'), (2, 'b');
             CREATE TABLE child (parent REFERENCES $t{key}); INSERT INTO child VALUES (2)"
        ));
        put(&backend.table("t"), &people(json!([[2, "z"]])));
        for rows in [people(json!([[1, "a"]])), table(&["name"], json!([["y"], ["z"]]))] {
            assert_fails(put_with(&backend.table("t"), &rows, &Write::default()), &["\"child\" refer to rows"]);
        }
        assert_holds(&backend.table("t"), &people(json!([[2, "z"]])));
    }
}
