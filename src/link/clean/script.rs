//! Which script a value is written in.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::LONGEST;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Script {
    Latin,
    Greek,
    Cyrillic,
    Hebrew,
    Arabic,
    Kana,
    Han,
    Hangul,
    Other,
}

impl Script {
    fn of_letter(letter: char) -> Script {
        match u32::from(letter) {
            ..0x370 | 0x1e00..0x1f00 | 0x2000..0x2c00 | 0xfb00..0xfb10 | 0xff00..0xff60 => Script::Latin,
            0x370..0x400 | 0x1f00..0x2000 => Script::Greek,
            0x400..0x530 => Script::Cyrillic,
            0x590..0x600 => Script::Hebrew,
            0x600..0x780 | 0xfb50..0xff00 => Script::Arabic,
            0x3040..0x3100 | 0xff60..0xffa0 => Script::Kana,
            0x3400..0xa000 | 0xf900..0xfb00 | 0x20000..0x32000 => Script::Han,
            0x1100..0x1200 | 0xac00..0xd800 => Script::Hangul,
            _ => Script::Other,
        }
    }

    /// That of its first letter that is not Latin.
    pub fn of(text: &str) -> Script {
        let mut scripts = text.chars().filter(|letter| letter.is_alphabetic()).map(Script::of_letter);
        if text.is_ascii() { None } else { scripts.find(|&script| script != Script::Latin) }.unwrap_or(Script::Latin)
    }

    /// Whether it leaves most vowels unwritten.
    pub fn omits_vowels(self) -> bool {
        matches!(self, Script::Hebrew | Script::Arabic)
    }
}

/// Appends as many of a value's [`native_letters`] as are compared.
pub fn push_native(text: &str, out: &mut String) {
    out.extend(native_letters(text).take(LONGEST / char::MAX.len_utf8()));
}

/// The letters and digits of a value in its own script, without case, accents, vowel points or spaces.
pub fn native_letters(text: &str) -> impl Iterator<Item = char> {
    /// Kana's voicing marks make another consonant.
    const VOICING: [char; 2] = ['\u{3099}', '\u{309a}'];
    let unmarked = text.nfkd().filter(|letter| !is_combining_mark(*letter) || VOICING.contains(letter)).nfc();
    unmarked.filter(|letter| letter.is_alphanumeric()).flat_map(char::to_uppercase)
}
