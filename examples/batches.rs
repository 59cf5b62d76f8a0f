//! Scrubs, then de-duplicates, rows that are already in memory.

use matchbook::table::{Batch, Schema, Value};

fn main() -> matchbook::Result<()> {
    let rows = [["Ana Roy", "1950-03-02"], ["ROY Ana", "1950-03-02"], ["Luc Fay", "1971-06-30"], ["?", "1980-01-01"]];
    let people = Batch::from_rows(&Schema::new(["name", "born"]), &rows.map(|row| row.map(Value::from).into()));
    let steps = "
        - scrub: {rules: [{rule_type: String, field: name, params: {minimum_length: 2}}]}
        - dedupe:";
    let result = matchbook::transform(steps, people, &[])?;
    for row in 0..result.rows.len() {
        println!("{}", serde_json::Value::from(result.rows.record(row)));
    }
    println!("{}", result.report.summary());
    Ok(())
}
