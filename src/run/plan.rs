//! Everything that can be known about a recipe before its first row.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use super::unfold::{Call, Caller, check_cycle, read_recipe, unfold};
use crate::config::{Definition, Recipe, Spanned, WriteMode};
use crate::connector::decided::DECISION_COLUMNS;
use crate::connector::{Access, Catalog, Dataset, Mention, Read};
use crate::error::{Diagnostic, Error, ErrorKind, Result, Severity, Span};
use crate::journal::{Journal, lock};
use crate::step::{Planned, Planning};
use crate::table::{Name, Schema};

pub struct Plan {
    pub name: String,
    pub recipe: Recipe,
    /// That of the recipe's project, whose rights it runs with.
    pub catalog: Catalog,
    pub input: Option<Dataset>,
    /// `None` too if the recipe ends at a `pause`.
    pub output: Option<Dataset>,
    /// Every dataset that it reads, its input first.
    pub reads: Vec<Dataset>,
    /// Every dataset that it writes, its output first.
    pub writes: Vec<Dataset>,
    /// The input's columns, then those after each of its own steps.
    pub columns: Vec<Schema>,
    /// The plans of its `before` and `after` recipes.
    pub before: Vec<Plan>,
    pub after: Vec<Plan>,
    pub warnings: Vec<Diagnostic>,
    pub(super) calls: Vec<Call>,
    pub(super) concealed: Vec<Name>,
    /// The places among `calls` of the steps that need all rows.
    pub(super) whole_table: Vec<usize>,
}

/// Plans a recipe, with those that it runs before and after. All the mistakes come back together.
pub fn plan(catalog: &Catalog, name: &str) -> Result<Plan> {
    let broken: Vec<_> =
        catalog.config.problems.iter().filter(|problem| problem.severity == Severity::Error).cloned().collect();
    // A file that could not be read may have had the last word on anything.
    if !broken.is_empty() {
        return Err(Error { kind: ErrorKind::Invalid, diagnostics: broken });
    }
    Planner::new(catalog).plan(&name.into())
}

/// What a recipe uses, as far as its mistakes let that be known.
#[derive(Default)]
pub struct Uses {
    /// Each dataset and recipe that it names, with those that the recipes which it calls as steps name.
    pub mentions: Vec<Mention>,
    pub reads: Vec<Dataset>,
    pub writes: Vec<Dataset>,
    /// False if a mistake may hide some.
    pub is_complete: bool,
}

/// Plans a recipe without opening a table, for the sake of the names in it.
pub fn uses(catalog: &Catalog, recipe: Definition) -> Uses {
    let mentions = Arc::new(Mutex::default());
    let mut catalog = catalog.around(recipe);
    catalog.mentions = Some(mentions.clone());
    let planner = Planner { names_only: true, ..Planner::new(&catalog) };
    let mut errors = Vec::new();
    let Ok(plan) = planner.plan_open(recipe, &mut errors) else { return Uses::default() };
    let mentions = std::mem::take(&mut *lock(&mentions));
    Uses { mentions, reads: plan.reads, writes: plan.writes, is_complete: errors.is_empty() }
}

pub(super) fn in_file_order(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let key = |found: &Diagnostic| {
        (found.span.as_ref().map(|span| (span.file.name.clone(), span.range.start)), found.message.clone())
    };
    diagnostics.sort_by_cached_key(key);
    diagnostics.dedup_by_key(|found| key(found));
    diagnostics
}

#[derive(Clone)]
pub(super) struct Planner<'a> {
    catalog: &'a Catalog,
    /// The recipes being planned, outermost first.
    open: Rc<RefCell<Vec<Caller>>>,
    /// The columns that a location will have by the time the recipe being planned starts.
    rewritten: Rc<RefCell<HashMap<String, Schema>>>,
    /// Stands in for the outermost recipe's input.
    pub input: Option<Dataset>,
    /// Takes every table's columns as unknown, goes on after a `pause`, and leaves the `before` and `after` recipes unplanned.
    names_only: bool,
}

