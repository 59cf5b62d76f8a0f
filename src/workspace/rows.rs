//! Looking at rows: which table, searched and sorted how, as pages or as a file.

use std::collections::BTreeMap;
use std::io::{BufWriter, Seek, Write};

use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::uploads::{self, LooseFile};
use super::{Member, Workspace};
use crate::config::Node;
use crate::connector::{Dataset, Read};
use crate::error::{Context, Error, Result};
use crate::format::sorted::{SortKey, Sorter};
use crate::format::{self, Spool};
use crate::journal::Journal;
use crate::state::accounts::Role;
use crate::table::{Batch, Cell, Column, ColumnBuilder, Name, Stream};
use crate::text::fold::Fold;

const MOST_SEARCH_WORDS: usize = 50;

/// A `dataset`; or an `upload`, with options; or the `attachment` of a `run`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RowSource {
    pub dataset: Option<String>,
    pub upload: Option<String>,
    pub encoding: Option<String>,
    pub sep: Option<String>,
    pub sheet: Option<String>,
    pub run: Option<String>,
    pub attachment: Option<String>,
}

/// Which rows, in what order. Searching ignores case and accents.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RowView {
    /// Words that must all be somewhere in the row.
    pub search: Option<String>,
    /// By column, words that must all be in the cell.
    pub filters: Option<BTreeMap<String, String>>,
    /// A column. Numbers sort by value, before text; blanks come last.
    pub sort: Option<String>,
    pub descending: Option<bool>,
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
        self.dataset.as_deref().or(stem).unwrap_or_default()
    }
}

impl Member {
    /// A dataset, or an upload as the dataset that those options would declare.
    pub fn source(&self, source: &RowSource) -> Result<Dataset> {
        match (&source.dataset, &source.upload) {
            (Some(name), None) => self.dataset(name, Role::Viewer),
            (None, Some(name)) => {
                let catalog = self.workspace.catalog()?;
                let project = self.owner_of_file(&catalog, uploads::CONNECTOR, name, Role::Editor)?;
                let RowSource { encoding, sep, sheet, .. } = source;
                let declaration = json!({
                    "connector": uploads::CONNECTOR, "table": name, "encoding": encoding, "sep": sep, "sheet": sheet,
                });
                catalog.within(&project).open(name, &Node::from(&declaration))
            }
            _ => Err(Error::new("name one `dataset` or one `upload`")),
        }
    }

    /// The rows that `view` keeps, in its order. `sample` promises that no more of them will be read.
    pub fn rows(&self, source: &RowSource, view: &RowView, sample: Option<usize>, journal: &Journal) -> Result<Stream> {
        let sample = sample.filter(|_| view.is_whole());
        let rows = match (&source.run, &source.attachment) {
            (Some(run), Some(name)) => self.attachment(run, name)?.read(&self.workspace, journal)?,
            _ => self.source(source)?.read(&Read { sample, journal: journal.clone(), ..Read::default() })?,
        };
        let rows = if let Some(count) = sample { self.workspace.bounded(rows.limit(count))? } else { rows };
        let (schema, wanted) = (rows.schema().clone(), journal.clone());
        let rows = rows.map(schema, move |batch| wanted.check().map(|()| batch));
        let rows = view.filter(Spool::close(&self.workspace.home, rows)?)?;
        match &view.sort {
            Some(column) => self.workspace.sorted(rows, column, view.descending == Some(true), journal),
            None => Ok(rows),
        }
    }
}

impl RowView {
    /// Whether this is every row, in the stored order.
    pub(super) fn is_whole(&self) -> bool {
        self.sort.is_none() && self.words().next().is_none()
    }

    /// Each word, with its column if it has one.
    fn words(&self) -> impl Iterator<Item = (Option<&String>, &str)> {
        let filters = self.filters.iter().flatten().map(|(column, text)| (Some(column), text));
        let texts = self.search.iter().map(|text| (None, text)).chain(filters);
        texts.flat_map(|(column, text)| text.split_whitespace().map(move |word| (column, word)))
    }

    fn filter(&self, rows: Stream) -> Result<Stream> {
        if self.words().count() > MOST_SEARCH_WORDS {
            return Err(Error::new(format!("a search has at most {MOST_SEARCH_WORDS} words")));
        }
        let condition = |(column, word): (Option<&String>, &str)| {
            let mut folded = String::new();
            Fold::SEARCH.write(word, &mut folded);
            Ok((column.map(|name| rows.schema().resolve(name)).transpose()?, folded))
        };
        let conditions: Vec<(Option<Name>, String)> = Error::all(self.words().map(condition))?;
        if conditions.is_empty() {
            return Ok(rows);
        }
        let schema = rows.schema().clone();
        Ok(rows.map(schema, move |batch| {
            Ok(conditions.iter().fold(batch, |batch, (column, word)| containing(batch, column.as_ref(), word)))
        }))
    }
}

fn containing(batch: Batch, column: Option<&Name>, word: &str) -> Batch {
    let searched = batch.columns().filter(|(name, _)| column.is_none_or(|column| column == *name));
    let (searched, mut text): (Vec<Column>, _) = (searched.map(|(_, cells)| cells.clone()).collect(), String::new());
    let finder = memchr::memmem::Finder::new(word);
    batch.filter(|row| {
        text.clear();
        for cells in &searched {
            Fold::SEARCH.write(&cells.text(row), &mut text);
            text.push('\n');
        }
        finder.find(text.as_bytes()).is_some()
    })
}

impl Workspace {
    /// In a dictionary's order, where `Émile` comes between `ana` and `Luc`.
    fn sorted(&self, rows: Stream, column: &str, descending: bool, journal: &Journal) -> Result<Stream> {
        const KEY: &str = "\0key";
        let (schema, column) = (rows.schema().clone(), rows.schema().resolve(column)?);
        let keyed = rows.map(schema.with([KEY]), move |mut batch| {
            let mut keys = ColumnBuilder::with_capacity(batch.len());
            batch
                .column(&column)?
                .cells()
                .for_each(|cell| keys.push_with(|key| Fold::SEARCH.write(&cell.to_text(), key)));
            batch.set(KEY, keys.finish());
            Ok(batch)
        });
        let sorter = Sorter::new(vec![SortKey { column: KEY.into(), descending, natural: true }]);
        Ok(sorter.sort(keyed, &self.home, journal)?.select(schema))
    }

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

pub(super) fn shown(cell: Cell<'_>) -> Option<std::borrow::Cow<'_, str>> {
    (!matches!(cell, Cell::Null)).then(|| cell.to_text())
}
