//! What the name of a connector, a dataset or a recipe means.
//!
//! In a project it means the project's own, then that of `conf/` or a built-in, then that of the one other project that
//! declares it. `project/name` says which. Whether a recipe may use what it names is the catalog's question.

use indexmap::IndexSet;

use super::{Config, Entry, Node, OneOrMany, Spanned};
use crate::error::{Error, ErrorKind, Result};

/// The folder `conf/`, which is a project like the others.
pub const SHARED_PROJECT: &str = "conf";
/// Stands for every project, present and future.
pub const EVERY_PROJECT: &str = "*";

/// A connector, a dataset or a recipe, as one project declares it.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub project: &'a str,
    pub name: &'a str,
    pub entry: &'a Entry,
}

impl<'a> Definition<'a> {
    fn new(name: &'a str, entry: &'a Entry) -> Self {
        Definition { project: project_of_file(&entry.key_span.file.name), name, entry }
    }

    /// The path of the file that has the last word on it. Empty for one that a command has made up.
    pub fn file(&self) -> &'a str {
        &self.entry.key_span.file.name
    }

    /// The projects that its `lend` lists.
    pub fn borrowers(&self) -> Result<Vec<Spanned<String>>> {
        // Deleting a project leaves `null` in its place.
        let listed = self.entry.value.read_key::<OneOrMany<Option<_>>>("lend")?.unwrap_or_default();
        Ok(listed.0.into_iter().flatten().collect())
    }

    /// Whether the value of `key`, or a part of it, was merged in from `conf/`.
    pub fn inherits(&self, key: &str) -> bool {
        fn is_shared(entry: &Entry) -> bool {
            project_of_file(&entry.key_span.file.name) == SHARED_PROJECT
                || entry.value.entries().any(|(_, inner)| is_shared(inner))
        }
        self.project != SHARED_PROJECT && self.entry.value.entry(key).is_some_and(is_shared)
    }

    /// Whether it is a recipe of `conf/` that a project has only changed, as matchID's projects do.
    fn only_amends(&self) -> bool {
        let sets = |key: &&str| {
            self.entry.value.entry(key).is_some_and(|entry| own_project(&entry.key_span.file.name).is_some())
        };
        self.inherits("input") && !["input", "output"].iter().any(sets)
    }
}

/// The project of a YAML file, by its path in the workspace. The built-ins, and what no file holds, are everyone's.
pub fn project_of_file(path: &str) -> &str {
    match own_project(path) {
        Some(project) => project,
        None if path.is_empty() || Config::is_builtin(path) => EVERY_PROJECT,
        None => SHARED_PROJECT,
    }
}

/// The folder of `projects/` that a file is in.
pub(super) fn own_project(path: &str) -> Option<&str> {
    let (project, _) = path.strip_prefix("projects/")?.split_once('/')?;
    Some(project).filter(|project| *project != SHARED_PROJECT)
}

/// The refusal of a name that several projects have.
pub fn ambiguous(what: &str, name: &str, choices: impl Iterator<Item = String>) -> Error {
    let choices: Vec<String> = choices.map(|choice| format!("`{choice}`")).collect();
    let message = format!("several projects have a {what} named `{name}`: write {}", choices.join(" or "));
    Error::of(ErrorKind::Conflict, message)
}

fn defined_in<'a>(sections: &'a Node, section: &str, name: &str) -> Option<Definition<'a>> {
    let (name, entry) = sections.get(section)?.as_map()?.get_key_value(name)?;
    Some(Definition::new(name, entry))
}

impl Config {
    /// The same declarations, as the recipes of `project` see them.
    pub fn within(&self, project: &str) -> Config {
        Config { scope: Some(project.to_owned()), ..self.clone() }
    }

    pub fn scope(&self) -> Option<&str> {
        self.scope.as_deref()
    }

