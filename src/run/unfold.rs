//! From a recipe as it is written to the flat list of built-in steps that it stands for.

use crate::config::{Definition, Node, OnError, Recipe, SHARED_PROJECT, StepCall, project_of_file};
use crate::connector::{Access, Catalog};
use crate::error::{Diagnostic, Error, Result, Span};
use crate::step::{self, Declaration};

const MOST_STEPS: usize = 10_000;
const MOST_DEPTH: usize = 64;

/// One built-in step with its arguments.
#[derive(Clone)]
pub struct Call {
    /// The step's name, after those of the recipes that led to it.
    pub label: String,
    /// `None` for a name that is neither a step nor a recipe, which has been reported.
    pub declaration: Option<Declaration>,
    pub arguments: Node,
    pub span: Span,
    pub on_error: OnError,
    /// How many of the outermost recipe's steps have started by now: 0 for `input.filter`.
    pub position: usize,
    pub phase: Option<String>,
}

#[derive(Default)]
pub struct Unfolded {
    pub calls: Vec<Call>,
    /// The number of steps that the outermost recipe has.
    pub length: usize,
    /// The outermost recipe ends at a `pause`, so it writes nothing.
    pub paused: bool,
    pub errors: Vec<Error>,
    pub warnings: Vec<Diagnostic>,
}

/// A recipe that is being planned or unfolded.
#[derive(Clone, PartialEq)]
pub struct Caller {
    project: String,
    name: String,
}

impl Caller {
    pub fn of(recipe: Definition) -> Caller {
        Caller { project: recipe.project.to_owned(), name: recipe.name.to_owned() }
    }
}

pub fn read_recipe(Definition { entry, .. }: Definition, warnings: &mut Vec<Diagnostic>) -> Result<Recipe> {
    let recipe = Recipe::read(&entry.value, warnings).map_err(|error| error.at(&entry.key_span))?;
    match recipe.phases.0.first() {
        Some((phase, _)) if !recipe.steps.0.is_empty() => {
            Err(Error::new("a recipe has `steps` or `phases`, not both").at(&phase.span))
        }
        _ => Ok(recipe),
    }
}

/// Refuses a recipe that leads back to itself, showing the way round.
pub fn check_cycle(callers: &[Caller], recipe: Definition, span: &Span) -> Result<()> {
    match callers.iter().position(|caller| *caller == Caller::of(recipe)) {
        Some(start) => {
            let way: Vec<&str> = callers[start..].iter().map(|caller| caller.name.as_str()).collect();
            Err(Error::new(format!("these recipes form a cycle: {} → {}", way.join(" → "), recipe.name)).at(span))
        }
        None if callers.len() >= MOST_DEPTH => {
            Err(Error::new(format!("recipes are nested deeper than the limit of {MOST_DEPTH}")).at(span))
        }
        None => Ok(()),
    }
}

pub fn unfold(catalog: &Catalog, definition: Definition, recipe: &Recipe, obeys_pause: bool) -> Unfolded {
    let mut unfolder = Unfolder {
        catalog,
        obeys_pause,
        steps: step::all(),
        callers: vec![Caller::of(definition)],
        phase: None,
        visited: 0,
        result: Unfolded::default(),
    };
    let on_error = recipe.on_error.unwrap_or_default();
    for call in recipe.input.iter().flat_map(|input| &input.filter.0) {
        unfolder.add(call, on_error);
    }
    for (phase, call) in steps_of(recipe) {
        unfolder.phase = phase.map(String::from);
        unfolder.result.length += 1;
        if unfolder.add_or_pause(call, on_error) {
            unfolder.result.paused = true;
            break;
        }
    }
    unfolder.result
}

fn steps_of(recipe: &Recipe) -> impl Iterator<Item = (Option<&str>, &StepCall)> {
    let phased =
        recipe.phases.0.iter().flat_map(|(name, steps)| steps.0.iter().map(|step| (Some(name.as_str()), step)));
    recipe.steps.0.iter().map(|step| (None, step)).chain(phased)
}

