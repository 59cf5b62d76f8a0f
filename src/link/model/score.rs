//! From a model and the levels of a pair to its odds.
//!
//! A pair is a match, a look-alike of some class, or unrelated. Each field says how much likelier its level is in each
//! class than among unrelated pairs. The odds are those of a match against all the rest.

use std::sync::Arc;

use rayon::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::{FieldModel, Levels, LookAlikes, Model, Prevalence};
use crate::link::Role;
use crate::link::compare::{Comparer, Record};
use crate::link::encode::Records;
use crate::link::level::{LEVELS, Level, Outcome};
use crate::link::priors::{self, LevelBelief, Scale};

/// A birthday or a town alone may leave a doubt, but is never a match. Nor are two people who are plainly two.
const MOST_ODDS_ALONE: f64 = 0.25;
const MOST_ODDS_OF_TWO: f64 = 0.02;
/// No level is taken to be rarer, which keeps the product over all fields finite.
const LEAST_U: f32 = 1e-8;
/// From the top of a band of likeness to its bottom, u grows from the first to the second of these times its mean.
const BAND: [f64; 2] = [0.4, 1.6];
/// A near agreement weighs at least this many times less than equality.
const NEARNESS: f64 = 2.0;
/// Caution draws a weight in to about this many bits.
const CAUTIOUS_BITS: f64 = 4.0;

pub type Outcomes = SmallVec<[Outcome; 16]>;

/// What one field of a pair says.
#[derive(Clone, Copy, Debug)]
pub struct Weighed {
    pub level: Level,
    /// 1 / u.
    pub rarity: f32,
    /// m / u.
    pub ratio: f32,
}

/// A level's u probability is `fixed + linear × detail + root × √detail`, and at least `least × detail`.
#[derive(Clone, Copy)]
struct Cell {
    m: f32,
    fixed: f32,
    linear: f32,
    root: f32,
    least: f32,
}

const NO_EVIDENCE: Cell = Cell { m: 1.0, fixed: 1.0, linear: 0.0, root: 0.0, least: 0.0 };

#[derive(Clone)]
struct FieldScorer {
    parent: Option<usize>,
    /// For each level of the parent, which of `tables` applies.
    contexts: [u8; LEVELS],
    tables: Vec<[Cell; LEVELS]>,
    suffices: bool,
    corrections: [f32; LEVELS],
    likeness_correction: f32,
}

/// How a class of look-alikes agrees on one field.
#[derive(Clone)]
enum Sharing {
    ByChance,
    AsMatches,
    AtRates { rates: Box<[f32; LEVELS]>, by_chance: f32, may_only_clear: bool },
}

#[derive(Clone)]
pub struct Scorer {
    pub model: Arc<Model>,
    comparer: Comparer,
    /// The odds of a match and then of each class of look-alikes, before any evidence.
    priors: Vec<f64>,
    fields: Vec<FieldScorer>,
    /// By class of look-alikes, and field.
    sharing: Vec<Vec<Sharing>>,
    is_corrected: bool,
    /// The fields that tell relatives apart, and those that hold a number or a mailbox.
    name_and_birth: Option<[usize; 2]>,
    keys: Vec<usize>,
}

/// `levels` are those of one context, or the field's own.
fn cells(field: &FieldModel, levels: &Levels, beliefs: &[LevelBelief]) -> [Cell; LEVELS] {
    let independent = (1.0 - levels.values().map(|rates| rates.implied).sum::<f64>()).max(0.01);
    let equal = levels.get(&Level::Equal).copied().unwrap_or_default();
    let mut cells = [NO_EVIDENCE; LEVELS];
    for (&level, rates) in levels.iter().filter(|(level, _)| **level != Level::Missing) {
        let u = independent * rates.u;
        let scale = beliefs.iter().find(|belief| belief.level == level).map_or(Scale::Fixed, |belief| belief.scale);
        let (fixed, linear, root) = match scale {
            // To differ is never evidence of a match.
            _ if level == Level::Different => (u.max(rates.m), 0.0, 0.0),
            Scale::Fixed => (u + rates.implied, 0.0, 0.0),
            Scale::Value => (rates.implied, u / field.levels.get(&level).map_or(rates.u, |own| own.u), 0.0),
            Scale::Namesake => (rates.implied, 0.0, 0.0),
            Scale::Root => (rates.implied, 0.0, u / equal.u.sqrt()),
            Scale::Band => (BAND[0] * u + rates.implied, (BAND[1] - BAND[0]) * u, 0.0),
        };
        let is_near = level != Level::Equal && level != Level::Different && scale != Scale::Band;
        let least = if is_near { independent * (NEARNESS * rates.m / equal.m).min(1.0) } else { 0.0 };
        let [m, fixed, linear, root, least] = [rates.m, fixed, linear, root, least].map(|number| number as f32);
        cells[level as usize] = Cell { m, fixed, linear, root, least };
    }
    cells
}

