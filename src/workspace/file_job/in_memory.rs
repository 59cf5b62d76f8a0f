//! Steps applied to rows that a program already holds.

use serde_json::json;

use super::FileJob;
use crate::config::Node;
use crate::connector::Write;
use crate::error::Result;
use crate::run::{self, Sample, SampleOptions};
use crate::table::{Batch, Stream};

/// Applies `steps`, the YAML list that a recipe would hold, to `rows`. Steps such as `link` and `join` can name any
/// of `datasets`. As in a test run, nothing is written, and the report says if a check rejected the rows.
pub fn transform(steps: &str, rows: Batch, datasets: &[(&str, Batch)]) -> Result<Sample> {
    let mut job = FileJob::new("transform")?;
    let folder = job.catalog()?.root;
    for (at, (name, table)) in [("input", rows)].iter().chain(datasets).enumerate() {
        // Parquet, because it keeps the cells' types.
        job.dataset(name, &folder.join(format!("{at}.parquet")), &json!(null))?;
        job.open(name)?.write(Stream::from_table(table.clone()), &Write::default())?.commit()?;
    }
    let mut catalog = job.set("input", json!("input")).catalog()?;
    let recipe = Node::of_one("transform", Node::of_one("steps", Node::parse("steps", steps)?));
    std::sync::Arc::make_mut(&mut catalog.config).merge(&Node::of_one("recipes", recipe))?;
    run::sample(&catalog, "transform", &SampleOptions { rows: Some(usize::MAX), ..SampleOptions::default() })
}
