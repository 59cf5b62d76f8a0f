//! All that an account sees of the workspace, at a glance.

use std::collections::HashMap;

use serde::Serialize;
use utoipa::ToSchema;

use super::Member;
use super::access::project_of_file;
use super::projects::name_of;
use super::references::datasets_named;
use super::runs::Run;
use super::uploads::Upload;
use crate::config::{Config, Entry, Node};
use crate::connector::{Catalog, Dataset, Read};
use crate::error::Result;
use crate::state::accounts::{EVERY_PROJECT, Role};

/// The built-ins are left out.
#[derive(Serialize, ToSchema)]
pub struct Overview {
    pub projects: Vec<Project>,
    pub uploads: Vec<Upload>,
    pub datasets: Vec<DatasetSummary>,
    pub recipes: Vec<RecipeSummary>,
}

#[derive(Serialize, ToSchema)]
pub struct Project {
    pub name: String,
    /// The caller's.
    pub role: Role,
    pub files: Vec<String>,
    /// What the `table` of the caller's files starts with.
    pub upload_folder: String,
    /// What the `table` of the caller's indexes and SQL tables starts with.
    pub table_prefix: String,
}

#[derive(Serialize, ToSchema)]
pub struct DatasetSummary {
    pub name: String,
    pub project: String,
    pub file: String,
    pub connector: String,
    pub table: String,
    pub reviewable: bool,
    /// Null where it would take a call to another server to know.
    pub written: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct RecipeSummary {
    pub name: String,
    pub project: String,
    pub file: String,
    pub description: Option<String>,
    /// Datasets, with those of the recipes that it calls as steps.
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    /// False for a recipe that is only a step of others.
    pub runnable: bool,
    pub last_run: Option<Run>,
}

impl Member {
    pub fn projects(&self) -> Result<Vec<Project>> {
        let files = self.workspace.read_yaml()?;
        let describe = |name: String| {
            let own = files.keys().filter(|path| project_of_file(path) == name);
            let (files, (upload_folder, table_prefix)) =
                (own.map(|path| name_of(path).to_owned()).collect(), self.table_prefixes(&name));
            Some(Project { role: self.account.role(&name)?, name, files, upload_folder, table_prefix })
        };
        Ok(self.workspace.projects().into_iter().filter_map(describe).collect())
    }

    pub fn overview(&self) -> Result<Overview> {
        let catalog = self.catalog()?;
        let mut last_runs = HashMap::new();
        self.runs()?.for_each(|run| _ = last_runs.entry(run.recipe.clone()).or_insert(run));
        let own = |section| catalog.config.section(section).filter(|(_, entry)| place_of(entry).0 != EVERY_PROJECT);
        let recipe = |(name, entry): (&String, &Entry)| recipe(&catalog.config, name, entry, last_runs.remove(name));
        Ok(Overview {
            projects: self.projects()?,
            uploads: self.uploads()?,
            datasets: own("datasets").map(|(name, entry)| dataset(&catalog, name, entry)).collect(),
            recipes: own("recipes").map(recipe).collect(),
        })
    }
}

/// Its project and its file.
fn place_of(entry: &Entry) -> (String, String) {
    let path = &entry.key_span.file.name;
    (project_of_file(path).to_owned(), name_of(path).to_owned())
}

fn text(node: &Node, key: &str) -> Option<String> {
    let written = node.get(key).map(|value| value.get("regex").unwrap_or(value).as_written())?;
    Some(written.as_str().map_or_else(|| written.to_string(), str::to_owned))
}

fn dataset(catalog: &Catalog, name: &str, entry: &Entry) -> DatasetSummary {
    let ((project, file), opened) = (place_of(entry), catalog.dataset(&name.into()).ok());
    DatasetSummary {
        name: name.to_owned(),
        project,
        file,
        connector: text(&entry.value, "connector").unwrap_or_default(),
        table: text(&entry.value, "table").unwrap_or_default(),
        reviewable: opened.as_ref().is_some_and(|dataset| dataset.validation.is_some()),
        written: opened.and_then(|dataset| is_written(&catalog.config, &dataset)),
    }
}

fn is_written(config: &Config, dataset: &Dataset) -> Option<bool> {
    let connector = &config.get("connectors", &dataset.connector)?.value;
    let is_embedded = connector.get("host").is_none() && std::env::var_os("ELASTICSEARCH_URL").is_none();
    match (text(connector, "type")?.as_str(), dataset.place()) {
        ("filesystem", Some((folder, name))) => Some(folder.stat(&name).ok()?.is_some()),
        ("tantivy", _) => Some(dataset.schema(&Read::default()).ok()?.is_some()),
        ("elasticsearch", _) if is_embedded => Some(dataset.schema(&Read::default()).ok()?.is_some()),
        _ => None,
    }
}

fn recipe(config: &Config, name: &str, entry: &Entry, last_run: Option<Run>) -> RecipeSummary {
    let (reads, writes) = datasets_named(config, name, &entry.value);
    let ((project, file), description) = (place_of(entry), text(&entry.value, "description"));
    let runnable = ["input", "before", "run", "after"].iter().any(|key| entry.value.get(key).is_some());
    RecipeSummary { name: name.to_owned(), project, file, description, reads, writes, runnable, last_run }
}
