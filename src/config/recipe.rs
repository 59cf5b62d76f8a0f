//! A recipe as it is written. Each step reads its own arguments later, when it is planned.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::{Node, OneOrMany, Pairs, Schedule, Spanned, from_node};
use crate::error::{Diagnostic, Error, Result};

/// matchID's tuning keys. matchbook sizes its own batches and uses every core.
const TUNING: &[&str] =
    &["threads", "write_queue_length", "supervisor_interval", "chunk", "chunked", "thread_count", "max_tries"];

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Recipe {
    /// The dataset to read. A recipe that is only called as a step needs none.
    #[serde(default, deserialize_with = "dataset_or_options")]
    pub input: Option<Input>,
    /// The dataset to write.
    #[serde(default, deserialize_with = "dataset_or_options")]
    pub output: Option<Output>,
    /// What to do to the rows, in order.
    #[serde(default)]
    pub steps: OneOrMany<StepCall>,
    /// Instead of `steps`: named lists of steps, each of which ends in a checkpoint.
    #[serde(default)]
    pub phases: Pairs<OneOrMany<StepCall>>,
    /// Recipes to run in full first.
    #[serde(default, alias = "run")]
    pub before: OneOrMany<Spanned<String>>,
    /// Recipes to run in full afterwards.
    #[serde(default)]
    pub after: OneOrMany<Spanned<String>>,
    /// When the server runs it by itself: a cron pattern, or a map.
    #[serde(default, deserialize_with = "Schedule::deserialize_checked")]
    pub schedule: Option<Schedule>,
    /// What becomes of a row on which a step fails.
    pub on_error: Option<OnError>,
    /// Rows read by a test run.
    pub test_chunk_size: Option<usize>,
    /// Fields added to every JSON log line of this recipe.
    #[serde(default)]
    pub log_fields: serde_json::Map<String, serde_json::Value>,
    /// The other projects whose recipes may call it as a step, or `*` for all.
    #[serde(default)]
    pub lend: OneOrMany<String>,
    /// What the recipe is for.
    pub description: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Input {
    pub dataset: Spanned<String>,
    /// Columns of a file, a search body for an index, or a query for a database.
    pub select: Option<Node>,
    /// Steps applied on reading.
    #[serde(default)]
    pub filter: OneOrMany<StepCall>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Output {
    pub dataset: Spanned<String>,
    #[serde(default)]
    pub mode: WriteMode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WriteMode {
    /// Replace what the dataset held.
    #[default]
    Create,
    /// Add the rows to it.
    Append,
    /// Overwrite the given columns of the rows with the same `_id`, and add the others. Files append.
    Update,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnError {
    /// Stop the run and write nothing.
    #[default]
    Fail,
    /// Report the row and leave it out.
    DropRow,
    /// Report the row and leave the cell empty.
    Blank,
}

/// One item of `steps`: the name of a step or a recipe, and its arguments.
#[derive(Clone, Debug, JsonSchema)]
pub struct StepCall {
    pub name: Spanned<String>,
    pub arguments: Node,
}

impl Recipe {
    pub fn read(node: &Node, warnings: &mut Vec<Diagnostic>) -> Result<Recipe> {
        for options in [Some(node), node.get("input"), node.get("output")].into_iter().flatten() {
            for (key, entry) in options.entries().filter(|(key, _)| TUNING.contains(&key.as_str())) {
                let message =
                    format!("`{key}` has no effect here: matchbook sizes its own batches and uses every core");
                warnings.push(Diagnostic::warning(message, &entry.key_span));
            }
        }
        node.read_beside(TUNING)
    }
}

fn dataset_or_options<'de, D: Deserializer<'de>, T: serde::de::DeserializeOwned>(
    input: D,
) -> Result<Option<T>, D::Error> {
    from_node(input, |node| match node {
        _ if node.is_null() => Ok(None),
        _ if node.is_map() => node.read_beside(TUNING).map(Some),
        name => Node::of_one("dataset", name).read().map(Some),
    })
}

impl<'de> Deserialize<'de> for StepCall {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<StepCall, D::Error> {
        from_node(input, |node| match node.entries().collect::<Vec<_>>()[..] {
            [] => Ok(StepCall { name: node.read()?, arguments: Node { span: node.span.clone(), ..Node::default() } }),
            [(name, entry)] => {
                let name = Spanned { value: name.clone(), span: entry.key_span.clone() };
                Ok(StepCall { name, arguments: entry.value.clone() })
            }
            [(name, _), (key, entry), ..] => {
                Err(Error::new(format!("`{key}` is at the same level as the step `{name}`"))
                    .at(&entry.key_span)
                    .hint(format!("indent it under `{name}`, or start a new step with `- `")))
            }
        })
    }
}
