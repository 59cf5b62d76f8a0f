//! After an erasure, no byte that matchbook keeps holds the person, and everyone else is as before.

use std::collections::BTreeSet;
use std::io::Read;

use serde_json::{Value, json};

use super::count;
use super::months::{DATASETS, LINK};
use crate::link::{HEADER, people, rows};
use crate::server::{Client, Served};
use crate::support::Sandbox;

/// The person's surname, and their mail address, which no request names.
const MARKERS: [&str; 2] = ["zyxwarten", "qwopmail"];
pub const WORDS: [&str; 3] = ["Éloïse", "ZYXWARTEN", "02/03/1941"];

const PROJECT: &str = "\
datasets:
  clients: {connector: upload, table: clients.csv}
  deaths: {connector: upload, table: deaths.csv}
  out: {connector: elasticsearch, table: out}
  pairs: {connector: upload, table: pairs.csv, validation: true}
  by_id: {connector: upload, table: by_id.csv, validation: {key: [id, hit_id]}}
  people: {connector: upload, table: people.csv}
recipes:
  check:
    input: clients
    output: out
    on_error: blank
    phases:
      clean:
        - eval: {number: \"int(mail or '0')\"}
        - scrub: {rules: [{rule_type: String, field: town, params: {maximum_length: 30, fallback_mode: remove_record}}]}
      match:
        - link: {dataset: deaths, id: id, review: pairs, save_model: m, on: [first_name, last_name, birth_date, town]}
  copy: {input: pairs, output: by_id}
  fail: {input: clients, steps: [eval: {number: \"int(mail or '0')\"}]}
  entities:
    input: deaths
    output: people
    steps: [dedupe: {id: id, entities: e, save_model: d}]
  forest:
    input: deaths
    steps:
      - eval: {old: birth_date < '1950'}
      - build_model: {categorical: last_name, target: old, model: {name: forest}}
";

fn clients(with_person: bool) -> String {
    let others = people("", 450..750, true).replace('\n', ",\n");
    // In the register, 7 is someone else.
    let person = format!(
        "7,Éloïse,Zyxwarten,1941-03-02,Tours,qwopmail@example.org\n8,Eloise,Zyxwarten,19410302,{},\n",
        "Tours ".repeat(9)
    );
    format!("{},mail\n{others}{}", HEADER.trim(), if with_person { &person } else { "" })
}

fn deaths(with_person: bool) -> String {
    // Enough rows for a model to count the name.
    let person: String = (0..6).map(|at| format!("zyxwarten-{at},ELOISE,ZYXWARTEN,1941-03-02,Tours {at}\n")).collect();
    format!("{HEADER}{}{}", people("", 0..600, false), if with_person { &person } else { "" })
}

fn decide(admin: &Client, dataset: &str, search: &str) {
    let page = admin
        .post(&format!("/datasets/{dataset}/review/pairs"), json!({"status": "all", "selection": {"search": search}}))
        .ok();
    let decision = |pair: &Value| json!({"key": pair["key"], "verdict": "same"});
    let decisions: Vec<Value> = page["pairs"].as_array().unwrap().iter().map(decision).collect();
    assert!(!decisions.is_empty(), "{dataset}: {page}");
    admin.post(&format!("/datasets/{dataset}/review/decisions"), json!(decisions)).ok();
}

/// A workspace in which the person is everywhere that they can be. `old.zip` is a backup of it, with its data.
pub fn used_workspace() -> (Sandbox, Served) {
    let sandbox = Sandbox::with(&[
        ("conf/main.yml", PROJECT),
        ("conf/note.yml", "# Éloïse Zyxwarten, born 1941-03-02, has complained.\n"),
        ("upload/clients.csv", &clients(true)),
        ("upload/deaths.csv", &deaths(true)),
    ]);
    let served = Served::start(&sandbox);
    let admin = served.admin();
    ["check", "copy", "entities", "forest"].iter().for_each(|recipe| drop(admin.run(recipe)));
    admin.wait_for(&admin.start("fail"));
    for search in ["zyxwarten", ""] {
        decide(&admin, "pairs", search);
    }
    let by_id = |id: &str, hit_id: &str| json!({"key": {"id": id, "hit_id": hit_id}, "verdict": "different"});
    admin.post("/datasets/by_id/review/decisions", json!([by_id("7", "12"), by_id("451", "7")])).ok();
    admin.run("check");
    admin.post("/datasets/deaths/match", json!({"model": "m", "record": {"last_name": "Zyxwarten"}})).ok();
    sandbox.succeeds(&["backup", "old.zip", "--with-data"]);
    sandbox.succeeds(&["restore", "old.zip"]);
    admin.delete("/conf/conf/note.yml").ok();
    sandbox.write(".matchbook/entities/.matchbook-aside-left", "Zyxwarten, in what a killed run left");
    sandbox.write(".matchbook/indexes/elasticsearch/gone/left.part", "Zyxwarten, likewise");
    (sandbox, served)
}

fn holds_marker(bytes: &[u8]) -> bool {
    let bytes = bytes.to_ascii_lowercase();
    MARKERS.iter().any(|marker| memchr::memmem::find(&bytes, marker.as_bytes()).is_some())
}

/// The files under `.matchbook/` and `models/` that hold a marker, with those in archives.
pub fn files_with_marker(sandbox: &Sandbox) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let entries = [".matchbook", "models"].into_iter().flat_map(|folder| walkdir::WalkDir::new(sandbox.path(folder)));
    for entry in entries.flatten().filter(|entry| entry.file_type().is_file()) {
        let name = entry.path().strip_prefix(sandbox.root()).unwrap().display().to_string();
        let bytes = std::fs::read(entry.path()).unwrap_or_default();
        if let Ok(mut archive) = zip::ZipArchive::new(std::io::Cursor::new(&bytes)) {
            for at in 0..archive.len() {
                let mut file = archive.by_index(at).unwrap();
                let mut content = Vec::new();
                file.read_to_end(&mut content).unwrap();
                found.extend(holds_marker(&content).then(|| format!("{name}: {}", file.name().unwrap())));
            }
        }
        found.extend(holds_marker(&bytes).then_some(name));
    }
    // An index compresses its terms.
    let rows = sandbox.succeeds(&["show", "out", "-o", "-"]).stdout;
    found.extend(holds_marker(rows.as_bytes()).then(|| "the rows of the index".to_owned()));
    found
}

/// Each decision's pair, in order.
pub fn decisions(sandbox: &Sandbox) -> Vec<String> {
    let database = super::database(sandbox);
    let mut query = database.prepare("SELECT pair FROM decisions ORDER BY id").unwrap();
    query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

pub fn others_decisions(sandbox: &Sandbox) -> Vec<String> {
    let others =
        decisions(sandbox).into_iter().filter(|pair| !holds_marker(pair.as_bytes()) && pair != r#"["7","12"]"#);
    others.collect()
}

fn places(copies: &Value, key: &str) -> BTreeSet<String> {
    copies.as_array().unwrap().iter().map(|copy| copy[key].as_str().unwrap().to_owned()).collect()
}

#[test]
fn no_byte_holds_the_person_and_an_older_backup_does_not_bring_them_back() {
    let (sandbox, served) = used_workspace();
    let admin = served.admin();
    let before = files_with_marker(&sandbox);
    for place in [
        "state.db",
        ".entities",
        ".part",
        "checkpoints/",
        "/1/tables/",
        "/1/1.",
        "zip: .matchbook/matches/",
        "quarantine.csv",
        "failed_rows.csv",
        "report.json",
        "models/m.json",
        "models/forest.json",
        "note.yml/",
        "zip: .matchbook/state.db",
        "zip: upload/",
        "rows of the index",
    ] {
        assert!(before.iter().any(|name| name.contains(place)), "{place} is not in {before:#?}");
    }
    assert!(
        holds_marker(&admin.get("/datasets/pairs/review/export?format=csv").body)
            && holds_marker(&admin.get("/runs").body)
    );
    let others = others_decisions(&sandbox);
    assert!(others.len() > 10 && others.contains(&r#"["451","7"]"#.to_owned()));
    let request = json!({"words": WORDS.join(" ")});
    let found = admin.post("/erasure/search", request.clone()).ok();
    let kinds = "attachment backup checkpoint decisions entities index log model replaced report results";
    assert_eq!(places(&found["kept"], "kind"), kinds.split(' ').map(str::to_owned).collect());
    let own = ["by_id", "clients", "deaths", "pairs", "people"].map(|name| format!("upload/{name}.csv"));
    assert_eq!(places(&found["own"], "place"), own.into());
    assert_eq!(places(&found["backups"], "path"), [sandbox.path("old.zip").display().to_string()].into());
    assert_eq!(found["unsearched"], json!([]));
    assert!(files_with_marker(&sandbox).is_superset(&before));

    // From the command line, while the server holds the decisions and the runs in memory.
    sandbox.succeeds(&[&["erase", "--yes"], &WORDS[..]].concat());
    assert_eq!(files_with_marker(&sandbox), BTreeSet::new());
    assert_eq!(decisions(&sandbox), others);
    assert_eq!(admin.post("/erasure/search", request).ok()["kept"], json!([]));
    assert!(!holds_marker(&admin.get("/datasets/pairs/review/export?format=csv").body));
    crate::server::eventually(|| (!holds_marker(&admin.get("/runs").body)).then_some(()));
    assert_eq!(sandbox.read("upload/clients.csv"), clients(true));
    assert!(super::database(&sandbox).execute("DELETE FROM decisions", []).is_err());

    sandbox.write("upload/clients.csv", clients(false));
    sandbox.write("upload/deaths.csv", deaths(false));
    let said = sandbox.succeeds(&["restore", "old.zip"]).stderr;
    assert!(said.contains("upload/clients.csv") && sandbox.read("upload/clients.csv") == clients(false), "{said}");
    assert!(!holds_marker(sandbox.read("conf/note.yml").as_bytes()));
    assert_eq!(decisions(&sandbox), others);
    // The backup that the restore made has the user's own files that still held the person.
    sandbox.succeeds(&["prune", "--only", "backups", "--older-than", "0", "--yes"]);
    assert_eq!(files_with_marker(&sandbox), BTreeSet::new());

    let ids = |file: String| {
        file.lines()
            .filter(|line| !holds_marker(line.as_bytes()))
            .map(|line| line.split(';').take(6).collect())
            .collect::<Vec<String>>()
    };
    let clusters = ids(sandbox.read("upload/people.csv"));
    sandbox.succeeds(&["run", "check", "--phase", "match"]);
    ["check", "copy", "entities", "forest"].iter().for_each(|recipe| drop(admin.run(recipe)));
    assert_eq!(ids(sandbox.read("upload/people.csv")), clusters);
    let last = sandbox.succeeds(&[&["erase", "--json"], &WORDS[..]].concat()).stdout;
    let last: Value = serde_json::from_str(&last).unwrap();
    assert_eq!([&last["kept"], &last["own"]], [&json!([]); 2]);
    assert_eq!(count(&sandbox, "access_log WHERE action = 'erased'"), 1);
}

#[test]
fn words_count_within_one_record_and_someone_else_keeps_their_row() {
    let rows = "name;hit_name;cluster_id\nJean Dupont;Paul Martin;a\nJean Martin;Luc Fay;Jean Martin\nAna Roy;JEAN MARTÍN;Jean Martin\nJeanne Martin;;b\n";
    let yaml = "datasets: {a: {connector: upload, table: a.csv}, i: {connector: elasticsearch, table: i}}\nrecipes: {load: {input: a, output: i}}";
    let sandbox = Sandbox::with(&[("upload/a.csv", rows), ("conf/main.yml", yaml)]);
    sandbox.succeeds(&["run", "load"]);
    sandbox.succeeds(&["user", "add", "jean.martin"]);
    sandbox.exits(
        2,
        &["erase", "martin", "--yes", "--at-most", "2"],
        &["more than the limit of 2", "nothing was erased"],
    );
    sandbox.exits(2, &["erase", "--yes", "--", "-", "*"], &["1 to 32 words"]);
    sandbox.succeeds(&["erase", "martin", "jean", "--yes"]);
    assert_eq!(count(&sandbox, "access_log WHERE subject = 'jean.martin'"), 1);
    let left = sandbox.succeeds(&["show", "i", "-o", "-"]).stdout;
    let left: Vec<&str> = left.lines().skip(1).map(|line| line.split_once([',', ';']).unwrap().1).collect();
    assert!(left.len() == 3 && left[0].starts_with("Jean Dupont") && left[2].starts_with("Jeanne"), "{left:?}");
    assert!(left[1].replace(';', ",").starts_with("Ana Roy,,erased-"), "{left:?}");
}

#[test]
fn the_users_files_are_searched_however_they_were_saved_and_what_cannot_be_read_is_named() {
    let sandbox = Sandbox::with(&[
        ("upload/no_header.csv", "Éloïse;Zyxwarten\nLuc;Fay\n"),
        ("upload/letter.txt", "Dear \"Éloïse Zyxwarten,\nYours"),
        ("upload/clean.csv", "name\nÉloïse Fay\nLuc Zyxwarten\n"),
        ("conf/main.yml", "datasets: {broken: {connector: nowhere, table: t}}"),
    ]);
    sandbox.write("upload/latin.csv", b"first;last\nLuc;Fay\n\xc9lo\xefse;Zyxwarten\n");
    sandbox.write("upload/scan.pdf", b"%PDF-1.4\n\0\xff\xfe");
    sandbox.write("source.csv", "first;last\nÉloïse;Zyxwarten\n");
    for name in ["upload/book.xlsx", "upload/p/table.parquet", "referential_data/list.csv.gz"] {
        sandbox.succeeds(&["show", "source.csv", "-o", name]);
    }
    let found: Value =
        serde_json::from_str(&sandbox.succeeds(&["erase", "eloise zyxwarten", "--json"]).stdout).unwrap();
    let own = "referential_data/list.csv.gz upload/book.xlsx upload/latin.csv upload/letter.txt upload/no_header.csv upload/p/table.parquet";
    assert_eq!(places(&found["own"], "place"), own.split(' ').map(str::to_owned).collect());
    assert_eq!(places(&found["unsearched"], "place"), ["broken", "upload/scan.pdf"].map(str::to_owned).into());
}

#[test]
fn of_the_files_of_a_pattern_those_that_hold_the_person_are_named() {
    let sandbox = Sandbox::with(&[
        ("conf/main.yml", "datasets: {deaths: {connector: upload, table: {regex: 'deaths-.*csv'}}}"),
        ("upload/deaths-1.csv", "first;last\nLuc;Fay\n"),
        ("upload/deaths-2.csv", "first;last\nÉloïse;Zyxwarten\n"),
    ]);
    let found: Value = serde_json::from_str(&sandbox.succeeds(&["erase", "zyxwarten", "--json"]).stdout).unwrap();
    assert_eq!(places(&found["own"], "place"), ["upload/deaths-2.csv".to_owned()].into());
}

#[test]
fn a_date_is_found_however_it_is_spelt() {
    let dates = ["1941-02-03", "3/2/1941", "19410203", "03021941", "3 févr. 1941", "February 3, 1941", "03-Feb-1941"];
    let others = ["1941-02-04", "3 mars 1941", "1941-03-03"];
    let rows: String = dates.iter().chain(&others).map(|date| format!("May;{date}\n")).collect();
    let sandbox = Sandbox::with(&[("upload/a.csv", &format!("name;born\n{rows}"))]);
    for date in ["03/02/1941", "3 Feb 1941"] {
        let found: Value = serde_json::from_str(&sandbox.succeeds(&["erase", "May", date, "--json"]).stdout).unwrap();
        assert_eq!(found["own"][0]["count"], dates.len(), "{found}");
    }
}

#[test]
fn incremental_entities_forget_the_person_and_keep_the_ids_of_the_others() {
    let yaml = "\
datasets: {new: {connector: upload, table: new.csv}, out: {connector: upload, table: out.csv, sep: ','}}
recipes: {add: {input: new, output: out, steps: [dedupe: {id: id, entities: e, incremental: true}]}}";
    let sandbox = Sandbox::with(&[("conf/main.yml", yaml)]);
    let add = |lines: &str| {
        sandbox.write("upload/new.csv", format!("{HEADER}{lines}"));
        sandbox.succeeds(&["run", "add"]);
        rows(&sandbox, "upload/out.csv").pop().unwrap()["cluster_id"].clone()
    };
    // Only a large store with duplicates has blocking keys, and so keeps its recent rows apart.
    add(&(people("R", 0..60_000, false)
        + &people("B", 0..6000, true)
        + "zyxwarten-1,Eloise,Zyxwarten,1941-03-02,Tours\n"));
    assert_eq!(add("zyxwarten-2,Eloise,Zyxwarten,1941-03-02,Tours\n"), "zyxwarten-1");
    assert!(files_with_marker(&sandbox).iter().any(|name| name.ends_with(".recent")));
    sandbox.succeeds(&[&["erase", "--yes"], &WORDS[..]].concat());
    assert_eq!(add(&people("L", 299..300, false)), "R299");
    // The search also reads the dataset `out`, which the run has just replaced.
    assert_eq!(files_with_marker(&sandbox), BTreeSet::new());
}

#[test]
fn a_person_who_is_only_in_past_results_is_erased_and_the_match_that_they_had_is_retracted() {
    let yaml = |veto: &str| {
        let link = LINK.replace("id: id,", &format!("id: id, {veto}"));
        format!(
            "{DATASETS}  out: {{connector: elasticsearch, table: out}}\n\
             recipes: {{monthly: {{input: clients, output: checked, {link}}}, load: {{input: clients, output: out}}}}"
        )
    };
    let others = HEADER.to_owned() + &people("R", 0..200, false);
    let sandbox = Sandbox::with(&[
        ("conf/main.yml", &yaml("veto: \"hit_id == 'zyxwarten-1' and id == 'L151'\",")),
        ("upload/clients.csv", &(HEADER.to_owned() + &people("L", 150..250, true))),
        ("upload/deaths-000.csv", &others.replace("R150,", "zyxwarten-1,")),
    ]);
    sandbox.succeeds(&["run", "monthly"]);
    let first = super::last_report(&sandbox)["id"].as_str().unwrap().to_owned();
    sandbox.succeeds(&["run", "load"]);
    sandbox.write("conf/main.yml", yaml(""));
    sandbox.write("upload/deaths-000.csv", others.replace(&people("R", 150..151, false), ""));
    ["checked", "news", "pairs"]
        .iter()
        .for_each(|name| std::fs::remove_file(sandbox.path(&format!("upload/{name}.csv"))).unwrap());

    let found: Value = serde_json::from_str(&sandbox.succeeds(&["erase", "zyxwarten-1", "--json"]).stdout).unwrap();
    let result = found["kept"].as_array().unwrap().iter().find(|copy| copy["kind"] == "results").unwrap();
    assert_eq!([&result["count"], &found["own"]], [&json!(1), &json!([])]);
    sandbox.succeeds(&["erase", "zyxwarten-1", "--yes"]);
    assert_eq!(files_with_marker(&sandbox), BTreeSet::new());
    let explained = sandbox.succeeds(&["explain", "monthly", "L151", "R151", "--run", &first]).stdout;
    assert!(explained.contains("L151 and R151 are matched"), "{explained}");

    sandbox.succeeds(&["run", "monthly"]);
    let columns = ["id", "change", "change_reason", "previous_status", "hit_id", "hit_last_name", "previous_hit_id"];
    let news = rows(&sandbox, "upload/news.csv");
    let news: Vec<_> = news.iter().map(|row| columns.map(|column| row[column].as_str())).collect();
    assert_eq!(news, [["L150", "gone", "row removed", "sure", "", "", ""]]);
}

#[test]
fn a_result_that_was_matched_again_loses_the_person_as_a_hit() {
    let matched = people("L", 0..40, false).replace('\n', ",\n") + "L40,Ana,Roy,1950-03-02,Tours,Zyxwarten\n";
    let sandbox = Sandbox::with(&[("a.csv", &format!("{},hit_name\n{matched}", HEADER.trim()))]);
    let dedupe = ["dedupe", "a.csv", "-o", "out.csv", "--what-changed", "changes.csv"];
    sandbox.succeeds(&dedupe);
    let kept = |text: &str| crate::matches::is_kept(&sandbox, text);
    assert!(kept("Zyxwarten"));
    sandbox.exits(2, &["erase", "Zyxwarten", "--yes", "--at-most", "0"], &["more than the limit"]);
    sandbox.succeeds(&["erase", "Zyxwarten", "--yes"]);
    assert!(!kept("Zyxwarten") && kept("L40"));
}
