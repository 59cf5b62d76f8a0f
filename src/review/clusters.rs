//! Pairs seen as groups of records, from which a member can be removed.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::desk::Recorded;
use super::matched::{Clusters, Voter};
use super::pairs::Fields;
use super::selection::Selection;
use super::{Review, columns::ReviewColumn};
use crate::error::{Error, ErrorKind, Result};
use crate::state::decisions::{Ballot, HIT, Key, Outcome, PairHasher, Verdict, Via, Vote};

pub(super) const CLUSTERS_ON_A_PAGE: usize = 20;
pub(super) const MOST_MEMBERS_SHOWN: usize = 200;

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClusterQuery {
    /// Clusters come in the order of their first selected pair.
    pub selection: Selection,
    pub offset: usize,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ClusterPage {
    /// The heading of each of a member's values.
    pub fields: Vec<String>,
    pub clusters: Vec<Cluster>,
    pub total: usize,
    pub page_size: usize,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = ReviewCluster)]
pub struct Cluster {
    pub id: String,
    /// In a match, its rows without those removed. Otherwise its distinct members. 200 at most are listed.
    pub size: usize,
    pub members: Vec<ClusterMember>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ClusterMember {
    pub values: Vec<String>,
    /// It has been decided to differ from every other member.
    pub removed: bool,
    /// How many rows have these very values, and so cannot be told apart.
    pub rows: usize,
}

/// Says that a member differs from each other member of its cluster, or takes that back.
#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ClusterRemoval)]
pub struct Removal {
    pub cluster: String,
    /// The member's `values`.
    pub member: Vec<String>,
    #[serde(default)]
    pub undo: bool,
    /// Any unique text. Sending the removal again with the same one records nothing more.
    pub request: Option<String>,
}

/// The key of a dataset that pairs rows of one table: each column has its twin on the other side.
struct Twins<'a> {
    cluster: &'a String,
    left: Vec<&'a String>,
    right: Vec<&'a String>,
    key: &'a Key,
}

impl Twins<'_> {
    fn key_values(&self, left: &[String], right: &[String]) -> Vec<String> {
        let value = |column: &String| {
            let named = self.left.iter().zip(left).chain(self.right.iter().zip(right));
            named.into_iter().find(|(name, _)| **name == column).map(|(_, value)| value.clone()).unwrap_or_default()
        };
        self.key.columns.iter().map(value).collect()
    }
}

impl Review {
    pub fn has_clusters(&self) -> bool {
        self.matched.as_ref().map_or_else(|| self.twins().is_ok(), |current| current.resolution.groups.is_some())
    }

    pub fn clusters(&self, query: &ClusterQuery) -> Result<ClusterPage> {
        if let Some(clusters) = self.matched.as_deref().and_then(Clusters::of) {
            return Ok(clusters.page(query));
        }
        let twins = self.twins()?;
        let ids = self.pairs.select(&query.selection)?.map(|pair| self.pairs.text(pair, twins.cluster));
        let ids: indexmap::IndexSet<Cow<str>, foldhash::fast::RandomState> = ids.filter(|id| !id.is_empty()).collect();
        let shown: Vec<&str> = ids.iter().skip(query.offset).take(CLUSTERS_ON_A_PAGE).map(AsRef::as_ref).collect();
        let members = self.members(&twins, &shown);

        let (ledger, mut hasher) = (&self.board()?.ledger, PairHasher::new(twins.key));
        let mut differ =
            |a: &[String], b: &[String]| ledger.outcome(hasher.of(twins.key_values(a, b))) == Some(Outcome::Different);
        let cluster = |(id, members): (&str, Vec<Vec<String>>)| {
            let member = |values: &Vec<String>| {
                let removed = members.len() > 1 && members.iter().all(|other| other == values || differ(values, other));
                ClusterMember { values: values.clone(), removed, rows: 1 }
            };
            let listed = members.iter().take(MOST_MEMBERS_SHOWN).map(member).collect();
            Cluster { id: id.to_owned(), size: members.len(), members: listed }
        };
        let heading = |name: &&String| {
            let alone = |column: &&ReviewColumn| column.left == std::slice::from_ref(*name);
            self.settings().columns.iter().find(alone).map_or(*name, |column| &column.label).clone()
        };
        Ok(ClusterPage {
            fields: twins.left.iter().map(heading).collect(),
            clusters: members.into_iter().map(cluster).collect(),
            total: ids.len(),
            page_size: CLUSTERS_ON_A_PAGE,
        })
    }

    /// In a match, only one who `may_overrule` can go against the votes of others.
    pub fn remove_member(&self, reviewer: &str, may_overrule: bool, removal: &Removal) -> Result<Recorded> {
        if let Some(clusters) = self.matched.as_deref().and_then(Clusters::of) {
            let ballots = clusters.ballots(removal, Voter { name: reviewer, may_overrule }, &self.board()?.ledger)?;
            return self.record(&ballots);
        }
        let twins = self.twins()?;
        let members = self.members(&twins, &[&removal.cluster]).pop().unwrap_or_default().1;
        if !members.contains(&removal.member) {
            return Err(Error::of(ErrorKind::Conflict, "this record is no longer in that cluster"));
        }
        let verdict = if removal.undo { Verdict::Undone } else { Verdict::Different };
        let ballot = |other: &Vec<String>| {
            let values = twins.key_values(&removal.member, other);
            let vote = Vote::now(verdict, reviewer, Via::Cluster);
            (twins.key.clone(), Ballot { values, vote, request: removal.request.clone() })
        };
        self.record(&members.iter().filter(|other| **other != removal.member).map(ballot).collect::<Vec<_>>())
    }

    fn twins(&self) -> Result<Twins<'_>> {
        let key = &self.settings().key;
        let twin = |left: &String| key.columns.iter().find(|right| right.strip_prefix(HIT) == Some(left));
        let (left, right): (Vec<_>, Vec<_>) = key.columns.iter().filter_map(|left| Some((left, twin(left)?))).unzip();
        match &self.settings().cluster {
            Some(cluster) if key.symmetric && !left.is_empty() => Ok(Twins { cluster, left, right, key }),
            _ => Err(Error::new(format!("`{}` has no clusters", self.dataset.name))),
        }
    }

    /// The distinct records on either side of the pairs of each of these clusters.
    fn members<'a>(&self, twins: &Twins, clusters: &[&'a str]) -> IndexMap<&'a str, Vec<Vec<String>>> {
        let mut members: IndexMap<&str, indexmap::IndexSet<Vec<String>>, foldhash::fast::RandomState> =
            clusters.iter().map(|id| (*id, Default::default())).collect();
        for batch in &self.pairs.batches {
            let sides = [&twins.right, &twins.left].map(|names| Fields::of(batch, names.iter().copied()));
            for (row, id) in batch.get(twins.cluster).into_iter().flat_map(|ids| ids.cells()).enumerate() {
                if let Some(members) = members.get_mut(&*id.to_text()) {
                    let filled = sides.iter().filter(|side| !side.are_blank(row));
                    members.extend(filled.map(|side| side.texts(row).map(Cow::into_owned).collect()));
                }
            }
        }
        members.into_iter().map(|(id, members)| (id, members.into_iter().collect())).collect()
    }
}
