//! `link` and `dedupe`, with their options as types. docs/steps.md describes each option.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use super::call::{Call, Environment, Input};
use super::matched::{Matched, Request};
use crate::error::{Context, Error, Result};
use crate::journal::lock;
use crate::link::resolve::Matches;
use crate::link::{Model, Role, Subject};
use crate::state::Home;
use crate::step::link::kept::MatchSlot;
use crate::step::link::models;
use crate::step::link::part::Part;

/// What the step calls the model that it is given.
pub(super) const MODEL: &str = "given";

/// A column's name, or what is known of a field. A name converts into one, and so does a left name with a right one.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Columns {
    /// The same name in each table.
    Name(String),
    /// Anything more.
    Field(FieldColumns),
}

/// The columns of a field in each table, and how they are compared.
#[derive(Clone, Debug, Default, Serialize)]
pub struct FieldColumns {
    /// One column, or several to be joined.
    pub left: Vec<String>,
    /// The same in the other table, or in the second source.
    pub right: Option<Vec<String>>,
    /// The same in the third source and each later one.
    pub others: Vec<Vec<String>>,
    /// What the columns hold.
    pub role: Option<Role>,
    /// The name of a comparator, which replaces the role's own.
    pub compare: Option<String>,
    /// Each column is a value of its own, and any of them may agree.
    pub any: bool,
    /// For an age that comes with no date, the year in which it was noted.
    pub noted_in: Option<u32>,
    /// What reports call it.
    pub label: Option<String>,
}

impl From<&str> for Columns {
    fn from(name: &str) -> Columns {
        Columns::Name(name.to_owned())
    }
}

impl From<(&str, &str)> for Columns {
    fn from((left, right): (&str, &str)) -> Columns {
        Columns::Field(FieldColumns { left: vec![left.into()], right: Some(vec![right.into()]), ..Default::default() })
    }
}

/// The options that [`link`] and [`dedupe`] share. None is needed.
#[derive(Clone, Default, Serialize)]
pub struct MatchOptions {
    /// The column that names the rows. It is never evidence.
    pub id: Option<Columns>,
    /// The fields to compare. By default, all that can serve.
    pub on: Vec<Columns>,
    /// What kind of thing a row is.
    pub subject: Option<Subject>,
    /// Rows that agree on all the columns of one list match.
    pub exact: Vec<Vec<Columns>>,
    /// Rows that agree on all the columns of one list are compared, besides the usual candidates.
    pub block: Vec<Vec<Columns>>,
    /// Conditions that rule a pair out.
    pub veto: Vec<String>,
    /// Conditions of which one must hold for a match to be sure.
    pub sure_if: Vec<String>,
    /// The probability from which a match is accepted.
    pub threshold: Option<f64>,
    /// The probability from which a match is sure.
    pub sure: Option<f64>,
    /// The probability from which a rejected candidate leaves a doubt.
    pub doubtful: Option<f64>,
    /// A file or a dataset that gets the doubtful pairs.
    #[serde(skip)]
    pub review: Option<Input>,
    /// How many sure pairs join them.
    pub review_sample: Option<usize>,
    /// A file or a dataset that gets the next questions. The answers that it holds are kept, and used.
    #[serde(skip)]
    pub questions: Option<Input>,
    /// Answers, with the columns `id`, `hit_id` and `review_verdict`.
    #[serde(skip)]
    pub labels: Option<Input>,
    /// A random sample of pairs. It is drawn if it holds no answers, and otherwise measures the result.
    #[serde(skip)]
    pub audit: Option<Input>,
    /// How many pairs an audit draws.
    pub audit_size: Option<usize>,
    /// Another number draws another sample.
    pub audit_seed: Option<u64>,
    /// A file or a dataset that gets the matches that are new, changed or gone since the last call that wrote it. The
    /// rows are kept in the call's workspace until then.
    #[serde(skip)]
    pub what_changed: Option<Input>,
    /// It is used instead of training.
    #[serde(skip)]
    pub model: Option<Model>,
    /// The file in which to save what was learned.
    #[serde(skip)]
    pub save_model: Option<PathBuf>,
    /// Goes before the name of each column that is added.
    pub prefix: Option<String>,
    /// Options as a recipe writes them, which replace the fields of the same names.
    #[serde(skip)]
    pub written: Map<String, Json>,
    /// For `matchbook.spark`: the tables are a part of larger ones.
    #[doc(hidden)]
    #[serde(skip)]
    pub part: Option<Arc<Part>>,
    /// Where it runs.
    #[serde(skip)]
    pub environment: Environment,
}

/// Where [`link`] finds the rows that are worth comparing.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Candidates {
    /// It loads the right table.
    #[default]
    Memory,
    /// It asks the index of the right table, which is a dataset. It needs a model.
    Index,
}

/// The options of [`link`].
#[derive(Clone, Default, Serialize)]
pub struct LinkOptions {
    /// How many hits a row may have.
    pub matches: Matches,
    /// Where they are looked for.
    pub candidates: Candidates,
    /// All the others.
    #[serde(flatten)]
    pub shared: MatchOptions,
}

