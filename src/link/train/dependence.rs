//! Finds the fields that go together, so that their evidence counts once. Each field may depend on one other.

use rayon::prelude::*;

use super::Trainer;
use super::expect::{ByLevel, Compared};
use super::start::count_levels;
use crate::link::candidates::Pair;
use crate::link::dictionary::MISSING;
use crate::link::encode::Holders;
use crate::link::level::{Agreement, LEVELS, Level};
use crate::link::model::{Context, Dependence, Outcomes, Scorer};
use crate::link::{Model, Role, Subject};

/// How many pairs that agree on a field are looked at, among how many first targets.
const AGREEING_PAIRS: usize = 1500;
const MOST_TARGETS: u32 = 150_000;
/// The other fields tell two rows apart if they divide the odds by this much, and leave them alike below that much.
const STRANGERS: f64 = 250.0;
const ALIKE: f64 = 10.0;
/// The share of matches that are so spoilt that they look like strangers.
const STRAYS: f64 = 0.12;
/// An agreement is beyond chance by this many standard deviations.
const SIGNIFICANT: f64 = 4.0;
/// A weaker dependence is not worth a field's one parent.
const LEAST_IMPLIED: f64 = 0.02;
/// A table of fewer rows shows no dependence, and the usual ones are assumed, at this strength.
const FEW_ROWS: usize = 500;
const USUALLY_IMPLIED: f64 = 0.3;
const USUAL: [(Role, Role); 3] =
    [(Role::Sex, Role::GivenName), (Role::Postcode, Role::Address), (Role::Place, Role::Postcode)];
/// A number is given once in a street. So where streets are the same, and where they may be, strangers share their
/// number this much less often than by chance.
const NUMBER_REUSED: [f64; 3] = [0.005, 0.05, 0.1];
/// Mailboxes are made from names, so those of namesakes are alike this often.
const NAMESAKES_MAILBOXES: [(Level, f64); 3] = [(Level::OtherNumber, 0.1), (Level::Close, 0.1), (Level::Typo, 0.005)];
/// Two fields change together if this many matches differ on both, with at least this correlation.
const FEWEST_JOINT_CHANGES: f64 = 10.0;
const LEAST_CORRELATION: f64 = 0.3;

/// The levels of a headline in each context of the fields that depend on it.
fn bands_of_headline(role: Role) -> Vec<Vec<Level>> {
    use Level::*;
    let closest = match role {
        // The same name in another town, or for another kind of street, is 70% alike.
        Role::Street => vec![vec![Equal, Typo, Overlap90], vec![Overlap80, Overlap70]],
        _ => vec![vec![Equal, Typo, Overlap90, Overlap80, Overlap70]],
    };
    let fainter = vec![
        vec![Overlap60, Overlap50],
        vec![Overlap40, Overlap30],
        vec![Overlap20],
        vec![Initial, Overlap10, Different],
    ];
    [closest, fainter].concat()
}

fn agreeing_or_not() -> Vec<Vec<Level>> {
    let those = |test: fn(Level) -> bool| Level::ALL.iter().copied().filter(|&level| test(level)).collect();
    vec![those(Level::shares_something), those(|level| level.differs() && !level.shares_something())]
}

/// Makes `child` depend on `parent`, unless it depends on another or that would close a circle. `implied` is for the
/// first context.
fn depend(model: &mut Model, child: usize, parent: usize, contexts: Vec<Vec<Level>>, implied: &ByLevel) {
    let mut ancestors = std::iter::successors(Some(parent), |&field| model.parent_of(&model.fields[field]));
    if model.fields[child].dependence.is_some() || ancestors.any(|field| field == child) {
        return;
    }
    let levels = &model.fields[child].levels;
    let mut contexts: Vec<Context> =
        contexts.into_iter().map(|when| Context { when, levels: levels.clone() }).collect();
    contexts[0].levels.iter_mut().for_each(|(&level, rates)| rates.implied = implied[level as usize]);
    model.fields[child].dependence = Some(Dependence { on: model.fields[parent].field.label.clone(), contexts });
}

