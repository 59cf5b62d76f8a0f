//! Kills at random moments, while schedules run, matches are kept, notices leave and a person is erased.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Stdio;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use serde_json::Value;

use super::erasure::{WORDS, decisions, files_with_marker, others_decisions, used_workspace};
use super::months::{Flagged, register, with_ledger};
use super::receiver::Receiver;
use super::{MONTHLY, count, let_days_pass, runs, until_idle};
use crate::link::{HEADER, people, rows};
use crate::server::{Served, eventually, kills};
use crate::support::{Sandbox, finish};

const ROWS: usize = 2000;

/// Of three, since a retry may have had little left to do.
fn longest_of_last_runs(sandbox: &Sandbox) -> Option<Duration> {
    let last = "SELECT ended - asked AS lasted FROM run_requests WHERE ended ORDER BY id DESC LIMIT 3";
    let longest =
        super::database(sandbox).query_row(&format!("SELECT max(lasted) FROM ({last})"), [], |row| row.get(0));
    longest.ok().map(|milliseconds: u32| Duration::from_millis(milliseconds.into()))
}

#[test]
fn each_month_is_appended_once_and_each_interruption_is_told() {
    let receiver = Receiver::start(&[]);
    let yaml = format!(
        "datasets:\n  months: {{connector: upload, table: {{regex: '\\d+\\.csv'}}}}\n  all: {{connector: upload, table: all.csv}}\n\
         recipes:\n  add: {{input: months, output: {{dataset: all, mode: append}}, {MONTHLY}}}\n{}",
        receiver.subscription()
    );
    let sandbox = Sandbox::with(&[("conf/main.yml", &yaml)]);
    let mut served = Served::start(&sandbox);
    until_idle(&sandbox);
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(8);
    // The last run's time, so that kills fall all over the next however fast the machine is.
    let mut lasted = Duration::from_millis(100);
    for month in 0..kills() {
        sandbox.write(&format!("upload/{month}.csv"), format!("month\n{}", format!("{month}\n").repeat(ROWS)));
        let asked = count(&sandbox, "run_requests");
        let_days_pass(&sandbox, 32);
        eventually(|| (count(&sandbox, "run_requests") > asked).then_some(()));
        std::thread::sleep(lasted.mul_f64(random.random_range(0.0..1.2)));
        let downloads = count(&sandbox, "access_log WHERE action = 'downloaded'");
        assert_eq!(served.admin().get("/access-log/export?format=csv&to=1").status, 200);
        drop(served);

        served = Served::start(&sandbox);
        until_idle(&sandbox);
        assert_eq!(count(&sandbox, "access_log WHERE action = 'downloaded'"), downloads + 1);
        let mut appended = BTreeMap::new();
        sandbox
            .read("upload/all.csv")
            .lines()
            .skip(1)
            .for_each(|line| *appended.entry(line.parse().unwrap()).or_insert(0) += 1);
        assert_eq!(appended, (0..=month).map(|month| (month, ROWS)).collect());
        lasted = longest_of_last_runs(&sandbox).unwrap_or(lasted);
    }
    let runs = runs(&served.admin());
    let ended = |status: &str| runs.iter().filter(|run| run.ends_with(status)).count();
    assert_eq!((ended("done"), ended("done") + ended("interrupted")), (kills(), runs.len()), "{runs:?}");
    assert_eq!(receiver.distinct_notices().len(), ended("interrupted"));
}

#[test]
fn each_change_of_a_match_is_written_once_and_told_once() {
    let receiver = Receiver::start(&[]);
    let sandbox = register(&with_ledger("output: checked,"), &receiver);
    let mut served = Served::start(&sandbox);
    until_idle(&sandbox);
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(8);
    let mut lasted = Duration::from_millis(100);
    for month in 1..=kills() {
        let death = people("R", 199 + month..200 + month, false);
        sandbox.write(&format!("upload/deaths-{month:03}.csv"), HEADER.to_owned() + &death);
        let asked = count(&sandbox, "run_requests");
        let_days_pass(&sandbox, 32);
        eventually(|| (count(&sandbox, "run_requests") > asked).then_some(()));
        // Nearer the end, where it publishes.
        std::thread::sleep(lasted.mul_f64(1.1 * random.random::<f64>().cbrt()));
        drop(served);

        served = Served::start(&sandbox);
        until_idle(&sandbox);
        let ledger = rows(&sandbox, "upload/ledger.csv");
        let mut flagged = Flagged::default();
        flagged.apply(&ledger);
        assert_eq!(flagged, Flagged::of_result(&rows(&sandbox, "upload/checked.csv")), "month {month}");
        let counts = |it: &Value| ["new", "changed", "gone"].map(|kind| it["matches"][kind].as_u64().unwrap_or(0));
        assert_eq!(receiver.distinct_notices().iter().flat_map(counts).sum::<u64>(), ledger.len() as u64);
        let kept = served.admin().get("/matches/monthly/changes").ok();
        assert_eq!(kept["versions"].as_array().unwrap().is_empty(), month == 1);
        lasted = longest_of_last_runs(&sandbox).unwrap_or(lasted);
    }
    assert!(runs(&served.admin()).iter().any(|run| run.ends_with("interrupted")));
}

#[test]
fn an_erasure_that_is_killed_is_completed_by_the_server() {
    let (original, served) = used_workspace();
    drop(served);
    let others = others_decisions(&original);
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(8);
    let mut lasted = Duration::ZERO;
    let mut cut_short = 0;
    // Each round takes as long as several of the other tests'.
    for _ in 0..kills().div_ceil(3) {
        let sandbox = Sandbox::with(&[]);
        assert_eq!(finish(&mut sandbox.shell(&format!("cp -a '{}/.' .", original.root().display()))).code, Some(0));
        let mut erase =
            sandbox.command(&[&["erase", "--yes"], &WORDS[..]].concat()).stdout(Stdio::null()).spawn().unwrap();
        eventually(|| (count(&sandbox, "erasures") == 1).then_some(()));
        std::thread::sleep(lasted.mul_f64(random.random()));
        erase.kill().and_then(|()| erase.wait()).unwrap();
        cut_short += count(&sandbox, "erasures WHERE finished IS NULL");

        let started = std::time::Instant::now();
        let _served = Served::start(&sandbox);
        eventually(|| (count(&sandbox, "erasures WHERE finished") == 1).then_some(()));
        lasted = lasted.max(started.elapsed());
        assert_eq!(files_with_marker(&sandbox), BTreeSet::new());
        assert_eq!(decisions(&sandbox), others);
    }
    assert!(cut_short > 0);
}
