//! The statements that count rows, and what all statements share.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::expression::{Condition, Tolerance};
use super::measure::{Measures, Readings, rank_of};
use super::{CRITICAL, contain, statistic};
use crate::config::{Node, OneOrMany, Spanned};
use crate::error::{Error, Result};
use crate::quality::options::{keys_of, keys_schema, read_among, read_part, refuse};
use crate::table::Name;

/// Gives a statement's `detail`, and whether it passes.
pub type Judge = Box<dyn Fn(&Readings) -> (Json, bool) + Send>;

pub struct Statement {
    /// Its alias, or else its type.
    pub label: String,
    pub severity: i64,
    pub judge: Judge,
}

pub struct Planning<'a> {
    pub node: &'a Node,
    pub scope: &'a [Name],
    pub measures: &'a mut Measures,
}

#[derive(Deserialize)]
struct Common {
    #[serde(rename = "type")]
    kind: Spanned<String>,
    severity: Option<i64>,
    alias: Option<String>,
}

impl Planning<'_> {
    pub fn options<T: DeserializeOwned>(&self, others: &[&str]) -> Result<T> {
        // A saved result is a document too, with a `report` in each statement.
        read_among(self.node, &[keys_of::<Common>(), &["description", "report"], others])
    }
}

/// Undefined for a table with no row.
pub fn percent(part: u64, total: u64) -> Option<f64> {
    (total > 0).then(|| 100.0 * part as f64 / total as f64)
}

/// Bounds on a share of the rows.
#[derive(Clone, Copy, Deserialize)]
struct Share {
    #[serde(rename = "at_least_%")]
    least: Option<f64>,
    #[serde(rename = "at_most_%")]
    most: Option<f64>,
}

impl Share {
    fn read(node: &Node) -> Result<Share> {
        let share: Share = read_part(node)?;
        for (key, bound) in [("at_least_%", share.least), ("at_most_%", share.most)] {
            if bound.is_some_and(|bound| !(0.0..=100.0).contains(&bound)) {
                return Err(refuse(node, key, "must be from 0 to 100"));
            }
        }
        match share.least.unwrap_or(100.0) > share.most.unwrap_or(100.0) {
            true => Err(refuse(node, "at_most_%", "is below `at_least_%`, which is 100 unless you set it")),
            false => Ok(share),
        }
    }

    fn holds(self, part: u64, total: u64) -> bool {
        percent(part, total)
            .is_some_and(|share| (self.least.unwrap_or(100.0)..=self.most.unwrap_or(100.0)).contains(&share))
    }
}

/// `yes` and `no` rows, each as a count and as a percentage.
fn split(mut detail: Json, [yes, no]: [&str; 2], count: u64, total: u64) -> Json {
    for (name, count) in [(yes, count), (no, total - count)] {
        detail[format!("{name}_rows")] = count.into();
        detail[format!("{name}_rows_%")] = percent(count, total).into();
    }
    detail
}

type Plan = fn(Planning) -> Result<Judge>;

const TYPES: [(&str, Plan); 7] = [
    ("not_null", not_null),
    ("unique", unique),
    ("row_count", row_count),
    ("statistic_in_interval", statistic::plan),
    ("column_expression", column_expression),
    ("contain", contain::plan),
    ("custom", custom),
];

/// The keys of a statement, for editors to suggest.
pub fn schema() -> Json {
    let mut schema = keys_schema(&[
        ("Described in `docs/validate.md`.", keys_of::<Common>()),
        ("For a statement on a share of the rows.", keys_of::<Share>()),
        ("For `not_null`.", keys_of::<NotNullOptions>()),
        ("For `row_count`.", keys_of::<RowCountOptions>()),
        ("For `statistic_in_interval`.", keys_of::<statistic::Options>()),
        ("For `column_expression`.", keys_of::<ExpressionOptions>()),
        ("For `contain`.", keys_of::<contain::Options>()),
        ("For `custom`.", keys_of::<CustomOptions>()),
    ]);
    schema["properties"]["type"]["enum"] = json!(TYPES.map(|(name, _)| name));
    schema
}

