//! Postgres's names for the kinds of column.

use crate::connector::sql::kind::Kind;

/// Each kind's type for a new column comes first.
const TYPES: &[(&str, Kind)] = &[
    ("boolean", Kind::Bool),
    ("bigint", Kind::Int),
    ("bigint", Kind::LargeInt),
    ("integer", Kind::Int),
    ("smallint", Kind::Int),
    ("double precision", Kind::Float),
    ("real", Kind::Float),
    ("numeric", Kind::Decimal),
    ("date", Kind::Date),
    ("timestamp without time zone", Kind::DateTime),
    ("timestamp with time zone", Kind::Instant),
    ("time without time zone", Kind::Time),
    ("jsonb", Kind::Json),
    ("json", Kind::Json),
];

pub fn kind_of(type_name: &str) -> Kind {
    match type_name.strip_suffix("[]") {
        // Boxes alone are separated by semicolons.
        Some(item) if item != "box" => Kind::Array(kind_of(item).into()),
        _ => TYPES.iter().find(|(name, _)| *name == type_name).map_or(Kind::Text, |(_, kind)| kind.clone()),
    }
}

pub fn name_of(kind: &Kind) -> String {
    match kind {
        Kind::Array(item) => name_of(item) + "[]",
        _ => TYPES.iter().find(|(_, known)| known == kind).map_or("text", |(name, _)| name).to_owned(),
    }
}
