//! What comes out with no option.

use super::*;
use crate::support::finish;

#[test]
fn links_are_found_and_are_the_same_on_any_number_of_threads() {
    let sandbox = two_files();
    let outputs = ["1", "5"].map(|threads| {
        let printed = finish(sandbox.command(&LINK).env("RAYON_NUM_THREADS", threads)).stdout;
        assert!(printed.contains("given_name") && printed.contains("birth_date"), "{printed}");
        sandbox.read("out.csv")
    });
    assert_eq!(outputs[0], outputs[1]);
    assert_eq!(score(&sandbox, "out.csv"), (150, 0));
}

#[test]
fn strangers_are_not_matched() {
    let sandbox = two_files();
    sandbox.write("upload/left.csv", format!("{HEADER}{}", people("L", 1000..1600, false)));
    sandbox.succeeds(&LINK);
    assert_eq!(score(&sandbox, "out.csv"), (0, 0));
}

#[test]
fn a_person_listed_twice_does_not_split_the_odds() {
    let sandbox = two_files();
    sandbox.write(
        "upload/right.csv",
        sandbox.read("upload/right.csv") + &people("S", 450..500, true) + &people("T", 500..520, false),
    );
    sandbox.succeeds(&LINK);
    assert_eq!(score(&sandbox, "out.csv"), (150, 0));
}

#[test]
fn two_equally_good_hits_leave_a_doubt() {
    let right = "id,name,born\nx,Ana Roy,1950-03-02\ny,Ana Roy,1981-11-20\nz,Luc Fay,1962-11-20\n";
    let sandbox = Sandbox::with(&[
        ("upload/left.csv", "id,name,born\na,Ana Roy,\nb,Tom Rey,1971-04-09\n"),
        ("upload/right.csv", right),
    ]);
    sandbox.succeeds(&LINK);
    assert_eq!(pairs(&sandbox, "out.csv", ["hit_id", "match_status"]), "=doubtful =none");
}

#[test]
fn a_saved_model_gives_the_same_bytes_and_a_report_is_written() {
    let sandbox = two_files();
    sandbox.succeeds(&[&LINK[..], &["--save-model", "m.json", "--report", "r.html", "--review", "pairs.csv"]].concat());
    let trained = sandbox.read("out.csv");
    sandbox.succeeds(&[&LINK[..], &["--model", "m.json"]].concat());
    assert_eq!(sandbox.read("out.csv"), trained);
    assert!(sandbox.read("r.html").contains("Estimated false matches"));
    let evidence: serde_json::Value = serde_json::from_str(&rows(&sandbox, "pairs.csv")[0]["match_evidence"]).unwrap();
    assert_eq!(evidence[1]["right"][0], "hit_last_name");
    sandbox.write("m.json", sandbox.read("m.json").replacen("\"version\": 2", "\"version\": 99", 1));
    sandbox.exits(2, &[&LINK[..], &["--model", "m.json"]].concat(), &["format 99", "upgrade"]);
}

#[test]
fn evaluate_counts_against_a_truth_file() {
    let result = "id,hit_id,match_probability\nL1,R1,0.999\nL2,R9,0.6\nL3,,\n";
    let sandbox =
        Sandbox::with(&[("out.csv", result), ("truth.csv", "id,entity\nL1,1\nL2,2\nL3,3\nR1,1\nR3,3\nR9,9\n")]);
    sandbox.succeeds(&["evaluate", "out.csv", "--truth", "truth.csv", "--report", "r.json"]);
    let figures = sandbox.json("r.json");
    assert_eq!([&figures[2]["precision"], &figures[2]["recall"], &figures[4]["precision"]], [0.5, 0.5, 1.0]);
}

#[test]
fn degenerate_tables_give_sensible_clusters() {
    let many =
        format!("id,name,born\n{}", (0..5000).map(|id| format!("{id},Ana Roy,1950-03-02\n")).collect::<String>());
    let tables = [
        ("id,name\n", 0),
        ("id,name\na,Ana Roy\n", 1),
        ("id,name,note\na,,\nb,N/A,\n", 2),
        ("id,name,country,note\na,Ana Roy,FR,\nb,Luc Fay,FR,\nc,Tom Rey,FR,\n", 3),
        ("id,name,born\na,Paul Marchal,1984-06-12\nb,Paula Marchal,1984-06-12\n", 2),
        (&many, 1),
    ];
    for (table, clusters) in tables {
        let sandbox = Sandbox::with(&[("in.csv", table)]);
        sandbox.succeeds(&["dedupe", "in.csv", "--id", "id", "--sep", ",", "-o", "out.csv", "--report", "r.json"]);
        assert_eq!(sandbox.json("r.json")["clusters"], clusters, "{table:.80}");
    }
}

