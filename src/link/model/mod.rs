//! What training learns, as readable JSON. It holds no row, and no value that is rare.

mod file;
mod score;
mod version_1;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub use self::score::{Outcomes, Scorer, Weighed, odds, probability};
use super::clean::Spelling;
use super::encode::{Encoded, Frequencies, Records, Source};
use super::level::Level;
use super::{Field, Role, Rows, Spec, Subject, priors};
use crate::error::Result;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub version: u32,
    pub subject: Subject,
    /// The dataset that rows were looked for in; none for a model made by `dedupe`.
    pub dataset: Option<String>,
    /// The names of the tables, if several were de-duplicated together.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<String>,
    /// The datasets on which people decide the pairs that came of it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub decided_in: Vec<String>,
    /// The rules of the step that saved it, for the match route.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rules: SavedRules,
    /// How many distinct rows were looked among.
    pub records: usize,
    /// The odds that two rows taken at random are a match.
    pub match_odds: f64,
    pub look_alikes: Vec<LookAlikes>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub correction: Correction,
    pub fields: Vec<FieldModel>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedRules {
    /// Each rule's left columns, and its right ones.
    pub exact: Vec<[Vec<String>; 2]>,
    pub veto: Vec<String>,
    pub sure_if: Vec<String>,
    /// `threshold`, `sure` and `doubtful`.
    pub thresholds: Option<[f64; 3]>,
}

/// A class of pairs that resemble matches without being any, such as relatives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LookAlikes {
    pub name: String,
    #[serde(flatten)]
    pub prevalence: Prevalence,
    /// By field's label, the share of the class that reaches each level for a reason. The rest agree by chance.
    pub rates: IndexMap<String, IndexMap<Level, f64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Prevalence {
    /// For two rows taken at random. On a field that it does not list, the class agrees by chance.
    Odds(f64),
    /// Beside each match. On a field that it does not list, the class agrees as matches do.
    PerMatch(f64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldModel {
    #[serde(flatten)]
    pub field: Field,
    /// In each source.
    pub spelling: Vec<Spelling>,
    /// The matches did not agree on it: its columns hold different things, and are no longer compared.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ignored: bool,
    /// The checks on training disagreed because of it, so no match is sure by its weight.
    #[serde(default, skip_serializing_if = "is_default")]
    pub in_doubt: bool,
    pub levels: Levels,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dependence: Option<Dependence>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub correction: FieldCorrection,
    pub frequencies: Frequencies,
}

pub type Levels = IndexMap<Level, Rates>;

/// How often each kind of pair reaches a level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rates {
    /// Among matches.
    pub m: f64,
    /// Among unrelated pairs.
    pub u: f64,
    /// The share of unrelated pairs that reach the level because of the field that this one depends on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub implied: f64,
}

/// The rates that replace a field's own, according to another field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dependence {
    /// The other field's label.
    pub on: String,
    pub contexts: Vec<Context>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Context {
    /// The other field's levels.
    pub when: Vec<Level>,
    pub levels: Levels,
}

/// What people's answers taught about all pairs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Correction {
    /// Bits added to every pair.
    pub bias: f64,
    /// From 0 to 1, how far extreme weights are drawn in.
    pub caution: f64,
}

/// What people's answers taught about one field.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FieldCorrection {
    /// Bits added to each level.
    pub levels: IndexMap<Level, f64>,
    /// Bits between a likeness of 0 and a likeness of 1, added to the field's own.
    pub likeness: f64,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl FieldModel {
    /// Its own, and then those of each context.
    pub fn tables(&self) -> impl Iterator<Item = &Levels> {
        let contexts = self.dependence.iter().flat_map(|dependence| &dependence.contexts);
        std::iter::once(&self.levels).chain(contexts.map(|context| &context.levels))
    }

    pub fn tables_mut(&mut self) -> impl Iterator<Item = &mut Levels> {
        let contexts = self.dependence.iter_mut().flat_map(|dependence| &mut dependence.contexts);
        std::iter::once(&mut self.levels).chain(contexts.map(|context| &mut context.levels))
    }

    /// How often unrelated rows are equal.
    pub fn chance(&self) -> f64 {
        self.levels.get(&Level::Equal).map_or(1.0, |rates| rates.u)
    }
}

impl Model {
    pub const VERSION: u32 = 2;

    pub fn plain_fields(&self) -> Vec<Field> {
        self.fields.iter().map(|field| field.field.clone()).collect()
    }

    pub fn spec(&self) -> Spec {
        Spec { subject: self.subject, fields: self.plain_fields() }
    }

    pub fn spellings(&self) -> Vec<Vec<Spelling>> {
        self.fields.iter().map(|field| field.spelling.clone()).collect()
    }

    /// Adds a table to `records`, reading its values as those of that source were read in training.
    pub fn encode(&self, records: &mut Records, rows: &Rows, number: usize) -> Result<Encoded> {
        records.append(Source { rows, number, spellings: &self.spellings(), tags: &[] })
    }

    pub fn position(&self, label: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.field.label == label)
    }

    pub fn parent_of(&self, field: &FieldModel) -> Option<usize> {
        self.position(&field.dependence.as_ref()?.on)
    }

    /// The model as it was before answers corrected it.
    pub fn uncorrected(&self) -> Model {
        let mut model = Model { correction: Correction::default(), ..self.clone() };
        model.fields.iter_mut().for_each(|field| field.correction = FieldCorrection::default());
        model
    }
}

impl LookAlikes {
    /// The share of look-alikes that hold one mailbox or number, until the tables show it.
    pub const SHARED_KEY: f64 = 0.005;

    /// The classes that are believed of a subject, if the fields can tell them from matches. Groups have no odds yet.
    pub fn believed(spec: &Spec) -> Vec<LookAlikes> {
        let lines = priors::LOOK_ALIKES.iter().filter(|line| line.subject == spec.subject);
        let mut classes: IndexMap<&str, LookAlikes> = IndexMap::new();
        for line in lines {
            if let Some(field) = spec.find(line.role).map(|at| &spec.fields[at]) {
                let class = classes.entry(&line.class).or_insert_with(|| LookAlikes {
                    name: line.class.clone(),
                    prevalence: line.per_match.map_or(Prevalence::Odds(0.0), Prevalence::PerMatch),
                    rates: IndexMap::new(),
                });
                class.rates.entry(field.label.clone()).or_default().extend(line.level.zip(line.rate));
            }
        }
        // Half of all strangers have one sex, so it sets no class apart.
        let is_told_apart = |class: &LookAlikes| {
            spec.fields.iter().any(|field| field.role != Role::Sex && class.rates.contains_key(&field.label))
        };
        let mut classes: Vec<LookAlikes> = classes.into_values().filter(is_told_apart).collect();
        for class in &mut classes {
            let near =
                [Level::Equal, Level::OtherNumber, Level::Typo, Level::Close].map(|level| (level, Self::SHARED_KEY));
            let keys = spec.fields.iter().filter(|field| field.role.is_a_key());
            class.rates.extend(keys.map(|field| (field.label.clone(), near.into())));
        }
        classes
    }
}
