//! What can be changed of a match in one click. Each is an edit of its YAML.

use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;

use super::Member;
use crate::config::SHARED_PROJECT;
use crate::error::{Error, ErrorKind, Result};
use crate::run::MatchStep;
use crate::state::accounts::{EVERY_PROJECT, Role};
use crate::workspace::editing::renaming::rename_in;
use crate::workspace::editing::yaml_text::set_option;
use crate::workspace::storage::change::Action;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MatchSettings {
    /// The probability from which a match is accepted. The result follows at once.
    pub threshold: Option<f64>,
    /// Whether each pair goes to two reviewers.
    pub double_review: Option<bool>,
}

impl Member {
    pub fn set_match(&self, recipe: &str, settings: &MatchSettings) -> Result<()> {
        self.match_step(recipe, Role::Editor)?;
        if let Some(threshold) = settings.threshold {
            if threshold <= 0.0 || threshold > 1.0 {
                return Err(Error::new("a probability is above 0 and at most 1, such as 0.9"));
            }
            self.edit(&mut |files| {
                let step = self.match_step(recipe, Role::Editor)?;
                self.editable(files, &step.span().file.name)?;
                set_option(files, step.span(), step.options(), "threshold", &json!(threshold))
            })?;
        }
        let Some(is_double) = settings.double_review else { return Ok(()) };
        self.edit(&mut |files| {
            let MatchStep { catalog, review, .. } = self.match_step(recipe, Role::Editor)?;
            let declared =
                review.and_then(|dataset| catalog.config.find("dataset", &dataset.name.as_str().into()).ok());
            let validation = declared.and_then(|dataset| dataset.entry.value.entry("validation"));
            let validation =
                validation.ok_or_else(|| Error::new("this match has no `review` dataset with `validation`"))?;
            self.editable(files, &validation.key_span.file.name)?;
            set_option(files, &validation.key_span, &validation.value, "double_review", &json!(is_double))
        })
    }

    /// Its versions follow. Its datasets, and so its decisions, stay as they are.
    pub fn rename_match(&self, recipe: &str, to: &str) -> Result<()> {
        let MatchStep { catalog, recipe: name, .. } = self.match_step(recipe, Role::Editor)?;
        let conflict = |message: String| Err(Error::of(ErrorKind::Conflict, message));
        if to.trim().is_empty() || to.contains(char::is_control) || to.contains('/') {
            return Err(Error::new("a match's name is some text on one line, with no `/`"));
        } else if self.latest_run(recipe)?.is_some_and(|run| !run.status.has_ended()) {
            return conflict(format!("`{name}` is running: rename it once it has ended"));
        }
        let moving = Action::MoveMatch { from: catalog.key("recipes", &name), to: catalog.key("recipes", to) };
        self.edit_and(vec![moving], &mut |files| {
            let now = self.workspace.catalog()?.within(catalog.project());
            let is_declared = |project: &&str| now.config.definition("recipes", project, to).is_some();
            if [catalog.project(), SHARED_PROJECT, EVERY_PROJECT].iter().any(is_declared) {
                return conflict(format!("there is already a recipe named `{to}`"));
            }
            rename_in(files, &now, "recipes", &name, to);
            Ok(())
        })
    }
}
