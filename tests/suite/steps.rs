//! Joins in memory, and the steps that reshape a table.

use std::collections::{BTreeMap, BTreeSet};

use matchbook::format::sorted::{SortKey, Sorter};
use matchbook::journal::Journal;
use matchbook::state::Home;
use matchbook::table::{Batch, Schema, Stream, Value};
use matchbook::text::similarity::jaro_winkler;
use proptest::prelude::*;

use crate::support::{Sandbox, seeded};

/// A recipe `main` from `in.csv` to `out.csv`, beside a dataset `other`.
fn recipe(steps: &str, input: &str, other: &str) -> Sandbox {
    let datasets =
        ["in", "other", "out"].map(|name| format!("  {name}: {{connector: upload, table: {name}.csv, sep: ','}}\n"));
    let yaml =
        format!("datasets:\n{}recipes:\n  main: {{input: in, output: out, steps: [{steps}]}}\n", datasets.concat());
    Sandbox::with(&[("conf/test.yml", &yaml), ("upload/in.csv", input), ("upload/other.csv", other)])
}

#[track_caller]
fn output(steps: &str, input: &str, other: &str) -> String {
    let sandbox = recipe(steps, input, other);
    sandbox.succeeds(&["run", "main"]);
    sandbox.read("upload/out.csv")
}

fn csv(header: &str, lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().fold(format!("{header}\n"), |text, line| text + &line + "\n")
}

fn values() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        prop_oneof![-3..3_i64, i64::MAX - 3..i64::MAX].prop_map(Value::Int),
        (-6..6).prop_map(|halves| Value::Float(f64::from(halves) / 2.0)),
        "(a long shared start of a text)?[a\0é]{0,2}".prop_map(Value::from),
        (1..4_i8).prop_map(|day| jiff::civil::date(1950, 3, day).into()),
    ];
    prop_oneof![4 => scalar.clone(), 1 => prop::collection::vec(scalar, 0..3).prop_map(Value::from)]
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn joins_agree_with_brute_force(
        left in prop::collection::vec(("(abcdef)?[abé]{0,4}", "[12]"), 1..30),
        right in prop::collection::vec(("(abcdef)?[abé]{0,4}", "[12]"), 1..30),
        jellyfish in any::<bool>(),
    ) {
        let known: BTreeSet<&str> = right.iter().map(|(name, _)| name.as_str()).filter(|name| !name.is_empty()).collect();
        let mut expected = Vec::new();
        for (name, key) in &left {
            let mut near: Vec<_> = (known.iter().filter(|_| !name.is_empty()))
                .map(|other| (if jellyfish { 1.0 - jaro_winkler(name, other) } else { strsim::levenshtein(name, other) as f64 }, *other))
                .filter(|(distance, other)| if jellyfish { jaro_winkler(name, other) >= 0.95 } else { *distance <= 1.0 })
                .collect();
            near.sort_by(|a, b| a.0.total_cmp(&b.0));
            let found = near.first().map_or("", |(_, other)| other);
            let rows = (0..right.len()).filter(|at| !found.is_empty() && right[*at] == (found.to_owned(), key.clone()));
            let mut rows: Vec<_> = rows.map(|at| at.to_string()).collect();
            rows.resize(rows.len().max(1), String::new());
            expected.extend(rows.iter().map(|at| format!("{name},{key},{found},{at}")));
        }
        let method = if jellyfish { "jellyfish" } else { "automata" };
        let join = format!("join: {{dataset: other, fuzzy: {{name: n}}, fuzzy_method: {method}, strict: {{key: k}}, select: {{at: at}}}}");
        let input = csv("name,key", left.iter().map(|(name, key)| format!("{name},{key}")));
        let other = csv("n,k,at", right.iter().enumerate().map(|(at, (name, key))| format!("{name},{key},{at}")));
        prop_assert_eq!(output(&join, &input, &other), csv("name,key,name_match,at", expected));
    }

    #[test]
    fn sorting_on_disk_agrees_with_sorting_in_memory(
        rows in prop::collection::vec(prop::collection::vec(values(), 3), 0..200),
        budget in 0..5000_usize,
    ) {
        let schema = Schema::new(["a", "b", "c"]);
        let batches: Vec<_> = rows.chunks(7).map(|rows| Ok(Batch::from_rows(&schema, rows))).collect();
        let keys = [("a", false), ("b", true)].map(|(name, descending)| SortKey { column: name.into(), descending, natural: false });
        let stream = Stream::from_batches(schema, batches.into_iter());
        let sorted = Sorter { keys: keys.into(), budget }.sort(stream, &Home::temporary().unwrap(), &Journal::default());
        let sorted = sorted.unwrap().collect().unwrap();
        let mut expected = rows;
        expected.sort_by(|x, y| x[0].cmp(&y[0]).then(x[1].is_missing().cmp(&y[1].is_missing())).then(y[1].cmp(&x[1])));
        prop_assert_eq!(format!("{:?}", (0..sorted.len()).map(|row| sorted.row(row)).collect::<Vec<_>>()), format!("{expected:?}"));
    }
}

