//! `matchbook explain`, and the same for `link` and `dedupe` on files.

use std::path::{Path, PathBuf};

use crate::cli::files::write_report;
use crate::cli::{print, progress};
use crate::connector::Catalog;
use crate::error::Result;
use crate::step::link::inspect::ExplainRequest;
use crate::workspace::Workspace;

const USUAL_WEAKEST: usize = 20;

#[derive(clap::Args)]
pub struct Explain {
    /// A recipe with a `link` or a `dedupe`. For files, give those commands --explain or --weakest
    recipe: String,
    /// A row's id, or its number if it has none; SOURCE:ID where sources repeat ids
    #[arg(requires = "hit_id")]
    id: Option<String>,
    /// The other row
    hit_id: Option<String>,
    /// Lists this many of the weakest accepted links [default: 20, if no rows are given]
    #[arg(long, value_name = "N")]
    weakest: Option<usize>,
    /// The number of the step, where a recipe matches more than once [default: its last match]
    #[arg(long, value_name = "N")]
    step: Option<usize>,
    /// Explains the result that this past run wrote [default: today's rows are matched again]
    #[arg(long, value_name = "RUN_ID")]
    run: Option<String>,
    /// Also writes the explanation: a page if the name ends in .html, and otherwise JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

impl Explain {
    pub fn run(self, workspace: &Workspace) -> Result<()> {
        let pair: Option<[String; 2]> = self.id.zip(self.hit_id).map(Into::into);
        let weakest = self.weakest.unwrap_or(if pair.is_some() { 0 } else { USUAL_WEAKEST });
        let request = ExplainRequest { pair, weakest, step: self.step, run: self.run };
        explain(&workspace.catalog()?, &self.recipe, request, self.report.as_deref())
    }
}

pub fn explain(catalog: &Catalog, recipe: &str, request: ExplainRequest, report: Option<&Path>) -> Result<()> {
    let explanation = progress::watched(|journal| crate::run::explain(catalog, recipe, request, journal))?;
    let page = explanation.page();
    report.iter().try_for_each(|path| write_report(path, &page, &explanation))?;
    print(page)
}
