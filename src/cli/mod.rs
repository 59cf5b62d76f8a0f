//! The `matchbook` command: arguments and terminal output only.

mod admin;
mod erase;
mod examples;
mod files;
mod link;
mod log;
mod progress;
mod quality;
mod recipes;
mod records;
mod serve;
mod show;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::connector::pipe;
use crate::error::{Context, ErrorKind, Result};
use crate::workspace::Workspace;

const EXIT_STATUS: &str =
    "Exit status: 0 done; 1 the data failed its checks; 2 bad configuration, input or connection.";

/// Cleans messy tables, finds the rows that are the same person or thing, and lets people review the result.
#[derive(Parser)]
#[command(name = "matchbook", version, after_help = EXIT_STATUS)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Every command", next_display_order = 900)]
struct Common {
    /// The workspace's folder
    #[arg(short = 'C', long, env = "MATCHBOOK_WORKSPACE", value_name = "FOLDER", default_value = ".", global = true)]
    workspace: PathBuf,
    #[command(flatten)]
    log: log::LogArguments,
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
    #[command(flatten)]
    Records(records::RecordCommand),
    /// Finds every copy of a person that matchbook keeps, and with --yes removes them
    Erase(erase::Erase),
    /// Prints a completion script for a shell
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

/// The whole program, on this process's arguments, with whatever steps and report writers were registered first.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     matchbook::report::register("txt", |page, _| Ok(page.to_string().into_bytes()));
///     matchbook::cli::main()
/// }
/// ```
pub fn main() -> ExitCode {
    ExitCode::from(run(std::env::args_os()))
}

/// The same where this process is not the program itself, as in Python. `program` is the command that starts it again.
#[doc(hidden)]
pub fn main_within(program: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    serve::PROGRAM.get_or_init(|| program);
    run(["matchbook".into()].into_iter().chain(arguments))
}

/// Gives the exit status.
fn run(arguments: impl Iterator<Item = OsString>) -> u8 {
    let given = examples::add_to(Arguments::command()).get_matches_from(arguments);
    let arguments = Arguments::from_arg_matches(&given).unwrap_or_else(|error| error.exit());
    log::install(arguments.common.log);
    match arguments.run() {
        Ok(()) => 0,
        Err(error) => {
            error.diagnostics.iter().for_each(log::diagnostic);
            if error.kind == ErrorKind::Rejected { 1 } else { 2 }
        }
    }
}

impl Arguments {
    fn run(self) -> Result<()> {
        let folder = &self.common.workspace;
        if matches!(self.command, Command::Init) {
            std::fs::create_dir_all(folder).context(folder.display())?;
        }
        let workspace = &Workspace::open(folder).map_err(|error| error.context("the workspace"))?;
        match self.command {
            Command::Init => {
                workspace.write_demo()?;
                print(format_args!(
                    "Wrote the demo in {}. Next, from there: `matchbook run demo`, then `matchbook serve`.\n",
                    workspace.root().display()
                ))
            }
            Command::Serve(command) => command.run(workspace),
            Command::Recipes(command) => command.run(workspace),
            Command::Show(command) => command.run(workspace),
            Command::Quality(command) => command.run(workspace),
            Command::Link(command) => command.run(workspace),
            Command::Admin(command) => command.run(workspace),
            Command::Records(command) => command.run(workspace),
            Command::Erase(command) => command.run(workspace),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "matchbook", &mut script);
                print(String::from_utf8_lossy(&script))
            }
        }
    }
}

/// Writes a result to standard output, unless a file goes there. Unlike `print!`, it does not mind a reader that has left, such as `head`.
fn print(result: impl std::fmt::Display) -> Result<()> {
    let out: &mut dyn Write = if pipe::is_output_taken() { &mut std::io::stderr() } else { &mut std::io::stdout() };
    match out.write_all(result.to_string().as_bytes()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("standard output"),
    }
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("expected NAME=VALUE")
}
