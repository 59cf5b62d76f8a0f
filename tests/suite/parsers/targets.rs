//! Each parser, as a function that must survive any text. `tests/stress/fuzz` drives the same ones.

use std::io::Cursor;
use std::sync::{Arc, LazyLock};

use matchbook::config::{Config, Node, Recipe, WriteMode};
use matchbook::error::Result;
use matchbook::expr::Expr;
use matchbook::format::{self, Source};
use matchbook::journal::Journal;
use matchbook::search::{Index, Searcher};
use matchbook::state::Home;
use matchbook::table::{Batch, Schema, Stream, Value};
use matchbook::text::date::{DateFormat, DayOrder, WrittenDate, iso_date};
use matchbook::text::number::DecimalMark;
use matchbook::text::pattern::{Anchor, Pattern, Template};
use matchbook::workspace::Workspace;

/// A name, the function, and texts to start from.
pub type Target = (&'static str, fn(&str), &'static [&'static str]);

pub const TARGETS: &[Target] = &[
    (
        "configuration",
        configuration,
        &[
            "x-a: &a {sep: ';'}\ndatasets:\n  d: {<<: *a, table: \"é.csv\"}\nrecipes:\n  r:\n    input: {dataset: d, select: [a]}\n    steps:\n      - eval:\n          - b: |\n              cell = a\n",
            "recipes: {r: {output: {dataset: d, mode: append}, before: ['s &'], phases: {p: [s, {keep: {where: a}}]}, on_error: blank}}",
        ],
    ),
    (
        "steps",
        steps,
        &[
            "- eval: [c: \"a + 'é'\"]\n- keep: {select: '^[ac]$', where: a > b}\n- rename: {d: a}\n- replace: {select: [d], regex: ['(.)': '\\1']}",
            "- groupby: {select: [a], transform: {b: max}}\n- parsedate: {select: b, format: '%d/%m/%Y'}\n- join: {dataset: people, fuzzy: {a: b}, select: {c: n}}",
            "- scrub: {rules: [{rule_type: Number, field: n, params: {maximum_value: 9, decimal_places: 1}}, {rule_type: String, field: a, params: {regex: '^Z'}}]}",
        ],
    ),
    (
        "expression",
        expression,
        &[
            "f'{a!r:>{n}} {n / 3:,.2f}' + a[::-1].title() if b else '%5s|%03d' % (a, n)",
            "cell = {}\nfor at, x in enumerate(a.split()):\n  try:\n    cell[x] = int(x) ** at // n\n  except ValueError:\n    continue",
            "sorted([(len(x), x) for x in re.split(r'\\W+', normalize(a)) if x], key=lambda p: -p[0])[:n]",
            "datetime.datetime.strptime(b, '%d/%m/%Y').replace(year=1900 + n) - datetime.timedelta(days=round(n * 1.5))",
        ],
    ),
    (
        "query",
        query,
        &[
            r#"{"size": 3, "query": {"bool": {"must": [{"match": {"a": {"query": "zoe", "fuzziness": "AUTO:3,6"}}}], "should": [{"term": {"n": 7}}], "minimum_should_match": "-25%"}}}"#,
            r#"{"query": {"dis_max": {"queries": [{"range": {"n": {"gte": 1.5}}}, {"match_phrase": {"a": {"query": "roy zoé", "slop": 2}}}, {"prefix": {"b": "1"}}]}}, "from": 1, "_source": ["a"]}"#,
            r#"{"query": {"multi_match": {"query": "Luc Roy", "fields": ["a^2", "b"], "operator": "and"}}, "min_score": 0.1}"#,
        ],
    ),
    ("fixed width", fixed_width, &["2 3 1\nabcdéf\n1 éé\r\n\n  x  yz tail\n"]),
    (
        "date",
        date,
        &[
            "%d/%m/%Y %H:%M:%S.%f%z\n17/05/1941 10:30:00.5+02:00",
            "%a %b %e %y %I%p %j\n3 février 1950",
            "%G-W%V-%u\n1941-05-17T10:30Z",
        ],
    ),
    ("number", number, &["-1 234,50", "(1,234.5e-3)", "0012'000.000"]),
    ("pattern", pattern, &["(?i)(?P<n>[^\\W\\d]+)(?= )|(é){1,2}?$\n\\g<n>-\\2\nZoé Roy\n"]),
    (
        "csv",
        csv_against_the_plain_reader,
        &["a,b,c\r\n\"é,\n\"\"\",5\" x,\n\n,,\n1\n", "\"Big\" Joe,\"b\" \t\n", "'=a,''+b,'c\n'-1,' @d,'\n"],
    ),
    (
        "file",
        any_file,
        &[
            "Title;;\n\nid; name;\n1; \"a\"\rb;\n",
            "```json\n[{\"a\": [1, {\"b\": null}]}, {\"é\": 1e9}]\n```",
            "a\tb\n1,5\t|\nTotal\t2",
        ],
    ),
];

/// Holds the dataset `people`, as a file and as an index.
static WORKSPACE: LazyLock<(Home, Workspace, Index)> = LazyLock::new(|| {
    let home = Home::temporary().unwrap();
    let root = home.folder("").unwrap().with_file_name("");
    for (folder, name, text) in [
        ("conf", "a.yml", "datasets: {people: {connector: upload, table: people.csv}}\nrecipes: {r: {input: people}}"),
        ("upload", "people.csv", "a,b,n\nZoé Roy,17/05/1941,7\n"),
    ] {
        std::fs::create_dir(root.join(folder))
            .and_then(|()| std::fs::write(root.join(folder).join(name), text))
            .unwrap();
    }
    let index = Index::new("people", &home.folder("index").unwrap());
    let rows = Stream::from_table(people());
    index.write(rows, serde_json::json!({}), WriteMode::Create, 0, &Journal::quiet()).unwrap().commit().unwrap();
    (home, Workspace::open(root).unwrap(), index)
});

fn people() -> Batch {
    let rows =
        [vec!["Zoé Roy".into(), "17/05/1941".into(), Value::Int(7)], vec!["".into(), Value::Null, Value::Int(0)]];
    Batch::from_rows(&Schema::new(["a", "b", "n"]), &rows)
}

/// A refusal is fine, if it can be shown and is not a panic that a worker caught.
fn settled<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| assert!(!error.to_string().contains("a fault in matchbook"), "{error}")).ok()
}

