use crate::error::Result;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Serve {}

impl Serve {
    pub fn run(self, _workspace: &Workspace) -> Result<()> {
        Ok(())
    }
}
