//! The YAML files of projects.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::secrets;
use crate::config::{Config, Node, SHARED_PROJECT, project_of_file};
use crate::connector::Catalog;
use crate::error::{Error, ErrorKind, Result, Severity};
use crate::state::accounts::{EVERY_PROJECT, Role};
use crate::workspace::access::forbidden;
use crate::workspace::access::vetting::ADMINISTERED_SECTIONS;
use crate::workspace::storage::change::Action;
use crate::workspace::storage::disk;
use crate::workspace::{Member, Workspace};

/// The text of each YAML file, by its path in the workspace.
pub(crate) type Files = BTreeMap<String, String>;

#[derive(Serialize, utoipa::ToSchema)]
pub struct YamlFile {
    pub yaml: String,
    /// To send back when saving.
    pub version: String,
}

/// The path in the workspace of a project's file.
pub fn path_of(project: &str, file: &str) -> Result<String> {
    let path = format!("{}/{file}", folder_of(project)?);
    match file.ends_with(".yml") && project_of_file(&path) == project {
        true => Ok(path),
        false => Err(Error::new("a project's file has a name that ends in `.yml`, outside `conf/builtin/`")),
    }
}

/// The name of a file in its project.
pub(crate) fn name_of(path: &str) -> &str {
    let folder = folder_of(project_of_file(path)).unwrap_or_default();
    path.strip_prefix(&format!("{folder}/")).unwrap_or(path)
}

pub(crate) fn folder_of(project: &str) -> Result<String> {
    match project {
        SHARED_PROJECT => Ok(project.to_owned()),
        _ if project.contains('/') || project == EVERY_PROJECT => Err(Error::new("this cannot be a project's name")),
        _ => Ok(format!("projects/{project}")),
    }
}

impl Workspace {
    pub(crate) fn path_inside(&self, path: &str) -> Result<std::path::PathBuf> {
        match path.split_once('/') {
            Some((top, rest)) => self.inside(top, rest),
            None => Ok(self.root.join(path)),
        }
    }
}

/// The actions that turn `before` into `after`.
pub(crate) fn differences(before: &Files, after: &Files) -> Vec<Action> {
    let written = after.iter().filter(|(path, text)| before.get(*path) != Some(text));
    let written = written.map(|(path, text)| Action::Write { path: path.clone(), text: text.clone() });
    let removed = before.keys().filter(|path| !after.contains_key(*path));
    written.chain(removed.map(|path| Action::Remove { path: path.clone() })).collect()
}

impl Member {
    pub fn read_file(&self, path: &str) -> Result<YamlFile> {
        let files = self.workspace.read_yaml()?;
        let text = self.editable(&files, path)?.ok_or_else(|| missing(path))?;
        Ok(YamlFile { yaml: secrets::conceal(without_mark(text)), version: version_of(text) })
    }

    /// Gives the new version. With `version`, the file must still be at it; `""` is that of a file that does not exist.
    pub fn save_file(&self, path: &str, yaml: &str, version: Option<&str>) -> Result<String> {
        let mut saved = String::new();
        self.edit(&mut |files| {
            let current = self.editable(files, path)?.map(version_of).unwrap_or_default();
            self.workspace.check_can_hold_files(project_of_file(path))?;
            saved = version_of(self.put(files, path, yaml)?);
            // A save that is sent again, because its answer was lost, is no conflict.
            if version.is_some_and(|version| version != current) && saved != current {
                let message = format!("{path} has changed since you opened it; yours was not saved");
                return Err(Error::of(ErrorKind::Conflict, message));
            }
            Ok(())
        })?;
        Ok(saved)
    }

    pub fn rename_file(&self, path: &str, to: &str) -> Result<()> {
        self.edit(&mut |files| {
            let text = self.editable(files, path)?.ok_or_else(|| missing(path))?.to_owned();
            if files.insert(to.to_owned(), text).is_some() {
                return Err(disk::exists(to));
            }
            files.remove(path);
            Ok(())
        })?;
        self.workspace.move_history(path, to)
    }

