//! Making text comparable, whatever its accents, case and punctuation. Each use chooses what it ignores.

use deunicode::deunicode_char;
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// What becomes of a character outside ASCII.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Letters {
    /// Only the ASCII of its decomposition (NFKD) stays: `É` gives `E`, and `œ` vanishes, as in matchID.
    Decomposed,
    /// A Latin letter is spelt in ASCII, and other scripts stay as they are.
    Latin,
    /// As Lucene's `asciifolding`: more Latin letters, and also quotes, dashes and wide forms.
    Lucene,
    /// Every script is spelt in ASCII.
    Romanised,
}

/// What becomes of a run of characters that are neither letters nor digits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gaps<'a> {
    Kept,
    /// One space, at the ends too, unless there is nothing else.
    Spaces,
    /// This text between words, and nothing at the ends.
    Joined(&'a str),
}

#[derive(Clone, Copy)]
pub struct Fold<'a> {
    pub letters: Letters,
    pub lowercase: bool,
    pub gaps: Gaps<'a>,
}

impl Fold<'_> {
    /// The `normalize` step.
    pub const ACCENTS: Fold<'static> = Fold { letters: Letters::Decomposed, lowercase: false, gaps: Gaps::Kept };
    /// The `normalize` function.
    pub const WORDS: Fold<'static> = Fold { letters: Letters::Decomposed, lowercase: true, gaps: Gaps::Spaces };
    /// Two spellings of one value.
    pub const SPELLING: Fold<'static> = Fold { letters: Letters::Latin, lowercase: true, gaps: Gaps::Kept };
    /// What someone types to find a row.
    pub const SEARCH: Fold<'static> = Fold { letters: Letters::Romanised, lowercase: true, gaps: Gaps::Kept };

    pub fn apply(self, text: &str) -> String {
        let mut out = String::with_capacity(text.len());
        self.write(text, &mut out);
        out
    }

    /// Appends the folded text. Inlined, so that each caller gets a loop with only its own choices.
    #[inline(always)]
    pub fn write(self, text: &str, out: &mut String) {
        let start = out.len();
        if self.gaps == Gaps::Kept && text.is_ascii() {
            out.push_str(text);
            if self.lowercase {
                out[start..].make_ascii_lowercase();
            }
            return;
        }
        let mut is_in_gap = false;
        self.letters.each(text, |letter| {
            let is_in_word = letter.is_alphanumeric() || !letter.is_ascii() && is_combining_mark(letter);
            match self.gaps {
                Gaps::Spaces if !is_in_word && !is_in_gap => out.push(' '),
                Gaps::Joined(join) if is_in_word && is_in_gap && out.len() > start => out.push_str(join),
                _ => {}
            }
            is_in_gap = !is_in_word;
            match letter {
                _ if is_in_gap && self.gaps != Gaps::Kept => {}
                _ if !self.lowercase => out.push(letter),
                _ if letter.is_ascii() => out.push(letter.to_ascii_lowercase()),
                _ => out.extend(letter.to_lowercase()),
            }
        });
        if self.gaps == Gaps::Spaces && &out[start..] == " " {
            out.pop();
        }
    }
}

impl Letters {
    #[inline(always)]
    fn each(self, text: &str, mut emit: impl FnMut(char)) {
        let mut follows_ascii = true;
        for letter in text.chars() {
            if letter.is_ascii() {
                emit(letter);
                follows_ascii = true;
            } else if self == Letters::Decomposed {
                decompose_compatible(letter, |part| {
                    if part.is_ascii() {
                        emit(part);
                    }
                });
            } else if let Some(plain) = self.in_ascii(letter) {
                plain.chars().for_each(&mut emit);
                follows_ascii = true;
            } else if self == Letters::Latin && follows_ascii && is_combining_mark(letter) {
                // An accent that was saved apart. Other scripts spell with their marks, and keep them.
            } else {
                emit(letter);
                follows_ascii = false;
            }
        }
    }

    fn in_ascii(self, letter: char) -> Option<&'static str> {
        match (self, letter) {
            (Letters::Romanised, _) => Some(deunicode_char(letter).unwrap_or_default()),
            (Letters::Lucene, '«' | '»' | '“' | '”' | '„') => Some("\""),
            (Letters::Lucene, '‘' | '’') => Some("'"),
            (Letters::Lucene, '\u{2010}'..='\u{2014}') => Some("-"),
            (Letters::Lucene, '²' | '³' | '¹' | '！'..='～' | '\u{250}'..='\u{2af}' | 'ﬀ'..='ﬆ') => {
                deunicode_char(letter)
            }
            (_, 'À'..='\u{24f}' | '\u{1e00}'..='\u{1eff}') if letter.is_alphabetic() => deunicode_char(letter),
            _ => None,
        }
    }
}
