//! Comparison levels: the ways in which two values can agree.

use serde::{Deserialize, Serialize};

/// What a level says of two values, before any weight is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agreement {
    Unclear,
    Agrees,
    Differs,
}

macro_rules! levels {
    ($($level:ident $agreement:ident $words:literal,)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Level {
            #[default]
            $($level,)*
        }

        impl Level {
            pub const ALL: &[Level] = &[$(Level::$level,)*];

            pub fn words(self) -> &'static str {
                [$($words,)*][self as usize]
            }

            #[inline]
            pub fn agreement(self) -> Agreement {
                const AGREEMENTS: &[Agreement] = &[$(Agreement::$agreement,)*];
                AGREEMENTS[self as usize]
            }
        }
    };
}

levels! {
    Missing Unclear "missing",
    Equal Agrees "the same",
    Reordered Agrees "the same words in another order",
    Respelt Agrees "the same but for an umlaut spelt out",
    Typo Agrees "one typo apart",
    Variant Unclear "one letter apart, and both are usual",
    Gendered Differs "the masculine and the feminine form",
    Generation Unclear "perhaps parent and child",
    OtherGeneration Differs "of two generations",
    Nickname Agrees "a nickname of the other",
    Renamed Agrees "two names of one place",
    Contained Agrees "one is part of the other",
    Aligned Agrees "alike word for word",
    Initial Unclear "the initials agree",
    Swapped Agrees "swapped with another field",
    Crossed Unclear "found in another field",
    Sound Agrees "they sound alike",
    Homophone Differs "other characters with the same sound",
    Transliterated Agrees "the same in another script",
    SameSounds Agrees "the same sounds in another script",
    NearSounds Agrees "close sounds in another script",
    FaintSounds Unclear "some sounds in common, in another script",
    Close Agrees "a few letters apart",
    OtherNumber Unclear "the same but for a number",
    SharedWord Differs "a word in common",
    OtherSurname Differs "only a given name in common",
    SameStart Unclear "the same start",
    Far Differs "faintly alike",
    Partial Unclear "the known parts agree",
    DayMonthSwapped Agrees "day and month swapped",
    OnePart Unclear "one part of the date differs",
    OneDay Agrees "a day apart",
    ThreeDays Agrees "within three days",
    Week Agrees "within a week",
    Fortnight Unclear "within two weeks",
    Month Differs "within a month",
    Quarter Differs "within three months",
    Year Differs "within a year",
    TwoYears Differs "within two years",
    Thousandth Agrees "within 0.1%",
    Hundredth Agrees "within 1%",
    ThreeHundredths Agrees "within 3%",
    Tenth Unclear "within 10%",
    Opposite Differs "the same with the opposite sign",
    Third Differs "within 30%",
    AgeFits Agrees "the age fits",
    One Unclear "1 apart",
    Two Differs "2 apart",
    Five Differs "3 to 5 apart",
    Eight Differs "6 to 8 apart",
    Twelve Differs "9 to 12 apart",
    HundredMetres Agrees "within 100 m",
    Kilometre Agrees "within 1 km",
    ThreeKilometres Agrees "within 3 km",
    TenKilometres Unclear "within 10 km",
    FiftyKilometres Differs "within 50 km",
    Overlap90 Agrees "90% alike or more",
    Overlap80 Agrees "80% alike",
    Overlap70 Agrees "70% alike",
    Overlap60 Agrees "60% alike",
    Overlap50 Agrees "50% alike",
    Overlap40 Agrees "40% alike",
    Overlap30 Unclear "30% alike",
    Overlap20 Unclear "20% alike",
    Overlap10 Differs "10% alike",
    Different Differs "different",
}

pub const LEVELS: usize = Level::ALL.len();

/// The level of each tenth of likeness.
const TENTHS: [Level; 10] = {
    use Level::*;
    [Different, Overlap10, Overlap20, Overlap30, Overlap40, Overlap50, Overlap60, Overlap70, Overlap80, Overlap90]
};

/// How one field of a pair compares.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub level: Level,
    /// How common the values are; for a band of likeness, how far the pair falls short of its top.
    pub detail: f32,
}

impl Outcome {
    /// `likeness` is from 0 to 1.
    pub fn overlap(likeness: f32) -> Outcome {
        let tenths = (10.0 * likeness).clamp(0.0, 9.999);
        Outcome { level: TENTHS[tenths as usize], detail: 1.0 - tenths.fract() }
    }

    /// From 0 to 1, by the level alone: it owes nothing to training.
    pub fn likeness(self) -> f32 {
        match (self.level, self.level.agreement()) {
            (Level::Equal | Level::Transliterated, _) => 1.0,
            (level, _) if level.is_overlap() => {
                let tenths_above = (level as u8 - Level::Overlap90 as u8) as f32;
                1.0 - (tenths_above + self.detail) / 10.0
            }
            (_, Agreement::Agrees) => 0.9,
            (_, Agreement::Unclear) => 0.5,
            (_, Agreement::Differs) => 0.0,
        }
    }
}

impl Level {
    #[inline]
    pub fn is_overlap(self) -> bool {
        (Level::Overlap90..=Level::Overlap10).contains(&self)
    }

    /// Whether it is one of several bands of a likeness that varies smoothly.
    pub fn is_a_band(self) -> bool {
        self.is_overlap() || (Level::SameSounds..=Level::FaintSounds).contains(&self)
    }

    #[inline]
    pub fn agrees(self) -> bool {
        self.agreement() == Agreement::Agrees
    }

    #[inline]
    pub fn differs(self) -> bool {
        self.agreement() == Agreement::Differs
    }

    /// Whether the values have anything in common. The same street gives the same postcode, whatever the number.
    pub fn shares_something(self) -> bool {
        self.agrees()
            || self.is_overlap()
            || matches!(self, Level::SharedWord | Level::OtherSurname | Level::OtherNumber | Level::Partial)
    }
}
