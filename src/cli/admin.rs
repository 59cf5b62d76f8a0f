use crate::error::Result;
use crate::workspace::Workspace;

#[derive(clap::Subcommand)]
pub enum AdminCommand {}

impl AdminCommand {
    pub fn run(self, _workspace: &Workspace) -> Result<()> {
        match self {}
    }
}
