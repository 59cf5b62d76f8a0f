//! The kept results of a match, in a backup and at the end of their life.

use serde_json::{Value, json};

use super::months::{DATASETS, LINK};
use super::{DAY, last_report};
use crate::link::{HEADER, people, rows};
use crate::server::Served;
use crate::support::Sandbox;

/// After two runs, the second without the client `L150`. Also gives the first one's id.
fn two_runs() -> (Sandbox, String) {
    let sandbox = Sandbox::with(&[
        ("conf/main.yml", &format!("{DATASETS}recipes: {{monthly: {{input: clients, output: checked, {LINK}}}}}")),
        ("upload/clients.csv", &(HEADER.to_owned() + &people("L", 150..250, true))),
        ("upload/deaths-000.csv", &(HEADER.to_owned() + &people("R", 0..200, false))),
    ]);
    sandbox.succeeds(&["run", "monthly"]);
    let first = last_report(&sandbox)["id"].as_str().unwrap().to_owned();
    sandbox.write("upload/clients.csv", HEADER.to_owned() + &people("L", 151..250, true));
    sandbox.succeeds(&["run", "monthly"]);
    (sandbox, first)
}

fn kept_files(sandbox: &Sandbox) -> Vec<std::path::PathBuf> {
    let entries = walkdir::WalkDir::new(sandbox.path(".matchbook/matches")).sort_by_file_name().into_iter().flatten();
    entries.map(|entry| entry.into_path()).filter(|path| path.extension().is_some()).collect()
}

fn versions(sandbox: &Sandbox) -> Vec<std::path::PathBuf> {
    kept_files(sandbox).into_iter().filter(|path| path.extension().unwrap() == "json").collect()
}

fn age(sandbox: &Sandbox, days: i64) {
    for path in versions(sandbox) {
        let mut version: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        version["at"] = json!(version["at"].as_i64().unwrap() - days * DAY);
        std::fs::write(path, version.to_string()).unwrap();
    }
}

fn news_of_a_run(sandbox: &Sandbox) -> usize {
    sandbox.succeeds(&["run", "monthly"]);
    rows(sandbox, "upload/news.csv").len()
}

#[test]
fn earlier_results_expire_and_the_latest_only_once_its_recipe_is_gone() {
    let (sandbox, _) = two_runs();
    let bytes = || kept_files(&sandbox).iter().map(|path| path.metadata().unwrap().len()).sum::<u64>();
    let served = Served::start(&sandbox);
    let expired = || served.admin().get("/expired?only=results").ok()[0].take();
    age(&sandbox, 729);
    assert_eq!(expired()["count"], 0);
    age(&sandbox, 2);
    let before = bytes();
    let listed = expired();
    assert_eq!((&listed["count"], bytes()), (&json!(1), before));
    sandbox.succeeds(&["prune", "--yes"]);
    assert_eq!((versions(&sandbox).len(), &listed["bytes"]), (1, &json!(before - bytes())));
    assert_eq!(news_of_a_run(&sandbox), 0);

    sandbox.write("conf/main.yml", DATASETS);
    sandbox.succeeds(&["prune", "--yes"]);
    assert_eq!(versions(&sandbox).len(), 1);
    age(&sandbox, 731);
    sandbox.succeeds(&["prune", "--yes"]);
    assert_eq!(kept_files(&sandbox).len(), 0);
}

#[test]
fn the_latest_result_of_a_command_stays() {
    let (sandbox, _) = two_runs();
    let link = "link upload/clients.csv upload/deaths-000.csv --id id -o out.csv --what-changed changes.csv";
    let link: Vec<&str> = link.split(' ').collect();
    sandbox.succeeds(&link);
    sandbox.succeeds(&["prune", "--older-than", "0", "--yes"]);
    sandbox.succeeds(&link);
    assert_eq!(rows(&sandbox, "changes.csv").len(), 0);
}

#[test]
fn results_enter_a_backup_only_with_the_data_and_the_next_run_goes_on_from_them() {
    let (original, first) = two_runs();
    let restored = |options: &[&str]| {
        let sandbox = Sandbox::with(&[]);
        let archive = sandbox.path("saved.zip").display().to_string();
        original.succeeds(&[&["backup", &archive], options].concat());
        sandbox.succeeds(&["restore", &archive]);
        sandbox
    };
    assert_eq!(kept_files(&restored(&[])).len(), 0);
    let whole = restored(&["--with-data"]);
    let explained = whole.succeeds(&["explain", "monthly", "L150", "R150", "--run", &first]).stdout;
    assert!(explained.contains("L150 and R150 are matched"), "{explained}");
    assert_eq!(news_of_a_run(&whole), 0);
}

#[test]
fn a_run_made_while_the_clock_was_ahead_does_not_stay_the_latest() {
    let (sandbox, _) = two_runs();
    let latest = versions(&sandbox).pop().unwrap();
    let run = last_report(&sandbox)["id"].as_str().unwrap().to_owned();
    let postdated = |text: &str| text.replace(&run, &format!("2999{}", &run["YYYY".len()..]));
    let version = std::fs::read_to_string(&latest).unwrap();
    std::fs::remove_file(&latest).unwrap();
    std::fs::write(postdated(latest.to_str().unwrap()), postdated(&version)).unwrap();
    sandbox.write("upload/clients.csv", HEADER.to_owned() + &people("L", 152..250, true));
    assert_eq!([news_of_a_run(&sandbox), news_of_a_run(&sandbox)], [1, 0]);
}

#[test]
fn a_backup_waits_for_an_erasure() {
    let (sandbox, _) = two_runs();
    let workspace = matchbook::workspace::Workspace::open(sandbox.root()).unwrap();
    let erasing = matchbook::run::exclude_runs(workspace.home(), &matchbook::journal::Journal::quiet()).unwrap();
    let mut backup = sandbox.command(&["backup", "saved.zip", "--with-data"]).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert!(!sandbox.path("saved.zip").exists());
    drop(erasing);
    assert!(backup.wait().unwrap().success());
}
