//! Reads the models of format 1, which had one class of look-alikes and no subject.

use indexmap::IndexMap;
use serde::Deserialize;

use super::{Context, Correction, FieldCorrection, LookAlikes, Prevalence};
use crate::link::clean::Spelling;
use crate::link::encode::Frequencies;
use crate::link::level::Level;
use crate::link::{Field, Role, Subject};

#[derive(Deserialize)]
pub struct Model {
    dataset: Option<String>,
    #[serde(default)]
    decided_in: Vec<String>,
    records: usize,
    match_odds: f64,
    look_alike_odds: f64,
    #[serde(default)]
    correction: f64,
    fields: Vec<FieldModel>,
}

#[derive(Deserialize)]
struct FieldModel {
    #[serde(flatten)]
    field: Field,
    spelling: Vec<Spelling>,
    distinguishing: bool,
    #[serde(default)]
    ignored: bool,
    levels: Levels,
    dependence: Option<Dependence>,
    #[serde(default)]
    corrections: IndexMap<Level, f64>,
    frequencies: Frequencies,
}

type Levels = IndexMap<Level, Rates>;

#[derive(Deserialize)]
struct Dependence {
    on: String,
    when_it_agrees: Levels,
    when_it_differs: Levels,
}

#[derive(Deserialize)]
struct Rates {
    matches: f64,
    unrelated: f64,
    #[serde(default)]
    look_alikes: f64,
    #[serde(default)]
    implied: f64,
}

/// A level that the format lacked takes the rates that are believed of it.
fn levels(old: &Levels, field: &Field, is_a_link: bool) -> super::Levels {
    let believed = field.comparison().levels(field.role);
    let mut levels: super::Levels =
        believed.iter().map(|it| (it.level, super::Rates { m: it.m, u: it.u, implied: 0.0 })).collect();
    levels.extend(
        old.iter().map(|(&level, it)| (level, super::Rates { m: it.matches, u: it.unrelated, implied: it.implied })),
    );
    // It compared amounts without their sign, and two books may have opposite ones.
    if let Some(&equal) = levels.get(&Level::Equal).filter(|_| is_a_link && levels.contains_key(&Level::Opposite)) {
        levels.insert(Level::Opposite, equal);
    }
    levels
}

fn subject(fields: &[FieldModel]) -> Subject {
    let is_told_by = |roles: &[Role]| fields.iter().any(|it| it.distinguishing && roles.contains(&it.field.role));
    match () {
        _ if is_told_by(&[Role::GivenName, Role::FullName, Role::BirthDate]) => Subject::Person,
        _ if is_told_by(&[Role::Organisation]) => Subject::Organisation,
        _ => Subject::Thing,
    }
}

impl From<Model> for super::Model {
    fn from(old: Model) -> super::Model {
        let rates = |field: &FieldModel| {
            let shared = field.levels.iter().filter(|(_, rates)| rates.look_alikes > 0.0);
            (field.field.label.clone(), shared.map(|(&level, rates)| (level, rates.look_alikes)).collect())
        };
        let group = LookAlikes {
            name: "look-alikes".to_owned(),
            prevalence: Prevalence::Odds(old.look_alike_odds),
            rates: old.fields.iter().map(rates).collect(),
        };
        let subject = subject(&old.fields);
        let is_a_link = old.dataset.is_some();
        let field = |old: FieldModel| {
            let context = |table: &Levels, applies: fn(Level) -> bool| Context {
                when: Level::ALL.iter().copied().filter(|&level| applies(level)).collect(),
                levels: levels(table, &old.field, is_a_link),
            };
            let dependence = old.dependence.as_ref().map(|dependence| super::Dependence {
                on: dependence.on.clone(),
                contexts: vec![
                    context(&dependence.when_it_agrees, Level::shares_something),
                    context(&dependence.when_it_differs, |level| level.differs() && !level.shares_something()),
                ],
            });
            super::FieldModel {
                levels: levels(&old.levels, &old.field, is_a_link),
                dependence,
                field: old.field,
                spelling: old.spelling,
                ignored: old.ignored,
                in_doubt: false,
                correction: FieldCorrection { levels: old.corrections, likeness: 0.0 },
                frequencies: old.frequencies,
            }
        };
        let mut model = super::Model {
            version: super::Model::VERSION,
            subject,
            dataset: old.dataset,
            sources: Vec::new(),
            decided_in: old.decided_in,
            rules: Default::default(),
            records: old.records,
            match_odds: old.match_odds,
            look_alikes: vec![group],
            correction: Correction { bias: old.correction, caution: 0.0 },
            fields: old.fields.into_iter().map(field).collect(),
        };
        let believed = LookAlikes::believed(&model.spec()).into_iter();
        model.look_alikes.extend(believed.filter(|class| matches!(class.prevalence, Prevalence::PerMatch(_))));
        model
    }
}
