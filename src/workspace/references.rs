//! The names that a declaration mentions, found without planning it, so also in a recipe that has mistakes.

use crate::config::{Config, Node, NodeKind};
use crate::error::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Reads,
    Writes,
    /// A recipe, or a built-in step.
    Calls,
    /// A model or another file that no dataset declares.
    File,
}

pub(super) struct Reference<'a> {
    pub usage: Use,
    pub name: &'a str,
    pub span: &'a Span,
}

/// The steps' options whose value is a name.
const NAMING_OPTIONS: &[(&str, Use)] = &[
    ("dataset", Use::Reads),
    ("rules", Use::Reads),
    ("document", Use::Reads),
    ("options", Use::Reads),
    ("original_reference", Use::Reads),
    ("save_to", Use::Writes),
    ("review", Use::Writes),
    ("changes", Use::Writes),
    ("quarantine", Use::Writes),
    ("model", Use::File),
    ("save_model", Use::File),
    ("entities", Use::File),
];

/// The steps whose argument, or else whose option `name`, is a name.
const NAMING_STEPS: &[(&str, Use)] = &[("schema", Use::Reads), ("build_model", Use::File), ("apply_model", Use::File)];

/// The steps whose keys are the user's column names, which may be spelt like one of those options.
const COLUMN_STEPS: &[&str] = &["eval", "map", "rename", "fillna"];

pub(super) fn references(recipe: &Node) -> Vec<Reference<'_>> {
    let mut found = Vec::new();
    for (key, entry) in recipe.entries() {
        match key.as_str() {
            "phases" => entry.value.entries().for_each(|(_, steps)| visit(&steps.value, Some(Use::Calls), &mut found)),
            "steps" | "before" | "run" | "after" => visit(&entry.value, Some(Use::Calls), &mut found),
            "input" => visit(&entry.value, Some(Use::Reads), &mut found),
            "output" => visit(&entry.value, Some(Use::Writes), &mut found),
            _ => {}
        }
    }
    found
}

fn visit<'a>(node: &'a Node, usage: Option<Use>, found: &mut Vec<Reference<'a>>) {
    match &node.kind {
        NodeKind::Empty => {}
        NodeKind::Scalar(scalar) => {
            let name =
                if usage == Some(Use::Calls) { scalar.text.trim_end_matches('&').trim_end() } else { &scalar.text };
            found.extend(usage.filter(|_| !node.is_null()).map(|usage| Reference { usage, name, span: &node.span }));
        }
        NodeKind::List(items) => items.iter().for_each(|item| visit(item, usage, found)),
        NodeKind::Map(entries) => {
            for (key, entry) in entries.iter() {
                let inner = match usage {
                    Some(Use::Calls) => {
                        found.push(Reference { usage: Use::Calls, name: key, span: &entry.key_span });
                        if COLUMN_STEPS.contains(&key.as_str()) {
                            continue;
                        }
                        NAMING_STEPS.iter().find(|(step, _)| step == key).map(|(_, usage)| *usage)
                    }
                    _ if key == "references" => {
                        entry.value.entries().for_each(|(_, name)| visit(&name.value, Some(Use::Reads), found));
                        continue;
                    }
                    Some(Use::Reads) if key == "filter" => Some(Use::Calls),
                    Some(Use::Writes) if key == "dataset" => usage,
                    Some(Use::File) if key == "name" => usage,
                    _ => NAMING_OPTIONS.iter().find(|(option, _)| option == key).map(|(_, usage)| *usage),
                };
                visit(&entry.value, inner, found);
            }
        }
    }
}

/// The datasets that a recipe reads and those that it writes, with those of the recipes that it calls as steps.
pub(super) fn datasets_named(config: &Config, name: &str, recipe: &Node) -> (Vec<String>, Vec<String>) {
    let (mut reads, mut writes, mut called) = (Vec::new(), Vec::new(), vec![name.to_owned()]);
    let mut to_visit = vec![recipe.filtered(|key| !["before", "run", "after"].contains(&key))];
    while let Some(recipe) = to_visit.pop() {
        for reference in references(&recipe) {
            let (list, section) = match reference.usage {
                Use::Reads => (&mut reads, "datasets"),
                Use::Writes => (&mut writes, "datasets"),
                Use::Calls => (&mut called, "recipes"),
                Use::File => continue,
            };
            if let Some(found) =
                config.get(section, reference.name).filter(|_| !list.iter().any(|known| known == reference.name))
            {
                list.push(reference.name.to_owned());
                to_visit.push(found.value.filtered(|key| ["steps", "phases"].contains(&key)));
            }
        }
    }
    (reads, writes)
}
