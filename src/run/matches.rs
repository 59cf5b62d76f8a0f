//! A recipe's `link` or `dedupe`, as far as it is known without opening a table.

use std::sync::Mutex;

use super::pipeline::Pipeline;
use super::plan::{Plan, uses};
use super::unfold::{Call, read_recipe, unfold};
use crate::config::{Definition, Node, Spanned};
use crate::connector::{Access, Catalog, Dataset, Read};
use crate::error::{Error, Result, Span};
use crate::journal::Journal;
use crate::link::resolve::Settings;
use crate::step;
use crate::step::link::kept::{Folder, KeptStep, RunKeeping, SourceState};
use crate::step::link::{MATCHING_STEPS, models};
use crate::table::Stream;

/// The options that change a result with no run.
const THRESHOLDS: [&str; 3] = ["threshold", "sure", "doubtful"];
/// The options that only say where things are.
const PLACES: [&str; 5] = ["dataset", "datasets", "review", "what_changed", "save_model"];
/// The steps that the server may repeat on a result: they read no other dataset, and make no more than they get.
const REPEATABLE_STEPS: [&str; 6] = ["delete", "keep", "map", "merge", "rename", "sort"];

fn name_of(call: &Call) -> &'static str {
    call.declaration.map_or("", |step| step.name)
}

/// The places of the matching steps.
fn matching(calls: &[Call]) -> Vec<usize> {
    (0..calls.len()).filter(|&at| MATCHING_STEPS.contains(&name_of(&calls[at]))).collect()
}

fn definition_of(calls: &[Call]) -> String {
    let written = |call: &Call| {
        let options = call.arguments.filtered(|key| !THRESHOLDS.contains(&key) && !PLACES.contains(&key));
        serde_json::json!([name_of(call), options.entries().next().map(|_| options.as_written())]).to_string()
    };
    blake3::hash(calls.iter().map(written).collect::<String>().as_bytes()).to_hex().to_string()
}

/// The datasets that a recipe and those that run before it read, and that none of them writes. Its input's come first.
fn sources(catalog: &Catalog, recipe: Definition) -> Vec<Dataset> {
    fn visit(catalog: &Catalog, recipe: Definition, seen: &mut Vec<String>, all: &mut Vec<super::Uses>) {
        let name = catalog.ownership.lasting_name(recipe.project, recipe.name);
        if seen.contains(&name) {
            return;
        }
        seen.push(name);
        all.push(uses(catalog, recipe));
        let catalog = catalog.around(recipe);
        for before in read_recipe(recipe, &mut Vec::new()).iter().flat_map(|recipe| &recipe.before.0) {
            catalog.find("recipe", before, Access::Write).into_iter().for_each(|it| visit(&catalog, it, seen, all));
        }
    }
    let mut all = Vec::new();
    visit(catalog, recipe, &mut Vec::new(), &mut all);
    let mut passed: Vec<String> = all.iter().flat_map(|uses| &uses.writes).map(|it| it.location()).collect();
    let mut sources: Vec<Dataset> = all.into_iter().flat_map(|uses| uses.reads).collect();
    sources.retain(|dataset| {
        let is_source = dataset.connector != models::CONNECTOR && !passed.contains(&dataset.location());
        passed.push(dataset.location());
        is_source
    });
    sources
}

pub(super) fn keeping(plan: &Plan) -> RunKeeping {
    let step = |(at, rank): (usize, usize)| KeptStep {
        span: plan.calls[at].span.clone(),
        rank,
        definition: definition_of(&plan.calls[..=at]),
    };
    let steps: Vec<KeptStep> = matching(&plan.calls).into_iter().zip(1..).map(step).collect();
    let state = |dataset: &Dataset| {
        let schema = dataset.schema(&Read { journal: Journal::quiet(), ..Read::default() }).ok().flatten();
        SourceState {
            location: dataset.location(),
            fingerprint: dataset.version().ok().flatten(),
            columns: schema.unwrap_or_default().names().map(ToString::to_string).collect(),
        }
    };
    let recipe = plan.catalog.config.find("recipe", &plan.name.as_str().into()).ok();
    let recipe = recipe.filter(|_| !steps.is_empty() && !plan.catalog.home.is_temporary());
    let sources = recipe.map(|recipe| sources(&plan.catalog, recipe)).unwrap_or_default();
    RunKeeping { sources: sources.iter().map(state).collect(), steps: Mutex::new(steps), ..RunKeeping::default() }
}

