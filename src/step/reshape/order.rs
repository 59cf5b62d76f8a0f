//! Putting rows in order, and cells out of order.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::{OneOrMany, Spanned};
use crate::error::{Error, Result};
use crate::format::sorted::{SortKey, Sorter, check_comma};
use crate::step::{Example, Planned, Planning, Selection, Step, StepContext};
use crate::table::{Name, RowFailure, Stream};

/// Sorts the rows. Numbers come first, by value even when they are text, then other text by code point, and
/// blank cells last. Equal rows keep their order. Rows that do not fit in memory wait on disk.
#[derive(Deserialize, JsonSchema)]
pub struct Sort {
    /// The columns to sort by, the first of which counts most.
    #[serde(default, alias = "by")]
    select: Selection,
    /// Those of them that go from highest to lowest.
    #[serde(default)]
    descending: OneOrMany<Spanned<String>>,
    /// Those of them that hold codes, which go by code point even where they look like numbers.
    #[serde(default)]
    as_text: OneOrMany<Spanned<String>>,
}

impl Step for Sort {
    const NAME: &'static str = "sort";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "town,score\nPau,9\nAlbi,\nPau,10\nAlbi,3\n",
        steps: "- sort: {select: [town, score], descending: score}",
        output: "town,score\nAlbi,3\nAlbi,\nPau,10\nPau,9\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let mut columns = match self.select {
            Selection::All if !self.descending.0.is_empty() => Vec::new(),
            _ => self.select.resolve(planning.schema, &mut planning.warnings)?,
        };
        let descending = Error::all(self.descending.0.iter().map(|name| {
            planning
                .column(name)
                .map_err(|error| error.hint("`descending` names the columns that go from highest to lowest"))
        }))?;
        columns.extend(descending.iter().filter(|name| !columns.contains(name)).cloned().collect::<Vec<_>>());
        let as_text = Error::all(self.as_text.0.iter().map(|name| planning.column(name)))?;
        let key = |column: Name| SortKey {
            descending: descending.contains(&column),
            natural: !as_text.contains(&column),
            column,
        };
        let keys: Vec<SortKey> = columns.into_iter().map(key).collect();
        let sort = move |rows: Stream, context: StepContext| {
            let (schema, sorter, step) = (rows.schema().clone(), Sorter::new(keys.clone()), context.clone());
            let checked = rows.map(schema, move |batch| {
                let mut failures = Vec::new();
                for SortKey { column, .. } in keys.iter().filter(|key| key.natural) {
                    let failure = |(row, cell)| Some(RowFailure { row, error: check_comma(cell, column).err()? });
                    failures.extend(batch.column(column)?.cells().enumerate().filter_map(failure));
                }
                step.settle(batch, failures)
            });
            sorter.sort(checked, &context.catalog().home, context.journal())
        };
        Ok(Planned::new(planning.schema.clone(), sort).needs_all_rows())
    }
}

/// Moves each column's cells to other rows, independently of the other columns. The order is drawn from the
/// column's own content: it is the same on every run, and cannot be undone without the original.
#[derive(Deserialize, JsonSchema)]
pub struct Shuffle {
    /// The columns to shuffle. The others stay in place.
    #[serde(default)]
    select: Selection,
    /// Another number gives another order.
    #[serde(default)]
    seed: u64,
}

impl Step for Shuffle {
    const NAME: &'static str = "shuffle";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "name,town\nAna,Albi\nLuc,Pau\nZoé,Sète\nMax,Lyon\n",
        steps: "- shuffle: {select: town}",
        output: "name,town\nAna,Albi\nLuc,Sète\nZoé,Pau\nMax,Lyon\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let names = self.select.resolve(planning.schema, &mut planning.warnings)?;
        let shuffle = move |rows: Stream, _| {
            let table = rows.collect()?;
            let shuffled = names.par_iter().map(|name| {
                let cells = table.column(name)?;
                let mut content = std::io::BufWriter::new(blake3::Hasher::new());
                let texts =
                    [format!("{}{name}", self.seed).into()].into_iter().chain(cells.cells().map(|cell| cell.to_text()));
                texts
                    .into_iter()
                    .try_for_each(|text| std::io::Write::write_fmt(&mut content, format_args!("{text}\0")))?;
                let seed = content.into_inner().map_err(Error::new)?.finalize();
                let mut order: Vec<u32> = (0..table.len() as u32).collect();
                order.shuffle(&mut ChaCha8Rng::from_seed(seed.into()));
                Ok((name.clone(), cells.take(&order)))
            });
            let shuffled: Vec<_> = shuffled.collect::<Result<_>>()?;
            Ok(Stream::from_table(table.with_columns(shuffled)))
        };
        Ok(Planned::new(planning.schema.clone(), shuffle).needs_all_rows())
    }
}
