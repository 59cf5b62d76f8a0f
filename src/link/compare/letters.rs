//! What several comparators ask of two spellings.

use crate::link::dictionary::Item;

/// One slip can change this many pairs of letters.
pub const PAIRS_PER_SLIP: u32 = 3;

/// A bit for each pair of neighbouring letters.
#[inline]
pub fn pairs(text: &str) -> u64 {
    let mut bits = 0;
    let mut before = 0_u32;
    for byte in text.bytes().take_while(u8::is_ascii).filter(|&byte| byte > b' ') {
        bits |= 1 << ((before << 8 | u32::from(byte)).wrapping_mul(0x9e37_79b1) >> 26);
        before = byte.into();
    }
    bits
}

/// Two values' pairs of letters, which rule most comparisons out before any text is read.
#[derive(Clone, Copy)]
pub struct SharedPairs {
    pub shared: u32,
    /// How many the shorter value has.
    pub fewest: u32,
}

impl SharedPairs {
    #[inline]
    pub fn of(a: Item, b: Item) -> SharedPairs {
        let [a, b] = [a, b].map(|item| item.entry().digest);
        SharedPairs { shared: (a & b).count_ones(), fewest: a.count_ones().min(b.count_ones()) }
    }

    /// Whether the values may be a slip apart, or have half of one in common.
    #[inline]
    pub fn may_be_near(self) -> bool {
        self.shared + PAIRS_PER_SLIP >= self.fewest || 2 * self.shared >= self.fewest
    }
}

/// The shorter first. Any fixed order makes a comparison the same both ways round.
#[inline]
pub fn by_length<'a>(a: Item<'a>, b: Item<'a>) -> [Item<'a>; 2] {
    if (a.text().len(), a.entry().hash) <= (b.text().len(), b.entry().hash) { [a, b] } else { [b, a] }
}

/// One letter added, dropped or changed, or two neighbours swapped, at most.
pub fn one_edit(a: &str, b: &str) -> bool {
    one_edit_of(a.as_bytes(), b.as_bytes())
}

pub fn one_edit_of<T: PartialEq>(a: &[T], b: &[T]) -> bool {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let start = short.iter().zip(long).take_while(|(a, b)| a == b).count();
    match (&short[start..], &long[start..]) {
        ([], rest) => rest.len() <= 1,
        (short, [_, rest @ ..]) if short == rest => true,
        ([_, a @ ..], [_, b @ ..]) if a == b => true,
        ([a, b, left @ ..], [c, d, right @ ..]) => a == d && b == c && left == right,
        _ => false,
    }
}

/// Equal, or long enough that one slip leaves no doubt.
#[inline]
pub fn nearly_equal(a: Item, b: Item) -> bool {
    const SHORTEST: usize = 5;
    let differing = (a.entry().digest ^ b.entry().digest).count_ones();
    a.entry().hash == b.entry().hash
        || differing < 2 * PAIRS_PER_SLIP
            && a.text().len().min(b.text().len()) >= SHORTEST
            && one_edit(a.text(), b.text())
}

pub fn common_start(a: &str, b: &str) -> usize {
    a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count()
}

pub fn same_digits(a: &str, b: &str) -> bool {
    a.bytes().filter(u8::is_ascii_digit).eq(b.bytes().filter(u8::is_ascii_digit))
}

/// Whether both values are held so often that neither can be a slip for the other.
pub fn are_both_usual(a: Item, b: Item) -> bool {
    const FEWEST_HOLDERS: u32 = 8;
    /// One slip is made in fewer than one of this many copies of a value.
    const COPIES_PER_SLIP: u32 = 25;
    let rarer = a.entry().count.min(b.entry().count);
    let commoner = a.entry().count.max(b.entry().count);
    rarer >= FEWEST_HOLDERS && rarer.saturating_mul(COPIES_PER_SLIP) >= commoner
}

/// The consonants of a word as they sound across European languages, one to a byte. The encoders of
/// `text::phonetic` allocate, and each knows one language.
pub fn consonants(text: &str) -> u64 {
    let bytes = text.as_bytes();
    let mut code = 0_u64;
    let mut last = 0;
    for (at, &letter) in bytes.iter().enumerate() {
        let class = match (letter, bytes.get(at + 1)) {
            (b'a' | b'e' | b'i' | b'o' | b'u' | b'y', _) => b'a',
            (b'h' | b' ', _) => continue,
            (b'p', Some(b'h')) | (b'v' | b'w', _) => b'f',
            (b'c', Some(b'e' | b'i' | b'y' | b'h')) | (b'z' | b'x', _) => b's',
            (b'c' | b'q', _) => b'k',
            (b'd', Some(b't') | None) => b't',
            _ => letter,
        };
        if class != last && (class != b'a' || code == 0) {
            code = code.rotate_left(8) ^ u64::from(class);
        }
        last = class;
    }
    code
}
