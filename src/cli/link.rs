use crate::error::Result;
use crate::workspace::Workspace;

#[derive(clap::Subcommand)]
pub enum LinkCommand {}

impl LinkCommand {
    pub fn run(self, _workspace: &Workspace) -> Result<()> {
        match self {}
    }
}
