//! `text`: titles, descriptions, streets and whole rows, by the triples of letters that they share, the rare ones
//! counting most. That is the cosine of their TF-IDF vectors.

use std::cell::RefCell;

use super::facet::term;
use super::letters::{one_edit, same_digits};
use super::{Comparator, Facet};
use crate::link::clean::{self, NEXT_COLUMN, Reading, address, fold, is_placeholder, words};
use crate::link::dictionary::{Dictionary, Item};
use crate::link::level::{Level, Outcome};
use crate::link::{Role, hash};

const SYMBOLS: &[u8; 37] = b"_0123456789abcdefghijklmnopqrstuvwxyz";
pub const TRIPLES: usize = SYMBOLS.len().pow(3);
/// Stands between the columns of a cleaned whole row.
const NEXT_PART: &str = " | ";
/// A part of a row that is longer than this counts for no more, so that a description does not drown a title.
const FULL_WEIGHT_LETTERS: f32 = 40.0;
const SHORTEST_WITH_A_SLIP: usize = 5;
/// A search finds a word by this many first letters too.
const STEM: usize = 5;

/// One source often says more of a thing than another, so likeness leans towards how much of the shorter text is in the
/// longer. An address often lacks its town altogether.
const LEANING: f32 = 0.75;
const LEANING_OF_STREETS: f32 = 0.8;

pub struct Text;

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
        *first = if third == 0 { 0 } else { *second };
        *second = third;
        Some(triple)
    };
    symbols.scan((0, 0), slide).skip(1)
}

pub fn spell_triple(triple: usize) -> String {
    [2, 1, 0].map(|place| char::from(SYMBOLS[triple / SYMBOLS.len().pow(place) % SYMBOLS.len()])).iter().collect()
}

/// The triples of one text, each with the weight of the part that it is in.
#[derive(Default)]
struct Vector {
    /// In 255ths, so that the table stays in the processor's cache.
    weights: Vec<u8>,
    held: Vec<u16>,
    /// The hash of the text.
    of: Option<u64>,
}

impl Vector {
    fn load(&mut self, text: &str) {
        self.weights.resize(TRIPLES, 0);
        self.held.drain(..).for_each(|triple| self.weights[usize::from(triple)] = 0);
        for part in text.split('|') {
            let weight = (255.0 * (FULL_WEIGHT_LETTERS / part.len() as f32).min(1.0).sqrt()) as u8;
            for triple in triples(part) {
                let held = &mut self.weights[triple];
                if *held == 0 {
                    self.held.push(triple as u16);
                }
                *held = weight.max(*held);
            }
        }
    }

    /// Its product with itself, and with another.
    fn products(&self, other: &Vector, rarity: &[f32]) -> [f64; 2] {
        self.held.iter().map(|&triple| usize::from(triple)).fold([0.0; 2], |[own, shared], at| {
            let weighted = f64::from(self.weights[at]) * f64::from(rarity[at]);
            [own + weighted * f64::from(self.weights[at]), shared + weighted * f64::from(other.weights[at])]
        })
    }
}

/// One row is compared with many in turn, so its last few texts are kept.
#[derive(Default)]
struct Vectors {
    recent: [Vector; 8],
    oldest: usize,
    other: Vector,
}

/// With a `leaning` of one half it is the cosine. At 1 it is how much of the shorter text is in the longer.
fn likeness(a: &str, b: &str, rarity: &[f32], leaning: f32) -> f32 {
    thread_local!(static VECTORS: RefCell<Vectors> = RefCell::default());
    VECTORS.with_borrow_mut(|Vectors { recent, oldest, other }| {
        let hash = Some(hash::of_text(a));
        let at = recent.iter().position(|vector| vector.of == hash).unwrap_or_else(|| {
            *oldest = (*oldest + 1) % recent.len();
            recent[*oldest].load(a);
            recent[*oldest].of = hash;
            *oldest
        });
        other.load(b);
        let [ours, _] = recent[at].products(&recent[at], rarity).map(|product| product as f32);
        let [theirs, shared] = other.products(&recent[at], rarity).map(|product| product as f32);
        shared / (ours.min(theirs).powf(leaning) * ours.max(theirs).powf(1.0 - leaning)).max(f32::MIN_POSITIVE)
    })
}

fn is_acronym(short: &str, long: &str) -> bool {
    // `of` and `de` may have a letter in it, or not.
    let initials =
        |shortest| words(long).filter(move |word| word.len() >= shortest).filter_map(|word| word.bytes().next());
    (2..=7).contains(&short.len()) && (initials(1).eq(short.bytes()) || initials(3).eq(short.bytes()))
}

impl Comparator for Text {
    fn name(&self) -> &'static str {
        "text"
    }

    fn beliefs(&self) -> &'static str {
        include_str!("../priors/levels/text.csv")
    }

    fn weighs_triples(&self) -> bool {
        true
    }

    fn clean(&self, cell: &str, reading: Reading, folded: &mut String, out: &mut String) {
        match reading.role {
            Role::Street => {
                address::fold_line(cell, folded);
                address::parse(if is_placeholder(folded, reading.role) { "" } else { folded }).push_street(out);
            }
            Role::WholeRow => {
                for column in cell.split(NEXT_COLUMN) {
                    fold(&clean::plain_title(column), folded);
                    if !is_placeholder(folded, reading.role) && out.len() + folded.len() < Dictionary::LONGEST {
                        out.extend([if out.is_empty() { "" } else { NEXT_PART }, folded]);
                    }
                }
            }
            _ => clean::text(cell, reading, folded, out),
        }
    }

    fn compare(&self, a: Item, b: Item, role: Role) -> Outcome {
        let [x, y] = [a.text(), b.text()];
        let level = if x.len().min(y.len()) >= SHORTEST_WITH_A_SLIP && x != y && one_edit(x, y) && same_digits(x, y) {
            Level::Typo
        } else if role == Role::Organisation && (is_acronym(x, y) || is_acronym(y, x)) {
            Level::Initial
        } else {
            let leaning = if role == Role::Street { LEANING_OF_STREETS } else { LEANING };
            return Outcome::overlap(likeness(x, y, &b.dictionary.pieces.triples, leaning));
        };
        Outcome { level, detail: a.chance_with(b) }
    }

    fn facets(&self, _: Role) -> &'static [Facet] {
        &[Facet::Whole, Facet::Head, Facet::Tail, Facet::FirstWord, Facet::LongestWord]
    }

    fn terms(&self, item: Item, role: Role, out: &mut Vec<u32>) {
        let words = words(item.text()).filter(|&word| word != NEXT_PART.trim());
        out.extend(words.clone().flat_map(|word| [term(word), term(word.get(..STEM).unwrap_or(word))]));
        if role == Role::Organisation {
            out.push(term(&words.filter(|word| word.len() > 2).filter_map(|word| word.get(..1)).collect::<String>()));
        }
    }
}
