//! `words`: names and places, by typos, sounds, nicknames, initials and shared words.

use smallvec::SmallVec;

use super::align::Alignment;
use super::facet::term;
use super::letters::{self, SharedPairs, are_both_usual, by_length, consonants, one_edit, one_edit_of};
use super::{Comparator, Facet, renamed, sound};
use crate::link::clean::script::Script;
use crate::link::clean::{NATIVE, words};
use crate::link::dictionary::{Entry, Item};
use crate::link::level::{Level, Outcome};
use crate::link::priors::nicknames;
use crate::link::priors::words::{GENERATIONS, USUAL_GIVEN_NAMES};
use crate::link::{Role, hash};
use crate::text::similarity::{jaro_winkler, levenshtein};

/// Winkler's usual bounds for names that are close, and for names that are alike at all.
const CLOSE: f64 = 0.89;
const FAR: f64 = 0.78;
/// Values are close with one edit in this many letters, and faintly alike with two in this many.
const LETTERS_PER_EDIT: usize = 6;
/// The shortest value in which two edits leave it close.
const SHORTEST_WITH_TWO_EDITS: usize = 7;
/// The shortest start, and the shortest end, that may stand for a whole value.
const SHORTEST_START: usize = 3;
const SHORTEST_END: usize = 5;
/// A longer value has a longer head and tail.
const LONGEST_SHORT_NAME: usize = 10;
/// For each holder of a word, about this many hold one that is alike.
const ALIKE_WORDS: f64 = 3.0;
/// The chance that two names have one initial.
const SAME_INITIAL: f64 = 0.08;

pub struct Words;

impl Comparator for Words {
    fn name(&self) -> &'static str {
        "words"
    }

    fn beliefs(&self) -> &'static str {
        include_str!("../priors/levels/words.csv")
    }

    fn entry(&self, cleaned: &str, role: Role) -> Entry {
        // A full name is the same in any order.
        let hash = match role == Role::FullName && !cleaned.contains(NATIVE) {
            true => hash::mix(words(cleaned).map(hash::of_text).fold(0, u64::wrapping_add)),
            false => hash::of_letters(cleaned.split_once(NATIVE).map_or(cleaned, |(_, native)| native)),
        };
        Entry::new(hash, letters::pairs(cleaned))
    }

    #[inline]
    fn compare(&self, a: Item, b: Item, role: Role) -> Outcome {
        if !a.native().is_empty() || !b.native().is_empty() {
            return in_other_scripts(a, b, role);
        }
        match renamed::are_one_place(a, b, role) {
            true => Outcome { level: Level::Renamed, detail: a.chance_with(b) },
            false => in_latin_letters(a, b, role),
        }
    }

    fn facets(&self, role: Role) -> &'static [Facet] {
        use Facet::*;
        match role {
            Role::GivenName => &[Whole, Initial, Head, Tail, Sound],
            Role::FullName => &[Whole, Rare, Initial, Head, Tail, FirstWord, LastWord],
            _ => &[Whole, Rare, Head, Tail, Sound],
        }
    }

    fn facet(&self, facet: Facet, item: Item) -> Option<u64> {
        Some(match item.text().len() {
            _ if item.dictionary.role == Role::FullName => facet.of_name(item.text()),
            ..=LONGEST_SHORT_NAME => facet.of_text(item.text(), SHORTEST_START),
            _ => facet.of_text(item.text(), SHORTEST_END),
        })
    }

    fn terms(&self, item: Item, role: Role, out: &mut Vec<u32>) {
        let words = words(item.text());
        if role != Role::FullName {
            return out.extend(words.filter(|word| word.len() > 2).map(term));
        }
        for word in words {
            out.extend([term(word), hash::mix(consonants(word)) as u32]);
            out.extend([Facet::Head, Facet::Tail].map(|end| hash::combine(end.of_text(word, 3), end as u64) as u32));
        }
    }
}