fn by_level<'a>(numbers: impl IntoIterator<Item = (&'a Level, &'a f64)>) -> [f32; LEVELS] {
    let mut all = [0.0; LEVELS];
    numbers.into_iter().for_each(|(&level, &number)| all[level as usize] = number as f32);
    all
}

impl FieldScorer {
    fn new(model: &Model, field: &FieldModel, beliefs: &[LevelBelief]) -> FieldScorer {
        let mut contexts = [0; LEVELS];
        for (number, context) in (1..=u8::MAX).zip(field.dependence.iter().flat_map(|it| &it.contexts)) {
            context.when.iter().for_each(|&level| contexts[level as usize] = number);
        }
        FieldScorer {
            parent: model.parent_of(field),
            contexts,
            tables: field.tables().map(|levels| cells(field, levels, beliefs)).collect(),
            suffices: model.fields.len() == 1 || priors::of(field.field.role).alone,
            corrections: by_level(&field.correction.levels),
            likeness_correction: field.correction.likeness as f32,
        }
    }
}

impl Sharing {
    fn new(class: &LookAlikes, field: &FieldModel) -> Sharing {
        let is_like_a_match = matches!(class.prevalence, Prevalence::PerMatch(_));
        match class.rates.get(&field.field.label) {
            Some(rates) => Sharing::AtRates {
                rates: Box::new(by_level(rates)),
                by_chance: (1.0 - rates.values().sum::<f64>()).max(0.0) as f32,
                // A row that is wrong in its name is often wrong in its number too.
                may_only_clear: is_like_a_match && field.field.role.is_a_key(),
            },
            None if is_like_a_match => Sharing::AsMatches,
            None => Sharing::ByChance,
        }
    }
}

impl Scorer {
    /// `records` is how many are looked among. More than in training do not make a match likelier.
    pub fn new(model: Arc<Model>, records: usize) -> Scorer {
        let beliefs: Vec<_> = model.fields.iter().map(|it| it.field.comparison().levels(it.field.role)).collect();
        Scorer::with_beliefs(model, records, &beliefs)
    }

    /// The same, for one who has read each field's beliefs already.
    pub fn with_beliefs(model: Arc<Model>, records: usize, beliefs: &[Vec<LevelBelief>]) -> Scorer {
        let thinning = (model.records.max(1) as f64 / records.max(1) as f64).min(1.0);
        let odds = |class: &LookAlikes| match class.prevalence {
            Prevalence::Odds(odds) => odds,
            Prevalence::PerMatch(number) => number * model.match_odds,
        };
        let priors = std::iter::once(model.match_odds).chain(model.look_alikes.iter().map(odds));
        let mut comparer = Comparer::new(&model.plain_fields());
        (0..model.fields.len()).filter(|&at| model.fields[at].ignored).for_each(|at| comparer.ignore(at));
        let sharing = |class| model.fields.iter().map(|field| Sharing::new(class, field)).collect();
        let spec = model.spec();
        let name = spec.find(Role::GivenName).or(spec.find(Role::FullName)).filter(|&at| spec.defines(at));
        Scorer {
            comparer,
            name_and_birth: name.zip(spec.find(Role::BirthDate)).map(Into::into),
            keys: (0..spec.fields.len()).filter(|&at| spec.fields[at].role.is_a_key()).collect(),
            priors: priors.map(|odds| odds * thinning).collect(),
            fields: model
                .fields
                .iter()
                .zip(beliefs)
                .map(|(field, beliefs)| FieldScorer::new(&model, field, beliefs))
                .collect(),
            sharing: model.look_alikes.iter().map(sharing).collect(),
            is_corrected: model.correction != Default::default()
                || model.fields.iter().any(|it| it.correction != Default::default()),
            model,
        }
    }

