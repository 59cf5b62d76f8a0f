//! Why a pair scored as it did, in words and in weights.

mod outcome;

use serde::Serialize;
use utoipa::ToSchema;

pub use self::outcome::{Link, because, path, rivals, was_candidate, weakest};
use super::level::{Level, Outcome};
use super::model::{FieldModel, Scorer};
use super::resolve::Reservation;
use super::{LEFT, Model, RIGHT, Role, written};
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

pub fn rounded(bits: f64) -> f64 {
    (bits * 100.0).round() / 100.0 + 0.0
}

/// An entry for each field, and one with no column if the pair could well be look-alikes.
pub fn evidence(scorer: &Scorer, outcomes: &[Outcome]) -> Vec<Evidence> {
    // Among several sources, either row may be of any.
    let columns = |field: &FieldModel, side: usize| {
        let sources =
            field.field.sources().enumerate().filter(|(at, _)| *at == side || !scorer.model.sources.is_empty());
        let names = sources
            .flat_map(|(_, names)| names)
            .filter(|_| field.field.role != Role::WholeRow || scorer.model.fields.len() == 1);
        names.cloned().collect::<indexmap::IndexSet<String>>().into_iter()
    };
    let entry = |(at, field): (usize, &FieldModel)| Evidence {
        label: field.field.label.clone(),
        left: columns(field, LEFT).collect(),
        right: columns(field, RIGHT).map(|name| format!("{HIT}{name}")).collect(),
        words: outcomes[at].level.words(),
        weight: rounded(f64::from(scorer.weigh(at, outcomes).ratio).log2() + scorer.field_correction(at, outcomes[at])),
    };
    let weighed = scorer.weigh_all(outcomes);
    let odds_of = |class| scorer.class_odds(class, |field| scorer.ratio(class, field, weighed[field]));
    let weight = -rounded((1.0 + (1..scorer.classes()).map(odds_of).sum::<f64>()).log2());
    let look_alikes = (weight <= -1.0).then(|| Evidence {
        label: "look-alikes".to_owned(),
        left: vec![],
        right: vec![],
        words: "relatives or look-alikes would agree on as much",
        weight,
    });
    scorer.model.fields.iter().enumerate().map(entry).chain(look_alikes).collect()
}

/// The sum of the evidence and of the prior.
pub fn weight(scorer: &Scorer, outcomes: &[Outcome]) -> f64 {
    rounded(scorer.odds_of(outcomes).log2())
}

/// Appends, say, `same name, born; town: one typo apart`.
pub fn reason(model: &Model, outcomes: &[Outcome], reservation: Option<Reservation>, out: &mut String) {
    let start = out.len();
    let levels = || model.fields.iter().zip(outcomes).map(|(field, outcome)| (&field.field.label, outcome.level));
    for (label, _) in levels().filter(|(_, level)| *level == Level::Equal) {
        out.extend([if out.len() == start { "same " } else { ", " }, label]);
    }
    for (label, level) in levels().filter(|(_, level)| !matches!(level, Level::Equal | Level::Missing)) {
        out.extend([if out.len() == start { "" } else { "; " }, label, ": ", level.words()]);
    }
    if let Some(reservation) = reservation {
        out.extend([if out.len() == start { "" } else { "; " }, reservation.words()]);
    }
}

/// Equal for pairs whose fields agree in the same ways.
pub fn pattern(outcomes: &[Outcome]) -> String {
    outcomes.iter().map(|outcome| written(outcome.level)).collect::<Vec<_>>().join(" ")
}
