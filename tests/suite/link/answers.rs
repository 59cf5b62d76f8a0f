//! Questions, labels and audits.

use matchbook::link::audit::{Audited, Stratum, measure};

use super::*;
use crate::support::finish;

const DEDUPE: [&str; 6] = ["dedupe", "discs.csv", "--id", "id", "-o", "out.csv"];

/// Each artist has three discs, of which the first is listed twice. Their ids are the disc's number and a letter.
fn discs() -> Sandbox {
    let line = |disc: usize, copy: &str| {
        let artist = format!("{} {}", name(50, disc / 3, 9000), name(61, disc / 3, 9000));
        let title =
            format!("{} of {}{}", name(71, disc, 9000), name(80, disc, 9000), if copy == "b" { "s" } else { "" });
        format!("{disc}{copy},{artist},{title},{}\n", name(90, disc / 3, 12))
    };
    let lines = (0..300).map(|disc| line(disc, "a")).chain((0..300).step_by(3).map(|disc| line(disc, "b")));
    Sandbox::with(&[("discs.csv", &format!("id,artist,title,genre\n{}", lines.collect::<String>()))])
}

fn disc(id: &str) -> usize {
    id[..id.len() - 1].parse().unwrap()
}

/// Fills in the first `count` blank verdicts of a file, and saves it as a French spreadsheet would.
fn answer(sandbox: &Sandbox, file: &str, count: usize, is_same: impl Fn(&str, &str) -> bool) {
    sandbox.succeeds(&["show", file, "-o", "lines.jsonl"]);
    let mut writer = csv::WriterBuilder::new().delimiter(b';').from_writer(Vec::new());
    let mut left = count;
    for (at, line) in sandbox.read("lines.jsonl").lines().enumerate() {
        let row: BTreeMap<String, Option<String>> = serde_json::from_str(line).unwrap();
        let mut row: Row = row.into_iter().map(|(name, cell)| (name, cell.unwrap_or_default())).collect();
        if row["review_verdict"].is_empty() && left > 0 {
            left -= 1;
            let verdict = if is_same(&row["id"], &row["hit_id"]) { "Same" } else { "DIFFERENT " };
            row.insert("review_verdict".to_owned(), verdict.to_owned());
            // It takes ids for numbers, so only `pair_id` still tells the rows.
            row.insert("id".to_owned(), "1,2E+11".to_owned());
        }
        if at == 0 {
            writer.write_record(row.keys()).unwrap();
        }
        writer.write_record(row.values()).unwrap();
    }
    sandbox.write(file, writer.into_inner().unwrap());
}

#[test]
fn answers_settle_what_the_same_means() {
    for (discs_in_one, clusters) in [(1, 300), (3, 100)] {
        let sandbox = discs();
        let command = [&DEDUPE[..], &["--questions", "q.csv", "--report", "r.json"]].concat();
        for _ in 0..4 {
            sandbox.succeeds(&command);
            answer(&sandbox, "q.csv", 10, |a, b| disc(a) / discs_in_one == disc(b) / discs_in_one);
        }
        assert!(sandbox.succeeds(&command).stdout.contains("40 answers brought in"));
        let found = sandbox.json("r.json")["clusters"].as_i64().unwrap();
        assert!((found - clusters).abs() <= 5, "{found} clusters for {clusters}");
        assert_eq!(sandbox.read("q.csv").to_lowercase().matches("1,2e+11").count(), 40, "no answer is lost");
    }
}

#[test]
fn a_wrong_answer_binds_its_pair_alone_and_is_listed() {
    let sandbox = two_files();
    let right = (460..490).map(|at| format!("L{at},R{at},same\n")).collect::<String>();
    sandbox.write("labels.csv", format!("id,hit_id,review_verdict\nL450,R450,different\n{right}L700,R1,\n"));
    let printed = sandbox.succeeds(&[&LINK[..], &["--labels", "labels.csv", "--report", "r.json"]].concat());
    assert!(printed.stderr.contains("second look: 1."), "{}", printed.stderr);
    assert_eq!(sandbox.json("r.json")["second_look"], serde_json::json!([["L450", "R450"]]));
    assert_eq!(score(&sandbox, "out.csv"), (149, 0));
    assert!(sandbox.json("r.json")["sure"].as_u64().unwrap() >= 140);
}

