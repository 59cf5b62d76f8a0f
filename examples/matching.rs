use matchbook::table::{Batch, Schema, Value};
use matchbook::{LinkOptions, MatchOptions};

fn people(rows: &[[&str; 3]]) -> Batch {
    let rows: Vec<Vec<Value>> = rows.iter().map(|row| row.map(Value::from).into()).collect();
    Batch::from_rows(&Schema::new(["id", "name", "born"]), &rows)
}

/// Links rows that are in memory, and asks why two of them matched.
fn main() -> matchbook::Result<()> {
    let clients = people(&[["c1", "Ana Roy", "02/03/1950"], ["c2", "Tom Rey", "19/04/1971"]]);
    let deaths = people(&[["d1", "FAY Luc", "1962-11-20"], ["d2", "ROY Ana", "1950-03-02"]]);
    let shared = MatchOptions { id: Some("id".into()), ..MatchOptions::default() };
    let result = matchbook::link(&clients, &deaths, &LinkOptions { shared, ..LinkOptions::default() })?;
    println!("{}", result.explain("c1", "d2")?.page());

    assert_eq!(result.rows().column("hit_id")?.text(0), "d2");
    Ok(())
}
