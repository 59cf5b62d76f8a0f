//! Scrub rules drafted from a survey, as Dativa's analyser drafts them.

use bigdecimal::RoundingMode;
use indexmap::IndexMap;
use jiff::civil::DateTime;
use serde_json::{Value as Json, json};

use super::draft_dates::date_rule;
use super::proposals::blank_placeholders;
use super::survey::Survey;
use super::surveyed::{Range, Surveyed};
use super::{ColumnKind, slips};
use crate::quality::fingerprint::Fingerprint;
use crate::quality::statistics::Moments;
use crate::table::{Batch, Column, Schema, Value};
use crate::text::date::DateFormat;
use crate::text::number::Number;

const MOST_VALUES_FOR_LOOKALIKE: usize = 50;
const MOST_KEY_COLUMNS: usize = 4;
/// Sets of columns that are tried as a key, and pairs of dates as sessions.
const MOST_TRIES: usize = 2000;

/// How `profile` drafts rules.
#[derive(Clone, Debug, clap::Args, serde::Deserialize, schemars::JsonSchema)]
#[serde(default)]
#[command(next_help_heading = "Analyser", about = None, long_about = None)]
pub struct Analyser {
    /// Takes what is rare for wrong: a few blanks, repeats or unusual values then fail the drafted rules
    #[arg(long)]
    pub strict: bool,
    /// The share of cells that must fit a type, a list or a rule
    #[arg(long, default_value_t = Analyser::default().clean_threshold, value_name = "SHARE", value_parser = share)]
    pub clean_threshold: f64,
    /// Leaves out of a number's range what is this many standard deviations from the mean
    #[arg(long, value_name = "DEVIATIONS")]
    pub outlier_threshold: Option<f64>,
    /// The most that a drafted String rule allows
    #[arg(long, default_value_t = Analyser::default().maximum_string_length, value_name = "N")]
    pub maximum_string_length: usize,
    /// How often a value must occur to count as a category
    #[arg(long, alias = "min-occurences", default_value_t = Analyser::default().min_occurrences, value_name = "N")]
    pub min_occurrences: u64,
    /// With fewer categories, a regular expression is drafted instead of a Lookup
    #[arg(long, default_value_t = Analyser::default().min_references, value_name = "N")]
    pub min_references: usize,
    /// With more categories, a column is free text
    #[arg(long, default_value_t = Analyser::default().max_references, value_name = "N")]
    pub max_references: usize,
    /// The first rows, on which a key or a session is confirmed
    #[arg(long, default_value_t = Analyser::default().large_sample_size, value_name = "ROWS")]
    pub large_sample_size: usize,
    /// The first rows, on which each set of columns is tried as a key
    #[arg(long, default_value_t = Analyser::default().small_sample_size, value_name = "ROWS")]
    pub small_sample_size: usize,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| Analyser::CLEAN_THRESHOLDS.contains(share))
        .ok_or("expected a number from 0.5 to 1")
}

impl Default for Analyser {
    fn default() -> Analyser {
        Analyser {
            strict: false,
            clean_threshold: 0.95,
            outlier_threshold: None,
            maximum_string_length: 1024,
            min_occurrences: 5,
            min_references: 20,
            max_references: 1000,
            large_sample_size: 10_000,
            small_sample_size: 1000,
        }
    }
}

impl Analyser {
    /// What `clean_threshold` may be.
    pub const CLEAN_THRESHOLDS: std::ops::RangeInclusive<f64> = 0.5..=1.0;

    /// Whether `part` is as good as `total`: all of it, or when strict, most.
    pub(super) fn suffices(&self, part: u64, total: u64) -> bool {
        part == total || self.strict && part as f64 > self.clean_threshold * total as f64
    }
}

pub struct DraftedRules {
    pub document: Json,
    /// Each Lookup's values, by file name.
    pub references: IndexMap<String, Batch>,
    /// A row for each column.
    pub summary: Batch,
}

