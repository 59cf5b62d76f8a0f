//! The two foldings of the recipe language. Both append to the caller's buffer.

use unicode_normalization::char::decompose_compatible;

/// Decomposes (NFKD) and drops whatever is not ASCII: `É` gives `E`, and `œ` vanishes.
pub fn fold_accents(text: &str, out: &mut String) {
    if text.is_ascii() {
        out.push_str(text);
    } else {
        each_folded(text, |letter| out.push(letter));
    }
}

/// Folds accents, lower-cases, and turns each run of other characters into one space.
/// It does not trim, but a lone space becomes nothing.
pub fn normalize(text: &str, out: &mut String) {
    let (start, mut after_space) = (out.len(), false);
    each_folded(text, |letter| {
        if letter.is_ascii_alphanumeric() {
            out.push(letter.to_ascii_lowercase());
        } else if !after_space {
            out.push(' ');
        }
        after_space = !letter.is_ascii_alphanumeric();
    });
    if after_space && out.len() == start + 1 {
        out.pop();
    }
}

fn each_folded(text: &str, mut emit: impl FnMut(char)) {
    for letter in text.chars() {
        decompose_compatible(letter, |part| {
            if part.is_ascii() {
                emit(part);
            }
        });
    }
}
