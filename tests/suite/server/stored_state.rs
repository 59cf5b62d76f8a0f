//! Formats, backups and restoring.

use std::io::Write;

use serde_json::{Value, json};

use super::{Client, PROJECT, Served, workspace};
use crate::support::Sandbox;

fn decide(client: &Client, id: &str) {
    client.post("/datasets/copied/review/decisions", json!([{"key": {"id": id}, "verdict": "same"}])).ok();
}

/// The ids of the rows that have a decision, as the dataset shows them. The review screen must agree.
fn decided(client: &Client) -> String {
    let rows = client.post("/datasets/copied", Value::Null).ok();
    let rows = rows["data"].as_array().unwrap().iter().filter(|row| row["validation_decision"] == true);
    let ids: String = rows.map(|row| row["id"].as_str().unwrap()).collect();
    let pairs = client.post("/datasets/copied/review/pairs", json!({"status": "all"})).ok();
    let pairs = pairs["pairs"].as_array().unwrap().iter().filter(|pair| pair["votes"] != json!([]));
    let mut shown: Vec<&str> = pairs.map(|pair| pair["key"]["id"].as_str().unwrap()).collect();
    shown.sort();
    assert_eq!(shown.concat(), ids);
    ids
}

#[test]
fn a_backup_made_while_serving_is_restored_while_serving_or_elsewhere() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let (admin, ana) = (served.admin(), served.user(&sandbox, "ana", &[("p", "reviewer")]));
    admin.run("copy");
    decide(&ana, "1");
    sandbox.succeeds(&["backup", "saved.zip", "--with-data"]);
    sandbox.exits(2, &["backup", "saved.zip"], &["already exists"]);
    decide(&ana, "2");
    assert_eq!(decided(&ana), "12");
    admin.save("p/main.yml", &PROJECT.replace("label", "title")).ok();
    admin.save("p/later.yml", "").ok();
    admin.delete("/users/ana").ok();

    let said = sandbox.succeeds(&["restore", "saved.zip"]).stdout;
    decide(&ana, "3");
    assert_eq!(decided(&ana), "13");
    assert!(sandbox.read("projects/p/main.yml") == PROJECT && !sandbox.path("projects/p/later.yml").exists());
    sandbox.succeeds(&["restore", said.trim().rsplit(" is in ").next().unwrap()]);
    assert_eq!(decided(&admin), "12");
    assert!(sandbox.path("projects/p/later.yml").exists());

    let elsewhere = Sandbox::with(&[]);
    elsewhere.succeeds(&["restore", sandbox.path("saved.zip").to_str().unwrap()]);
    let served = Served::start(&elsewhere);
    assert_eq!(decided(&served.admin()), "1");
    assert_eq!(served.admin().get("/runs").ok()[0]["status"], "done");
}

#[test]
fn an_archive_that_is_damaged_or_leads_elsewhere_changes_nothing() {
    let sandbox = workspace();
    sandbox.succeeds(&["backup", "-o", "saved.zip"]);
    sandbox.write("projects/p/main.yml", "# newer");
    let saved = std::fs::read(sandbox.path("saved.zip")).unwrap();
    for entry in ["../outside.txt", "/outside.txt", "conf/../../outside.txt", ".env", ".matchbook/runs/../../.env"] {
        let mut archive = zip::ZipWriter::new_append(std::io::Cursor::new(saved.clone())).unwrap();
        archive.start_file(entry, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(b"x").unwrap();
        sandbox.write("odd.zip", archive.finish().unwrap().into_inner());
        sandbox.exits(2, &["restore", "odd.zip"], &[]);
    }
    sandbox.write("odd.zip", &saved[..saved.len() / 2]);
    sandbox.exits(2, &["restore", "odd.zip"], &["odd.zip"]);
    assert!(sandbox.read("projects/p/main.yml") == "# newer" && !sandbox.path(".env").exists());
}

#[test]
fn a_database_of_a_newer_format_is_refused_untouched() {
    let sandbox = workspace();
    sandbox.succeeds(&["user", "list"]);
    let path = sandbox.path(".matchbook/state.db");
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let before = std::fs::read(&path).unwrap();
    for command in [&["user", "list"][..], &["serve", "--port", "0"], &["backup"]] {
        sandbox.exits(2, command, &["format 999", "upgrade"]);
    }
    assert!(std::fs::read(&path).unwrap() == before);
}

/// The fixture is a dump of `state.db` as the first version wrote it. Never change it: add another.
#[test]
fn the_database_of_format_1_still_opens() {
    let sandbox = workspace();
    sandbox.write(".matchbook/format", "1\n");
    let database = rusqlite::Connection::open(sandbox.path(".matchbook/state.db")).unwrap();
    database.execute_batch(include_str!("state_format_1.sql")).unwrap();
    let served = Served::start(&sandbox);
    let account = served.nobody().post("/login", json!({"user": "ana", "password": "an old password"})).ok();
    assert_eq!(account["roles"], json!({"p": "reviewer"}));
    assert_eq!(served.admin().get("/runs").ok()[0]["user"], "admin");
    served.admin().run("copy");
    assert_eq!(decided(&served.admin()), "2");
    assert_eq!(served.admin().get("/datasets/copied/review/decisions").ok()[0]["vote"]["reviewer"], "ana");
}
