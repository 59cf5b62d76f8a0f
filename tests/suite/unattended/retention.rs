//! What expires, and what never does.

use std::io::{Read, Write};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::{DAY, count, database, project, workspace};
use crate::server::{PREFIX, Served, eventually};
use crate::support::Sandbox;

const PHASED: &str = "\
datasets:
  pairs: {connector: upload, table: p/people.csv, validation: {key: [name]}}
recipes:
  clean:
    input: people
    on_error: drop_row
    phases:
      first: [eval: {age: int(age)}]
";

fn files(sandbox: &Sandbox, ending: &str) -> usize {
    let entries = walkdir::WalkDir::new(sandbox.path(".matchbook")).into_iter().flatten();
    entries.filter(|entry| entry.path().to_string_lossy().ends_with(ending)).count()
}

/// Attachments, checkpoints, reports, replaced texts and automatic backups.
fn kept(sandbox: &Sandbox) -> [usize; 5] {
    ["failed_rows.csv", ".rows", "report.json", "Z.yml", "Z.zip"].map(|ending| files(sandbox, ending))
}

/// Makes all that matchbook keeps older.
fn age(sandbox: &Sandbox, days: i64) {
    let earlier = Duration::from_millis((days * DAY) as u64);
    for entry in walkdir::WalkDir::new(sandbox.path(".matchbook")).into_iter().flatten() {
        let modified = entry.metadata().unwrap().modified().unwrap();
        let text = || std::fs::read_to_string(entry.path()).unwrap();
        if entry.file_name() == "report.json" {
            let mut report: Value = serde_json::from_str(&text()).unwrap();
            let started: jiff::Timestamp = report["started"].as_str().unwrap().parse().unwrap();
            report["started"] = json!(started - earlier);
            std::fs::write(entry.path(), report.to_string()).unwrap();
        } else if entry.file_name() == "pruned" {
            std::fs::write(entry.path(), (text().parse::<i64>().unwrap() - days * DAY).to_string()).unwrap();
        }
        std::fs::File::open(entry.path()).unwrap().set_modified(modified - earlier).unwrap();
    }
    database(sandbox).execute("UPDATE access_log SET at = at - ?", [days * DAY]).unwrap();
}

fn used_workspace() -> Sandbox {
    let sandbox = workspace("");
    sandbox.write("projects/p/phased.yml", PHASED);
    sandbox.write("upload/p/people.csv", "name;age\nZoé;9\nLuc;x\n");
    let served = Served::start(&sandbox);
    let admin = served.admin();
    (0..2).for_each(|_| drop(admin.run("clean")));
    admin.save("p/main.yml", &project("description: Newer")).ok();
    admin.post("/datasets/pairs/review/decisions", json!([{"key": {"name": "Luc"}, "verdict": "same"}])).ok();
    sandbox.succeeds(&["backup", "saved.zip"]);
    sandbox.succeeds(&["restore", "saved.zip"]);
    assert_eq!(kept(&sandbox), [2, 2, 2, 1, 1]);
    sandbox
}

#[test]
fn each_kind_goes_at_the_end_of_its_life_and_decisions_never_do() {
    let sandbox = used_workspace();
    for (days, expected) in [
        (29, [2, 2, 2, 1, 1]),
        (2, [2, 2, 2, 1, 0]),
        (60, [0, 0, 2, 1, 0]),
        (275, [0, 0, 2, 0, 0]),
        (365, [0, 0, 1, 0, 0]),
    ] {
        assert!(count(&sandbox, "access_log") > 0);
        age(&sandbox, days);
        let _served = Served::start(&sandbox);
        let pruned = || sandbox.path(".matchbook/pruned").metadata().unwrap().modified().unwrap();
        eventually(|| (pruned() > SystemTime::now() - Duration::from_secs(3600)).then_some(()));
        assert_eq!(kept(&sandbox), expected, "after {days} more days");
    }
    assert_eq!(
        [count(&sandbox, "access_log"), count(&sandbox, "decisions"), count(&sandbox, "run_requests")],
        [0, 1, 1]
    );
}

