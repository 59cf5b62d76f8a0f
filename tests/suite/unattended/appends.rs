//! A scheduled or retried run appends no input twice.

use super::{MONTHLY, database};
use crate::support::Sandbox;

const DATASETS: &str = "\
connectors:
  db: {type: sql, uri: 'sqlite:///tables.db'}
datasets:
  one: {connector: upload, table: 1.csv}
  months: {connector: upload, table: {regex: '\\d+\\.csv'}}
  other: {connector: upload, table: other.csv}
  file: {connector: upload, table: all.csv}
  table: {connector: db, table: everything}
  source: {connector: db, table: source}
  index: {connector: elasticsearch, table: everything}
";

fn appending(input: &str, output: &str, keys: &str) -> Sandbox {
    let recipes = format!(
        "recipes:\n  add: {{input: {input}, output: {{dataset: {output}, mode: append}}, {keys}}}\n  \
         load: {{input: one, output: source}}\n  then: {{input: other, steps: [eval: {{n: int(n)}}]}}"
    );
    Sandbox::with(&[
        ("conf/main.yml", &format!("{DATASETS}{recipes}")),
        ("upload/1.csv", "n\n1\n"),
        ("upload/other.csv", "n\n1\n"),
    ])
}

/// Runs the recipe, and gives what its output then holds.
#[track_caller]
fn add(sandbox: &Sandbox, output: &str) -> String {
    sandbox.succeeds(&["run", "add"]);
    let rows = sandbox.succeeds(&["show", output, "-o", "-", "--output-format", "jsonl"]).stdout;
    let cell = |row: &str| serde_json::from_str::<serde_json::Value>(row).unwrap()["n"].as_str().unwrap().to_owned();
    rows.lines().map(cell).collect()
}

#[test]
fn a_scheduled_recipe_appends_each_input_once_to_any_output() {
    for (input, output) in [("one", "file"), ("one", "table"), ("one", "index"), ("source", "file")] {
        let sandbox = appending(input, output, MONTHLY);
        for (n, expected) in [(1, "1"), (1, "1"), (2, "12"), (1, "12")] {
            sandbox.write("upload/1.csv", format!("n\n{n}\n"));
            sandbox.succeeds(&["run", "load"]);
            assert_eq!(add(&sandbox, output), expected, "{input} to {output}");
        }
        sandbox.exits(0, &["run", "add"], &["has been appended already"]);
    }
}

#[test]
fn of_several_files_only_the_new_ones_are_appended_until_the_output_is_deleted() {
    let sandbox = appending("months", "file", MONTHLY);
    assert_eq!(add(&sandbox, "file"), "1");
    sandbox.succeeds(&["backup", "first.zip", "--with-data"]);
    sandbox.write("upload/2.csv", "n\n2\n");
    assert_eq!([add(&sandbox, "file"), add(&sandbox, "file")], ["12", "12"]);
    sandbox.succeeds(&["restore", "first.zip"]);
    assert_eq!(add(&sandbox, "file"), "12");
    std::fs::remove_file(sandbox.path("upload/all.csv")).unwrap();
    assert_eq!(add(&sandbox, "file"), "12");
}

#[test]
fn the_same_rows_against_a_newer_table_are_another_input() {
    let sandbox = appending("one", "file", &format!("{MONTHLY}, steps: [stack: {{dataset: other}}]"));
    assert_eq!([add(&sandbox, "file"), add(&sandbox, "file")], ["11", "11"]);
    sandbox.write("upload/other.csv", "n\n2\n");
    assert_eq!(add(&sandbox, "file"), "1112");
}

#[test]
fn with_no_schedule_only_the_retry_of_a_run_that_had_appended_adds_nothing() {
    let sandbox = appending("one", "file", "after: then");
    sandbox.write("upload/other.csv", "n\nx\n");
    sandbox.exits(2, &["run", "add"], &["after the run had written"]);
    sandbox.exits(2, &["run", "add"], &["appended already"]);
    sandbox.write("upload/other.csv", "n\n1\n");
    assert_eq!([add(&sandbox, "file"), add(&sandbox, "file")], ["1", "11"]);
}

#[test]
fn after_a_kill_at_the_commit_the_output_says_whether_it_happened() {
    for (output, file) in [("file", "upload/all.csv"), ("table", "tables.db")] {
        for has_committed in [false, true] {
            let sandbox = appending("months", output, MONTHLY);
            add(&sandbox, output);
            std::fs::copy(sandbox.path(file), sandbox.path("before")).unwrap();
            let modified = sandbox.path(file).metadata().unwrap().modified().unwrap();
            // The run dies as it is about to record that its commit happened.
            let refusal = "CREATE TRIGGER dies BEFORE UPDATE ON appends BEGIN SELECT RAISE(ABORT, 'killed'); END";
            database(&sandbox).execute_batch(refusal).unwrap();
            sandbox.write("upload/2.csv", "n\n2\n");
            sandbox.exits(2, &["run", "add"], &["killed"]);
            database(&sandbox).execute_batch("DROP TRIGGER dies").unwrap();
            if !has_committed {
                std::fs::rename(sandbox.path("before"), sandbox.path(file)).unwrap();
                std::fs::File::open(sandbox.path(file)).unwrap().set_modified(modified).unwrap();
            }
            assert_eq!(add(&sandbox, output), "12", "{output}, {has_committed}");
        }
    }
}
