//! Token filters, which turn each term into none, one or several.

use serde::Deserialize;

use super::rewrite::Rewrite;
use super::tokenizer::Grams;
use super::{Tokens, no_options, unsupported};
use crate::config::Node;
use crate::error::Result;
use crate::text::fold::{Fold, Gaps, Letters};
use crate::text::phonetic::Phonetic;

const ASCII_FOLDING: Fold = Fold { letters: Letters::Lucene, lowercase: false, gaps: Gaps::Kept };

const KNOWN: &[&str] = &[
    "lowercase",
    "uppercase",
    "asciifolding",
    "trim",
    "phonetic",
    "ngram",
    "edge_ngram",
    "stop",
    "elision",
    "length",
    "truncate",
    "pattern_replace",
];

#[derive(Clone)]
pub enum Filter {
    Lowercase,
    Uppercase,
    Trim,
    AsciiFolding(Preserving),
    Phonetic(PhoneticOptions),
    Grams(Grams, bool),
    Stop(StopOptions),
    Elision(ElisionOptions),
    Length(LengthOptions),
    Truncate(TruncateOptions),
    Replace(Rewrite),
}

#[derive(Clone, Deserialize)]
pub struct Preserving {
    #[serde(default)]
    preserve_original: bool,
}

#[derive(Clone, Deserialize)]
pub struct PhoneticOptions {
    #[serde(default)]
    encoder: Phonetic,
    replace: Option<bool>,
    max_code_len: Option<u8>,
}

#[derive(Clone, Deserialize)]
pub struct StopOptions {
    stopwords: Vec<String>,
}

#[derive(Clone, Deserialize)]
pub struct ElisionOptions {
    articles: Vec<String>,
    #[serde(default)]
    articles_case: bool,
}

#[derive(Clone, Deserialize)]
pub struct LengthOptions {
    #[serde(default)]
    min: usize,
    max: Option<usize>,
}

#[derive(Clone, Deserialize)]
pub struct TruncateOptions {
    length: Option<usize>,
}

impl Filter {
    pub fn read(kind: &str, options: &Node) -> Result<Filter> {
        match kind {
            "lowercase" => no_options(options, Filter::Lowercase),
            "uppercase" => no_options(options, Filter::Uppercase),
            "trim" => no_options(options, Filter::Trim),
            "asciifolding" => options.read().map(Filter::AsciiFolding),
            "phonetic" => options.read().map(Filter::Phonetic),
            "ngram" | "nGram" | "edge_ngram" | "edgeNGram" => {
                let preserve = options.read_key("preserve_original")?.unwrap_or_default();
                Ok(Filter::Grams(Grams::read(kind, options, "preserve_original")?, preserve))
            }
            "stop" => options.read().map(Filter::Stop),
            "elision" => options.read().map(Filter::Elision),
            "length" => options.read().map(Filter::Length),
            "truncate" => options.read().map(Filter::Truncate),
            "pattern_replace" => Rewrite::read(kind, options).map(Filter::Replace),
            _ => Err(unsupported("filter", kind, KNOWN)),
        }
    }

    pub fn is_letterwise(&self) -> bool {
        matches!(self, Filter::Lowercase | Filter::Uppercase | Filter::AsciiFolding(_))
    }

    /// Adds what `term` becomes to `out`, all at the same position.
    pub fn apply(&self, term: &str, position: u32, out: &mut Tokens) -> Result<()> {
        match self {
            // One letter for one letter, as in Java: `İ` becomes `i`, and `ß` stays.
            Filter::Lowercase => {
                out.push_with(position, |text| {
                    text.extend(term.chars().filter_map(|letter| letter.to_lowercase().next()))
                });
            }
            Filter::Uppercase => {
                let upper = |letter: char| Some(letter.to_uppercase()).filter(|all| all.len() == 1)?.next();
                out.push_with(position, |text| text.extend(term.chars().map(|letter| upper(letter).unwrap_or(letter))));
            }
            Filter::Trim => out.push(position, term.trim()),
            Filter::AsciiFolding(options) => {
                out.push_with(position, |text| ASCII_FOLDING.write(term, text));
                if options.preserve_original && !out.text.ends_with(term) {
                    out.push(position, term);
                }
            }
            Filter::Phonetic(options) => {
                let codes = options.encoder.codes(term, options.max_code_len.map_or(4, usize::from));
                if codes.is_empty() || options.replace == Some(false) && codes.iter().all(|code| code != term) {
                    out.push(position, term);
                }
                codes.iter().for_each(|code| out.push(position, code));
            }
            Filter::Grams(grams, preserve) => {
                grams.of(term).for_each(|gram| out.push(position, gram));
                if *preserve && grams.of(term).all(|gram| gram != term) {
                    out.push(position, term);
                }
            }
            Filter::Stop(options) if options.stopwords.iter().any(|word| word == term) => {}
            Filter::Length(range) if !(range.min..=range.max.unwrap_or(usize::MAX)).contains(&term.chars().count()) => {
            }
            Filter::Stop(_) | Filter::Length(_) => out.push(position, term),
            Filter::Elision(ElisionOptions { articles, articles_case }) => {
                let is_article = |head: &str| {
                    articles.iter().any(|known| known == head || *articles_case && known.eq_ignore_ascii_case(head))
                };
                let elided = term.split_once(['\'', '’']).filter(|(head, _)| is_article(head));
                out.push(position, elided.map_or(term, |(_, rest)| rest));
            }
            Filter::Truncate(options) => {
                out.push_with(position, |text| text.extend(term.chars().take(options.length.unwrap_or(10))));
            }
            Filter::Replace(rewrite) => out.push(position, &rewrite.apply(term.into())?),
        }
        Ok(())
    }
}
