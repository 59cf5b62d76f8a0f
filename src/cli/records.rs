//! The access log, notices and pruning.

use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde_json::json;

use super::{print, show};
use crate::config::retention::Expiring;
use crate::connector::Write;
use crate::error::Result;
use crate::format::report::Report;
use crate::state::access_log::{AccessFilter, Action};
use crate::workspace::Workspace;
use crate::workspace::file_job::FileJob;
use crate::workspace::notices::SentNotice;
use crate::workspace::storage::retention::{Expired, PruneRequest};

#[derive(clap::Subcommand)]
pub enum RecordCommand {
    /// Prints who saw, downloaded, looked up or changed what, newest first
    AccessLog {
        /// Only this account
        #[arg(long)]
        user: Option<String>,
        /// Only signed_in, viewed, looked_up, downloaded, decided, ran, changed or erased
        #[arg(long, value_parser = word::<Action>)]
        action: Option<Action>,
        /// Only the lines that hold this text
        #[arg(long, value_name = "TEXT")]
        search: Option<String>,
        /// How many to print
        #[arg(short = 'n', long, default_value_t = 20)]
        count: usize,
        /// Writes them all to this file instead, in the format of its ending
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Lists the latest notices, and whether they arrived
    Notices {
        /// Sends a test to this entry of global.notices instead
        #[arg(long, value_name = "NAME")]
        test: Option<String>,
    },
    /// Lists what has outlived its retention, and with --yes removes it
    Prune {
        /// Only attachments, checkpoints, results, reports, replaced, backups or access_log
        #[arg(long, value_name = "KIND", value_parser = word::<Expiring>)]
        only: Option<Expiring>,
        /// In place of each kind's life
        #[arg(long, value_name = "DAYS")]
        older_than: Option<u16>,
        /// Removes it
        #[arg(long)]
        yes: bool,
    },
}

fn word<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_value(json!(text))
}

/// A variant's name, as YAML and the API spell it.
pub(super) fn spelt(variant: impl serde::Serialize) -> String {
    json!(variant).as_str().unwrap_or_default().to_owned()
}

pub(super) fn time(milliseconds: i64) -> String {
    format!("{:.0}", jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default())
}

impl RecordCommand {
    pub fn run(self, workspace: &Workspace) -> Result<()> {
        match self {
            RecordCommand::AccessLog { user, action, search, count, output } => {
                let rows = workspace.access_rows(&AccessFilter { user, action, search, ..AccessFilter::default() })?;
                match output {
                    Some(path) => {
                        FileJob::new("access-log")?
                            .output(&path)?
                            .open("output")?
                            .write(rows, &Write::default())?
                            .commit()?;
                        workspace.log_command(Action::Downloaded, "access-log", path.display());
                        Ok(())
                    }
                    None => print(show::table(&rows.limit(count).collect()?)),
                }
            }
            RecordCommand::Notices { test: Some(name) } => {
                workspace.send_test_notice(&name)?;
                print("The test was delivered.\n")
            }
            RecordCommand::Notices { test: None } => print(notices(&workspace.notices()?.sent)),
            RecordCommand::Prune { only, older_than, yes } => {
                let expired = workspace.prune(&PruneRequest { only, older_than }, yes)?;
                if yes {
                    workspace.log_command(Action::Changed, "prune", only.map(spelt).unwrap_or_default());
                }
                print(pruned(&expired, yes))
            }
        }
    }
}

fn notices(sent: &[SentNotice]) -> Report {
    let row = |SentNotice { notice, delivery }: &SentNotice| {
        let outcome = match (&delivery.error, delivery.next_try) {
            (None, None) => "delivered".to_owned(),
            (None, Some(_)) => "waits".to_owned(),
            (Some(error), Some(next)) => format!("again at {}: {error}", time(next)),
            (Some(error), None) => format!("given up: {error}"),
        };
        let to = delivery.mailbox.as_ref().unwrap_or(&delivery.subscriber);
        vec![time(delivery.created).into(), to.into(), notice.text.as_str().into(), outcome.into()]
    };
    Report::default().table(&["time", "to", "notice", "outcome"], sent.iter().map(row)).clone()
}

fn pruned(expired: &[Expired], is_removed: bool) -> Report {
    let row = |Expired { kind, days, count, bytes }: &Expired| {
        let life = days.map_or("for ever".to_owned(), |days| format!("{days} days"));
        vec![spelt(kind).into(), life.into(), count.into(), indicatif::DecimalBytes(*bytes).into()]
    };
    let mut report = Report::default();
    report.table(&["kind", "kept", if is_removed { "removed" } else { "older" }, "size"], expired.iter().map(row));
    if !is_removed && expired.iter().any(|kind| kind.count > 0) {
        report.paragraph("Nothing was removed. Add --yes to remove these.");
    }
    report
}
