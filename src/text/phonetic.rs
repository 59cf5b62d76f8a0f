//! Codes for how a word sounds.

use rphonetic::{
    Caverphone1, Caverphone2, Cologne, DoubleMetaphone, Encoder, Metaphone, Nysiis, RefinedSoundex, Soundex,
};
use serde::Deserialize;

use super::fold::Fold;

/// The encoders, under the names that Elasticsearch gives them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phonetic {
    #[default]
    Metaphone,
    #[serde(alias = "doublemetaphone")]
    DoubleMetaphone,
    Soundex,
    #[serde(alias = "refinedsoundex")]
    RefinedSoundex,
    Caverphone1,
    #[serde(alias = "caverphone")]
    Caverphone2,
    Cologne,
    Nysiis,
}

impl Phonetic {
    /// No code for a word with no Latin letter, and two where Double Metaphone hears two ways to say it.
    /// `longest` cuts the codes of the two Metaphones.
    pub fn codes(self, word: &str, longest: usize) -> Vec<String> {
        let mut letters = String::new();
        Fold::ACCENTS.write(word, &mut letters);
        letters.retain(|letter| letter.is_ascii_alphabetic() || letter == ' ');
        let word = letters.trim();
        let mut codes = match self {
            _ if word.is_empty() => Vec::new(),
            Phonetic::Metaphone => vec![Metaphone::new(Some(longest)).encode(word)],
            Phonetic::DoubleMetaphone => {
                let both = DoubleMetaphone::new(Some(longest)).double_metaphone(word);
                vec![both.primary(), both.alternate()]
            }
            Phonetic::Soundex => vec![Soundex::default().encode(word)],
            Phonetic::RefinedSoundex => vec![RefinedSoundex::default().encode(word)],
            Phonetic::Caverphone1 => vec![Caverphone1.encode(word)],
            Phonetic::Caverphone2 => vec![Caverphone2.encode(word)],
            Phonetic::Cologne => vec![Cologne.encode(word)],
            Phonetic::Nysiis => vec![Nysiis::default().encode(word)],
        };
        codes.dedup();
        codes.retain(|code| !code.is_empty());
        codes
    }
}
