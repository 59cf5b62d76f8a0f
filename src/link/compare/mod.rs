//! Comparators: each says at which level two values of a field agree.
//!
//! To add one, implement [`Comparator`] in a file of this folder and name it in [`BUILT_IN`], or [`register`] it from
//! another program, as `examples/own_comparator.rs` does.

pub mod address;
pub mod age;
mod align;
mod amount;
mod code;
pub mod date;
mod distance;
mod exact;
mod facet;
pub mod letters;
pub mod number;
mod pair;
mod premises;
mod references;
mod renamed;
pub mod sound;
mod spelling;
pub mod text;
mod words;

use std::borrow::Cow;
use std::sync::RwLock;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use self::facet::Facet;
pub use self::pair::{Comparer, Record};
use super::clean::{self, Reading, Spelling};
use super::dictionary::{Entry, Item};
use super::level::Outcome;
use super::{Role, hash, priors};

pub const BUILT_IN: &[&dyn Comparator] = &[
    &exact::Exact,
    &words::Words,
    &code::Code,
    &date::Date,
    &amount::Amount,
    &number::Number,
    &text::Text,
    &references::References,
    &address::Address,
    &premises::Premises,
    &age::Age,
    &distance::Distance,
    &sound::Sound,
    &spelling::Spellings,
];

static REGISTERED: RwLock<Vec<&'static dyn Comparator>> = RwLock::new(Vec::new());

/// Lets recipes and models name a comparator of your own in `compare`.
pub fn register(comparator: &'static dyn Comparator) {
    REGISTERED.write().unwrap_or_else(std::sync::PoisonError::into_inner).push(comparator);
}

fn all() -> Vec<&'static dyn Comparator> {
    [BUILT_IN, &REGISTERED.read().unwrap_or_else(std::sync::PoisonError::into_inner)].concat()
}

pub trait Comparator: Sync {
    /// As it is written in recipes and models.
    fn name(&self) -> &'static str;

    /// Its levels and what is believed of them, as a table that `priors/levels/README.md` explains.
    fn beliefs(&self) -> &'static str;

    /// The level of two values that are not equal. It is the same both ways round.
    fn compare(&self, a: Item, b: Item, role: Role) -> Outcome;

    /// The level of two values that are.
    fn compare_equal(&self, item: Item) -> Outcome {
        Outcome { level: super::level::Level::Equal, detail: item.entry().chance }
    }

    /// How a sample of one source's cells settles what can be read in two ways.
    fn spelling(&self, _cells: &[Cow<str>]) -> Spelling {
        Spelling::default()
    }

    /// Writes the form that is compared to the empty `out`, or nothing for a blank. `folded` is working memory.
    fn clean(&self, cell: &str, reading: Reading, folded: &mut String, out: &mut String) {
        clean::text(cell, reading, folded, out);
    }

    /// The hash by which cleaned values are equal, and the digest that [`Comparator::compare`] reads.
    fn entry(&self, cleaned: &str, _role: Role) -> Entry {
        Entry::new(hash::of_letters(cleaned), letters::pairs(cleaned))
    }

    /// The parts of a value that blocking keys may use.
    fn facets(&self, _role: Role) -> &'static [Facet] {
        &[Facet::Whole]
    }

    /// One of those parts, other than the whole value.
    fn facet(&self, facet: Facet, item: Item) -> Option<u64> {
        Some(facet.of_text(item.text(), 5))
    }

    /// Adds what a search finds a value by, besides its facets.
    fn terms(&self, _item: Item, _role: Role, _out: &mut Vec<u32>) {}

    /// Whether it compares long texts, by the triples of letters that they share.
    fn weighs_triples(&self) -> bool {
        false
    }
}

/// A comparator, as recipes and models name it.
#[derive(Clone, Copy)]
pub struct Comparison(pub &'static dyn Comparator);

impl Comparison {
    pub fn named(name: &str) -> Option<Comparison> {
        BUILT_IN
            .iter()
            .copied()
            .find(|it| it.name() == name)
            .or_else(|| all().into_iter().find(|it| it.name() == name))
            .map(Comparison)
    }

    /// The one that a role takes by default.
    pub fn of(role: Role) -> Comparison {
        Comparison::named(&priors::of(role).comparison).unwrap_or(Comparison(&exact::Exact))
    }

    pub fn levels(self, role: Role) -> Vec<priors::LevelBelief> {
        priors::levels(self.beliefs(), role)
    }
}

impl std::ops::Deref for Comparison {
    type Target = dyn Comparator;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl PartialEq for Comparison {
    fn eq(&self, other: &Comparison) -> bool {
        self.name() == other.name()
    }
}

impl std::fmt::Debug for Comparison {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.name())
    }
}

impl Serialize for Comparison {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Comparison {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Comparison, D::Error> {
        let name = String::deserialize(input)?;
        Comparison::named(&name).ok_or_else(|| {
            let known: Vec<_> = all().iter().map(|comparator| comparator.name()).collect();
            serde::de::Error::custom(format!("there is no comparison `{name}`: choose among {}", known.join(", ")))
        })
    }
}

impl schemars::JsonSchema for Comparison {
    fn schema_name() -> Cow<'static, str> {
        "Comparison".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let names: Vec<_> = all().iter().map(|comparator| comparator.name()).collect();
        schemars::json_schema!({"description": "How two values are compared.", "type": "string", "enum": names})
    }
}