/// Within one script, values are compared in that script. Across two, they are compared by sound.
fn in_other_scripts(a: Item, b: Item, role: Role) -> Outcome {
    let script = Script::of(a.native());
    if script != Script::of(b.native()) {
        return sound::across_scripts(a, b);
    }
    let [ours, theirs] = [a, b].map(|item| item.native().chars().collect::<SmallVec<[char; 16]>>());
    let shared = ours.iter().filter(|letter| theirs.contains(letter)).count();
    let level = match script {
        Script::Han if a.text() == b.text() => Level::Homophone,
        Script::Han if shared == ours.len() && ours.len() == theirs.len() => Level::Reordered,
        Script::Han if shared > 0 => Level::SharedWord,
        Script::Han => Level::Different,
        _ if a.text() == b.text() => Level::Sound,
        // One letter of another alphabet may be several Latin ones. A Hangul block is a whole syllable.
        _ if script != Script::Hangul && !one_edit(a.text(), b.text()) && one_edit_of(&ours, &theirs) => Level::Typo,
        _ => return in_latin_letters(a, b, role),
    };
    let by_words = || chance_of_paired_words(&Alignment::of(a.text(), b.text(), role), a);
    Outcome {
        level,
        detail: if level == Level::SharedWord && role == Role::FullName { by_words() } else { a.chance_with(b) },
    }
}

#[inline]
fn in_latin_letters(a: Item, b: Item, role: Role) -> Outcome {
    let is_one_word = |item: Item| !item.text().contains(' ');
    // Nicknames need have no letter in common.
    let level = match role {
        _ if SharedPairs::of(a, b).may_be_near() => return in_full(a, b, role),
        Role::GivenName if is_one_word(a) && is_one_word(b) && nicknames::are_one_name(a.text(), b.text()) => {
            Level::Nickname
        }
        Role::GivenName if is_one_word(a) && is_one_word(b) => Level::Different,
        Role::GivenName | Role::FullName => return in_full(a, b, role),
        _ => Level::Different,
    };
    Outcome { level, detail: a.chance_with(b) }
}

fn in_full(a: Item, b: Item, role: Role) -> Outcome {
    let [a, b] = by_length(a, b);
    let has_several_words = a.text().contains(' ') || b.text().contains(' ');
    let alignment = has_several_words.then(|| Alignment::of(a.text(), b.text(), role));
    let level = level(a, b, role, alignment.as_ref());
    let detail = match alignment.filter(|_| role == Role::FullName && level != Level::Different) {
        Some(alignment) if alignment.paired() > 0 => chance_of_paired_words(&alignment, a).max(a.chance_with(b)),
        _ => a.chance_with(b),
    };
    Outcome { level, detail }
}

/// The chance that a stranger's name has those words, wherever they stand.
fn chance_of_paired_words(alignment: &Alignment, item: Item) -> f32 {
    let dictionary = item.dictionary;
    let commoner = |[a, b]: &[&str; 2]| dictionary.word_chance(a).max(dictionary.word_chance(b));
    let equal = alignment.equal.iter().map(commoner);
    let alike = alignment.alike.iter().map(|pair| (ALIKE_WORDS * commoner(pair)).min(1.0));
    let chance = dictionary.words_chance(equal.chain(alike).chain(alignment.initials.iter().map(|_| SAME_INITIAL)));
    // Each further word of one name is one more way for the other's to be found in it.
    let spare = alignment.left_over[0].len().abs_diff(alignment.left_over[1].len());
    (chance * (1 + alignment.paired() * spare) as f64).min(1.0) as f32
}

/// `a` is the shorter.
fn level(a: Item, b: Item, role: Role, alignment: Option<&Alignment>) -> Level {
    let [short, long] = [a.text(), b.text()];
    if short.len() == 1 && role.names_a_person() {
        return if words(long).any(|word| word.starts_with(short)) { Level::Initial } else { Level::Different };
    }
    let by_words = alignment.map_or(Level::Different, |alignment| by_words(alignment, role));
    if matches!(by_words, Level::Generation | Level::OtherGeneration | Level::Gendered) {
        return by_words;
    }
    if long.len() >= SHORTEST_START && one_edit(short, long) {
        return match role {
            Role::GivenName if is_gendered(short, long) => Level::Gendered,
            _ if differ_by_umlauts(short, long) => Level::Respelt,
            _ if are_both_usual(a, b) => Level::Variant,
            _ => Level::Typo,
        };
    }
    let is_cut_short = short.len() >= SHORTEST_START && long.starts_with(short)
        || short.len() >= SHORTEST_END && long.ends_with(short);
    let pairs = SharedPairs::of(a, b);
    let is_faint = by_words.differs() || by_words == Level::Partial;
    match by_words {
        _ if is_faint && differ_by_umlauts(short, long) => Level::Respelt,
        _ if is_faint && role == Role::GivenName && nicknames::are_one_name(short, long) => Level::Nickname,
        _ if is_faint && is_cut_short && (role != Role::FullName || short.contains(' ')) => Level::Contained,
        _ if 4 * pairs.shared < pairs.fewest => by_words,
        Level::Different => by_letters(short, long, alignment.is_none()).unwrap_or(by_words),
        _ if is_faint && long.len() >= SHORTEST_WITH_TWO_EDITS && levenshtein(short, long) <= 2 => Level::Close,
        _ => by_words,
    }
}

