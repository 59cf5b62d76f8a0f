//! Decisions go through a real spreadsheet, and come back whole.

use serde_json::json;

use super::{Desk, LINK, parsed, two_files};
use crate::support::finish;

/// LibreOffice's numbers for English (USA) and French (France).
const LANGUAGES: [u32; 2] = [1033, 1036];

/// Opens a CSV with dates and numbers detected, and saves it as they are shown.
fn saved_by_libreoffice(desk: &Desk, csv: &str, language: u32) -> String {
    desk.sandbox.write("sheet.csv", csv);
    let script = format!(
        "soffice -env:UserInstallation=file://$PWD/profile --headless --infilter=CSV:59,34,76,1,,{language},false,true \
         --convert-to 'csv:Text - txt - csv (StarCalc):59,34,76,1,,{language},false,true,true' --outdir saved sheet.csv"
    );
    let finished = finish(&mut desk.sandbox.shell(&script));
    assert_eq!(finished.code, Some(0), "this test needs LibreOffice: {}", finished.stderr);
    desk.sandbox.read("saved/sheet.csv")
}

fn with_slashed_dates() -> Desk {
    let sandbox = two_files();
    let dates = regex::Regex::new(r"(\d{4})-(\d\d)-(\d\d)").unwrap();
    sandbox.write("upload/left.csv", &*dates.replace_all(&sandbox.read("upload/left.csv"), "$3/$2/$1"));
    Desk::with(sandbox, LINK)
}

#[test]
#[ignore = "needs LibreOffice: `make test-browser` runs it"]
fn thirty_decisions_survive_libreoffice_in_english_and_french() {
    let desk = with_slashed_dates();
    (85..115).for_each(|number| desk.decide(&format!("L{number}"), &format!("R{number}"), "different"));
    let export = desk.admin.get("/datasets/pairs/review/export?format=csv").text();
    for language in LANGUAGES {
        let saved = saved_by_libreoffice(&desk, &export, language);
        assert!(parsed(&saved).iter().zip(parsed(&export)).any(|(a, b)| a["birth_date"] != b["birth_date"]));
        let elsewhere = with_slashed_dates();
        let report = elsewhere.admin.post_file("/datasets/pairs/review/import", "d.csv", saved).ok();
        assert_eq!([&report["imported"], &report["absent"]], [30, 0], "{language}");
        assert_eq!(elsewhere.download(), desk.download());
    }
}

#[test]
fn an_edited_verdict_replaces_its_own_and_an_older_one_does_not() {
    let desk = Desk::with(two_files(), LINK);
    desk.decide("L100", "R100", "different");
    let export = desk.admin.get("/datasets/pairs/review/export?format=csv").text();
    let import = |text: &str| desk.admin.post_file("/datasets/pairs/review/import", "d.csv", text).ok();
    assert_eq!(import(&export)["known"], 1);
    assert_eq!(import(&export.replace("different", "same"))["changed"], 1);
    assert_eq!(import(&export)["outdated"], 1);
    assert_eq!(desk.cell("L100", "hit_id"), "R100");
}

#[test]
fn decisions_whose_rows_are_not_here_can_be_withdrawn() {
    let desk = Desk::with(two_files(), LINK);
    desk.decide("L100", "R100", "different");
    let names = "first_name,last_name,birth_date,town,hit_first_name,hit_last_name,hit_birth_date,hit_town";
    let file = format!("{names},review_verdict,review_by\na,b,c,d,e,f,g,h,same,ana\n");
    assert_eq!(desk.admin.post_file("/datasets/pairs/review/import", "d.csv", file).ok()["absent"], 1);
    let gone = || desk.admin.get("/datasets/pairs/review/statistics").ok()["gone"].clone();
    assert_eq!(gone(), 1);
    assert_eq!(desk.admin.delete("/datasets/pairs/review/absent").ok(), json!({"recorded": 1}));
    assert_eq!([gone(), desk.cell("L100", "hit_id").into()], [json!(0), json!("")]);
}
