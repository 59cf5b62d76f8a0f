//! The commands that work on a workspace's recipes.

use std::path::PathBuf;

use super::files::{conclude, write_report};
use super::records::spelt;
use super::{log, print, progress, show};
use crate::config::{Config, variables};
use crate::connector::{Catalog, Shard};
use crate::error::{Context, Error, Result, Severity};
use crate::format::report::Report;
use crate::run::{self, Provenance, RunOptions, SampleOptions, reference};
use crate::workspace::Workspace;

#[derive(clap::Subcommand)]
pub enum RecipeCommand {
    /// Plans every recipe and reports all the mistakes; writes nothing
    Check(Variables),
    /// Runs a recipe
    Run(Run),
    /// Lists the latest runs, newest first, and how each ended
    Runs {
        /// Only this recipe's
        recipe: Option<String>,
        /// How many to list
        #[arg(short = 'n', long, default_value_t = 20)]
        count: usize,
        /// Prints their whole reports, as a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Shows what each phase of a recipe's last run changed
    Diff {
        /// A recipe that has phases
        recipe: String,
        /// Also writes the changes here: a page if it ends in .html, otherwise JSON
        #[arg(short, long, value_name = "OUT")]
        output: Option<PathBuf>,
    },
    /// Prints a generated page of the manual, or the JSON Schema of configuration files
    Reference {
        /// What to print
        page: Page,
    },
}

#[derive(Clone, clap::ValueEnum)]
pub enum Page {
    Steps,
    Functions,
    Schema,
}

#[derive(clap::Args)]
pub struct Run {
    /// The recipe's name
    recipe: String,
    /// Shows a sample and writes nothing
    #[arg(long, group = "part")]
    test: bool,
    /// Runs only this phase, from the checkpoint before it
    #[arg(long, value_name = "NAME", group = "part")]
    phase: Option<String>,
    /// Stages the I-th of N shares of the rows; I counts from 1
    #[arg(long, value_name = "I/N", value_parser = parse_shard, group = "part")]
    shard: Option<Shard>,
    /// Publishes the N staged shares
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..), group = "part")]
    commit: Option<u16>,
    /// Also writes the run's report here: a page if it ends in .html, otherwise JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    variables: Variables,
}

#[derive(clap::Args)]
pub struct Variables {
    /// The value of ${NAME}, in place of the environment's
    #[arg(long, value_name = "NAME=VALUE", value_parser = super::pair)]
    set: Vec<(String, String)>,
}

fn parse_shard(text: &str) -> Result<Shard, &'static str> {
    match text.split_once('/').map(|(index, count)| (index.parse::<u16>(), count.parse::<u16>())) {
        Some((Ok(index), Ok(count))) if (1..=count).contains(&index) => {
            Ok(Shard { index: usize::from(index) - 1, count: count.into() })
        }
        _ => Err("expected I/N with I from 1 to N, such as 1/4"),
    }
}

impl RecipeCommand {
    pub fn run(self, workspace: &Workspace) -> Result<()> {
        match self {
            RecipeCommand::Check(given) => {
                variables::set(&given.set);
                check(&workspace.catalog()?)
            }
            RecipeCommand::Run(command) => {
                variables::set(&command.variables.set);
                command.run(workspace)
            }
            RecipeCommand::Runs { recipe, count, json } => runs(workspace, recipe.as_deref(), count, json),
            RecipeCommand::Diff { recipe, output } => diff(&workspace.catalog()?, &recipe, output),
            RecipeCommand::Reference { page: Page::Steps } => print(reference::steps_page()),
            RecipeCommand::Reference { page: Page::Functions } => print(reference::functions_page()),
            RecipeCommand::Reference { page: Page::Schema } => print(format_args!("{:#}\n", reference::json_schema())),
        }
    }
}

fn check(catalog: &Catalog) -> Result<()> {
    warn_of_unread_files(catalog);
    let mut found = run::check(catalog);
    // Recipes are often checked where their secrets are not.
    found.iter_mut().filter(|found| variables::is_unset(found)).for_each(|found| found.severity = Severity::Warning);
    let own = |section| catalog.config.own(section).count();
    found.iter().for_each(log::diagnostic);
    match found.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count() {
        0 => print(format_args!("No mistakes found. Recipes: {}. Datasets: {}.\n", own("recipes"), own("datasets"))),
        1 => Err(Error::new("1 mistake")),
        count => Err(Error::new(format!("{count} mistakes"))),
    }
}