/// Jaro and Winkler's measure suits only single words: a long common start would make `jean pierre` close to `jean
/// paul`.
pub fn by_letters(a: &str, b: &str, are_single_words: bool) -> Option<Level> {
    let edits = levenshtein(a, b);
    let score = if are_single_words { jaro_winkler(a, b) } else { 0.0 };
    let length = a.len().max(b.len());
    if are_single_words && edits <= 2 && a.len().min(b.len()) > SHORTEST_START && consonants(a) == consonants(b) {
        Some(Level::Sound)
    } else if score >= CLOSE || edits <= 2 && length >= SHORTEST_WITH_TWO_EDITS || LETTERS_PER_EDIT * edits <= length {
        Some(Level::Close)
    } else {
        (score >= FAR || (LETTERS_PER_EDIT - 1) * edits <= 2 * length).then_some(Level::Far)
    }
}

/// Mueller and Muller. Before a final `l` the two vowels are both sounded, as in Michael, Noel and Manuel.
fn differ_by_umlauts(short: &str, long: &str) -> bool {
    let bytes = long.as_bytes();
    let is_umlaut = |at: usize| {
        let ends_the_word = matches!(bytes[at + 1..], [] | [b'l'] | [b'l', b'a'] | [b' ', ..] | [b'l', b' ', ..]);
        bytes[at] == b'e' && at > 0 && b"aou".contains(&bytes[at - 1]) && !ends_the_word
    };
    short.len() < long.len() && (0..bytes.len()).filter(|&at| !is_umlaut(at)).map(|at| bytes[at]).eq(short.bytes())
}

/// Paul and Paula, Mario and Maria, Michel and Michele.
fn is_gendered(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    match (short.strip_suffix(['a', 'o']), long.strip_suffix(['a', 'o']), long.strip_prefix(short)) {
        (Some(a), Some(b), _) => a == b && short != long,
        (None, _, Some("a")) => short.len() >= 4,
        (_, _, Some("e")) => short.len() >= 5 && !short.ends_with('e'),
        _ => false,
    }
}

/// Judges by the words that were paired off, and by what is left.
fn by_words(alignment: &Alignment, role: Role) -> Level {
    let Alignment { equal, alike, initials, left_over: [ours, theirs], .. } = alignment;
    let telling = alignment.telling();
    let is_generation = |word: &&str| GENERATIONS.has(word);
    if role.names_a_person() && telling > 0 && ours.iter().chain(theirs).all(is_generation) {
        match (ours.is_empty(), theirs.is_empty()) {
            _ if initials.iter().chain(alike).any(|pair| pair.iter().all(is_generation)) => {
                return Level::OtherGeneration;
            }
            (false, false) => return Level::OtherGeneration,
            (true, true) => {}
            _ => return Level::Generation,
        }
    }
    let is_given_name = |word: &&str| nicknames::is_listed(word) || USUAL_GIVEN_NAMES.contains(*word);
    let has_other_gender = || alike.iter().any(|pair| is_gendered(pair[0], pair[1]) && pair.iter().all(is_given_name));
    // Many surnames are given names too, and then what is left over tells which they are.
    let shares_only_given_names = || {
        let has_a_surname_left = |left_over: &[&str]| !left_over.iter().all(is_given_name);
        let are_given_names = equal.iter().chain(alike).all(|pair| pair.iter().any(is_given_name));
        are_given_names && has_a_surname_left(ours) && has_a_surname_left(theirs)
    };
    match (ours.is_empty(), theirs.is_empty()) {
        (true, true) if role == Role::FullName && has_other_gender() => Level::Gendered,
        (true, true) if equal.len() == alignment.paired() => Level::Reordered,
        (true, true) if initials.is_empty() => Level::Aligned,
        (true, true) => Level::Initial,
        (false, false) if telling > 0 && role == Role::FullName && shares_only_given_names() => Level::OtherSurname,
        (false, false) if telling > 0 => Level::SharedWord,
        (false, false) => Level::Different,
        _ if role == Role::FullName && telling < 2 && alignment.paired() >= 2 => Level::Initial,
        _ if role == Role::FullName && telling == 1 => Level::Partial,
        _ if telling > 0 => Level::Contained,
        _ if alignment.paired() >= 2 => Level::Initial,
        _ => Level::Different,
    }
}
