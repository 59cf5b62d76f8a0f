//! Who owns what a workspace of format 1 stored.
//!
//! That format had one namespace, so its decisions, runs, checkpoints, entities, models and files are kept under bare
//! names. The upgrade moves none of them: it writes down, once, which projects held each name.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind::NotFound;

use serde::{Deserialize, Serialize};

use super::projects::Projects;
use super::{Home, State};
use crate::config::{Config, EVERY_PROJECT, Node, project_of_file};
use crate::error::{Context, Result};

/// The last project to declare each name, which format 1 recorded. Only the upgrade reads it.
pub(super) const TABLES: &str = "
    CREATE TABLE names (section TEXT, name TEXT, project TEXT NOT NULL, PRIMARY KEY (section, name)) STRICT;";

pub const FILE: &str = "holders.json";

/// Project ids, by kind and by name. A kind is `datasets`, `recipes`, `entities`, `upload` or `models`.
#[derive(Default, Serialize, Deserialize)]
pub struct Holders(BTreeMap<String, BTreeMap<String, BTreeSet<String>>>);

impl Holders {
    /// Upgrades a folder of format 1, unless it is read-only or its YAML has a mistake: that waits for a later call.
    pub fn read(home: &Home) -> Result<Holders> {
        if home.format() == 1 {
            let (holders, is_complete) = Holders::of_format_1(home)?;
            if is_complete {
                holders.save(home).ok();
            }
            return Ok(holders);
        }
        match std::fs::read(home.path().join(FILE)) {
            Err(error) if error.kind() == NotFound => Ok(Holders::default()),
            json => serde_json::from_slice(&json.context(FILE)?).context(FILE),
        }
    }

    /// For a workspace that has just gone back to a backup of format 1.
    pub fn record_again(home: &Home) -> Result<()> {
        Holders::of_format_1(home)?.0.save(home)
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        home.replace(FILE, &serde_json::to_vec_pretty(self).context(FILE)?)?;
        home.mark_upgraded()
    }

    pub fn of(&self, kind: &str, name: &str) -> Option<&BTreeSet<String>> {
        self.0.get(kind)?.get(name)
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.values().flat_map(BTreeMap::values).flatten().map(String::as_str)
    }

    fn entry(&mut self, kind: &str, name: &str) -> &mut BTreeSet<String> {
        self.0.entry(kind.to_owned()).or_default().entry(name.to_owned()).or_default()
    }

    /// Also says whether every file could be read.
    fn of_format_1(home: &Home) -> Result<(Holders, bool)> {
        let projects = Projects::read(home.workspace())?;
        let mut holders = Holders::default();
        for [section, name, project] in State::existing(home)?.map(former_names).transpose()?.unwrap_or_default() {
            *holders.entry(&section, &name) = [project].into();
        }
        let mut merged = Node::default();
        let mut is_complete = true;
        for (path, text) in Config::read_files(home.workspace())? {
            match Node::parse(&path, &text) {
                Ok(file) if file.is_map() && !Config::is_builtin(&path) => {
                    merged.merge(&file.filtered(|section| file.get(section).is_some_and(Node::is_map)));
                }
                Ok(_) => {}
                Err(_) => is_complete = false,
            }
        }
        for section in ["datasets", "recipes"] {
            for (name, entry) in merged.get(section).into_iter().flat_map(Node::entries) {
                // The last file to declare a name had it.
                let id = projects.id(project_of_file(&entry.key_span.file.name));
                *holders.entry(section, name) = [id.to_owned()].into();
                for (kind, stored) in stored_names(section, &entry.value) {
                    let folder = stored.split_once('/').map_or(EVERY_PROJECT, |(folder, _)| folder);
                    if kind == "entities" || projects.name(folder).is_none() {
                        holders.entry(kind, &stored).insert(id.to_owned());
                    }
                }
            }
        }
        Ok((holders, is_complete))
    }
}

/// Each item is a section, a name and a project.
fn former_names(state: State) -> Result<Vec<[String; 3]>> {
    state.read(|db| {
        let mut query = db.prepare("SELECT section, name, project FROM names")?;
        let names = query.query_map([], |row| Ok([row.get(0)?, row.get(1)?, row.get(2)?]))?;
        Ok(names.collect::<Result<_, _>>()?)
    })
}

/// The kind and the name of each upload, model and set of entities in a declaration of format 1.
fn stored_names(section: &str, declaration: &Node) -> Vec<(&'static str, String)> {
    let text = |node: &Node, key: &str| node.read_key::<String>(key).ok().flatten();
    if section == "datasets" {
        let is_upload = text(declaration, "connector").is_some_and(|connector| connector == "upload");
        return text(declaration, "table").filter(|_| is_upload).map(|table| ("upload", table)).into_iter().collect();
    }
    let phases = declaration.get("phases").into_iter().flat_map(maps).flat_map(Node::entries);
    let lists = declaration.get("steps").into_iter().chain(phases.map(|(_, steps)| &steps.value));
    let mut names = Vec::new();
    for (step, call) in lists.flat_map(maps).flat_map(Node::entries) {
        let options = &call.value;
        let models = match step.as_str() {
            "link" | "dedupe" => [text(options, "model"), text(options, "save_model")],
            "build_model" => [options.get("model").and_then(|model| text(model, "name")), None],
            "apply_model" => [text(options, "name"), None],
            _ => continue,
        };
        let file = |model: String| ("models", format!("{}.json", model.trim_end_matches(".json")));
        names.extend(models.into_iter().flatten().map(file));
        names.extend(text(options, "entities").map(|entities| ("entities", entities)));
    }
    names
}

/// The items of a list, or else the node itself.
fn maps(node: &Node) -> &[Node] {
    node.items().unwrap_or(std::slice::from_ref(node))
}
