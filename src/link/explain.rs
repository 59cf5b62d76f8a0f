//! Why a pair scored as it did, in words and in weights.

use serde::Serialize;
use utoipa::ToSchema;

use super::Model;
use super::compare::{Level, Outcome};
use super::score::Scorer;
use crate::state::decisions::HIT;

#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = FieldEvidence)]
pub struct Evidence {
    pub label: String,
    pub left: Vec<String>,
    /// With their prefix, `hit_`.
    pub right: Vec<String>,
    pub words: &'static str,
    /// In bits: each one doubles the odds of a match, or halves them if negative.
    pub weight: f64,
}

fn bits(ratio: f64) -> f64 {
    (ratio.log2() * 100.0).round() / 100.0 + 0.0
}

/// An entry for each field, and one with no column if the pair could well be look-alikes.
pub fn evidence(model: &Model, scorer: &Scorer, outcomes: &[Outcome]) -> Vec<Evidence> {
    let entry = |(at, field): (usize, &super::model::FieldModel)| Evidence {
        label: field.field.label.clone(),
        left: field.field.left.clone(),
        right: field.field.right.iter().map(|name| format!("{HIT}{name}")).collect(),
        words: outcomes[at].level.words(),
        weight: bits(scorer.field(at, outcomes).matches),
    };
    let weight = -bits(1.0 + scorer.ratios(outcomes).look_alikes);
    let words = "relatives or look-alikes would agree on as much";
    let alike = (weight <= -1.0).then(|| Evidence {
        label: "look-alikes".to_owned(),
        left: vec![],
        right: vec![],
        words,
        weight,
    });
    model.fields.iter().enumerate().map(entry).chain(alike).collect()
}

/// The sum of the evidence and of the prior.
pub fn weight(scorer: &Scorer, outcomes: &[Outcome]) -> f64 {
    bits(scorer.ratios(outcomes).odds())
}

/// Appends, say, `same name, born; town: one typo apart`.
pub fn reason(model: &Model, outcomes: &[Outcome], out: &mut String) {
    let start = out.len();
    let levels = || model.fields.iter().zip(outcomes).map(|(field, outcome)| (&field.field.label, outcome.level));
    for (label, _) in levels().filter(|(_, level)| *level == Level::Equal) {
        out.extend([if out.len() == start { "same " } else { ", " }, label]);
    }
    for (label, level) in levels().filter(|(_, level)| !matches!(level, Level::Equal | Level::Missing)) {
        out.extend([if out.len() == start { "" } else { "; " }, label, ": ", level.words()]);
    }
}

/// Equal for pairs whose fields agree in the same ways.
pub fn pattern(outcomes: &[Outcome]) -> String {
    outcomes.iter().map(|outcome| super::field::written(outcome.level)).collect::<Vec<_>>().join(" ")
}