    pub fn delete_file(&self, path: &str) -> Result<()> {
        self.edit(&mut |files| {
            self.editable(files, path)?.ok_or_else(|| missing(path))?;
            files.remove(path);
            Ok(())
        })
    }

    /// What the file's project would see if the account saved `yaml` there, if it may.
    pub fn draft(&self, path: &str, yaml: &str) -> Result<Catalog> {
        let mut files = self.workspace.read_yaml()?;
        self.editable(&files, path)?;
        self.put(&mut files, path, yaml)?;
        let mut catalog = self.workspace.catalog()?;
        catalog.config = Arc::new(self.vetted(&catalog, &files)?);
        Ok(self.without_others_mistakes(catalog).within(project_of_file(path)))
    }

    pub(crate) fn edit(&self, change: &mut dyn FnMut(&mut Files) -> Result<()>) -> Result<()> {
        self.edit_and(Vec::new(), change)
    }

    /// Every change to the YAML goes through here, one at a time. The actions of `also` happen if it does.
    pub(crate) fn edit_and(&self, also: Vec<Action>, change: &mut dyn FnMut(&mut Files) -> Result<()>) -> Result<()> {
        let turn = self.workspace.take_turn()?;
        let before = self.workspace.read_yaml()?;
        let mut after = before.clone();
        change(&mut after)?;
        self.vetted(&self.workspace.catalog()?, &after)?;
        self.workspace.keep_replaced(&before, &after)?;
        let mut actions = differences(&before, &after);
        actions.extend(also);
        turn.change(&actions)
    }

    /// A file that does not parse is refused, as it would stop everyone's runs.
    pub(crate) fn vetted(&self, before: &Catalog, files: &Files) -> Result<Config> {
        let after = Config::from_files(files);
        let is_new = |problem: &&_| !before.config.problems.contains(problem);
        let broken = after.problems.iter().filter(is_new).filter(|problem| problem.severity == Severity::Error);
        match broken.cloned().collect::<Vec<_>>() {
            diagnostics if diagnostics.is_empty() => self.vet(before, &after).map(|()| after),
            diagnostics => Err(Error { kind: ErrorKind::Invalid, diagnostics }),
        }
    }

    fn put<'a>(&self, files: &'a mut Files, path: &str, yaml: &str) -> Result<&'a str> {
        let saved = files.get(path).map_or("", |text| without_mark(text));
        let yaml = secrets::restore(without_mark(yaml), saved)?;
        for (section, entry) in Node::parse(path, &yaml)?.entries() {
            if ADMINISTERED_SECTIONS.contains(&section.as_str()) && !self.has(EVERY_PROJECT, Role::Admin) {
                return Err(forbidden(format!("only an administrator can change `{section}`")).at(&entry.key_span));
            }
        }
        Ok(files.entry(path.to_owned()).insert_entry(yaml).into_mut())
    }

    /// The saved text, if the account may edit that file. A file with connectors in it is for administrators.
    pub(crate) fn editable<'a>(&self, files: &'a Files, path: &str) -> Result<Option<&'a str>> {
        self.require(project_of_file(path), Role::Editor)?;
        let Some(text) = files.get(path) else { return self.workspace.path_inside(path).map(|_| None) };
        let has_section = |section: &&str| match Node::parse(path, text) {
            Ok(file) => file.get(section).is_some(),
            Err(_) => text.contains(section),
        };
        if !self.has(EVERY_PROJECT, Role::Admin) && ADMINISTERED_SECTIONS.iter().any(has_section) {
            return Err(forbidden(format!(
                "{path} has `connectors` or `global`, so only an administrator can open it"
            )));
        }
        Ok(Some(text))
    }
}

/// Spans count from after the byte-order mark.
pub(crate) fn without_mark(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

fn version_of(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..16].to_owned()
}

fn missing(path: &str) -> Error {
    Error::of(ErrorKind::NotFound, format!("no file named `{path}`"))
}
