//! A second look at a pair, which owes nothing to the weights that training found: how much of the two rows is alike.

use super::{Edge, Ground, Reservation};
use crate::link::candidates::Pair;
use crate::link::level::{Level, Outcome};
use crate::link::model::{FieldModel, Scorer};
use crate::link::{Role, Subject};

/// The least likeness of a sure pair: of rows compared field by field, and of texts with and without rivals to outdo.
const OF_FIELDS: f32 = 0.45;
const OF_TEXTS_WITH_RIVALS: f32 = 0.3;
const OF_TEXTS: f32 = 0.75;
/// One model number, identifier or spot makes up this share of what two texts lack in likeness.
const SAME_REFERENCE: f32 = 0.4;
/// A sure pair keeps these odds without the fields that are in doubt.
const ODDS_WITHOUT_DOUBTS: f64 = 99.0;

pub struct SecondLook<'a> {
    scorer: &'a Scorer,
    /// For each field, how many bits it takes to tell its usual value from a stranger's.
    information: Vec<f32>,
    defines: Vec<bool>,
    /// The field whose likeness is that of the whole row.
    headline: Option<usize>,
    least_likeness: f32,
    has_rivals: bool,
}

impl<'a> SecondLook<'a> {
    pub fn new(scorer: &'a Scorer, has_rivals: bool) -> SecondLook<'a> {
        let spec = scorer.model.spec();
        let headline = spec.as_a_whole();
        let least_likeness = match headline {
            None => OF_FIELDS,
            Some(_) if has_rivals => OF_TEXTS_WITH_RIVALS,
            Some(_) => OF_TEXTS,
        };
        SecondLook {
            information: scorer.model.fields.iter().map(|field| -field.chance().log2() as f32).collect(),
            defines: (0..spec.fields.len()).map(|at| spec.defines(at)).collect(),
            scorer,
            headline,
            least_likeness,
            has_rivals,
        }
    }

    pub fn edge(&self, pair: Pair, odds: f64, outcomes: &[Outcome]) -> Edge {
        let likeness = self.likeness(outcomes);
        Edge {
            pair,
            weight: (odds.log2() as f32).clamp(-Edge::HEAVIEST, Edge::HEAVIEST),
            likeness: (100.0 * likeness) as u8,
            ground: Ground::Evidence,
            reservation: self.reservation(outcomes, likeness),
        }
    }

    /// From 0 to 1: of all that both rows say, the share on which they agree.
    pub fn likeness(&self, outcomes: &[Outcome]) -> f32 {
        if let Some(headline) = self.headline.map(|at| outcomes[at]).filter(|it| it.level != Level::Missing) {
            let fields = self.scorer.model.fields.iter().zip(outcomes);
            let is_named_alike = |(field, outcome): (&FieldModel, &Outcome)| {
                field.field.role.names_one_thing()
                    && outcome.level.agrees()
                    && !matches!(outcome.level, Level::Close | Level::Contained)
            };
            return headline.likeness()
                + if fields.into_iter().any(is_named_alike) {
                    SAME_REFERENCE * (1.0 - headline.likeness())
                } else {
                    0.0
                };
        }
        let compared = || outcomes.iter().zip(&self.information).filter(|(outcome, _)| outcome.level != Level::Missing);
        let agreed: f32 = compared().map(|(outcome, bits)| outcome.likeness() * bits).sum();
        agreed / compared().map(|(_, bits)| bits).sum::<f32>().max(f32::MIN_POSITIVE)
    }

    fn reservation(&self, outcomes: &[Outcome], likeness: f32) -> Option<Reservation> {
        let model = &self.scorer.model;
        let fields = || model.fields.iter().map(|field| field.field.role).zip(outcomes.iter().map(|it| it.level));
        let speaks_for = |level: Level| level != Level::Missing && !level.differs();
        let is_birth = |role| matches!(role, Role::GivenName | Role::BirthDate | Role::Age | Role::Sex | Role::Country);
        let has_a_key = fields().any(|(role, level)| role.is_a_key() && level.agrees() && level != Level::Close);
        let conflicts = |((role, level), &defines): ((Role, Level), &bool)| match role {
            Role::References if self.has_rivals => level == Level::Close,
            Role::References => matches!(level, Level::Contained | Level::Close | Level::Different),
            Role::Postcode => model.subject == Subject::Address && !level.agrees() && level != Level::Missing,
            Role::Premises => defines && level != Level::Equal && level != Level::Missing,
            Role::BirthDate | Role::Age => defines && level == Level::Different && !has_a_key,
            _ => defines && role != Role::Sex && level.differs() && !has_a_key,
        };
        if fields().zip(&self.defines).any(conflicts) {
            Some(Reservation::Conflict)
        } else if likeness < self.least_likeness {
            Some(Reservation::LittleInCommon)
        } else if model.subject == Subject::Person && fields().all(|(role, level)| is_birth(role) || !speaks_for(level))
        {
            Some(Reservation::NameAndBirthday)
        } else if fields().any(|(_, level)| matches!(level, Level::Generation | Level::OtherGeneration)) {
            Some(Reservation::Generation)
        } else {
            self.rests_on_a_doubt(outcomes).then_some(Reservation::FieldInDoubt)
        }
    }

    fn rests_on_a_doubt(&self, outcomes: &[Outcome]) -> bool {
        let fields = &self.scorer.model.fields;
        let trusted =
            || outcomes.iter().zip(fields).map(|(&it, field)| if field.in_doubt { Outcome::default() } else { it });
        fields.iter().any(|field| field.in_doubt)
            && self.scorer.odds_of(&trusted().collect::<Vec<_>>()) < ODDS_WITHOUT_DOUBTS
    }
}
