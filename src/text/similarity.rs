//! How alike two texts are, counted in characters. Short texts, the usual case, allocate nothing.

use rapidfuzz::distance;

/// Insertions, deletions and substitutions. A swap costs two.
pub fn levenshtein(a: &str, b: &str) -> usize {
    on_bytes(a, b, |a, b| without_common_ends(a, b, bit_parallel_levenshtein))
        .unwrap_or_else(|| distance::levenshtein::distance(a.chars(), b.chars()))
}

/// Unrestricted Damerau distance: a swap costs one, even with edits between the swapped letters.
pub fn damerau(a: &str, b: &str) -> usize {
    on_bytes(a, b, |a, b| without_common_ends(a, b, short_damerau))
        .unwrap_or_else(|| distance::damerau_levenshtein::distance(a.chars(), b.chars()))
}

/// From 0 to 1. A common prefix of up to four letters raises a score above 0.7. Empty text scores 0.
pub fn jaro_winkler(a: &str, b: &str) -> f64 {
    if a.is_empty() || b.is_empty() {
        return 0.0;
    }
    let jaro = on_bytes(a, b, bit_parallel_jaro).unwrap_or_else(|| distance::jaro::similarity(a.chars(), b.chars()));
    let prefix = a.chars().zip(b.chars()).take(4).take_while(|(a, b)| a == b).count();
    if jaro > 0.7 { jaro + prefix as f64 * 0.1 * (1.0 - jaro) } else { jaro }
}

/// The recipe language's `levenshtein_norm`: 1 less the Damerau edits per letter of the shorter text, to two decimals.
pub fn levenshtein_norm(a: &str, b: &str) -> f64 {
    let shorter = a.chars().count().min(b.chars().count());
    let percent = (100.0 - 100.0 * damerau(a, b) as f64 / (1 + shorter) as f64).round_ties_even();
    if percent > 0.0 { percent / 100.0 } else { 0.0 }
}

/// The recipe language's `jw`: Jaro-Winkler to two decimals.
pub fn jw(a: &str, b: &str) -> f64 {
    (100.0 * jaro_winkler(a, b)).round_ties_even() / 100.0
}

const WORD: usize = u64::BITS as usize;

/// Measures short texts as ASCII bytes. Their other letters, if there are few, stand in for control codes.
#[inline]
fn on_bytes<T>(a: &str, b: &str, measure: impl FnOnce(&[u8], &[u8]) -> T) -> Option<T> {
    if a.len() <= WORD && b.len() <= WORD && a.is_ascii() && b.is_ascii() {
        return Some(measure(a.as_bytes(), b.as_bytes()));
    }
    let (mut others, mut known) = (['\0'; 32], 0);
    let mut narrow = |text: &str| {
        let (mut bytes, mut length) = ([0; WORD], 0);
        for letter in text.chars() {
            *bytes.get_mut(length)? = match letter {
                ' '..='~' => letter as u8,
                _ => {
                    let code = others[..known].iter().position(|other| *other == letter).unwrap_or(known);
                    *others.get_mut(code)? = letter;
                    known = known.max(code + 1);
                    code as u8
                }
            };
            length += 1;
        }
        Some((bytes, length))
    };
    let ((a, a_length), (b, b_length)) = (narrow(a)?, narrow(b)?);
    Some(measure(&a[..a_length], &b[..b_length]))
}

fn without_common_ends(a: &[u8], b: &[u8], measure: impl FnOnce(&[u8], &[u8]) -> usize) -> usize {
    let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[start..], &b[start..]);
    let end = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
    measure(&a[..a.len() - end], &b[..b.len() - end])
}

/// For each ASCII letter, a bit for each place where `text` has it.
fn places(text: &[u8]) -> [u64; 128] {
    let mut places = [0; 128];
    for (at, letter) in text.iter().enumerate() {
        places[usize::from(letter & 127)] |= 1 << at;
    }
    places
}

/// Myers' algorithm: a column of the edit matrix is held as two words of differences.
fn bit_parallel_levenshtein(a: &[u8], b: &[u8]) -> usize {
    if a.is_empty() || b.is_empty() {
        return a.len() + b.len();
    }
    let (places, last) = (places(a), 1 << (a.len() - 1));
    let (mut up, mut down, mut edits) = (u64::MAX, 0, a.len());
    for letter in b {
        let equal = places[usize::from(letter & 127)];
        let diagonal = ((equal & up).wrapping_add(up) ^ up) | equal | down;
        let (more, less) = (down | !(diagonal | up), up & diagonal);
        edits = edits + usize::from(more & last != 0) - usize::from(less & last != 0);
        let more = more << 1 | 1;
        (up, down) = (less << 1 | !(diagonal | more), more & diagonal);
    }
    edits
}

/// Lowrance and Wagner's algorithm, on the stack.
fn short_damerau(a: &[u8], b: &[u8]) -> usize {
    if a.len() < 2 || b.len() < 2 {
        return bit_parallel_levenshtein(a, b);
    }
    let width = b.len() + 1;
    let mut edits: smallvec::SmallVec<[u8; 512]> = smallvec::smallvec![0; (a.len() + 1) * width];
    let edits = edits.as_mut_slice();
    (0..width).for_each(|j| edits[j] = j as u8);
    let mut last_row = [0_u8; 128];
    for i in 1..=a.len() {
        edits[i * width] = i as u8;
        let mut last_column = 0;
        for j in 1..width {
            let (here, same) = (i * width + j, a[i - 1] == b[j - 1]);
            let mut best =
                (edits[here - width - 1] + u8::from(!same)).min(edits[here - width].min(edits[here - 1]) + 1);
            let row = usize::from(last_row[usize::from(b[j - 1] & 127)]);
            if same {
                last_column = j;
            } else if row > 0 && last_column > 0 {
                best = best.min(edits[(row - 1) * width + last_column - 1] + (i - row + j - last_column - 1) as u8);
            }
            edits[here] = best;
        }
        last_row[usize::from(a[i - 1] & 127)] = i as u8;
    }
    usize::from(edits[edits.len() - 1])
}

fn bit_parallel_jaro(a: &[u8], b: &[u8]) -> f64 {
    let (places, reach) = (places(b), (a.len().max(b.len()) / 2).saturating_sub(1));
    let (mut in_a, mut in_b, mut window) = (0_u64, 0_u64, (1_u64 << (reach + 1)) - 1);
    for (at, letter) in a.iter().enumerate() {
        let free = places[usize::from(letter & 127)] & window & !in_b;
        in_b |= free & free.wrapping_neg();
        in_a |= u64::from(free != 0) << at;
        window = window << 1 | u64::from(at < reach);
    }
    let (common, mut out_of_order) = (f64::from(in_a.count_ones()), 0_u32);
    if in_a == 0 {
        return 0.0;
    }
    while in_a != 0 {
        out_of_order += u32::from(a[in_a.trailing_zeros() as usize] != b[in_b.trailing_zeros() as usize]);
        (in_a, in_b) = (in_a & (in_a - 1), in_b & (in_b - 1));
    }
    (common / a.len() as f64 + common / b.len() as f64 + (common - f64::from(out_of_order / 2)) / common) / 3.0
}
