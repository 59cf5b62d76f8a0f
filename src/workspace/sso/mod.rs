//! Single sign-on: the providers under `global.sso`, and the roles that their groups give.

mod openid;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub use self::openid::Attempt;
use super::Workspace;
use crate::config::{Node, OneOrMany};
use crate::connector::service::wait;
use crate::error::{Error, Result};
use crate::state::accounts::{Account, EVERY_PROJECT, Role};
use crate::state::identities::Identity;

/// The first of these claims that a person has names their account.
const NAME_CLAIMS: [&str; 3] = ["preferred_username", "email", "sub"];

#[derive(Deserialize)]
struct Provider {
    #[expect(dead_code, reason = "the list of providers reads it alone, without the secret")]
    label: Option<String>,
    issuer: String,
    client_id: String,
    client_secret: Option<String>,
    /// By default, the callback route at the address that the browser used.
    redirect_uri: Option<String>,
    /// Asked for beside `openid`, `profile` and `email`.
    #[serde(default)]
    scopes: Vec<String>,
    groups_claim: Option<String>,
    /// By group and by role, the projects. Deleting a project leaves `null` in its place.
    #[serde(default)]
    groups: BTreeMap<String, BTreeMap<Role, OneOrMany<Option<String>>>>,
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct ProviderSummary {
    pub name: String,
    /// What the sign-in page calls it.
    pub label: String,
}

impl Provider {
    fn groups_claim(&self) -> &str {
        self.groups_claim.as_deref().unwrap_or("groups")
    }

    /// The highest role that any of a person's groups gives in each project.
    fn roles(&self, claims: &Json) -> BTreeMap<String, Role> {
        let claim = &claims[self.groups_claim()];
        let groups = claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice);
        let mut roles = BTreeMap::new();
        for (role, projects) in groups.iter().filter_map(|group| self.groups.get(group.as_str()?)).flatten() {
            for project in projects.0.iter().flatten() {
                let held = roles.entry(project.clone()).or_insert(*role);
                *held = (*held).max(*role);
            }
        }
        roles
    }
}

impl Workspace {
    fn declared_providers(&self) -> Result<IndexMap<String, Node>> {
        Ok(self.catalog()?.config.global(&["sso"])?.unwrap_or_default())
    }

    fn provider(&self, name: &str) -> Result<Provider> {
        let providers = self.declared_providers()?;
        providers.get(name).ok_or_else(|| Error::unknown("provider", name, providers.keys()))?.read()
    }

    pub fn providers(&self) -> Result<Vec<ProviderSummary>> {
        let summary = |(name, provider): (String, Node)| ProviderSummary {
            label: provider.read_key("label").ok().flatten().unwrap_or_else(|| name.clone()),
            name,
        };
        Ok(self.declared_providers()?.into_iter().map(summary).collect())
    }

    /// Where the browser goes to sign in.
    pub fn start_sign_on(&self, provider: &str, attempt: &Attempt) -> Result<String> {
        wait(attempt.authorization_url(&self.provider(provider)?))
    }

    /// The account of whoever the browser has come back as.
    pub fn finish_sign_on(&self, provider: &str, attempt: &Attempt, state: &str, code: &str) -> Result<Account> {
        let provider = self.provider(provider)?;
        let claims = wait(attempt.claims(&provider, state, code))?;
        let text = |claim: &str| claims[claim].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let projects = &self.catalog()?.ownership.projects;
        let mut roles = provider.roles(&claims);
        for (project, _) in roles.extract_if(.., |project, _| project != EVERY_PROJECT && !projects.contains(project)) {
            tracing::warn!("a group of single sign-on has a role in `{project}`, which is not a project");
        }
        self.state()?.admit(&Identity {
            subject: text("sub").ok_or_else(|| Error::new("the ID token has no subject"))?,
            name: NAME_CLAIMS.into_iter().find_map(text).unwrap_or_default(),
            issuer: provider.issuer,
            roles,
        })
    }
}
