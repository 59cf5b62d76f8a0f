//! A register keeper's year, from one recipe.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::receiver::Receiver;
use super::{MONTHLY, count, last_report, let_days_pass, runs, until_idle};
use crate::link::{HEADER, Row, people, rows};
use crate::server::{Client, Served, eventually};
use crate::support::Sandbox;

const DEATHS_A_MONTH: usize = 20;
const FAILED_MONTH: usize = 7;
const QUIET_MONTH: usize = 11;

pub const DATASETS: &str = "\
datasets:
  clients: {connector: upload, table: clients.csv}
  deaths: {connector: upload, table: {regex: 'deaths-.*csv'}}
  checked: {connector: upload, table: checked.csv, sep: ','}
  news: {connector: upload, table: news.csv, sep: ','}
  ledger: {connector: upload, table: ledger.csv, sep: ','}
  pairs: {connector: upload, table: pairs.csv, validation: true}
";
pub const LINK: &str = "steps: [link: {dataset: deaths, id: id, review: pairs, what_changed: news}]";

/// Of the 300 clients, the first 50 have died already.
pub fn register(recipes: &str, receiver: &Receiver) -> Sandbox {
    Sandbox::with(&[
        ("conf/main.yml", &format!("{DATASETS}recipes:\n{recipes}\n{}", receiver.subscription())),
        ("upload/clients.csv", &(HEADER.to_owned() + &people("L", 150..450, true))),
        ("upload/deaths-000.csv", &(HEADER.to_owned() + &people("R", 0..200, false))),
    ])
}

/// Each matched client's hit and status, for someone who reads nothing but the changes.
#[derive(Debug, Default, PartialEq)]
pub struct Flagged(BTreeMap<String, [String; 2]>);

impl Flagged {
    fn entry(row: &Row) -> (String, [String; 2]) {
        (row["id"].clone(), [row["hit_id"].clone(), row["match_status"].clone()])
    }

    pub fn of_result(result: &[Row]) -> Flagged {
        Flagged(result.iter().filter(|row| !row["hit_id"].is_empty()).map(Flagged::entry).collect())
    }

    /// Each change must follow from those before it, so that none is lost or told twice.
    pub fn apply(&mut self, changes: &[Row]) {
        for row in changes {
            let (id, now) = Flagged::entry(row);
            let before = if row["change"] == "gone" { self.0.remove(&id) } else { self.0.insert(id, now) };
            assert_eq!(before.unwrap_or_default(), [&*row["previous_hit_id"], &row["previous_status"]], "{row:?}");
        }
    }
}

fn counts(changes: &[Row]) -> Value {
    let count = |kind: &str| changes.iter().filter(|row| row["change"] == kind).count();
    let is_retracted = |row: &&Row| row["previous_status"] == "sure" && !["sure", ""].contains(&&*row["match_status"]);
    let retracted = changes.iter().filter(is_retracted).count();
    json!({"new": count("new"), "changed": count("changed"), "gone": count("gone"), "retracted": retracted})
}

fn set_apart(admin: &Client, row: usize) {
    let found = admin.post("/matches/monthly/candidates", json!({"row": row})).ok();
    let hit = &found["pairs"][0]["hit"];
    let decision = json!({"version": found["version"], "row": row, "hit": hit, "verdict": "different"});
    admin.post("/matches/monthly/decisions", decision).ok();
}

