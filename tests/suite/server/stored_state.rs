//! Formats, backups and restoring.

use std::io::Write;
use std::path::Path;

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
    assert_eq!(served.admin().get("/groups").ok()["p"]["ana"], "reviewer");
}

#[test]
fn a_restore_lets_nobody_back_in() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let admin = served.admin();
    let [ana, luc] = ["ana", "luc"].map(|name| served.user(&sandbox, name, &[("p", "editor")]));
    admin.put("/users/ana", json!({"password": "an old password"})).ok();
    let revoked = luc.post("/tokens", json!({"label": "leaked"})).ok();
    let leaked = served.bearer(revoked["token"].as_str().unwrap());
    sandbox.succeeds(&["backup", "saved.zip"]);
    admin.delete("/users/ana").ok();
    admin.put("/users/luc", json!({"roles": {"p": "viewer"}})).ok();
    luc.delete(&format!("/tokens/{}", revoked["id"])).ok();
    let sign_in = || served.nobody().post("/login", json!({"user": "ana", "password": "an old password"})).status;

    assert!(sandbox.succeeds(&["restore", "saved.zip"]).stdout.contains("--with-accounts"));
    assert_eq!([sign_in(), ana.get("/login").status, leaked.get("/login").status], [401; 3]);
    assert_eq!(luc.get("/login").ok()["roles"], json!({"p": "viewer"}));

    sandbox.succeeds(&["restore", "saved.zip", "--with-accounts"]);
    assert_eq!([sign_in(), ana.get("/login").status, leaked.get("/login").status], [200, 401, 401]);
    assert_eq!(admin.get("/groups").ok()["p"], json!({"ana": "editor", "luc": "editor"}));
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

/// A workspace in which the first version ran a recipe with phases, and then made a backup. Never change it.
fn workspace_of_format_1() -> Sandbox {
    fixture("workspace-1")
}

/// A copy of a stored workspace, whose `home` stands for `.matchbook`.
pub fn fixture(name: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name);
    for entry in walkdir::WalkDir::new(&fixture).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let name = entry.path().strip_prefix(&fixture).unwrap().to_str().unwrap().replace("home", ".matchbook");
        sandbox.write(&name, std::fs::read(entry.path()).unwrap());
    }
    sandbox
}

#[test]
fn the_checkpoints_reports_and_backup_of_format_1_still_open() {
    let sandbox = workspace_of_format_1();
    let served = Served::start(&sandbox);
    let id = served.admin().get("/runs").ok()[0]["id"].as_str().unwrap().to_owned();
    let report = served.admin().get(&format!("/runs/{id}")).ok()["report"].clone();
    assert_eq!(
        [&report["status"], &report["rows_in"], &report["steps"][1]["rows_out"]],
        [&json!("done"), &json!(3), &json!(2)]
    );
    assert_eq!(served.admin().get(&format!("/runs/{id}/diff")).ok()[0]["removed"], 1);
    sandbox.succeeds(&["run", "main", "--phase", "second"]);
    assert_eq!(
        sandbox.read("upload/out.csv"),
        "name;pay;born;parts\nZoé Roy;2.5;1941;['Zoé', 'Roy']\nLuc;4.0;1950;['Luc']\n"
    );

    let elsewhere = Sandbox::with(&[]);
    elsewhere.succeeds(&["restore", sandbox.path("backup.zip").to_str().unwrap()]);
    assert_eq!(elsewhere.read("conf/main.yml"), sandbox.read("conf/main.yml"));
    assert!(elsewhere.succeeds(&["user", "list"]).stdout.contains("ana"));
}

#[test]
fn a_folder_a_checkpoint_or_a_report_of_a_newer_format_is_refused_untouched() {
    let sandbox = workspace_of_format_1();
    let make_newer = |name: &str| {
        let path = walkdir::WalkDir::new(sandbox.root()).into_iter().flatten().find(|entry| entry.file_name() == name);
        let (path, version) = (path.unwrap().into_path(), regex::Regex::new(r#"("format": ?|^)[12]\b"#).unwrap());
        let text = version.replace_all(&std::fs::read_to_string(&path).unwrap(), "${1}999").into_owned();
        std::fs::write(&path, &text).unwrap();
        (path, text)
    };
    let (report, checkpoints) = (make_newer("report.json"), make_newer("checkpoints.json"));
    let id = report.0.parent().unwrap().file_name().unwrap().to_str().unwrap();
    Served::start(&sandbox).admin().get(&format!("/runs/{id}")).refused(400, "format 999");
    sandbox.exits(2, &["run", "main"], &["checkpoint", "format 999", "upgrade"]);
    let folder = make_newer("format");
    sandbox.exits(2, &["check"], &[".matchbook has format 999", "upgrade"]);
    assert!([report, checkpoints, folder].iter().all(|(path, text)| std::fs::read_to_string(path).unwrap() == *text));
}