#[test]
fn labels_come_as_a_workbook_and_their_mistakes_are_named() {
    let sandbox = two_files();
    let command = [&LINK[..], &["--labels", "labels.xlsx"]].concat();
    let with = |labels: &str| {
        sandbox.write("labels.csv", labels);
        sandbox.succeeds(&["show", "labels.csv", "-o", "labels.xlsx"]);
    };
    with("ID,Hit_ID,Review_Verdict\nL700,R1,same\nL9999,R2,same\n");
    sandbox.exits(0, &command, &["answers whose rows are not in these tables: 1"]);
    assert_eq!(rows(&sandbox, "out.csv")[250]["hit_id"], "R1");
    with("id,hit_id,review_verdict\nL700,R1,perhaps\n");
    sandbox.exits(2, &command, &["is not understood", "labels.xlsx"]);
    with("id,hit_id\nL700,R1\n");
    sandbox.exits(2, &command, &["no column `review_verdict`"]);
}

#[test]
fn the_terminal_asks_and_keeps_each_answer() {
    let sandbox = discs();
    let ask = |keys: &str| {
        finish(&mut sandbox.shell(&format!("printf '{keys}' | matchbook {} --ask", DEDUPE.join(" ")))).stdout
    };
    let printed = ask(r"y\nb\nn\nx\nu\ny\nq\n");
    assert!(printed.contains("Question 4") && printed.contains("Clusters"), "{printed}");
    ask(r"n\n");
    let labels = rows(&sandbox, "labels.csv");
    let verdicts: Vec<&str> = labels.iter().map(|row| row["review_verdict"].as_str()).collect();
    assert_eq!(verdicts, ["different", "unsure", "same", "different"]);
    let clusters: Row =
        rows(&sandbox, "out.csv").into_iter().map(|row| (row["id"].clone(), row["cluster_id"].clone())).collect();
    let are_together = |at: usize| clusters[&labels[at]["id"]] == clusters[&labels[at]["hit_id"]];
    assert_eq!([0, 2, 3].map(are_together), [false, true, false]);
}

#[test]
fn an_audit_measures_the_result_and_never_trains_it() {
    let sandbox = two_files();
    let options = ["--audit", "audit.csv", "--audit-size", "60", "--report", "r.json", "--save-model", "m.json"];
    let command = [&LINK[..], &options].concat();
    sandbox.succeeds(&command);
    let untaught = sandbox.read("m.json");
    assert_eq!(rows(&sandbox, "audit.csv").len(), 60);
    // These reviewers find one match in five wrong.
    answer(&sandbox, "audit.csv", 60, |a, b| a[1..] == b[1..] && !a.ends_with(['0', '5']));
    let printed = sandbox.succeeds(&command).stdout;
    assert!(printed.contains("95% intervals") && printed.contains("cannot see"), "{printed}");
    let report = sandbox.json("r.json");
    let bound = |end: &str| report["audit"]["precision"][end].as_f64().unwrap();
    assert!(bound("low") < 0.8 && 0.8 < bound("high") && bound("high") < 0.97, "{report}");
    assert!(report["expected_false"].as_f64().unwrap() > 10.0);
    assert_eq!(sandbox.read("m.json"), untaught);
}

#[test]
fn the_interval_of_precision_holds_the_truth() {
    for wrong_in_1000 in [[0, 20], [4, 300], [60, 500]] {
        let strata =
            [(Stratum::Sure, 9000.0, 105, wrong_in_1000[0]), (Stratum::Doubtful, 1000.0, 90, wrong_in_1000[1])];
        let truth = 1.0 - strata.iter().map(|it| it.1 * f64::from(it.3) / 1000.0).sum::<f64>() / 10_000.0;
        let holds = |seed: &u64| {
            let sample = |(stratum, population, size, wrong): (Stratum, f64, usize, u32)| {
                let same = move |at| draw(2 * seed + stratum as u64, at, &(0..1000)) >= wrong;
                (0..size).map(move |at| Audited { stratum, population, same: same(at), is_accepted: true })
            };
            let precision = measure(&strata.into_iter().flat_map(sample).collect::<Vec<_>>()).precision;
            (precision.low..=precision.high).contains(&truth)
        };
        assert!((0..200).filter(holds).count() >= 184, "{wrong_in_1000:?}");
    }
}

#[test]
fn an_answer_does_not_pass_to_the_next_holder_of_an_id() {
    let sandbox = two_files();
    let command = ["link", "upload/left.csv", "upload/right.csv", "--questions", "q.csv", "-o", "out.csv"];
    sandbox.succeeds(&command);
    answer(&sandbox, "q.csv", 50, |a, b| a[1..] == b[1..]);
    assert!(sandbox.read("q.csv").contains("Same"));
    // Next month's file has other people under the same ids, none of whom is in the register.
    let strangers =
        (450..750).map(|id| person("L", id + 1000, true).replacen(&(id + 1000).to_string(), &id.to_string(), 1));
    sandbox.write("upload/left.csv", format!("{HEADER}{}", strangers.collect::<String>()));
    sandbox.exits(0, &command, &["answers whose rows are not in these tables"]);
    assert_eq!(score(&sandbox, "out.csv"), (0, 0));
}