    /// The odds of a match before any evidence.
    pub fn prior(&self) -> f64 {
        self.priors[0]
    }

    /// Matches and each class of look-alikes.
    pub fn classes(&self) -> usize {
        self.priors.len()
    }

    #[inline]
    pub fn compare(&self, a: Record, b: Record) -> Outcomes {
        let mut outcomes = smallvec![Outcome::default(); self.fields.len()];
        self.comparer.compare(a, b, &mut outcomes);
        outcomes
    }

    /// Which of the field's tables applies.
    #[inline]
    pub fn context(&self, field: usize, outcomes: &[Outcome]) -> usize {
        let field = &self.fields[field];
        field.parent.map_or(0, |parent| field.contexts[outcomes[parent].level as usize].into())
    }

    #[inline(always)]
    pub fn weigh(&self, field: usize, outcomes: &[Outcome]) -> Weighed {
        self.weigh_in(field, self.context(field, outcomes), outcomes[field])
    }

    #[inline(always)]
    fn weigh_in(&self, field: usize, context: usize, Outcome { level, detail }: Outcome) -> Weighed {
        let cell = &self.fields[field].tables[context][level as usize];
        let u = (cell.fixed + cell.linear * detail + cell.root * detail.sqrt()).max(cell.least * detail);
        let rarity = 1.0 / u.clamp(LEAST_U, 1.0);
        Weighed { level, rarity, ratio: cell.m * rarity }
    }

    #[inline]
    pub fn weigh_all(&self, outcomes: &[Outcome]) -> SmallVec<[Weighed; 16]> {
        (0..self.fields.len()).map(|field| self.weigh(field, outcomes)).collect()
    }

    /// How much likelier a field's level is in a class than among unrelated pairs. Class 0 is that of matches.
    #[inline(always)]
    pub fn ratio(&self, class: usize, field: usize, weighed: Weighed) -> f32 {
        match class.checked_sub(1).map_or(&Sharing::AsMatches, |class| &self.sharing[class][field]) {
            Sharing::AsMatches => weighed.ratio,
            Sharing::AtRates { rates, by_chance, may_only_clear } if weighed.level != Level::Missing => {
                let ratio = by_chance + rates[weighed.level as usize] * weighed.rarity;
                if *may_only_clear { ratio.min(weighed.ratio) } else { ratio }
            }
            _ => 1.0,
        }
    }

    /// Of a class's pairs that reach a level, the share that do so for a reason rather than by chance.
    #[inline]
    pub fn share_with_a_reason(&self, class: usize, field: usize, weighed: Weighed) -> f32 {
        match &self.sharing[class - 1][field] {
            Sharing::AtRates { by_chance, .. } => {
                1.0 - by_chance / self.ratio(class, field, weighed).max(f32::MIN_POSITIVE)
            }
            _ => 0.0,
        }
    }

    /// The odds of a class against unrelated pairs, given each field's ratio.
    #[inline]
    pub fn class_odds(&self, class: usize, ratio: impl Fn(usize) -> f32) -> f64 {
        (0..self.fields.len()).fold(self.priors[class], |odds, field| odds * f64::from(ratio(field)))
    }

    /// The odds of a match against all the rest, given each class's ratio on each field.
    #[inline]
    pub fn match_odds(&self, ratio: impl Fn(usize, usize) -> f32) -> f64 {
        let of = |class| self.class_odds(class, |field| ratio(class, field));
        of(0) / (1.0 + (1..self.classes()).map(of).sum::<f64>())
    }

    /// The most that a pair's odds can be, for how little of it could be compared or agrees.
    #[inline]
    pub fn most_odds(&self, outcomes: &[Outcome]) -> f64 {
        let mut compared = outcomes.iter().zip(&self.fields).filter(|(outcome, _)| outcome.level != Level::Missing);
        match (compared.next(), compared.next()) {
            (Some((_, only)), None) if only.suffices => f64::INFINITY,
            (_, None) => MOST_ODDS_ALONE,
            _ if self.are_plainly_two(outcomes) => MOST_ODDS_OF_TWO,
            _ => f64::INFINITY,
        }
    }

