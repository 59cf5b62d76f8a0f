//! Rewrites the places where the YAML names a dataset, a file or a project, so that each goes on meaning the same one.

use serde_json::json;

use super::secrets::splice;
use super::yaml::{Files, without_mark};
use crate::config::{Node, project_of_file};
use crate::connector::{Catalog, Mention};
use crate::error::Span;
use crate::run;

/// Renames one of the `datasets` or `recipes` of the project of `catalog`, which was read from `files`.
pub(crate) fn rename_in(files: &mut Files, catalog: &Catalog, section: &str, name: &str, to: &str) {
    let project = catalog.project();
    let mut replacements = Vec::new();
    for Mention { span, .. } in mentions(catalog, project).filter(|it| it.section == section && it.name == name) {
        // Another project may have a dataset of the new name.
        let is_own = project_of_file(&span.file.name) == project;
        replacements.push(naming(&if is_own { to.to_owned() } else { format!("{project}/{to}") }, span));
    }
    for (path, text) in files.iter().filter(|(path, _)| project_of_file(path) == project) {
        let file = Node::parse(path, text).unwrap_or_default();
        let declared = file.get(section).and_then(|declarations| declarations.entry(name));
        replacements.extend(declared.map(|entry| naming(to, entry.key_span.clone())));
    }
    replace(files, replacements);
}

/// `tables` are where datasets name a file.
pub(crate) fn rename_table_in(files: &mut Files, tables: Vec<Span>, to: &str) {
    // In a `table`, `${` would start a variable.
    let to = to.replace("${", "$${");
    replace(files, tables.into_iter().map(|table| naming(&to, table)).collect());
}

/// With no new name, nothing is left that a later project of the old one would answer to.
pub(crate) fn rename_project_in(files: &mut Files, catalog: &Catalog, project: &str, to: Option<&str>) {
    let qualifier = to.map_or_else(|| format!("{project} (deleted)"), str::to_owned);
    let is_qualified = |it: &Mention| it.span.text().contains(&format!("{project}/{}", it.name));
    let qualified = mentions(catalog, project).filter(is_qualified);
    let mut replacements: Vec<_> = qualified.map(|it| naming(&format!("{qualifier}/{}", it.name), it.span)).collect();
    for (path, text) in files.iter() {
        let file = Node::parse(path, text).unwrap_or_default();
        let listed = lists_of_projects(&file).flat_map(|list| list.items().unwrap_or(std::slice::from_ref(list)));
        let own = listed.filter(|item| item.read::<String>().is_ok_and(|listed| listed == project));
        replacements.extend(own.map(|item| match to {
            Some(to) => naming(to, item.span.clone()),
            None => ("null".to_owned(), item.span.clone()),
        }));
    }
    replace(files, replacements);
}

/// Each `lend`, and the projects in which a group of single sign-on has a role.
fn lists_of_projects(file: &Node) -> impl Iterator<Item = &Node> {
    fn values(node: &Node) -> impl Iterator<Item = &Node> {
        node.entries().map(|(_, entry)| &entry.value)
    }
    let declarations = ["datasets", "recipes"].into_iter().filter_map(|section| file.get(section)).flat_map(values);
    let providers = file.get("global").and_then(|global| global.get("sso")).into_iter().flat_map(values);
    let groups = providers.filter_map(|provider| provider.get("groups")).flat_map(values);
    declarations.filter_map(|declaration| declaration.get("lend")).chain(groups.flat_map(values))
}

/// Where any recipe names something of that project's.
fn mentions(catalog: &Catalog, project: &str) -> impl Iterator<Item = Mention> {
    let all = catalog.config.definitions("recipes").flat_map(|recipe| run::uses(catalog, recipe).mentions);
    all.filter(move |mention| mention.project == project)
}

/// A name in the place of another. Quotes stay, since YAML that is written as JSON needs them.
fn naming(name: &str, span: Span) -> (String, Span) {
    let is_word =
        name.starts_with(char::is_alphabetic) && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    let is_plain = is_word && !name.eq_ignore_ascii_case("null") && !span.text().starts_with(['"', '\'']);
    (if is_plain { name.to_owned() } else { json!(name).to_string() }, span)
}

fn replace(files: &mut Files, replacements: Vec<(String, Span)>) {
    for (path, text) in files {
        // A span may also be in an uploaded document of the same name.
        let is_here = |span: &Span| span.file.name == *path && span.file.text == without_mark(text);
        let here: Vec<_> = replacements.iter().filter(|(_, span)| is_here(span)).cloned().collect();
        if !here.is_empty() {
            *text = splice(without_mark(text), here);
        }
    }
}
