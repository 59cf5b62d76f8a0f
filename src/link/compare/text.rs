//! Comparing titles, descriptions and the names of firms.

use std::cell::RefCell;

use super::words::one_edit;
use super::{Level, Outcome};
use crate::link::encode::Item;
use crate::link::encode::clean::words;

const SYMBOLS: &[u8; 37] = b"_0123456789abcdefghijklmnopqrstuvwxyz";
pub const TRIPLES: usize = SYMBOLS.len().pow(3);

/// Numbers each run of three letters, the two ends counting as letters. Spaces are skipped, since
/// `DVP FX820` and `DVPFX820` are one word.
#[inline]
pub fn triples(text: &str) -> impl Iterator<Item = usize> {
    let symbols = text.bytes().filter(|&byte| byte != b' ').chain([b'_']).map(|byte| match byte {
        b'0'..=b'9' => usize::from(byte - b'0') + 1,
        b'a'..=b'z' => usize::from(byte - b'a') + 11,
        _ => 0,
    });
    let slide = |(first, second): &mut (usize, usize), third| {
        let triple = (*first * SYMBOLS.len() + *second) * SYMBOLS.len() + third;
        (*first, *second) = (*second, third);
        Some(triple)
    };
    symbols.scan((0, 0), slide).skip(1)
}

pub fn spell_triple(triple: usize) -> String {
    [2, 1, 0].map(|place| char::from(SYMBOLS[triple / SYMBOLS.len().pow(place) % SYMBOLS.len()])).iter().collect()
}

/// The cosine of the two sets of triples, each weighted by its rarity.
fn overlap(a: &str, b: &str, weights: &[f32]) -> f32 {
    thread_local!(static SEEN: RefCell<Vec<u8>> = RefCell::new(vec![0; TRIPLES]));
    SEEN.with_borrow_mut(|seen| {
        let (mut of_a, mut of_b, mut of_both) = (0.0, 0.0, 0.0);
        for triple in triples(a) {
            of_a += weights[triple] * f32::from(std::mem::replace(&mut seen[triple], 1) == 0);
        }
        for triple in triples(b) {
            of_b += weights[triple] * f32::from(seen[triple] < 2);
            of_both += weights[triple] * f32::from(seen[triple] == 1);
            seen[triple] = 2;
        }
        triples(a).chain(triples(b)).for_each(|triple| seen[triple] = 0);
        of_both / (of_a * of_b).sqrt().max(f32::MIN_POSITIVE)
    })
}

pub fn texts(a: Item, b: Item, chance: f32) -> Outcome {
    use Level::*;
    const TENTHS: [Level; 10] =
        [Different, Overlap10, Overlap20, Overlap30, Overlap40, Overlap50, Overlap60, Overlap70, Overlap80, Overlap90];
    let (x, y) = (a.text(), b.text());
    let digits = |text| str::bytes(text).filter(u8::is_ascii_digit);
    let abbreviates = |short: &str, long| {
        (3..=6).contains(&short.len()) && words(long).filter_map(|word| word.bytes().next()).eq(short.bytes())
    };
    if x.len() >= 5 && one_edit(x, y) && digits(x).eq(digits(y)) {
        Outcome { level: Typo, detail: chance }
    } else if abbreviates(x, y) || abbreviates(y, x) {
        Outcome { level: Initial, detail: chance }
    } else {
        let tenths = (10.0 * overlap(x, y, &b.dictionary.triples)).min(9.999);
        Outcome { level: TENTHS[tenths as usize], detail: 1.0 - tenths.fract() }
    }
}

/// Judges by the best pair of references. Short ones, such as `1080p`, are more often features than names.
pub fn references(a: Item, b: Item) -> Outcome {
    let judge = |x: &str, y: &str| {
        let (short, long) = if x.len() <= y.len() { (x, y) } else { (y, x) };
        let start = short.bytes().zip(long.bytes()).take_while(|(a, b)| a == b).count();
        let is_measure = short.len() <= 5 && short.starts_with(|letter: char| letter.is_ascii_digit());
        match () {
            _ if x == y && is_measure => Level::SharedWord,
            _ if x == y => Level::Equal,
            _ if is_measure => Level::Different,
            _ if long.contains(short) => Level::Contained,
            _ if start >= 5 && start + 2 >= short.len() || one_edit(x, y) => Level::Close,
            _ => Level::Different,
        }
    };
    let levels = words(a.text()).flat_map(|x| words(b.text()).map(move |y| judge(x, y)));
    Outcome { level: levels.min().unwrap_or_default(), detail: a.entry().chance.max(b.entry().chance) }
}
