//! `sound`: names that are written in two scripts, by an edit distance in which near sounds cost little.

use std::sync::LazyLock;

use smallvec::{SmallVec, smallvec};

use super::Comparator;
use crate::link::clean::script::Script;
use crate::link::clean::words;
use crate::link::dictionary::Item;
use crate::link::level::{Level, Outcome};
use crate::link::priors::words::{NEAR_SOUNDS, SOUNDS, entries};
use crate::link::{Role, hash};

type Sounds = SmallVec<[u8; 32]>;

/// What it costs to drop a sound, where a consonant costs 1. Scripts add and omit vowels and glides freely.
const VOWEL: f32 = 0.3;
const UNWRITTEN_VOWEL: f32 = 0.08;
const GLIDE: f32 = 0.45;
/// What it costs to change a sound for a near one.
const OTHER_VOWEL: f32 = 0.2;
const NEAR_CONSONANT: f32 = 0.35;
/// The likeness from which two names have the same sounds, close ones, and some in common.
const BANDS: [(f32, Level); 3] = [(0.8, Level::SameSounds), (0.65, Level::NearSounds), (0.5, Level::FaintSounds)];
/// Longer values are compared by this many first sounds.
const MOST_SOUNDS: usize = 64;

/// Each spelling with its sounds, the longest first.
static SPELLINGS: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    let mut spellings: Vec<_> = entries(SOUNDS).map(|(sounds, spelling)| (spelling, sounds)).collect();
    spellings.sort_by_key(|(spelling, _)| std::cmp::Reverse(spelling.len()));
    spellings
});

/// For each sound, a bit for each that is near it.
static NEAR: LazyLock<[u128; 128]> = LazyLock::new(|| {
    let mut near = [0; 128];
    for (_, group) in entries(NEAR_SOUNDS) {
        let bits = group.bytes().fold(0, |bits, sound| bits | 1 << sound);
        group.bytes().for_each(|sound| near[usize::from(sound)] |= bits);
    }
    near
});

fn is_vowel(sound: u8) -> bool {
    b"aeiou".contains(&sound)
}

fn push_sounds(word: &str, out: &mut Sounds) {
    let mut rest = word.as_bytes();
    while let [letter, ..] = rest {
        let spelt = SPELLINGS.iter().find(|(spelling, _)| rest.starts_with(spelling.as_bytes()));
        let (length, sounds) = spelt.map_or((1, std::slice::from_ref(letter)), |it| (it.0.len(), it.1.as_bytes()));
        sounds.iter().filter(|_| out.len() < MOST_SOUNDS).collect::<SmallVec<[_; 2]>>().into_iter().for_each(
            |&sound| {
                if out.last() != Some(&sound) {
                    out.push(sound);
                }
            },
        );
        rest = &rest[length..];
    }
}

fn sounds<'a>(words: impl Iterator<Item = &'a str>) -> Sounds {
    let mut sounds = Sounds::new();
    words.for_each(|word| push_sounds(word, &mut sounds));
    sounds
}

/// From 0 to 1: what is left of the two names once the cheapest edits are paid for.
fn likeness_of(a: &[u8], b: &[u8], vowel: f32) -> f32 {
    let dropping = |sound: u8| match sound {
        _ if is_vowel(sound) => vowel,
        b'H' | b'w' | b'r' | b'j' => GLIDE,
        _ => 1.0,
    };
    let changing = |a: u8, b: u8| match (is_vowel(a), is_vowel(b)) {
        _ if a == b => 0.0,
        (true, true) => OTHER_VOWEL.min(vowel),
        _ if NEAR[usize::from(a & 127)] >> (b & 127) & 1 == 1 => NEAR_CONSONANT,
        _ => dropping(a) + dropping(b),
    };
    let mut costs: SmallVec<[f32; 33]> = smallvec![0.0; b.len() + 1];
    (0..b.len()).for_each(|at| costs[at + 1] = costs[at] + dropping(b[at]));
    let whole = costs[b.len()] + a.iter().map(|&sound| dropping(sound)).sum::<f32>();
    for &ours in a {
        let mut diagonal = costs[0];
        costs[0] += dropping(ours);
        for (at, &theirs) in b.iter().enumerate() {
            let dropped = (costs[at + 1] + dropping(ours)).min(costs[at] + dropping(theirs));
            let cost = dropped.min(diagonal + changing(ours, theirs));
            diagonal = std::mem::replace(&mut costs[at + 1], cost);
        }
    }
    1.0 - costs[b.len()] / whole.max(f32::MIN_POSITIVE)
}

