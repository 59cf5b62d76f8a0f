//! `matchbook serve`.

use std::ffi::OsString;
use std::sync::OnceLock;

use crate::error::{Context, Result};
use crate::server::{Server, ServerOptions};
use crate::state::memory;
use crate::workspace::Workspace;

/// The command that starts matchbook, where that is not this process's own file.
pub static PROGRAM: OnceLock<Vec<OsString>> = OnceLock::new();

#[derive(clap::Args)]
#[command(
    after_help = "MATCHBOOK_TOKEN sets the administrator's token. Without it, each start makes one for its link."
)]
pub struct Serve {
    /// The address to listen on; 0.0.0.0 lets other machines in.
    #[arg(long, env = "MATCHBOOK_HOST", default_value = "127.0.0.1")]
    host: String,
    /// 0 takes any free port.
    #[arg(long, env = "MATCHBOOK_PORT", default_value_t = 8081)]
    port: u16,
    /// A name that the server is reached by, besides localhost and addresses.
    #[arg(long, env = "MATCHBOOK_ALLOW_HOST", value_name = "NAME", value_delimiter = ',')]
    allow_host: Vec<String>,
}

impl Serve {
    pub fn run(self, workspace: &Workspace) -> Result<()> {
        memory::give_back_promptly();
        let token = std::env::var("MATCHBOOK_TOKEN").ok().map(|token| token.trim().to_owned());
        let token = token.filter(|token| !token.is_empty());
        let advice = if token.is_some() { "Sign in with MATCHBOOK_TOKEN at" } else { "Sign in at" };
        let mut worker = match PROGRAM.get() {
            Some(program) => program.clone(),
            None => vec![std::env::current_exe().context("matchbook's own path")?.into()],
        };
        let log_format = if super::log::is_json() { "json" } else { "text" };
        worker.extend(["--log-format".into(), log_format.into()]);
        let options = ServerOptions { host: self.host, port: self.port, allowed_hosts: self.allow_host, token, worker };
        Server::bind(workspace, options)?.run(|link| println!("{advice} {link}"))
    }
}
