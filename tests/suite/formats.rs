//! Every file format, and files as people really save them.

use std::io::{Cursor, Write};
use std::sync::Arc;

use matchbook::config::Node;
use matchbook::error::Result;
use matchbook::format::{self, Options, Source, Spool};
use matchbook::journal::Journal;
use matchbook::state::Home;
use matchbook::table::{Batch, Schema, Stream, Value};
use proptest::prelude::*;

use crate::support::{Sandbox, seeded};

fn options(yaml: &str) -> Options {
    Node::parse("options", yaml).unwrap().read().unwrap()
}

pub fn read(name: &str, yaml: &str, bytes: impl Into<Vec<u8>>) -> Result<Batch> {
    let (sources, options) = ([name.to_owned()].into(), Arc::new(options(yaml)));
    let source = Source { sources, index: 0, options, journal: Journal::quiet(), home: Home::temporary()? };
    format::read(Box::new(Cursor::new(bytes.into())), &source)?.0.collect()
}

pub fn write(name: &str, yaml: &str, table: &Batch) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    format::write(Stream::from_table(table.clone()), &mut bytes, name, &options(yaml), &Home::temporary()?)
        .map(|_| bytes)
}

/// The header, then the rows.
pub fn cells(table: &Batch) -> Vec<Vec<String>> {
    let rows = (0..table.len()).map(|row| table.row(row).iter().map(Value::to_string).collect());
    [table.names().map(|name| name.to_string()).collect()].into_iter().chain(rows).collect()
}

pub fn table(names: &[&str], rows: &[Vec<String>]) -> Batch {
    let rows: Vec<Vec<Value>> = rows.iter().map(|row| row.iter().map(|cell| cell.as_str().into()).collect()).collect();
    Batch::from_rows(&Schema::new(names.iter().copied()), &rows)
}

#[track_caller]
pub fn refused(name: &str, yaml: &str, bytes: impl Into<Vec<u8>>, words: &str) {
    let message = read(name, yaml, bytes).expect_err("it was read").to_string();
    assert!(message.contains(words), "{message}");
}