/// The family name may come first in one script and last in the other.
fn likeness(a: Item, b: Item) -> f32 {
    let omits_vowels = [a, b].iter().any(|item| Script::of(item.native()).omits_vowels());
    let vowel = if omits_vowels { UNWRITTEN_VOWEL } else { VOWEL };
    let turned = |text| sounds(words(text).skip(1).chain(words(text).take(1)));
    let [ours, theirs] = [a, b].map(|item| sounds(words(item.text())));
    let orders = [(&ours, &theirs), (&turned(a.text()), &theirs), (&ours, &turned(b.text()))];
    orders.map(|(a, b)| likeness_of(a.min(b), a.max(b), vowel)).into_iter().fold(0.0, f32::max)
}

/// For a field in which only some values are in another script.
pub fn across_scripts(a: Item, b: Item) -> Outcome {
    let likeness = likeness(a, b);
    let tops = std::iter::once(1.0).chain(BANDS.map(|(bottom, _)| bottom));
    let band = BANDS.into_iter().zip(tops).find(|((bottom, _), _)| likeness >= *bottom);
    band.map_or(Outcome { level: Level::Different, detail: 0.0 }, |((bottom, level), top)| Outcome {
        level,
        detail: (top - likeness) / (top - bottom),
    })
}

pub struct Sound;

impl Comparator for Sound {
    fn name(&self) -> &'static str {
        "sound"
    }

    fn beliefs(&self) -> &'static str {
        include_str!("../priors/levels/sound.csv")
    }

    /// Any two names have some sounds in common, so the scale starts above that.
    fn compare(&self, a: Item, b: Item, _: Role) -> Outcome {
        const UNRELATED: f32 = 0.3;
        /// Each script's spelling is counted apart, and so shows only part of how common the name is.
        const SCRIPTS: f32 = 2.0;
        let likeness = likeness(a, b);
        if likeness >= 1.0 {
            return Outcome { level: Level::Transliterated, detail: (SCRIPTS * a.chance_with(b)).min(1.0) };
        }
        let outcome = Outcome::overlap((likeness - UNRELATED) / (1.0 - UNRELATED));
        if outcome.level > Level::Overlap40 { Outcome { level: Level::Different, ..outcome } } else { outcome }
    }

    /// Runs of consonants, with those that are near taken for one.
    fn terms(&self, item: Item, _: Role, out: &mut Vec<u32>) {
        let class = |sound: &u8| match sound {
            b'p' | b'f' | b'v' => Some(b'b'),
            b'd' => Some(b't'),
            b'g' => Some(b'k'),
            b'S' | b'j' => Some(b's'),
            b'l' => Some(b'r'),
            b'a' | b'e' | b'i' | b'o' | b'u' | b'w' | b'H' => None,
            _ => Some(*sound),
        };
        let all = sounds(words(item.text()));
        let mut skeleton: Sounds = [b'^'].into_iter().chain(all.iter().filter_map(class)).chain([b'$']).collect();
        skeleton.dedup();
        let runs = skeleton.windows(3).chain(skeleton.windows(4)).chain(all.windows(3));
        out.extend(runs.map(|run| run.iter().fold(0, |hash, &sound| hash::combine(hash, sound.into())) as u32));
    }
}
