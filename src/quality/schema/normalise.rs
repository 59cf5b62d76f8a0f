//! Which header is which declared column.

use indexmap::IndexMap;

use super::Verdicts;
use super::declaration::{DeclaredColumn, ExtraColumns};
use crate::error::Result;
use crate::quality::level::Level;
use crate::quality::options::refuse;
use crate::quality::sanitise::Sanitise;
use crate::table::{Name, Schema};

/// Headers match whatever their case, accents, spacing and punctuation, so `firstName` is `First name`.
fn key(header: &str) -> String {
    Some(Sanitise::Full.apply(header, "")).filter(|key| !key.is_empty()).unwrap_or_else(|| header.to_owned())
}

/// The level at which a missing column is reported, if it is.
fn level_if_missing(column: &DeclaredColumn) -> Result<Option<Level>> {
    let optional = column.options.meta || column.options.required == Some(false);
    match column.options.optional.as_ref().map(|node| (node.read::<bool>(), node)) {
        Some((Err(_), node)) => node.read().map(Some),
        Some((Ok(optional), _)) => Ok(Some(if optional { Level::Debug } else { Level::Reject })),
        None => Ok(Some(if optional { Level::Debug } else { Level::Reject }).filter(|_| !column.options.meta)),
    }
}

/// Each column of the normalised table, with the header that it comes from, unless it is missing.
pub fn plan(
    columns: &[&DeclaredColumn],
    input: &Schema,
    extras: ExtraColumns,
    verdicts: &mut Verdicts,
) -> Result<IndexMap<Name, Option<Name>>> {
    let mut owners = foldhash::HashMap::<String, Vec<&Name>>::default();
    for column in columns {
        owners.entry(key(&column.name)).or_default().push(&column.name);
    }
    for (column, variant) in
        columns.iter().flat_map(|column| column.options.variants.0.iter().map(move |variant| (column, variant)))
    {
        match owners
            .entry(key(variant))
            .or_insert_with(|| vec![&column.name])
            .iter()
            .find(|owner| ***owner != column.name)
        {
            Some(other) => {
                return Err(refuse(
                    &column.node,
                    "variants",
                    format!("has `{variant}`, which already means `{other}`"),
                ));
            }
            None => continue,
        }
    }
    let exact =
        |column: &&DeclaredColumn| (column.name.clone(), input.contains(&column.name).then(|| column.name.clone()));
    let mut sources: IndexMap<Name, Option<Name>> = columns.iter().map(exact).collect();
    let others: Vec<&Name> = input.names().filter(|header| !sources.contains_key(*header)).collect();
    for header in others {
        match owners.get(&key(header)).map(Vec::as_slice) {
            Some([name]) => match &mut sources[*name] {
                Some(other) => verdicts.remark(
                    Level::Reject,
                    "duplicate_column",
                    header,
                    format!("both this and `{other}` mean `{name}`"),
                ),
                source => {
                    *source = Some(header.clone());
                    verdicts.remark(Level::Debug, "renamed_column", header, format!("renamed to `{name}`"));
                }
            },
            _ if extras == ExtraColumns::Keep => drop(sources.insert(header.clone(), Some(header.clone()))),
            _ => verdicts.remark(Level::Debug, "extra_column", header, "not declared, so left out".to_owned()),
        }
    }
    for column in columns.iter().filter(|column| sources[&column.name].is_none()) {
        match level_if_missing(column)? {
            Some(Level::Reject) => {
                let near = crate::error::closest(&column.name, input.names().map(|name| &**name));
                let hint =
                    near.map(|near| format!("; if it is `{near}`, add that to its `variants`")).unwrap_or_default();
                verdicts.remark(Level::Reject, "required_column", &column.name, format!("required, and missing{hint}"));
            }
            Some(level) => verdicts.remark(level, "missing_column", &column.name, "missing, so left empty".to_owned()),
            None => {}
        }
    }
    Ok(sources)
}
