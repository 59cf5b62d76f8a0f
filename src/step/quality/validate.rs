use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{document, place_of, report, secrets};
use crate::config::{Node, Spanned};
use crate::error::Result;
use crate::format::Spool;
use crate::journal::lock;
use crate::quality::validation::{CRITICAL, Columns, History, Inference, Typing, Validator, document_schema, render};
use crate::step::{Example, Planned, Planning, Step};
use crate::table::Stream;

/// Tests the rows against a validation document, and passes them on unchanged. A failed critical statement
/// rejects the run. Documents are described in `docs/validate.md`.
#[derive(Deserialize, JsonSchema)]
pub struct Validate {
    /// The document, or the name of a dataset whose file it is.
    #[schemars(schema_with = "document_schema")]
    document: Node,
    /// The columns' types, likewise. Without them, a column is a number if all its values are, and else text.
    #[serde(default)]
    options: Node,
    /// A dataset on a connector of files, whose `table` is the folder that keeps every result.
    save_to: Option<Spanned<String>>,
    /// The lowest severity at which a failed statement rejects the run; 5 by default.
    exception_level: Option<i64>,
    /// Values for the document's templates.
    #[serde(default)]
    variables: serde_json::Map<String, serde_json::Value>,
}

impl Step for Validate {
    const NAME: &'static str = "validate";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "id,age\n1,41\n2,7\n",
        steps: "\
- validate:
    document:
      name: people
      items:
        - {scope: id, statements: [{type: unique}, {type: not_null}]}
        - {scope: age, statements: [{type: statistic_in_interval, statistic: max, '<=': 120}]}
",
        output: "id,age\n1,41\n2,7\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let place = self.save_to.map(|name| place_of(&planning.writes(&name)?, &name)).transpose()?;
        let history = place.map(|(store, folder)| History { store, folder });
        let statements = render(&document(&self.document, planning)?, history.clone(), &self.variables.into())?;
        let columns = Columns::read(&document(&self.options, planning)?, planning.schema)?;
        let (mut validator, mut measures) = Validator::plan(&statements, columns)?;
        history.iter().try_for_each(|history| validator.name.check(|name| history.folder_of(name).map(drop)))?;

        let planned = Planned::new(planning.schema.clone(), move |mut rows, context| {
            let (schema, home) = (rows.schema().clone(), &context.catalog().home);
            if measures.columns.typing == Typing::Pending {
                let (mut inference, mut spool) = (Inference::new(&measures.columns)?, Spool::new(home, &schema));
                spool.fill(rows, |batch| inference.observe(batch))?;
                (validator, measures) = Validator::plan(&statements, inference.finish())?;
                rows = spool.into_stream()?;
            }
            let readings = Arc::new(Mutex::new(measures.readings(home)));
            let (step, totals, secrets) = (context.clone(), readings.clone(), secrets(&context, &schema));
            context.on_finish(move || {
                let name = validator.name.clone();
                let conclusion =
                    validator.conclude(lock(&totals).finish()?, self.exception_level.unwrap_or(CRITICAL), &secrets);
                // A failed validation is part of the history too.
                history
                    .filter(|_| !step.is_test())
                    .map_or(Ok(()), |history| history.save(&name, &conclusion.details))?;
                report(&step, conclusion)
            });
            let measured = rows.ordered(move |batch| Ok((measures.take(&batch)?, batch)));
            let batches = measured.map(move |measured| {
                measured.and_then(|(partial, batch)| lock(&readings).add(partial).map(|()| batch))
            });
            Ok(Stream::from_batches(schema, batches))
        });
        Ok(planned.needs_all_rows())
    }
}
