//! Who may do what in the review of a dataset.

use super::access::{Found, named};
use super::{Member, Workspace};
use crate::connector::{Catalog, Dataset};
use crate::error::Result;
use crate::review::{Decision, Opening, Recorded, Removal, Review, search_documents};
use crate::run;
use crate::state::accounts::Role;

impl Workspace {
    /// The review of a dataset that has `validation`, for a caller who answers to nobody.
    pub fn review(&self, dataset: &str) -> Result<Review> {
        let catalog = self.catalog()?;
        let owner = catalog.around(named(&catalog, "dataset", dataset)?);
        self.review_of(&owner, owner.dataset(&dataset.into())?, Opening::Screen)
    }

    fn review_of(&self, catalog: &Catalog, dataset: Dataset, why: Opening) -> Result<Review> {
        let state = self.state()?;
        let open = || {
            let matched = self.match_reviewed_in(catalog, &dataset, why)?;
            self.reviews.open(catalog, state, &self.memory, dataset.clone(), matched, why)
        };
        if why == Opening::Ahead { open() } else { self.making_room(open) }
    }

    /// Reads the reviewed datasets that a recipe has just written. Any failure shows when their screen opens.
    pub fn prepare_reviews(&self, recipe: &str) {
        let Ok(catalog) = self.catalog() else { return };
        let Ok(recipe) = named(&catalog, "recipe", recipe) else { return };
        for dataset in run::uses(&catalog, recipe).writes.into_iter().filter(|dataset| dataset.validation.is_some()) {
            self.review_of(&catalog.within(&dataset.project), dataset, Opening::Ahead).ok();
        }
    }
}

impl Member {
    /// The review of a dataset, if the account has at least `role` in its project.
    pub fn review(&self, dataset: &str, role: Role) -> Result<Review> {
        self.review_of(self.find("dataset", dataset, role)?, Opening::Request)
    }

    /// For a screen that opens: it also rereads a source that cannot tell whether it has changed.
    pub fn open_review(&self, dataset: &str) -> Result<Review> {
        self.review_of(self.find("dataset", dataset, Role::Viewer)?, Opening::Screen)
    }

    fn review_of(&self, found: Found, why: Opening) -> Result<Review> {
        self.workspace.review_of(&found.catalog, found.dataset()?, why)
    }

    /// Any indexed dataset can be searched, reviewed or not.
    pub fn search_documents(&self, dataset: &str, body: &serde_json::Value) -> Result<serde_json::Value> {
        search_documents(&self.dataset(dataset, Role::Viewer)?, self.workspace.home(), body)
    }

    /// Whatever records decisions goes through here.
    pub fn deciding<T>(&self, dataset: &str, role: Role, work: impl FnOnce(&Review, &str) -> Result<T>) -> Result<T> {
        let _nobody_renames = self.workspace.renaming.read();
        work(&self.review_of(self.find("dataset", dataset, role)?, Opening::Decision)?, &self.account.name)
    }

    pub fn remove_member(&self, dataset: &str, removal: &Removal) -> Result<Recorded> {
        let may_overrule = self.find("dataset", dataset, Role::Editor).is_ok();
        self.deciding(dataset, Role::Reviewer, |review, name| review.remove_member(name, may_overrule, removal))
    }

    /// A reviewer votes; only an editor overrules the votes of others.
    pub fn decide(&self, dataset: &str, decisions: Vec<Decision>) -> Result<Recorded> {
        let role = if decisions.iter().any(|decision| decision.settles) { Role::Editor } else { Role::Reviewer };
        self.deciding(dataset, role, |review, reviewer| review.decide(reviewer, decisions))
    }
}