#[test]
fn blank_keys_match_nothing_and_numbers_find_their_text() {
    let steps = "to_float: {select: code}, join: {dataset: other, strict: {CODE: code}, select: {town: town}}";
    let joined = output(steps, "id,code\na,7\nb,\n", "code,town\n7,Pau\n,Nowhere\n");
    assert_eq!(joined, "id,code,town\na,7.0,Pau\nb,,\n");
}

#[test]
fn every_group_function_gives_its_result() {
    let functions = "count, size, sum, prod, mean, median, std, var, min, max, first, last, nunique, any, all, list";
    let steps = format!("to_integer: {{select: v}}, groupby: {{select: k, agg: {{v: [{functions}]}}}}");
    let grouped = output(&steps, "k,v\nb,\na,4\na,\na,0\na,2\n", "");
    let expected =
        ["a,3,4,6,0,2.0,2.0,2.0,4.0,0,4,4,2,3,True,False,\"[4, None, 0, 2]\"", "b,0,1,0,1,,,,,,,,,0,False,True,[None]"];
    assert_eq!(grouped.lines().skip(1).collect::<Vec<_>>(), expected);
    let sum = recipe("groupby: {select: k, agg: {v: sum}}", "k,v\na,1\na,two\n", "");
    sum.exits(2, &["run", "main"], &["in.csv, line 3", "`v` is 'two'"]);
}

#[test]
fn groups_dealt_into_partitions_come_back_whole_and_in_order() {
    let keys = || (0..510_000_u64).map(|at| at * 7919 % 260_003);
    let mut counts = BTreeMap::<u64, u64>::new();
    keys().for_each(|key| *counts.entry(key).or_default() += 1);
    let input = csv("k", keys().map(|key| format!("{key:06}")));
    let expected = csv("k,k_size", keys().map(|key| format!("{key:06},{}", counts[&key])));
    assert!(output("groupby: {select: k, transform: {k: size}}", &input, "") == expected);
    let expected = csv("k,k_size", counts.iter().map(|(key, count)| format!("{key:06},{count}")));
    assert!(output("groupby: {select: k, agg: {k: size}}", &input, "") == expected);
}

#[test]
fn unfold_keeps_every_row_in_its_place() {
    let steps = "eval: [a: list(a), b: list(b)], unfold: {select: [a, b], fill_na: '?'}";
    assert_eq!(output(steps, "id,a,b\n1,xy,z\n2,,\n3,u,v\n", ""), "id,a,b\n1,x,z\n1,y,?\n2,?,?\n3,u,v\n");
}

#[test]
fn shuffle_keeps_each_columns_cells_and_parts_the_columns() {
    let input = csv("a,b", (0..50).map(|at| format!("{at},{at}")));
    let shuffled = output("shuffle", &input, "");
    let (a, b): (Vec<&str>, Vec<&str>) = shuffled.lines().skip(1).map(|line| line.split_once(',').unwrap()).unzip();
    assert!(a.iter().zip(&b).filter(|(a, b)| a == b).count() < 10);
    assert!([a, b].iter().all(|column| column.iter().collect::<BTreeSet<_>>().len() == 50));
    assert_eq!(shuffled, output("shuffle", &input, ""));
}

#[test]
fn graph_measures_are_those_of_networkx() {
    let steps = "clique: {select: [from, to], compute: all, prefix: ''}";
    let described = output(steps, "from,to\na,b\nb,c\nc,d\nd,a\na,c\ne,a\nx,y\nb,a\nz,\n,z\n", "");
    let rows: Vec<Vec<&str>> = described.lines().map(|line| line.rsplit(',').take(7).collect()).collect();
    let expected = [
        (1, [4.0, 0.33333, 2.0, 0.57143, 0.22716, 0.14286, 0.58254]),
        (2, [2.0, 1.0, 1.0, 0.38095, 0.11707, 0.5, 0.41192]),
    ];
    for (row, numbers) in expected {
        let found: Vec<f64> = rows[row].iter().rev().map(|cell| cell.parse().unwrap()).collect();
        assert!(found.iter().zip(numbers).all(|(found, wanted)| (found - wanted).abs() < 1e-4), "{found:?}");
    }
    let ids: Vec<&str> = described.lines().skip(1).map(|line| line.split(',').nth(2).unwrap()).collect();
    assert!(ids[0] == ids[5] && ids[0] != ids[6] && ids[8] != ids[6] && ids[9].is_empty());
}

