//! Writes a recipe's `schedule` into its YAML, and leaves the rest of the text as it is.

use serde_json::json;

use super::secrets::splice;
use super::yaml::without_mark;
use crate::config::{Entry, Node, Schedule};
use crate::error::{Error, Result, Span};
use crate::run;
use crate::state::accounts::Role;
use crate::workspace::Member;

const KEY: &str = "schedule";

impl Member {
    /// `None` takes it away.
    pub fn set_schedule(&self, recipe: &str, schedule: Option<&Schedule>) -> Result<()> {
        let found = self.find("recipe", recipe, Role::Editor)?;
        schedule.map_or(Ok(()), Schedule::check)?;
        if schedule.is_some_and(|schedule| schedule.on_change) {
            run::watched_version(&found.catalog, found.catalog.config.find("recipe", &found.name.as_str().into())?)?;
        }
        let refusal =
            || Error::new(format!("the YAML of `{}` is written in a way that only the editor can change", found.name));
        self.edit(&mut |files| {
            let text = without_mark(self.editable(files, &found.file)?.unwrap_or_default());
            let declared =
                |text: &str| Node::parse(&found.file, text).ok()?.get("recipes")?.entry(&found.name).cloned();
            let before = declared(text).ok_or_else(refusal)?;
            let edited = splice(text, change(&before, schedule).into_iter().collect());
            let after = declared(&edited).ok_or_else(refusal)?;
            let rest = |recipe: &Entry| recipe.value.filtered(|key| key != KEY).as_written();
            if rest(&before) != rest(&after)
                || after.value.get(KEY).map_or(Ok(None), Schedule::read)?.as_ref() != schedule
            {
                return Err(refusal());
            }
            files.insert(found.file.clone(), edited);
            Ok(())
        })
    }
}

/// The new text, and what it replaces.
fn change(recipe: &Entry, schedule: Option<&Schedule>) -> Option<(String, Span)> {
    let (_, first) = recipe.value.entries().next()?;
    let Span { file, range } = &first.key_span;
    let is_in_braces = file.text.get(recipe.key_span.range.end..range.start)?.contains('{');
    let line_start = file.text[..range.start].rfind('\n').map_or(0, |at| at + 1);
    let before = |at: usize| Span { file: file.clone(), range: at..at };
    let line = |schedule: &Schedule| {
        let ending = if file.text.contains("\r\n") { "\r\n" } else { "\n" };
        format!("{}{KEY}: {}{ending}", &file.text[line_start..range.start], written(schedule))
    };
    match (recipe.value.entry(KEY), is_in_braces) {
        (Some(old), false) => Some((schedule.map(line).unwrap_or_default(), old.own_lines()?)),
        (Some(old), true) => Some((schedule.map_or("null".to_owned(), written), with_closing_brace(&old.value)?)),
        (None, false) => Some((line(schedule?), before(line_start))),
        (None, true) => Some((format!("{KEY}: {}, ", written(schedule?)), before(range.start))),
    }
}

/// The span of a map ends with its last value.
fn with_closing_brace(value: &Node) -> Option<Span> {
    let Span { file, range } = value.span.clone();
    let rest = if value.is_map() { file.text[range.end..].find('}')? + 1 } else { 0 };
    Some(Span { file, range: range.start..range.end + rest })
}

fn written(schedule: &Schedule) -> String {
    let settings = json!(schedule);
    let settings = settings.as_object().into_iter().flatten().map(|(key, value)| format!("{key}: {value}"));
    format!("{{{}}}", settings.collect::<Vec<_>>().join(", "))
}
