//! What an account may change in the YAML, and may run.
//!
//! Files merge into one namespace, so an edit is judged by its effect on the merged whole. A declaration that an
//! edit leaves as it was is never questioned: that is how an administrator lends a project an outside table.

use std::collections::BTreeSet;

use super::Member;
use super::access::{forbidden, project_of_file, project_of_stored_file};
use super::references::{Reference, Use, datasets_named, references};
use crate::config::{Config, Entry, Node, NodeKind};
use crate::connector::Catalog;
use crate::error::{Error, Result};
use crate::run::Plan;
use crate::state::accounts::{EVERY_PROJECT, Role};

/// The sections that say where data and secrets are.
pub(super) const ADMINISTERED_SECTIONS: [&str; 2] = ["connectors", "global"];
/// The keys that say which rows a dataset is.
const LOCATING_KEYS: [&str; 5] = ["connector", "table", "select", "schema", "body"];
/// With these, an index's `body` or a join's `query` makes a cluster use another index.
const REACHING_IN_BODY: [&str; 3] = ["aliases", "pipeline", "script"];
const REACHING_IN_QUERY: [&str; 3] = ["index", "script", "wrapper"];

impl Member {
    pub(super) fn vet(&self, before: &Config, after: &Config) -> Result<()> {
        if self.has(EVERY_PROJECT, Role::Admin) {
            return Ok(());
        }
        let mut verdicts = Vec::new();
        for section in ADMINISTERED_SECTIONS.into_iter().chain(["datasets", "recipes"]) {
            let names: BTreeSet<_> =
                before.section(section).chain(after.section(section)).map(|(name, _)| name).collect();
            for name in names {
                let (old, new) = (before.get(section, name), after.get(section, name));
                let place = new.or(old).map(|entry| &entry.key_span).filter(|span| self.sees(span));
                let verdict = self.vet_declaration(after, section, name, old, new);
                verdicts.push(verdict.map_err(|error| error.at(&place.cloned().unwrap_or_default())));
            }
        }
        Error::all(verdicts).map(drop)
    }

    fn vet_declaration(
        &self,
        config: &Config,
        section: &str,
        name: &str,
        old: Option<&Entry>,
        new: Option<&Entry>,
    ) -> Result<()> {
        let owner = |entry: Option<&Entry>| entry.map(|entry| project_of_file(&entry.key_span.file.name).to_owned());
        let (was, is) = (old.map(|entry| &entry.value), new.map(|entry| &entry.value));
        if same(was, is) && owner(old) == owner(new) {
            return Ok(());
        } else if ADMINISTERED_SECTIONS.contains(&section) {
            return Err(forbidden(format!("only an administrator can change `{section}`")));
        } else if !owner(old).into_iter().chain(owner(new)).all(|project| self.has(&project, Role::Editor)) {
            return Err(taken(name));
        }
        let earlier = if old.is_none() { self.workspace.state()?.last_project_of(section, name)? } else { None };
        if earlier.is_some_and(|project| !self.has(&project, Role::Editor)) {
            return Err(taken(name));
        }
        let (Some(is), Some(project)) = (is, owner(new)) else { return Ok(()) };
        if is.reads_environment() {
            return Err(forbidden(format!(
                "`{name}` reads an environment variable, so only an administrator can edit it"
            )));
        } else if self.has(EVERY_PROJECT, Role::Editor) {
            return Ok(());
        }
        match section {
            "datasets" if LOCATING_KEYS.iter().all(|key| same(was.and_then(|was| was.get(key)), is.get(key))) => Ok(()),
            "datasets" => self.vet_location(config, &project, is),
            // A recipe is looked up before a built-in step, in every project.
            _ if crate::step::all().iter().any(|step| step.name == name) => Err(taken(name)),
            _ => self.vet_recipe(config, &project, was, is),
        }
    }

