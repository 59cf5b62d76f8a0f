//! Finds a workspace's YAML files and merges them: `conf/` over the built-in ones, and each project over both.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::names::own_project;
use super::{Entry, Node, project_of_file, variables};
use crate::error::{Context, Diagnostic, Error, ErrorKind, Result, Severity};

/// Compiled in by name, so that nothing a user declares in this checkout can reach the binary.
#[derive(rust_embed::Embed)]
#[folder = "conf/builtin/"]
struct Builtin;

const BUILTIN_FOLDER: &str = "conf/builtin/";
const SECTIONS: &[&str] = &["global", "connectors", "datasets", "recipes"];
const MATCHID_SECTIONS: &[&str] = &["users", "groups", "roles"];

/// A compiled-in file, by its path under `conf/builtin/`.
pub fn builtin_file(path: &str) -> Option<Cow<'static, [u8]>> {
    Builtin::get(path).map(|file| file.data)
}

fn files_ending_in(ending: &str, workspace: &Path) -> Result<BTreeMap<String, String>> {
    let mut files = BTreeMap::new();
    for folder in ["conf", "projects"].map(|name| workspace.join(name)).iter().filter(|folder| folder.is_dir()) {
        let visible = |entry: &walkdir::DirEntry| !entry.file_name().to_string_lossy().starts_with('.');
        for entry in walkdir::WalkDir::new(folder).follow_links(true).into_iter().filter_entry(visible) {
            let path = entry.context(folder.display())?.into_path();
            if path.extension().is_some_and(|found| found == ending) && path.is_file() {
                let name = path.strip_prefix(workspace).unwrap_or(&path).to_string_lossy().replace('\\', "/");
                let text = std::fs::read_to_string(&path).context(&name)?;
                files.insert(name, text);
            }
        }
    }
    Ok(files)
}

/// Everything that a workspace declares.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// The built-ins, `conf/` and every file's `global`.
    pub(super) shared: Node,
    /// What each project of `projects/` declares, by the project's name.
    pub(super) projects: BTreeMap<String, Node>,
    /// The project in which names are looked up first. None on the command line and in a route.
    pub(super) scope: Option<String>,
    /// Mistakes in whole files, and sections with no effect. A broken file is left out of the merge.
    pub problems: Vec<Diagnostic>,
}

impl Config {
    /// The text of each YAML file by its path in the workspace. Sorted order is merge order.
    pub fn read_files(workspace: &Path) -> Result<BTreeMap<String, String>> {
        files_ending_in("yml", workspace)
    }

    /// The `.yaml` files that look like declarations. As in matchID they are not read, which leaves that ending to
    /// rules and other documents.
    pub fn unread_files(workspace: &Path) -> Vec<String> {
        let declares = |text: &str| {
            Node::parse("", text).is_ok_and(|file| SECTIONS.iter().any(|section| file.get(section).is_some()))
        };
        let files = files_ending_in("yaml", workspace).unwrap_or_default();
        files.into_iter().filter(|(_, text)| declares(text)).map(|(name, _)| name).collect()
    }

    pub fn from_files(files: &BTreeMap<String, String>) -> Config {
        let mut config = Config::builtin().clone();
        let mut files: Vec<_> = files.iter().collect();
        // A checkout's copy of the built-in files must not override what sorts before it.
        files.sort_by_key(|(name, _)| (!Config::is_builtin(name), own_project(name).is_some()));
        files.into_iter().for_each(|(name, text)| config.add(name, text));
        config
    }

    /// Whether a file, by its path in the workspace, is one of matchbook's own.
    pub fn is_builtin(file: &str) -> bool {
        file.starts_with(BUILTIN_FOLDER)
    }

