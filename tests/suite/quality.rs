//! Cleaning and validation, beyond what the cases under `tests/cases` show.

use std::collections::HashSet;

use jiff::civil::date;
use matchbook::quality::fingerprint::Fingerprint;
use matchbook::quality::repeats::Seen;
use matchbook::state::Home;
use matchbook::text::date::{DateFormat, DayOrder, WrittenDate, from_epoch_seconds};
use matchbook::text::number::{DecimalMark, Number};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value as Json, json};

use crate::support::Sandbox;

fn word(random: &mut ChaCha8Rng, longest: usize) -> String {
    let letters: Vec<char> = "aabcdeeqwAB 1é李".chars().collect();
    (0..random.random_range(0..=longest)).map(|_| letters[random.random_range(0..letters.len())]).collect()
}

fn recipe(steps: Json) -> String {
    let file = |table| json!({"connector": "upload", "table": table, "sep": ","});
    let datasets = json!({"input": file("input.csv"), "output": file("out.csv"), "rejects": file("rejects.csv")});
    json!({"datasets": datasets, "recipes": {"clean": {"input": "input", "output": "output", "steps": steps}}})
        .to_string()
}

/// The text of every file that the runs have kept for themselves.
fn kept_files(sandbox: &Sandbox) -> Vec<(String, String)> {
    let files = walkdir::WalkDir::new(sandbox.path(".matchbook")).into_iter().map(Result::unwrap);
    let text = |file: walkdir::DirEntry| {
        (
            file.file_name().to_string_lossy().into_owned(),
            String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned(),
        )
    };
    files.filter(|file| file.file_type().is_file()).map(text).collect()
}

#[test]
fn strptime_gives_pythons_answers() {
    for (format, text, expected) in [
        ("%Y%m%d", "2020131", Some("2020-01-31T00:00:00")),
        ("%Y%m%d", "202011", Some("2020-01-01T00:00:00")),
        ("%Y%m%d", "19450000", None),
        ("%d/%m/%y", "1/2/69", Some("1969-02-01T00:00:00")),
        ("%d/%m/%y", "1/2/68", Some("2068-02-01T00:00:00")),
        ("%d %b %Y %I:%M %p", "04  MAR 0001 12:05 am", Some("0001-03-04T00:05:00")),
        ("%Y-%m-%dT%H:%M:%S.%f%z", "2021-03-04T23:30:00.5-02:00", Some("2021-03-05T01:30:00.5")),
        ("%Y %j", "2020 366", Some("2020-12-31T00:00:00")),
        ("%Y %W %a", "2024 10 Tue", Some("2024-03-05T00:00:00")),
        ("%Y-%m-%d", "2021-02-29", None),
        ("%Y-%m-%d", "0000-01-01", None),
        ("%Y-%m-%d", "2021-03-04 ", None),
    ] {
        let parsed = DateFormat::new(format).unwrap().parse(text).map(|moment| moment.to_string());
        assert_eq!(parsed.as_deref(), expected, "{text} as {format}");
    }
}

#[test]
fn a_written_date_is_read_back_with_or_without_its_format() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for text in ["%Y-%m-%d %H:%M:%S", "%d/%m/%Y %I:%M:%S %p", "%Y%m%dT%H%M%S", "%d-%b-%Y %H:%M:%S"] {
        let format = DateFormat::new(text).unwrap();
        for _ in 0..500 {
            let moment = from_epoch_seconds(random.random_range(-10_000_000_000..5_000_000_000)).unwrap();
            let written = format.format(moment);
            assert_eq!(format.parse(&written), Some(moment), "{written}");
            assert_eq!(WrittenDate::scan(&written).unwrap().read(DayOrder::DayFirst), Some(moment), "{written}");
            assert_eq!(WrittenDate::format_of(&written, DayOrder::DayFirst).as_deref(), Some(text));
        }
    }
    assert_eq!(WrittenDate::scan("1er août 1941").unwrap().read(DayOrder::MonthFirst), Some(date(1941, 8, 1).into()));
    for _ in 0..5000 {
        let pieces = ["1", "12", "2020", "20200131", "/", "-", " ", ":", ".", "T", "é", "mai", "pm", "+01"];
        let text: String =
            (0..random.random_range(0..10)).map(|_| pieces[random.random_range(0..pieces.len())]).collect();
        assert_eq!(WrittenDate::scan(&text).is_some(), WrittenDate::format_of(&text, DayOrder::MonthFirst).is_some());
    }
}

