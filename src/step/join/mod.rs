//! The join step: a look-up in a table held in memory, or a search in an index.

mod fuzzy;
mod indexed;
mod memory;
mod missing;

use schemars::JsonSchema;
use serde::Deserialize;

use self::fuzzy::FuzzyMethod;
use super::{Declaration, Example, Planned, Planning, Step};
use crate::config::{Node, Pairs, Spanned};
use crate::error::{Diagnostic, Error, Result};

pub const STEPS: &[Declaration] = &[Declaration::of::<Join>()];

/// Adds columns from another dataset: by equal or nearly equal keys, or by searching an index.
/// A row is repeated for each match. Afterwards, missing text is empty text; missing numbers and dates stay missing.
#[derive(Deserialize, JsonSchema)]
struct Join {
    /// The other dataset.
    dataset: Spanned<String>,
    /// `elasticsearch` searches an index, as any join with a `query` does. Otherwise the dataset is held in memory.
    #[serde(rename = "type")]
    kind: Option<Spanned<String>>,
    /// Which rows stay: `left` all, `inner` those with a match, `anti` those with none, with no column added.
    /// By default `left` in memory, and `inner` in an index.
    how: Option<How>,
    /// In memory: `column: other column`, which must be equal. A row whose keys are all blank matches nothing.
    strict: Option<Spanned<Pairs<Spanned<String>>>>,
    /// In memory: `column: other column`, which may differ by one edit. Adds `COLUMN_match`, the value found.
    fuzzy: Option<Spanned<Pairs<Spanned<String>>>>,
    /// In memory: how `fuzzy` finds a value.
    fuzzy_method: Option<Spanned<FuzzyMethod>>,
    /// In memory: `new column: other column`. A row with no match gets empty cells. Without it, `inner` keeps each row once.
    select: Option<Spanned<Pairs<Spanned<String>>>>,
    /// In an index: a search body. A value that is a column's name stands for the row's cell, and `{literal: text}`
    /// for that very text.
    query: Option<Node>,
    /// In an index: starts the names of the added columns. Default `hit_`.
    prefix: Option<Spanned<String>>,
    /// In an index: `false` keeps every row once, with its hits as a list in the column `hits`.
    unfold: Option<Spanned<bool>>,
    /// In an index: `false` keeps each hit whole, in the column `hits`.
    unnest: Option<Spanned<bool>>,
    /// In an index: `true` keeps the rows that have no hit.
    keep_unmatched: Option<Spanned<bool>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum How {
    Left,
    Inner,
    Anti,
}

impl Step for Join {
    const NAME: &'static str = "join";
    const EXAMPLES: &'static [Example] = &[
        Example {
            input: "town,department\nValense,26\nValence,82\nLyon,69\n",
            steps: "- join:\n    dataset: towns\n    fuzzy: {town: name}\n    strict: {department: dep}\n    select: {code: insee}",
            output: "town,department,town_match,code\nValense,26,Valence,26362\nValence,82,Valence,82186\nLyon,69,,\n",
            datasets: &[("towns", "name,dep,insee\nValence,26,26362\nValence,82,82186\n")],
        },
        Example {
            input: "id,name\n1,Ana\n2,Luc\n",
            steps: "- join: {dataset: paid, how: anti, strict: {id: client}}",
            output: "id,name\n1,Ana\n",
            datasets: &[("paid", "client\n2\n2\n")],
        },
    ];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        if let Some(kind) = self.kind.as_ref().filter(|kind| ["left", "inner", "anti"].contains(&kind.as_str())) {
            return Err(Error::new("`type` says where the other dataset is")
                .at(&kind.span)
                .hint(format!("write `how: {}`", kind.value)));
        }
        let searches = self.query.is_some() || self.kind.as_ref().is_some_and(|kind| kind.value == "elasticsearch");
        let pairs = [&self.strict, &self.fuzzy, &self.select].map(|option| option.as_ref().map(|set| &set.span));
        let flags =
            [&self.unfold, &self.unnest, &self.keep_unmatched].map(|option| option.as_ref().map(|set| &set.span));
        let (unused, other, kind) = match searches {
            true => (pairs, self.fuzzy_method.as_ref().map(|set| &set.span), "an index"),
            false => (flags, self.prefix.as_ref().map(|set| &set.span), "memory"),
        };
        for span in unused.into_iter().chain([other]).flatten() {
            planning.warnings.push(Diagnostic::warning(format!("this has no effect on a join in {kind}"), span));
        }
        if searches { indexed::plan(self, planning) } else { memory::plan(self, planning) }
    }
}

/// Pairs of a row and what it matched, for [`crate::table::Batch::take`], and the counts that the run's report needs.
#[derive(Default)]
struct Matches {
    left: Vec<u32>,
    right: Vec<u32>,
    matched: usize,
    unmatched: usize,
    /// The rows that an anti join left out.
    excluded: usize,
}

impl Matches {
    fn add(&mut self, row: usize, found: impl IntoIterator<Item = u32>, how: How) {
        let mut found = found.into_iter();
        if how == How::Anti && found.next().is_some() {
            self.excluded += 1;
            return;
        }
        self.right.extend(found);
        if self.right.len() > self.left.len() {
            self.matched += 1;
        } else if how != How::Inner {
            self.right.push(u32::MAX);
            self.unmatched += 1;
        }
        self.left.resize(self.right.len(), row as u32);
    }

    fn account(&self, rows: usize, context: &super::StepContext) {
        context.removed("no match", rows - self.matched - self.unmatched - self.excluded);
        context.removed("matched", self.excluded);
        context.added("further matches", self.left.len() - self.matched - self.unmatched);
    }
}
