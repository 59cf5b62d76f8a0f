//! From a dataset's name to its [`Table`].

use std::cell::RefCell;
use std::sync::Arc;

use super::reach::borrows_from_conf;
use super::selection::Selection;
use super::{Access, Catalog, Dataset, Declared, Table, builtin, cluster, decided, embedded, folder, pipe, s3, sql};
use crate::config::{Definition, Node, SHARED_PROJECT, Spanned};
use crate::error::{Error, Result};

type Open = fn(&Declared) -> Result<Arc<dyn Table>>;

const TYPES: &[(&str, Open)] = &[
    ("filesystem", folder::open),
    ("tantivy", embedded::open),
    ("elasticsearch", cluster::open),
    ("sql", sql::open),
    ("s3", s3::open),
    ("pipe", pipe::open),
    ("builtin", builtin::open),
    ("redisearch", refuse_redisearch),
];

impl Catalog {
    pub fn dataset(&self, name: &Spanned<String>) -> Result<Dataset> {
        if let Some(dataset) = self.held.get(name.as_str()) {
            return Ok(dataset.clone());
        }
        let found = self.find("dataset", name, Access::Read)?;
        let dataset = self.around(found).open(found.name, &found.entry.value);
        let mut dataset = dataset.map_err(|error| error.at(&found.entry.key_span))?;
        dataset.name.clone_from(name);
        if borrows_from_conf("datasets", found) {
            SHARED_PROJECT.clone_into(&mut dataset.project);
        }
        if found.entry.value.get("select").is_some() && !self.nobody_gains(&dataset.project, Access::Read)? {
            dataset.table = Arc::new(Selection(dataset.table));
        }
        Ok(dataset)
    }

    /// A dataset of this project from its declaration, which need not be in the configuration.
    pub fn open(&self, name: &str, dataset: &Node) -> Result<Dataset> {
        let missing = |key| Error::new(format!("`{key}` is missing")).hint(format!("add `{key}:` here"));
        let connector_name: Spanned<String> = dataset.read_key("connector")?.ok_or_else(|| missing("connector"))?;
        let Definition { name: connector_name, entry: connector, .. } =
            self.config.find("connector", &connector_name)?;
        let kind: Spanned<String> =
            connector.value.read_key("type")?.ok_or_else(|| missing("type").at(&connector.key_span))?;
        let known = TYPES.iter().find(|(known, _)| *known == kind.as_str());
        let (_, open) = known.ok_or_else(|| {
            Error::unknown("connector type", &kind, TYPES.iter().map(|(name, _)| name)).at(&kind.span)
        })?;
        let warnings = RefCell::default();
        let declared = Declared {
            root: &self.root,
            home: &self.home,
            connector_name,
            connector: &connector.value,
            dataset,
            warnings: &warnings,
        };
        declared.warn_unused(&["sample"], "a preview asks for the number of rows that it shows");
        if kind.as_str() != "elasticsearch" {
            declared.warn_unused(&["chunk", "thread_count"], "matchbook sizes its own batches and uses every core");
        }
        if ["filesystem", "tantivy"].contains(&kind.as_str()) {
            declared.warn_unused(&["timeout"], "the rows are on this machine");
        }
        let table = open(&declared)?;
        let validation = dataset.get("validation").filter(|node| !node.is_null() && node.read() != Ok(false)).cloned();
        let dataset = Dataset {
            name: name.to_owned(),
            project: self.project().to_owned(),
            key: self.key("datasets", name),
            connector: connector_name.to_owned(),
            validation,
            table,
            warnings: warnings.take(),
        };
        self.check_folder(&dataset)?;
        Ok(if dataset.validation.is_some() { decided::wrap(&self.home, dataset) } else { dataset })
    }
}

fn refuse_redisearch(declared: &Declared) -> Result<Arc<dyn Table>> {
    Err(Error::new(format!("connector `{}` is a RediSearch server, which is not supported", declared.connector_name))
        .hint("use the `elasticsearch` connector, which needs no server"))
}