#[test]
fn short_numbers_round_and_compare_as_long_ones_do() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let mut previous = Number::from(0);
    for _ in 0..5000 {
        let whole = random.random_range(-999_999_999_999_999_i64..1_000_000_000_000_000)
            / 10_i64.pow(random.random_range(0..16));
        let text = format!("{whole}.{}5", random.random_range(0..100));
        let (short, decimals) = (Number::parse(&text).unwrap(), random.random_range(0..8));
        let long = Number::parse(&format!("{text}e0")).unwrap();
        assert_eq!(short.round(decimals).to_string(), long.round(decimals).to_string(), "{text}");
        assert_eq!(short.cmp(&previous), long.cmp(&previous));
        assert_eq!(short.to_f64(), text.parse::<f64>().unwrap());
        previous = short;
    }
    assert!(["", ".", "-", "1e", "1e99999", "nan", "1_0", "1,0"].iter().all(|text| Number::parse(text).is_none()));
    assert_eq!(DecimalMark::Comma.parse("1 234,5"), Number::parse("1234.5"));
    assert_eq!(DecimalMark::Point.parse("1,50"), None);
}

#[test]
fn keys_moved_to_disk_are_still_known() {
    let (mut random, home) = (ChaCha8Rng::seed_from_u64(5), Home::temporary().unwrap());
    let (mut seen, mut model) = (Seen::new(&home, 700), HashSet::new());
    for _ in 0..8000 {
        let key: u32 = random.random_range(0..4000);
        assert_eq!(seen.add(&[Fingerprint::of([key])]).unwrap(), [model.insert(key)]);
    }
}

#[test]
fn a_check_of_uniqueness_on_each_of_a_thousand_columns_is_quick() {
    const ROWS: usize = 200;
    let names: Vec<String> = (0..1000).map(|column| format!("c{column}")).collect();
    // In every tenth column, the last row repeats one of the first hundred.
    let cell = |row, column: usize| if row == ROWS - 1 && column.is_multiple_of(10) { column / 10 } else { row };
    let line = |row| (0..names.len()).map(|column| cell(row, column).to_string()).collect::<Vec<_>>().join(",") + "\n";
    let input = names.join(",") + "\n" + &(0..ROWS).map(line).collect::<String>();
    let column = json!({"checks": [{"unique": {"remove_row_on_fail": true}}]});
    let columns: serde_json::Map<_, _> = names.iter().map(|name| (name.clone(), column.clone())).collect();
    let recipe = recipe(json!([{"schema": {"columns": columns}}]));
    let sandbox = Sandbox::with(&[("upload/input.csv", &input), ("conf/main.yml", &recipe)]);

    let started = std::time::Instant::now();
    sandbox.succeeds(&["run", "clean"]);
    // A pass over the table for each check takes minutes in a test build.
    assert!(started.elapsed().as_secs() < 30, "{:?}", started.elapsed());
    let output = sandbox.read("upload/out.csv");
    let kept = output.lines().skip(1).map(|line| line.split(',').next().unwrap().parse::<usize>().unwrap());
    assert!(kept.eq(100..ROWS - 1));
}

