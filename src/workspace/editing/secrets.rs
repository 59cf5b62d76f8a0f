//! Passwords written in a connector or under `global` stay on the server: an editor gets dots, and saving the dots keeps the password.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::config::{Node, NodeKind};
use crate::error::{Error, Result, Span};

const DOT: char = '•';
const SECRET_WORDS: [&str; 5] = ["password", "secret", "token", "key", "webhook"];

/// One dot for each UTF-16 unit, so that a diagnostic's place is the same with dots as without.
pub(crate) fn conceal(yaml: &str) -> String {
    let dots = |span: &Span| DOT.to_string().repeat(span.text().encode_utf16().count());
    let secrets = guarded_values(yaml).into_iter().filter(|(path, span)| is_secret(path, span.text()));
    splice(yaml, secrets.map(|(_, span)| (dots(&span), span)).collect())
}

/// Puts back, from the `saved` text, what [`conceal`] took out.
pub(crate) fn restore(yaml: &str, saved: &str) -> Result<String> {
    let saved = guarded_values(saved);
    let concealed = guarded_values(yaml).into_iter().filter(|(_, span)| span.text().contains(DOT));
    let restored = concealed.map(|(path, span)| match saved.get(&path) {
        Some(secret) if span.text().chars().all(|character| character == DOT) => Ok((secret.text().to_owned(), span)),
        _ => Err(Error::new("these dots stand for no saved secret").at(&span).hint("type the whole value again")),
    });
    Ok(splice(yaml, Error::all(restored)?))
}

/// Replaces each span of `text`.
pub(crate) fn splice(text: &str, mut replacements: Vec<(String, Span)>) -> String {
    let mut text = text.to_owned();
    replacements.sort_by_key(|(_, span)| Reverse(span.range.start));
    replacements.dedup_by_key(|(_, span)| span.range.start);
    for (replacement, span) in replacements {
        text.replace_range(span.range, &replacement);
    }
    text
}

fn is_secret(path: &[String], value: &str) -> bool {
    let is_variable = value.trim_matches(['"', '\'']).strip_prefix("${").is_some_and(|rest| rest.ends_with('}'));
    let named_so = path.last().is_some_and(|key| SECRET_WORDS.iter().any(|word| key.contains(word)));
    !is_variable && (named_so || value.contains('@') || value.contains("password="))
}

/// Every value under `connectors`, and the secrets of single sign-on, notices and mail, by its keys.
fn guarded_values(yaml: &str) -> BTreeMap<Vec<String>, Span> {
    fn visit(node: &Node, path: Vec<String>, found: &mut BTreeMap<Vec<String>, Span>) {
        let mut descend = |key: String, inner| visit(inner, [&path[..], &[key]].concat(), found);
        match &node.kind {
            NodeKind::Map(entries) => entries.iter().for_each(|(key, entry)| descend(key.clone(), &entry.value)),
            NodeKind::List(items) => items.iter().enumerate().for_each(|(at, item)| descend(at.to_string(), item)),
            NodeKind::Scalar(_) => drop(found.insert(path, node.span.clone())),
            NodeKind::Empty => {}
        }
    }
    let mut found = BTreeMap::new();
    let file = Node::parse("", yaml).unwrap_or_default();
    if let Some(connectors) = file.get("connectors") {
        visit(connectors, vec!["connectors".to_owned()], &mut found);
    }
    let global = |section: &str| file.get("global").and_then(|global| global.get(section));
    for (section, secrets) in [("sso", &["client_secret"][..]), ("notices", &["webhook", "token"])] {
        for (name, settings) in global(section).into_iter().flat_map(Node::entries) {
            let secrets = settings.value.filtered(|key| secrets.contains(&key));
            visit(&secrets, vec![section.to_owned(), name.clone()], &mut found);
        }
    }
    if let Some(mail) = global("mail") {
        visit(&mail.filtered(|key| key == "password"), vec!["mail".to_owned()], &mut found);
    }
    found
}
