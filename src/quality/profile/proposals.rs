//! Scrub rules that are safe before matching: none that is recommended removes a row.

use serde::Serialize;
use serde_json::{Value as Json, json};
use utoipa::ToSchema;

use super::facts::Facts;
use super::survey::Survey;
use super::surveyed::Surveyed;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = CleaningProposalKind)]
pub enum ProposalKind {
    TrimSpaces,
    BlankPlaceholders,
    RemoveIdenticalRows,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ProposalExample {
    pub before: String,
    pub after: String,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Proposal {
    pub kind: ProposalKind,
    pub column: Option<String>,
    /// One item of the `rules` of a `scrub` step.
    pub rule: Json,
    /// How many rows it would change.
    pub rows: u64,
    pub examples: Vec<ProposalExample>,
    pub recommended: bool,
}

pub(super) fn of(survey: &Survey) -> Vec<Proposal> {
    let names: Vec<&str> = survey.columns.iter().map(|column| column.profile.name.as_str()).collect();
    let identical = Proposal {
        kind: ProposalKind::RemoveIdenticalRows,
        column: None,
        rule: json!({"rule_type": "Uniqueness", "params": {"unique_fields": names}}),
        rows: survey.identical_rows,
        examples: Vec::new(),
        recommended: false,
    };
    let proposals = survey.columns.iter().flat_map(|column| [blank_placeholders(column), trim_spaces(column)]);
    proposals.chain([identical]).filter(|proposal| proposal.rows > 0).collect()
}

fn on_column<'a>(
    column: &Surveyed,
    kind: ProposalKind,
    (rule_type, params): (&str, Json),
    rows: u64,
    changes: impl Iterator<Item = (&'a str, &'a str)>,
) -> Proposal {
    let name = &column.profile.name;
    let examples = changes
        .take(Facts::EXAMPLES)
        .map(|(before, after)| ProposalExample { before: before.into(), after: after.into() });
    let rule = json!({"rule_type": rule_type, "field": name, "params": params});
    Proposal { kind, column: Some(name.clone()), rule, rows, examples: examples.collect(), recommended: true }
}

pub(super) fn blank_placeholders(column: &Surveyed) -> Proposal {
    let found = &column.profile.placeholders;
    let values: Vec<&str> = found.iter().map(|found| found.value.as_str()).collect();
    let rule = ("Lookup", json!({"values": values, "blacklist": true, "fallback_mode": "use_default"}));
    let rows = found.iter().map(|found| found.count).sum();
    on_column(column, ProposalKind::BlankPlaceholders, rule, rows, values.iter().map(|value| (*value, "")))
}

fn trim_spaces(column: &Surveyed) -> Proposal {
    let (rows, examples) = &column.facts.padded;
    let longest = column.profile.longest.max(1024);
    let rule = ("String", json!({"strip": true, "maximum_length": longest, "fallback_mode": "do_not_replace"}));
    on_column(column, ProposalKind::TrimSpaces, rule, *rows, examples.iter().map(|text| (text.as_str(), text.trim())))
}
