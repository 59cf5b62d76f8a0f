//! A cluster takes the dot in a field's name for a path, so it cannot hold both `Amount` and `Amount.1`, nor `No.`.
//! Such a column is stored under another name, which only the cluster sees.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::table::Schema;

const DOT: &str = "__dot__";
/// The keys of a search body whose values name fields.
const NAMING_KEYS: [&str; 6] = ["field", "fields", "default_field", "_source", "includes", "sort"];

/// The field of each column that does not have its own name.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct FieldNames(BTreeMap<String, String>);

impl FieldNames {
    /// Adds those of `new` columns that need it, beside the `stored` ones.
    pub fn extended(mut self, stored: &Schema, new: &Schema) -> FieldNames {
        for name in new.names().filter(|name| !stored.contains(name)) {
            let mut parents = name.match_indices('.').map(|(at, _)| &name[..at]);
            let has_blank_part = name.contains('.') && name.split('.').any(|part| part.trim().is_empty());
            if has_blank_part || parents.any(|parent| new.contains(parent) || stored.contains(parent)) {
                self.0.insert(name.to_string(), name.replace('.', DOT));
            }
        }
        self
    }

    pub fn field<'a>(&'a self, column: &'a str) -> &'a str {
        self.0.get(column).map_or(column, String::as_str)
    }

    pub fn column<'a>(&'a self, field: &'a str) -> &'a str {
        self.0.iter().find(|(_, known)| *known == field).map_or(field, |(column, _)| column)
    }

    /// Rewrites a search body, or the properties of a mapping.
    pub fn translate(&self, body: &mut Json) {
        if !self.0.is_empty() {
            self.translate_part(body, false);
        }
    }

    fn translate_part(&self, part: &mut Json, names_fields: bool) {
        match part {
            Json::String(path) if names_fields => *path = self.path(path),
            Json::Array(items) => items.iter_mut().for_each(|item| self.translate_part(item, names_fields)),
            Json::Object(entries) => {
                for (key, mut value) in std::mem::take(entries) {
                    self.translate_part(&mut value, NAMING_KEYS.contains(&key.as_str()));
                    entries.insert(self.path(&key), value);
                }
            }
            _ => {}
        }
    }

    /// A column's name, perhaps followed by `.keyword` or `^2`. The longest name that fits wins.
    fn path(&self, path: &str) -> String {
        let renamed = self.0.iter().rev().find_map(|(column, field)| {
            let rest =
                path.strip_prefix(column.as_str()).filter(|rest| rest.is_empty() || rest.starts_with(['.', '^']))?;
            Some(format!("{field}{rest}"))
        });
        renamed.unwrap_or_else(|| path.to_owned())
    }
}