impl Trainer<'_> {
    /// The field of which another says part again: it is read from the same column, or describes the same thing.
    pub(super) fn repeated_by(&self, child: usize) -> Option<usize> {
        let fields = &self.spec.fields;
        let own = &fields[child];
        let headline = self.spec.headline();
        let holds_it = |&parent: &usize| parent != child && own.shares_a_column_with(&fields[parent]);
        let describes_it = |parent: &usize| self.spec.subject == Subject::Thing || holds_it(parent);
        let is_its_source = |parent: &usize| holds_it(parent) && fields[*parent].role < own.role;
        let may_depend = headline != Some(child) && own.role != Role::Premises;
        headline.filter(describes_it).or_else(|| (0..fields.len()).find(is_its_source)).filter(|_| may_depend)
    }

    pub(super) fn find_dependences(&self, model: &mut Model) {
        let fields = 0..model.fields.len();
        for (child, parent) in fields.clone().filter_map(|child| Some((child, self.repeated_by(child)?))) {
            let is_text = self.spec.fields[parent].comparison().weighs_triples();
            let contexts = if is_text { bands_of_headline(self.spec.fields[parent].role) } else { agreeing_or_not() };
            depend(model, child, parent, contexts, &[0.0; LEVELS]);
        }
        if let (Some(premises), Some(street)) = (self.spec.find(Role::Premises), self.spec.find(Role::Street)) {
            let closest = bands_of_headline(Role::Street)[..NUMBER_REUSED.len()].to_vec();
            depend(model, premises, street, closest, &[0.0; LEVELS]);
            let contexts = model.fields[premises].tables_mut().skip(1).zip(NUMBER_REUSED);
            contexts.for_each(|(levels, share)| levels[&Level::Equal].u *= share);
        }
        let name = self.spec.find(Role::FullName).or(self.spec.find(Role::Surname));
        if let Some((mailbox, name)) = self.spec.find(Role::Email).zip(name) {
            let mut implied = [0.0; LEVELS];
            NAMESAKES_MAILBOXES.iter().for_each(|&(level, share)| implied[level as usize] = share);
            depend(model, mailbox, name, agreeing_or_not(), &implied);
        }
        let scorer = self.scorer(model);
        let mut found: Vec<_> =
            fields.clone().into_par_iter().flat_map_iter(|parent| self.implied_by(parent, &scorer)).collect();
        for (child, parent) in
            USUAL.iter().filter_map(|&(child, parent)| self.spec.find(child).zip(self.spec.find(parent)))
        {
            let mut implied = [0.0; LEVELS];
            implied[Level::Equal as usize] = USUALLY_IMPLIED;
            found.extend((self.sizes.targets < FEW_ROWS).then_some((child, parent, implied)));
        }
        let strength = |implied: &ByLevel| implied.iter().sum::<f64>();
        found.sort_by(|a, b| strength(&b.2).total_cmp(&strength(&a.2)));
        for (child, parent, implied) in found.iter().filter(|found| strength(&found.2) >= LEAST_IMPLIED) {
            depend(model, *child, *parent, agreeing_or_not(), implied);
        }
    }

    /// Random pairs among those that have the same value in one field.
    fn agreeing_pairs(&self, field: usize) -> Vec<Pair> {
        let all = &self.scope.targets;
        let holders = Holders::new(self.records, field, all.start..all.end.min(all.start.saturating_add(MOST_TARGETS)));
        let partners = |probe: u32| match self.records.ids(probe)[field] {
            MISSING => &[][..],
            id => holders.of(id),
        };
        let probes = self.scope.sample(4 * AGREEING_PAIRS);
        let step = probes.iter().map(|&probe| partners(probe).len()).sum::<usize>().div_ceil(AGREEING_PAIRS).max(1);
        let mut pairs = Vec::new();
        let mut skip = 0;
        for probe in probes {
            let partners = partners(probe);
            let others = partners.iter().skip(skip).step_by(step).filter(|&&other| other != probe);
            pairs.extend(others.map(|&other| (probe, other)));
            skip = (skip + step - partners.len() % step) % step;
        }
        pairs
    }

    /// A field may be implied by a finer one. What a family shares is left to the look-alikes, which keep twins apart.
    fn may_imply(&self, parent: usize, child: usize, model: &Model) -> bool {
        let [own, other] = [child, parent].map(|at| &model.fields[at]);
        let is_open = child != parent && own.dependence.is_none() && self.spec.headline() != Some(child);
        let is_allowed = match (other.field.role, own.field.role) {
            (_, Role::Sex) | (Role::Surname | Role::FullName, Role::GivenName | Role::Category) => true,
            (Role::Surname | Role::FullName, _) | (_, Role::Surname) => false,
            (_, role) => !self.spec.defines(child) && !role.is_a_key(),
        };
        is_open && is_allowed && own.chance() >= other.chance() / 2.0
    }

    /// For each field, how often strangers reach each level because they share `parent`, as a postcode gives a town.
    fn implied_by(&self, parent: usize, scorer: &Scorer) -> Vec<(usize, usize, ByLevel)> {
        let model = &*scorer.model;
        let fields = 0..model.fields.len();
        let children: Vec<usize> = fields.clone().filter(|&child| self.may_imply(parent, child, model)).collect();
        let compare = |(a, b): Pair| scorer.compare(self.records.get(a), self.records.get(b));
        let pairs = if children.is_empty() { Vec::new() } else { self.agreeing_pairs(parent) };
        let pairs: Vec<Outcomes> = pairs.into_iter().map(compare).collect();
        let against = |pair: &Outcomes, field: usize| f64::from(scorer.weigh(field, pair).ratio.min(1.0)).recip();
        let doubts: Vec<f64> =
            pairs.iter().map(|pair| fields.clone().map(|field| against(pair, field)).product()).collect();
        let strays = STRAYS * doubts.iter().filter(|&&doubt| doubt < ALIKE).count() as f64;
        let measure = |child: usize| {
            let strangers =
                pairs.iter().zip(&doubts).filter(|(pair, doubt)| **doubt / against(pair, child) > STRANGERS);
            let counts = count_levels(strangers.map(|(pair, _)| pair), child);
            let compared: f64 = counts[1..].iter().sum();
            let mut implied = [0.0; LEVELS];
            for (&level, rates) in model.fields[child].levels.iter().filter(|(level, _)| !level.differs()) {
                let by_chance = compared * rates.u;
                let beyond_chance = counts[level as usize] - by_chance - strays;
                if beyond_chance > SIGNIFICANT * (by_chance.sqrt() + 1.0) {
                    implied[level as usize] = (beyond_chance / compared / (1.0 - rates.u)).min(0.99);
                }
            }
            (child, parent, implied)
        };
        children.into_iter().map(measure).collect()
    }

    /// Finds the fields that change together in matches, as street and postcode do in a move, so that
    /// one change does not count twice.
    pub(super) fn find_joint_changes(&self, model: &mut Model, compared: &Compared) {
        let fields = model.fields.len();
        let mut tables = vec![[[0.0_f64; 3]; 3]; fields * fields];
        compared.classify(&self.scorer(model), 0..compared.pairs.len(), |pair, classes, _| {
            let agreements =
                compared.outcomes(pair).iter().map(|outcome| outcome.level.agreement() as usize).enumerate();
            for (child, own) in agreements.clone().filter(|_| classes[0] > 0.05) {
                agreements
                    .clone()
                    .for_each(|(parent, other)| tables[child * fields + parent][own][other] += classes[0]);
            }
        });
        let correlation = |&(child, parent): &(usize, usize)| {
            let table = &tables[child * fields + parent];
            let [[a, b], [c, d]] = [Agreement::Agrees, Agreement::Differs]
                .map(|own| [Agreement::Agrees, Agreement::Differs].map(|other| table[own as usize][other as usize]));
            let spread = ((a + b) * (c + d) * (a + c) * (b + d)).sqrt().max(1.0);
            if d < FEWEST_JOINT_CHANGES { 0.0 } else { (a * d - b * c) / spread }
        };
        let may_depend = |&(child, parent): &(usize, usize)| {
            let is_free = !self.spec.defines(child) && self.spec.headline() != Some(child);
            is_free && model.fields[child].chance() > model.fields[parent].chance()
        };
        let all = (0..fields).flat_map(|child| (0..fields).map(move |parent| (child, parent)));
        let mut joint: Vec<_> = all.filter(|both| may_depend(both) && correlation(both) > LEAST_CORRELATION).collect();
        joint.sort_by(|a, b| correlation(b).total_cmp(&correlation(a)));
        joint.into_iter().for_each(|(child, parent)| depend(model, child, parent, agreeing_or_not(), &[0.0; LEVELS]));
    }
}
