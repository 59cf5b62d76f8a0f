//! What `sure` rests on, and what a run says when it does not know.

use super::*;

fn status_of(left: &str, right: &str, options: &[&str]) -> Row {
    let sandbox = two_files();
    sandbox.write("upload/left.csv", sandbox.read("upload/left.csv") + left);
    sandbox.write("upload/right.csv", sandbox.read("upload/right.csv") + right);
    sandbox.succeeds(&[&LINK[..], options].concat());
    rows(&sandbox, "out.csv").pop().unwrap()
}

#[test]
fn a_given_name_and_a_birthday_alone_are_never_sure() {
    let row = status_of("L900,Zebulon,,1984-06-12,\n", "R900,Zebulon,Marchal,1984-06-12,Pau\n", &[]);
    assert_eq!([&row["hit_id"], &row["match_status"]], ["R900", "doubtful"]);
    assert!(row["match_reason"].contains("a given name and a birthday alone"), "{row:?}");
}

#[test]
fn users_say_what_may_be_sure() {
    let status = |born: &str| {
        let left = format!("L900,Zebulon,Marchal,{born},Pau\n");
        status_of(&left, "R900,Zebulon,Marchal,1984-06-12,Pau\n", &["--sure-if", "birth_date == hit_birth_date"])
    };
    assert_eq!(status("12 June 1984")["match_status"], "sure");
    let slip = status("1984-06-13");
    assert_eq!([&slip["hit_id"], &slip["match_status"]], ["R900", "doubtful"]);
}

#[test]
fn a_doubtful_row_shows_its_best_candidate() {
    let row = status_of(
        "L900,Zebulon,Marchal,,\n",
        "R900,Zebulon,Marchal,1984-06-12,Pau\nR901,Zebulon,Marchal,1921-02-27,Gap\n",
        &[],
    );
    assert_eq!([&row["hit_id"], &row["match_probability"], &row["match_status"]], ["", "", "doubtful"]);
    assert!(row["candidate_id"].starts_with("R90") && row["candidate_probability"].starts_with("0.4"), "{row:?}");
    assert_eq!(row["candidate_reason"], "same first_name, last_name");
}

#[test]
fn a_column_that_contradicts_all_the_others_is_named_in_a_warning_that_quiet_keeps() {
    // Both tables have the same people, but a sort has moved one table's birth dates to other rows.
    let table = |side: &str, shift: usize| {
        let line = |at: usize| {
            let [mut own, other] =
                [at, at + shift].map(|at| person(side, at, false).split(',').map(str::to_owned).collect::<Vec<_>>());
            own[3].clone_from(&other[3]);
            own.join(",")
        };
        format!("{HEADER}{}", (0..400).map(line).collect::<String>())
    };
    let sandbox = Sandbox::with(&[("upload/left.csv", &table("L", 0)), ("upload/right.csv", &table("R", 1))]);
    let printed = sandbox.succeeds(&[&LINK[..], &["--quiet", "--report", "r.json"]].concat());
    assert!(printed.stderr.contains("`birth_date`"), "{}", printed.stderr);
    assert!(printed.stderr.contains("warning: this result is not to be trusted"), "{}", printed.stderr);
    let report = sandbox.json("r.json");
    assert!(report["expected_missed"].is_null(), "{report}");
    let contradicted =
        rows(&sandbox, "out.csv").into_iter().filter(|row| row["match_reason"].contains("date: different"));
    assert_eq!(
        contradicted.map(|row| row["match_status"].clone()).collect::<std::collections::BTreeSet<_>>(),
        ["doubtful".to_owned()].into()
    );
}

#[test]
fn a_printed_spec_gives_the_same_result_and_can_be_edited() {
    let sandbox = two_files();
    sandbox.succeeds(&LINK);
    let inferred = sandbox.read("out.csv");
    let spec = sandbox.succeeds(&[&LINK[..5], &["--print-spec"]].concat()).stdout;
    let command = [&LINK[..], &["--spec", "spec.yml"]].concat();
    sandbox.write("spec.yml", &spec);
    sandbox.succeeds(&command);
    assert_eq!(sandbox.read("out.csv"), inferred);
    sandbox.write("spec.yml", spec.replace("label: town", "label: home"));
    sandbox.succeeds(&command);
    assert!(sandbox.read("out.csv").contains("home"));
    sandbox.write("spec.yml", spec.replace("role: surname", "role: surnme"));
    sandbox.exits(2, &command, &["surnme"]);
}

#[test]
fn monthly_payments_stay_apart_whatever_their_column_is_called() {
    for header in ["amount", "cost", "c3"] {
        let payment = |at: usize| {
            format!("{at},{} Ltd,2023-{:02}-05,{}.50\n", name(21, at / 12, 5000), at % 12 + 1, 20 + 7 * (at / 12))
        };
        let table = format!("id,payee,date,{header}\n{}", (0..600).map(payment).collect::<String>());
        let sandbox = Sandbox::with(&[("in.csv", &table)]);
        sandbox.succeeds(&["dedupe", "in.csv", "--id", "id", "-o", "out.csv", "--report", "r.json"]);
        assert_eq!(sandbox.json("r.json")["clusters"], 600, "{header}");
    }
}

#[test]
fn models_of_format_1_still_match() {
    let sandbox = Sandbox::with(&[
        ("m.json", include_str!("../../fixtures/matching-1/link.json")),
        ("upload/left.csv", &format!("{HEADER}{}", people("L", 450..750, true))),
        ("upload/right.csv", &format!("{HEADER}{}", people("R", 0..600, false))),
    ]);
    sandbox.succeeds(&[&LINK[..], &["--model", "m.json"]].concat());
    assert_eq!(score(&sandbox, "out.csv"), (150, 0));
}
