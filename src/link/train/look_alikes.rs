//! Finds the groups whose members resemble matches: households, namesakes whose mailboxes repeat their name,
//! colleagues.
//!
//! Their pairs agree on too much for chance, and differ on too much for a match. Each frequent pattern of such
//! agreement becomes a class of its own, which then competes with the matches for those pairs.

use std::collections::BTreeMap;

use super::Trainer;
use super::expect::Compared;
use crate::link::Model;
use crate::link::level::Level;
use crate::link::model::{LookAlikes, Prevalence, Scorer};

const MOST_GROUPS: usize = 4;
/// A pair agrees on too much for chance if its agreements alone give these odds.
const BEYOND_CHANCE: f64 = 10.0;
/// A pair differs on too much for a match if fewer than one in this many are believed to differ so.
const UNLIKE_A_MATCH: f64 = 1000.0;
/// A pattern needs this many pairs, and this many for each likely match.
const FEWEST_PAIRS: usize = 5;
const FEWEST_PER_MATCH: f64 = 0.02;
/// A group shares each field on which this share of its pairs agree.
const SHARED: f64 = 0.25;

/// A bit for each field.
type Pattern = u32;

impl Trainer<'_> {
    /// What the group numbered `class` is believed to share of a field. The first is the one that the subject always
    /// has.
    pub(super) fn believed_sharing(&self, class: usize, field: usize) -> Vec<(Level, f64)> {
        let levels = self.beliefs[field].iter().filter(|belief| belief.level != Level::Different);
        let is_rarely_shared = class == 0 && self.spec.fields[field].role.is_a_key();
        levels.map(|belief| (belief.level, if is_rarely_shared { LookAlikes::SHARED_KEY } else { belief.m })).collect()
    }

    pub(super) fn find_look_alikes(&self, model: &mut Model, compared: &Compared) {
        let fields = 0..model.fields.len();
        let odds = 2.0 * model.match_odds;
        let Some(believed) = model.look_alikes.first_mut().filter(|it| matches!(it.prevalence, Prevalence::Odds(_)))
        else {
            return;
        };
        believed.prevalence = Prevalence::Odds(odds);
        for at in fields.clone().filter(|&at| !self.spec.defines(at)) {
            believed
                .rates
                .insert(self.spec.fields[at].label.clone(), self.believed_sharing(0, at).into_iter().collect());
        }
        let (mut patterns, matches) = self.suspect_patterns(&self.scorer(model), compared);
        let fewest = FEWEST_PAIRS.max((FEWEST_PER_MATCH * matches as f64) as usize);
        for _ in 0..MOST_GROUPS {
            let Some((&seed, _)) =
                patterns.iter().max_by_key(|(_, pairs)| **pairs).filter(|(_, pairs)| **pairs >= fewest)
            else {
                break;
            };
            let with = |fields: Pattern| {
                patterns.iter().filter(|(it, _)| **it & fields == fields).map(|it| it.1).sum::<usize>()
            };
            let is_shared = |&at: &usize| {
                seed >> at & 1 == 1
                    || !self.spec.defines(at) && with(seed | 1 << at) as f64 >= SHARED * with(seed) as f64
            };
            let shared: Vec<usize> = fields.clone().filter(is_shared).collect();
            let all_shared = shared.iter().fold(0, |pattern, at| pattern | 1 << at);
            let before: usize = patterns.values().sum();
            patterns.retain(|pattern, _| pattern & !all_shared != 0);
            let pairs = before - patterns.values().sum::<usize>();
            let labels: Vec<String> = shared.iter().map(|&at| self.spec.fields[at].label.clone()).collect();
            let rates =
                shared.iter().map(|&at| self.believed_sharing(model.look_alikes.len(), at).into_iter().collect());
            let group = LookAlikes {
                name: format!("others with the same {}", labels.join(", ")),
                prevalence: Prevalence::Odds(pairs as f64 / compared.all_pairs),
                rates: labels.into_iter().zip(rates).collect(),
            };
            model.look_alikes.push(group);
        }
    }

    /// How many suspect pairs agree on each set of fields, and how many pairs are likely matches.
    fn suspect_patterns(&self, scorer: &Scorer, compared: &Compared) -> (BTreeMap<Pattern, usize>, usize) {
        let is_telling = |at: usize| scorer.model.fields[at].chance() < SHARED;
        let defining: Vec<usize> =
            (0..self.spec.fields.len()).filter(|&at| self.spec.defines(at) && is_telling(at)).collect();
        let mut patterns = BTreeMap::new();
        let mut matches = 0;
        for outcomes in (0..compared.pairs.len()).map(|pair| compared.outcomes(pair)) {
            let weighed = scorer.weigh_all(outcomes);
            let in_favour = scorer.class_odds(0, |field| weighed[field].ratio.max(1.0));
            if in_favour < BEYOND_CHANCE {
                continue;
            }
            let against: f64 = weighed.iter().map(|field| f64::from(field.ratio.min(1.0)).recip()).product();
            if against > UNLIKE_A_MATCH && defining.iter().any(|&at| outcomes[at].level.differs()) {
                let agrees = |&at: &usize| is_telling(at) && weighed[at].ratio > 2.0 && !outcomes[at].level.differs();
                let pattern = (0..outcomes.len()).filter(agrees).fold(0, |pattern, at| pattern | 1 << at);
                *patterns.entry(pattern).or_default() += 1;
            } else {
                matches += usize::from(in_favour > against);
            }
        }
        patterns.retain(|pattern: &Pattern, _| pattern.count_ones() >= 2);
        (patterns, matches)
    }
}
