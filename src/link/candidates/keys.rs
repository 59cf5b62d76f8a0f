//! Chooses blocking keys: the few combinations of facets that find nearly all of a sample's matches.

use rayon::prelude::*;

use super::{Pair, Scope, Sizes};
use crate::link::compare::Facet;
use crate::link::encode::Records;
use crate::link::hash::{self, Filter};
use crate::link::level::Level;
use crate::link::model::Scorer;

/// Records that agree on all these facets, each of one field, are candidates.
pub type Key = Vec<(usize, Facet)>;

/// Pairs with these odds are examples of what keys must find.
const EXAMPLE_ODDS: f64 = 0.3;
/// Keys suffice if they miss no greater share of the examples.
const MOST_MISSED: f64 = 0.01;
const MOST_KEYS: usize = 48;
const MOST_FACETS: usize = 40;
const EXAMPLES: usize = 12_800;
/// Comparing a pair costs as much as passing over this many records.
const PAIR_COST: f64 = 40.0;
/// A key must find this share of the matches for each pass over the records that it costs, in a table of
/// a million. In a smaller one a pass takes little time, and less will do.
const WORTH: f64 = 1.7e-4;

pub struct Chosen {
    pub keys: Vec<Key>,
    /// Whether they miss too many matches, which the rare words of a long text would find.
    pub needs_words: bool,
}

/// The examples that something finds, a bit for each.
type Found = Vec<u64>;

struct Part {
    field: usize,
    facet: Facet,
    finds: Found,
    /// Its values in a sample of the probes, and in one of the targets.
    samples: [Vec<u32>; 2],
    chance: f64,
}

struct Choice {
    parts: Vec<usize>,
    finds: Found,
    chance: f64,
    measured: bool,
}

/// The share of pairs from the two samples that agree on all the parts, discounting a few that may be luck.
fn agreement(parts: &[&Part]) -> f64 {
    let keys = |side: usize| {
        let mut keys = vec![1; parts[0].samples[side].len()];
        for part in parts {
            let add = |key: u64, facet: u32| hash::combine(key, facet.into()) * u64::from((key != 0) & (facet != 0));
            keys.iter_mut().zip(&part.samples[side]).for_each(|(key, &facet)| *key = add(*key, facet));
        }
        keys
    };
    let (left, mut right) = (keys(0), keys(1));
    // Few keys are on both sides, and only those are counted.
    let on_left = Filter::of(left.iter().map(|&key| key as u32));
    right.retain(|&key| key != 0 && on_left.contains(key as u32));
    let mut counts = foldhash::HashMap::<u64, usize>::with_capacity_and_hasher(right.len(), Default::default());
    right.into_iter().for_each(|key| *counts.entry(key).or_default() += 1);
    let pairs: usize = left.iter().filter_map(|key| counts.get(key)).sum();
    pairs.saturating_sub(2) as f64 / (parts[0].samples[0].len() * parts[0].samples[1].len()) as f64
}

/// For each example, the match from which each field takes its agreement, or `None` for a plain
/// disagreement. The matches themselves come first; mixing them then gives the rare combinations of
/// mistakes that a small sample lacks.
fn examples(records: &Records, scorer: &Scorer, matches: &[Pair]) -> Vec<Vec<Option<usize>>> {
    let (fields, outcomes): (usize, Vec<_>) =
        (records.fields.len(), matches.iter().map(|&(a, b)| scorer.compare(records.get(a), records.get(b))).collect());
    let real = (0..matches.len().min(EXAMPLES / 2)).map(|at| vec![Some(at); fields]);
    // The fewer the matches, the more of the mistakes are invented.
    let draws = 0..matches.len() as u32 + 3 + matches.len().min(30) as u32 / 3;
    let mixed = (0..3 * EXAMPLES).filter_map(|example| {
        let source =
            |field| Some(hash::draw(1, example * fields + field, &draws) as usize).filter(|&at| at < matches.len());
        let sources: Vec<Option<usize>> = (0..fields).map(source).collect();
        let ratio = |(field, source): (usize, &Option<usize>)| {
            source.map_or(0.2, |at| scorer.weigh(field, &outcomes[at]).ratio.into())
        };
        let agrees = |(field, source): (usize, &Option<usize>)| {
            source.is_some_and(|at| outcomes[at][field].level != Level::Missing)
        };
        let odds = scorer.prior() * sources.iter().enumerate().map(ratio).product::<f64>();
        (odds > 1.0 && sources.iter().enumerate().any(agrees)).then_some(sources)
    });
    real.chain(mixed).take(EXAMPLES).collect()
}