impl<'a> Planner<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Planner { catalog, open: Rc::default(), rewritten: Rc::default(), input: None, names_only: false }
    }

    pub fn plan(&self, name: &Spanned<String>) -> Result<Plan> {
        let recipe = self.catalog.find("recipe", name, Access::Write)?;
        check_cycle(&self.open.borrow(), recipe, &name.span)?;
        let catalog = self.catalog.around(recipe);
        let mut errors = Vec::new();
        self.open.borrow_mut().push(Caller::of(recipe));
        let plan = Planner { catalog: &catalog, ..self.clone() }.plan_open(recipe, &mut errors);
        self.open.borrow_mut().pop();
        let plan = plan.and_then(|plan| match Error::all(errors.into_iter().map(Err::<(), _>)) {
            Ok(_) => Ok(plan),
            Err(error) => Err(Error { diagnostics: [error.diagnostics, plan.warnings].concat(), ..error }),
        });
        plan.map_err(|error| Error { diagnostics: in_file_order(error.diagnostics), ..error })
    }

    /// Goes on after a mistake, which it adds to `errors`.
    fn plan_open(&self, definition: Definition, errors: &mut Vec<Error>) -> Result<Plan> {
        let mut warnings = Vec::new();
        let recipe = read_recipe(definition, &mut warnings)?;
        let unfolded = unfold(self.catalog, definition, &recipe, !self.names_only);
        errors.extend(unfolded.errors);
        warnings.extend(unfolded.warnings);
        let before = keep(errors, self.plan_each(&recipe.before.0)).unwrap_or_default();

        let mut dataset = |name: &Spanned<String>| keep(errors, self.catalog.dataset(name));
        let input = self.input.clone().filter(|_| self.open.borrow().len() == 1);
        let input = input.or_else(|| dataset(&recipe.input.as_ref()?.dataset));
        let output = recipe.output.as_ref().and_then(|output| dataset(&output.dataset)).filter(|_| !unfolded.paused);
        if let (Some(dataset), Some(declared)) = (&output, &recipe.output) {
            keep(errors, declared.dataset.check(|_| self.catalog.check_write(dataset)));
        }
        let mut schema = Schema::unknown();
        if let Some(dataset) = &input {
            let span = recipe.input.as_ref().map(|input| input.dataset.span.clone()).unwrap_or_default();
            let read = Read {
                select: recipe.input.as_ref().and_then(|input| input.select.clone()),
                journal: Journal::quiet(),
                ..Read::default()
            };
            match keep(errors, self.columns_of(dataset, &read).map_err(|error| error.at(&span))) {
                Some(Some(columns)) => schema = columns,
                Some(None) => warnings.push(Diagnostic::warning(
                    format!("{} does not exist yet, and no recipe writes it", dataset.location()),
                    &span,
                )),
                None => {}
            }
        }

        let (reads, writes) = (input.iter().cloned().collect(), output.iter().cloned().collect());
        let mut plan = Plan {
            name: definition.name.to_owned(),
            recipe,
            catalog: self.catalog.clone(),
            input,
            output,
            reads,
            writes,
            columns: vec![schema.clone()],
            before,
            after: Vec::new(),
            warnings,
            calls: unfolded.calls,
            concealed: Vec::new(),
            whole_table: Vec::new(),
        };
        for (at, call) in plan.calls.clone().into_iter().enumerate() {
            let planned = keep(errors, self.plan_step(&call, &schema, &mut plan)).flatten();
            plan.whole_table.extend(planned.as_ref().filter(|planned| planned.needs_all_rows).map(|_| at));
            plan.columns.resize(call.position + 1, schema);
            schema = planned.map_or_else(Schema::unknown, |planned| planned.schema);
            plan.columns[call.position] = schema.clone();
        }
        plan.columns.resize(unfolded.length + 1, schema.clone());
        let written = plan.writes.iter().map(|dataset| (dataset.location(), Schema::unknown()));
        let output = plan.output.iter().map(|output| (output.location(), plan.stored_columns()));
        self.rewritten.borrow_mut().extend(written.chain(output));
        plan.after = keep(errors, self.plan_each(&plan.recipe.after.0)).unwrap_or_default();

        plan.warnings.extend(plan.reads.iter().chain(&plan.writes).flat_map(|dataset| dataset.warnings.clone()));
        plan.warnings = in_file_order(plan.warnings);
        Ok(plan)
    }

    /// matchID runs a recipe whose name ends in `&` beside the others. One recipe already fills every core.
    fn plan_each(&self, names: &[Spanned<String>]) -> Result<Vec<Plan>> {
        let bare = |name: &Spanned<String>| Spanned {
            value: name.trim_end_matches('&').trim_end().to_owned(),
            span: name.span.clone(),
        };
        if self.names_only {
            let found = names.iter().map(|name| self.catalog.find("recipe", &bare(name), Access::Write));
            return Error::all(found).map(|_| Vec::new());
        }
        Error::all(names.iter().map(|name| self.plan(&bare(name))))
    }

    fn plan_step(&self, call: &Call, schema: &Schema, plan: &mut Plan) -> Result<Option<Planned>> {
        let Some(planned) = self.with_planning(&call.span, schema, |planning| {
            let planned = call.declaration.map(|step| (step.plan)(&call.arguments, planning)).transpose();
            plan.warnings.append(&mut planning.warnings);
            plan.reads.append(&mut planning.reads);
            plan.writes.extend(planning.writes.iter().cloned());
            planned
        })?
        else {
            return Ok(None);
        };
        let first_phase = plan.recipe.phases.0.first().map(|(name, _)| &name.value);
        if let Some(column) =
            planned.concealed.first().filter(|_| call.phase.is_some() && call.phase.as_ref() != first_phase)
        {
            let message = format!("an earlier phase's checkpoint would hold `{column}` in the clear");
            return Err(Error::new(message).at(&call.span).hint("hash or encrypt it in the first phase"));
        }
        plan.concealed.extend(planned.concealed.iter().cloned());
        Ok(Some(planned))
    }

    pub fn with_planning<T>(
        &self,
        span: &Span,
        schema: &Schema,
        work: impl FnOnce(&mut Planning) -> Result<T>,
    ) -> Result<T> {
        let read = Read { journal: Journal::quiet(), ..Read::default() };
        let columns_of = &|dataset: &Dataset| Ok(self.columns_of(dataset, &read)?.unwrap_or_else(Schema::unknown));
        let (warnings, reads, writes) = Default::default();
        let mut planning = Planning { schema, catalog: self.catalog, span, warnings, reads, writes, columns_of };
        let result = work(&mut planning).map_err(|error| error.at(span))?;
        let allowed = Error::all(planning.writes.iter().map(|dataset| self.catalog.check_write(dataset)));
        allowed.map(|_| result).map_err(|error| error.at(span))
    }

    pub fn columns_of(&self, dataset: &Dataset, read: &Read) -> Result<Option<Schema>> {
        if self.names_only {
            return Ok(Some(Schema::unknown()));
        }
        let location = dataset.location();
        let selected = |columns: Schema| if read.select.is_some() { Schema::unknown() } else { columns };
        if let Some(columns) = self.rewritten.borrow().get(&location) {
            return Ok(Some(selected(columns.clone())));
        }
        if let Some(columns) = dataset.schema(read)? {
            return Ok(Some(columns));
        }
        let writes_it = |recipe: &Definition| {
            let output = read_recipe(*recipe, &mut Vec::new()).ok().and_then(|recipe| recipe.output);
            output
                .and_then(|output| self.catalog.around(*recipe).dataset(&output.dataset).ok())
                .is_some_and(|output| output.location() == location)
        };
        let Some(writer) = self.catalog.config.definitions("recipes").find(writes_it) else { return Ok(None) };
        // The writer's own mistakes are reported when it is planned for itself.
        let catalog = self.catalog.around(writer);
        let plan = Planner { open: self.open.clone(), ..Planner::new(&catalog) }.plan(&writer.name.into());
        Ok(Some(plan.map_or_else(|_| Schema::unknown(), |plan| selected(plan.stored_columns()))))
    }
}

impl Plan {
    /// The columns that reading the output will give once the recipe has run.
    fn stored_columns(&self) -> Schema {
        let columns = self.columns.last().cloned().unwrap_or_default();
        let (Some(output), Some(declared)) = (&self.output, &self.recipe.output) else { return Schema::unknown() };
        // Reading adds ids to an index and decisions to what is reviewed; appending keeps the older columns.
        let id = output.place().is_none().then_some("_id");
        let decisions = output.validation.iter().flat_map(|_| DECISION_COLUMNS);
        columns.with(id.into_iter().chain(decisions)).with_open(columns.is_open() || declared.mode != WriteMode::Create)
    }
}

/// Puts an error aside, so that planning goes on to find the others.
fn keep<T>(errors: &mut Vec<Error>, result: Result<T>) -> Option<T> {
    result.map_err(|error| errors.push(error)).ok()
}
