//! Accounts and backups.

use std::io::BufRead;
use std::path::PathBuf;

use crate::error::Result;
use crate::format::report::Report;
use crate::server::{DEFAULT_PREFIX, answer_isolated_request, openapi};
use crate::state::access_log::Action;
use crate::state::accounts::{AccountChange, EVERY_PROJECT, Role};
use crate::workspace::Workspace;

#[derive(clap::Subcommand)]
pub enum AdminCommand {
    /// Manages accounts. A running server sees the change at once.
    #[command(subcommand)]
    User(UserCommand),
    /// Saves accounts, decisions, YAML, models, entity ids and run reports to a zip file, even while serving.
    Backup {
        /// By default, matchbook-backup-DATE.zip.
        file: Option<PathBuf>,
        /// The same as FILE, as other commands spell it.
        #[arg(short, long, conflicts_with = "file")]
        output: Option<PathBuf>,
        /// Also saves upload/, referential_data/, the results of matches, and the rows that runs set aside.
        #[arg(long)]
        with_data: bool,
    },
    /// Goes back to a backup, even while serving. What it replaces is kept in another backup.
    Restore {
        /// What `backup` wrote.
        file: PathBuf,
        /// Also goes back to its accounts, passwords and roles, even those removed since. Tokens never come back.
        #[arg(long)]
        with_accounts: bool,
    },
    /// Prints the OpenAPI description.
    #[command(hide = true)]
    Openapi,
    /// One of the server's runs.
    #[command(hide = true)]
    Job,
    /// One of the server's samples, profiles or comparisons.
    #[command(hide = true)]
    Request,
}

#[derive(clap::Subcommand)]
pub enum UserCommand {
    /// Creates an account, and prints its password.
    Add {
        /// What the user signs in with.
        name: String,
        /// viewer, reviewer, editor or admin.
        #[arg(long, default_value = "viewer", value_parser = role)]
        role: Role,
        /// Where the role holds: a project, or `*` for all. Repeat it for several.
        #[arg(long, default_value = EVERY_PROJECT)]
        project: Vec<String>,
        /// Reads the password from standard input, instead of making one.
        #[arg(long)]
        password_stdin: bool,
    },
    /// Lists the accounts and their roles.
    List,
    /// Removes an account. Its decisions stay.
    Remove {
        /// The account's.
        name: String,
    },
    /// Prints a new API token that has the account's roles.
    Token {
        /// The account's.
        name: String,
        /// What the token is for, as the workbench lists it.
        #[arg(long, default_value = "Command line")]
        label: String,
        /// By default it lasts until it is revoked.
        #[arg(long)]
        days: Option<u16>,
    },
}

fn role(name: &str) -> Result<Role, &'static str> {
    name.parse().map_err(|_| "expected viewer, reviewer, editor or admin")
}

impl AdminCommand {
    pub fn run(self, workspace: &Workspace) -> Result<()> {
        let result = match self {
            AdminCommand::User(command) => {
                let change = command.change();
                let result = command.run(workspace)?;
                change.into_iter().for_each(|(command, name)| workspace.log_command(Action::Changed, command, name));
                result
            }
            AdminCommand::Backup { file, output, with_data } => {
                let dated =
                    || jiff::Timestamp::now().strftime("matchbook-backup-%Y-%m-%d-%H%M%S.zip").to_string().into();
                let file = file.or(output).unwrap_or_else(dated);
                let count = workspace.backup(&file, with_data)?;
                workspace.log_command(Action::Downloaded, "backup", file.display());
                format!("{}: {count} files\n", file.display())
            }
            AdminCommand::Restore { file, with_accounts } => {
                let restored = workspace.restore(&file, with_accounts)?;
                workspace.log_command(Action::Changed, "restore", file.display());
                let accounts = match restored.with_accounts {
                    true => "with its accounts but not their tokens",
                    false => "but for its accounts, which take --with-accounts",
                };
                for file in &restored.left_out {
                    tracing::warn!("{file} is not restored: in the backup, it holds a person who has been erased");
                }
                format!("Restored, {accounts}. What was there before is in {}\n", restored.replaced.display())
            }
            AdminCommand::Openapi => format!("{:#}\n", openapi(DEFAULT_PREFIX)),
            AdminCommand::Job => return workspace.work_for_server(),
            AdminCommand::Request => answer_isolated_request(workspace),
        };
        super::print(result)
    }
}

impl UserCommand {
    /// The command and the account, if it changes one.
    fn change(&self) -> Option<(&'static str, String)> {
        match self {
            UserCommand::Add { name, .. } => Some(("user add", name.clone())),
            UserCommand::Remove { name } => Some(("user remove", name.clone())),
            UserCommand::Token { name, .. } => Some(("user token", name.clone())),
            UserCommand::List => None,
        }
    }

    fn run(self, workspace: &Workspace) -> Result<String> {
        let state = workspace.state()?;
        match self {
            UserCommand::Add { name, role, project, password_stdin } => {
                let typed = password_stdin
                    .then(|| std::io::stdin().lock().lines().next())
                    .map(Option::transpose)
                    .transpose()?;
                let password = typed.map_or_else(|| hex::encode(rand::random::<[u8; 10]>()), Option::unwrap_or_default);
                let roles = Some(project.into_iter().map(|project| (project, role)).collect());
                state.save_account(&name, &AccountChange { password: Some(password.clone()), roles, new: true })?;
                Ok(if password_stdin { String::new() } else { password + "\n" })
            }
            UserCommand::List => {
                let rows = state.accounts()?.into_iter().map(|account| {
                    let roles: Vec<_> =
                        account.roles.iter().map(|(project, role)| format!("{project}: {}", role.name())).collect();
                    vec![account.name.into(), roles.join(", ").into()]
                });
                Ok(Report::default().table(&["user", "roles"], rows).to_string())
            }
            UserCommand::Remove { name } => state.remove_account(&name).map(|()| String::new()),
            UserCommand::Token { name, label, days } => Ok(state.issue_token(&name, &label, days)?.token + "\n"),
        }
    }
}