    /// People whose names and birth dates both differ are two, unless they hold one key.
    fn are_plainly_two(&self, outcomes: &[Outcome]) -> bool {
        let has_one_key = || self.keys.iter().any(|&at| outcomes[at].level == Level::Equal);
        let differ =
            |[name, birth]: [usize; 2]| outcomes[name].level.differs() && outcomes[birth].level == Level::Different;
        self.name_and_birth.is_some_and(differ) && !has_one_key()
    }

    /// By training alone, without what answers taught.
    pub fn trained_odds(&self, outcomes: &[Outcome]) -> f64 {
        let weighed = self.weigh_all(outcomes);
        self.match_odds(|class, field| self.ratio(class, field, weighed[field])).min(self.most_odds(outcomes))
    }

    /// The part of a weight that caution may take away.
    pub fn excess(bits: f64) -> f64 {
        bits - CAUTIOUS_BITS * (bits / CAUTIOUS_BITS).asinh()
    }

    /// The bits that answers add for one field.
    pub fn field_correction(&self, field: usize, outcome: Outcome) -> f64 {
        let field = &self.fields[field];
        let likeness = if outcome.level == Level::Missing { 0.0 } else { outcome.likeness() - 0.5 };
        f64::from(field.corrections[outcome.level as usize] + field.likeness_correction * likeness)
    }

    /// Those of all the fields.
    pub fn correction(&self, outcomes: &[Outcome]) -> f64 {
        let fields = outcomes.iter().enumerate().filter(|_| self.is_corrected);
        fields.map(|(field, &outcome)| self.field_correction(field, outcome)).sum()
    }

    /// Trained odds, once answers have had their say. `correction` is that of the fields.
    pub fn corrected(&self, odds: f64, correction: f64) -> f64 {
        let whole = &self.model.correction;
        match self.is_corrected && odds > 0.0 {
            true => odds * (whole.bias + correction - whole.caution * Scorer::excess(odds.log2())).exp2(),
            false => odds,
        }
    }

    pub fn odds_of(&self, outcomes: &[Outcome]) -> f64 {
        self.corrected(self.trained_odds(outcomes), self.correction(outcomes))
    }

    pub fn odds(&self, a: Record, b: Record) -> f64 {
        self.odds_of(&self.compare(a, b))
    }

    /// The bits that a level gives for a value of the usual frequency, if no other field bears on it.
    pub fn usual_weight(&self, field: usize, level: Level) -> f64 {
        let outcome =
            Outcome { level, detail: if level.is_a_band() { 0.5 } else { self.model.fields[field].chance() as f32 } };
        f64::from(self.weigh_in(field, 0, outcome).ratio).log2() + self.field_correction(field, outcome)
    }

    /// What `keep` makes of each pair whose odds are above `least`, given those odds and the pair's outcomes.
    pub fn likelier_than<T: Clone + Send>(
        &self,
        least: f64,
        records: &Records,
        pairs: &[(u32, u32)],
        keep: impl Fn((u32, u32), f64, &[Outcome]) -> T + Sync,
    ) -> Vec<T> {
        let of_share = |pairs: &[(u32, u32)]| {
            let mut outcomes = vec![Outcome::default(); self.fields.len()];
            let mut kept = Vec::new();
            for pairs in pairs.chunks(128) {
                records.prefetch(pairs.iter().map(|pair| pair.1));
                records.prefetch(pairs.iter().map(|pair| pair.0));
                for &(a, b) in pairs {
                    self.comparer.compare(records.get(a), records.get(b), &mut outcomes);
                    // Look-alikes can only lower the odds, so most pairs need not be held against them.
                    if self.is_corrected || self.class_odds(0, |field| self.weigh(field, &outcomes).ratio) > least {
                        let odds = self.odds_of(&outcomes);
                        kept.extend((odds > least).then(|| keep((a, b), odds, &outcomes)));
                    }
                }
            }
            kept
        };
        pairs.par_chunks(4096).map(of_share).collect::<Vec<_>>().concat()
    }
}

pub fn probability(odds: f64) -> f64 {
    if odds.is_finite() { odds / (1.0 + odds) } else { 1.0 }
}

pub fn odds(probability: f64) -> f64 {
    probability / (1.0 - probability)
}