/// Nothing is opened, so no connector that the text declares is reached.
fn configuration(text: &str) {
    let mut config = Config::default();
    config.add("conf/a.yml", text);
    config.problems.iter().for_each(|problem| drop(problem.render(false)));
    config.definitions("recipes").for_each(|recipe| drop(settled(Recipe::read(&recipe.entry.value, &mut Vec::new()))));
    config.definitions("datasets").for_each(|dataset| drop(settled(dataset.entry.value.read::<format::Options>())));
}

fn steps(text: &str) {
    let (Some(steps), mut catalog) = (settled(Node::parse("steps", text)), WORKSPACE.1.catalog().unwrap()) else {
        return;
    };
    let recipes = Node::of_one("recipes", Node::of_one("r", Node::of_one("steps", steps)));
    Arc::make_mut(&mut catalog.config).merge(&recipes).unwrap();
    settled(matchbook::run::plan(&catalog, "r"));
}

fn expression(text: &str) {
    let bound = Expr::parse(&text.into()).and_then(|expression| expression.bind(&people().schema()));
    let evaluated = settled(bound.and_then(|bound| bound.evaluate(&people())));
    evaluated.inspect(|(cells, _)| assert_eq!([cells.text(0), cells.text(1)].len(), cells.len()));
}

fn query(text: &str) {
    let answers = serde_json::from_str(text).ok().and_then(|body| settled(WORKSPACE.2.search(&body)));
    assert!(answers.is_none_or(|answers| answers.documents.len() <= 2));
}

fn read(name: &str, options: &str, text: &str) -> Option<Vec<Vec<String>>> {
    let options: format::Options = settled(Node::parse("options", options).and_then(|node| node.read()))?;
    settled(options.check())?;
    let (sources, options) = ([name.to_owned()].into(), Arc::new(options));
    let source = Source { sources, index: 0, options, journal: Journal::quiet(), home: WORKSPACE.0.clone() };
    let table = settled(
        format::read(Box::new(Cursor::new(text.as_bytes().to_vec())), &source).and_then(|(rows, _)| rows.collect()),
    )?;
    Some((0..table.len()).map(|row| table.columns().map(|(_, cells)| cells.text(row).into_owned()).collect()).collect())
}

/// Leaves out what a reader changes on purpose: accents that it joins, fences, marks and other line ends.
fn plain(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|letter: char| letter == '\r' || letter == '`' || letter > 'ÿ', "")
}

