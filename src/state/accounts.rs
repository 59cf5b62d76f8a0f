//! Who may sign in, and with which role in each project.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(super) const TABLES: &str = "";

/// Stands for every project, present and future.
pub const EVERY_PROJECT: &str = "*";

/// Each role can do all that the ones before it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Reads and downloads.
    Viewer,
    /// Decides pairs.
    Reviewer,
    /// Uploads, edits and runs.
    Editor,
    /// Manages members.
    Admin,
}

#[derive(Clone, Debug, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Account {
    pub name: String,
    /// By project; `*` stands for all of them.
    pub roles: BTreeMap<String, Role>,
}

impl Account {
    pub fn role(&self, project: &str) -> Option<Role> {
        self.roles.get(project).max(self.roles.get(EVERY_PROJECT)).copied()
    }
}
