//! A model as a file.

use serde::Deserialize;

use super::{FieldModel, Levels, Model, Prevalence, Rates, version_1};
use crate::error::{Context, Error, Result};
use crate::link::MOST_FIELDS;
use crate::link::level::Level;
use crate::state::format::check_format;

const NOT_A_MODEL: &str = "not a matching model";

impl Model {
    /// Keeps four digits of each figure, so that people can read them.
    pub fn round(&mut self) {
        let round = |number: &mut f64| *number = format!("{number:.3e}").parse().unwrap_or(*number);
        [&mut self.match_odds, &mut self.correction.bias, &mut self.correction.caution].into_iter().for_each(round);
        for class in &mut self.look_alikes {
            let (Prevalence::Odds(number) | Prevalence::PerMatch(number)) = &mut class.prevalence;
            round(number);
            class.rates.values_mut().flat_map(|rates| rates.values_mut()).for_each(round);
        }
        for field in &mut self.fields {
            field.correction.levels.values_mut().chain([&mut field.correction.likeness]).for_each(round);
            for Rates { m, u, implied } in field.tables_mut().flat_map(Levels::values_mut) {
                [m, u, implied].into_iter().for_each(round);
            }
        }
    }

    pub fn to_json(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self).context("the model")? + "\n")
    }

    pub fn from_json(json: &[u8]) -> Result<Model> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let Header { version } = serde_json::from_slice(json).context(NOT_A_MODEL)?;
        check_format("the model", version, Model::VERSION)?;
        let model = match version {
            ..=1 => serde_json::from_slice::<version_1::Model>(json).context(NOT_A_MODEL)?.into(),
            _ => serde_json::from_slice::<Model>(json).context(NOT_A_MODEL)?,
        };
        model.check().map(|()| model)
    }

    /// A model may have been edited by hand.
    fn check(&self) -> Result<()> {
        if !(1..=MOST_FIELDS).contains(&self.fields.len()) || self.match_odds <= 0.0 {
            return Err(Error::new(format!("a model needs odds above zero, and from 1 to {MOST_FIELDS} fields")));
        }
        for class in &self.look_alikes {
            let (Prevalence::Odds(number) | Prevalence::PerMatch(number)) = class.prevalence;
            let are_shares =
                class.rates.values().flat_map(|rates| rates.values()).all(|rate| (0.0..=1.0).contains(rate));
            if number < 0.0 || !are_shares || class.rates.keys().any(|label| self.position(label).is_none()) {
                let problem = "need rates from 0 to 1, of fields that the model has";
                return Err(Error::new(format!("the look-alikes `{}` {problem}", class.name)));
            }
        }
        let unsound = self.fields.iter().find_map(|field| Some((&field.field.label, self.problem_of(field)?)));
        unsound.map_or(Ok(()), |(label, problem)| Err(Error::new(format!("the field `{label}` {problem}"))))
    }

    fn problem_of(&self, field: &FieldModel) -> Option<&'static str> {
        let is_sound = |rates: &Rates| {
            [rates.m, rates.u, rates.implied].iter().all(|share| (0.0..=1.0).contains(share))
                && rates.m.min(rates.u) > 0.0
        };
        if field.field.sources().filter(|columns| !columns.is_empty()).count() < 2 {
            Some("needs a column on each side")
        } else if field.spelling.len() < 2 {
            Some("needs a spelling for each side")
        } else if field.dependence.is_some() && self.parent_of(field).is_none() {
            Some("depends on a field that the model lacks")
        } else if !field.tables().all(|table| table.values().all(is_sound)) {
            Some("has a rate that is not above 0 and at most 1")
        } else if ![Level::Equal, Level::Different].iter().all(|level| field.levels.contains_key(level)) {
            Some("lacks the level `equal` or `different`")
        } else {
            None
        }
    }
}
