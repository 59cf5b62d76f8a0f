//! Standardising a column from the workbench: the proposed values, and the recipe that applies those that are chosen.

use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::Member;
use super::editing::yaml_text::{document, escaped};
use super::matches::{Created, result_file};
use super::paging::rows::{RowSource, TextRows};
use crate::config::Node;
use crate::connector::{Dataset, Read, Write};
use crate::error::{Error, ErrorKind, Result};
use crate::journal::Journal;
use crate::link::Rows;
use crate::state::accounts::Role;
use crate::step::link::propose_spellings;
use crate::table::{Batch, Schema, Stream, Value};

const COMMENT: &str =
    "Written by the workbench. Edit a value in the table of spellings, and every later run applies it.";
/// More cannot be looked through on a screen.
const MOST_SPELLINGS: usize = 50_000;

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SpellingsRequest {
    pub source: RowSource,
    pub column: String,
    /// A dataset of spellings whose values are kept.
    pub table: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Standardisation {
    pub project: String,
    /// The recipe's. If an earlier request made it, only its values change.
    pub name: String,
    /// An upload.
    pub source: RowSource,
    pub column: String,
    /// Each spelling, and its value.
    pub values: Vec<[String; 2]>,
}

fn write_values(table: &Dataset, values: &[[String; 2]]) -> Result<()> {
    let rows: Vec<Vec<Value>> =
        values.iter().map(|both| both.iter().map(|text| text.as_str().into()).collect()).collect();
    let rows = Stream::from_table(Batch::from_rows(&Schema::new(["spelling", "value"]), &rows));
    table.write(rows, &Write::default())?.commit()
}

impl Member {
    /// Each spelling of a column, with its `count`, its `value` and a `status`.
    pub fn spellings(&self, request: &SpellingsRequest, journal: &Journal) -> Result<TextRows> {
        let rows = self.closed(&self.source(&request.source)?, &Read::default())?;
        let column = rows.schema().resolve(&request.column)?;
        let rows = Rows::read(rows.select(Schema::new([column.clone()])))?;
        let distinct: foldhash::HashSet<_> = rows.cells(&column).collect();
        if distinct.len() > MOST_SPELLINGS {
            let message = format!("`{column}` has more than {MOST_SPELLINGS} spellings, which are too many to show");
            return Err(Error::of(ErrorKind::TooLarge, message).hint("use the step `standardise` in a recipe"));
        }
        let table = request.table.as_ref().map(|name| self.dataset(name, Role::Viewer)).transpose()?;
        Ok((&propose_spellings(&rows, &column, table.as_ref(), journal)?).into())
    }

    pub fn standardise(
        &self,
        Standardisation { project, name, source, column, values }: &Standardisation,
    ) -> Result<Created> {
        let [input, table, output] = ["input", "spellings", "result"].map(|part| format!("{name}_{part}"));
        let recipe = format!("{project}/{name}");
        let step = json!({"standardise": {"column": column, "table": table}});
        if self.definition("recipe", &recipe).is_ok_and(|known| known["steps"] == json!([step])) {
            write_values(&self.dataset(&format!("{project}/{table}"), Role::Editor)?, values)?;
            return Ok(Created { run: Some(self.start_run(&recipe, None)?), recipe });
        }
        let (catalog, path) = self.new_file(project, name)?;
        self.source(source)?;
        let spellings = result_file(&catalog, &format!("{table}.csv"));
        let declared = json!({
            "datasets": {
                &input: escaped(source.declaration()),
                &table: spellings,
                &output: result_file(&catalog, &format!("{name}.parquet")),
            },
            "recipes": {name: {"input": input, "output": output, "steps": [step]}},
        });
        let yaml = document(COMMENT, &declared);
        self.draft(&path, &yaml)?;
        write_values(&catalog.open(&table, &Node::from(&spellings))?, values)?;
        self.save_and_start(&path, &yaml, "", name)
    }
}
