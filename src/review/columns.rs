//! The columns of the review screen: as they are written, or else worked out from the rows.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::EVIDENCE;
use super::comparison::{Evidence, fold};
use crate::config::{OneOrMany, Spanned};
use crate::connector::decided::DECISION_COLUMNS;
use crate::error::{Diagnostic, Error, Span};
use crate::state::decisions::HIT;
use crate::table::{Batch, Schema};

/// Two columns of different names are paired if this share of their values start alike.
const LEAST_AGREEMENT: f64 = 0.4;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ColumnOptions {
    field: OneOrMany<Spanned<String>>,
    label: Option<String>,
    display: Option<bool>,
    searchable: Option<bool>,
    r#type: Option<ColumnType>,
    #[serde(default)]
    applied_class: AppliedClass,
    call_back: Option<CallBack>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum ColumnType {
    Score,
}

/// CSS classes for the column's heading and cells.
#[derive(Clone, Debug, Default, Deserialize, Serialize, ToSchema)]
pub struct AppliedClass {
    pub head: Option<String>,
    pub body: Option<String>,
}

/// How a cell is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum CallBack {
    FormatDiff,
    ColoredDiff,
    BrDiff,
    FormatSex,
    FormatDate,
    FormatDistance,
    FormatNumber,
    FormatRank,
}

#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct ReviewColumn {
    pub label: String,
    /// The dataset's columns on the left of a pair, or the only ones.
    pub left: Vec<String>,
    /// Those that they are compared with.
    pub right: Vec<String>,
    pub display: bool,
    pub searchable: bool,
    pub score: bool,
    pub classes: AppliedClass,
    pub format: Option<CallBack>,
}

impl ReviewColumn {
    fn new(label: &str, left: Vec<String>, right: Vec<String>) -> ReviewColumn {
        let format = (!right.is_empty()).then_some(CallBack::FormatDiff);
        ReviewColumn {
            label: label.to_owned(),
            left,
            right,
            display: true,
            searchable: true,
            format,
            ..Self::default()
        }
    }

    /// Whether it shows the reviewer two values to compare.
    pub fn is_pair(&self) -> bool {
        self.display && !self.right.is_empty() && !self.score && self.format != Some(CallBack::FormatRank)
    }

    pub fn fields(&self) -> impl Iterator<Item = &String> {
        self.left.iter().chain(&self.right)
    }
}

pub(super) fn left_out(error: &Error, span: &Span) -> Diagnostic {
    let hint = error.diagnostics.first().and_then(|diagnostic| diagnostic.hint.clone());
    Diagnostic { hint, ..Diagnostic::warning(format!("{}, so review leaves it out", error.message()), span) }
}

pub(super) fn as_written(
    options: &[ColumnOptions],
    schema: &Schema,
    warnings: &mut Vec<Diagnostic>,
) -> Vec<ReviewColumn> {
    let column = |options: &ColumnOptions| {
        let mut fields = Vec::new();
        for field in &options.field.0 {
            match schema.resolve(field) {
                Ok(name) => fields.push(name.to_string()),
                Err(error) => warnings.push(left_out(&error, &field.span)),
            }
        }
        let first = fields.first()?.clone();
        let (mut right, mut left): (Vec<_>, Vec<_>) = fields.iter().cloned().partition(|name| name.starts_with(HIT));
        if left.is_empty() || right.is_empty() {
            right = fields.split_off(1);
            left = fields;
        }
        Some(ReviewColumn {
            label: options.label.clone().unwrap_or(first),
            left,
            right,
            display: options.display.unwrap_or(true),
            searchable: options.searchable.unwrap_or(true),
            score: options.r#type.is_some(),
            classes: options.applied_class.clone(),
            format: options.call_back,
        })
    };
    options.iter().filter_map(column).collect()
}

/// The default key: what the reviewer saw on both sides or, where nothing is paired, all that was shown but scores.
pub(super) fn seen(columns: &[ReviewColumn], score: Option<&str>) -> Vec<String> {
    let paired = columns.iter().any(ReviewColumn::is_pair);
    let counts = |column: &&ReviewColumn| match paired {
        true => column.is_pair(),
        false => column.display && !column.score && column.format != Some(CallBack::FormatRank),
    };
    let fields = columns.iter().filter(counts).flat_map(ReviewColumn::fields);
    let key = Schema::new(fields.map(String::as_str).filter(|name| Some(*name) != score && !is_computed(name)));
    key.names().map(ToString::to_string).collect()
}

