//! Workbooks as spreadsheets and libraries save them, and what comes back out.

use std::io::{Cursor, Write};

use calamine::{Data, Reader};
use proptest::prelude::*;
use rust_xlsxwriter::{Format, Formula, Workbook};

use crate::formats::{cells, read, refused};
use crate::support::{Sandbox, seeded};

/// What LibreOffice 7.4 saved, in an English and in a French locale: a title, merged cells, codes, and formulas.
const SAVED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/libreoffice");
const SAVED_ROWS: &str = "\
family,name,postcode,phone,member,pension,rate,born,seen,overtime,paid,double
Roy,Zoé,01200,06 12 34 56 78,M-00042,1234.567,0.155,1941-05-17,2020-01-02 03:04:05,30:00:00,True,2469.134
Roy,Luc,75056,01 45 67 89 01,M-12345,-20,1,1900-01-15,,-01:30:00,False,
Fay,Ana,2A004,,M-00007,1500,,1962-11-20,1850-03-01 12:00:00,12:00:00,,#DIV/0!
";

fn formatted(number: f64, code: &str) -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write(0, 0, "a").unwrap().write_with_format(1, 0, number, &Format::new().set_num_format(code)).unwrap();
    workbook.save_to_buffer().unwrap()
}

fn only_cell(workbook: Vec<u8>) -> String {
    cells(&read("t.xlsx", "", workbook).unwrap())[1].concat()
}

/// The same archive, with one text replaced in its entries.
fn edited(workbook: Vec<u8>, old: &str, new: &str) -> Vec<u8> {
    let mut archive = zip::ZipArchive::new(Cursor::new(workbook)).unwrap();
    let mut copy = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for at in 0..archive.len() {
        let entry = archive.by_index(at).unwrap();
        copy.start_file(entry.name().unwrap(), zip::write::SimpleFileOptions::default()).unwrap();
        let mut bytes = Vec::new();
        std::io::copy(&mut { entry }, &mut bytes).unwrap();
        copy.write_all(&String::from_utf8(bytes.clone()).map_or(bytes, |text| text.replace(old, new).into())).unwrap();
    }
    copy.finish().unwrap().into_inner()
}

#[test]
fn every_format_that_libreoffice_saves_reads_the_same_in_english_and_french() {
    let sandbox = Sandbox::with(&[]);
    for name in ["english", "french"]
        .into_iter()
        .flat_map(|language| ["xlsx", "xls", "ods"].map(|ending| format!("{language}.{ending}")))
    {
        assert_eq!(sandbox.succeeds(&["show", &format!("{SAVED}/{name}"), "-o", "-"]).stdout, SAVED_ROWS, "{name}");
    }
}

