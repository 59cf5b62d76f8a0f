//! A validation document drafted from what the validator itself measures, so that it is sure to pass.

use serde_json::{Value as Json, json};

use super::MOST_LISTED;
use super::survey::Survey;
use crate::config::Node;
use crate::error::Result;
use crate::quality::inspection::Secrets;
use crate::quality::parser::Kind;
use crate::quality::validation::{CRITICAL, Columns, Inference, NULL_WORDS, Typing, Validator};
use crate::state::Home;
use crate::table::Stream;

/// `read` gives the rows, which are read once more, or twice if `options` do not type the columns.
pub fn draft_validation(
    survey: &Survey,
    name: &str,
    options: &Node,
    home: &Home,
    read: impl Fn() -> Result<Stream>,
) -> Result<Json> {
    let mut columns = Columns::read(options, &survey.sample.schema())?;
    if columns.typing == Typing::Pending {
        survey.sample.names().try_for_each(|name| columns.resolve(&(**name).into()).map(drop))?;
        let mut inference = Inference::new(&columns)?;
        read()?.batches().try_for_each(|batch| inference.observe(&batch?))?;
        columns = inference.finish();
    }
    let questions = |(name, kind): (&str, Kind)| {
        let surveyed = survey.columns.iter().find(|column| column.profile.name == name);
        let is_short =
            surveyed.is_some_and(|column| column.profile.distinct as usize <= MOST_LISTED + NULL_WORDS.len());
        let contain = json!({"type": "contain", "rule": "all", "values": [], "report_limit": null});
        let range = json!({"type": "statistic_in_interval", "statistic": ["min", "max"], ">=": 0});
        let statements = [
            (is_short && kind != Kind::Integer).then_some(contain),
            Some(json!({"type": "not_null"})),
            Some(json!({"type": "row_count", "distinct": true})),
            kind.is_numeric().then_some(range),
            Some(json!({"type": "unique"})),
        ];
        json!({"scope": name, "statements": statements.into_iter().flatten().collect::<Json>()})
    };
    let scope: Vec<&str> = columns.typed.keys().map(|name| &**name).collect();
    let whole =
        json!({"scope": scope, "statements": [{"type": "not_null"}, {"type": "row_count"}, {"type": "unique"}]});
    let items: Json =
        [whole].into_iter().chain(scope.iter().map(|name| questions((name, columns.kind(name))))).collect();
    let document = json!({"name": name, "description": "Drafted from the data; adjust it to what must always hold.", "items": items});

    let (validator, measures) = Validator::plan(&Node::from(&document), columns.clone())?;
    let mut readings = measures.readings(home);
    read()?.ordered(move |batch| measures.take(&batch)).try_for_each(|partial| readings.add(partial?))?;
    let mut document = validator.conclude(readings.finish()?, CRITICAL, &Secrets::default()).details;
    for item in document["items"].as_array_mut().into_iter().flatten() {
        let kind = columns.kind(item["scope"].as_str().unwrap_or_default());
        item["statements"] =
            item["statements"].as_array().into_iter().flatten().filter_map(|asked| observed(asked, kind)).collect();
    }
    Ok(document)
}

/// The statement that its own report makes true, if there is anything to state.
fn observed(asked: &Json, kind: Kind) -> Option<Json> {
    let (detail, mut statement) = (&asked["report"]["detail"], json!({"type": asked["type"]}));
    match asked["type"].as_str()? {
        "contain" => {
            let entries: Vec<&Json> =
                detail["values"].as_array()?.iter().filter(|entry| !entry["value"][0].is_null()).collect();
            let values: Vec<&Json> = entries.iter().map(|entry| &entry["value"][0]).collect();
            let is_template = |value: &&Json| value.as_str().is_some_and(|text| text.contains("{{"));
            let fewest = entries.iter().filter_map(|entry| entry["count"].as_u64()).min();
            let fewest = fewest.filter(|_| values.len() <= MOST_LISTED && !values.iter().any(is_template))?;
            statement = json!({"type": "contain", "rule": "all", "values": values, "parser": {"dtype": format!("{kind:?}").to_lowercase()}});
            if fewest > 1 {
                statement["min_occurrences"] = fewest.into();
            }
        }
        "row_count" => {
            let count = &detail[if asked["distinct"] == true { "distinct_rows" } else { "rows" }];
            statement = json!({"type": "row_count", "distinct": asked["distinct"] == true, "min": count, "max": count});
        }
        "statistic_in_interval" => {
            let [low, high] = [0, 1].map(|at| detail["value"][at]["value"].as_number());
            statement = json!({"type": "statistic_in_interval", "statistic": ["min", "max"], ">=": low?, "<=": high?});
        }
        counted => {
            let share = detail[format!("{counted}_rows_%")].as_f64().filter(|share| *share > 0.0)?;
            if share < 100.0 {
                statement["at_least_%"] = ((share * 100.0).floor() / 100.0).min(share).into();
            }
        }
    }
    Some(statement)
}

/// What two drafts for the same columns both state, with bounds wide enough for either table.
pub fn common_validation(mut document: Json, other: &Json) -> Json {
    fn statements(item: &Json) -> impl Iterator<Item = &Json> {
        item["statements"].as_array().into_iter().flatten()
    }
    for item in document["items"].as_array_mut().into_iter().flatten() {
        let twin = other["items"].as_array().into_iter().flatten().find(|twin| twin["scope"] == item["scope"]);
        let common = |own: &Json| {
            let is_alike = |other: &&Json| ["type", "distinct", "parser"].iter().all(|key| own[key] == other[key]);
            widened(own, statements(twin?).find(is_alike)?)
        };
        item["statements"] = statements(item).filter_map(common).collect();
    }
    document
}

fn widened(own: &Json, other: &Json) -> Option<Json> {
    let by_size = |a: &&Json, b: &&Json| a.as_f64().unwrap_or_default().total_cmp(&b.as_f64().unwrap_or_default());
    let both = |key: &str| [own.get(key), other.get(key)].into_iter().flatten();
    let mut statement = own.as_object()?.clone();
    let lower = ["min", ">=", "at_least_%", "min_occurrences"].map(|key| (key, both(key).min_by(by_size)));
    let upper = ["max", "<="].map(|key| (key, both(key).max_by(by_size)));
    statement.extend(lower.into_iter().chain(upper).filter_map(|(key, bound)| Some((key.to_owned(), bound?.clone()))));
    // Left out, it is 1.
    if both("min_occurrences").count() < 2 {
        statement.shift_remove("min_occurrences");
    }
    if let Some(Json::Array(values)) = statement.get_mut("values") {
        values.retain(|value| other["values"].as_array().is_some_and(|others| others.contains(value)));
        values.first()?;
    }
    Some(statement.into())
}
