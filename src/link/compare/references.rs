//! `references`: the model numbers within a text. One character apart, they name another model.

use super::facet::term;
use super::letters::{common_start, one_edit};
use super::{Comparator, Facet};
use crate::link::Role;
use crate::link::clean::{LONGEST, NEXT_COLUMN, Reading, fold, has_digit, is_digits, push_word, words};
use crate::link::dictionary::Item;
use crate::link::level::{Level, Outcome};

/// A reference has at least this many characters, and one more if they are all digits.
const SHORTEST: usize = 4;
/// Up to this length, what starts with a digit is a feature, such as `1080p`, more often than a name.
const LONGEST_MEASURE: usize = 5;
/// The models of one line have this many first characters in common.
const SAME_LINE: usize = 5;

const LONGEST_RANGE: u16 = 200;

pub struct References;

fn level(a: &str, b: &str) -> Level {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let start = common_start(short, long);
    let is_measure =
        |word: &str| word.len() <= LONGEST_MEASURE && word.starts_with(|first: char| first.is_ascii_digit());
    match is_measure(short) || is_measure(long) {
        true if a == b => Level::SharedWord,
        true => Level::Different,
        false if a == b => Level::Equal,
        false if long.contains(short) => Level::Contained,
        false if start >= SAME_LINE && start + 2 >= short.len() || one_edit(a, b) => Level::Close,
        false => Level::Different,
    }
}

/// A range of pages is known by its first, since its last is often cited wrongly.
fn start_of_range(folded: &str) -> Option<u16> {
    let (first, last) = folded.split_once(' ')?;
    let (first, last) = first.parse::<u16>().ok().zip(last.parse::<u16>().ok())?;
    (first < last && last - first <= LONGEST_RANGE).then_some(first)
}

impl Comparator for References {
    fn name(&self) -> &'static str {
        "references"
    }

    fn beliefs(&self) -> &'static str {
        include_str!("../priors/levels/references.csv")
    }

    /// Keeps words such as `DVP-FX820/R`, without their punctuation.
    fn clean(&self, cell: &str, _: Reading, folded: &mut String, out: &mut String) {
        for word in
            cell.split(|letter: char| letter.is_whitespace() || letter == NEXT_COLUMN).filter(|word| has_digit(word))
        {
            fold(word, folded);
            if let Some(first) = start_of_range(folded) {
                *folded = format!("p{first:04}");
            }
            folded.retain(|letter| letter != ' ');
            if folded.len() >= SHORTEST + usize::from(is_digits(folded)) && out.len() < LONGEST {
                push_word(folded, out);
            }
        }
    }

    /// By the best pair of references.
    fn compare(&self, a: Item, b: Item, _: Role) -> Outcome {
        let levels = words(a.text()).flat_map(|ours| words(b.text()).map(move |theirs| level(ours, theirs)));
        Outcome { level: levels.min().unwrap_or_default(), detail: a.chance_with(b) }
    }

    fn compare_equal(&self, item: Item) -> Outcome {
        self.compare(item, item, Role::References)
    }

    fn facets(&self, _: Role) -> &'static [Facet] {
        &[Facet::Whole, Facet::LongestWord, Facet::Head]
    }

    fn terms(&self, item: Item, _: Role, out: &mut Vec<u32>) {
        out.extend(words(item.text()).flat_map(|word| [term(word), term(word.get(..SAME_LINE).unwrap_or(word))]));
    }
}
