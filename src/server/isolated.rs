//! Requests whose need for memory nobody can foresee, such as the sample of a join. Each is answered by a
//! process of its own, which ends when it outgrows the server's bound or its client leaves.

use std::io::{self, BufRead, Read, Seek, Write};
use std::process::{Child, ChildStdin};
use std::time::Duration;

use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use serde::{Deserialize, Serialize};

use super::caller::Caller;
use super::datasets::Records;
use super::reply::{Failure, Reply, blocking};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::journal::Journal;
use crate::state::accounts::Account;
use crate::state::memory;
use crate::step::link::inspect::ExplainRequest;
use crate::workspace::editing::editor::SampleRequest;
use crate::workspace::jobs::worker;
use crate::workspace::paging::rows::RowSource;
use crate::workspace::spellings::SpellingsRequest;
use crate::workspace::uploads::LooseFile;
use crate::workspace::{Member, Workspace, cleaning};

const WATCH_EVERY: Duration = Duration::from_millis(10);

#[derive(Serialize, Deserialize)]
pub(super) enum IsolatedRequest {
    Sample { path: String, request: SampleRequest },
    Try { recipe: String },
    Profile(RowSource),
    Spellings(SpellingsRequest),
    Diff { run: String },
    Explain { recipe: String, request: ExplainRequest },
}

/// The first line of the process's input. It answers with an HTTP status of three digits, then a JSON body.
#[derive(Serialize, Deserialize)]
struct Order {
    account: Account,
    request: IsolatedRequest,
    /// The name and size of a file whose bytes follow.
    file: Option<(String, u64)>,
}

impl IsolatedRequest {
    pub(super) async fn send(self, caller: &Caller, file: Option<LooseFile>) -> Reply {
        // The process ends with its input, which this handler holds for as long as its client waits.
        let (process, _input) = caller.work(move |member| self.start(member, file)).await?;
        let output = blocking(Box::new(|| Ok(process.wait_with_output()?))).await?;
        match (output.stdout.split_at_checked(3), output.status.code()) {
            (Some((status, body)), Some(0)) => {
                let status = StatusCode::from_bytes(status).map_err(|_| Failure::fault())?;
                Ok(HttpResponse::build(status).content_type("application/json").body(body.to_vec()))
            }
            (_, Some(_)) => Err(Failure::fault()),
            (_, None) => Err(Error::of(ErrorKind::TooLarge, worker::died(output.status)).into()),
        }
    }

    fn start(self, member: &Member, file: Option<LooseFile>) -> Result<(Child, Option<ChildStdin>)> {
        match &self {
            IsolatedRequest::Profile(source) => {
                member.trail.add_subject(source.dataset.iter().chain(&source.upload).cloned().collect())
            }
            IsolatedRequest::Explain { request, .. } => {
                member.trail.set_words(&request.pair.iter().flatten().cloned().collect::<Vec<_>>().join(" "))
            }
            _ => {}
        }
        let described = |sent: &LooseFile| sent.file.metadata().map(|found| (sent.name.clone(), found.len()));
        let order =
            Order { account: member.account.clone(), request: self, file: file.as_ref().map(described).transpose()? };
        let mut process = member.workspace.start_worker("request", &order)?;
        let mut input = process.stdin.take();
        if let (Some(input), Some(LooseFile { mut file, .. })) = (&mut input, file) {
            // A process that stops reading says why.
            file.rewind().and_then(|()| io::copy(&mut file, input)).ok();
        }
        Ok((process, input))
    }

    fn carry_out(self, member: &Member, file: Option<LooseFile>) -> Result<Vec<u8>> {
        let journal = &Journal::quiet();
        let json = match self {
            IsolatedRequest::Sample { path, request } => {
                serde_json::to_vec(&member.sample_draft(&path, &request, journal)?)
            }
            IsolatedRequest::Try { recipe } => {
                serde_json::to_vec(&Records::new(&member.try_recipe(&recipe, file, journal)?, journal))
            }
            IsolatedRequest::Profile(source) => serde_json::to_vec(&cleaning::profile(&member.source(&source)?)?),
            IsolatedRequest::Spellings(request) => serde_json::to_vec(&member.spellings(&request, journal)?),
            IsolatedRequest::Diff { run } => serde_json::to_vec(&member.phase_diffs(&run)?),
            IsolatedRequest::Explain { recipe, request } => {
                serde_json::to_vec(&member.explain(&recipe, request, journal)?)
            }
        };
        json.map_err(Error::new)
    }
}

/// The life of the process.
pub fn answer_isolated_request(workspace: &Workspace) -> ! {
    answer(take_order(workspace))
}

fn take_order(workspace: &Workspace) -> Result<Vec<u8>> {
    let Order { account, request, file } = worker::take_order()?;
    let receive = |(name, bytes)| -> Result<LooseFile> {
        let mut file = workspace.home().scratch_file()?;
        io::copy(&mut io::stdin().take(bytes), &mut file).context("cannot store the file")?;
        Ok(LooseFile { name, file })
    };
    let (file, most) = (file.map(receive).transpose()?, memory::most_bytes(&workspace.catalog()?.config)?);
    std::thread::spawn(|| {
        io::stdin().lock().fill_buf().ok();
        std::process::exit(2)
    });
    std::thread::spawn(move || {
        while memory::resident_bytes().is_none_or(|bytes| bytes <= most) {
            std::thread::sleep(WATCH_EVERY);
        }
        answer(Err(memory::exhausted(most)))
    });
    request.carry_out(&workspace.member(account), file)
}

fn answer(result: Result<Vec<u8>>) -> ! {
    let (status, body) = match result.map_err(Failure::from) {
        Ok(body) => (StatusCode::OK, body),
        Err(failure) => (failure.status, serde_json::to_vec(&failure).unwrap_or_default()),
    };
    // Held to the end, so that only one thread answers.
    let mut out = io::stdout().lock();
    let sent = out.write_all(status.as_str().as_bytes()).and_then(|()| out.write_all(&body)).and_then(|()| out.flush());
    std::process::exit(if sent.is_ok() { 0 } else { 2 })
}