pub fn draft_rules(survey: &Survey, analyser: &Analyser) -> DraftedRules {
    let (mut rules, mut references, mut summary) = (Vec::new(), IndexMap::new(), Vec::new());
    let mut blanking = Vec::new();
    for column in &survey.columns {
        let (profile, rows) = (&column.profile, survey.rows);
        let (rule_type, mut params) = date_rule(column, analyser)
            .or_else(|| number_rule(column, analyser))
            .or_else(|| category_rule(column, analyser, &mut references))
            .unwrap_or_else(|| text_rule(column, analyser));
        // `N/A` among dates or numbers is no reason to lose a row.
        let has_placeholders =
            matches!(rule_type, "Date" | "Number") && !analyser.strict && !profile.placeholders.is_empty();
        blanking.extend(has_placeholders.then(|| blank_placeholders(column).rule));
        params["skip_blank"] = (has_placeholders || !analyser.suffices(profile.filled, rows)).into();
        // Among a few rows, or among measures, distinct values are chance.
        let could_be_key =
            analyser.strict || profile.filled >= 20 && matches!(profile.kind, ColumnKind::Integer | ColumnKind::Text);
        params["is_unique"] =
            (could_be_key && profile.filled > 1 && analyser.suffices(profile.distinct, profile.filled)).into();
        let first = |keys: &[&str]| {
            keys.iter()
                .find_map(|key| params.get(key))
                .map(|json| json.as_str().map_or_else(|| json.to_string(), Into::into))
        };
        summary.push(vec![
            profile.name.as_str().into(),
            rule_type.into(),
            first(&["minimum_value", "range_minimum", "minimum_length"]).into(),
            first(&["maximum_value", "range_maximum", "maximum_length"]).into(),
            first(&["date_format", "regex", "original_reference", "decimal_places"]).into(),
            Value::Bool(profile.blanks > 0),
        ]);
        params.as_object_mut().into_iter().for_each(|params| params.retain(|_, value| *value != false));
        rules.push(json!({"rule_type": rule_type, "field": profile.name, "params": params}));
    }
    // A rule on the whole table is judged on the sample, so it is only sure to pass if that is the whole table.
    if analyser.strict || survey.sample.len() as u64 == survey.rows && survey.rows >= 20 {
        let has_key = rules.iter().any(|rule| rule["params"]["is_unique"] == true);
        let session = session_rule(survey, &rules, analyser);
        rules
            .extend((!has_key).then(|| uniqueness_rule(&survey.sample, analyser)).flatten().into_iter().chain(session));
    }
    let rules = [blanking, rules].concat();
    let columns = Schema::new(["column", "type", "minimum", "maximum", "format", "has_blanks"]);
    DraftedRules { document: json!({"rules": rules}), references, summary: Batch::from_rows(&columns, &summary) }
}

/// Outwards to one significant digit: 1 to 130 becomes 1 to 200.
pub(super) fn widened(low: &Number, high: &Number) -> [Json; 2] {
    [(low, RoundingMode::Floor), (high, RoundingMode::Ceiling)].map(|(bound, mode)| {
        let text =
            Number::from(bound.to_big().with_precision_round(std::num::NonZeroU64::MIN, mode).normalized()).to_string();
        text.parse().unwrap_or_else(|_| text.into())
    })
}

fn number_rule(column: &Surveyed, analyser: &Analyser) -> Option<(&'static str, Json)> {
    let Range::Numbers { low, high, decimals, mark } = &column.range else { return None };
    let (mut low, mut high) = (low.clone(), high.clone());
    if let Some(deviations) = analyser.outlier_threshold {
        let mut moments = Moments::default();
        column.points.iter().for_each(|(number, weight)| moments.add(*number, *weight));
        let is_usual = |number: &f64| {
            moments
                .mean()
                .zip(moments.deviation())
                .is_none_or(|(mean, spread)| (number - mean).abs() <= deviations * spread)
        };
        let usual = column.points.iter().map(|(number, _)| *number).filter(is_usual);
        let exact = |number: Option<f64>| Number::parse(&number?.to_string());
        (low, high) = exact(usual.clone().reduce(f64::min)).zip(exact(usual.reduce(f64::max))).unwrap_or((low, high));
    }
    let [low, high] = widened(&low, &high);
    let mut params =
        json!({"minimum_value": low, "maximum_value": high, "decimal_places": u8::try_from(*decimals).ok()?});
    if !column.profile.formats.is_empty() {
        params["decimal_sep"] = mark.as_str().into();
    }
    if let Some(currency) = column.facts.currencies.first() {
        params["currency"] = (*currency).into();
    }
    params["accounting"] = column.facts.has_accounting_signs.into();
    column.settled.then_some(("Number", params))
}

