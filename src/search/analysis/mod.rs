//! From a text to the terms under which it is indexed and searched.

mod filter;
mod rewrite;
mod tokenizer;

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::json;

use self::filter::Filter;
use self::rewrite::Rewrite;
use self::tokenizer::Tokenizer;
use crate::config::{Node, OneOrMany};
use crate::error::{Error, Result};

/// Terms and their positions. One value is reused from text to text.
#[derive(Default)]
pub struct Tokens {
    text: String,
    /// The position of each term, and where it ends in `text`.
    items: Vec<(u32, usize)>,
}

impl Tokens {
    fn clear(&mut self) {
        self.text.clear();
        self.items.clear();
    }

    fn push(&mut self, position: u32, term: &str) {
        self.push_with(position, |text| text.push_str(term));
    }

    fn push_with(&mut self, position: u32, write: impl FnOnce(&mut String)) {
        write(&mut self.text);
        self.items.push((position, self.text.len()));
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &str)> {
        self.items
            .iter()
            .scan(0, |start, &(position, end)| Some((position, &self.text[std::mem::replace(start, end)..end])))
    }
}

/// The buffers that an [`Analyzer`] works in.
#[derive(Default)]
pub struct Scratch(Tokens, Tokens);

#[derive(Clone)]
pub struct Analyzer {
    rewrites: Vec<Rewrite>,
    tokenizer: Tokenizer,
    filters: Vec<Filter>,
}

impl Analyzer {
    /// The whole text as one term.
    pub const KEYWORD: Analyzer = Analyzer { rewrites: Vec::new(), tokenizer: Tokenizer::Keyword, filters: Vec::new() };

    pub fn analyse<'a>(&self, text: &str, Scratch(tokens, spare): &'a mut Scratch) -> Result<&'a Tokens> {
        let text = self.rewrites.iter().try_fold(Cow::Borrowed(text), |text, rewrite| rewrite.apply(text))?;
        tokens.clear();
        self.tokenizer.split(&text, tokens)?;
        for filter in &self.filters {
            if matches!(filter, Filter::Lowercase) && tokens.text.is_ascii() {
                tokens.text.make_ascii_lowercase();
                continue;
            }
            spare.clear();
            tokens.iter().try_for_each(|(position, term)| filter.apply(term, position, spare))?;
            std::mem::swap(tokens, spare);
        }
        Ok(tokens)
    }

    /// The text as one term, through the filters that work letter by letter.
    pub fn normalise(&self, text: &str) -> Result<String> {
        let filters = self.filters.iter().filter(|filter| filter.is_letterwise()).cloned().collect();
        let whole = Analyzer { rewrites: self.rewrites.clone(), tokenizer: Tokenizer::Keyword, filters };
        Ok(whole.analyse(text, &mut Scratch::default())?.iter().next().map_or("", |(_, term)| term).to_owned())
    }
}

/// The `analysis` part of an index's settings. A component is only read once a field uses it.
#[derive(Clone, Default)]
pub struct Analysis(pub Node);

#[derive(Deserialize)]
struct Custom {
    #[serde(default)]
    char_filter: OneOrMany<String>,
    tokenizer: Option<String>,
    #[serde(default)]
    filter: OneOrMany<String>,
}

impl Analysis {
    /// The first of `names` that the settings declare.
    pub fn declared<'a>(&self, names: &[&'a str]) -> Option<&'a str> {
        names.iter().copied().find(|name| self.0.get("analyzer").is_some_and(|all| all.get(name).is_some()))
    }

    pub fn analyzer(&self, name: &str) -> Result<Analyzer> {
        self.component("analyzer", name, |kind, options| {
            let (tokenizer, filters) = match kind {
                "custom" => return self.custom(options),
                "standard" => (Tokenizer::Standard, vec![Filter::Lowercase]),
                "simple" => (Tokenizer::Letter, vec![Filter::Lowercase]),
                "whitespace" => (Tokenizer::Whitespace, Vec::new()),
                "keyword" => (Tokenizer::Keyword, Vec::new()),
                _ => {
                    return Err(unsupported(
                        "analyzer",
                        kind,
                        &["custom", "standard", "simple", "whitespace", "keyword"],
                    ));
                }
            };
            no_options(options, Analyzer { rewrites: Vec::new(), tokenizer, filters })
        })
    }

    pub fn normalizer(&self, name: &str) -> Result<Analyzer> {
        self.component("normalizer", name, |kind, options| match kind {
            "custom" => self.custom(options),
            "lowercase" => Ok(Analyzer { filters: vec![Filter::Lowercase], ..Analyzer::KEYWORD }),
            _ => Err(unsupported("normalizer", kind, &["custom", "lowercase"])),
        })
    }

    fn custom(&self, options: &Node) -> Result<Analyzer> {
        let Custom { char_filter, tokenizer, filter } = options.read()?;
        Ok(Analyzer {
            rewrites: Error::all(char_filter.0.iter().map(|name| self.component("char_filter", name, Rewrite::read)))?,
            tokenizer: self.component("tokenizer", tokenizer.as_deref().unwrap_or("keyword"), Tokenizer::read)?,
            filters: Error::all(filter.0.iter().map(|name| self.component("filter", name, Filter::read)))?,
        })
    }

    /// Reads what the settings declare under `name`, or else the built-in type of that name.
    fn component<T>(&self, section: &str, name: &str, read: impl Fn(&str, &Node) -> Result<T>) -> Result<T> {
        match self.0.get(section).and_then(|all| all.get(name)) {
            Some(declared) => {
                let kind = declared.read_key("type")?.unwrap_or_else(|| "custom".to_owned());
                read(&kind, &declared.filtered(|key| key != "type")).map_err(|error| error.context(format!("`{name}`")))
            }
            None => read(name, &Node::from(&json!({}))),
        }
    }
}

fn no_options<T>(options: &Node, component: T) -> Result<T> {
    match options.entries().next() {
        Some((key, _)) => Err(unsupported("option", key, &[])),
        None => Ok(component),
    }
}

/// Refuses by name what a cluster may know and the embedded index does not.
pub fn unsupported(what: &str, name: &str, known: &[&str]) -> Error {
    let error = Error::new(format!("the embedded index does not support the {what} `{name}`"));
    match crate::error::closest(name, known.iter().copied()) {
        Some(near) => error.hint(format!("did you mean `{near}`?")),
        None if known.is_empty() => error.hint("remove it, or use a cluster"),
        None => error.hint(format!("it has {}", known.join(", "))),
    }
}