    /// All the `connectors`, `datasets` or `recipes`, whichever project declares them.
    pub fn definitions(&self, section: &str) -> impl Iterator<Item = Definition<'_>> {
        let sections = [&self.shared].into_iter().chain(self.projects.values());
        let entries = sections.filter_map(move |sections| sections.get(section)).flat_map(Node::entries);
        entries.map(|(name, entry)| Definition::new(name, entry))
    }

    /// The names in a section that the workspace declares itself.
    pub fn own(&self, section: &str) -> impl Iterator<Item = &str> {
        self.definitions(section).filter(|found| !Config::is_builtin(found.file())).map(|found| found.name)
    }

    /// Whether matchbook comes with a declaration of that name.
    pub fn has_builtin(section: &str, name: &str) -> bool {
        defined_in(&Config::builtin().shared, section, name).is_some()
    }

    /// What that very project declares under the name.
    pub fn definition(&self, section: &str, project: &str, name: &str) -> Option<Definition<'_>> {
        let sections = self.projects.get(project).unwrap_or(&self.shared);
        defined_in(sections, section, name).filter(|found| found.project == project)
    }

    pub fn get(&self, section: &str, name: &str) -> Option<&Entry> {
        match self.meanings(section, &name.into())[..] {
            [only] => Some(only.entry),
            _ => None,
        }
    }

    /// One `connector`, `dataset` or `recipe`, or an error that suggests a name.
    pub fn declared(&self, what: &str, name: &Spanned<String>) -> Result<&Entry> {
        self.find(what, name).map(|found| found.entry)
    }

    /// As [`Config::declared`], with its project.
    pub fn find(&self, what: &str, name: &Spanned<String>) -> Result<Definition<'_>> {
        let section = format!("{what}s");
        let error = match &self.meanings(&section, name)[..] {
            [only] => return Ok(*only),
            [] => Error::unknown(what, name, self.suggestions(&section)),
            several => ambiguous(what, name, several.iter().map(|found| format!("{}/{}", found.project, found.name))),
        };
        Err(error.at(&name.span))
    }

    /// The shortest name that means that project's declaration, and no other.
    pub fn address(&self, section: &str, project: &str, name: &str) -> String {
        match self.meanings(section, &name.into()).iter().all(|found| (found.project, found.name) == (project, name)) {
            true => name.to_owned(),
            false => format!("{project}/{name}"),
        }
    }

    /// The names that a hint may offer. The workspace's own come first, since it lists only a few.
    pub fn suggestions(&self, section: &str) -> IndexSet<&str> {
        let is_open = |found: &Definition| {
            section == "connectors" || self.scope().is_none_or(|scope| [scope, EVERY_PROJECT].contains(&found.project))
        };
        let mut open: Vec<Definition> = self.definitions(section).filter(is_open).collect();
        open.sort_by_key(|found| Config::is_builtin(found.file()));
        open.iter().map(|found| found.name).collect()
    }

    /// What a name may mean: more than one thing if it is ambiguous.
    pub fn meanings(&self, section: &str, name: &Spanned<String>) -> Vec<Definition<'_>> {
        // A name means what its author meant, even in steps that another project has borrowed.
        let scope = own_project(&name.span.file.name).or(self.scope());
        let own = scope.and_then(|project| self.definition(section, project, name));
        let qualified = || name.split_once('/').and_then(|(project, name)| self.definition(section, project, name));
        if let Some(found) = own.or_else(qualified) {
            return vec![found];
        }
        let others: Vec<_> =
            self.projects.values().filter_map(|sections| defined_in(sections, section, name)).collect();
        match defined_in(&self.shared, section, name) {
            Some(shared) if scope.is_some() || others.is_empty() || shared.file().is_empty() => vec![shared],
            Some(_) if matches!(others[..], [only] if only.only_amends()) => others,
            Some(shared) if shared.project == SHARED_PROJECT => [vec![shared], others].concat(),
            _ => others,
        }
    }
}