fn category_rule(
    column: &Surveyed,
    analyser: &Analyser,
    references: &mut IndexMap<String, Batch>,
) -> Option<(&'static str, Json)> {
    let slips = if analyser.strict { Default::default() } else { slips::find(column, analyser) };
    let is_common = |count: &u64| *count >= analyser.min_occurrences;
    let listed = column
        .values
        .iter()
        .filter(|(value, count)| !slips.contains_key(value.as_str()) && (!analyser.strict || is_common(count)));
    let mut values: Vec<&str> = listed.map(|(value, _)| value.as_str()).collect();
    values.sort_unstable();
    let usual = column.values.iter().filter(|(value, count)| is_common(count) || slips.contains_key(value.as_str()));
    let usual_share = usual.map(|(_, count)| count).sum::<u64>() as f64 / column.profile.filled as f64;
    let is_category = matches!(column.profile.kind, ColumnKind::Category | ColumnKind::Boolean)
        || !slips.is_empty() && usual_share > analyser.clean_threshold;
    // A file cannot hold a row of spaces alone.
    if !is_category
        || values.is_empty()
        || !(column.has_all_values || analyser.strict)
        || values.iter().any(|value| value.trim().is_empty())
    {
        return None;
    }
    if values.len() < analyser.min_references && !slips.is_empty() {
        return Some(("Lookup", json!({"values": values, "corrections": slips})));
    } else if values.len() < analyser.min_references {
        let regex = values.iter().map(|value| regex::escape(value)).collect::<Vec<_>>().join("|");
        return Some((
            "String",
            json!({"minimum_length": 0, "maximum_length": column.profile.longest, "regex": regex}),
        ));
    }
    let name = &column.profile.name;
    let mut file = format!("{}.ref.csv", name.replace(|letter: char| !letter.is_alphanumeric(), "_"));
    while references.keys().any(|known| known.eq_ignore_ascii_case(&file)) {
        file.insert(0, '_');
    }
    let rows: Vec<Vec<Value>> = values.iter().map(|value| vec![(*value).into()]).collect();
    references.insert(file.clone(), Batch::from_rows(&Schema::new([name.as_str()]), &rows));
    let mut params = json!({
        "original_reference": file,
        "reference_field": name,
        "attempt_closest_match": analyser.strict && (values.len() as u64) < column.profile.distinct,
        "lookalike_match": analyser.strict && values.len() < MOST_VALUES_FOR_LOOKALIKE,
    });
    if !slips.is_empty() {
        params["corrections"] = json!(slips);
    }
    Some(("Lookup", params))
}

fn text_rule(column: &Surveyed, analyser: &Analyser) -> (&'static str, Json) {
    let (profile, most) = (&column.profile, analyser.maximum_string_length);
    let [_, longest] = widened(&0.into(), &(profile.longest as i64).into());
    let longest = longest.as_u64().filter(|longest| *longest > 0).map_or(most, |longest| most.min(longest as usize));
    let longest = if analyser.strict { longest } else { longest.max(profile.longest) };
    let mut params = json!({"minimum_length": longest.min(1), "maximum_length": longest});
    if let Some(commonest) = profile.commonest.first().filter(|_| analyser.strict) {
        params["fallback_mode"] = "use_default".into();
        params["default_value"] = commonest.value.as_str().into();
    }
    ("String", params)
}