#[test]
fn nothing_goes_at_an_upgrade_or_on_a_mistake_or_before_yes() {
    let sandbox = used_workspace();
    age(&sandbox, 1000);
    std::fs::remove_file(sandbox.path(".matchbook/pruned")).unwrap();
    sandbox.exits(2, &["run", "copy"], &[]);
    assert!(sandbox.succeeds(&["prune"]).stdout.contains("Add --yes"));
    sandbox.write("conf/retention.yml", "global: {retention: {attachments: forever, reports: 2000}");
    sandbox.exits(2, &["prune", "--yes"], &["retention.yml"]);
    assert_eq!(kept(&sandbox), [2, 2, 3, 1, 1]);

    sandbox.write("conf/retention.yml", "global: {retention: {attachments: forever, reports: 2000}}");
    sandbox.succeeds(&["prune", "--yes"]);
    assert_eq!(kept(&sandbox), [2, 0, 3, 0, 0]);
    let removed = Served::start(&sandbox).admin().delete("/expired?only=attachments&older_than=7").ok();
    assert_eq!((&removed[0]["count"], kept(&sandbox)), (&json!(2), [0, 0, 3, 0, 0]));
}

#[test]
fn rows_that_were_set_aside_enter_a_backup_only_with_the_data() {
    let sandbox = used_workspace();
    sandbox.succeeds(&["backup", "whole.zip", "--with-data"]);
    let attachments = |name: &str| {
        let archive = zip::ZipArchive::new(std::fs::File::open(sandbox.path(name)).unwrap()).unwrap();
        archive.file_names().filter(|name| name.as_ref().unwrap().ends_with("failed_rows.csv")).count()
    };
    assert_eq!([attachments("saved.zip"), attachments("whole.zip")], [0, 2]);
}

#[test]
fn a_request_that_stalls_loses_its_connection_and_its_file_and_a_slow_one_does_not() {
    let sandbox = workspace("");
    sandbox.write("conf/upload.yml", "global: {upload: {stall_seconds: 2}}");
    let served = Served::start(&sandbox);
    let start = |path: &str, length: usize, first: &str| {
        let mut connection = std::net::TcpStream::connect(served.origin.trim_start_matches("http://")).unwrap();
        connection.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let headers = format!(
            "host: localhost\r\nauthorization: Bearer {}\r\ncontent-type: multipart/form-data; boundary=cut",
            served.token
        );
        write!(connection, "POST {PREFIX}{path} HTTP/1.1\r\n{headers}\r\ncontent-length: {length}\r\n\r\n{first}")
            .unwrap();
        connection
    };
    let form =
        |name: &str| format!("--cut\r\ncontent-disposition: form-data; name=\"file\"; filename=\"{name}\"\r\n\r\n");
    let stalled = [
        start("/upload", 10_000, &(form("stalled.csv") + "a\n1\n")),
        start("/rows", 100, "{"),
        start("/login", 100, "{"),
    ];
    let parts = ["a\n", "1\n", "2\n", "3\n", "4\n", "5\n", "6\n", "\r\n--cut--\r\n"];
    let mut slow = start("/upload", form("slow.csv").len() + parts.concat().len(), &form("slow.csv"));
    for part in parts {
        std::thread::sleep(Duration::from_millis(400));
        slow.write_all(part.as_bytes()).unwrap();
    }
    for mut connection in stalled {
        let mut reply = String::new();
        connection.read_to_string(&mut reply).unwrap();
        assert!(reply.starts_with("HTTP/1.1 400"), "{reply}");
    }
    eventually(|| sandbox.path("upload/slow.csv").exists().then_some(()));
    let mut names: Vec<_> =
        sandbox.path("upload").read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["p", "slow.csv"]);
}
