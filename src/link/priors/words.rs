//! The word lists of `words/`, each read when it is first needed.

use std::io::Read;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

/// Spellings, each with its usual form.
pub struct WordList {
    usual: HashMap<&'static str, &'static str>,
    /// For each first byte, a bit for each length. Most words are not listed, and this says so without a hash.
    lengths: [u64; 256],
}

/// Each usual form with one of its spellings, in the order in which they are written.
pub fn entries(text: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once('='));
    lines.flat_map(|(usual, spellings)| spellings.split(',').map(|spelling| (usual.trim(), spelling.trim())))
}

/// A word's place in `lengths`, and its bit there.
#[inline]
fn shape(word: &str) -> (usize, u64) {
    (word.bytes().next().unwrap_or(0).into(), 1 << (word.len() % 64))
}

impl WordList {
    fn new(text: &'static str) -> WordList {
        let usual: HashMap<_, _> = entries(text).map(|(usual, spelling)| (spelling, usual)).collect();
        let mut lengths = [0; 256];
        usual.keys().map(|word| shape(word)).for_each(|(first, bit)| lengths[first] |= bit);
        WordList { usual, lengths }
    }

    #[inline]
    pub fn get(&self, word: &str) -> Option<&'static str> {
        let (first, bit) = shape(word);
        if self.lengths[first] & bit == 0 { None } else { self.usual.get(word).copied() }
    }

    #[inline]
    pub fn has(&self, word: &str) -> bool {
        self.get(word).is_some()
    }
}

macro_rules! word_lists {
    ($($name:ident: $file:literal,)*) => {
        $(pub static $name: LazyLock<WordList> = LazyLock::new(|| WordList::new(include_str!($file)));)*
    };
}

word_lists! {
    PLACEHOLDERS: "words/placeholders.txt",
    SEXES: "words/sexes.txt",
    NAMES: "words/names.txt",
    GIVEN_NAMES: "words/given_names.txt",
    PARTICLES: "words/particles.txt",
    GENERATIONS: "words/generations.txt",
    ARTICLES: "words/articles.txt",
    PLACES: "words/places.txt",
    DISTRICTS: "words/districts.txt",
    LEGAL_FORMS: "words/legal_forms.txt",
    FIRMS: "words/firms.txt",
    STREET_KINDS: "words/street_kinds.txt",
    STREET_WORDS: "words/street_words.txt",
    PREMISES: "words/premises.txt",
    POSTCODES: "words/postcodes.txt",
    COUNTRIES: "../../../referential_data/builtin/country_names.txt",
}

pub const HEADERS: &str = include_str!("words/headers.txt");
pub const SOUNDS: &str = include_str!("words/sounds.txt");
pub const NEAR_SOUNDS: &str = include_str!("words/near_sounds.txt");

pub static STREET_ENDINGS: LazyLock<Vec<(&str, &str)>> =
    LazyLock::new(|| entries(include_str!("words/street_endings.txt")).collect());

/// The first column of a reference table's commonest rows.
fn commonest_names(gzipped: &[u8]) -> HashSet<String> {
    /// Rarer names are too often other words as well.
    const MOST_NAMES: usize = 4000;
    let mut text = String::new();
    flate2::read::GzDecoder::new(gzipped).read_to_string(&mut text).ok();
    text.lines().skip(1).take(MOST_NAMES).filter_map(|line| Some(line.split_once(';')?.0.to_owned())).collect()
}

pub static USUAL_GIVEN_NAMES: LazyLock<HashSet<String>> =
    LazyLock::new(|| commonest_names(include_bytes!("../../../referential_data/builtin/french_first_names.csv.gz")));
