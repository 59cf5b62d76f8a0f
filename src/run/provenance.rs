//! What a run came from: who started it, which program, which YAML and which files.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::inputs::watched_version;
use super::plan::{Plan, uses};
use crate::config::{Definition, EVERY_PROJECT, Entry, Node, project_of_file};
use crate::connector::files::StoredFile;
use crate::connector::{Catalog, Dataset, decided};
use crate::error::{Result, Span, without_secrets};
use crate::state::runs::Trigger;
use crate::step::link::models;

/// What a run came from.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Provenance {
    /// What started it.
    pub trigger: Trigger,
    /// The account, or for a command the system's user.
    pub user: Option<String>,
    /// The run whose `before` or `after` led to this one.
    pub called_by: Option<String>,
    /// The version of matchbook.
    pub version: String,
    /// The recipe, then the recipes and datasets that it names.
    pub declarations: Vec<DeclaredText>,
    /// What it read, and the models that it saved.
    pub files: Vec<UsedFile>,
    /// Stays the same for as long as what the recipe reads does.
    pub inputs_version: Option<String>,
}

/// The YAML of a recipe or a dataset, with its secrets starred out.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DeclaredText {
    /// Its path in the workspace.
    pub file: String,
    /// As it was when the run started.
    pub text: String,
    /// The ids of the projects that wrote some of it.
    pub projects: BTreeSet<String>,
}

/// A file or a table that a run used.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct UsedFile {
    /// What it was to the run.
    pub role: FileRole,
    /// Where it was.
    pub location: String,
    /// Null for what is not a file.
    pub bytes: Option<u64>,
    /// `blake3:HEX`, or `etag:TAG` in a bucket. Null for what is not a file, in a shard, and for a file that was
    /// replaced during the run.
    pub hash: Option<String>,
}

/// What a file was to a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileRole {
    /// Rows or rules that it read.
    Data,
    /// A model that it read.
    Model,
    /// A model that it trained and saved.
    SavedModel,
}

impl Provenance {
    /// Adds what is known before the first row.
    pub(super) fn of_recipe(self, catalog: &Catalog, recipe: Definition) -> Provenance {
        let mentions = uses(catalog, recipe).mentions;
        let names: IndexSet<_> = mentions.iter().map(|it| (&it.section, &it.project, &it.name)).collect();
        let named =
            names.iter().filter_map(|(section, project, name)| catalog.config.definition(section, project, name));
        let own = std::iter::once(recipe).chain(named).filter(|found| found.project != EVERY_PROJECT);
        Provenance {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            declarations: own.map(|found| DeclaredText::of(catalog, found)).collect(),
            inputs_version: watched_version(catalog, recipe).ok(),
            ..self
        }
    }
}

impl DeclaredText {
    /// Its own lines, or JSON if it also comes of a merge or an alias.
    fn of(catalog: &Catalog, found: Definition) -> DeclaredText {
        let mut spans = vec![&found.entry.key_span];
        add_key_spans(&found.entry.value, &mut spans);
        let is_whole = |lines: &Span| {
            spans.iter().all(|span| span.file.name == lines.file.name && lines.range.contains(&span.range.start))
        };
        let text = match found.entry.own_lines().filter(is_whole) {
            Some(lines) => lines.text().trim_end().to_owned(),
            None => format!("{}: {:#}", found.name, found.entry.value.as_written()),
        };
        let project_id = |span: &&Span| catalog.ownership.projects.id(project_of_file(&span.file.name)).to_owned();
        DeclaredText {
            file: found.file().to_owned(),
            text: without_secrets(&text).into_owned(),
            projects: spans.iter().map(project_id).collect(),
        }
    }
}

fn add_key_spans<'a>(node: &'a Node, spans: &mut Vec<&'a Span>) {
    for (_, Entry { key_span, value }) in node.entries() {
        spans.push(key_span);
        add_key_spans(value, spans);
    }
    node.items().unwrap_or_default().iter().for_each(|item| add_key_spans(item, spans));
}

/// A dataset as it was just before the run read it.
pub(super) struct Hashed {
    pub dataset: Dataset,
    /// With their hashes. None for what is not a file.
    pub files: Vec<(StoredFile, Option<String>)>,
}

impl Hashed {
    /// What cannot be listed or hashed is left for the reader to refuse, with a better message.
    fn of(dataset: Dataset, with_hashes: bool) -> Hashed {
        let files = decided::stored(&dataset).files().unwrap_or_default();
        let hash = |file: &StoredFile| with_hashes.then(|| file.store.hash(&file.name).ok()).flatten();
        let hashes: Vec<_> = files.iter().map(hash).collect();
        Hashed { files: files.into_iter().zip(hashes).collect(), dataset }
    }

    /// Its input first.
    pub fn reads_of(plan: &Plan, with_hashes: bool) -> Result<Vec<Hashed>> {
        let mut used = uses(&plan.catalog, plan.catalog.config.find("recipe", &plan.name.as_str().into())?);
        used.reads.clone_from(&plan.reads);
        Ok(used.all_reads(&plan.catalog).into_iter().map(|dataset| Hashed::of(dataset, with_hashes)).collect())
    }

    pub fn saved_models_of(plan: &Plan) -> Vec<UsedFile> {
        let saved = plan.writes.iter().filter(|dataset| dataset.connector == models::CONNECTOR);
        let files = saved.flat_map(|dataset| Hashed::of(dataset.clone(), true).used_files());
        files.map(|file| UsedFile { role: FileRole::SavedModel, ..file }).collect()
    }

    /// Forgets the hash of each file that is no longer as it was, and gives their locations.
    pub fn forget_replaced(&mut self) -> Vec<String> {
        let mut replaced = Vec::new();
        for (file, hash) in &mut self.files {
            if file.store.stat(&file.name).is_ok_and(|stat| stat.as_ref() != Some(&file.stat)) {
                *hash = None;
                replaced.push(file.location());
            }
        }
        replaced
    }

    pub fn used_files(&self) -> Vec<UsedFile> {
        let role = if self.dataset.connector == models::CONNECTOR { FileRole::Model } else { FileRole::Data };
        if self.files.is_empty() && self.dataset.place().is_none() {
            return vec![UsedFile { role, location: self.dataset.location(), bytes: None, hash: None }];
        }
        let used = |(file, hash): &(StoredFile, Option<String>)| UsedFile {
            role,
            location: file.location(),
            bytes: Some(file.stat.bytes),
            hash: hash.clone(),
        };
        self.files.iter().map(used).collect()
    }
}