/// Pairs columns by the evidence if there is any, and otherwise by their names, then by their values.
pub(super) fn infer(sample: &Batch, score: Option<&str>) -> Vec<ReviewColumn> {
    let names = sample.names().map(|name| &**name).filter(|name| Some(*name) != score && !is_computed(name));
    let (ids, names): (Vec<&str>, Vec<&str>) = names.partition(|name| is_id(name));
    let mut columns = from_evidence(sample);
    if columns.is_empty() {
        columns = paired(sample, &names);
    }
    if columns.is_empty() {
        columns = names.iter().map(|&name| ReviewColumn::new(name, vec![name.to_owned()], Vec::new())).collect();
    }
    let hidden =
        ids.into_iter().chain(names).filter(|name| !columns.iter().flat_map(|c| c.fields()).any(|f| f == name));
    let hidden = hidden.map(|name| ReviewColumn::new(name, vec![name.to_owned()], Vec::new()));
    let hidden: Vec<_> = hidden.map(|column| ReviewColumn { display: false, ..column }).collect();
    let score = score.map(|name| ReviewColumn {
        searchable: false,
        score: true,
        format: Some(CallBack::FormatNumber),
        ..ReviewColumn::new("Score", vec![name.to_owned()], Vec::new())
    });
    columns.into_iter().chain(score).chain(hidden).collect()
}

fn from_evidence(sample: &Batch) -> Vec<ReviewColumn> {
    let cells = sample.get(EVIDENCE).into_iter().flat_map(|column| column.cells());
    let mut columns: Vec<ReviewColumn> = Vec::new();
    for Evidence { label, left, right, .. } in cells.flat_map(Evidence::read) {
        let present = |names: &[String]| !names.is_empty() && names.iter().all(|name| sample.get(name).is_some());
        if present(&left) && present(&right) && !columns.iter().any(|known| known.left == left && known.right == right)
        {
            columns.push(ReviewColumn::new(&label, left, right));
        }
    }
    columns
}

fn paired(sample: &Batch, names: &[&str]) -> Vec<ReviewColumn> {
    let starts = |name: &str| -> Vec<String> {
        let cells = sample.get(name).into_iter().flat_map(|column| column.cells());
        cells.map(|cell| fold(&cell.to_text()).chars().take(5).collect()).collect()
    };
    let (rights, lefts): (Vec<_>, Vec<_>) =
        names.iter().map(|&name| (name, starts(name))).partition(|(name, _)| name.starts_with(HIT));
    let mut candidates = Vec::new();
    for (place, (left, left_starts)) in lefts.iter().enumerate() {
        for (right, right_starts) in &rights {
            let filled = left_starts.iter().zip(right_starts).filter(|(a, b)| !a.is_empty() && !b.is_empty());
            let agreement = filled.clone().filter(|(a, b)| a == b).count() as f64 / filled.count().max(1) as f64;
            let same_name = right.strip_prefix(HIT).is_some_and(|name| name.eq_ignore_ascii_case(left));
            candidates.push((agreement + f64::from(u8::from(same_name)) * 2.0, place, *left, *right));
        }
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut chosen: Vec<(usize, &str, &str)> = Vec::new();
    for (_, place, left, right) in candidates.into_iter().take_while(|(agreement, ..)| *agreement >= LEAST_AGREEMENT) {
        if !chosen.iter().any(|&(_, a, b)| a == left || b == right) {
            chosen.push((place, left, right));
        }
    }
    chosen.sort_unstable();
    chosen.into_iter().map(|(_, left, right)| ReviewColumn::new(left, vec![left.into()], vec![right.into()])).collect()
}

/// Written by a matching step, so it may change on a rerun though the records have not.
fn is_computed(name: &str) -> bool {
    let own = name.strip_prefix(HIT).unwrap_or(name);
    ["match_", "candidate_", "cluster_", "matchid_hit_", "matchid_clique_"].iter().any(|prefix| own.starts_with(prefix))
        || ["_id", "hit__id", "hit_score", "hit__score", "confiance"].contains(&name)
        || DECISION_COLUMNS.contains(&own)
}

/// Ids are often row numbers, which say nothing of a record and change when a file is sorted.
fn is_id(name: &str) -> bool {
    let name = name.to_lowercase();
    name == "id" || name.ends_with("_id")
}