#[test]
fn the_changes_of_twelve_months_add_up_to_the_last_result_and_each_notice_arrives_once() {
    let receiver = Receiver::start(&[503]);
    let sandbox = register(&format!("  monthly: {{input: clients, output: checked, {MONTHLY}, {LINK}}}"), &receiver);
    let write_deaths = |month: usize, ending: &str| {
        let first = 200 + (month - 1) * DEATHS_A_MONTH;
        let deaths = people("R", first..first + DEATHS_A_MONTH, false);
        sandbox.write(&format!("upload/deaths-{month:03}.csv"), format!("{HEADER}{deaths}{ending}"));
    };
    let remove = |file: &str, lines: String| sandbox.write(file, sandbox.read(file).replace(&lines, ""));
    let mut served = Served::start(&sandbox);
    until_idle(&sandbox);
    let mut flagged = Flagged::default();
    let mut expected = Vec::new();
    let mut retractions = Vec::new();
    for month in 1..=12 {
        match month {
            FAILED_MONTH => write_deaths(month, "R0,\"cut short"),
            QUIET_MONTH => {}
            _ => write_deaths(month, ""),
        }
        match month {
            3 => set_apart(&served.admin(), 10),
            8 => write_deaths(FAILED_MONTH, ""),
            9 => remove("upload/deaths-001.csv", people("R", 205..206, false)),
            10 => remove("upload/clients.csv", people("L", 150..151, true)),
            _ => {}
        }
        if month == 5 {
            drop(served);
            let_days_pass(&sandbox, 32);
            served = Served::start(&sandbox);
        } else {
            let_days_pass(&sandbox, 32);
        }
        eventually(|| (count(&sandbox, "run_requests") as usize == month).then_some(()));
        until_idle(&sandbox);

        let run = last_report(&sandbox)["id"].take();
        if month == FAILED_MONTH {
            expected.push(json!(["failed", run, null]));
        } else {
            let news = rows(&sandbox, "upload/news.csv");
            assert_eq!(news.is_empty(), month == QUIET_MONTH, "month {month}");
            expected.extend((month != QUIET_MONTH).then(|| json!(["new_matches", run, counts(&news)])));
            let gone = news.iter().filter(|row| row["change"] == "gone");
            retractions.extend(gone.map(|row| format!("{month} {}: {}", row["id"], row["change_reason"])));
            flagged.apply(&news);
        }
        assert_eq!(flagged, Flagged::of_result(&rows(&sandbox, "upload/checked.csv")), "month {month}");
    }
    assert!(flagged.0.len() > 250, "{flagged:?}");
    assert_eq!(retractions, ["3 L160: decision", "9 L205: row removed", "10 L150: row removed"]);
    let ending = |month| if month == FAILED_MONTH { "schedule failed" } else { "schedule done" };
    assert_eq!(runs(&served.admin()), (1..=12).map(ending).collect::<Vec<_>>());
    let notices = receiver.notices();
    let told: Vec<Value> = notices.iter().map(|it| json!([it["event"], it["run"], it["matches"]])).collect();
    assert_eq!(told, expected);
    assert!(notices[2]["text"].as_str().unwrap().ends_with("1 gone among its matches. 1 that was sure no longer is."));

    let first = notices[0]["run"].as_str().unwrap();
    let explained = sandbox.succeeds(&["explain", "monthly", "L205", "R205", "--run", first]).stdout;
    assert!(explained.contains("L205 and R205 are matched"), "{explained}");
}

/// After `monthly`, `note` adds its changes to a ledger.
pub fn with_ledger(output: &str) -> String {
    format!(
        "  monthly: {{input: clients, {output} after: note, {MONTHLY}, {LINK}}}\n  \
         note: {{input: news, output: {{dataset: ledger, mode: append}}}}"
    )
}

#[test]
fn changes_that_a_killed_run_had_published_are_told_and_its_retries_do_not_write_over_them() {
    for output in ["", "output: checked,"] {
        let receiver = Receiver::start(&[]);
        let sandbox = register(&with_ledger(output), &receiver);
        // As another run would, it keeps `note` waiting.
        let lock = format!(".matchbook/locks/{:.32}", blake3::hash(b"upload/ledger.csv").to_hex());
        sandbox.write(&lock, "");
        let held = std::fs::File::open(sandbox.path(&lock)).unwrap();
        held.lock().unwrap();
        let mut served = Served::start(&sandbox);
        until_idle(&sandbox);
        let_days_pass(&sandbox, 32);
        let started = || sandbox.path(".matchbook/runs").read_dir().map_or(0, Iterator::count);
        for tries in 1..=2 {
            eventually(|| (started() == 2 * tries).then_some(()));
            drop(served);
            served = Served::start(&sandbox);
        }
        drop(held);
        until_idle(&sandbox);
        assert_eq!(rows(&sandbox, "upload/ledger.csv").len(), 50);
        let told = receiver.distinct_notices();
        let told: Vec<Value> = told.iter().map(|it| json!([it["event"], it["matches"]["new"]])).collect();
        assert_eq!(told.iter().filter(|it| it[0] == "new_matches").collect::<Vec<_>>(), [&json!(["new_matches", 50])]);
        assert_eq!(told.len(), 3, "{told:?}");
    }
}
