//! Writes declarations as people write them, and changes one option of a file without touching the rest.

use serde_json::{Value as Json, json};

use super::yaml::{Files, without_mark};
use crate::config::{Node, NodeKind, variables};
use crate::error::{Error, Result, Span};

/// What YAML, in one version or another, reads as something other than text.
const KEYWORDS: [&str; 12] = ["null", "true", "false", "yes", "no", "y", "n", "on", "off", "none", "nan", "inf"];
/// A list or a map that fits in this many characters stays on one line.
const WIDTH: usize = 100;

fn text(text: &str) -> String {
    let is_plain = text.starts_with(char::is_alphabetic)
        && !text.ends_with(' ')
        && text.chars().all(|letter| letter.is_alphanumeric() || "_-./ ".contains(letter))
        && !KEYWORDS.contains(&text.to_lowercase().as_str());
    if is_plain { text.to_owned() } else { json!(text).to_string() }
}

fn key(key: &str) -> String {
    if key == "on" { key.to_owned() } else { text(key) }
}

fn on_one_line(value: &Json) -> String {
    match value {
        Json::String(value) => text(value),
        Json::Array(items) => format!("[{}]", items.iter().map(on_one_line).collect::<Vec<_>>().join(", ")),
        Json::Object(entries) => {
            let entries = entries.iter().map(|(name, value)| format!("{}: {}", key(name), on_one_line(value)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

fn lines(value: &Json) -> Vec<String> {
    let items: Vec<&Json> = match value {
        Json::Array(items) => items.iter().collect(),
        Json::Object(entries) => entries.values().collect(),
        _ => Vec::new(),
    };
    let is_flat =
        |item: &&Json| !item.is_object() && !item.as_array().is_some_and(|list| list.iter().any(Json::is_object));
    let line = on_one_line(value);
    if items.is_empty() || items.iter().all(is_flat) && line.len() <= WIDTH {
        return vec![line];
    }
    let indented = |line: String| format!("  {line}");
    let mut all = Vec::new();
    for (name, value) in value.as_object().into_iter().flatten() {
        match &lines(value)[..] {
            [only] if *only == on_one_line(value) => all.push(format!("{}: {only}", key(name))),
            inner => all.extend([format!("{}:", key(name))].into_iter().chain(inner.iter().cloned().map(indented))),
        }
    }
    for item in value.as_array().into_iter().flatten() {
        let mut inner = lines(item).into_iter();
        all.extend(inner.next().map(|first| format!("- {first}")));
        all.extend(inner.map(indented));
    }
    all
}

/// In a `table`, `${` would start a variable even within quotes.
pub(crate) fn escaped(mut dataset: Json) -> Json {
    if let Some(table) = dataset["table"].as_str() {
        dataset["table"] = json!(variables::escape(table));
    }
    dataset
}

pub(crate) fn document(comment: &str, declarations: &Json) -> String {
    format!("# {comment}\n{}\n", lines(declarations).join("\n"))
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}

/// Where a value ends, with the brackets that close it.
fn end_of(text: &str, value: &Node) -> usize {
    let last = match &value.kind {
        NodeKind::List(items) => items.last(),
        NodeKind::Map(entries) => entries.last().map(|(_, entry)| &entry.value),
        _ => return value.span.range.end,
    };
    let end = last.map_or(value.span.range.start, |last| end_of(text, last));
    let is_bracketed = text[value.span.range.start..].starts_with(['[', '{']);
    text[end..].find([']', '}']).filter(|_| is_bracketed).map_or(end, |at| end + at + 1)
}

/// `text`, with what follows the key at `owner` replaced by `value`.
fn replaced(text: &str, owner: &Span, old: &Node, value: &Json) -> String {
    let rest = &text[owner.range.end..];
    let end = match rest.trim_start_matches(' ').starts_with(':') {
        true if old.span.text().is_empty() && old.is_null() => owner.range.end + rest.find(':').unwrap_or(0) + 1,
        true => end_of(text, old),
        false => owner.range.end,
    };
    format!("{}: {}{}", &text[..owner.range.end], on_one_line(value), &text[end.max(owner.range.end)..])
}

/// Sets one option in `options`, which follow the key at `owner`. `files` are those that both were read from.
pub(crate) fn set_option(files: &mut Files, owner: &Span, options: &Node, name: &str, value: &Json) -> Result<()> {
    let by_hand = || Error::new(format!("`{name}` cannot be set for you here")).hint("set it in the editor").at(owner);
    let first = options.entries().map(|(_, entry)| &entry.key_span).find(|span| span.file.name == owner.file.name);
    let path = options.entry(name).map_or(&owner.file.name, |entry| &entry.key_span.file.name);
    let old = files.get(path).map(|text| without_mark(text)).ok_or_else(by_hand)?;
    let new = match (options.entry(name), first) {
        (Some(entry), _) if entry.key_span.file.text == old => replaced(old, &entry.key_span, &entry.value, value),
        _ if owner.file.text != old => return Err(by_hand()),
        (_, None) => replaced(old, owner, options, &json!({name: value})),
        // It comes from an anchor, which other declarations may share.
        (_, Some(first)) if first.range.start < owner.range.end => return Err(by_hand()),
        (_, Some(first)) => {
            let at = first.range.start;
            let is_bracketed =
                old[owner.range.end..at].lines().any(|line| line.split('#').next().is_some_and(|it| it.contains('{')));
            let gap =
                if is_bracketed { ", ".to_owned() } else { format!("\n{}", " ".repeat(at - line_start(old, at))) };
            format!("{}{name}: {}{gap}{}", &old[..at], on_one_line(value), &old[at..])
        }
    };
    Node::parse(path, &new).map_err(|_| by_hand())?;
    files.insert(path.clone(), new);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_is_set_however_its_map_is_written() {
        for (before, after) in [
            ("step: {a: 1} # note\nnext: 2\n", "step: {x: 0.9, a: 1} # note\nnext: 2\n"),
            ("step:\n  # {note}\n  a: 1\nnext: 2\n", "step:\n  # {note}\n  x: 0.9\n  a: 1\nnext: 2\n"),
            ("step:\n  x: 1 # note\n", "step:\n  x: 0.9 # note\n"),
            ("step: {x: {a: [b], c: 'd'}, y: 2}\n", "step: {x: 0.9, y: 2}\n"),
            ("step:\n  x:\n    a: b\n  y: 2\n", "step:\n  x: 0.9\n  y: 2\n"),
            ("step: {}\nnext: 2\n", "step: {x: 0.9}\nnext: 2\n"),
            ("step:\nnext: 2\n", "step: {x: 0.9}\nnext: 2\n"),
            ("step: true\n", "step: {x: 0.9}\n"),
            ("{\"step\": {\"a\": 1}}", "{\"step\": {x: 0.9, \"a\": 1}}"),
        ] {
            let mut files = Files::from([("f.yml".to_owned(), before.to_owned())]);
            let file = Node::parse("f.yml", before).unwrap();
            let step = file.entry("step").unwrap();
            set_option(&mut files, &step.key_span, &step.value, "x", &json!(0.9)).unwrap();
            assert_eq!(files["f.yml"], after);
        }
    }

    #[test]
    fn a_document_reads_back_as_it_was_given() {
        let awkward =
            ["NO", "0", "01300", "a: b", "${HOME}", "- x", "é à", " x", "#", "a\nb", "", "null", "[x]", "1e3"];
        let steps: Vec<Json> =
            awkward.iter().map(|text| json!({"map": {*text: text}, "on": [{"left": [text]}]})).collect();
        let declarations = json!({"recipes": {"go": {"steps": steps, "all": awkward, "none": [], "number": 0.5}}});
        let read = Node::parse("f.yml", &document("A note.", &declarations)).unwrap();
        assert!(!read.reads_environment());
        assert_eq!(read.as_written(), declarations);
    }
}
