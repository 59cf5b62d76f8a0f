//! The `link` step.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::decisions::decided_in;
use super::indexed;
use super::kept::Keeper;
use super::matching::Matching;
use super::options::{Options, matching_step, refuse_clash};
use super::results::{self, Linked};
use super::review::{self, Reviewed};
use super::room::Room;
use super::tables::{Tables, rewritten};
use crate::config::Spanned;
use crate::connector::Dataset;
use crate::error::Result;
use crate::link::Model;
use crate::link::resolve::Matches;
use crate::step::{Example, Planned, Planning, Step, StepContext};
use crate::table::Stream;

matching_step! {
    /// Finds each row in another dataset, with no rules and no labels.
    ///
    /// Adds the columns of the accepted hit, prefixed `hit_`, then `match_probability`, `match_status`
    /// (`sure`, `doubtful` or `none`) and `match_reason`. A doubtful row with no accepted hit has its best candidate
    /// in `candidate_id`, `candidate_probability` and `candidate_reason`.
    pub struct Link {
        /// Where to look.
        dataset: Spanned<String>,
        /// `best`: one hit for a row at most. `one_to_one`: no hit serves twice either. `many`: a row for every hit.
        #[serde(default)]
        matches: Matches,
        /// `index` asks the dataset's index for candidates, instead of loading it. It needs `model`, and can be
        /// sharded.
        #[serde(default)]
        candidates: Candidates,
    }
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Candidates {
    #[default]
    Memory,
    Index,
}

impl Step for Link {
    const NAME: &'static str = "link";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "id,name,born\na,Ana Roy,02/03/1950\nb,Tom Rey,19/04/1971\n",
        steps: "- link: {dataset: register, id: id}\n- keep: {select: [id, hit_id, match_reason]}",
        output: "id,hit_id,match_reason\na,y,\"same name, born\"\nb,,\n",
        datasets: &[("register", "id,full_name,birth_date\nx,FAY Luc,1962-11-20\ny,ROY Ana,1950-03-02\n")],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let (dataset, right) = planning.reads(&self.dataset)?;
        let schemas = [planning.schema, &right];
        let options = self.shared().resolve(planning, schemas, &schemas, self.matches)?;
        refuse_clash(Link::NAME, planning.schema, results::added(&right, &options))?;
        let schema = results::schema(planning.schema, &right, &options);
        match self.candidates {
            Candidates::Index => indexed::plan(dataset, right, schema, options),
            Candidates::Memory => {
                Ok(Planned::new(schema, move |rows, context| run(rows, &dataset, options, &context)).needs_all_rows())
            }
        }
    }
}

fn run(rows: Stream, dataset: &Dataset, options: Options, context: &StepContext) -> Result<Stream> {
    let mut room = Room::new(context)?;
    let left = Arc::new(room.read_input(rows, context)?);
    let tables = Tables { left, right: Arc::new(room.read_dataset(dataset, context)?) };
    if tables.right.is_empty() && !tables.left.is_empty() {
        context.journal().warn(format!("{} has no rows, so nothing can match", dataset.location()));
    }
    let mut matching = Matching::new(&tables, None, &options, context)?;
    let keeper = Keeper::open(&matching)?;
    let earlier = keeper.as_ref().map(|keeper| keeper.earlier(&matching)).unwrap_or_default();
    let (scored, resolution) = matching.resolve(&earlier)?.unzip();
    let resolution = resolution.unwrap_or_default();
    let changes = keeper.map(|keeper| keeper.keep(&matching, scored.as_deref(), &resolution, None)).transpose()?;
    let Matching { names: [_, names], mut summary, .. } = matching;
    let hits = resolution.hits;
    summary.changes = changes;
    context.added("further hits", results::tally(&mut summary, &hits, tables.left.len(), &options.rules.settings));
    summary.publish(scored.as_ref().map(|scored| &*scored.scorer), context)?;
    if let (Some(file), Some(scored)) = (&options.save_model, &scored) {
        // A command has no workspace, and so no decisions.
        let decided_in = if context.catalog().home.is_temporary() { Vec::new() } else { decided_in(&options, context) };
        let dataset = Some(dataset.key.clone());
        file.save(&Model { dataset, decided_in, rules: options.rules.saved(), ..scored.model().clone() }, context)?;
    }
    review::write(&tables, scored.as_ref(), hits.iter().map(Reviewed::of_hit), None, &options, context)?;
    let schema = results::schema(tables.left.schema(), tables.right.schema(), &options);
    Ok(rewritten(&tables.left, schema, move |first, batch| {
        Linked { hits: &hits, scored: scored.as_deref(), right: &names, options: &options }.write(batch, first)
    }))
}
