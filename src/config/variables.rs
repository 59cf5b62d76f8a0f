//! `${NAME}` in a setting: a value given on the command line, or else an environment variable. `$${` is `${` itself.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::{Node, NodeKind};
use crate::error::{Diagnostic, Error, Result};
use crate::journal::lock;

const OPENING: &str = "${";
const UNSET_HINT: &str = "set it where matchbook is started, or with `--set NAME=VALUE`";

pub type Values = BTreeMap<String, String>;

/// Like the environment, they belong to the process.
static GIVEN: Mutex<Values> = Mutex::new(BTreeMap::new());

pub fn set(values: &[(String, String)]) {
    lock(&GIVEN).extend(values.iter().cloned());
}

/// Whether all that is wrong is that a variable has no value.
pub fn is_unset(diagnostic: &Diagnostic) -> bool {
    diagnostic.hint.as_deref() == Some(UNSET_HINT)
}

/// The setting that stands for that very text.
pub fn escape(text: &str) -> String {
    text.replace(OPENING, "$${")
}

pub(super) fn are_in(text: &str) -> bool {
    replace_with(text, |_| Err(())).is_err()
}

pub(super) fn replace(text: &str, own: Option<&Values>) -> Result<String> {
    replace_with(text, |name| {
        let given = own.and_then(|own| own.get(name).cloned()).or_else(|| lock(&GIVEN).get(name).cloned());
        let value = given.or_else(|| std::env::var(name).ok());
        value.ok_or_else(|| Error::new(format!("the environment variable `{name}` is not set")).hint(UNSET_HINT))
    })
}

fn replace_with<E>(mut rest: &str, value_of: impl Fn(&str) -> Result<String, E>) -> Result<String, E> {
    let mut text = String::new();
    while let Some((before, after)) = rest.split_once(OPENING) {
        rest = match (before.strip_suffix('$'), after.split_once('}')) {
            (None, Some((name, after))) => {
                text.extend([before, &value_of(name)?]);
                after
            }
            (escaped, _) => {
                text.extend([escaped.unwrap_or(before), OPENING]);
                after
            }
        };
    }
    Ok(text + rest)
}

/// Lets a file's connector settings and table names hold variables even in quotes. Elsewhere quoted text may be
/// an expression or a pattern, in which `${` is ordinary.
pub(super) fn allow_in_quotes(file: &mut Node) {
    for (section, declarations) in children(file) {
        for (key, setting) in children(declarations).flat_map(|(_, declaration)| children(declaration)) {
            if section == "connectors" || section == "datasets" && ["table", "schema"].contains(&key.as_str()) {
                allow_anywhere_in(setting);
            }
        }
    }
}

/// Gives a node values of its own, for a caller whose values must not reach the rest of the process. Its text stays as
/// it was written, since they may be secrets.
pub(super) fn give(node: &mut Node, values: &Arc<Values>) {
    match &mut node.kind {
        NodeKind::Scalar(scalar) if scalar.from_environment => scalar.given = Some(values.clone()),
        NodeKind::List(items) => Arc::make_mut(items).iter_mut().for_each(|item| give(item, values)),
        _ => children(node).for_each(|(_, child)| give(child, values)),
    }
}

fn children(node: &mut Node) -> impl Iterator<Item = (&String, &mut Node)> {
    let entries = if let NodeKind::Map(entries) = &mut node.kind { Some(Arc::make_mut(entries)) } else { None };
    entries.into_iter().flatten().map(|(key, entry)| (key, &mut entry.value))
}

fn allow_anywhere_in(node: &mut Node) {
    match &mut node.kind {
        NodeKind::Scalar(scalar) => scalar.from_environment |= scalar.text.contains(OPENING),
        NodeKind::List(items) => Arc::make_mut(items).iter_mut().for_each(allow_anywhere_in),
        _ => children(node).for_each(|(_, child)| allow_anywhere_in(child)),
    }
}
