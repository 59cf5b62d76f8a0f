//! Settling, by the rest of a column, a value that can be read in two ways: `01/02/2020` or `1,500`.

/// What one value says about the convention of its column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vote {
    /// It reads the same under both conventions.
    Indifferent,
    /// It can only be read the first way: day first, or with a decimal point.
    First,
    /// It can only be read the second way: month first, or with a decimal comma.
    Second,
    /// It has two readings.
    Ambiguous,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Votes {
    pub first: u64,
    pub second: u64,
    pub ambiguous: u64,
}

impl Votes {
    /// A convention wins when it has this many times the votes of the other, which are then slips.
    const MAJORITY: u64 = 20;

    pub fn add(&mut self, vote: Vote, count: u64) {
        match vote {
            Vote::Indifferent => {}
            Vote::First => self.first += count,
            Vote::Second => self.second += count,
            Vote::Ambiguous => self.ambiguous += count,
        }
    }

    pub fn merge(&mut self, other: Votes) {
        self.first += other.first;
        self.second += other.second;
        self.ambiguous += other.ambiguous;
    }

    /// The convention of the column; `None` if it uses both, or has only values with two readings.
    pub fn winner<T>(&self, first: T, second: T) -> Option<T> {
        match (self.first, self.second) {
            (0, 0) => (self.ambiguous == 0).then_some(first),
            (a, b) if a >= b * Self::MAJORITY => Some(first),
            (a, b) if b >= a * Self::MAJORITY => Some(second),
            _ => None,
        }
    }
}

impl FromIterator<Vote> for Votes {
    fn from_iter<I: IntoIterator<Item = Vote>>(votes: I) -> Votes {
        let mut total = Votes::default();
        votes.into_iter().for_each(|vote| total.add(vote, 1));
        total
    }
}
