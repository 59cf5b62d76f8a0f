//! Points a match at newer files, and finds the columns that they have renamed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use utoipa::ToSchema;

use super::Member;
use crate::config::{Config, Entry, Node};
use crate::connector::{Catalog, Dataset, Read};
use crate::error::{Error, Result};
use crate::journal::Journal;
use crate::run::{self, MatchStep};
use crate::state::accounts::Role;
use crate::step::link::kept::Version;
use crate::workspace::editing::editor::as_mistake;
use crate::workspace::editing::yaml::Files;
use crate::workspace::editing::yaml_text::{escaped, set_option};
use crate::workspace::paging::rows::RowSource;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewerFile {
    /// One of the match's sources.
    pub dataset: String,
    /// An upload, and how it is read. Its `rename` says which column is which.
    pub file: RowSource,
}

#[derive(Serialize, ToSchema)]
pub struct NewerFilesOutcome {
    /// Null while columns are missing, in which case nothing has changed.
    pub run: Option<String>,
    pub missing: Vec<MissingColumn>,
}

/// A column that the match uses, and that a newer file lacks.
#[derive(Serialize, ToSchema)]
pub struct MissingColumn {
    pub dataset: String,
    pub column: String,
    /// The columns that are new in that file. One that stands in the same place comes first.
    pub choices: Vec<String>,
}

