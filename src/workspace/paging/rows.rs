//! Looking at rows: which table, read how, as pages or as a file.

use std::collections::BTreeMap;
use std::io::{BufWriter, Seek, Write};

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use utoipa::ToSchema;

pub use super::view::RowView;
use crate::config::Node;
use crate::connector::{Dataset, Read};
use crate::error::{Context, Error, Result};
use crate::format::{self, Spool};
use crate::journal::Journal;
use crate::state::accounts::Role;
use crate::table::{Batch, Cell, Stream};
use crate::workspace::matches::ResultSource;
use crate::workspace::uploads::{self, LooseFile};
use crate::workspace::{Member, Workspace};

/// A `dataset`; or an `upload`, with options; or the `attachment` of a `run`; or the `result` of a match.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RowSource {
    pub dataset: Option<String>,
    pub upload: Option<String>,
    pub encoding: Option<String>,
    pub sep: Option<String>,
    pub sheet: Option<String>,
    pub header: Option<HeaderChoice>,
    pub rename_duplicates: Option<bool>,
    /// By the name to read it under, a column of the file.
    pub rename: Option<BTreeMap<String, String>>,
    pub run: Option<String>,
    pub attachment: Option<String>,
    pub result: Option<ResultSource>,
}

/// `false` for a file with no header, or the header's rank among the rows that are not empty, from 0.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum HeaderChoice {
    Present(bool),
    Rank(usize),
}

#[derive(Clone, Copy, Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum DownloadFormat {
    #[default]
    Xlsx,
    Csv,
    Json,
    Parquet,
}

impl RowSource {
    /// For a downloaded file.
    pub fn stem(&self) -> &str {
        let file = self.upload.as_ref().or(self.attachment.as_ref());
        let stem = file.map(|name| name.rsplit_once('.').map_or(name.as_str(), |(stem, _)| stem));
        let recipe = self.result.as_ref().map(|result| result.recipe.as_str());
        self.dataset.as_deref().or(stem).or(recipe).unwrap_or_default()
    }

    /// The entry under `datasets` that reads its upload in the same way.
    pub(crate) fn declaration(&self) -> Json {
        let RowSource { upload, encoding, sep, sheet, header, rename_duplicates, rename, .. } = self;
        let mut declaration = json!({
            "connector": uploads::CONNECTOR, "table": upload, "encoding": encoding, "sep": sep, "sheet": sheet,
            "header": header, "rename_duplicates": rename_duplicates.filter(|renames| *renames),
            "rename": rename.as_ref().filter(|names| !names.is_empty()),
        });
        declaration.as_object_mut().into_iter().for_each(|options| options.retain(|_, value| !value.is_null()));
        declaration
    }

    /// The other way round. None for a dataset that is not one upload.
    pub(crate) fn of_declaration(dataset: &Node) -> Option<RowSource> {
        let text = |keys: &[&str]| keys.iter().find_map(|key| dataset.read_key::<String>(key).ok().flatten());
        let header = dataset.get("header").and_then(|header| {
            header.read().map(HeaderChoice::Present).or_else(|_| header.read().map(HeaderChoice::Rank)).ok()
        });
        Some(RowSource {
            upload: Some(text(&["table"]).filter(|_| text(&["connector"]).as_deref() == Some(uploads::CONNECTOR))?),
            encoding: text(&["encoding"]),
            sep: text(&["sep", "delimiter"]),
            sheet: text(&["sheet", "sheet_name"]),
            header,
            rename_duplicates: dataset.read_key("rename_duplicates").ok().flatten(),
            rename: dataset.read_key("rename").ok().flatten(),
            ..RowSource::default()
        })
    }
}

impl Member {
    /// A dataset, or an upload as the dataset that those options would declare.
    pub fn source(&self, source: &RowSource) -> Result<Dataset> {
        match (&source.dataset, &source.upload) {
            (Some(name), None) => self.dataset(name, Role::Viewer),
            (None, Some(name)) => {
                self.trail.add_subject(name.clone());
                let catalog = self.workspace.catalog()?;
                let project = self.owner_of_file(&catalog, uploads::CONNECTOR, name, Role::Editor)?;
                catalog.within(&project).open(name, &Node::from(&source.declaration()))
            }
            _ => Err(Error::new("name one `dataset` or one `upload`")),
        }
    }

    /// The rows that `view` keeps, in its order. `sample` promises that no more of them will be read.
    pub fn rows(&self, source: &RowSource, view: &RowView, sample: Option<usize>, journal: &Journal) -> Result<Stream> {
        self.trail.set_words(&view.searched());
        let sample = sample.filter(|_| view.is_whole());
        let rows = match (&source.run, &source.attachment, &source.result) {
            (.., Some(result)) => self.result_rows(result, journal)?,
            (Some(run), Some(name), _) => self.attachment(run, name)?.read(&self.workspace, journal)?,
            _ => self.source(source)?.read(&Read { sample, journal: journal.clone(), ..Read::default() })?,
        };
        let rows = if let Some(count) = sample { self.workspace.bounded(rows.limit(count))? } else { rows };
        let (schema, wanted) = (rows.schema().clone(), journal.clone());
        let rows = rows.map(schema, move |batch| wanted.check().map(|()| batch));
        view.apply(Spool::close(&self.workspace.home, rows)?, &self.workspace.home, journal)
    }
}

impl Workspace {
    /// Writes rows as a file in which no cell is a formula.
    pub fn export(&self, rows: Stream, stem: &str, format: DownloadFormat) -> Result<LooseFile> {
        let name = format!("{}.{}", stem.replace('/', "_"), format!("{format:?}").to_lowercase());
        let mut file = self.home.scratch_file()?;
        let mut out = BufWriter::new(&mut file);
        if matches!(format, DownloadFormat::Csv) {
            // Without it, Excel shows `é` as `Ã©`.
            out.write_all("\u{feff}".as_bytes())?;
        }
        format::write(Spool::close(&self.home, rows)?, &mut out, &name, &format::Options::default(), &self.home)?;
        out.flush().context(&name)?;
        drop(out);
        file.rewind()?;
        Ok(LooseFile { name, file })
    }
}

/// Rows as they are shown: each cell as text, or null.
#[derive(Serialize, ToSchema)]
pub struct TextRows {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Option<String>>>,
}

impl From<&Batch> for TextRows {
    fn from(batch: &Batch) -> TextRows {
        let row = |row| batch.columns().map(|(_, cells)| shown(cells.cell(row)).map(Into::into)).collect();
        TextRows {
            columns: batch.names().map(ToString::to_string).collect(),
            rows: (0..batch.len()).map(row).collect(),
        }
    }
}

fn shown(cell: Cell<'_>) -> Option<std::borrow::Cow<'_, str>> {
    (!matches!(cell, Cell::Null)).then(|| cell.to_text())
}
