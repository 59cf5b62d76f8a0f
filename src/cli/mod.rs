//! Arguments and terminal output only.

mod admin;
mod files;
mod link;
mod log;
mod progress;
mod quality;
mod recipes;
mod serve;
mod show;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::log::LogFormat;
use crate::error::{Context, ErrorKind, Result};
use crate::workspace::Workspace;

const EXAMPLES: &str = "Examples:
  matchbook link clients.xlsx deaths.csv -o matches.xlsx   Match two files, with no rules
  matchbook dedupe clients.csv -o clusters.csv             Find the duplicates in one
  matchbook profile clients.csv                            See what a file holds
  matchbook init && matchbook run demo && matchbook serve  Try the workbench on invented people

Exit status: 0 done; 1 the data failed its checks; 2 bad configuration, input or connection.";

/// Cleans messy tables, finds the rows that are the same person or thing, and lets people review the result.
#[derive(Parser)]
#[command(name = "matchbook", version, after_help = EXAMPLES)]
struct Arguments {
    /// The workspace's folder
    #[arg(short = 'C', long, value_name = "WORKSPACE", default_value = ".", global = true)]
    workspace: PathBuf,
    /// How notes, warnings and errors are written to standard error
    #[arg(long, value_enum, default_value_t, global = true)]
    log_format: LogFormat,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Writes a workspace with a demo on invented people
    Init,
    /// Serves the workbench and the API, and prints a sign-in link
    Serve(serve::Serve),
    #[command(flatten)]
    Recipes(recipes::RecipeCommand),
    /// Prints the first rows of a dataset or a file, or writes them all in another format
    Show(show::Show),
    #[command(flatten)]
    Quality(quality::QualityCommand),
    #[command(flatten)]
    Link(link::LinkCommand),
    #[command(flatten)]
    Admin(admin::AdminCommand),
    /// Prints a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    log::install(arguments.log_format);
    match arguments.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            error.diagnostics.iter().for_each(log::diagnostic);
            ExitCode::from(if error.kind == ErrorKind::Rejected { 1 } else { 2 })
        }
    }
}

impl Arguments {
    fn run(self) -> Result<()> {
        if matches!(self.command, Command::Init) {
            std::fs::create_dir_all(&self.workspace).context(self.workspace.display())?;
        }
        let workspace = &Workspace::open(&self.workspace)?;
        match self.command {
            Command::Init => {
                workspace.write_demo()?;
                print("Wrote the demo. Next: `matchbook run demo`, then `matchbook serve`.\n")
            }
            Command::Serve(command) => command.run(workspace),
            Command::Recipes(command) => command.run(workspace),
            Command::Show(command) => command.run(workspace),
            Command::Quality(command) => command.run(workspace),
            Command::Link(command) => command.run(workspace),
            Command::Admin(command) => command.run(workspace),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "matchbook", &mut script);
                print(String::from_utf8_lossy(&script))
            }
        }
    }
}

/// Writes a result to standard output. Unlike `print!`, it does not mind a reader that has left, such as `head`.
fn print(result: impl std::fmt::Display) -> Result<()> {
    match std::io::stdout().write_all(result.to_string().as_bytes()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("standard output"),
    }
}
