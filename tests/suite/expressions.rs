//! The expression language. `tests/python/compare_expressions.py` also checks it against Python itself.

use matchbook::expr::{Expr, LIBRARY, evaluate};
use matchbook::table::{Batch, Schema, Value};
use matchbook::text::pattern::{Anchor, Pattern};
use matchbook::text::similarity;
use proptest::prelude::*;

use crate::support::{Sandbox, seeded};

/// The `repr` of each row's result, or its error. The columns are `a`, `b` and `Date de naissance`.
fn on_rows(source: &str, rows: &[Vec<Value>]) -> Result<Vec<String>, String> {
    let schema = Schema::new(["a", "b", "Date de naissance"]);
    let bound = Expr::parse(&source.into()).and_then(|expr| expr.bind(&schema)).map_err(|error| error.to_string())?;
    let (column, failures) = bound.evaluate(&Batch::from_rows(&schema, rows)).map_err(|error| error.to_string())?;
    let mut results: Vec<String> = column.cells().map(|cell| cell.to_value().repr()).collect();
    failures.iter().for_each(|failure| results[failure.row] = failure.error.message());
    Ok(results)
}

fn run(source: &str) -> String {
    let row = vec!["le gall".into(), Value::Null, "19480309".into()];
    on_rows(source, &[row]).map_or_else(|error| error, |mut results| results.remove(0))
}

#[track_caller]
fn assert_gives(cases: &[(&str, &str)]) {
    cases.iter().for_each(|(source, expected)| assert_eq!(run(source), *expected, "{source}"));
}

#[track_caller]
fn assert_says(cases: &[(&str, &str)]) {
    for (source, words) in cases {
        let said = run(source);
        assert!(said.contains(words), "{source:.100} gave: {said}");
    }
}

#[test]
fn documented_examples_hold() {
    for function in LIBRARY.iter().flat_map(|(_, functions)| *functions) {
        assert!(!function.examples.is_empty(), "{} has no example", function.name());
        for (source, expected) in function.examples {
            assert_eq!(evaluate(source).map(|value| value.repr()).as_deref(), Ok(*expected), "{source}");
        }
    }
}

#[test]
fn columns_are_reached_by_name() {
    assert_gives(&[
        ("A.upper()", "'LE GALL'"),
        ("row['date de naissance'][:4]", "'1948'"),
        ("row.a + row.get('c', '!')", "'le gall!'"),
        ("c if 'c' in row.keys() else b", "None"),
        ("'c' in row and c > 1", "False"),
        ("[row[name] for name in row.keys() if name < 'b']", "['le gall', '19480309']"),
        ("tuple(row)", "('le gall', None, '19480309')"),
        ("'{a}'.format_map(row)", "'le gall'"),
        ("[a for a in a.split()] + [a]", "['le', 'gall', 'le gall']"),
    ]);
}

#[test]
fn blocks_run_as_in_python() {
    assert_gives(&[
        ("a = a.title()\ncell = a", "'Le Gall'"),
        ("if b:\n  cell = 1", "None"),
        ("first, *rest = a\ncell = first + rest[-1]", "'ll'"),
        ("cell = 0\nfor c in a:\n  if c == 'l': continue\n  if c == 'a': break\n  cell += 1\nelse:\n  cell = -1", "3"),
        ("cell = {}\nfor c in a: cell.setdefault(c, []).append(1)\ncell = cell['l']", "[1, 1, 1]"),
        ("x = y = []\nx.append(1)\ncell = y", "[1]"),
        (
            "try:\n  cell = int(a)\nexcept KeyError:\n  cell = 1\nexcept ValueError as e:\n  cell = e",
            "\"'le gall' is not an integer\"",
        ),
        ("try:\n  cell = absent\nexcept:\n  cell = 0\nfinally:\n  cell += 1", "1"),
        ("from datetime import date as day\ncell = day(2000, 1, 2).day", "2"),
        ("words = iter(a.split())\ncell = next(words) + next(words)", "'legall'"),
        ("(datetime.strptime(row['Date de naissance'], '%Y%m%d') - datetime(1948, 3, 1)).days", "8"),
        ("next(int(w) for w in ['1', 'x'])", "1"),
        ("cell = set(range(100))\ncell.discard(7)\ncell = [7 in cell, 8.0 in cell, len(cell)]", "[False, True, 99]"),
        ("str(Decimal('1.10') + 2) + str(round(Decimal('2.665'), 2))", "'3.102.66'"),
    ]);
}

