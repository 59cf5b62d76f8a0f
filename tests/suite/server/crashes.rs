//! The server is killed at random moments while clients run, upload, save and decide.
//!
//! `MATCHBOOK_KILLS=200` gives the long version.

use std::collections::BTreeSet;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::{Client, Served, eventually};
use crate::support::Sandbox;

const ROWS: usize = 20_000;
const PAIRS: usize = 100_000;

const DATASETS: &str = "\
datasets:
  source: {connector: upload, table: source.csv}
  file: {connector: upload, table: file.csv}
  index: {connector: elasticsearch, table: index}
  pairs: {connector: upload, table: pairs.csv, validation: {key: [id]}}
recipes:
  to_file: {input: source, output: file}
  to_index: {input: source, output: index}
  in_place: {input: file, output: file}
";

/// Every row has its generation, so a mix of two, or a part of one, shows.
fn table(generation: usize) -> String {
    (0..ROWS).fold("id;generation\n".to_owned(), |text, id| text + &format!("{id};{generation}\n"))
}

fn yaml(generation: usize) -> String {
    format!("# {generation}\n").repeat(5000)
}

/// Does `act` with one number after another until the server dies, and gives the last that was acknowledged.
fn until_death(last: usize, act: impl Fn(usize) -> Result<super::Response, ureq::Error>) -> usize {
    (last + 1..).find(|number| act(*number).inspect(|reply| drop(reply.ok())).is_err()).unwrap() - 1
}

/// Keeps one run under way, and one waiting.
fn run_in_turn(admin: &Client, number: usize) -> Result<super::Response, ureq::Error> {
    let recipe = ["to_file", "to_index", "in_place"][number % 3];
    admin.try_json("PUT", &format!("/recipes/{recipe}/run"), &Value::Null)?.ok();
    loop {
        let jobs = admin.try_json("GET", "/jobs", &Value::Null)?;
        if jobs.ok()["running"].as_array().unwrap().len() < 2 {
            return Ok(jobs);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn assert_whole(admin: &Client, dataset: &str) {
    let text = admin.get(&format!("/datasets/{dataset}/download?format=csv")).text();
    let generations: Vec<&str> = text.lines().skip(1).map(|line| line.rsplit(';').next().unwrap()).collect();
    assert_eq!((generations.len(), BTreeSet::from_iter(&generations).len()), (ROWS, 1), "{dataset}: {text:.200}");
}

fn leftovers(sandbox: &Sandbox) -> Vec<String> {
    let entries = walkdir::WalkDir::new(sandbox.root()).into_iter().flatten();
    // An empty one may belong to a writer that is just starting, and so is left for a few seconds.
    let entries = entries.filter(|entry| entry.metadata().is_ok_and(|file| file.len() > 0));
    entries.map(|entry| entry.path().display().to_string()).filter(|path| path.contains("-aside-")).collect()
}

#[test]
fn nothing_acknowledged_is_lost_and_nothing_is_half_written() {
    let kills = std::env::var("MATCHBOOK_KILLS").map_or(6, |kills| kills.parse().unwrap());
    let pairs = (0..PAIRS).fold("id;a\n".to_owned(), |text, id| text + &format!("{id};a\n"));
    let sandbox = Sandbox::with(&[
        ("conf/main.yml", DATASETS),
        ("conf/saved.yml", &yaml(0)),
        ("upload/source.csv", &table(0)),
        ("upload/pairs.csv", &pairs),
    ]);
    let mut served = Served::start(&sandbox);
    served.admin().run("to_file");
    served.admin().run("to_index");
    let (mut random, mut acknowledged) = (rand_chacha::ChaCha8Rng::seed_from_u64(8), [0; 4]);

    for _ in 0..kills {
        let admin = &served.admin();
        admin.get("/datasets/pairs/review").ok();
        let [runs, uploads, saves, decisions] = acknowledged;
        let decision = |id: usize| json!([{"key": {"id": (id % PAIRS).to_string()}, "verdict": "same", "request": id.to_string()}]);
        acknowledged = std::thread::scope(|scope| {
            let clients = [
                scope.spawn(move || until_death(runs + 1, |number| run_in_turn(admin, number))),
                scope.spawn(move || {
                    until_death(uploads, |number| {
                        admin.try_file("/upload?overwrite=true", "source.csv", table(number).as_bytes())
                    })
                }),
                scope.spawn(move || {
                    until_death(saves, |number| {
                        admin.try_json("POST", "/conf/conf/saved.yml", &json!({"yaml": yaml(number)}))
                    })
                }),
                scope.spawn(move || {
                    until_death(decisions, |id| {
                        admin.try_json("POST", "/datasets/pairs/review/decisions", &decision(id))
                    })
                }),
            ];
            std::thread::sleep(Duration::from_millis(random.random_range(0..1000)));
            drop(served);
            clients.map(|client| client.join().unwrap())
        });

        served = Served::start(&sandbox);
        let (admin, [_, uploads, saves, decisions]) = (served.admin(), acknowledged);
        // What was under way may have been done without being acknowledged.
        assert!([table(uploads), table(uploads + 1)].contains(&sandbox.read("upload/source.csv")));
        assert!([yaml(saves), yaml(saves + 1)].contains(&sandbox.read("conf/saved.yml")));
        let history = admin.get("/datasets/pairs/review/decisions?limit=1").ok();
        let kept = history[0]["number"].as_u64().unwrap_or(0) as usize;
        assert!([decisions, decisions + 1].contains(&kept), "{kept} decisions, and {decisions} acknowledged");
        eventually(|| (admin.get("/jobs").ok()["running"] == json!([])).then_some(()));
        assert_whole(&admin, "file");
        assert_whole(&admin, "index");
        assert_eq!(leftovers(&sandbox), [""; 0]);
    }
    let runs = served.admin().get("/runs?limit=100000").ok();
    let statuses: BTreeSet<&str> = runs.as_array().unwrap().iter().map(|run| run["status"].as_str().unwrap()).collect();
    assert_eq!(statuses, ["done", "interrupted"].into());
    assert!(acknowledged.iter().all(|count| *count > 0), "{acknowledged:?}");
}
