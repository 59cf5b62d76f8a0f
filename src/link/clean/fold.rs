//! Any text as lower-case ASCII words.

use std::borrow::Cow;

use crate::text::normalize::ungarbled;

/// Only this many bytes of a value are compared.
pub const LONGEST: usize = 400;

/// The words of a folded value.
#[inline]
pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    text.split_ascii_whitespace()
}

#[inline]
pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

#[inline]
pub fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Appends a word, after a space unless it is the first.
#[inline]
pub fn push_word(word: &str, out: &mut String) {
    if !word.is_empty() && !out.is_empty() {
        out.push(' ');
    }
    out.push_str(word);
}

/// Replaces `out` by the words of `text` in lower-case ASCII. Unlike the recipe language's folding,
/// which must drop what matchID drops, it spells out `œ`, `ß` and other scripts.
pub fn fold(text: &str, out: &mut String) {
    fold_start(text, LONGEST, out);
}

/// The same, however long the text is.
pub fn fold_whole(text: &str, out: &mut String) {
    fold_start(text, usize::MAX, out);
}

fn fold_start(text: &str, most_bytes: usize, out: &mut String) {
    out.clear();
    let is_plain = text.is_ascii() && !text.contains('&');
    let romanised =
        if is_plain { Cow::Borrowed(text) } else { deunicode::deunicode_with_tofu(&repair(text), " ").into() };
    let mut gap = false;
    for byte in romanised.bytes().take(most_bytes) {
        if byte.is_ascii_alphanumeric() {
            if std::mem::take(&mut gap) {
                out.push(' ');
            }
            out.push(char::from(byte.to_ascii_lowercase() & 127));
        } else {
            gap = !out.is_empty();
        }
    }
}

/// Undoes UTF-8 that was read as Windows-1252, and HTML's character references.
fn repair(text: &str) -> String {
    /// In bytes, between `&` and `;`.
    const LONGEST_REFERENCE: usize = 7;
    let reread = ungarbled(text);
    let mut parts = reread.as_deref().unwrap_or(text).split('&');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let reference = part.split_once(';').filter(|(name, _)| name.len() <= LONGEST_REFERENCE && !name.contains(' '));
        let (name, rest) = reference.unwrap_or(("", part));
        plain.push(name.strip_prefix('#').and_then(|code| char::from_u32(code.parse().ok()?)).unwrap_or(' '));
        plain.push_str(rest);
    }
    // Romanising would drop a line break, or the mark between two columns, and so join two words.
    plain.replace(char::is_control, " ")
}

/// `N.V.` is `NV`, and `I.B.M.` is `IBM`.
pub fn join_initials(folded: &mut String) {
    let mut joined = String::with_capacity(folded.len());
    let is_initial = |word: &str| word.len() == 1 && !has_digit(word);
    for (word, before) in words(folded).zip(std::iter::once("").chain(words(folded))) {
        joined.extend([if before.is_empty() || is_initial(word) && is_initial(before) { "" } else { " " }, word]);
    }
    *folded = joined;
}
