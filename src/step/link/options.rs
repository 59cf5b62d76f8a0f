//! The options that `link` and `dedupe` share, and their checking.

use super::columns::{Columns, Keys, keys};
use super::conditions::Conditions;
use super::models::ModelFile;
use crate::config::Spanned;
use crate::connector::Dataset;
use crate::error::{Error, Result};
use crate::link::Subject;
use crate::link::model::SavedRules;
use crate::link::propose::{IdColumns, Request};
use crate::link::resolve::{Matches, Settings};
use crate::link::rules::ColumnPairs;
use crate::state::decisions::HIT;
use crate::step::Planning;
use crate::table::{Name, Schema};

/// Declares a step's options, followed by the shared ones. A flattened struct would lose their places in the file.
macro_rules! matching_step {
    ($(#[$meta:meta])* pub struct $name:ident { $($own:tt)* }) => {
        $(#[$meta])*
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($own)*
            /// The column that names the rows, or `{left, right}`. It is never evidence.
            id: Option<$crate::step::link::columns::Columns>,
            /// The fields to compare: column names, or `{left, right, role, compare, any, label}`. By default, all that
            /// can serve.
            #[serde(default)]
            on: $crate::config::OneOrMany<$crate::step::link::columns::Columns>,
            /// What kind of thing a row is; by default it is inferred. With `on`, it makes those the only fields.
            subject: Option<$crate::link::Subject>,
            /// Lists of columns. Rows that agree on all those of one list match, whatever the rest says.
            #[serde(default)]
            exact: $crate::step::link::columns::Keys,
            /// Lists of columns. Rows that agree on all those of one list are compared, besides the usual candidates.
            #[serde(default)]
            block: $crate::step::link::columns::Keys,
            /// Conditions that rule a pair out. The other row's columns start with `hit_`.
            #[serde(default)]
            veto: $crate::config::OneOrMany<$crate::config::Spanned<String>>,
            /// Conditions of which one must hold for a match to be sure.
            #[serde(default)]
            sure_if: $crate::config::OneOrMany<$crate::config::Spanned<String>>,
            /// The probability from which a match is accepted: 0.5 by default.
            threshold: Option<$crate::config::Spanned<f64>>,
            /// The probability from which a match is sure: 0.99 by default.
            sure: Option<$crate::config::Spanned<f64>>,
            /// The probability from which a rejected candidate leaves a doubt: 0.05 by default.
            doubtful: Option<$crate::config::Spanned<f64>>,
            /// A dataset that gets the doubtful pairs, with their evidence. Its decisions bind every later run.
            review: Option<$crate::config::Spanned<String>>,
            /// How many sure pairs join the doubtful ones, to measure errors: 100 by default.
            review_sample: Option<usize>,
            /// A dataset that gets the pairs whose answers would teach most. The answers that it holds are kept, and
            /// used.
            questions: Option<$crate::config::Spanned<String>>,
            /// A dataset of answers, with the columns `id`, `hit_id` and `review_verdict`.
            labels: Option<$crate::config::Spanned<String>>,
            /// A dataset that gets a random sample of pairs. Once it holds answers, they measure the result.
            audit: Option<$crate::config::Spanned<String>>,
            /// How many pairs an audit draws: 300 by default.
            audit_size: Option<usize>,
            /// Another number draws another sample: 0 by default.
            audit_seed: Option<u64>,
            /// A dataset that gets the matches that are new, changed or gone since the last run, with the reason.
            what_changed: Option<$crate::config::Spanned<String>>,
            /// Uses `models/NAME.json` instead of training.
            model: Option<$crate::config::Spanned<String>>,
            /// Saves what was learned as `models/NAME.json`.
            save_model: Option<$crate::config::Spanned<String>>,
            /// Goes before the name of each column that the step adds.
            #[serde(default)]
            prefix: String,
        }

        impl $name {
            fn shared(&self) -> $crate::step::link::options::Shared<'_> {
                $crate::step::link::options::Shared {
                    id: self.id.as_ref(),
                    on: &self.on.0,
                    subject: self.subject,
                    exact: &self.exact,
                    block: &self.block,
                    veto: &self.veto.0,
                    sure_if: &self.sure_if.0,
                    thresholds: [&self.threshold, &self.sure, &self.doubtful],
                    review: self.review.as_ref(),
                    review_sample: self.review_sample,
                    questions: self.questions.as_ref(),
                    labels: self.labels.as_ref(),
                    audit: self.audit.as_ref(),
                    audit_size: self.audit_size,
                    audit_seed: self.audit_seed,
                    what_changed: self.what_changed.as_ref(),
                    model: self.model.as_ref(),
                    save_model: self.save_model.as_ref(),
                    prefix: &self.prefix,
                }
            }
        }
    };
}