#[test]
fn a_list_that_is_changed_is_not_shared_between_rows() {
    let rows = [vec!["x".into()], vec!["y".into()]];
    assert_eq!(on_rows("cell = ['a']\ncell.append(a)", &rows).unwrap(), ["['a', 'x']", "['a', 'y']"]);
}

#[test]
fn equal_rows_get_different_ids_that_never_change() {
    let ids = on_rows("sha1(row)", &[vec!["x".into()], vec!["x".into()]]).unwrap();
    assert_ne!(ids[0], ids[1]);
    assert_eq!(ids[0], run(r"sha1('0:1\x1ea\x1fx\x1eb\x1f\x1eDate de naissance\x1f')"));
}

#[test]
fn mistakes_are_named_before_any_row() {
    assert_says(&[
        ("a.uper()", "did you mean `upper`?"),
        ("levenstein(a, b)", "did you mean `levenshtein`?"),
        ("re.subb('a', '', a)", "did you mean `re.sub`?"),
        ("round()", "it is `round(number, ndigits=None)`"),
        ("a.upper", "call it"),
        ("re.search('(', a)", "never closed"),
        (r"re.sub('a', r'\1', a)", "no group 1"),
        ("type == 'x'", "no column named `type`"),
        ("a = 1", "use `==`"),
        ("def f(): pass", "`def` is not supported"),
        ("with a: cell = 1", "`with` statement is not supported"),
        ("break", "belong in a loop"),
        ("row['c'] = 1", "cannot be assigned"),
        ("open('notes.txt')", "cannot reach files"),
        ("import os\ncell = 1", "cannot reach files"),
        ("random.random()", "same result twice"),
        ("a.__class__", "no method or attribute"),
    ]);
}

#[test]
fn a_bad_cell_is_named_with_its_value() {
    assert_says(&[
        ("int(a) + len(b)", "ValueError: 'le gall' is not an integer, where `a` is 'le gall'"),
        ("b.upper()", "where `b` is None"),
        ("a > 3", "cells are text"),
        ("float('1,5' + a[:0])", "a comma may mark"),
        ("len(a) ** 40", "past 64 bits"),
        ("re.search('l', a)", "use `.group()`"),
    ]);
}

#[test]
fn limits_are_refused_and_cannot_be_caught() {
    assert_says(&[
        ("try:\n  while True: a.count(a * 9999)\nexcept:\n  cell = 1", "one cell may"),
        ("a * 10 ** 12", "128 MB"),
        ("[0] * len(a) ** 15", "128 MB"),
        ("a.ljust(10 ** 12)", "128 MB"),
        ("(a * 9999).replace('', a * 9999)", "128 MB"),
        ("cell = a\nfor _ in range(99): cell += cell", "128 MB"),
        ("cell = []\ncell.append(cell)", "100 deep"),
        ("f = lambda n: f(n)\ncell = f(1)", "cannot call itself"),
        ("levenshtein(a * 99999, a[::-1] * 99999)", "20 million steps"),
        (r"re.search(r'(\w*)*\1b(?=c)', 'a' * 50 + a)", "backtracks too much"),
        (&format!("{}1", "-".repeat(150_000)), "100 levels"),
        (&format!("{}1{}", "[".repeat(400), "]".repeat(400)), "100 levels"),
        (&"a + ".repeat(60_000), "200,000 characters"),
    ]);
    assert_eq!(run(&format!("len({}a{})", "str(".repeat(97), ")".repeat(97))), "7");
    assert_eq!(run(&format!("{}0", "1 if a == 'x' else ".repeat(2000))), "0");
}

