//! Choosing pairs: in an order, by search and filters, or by their likeness to another.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Review;
use super::pairs::{Pair, Pairs, ReviewPair};
use crate::error::{Error, ErrorKind, Result};
use crate::state::decisions::Outcome;

pub(super) const MOST_PAIRS_AT_ONCE: usize = 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = PairOrder)]
pub enum Order {
    /// Nearest to the threshold first.
    #[default]
    Doubt,
    Highest,
    Lowest,
    Random,
}

/// Which pairs, and in what order.
#[derive(Clone, Debug, Default, Deserialize, Serialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[schema(as = PairSelection)]
pub struct Selection {
    pub order: Order,
    /// The score at which doubt is greatest; by default `scores.preComputed.decision`.
    pub threshold: Option<f64>,
    /// Words that must each be in a searchable column, whatever their case and accents.
    pub search: String,
    /// Text that a column must contain, by the column's label or name.
    pub filters: BTreeMap<String, String>,
    pub min_score: Option<f64>,
    pub max_score: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = PairStatus)]
pub enum Status {
    #[default]
    All,
    Undecided,
    Decided,
    Same,
    Different,
    Unsure,
    Disputed,
}

impl Status {
    fn admits(self, outcome: Option<Outcome>) -> bool {
        match self {
            Status::All => true,
            Status::Undecided => outcome.is_none(),
            Status::Decided => outcome.is_some(),
            Status::Same => outcome == Some(Outcome::Same),
            Status::Different => outcome == Some(Outcome::Different),
            Status::Unsure => outcome == Some(Outcome::Unsure),
            Status::Disputed => outcome == Some(Outcome::Disputed),
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PairQuery {
    pub selection: Selection,
    pub status: Status,
    pub offset: usize,
    /// By default the dataset's page size; at most 1000.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SimilarQuery {
    /// The id of the pair to start from.
    pub pair: String,
    /// Whether the fields that differ must hold the very same two values, rather than differ in the same way.
    #[serde(default)]
    pub same_values: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct PairPage {
    pub pairs: Vec<ReviewPair>,
    /// On all pages.
    pub total: usize,
}

impl Pairs {
    /// Any search is done by this call, so that going through the result is quick.
    pub fn select(&self, selection: &Selection) -> Result<impl Iterator<Item = &Pair> + use<'_>> {
        let found = self.search(selection)?;
        let (low, high) = (selection.min_score, selection.max_score);
        let within = move |score: f64| low.is_none_or(|low| score >= low) && high.is_none_or(|high| score <= high);
        let threshold = self.settings.scores.as_ref().map(|scores| scores.pre_computed.decision);
        let ordered = self.in_order(selection.order, selection.threshold.or(threshold).unwrap_or_default());
        Ok(ordered.filter(move |pair| within(pair.score) && found.as_ref().is_none_or(|found| found.has(pair))))
    }

    fn in_order(&self, order: Order, threshold: f64) -> Box<dyn Iterator<Item = &Pair> + '_> {
        let (scored, unscored) = self.by_score.split_at(self.by_score.partition_point(|pair| !pair.score.is_nan()));
        match order {
            Order::Random => Box::new(self.by_id.iter()),
            Order::Highest => Box::new(self.by_score.iter()),
            Order::Lowest => Box::new(scored.iter().rev().chain(unscored)),
            Order::Doubt => {
                let (above, below) = scored.split_at(scored.partition_point(|pair| pair.score > threshold));
                let (mut above, mut below) = (above.iter().rev().peekable(), below.iter().peekable());
                let nearest = move || {
                    let gap = below.peek().map_or(f64::INFINITY, |pair| threshold - pair.score);
                    above.next_if(|pair| pair.score - threshold <= gap).or_else(|| below.next())
                };
                Box::new(std::iter::from_fn(nearest).chain(unscored))
            }
        }
    }
}

impl Review {
    pub fn list(&self, query: &PairQuery) -> Result<PairPage> {
        let limit = query.limit.unwrap_or(self.settings().page_size);
        self.page(self.pairs.select(&query.selection)?, query.status, query.offset, limit)
    }

    /// The undecided pairs that are like another and that nobody else holds, nearest in score first.
    pub fn similar(&self, reviewer: &str, query: &SimilarQuery) -> Result<PairPage> {
        let model =
            self.pairs.find(query.pair.parse()?).ok_or_else(|| Error::of(ErrorKind::NotFound, "no such pair"))?;
        if !self.settings().columns.iter().any(|column| column.is_pair()) {
            return Ok(PairPage { pairs: Vec::new(), total: 0 });
        }
        let alike = self.pairs.like(model, query.same_values);
        let nearest = self.pairs.in_order(Order::Doubt, if model.score.is_nan() { 0.0 } else { model.score });
        let taken = self.board()?.leases.held_by_others(reviewer);
        let others = nearest.filter(|pair| alike.has(pair) && pair.id != model.id && !taken.contains(&pair.id));
        self.page(others, Status::Undecided, 0, self.settings().page_size)
    }

    fn page<'a>(
        &self,
        pairs: impl Iterator<Item = &'a Pair>,
        status: Status,
        offset: usize,
        limit: usize,
    ) -> Result<PairPage> {
        let ledger = &self.board()?.ledger;
        let shown = offset..offset.saturating_add(limit.min(MOST_PAIRS_AT_ONCE));
        let mut page = PairPage { pairs: Vec::new(), total: 0 };
        for pair in pairs.filter(|pair| status == Status::All || status.admits(ledger.outcome(pair.id))) {
            if shown.contains(&page.total) {
                page.pairs.push(self.pairs.show(pair, ledger));
            }
            page.total += 1;
        }
        Ok(page)
    }
}