pub(super) use matching_step;

const REVIEW_SAMPLE: usize = 100;
pub const AUDIT_SIZE: usize = 300;

pub struct Shared<'a> {
    pub id: Option<&'a Columns>,
    pub on: &'a [Columns],
    pub subject: Option<Subject>,
    pub exact: &'a Keys,
    pub block: &'a Keys,
    pub veto: &'a [Spanned<String>],
    pub sure_if: &'a [Spanned<String>],
    pub thresholds: [&'a Option<Spanned<f64>>; 3],
    pub review: Option<&'a Spanned<String>>,
    pub review_sample: Option<usize>,
    pub questions: Option<&'a Spanned<String>>,
    pub labels: Option<&'a Spanned<String>>,
    pub audit: Option<&'a Spanned<String>>,
    pub audit_size: Option<usize>,
    pub audit_seed: Option<u64>,
    pub what_changed: Option<&'a Spanned<String>>,
    pub model: Option<&'a Spanned<String>>,
    pub save_model: Option<&'a Spanned<String>>,
    pub prefix: &'a str,
}

/// The shared options, resolved against the tables.
#[derive(Default)]
pub struct Options {
    pub request: Request,
    pub rules: UserRules,
    pub review: Option<Dataset>,
    pub review_sample: usize,
    pub questions: Option<Dataset>,
    pub labels: Option<Dataset>,
    pub audit: Option<Dataset>,
    pub audit_size: usize,
    pub audit_seed: u64,
    pub what_changed: Option<Dataset>,
    pub model: Option<ModelFile>,
    pub save_model: Option<ModelFile>,
    pub prefix: String,
}

/// What the user says of matching, wherever the candidates come from.
#[derive(Default)]
pub struct UserRules {
    pub exact: Vec<ColumnPairs>,
    pub block: Vec<ColumnPairs>,
    pub veto: Conditions,
    pub sure_if: Conditions,
    pub distinct_sources: Vec<usize>,
    pub settings: Settings,
}

/// The columns of a pair: the left row's, then the other's.
pub fn pair_schema(left: &Schema, right: &Schema) -> Schema {
    left.with(right.names().map(|name| format!("{HIT}{name}"))).with_open(left.is_open() || right.is_open())
}

impl Options {
    pub fn prefixed(&self, name: &str) -> Name {
        format!("{}{name}", self.prefix).into()
    }
}

impl UserRules {
    pub fn saved(&self) -> SavedRules {
        let Settings { threshold, sure, doubtful, .. } = self.settings;
        let usual = Settings::default();
        SavedRules {
            exact: self.exact.clone(),
            veto: self.veto.sources.clone(),
            sure_if: self.sure_if.sources.clone(),
            thresholds: Some([threshold, sure, doubtful])
                .filter(|own| *own != [usual.threshold, usual.sure, usual.doubtful]),
        }
    }

