//! Models as files of the `models` connector.

use std::io::{Read, Write};
use std::sync::Arc;

use crate::config::Spanned;
use crate::connector::files::Store;
use crate::connector::{Catalog, Dataset, Staged};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::link::Model;
use crate::step::{Planning, StepContext};

pub const CONNECTOR: &str = "models";

#[derive(Clone)]
pub struct ModelFile {
    store: Arc<dyn Store>,
    name: String,
}

pub fn file_name(model: &str) -> String {
    format!("{}.json", model.trim_end_matches(".json"))
}

impl ModelFile {
    pub fn of(dataset: &Dataset) -> Result<ModelFile> {
        let (store, name) = dataset.place().ok_or_else(|| Error::new("the `models` connector must hold files"))?;
        Ok(ModelFile { store, name })
    }

    pub fn open(catalog: &Catalog, model: &str) -> Result<ModelFile> {
        ModelFile::of(&catalog.file(CONNECTOR, &file_name(model))?)
    }

    pub(super) fn plan(model: &Spanned<String>, planning: &mut Planning, written: bool) -> Result<ModelFile> {
        let open = if written { Catalog::file } else { Catalog::file_to_read };
        let dataset = model.check(|model| open(planning.catalog, CONNECTOR, &file_name(model)))?;
        let file = ModelFile::of(&dataset);
        if written { &mut planning.writes } else { &mut planning.reads }.push(dataset);
        file
    }

    /// The models in a folder of the same connector, by name.
    pub fn others(&self, folder: &str) -> Result<Vec<String>> {
        let files = self.store.list(folder)?;
        Ok(files.iter().filter_map(|name| Some(name.strip_suffix(".json")?.to_owned())).collect())
    }

    /// Changes with the file.
    pub fn version(&self) -> Result<String> {
        let missing = || {
            let error =
                Error::of(ErrorKind::NotFound, format!("there is no model {}", self.store.location(&self.name)));
            error.hint("a `link` or `dedupe` step makes one with `save_model`")
        };
        Ok(self.store.stat(&self.name)?.ok_or_else(missing)?.version)
    }

    pub fn load(&self) -> Result<Model> {
        let (location, mut json) = (self.store.location(&self.name), Vec::new());
        self.version()?;
        self.store.open(&self.name)?.read_to_end(&mut json).context(&location)?;
        Model::from_json(&json).context(location)
    }

    /// At once.
    pub fn replace(&self, model: &Model) -> Result<()> {
        self.staged(model)?.commit()
    }

    fn staged(&self, model: &Model) -> Result<Box<dyn Staged>> {
        let mut file = self.store.create(&self.name)?;
        file.write_all(model.to_json()?.as_bytes()).context(self.store.location(&self.name))?;
        file.finish()
    }

    /// The file appears with the run's output.
    pub(super) fn save(&self, model: &Model, context: &StepContext) -> Result<()> {
        if !context.is_test() {
            context.on_commit(self.staged(model)?);
        }
        Ok(())
    }
}