fn warn_of_unread_files(catalog: &Catalog) {
    for name in Config::unread_files(&catalog.root) {
        tracing::warn!("{name} is not read: its name must end in .yml");
    }
}

/// A recipe that is not found is more often a wrong folder than a wrong name.
fn find_recipe(catalog: &Catalog, name: &str) -> Result<()> {
    let config = &catalog.config;
    // A broken file may hold it, and planning says what is wrong with that.
    let is_broken = config.problems.iter().any(|problem| problem.severity == Severity::Error);
    let Some(error) = config.declared("recipe", &name.into()).err().filter(|_| !is_broken) else { return Ok(()) };
    warn_of_unread_files(catalog);
    if config.own("recipes").next().is_some() {
        return Err(error);
    }
    let advice =
        if name == "demo" { "`matchbook init` writes the demo" } else { "name the workspace with `-C FOLDER`" };
    Err(error.hint(format!("{} declares none in conf/ or projects/; {advice}", catalog.root.display())))
}

fn runs(workspace: &Workspace, recipe: Option<&str>, count: usize, as_json: bool) -> Result<()> {
    let chosen = workspace.addressed_reports(recipe)?.take(count);
    if as_json {
        return print(serde_json::to_string_pretty(&chosen.collect::<Vec<_>>()).context("the runs")? + "\n");
    }
    let rows = chosen.map(|run| {
        let error = run.error.iter().flat_map(|said| said.lines()).find_map(|line| line.strip_prefix("error: "));
        let (status, seconds) = (format!("{:?}", run.status).to_lowercase(), format!("{:.1}", run.seconds));
        let (rows_in, rows_out) = (run.rows_in.to_string(), run.rows_out.to_string());
        let starter = |it: &Provenance| it.user.clone().unwrap_or_else(|| spelt(it.trigger).replace('_', " "));
        let by = run.provenance.as_ref().map(starter).unwrap_or_default();
        let cells: [&str; 8] =
            [&run.id, &run.recipe, &status, &seconds, &rows_in, &rows_out, &by, error.unwrap_or_default()];
        cells.map(Into::into).into()
    });
    print(Report::default().table(&["run", "recipe", "status", "seconds", "rows in", "rows out", "by", "error"], rows))
}

fn diff(catalog: &Catalog, recipe: &str, output: Option<PathBuf>) -> Result<()> {
    find_recipe(catalog, recipe)?;
    let diffs = |shown| {
        let diffs = run::diff(&catalog.home, &catalog.recipe_key(recipe)?, shown)?;
        let mut page = Report::new(format!("What each phase of {recipe} changed"));
        diffs.iter().for_each(|diff| _ = page.append(&diff.report));
        Ok::<_, Error>((page, diffs))
    };
    if let Some(path) = output {
        diffs(10_000).and_then(|(page, diffs)| write_report(&path, &page, &diffs))?;
    }
    print(diffs(40)?.0)
}

impl Run {
    fn run(self, workspace: &Workspace) -> Result<()> {
        let catalog = &workspace.catalog()?;
        find_recipe(catalog, &self.recipe)?;
        if self.test {
            let sample = run::sample(catalog, &self.recipe, &SampleOptions::default())?;
            sample.warnings.iter().for_each(log::diagnostic);
            if let Err(error) = &sample.verdict {
                tracing::warn!("a full run would end with {error}");
            }
            return print(format_args!("{}\n{}", show::table(&sample.rows), sample.report.summary()));
        }
        if let Some(count) = self.commit {
            progress::watched(|journal| run::commit_shards(catalog, &self.recipe, count.into(), journal))?;
            return print(format_args!("{}: {count} shards published\n", self.recipe));
        }
        let outcome = progress::watched(|journal| {
            let options =
                RunOptions { journal: journal.clone(), phase: self.phase, shard: self.shard, ..RunOptions::default() };
            Ok(run::execute(catalog, &self.recipe, &options))
        })?;
        workspace.after_run();
        if let Some(path) = &self.report {
            write_report(path, &outcome.report.summary(), &outcome.report)?;
        }
        conclude(outcome)
    }
}