#[test]
fn a_rule_on_each_of_thousands_of_columns_overflows_no_stack() {
    let names: Vec<String> = (0..4000).map(|column| format!("c{column}")).collect();
    let row = |cell: &str| vec![cell; names.len()].join(",");
    let input = [names.join(","), row("a"), row("b"), row("a")].join("\n");
    for (is_unique, kept) in [(false, 3), (true, 2)] {
        let rule = |name| json!({"rule_type": "String", "field": name, "params": {"is_unique": is_unique}});
        let rules = Json::from_iter(names.iter().map(rule)).to_string();
        let sandbox = Sandbox::with(&[("in.csv", &input), ("rules.json", &rules)]);
        sandbox.succeeds(&["scrub", "in.csv", "--rules", "rules.json", "-o", "out.csv"]);
        assert_eq!(sandbox.read("out.csv").lines().count(), 1 + kept);
    }
}

#[test]
fn checks_of_uniqueness_see_the_rows_that_reach_them_and_can_be_read() {
    let unique = |alias: &str| json!([{"unique": {"warning": "any", "alias": alias}}]);
    let columns = json!({
        "a": {"checks": unique("a_once")},
        "b": {"checks": unique("b_once")},
        "inverse": {"derived": "1 // int(b)", "on_error": "drop_row", "checks": unique("inverse_once")},
        "c": {"checks": unique("c_once")},
        "echo": {"derived": "c_once.upper()"},
    });
    let recipe = recipe(json!([{"schema": {"columns": columns}}]));
    let sandbox =
        Sandbox::with(&[("upload/input.csv", "a,b,c\nx,0,x\nx,1,x\ny,2,y\nz,2,y\n"), ("conf/main.yml", &recipe)]);
    sandbox.succeeds(&["run", "clean"]);
    let expected = [
        "a,a_once,b,b_once,inverse,inverse_once,c,c_once,echo",
        "x,fail,1,pass,1,pass,x,pass,PASS",
        "y,pass,2,fail,0,fail,y,fail,FAIL",
        "z,pass,2,fail,0,fail,y,fail,FAIL",
    ];
    assert_eq!(sandbox.read("upload/out.csv").lines().collect::<Vec<_>>(), expected);
}

#[test]
fn rows_that_wait_in_memory_and_on_disk_come_back_in_order() {
    let padding = "x".repeat(1 << 16);
    let rows: String = (0..400).map(|at| format!("{},{at},{padding}\n", at % 300)).collect();
    let rules = json!([{"rule_type": "Uniqueness", "params": {"unique_fields": "id", "use_last_value": true}}]);
    let sandbox = Sandbox::with(&[("in.csv", &format!("id,at,note\n{rows}")), ("rules.json", &rules.to_string())]);
    sandbox.succeeds(&["scrub", "in.csv", "--rules", "rules.json", "-o", "out.csv"]);
    let output = sandbox.read("out.csv");
    let kept = output.lines().skip(1).map(|line| line.split([',', ';']).nth(1).unwrap().parse::<usize>().unwrap());
    assert!(kept.eq(100..400));
}

#[test]
fn every_row_is_kept_or_quarantined_as_it_came_and_in_order() {
    let rows: String = (0..40_000)
        .map(|at| format!("{},{},{}\n", at % 30_000, if at % 9 == 0 { "x" } else { "1" }, "padding".repeat(6)))
        .collect();
    let rules = json!([
        {"rule_type": "Number", "field": "n", "params": {"decimal_places": 1}},
        {"rule_type": "Uniqueness", "params": {"unique_fields": "id", "use_last_value": true}},
    ]);
    let sandbox = Sandbox::with(&[("in.csv", &format!("id,n,note\n{rows}")), ("rules.json", &rules.to_string())]);
    sandbox.succeeds(&["scrub", "in.csv", "--rules", "rules.json", "-o", "out.csv", "--report", "report.json"]);
    let is_removed = |at: &usize| at.is_multiple_of(9) || *at < 10_000 && !(at + 30_000).is_multiple_of(9);
    let (quarantine, lines) =
        (sandbox.read("out.quarantine.csv"), (0..40_000).filter(is_removed).map(|at| (at + 2).to_string()));
    assert!(quarantine.lines().skip(1).map(|line| line.split(',').nth(1).unwrap()).eq(lines));
    assert!(!quarantine.contains(",1.0,"));
    assert_eq!(sandbox.read("out.csv").lines().count() + quarantine.lines().count(), 40_002);
    let examples = &sandbox.json("report.json")["entries"][1]["rows"];
    assert!(
        examples.as_array().unwrap().iter().map(|row| row["line"].as_u64().unwrap()).eq((0..100).map(|at| 9 * at + 2))
    );
}