#[test]
fn a_model_is_judged_on_unseen_rows_and_applied_by_column_name() {
    let row = |at: usize| {
        let (likeness, town) = (at * 37 % 100, ["Pau", "Albi", "Sète"][at % 3]);
        let answer = if at.is_multiple_of(10) {
            ""
        } else if likeness > 50 && town != "Albi" {
            "True"
        } else {
            "False"
        };
        format!("0.{likeness:02},{town},{answer}")
    };
    let train = "build_model: {numerical: score_, categorical: [town], target: same,
                 model: {name: pairs, tries: 2, parameters: {n_estimators: 10}}}";
    let sandbox =
        recipe(train, &csv("score_name,town,same", (0..300).map(row)), "town,SCORE_NAME\nPau,0.9\nAlbi,0.9\nPau,\n");
    sandbox.write(
        "conf/apply.yml",
        "recipes: {apply: {input: other, output: out, steps: [apply_model: {name: pairs, target: ml}]}}",
    );
    sandbox.exits(2, &["run", "apply"], &["there is no model"]);
    sandbox.succeeds(&["run", "main", "--test"]);
    assert!(!sandbox.path("models").exists());
    sandbox.exits(0, &["run", "main"], &["precision", "recall", "AUC"]);
    let held_out = &sandbox.json("models/pairs.json")["held_out"];
    assert!(held_out["auc"].as_f64().unwrap() > 0.98 && held_out["rows"].as_u64().unwrap() < 95, "{held_out}");
    sandbox.succeeds(&["run", "apply"]);
    assert_eq!(sandbox.read("upload/out.csv"), "town,SCORE_NAME,ml\nPau,0.9,100\nAlbi,0.9,0\nPau,,0\n");
}

#[test]
fn a_model_of_format_1_still_scores_and_a_bad_one_is_refused() {
    let model = r#"{"format": 1, "numerical": ["x"], "categorical": {"town": ["Pau"]}, "held_out": null,
        "trees": [[{"feature": 0, "at_most": 0.6, "then": 1, "else": 2}, 0.1, 0.9],
                  [{"feature": 1, "at_most": 0.5, "then": 1, "else": 2}, 0.0, 1.0]]}"#;
    let sandbox = recipe("apply_model: {name: m, target: ml}", "x,town\n0.7,Pau\n0.6,Albi\n", "");
    sandbox.write("models/m.json", model);
    sandbox.succeeds(&["run", "main"]);
    assert_eq!(sandbox.read("upload/out.csv"), "x,town,ml\n0.7,Pau,95\n0.6,Albi,5\n");
    for (from, to, message) in
        [("\"format\": 1", "\"format\": 2", "format 2"), ("\"then\": 1", "\"then\": 0", "damaged")]
    {
        sandbox.write("models/m.json", model.replace(from, to));
        sandbox.exits(2, &["run", "main"], &[message]);
    }
}

#[test]
fn decimal_commas_sort_and_add_as_numbers_or_are_refused() {
    let input = "k,v\na,\"10,5\"\na,\"9,25\"\na,1 200\n";
    assert_eq!(output("sort: {select: v}", input, ""), "k,v\na,\"9,25\"\na,\"10,5\"\na,1 200\n");
    assert_eq!(output("groupby: {select: k, agg: {v: [sum, max]}}", input, ""), "k,v_sum,v_max\na,1219.75,1 200\n");
    for step in ["sort: {select: v}", "groupby: {select: k, rank: v}", "groupby: {select: k, agg: {v: mean}}"] {
        recipe(step, "k,v\na,\"1,500\"\n", "").exits(2, &["run", "main"], &["line 2", "decimals or thousands"]);
    }
    assert_eq!(output("sort: {select: v, as_text: v}", "k,v\na,2A\nb,30\nc,19\n", ""), "k,v\nc,19\na,2A\nb,30\n");
}