/// The options that say which file a dataset is and how it is read, each with the value that it has if it is not set.
fn reading_options() -> [(&'static str, Json); 7] {
    [
        ("table", Json::Null),
        ("encoding", Json::Null),
        ("sep", Json::Null),
        ("sheet", Json::Null),
        ("header", json!("infer")),
        ("rename_duplicates", json!(false)),
        ("rename", json!({})),
    ]
}

pub(super) fn is_a_reading_option(key: &str) -> bool {
    reading_options().iter().any(|(option, _)| *option == key) || ["delimiter", "sheet_name"].contains(&key)
}

fn columns_of(dataset: &Dataset) -> Result<Vec<String>> {
    let schema = dataset.schema(&Read { journal: Journal::quiet(), ..Read::default() })?;
    Ok(schema.unwrap_or_default().names().map(ToString::to_string).collect())
}

/// Whether any text of the recipes is that column's name, or has it as a word.
fn mentions(recipes: &Json, column: &str) -> bool {
    let is_apart = |letter: Option<char>| letter.is_none_or(|letter| !letter.is_alphanumeric());
    match recipes {
        Json::String(text) => text.match_indices(column).any(|(at, _)| {
            is_apart(text[..at].chars().next_back()) && is_apart(text[at + column.len()..].chars().next())
        }),
        Json::Array(items) => items.iter().any(|item| mentions(item, column)),
        Json::Object(entries) => entries.values().any(|value| mentions(value, column)),
        _ => false,
    }
}

fn point_at(files: &mut Files, path: &str, dataset: &str, file: &RowSource) -> Result<()> {
    let wanted = escaped(file.declaration());
    for (option, unset) in reading_options() {
        let text = Node::parse(path, files.get(path).map_or("", String::as_str))?;
        let declared = text.get("datasets").and_then(|datasets| datasets.entry(dataset));
        let Entry { key_span, value } = declared.ok_or_else(|| Error::unknown("dataset", dataset, [""; 0]))?;
        let wanted = wanted.get(option).unwrap_or(&unset);
        if value.get(option).map_or(unset.clone(), Node::as_written) != *wanted {
            set_option(files, key_span, value, option, wanted)?;
        }
    }
    Ok(())
}

/// `rank` is the source's place among the match's.
fn missing_columns(
    step: &MatchStep,
    version: Option<&Version>,
    rank: usize,
    old: &Dataset,
    new: &Dataset,
) -> Result<Vec<(String, Vec<String>)>> {
    let recorded = version.and_then(|version| version.sources.get(rank)).map(|source| source.columns.clone());
    let before = recorded.unwrap_or_else(|| columns_of(old).unwrap_or_default());
    let now = columns_of(new)?;
    let has = |columns: &[String], name: &String| columns.iter().any(|it| it.trim().eq_ignore_ascii_case(name.trim()));
    let own = step.catalog.config.definitions("recipes").filter(|recipe| recipe.file() == step.span().file.name);
    let mut used: Vec<Json> = own.map(|recipe| recipe.entry.value.as_written()).collect();
    used.extend(
        version
            .map(|version| json!(version.fields.iter().map(|it| it.sources().collect::<Vec<_>>()).collect::<Vec<_>>())),
    );
    let used = Json::from(used);
    let missing = before.iter().enumerate().filter(|(_, column)| !has(&now, column) && mentions(&used, column));
    let with_choices = |(place, column): (usize, &String)| {
        let mut choices: Vec<(usize, &String)> = now.iter().enumerate().filter(|(_, it)| !has(&before, it)).collect();
        choices.sort_by_key(|(at, _)| at.abs_diff(place));
        (column.clone(), choices.into_iter().map(|(_, name)| name.clone()).collect())
    };
    Ok(missing.map(with_choices).collect())
}

impl Member {
    /// The declaration of a source, if it is the project's own and the account may edit it.
    pub(super) fn replaceable<'a>(&self, step: &'a MatchStep, dataset: &Dataset) -> Option<&'a Entry> {
        let project = step.catalog.project();
        let declared = step.catalog.config.find("dataset", &dataset.name.as_str().into()).ok()?;
        let is_own = declared.project == project && dataset.key == step.catalog.key("datasets", declared.name);
        (is_own && self.has(project, Role::Editor) && !declared.entry.value.reads_environment())
            .then_some(declared.entry)
    }

    /// Runs the match on them, unless they lack a column that it uses. If it cannot run, it stays as it was.
    pub fn use_newer_files(&self, recipe: &str, newer: &[NewerFile]) -> Result<NewerFilesOutcome> {
        let mut missing = Vec::new();
        self.edit(&mut |files| {
            let step = self.match_step(recipe, Role::Editor)?;
            let sources = step.sources()?;
            let version = step.folder.latest()?;
            let mut edited = files.clone();
            for NewerFile { dataset: name, file } in newer {
                let found = self.find("dataset", name, Role::Editor)?;
                let key = found.catalog.key("datasets", &found.name);
                let rank =
                    sources.iter().position(|source| source.key == key && self.replaceable(&step, source).is_some());
                let rank = rank.ok_or_else(|| Error::new(format!("`{name}` is not a file of this match")))?;
                let upload = RowSource { dataset: None, ..file.clone() };
                let lacking = missing_columns(&step, version.as_ref(), rank, &sources[rank], &self.source(&upload)?)?;
                missing.extend(lacking.into_iter().map(|(column, choices)| MissingColumn {
                    dataset: name.clone(),
                    column,
                    choices,
                }));
                self.editable(files, &found.file)?;
                point_at(&mut edited, &found.file, &found.name, file)?;
            }
            let config = Arc::new(self.vetted(&self.workspace.catalog()?, &edited)?);
            let plan = run::plan(&self.narrowed_to(config, &step.catalog), &step.recipe);
            let names_its_fields = step.options().get("on").is_some() || step.options().get("model").is_some();
            match plan {
                // A column of that name may be used on the other side only.
                Ok(_) if step.options().get("on").is_some() => missing.clear(),
                Err(error) if missing.is_empty() => return Err(as_mistake(error)),
                // With no new column to choose from, inference does without it.
                _ => missing.retain(|column| names_its_fields || plan.is_err() || !column.choices.is_empty()),
            }
            if missing.is_empty() {
                *files = edited;
            }
            Ok(())
        })?;
        let run = missing.is_empty().then(|| self.start_run(recipe, None)).transpose()?;
        Ok(NewerFilesOutcome { run, missing })
    }

    /// `catalog` with other declarations.
    pub(super) fn narrowed_to(&self, config: Arc<Config>, catalog: &Catalog) -> Catalog {
        self.without_others_mistakes(Catalog { config, ..catalog.clone() }).within(catalog.project())
    }
}
