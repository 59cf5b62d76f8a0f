//! From a model and the levels of a pair to its odds.
//!
//! A pair is a match, a look-alike or unrelated. Each field says how much likelier its level is for
//! the first two than for the last.

use smallvec::{SmallVec, smallvec};

use super::compare::{Comparer, LEVELS, Level, Outcome};
use super::encode::Record;
use super::model::{FieldModel, Levels};
use super::{Comparison, Model, Role};

pub type Outcomes = SmallVec<[Outcome; 16]>;

/// How much likelier some evidence is for a match, and for a look-alike, than for an unrelated pair.
#[derive(Clone, Copy, Debug)]
pub struct Ratios {
    pub matches: f64,
    pub look_alikes: f64,
}

impl Ratios {
    pub const NONE: Ratios = Ratios { matches: 1.0, look_alikes: 1.0 };

    #[inline]
    pub fn times(self, other: Ratios) -> Ratios {
        Ratios { matches: self.matches * other.matches, look_alikes: self.look_alikes * other.look_alikes }
    }

    /// The odds of a match, once the prior is among the ratios.
    #[inline]
    pub fn odds(self) -> f64 {
        self.matches / (1.0 + self.look_alikes)
    }
}

/// The chance of a level is `fixed + linear × detail + root × √detail`.
#[derive(Clone, Copy)]
struct Cell {
    matches: f32,
    look_alikes: f32,
    by_chance: f32,
    fixed: f32,
    linear: f32,
    root: f32,
}

const NO_EVIDENCE: Cell = Cell { matches: 1.0, look_alikes: 0.0, by_chance: 1.0, fixed: 1.0, linear: 0.0, root: 0.0 };

#[derive(Clone)]
pub struct Scorer {
    pub comparer: Comparer,
    pub prior: Ratios,
    parents: Vec<Option<usize>>,
    birth_and_name: Option<(usize, usize)>,
    /// For each field, whether it can make a match alone.
    suffices: Vec<bool>,
    /// By field, stance of its parent, and level.
    cells: Vec<[[Cell; LEVELS]; 3]>,
}

fn cells(field: &FieldModel, levels: &Levels) -> [Cell; LEVELS] {
    let independent = (1.0 - levels.values().map(|rates| rates.implied).sum::<f64>()).max(0.01);
    let by_chance = (1.0 - levels.values().map(|rates| rates.look_alikes).sum::<f64>()).max(0.0);
    let equal = levels.get(&Level::Equal).map_or(1.0, |rates| rates.unrelated);
    let mut cells = [NO_EVIDENCE; LEVELS];
    for (&level, rates) in levels.iter().filter(|(level, _)| **level != Level::Missing) {
        let chance = independent * rates.unrelated;
        let (fixed, linear, root) = match (field.field.comparison(), level) {
            (Comparison::References, _) | (_, Level::Different) => (chance, 0.0, 0.0),
            (_, Level::Equal) => (0.0, independent, 0.0),
            // Within a level, a closer text is rarer.
            (_, Level::Overlap10 | Level::Overlap20 | Level::Overlap30 | Level::Overlap40 | Level::Overlap50)
            | (_, Level::Overlap60 | Level::Overlap70 | Level::Overlap80 | Level::Overlap90) => {
                (0.4 * chance, 1.2 * chance, 0.0)
            }
            (Comparison::Words | Comparison::Text, _) if level < Level::OtherNumber => {
                (0.0, 0.0, chance / equal.sqrt())
            }
            _ => (chance, 0.0, 0.0),
        };
        cells[level as usize] = Cell {
            matches: (rates.matches * field.corrections.get(&level).map_or(1.0, |bits| bits.exp2())) as f32,
            look_alikes: rates.look_alikes as f32,
            by_chance: if field.distinguishing { by_chance as f32 } else { 0.0 },
            fixed: (fixed + rates.implied) as f32,
            linear: linear as f32,
            root: root as f32,
        };
    }
    cells
}

impl Scorer {
    /// `records` is how many are looked among. More than in training do not make a match likelier.
    pub fn new(model: &Model, records: usize) -> Scorer {
        let thinning = (model.records.max(1) as f64 / records.max(1) as f64).min(1.0);
        let find = |roles: &[Role]| model.fields.iter().position(|field| roles.contains(&field.field.role));
        let suffices = |field: &FieldModel| {
            use Role::*;
            model.fields.len() == 1
                || matches!(field.field.role, FullName | Email | Phone | Identifier | Organisation | Text | Name)
        };
        Scorer {
            comparer: Comparer::new(&model.plain_fields()),
            birth_and_name: find(&[Role::BirthDate]).zip(find(&[Role::GivenName, Role::FullName])),
            suffices: model.fields.iter().map(suffices).collect(),
            prior: Ratios {
                matches: model.match_odds * thinning * model.correction.exp2(),
                look_alikes: model.look_alike_odds * thinning,
            },
            parents: model.fields.iter().map(|field| model.parent_of(field)).collect(),
            cells: model.fields.iter().map(|field| field.tables().map(|levels| cells(field, levels))).collect(),
        }
    }

    #[inline]
    pub fn compare(&self, a: Record, b: Record) -> Outcomes {
        let mut outcomes = smallvec![Outcome::default(); self.cells.len()];
        self.comparer.compare(a, b, &mut outcomes);
        outcomes
    }

    /// Which of the field's three tables applies.
    #[inline]
    pub fn context(&self, field: usize, outcomes: &[Outcome]) -> usize {
        self.parents[field].map_or(0, |parent| outcomes[parent].level.bearing() as usize)
    }

    #[inline]
    pub fn field(&self, field: usize, outcomes: &[Outcome]) -> Ratios {
        let Outcome { level, detail } = outcomes[field];
        let cell = &self.cells[field][self.context(field, outcomes)][level as usize];
        // The floor keeps the product over all fields finite.
        let rarity = 1.0 / (cell.fixed + cell.linear * detail + cell.root * detail.sqrt()).clamp(1e-8, 1.0);
        // Relatives may share a given name or a birthday, but not both.
        let are_namesakes =
            self.birth_and_name.is_some_and(|(birth, name)| field == birth && outcomes[name].level == Level::Equal);
        let look_alikes = if are_namesakes { 1.0 } else { cell.by_chance + cell.look_alikes * rarity };
        Ratios { matches: (cell.matches * rarity).into(), look_alikes: look_alikes.into() }
    }

    /// The prior and all the fields.
    #[inline]
    pub fn ratios(&self, outcomes: &[Outcome]) -> Ratios {
        let all = (0..self.cells.len()).fold(self.prior, |ratios, field| ratios.times(self.field(field, outcomes)));
        let mut compared = outcomes.iter().zip(&self.suffices).filter(|(outcome, _)| outcome.level != Level::Missing);
        match (compared.next(), compared.next()) {
            // A birthday or a town alone may be a doubt, but is never a match.
            (None | Some((_, false)), None) => {
                Ratios { matches: all.matches.min(0.25 * (1.0 + all.look_alikes)), ..all }
            }
            _ => all,
        }
    }

    #[inline]
    pub fn odds(&self, a: Record, b: Record) -> f64 {
        self.ratios(&self.compare(a, b)).odds()
    }
}

pub fn probability(odds: f64) -> f64 {
    if odds.is_finite() { odds / (1.0 + odds) } else { 1.0 }
}

pub fn odds(probability: f64) -> f64 {
    probability / (1.0 - probability)
}
