use std::borrow::Cow;

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use crate::config::{Spanned, from_node};
use crate::error::{Diagnostic, Error, Result};
use crate::table::{Name, Schema};
use crate::text::normalize::composed;
use crate::text::pattern::{Anchor, Pattern};

/// A `select` option: a list of names, or a regular expression. Left out, it is every column.
#[derive(Clone, Debug, Default)]
pub enum Selection {
    #[default]
    All,
    Names(Vec<Spanned<String>>),
    Pattern(Spanned<String>),
}

impl Selection {
    /// The columns of a table that keeps only the selected ones.
    pub fn schema(&self, incoming: &Schema, warnings: &mut Vec<Diagnostic>) -> Result<Schema> {
        let open = incoming.is_open() && !matches!(self, Selection::Names(_));
        Ok(Schema::new(self.resolve(incoming, warnings)?).with_open(open))
    }

    /// The selected columns: in the list's order, or else in the table's.
    pub fn resolve(&self, schema: &Schema, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Name>> {
        match self {
            Selection::All => Ok(schema.names().cloned().collect()),
            Selection::Names(names) => {
                let names = Error::all(names.iter().map(|name| name.check(|name| schema.resolve(name))))?;
                Ok(names.into_iter().collect::<IndexSet<_>>().into_iter().collect())
            }
            Selection::Pattern(pattern) => {
                match (pattern.check(|text| matching(text, schema)), schema.find(pattern)) {
                    (Ok(names), _) if !names.is_empty() => {
                        warnings.extend(selected_by_its_start(pattern, &names));
                        Ok(names)
                    }
                    (_, Some(name)) => Ok(vec![name.clone()]),
                    (Err(error), None) => Err(error),
                    _ if schema.is_open() => Ok(Vec::new()),
                    // A lone name that selects nothing is a misspelling; a pattern may well have no match.
                    _ if !pattern.contains(['.', '*', '|', '(', '[', '\\', '^', '+', '?']) => {
                        Err(Error::unknown("column", pattern, schema.names()).at(&pattern.span))
                    }
                    _ => {
                        warnings.push(Diagnostic::warning("this pattern selects no column", &pattern.span));
                        Ok(Vec::new())
                    }
                }
            }
        }
    }
}

/// As in matchID, the end anchor binds to the last alternative only.
fn matching(source: &str, schema: &Schema) -> Result<Vec<Name>> {
    let pattern = Pattern::new(&format!("{}$", composed(source)))?;
    let selected = |name: &Name| Ok(pattern.is_match(&composed(name), Anchor::Start)?.then(|| name.clone()));
    schema.names().map(selected).filter_map(Result::transpose).collect()
}

/// Whoever writes `tmp|note` rarely means `tmp_total`, which a `delete` would then drop unseen.
fn selected_by_its_start(pattern: &Spanned<String>, selected: &[Name]) -> Option<Diagnostic> {
    let whole = Pattern::new(&composed(pattern)).ok()?;
    let name = selected.iter().find(|name| whole.is_match(&composed(name), Anchor::Whole).is_ok_and(|is| !is))?;
    let message = format!("this pattern also selects `{name}`, of which it matches only the start");
    let hint = format!("for whole names, write `({})`", pattern.value);
    Some(Diagnostic { hint: Some(hint), ..Diagnostic::warning(message, &pattern.span) })
}

impl<'de> Deserialize<'de> for Selection {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Selection, D::Error> {
        from_node(input, |node| match node.items() {
            Some(_) => node.read().map(Selection::Names),
            None if node.is_null() => Ok(Selection::All),
            None => node.read().map(Selection::Pattern),
        })
    }
}

impl JsonSchema for Selection {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Selection".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        crate::config::OneOrMany::<String>::json_schema(generator)
    }
}
