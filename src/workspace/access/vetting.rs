//! What an account may change in the YAML.
//!
//! Projects share connectors, so an editor's tables must be the project's own. A declaration that an edit leaves as it
//! was is never questioned: that is how an administrator gives a project an outside table.

use super::forbidden;
use crate::config::{Config, Definition, Node, NodeKind, SHARED_PROJECT};
use crate::connector::Catalog;
use crate::error::{Error, Result};
use crate::state::accounts::{EVERY_PROJECT, Role};
use crate::workspace::Member;

/// The sections that say where data and secrets are.
pub(crate) const ADMINISTERED_SECTIONS: [&str; 2] = ["connectors", "global"];
/// The keys that say which rows a dataset is.
const LOCATING_KEYS: [&str; 5] = ["connector", "table", "select", "schema", "body"];
/// With these, an index's `body` or a join's `query` makes a cluster use another index.
const REACHING_IN_BODY: [&str; 3] = ["aliases", "pipeline", "script"];
const REACHING_IN_QUERY: [&str; 3] = ["index", "script", "wrapper"];

impl Member {
    pub(crate) fn vet(&self, before: &Catalog, after: &Config) -> Result<()> {
        if self.has(EVERY_PROJECT, Role::Admin) {
            return Ok(());
        }
        let mut verdicts = Vec::new();
        for section in ["datasets", "recipes"] {
            // An edit changes other projects only through a name, which gives them nothing new.
            for new in after.definitions(section).filter(|new| self.has(new.project, Role::Editor)) {
                let was = before.config.definition(section, new.project, new.name).map(|old| &old.entry.value);
                if !same(was, Some(&new.entry.value)) {
                    let verdict = self.vet_change(before, section, was, new);
                    verdicts.push(verdict.map_err(|error| error.at(&new.entry.key_span)));
                }
            }
        }
        Error::all(verdicts).map(drop)
    }

    fn vet_change(&self, catalog: &Catalog, section: &str, was: Option<&Node>, new: Definition) -> Result<()> {
        let Definition { project, name, entry } = new;
        let is = &entry.value;
        let is_builtin = Config::has_builtin(section, name)
            || section == "recipes" && crate::step::all().iter().any(|step| step.name == name);
        if is.reads_environment() {
            Err(forbidden(format!("`{name}` reads an environment variable, so only an administrator can edit it")))
        } else if self.has(EVERY_PROJECT, Role::Editor) {
            Ok(())
        } else if project == SHARED_PROJECT && is_builtin {
            Err(forbidden(format!("here, `{name}` would change a built-in for every project"))
                .hint("choose another name"))
        } else if section == "recipes" {
            vet_queries(was, is)
        } else if LOCATING_KEYS.iter().all(|key| same(was.and_then(|was| was.get(key)), is.get(key))) {
            Ok(())
        } else {
            vet_location(&catalog.within(project), is)
        }
    }
}

fn vet_location(catalog: &Catalog, dataset: &Node) -> Result<()> {
    let project = catalog.project();
    let text = |node: &Node, key| node.read_key::<String>(key).ok().flatten().unwrap_or_default();
    let table = text(dataset, "table");
    let named = catalog.config.find("connector", &text(dataset, "connector").as_str().into()).ok();
    let file_connector =
        named.filter(|found| ["filesystem", "s3"].contains(&text(&found.entry.value, "type").as_str()));
    let prefix = catalog.ownership.table_prefix(project);
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "_-".contains(character);
    match file_connector {
        Some(connector) if catalog.owners(connector.name, &table).contains(&project) => Ok(()),
        Some(_) => {
            let id = catalog.ownership.projects.id(project);
            Err(forbidden(format!("in this project, `table` is one file under `{id}/`")))
        }
        None if !table.starts_with(&prefix) || !table.chars().all(is_plain) => {
            Err(forbidden(format!("in this project, `table` is `{prefix}` and then letters, digits, `_` or `-`")))
        }
        None if dataset.get("select").or(dataset.get("schema")).is_some() => Err(reaches_out("`select` or `schema`")),
        None if dataset.get("body").is_some_and(|body| has_key(body, &REACHING_IN_BODY)) => {
            Err(reaches_out("this `body`"))
        }
        None => Ok(()),
    }
}

/// A query is answered by the connector's server, which knows nothing of projects.
fn vet_queries(was: Option<&Node>, recipe: &Node) -> Result<()> {
    let input = recipe.get("input");
    let is_search_or_query = |select: &Node| select.items().is_none();
    if input.and_then(|input| input.get("select")).is_some_and(is_search_or_query)
        && !same(was.and_then(|was| was.get("input")), input)
    {
        Err(reaches_out("a query in `select`"))
    } else if values_of(recipe, "query").iter().any(|query| has_key(query, &REACHING_IN_QUERY)) {
        Err(reaches_out("this `query`"))
    } else {
        Ok(())
    }
}

fn reaches_out(what: &str) -> Error {
    forbidden(format!("{what} can reach other tables, so it takes an editor of every project"))
}

/// At any depth.
fn entries_under(node: &Node) -> Vec<(&String, &Node)> {
    let entries = || node.entries().map(|(key, entry)| (key, &entry.value));
    let inner = entries().map(|(_, value)| value).chain(node.items().unwrap_or_default());
    inner.flat_map(entries_under).chain(entries()).collect()
}

fn values_of<'a>(node: &'a Node, key: &str) -> Vec<&'a Node> {
    entries_under(node).into_iter().filter(|(found, _)| *found == key).map(|(_, value)| value).collect()
}

/// Whether a key is one of `words`, or ends in one, as `_index` and `default_pipeline` do.
fn has_key(node: &Node, words: &[&str]) -> bool {
    entries_under(node).iter().any(|(key, _)| key.rsplit(['_', '.']).next().is_some_and(|last| words.contains(&last)))
}

/// Equal as written, wherever they are written.
fn same(one: Option<&Node>, other: Option<&Node>) -> bool {
    let (Some(one), Some(other)) = (one, other) else { return one.is_none() && other.is_none() };
    match (&one.kind, &other.kind) {
        (NodeKind::Empty, NodeKind::Empty) => true,
        (NodeKind::Scalar(a), NodeKind::Scalar(b)) => {
            (&a.text, a.plain, a.from_environment) == (&b.text, b.plain, b.from_environment)
        }
        (NodeKind::List(a), NodeKind::List(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| same(Some(a), Some(b)))
        }
        (NodeKind::Map(a), NodeKind::Map(b)) => {
            a.len() == b.len() && a.iter().all(|(key, entry)| same(Some(&entry.value), other.get(key)))
        }
        _ => false,
    }
}