    fn vet_location(&self, config: &Config, project: &str, dataset: &Node) -> Result<()> {
        let (folder, prefix) = self.table_prefixes(project);
        let table: String = dataset.read_key("table").ok().flatten().unwrap_or_default();
        let is_plain = |character: char| character.is_ascii_alphanumeric() || "_-".contains(character);
        match connector_type(config, dataset).as_str() {
            "filesystem" | "s3" if self.has(project_of_stored_file(&table), Role::Editor) => Ok(()),
            "filesystem" | "s3" => Err(forbidden(format!("in this project, `table` is one file under `{folder}`"))),
            _ if !table.starts_with(&prefix) || !table.chars().all(is_plain) => {
                Err(forbidden(format!("in this project, `table` is `{prefix}` and then letters, digits, `_` or `-`")))
            }
            _ if dataset.get("select").or(dataset.get("schema")).is_some() => Err(reaches_out("`select` or `schema`")),
            _ if dataset.get("body").is_some_and(|body| has_key(body, &REACHING_IN_BODY)) => {
                Err(reaches_out("this `body`"))
            }
            _ => Ok(()),
        }
    }

    /// Someone with more rights may run the recipe, so it can name only what its author could use.
    fn vet_recipe(&self, config: &Config, project: &str, was: Option<&Node>, recipe: &Node) -> Result<()> {
        let input = recipe.get("input");
        let is_search_or_query = |select: &Node| select.items().is_none();
        if input.and_then(|input| input.get("select")).is_some_and(is_search_or_query)
            && !same(was.and_then(|was| was.get("input")), input)
        {
            return Err(reaches_out("a query in `select`"));
        } else if values_of(recipe, "query").iter().any(|query| has_key(query, &REACHING_IN_QUERY)) {
            return Err(reaches_out("this `query`"));
        }
        let vet = |Reference { usage, name, span }: Reference| {
            let section = if usage == Use::Calls { "recipes" } else { "datasets" };
            let place = config.get(section, name).map(|entry| &entry.key_span);
            let allowed = match usage {
                Use::Reads | Use::Calls => place.is_none_or(|place| self.sees(place)),
                Use::Writes => place.is_none_or(|place| self.has(project_of_file(&place.file.name), Role::Editor)),
                Use::File => self.has(project_of_stored_file(name), Role::Editor),
            };
            let refusal = forbidden(format!("`{name}` is outside your projects")).at(span);
            match usage {
                _ if allowed => Ok(()),
                Use::File => Err(refusal.hint(format!("name it `{project}/{name}`"))),
                _ => Err(refusal),
            }
        };
        Error::all(references(recipe).into_iter().map(vet)).map(drop)
    }

    /// It takes an editor of every recipe that would run, and of every dataset that would be written.
    pub(super) fn may_run(&self, catalog: &Catalog, plan: &Plan) -> Result<()> {
        let (config, project) = (&catalog.config, self.project_in(catalog, "recipe", &plan.name, Role::Editor)?);
        let (reads, writes) =
            datasets_named(config, &plan.name, &config.declared("recipe", &plan.name.as_str().into())?.value);
        let mut authors = self.workspace.state()?.accounts()?;
        authors.retain(|account| account.role(&project) >= Some(Role::Editor));
        for (used, named, role) in [(&plan.reads, reads, Role::Viewer), (&plan.writes, writes, Role::Editor)] {
            for name in used.iter().map(|dataset| &dataset.name).filter(|name| config.get("datasets", name).is_some()) {
                let owner = self.project_in(catalog, "dataset", name, role)?;
                // A name that only an uploaded document holds has never been vetted, and any author may have put it there.
                let is_open = owner == EVERY_PROJECT || authors.iter().all(|author| author.role(&owner) >= Some(role));
                if !is_open && !named.contains(name) {
                    let refusal = forbidden(format!("`{name}` is outside the projects of this recipe's editors"));
                    return Err(refusal.hint("name it in the recipe itself, under `references`"));
                }
            }
        }
        plan.before.iter().chain(&plan.after).try_for_each(|plan| self.may_run(catalog, plan))
    }
}

pub(super) fn taken(name: &str) -> Error {
    forbidden(format!("the name `{name}` is in use outside your projects")).hint("choose another name")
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

fn connector_type(config: &Config, dataset: &Node) -> String {
    let connector: String = dataset.read_key("connector").ok().flatten().unwrap_or_default();
    let declared = config.get("connectors", &connector);
    declared.and_then(|entry| entry.value.read_key("type").ok().flatten()).unwrap_or_default()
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
