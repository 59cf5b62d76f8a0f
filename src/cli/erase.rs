//! `matchbook erase`.

use super::records::{spelt, time};
use super::{print, progress};
use crate::error::{Context, Result};
use crate::format::report::Report;
use crate::state::access_log::Action;
use crate::workspace::Workspace;
use crate::workspace::erasure::{Copy, ErasureRequest, Findings};

#[derive(clap::Args)]
pub struct Erase {
    /// A name and a date of birth, or an id. A record is the person's if it holds every word
    #[arg(required = true)]
    words: Vec<String>,
    /// Removes what is found. That cannot be undone
    #[arg(long)]
    yes: bool,
    /// Refuses if one table holds more rows with these words [default: 50]
    #[arg(long, value_name = "N")]
    at_most: Option<usize>,
    /// Prints the findings as JSON
    #[arg(long)]
    json: bool,
}

impl Erase {
    pub fn run(self, workspace: &Workspace) -> Result<()> {
        let request = ErasureRequest { words: self.words.join(" "), at_most: self.at_most };
        let work = if self.yes { Workspace::erase_person } else { Workspace::find_person };
        let findings = progress::watched(|journal| work(workspace, &request, journal))?;
        if self.yes {
            workspace.log_command(Action::Erased, "erase", "");
        }
        match self.json {
            true => print(serde_json::to_string_pretty(&findings).context("the findings")? + "\n"),
            false => print(page(&findings, self.yes)),
        }
    }
}

fn page(Findings { kept, own, unsearched, backups, too_many }: &Findings, is_erased: bool) -> Report {
    let mut page = Report::new(match (kept.is_empty(), is_erased) {
        (true, _) => "matchbook keeps no copy of this person.",
        (false, true) => "Erased from what matchbook keeps:",
        (false, false) => {
            "matchbook keeps these copies. Check that all are this person's, then add --yes to erase them:"
        }
    });
    list(kept, &mut page);
    if !own.is_empty() {
        page.heading(
            "Your own files and tables hold the person. Remove the rows there, or the next run brings them back:",
        );
        list(own, &mut page);
    }
    if !unsearched.is_empty() {
        page.heading("These could not be searched:");
        unsearched.iter().for_each(|it| _ = page.paragraph(format!("{}: {}", it.place, it.reason)));
    }
    if !backups.is_empty() {
        page.heading(
            "These backups are out of reach. Restored here they leave an erased person out, but not elsewhere:",
        );
        backups
            .iter()
            .for_each(|it| _ = page.paragraph(format!("{} {}", it.path, it.made.map(time).unwrap_or_default())));
    }
    if let Some(rows) = too_many {
        page.heading(format!(
            "{rows} rows of one table hold these words. If they are all one person, add --at-most {rows}."
        ));
    }
    page
}

fn list(copies: &[Copy], page: &mut Report) {
    for Copy { kind, place, count, examples } in copies {
        page.paragraph(format!("{place} ({}): {count}", spelt(kind)));
        examples.iter().for_each(|example| _ = page.paragraph(format!("    {example}")));
    }
}