/// The options of [`dedupe`].
#[derive(Clone, Default, Serialize)]
pub struct DedupeOptions {
    /// The sources that are free of duplicates.
    pub distinct: Vec<String>,
    /// A name under which the workspace keeps the clusters, so that their ids last.
    pub entities: Option<String>,
    /// A file or a dataset that gets their merges and splits. By default, the result's output `changes` does.
    #[serde(skip)]
    pub changes: Option<Input>,
    /// Matches only the new and changed rows against those entities.
    pub incremental: bool,
    /// All the others.
    #[serde(flatten)]
    pub shared: MatchOptions,
}

/// Finds each row of `left` in `right`, with no rules and no labels.
///
#[doc = concat!("```\n", include_str!("../../examples/matching.rs"), "```")]
pub fn link(left: impl Into<Input>, right: impl Into<Input>, options: &LinkOptions) -> Result<Matched> {
    let mut arguments = arguments(options, &options.shared)?;
    arguments["dataset"] = json!("right");
    let others = vec![("right".to_owned(), right.into())];
    run(Request { step: "link", input: left.into(), others, arguments, shared: options.shared.clone() }, None)
}

/// Finds the rows that are the same person or thing, with no rules and no labels.
pub fn dedupe(rows: impl Into<Input>, options: &DedupeOptions) -> Result<Matched> {
    dedupe_sources(&[("input", rows.into())], options)
}

/// The same for several named tables, each with its own columns.
pub fn dedupe_sources(sources: &[(&str, Input)], options: &DedupeOptions) -> Result<Matched> {
    let [(_, input), others @ ..] = sources else { return Err(Error::new("`dedupe` needs a table")) };
    let others: Vec<(String, Input)> =
        (2..).zip(others).map(|(number, (_, table))| (format!("source_{number}"), table.clone())).collect();
    let mut arguments = arguments(options, &options.shared)?;
    if !others.is_empty() {
        arguments["datasets"] = others.iter().map(|(name, _)| name.as_str()).collect();
        arguments["source_names"] = sources.iter().map(|(name, _)| *name).collect();
    }
    if !arguments["entities"].is_null() && options.shared.environment.workspace.is_none() {
        return Err(Error::new("`entities` needs a `workspace` to keep them"));
    }
    run(
        Request { step: "dedupe", input: input.clone(), others, arguments, shared: options.shared.clone() },
        options.changes.as_ref(),
    )
}

/// Those that were given, but for the tables and the models.
fn arguments(options: &impl Serialize, shared: &MatchOptions) -> Result<Json> {
    let typed = serde_json::to_value(options).context("the options")?;
    let all = typed.as_object().into_iter().flatten().chain(&shared.written);
    let given = all.filter(|(_, value)| !value.is_null() && **value != json!([]));
    Ok(given.map(|(key, value)| (key, value.clone())).collect())
}

fn run(request: Request, changes: Option<&Input>) -> Result<Matched> {
    let shared = &request.shared;
    let mut arguments = request.arguments.clone();
    let mut call = Call::new(request.step, &shared.environment)?;
    call.input(&request.input)?.captures_rows();
    for (name, table) in &request.others {
        call.reads(name, table)?;
    }
    for (name, table) in [("labels", &shared.labels), ("questions", &shared.questions), ("audit", &shared.audit)] {
        if let Some(table) = table {
            if name == "labels" {
                call.reads(name, table)?
            } else {
                call.updates(name, table)?
            };
            arguments[name] = json!(name);
        }
    }
    for (name, target) in [("review", shared.review.as_ref()), ("changes", changes)] {
        if let Some(target) = target {
            call.writes(name, target)?;
            arguments[name] = json!(name);
        }
    }
    if let Some(target) = &shared.what_changed {
        call.writes("what_changed", target)?.keeps_match_for("what_changed")?;
        arguments["what_changed"] = json!("what_changed");
    }
    if arguments.get("entities").is_some() && changes.is_none() {
        call.captures("changes");
        arguments["changes"] = json!("changes");
    }
    let _models_folder = shared.model.as_ref().map(|model| lend_model(model, &mut call)).transpose()?;
    arguments["model"] = json!(shared.model.as_ref().map(|_| MODEL));

    let last_match = MatchSlot::default();
    call.last_match = Some(last_match.clone());
    call.part = shared.part.clone();
    let finished = call.run_step(request.step, arguments)?.passed()?;
    let kept = lock(&last_match).take();
    let matched = Matched { finished, kept, request };
    if let Some(path) = &matched.request.shared.save_model {
        matched.save_model(path)?;
    }
    Ok(matched)
}

/// A step takes its model from a folder, which lasts as long as what this gives.
fn lend_model(model: &Model, call: &mut Call) -> Result<Home> {
    let home = Home::temporary()?;
    std::fs::write(home.workspace().join(models::file_name(MODEL)), model.to_json()?).context("the model")?;
    call.job.connector(models::CONNECTOR, json!({"type": "filesystem", "directory": home.workspace()}));
    Ok(home)
}