struct Unfolder<'a> {
    catalog: &'a Catalog,
    obeys_pause: bool,
    steps: Vec<Declaration>,
    callers: Vec<Caller>,
    phase: Option<String>,
    visited: usize,
    result: Unfolded,
}

impl Unfolder<'_> {
    /// Whether its recipe ends at this step. A `pause` with no options has nothing else to do.
    fn add_or_pause(&mut self, call: &StepCall, on_error: OnError) -> bool {
        let pauses = call.name.value == "pause";
        if !pauses || call.arguments.entries().next().is_some() {
            self.add(call, on_error);
        }
        pauses && self.obeys_pause
    }

    fn add(&mut self, call: &StepCall, on_error: OnError) {
        self.visited += 1;
        if self.visited > MOST_STEPS {
            let error = Error::new(format!("the recipe unfolds to more than the limit of {MOST_STEPS} steps"));
            return self.result.errors.extend((self.visited == MOST_STEPS + 1).then(|| error.at(&call.name.span)));
        }
        let name = call.name.as_str();
        let declaration = self.steps.iter().find(|step| step.name == name).copied();
        let meanings = self.catalog.config.meanings("recipes", &call.name);
        let is_recipe = meanings.iter().any(|recipe| declaration.is_none() || self.wins_over_step(*recipe, call));
        let outcome = match declaration {
            _ if is_recipe => self.add_recipe(call, on_error),
            Some(_) => return self.push(call, declaration, on_error),
            None => {
                let recipes = self.catalog.config.suggestions("recipes");
                Err(Error::unknown("step or recipe", name, self.steps.iter().map(|step| step.name).chain(recipes))
                    .at(&call.name.span))
            }
        };
        if let Err(error) = outcome {
            self.result.errors.push(error);
            self.push(call, None, on_error);
        }
    }

    /// A recipe of the project or of `conf/` wins over a step of the same name, unless the call has options, which no
    /// recipe takes, or the recipe is running: `scrub` may well use `scrub`.
    fn wins_over_step(&self, recipe: Definition, call: &StepCall) -> bool {
        let means_step = call.arguments.entries().next().is_some() || self.callers.contains(&Caller::of(recipe));
        let is_near = [project_of_file(&call.name.span.file.name), SHARED_PROJECT].contains(&recipe.project);
        !means_step && is_near && self.catalog.check_use("recipes", recipe, Access::Read).is_ok()
    }

    fn add_recipe(&mut self, call: &StepCall, on_error: OnError) -> Result<()> {
        let definition = self.catalog.find("recipe", &call.name, Access::Read)?;
        check_cycle(&self.callers, definition, &call.name.span)?;
        let recipe = read_recipe(definition, &mut self.result.warnings)?;
        if call.arguments.entries().next().is_some() {
            let message = format!("`{}` is a recipe, and a recipe takes no arguments", call.name.value);
            self.result.warnings.push(Diagnostic::warning(message, &call.name.span));
        }
        self.callers.push(Caller::of(definition));
        for (_, step) in steps_of(&recipe) {
            if self.visited > MOST_STEPS || self.add_or_pause(step, recipe.on_error.unwrap_or(on_error)) {
                break;
            }
        }
        self.callers.pop();
        Ok(())
    }

    fn push(&mut self, call: &StepCall, declaration: Option<Declaration>, on_error: OnError) {
        let callers = self.callers[1..].iter().map(|caller| caller.name.as_str());
        let label = callers.chain([call.name.as_str()]).collect::<Vec<_>>().join(" › ");
        let (arguments, span, phase) = (call.arguments.clone(), call.name.span.clone(), self.phase.clone());
        self.result.calls.push(Call {
            label,
            declaration,
            arguments,
            span,
            on_error,
            position: self.result.length,
            phase,
        });
    }
}