/// The first line has the widths.
fn fixed_width(text: &str) {
    let (widths, lines) = text.split_once('\n').unwrap_or_default();
    let widths: Vec<usize> = widths.split(' ').filter_map(|width| width.parse().ok()).take(20).collect();
    read("t.txt", &format!("widths: {widths:?}"), lines);
    let lines = plain(lines).replace(|letter: char| letter.is_whitespace() && letter != '\n', " ");
    let cut = |line: &str| {
        let mut letters = line.chars();
        widths
            .iter()
            .map(|width| letters.by_ref().take(*width).collect::<String>().trim().to_owned())
            .collect::<Vec<_>>()
    };
    if let Some(rows) =
        read("t.txt", &format!("{{widths: {widths:?}, header: false}}"), &lines).filter(|_| !widths.is_empty())
    {
        assert_eq!(rows, lines.lines().map(cut).filter(|cells| !cells.concat().is_empty()).collect::<Vec<_>>());
    }
}

/// The first line is a format.
fn date(text: &str) {
    let (format, text) = text.split_once('\n').unwrap_or_default();
    for format in [DateFormat::new(format), DateFormat::for_reading(format)].into_iter().filter_map(settled) {
        let moment = format.parse(text).unwrap_or(jiff::civil::date(1941, 5, 17).into());
        format.parse(&format.format(moment));
    }
    for order in [DayOrder::DayFirst, DayOrder::MonthFirst] {
        WrittenDate::scan(text).map(|date| (date.vote(), date.read_moment(order), WrittenDate::format_of(text, order)));
    }
    iso_date(text);
}

fn number(text: &str) {
    for number in [DecimalMark::Point, DecimalMark::Comma].into_iter().filter_map(|mark| mark.parse(text)) {
        let mut written = String::new();
        number.write(&mut written);
        assert!(DecimalMark::Point.parse(&written).is_none_or(|again| again.to_big() == number.to_big()), "{written}");
        number.round(2).to_i64();
    }
}

/// A pattern, a replacement and a text, on a line each.
fn pattern(text: &str) {
    let [source, replacement, text] = text.splitn(3, '\n').collect::<Vec<_>>()[..] else { return };
    let Some(pattern) = settled(Pattern::new(source)) else { return };
    settled(pattern.is_match(text, Anchor::Whole));
    let template = Template::new(replacement, &pattern);
    settled(
        template.and_then(|template| pattern.matcher(Anchor::Anywhere).replace(text, &template, 0, &mut String::new())),
    );
}

fn csv_against_the_plain_reader(text: &str) {
    // Ours drops the blanks that follow a closing quote.
    let text =
        plain(text).split('"').map(|part| part.trim_start_matches([' ', '\t', '\x0c'])).collect::<Vec<_>>().join("\"");
    let Some(ours) = read("t.csv", "{sep: ',', header: false, escape_formulas: false}", &text) else { return };
    assert_only_formulas_lose_an_apostrophe(&ours, &read("t.csv", "{sep: ',', header: false}", &text).unwrap());
    let mut reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes());
    // Ours keeps the quotes of a cell like `"Big" Joe`, pads short rows, and skips those with no content.
    let keeps_quotes = ours.iter().flatten().any(|cell| cell.starts_with('"'));
    let comparable = |mut rows: Vec<Vec<String>>| {
        rows.iter_mut().flatten().for_each(|cell| cell.retain(|letter| !(keeps_quotes && letter == '"')));
        let trimmed =
            |row: Vec<String>| row[..row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1)].to_vec();
        rows.into_iter().filter(|row| !row.concat().trim_ascii().is_empty()).map(trimmed).collect::<Vec<_>>()
    };
    assert_eq!(comparable(ours), comparable(reader.deserialize().map(Result::unwrap).collect()));
}

fn assert_only_formulas_lose_an_apostrophe(written: &[Vec<String>], unescaped: &[Vec<String>]) {
    let (written, unescaped) = (written.concat(), unescaped.concat());
    assert_eq!(written.len(), unescaped.len());
    for (written, unescaped) in written.iter().zip(&unescaped).filter(|(written, unescaped)| written != unescaped) {
        assert_eq!(*written, format!("'{unescaped}"));
        let formula = unescaped.trim_start_matches('\'').trim_start_matches(|letter| letter <= ' ');
        assert!(formula.starts_with(['=', '+', '-', '@']), "{written:?}");
    }
}

fn any_file(text: &str) {
    for (name, options) in [("t.csv", ""), ("t.csv", "sep: ' +'"), ("t.json", ""), ("t.jsonl", ""), ("t.msgpack", "")] {
        read(name, options, text);
    }
}