#[test]
fn a_code_is_read_as_it_is_shown_and_a_quantity_in_full() {
    for (number, code, text) in [
        (1200.0, "00000", "01200"),
        (12345678.0, "000-00-0000", "012-34-5678"),
        (612345678.0, "\"0\"#", "0612345678"),
        (612345678.0, r"00\.00\.00\.00\.00", "06.12.34.56.78"),
        (5550100.0, r"[<=9999999]###\-####;\(###\)\ ###\-####", "555-0100"),
        (33612345678.0, "+#", "+33612345678"),
        (33612345678.0, "\"+\"0", "+33612345678"),
        (12.0, "+0;-0", "12"),
        (1e20, "[h]:mm", "100000000000000000000"),
        (12.5, "00000", "12.5"),
        (-12.0, "00000", "-12"),
        (1234567.0, "#,##0", "1234567"),
        (1234567.0, r#"#\ ##0\ "kg""#, "1234567"),
        (5.0, r#"00\ "€""#, "5"),
        (5.0, "00.00", "5"),
        (0.123456789, "0.00%", "0.123456789"),
        (19410517.0, "dd/mm/yyyy", "19410517"),
        (1e300, "dd/mm/yyyy", &1e300.to_string()),
        (-1.5, "[h]:mm", "-36:00:00"),
        (-0.25, "hh:mm", "-06:00:00"),
        (1.0, "dd/mm/yyyy", "1900-01-01"),
        (43_831.999_999_999, "dd/mm/yyyy hh:mm", "2020-01-02"),
    ] {
        assert_eq!(only_cell(formatted(number, code)), text, "{code}");
    }
}

#[test]
fn an_open_document_s_codes_are_known_however_their_format_is_saved() {
    let shown = Sandbox::with(&[]).succeeds(&["show", &format!("{SAVED}/codes.ods"), "-o", "-"]).stdout;
    let expected = "\
format,value
000000;-000000;000000;@,000042
00000;-0,01200
\"\"\"0\"\"#\",0612345678
'+#,+33612345678
'+0;-0,12
0.00;-0.00;0;@,1.5
";
    assert_eq!(shown, expected);
}

#[test]
fn an_empty_file_is_said_to_be_empty() {
    refused("t.xlsx", "", Vec::new(), "the file is empty");
}

#[test]
fn a_1904_workbook_has_dates_before_that_year() {
    for (serial, code, text) in
        [(-366.0, "dd/mm/yyyy", "1902-12-31"), (0.0, "dd/mm/yyyy", "1904-01-01"), (0.5, "hh:mm", "12:00:00")]
    {
        assert_eq!(only_cell(edited(formatted(serial, code), "<workbookPr ", r#"<workbookPr date1904="1" "#)), text);
    }
}

#[test]
fn a_formula_that_was_never_computed_is_refused() {
    let with = |formula: Formula| {
        let mut workbook = Workbook::new();
        workbook.add_worksheet().write(0, 0, "a").unwrap().write(1, 0, formula).unwrap();
        workbook.save_to_buffer().unwrap()
    };
    assert_eq!(only_cell(with(Formula::new("=1+1").set_result("2"))), "2");
    // Libraries store a zero, or nothing.
    refused("t.xlsx", "", with(Formula::new("=1+1")), "the formula in A2");
    refused("t.xlsx", "", edited(with(Formula::new("=1+1").set_result("2")), "<v>2</v>", ""), "the formula in A2");
    let saved = std::fs::read(format!("{SAVED}/english.ods")).unwrap();
    let start = r#"<table:table-cell table:formula="of:=1"/></table:table-row>"#;
    refused("t.ods", "", edited(saved, "</table:table-row>", start), "no stored value");
}

#[test]
fn untouched_cells_keep_their_type_through_a_recipe() {
    let recipe = "
datasets: {book: {connector: upload, table: in.xlsx}, out: {connector: upload, table: out.xlsx}}
recipes:
  main:
    input: book
    output: out
    phases:
      first: [{sort: {by: name}}, {rename: {amount: pension}}, {eval: [{rate: rate + ''}]}]
      second: [{join: {dataset: book, strict: {name: name}, select: {again: born}}}, {keep: {where: name == 'Zoé'}}]";
    let sandbox = Sandbox::with(&[("conf/main.yml", recipe)]);
    sandbox.write("upload/in.xlsx", std::fs::read(format!("{SAVED}/french.xlsx")).unwrap());
    sandbox.succeeds(&["run", "main"]);
    let mut workbook: calamine::Xlsx<_> = calamine::open_workbook(sandbox.path("upload/out.xlsx")).unwrap();
    let sheet = workbook.worksheet_range_at(0).unwrap().unwrap();
    let letter = |cell: &Data| match cell {
        Data::Float(_) => 'n',
        Data::DateTime(_) => 'd',
        Data::Bool(_) => 'b',
        _ => 't',
    };
    assert_eq!(sheet.rows().nth(1).unwrap().iter().map(letter).collect::<String>(), "tttttntdddbnd");
    sandbox.succeeds(&["show", "upload/in.xlsx", "-o", "copy.xlsx"]);
    assert_eq!(sandbox.succeeds(&["show", "copy.xlsx", "-o", "-"]).stdout, SAVED_ROWS);
}

#[test]
fn cells_keep_their_type_through_parquet_and_arrow() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["pension", "born", "member"]).unwrap();
    sheet.write(1, 0, 512.71).unwrap().write(1, 2, 7).unwrap();
    sheet.write_with_format(1, 1, 15_113, &Format::new().set_num_format("dd/mm/yyyy")).unwrap();
    sheet.write_row(2, 0, ["stopped", "1941", "75001"]).unwrap().write_row(3, 0, ["n/a", "", "64000"]).unwrap();
    let sandbox = Sandbox::with(&[]);
    sandbox.write("in.xlsx", workbook.save_to_buffer().unwrap());
    let shown = |name: &str| sandbox.succeeds(&["show", name, "-o", "-"]).stdout;
    for between in ["kept.parquet", "kept.feather"] {
        sandbox.succeeds(&["show", "in.xlsx", "-o", between]);
        sandbox.succeeds(&["show", between, "-o", "out.xlsx"]);
        assert_eq!(shown("out.xlsx"), shown("in.xlsx"));
        let mut written: calamine::Xlsx<_> = calamine::open_workbook(sandbox.path("out.xlsx")).unwrap();
        let sheet = written.worksheet_range_at(0).unwrap().unwrap();
        assert!(matches!(sheet[1], [Data::Float(512.71), Data::DateTime(_), Data::String(_)]), "{:?}", &sheet[1]);
        assert!(sheet[2].iter().all(|cell| matches!(cell, Data::String(_))), "{:?}", &sheet[2]);
    }
}

#[test]
fn the_cells_of_a_hit_keep_their_type() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["name", "pension"]).unwrap().write(1, 0, "Ana Roy").unwrap().write(1, 1, 512.71).unwrap();
    let sandbox = Sandbox::with(&[("clients.csv", "name\nAna Roy\n")]);
    sandbox.write("in.xlsx", workbook.save_to_buffer().unwrap());
    sandbox.succeeds(&["link", "clients.csv", "in.xlsx", "--exact", "name", "-o", "out.xlsx"]);
    let mut written: calamine::Xlsx<_> = calamine::open_workbook(sandbox.path("out.xlsx")).unwrap();
    assert_eq!(written.worksheet_range_at(0).unwrap().unwrap()[1][2], Data::Float(512.71));
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn no_number_format_loses_a_digit(code in r#"([0#?,. ;/%_*-]|\\-|"a"|\[>5\]|E\+){1,10}"#) {
        let text = only_cell(formatted(120_034.0, &code));
        prop_assert!(text.replace(|letter: char| !letter.is_ascii_digit(), "").contains("120034"), "{}", text);
    }
}
