//! What a column holds, and what kind of thing a row is.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What a column holds. It decides how values are cleaned and compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = FieldRole)]
pub enum Role {
    GivenName,
    Surname,
    FullName,
    Sex,
    BirthDate,
    /// An age, perhaps with the date on which it was noted, or the birth date or year that it is compared with.
    Age,
    Date,
    Address,
    /// The number, suffix and flat within an address.
    Premises,
    /// An address without its numbers.
    Street,
    Postcode,
    Place,
    Country,
    /// A latitude and a longitude.
    Coordinates,
    Email,
    Phone,
    /// A number or code that belongs to one person or thing.
    Identifier,
    /// A code that many share.
    Code,
    /// Compared by ratio.
    Amount,
    /// Compared by difference, such as a year.
    Number,
    Category,
    Organisation,
    /// A title or a description.
    Text,
    /// The model numbers and references inside a text.
    References,
    /// Any other short text.
    Name,
    /// All the text of a row, whatever column it is in.
    WholeRow,
}

/// What kind of thing a row is. It decides which pairs can look like matches without being any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = MatchSubject)]
pub enum Subject {
    /// Relatives share a surname and an address, but not a given name and a birth date.
    Person,
    /// A payment or a visit. One party comes back on other dates.
    Event,
    /// A flat or a house. Neighbours share all but the number.
    Address,
    /// A firm or a branch. Others share its building.
    Organisation,
    /// A value that many rows hold, in several spellings.
    Value,
    /// Anything else, such as a product, a paper or a town.
    #[default]
    Thing,
}

impl Role {
    pub fn names_a_person(self) -> bool {
        matches!(self, Role::GivenName | Role::Surname | Role::FullName)
    }

    pub fn may_be_a_place(self) -> bool {
        matches!(self, Role::Place | Role::Postcode | Role::Code | Role::Category)
    }

    /// Whether a value's words, rather than its own count, say how common it is.
    pub fn is_counted_by_words(self) -> bool {
        matches!(self, Role::FullName | Role::Organisation | Role::Text)
    }

    /// Whether two texts that have one value are much more likely one thing than their likeness says.
    pub fn names_one_thing(self) -> bool {
        matches!(self, Role::References | Role::Identifier | Role::Coordinates)
    }

    /// Whether a value is given to one holder, though a family may share it.
    pub fn is_a_key(self) -> bool {
        matches!(self, Role::Identifier | Role::Email)
    }
}

/// An enum's name as it is written in recipes and models.
pub fn written(value: impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
}
