//! A workspace that runs by itself, accounts for what it did, and forgets in time.

mod access_log;
mod appends;
mod erasure;
mod kills;
mod months;
mod notices;
mod provenance;
mod receiver;
mod results;
mod retention;
mod schedules;

use std::time::Duration;

use serde_json::Value;

use crate::server::{Client, eventually};
use crate::support::Sandbox;

const DAY: i64 = 24 * 60 * 60 * 1000;
const MONTHLY: &str = "schedule: {cron: 0 6 1 * *, time_zone: Europe/Paris}";

/// The project `p`, whose recipe `copy` has these keys too. A run fails on an age that is no number.
fn project(keys: &str) -> String {
    format!(
        "\
datasets:
  people: {{connector: upload, table: p/people.csv}}
  copied: {{connector: upload, table: p/copied.csv}}
recipes:
  copy:
    # Every month.
    input: people
    output: copied
    {keys}
    steps:
      - eval: {{age: int(age)}}
"
    )
}

fn workspace(keys: &str) -> Sandbox {
    Sandbox::with(&[("projects/p/main.yml", &project(keys)), ("upload/p/people.csv", "name;age\nZoé Martin;9\n")])
}

fn database(sandbox: &Sandbox) -> rusqlite::Connection {
    let database = rusqlite::Connection::open(sandbox.path(".matchbook/state.db")).unwrap();
    database.busy_timeout(Duration::from_secs(60)).unwrap();
    database
}

fn count(sandbox: &Sandbox, rows: &str) -> u32 {
    database(sandbox).query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get(0)).unwrap()
}

/// Returns once the server knows the schedule, has no run of it under way, and has sent what it had to.
fn until_idle(sandbox: &Sandbox) {
    let now = matchbook::state::now;
    let idle = format!("schedules WHERE run IS NULL AND met_until > {}", now() - DAY);
    let has_sent = || count(sandbox, "awaited_runs") + count(sandbox, "notices WHERE next_try IS NOT NULL") == 0;
    eventually(|| (count(sandbox, &idle) > 0 && has_sent()).then_some(()));
}

/// To a schedule, a clock that moves on is the same as a past that moves back.
fn let_days_pass(sandbox: &Sandbox, days: i64) {
    assert!(database(sandbox).execute("UPDATE schedules SET met_until = met_until - ?", [days * DAY]).unwrap() > 0);
}

/// Long enough for the server to look at its schedules twice.
fn let_the_server_look() {
    std::thread::sleep(Duration::from_millis(2500));
}

/// Oldest first, each as `TRIGGER STATUS`.
fn runs(client: &Client) -> Vec<String> {
    let text = |run: &Value, key: &str| run[key].as_str().unwrap().to_owned();
    let all = client.get("/runs?limit=100000").ok();
    all.as_array()
        .unwrap()
        .iter()
        .rev()
        .map(|run| format!("{} {}", text(run, "trigger"), text(run, "status")))
        .collect()
}

fn last_report(sandbox: &Sandbox) -> Value {
    serde_json::from_str::<Value>(&sandbox.succeeds(&["runs", "-n", "1", "--json"]).stdout).unwrap()[0].take()
}