    /// For pairs with these columns.
    pub fn of_saved(saved: &SavedRules, pair: &Schema) -> Result<UserRules> {
        let conditions = |sources: &[String]| {
            Conditions::new(&sources.iter().map(|it| it.as_str().into()).collect::<Vec<_>>(), pair)
        };
        let mut settings = Settings::default();
        if let Some([threshold, sure, doubtful]) = saved.thresholds {
            settings = Settings { threshold, sure, doubtful, ..settings };
        }
        let veto = conditions(&saved.veto)?;
        Ok(UserRules {
            exact: saved.exact.clone(),
            veto,
            sure_if: conditions(&saved.sure_if)?,
            settings,
            ..UserRules::default()
        })
    }
}

impl Shared<'_> {
    /// `schemas` are those of a pair's two rows, and `sources` those of each table that the fields are read from.
    pub fn resolve(
        &self,
        planning: &mut Planning,
        schemas: [&Schema; 2],
        sources: &[&Schema],
        matches: Matches,
    ) -> Result<Options> {
        let pair = pair_schema(schemas[0], schemas[1]);
        let rules = UserRules {
            exact: keys(self.exact, schemas)?,
            block: keys(self.block, schemas)?,
            veto: Conditions::new(self.veto, &pair)?,
            sure_if: Conditions::new(self.sure_if, &pair)?,
            distinct_sources: Vec::new(),
            settings: self.settings(matches)?,
        };
        planning.warnings.extend(rules.veto.warnings.iter().chain(&rules.sure_if.warnings).cloned());
        if let (Some(model), [_, ..]) = (self.model, self.on) {
            return Err(Error::new("a saved model has its own fields").hint("remove `on` or `model`").at(&model.span));
        }
        let labels =
            self.labels.filter(|labels| self.questions.is_none_or(|questions| questions.value != labels.value));
        Ok(Options {
            request: Request {
                id: self.id.map_or(Ok(IdColumns::default()), |id| id.as_ids(schemas))?,
                hints: Error::all(self.on.iter().map(|columns| columns.hint(sources)))?,
                subject: self.subject,
            },
            rules,
            model: self.model.map(|name| ModelFile::plan(name, planning, false)).transpose()?,
            save_model: self.save_model.map(|name| ModelFile::plan(name, planning, true)).transpose()?,
            review: self.review.map(|name| planning.writes(name)).transpose()?,
            review_sample: self.review_sample.unwrap_or(REVIEW_SAMPLE),
            questions: self.questions.map(|name| planning.writes(name)).transpose()?,
            labels: labels.map(|name| planning.reads(name).map(|(dataset, _)| dataset)).transpose()?,
            audit: self.audit.map(|name| planning.writes(name)).transpose()?,
            audit_size: self.audit_size.unwrap_or(AUDIT_SIZE),
            audit_seed: self.audit_seed.unwrap_or(0),
            what_changed: self.what_changed.map(|name| planning.writes(name)).transpose()?,
            prefix: self.prefix.to_owned(),
        })
    }

    fn settings(&self, matches: Matches) -> Result<Settings> {
        let mut settings = Settings { matches, ..Settings::default() };
        let own = [&mut settings.threshold, &mut settings.sure, &mut settings.doubtful];
        for (setting, given) in own.into_iter().zip(self.thresholds) {
            match given {
                Some(given) if given.value > 0.0 && given.value <= 1.0 => *setting = given.value,
                Some(given) => {
                    return Err(Error::new("a probability is above 0 and at most 1, such as 0.9").at(&given.span));
                }
                None => {}
            }
        }
        Ok(settings)
    }
}

/// Refuses to write over a column of the user's.
pub fn refuse_clash(step: &str, schema: &Schema, mut added: impl Iterator<Item = Name>) -> Result<()> {
    added.find(|name| schema.contains(name)).map_or(Ok(()), |name| {
        let error = Error::new(format!("the input already has a column `{name}`, which `{step}` would overwrite"));
        Err(error.hint("rename it, or give the new columns a `prefix` (`--prefix`)"))
    })
}
