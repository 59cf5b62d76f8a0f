//! Making text comparable.

use serde::Deserialize;

use crate::text::fold::{Fold, Gaps};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sanitise {
    #[default]
    None,
    Trim,
    /// Trims too.
    Lowercase,
    /// Lower case, Latin letters without their accents, and one `join` between runs of letters and digits.
    Full,
}

impl Sanitise {
    pub fn write(self, text: &str, join: &str, out: &mut String) {
        match self {
            Sanitise::None => out.push_str(text),
            Sanitise::Trim => out.push_str(text.trim()),
            Sanitise::Lowercase => out.push_str(&text.trim().to_lowercase()),
            Sanitise::Full => Fold { gaps: Gaps::Joined(join), ..Fold::SPELLING }.write(text, out),
        }
    }

    pub fn apply(self, text: &str, join: &str) -> String {
        let mut out = String::new();
        self.write(text, join, &mut out);
        out
    }
}