/// One matching step of a recipe.
pub struct MatchStep {
    /// That of the recipe's project.
    pub catalog: Catalog,
    pub recipe: String,
    pub folder: Folder,
    pub output: Option<Dataset>,
    pub review: Option<Dataset>,
    calls: Vec<Call>,
    at: usize,
}

impl MatchStep {
    /// The recipe's last, or the last among its first `steps`. None if it has none, or is only a step of others.
    pub fn of(catalog: &Catalog, recipe: Definition, steps: Option<usize>) -> Option<MatchStep> {
        let catalog = catalog.around(recipe);
        let declared = read_recipe(recipe, &mut Vec::new()).ok().filter(|declared| declared.input.is_some())?;
        let calls = unfold(&catalog, recipe, &declared, true).calls;
        let mut places = matching(&calls);
        places.retain(|&at| steps.is_none_or(|steps| calls[at].position <= steps));
        let at = *places.last()?;
        let dataset = |name: Option<Spanned<String>>| catalog.dataset(&name?).ok();
        Some(MatchStep {
            recipe: recipe.name.to_owned(),
            folder: Folder::of(&catalog.home, &catalog.key("recipes", recipe.name), places.len()),
            output: dataset(declared.output.map(|output| output.dataset)),
            review: dataset(calls[at].arguments.read_key("review").ok().flatten()),
            calls,
            at,
            catalog,
        })
    }

    pub fn options(&self) -> &Node {
        &self.calls[self.at].arguments
    }

    /// Where its name is written.
    pub fn span(&self) -> &Span {
        &self.calls[self.at].span
    }

    pub fn finds_duplicates(&self) -> bool {
        name_of(&self.calls[self.at]) == "dedupe"
    }

    pub fn definition(&self) -> String {
        definition_of(&self.calls[..=self.at])
    }

    /// Changes with any step of the recipe.
    pub fn whole_definition(&self) -> String {
        definition_of(&self.calls)
    }

    pub fn sources(&self) -> Result<Vec<Dataset>> {
        Ok(sources(&self.catalog, self.catalog.config.find("recipe", &self.recipe.as_str().into())?))
    }

    /// The datasets whose decisions bind it. New ones go to the last.
    pub fn decided_in(&self) -> Vec<String> {
        self.output.iter().chain(&self.review).map(|dataset| dataset.key.clone()).collect()
    }

    /// `settings`, with the thresholds that are written now. One that a run would refuse has its default.
    pub fn thresholds(&self, settings: Settings) -> Settings {
        let usual = Settings::default();
        let written = |key: &str| self.options().read_key(key).ok().flatten().filter(|it| *it > 0.0 && *it <= 1.0);
        let [threshold, sure, doubtful] = THRESHOLDS.map(written);
        Settings {
            threshold: threshold.unwrap_or(usual.threshold),
            sure: sure.unwrap_or(usual.sure),
            doubtful: doubtful.unwrap_or(usual.doubtful),
            ..settings
        }
    }

    /// False if its runs keep no version, so that any that is there is of an earlier recipe.
    pub fn is_kept(&self) -> bool {
        let option = |key: &str| self.options().get(key).map(Node::as_written);
        option("incremental") != Some(true.into()) && option("candidates") != Some("index".into())
    }

    fn later(&self) -> &[Call] {
        &self.calls[self.at + 1..]
    }

    /// Whether the recipe's output can be made from this step's result, with no run. Only a run names entities.
    pub fn is_repeatable(&self) -> bool {
        self.options().get("entities").is_none()
            && self.later().iter().all(|call| REPEATABLE_STEPS.contains(&name_of(call)))
    }

    pub fn is_followed_by_merge(&self) -> bool {
        self.later().iter().any(|call| name_of(call) == "merge")
    }

    /// This step's result through the steps that follow it, and then through a `merge` with these options.
    pub fn finish(&self, rows: Stream, merge: Option<Node>, journal: &Journal) -> Result<Stream> {
        if !self.is_repeatable() {
            return Err(Error::new(format!("only a run can make the output of `{}`", self.recipe)));
        }
        let merge = merge.map(|arguments| Call {
            declaration: step::all().into_iter().find(|step| step.name == "merge"),
            arguments,
            ..self.calls[self.at].clone()
        });
        let mut pipeline = Pipeline::on_trial(&self.catalog, &self.recipe, journal);
        let rows = pipeline.apply(rows, self.later().iter().chain(&merge))?;
        pipeline.closed(rows)
    }
}