#[test]
fn merge_finds_the_newest_by_date_however_it_is_spelt() {
    let sandbox = recipe("merge: {default: {newest: seen}}", "", "");
    let given =
        |old, new| sandbox.write("upload/in.csv", format!("cluster_id,town,seen\n1,Lyon,{old}\n1,Nice,{new}\n"));
    for (old, new) in [
        ("31122019", "01022024"),
        ("31122019", "1022024"),
        ("12312019", "02012024"),
        ("31122019", "2020-01-01"),
        ("17 mai 2019", "2020"),
        ("00/12/2019", "2020-02"),
        ("2020-01-01T09:00:00+02:00", "2020-01-01T08:00:00Z"),
        ("01/02/2019", "02/01/2020"),
        ("N/A", "1950-01-01"),
        ("9", "10"),
        ("9007199254740992", "9007199254740993"),
    ] {
        given(old, new);
        sandbox.succeeds(&["run", "main"]);
        assert!(sandbox.read("upload/out.csv").contains("Nice"), "{old} is taken for newer than {new}");
    }
    given("01/02/2020", "02/01/2020");
    sandbox.exits(2, &["run", "main"], &["day first or month first", "parsedate"]);
}

#[test]
fn a_join_keeps_the_rows_that_how_names() {
    let joined = |options: &str| {
        output(
            &format!("join: {{dataset: other, strict: {{k: k}}, {options}}}"),
            "k,n\na,1\nb,2\n,3\n",
            "k,v\nb,x\nb,y\n,z\n",
        )
    };
    assert_eq!(joined("how: left, select: {v: v}"), "k,n,v\na,1,\nb,2,x\nb,2,y\n,3,\n");
    assert_eq!(joined("how: inner, select: {v: v}"), "k,n,v\nb,2,x\nb,2,y\n");
    assert_eq!(joined("how: inner"), "k,n\nb,2\n");
    assert_eq!(joined("how: anti"), "k,n\na,1\n,3\n");
}

#[test]
fn a_join_with_an_index_keeps_the_rows_that_how_names() {
    let yaml = "
datasets: {index: {connector: elasticsearch, table: index}}
recipes: {load: {input: other, output: index}, main: {before: load}}";
    for (how, rows) in [("left", "k\na\nb\n"), ("inner", "k\nb\n"), ("anti", "k\na\n")] {
        let steps = format!(
            "join: {{dataset: index, how: {how}, query: {{query: {{match: {{v: k}}}}}}}}, keep: {{select: [k]}}"
        );
        let sandbox = recipe(&steps, "k\na\nb\n", "v\nb\n");
        sandbox.write("conf/with_index.yml", yaml);
        sandbox.succeeds(&["run", "main"]);
        assert_eq!(sandbox.read("upload/out.csv"), rows);
    }
}

#[test]
fn a_missing_number_stays_missing_after_a_join_however_many_rows_lack_it() {
    let steps = "to_float: {select: [n]}, join: {dataset: other, strict: {k: k}, select: {v: v}}, \
        eval: [kinds: 'repr([n, v])'], keep: {select: [kinds], where: \"kinds != repr([None, ''])\"}";
    let blanks = format!("{},\n", "z".repeat(100)).repeat(6000);
    assert_eq!(output(steps, &format!("k,n\n{blanks}a,9\n"), "k,v\na,x\n"), "kinds\n\"[9.0, 'x']\"\n");
}

#[test]
fn stacked_rows_keep_their_file_and_line() {
    let stacked = output("stack: {datasets: [other, in], source: from}", "n\n1\n", "N,note\n2,x\n");
    assert_eq!(stacked, "n,note,from\n1,,in.csv\n2,x,other.csv\n1,,in.csv\n");
    recipe("stack: {datasets: other}, to_integer", "n\n1\n", "n\n2\nx\n").exits(
        2,
        &["run", "main"],
        &["other.csv, line 3"],
    );
}

#[test]
fn a_pivot_loses_no_value_and_an_unpivot_undoes_it() {
    let long = "id,name,value\n1,a,x\n1,b,y\n2,a,z\n2,b,\n";
    assert_eq!(output("pivot: {names: name, values: value}, unpivot: {select: [a, b]}", long, ""), long);
    let twice = recipe("pivot: {by: id, names: name, values: value}", &format!("{long}1,b,w\n"), "");
    twice.exits(2, &["run", "main"], &["in.csv, line 6", "in.csv, line 3", "groupby"]);
}
