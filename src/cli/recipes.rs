//! The commands that work on a workspace's recipes.

use std::path::PathBuf;

use super::files::{conclude, write_report};
use super::{log, print, progress, show};
use crate::connector::{Catalog, Shard};
use crate::error::{Error, Result, Severity};
use crate::format::report::Report;
use crate::run::{self, RunOptions, SampleOptions, reference};
use crate::workspace::Workspace;

#[derive(clap::Subcommand)]
pub enum RecipeCommand {
    /// Plans every recipe and reports all the mistakes; writes nothing
    Check,
    /// Runs a recipe
    Run(Run),
    /// Shows what each phase of a recipe's last run changed
    Diff {
        recipe: String,
        /// Also writes the changes here: a page if it ends in .html, otherwise JSON
        #[arg(short, long, value_name = "OUT")]
        output: Option<PathBuf>,
    },
    /// Prints a generated page of the manual, or the JSON Schema of configuration files
    Reference { page: Page },
}

#[derive(Clone, clap::ValueEnum)]
pub enum Page {
    Steps,
    Functions,
    Schema,
}

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  matchbook run demo --test\n  matchbook run big --shard 1/2; matchbook run big --shard 2/2; matchbook run big --commit 2"
)]
pub struct Run {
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
            RecipeCommand::Check => check(&workspace.catalog()?),
            RecipeCommand::Run(command) => command.run(&workspace.catalog()?),
            RecipeCommand::Diff { recipe, output } => diff(&workspace.catalog()?, &recipe, output),
            RecipeCommand::Reference { page: Page::Steps } => print(reference::steps_page()),
            RecipeCommand::Reference { page: Page::Functions } => print(reference::functions_page()),
            RecipeCommand::Reference { page: Page::Schema } => print(format_args!("{:#}\n", reference::json_schema())),
        }
    }
}

fn check(catalog: &Catalog) -> Result<()> {
    let found = run::check(catalog);
    found.iter().for_each(log::diagnostic);
    match found.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count() {
        0 => print("No mistakes found.\n"),
        1 => Err(Error::new("1 mistake")),
        count => Err(Error::new(format!("{count} mistakes"))),
    }
}

fn diff(catalog: &Catalog, recipe: &str, output: Option<PathBuf>) -> Result<()> {
    catalog.config.declared("recipe", &recipe.into())?;
    let diffs = |shown| {
        let diffs = run::diff(&catalog.home, recipe, shown)?;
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
    fn run(self, catalog: &Catalog) -> Result<()> {
        if self.test {
            let sample = run::sample(catalog, &self.recipe, &SampleOptions::default())?;
            sample.warnings.iter().for_each(log::diagnostic);
            sample.report.error.iter().for_each(|error| tracing::warn!("a full run would end with {error}"));
            return print(format_args!("{}\n{}", show::table(&sample.rows), sample.report.summary()));
        }
        if let Some(count) = self.commit {
            progress::watched(|journal| run::commit_shards(catalog, &self.recipe, count.into(), journal))?;
            return print(format_args!("{}: {count} shards published\n", self.recipe));
        }
        let options = |journal: &_| RunOptions {
            id: None,
            journal: Clone::clone(journal),
            phase: self.phase.clone(),
            shard: self.shard,
        };
        let outcome = progress::watched(|journal| Ok(run::execute(catalog, &self.recipe, &options(journal))))?;
        if let Some(path) = &self.report {
            write_report(path, &outcome.report.summary(), &outcome.report)?;
        }
        conclude(outcome)
    }
}
