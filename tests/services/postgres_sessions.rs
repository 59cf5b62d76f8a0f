//! What a session with Postgres does to others, and what it takes from the database: locks, zones and poolers.

use std::io::{BufRead, BufReader, Write as _};
use std::process::{Child, Command, Stdio};

use matchbook::config::WriteMode;
use matchbook::connector::Write;
use matchbook::table::{Batch, Stream, Value};
use serde_json::json;

use crate::backend::*;

/// A session that has run `sql` in a transaction, which ends when its input is closed.
fn holding(sql: &str) -> Child {
    let mut psql = Command::new("psql");
    psql.args([&variable("TEST_POSTGRES_URL"), "-XAtq"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = psql.spawn().unwrap();
    writeln!(child.stdin.as_mut().unwrap(), "BEGIN; {sql}; SELECT 'held';").unwrap();
    assert!(BufReader::new(child.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap() == "held"));
    child
}

#[test]
fn a_write_that_waits_says_so_lets_readers_pass_and_can_be_stopped() {
    for (mode, lock) in [("create", "ACCESS SHARE"), ("append", "EXCLUSIVE")] {
        let backend = Backend::postgres();
        let name = backend.name("t");
        put(&backend.table("t"), &numbered(0..3));
        let recipe = "datasets: {new: {connector: upload, table: in.csv}}\nrecipes: {main: {input: new, output: {dataset: t, mode: MODE}}}";
        backend.declare(&["t"], &recipe.replace("MODE", mode));
        backend.sandbox.write("upload/in.csv", "n,name\n7,Roy\n");
        let mut holder = holding(&format!("LOCK TABLE {name} IN {lock} MODE"));
        let mut run = backend.sandbox.command(&["run", "main"]).stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(run.stderr.take().unwrap()).lines();
        assert!(said.any(|line| line.unwrap().contains("waiting for a lock")));
        assert_eq!(psql(&format!("SELECT count(*) FROM {name}")), "3");
        assert!(Command::new("kill").args(["-TERM", &run.id().to_string()]).status().unwrap().success());
        assert_eq!(run.wait().unwrap().code(), Some(2));
        assert!(holder.wait().unwrap().success());
        assert_holds(&backend.table("t"), &numbered(0..3));
    }
}

#[test]
fn a_refill_does_not_wait_for_readers() {
    let backend = Backend::postgres();
    let name = backend.name("t");
    psql(&format!("CREATE TABLE {name} (n text PRIMARY KEY, name text)"));
    let mut reader = holding(&format!("SELECT * FROM {name}"));
    put(&backend.table("t"), &numbered(0..3));
    assert!(reader.wait().unwrap().success());
    assert_holds(&backend.table("t"), &numbered(0..3));
}

#[test]
fn no_transaction_is_open_while_rows_are_computed() {
    let backend = Backend::postgres();
    let application = backend.name("app");
    let dataset = backend
        .with(json!({"uri": format!("{}&application_name={application}", variable("TEST_POSTGRES_URL"))}))
        .table("t");
    let sessions = format!("SELECT count(*) FROM pg_stat_activity WHERE application_name = '{application}'");
    let batches = (0..12).map(move |at| -> matchbook::error::Result<Batch> {
        assert_eq!(psql(&sessions), "0");
        Ok(numbered(at..at + 1))
    });
    dataset.write(Stream::from_batches(numbered(0..0).schema(), batches), &Write::default()).unwrap().commit().unwrap();
    assert_holds(&dataset, &numbered(0..12));
}

#[test]
fn queries_and_written_times_mean_what_they_do_in_the_database_s_zone() {
    let backend = Backend::postgres();
    let [name, database] = ["t", "database"].map(|name| backend.name(name));
    psql(&format!("CREATE DATABASE {database}"));
    psql(&format!(
        "ALTER DATABASE {database} SET TimeZone = 'Europe/Paris'; ALTER DATABASE {database} SET DateStyle = 'SQL, DMY'"
    ));
    let uri = variable("TEST_POSTGRES_URL").replace("/postgres?", &format!("/{database}?"));
    let backend = backend.with(json!({"uri": uri}));
    psql_at(&uri, &format!("CREATE TABLE {name} (died timestamptz)"));
    let written = table(&["died"], json!([["2020-06-01 00:30:00"], ["1900-01-01"]]));
    put_with(&backend.table("t"), &written, &mode(WriteMode::Append)).unwrap();
    let query = format!("SELECT died::date AS day, died, '03/04/1950'::date AS born FROM {name} LIMIT 1");
    let found = get(&backend.open("q", json!({"select": query})).unwrap()).unwrap();
    assert_eq!(
        found.row(0).iter().map(Value::to_string).collect::<Vec<_>>(),
        ["2020-06-01", "2020-05-31 22:30:00", "1950-04-03"]
    );

    // What was read in UTC goes back as the same instants, in an old table and in a new one.
    let steps = "steps: [{map: {copy: died}}, {delete: {select: [copy]}}]";
    backend.declare(&["t", "new"], &format!("recipes: {{twice: {{input: t, output: {{dataset: t, mode: append}}, {steps}}}, anew: {{input: t, output: new, {steps}}}}}"));
    backend.sandbox.succeeds(&["run", "twice"]);
    backend.sandbox.succeeds(&["run", "anew"]);
    let instants = psql_at(&uri, &format!("SELECT died, count(*) FROM {} GROUP BY 1 ORDER BY 1", backend.name("new")));
    assert_eq!(instants, "01/01/1900 00:00:00 PMT|2\n01/06/2020 00:30:00 CEST|2");

    let in_tokyo = backend.with(json!({"uri": format!("{uri}&options=-c%20TimeZone%3DAsia/Tokyo")}));
    assert_eq!(
        cells(&get(&in_tokyo.open("q", json!({"select": "SELECT current_setting('TimeZone')"})).unwrap()).unwrap()),
        ["['Asia/Tokyo']"]
    );
}

#[test]
fn the_zone_on_the_server_s_command_line_counts_and_an_account_that_cannot_read_it_is_told() {
    let backend = Backend::postgres();
    let role = backend.name("role");
    psql(&format!("CREATE ROLE {role} LOGIN PASSWORD 'secret-1'"));
    let show_zone = |uri: &str| {
        let dataset = json!({"connector": "own", "select": "SELECT current_setting('TimeZone') AS zone"});
        let declared = json!({"connectors": {"own": {"type": "sql", "uri": uri}}, "datasets": {"zone": dataset}});
        backend.sandbox.write("conf/zone.yml", declared.to_string());
        backend.sandbox.succeeds(&["show", "zone", "-o", "-"])
    };
    let mut uri = url::Url::parse(&variable("TEST_POSTGRES_URL")).unwrap();
    let shown = show_zone(uri.as_str());
    assert_eq!(shown.stdout.lines().last(), Some(psql("SHOW TimeZone").as_str()));
    assert!(!shown.stderr.contains("time zone"), "{}", shown.stderr);
    uri.set_username(&role).and(uri.set_password(Some("secret-1"))).unwrap();
    assert!(show_zone(uri.as_str()).stderr.contains("time zone cannot be read"));
}

#[test]
fn pgbouncer_can_stand_between() {
    let dataset = Backend::postgres().with(json!({"uri": variable("TEST_PGBOUNCER_URL")})).table("t");
    let rows = table(&["_id", "share"], json!([["a", 0.1 + 0.2]]));
    for how in [WriteMode::Create, WriteMode::Create, WriteMode::Update] {
        put_with(&dataset, &rows, &mode(how)).unwrap();
        assert_holds(&dataset, &rows);
    }
}

#[test]
fn a_type_that_the_client_does_not_know_is_text() {
    let backend = Backend::postgres();
    let name = backend.name("t");
    psql(&format!("CREATE TABLE {name} (days datemultirange, list int4multirange[])"));
    let rows = table(&["days", "list"], json!([["{[2020-01-01,2020-02-01)}", ["{[1,3)}"]]]));
    put_with(&backend.table("t"), &rows, &mode(WriteMode::Append)).unwrap();
    assert_holds(&backend.table("t"), &rows);
}
