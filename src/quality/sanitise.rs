//! Making text comparable.

use serde::Deserialize;
use unicode_normalization::char::is_combining_mark;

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
            Sanitise::Full => write_full(text, join, out),
        }
    }

    pub fn apply(self, text: &str, join: &str) -> String {
        let mut out = String::new();
        self.write(text, join, &mut out);
        out
    }
}

fn write_full(text: &str, join: &str, out: &mut String) {
    let (start, mut apart) = (out.len(), false);
    for letter in text.chars().flat_map(char::to_lowercase) {
        if !letter.is_ascii() && is_combining_mark(letter) {
            // Other scripts spell with their marks.
            out.extend(out[start..].ends_with(|last: char| !last.is_ascii()).then_some(letter));
        } else if !letter.is_alphanumeric() {
            apart = out.len() > start;
        } else {
            out.push_str(if std::mem::take(&mut apart) { join } else { "" });
            let is_latin = matches!(letter, '\u{c0}'..='\u{24f}' | '\u{1e00}'..='\u{1eff}');
            match deunicode::deunicode_char(letter).filter(|_| is_latin) {
                Some(plain) => out
                    .extend(plain.chars().filter(char::is_ascii_alphanumeric).map(|plain| plain.to_ascii_lowercase())),
                None => out.push(letter),
            }
        }
    }
}
