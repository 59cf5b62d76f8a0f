use std::borrow::Cow;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::{conclude, document, report, secrets};
use crate::config::{Node, Spanned, from_node};
use crate::error::Result;
use crate::journal::lock;
use crate::quality::flow::Flow;
use crate::quality::inspection::Inspection;
use crate::quality::options::{keys_of, read_part, with_composed_accents};
use crate::quality::schema::{Declaration, Snapshots, Stages};
use crate::step::{Example, Planned, Planning, Step};

/// A [`Declaration`], with [`Outputs`] beside it.
pub struct SchemaStep(Node);

#[derive(Deserialize, JsonSchema)]
struct Outputs {
    /// A dataset whose JSON or YAML file holds the declaration. What is written here is merged over it.
    document: Option<Node>,
    /// A dataset for the removed rows. They are always kept beside the run's report too.
    quarantine: Option<Spanned<String>>,
    /// Keeps the rows as each stage leaves them, beside the run's report.
    #[serde(default)]
    snapshots: bool,
}

impl<'de> Deserialize<'de> for SchemaStep {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        from_node(input, |node| Ok(SchemaStep(node)))
    }
}

impl JsonSchema for SchemaStep {
    fn schema_name() -> Cow<'static, str> {
        "SchemaStep".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let (mut whole, outputs) = (Declaration::json_schema(generator), Outputs::json_schema(generator));
        let outputs = outputs.get("properties").and_then(|properties| properties.as_object()).cloned();
        let properties = whole.get_mut("properties").and_then(|properties| properties.as_object_mut());
        properties.into_iter().zip(outputs).for_each(|(properties, outputs)| properties.extend(outputs));
        whole
    }
}

impl Step for SchemaStep {
    const NAME: &'static str = "schema";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "Client ID,born,note\n7,25/12/1980,x\n,33746,y\n9,33746,z\n",
        steps: "\
- schema:
    columns:
      client_id:
        clean: {id: {prefix: CRM}}
        checks: [{not_empty: {remove_row_on_fail: true}}]
      born: {clean: date}
      year: {derived: born_clean.year}
",
        output: "client_id,born,year\nCRM::7,1980-12-25,1980\nCRM::9,1992-05-22,1992\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let outputs: Outputs = read_part(&self.0)?;
        let mut declaration = outputs.document.map(|name| document(&name, planning)).transpose()?.unwrap_or_default();
        declaration.merge(&with_composed_accents(&self.0, &[]));
        let (stages, verdicts) = Stages::plan(&declaration.read_beside(keys_of::<Outputs>())?, planning.schema)?;
        let quarantine = outputs.quarantine.map(|name| planning.writes(&name)).transpose()?;
        let planned = Planned::new(stages.output.clone(), move |rows, context| {
            let (input, output) = (rows.schema().clone(), stages.output.clone());
            let mut secrets = secrets(&context, &input);
            // What the stages rename or compute may come from a secret column.
            let made = stages.working.names().filter(|name| !input.contains(name) && !context.run.concealed.is_empty());
            secrets.columns.extend(made.cloned());
            let inspection = Arc::new(
                Inspection::new(&context.catalog().home, context.journal(), &input, verdicts.findings.clone(), secrets)
                    .keeping_replaced(),
            );
            if verdicts.rejects_header() {
                report(&context, verdicts.conclude(&inspection.totals()))?;
            }
            let (snapshots, step) = (outputs.snapshots.then(Snapshots::default), context.clone());
            let flow = stages.apply(Flow::new(rows, &inspection), snapshots.as_ref())?;
            conclude(&context, inspection, quarantine, move |totals| {
                for (file, spool) in
                    snapshots.map(|snapshots| std::mem::take(&mut *lock(&snapshots))).unwrap_or_default()
                {
                    step.attach(file, spool.into_stream()?)?;
                }
                Ok(verdicts.conclude(totals))
            });
            Ok(flow.into_stream(output))
        });
        // Thresholds are shares of the whole table.
        Ok(planned.needs_all_rows())
    }
}