    pub(super) fn builtin() -> &'static Config {
        static BUILTIN: OnceLock<Config> = OnceLock::new();
        BUILTIN.get_or_init(|| {
            let mut config = Config::default();
            for path in Builtin::iter().filter(|path| path.ends_with(".yml")) {
                let text = builtin_file(&path).unwrap_or_default();
                config.add(&format!("{BUILTIN_FOLDER}{path}"), &String::from_utf8_lossy(&text));
            }
            config
        })
    }

    /// Merges one more file over the rest.
    pub fn add(&mut self, name: &str, text: &str) {
        if let Err(error) = Node::parse(name, text).and_then(|file| self.merge(&file)) {
            self.problems.extend(error.diagnostics);
        }
    }

    /// Merges declarations that no file holds.
    pub fn merge(&mut self, file: &Node) -> Result<()> {
        if !file.is_map() && !file.is_null() {
            return Err(Error::new("expected `connectors:`, `datasets:` or `recipes:`").at(&file.span));
        }
        let sections = file.entries().map(|(key, Entry { key_span, value })| {
            if MATCHID_SECTIONS.contains(&key.as_str()) {
                let message = format!("`{key}` has no effect: accounts are made with `matchbook user add`");
                self.problems.push(Diagnostic::warning(message, key_span));
            } else if key.starts_with("x-") || value.is_null() && SECTIONS.contains(&key.as_str()) {
                // A place for YAML anchors, or an empty section.
            } else if !SECTIONS.contains(&key.as_str()) {
                return Err(Error::unknown("section", key, SECTIONS).at(key_span));
            } else if !value.is_map() {
                return Err(Error::new(format!("`{key}` is a map of names to their settings")).at(&value.span));
            } else if let Some(project) = own_project(&key_span.file.name).filter(|_| key != "global") {
                self.merge_into(project, key, value);
            } else {
                self.shared.merge(&Node::of_one(key, value.clone()));
            }
            Ok(())
        });
        Error::all(sections).map(drop)
    }

    fn merge_into(&mut self, project: &str, section: &str, declarations: &Node) {
        let own = self.projects.entry(project.to_owned()).or_default();
        let is_new = |name: &str| own.get(section).is_none_or(|declared| declared.get(name).is_none());
        let new = declarations.filtered(is_new);
        for (name, _) in new.entries() {
            if let Some(shared) = self.shared.get(section).and_then(|declared| declared.get(name)) {
                // A loan of `conf/` is not a loan of the project's.
                let inherited = shared.filtered(|key| key != "lend");
                own.merge(&Node::of_one(section, Node::of_one(name, inherited)));
            }
        }
        own.merge(&Node::of_one(section, declarations.clone()));
    }

    /// The same declarations, in which these are the values of `${NAME}`.
    pub fn with_variables(&self, values: &variables::Values) -> Config {
        let values = &Arc::new(values.clone());
        let mut config = self.clone();
        config.projects.values_mut().chain([&mut config.shared]).for_each(|node| variables::give(node, values));
        config
    }

    /// Forgets the datasets and recipes of the projects that `keep` does not accept.
    pub fn retain_projects(&mut self, keep: impl Fn(&str) -> bool) {
        self.projects.retain(|project, _| keep(project));
        for section in ["datasets", "recipes"] {
            let Some(all) = self.shared.get(section) else { continue };
            let is_kept = |entry: &Entry| keep(project_of_file(&entry.key_span.file.name));
            let kept = all.filtered(|name| all.entry(name).is_some_and(is_kept));
            self.shared = self.shared.filtered(|key| key != section);
            self.shared.merge(&Node::of_one(section, kept));
        }
    }

    /// That of a file which is left out of the merge, so that anything may be missing.
    pub fn first_mistake(&self) -> Option<Error> {
        let mistake = self.problems.iter().find(|problem| problem.severity == Severity::Error)?;
        Some(Error { kind: ErrorKind::Invalid, diagnostics: vec![mistake.clone()] })
    }

    /// A setting under `global`, by its path: `["api", "prefix"]`.
    pub fn global<T: serde::de::DeserializeOwned>(&self, path: &[&str]) -> Result<Option<T>> {
        let node = self.shared.get("global").and_then(|global| path.iter().try_fold(global, |node, key| node.get(key)));
        node.map_or(Ok(None), Node::read)
    }
}
