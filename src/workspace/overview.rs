//! All that an account sees of the workspace, at a glance.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use indexmap::IndexSet;
use serde::Serialize;
use utoipa::ToSchema;

use super::Member;
use super::editing::yaml::name_of;
use super::jobs::runs::Run;
use super::jobs::scheduling::ScheduleStatus;
use super::uploads::Upload;
use crate::config::{Config, Definition, Node, SHARED_PROJECT, project_of_file};
use crate::connector::{Catalog, Dataset, Mention, Read};
use crate::error::Result;
use crate::journal::lock;
use crate::run::{self, Uses};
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
    /// Stays the same when the project is renamed.
    pub id: String,
    /// The caller's.
    pub role: Role,
    pub files: Vec<String>,
    /// What the `table` of its files starts with.
    pub upload_folder: String,
    /// What the `table` of its indexes and SQL tables starts with.
    pub table_prefix: String,
    /// For editors: the names under which a new dataset or recipe would merge with one that exists.
    pub taken_names: BTreeSet<String>,
}

#[derive(Serialize, ToSchema)]
pub struct DatasetSummary {
    /// `project/name` if the caller sees another of the same name.
    pub name: String,
    /// A name for requests that still means this dataset once a namesake appears or its project is renamed.
    pub lasting_name: String,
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
    /// `project/name` if the caller sees another of the same name.
    pub name: String,
    pub project: String,
    pub file: String,
    pub description: Option<String>,
    /// Datasets, with those of the recipes that it calls as steps.
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    /// The one of `writes` that is its `output`.
    pub output: Option<String>,
    pub phases: Vec<String>,
    /// False for a recipe that is only a step of others.
    pub runnable: bool,
    /// Whether it has a `link` or a `dedupe`.
    pub is_match: bool,
    pub last_run: Option<Run>,
    pub schedule: Option<ScheduleStatus>,
}

/// What each recipe uses, for as long as the YAML stays the same: every open tab asks again every few seconds.
#[derive(Default)]
pub(super) struct KnownUses {
    config: Arc<Config>,
    by_recipe: HashMap<String, Arc<Uses>>,
}

fn uses(known: &Mutex<KnownUses>, catalog: &Catalog, recipe: Definition) -> Arc<Uses> {
    let name = catalog.ownership.lasting_name(recipe.project, recipe.name);
    let is_current = |known: &KnownUses| Arc::ptr_eq(&known.config, &catalog.config);
    if let Some(uses) =
        Some(lock(known)).filter(|known| is_current(known)).and_then(|known| known.by_recipe.get(&name).cloned())
    {
        return uses;
    }
    let uses = Arc::new(run::uses(catalog, recipe));
    let mut known = lock(known);
    if !is_current(&known) {
        *known = KnownUses { config: catalog.config.clone(), by_recipe: HashMap::new() };
    }
    // A mistake, such as a missing file of rules, can go away without a change to the YAML.
    if uses.is_complete {
        known.by_recipe.insert(name, uses.clone());
    }
    uses
}

impl Member {
    pub fn projects(&self) -> Result<Vec<Project>> {
        let files = self.workspace.read_yaml()?;
        let Catalog { config, ownership, .. } = self.workspace.catalog()?;
        let taken_in = |project: &str| {
            let merges = |found: &Definition| {
                project == SHARED_PROJECT || [project, SHARED_PROJECT, EVERY_PROJECT].contains(&found.project)
            };
            let all = config.definitions("datasets").chain(config.definitions("recipes"));
            all.filter(merges).map(|found| found.name.to_owned()).collect()
        };
        let describe = |name: &str| {
            let own = files.keys().filter(|path| project_of_file(path) == name);
            Some(Project {
                name: name.to_owned(),
                id: ownership.projects.id(name).to_owned(),
                role: self.account.role(name)?,
                files: own.map(|path| name_of(path).to_owned()).collect(),
                upload_folder: ownership.folder(name),
                table_prefix: ownership.table_prefix(name),
                taken_names: if self.has(name, Role::Editor) { taken_in(name) } else { BTreeSet::new() },
            })
        };
        Ok(ownership.projects.names().filter_map(describe).collect())
    }