fn distinct_rows(columns: &[&Column], rows: usize) -> u64 {
    let key = |row| Fingerprint::of_cells(columns.iter().map(|column| column.cell(row)));
    (0..rows).map(key).collect::<foldhash::HashSet<_>>().len() as u64
}

/// The first set of columns, the smallest first, that tells the rows apart.
fn uniqueness_rule(sample: &Batch, analyser: &Analyser) -> Option<Json> {
    let (names, columns): (Vec<&str>, Vec<&Column>) = sample.columns().map(|(name, column)| (&**name, column)).unzip();
    let mut sets: std::collections::VecDeque<Vec<usize>> = (0..columns.len()).map(|at| vec![at]).collect();
    for _ in 0..MOST_TRIES {
        let set = sets.pop_front()?;
        let chosen: Vec<&Column> = set.iter().map(|at| columns[*at]).collect();
        let is_key = |rows: usize| analyser.suffices(distinct_rows(&chosen, rows), rows as u64);
        if set.len() > 1 && is_key(sample.len().min(analyser.small_sample_size)) && is_key(sample.len()) {
            let fields: Vec<&str> = set.iter().map(|at| names[*at]).collect();
            let fields: Json =
                if fields.iter().any(|name| name.contains(',')) { fields.into() } else { fields.join(",").into() };
            return Some(
                json!({"rule_type": "Uniqueness", "params": {"unique_fields": fields, "use_last_value": true}}),
            );
        }
        let later = (set.last()? + 1..columns.len()).filter(|_| set.len() < MOST_KEY_COLUMNS);
        sets.extend(later.map(|next| [&set[..], &[next]].concat()).take(MOST_TRIES.saturating_sub(sets.len())));
    }
    None
}

/// Two dates of one format, and a key within which they follow each other.
fn session_rule(survey: &Survey, rules: &[Json], analyser: &Analyser) -> Option<Json> {
    let columns: Vec<_> = survey
        .sample
        .columns()
        .zip(rules)
        .map(|((name, column), rule)| (name, column, &rule["params"]["date_format"]))
        .collect();
    let rows = survey.sample.len();
    let dated = |(name, column, format): &(_, &Column, &Json)| {
        let format = DateFormat::new(format.as_str()?).ok()?;
        let times = column.cells().map(|cell| format.parse(&cell.to_text())).collect::<Option<Vec<_>>>()?;
        Some((*name, format, times))
    };
    let dates: Vec<(&crate::table::Name, DateFormat, Vec<DateTime>)> = columns.iter().filter_map(dated).collect();
    let keys: Vec<_> = columns
        .iter()
        .filter(|(_, column, format)| format.is_null() && distinct_rows(&[column], rows) * 2 <= rows as u64)
        .collect();
    let pairs = dates.iter().flat_map(|start| dates.iter().map(move |end| (start, end)));
    let pairs = pairs.filter(|(start, end)| start.0 != end.0 && start.1.as_str() == end.1.as_str());
    let mut candidates = pairs.flat_map(|pair| keys.iter().map(move |key| (pair, key))).take(MOST_TRIES / 10);
    candidates.find_map(|(((start, format, starts), (end, _, ends)), (key, keys, _))| {
        let mut sessions: Vec<_> = (0..rows).map(|row| (keys.text(row), starts[row], ends[row])).collect();
        sessions.sort_unstable();
        let overlaps =
            |at: usize| sessions.get(at + 1).is_some_and(|next| next.0 == sessions[at].0 && next.1 < sessions[at].2);
        let fitting = (0..rows).filter(|at| sessions[*at].1 < sessions[*at].2 && !overlaps(*at)).count();
        let params = json!({
            "key_field": key, "start_field": start, "end_field": end, "date_format": format.as_str(),
            "overlaps_option": "truncate_end", "gaps_option": "ignore",
        });
        (fitting == rows || analyser.strict && fitting * 5 > rows * 4)
            .then(|| json!({"rule_type": "Session", "params": params}))
    })
}
