//! Datasets, recipes and connectors one by one, wherever they are written.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::renaming::rename_in;
use super::secrets::splice;
use super::yaml::{name_of, without_mark};
use crate::config::{Config, Definition, Node, SHARED_PROJECT};
use crate::error::{Error, ErrorKind, Result};
use crate::state::accounts::{EVERY_PROJECT, Role};
use crate::state::decisions;
use crate::workspace::Member;
use crate::workspace::access::{Found, named};
use crate::workspace::storage::change::Action;

impl Member {
    /// Every `dataset` or `recipe` that the account sees, by name.
    pub fn definitions(&self, what: &str) -> Result<IndexMap<String, Value>> {
        Ok(by_address(&self.catalog()?.config, &format!("{what}s"), |found| self.describe(found)))
    }

    pub fn definition(&self, what: &str, name: &str) -> Result<Value> {
        Ok(self.describe(named(&self.catalog()?, what, name)?))
    }

    /// Settings, which may hold a salt or a query, are for the editors of the project that wrote them.
    fn describe(&self, found: Definition) -> Value {
        let is_shown = found.project == EVERY_PROJECT || self.has(found.project, Role::Editor);
        let settings = found.entry.value.filtered(|key| !found.inherits(key) || self.has(SHARED_PROJECT, Role::Editor));
        let mut definition = if is_shown && settings.is_map() { settings.as_written() } else { json!({}) };
        definition["project"] = json!(found.project);
        definition["source"] = json!(name_of(found.file()));
        definition
    }

    /// Each connector's type, and nothing else: its other settings say where secrets are.
    pub fn connectors(&self) -> Result<IndexMap<String, Value>> {
        let describe = |found: Definition| json!({"type": found.entry.value.get("type").map(Node::as_written)});
        Ok(by_address(&self.catalog()?.config, "connectors", describe))
    }

    /// The path of the file that has the last word on a `dataset` or a `recipe`.
    pub fn defining_file(&self, what: &str, name: &str) -> Result<String> {
        Ok(self.find(what, name, Role::Viewer)?.file)
    }

    /// Deletes its rows. Its declaration and its decisions stay.
    pub fn empty_dataset(&self, name: &str) -> Result<()> {
        let found = self.find("dataset", name, Role::Editor)?;
        let dataset = found.dataset()?;
        self.require(&dataset.project, Role::Editor)?;
        dataset.delete()
    }

    /// Renames it where it is declared and in the recipes that use it. Its rows stay in their `table`.
    pub fn rename_dataset(&self, name: &str, to: &str) -> Result<()> {
        let found = self.find("dataset", name, Role::Editor)?;
        if to.trim().is_empty() || to.contains(char::is_control) {
            return Err(Error::new("a dataset's name is some text on one line"));
        }
        let new_key = found.catalog.key("datasets", to);
        let moving = Action::MoveDecisions { from: found.catalog.key("datasets", &found.name), to: new_key.clone() };
        let _nobody_decides = self.workspace.renaming.write();
        self.edit_and(vec![moving], &mut |files| {
            let catalog = self.workspace.catalog()?;
            // Under a shared name, it would merge over the shared declaration.
            let is_declared = |project: &&str| catalog.config.definition("datasets", project, to).is_some();
            if [found.project(), SHARED_PROJECT, EVERY_PROJECT].iter().any(is_declared) {
                return Err(Error::of(ErrorKind::Conflict, format!("there is already a dataset named `{to}`")));
            }
            rename_in(files, &catalog.within(found.project()), "datasets", &found.name, to);
            self.workspace.state()?.read(|db| decisions::check_unused(db, &new_key, to))
        })
    }

    /// Takes its lines out of the YAML. Its rows and decisions stay.
    pub fn undeclare_dataset(&self, name: &str) -> Result<()> {
        let Found { name, file: path, .. } = self.find("dataset", name, Role::Editor)?;
        self.edit(&mut |files| {
            let text = without_mark(self.editable(files, &path)?.unwrap_or_default());
            let file = Node::parse(&path, text)?;
            let lines = file.get("datasets").and_then(|datasets| datasets.entry(&name)?.own_lines());
            let lines =
                lines.ok_or_else(|| Error::new(format!("`{name}` shares its line: remove it in the editor")))?;
            let shortened = splice(text, vec![(String::new(), lines)]);
            files.insert(path.clone(), shortened);
            Ok(())
        })
    }
}

fn by_address(config: &Config, section: &str, describe: impl Fn(Definition) -> Value) -> IndexMap<String, Value> {
    let described = |found: Definition| (config.address(section, found.project, found.name), describe(found));
    config.definitions(section).map(described).collect()
}