#[test]
fn columns_pair_up_across_shapes() {
    let left = "ref,client,né le\na,\"ROY, Ana\",2 mars 1950\nb,\"REY, Thomas\",19 avril 1971\n";
    let right = "id,given,surname,year,month,day\nx,Luc,Fay,1962,11,20\ny,Ana,Roy,1950,3,2\n";
    let sandbox = Sandbox::with(&[("upload/left.csv", left), ("upload/right.csv", right)]);
    sandbox.succeeds(&["link", "upload/left.csv", "upload/right.csv", "--id", "ref=id", "-o", "out.csv"]);
    assert_eq!(pairs(&sandbox, "out.csv", ["ref", "hit_id"]), "a=y b=");
    sandbox.write("upload/right.csv", "id,price\nx,1.50\ny,2.75\n");
    sandbox.exits(
        2,
        &["link", "upload/left.csv", "upload/right.csv", "-o", "out.csv"],
        &["no column in common", "--on"],
    );
}

#[test]
fn a_twin_is_never_a_sure_hit_though_the_tables_show_no_other() {
    let sandbox = two_files();
    let twins = |side: &str, names: [&str; 2]| {
        format!("{side}900,{},Marchal,1984-06-12,Pau\n{side}901,{},Oriol,1951-01-30,Gap\n", names[0], names[1])
    };
    sandbox.write("upload/left.csv", sandbox.read("upload/left.csv") + &twins("L", ["Paul", "Jean-Pierre"]));
    sandbox.write("upload/right.csv", sandbox.read("upload/right.csv") + &twins("R", ["Paula", "Jean-Paul"]));
    sandbox.succeeds(&LINK);
    assert!(pairs(&sandbox, "out.csv", ["id", "match_status"]).ends_with("L900=doubtful L901=doubtful"));
    assert_eq!(rows(&sandbox, "out.csv")[300]["hit_id"], "");
}

#[test]
fn columns_that_only_look_alike_are_dropped_once_the_matches_show_it() {
    let sandbox = two_files();
    for (file, name, seed) in [("upload/left.csv", "amount", 40), ("upload/right.csv", "amount", 41)] {
        let cell = |at| if at == 0 { name.to_owned() } else { format!("{}.50", draw(seed, at, &(10..90_000))) };
        let lines = sandbox.read(file);
        sandbox.write(
            file,
            lines.lines().enumerate().map(|(at, line)| format!("{line},{}\n", cell(at))).collect::<String>(),
        );
    }
    assert!(sandbox.succeeds(&LINK).stdout.contains("amount (matches do not agree on it)"));
    assert_eq!(score(&sandbox, "out.csv"), (150, 0));
    assert!(rows(&sandbox, "out.csv").iter().all(|row| !row["match_reason"].contains("amount")));
}

#[test]
fn ties_garbled_text_and_an_empty_register_are_told() {
    let (left, right) =
        ("id,name,born\na,Ana Roy,1950-03-02\n", "id,name,born\nx,Ana Roy,1950-03-02\ny,Ana Roy,1950-03-02\n");
    let sandbox = Sandbox::with(&[("upload/left.csv", left), ("upload/right.csv", right)]);
    sandbox.succeeds(&LINK);
    assert_eq!(
        pairs(&sandbox, "out.csv", ["hit_id", "match_reason"]),
        "x=same name, born; tied with identical rows: 1"
    );
    sandbox.write("upload/right.csv", "id,name,born\nx,Ana MuÃ±oz,1950-03-02\n");
    sandbox.exits(0, &LINK, &["right.csv, line 2 has UTF-8 that was read as Windows-1252"]);
    sandbox.write("upload/right.csv", "id,name,born\n");
    sandbox.exits(0, &LINK, &["has no rows, so nothing can match"]);
}

#[test]
fn no_near_agreement_outweighs_equality() {
    let sandbox = two_files();
    sandbox.succeeds(&[&LINK[..], &["--save-model", "m.json"]].concat());
    let model = matchbook::link::Model::from_json(sandbox.read("m.json").as_bytes()).unwrap();
    let scorer = matchbook::link::model::Scorer::new(model.clone().into(), 0);
    for names in [0, 1, 3] {
        let weights: Vec<f64> =
            model.fields[names].levels.keys().map(|&level| scorer.usual_weight(names, level)).collect();
        assert!(weights[1..].iter().all(|weight| *weight < weights[0] - 0.99), "{weights:?}");
    }
}

#[test]
fn a_firm_on_many_rows_is_one_firm_but_the_branches_of_a_chain_stay_apart() {
    let firm = |number: usize| format!("{} {}", name(50, number, 9000), name(61, number, 9000));
    let clusters = |header: &str, rest: &dyn Fn(usize) -> String| {
        let form = |row: usize| ["Ltd", "Limited", "S.A.", ""][row / 12 % 4];
        let lines = (0..480).map(|row| format!("{row},{} {},{}\n", firm(row % 12), form(row), rest(row)));
        let sandbox = Sandbox::with(&[("in.csv", &format!("id,company,{header}\n{}", lines.collect::<String>()))]);
        sandbox.succeeds(&["dedupe", "in.csv", "--id", "id", "-o", "out.csv", "--report", "r.json"]);
        sandbox.json("r.json")["clusters"].as_u64().unwrap()
    };
    assert_eq!(clusters("buyer", &|row| name(70, row, 300)), 12);
    assert!(clusters("address", &|row| format!("{} {} Street", row % 97 + 1, name(70, row, 9000))) >= 470);
}
