//! The person in JSON: models, the header of a set of entities, and the reports of runs.
//!
//! Each function takes the person out, and adds to `found` what it took.

use serde_json::Value as Json;

use super::person::Person;

/// In a report, these say what the run was, and quote nobody.
const STRUCTURE: [&str; 14] = [
    "id", "recipe", "project", "projects", "status", "started", "kind", "level", "tone", "trigger", "role", "version",
    "hash", "user",
];

/// A value that others have too keeps its count, on which their matches depend.
pub fn erase_in_model(person: &Person, json: &mut Json, found: &mut Vec<String>) {
    if let Some(items) = json.as_array_mut() {
        items.iter_mut().for_each(|item| erase_in_model(person, item, found));
    }
    for (key, value) in json.as_object_mut().into_iter().flatten() {
        match (key.as_str(), value) {
            ("frequencies", Json::Object(tables)) => {
                for (_, counts) in tables.iter_mut().filter(|(name, _)| *name != "triples") {
                    let Some(counts) = counts.as_object_mut() else { continue };
                    let own: Vec<String> =
                        counts.keys().filter(|text| person.pseudonym(text).is_some()).cloned().collect();
                    counts.retain(|text, _| !own.contains(text));
                    found.extend(own);
                }
            }
            // A forest knows its categories by their rank, and an id that is retired must stay so.
            ("categorical", Json::Object(columns)) => {
                columns.values_mut().for_each(|values| rename(person, values, found))
            }
            ("veto" | "sure_if", Json::Array(rules)) => {
                rules.iter_mut().for_each(|rule| rename_in_quotes(person, rule, found))
            }
            ("retired", ids) => rename(person, ids, found),
            (_, value) => erase_in_model(person, value, found),
        }
    }
}

fn rename(person: &Person, list: &mut Json, found: &mut Vec<String>) {
    for item in list.as_array_mut().into_iter().flatten() {
        if let Some((text, pseudonym)) = item.as_str().and_then(|text| Some((text.to_owned(), person.pseudonym(text)?)))
        {
            found.push(text);
            *item = pseudonym.into();
        }
    }
}

/// Only the texts that a rule quotes change, so that it can still be evaluated.
fn rename_in_quotes(person: &Person, rule: &mut Json, found: &mut Vec<String>) {
    let Json::String(rule) = rule else { return };
    let mut renamed = rule.clone();
    for quote in ['\'', '"'] {
        for text in rule.split(quote).skip(1).step_by(2) {
            let Some(pseudonym) = person.pseudonym(text).filter(|_| !text.contains(['\'', '"'])) else { continue };
            renamed = renamed.replace(&format!("{quote}{text}{quote}"), &format!("{quote}{pseudonym}{quote}"));
            found.push(text.to_owned());
        }
    }
    *rule = renamed;
}

pub fn erase_in_report(person: &Person, json: &mut Json, found: &mut Vec<String>) {
    redact_all(person, json, false, found);
}

/// A step is free to put anything anywhere in its details, even in a key.
fn redact_all(person: &Person, json: &mut Json, is_in_details: bool, found: &mut Vec<String>) {
    match json {
        Json::String(text) => redact(person, text, found),
        Json::Array(items) => items.iter_mut().for_each(|item| redact_all(person, item, is_in_details, found)),
        Json::Object(entries) => {
            for (mut key, mut value) in std::mem::take(entries) {
                if is_in_details || !STRUCTURE.contains(&key.as_str()) {
                    redact_all(person, &mut value, is_in_details || key == "details", found);
                }
                if is_in_details {
                    redact(person, &mut key, found);
                }
                entries.insert(key, value);
            }
        }
        _ => {}
    }
}

fn redact(person: &Person, text: &mut String, found: &mut Vec<String>) {
    if let Some(redacted) = person.redact(text) {
        found.extend(changed_lines(text, &redacted));
        *text = redacted;
    }
}

pub fn changed_lines(before: &str, after: &str) -> Vec<String> {
    let changed = before.lines().zip(after.lines()).filter(|(before, after)| before != after);
    changed.map(|(line, _)| super::records::shown(std::iter::once(line))).collect()
}
