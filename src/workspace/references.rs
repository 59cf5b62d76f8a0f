//! The names that a declaration mentions, found without planning it, so also in a recipe that has mistakes.

use crate::config::{Node, NodeKind};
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
    ("review", Use::Writes),
    ("changes", Use::Writes),
    ("quarantine", Use::Writes),
    ("model", Use::File),
    ("save_model", Use::File),
    ("entities", Use::File),
];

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
                        None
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
