//! What an index keeps, and what a failed write leaves.

use matchbook::config::WriteMode;
use matchbook::journal::Journal;
use matchbook::search::{Searcher, Template};
use matchbook::table::{Batch, Schema, Value};
use serde_json::json;

use super::{Scratch, cells, table};

#[test]
fn scores_do_not_depend_on_how_the_rows_were_written() {
    let row = |at: usize| vec![format!("{at}").into(), format!("name{} x{}", at % 97, at % 5).into()];
    let rows: Vec<Vec<Value>> = (0..66_000).map(row).collect();
    let (whole, pieces) = (Scratch::new(json!({})), Scratch::new(json!({})));
    whole.write(WriteMode::Create, &["_id", "v"], &rows).unwrap();
    pieces.write(WriteMode::Create, &["_id", "v"], &rows[..65_900]).unwrap();
    pieces.write(WriteMode::Append, &["_id", "v"], &rows[65_890..]).unwrap();
    assert_eq!(pieces.files(), 3);
    let clauses =
        json!([{"match": {"v": {"query": "nmae12", "fuzziness": 2}}}, {"range": {"v.keyword": {"gte": "name3"}}}]);
    let body = json!({"size": 5000, "query": {"bool": {"must": clauses, "should": {"term": {"v": "x1"}}}}});
    let [a, b] = [whole, pieces].map(|scratch| scratch.index.search(&body).unwrap());
    assert!(
        a.scores.len() > 100
            && a.documents.column("_id").unwrap().cells().eq(b.documents.column("_id").unwrap().cells())
    );
    assert_eq!((a.totals, a.scores), (b.totals, b.scores));
}

#[test]
fn rows_come_back_in_order_with_their_types_and_stable_ids() {
    let (day, scratch) = (jiff::civil::date(1948, 3, 9), Scratch::new(json!({})));
    let nested = Value::from(&json!({"town": "Sète", "codes": [1, 2]}));
    let row = vec![
        "007".into(),
        7_i64.into(),
        0.5.into(),
        true.into(),
        day.into(),
        Value::Tuple(["a".into()].into()),
        nested,
    ];
    let names = ["text", "int", "float", "bool", "date", "tuple", "map"];
    scratch.write(WriteMode::Create, &names, &[row.clone(), row.clone()]).unwrap();
    let first = scratch.rows();
    assert_eq!(format!("{:?}", &first[1][1..]), format!("{row:?}"));
    assert_ne!(first[0][0], first[1][0]);
    scratch.write(WriteMode::Append, &names, &[row.clone(), row]).unwrap();
    assert_eq!(scratch.rows(), first);
    for (field, value) in
        [("int", "7"), ("bool", "true"), ("date", "1948-03-09"), ("map.town", "SÈTE"), ("map.codes", "2")]
    {
        assert_eq!(scratch.index.search(&json!({"query": {"match": {field: value}}})).unwrap().totals, [2], "{field}");
    }
}

#[test]
fn an_uncommitted_or_failed_write_leaves_the_index_as_it_was() {
    let scratch = Scratch::of(json!({"type": "short"}), json!({}), json!([1]));
    let (before, prepared) =
        (scratch.rows(), scratch.index.prepare(&Template::literal(&(&json!({})).into()).unwrap()).unwrap());
    drop(scratch.index.write(
        table(&["v"], &cells(json!([[2]]))),
        json!({}),
        WriteMode::Create,
        0,
        &Journal::default(),
    ));
    let error = scratch.write(WriteMode::Create, &["v"], &cells(json!([[3], [70000]]))).unwrap_err();
    assert!(error.message().starts_with("row 2: field `v`"), "{error}");
    assert_eq!((scratch.rows(), scratch.files()), (before, 2));

    std::fs::write(scratch.folder.path().join("left-by-a-crash.part"), "x").unwrap();
    scratch.write(WriteMode::Create, &["v"], &cells(json!([[4], [5]]))).unwrap();
    assert_eq!(scratch.files(), 2);
    assert_eq!(prepared.answer(&Batch::from_rows(&Schema::default(), &[vec![]])).unwrap().totals, [1]);
}

#[test]
fn a_damaged_index_or_one_of_another_format_is_refused() {
    let scratch = Scratch::of(json!({"type": "text"}), json!({}), json!(["Ana"]));
    let mut files = std::fs::read_dir(scratch.folder.path()).unwrap().map(|entry| entry.unwrap().path());
    let part = files.find(|path| path.extension().unwrap() == "part").unwrap();
    std::fs::write(&part, &std::fs::read(&part).unwrap()[..300]).unwrap();
    scratch.refuses(json!({"match_all": {}}), "is damaged");
    std::fs::write(scratch.folder.path().join("index.json"), r#"{"format": 1}"#).unwrap();
    scratch.refuses(json!({"match_all": {}}), "has format 1");
    std::fs::write(scratch.folder.path().join("index.json"), r#"{"format": 3}"#).unwrap();
    scratch.refuses(json!({"match_all": {}}), "has format 3");
    assert!(scratch.write(WriteMode::Create, &["v"], &[]).is_err() && scratch.index.delete().is_err());
    assert_eq!(scratch.files(), 2);
}
