//! A schema drafted from a survey.

use serde_json::{Value as Json, json};

use super::draft_dates::enclosing;
use super::draft_rules::widened;
use super::survey::Survey;
use super::surveyed::{Range, Surveyed};
use super::{ColumnKind, MOST_LISTED};

/// The options of a `schema` step. A column has a type only if every value of it does.
pub fn draft_schema(survey: &Survey, name: &str) -> Json {
    let columns: Json =
        survey.columns.iter().map(|column| (&column.profile.name, declaration(column, survey.rows))).collect();
    json!({"name": name, "columns": columns})
}

fn declaration(column: &Surveyed, rows: u64) -> Json {
    let profile = &column.profile;
    let typed = Some(column).filter(|column| column.settled && column.is_clean()).and_then(typed);
    let (mut declared, bounds) = typed.unwrap_or((json!({"type": "str"}), None));
    let mut checks = Vec::new();
    if profile.blanks == 0 && rows > 0 {
        declared["nullable"] = false.into();
    }
    if profile.distinct == rows && rows >= 20 && matches!(profile.kind, ColumnKind::Integer | ColumnKind::Text) {
        checks.push(json!({"unique": {"error": "any"}}));
    }
    if let Some([low, high]) = bounds {
        (declared["min_value"], declared["max_value"], declared["on_error"]) = (low, high, "collect".into());
    }
    if profile.kind == ColumnKind::Category && profile.blanks == 0 && column.values.len() <= MOST_LISTED {
        let mut values: Vec<&str> = column.values.iter().map(|(value, _)| value.as_str()).collect();
        values.sort_unstable();
        checks.push(json!({"is_in": {"values": values, "warning": "any"}}));
    }
    if !checks.is_empty() {
        declared["checks"] = checks.into();
    }
    declared
}

fn typed(column: &Surveyed) -> Option<(Json, Option<[Json; 2]>)> {
    let (kind, formats) = (column.profile.kind, &column.profile.formats);
    let mut declared = json!({"type": kind});
    let bounds = match &column.range {
        Range::Numbers { .. } if column.facts.amounts > 0 => return None,
        Range::Numbers { low, high, mark, .. } => {
            if !formats.is_empty() {
                declared["decimal_sep"] = mark.as_str().into();
            }
            Some(widened(low, high))
        }
        // A century is never guessed.
        Range::Dates(..) if formats.iter().any(|format| format.value.contains("%y")) => return None,
        Range::Dates(low, high) => {
            let order = formats.iter().find_map(|format| match format.value.as_bytes() {
                [b'%', first @ (b'd' | b'm'), ..] if format.value.contains("%m") => Some(*first == b'd'),
                _ => None,
            });
            if let Some(day_first) = order {
                declared["day_first"] = day_first.into();
            }
            Some(enclosing(*low, *high).map(|bound| kind.show(bound).into()))
        }
        Range::None if kind == ColumnKind::Boolean => None,
        Range::None => return None,
    };
    Some((declared, bounds))
}