    pub fn overview(&self) -> Result<Overview> {
        let whole = self.workspace.catalog()?;
        let visible = self.narrow(&whole).config;
        let mut last_runs = HashMap::new();
        self.runs()?.for_each(|run| _ = last_runs.entry((run.project.clone(), run.recipe.clone())).or_insert(run));
        let with_last_run = |recipe: RecipeSummary| RecipeSummary {
            last_run: last_runs.remove(&(recipe.project.clone(), recipe.name.clone())),
            ..recipe
        };
        let summary = |found| RecipeSummary {
            schedule: self.workspace.schedule_status(&whole, found),
            ..recipe(&whole, &visible, found, &uses(&self.workspace.known_uses, &whole, found))
        };
        let own = |section| visible.definitions(section).filter(|found| found.project != EVERY_PROJECT);
        Ok(Overview {
            projects: self.projects()?,
            uploads: self.uploads()?,
            datasets: own("datasets").map(|found| dataset(&whole.around(found), &visible, found)).collect(),
            recipes: own("recipes").map(summary).map(with_last_run).collect(),
        })
    }
}

fn text(node: &Node, key: &str) -> Option<String> {
    let written = node.get(key).map(|value| value.get("regex").unwrap_or(value).as_written())?;
    Some(written.as_str().map_or_else(|| written.to_string(), str::to_owned))
}

fn dataset(catalog: &Catalog, visible: &Config, found: Definition) -> DatasetSummary {
    let opened = catalog.dataset(&found.name.into()).ok();
    DatasetSummary {
        name: visible.address("datasets", found.project, found.name),
        lasting_name: catalog.ownership.lasting_name(found.project, found.name),
        project: found.project.to_owned(),
        file: name_of(found.file()).to_owned(),
        connector: text(&found.entry.value, "connector").unwrap_or_default(),
        table: text(&found.entry.value, "table")
            .filter(|_| opened.is_some() || !found.inherits("table"))
            .unwrap_or_default(),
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

fn recipe(catalog: &Catalog, visible: &Config, found: Definition, uses: &Uses) -> RecipeSummary {
    let mut reads = IndexSet::new();
    let mut writes = IndexSet::new();
    let mut output = None;
    let declared_output = found.entry.value.get("output").map(|output| output.get("dataset").unwrap_or(output));
    for Mention { project, name, span, .. } in uses.mentions.iter().filter(|mention| mention.section == "datasets") {
        // A borrowed dataset that the caller does not see is never called by a name that means another.
        let address = match visible.definition("datasets", project, name) {
            Some(_) => visible.address("datasets", project, name),
            None => format!("{project}/{name}"),
        };
        let key = catalog.ownership.key("datasets", project, name);
        let is_among = |datasets: &[Dataset]| datasets.iter().any(|dataset| dataset.key == key);
        if is_among(&uses.writes) {
            writes.insert(address.clone());
        }
        if declared_output.is_some_and(|node| node.span.file.name == span.file.name && node.span.range == span.range) {
            output = Some(address.clone());
        }
        // A step reads its rules while it is planned, and so does not list them.
        if is_among(&uses.reads) || !is_among(&uses.writes) {
            reads.insert(address);
        }
    }
    let phases = found.entry.value.get("phases").into_iter().flat_map(Node::entries);
    RecipeSummary {
        name: visible.address("recipes", found.project, found.name),
        project: found.project.to_owned(),
        file: name_of(found.file()).to_owned(),
        description: text(&found.entry.value, "description"),
        reads: reads.into_iter().collect(),
        writes: writes.into_iter().collect(),
        output,
        phases: phases.map(|(name, _)| name.clone()).collect(),
        runnable: ["input", "before", "run", "after"].iter().any(|key| found.entry.value.get(key).is_some()),
        is_match: run::MatchStep::of(catalog, found, None).is_some(),
        last_run: None,
        schedule: None,
    }
}
