//! What the values of one column could be. The order in which they are observed does not matter.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use jiff::civil::DateTime;
use smallvec::SmallVec;

use crate::text::amount::Amount;
use crate::text::date::{DayOrder, WrittenDate};
use crate::text::normalize::{has_printed_ends, ungarbled};
use crate::text::nulls::ANY_PLACEHOLDER;
use crate::text::number::{DecimalMark, Number};
use crate::text::votes::Votes;

const BOOLEANS: &[&str] = &["true", "false", "yes", "no", "t", "f", "y", "n"];

/// How many values there are under one reading, and their range.
#[derive(Clone)]
pub struct Extent<T> {
    pub count: u64,
    pub range: Option<(T, T)>,
}

impl<T> Default for Extent<T> {
    fn default() -> Self {
        Extent { count: 0, range: None }
    }
}

impl<T: Ord + Clone> Extent<T> {
    #[inline]
    fn add(&mut self, value: &T, count: u64) {
        self.count += count;
        match &mut self.range {
            None => self.range = Some((value.clone(), value.clone())),
            Some((low, _)) if *value < *low => *low = value.clone(),
            Some((_, high)) if *value > *high => *high = value.clone(),
            Some(_) => {}
        }
    }
}

#[derive(Default)]
pub struct Facts {
    pub lengths: Extent<usize>,
    /// Cells with spaces at an end, and the first of them in alphabetical order.
    pub padded: (u64, std::collections::BTreeSet<String>),
    pub placeholders: BTreeMap<String, u64>,
    pub booleans: u64,
    pub garbled: u64,
    /// By [`DecimalMark`], each with its most decimals.
    pub numbers: [(Extent<Number>, usize); 2],
    pub mark_votes: Votes,
    /// The numbers that have no separator but a decimal point.
    pub plain_numbers: u64,
    /// Those with a leading zero or plus, which are codes.
    pub codes: u64,
    /// The numbers that have a currency or an accountant's sign.
    pub amounts: u64,
    pub currencies: std::collections::BTreeSet<&'static str>,
    pub has_accounting_signs: bool,
    /// By [`DayOrder`].
    pub dates: [Extent<DateTime>; 2],
    pub order_votes: Votes,
    pub has_times: bool,
    /// An example and a count for each way of laying a date out.
    pub layouts: foldhash::HashMap<u64, (String, u64)>,
}

impl Facts {
    pub const EXAMPLES: usize = 3;
    const MOST_SPELLINGS: usize = 1000;

    pub fn placeholder_cells(&self) -> u64 {
        self.placeholders.values().sum()
    }

    pub fn observe(&mut self, raw: &str, count: u64) {
        let text = if has_printed_ends(raw) { raw } else { raw.trim_matches([' ', '\t', '\r', '\n']) };
        if raw.is_ascii() {
            self.lengths.add(&raw.len(), count);
        } else {
            self.lengths.add(&raw.chars().count(), count);
            self.garbled += count * u64::from(ungarbled(raw).is_some());
        }
        if text.len() < raw.len() {
            self.padded.0 += count;
            if self.padded.1.len() < Self::EXAMPLES || self.padded.1.last().is_some_and(|last| raw < last.as_str()) {
                self.padded.1.insert(raw.to_owned());
                self.padded.1 = std::mem::take(&mut self.padded.1).into_iter().take(Self::EXAMPLES).collect();
            }
        }
        if ANY_PLACEHOLDER.contains(text) {
            if self.placeholders.len() < Self::MOST_SPELLINGS || self.placeholders.contains_key(raw) {
                *self.placeholders.entry(raw.to_owned()).or_default() += count;
            }
        } else if BOOLEANS.iter().any(|word| word.eq_ignore_ascii_case(text)) {
            self.booleans += count;
        } else {
            if !self.observe_number(text, count) {
                self.observe_amount(text, count);
            }
            self.observe_date(text, count);
        }
    }

    fn observe_amount(&mut self, text: &str, count: u64) {
        if let Some(amount) = Amount::split(text)
            && self.observe_number(&amount.number, count)
        {
            self.amounts += count;
            self.currencies.extend(amount.currency);
            self.has_accounting_signs |= amount.is_accounting;
        }
    }

    /// Says whether it is one.
    fn observe_number(&mut self, text: &str, count: u64) -> bool {
        if !text.ends_with(|last: char| last.is_ascii_digit())
            || text.starts_with(char::is_alphabetic)
            || text.contains([':', '/'])
        {
            return false;
        }
        let plain = Number::parse(text);
        self.plain_numbers += count * u64::from(plain.is_some());
        let readings = match plain {
            Some(number) if !text.contains('.') => [Some(number.clone()), Some(number)],
            plain => [plain.or_else(|| DecimalMark::Point.parse(text)), DecimalMark::Comma.parse(text)],
        };
        if readings.iter().any(Option::is_some) {
            self.mark_votes.add(DecimalMark::vote_of(text, readings.each_ref().map(Option::is_some)), count);
            self.codes += count * u64::from(Number::is_code(text) || text.starts_with('+') && text.len() > 9);
        }
        for ((extent, decimals), number) in self.numbers.iter_mut().zip(&readings) {
            if let Some(number) = number {
                extent.add(number, count);
                *decimals = number.decimals().max(*decimals);
            }
        }
        readings.iter().any(Option::is_some)
    }

    fn observe_date(&mut self, text: &str, count: u64) {
        let ends_well = |last: char| last.is_ascii_digit() || matches!(last, 'Z' | 'M' | 'm' | 'C' | 'T');
        let Some(date) = Some(text).filter(|text| text.ends_with(ends_well)).and_then(WrittenDate::scan) else {
            return;
        };
        let day_first = date.read(DayOrder::DayFirst);
        let readings = [day_first, if date.swappable { date.read(DayOrder::MonthFirst) } else { day_first }];
        if readings == [None, None] {
            return;
        }
        self.order_votes.add(date.vote(), count);
        self.has_times |= date.time.is_some();
        for (extent, reading) in self.dates.iter_mut().zip(readings) {
            reading.inspect(|moment| extent.add(moment, count));
        }
        let mut shape = SmallVec::<[u8; 32]>::from_slice(text.as_bytes());
        shape.iter_mut().for_each(|byte| *byte = if byte.is_ascii_digit() { b'0' } else { *byte });
        let layout = foldhash::fast::FixedState::default().hash_one((date.swappable, shape));
        if self.layouts.len() < Self::MOST_SPELLINGS || self.layouts.contains_key(&layout) {
            self.layouts.entry(layout).or_insert_with(|| (text.to_owned(), 0)).1 += count;
        }
    }
}