fn parts(
    records: &Records,
    scope: &Scope,
    sizes: Sizes,
    matches: &[Pair],
    examples: &[Vec<Option<usize>>],
) -> Vec<Part> {
    let size = (sizes.targets.isqrt() * 3).clamp(1000, 20_000);
    let samples = [(2, &scope.probes), (3, &scope.targets)]
        .map(|(seed, range)| (0..size).map(|at| hash::draw(seed, at, range)).collect::<Vec<_>>());
    let facets = records.fields.iter().enumerate().flat_map(|(at, field)| {
        let of_lists = records.dictionaries[at].has_lists().then_some(Facet::LastItem);
        field.comparison().facets(field.role).iter().copied().chain(of_lists).map(move |facet| (at, facet))
    });
    let part = |(field, facet): (usize, Facet)| {
        let comparison = records.fields[field].comparison();
        let of = |record: u32| facet.of(records.get(record).item(field), comparison);
        let agreeing: Vec<bool> = matches.iter().map(|&(a, b)| of(a) != 0 && of(a) == of(b)).collect();
        let bit = |word: u64, sources: &Vec<Option<usize>>| {
            word << 1 | u64::from(sources[field].is_some_and(|at| agreeing[at]))
        };
        let finds = examples.chunks(64).map(|examples| examples.iter().fold(0, bit)).collect();
        let samples = samples.each_ref().map(|sample| sample.iter().map(|&record| of(record)).collect());
        let part = Part { field, facet, finds, samples, chance: 0.0 };
        Part { chance: agreement(&[&part]).max(0.1 / sizes.targets as f64), ..part }
    };
    let mut parts: Vec<Part> = facets.collect::<Vec<_>>().into_par_iter().map(part).collect();
    let merit = |part: &Part| f64::from(count(&part.finds, &part.finds)) * -part.chance.ln();
    parts.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
    parts.truncate(MOST_FACETS);
    parts
}

fn count(finds: &[u64], among: &[u64]) -> u32 {
    finds.iter().zip(among).map(|(finds, among)| (finds & among).count_ones()).sum()
}

/// Every combination, grown only while it would give too many pairs.
fn combinations(parts: &[Part], cost: impl Fn(f64) -> f64) -> Vec<Choice> {
    let single = |(at, part): (usize, &Part)| Choice {
        parts: vec![at],
        finds: part.finds.clone(),
        chance: part.chance,
        measured: true,
    };
    let mut all: Vec<Choice> = parts.iter().enumerate().map(single).collect();
    let mut next = 0;
    while let Some(base) = all.get(next).filter(|base| base.parts.len() < 4 && all.len() < 6000) {
        let later = (base.parts[base.parts.len() - 1] + 1..parts.len()).filter(|_| cost(base.chance) > 1.3);
        let grown =
            later.filter(|&at| base.parts.iter().all(|&part| parts[part].field != parts[at].field)).map(|at| Choice {
                parts: [&base.parts[..], &[at]].concat(),
                finds: base.finds.iter().zip(&parts[at].finds).map(|(a, b)| a & b).collect(),
                chance: base.chance * parts[at].chance,
                measured: false,
            });
        all.extend(grown.collect::<Vec<_>>());
        next += 1;
    }
    all
}

/// Those of the pairs that keys must find.
pub fn examples_among(records: &Records, scorer: &Scorer, pairs: &[Pair]) -> Vec<Pair> {
    scorer.likelier_than(EXAMPLE_ODDS, records, pairs, |pair, _, _| pair)
}

/// Keys for tables of these `sizes`. How often strangers agree is measured on the records of `scope`.
pub fn choose(records: &Records, scope: &Scope, sizes: Sizes, scorer: &Scorer, matches: &[Pair]) -> Chosen {
    // A record always matches itself, which gives examples even if the sample had no match.
    let themselves = (0..30_usize.saturating_sub(matches.len())).map(|at| hash::draw(4, at, &scope.probes));
    let matches: Vec<Pair> = matches.iter().copied().chain(themselves.map(|record| (record, record))).collect();
    let examples = examples(records, scorer, &matches);
    let parts = parts(records, scope, sizes, &matches, &examples);
    let cost = |chance: f64| 1.0 + chance * sizes.pairs(sizes.probes) * PAIR_COST / sizes.records() as f64;
    let mut choices = combinations(&parts, cost);
    // Past this, blocks are too large to be compared in full.
    let affordable = |chance: f64| chance * (sizes.targets as f64) < 8.0;
    choices.retain(|choice| affordable(choice.chance));
    let mut missed: Found = examples.chunks(64).map(|examples| u64::MAX >> (64 - examples.len())).collect();
    let worth = |choice: &Choice, missed: &Found| f64::from(count(&choice.finds, missed)) / cost(choice.chance);
    // What a key is worth can only fall, so an old figure serves until the key comes to the top.
    let mut queue: std::collections::BinaryHeap<_> =
        choices.iter().enumerate().map(|(at, choice)| (worth(choice, &missed).to_bits(), at)).collect();
    let least = WORTH * examples.len() as f64 * (sizes.records() as f64 / 1e6).clamp(0.2, 1.0);
    let mut keys = Vec::new();
    while let Some((promised, at)) = queue.pop().filter(|_| keys.len() < MOST_KEYS) {
        let choice = &mut choices[at];
        if f64::from_bits(promised) < least {
            break;
        }
        if worth(choice, &missed).to_bits() == promised && !std::mem::replace(&mut choice.measured, true) {
            // Fields that depend on each other agree together more often than their product says.
            choice.chance =
                choice.chance.max(agreement(&choice.parts.iter().map(|&at| &parts[at]).collect::<Vec<_>>()));
        }
        match worth(choice, &missed).to_bits() {
            _ if !affordable(choice.chance) => {}
            now if now < promised => queue.push((now, at)),
            _ => {
                missed.iter_mut().zip(&choice.finds).for_each(|(missed, finds)| *missed &= !finds);
                keys.push(choice.parts.iter().map(|&at| (parts[at].field, parts[at].facet)).collect());
            }
        }
    }
    let misses_many = f64::from(count(&missed, &missed)) > MOST_MISSED * examples.len() as f64;
    Chosen { keys, needs_words: misses_many && records.fields.iter().any(|it| it.comparison().weighs_triples()) }
}
