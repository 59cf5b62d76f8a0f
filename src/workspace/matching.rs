//! Pairing columns, and the saved models.

use serde::Serialize;
use utoipa::ToSchema;

use super::Member;
use super::access::Found;
use super::editing::editor::as_mistake;
use super::paging::rows::RowSource;
use crate::connector::{Catalog, Dataset, Read};
use crate::error::{Error, Result};
use crate::format::Spool;
use crate::journal::Journal;
use crate::link::propose::{Request, propose};
use crate::link::{Field, Inference, Rows};
use crate::run;
use crate::state::accounts::Role;
use crate::step::link::MOST_SOURCES;
use crate::step::link::inspect::{ExplainRequest, Explanation};
use crate::step::link::models::{self, ModelFile};
use crate::table::Stream;

/// Columns are paired from this many first rows.
const PAIRING_ROWS: usize = 20_000;

#[derive(Serialize, ToSchema)]
pub struct SavedModel {
    pub name: String,
    /// The dataset that it was trained to look in; none for a model made by `dedupe`.
    pub dataset: Option<String>,
    pub fields: Vec<Field>,
}

impl Member {
    pub(super) fn closed(&self, dataset: &Dataset, read: &Read) -> Result<Stream> {
        let rows = dataset.read(read)?;
        Spool::close(
            &self.workspace.home,
            if let Some(most) = read.sample { self.workspace.bounded(rows.limit(most))? } else { rows },
        )
    }

    /// What `link` would compare, or without `right`, what `dedupe` would in `left` and the `others`.
    pub fn infer_pairing(
        &self,
        left: &RowSource,
        right: Option<&RowSource>,
        others: &[RowSource],
    ) -> Result<Inference> {
        if others.len() >= MOST_SOURCES || right.is_some() && !others.is_empty() {
            return Err(Error::new(format!("send `right`, or else fewer than {MOST_SOURCES} `others`")));
        }
        let first = Read { sample: Some(PAIRING_ROWS), ..Read::default() };
        let rows = |source| Rows::read(self.closed(&self.source(source)?, &first)?);
        let numbered = (1..).zip([left].into_iter().chain(others));
        let mut tables: Vec<_> =
            numbered.map(|(at, source)| Ok((format!("{at}"), rows(source)?))).collect::<Result<_>>()?;
        let left = if others.is_empty() { tables.remove(0).1 } else { Rows::stacked(tables) };
        let mut inference = propose(&left, right.map(rows).transpose()?.as_ref(), &Request::default())?;
        // It is made anew from whichever other fields the caller keeps.
        let is_alone = inference.fields.len() == 1;
        inference.fields.retain(|field| field.role != crate::link::Role::WholeRow || is_alone);
        Ok(inference)
    }

    /// It runs the recipe's matching again, so it is for those who may run the recipe.
    pub fn explain(&self, recipe: &str, request: ExplainRequest, journal: &Journal) -> Result<Explanation> {
        let Found { catalog, name, .. } = self.find("recipe", recipe, Role::Editor)?;
        run::explain(&catalog, &name, request, journal).map_err(as_mistake)
    }

    pub(super) fn model_file(&self, whole: &Catalog, name: &str) -> Result<ModelFile> {
        ModelFile::of(&self.file_in(whole, models::CONNECTOR, &models::file_name(name), Role::Viewer)?)
    }

    /// The matching models that this account may use.
    pub fn models(&self) -> Result<Vec<SavedModel>> {
        let whole = self.workspace.catalog()?;
        let catalog = self.narrow(&whole);
        let folders = catalog.ownership.projects.ids().chain([""]);
        let any = ModelFile::open(&catalog.within(crate::config::SHARED_PROJECT), "any")?;
        let mut names: Vec<String> = folders.flat_map(|folder| any.others(folder).unwrap_or_default()).collect();
        names.sort();
        // The folder also holds other kinds of model.
        let saved = |name: String| {
            self.owner_of_file(&catalog, models::CONNECTOR, &models::file_name(&name), Role::Viewer).ok()?;
            let model = self.model_file(&whole, &name).and_then(|file| file.load()).ok()?;
            let dataset = model.dataset.as_ref().map(|key| super::access::address_of_key(&catalog, key));
            Some(SavedModel { name, fields: model.plain_fields(), dataset })
        };
        Ok(names.into_iter().filter_map(saved).collect())
    }
}