#[test]
fn on_error_decides_the_fate_of_a_bad_row() {
    let recipe = |on_error: &str| {
        format!(
            "datasets:\n  i: {{connector: upload, table: i.csv}}\n  o: {{connector: upload, table: o.csv}}\nrecipes:\n  r:\n    \
             input: i\n    output: o\n    on_error: {on_error}\n    steps:\n      - eval: [{{age: int(age)}}, {{next: age + 1}}]\n      \
             - keep: {{where: int(id) > 1}}\n"
        )
    };
    let sandbox =
        Sandbox::with(&[("conf/r.yml", &recipe("fail")), ("upload/i.csv", "id;AGE\n1;3\n2;forty\nx;5\n4;6\n")]);
    sandbox.exits(2, &["run", "r"], &["i.csv, line 3", "`AGE` is 'forty'", "^^^^^^^^"]);
    for (on_error, expected) in [("drop_row", "id;AGE;next\n4;6;7\n"), ("blank", "id;AGE;next\n2;;\n4;6;7\n")] {
        sandbox.write("conf/r.yml", recipe(on_error));
        sandbox.succeeds(&["run", "r"]);
        assert_eq!(sandbox.read("upload/o.csv"), expected);
    }
}

#[test]
fn a_pattern_that_backtracks_too_much_stops_the_run_at_its_first_row() {
    let recipe = "datasets:\n  i: {connector: upload, table: i.csv}\n  o: {connector: upload, table: o.csv}\nrecipes:\n  \
                  r: {input: i, output: o, on_error: blank, steps: [{replace: {regex: {'(a*)*\\1b(?=c)': ''}}}]}\n";
    let rows = format!("id;text\n{}", format!("1;{}b\n", "a".repeat(50)).repeat(4000));
    let sandbox = Sandbox::with(&[("conf/r.yml", recipe), ("upload/i.csv", &rows)]);
    sandbox.exits(2, &["run", "r"], &["i.csv, line 2: column `text`", "backtracks too much"]);
}

#[test]
fn patterns_follow_python_where_rust_differs() {
    assert_gives(&[
        (r"re.sub('x*', '-', 'axb')", "'-a--b-'"),
        (r"re.sub('a$', 'b', 'a\n')", r"'b\n'"),
        (r"re.findall(r'[[&&\]]|\<|a{,2}b|{', '[&]<aab{')", "['[', '&', ']', '<', 'aab', '{']"),
        (r"re.sub(r'(?P<x>a)(?P=x)', r'\g<x>\n', 'aa')", r"'a\n'"),
        (r"bool(re.match('a [ ] b # c', 'a b', re.X))", "True"),
    ]);
}

fn cell() -> impl Strategy<Value = Value> {
    prop_oneof![8 => "[ab é,]{0,6}".prop_map(Value::from), 1 => Just(Value::Null), 1 => (0..3_i64).prop_map(Value::Int)]
}

fn text_expression() -> impl Strategy<Value = String> {
    let leaf = prop::sample::select(vec!["a", "b", "'a'", "''", "a.split()", "len(a)"]).prop_map(String::from);
    let shapes = vec![
        "X[I:]",
        "X[:I]",
        "X[1:I]",
        "X.split(',')[I]",
        "X.split(' ')[I]",
        "X.upper()",
        "X.lower()",
        "X.strip()",
        "(X + Y)",
        "(X if Y else b)",
        "(X == Y)",
        "(X != Y)",
        "(X in Y)",
        "(X not in ['a', ''])",
        "(len(X) > I)",
        "(len(X) <= I)",
        "(len(X) != I)",
        "(not X)",
        "(X and Y)",
        "(X or Y)",
        "(X == a or b in Y and a != b)",
    ];
    leaf.prop_recursive(3, 8, 2, move |inner| {
        (prop::sample::select(shapes.clone()), inner.clone(), inner, -3..4_i32)
            .prop_map(|(shape, x, y, index)| shape.replace('I', &index.to_string()).replace('X', &x).replace('Y', &y))
    })
}

/// Small numbers, those at which floats stop being exact, and cells that are no numbers.
fn numeric_cell() -> impl Strategy<Value = Value> {
    let near = |power: u32| (-2..3_i64).prop_map(move |by| Value::Int((1 << power) + by));
    let odd = vec![Value::Null, Value::Bool(true), "2".into(), Value::Float(f64::NAN), Value::Float(f64::INFINITY)];
    prop_oneof![
        3 => (-3..4_i64).prop_map(Value::Int),
        3 => (-30..30_i32).prop_map(|tenths| Value::Float(f64::from(tenths) / 10.0)),
        1 => near(27),
        1 => near(53),
        1 => prop::sample::select(odd),
    ]
}

