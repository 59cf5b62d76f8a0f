use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::compression::Compression;
use super::encoding::Encoding;
use crate::config::{Spanned, from_node};
use crate::error::{Error, Result};
use crate::table::{Name, Schema, Stream};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Csv,
    /// Fixed width.
    Fwf,
    /// An array of objects.
    Json,
    /// One object a line.
    Jsonl,
    Msgpack,
    Parquet,
    /// Arrow IPC, also known as Feather.
    #[serde(alias = "feather", alias = "ipc")]
    Arrow,
    #[serde(alias = "excel")]
    Xlsx,
    /// For reading only.
    Xls,
    /// For reading only.
    Ods,
}

/// How to read and write a file.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    /// The format. By default the file's first bytes or its ending decide, and anything unknown is CSV.
    #[serde(rename = "type")]
    pub format: Option<Format>,
    /// The separator; more than one character is a regular expression. Found on reading; `;` on writing.
    #[serde(alias = "delimiter")]
    pub sep: Option<Spanned<String>>,
    /// For reading, such as `latin1`. UTF-8 by default; a byte-order mark overrides it. Files are written in UTF-8.
    pub encoding: Option<Spanned<String>>,
    /// `false`: no header. A number: the header's rank among the rows that are not empty, from 0.
    #[schemars(with = "serde_json::Value")]
    pub header: Header,
    /// Reading: the names of the columns. Writing: which columns, in order.
    pub names: Option<Vec<Spanned<String>>>,
    /// Reading: `{name: column}` reads a column of the file under another name, unless the file has that name too.
    pub rename: indexmap::IndexMap<String, String>,
    /// Reads a second column `name` as `name_2`, and so on. By default a repeated name is an error.
    pub rename_duplicates: bool,
    /// Lines to pass over first.
    pub skiprows: u64,
    /// The widths of a fixed-width file's columns, in characters.
    #[serde(alias = "width")]
    pub widths: Option<Vec<usize>>,
    /// Which cells are written in quotes. `QUOTE_NONE` also reads quotes as ordinary characters.
    pub quoting: Quoting,
    /// The quote, `"` by default.
    pub quotechar: Option<Spanned<char>>,
    /// Passes over the spaces that follow a separator.
    pub skipinitialspace: bool,
    /// A workbook's sheet. By default the first visible one that holds a table.
    #[serde(alias = "sheet_name")]
    pub sheet: Option<String>,
    /// Writes `'` before CSV text that a spreadsheet would run as a formula, and reads it back without. True by default.
    pub escape_formulas: Option<bool>,
    /// For a file whose ending does not tell.
    pub compression: Option<Compression>,
    /// Leaves accents apart from their letters, if they were saved so. By default they are joined on reading.
    pub keep_decomposed: bool,
    /// The only columns that will be used, if that is known. A format that can leave the others unread does.
    #[serde(skip)]
    pub wanted: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Header {
    #[default]
    Infer,
    Absent,
    Row(usize),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum Quoting {
    #[default]
    #[serde(rename = "QUOTE_MINIMAL", alias = "0")]
    Minimal,
    #[serde(rename = "QUOTE_ALL", alias = "1")]
    All,
    #[serde(rename = "QUOTE_NONNUMERIC", alias = "2")]
    NonNumeric,
    #[serde(rename = "QUOTE_NONE", alias = "3")]
    None,
}

impl<'de> Deserialize<'de> for Header {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Header, D::Error> {
        from_node(input, |node| match (node.read::<bool>(), node.read::<usize>(), node.read::<String>().as_deref()) {
            (_, _, Ok("infer")) => Ok(Header::Infer),
            (Ok(true), ..) => Ok(Header::Row(0)),
            (Ok(false), ..) | (_, _, Ok("None" | "null")) => Ok(Header::Absent),
            (_, Ok(row), _) => Ok(Header::Row(row)),
            _ => Err(Error::new("expected `infer`, `true`, `false` or a row number")),
        })
    }
}

impl Options {
    /// Finds the mistakes that need no file.
    pub fn check(&self) -> Result<()> {
        let checks = [self.encoding().map(drop), self.quote().map(drop), self.separator_pattern().map(drop)];
        Error::all(checks).map(drop)
    }

    pub(super) fn encoding(&self) -> Result<Encoding> {
        self.encoding.as_ref().map_or(Ok(Encoding::UTF_8), |label| label.check(|label| Encoding::named(label)))
    }

    pub(super) fn escapes_formulas(&self) -> bool {
        self.escape_formulas != Some(false)
    }

    pub(super) fn quote(&self) -> Result<u8> {
        let ascii = |quote: &char| u8::try_from(*quote).ok().filter(u8::is_ascii_punctuation);
        let declared = |quote: &Spanned<char>| {
            quote.check(|quote| ascii(quote).ok_or_else(|| Error::new("expected a punctuation mark")))
        };
        self.quotechar.as_ref().map_or(Ok(b'"'), declared)
    }

    /// The declared separator, with `\t` and `tab` as people type them.
    pub(super) fn separator(&self) -> Option<&str> {
        self.sep.as_ref().map(|sep| if matches!(sep.as_str(), "\\t" | "tab") { "\t" } else { sep.as_str() })
    }

    /// A separator of more than one byte, as a pattern.
    pub(super) fn separator_pattern(&self) -> Result<Option<regex::Regex>> {
        let (Some(declared), Some(sep)) = (&self.sep, self.separator()) else { return Ok(None) };
        if sep.len() == 1 && !sep.contains(['\n', '\r']) {
            return Ok(None);
        }
        // `||` would match between any two characters, so it can only be meant as text.
        let pattern = regex::Regex::new(sep).ok().filter(|pattern| !pattern.is_match(""));
        match pattern.or_else(|| regex::Regex::new(&regex::escape(sep)).ok()) {
            Some(pattern) if !sep.trim_matches(['\n', '\r']).is_empty() => Ok(Some(pattern)),
            _ => Err(Error::new("a separator cannot be empty or a line end").at(&declared.span)),
        }
    }

    /// Applies `rename`.
    pub(super) fn renamed(&self, rows: Stream) -> Stream {
        if self.rename.is_empty() {
            return rows;
        }
        let own = rows.schema();
        let applies = |(name, _): &(&String, &String)| !own.contains(name);
        let names: HashMap<String, Name> =
            self.rename.iter().filter(applies).map(|(name, column)| (column.clone(), name.as_str().into())).collect();
        let renamed = move |column: &Name| names.get(&**column).unwrap_or(column).clone();
        let schema = Schema::new(own.names().map(&renamed)).with_open(own.is_open());
        rows.map(schema, move |batch| {
            Ok(batch
                .without_columns()
                .with_columns(batch.columns().map(|(name, cells)| (renamed(name), cells.clone()))))
        })
    }

    pub(super) fn output_columns(&self, rows: Stream) -> Result<Stream> {
        let Some(names) = &self.names else { return Ok(rows) };
        let schema = Schema::new(Error::all(names.iter().map(|name| name.check(|name| rows.schema().resolve(name))))?);
        Ok(rows.select(schema))
    }
}
