use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{conclude, document, secrets};
use crate::config::{Node, Spanned};
use crate::connector::Read;
use crate::error::Result;
use crate::format::Spool;
use crate::journal::Journal;
use crate::quality::flow::Flow;
use crate::quality::inspection::Inspection;
use crate::quality::scrub::{Limits, Reference, Scrubber, rules_schema};
use crate::step::{Example, Planned, Planning, Step};

/// Applies scrub rules in order: checks columns, repairs or replaces bad cells, removes bad or repeated rows,
/// mends sessions, hashes and encrypts. The rules are described in `docs/scrub.md`.
#[derive(Deserialize, JsonSchema)]
pub struct Scrub {
    /// A list of rules, or the name of a dataset whose file is a rules document.
    #[schemars(schema_with = "rules_schema")]
    rules: Node,
    /// A dataset for the removed rows. They are always kept beside the run's report too.
    quarantine: Option<Spanned<String>>,
    /// The dataset of each `original_reference` that is not itself a dataset's name.
    #[serde(default)]
    references: IndexMap<String, Spanned<String>>,
    /// Limits on the work.
    #[serde(default)]
    profile: Limits,
    /// How many of its rows each entry of the report lists; 100 by default.
    report_rows: Option<usize>,
}

impl Step for Scrub {
    const NAME: &'static str = "scrub";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "town,age\nLyon,41.0\nMarseile,7\nLyon,old\n",
        steps: "\
- scrub:
    rules:
      - {rule_type: Number, field: age, params: {maximum_value: 120, decimal_places: 0}}
      - {rule_type: Lookup, field: town, params: {original_reference: towns, attempt_closest_match: true}}
",
        output: "town,age\nLyon,41\nMarseille,7\n",
        datasets: &[("towns", "name\nLyon\nMarseille\n")],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let (rules, input) = (document(&self.rules, planning)?, planning.schema.clone());
        let quarantine = self.quarantine.map(|name| planning.writes(&name)).transpose()?;
        let mut scrubber = Scrubber::plan(&rules, &input, self.profile, &mut |name| {
            let (dataset, schema) = planning.reads(self.references.get(name.as_str()).unwrap_or(name))?;
            let home = planning.catalog.home.clone();
            let read =
                move || Spool::close(&home, dataset.read(&Read { journal: Journal::quiet(), ..Read::default() })?);
            Ok(Reference { schema, read: Box::new(read) })
        })?;
        let (schema, anonymised, needs_all_rows) =
            (scrubber.schema.clone(), scrubber.anonymised.clone(), scrubber.needs_all_rows);
        let planned = Planned::new(schema.clone(), move |rows, context| {
            scrubber.conceal(secrets(&context, &schema));
            let (findings, secrets) = (scrubber.findings.clone(), scrubber.secrets.clone());
            let inspection = Inspection::new(&context.catalog().home, context.journal(), &input, findings, secrets);
            let inspection = Arc::new(inspection.with_examples(self.report_rows.unwrap_or(Inspection::EXAMPLES)));
            let watches = scrubber.mark_watches.clone();
            let flow = scrubber.apply(Flow::new(rows, &inspection))?;
            conclude(&context, inspection, quarantine, move |totals| {
                watches.iter().try_for_each(|watch| watch.verdict())?;
                Ok(Scrubber::conclude(totals))
            });
            Ok(flow.into_stream(schema))
        });
        Ok(if needs_all_rows { planned.needs_all_rows() } else { planned }.conceals(anonymised))
    }
}