fn arithmetic() -> impl Strategy<Value = String> {
    let leaves = vec!["a", "b", "0", "1", "0.3", "9007199254740992", "9007199254740992.0"];
    prop::sample::select(leaves).prop_map(String::from).prop_recursive(2, 4, 2, |inner| {
        (inner.clone(), "[-+*/]", inner).prop_map(|(left, operator, right)| format!("({left} {operator} {right})"))
    })
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn quick_comparisons_of_numbers_equal_the_general_ones(
        (left, operator, right) in (arithmetic(), "[<>]=?", arithmetic()),
        rows in prop::collection::vec(prop::collection::vec(numeric_cell(), 2), 12),
    ) {
        let source = format!("{left} {operator} {right}");
        prop_assert_eq!(on_rows(&source, &rows), on_rows(&format!("cell = {source}"), &rows), "{}", source);
    }

    /// A block never takes the quick way.
    #[test]
    fn quick_text_operations_equal_the_general_ones(
        source in text_expression(),
        rows in prop::collection::vec(prop::collection::vec(cell(), 2), 12),
    ) {
        prop_assert_eq!(on_rows(&source, &rows), on_rows(&format!("cell = {source}"), &rows), "{}", source);
    }

    #[test]
    fn similarities_equal_the_plain_algorithms(a in "[a-d]{1,70}|[abé]{1,9}|[aéèα-ω\t]{1,66}|[a-d]{1,6}", b in "[a-d]{1,70}|[aéèα-ωа-я\t]{1,66}|[a-d]{1,6}") {
        prop_assert_eq!(similarity::levenshtein(&a, &b), strsim::levenshtein(&a, &b));
        prop_assert_eq!(similarity::damerau(&a, &b), strsim::damerau_levenshtein(&a, &b));
        prop_assert!((similarity::jaro_winkler(&a, &b) - strsim::jaro_winkler(&a, &b)).abs() < 1e-9);
    }

    #[test]
    fn no_pattern_panics(source in r"[aé()\[\]{}?*+|^$\\<>=!:P#,0-9ix-]{0,12}", text in "[aé1\n]{0,5}") {
        if let Ok(pattern) = Pattern::new(&source) {
            let found = pattern.matcher(Anchor::Anywhere).find(&text).map(|groups| groups.is_some());
            prop_assert_eq!(found.ok(), pattern.is_match(&text, Anchor::Anywhere).ok());
        }
    }
}

/// Whatever it is given, a function answers or raises.
#[test]
fn no_function_panics_on_odd_arguments() {
    let odd = [
        "None",
        "''",
        "'é{'",
        "'%é'",
        "-1",
        "0",
        "9223372036854775807",
        "-9223372036854775807 - 1",
        "1e308",
        "math.nan",
        "[]",
        "[[1], 'a']",
        "(1, 2)",
        "{'a': 1}",
        "{1}",
        "b'\\xff'",
        "datetime.date(9999, 12, 31)",
        "len",
        "re.compile('(a)?')",
        "re.match('(a)?', 'é')",
        "timedelta(-1)",
        "Decimal('1.5')",
    ];
    let mut pick = (0_usize..).map(|turn| odd[(turn * turn / 3 + turn / 7) % odd.len()]);
    for function in LIBRARY.iter().flat_map(|(_, functions)| *functions).filter(|it| it.name() != "range") {
        let parameters = function.signature.split(", ").count();
        for (turn, first) in odd.iter().cycle().take(3 * odd.len()).enumerate() {
            let rest = pick.by_ref().take(turn % parameters).collect::<Vec<_>>().join(", ");
            let source = match function.name().rsplit_once('.').filter(|_| function.signature.contains("(self")) {
                Some((_, method)) => format!("({first}).{method}({rest})"),
                None => format!("{}({first}, {rest})", function.name()),
            };
            assert!(std::panic::catch_unwind(|| evaluate(&source).is_ok()).is_ok(), "{source}");
        }
    }
}