#[test]
fn an_anonymised_column_is_nowhere_in_the_clear() {
    let hash = |field| json!({"rule_type": "String", "field": field, "params": {"hash": true, "salt": "s", "regex": ".*@.*", "attempt_closest_match": true}});
    let age = json!({"rule_type": "Number", "field": "age"});
    let columns = json!({"email": {"clean": "sanitised_string", "checks": [{"str_length": {"max_length": 1, "warning": "any"}}]}, "age": {"type": "int", "on_error": "drop_row"}});
    let contain = json!({"name": "n", "items": [{"scope": "email", "statements": [{"type": "contain", "rule": "all", "values": []}]}]});
    for steps in [
        json!([{"scrub": {"rules": [age, hash("email")]}}]),
        json!([{"scrub": {"rules": [age]}}, {"rename": {"mail": "email"}}, {"scrub": {"rules": [hash("mail")]}}]),
        json!([{"validate": {"document": contain}}, {"schema": {"snapshots": true, "columns": columns}}, {"scrub": {"rules": [hash("email")]}}]),
    ] {
        let input = "email,age\nsecret1@x.org,1\nsecret2@x.org,old\nsecret3.x.org,3\n";
        let sandbox = Sandbox::with(&[("upload/input.csv", input), ("conf/clean.yml", &recipe(steps))]);
        let (said, files) = (sandbox.succeeds(&["run", "clean"]), kept_files(&sandbox));
        assert!(files.iter().any(|(name, _)| name.ends_with("quarantine.csv")));
        for text in
            files.into_iter().map(|(_, text)| text).chain([said.stdout, said.stderr, sandbox.read("upload/out.csv")])
        {
            assert!(!text.contains("secret"), "{text}");
        }
    }
}

#[test]
fn decryption_reverses_encryption() {
    use rsa::pkcs8::{EncodePrivateKey, EncodePublicKey, LineEnding};
    // Drawing primes would take an unoptimised build many seconds.
    let [p, q] = [
        "C7C2541CD2299835BE8CB72860FDEDA402652A891B7952458B1D438AA1105D49\
         AD927CCAB266C71312984BB7B596EA61588188304003C228C53D1324154B7043",
        "EFB2E75BA1E527B8A4AF257FC63AD204B4138E5B27840FC87CF0408AA57E3C4B\
         6F692C6C4F19242899B2365EFC515EA11E8FD4F7305E3626380B41AA9923A521",
    ]
    .map(|digits| rsa::BoxedUint::from_be_slice(&hex::decode(digits).unwrap(), 512).unwrap());
    let key = rsa::PrivateKey::from_p_q(p, q, 65537_u32.into()).unwrap();
    let (private, public) =
        (key.to_pkcs8_pem(LineEnding::LF).unwrap(), key.to_public_key().to_public_key_pem(LineEnding::LF).unwrap());
    let rules = |params: Json| json!([{"rule_type": "String", "field": "name", "params": params}]).to_string();
    let (seal, open) = (
        rules(json!({"encrypt": true, "public_key": public})),
        rules(json!({"decrypt": true, "private_key": *private})),
    );
    let input = "id,name\n1,Zoé\n2,Zoé\n";
    let sandbox = Sandbox::with(&[("in.csv", input), ("seal.json", &seal), ("open.json", &open)]);
    sandbox.succeeds(&["scrub", "in.csv", "--rules", "seal.json", "-o", "sealed.csv"]);
    assert_eq!(sandbox.read("sealed.csv").lines().map(|line| &line[2..]).collect::<HashSet<_>>().len(), 3);
    sandbox.succeeds(&["scrub", "sealed.csv", "--rules", "open.json", "-o", "out.csv"]);
    assert_eq!(sandbox.read("out.csv"), input);
    sandbox.exits(2, &["scrub", "in.csv", "--rules", "open.json", "-o", "out.csv"], &["line 2", "not encrypted"]);
}

