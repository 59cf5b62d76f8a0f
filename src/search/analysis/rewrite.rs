//! Character filters, which change a text before it is cut into terms.

use std::borrow::Cow;

use fancy_regex::Regex;
use serde::Deserialize;

use super::unsupported;
use crate::config::Node;
use crate::error::{Context, Error, Result};

#[derive(Clone)]
pub enum Rewrite {
    Pattern(Regex, String),
    /// The longest source first.
    Mapping(Vec<(String, String)>),
}

#[derive(Deserialize)]
struct PatternOptions {
    pattern: String,
    #[serde(default)]
    replacement: String,
}

#[derive(Deserialize)]
struct MappingOptions {
    mappings: Vec<String>,
}

impl Rewrite {
    pub fn read(kind: &str, options: &Node) -> Result<Rewrite> {
        match kind {
            "pattern_replace" => {
                let PatternOptions { pattern, replacement } = options.read()?;
                Ok(Rewrite::Pattern(java_pattern(&pattern)?, java_replacement(&replacement)))
            }
            "mapping" => {
                let pair = |rule: &String| {
                    let (from, to) = rule
                        .rsplit_once("=>")
                        .filter(|(from, _)| !from.trim().is_empty())
                        .ok_or_else(|| Error::new(format!("`{rule}` is not a mapping")).hint("write `from => to`"))?;
                    Ok((unescape(from)?, unescape(to)?))
                };
                let mut pairs = Error::all(options.read::<MappingOptions>()?.mappings.iter().map(pair))?;
                pairs.sort_by_key(|(from, _)| std::cmp::Reverse(from.len()));
                Ok(Rewrite::Mapping(pairs))
            }
            _ => Err(unsupported("char_filter", kind, &["pattern_replace", "mapping"])),
        }
    }

    pub fn apply<'a>(&self, text: Cow<'a, str>) -> Result<Cow<'a, str>> {
        match self {
            Rewrite::Pattern(pattern, replacement) => {
                match pattern.try_replacen(&text, 0, replacement.as_str()).context("pattern_replace")? {
                    Cow::Owned(changed) => Ok(changed.into()),
                    Cow::Borrowed(_) => Ok(text),
                }
            }
            Rewrite::Mapping(pairs) => {
                let (mut mapped, mut rest) = (String::new(), &*text);
                while let Some(letter) = rest.chars().next() {
                    let kept = &rest[..letter.len_utf8()];
                    let rule = pairs.iter().find(|(from, _)| rest.starts_with(from));
                    let (from, to) = rule.map_or((kept, kept), |(from, to)| (from, to));
                    mapped.push_str(to);
                    rest = &rest[from.len()..];
                }
                Ok(mapped.into())
            }
        }
    }
}

/// A side of a mapping, in which `\u0020` is a space.
fn unescape(text: &str) -> Result<String> {
    serde_json::from_str(&format!("\"{}\"", text.trim().replace('"', "\\\""))).context(format!("`{text}`"))
}

/// In Java, `\w`, `\d`, `\s` and the POSIX classes know only ASCII.
pub fn java_pattern(pattern: &str) -> Result<Regex> {
    let (mut translated, mut letters) = (String::new(), pattern.chars());
    while let Some(letter) = letters.next() {
        match (letter, if letter == '\\' { letters.next() } else { None }) {
            (_, Some(class @ ('w' | 'd' | 's' | 'W' | 'D' | 'S'))) => {
                let members = match class.to_ascii_lowercase() {
                    'w' => "0-9A-Za-z_",
                    'd' => "0-9",
                    _ => r" \t-\r",
                };
                translated.extend([if class.is_ascii_uppercase() { "[^" } else { "[" }, members, "]"]);
            }
            (letter, escaped) => translated.extend([Some(letter), escaped].into_iter().flatten()),
        }
    }
    for class in ["Alpha", "Alnum", "Digit", "Lower", "Upper", "Punct", "Space", "Blank"] {
        translated = translated.replace(&format!("\\p{{{class}}}"), &format!("[[:{}:]]", class.to_lowercase()));
    }
    Regex::new(&translated).context(format!("the pattern `{pattern}`"))
}

/// Java reads `$1x` as a group and a letter, and `\$` as a dollar sign.
fn java_replacement(replacement: &str) -> String {
    let (mut translated, mut letters) = (String::new(), replacement.chars().peekable());
    while let Some(letter) = letters.next() {
        match letter {
            '\\' if letters.next_if_eq(&'$').is_some() => translated.push_str("$$"),
            '\\' => translated.extend(letters.next()),
            '$' if let Some(group) = letters.next_if(char::is_ascii_digit) => translated.extend(['$', '{', group, '}']),
            _ => translated.push(letter),
        }
    }
    translated
}
