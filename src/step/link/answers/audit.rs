//! An audit as a table: the sample that is drawn, and the answers that come back.

use std::collections::HashSet;

use super::labels::{Labels, texts};
use super::questions::sheet;
use crate::error::{Error, Result};
use crate::link::audit::{self, Audited, Measured, Stratum};
use crate::link::candidates::Pair;
use crate::link::job::Scored;
use crate::link::resolve::{Resolution, Settings};
use crate::link::written;
use crate::step::link::names::RowNames;
use crate::table::{Batch, Value};

const STRATUM: &str = "audit_stratum";
/// How many pairs there were in the stratum.
const POPULATION: &str = "audit_population";

pub fn is_one(labels: &Labels) -> bool {
    labels.lines.schema().find(STRATUM).is_some()
}

pub fn draw(
    scored: &Scored,
    resolution: &Resolution,
    names: &[RowNames; 2],
    settings: &Settings,
    size: usize,
    seed: u64,
) -> Batch {
    let drawn = audit::draw(scored, resolution, settings, size, seed);
    let pairs: Vec<Pair> = drawn.iter().map(|it| it.rows).collect();
    let mut sheet = sheet(&pairs, names, &scored.model().plain_fields());
    sheet.set(STRATUM, drawn.iter().map(|it| Value::from(written(it.stratum))).collect());
    sheet.set(POPULATION, drawn.iter().map(|it| Value::from(it.population)).collect());
    sheet
}

/// Of a result that these answers had no part in. Pairs that other answers settled are left out, since they trained it.
pub fn measure(answers: &Labels, scored: &Scored, resolution: &Resolution) -> Result<Option<Measured>> {
    let column =
        |name| texts(&answers.lines, name).ok_or_else(|| Error::new(format!("an audit needs its column `{name}`")));
    if answers.found.is_empty() {
        return Ok(None);
    }
    let [strata, populations] = [column(STRATUM)?, column(POPULATION)?];
    let mut audited = Vec::new();
    let mut seen = HashSet::new();
    for label in &answers.found {
        let rows = (label.rows[0][0], label.rows[1][0]);
        let stratum = serde_json::from_value::<Stratum>(strata[label.line].as_str().into()).ok();
        let Some((stratum, population)) = stratum.zip(populations[label.line].parse::<f64>().ok()) else {
            let problem = format!("`{STRATUM}` or `{POPULATION}` is not as the audit wrote it");
            return Err(Error::new(problem).context(answers.lines.place(label.line)));
        };
        let is_independent = !scored.constraints.decided.contains_key(&scored.records_of(rows)) && seen.insert(rows);
        let same = label.same.filter(|_| is_independent);
        audited.extend(same.map(|same| Audited { stratum, population, same, is_accepted: resolution.accepts(rows) }));
    }
    Ok((!audited.is_empty()).then(|| audit::measure(&audited)))
}
