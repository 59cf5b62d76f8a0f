//! What is compared: the fields, and what kind of thing a row is. Inference proposes it, and users may edit it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::compare::Comparison;
use super::{Role, Subject, priors};

/// More fields than this are not compared.
pub const MOST_FIELDS: usize = 32;

/// The sources of a link. Those of a de-duplication are numbered in the order in which they were given.
pub const LEFT: usize = 0;
pub const RIGHT: usize = 1;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spec {
    pub subject: Subject,
    pub fields: Vec<Field>,
}

/// Some columns of each source, and how they are compared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = MatchField)]
pub struct Field {
    pub label: String,
    pub role: Role,
    /// Several columns are joined; those of a date are its year, month and day.
    pub left: Vec<String>,
    pub right: Vec<String>,
    /// The columns of the third and later sources.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<Vec<String>>,
    /// Replaces the role's own comparison.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub compare: Option<Comparison>,
    /// Each column, and each item of a list in a cell, is a value of its own. Any of them may agree.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub any: bool,
    /// For an age that comes with no date, the year in which it was noted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub noted_in: Option<u32>,
}

impl Field {
    /// It is labelled by its left columns.
    pub fn new(role: Role, left: Vec<String>, right: Vec<String>) -> Field {
        Field {
            label: left.join(" + "),
            role,
            left,
            right,
            others: Vec::new(),
            compare: None,
            any: false,
            noted_in: None,
        }
    }

    /// None if that source lacks the field.
    pub fn columns(&self, source: usize) -> &[String] {
        self.sources().nth(source).map_or(&[], Vec::as_slice)
    }

    pub fn sources(&self) -> impl Iterator<Item = &Vec<String>> {
        [&self.left, &self.right].into_iter().chain(&self.others)
    }

    pub fn sources_mut(&mut self) -> impl Iterator<Item = &mut Vec<String>> {
        [&mut self.left, &mut self.right].into_iter().chain(&mut self.others)
    }

    pub fn shares_a_column_with(&self, other: &Field) -> bool {
        self.sources().zip(other.sources()).any(|(own, others)| own.iter().any(|name| others.contains(name)))
    }

    pub fn comparison(&self) -> Comparison {
        self.compare.unwrap_or_else(|| Comparison::of(self.role))
    }
}

impl Spec {
    pub fn find(&self, role: Role) -> Option<usize> {
        self.fields.iter().position(|field| field.role == role)
    }

    pub fn has(&self, roles: &[Role]) -> bool {
        self.fields.iter().any(|field| roles.contains(&field.role))
    }

    /// A name in two scripts is all there is, so that it has a likeness and no more, as a text has.
    fn is_of_sounds(&self) -> bool {
        matches!(&self.fields[..], [only] if only.comparison().name() == "sound")
    }

    /// The text whose likeness says most of whether two rows are one thing. Other texts are judged in its light.
    pub fn headline(&self) -> Option<usize> {
        let is_text = |field: &Field| matches!(field.role, Role::Text | Role::Organisation);
        self.find(Role::WholeRow).or_else(|| match self.subject {
            _ if self.is_of_sounds() => Some(0),
            Subject::Thing | Subject::Value => self.fields.iter().position(is_text),
            Subject::Organisation => self.find(Role::Organisation),
            Subject::Address => self.find(Role::Street),
            Subject::Person | Subject::Event => None,
        })
    }

    /// The field whose likeness is that of whole rows, where rows are judged as texts.
    pub fn as_a_whole(&self) -> Option<usize> {
        self.find(Role::WholeRow).or(self
            .headline()
            .filter(|_| matches!(self.subject, Subject::Thing | Subject::Value) || self.is_of_sounds()))
    }

    /// Whether rows that plainly differ on that field are, but for mistakes, different things.
    pub fn defines(&self, field: usize) -> bool {
        let role = self.fields[field].role;
        // A second given name, or a second date, comes and goes.
        priors::defines(self.subject, role) && self.find(role) == Some(field)
    }
}
