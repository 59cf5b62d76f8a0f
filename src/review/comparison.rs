//! How the two sides of a pair compare, field by field.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::link::compare::letters::one_edit;
use crate::table::Cell;
use crate::text::fold::{Fold, Gaps};

/// Past this many letters, two texts are compared by their beginnings.
const LONGEST_COMPARED: usize = 300;

/// What one field says for or against a pair, according to `link` or `dedupe`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, ToSchema)]
#[serde(default)]
#[schema(as = PairEvidence)]
pub struct Evidence {
    #[schema(required)]
    pub label: String,
    #[schema(required)]
    pub left: Vec<String>,
    #[schema(required)]
    pub right: Vec<String>,
    #[schema(required)]
    pub words: String,
    /// In bits: positive for, negative against.
    #[schema(required)]
    pub weight: f64,
}

impl Evidence {
    pub(super) fn read(cell: Cell) -> Vec<Evidence> {
        match cell {
            Cell::Null => Vec::new(),
            Cell::Text(json) => serde_json::from_str(json).unwrap_or_default(),
            Cell::Other(value) => serde_json::from_value(value.into()).unwrap_or_default(),
        }
    }
}

/// How far two values agree, leaving aside case, accents, spaces and punctuation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = FieldAgreement)]
pub enum Agreement {
    Equal,
    /// One edit apart.
    Close,
    /// One is part of the other.
    Contained,
    Different,
    Missing,
}

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
#[schema(as = FieldComparison)]
pub struct Comparison {
    pub agreement: Agreement,
    /// The share of letters that need no edit, from 0 to 1.
    pub similarity: f64,
}

impl Agreement {
    /// Of two [folded](fold_value) values.
    pub(super) fn of(left: &str, right: &str) -> Agreement {
        match () {
            () if left.is_empty() || right.is_empty() => Agreement::Missing,
            () if left == right => Agreement::Equal,
            () if left.len().min(right.len()) > 2 && is_one_edit_apart(left, right) => Agreement::Close,
            () if left.contains(right) || right.contains(left) => Agreement::Contained,
            () => Agreement::Different,
        }
    }
}

fn is_one_edit_apart(left: &str, right: &str) -> bool {
    left.len() <= LONGEST_COMPARED && one_edit(left, right)
}

impl Comparison {
    pub(super) fn of(left: &str, right: &str) -> Comparison {
        let agreement = Agreement::of(left, right);
        let start = |text: &str| text.chars().take(LONGEST_COMPARED).collect::<String>();
        let similarity = match agreement {
            Agreement::Missing => 0.0,
            _ => strsim::normalized_damerau_levenshtein(&start(left), &start(right)),
        };
        Comparison { agreement, similarity }
    }
}

/// Only the letters and digits, in lower-case ASCII. Other scripts are romanised rather than dropped.
pub(super) fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    fold_into(text, &mut folded);
    folded
}

/// As [`fold`], but a number keeps its sign and its decimal mark: -1.5 is not 15.
pub(super) fn fold_value(text: &str, out: &mut String) {
    let digits = text.trim().strip_prefix('-').unwrap_or(text.trim());
    let (whole, decimals) = digits.split_once(['.', ',']).unwrap_or((digits, ""));
    if !whole.is_empty() && whole.bytes().chain(decimals.bytes()).all(|byte| byte.is_ascii_digit()) {
        out.extend(text.trim().chars().map(|letter| if letter == ',' { '.' } else { letter }));
    } else {
        fold_into(text, out);
    }
}

pub(super) fn fold_into(text: &str, out: &mut String) {
    Fold { gaps: Gaps::Joined(""), ..Fold::SEARCH }.write(text, out);
}
