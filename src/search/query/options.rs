//! Reading the options of one clause.

use serde::de::DeserializeOwned;

use super::{Fuzziness, Operand, Share};
use crate::config::{Node, Spanned};
use crate::error::{Error, Result, Span};
use crate::search::Part;
use crate::search::analysis::unsupported;

pub type Written = Spanned<Part>;

pub struct Options<'a> {
    entries: Vec<(&'a str, &'a Written)>,
    span: &'a Span,
}

impl<'a> Options<'a> {
    /// A map whose keys are all `known`, or common to every clause.
    pub fn of(written: &'a Written, known: &[&str]) -> Result<Options<'a>> {
        let entries = Error::all(entries(written)?.iter().map(|(key, value)| {
            match known.contains(&key.as_str()) || ["boost", "_name"].contains(&key.as_str()) {
                true => Ok((key.as_str(), value)),
                false => Err(unsupported("option", key, known).at(&key.span)),
            }
        }))?;
        Ok(Options { entries, span: &written.span })
    }

    /// As [`Options::of`], where a lone value stands for the first of the `known` keys.
    pub fn or_short(written: &'a Written, known: &[&'a str]) -> Result<Options<'a>> {
        match (&written.value, known.first()) {
            (Part::Map(_), _) | (_, None) => Options::of(written, known),
            (_, Some(main)) => Ok(Options { entries: vec![(main, written)], span: &written.span }),
        }
    }

    pub fn get(&self, key: &str) -> Option<&'a Written> {
        self.entries.iter().find(|(known, _)| *known == key).map(|(_, value)| *value)
    }

    pub fn require(&self, key: &str) -> Result<&'a Written> {
        self.get(key).ok_or_else(|| Error::new(format!("`{key}` is missing")).at(self.span))
    }

    /// The items under `key`, where one item stands for a list of one.
    pub fn list(&self, key: &str) -> &'a [Written] {
        match self.get(key) {
            Some(Spanned { value: Part::List(items), .. }) => items,
            Some(one) => std::slice::from_ref(one),
            None => &[],
        }
    }

    pub fn operand(&self, key: &str) -> Result<Operand> {
        operand(self.require(key)?)
    }

    pub fn setting<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.get(key).map(setting).transpose()
    }

    pub fn share(&self) -> Result<Option<Share>> {
        let Some(text) = self.setting::<Spanned<String>>("minimum_should_match")? else { return Ok(None) };
        let share = match text.trim().strip_suffix('%') {
            Some(percent) => percent.parse().map(Share::Percent),
            None => text.trim().parse().map(Share::Count),
        };
        share.map(Some).map_err(|_| Error::new("expected a count or a percentage, such as `2` or `75%`").at(&text.span))
    }

    pub fn fuzziness(&self) -> Result<Fuzziness> {
        let text = self.setting::<Spanned<String>>("fuzziness")?.unwrap_or_else(|| "auto".into());
        let automatic = |text: &str| {
            let (low, high) = text.strip_prefix("auto:")?.split_once(',')?;
            Some([low.trim().parse().ok()?, high.trim().parse().ok()?])
        };
        let lengths = match text.to_lowercase().as_str() {
            "auto" => [3, 6],
            "0" => [usize::MAX; 2],
            "1" => [0, usize::MAX],
            "2" => [0, 0],
            other => automatic(other).ok_or_else(|| Error::new("`fuzziness` is `auto`, 0, 1 or 2").at(&text.span))?,
        };
        let transpositions = self.setting("fuzzy_transpositions")?.or(self.setting("transpositions")?);
        Ok(Fuzziness {
            lengths,
            prefix_length: self.setting("prefix_length")?.unwrap_or(0),
            max_expansions: self.setting::<usize>("max_expansions")?.unwrap_or(50).clamp(1, 1024),
            transpositions: transpositions.unwrap_or(true),
        })
    }
}

pub fn entries(written: &Written) -> Result<&[(Spanned<String>, Written)]> {
    match &written.value {
        Part::Map(entries) => Ok(entries),
        Part::Literal(nothing) if nothing.is_missing() => Ok(&[]),
        _ => Err(Error::new("expected a map of `key: value`").at(&written.span)),
    }
}

/// The only entry of a map, whose key is a `what`.
pub fn only<'a>(written: &'a Written, what: &str) -> Result<(&'a Spanned<String>, &'a Written)> {
    match entries(written)? {
        [(key, value)] => Ok((key, value)),
        [] => Err(Error::new(format!("expected a {what}")).at(&written.span)),
        [(first, _), (second, _), ..] => {
            let error = Error::new(format!("expected one {what}, not both `{}` and `{}`", first.value, second.value));
            Err(error.at(&second.span).hint("check the indentation, or put each in its own item of a `bool`"))
        }
    }
}

pub fn operand(written: &Written) -> Result<Operand> {
    match &written.value {
        Part::Literal(value) => Ok(Operand::Literal(value.clone())),
        Part::Column(column) => Ok(Operand::Column(*column)),
        _ => Err(Error::new("expected a column or a value to search for").at(&written.span)),
    }
}

pub fn setting<T: DeserializeOwned>(written: &Written) -> Result<T> {
    match &written.value {
        Part::Literal(value) => Node { span: written.span.clone(), ..Node::from(&value.into()) }.read(),
        Part::Column(_) => Err(Error::new("only a searched value can come from a column").at(&written.span)),
        _ => Err(Error::new("expected a single value").at(&written.span)),
    }
}
