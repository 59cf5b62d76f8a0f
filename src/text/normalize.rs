//! One spelling for each accent.

use std::borrow::Cow;

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// Combining marks start at U+0300, whose first byte is above those of nearly all Latin letters.
#[inline]
pub fn may_have_marks(text: &str) -> bool {
    text.bytes().fold(0, u8::max) >= 0xcc
}

/// In NFC, if it has an accent that is apart from its letter. Other text is left alone, because NFC would also
/// replace variants of ideographs that tell names apart.
#[inline]
pub fn composed(text: &str) -> Cow<'_, str> {
    let may_join = |letter| is_nfc_quick(std::iter::once(letter)) == IsNormalized::Maybe;
    if may_have_marks(text) && text.chars().any(may_join) { text.nfc().collect::<String>().into() } else { text.into() }
}

/// A quick way to know that there is no space, of any kind, to trim.
#[inline]
pub fn has_printed_ends(text: &str) -> bool {
    [text.as_bytes().first(), text.as_bytes().last()].into_iter().flatten().all(u8::is_ascii_graphic)
}

/// What was meant, if `text` is UTF-8 that someone read as Windows-1252, like `MuÃ±oz`.
pub fn ungarbled(text: &str) -> Option<String> {
    let (bytes, _, lossy) = text.contains(['Ã', 'Å', 'Â']).then(|| encoding_rs::WINDOWS_1252.encode(text))?;
    String::from_utf8(bytes.into_owned()).ok().filter(|_| !lossy)
}
