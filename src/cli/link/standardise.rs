//! `matchbook standardise`.

use std::path::PathBuf;

use serde_json::json;

use crate::cli::files::FileArguments;
use crate::error::Result;
use crate::workspace::file_job::FileJob;

#[derive(clap::Args)]
pub struct Standardise {
    /// The rows
    file: PathBuf,
    /// The column whose spellings vary
    #[arg(long, value_name = "COLUMN")]
    column: String,
    /// Keeps each spelling with its count and its value. Edit the values, and later runs apply them
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    /// The file to write, with the values; its ending picks the format
    #[arg(short, long, required_unless_present = "table")]
    output: Option<PathBuf>,
    /// A new column for the values [default: they replace the spellings]
    #[arg(long, value_name = "COLUMN")]
    into: Option<String>,
    #[command(flatten)]
    files: FileArguments,
}

impl Standardise {
    pub fn run(self) -> Result<()> {
        let mut job = FileJob::new("standardise")?;
        job.input(&self.file, &self.files.options())?;
        if let Some(output) = &self.output {
            job.output(output)?;
        }
        if let Some(table) = &self.table {
            job.kept_file("table", table)?;
        }
        let arguments = json!({"column": self.column, "table": self.table.map(|_| "table"), "into": self.into});
        self.files.run(job.step("standardise", arguments), None)
    }
}