#[test]
fn reaching_a_limit_is_an_error() {
    let rules = json!([{"rule_type": "Number", "field": "n", "params": {"attempt_closest_match": true, "lookalike_match": true}}]);
    let sandbox = Sandbox::with(&[("in.csv", "id,n\n1,1\n2,x\n3,y\n"), ("rules.json", &rules.to_string())]);
    for limit in ["", "_closest_matches", "_lookalike"]
        .map(|end| format!("maximum_records{end}"))
        .into_iter()
        .chain(["maximum_file_records_lookalike".into()])
    {
        let args = |most: u8| format!("scrub in.csv --rules rules.json -o out.csv --limit {limit}={most}");
        sandbox.exits(2, &args(1).split(' ').collect::<Vec<_>>(), &[&limit]);
        sandbox.succeeds(&args(3).split(' ').collect::<Vec<_>>());
    }
}

#[test]
fn templates_look_back_on_saved_results() {
    let least = "{{ series('daily', 2).all.row_count.rows.mean() | default(0) }}";
    let document = json!({"name": "daily", "items": [{"scope": "id", "alias": "all", "statements": [{"type": "row_count", "min": least}]}]});
    let sandbox = Sandbox::with(&[("document.json", &document.to_string())]);
    for (rows, minimum, code) in [(2, 0.0, 0), (6, 2.0, 0), (3, 4.0, 1), (5, 4.5, 0)] {
        sandbox.write("in.csv", format!("id,n\n{}", "1,1\n".repeat(rows)));
        sandbox.exits(
            code,
            &["validate", "in.csv", "--document", "document.json", "--save-to", "saved", "--report", "report.json"],
            &[],
        );
        assert_eq!(sandbox.json("report.json")["items"][0]["statements"][0]["min"].as_f64(), Some(minimum));
    }
    assert_eq!(std::fs::read_dir(sandbox.path("saved/daily")).unwrap().count(), 4);
}

#[test]
fn a_rejected_table_leaves_its_findings_and_snapshots() {
    let checks = json!([{"gt": {"value": 1, "warning": "any", "error": 0.5, "message": "{{column}}: {{count}} ({{fraction}})"}}, {"unique": {"reject": "any"}}]);
    let schema = json!({"snapshots": true, "columns": {"n": {"type": "int", "checks": checks}}, "checks": [{"min_rows": {"reject": 9}}]});
    let sandbox = Sandbox::with(&[
        ("upload/input.csv", "N,other\n1,a\n1,b\nx,c\n5,d\n"),
        ("conf/clean.yml", &recipe(json!([{"schema": schema}]))),
    ]);
    sandbox.exits(1, &["run", "clean"], &["repeated"]);
    let files = kept_files(&sandbox);
    let file = |ending: &str| &files.iter().find(|(name, _)| name.ends_with(ending)).unwrap().1;
    let details = &file("report.json").parse::<Json>().unwrap()["steps"][0]["details"];
    let errors = details["errors"].as_array().unwrap();
    let found: Vec<String> = errors
        .iter()
        .map(|error| format!("{} {} {}", error["error"], error["level"], error["count_failed"]).replace('"', ""))
        .collect();
    assert_eq!(
        found,
        [
            "renamed_column debug null",
            "extra_column debug null",
            "data_type_mismatch warning 1",
            "gt error 3",
            "unique reject 2"
        ]
    );
    assert_eq!((&details["failed_stage"], &errors[3]["message"]), (&json!("validate"), &json!("n: 3 (75.00%)")));
    assert!(
        file("normalised.csv").contains('x')
            && !file("coerced.csv").contains('x')
            && file("validated.csv").contains("fail")
    );
    assert!(!sandbox.path("upload/out.csv").exists());
}