fn awkward_rows() -> impl Strategy<Value = Vec<Vec<String>>> {
    prop::collection::vec(
        ("[a-z0-9]{1,4}", "[a-c;,\"'=é€ \n\t|]{0,12}", "[a0\",; ]{0,70}").prop_map(|(a, b, c)| vec![a, b, c]),
        1..30,
    )
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_format_round_trips(rows in awkward_rows()) {
        let original = table(&["id", "Prénom, usuel", "note"], &rows);
        for name in ["t.csv", "t.tsv", "t.json", "t.jsonl", "t.msgpack", "t.parquet", "t.feather", "t.arrows", "t.parquet.br", "t.xlsx", "t.csv.gz", "t.jsonl.bz2", "t.parquet.zst", "t.zip"] {
            let again = read(name, "", write(name, "", &original).unwrap()).unwrap();
            prop_assert_eq!(cells(&again), cells(&original), "{}", name);
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn csv_is_read_as_the_csv_crate_reads_it(
        rows in prop::collection::vec(("[a-z]{1,3}", "(\"([a,é\n]|\"\"){0,40}\")|([a5][a\" ]{0,6})?", "[a\"]?").prop_map(|(a, b, c)| format!("{a},{b},x{c}")), 0..20),
        line_end in "\n|\r\n",
    ) {
        let text = format!("a,b,c{line_end}{}", rows.join(&line_end));
        let plain: Vec<Vec<String>> = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect();
        prop_assert_eq!(cells(&read("t.csv", "sep: ','", text).unwrap()), plain);
    }

    #[test]
    fn csv_is_written_as_the_csv_crate_writes_it(
        rows in prop::collection::vec(prop::collection::vec("[aé]{0,70}[;\"\r\n]?a?", 2), 1..12),
        quotes_all in any::<bool>(),
    ) {
        let style = if quotes_all { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary };
        let mut plain = csv::WriterBuilder::new().delimiter(b';').quote_style(style).from_writer(Vec::new());
        cells(&table(&["a", "b"], &rows)).iter().for_each(|row| plain.write_record(row).unwrap());
        let written = write("t.csv", if quotes_all { "quoting: QUOTE_ALL" } else { "" }, &table(&["a", "b"], &rows));
        prop_assert_eq!(String::from_utf8(written.unwrap()), String::from_utf8(plain.into_inner().unwrap()));
    }

    #[test]
    fn a_json_array_is_read_only_if_it_is_json(inside in r#"(\{"a": "[\]\},]?"\}|\{\}|,|,| |\n){0,6}"#, end in "\\]?") {
        let text = format!("[{inside}{end}");
        let expected = serde_json::from_str::<Vec<serde_json::Value>>(&text).ok().map(|records| records.len());
        prop_assert_eq!(read("t.json", "", text).ok().map(|table| table.len()), expected);
    }

    #[test]
    fn no_bytes_make_a_reader_panic(text in "[a,;\"\r\né {}\\[\\]:1]{0,60}", yaml in "|sep: ' +'|widths: \\[2, 1\\]|type: json|type: jsonl|type: msgpack|skipinitialspace: true|header: false") {
        if let Err(error) = read("t.csv", &yaml, text) {
            prop_assert!(!error.message().contains("crashed") && !error.message().contains("damaged"), "{}", error);
        }
    }
}

#[test]
fn rows_and_lines_are_right_across_blocks() {
    let rows: Vec<Vec<String>> =
        (0..30_000).map(|id| vec![id.to_string(), format!("é \"{id}\"\nsecond; line"), "5\" pipe".into()]).collect();
    let text: String =
        rows.iter().map(|row| format!("{};\"{}\";{}\r\n", row[0], row[1].replace('"', "\"\""), row[2])).collect();
    let again = read("t.csv", "", format!("id;text;size\r\n{text}")).unwrap();
    assert_eq!(cells(&again)[1..], rows);
    assert_eq!(again.place(29_999), "t.csv, line 60000");
    refused("t.csv", "", format!("id;text;size\r\n{text}1;2;3;4\r\n"), "line 60002");
    refused("t.csv", "", [format!("id;text;size\r\n{text}").as_bytes(), b"\xe9;2;3\r\n"].concat(), "line 60002");
}

#[test]
fn files_of_many_blocks_round_trip() {
    let row = |id: usize| vec![id.to_string(), format!("}}é \"{id}\"\r\n_x0041_ <&>\u{1} {} ", "-".repeat(id % 200))];
    let original = table(&["id", "text"], &(0..6000).map(row).collect::<Vec<_>>());
    for name in ["t.csv.gz", "t.zip", "t.json", "t.xlsx"] {
        let again = read(name, "", write(name, "", &original).unwrap()).unwrap();
        assert!(cells(&again) == cells(&original), "{name}");
    }
    let json = String::from_utf8(write("t.json", "", &original).unwrap()).unwrap();
    assert_eq!(read("t.json", "", json.clone()).unwrap().place(5999), "t.json, line 6000");
    refused("t.json", "", json.replace("\"5999\",", "\"5999\""), "line 6001");
    // Some readers stop at the end of a gzip file's first member.
    let packed = write("t.csv.gz", "", &original).unwrap();
    let unpacked = std::io::read_to_string(flate2::read::GzDecoder::new(&packed[..])).unwrap();
    assert!(unpacked.as_bytes() == write("t.csv", "", &original).unwrap());
}

#[test]
fn files_as_people_save_them_read_like_the_clean_one() {
    let clean = cells(&read("t.csv", "", "id,name,town\n1,Zoé Roy,Lyon\n2,Luc Fay,\n").unwrap());
    for text in [
        "id|name|town\r1|Zoé Roy|Lyon\r2|Luc Fay|",
        "id, name, town\n1, \"Zoé Roy\", Lyon\n2, Luc Fay,\n",
        "\n```csv\r\nid,name,town\r\n1,Zoé Roy,Lyon\r\n2,Luc Fay,\r\n```\r\n\r\n",
        "sep=;\nid;name;town\n1;Zoé Roy;Lyon\n2;Luc Fay;\n",
        "Clients, March 2024\nid;name;town\n1;Zoé Roy;Lyon\n2;Luc Fay;\n",
        "\n\nClients\nExported,2024-03-01\n\n id , name ,town\n1,Zoé Roy,Lyon\n  \n2,Luc Fay\n",
        ",id,name,town,,\n,1,Zoé Roy,Lyon,,\n,,,,,\n,2,Luc Fay,,,\n",
        "\"id\"\t\"name\"\t\"town\"\r\r\n\"1\"\t\"Zoé Roy\"\t\"Lyon\"\r\r\n\"2\"\t\"Luc Fay\"\t\"\"\r\r\n",
    ] {
        assert_eq!(cells(&read("t.csv", "", text).unwrap()), clean, "{text:?}");
    }
}

#[test]
fn what_surrounds_a_table_is_left_out_refused_or_warned_of() {
    let clean = [["a", "b"], ["1", "x, y"], ["2", "z"]];
    assert_eq!(cells(&read("t.csv", "", "a, b\n1,\"x, y\"\n2, z\n").unwrap()), clean);
    assert_eq!(cells(&read("t.json", "", "```json\n[{\"a\": 1}]\n```").unwrap()), [["a"], ["1"]]);
    assert_eq!(cells(&read("t.csv", "", "a\n\"b\n```\n\"\n").unwrap()), [["a"], ["b\n```\n"]]);
    refused("t.csv", "", "Here it is:\n```\na,b\n1,2\n```\n", "line 2: a Markdown code block");
    refused("t.csv", "", "```\na,b\n1,2\n```\nAnything else?\n", "line 1: a Markdown code block");

    let said = |text: &str| Sandbox::with(&[("t.csv", text)]).succeeds(&["show", "t.csv", "-o", "out.csv"]).stderr;
    let warned = said("name,weight\n,(kg)\nRoy,70\nTOTAL :,70\n");
    assert!(
        warned.contains("line 2: this looks like a row of units")
            && warned.contains("line 4: this looks like a row of totals")
    );
    assert!(!said("name,town\n(1),(2)\nTotal,Paris\n").contains("warning"));
}

#[test]
fn a_header_is_never_taken_for_a_title() {
    for (text, header, rows) in [
        (",name,born\na,Roy,unknown\nb,Fay,1950\n", vec!["column_1", "name", "born"], 2),
        ("name,born,\nRoy,never,x\nFay,1950,y\n", vec!["name", "born", "column_3"], 2),
        ("name,,town\nRoy,n/a,Pau\nFay,1950,Gap\n", vec!["name", "column_2", "town"], 2),
        ("name,,\nRoy,1950,2020\nFay,1951,2021\n", vec!["name", "column_2", "column_3"], 2),
        ("name\nRoy, Ana\nFay, Luc\n", vec!["name"], 2),
        ("price\n1,50\n2,75\n", vec!["price"], 2),
        ("date\n01/02/2020\n03/04/2021\n", vec!["date"], 2),
        ("#id,name\n1,a\n2,b\n", vec!["#id", "name"], 2),
        ("id,name,town\n1,Roy\n2,Gil\n3,Fay\n4,Noé\n5,Rey\n", vec!["id", "name", "town"], 5),
        ("id;json\na;\"[\"\"x\"\",\"\"y\"\",\"\"z\"\"]\"\n", vec!["id", "json"], 1),
        ("id;tags\na;x,y,z\nb;x,y,z\nc;x,y,z\n", vec!["id", "tags"], 3),
        (",name\n0,Roy\n1,Gil\n", vec!["column_1", "name"], 2),
    ] {
        let table = read("t.csv", "", text).unwrap();
        assert_eq!((cells(&table)[0].clone(), table.len()), (header.into_iter().map(String::from).collect(), rows));
    }
}

#[test]
fn ambiguous_files_are_refused_with_their_cause() {
    refused("t.csv", "", "id,item\n1,\"valve\n2,pipe\n3,\"nut\"\n", "line 2: a quote");
    refused("t.csv", "encoding: latin1", "name\nZoé\n", "is in UTF-8");
    refused("t.csv", "", "", "empty");
    refused("t.xls", "", "x", "save it as .xlsx");
    refused("t.xlsx", "", "id,name\n", "cannot read the workbook");
    refused("t.json", "", "[{\"a\": 1},\n{\"a\": 1, \"a\": 2}]", "line 2");
    refused("t.json", "", "[{\"a\": 1},", "invalid JSON");
    let whole = write("t.csv.gz", "", &table(&["a"], &[vec!["x".repeat(99)]])).unwrap();
    refused("t.csv.gz", "", &whole[..whole.len() - 6], "t.csv.gz");
}

#[test]
fn limits_are_refused_by_name() {
    refused("t.csv", "", format!("a,b\n1,\"{}", "x".repeat(format::MOST_ROW_BYTES + (1 << 20))), "limit of 16 MiB");
    refused("t.csv", "sep: ','", (0..20_000).map(|at| format!("c{at},")).collect::<String>(), "limit of 16384");
    let long = table(&["a"], &[vec!["x".repeat(format::MOST_ROW_BYTES + (1 << 20))]]);
    for name in ["t.json", "t.jsonl", "t.msgpack"] {
        refused(name, "", write(name, "", &long).unwrap(), "limit of 16 MiB");
    }
    refused("t.jsonl", "", (0..4000).map(|at| format!("{{\"c{at}\": 1}}\n")).collect::<String>(), "too few keys");
    let record = |row| {
        (0..100).map(|at| (format!("c{row}_{at}"), 1)).collect::<serde_json::Value>().to_string() + &" ".repeat(2000)
    };
    let wide = Sandbox::with(&[("t.json", &(0..200).map(record).collect::<String>())]);
    wide.exits(2, &["show", "t.json", "-o", "t.csv"], &["limit of 16384"]);
    let mut bomb = zstd::Encoder::new(Vec::new(), 1).unwrap();
    (0..300).for_each(|_| bomb.write_all(&vec![b'x'; 1 << 20]).unwrap());
    refused("t.parquet.zst", "", bomb.finish().unwrap(), "limit of 500 times");
}

#[test]
fn csv_and_fixed_width_options_apply() {
    assert_eq!(cells(&read("t.txt", r"sep: '\s*\|\s*'", "a | b\n1|  2\n").unwrap()), [["a", "b"], ["1", "2"]]);
    assert_eq!(cells(&read("t.csv", "{header: 0, names: [x, y]}", "a,b\n1,2\n").unwrap()), [["x", "y"], ["1", "2"]]);
    assert_eq!(cells(&read("t.csv", "header: false", "a,b\n").unwrap()), [["0", "1"], ["a", "b"]]);
    assert_eq!(
        cells(&read("t.csv", "skipinitialspace: true", "a, b\n1, \"2, 3\"\n").unwrap()),
        [["a", "b"], ["1", "2, 3"]]
    );
    let row = Batch::from_rows(&Schema::new(["a", "b"]), &[vec!["=é;".into(), Value::Int(-7)]]);
    let written = |yaml| write("t.csv", yaml, &row).map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(written("{quoting: QUOTE_NONNUMERIC, header: false}").unwrap(), "\"'=é;\";-7\n");
    assert_eq!(written("{sep: ',', escape_formulas: false, names: [b, a]}").unwrap(), "b,a\n-7,=é;\n");
    assert!(written("quoting: QUOTE_NONE").is_err());
    assert_eq!(written("widths: [4, 3]").unwrap(), "a   b  \n=é; -7 \n");
    assert!(written("widths: [2, 3]").unwrap_err().message().contains("`a` does not fit"));
}

fn typed_table() -> Batch {
    let date = jiff::civil::date(1641, 5, 17);
    let decimal: bigdecimal::BigDecimal = "12345678901234567890.50".parse().unwrap();
    let list = Value::list([Value::Int(1), Value::Null]);
    let row = vec![
        Value::Int(-7),
        0.1.into(),
        true.into(),
        decimal.into(),
        date.into(),
        date.at(10, 30, 0, 0).into(),
        list,
        "".into(),
    ];
    Batch::from_rows(&Schema::new(["a", "b", "c", "d", "e", "f", "g", "h"]), &[row, vec![]])
}

#[test]
fn parquet_and_spilled_rows_keep_their_types() {
    let (original, home) = (typed_table(), Home::temporary().unwrap());
    let mut spool = Spool::with_budget(&home, &original.schema(), 0);
    spool.push(&original).unwrap();
    let parquet = read("t.parquet", "", write("t.parquet", "", &original).unwrap()).unwrap();
    for again in [parquet, spool.into_stream().unwrap().collect().unwrap()] {
        let reprs = |table: &Batch| [0, 1].map(|row| Value::list(table.row(row)).repr());
        assert_eq!(reprs(&again), reprs(&original));
    }
}

#[test]
fn a_long_integer_among_floats_keeps_its_digits_in_parquet() {
    let original = Batch::from_rows(&Schema::new(["a"]), &[vec![Value::Int((1 << 53) + 1)], vec![0.5.into()]]);
    assert_eq!(cells(&read("t.parquet", "", write("t.parquet", "", &original).unwrap()).unwrap()), cells(&original));
}

#[test]
fn a_workbook_reads_as_it_looks_in_any_time_zone() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().set_name("Empty").unwrap();
    workbook.add_worksheet().set_name("Read me").unwrap().write_column(0, 0, ["Our clients", "Ask Ana"]).unwrap();
    let sheet = workbook.add_worksheet().set_name("Clients").unwrap();
    sheet.write(0, 1, "Clients at 31 March").unwrap().write_row(2, 1, ["code", "born", "amount"]).unwrap();
    let born = rust_xlsxwriter::ExcelDateTime::from_ymd(1941, 5, 17).unwrap();
    sheet.write_datetime_with_format(3, 2, born, &rust_xlsxwriter::Format::new().set_num_format("dd/mm/yyyy")).unwrap();
    sheet.write(3, 1, "01200").unwrap().write(3, 3, 0.1 + 0.2).unwrap().write(5, 1, 75056).unwrap();
    let sandbox = Sandbox::with(&[]);
    sandbox.write("é.xlsx", workbook.save_to_buffer().unwrap());
    for zone in ["Pacific/Kiritimati", "America/Adak"] {
        assert!(
            sandbox.command(&["show", "é.xlsx", "-o", "out.csv"]).env("TZ", zone).output().unwrap().status.success()
        );
        assert_eq!(sandbox.read("out.csv"), "code,born,amount\n01200,1941-05-17,0.3\n75056,,\n");
    }
    sandbox.exits(2, &["show", "é.xlsx", "--sheet", "Cleints"], &["did you mean `Clients`?"]);
}

#[test]
fn a_written_workbook_holds_no_formula() {
    let bytes = write("t.xlsx", "", &table(&["=A"], &[vec!["=1+1".into()]])).unwrap();
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let sheet = std::io::read_to_string(archive.by_name("xl/worksheets/sheet1.xml").unwrap()).unwrap();
    assert!(sheet.contains("<t>=1+1</t>") && !sheet.contains("<f>"), "{sheet}");
}

#[test]
fn what_a_sheet_cannot_hold_is_refused() {
    let refusal = |yaml, cell: String| write("t.xlsx", yaml, &table(&["a"], &[vec![cell]])).unwrap_err().to_string();
    assert!(refusal("sheet: a/b", "x".into()).contains("cannot be the name of a sheet"));
    assert!(refusal("", "x".repeat(32_768)).contains("row 1, column `a`"));
}

#[test]
fn a_json_key_that_appears_late_is_kept() {
    let early = "{\"id\": 1}\n".repeat(40_000);
    for name in ["in.json", "in.jsonl"] {
        let sandbox = Sandbox::with(&[(name, &format!("{early}{{\"late\": \"x\", \"id\": 2}}\n"))]);
        sandbox.succeeds(&["show", name, "-o", "out.csv"]);
        assert!(sandbox.read("out.csv") == format!("id,late\n{}2,x\n", "1,\n".repeat(40_000)));
    }
}

#[test]
fn markup_stays_text_in_a_report() {
    let mut report = format::report::Report::new("<b>");
    report.table(&["<i>"], [vec!["<script>".into()]]).bars("t", [("<u>", -1.5)]).histogram("h", [("\"><s>", 2.0)]);
    let page = report.to_html().unwrap();
    assert!(
        ["<b>", "<script>", "<u>", "<s>", "<i>"].iter().all(|tag| !page.contains(tag))
            && page.contains("&lt;script&gt;")
    );
}

#[test]
fn a_title_is_never_taken_for_the_header() {
    for (text, header) in [
        ("Members,,Printed 3 March\nname,born,town\nRoy,1950,Pau\n", "name born town"),
        ("Members,Printed 03/03/2024,\nname,born,town\nRoy,1950,Pau\n", "name born town"),
        ("Members,03/03/2024\nname,born\nRoy,1950\n", "name born"),
        ("Members,,03/03/2024\nid,name,town\n1,Roy,Pau\n", "id name town"),
        ("Members,Confidential,\nname,born,town\nRoy,02/03/1950,Pau\n", "name born town"),
        ("Stock,Confidential,\nlot,shelf,fruit\nL1,S4,plum\n", "lot shelf fruit"),
        ("Adhérents,Confidentiel,\nNom,Prénom,Ville\nRoy,Ana,Pau\n", "Nom Prénom Ville"),
        ("Members,Page 1,\nid,name,town\nc1,Roy,Pau\n", "id name town"),
        ("Members,,Printed 03/03/2024\nfirst,name,town\nAna,Roy,Pau\n", "first name town"),
        ("Members,03/03/2024\n,\nname,town\nRoy,Pau\n", "name town"),
        ("Deaths by town,,\ntown,2019,2020\nPau,2010,1950\n", "town 2019 2020"),
        ("Deaths by town,,\ntown,2019,2020\nPau,812,903\n", "town 2019 2020"),
        ("Deaths by town,,\n,2020-01,2020-02\nPau,81,90\n", "column_1 2020-01 2020-02"),
    ] {
        let table = read("t.csv", "", text).unwrap();
        assert_eq!((cells(&table)[0].join(" "), table.len()), (header.to_owned(), 1), "{text}");
    }
}

#[test]
fn a_header_with_a_gap_is_never_taken_for_a_title_and_a_doubt_is_told() {
    for (text, is_doubtful) in [
        (",2024-01-31,2024-02-29\nRoy,here,away\nFay,away,here\n", false),
        ("name,age,\nRoy,forty,checked\nFay,40,\n", false),
        ("name,seen 03/03/2024,\nRoy,yes,Pau\nFay,yes,Gap\n", false),
        ("Stock,Confidential,\nfruit,colour,origin\nplum,red,Agen\n", true),
        ("id,Name,,Birth,\n,first,last,date,town\n1,Ana,Roy,1941-05-17,Pau\n", true),
    ] {
        let shown = Sandbox::with(&[("t.csv", text)]).succeeds(&["show", "t.csv", "-o", "-"]);
        assert_eq!(shown.stdout.lines().count(), 3, "{text}");
        assert_eq!(shown.stderr.contains("line 2: this may be the header"), is_doubtful, "{text}");
    }
}

#[test]
fn text_is_read_in_the_encodings_that_python_names() {
    let text = "name\nZoé\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let utf32 = |text: &str, bytes: fn(u32) -> [u8; 4]| text.chars().flat_map(|letter| bytes(letter.into())).collect();
    for (yaml, bytes) in [
        ("encoding: cp850", b"name\nZo\x82\n".to_vec()),
        ("encoding: IBM437", b"name\nZo\x82\n".to_vec()),
        ("encoding: utf-16-le", utf16.clone()),
        ("encoding: utf_32_be", utf32(text, u32::to_be_bytes)),
        ("", utf32(&format!("\u{feff}{text}"), u32::to_le_bytes)),
        ("", utf32(&format!("\u{feff}{text}"), u32::to_be_bytes)),
    ] {
        assert_eq!(cells(&read("t.csv", yaml, bytes).unwrap()), [["name"], ["Zoé"]], "{yaml}");
    }
    refused("t.csv", "", b"n\0a\0\n\0".to_vec(), "set `encoding`");
    refused("t.csv", "encoding: cp850", text, "is in UTF-8");
}

#[test]
fn an_ending_that_names_a_separator_is_written_with_it() {
    let sandbox = Sandbox::with(&[("in.csv", "a,b\n1,2\n")]);
    for (name, separator) in [("t.tsv", "\t"), ("t.TAB", "\t"), ("t.tsv.gz", "\t"), ("t.psv", "|"), ("t.txt", ",")] {
        sandbox.succeeds(&["show", "in.csv", "-o", name]);
        assert_eq!(sandbox.succeeds(&["show", name, "-o", "-"]).stdout, "a,b\n1,2\n".replace(',', separator), "{name}");
    }
}

#[test]
fn a_file_is_known_by_its_content_and_never_written_under_another_format_s_ending() {
    let original = table(&["PAR1", "b"], &[vec!["1".into(), "x".into()]]);
    for name in
        ["t.parquet", "t.feather", "t.arrows", "t.xlsx", "t.csv.gz", "t.csv.bz2", "t.parquet.zst", "t.zip", "t.dat"]
    {
        assert_eq!(
            cells(&read("export", "", write(name, "", &original).unwrap()).unwrap()),
            cells(&original),
            "{name}"
        );
    }
    for name in ["t.sqlite", "t.DTA", "t.xls", "t.ods", "t.xlsm", "t.xltx", "t.html", "t.csv.xz", "t.csv.tar.gz"] {
        assert!(write(name, "", &original).is_err(), "{name}");
    }
    assert_eq!(write("t.db", "type: csv", &original).unwrap(), b"PAR1;b\n1;x\n");
    refused("t.csv", "", b"SQLite format 3\0".to_vec(), "a SQLite database");
}

#[test]
fn only_what_a_spreadsheet_would_run_is_escaped() {
    let written = |cell: &str| {
        String::from_utf8(write("t.csv", "header: false", &table(&["a"], &[vec![cell.into()]])).unwrap()).unwrap()
    };
    for cell in ["=1+1", "@SUM(A1)", "-2+3", "+1-1", "+A1", "\t=A1", "-cmd|x", "'=1", "''+A1", "+33 6 39 98 01 23+A1"] {
        assert_eq!(written(cell), format!("'{cell}\n"));
    }
    for cell in [
        "-",
        "--",
        "=",
        "-12.5",
        "-1 234,50 €",
        "-3e-05",
        "+5%",
        "-01:30:00",
        "+33 (0)6 39-98",
        "+1 555 0100 x12",
        "'a",
        "'-5",
    ] {
        assert_eq!(written(cell), format!("{cell}\n"));
    }
}

#[test]
fn escapes_are_counted_and_undone_unless_they_are_turned_off() {
    let sandbox = Sandbox::with(&[("in.csv", "=a,b\n=1+1,+33 6 39 98 01 23\n")]);
    sandbox.exits(0, &["show", "in.csv", "-o", "once.csv"], &["written after an apostrophe: 2"]);
    sandbox.exits(0, &["show", "once.csv", "-o", "twice.csv"], &["read without their apostrophe: 2"]);
    assert_eq!(sandbox.read("twice.csv"), "'=a,b\n'=1+1,+33 6 39 98 01 23\n");
    for name in ["in.csv", "once.csv"] {
        assert_eq!(sandbox.succeeds(&["show", name, "-o", "-", "--no-escape-formulas"]).stdout, sandbox.read(name));
    }
    sandbox.write("rules.yml", "rules: [{rule_type: Number, field: b}]");
    sandbox.succeeds(&["scrub", "in.csv", "--rules", "rules.yml", "-o", "clean.csv"]);
    assert!(sandbox.read("clean.quarantine.csv").ends_with(",'=1+1,+33 6 39 98 01 23\n"));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn escaped_formulas_come_back_exactly(cell in "['=+@ \t-]{0,3}[1A(;\"]{0,3}", name in "'{0,2}[=a]b") {
        let original = table(&[&name, "n"], &[vec![cell, "1".into()]]);
        prop_assert_eq!(cells(&read("t.csv", "sep: ;", write("t.csv", "", &original).unwrap()).unwrap()), cells(&original));
    }
}

#[test]
fn a_folder_of_parts_is_one_table_and_is_never_written_over() {
    let parts = [
        ("t/year=2023/part-0.csv", "id\n1\n"),
        ("t/year=2024/part-0.csv", "id\n2\n"),
        ("t/year=2024/part-1.csv", ""),
        ("t/_SUCCESS", ""),
    ];
    let sandbox = Sandbox::with(&parts);
    assert_eq!(sandbox.succeeds(&["show", "t", "-o", "-", "--sep", ","]).stdout, "id,year\n1,2023\n2,2024\n");
    sandbox.exits(2, &["show", parts[0].0, "-o", "t"], &["not a regular file"]);
    sandbox.write("t/notes.txt", "a");
    sandbox.exits(2, &["show", "t"], &["several kinds"]);
    sandbox.write("t/_delta_log/0.json", "{}");
    sandbox.exits(2, &["show", "t"], &["its log"]);
}
