//! What a bucket does beyond the common suite.

use matchbook::config::WriteMode;
use matchbook::connector::Write;
use matchbook::table::Stream;
use serde_json::json;

use crate::backend::*;

#[test]
fn every_format_comes_back() {
    let backend = Backend::s3();
    for name in ["a.csv", "a.csv.gz", "a.csv.zst", "a.json", "a.parquet", "a.xlsx", "a.msgpack", "dossier é/a b+c.csv"]
    {
        put(&backend.table(name), &numbered(0..300));
        assert_holds(&backend.table(name), &numbered(0..300));
    }
}

#[test]
fn a_regex_reads_its_files_in_order() {
    let backend = Backend::s3();
    for (name, numbers) in [("part2.csv", 5..9), ("part1.csv", 0..5), ("other.csv", 20..30)] {
        put(&backend.table(name), &numbered(numbers));
    }
    let parts = backend.open("parts", json!({"table": {"regex": backend.name("part\\d.csv")}})).unwrap();
    assert_holds(&parts, &numbered(0..9));
}

#[test]
fn a_large_file_goes_in_parts_and_appears_only_at_the_commit() {
    let dataset = Backend::s3().table("large.csv");
    let rows = table(&["n", "text"], (0..3500).map(|n| json!([n.to_string(), format!("{n:x>10000}")])).collect());
    put(&dataset, &numbered(0..3));
    let staged = dataset.write(Stream::from_table(rows.clone()), &Write::default()).unwrap();
    assert_holds(&dataset, &numbered(0..3));
    staged.commit().unwrap();
    let found = get(&dataset).unwrap();
    assert!(found.len() == rows.len() && (0..rows.len()).all(|row| found.row(row) == rows.row(row)));
}

#[test]
fn a_missing_bucket_is_named() {
    let backend = Backend::s3().with(json!({"bucket": "nowhere"}));
    assert_fails(get(&backend.table("t")), &["nowhere"]);
}

#[test]
fn a_variable_in_quotes_gives_the_key() {
    let backend = Backend::s3().with(json!({"aws_secret_access_key": "${TEST_S3_SECRET}"}));
    put(&backend.table("t"), &numbered(0..3));
    assert_holds(&backend.table("t"), &numbered(0..3));
}

#[test]
fn a_folder_of_parts_is_read_and_never_deleted() {
    let backend = Backend::s3();
    put(&backend.table("t.parts/year=2024/0.parquet"), &table(&["n"], json!([[1]])));
    put(&backend.table("t.parts/year=2025/0.parquet"), &table(&["n"], json!([[2]])));
    assert_fails(backend.table("t.parts").delete(), &["is a folder"]);
    assert_holds(&backend.table("t.parts"), &table(&["n", "year"], json!([[1, "2024"], [2, "2025"]])));
}

#[test]
fn keys_come_from_the_profiles_of_aws() {
    let signed = Backend::s3();
    put(&signed.table("t"), &numbered(0..3));
    let keys = format!(
        "aws_access_key_id = {}\naws_secret_access_key = {}\n",
        variable("TEST_S3_KEY"),
        variable("TEST_S3_SECRET")
    );
    let show = |mut options: serde_json::Value, profile: &str| {
        options["aws_access_key_id"].take();
        options["aws_secret_access_key"].take();
        let backend = signed.with(options);
        backend.declare(&["t"], "");
        backend
            .sandbox
            .write(".aws/credentials", format!("[default]\n{keys}[Wrong]\n{}", keys.replace("secret-", "other-")));
        backend
            .sandbox
            .write(".aws/config", format!("[profile lake]\n{keys}s3 =\n  a = b\n[profile sso]\nsso_session = work\n"));
        let mut command = backend.sandbox.command(&["show", "t"]);
        command.env_clear().env("HOME", backend.sandbox.root()).env("AWS_PROFILE", profile);
        let finished = crate::support::finish(&mut command);
        finished.stdout + &finished.stderr
    };
    for (options, profile, words) in [
        (json!({}), "", "person number 2"),
        (json!({}), "lake", "person number 2"),
        (json!({"profile": "lake"}), "Wrong", "person number 2"),
        (json!({}), "Wrong", "access denied"),
        (json!({"anonymous": true}), "", "access denied"),
        (json!({}), "absent", "no AWS profile `absent`"),
        (json!({}), "sso", "uses `sso_session`"),
    ] {
        let said = show(options, profile);
        assert!(said.contains(words) && !said.contains("secret-"), "{profile}: {said}");
    }
}

#[test]
fn validation_results_are_saved_and_read_back() {
    let backend = Backend::s3();
    let recipe = "
datasets:
  people: {connector: upload, table: people.csv}
recipes:
  audit:
    input: people
    steps:
      - validate:
          save_to: results
          document:
            name: gens inscrits
            items:
              - scope: id
                statements:
                  - type: row_count
                    min: \"{{ series('gens inscrits', 1).id.row_count.rows.last() | default(0) }}\"
";
    backend.declare(&["results"], recipe);
    // Each run needs as many rows as the one before, whether that passed or not.
    for (rows, code) in [(3, 0), (2, 1), (2, 0), (1, 1)] {
        backend.sandbox.write("upload/people.csv", format!("id\n{}", "7\n".repeat(rows)));
        backend.sandbox.exits(code, &["run", "audit"], &[]);
    }
}

#[test]
fn a_name_that_s3_would_refuse_is_refused_by_its_limit() {
    assert_fails(get(&Backend::s3().table(&"n".repeat(1024))), &["1024 bytes"]);
}

#[test]
fn an_append_never_undoes_a_write_that_came_meanwhile() {
    for backend in [Backend::s3(), Backend::filesystem()] {
        let dataset = backend.table("t");
        put(&dataset, &numbered(0..3));
        let late = dataset.write(Stream::from_table(numbered(3..5)), &mode(WriteMode::Append)).unwrap();
        put(&dataset, &numbered(0..9));
        assert_fails(late.commit(), &["changed while"]);
        assert_holds(&dataset, &numbered(0..9));
    }
}
