use crate::error::Result;
use crate::workspace::Workspace;

#[derive(clap::Subcommand)]
pub enum QualityCommand {}

impl QualityCommand {
    pub fn run(self, _workspace: &Workspace) -> Result<()> {
        match self {}
    }
}