impl Statement {
    pub fn plan(planning: Planning) -> Result<Statement> {
        let Common { kind, severity, alias } = read_part(planning.node)?;
        let unknown = || Error::unknown("statement type", &kind, TYPES.map(|(name, _)| name)).at(&kind.span);
        let (_, plan) = TYPES.into_iter().find(|(name, _)| *name == kind.as_str()).ok_or_else(unknown)?;
        Ok(Statement {
            judge: plan(planning)?,
            label: alias.unwrap_or(kind.value),
            severity: severity.unwrap_or(CRITICAL),
        })
    }
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Logic {
    Any,
    All,
}

#[derive(Deserialize)]
struct NotNullOptions {
    multicolumn_logic: Option<Logic>,
}

fn not_null(planning: Planning) -> Result<Judge> {
    let (options, share): (NotNullOptions, _) = (planning.options(keys_of::<Share>())?, Share::read(planning.node)?);
    let at = rank_of(
        &mut planning.measures.filled,
        (planning.scope.to_vec(), options.multicolumn_logic == Some(Logic::All)),
    );
    Ok(Box::new(move |readings| {
        let (filled, rows) = (readings.filled[at], readings.rows);
        (split(json!({}), ["null", "not_null"], rows - filled, rows), share.holds(filled, rows))
    }))
}

fn unique(planning: Planning) -> Result<Judge> {
    planning.options::<Share>(&[])?;
    let (share, at) = (Share::read(planning.node)?, rank_of(&mut planning.measures.keys, planning.scope.to_vec()));
    Ok(Box::new(move |readings| {
        let (single, rows) = (readings.keys[at].single, readings.rows);
        (json!({"unique_rows": single, "unique_rows_%": percent(single, rows)}), share.holds(single, rows))
    }))
}

#[derive(Deserialize)]
struct RowCountOptions {
    min: Option<f64>,
    max: Option<f64>,
    #[serde(default)]
    distinct: bool,
}

fn row_count(planning: Planning) -> Result<Judge> {
    let options: RowCountOptions = planning.options(&[])?;
    let bounds = options.min.unwrap_or(0.0)..=options.max.unwrap_or(f64::INFINITY);
    if bounds.is_empty() {
        return Err(refuse(planning.node, "min", "is above `max`"));
    }
    let at = rank_of(&mut planning.measures.keys, planning.scope.to_vec());
    Ok(Box::new(move |readings| {
        let (rows, distinct) = (readings.rows, readings.keys[at].distinct);
        let counted = if options.distinct { distinct } else { rows };
        (json!({"rows": rows, "distinct_rows": distinct}), bounds.contains(&(counted as f64)))
    }))
}

#[derive(Deserialize)]
struct ExpressionOptions {
    expressions: OneOrMany<Spanned<String>>,
    atol: Option<f64>,
    rtol: Option<f64>,
}

fn column_expression(planning: Planning) -> Result<Judge> {
    let (options, share): (ExpressionOptions, _) = (planning.options(keys_of::<Share>())?, Share::read(planning.node)?);
    let tolerance = Tolerance { absolute: options.atol.unwrap_or(1e-8), relative: options.rtol.unwrap_or(1e-5) };
    let (sources, measures) = (options.expressions.0, planning.measures);
    let conditions =
        sources.iter().map(|source| Condition::translate(source, planning.scope, &measures.columns, tolerance));
    let first = measures.conditions.len();
    measures.conditions.extend(Error::all(conditions)?);
    Ok(Box::new(move |readings| {
        let valid = || sources.iter().zip(&readings.conditions[first..]);
        let entry = |(source, valid): (&Spanned<String>, &u64)| {
            split(json!({"expression": source.value}), ["valid", "invalid"], *valid, readings.rows)
        };
        let entries: Vec<Json> = valid().map(entry).collect();
        (json!({"column_expressions": entries}), valid().all(|(_, valid)| share.holds(*valid, readings.rows)))
    }))
}

#[derive(Deserialize)]
struct CustomOptions {
    expression: Spanned<String>,
}

fn custom(planning: Planning) -> Result<Judge> {
    if planning.node.get("location").is_some() {
        let hint = "write an `expression` that is true for a valid row, as in `eval`";
        return Err(refuse(planning.node, "location", "names Python code, which matchbook does not run").hint(hint));
    }
    let (options, share): (CustomOptions, _) = (planning.options(keys_of::<Share>())?, Share::read(planning.node)?);
    let at = planning.measures.conditions.len();
    planning.measures.conditions.push(Condition::python(&options.expression, planning.scope)?);
    Ok(Box::new(move |readings| {
        let (valid, rows) = (readings.conditions[at], readings.rows);
        (split(json!({}), ["valid", "invalid"], valid, rows), share.holds(valid, rows))
    }))
}