#[test]
fn every_draft_passes_on_its_own_data() {
    type Cell = fn(&mut ChaCha8Rng, usize) -> String;
    fn day(random: &mut ChaCha8Rng, format: &str) -> String {
        DateFormat::new(format).unwrap().format(from_epoch_seconds(random.random_range(0..2_000_000_000)).unwrap())
    }
    let kinds: [Cell; 14] = [
        |_, row| row.to_string(),
        |random, _| format!("{:05}", random.random_range(0..20_000)),
        |random, _| format!("{:.2}", random.random_range(-0.78..130.0)),
        |random, _| format!("{},{}", random.random_range(0..2000), random.random_range(0..100)),
        |random, _| day(random, "%d/%m/%Y"),
        |random, _| day(random, "%m/%d/%y"),
        |random, _| day(random, "%Y-%m-%dT%H:%M:%S+02:00"),
        |random, _| day(random, "%B %-d, %Y"),
        |random, _| day(random, "%s"),
        |random, _| format!("0{}/0{}/2020", random.random_range(1..10), random.random_range(1..10)),
        |random, _| ["yes", "No"][random.random_range(0..2)].to_owned(),
        |random, _| ["a.b", "c|d", "NA", "{{ x }}", "(é"][random.random_range(0..5)].to_owned(),
        |random, _| format!("town {}", random.random_range(0..25)),
        |random, _| word(random, 12),
    ];
    for (seed, rows, blanks) in [(1, 1, 0.0), (2, 3, 0.3), (3, 400, 0.0), (4, 400, 0.02)] {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let header: Vec<String> = (0..kinds.len()).map(|at| format!("c {at}")).collect();
        let mut line = |row| {
            kinds.map(|kind| if random.random_bool(blanks) { String::new() } else { kind(&mut random, row) }).join(";")
                + "\n"
        };
        let input = header.join(";") + "\n" + &(0..rows).map(&mut line).collect::<String>();
        let sandbox = Sandbox::with(&[("upload/input.csv", &input)]);
        let run = |line: &str| sandbox.succeeds(&line.split(' ').collect::<Vec<_>>());
        run("profile upload/input.csv --rules rules.yml --schema schema.json --document document.yml");
        run("scrub upload/input.csv --rules rules.yml -o out.csv --report report.json");
        let report = sandbox.json("report.json");
        assert!(report["entries"].as_array().unwrap().iter().all(|entry| entry["category"] == "modified"), "{report}");
        run("validate upload/input.csv --document document.yml");
        run("validate out.csv --document document.yml");
        sandbox.write(
            "conf/clean.yml",
            recipe(json!([{"schema": sandbox.json("schema.json")}])).replacen(r#""sep":",""#, r#""sep":";""#, 1),
        );
        assert!(run("run clean").stdout.contains("Nothing to report"));
    }
}

#[test]
fn recommended_proposals_lose_no_row_and_no_real_name() {
    let input = "name,born\n Ana ,1950-03-02\nNull,N/A\nINCONNU,NA\nNull,N/A\n";
    let sandbox = Sandbox::with(&[("in.csv", input)]);
    sandbox.succeeds(&["profile", "in.csv", "--report", "profile.json"]);
    let profile = sandbox.json("profile.json");
    let (recommended, others): (Vec<&Json>, Vec<&Json>) =
        profile["proposals"].as_array().unwrap().iter().partition(|proposal| proposal["recommended"] == true);
    assert_eq!((&others[0]["kind"], &others[0]["rows"]), (&json!("remove_identical_rows"), &json!(1)));
    sandbox
        .write("rules.json", recommended.iter().map(|proposal| proposal["rule"].clone()).collect::<Json>().to_string());
    sandbox.succeeds(&["scrub", "in.csv", "--rules", "rules.json", "-o", "out.csv"]);
    assert_eq!(sandbox.read("out.csv"), "name,born\nAna,1950-03-02\nNull,\n,\nNull,\n");
}
