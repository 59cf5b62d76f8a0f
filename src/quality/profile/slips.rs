//! Rare values of a column that are a common one, mistyped.

use std::collections::BTreeMap;

use super::draft_rules::Analyser;
use super::surveyed::Surveyed;
use crate::text::fold::Fold;

/// A value is this many times as common as a misspelling of it.
const RATIO: u64 = 4;
/// Shorter words are often one letter apart, as Jon and Joan are.
const SHORTEST_WORD: usize = 5;
/// Among more values, such as first names, a letter more or less often makes another real one.
const MOST_VALUES_FOR_A_MISSING_LETTER: usize = 50;

/// Each slip, with the value that was meant.
pub(super) fn find<'a>(column: &'a Surveyed, analyser: &Analyser) -> BTreeMap<&'a str, &'a str> {
    let spelling = |value: &str| Fold::SPELLING.apply(value.trim()).chars().collect::<Vec<char>>();
    let common = column.values.iter().take_while(|(_, count)| *count >= analyser.min_occurrences);
    let common: Vec<_> = common.map(|(value, count)| (value.as_str(), *count, spelling(value))).collect();
    let mut slips = BTreeMap::new();
    let is_mostly_common = 2 * common.iter().map(|(_, count, _)| count).sum::<u64>() > column.profile.filled;
    if !column.has_all_values || !is_mostly_common || common.len() > analyser.max_references {
        return slips;
    }
    for (rank, (value, count)) in column.values.iter().enumerate() {
        let own = spelling(value);
        let commoner = || common.iter().take(rank).filter(|(other, ..)| !slips.contains_key(other));
        let same = commoner().find(|(_, _, other)| *other == own);
        let may_be_mistyped = *count < analyser.min_occurrences && !own.iter().any(char::is_ascii_digit);
        let is_near = |other: &[char]| {
            is_swapped(&own, other)
                || common.len() <= MOST_VALUES_FOR_A_MISSING_LETTER
                    && (lacks_a_letter(&own, other) || lacks_a_letter(other, &own))
        };
        let mut near = commoner().filter(|(_, times, other)| {
            may_be_mistyped && *times >= RATIO * count && other.len() >= SHORTEST_WORD && is_near(other)
        });
        if let Some((meant, ..)) = same.or_else(|| near.next().filter(|_| near.next().is_none())) {
            slips.insert(value.as_str(), *meant);
        }
    }
    slips
}

fn common_start(a: &[char], b: &[char]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// `Frnace`. One letter in place of another is never taken for a slip: Iceland is not Ireland.
fn is_swapped(a: &[char], b: &[char]) -> bool {
    let at = common_start(a, b);
    matches!((&a[at..], &b[at..]), ([a1, a2, a @ ..], [b1, b2, b @ ..]) if a1 == b2 && a2 == b1 && a == b)
}

/// `Germny`, but not at either end: Martin is not Martine.
fn lacks_a_letter(short: &[char], long: &[char]) -> bool {
    let at = common_start(short, long);
    (1..short.len()).contains(&at) && long.get(at + 1..) == Some(&short[at..])
}
