//! `--ask`: questions in the terminal, a key for each answer.

use std::io::{self, IsTerminal};
use std::path::Path;

use console::{Key, Term};

use crate::cli::print;
use crate::connector::{Catalog, Dataset, Read, Write};
use crate::error::{Context, Result};
use crate::format::report::Report;
use crate::journal::Journal;
use crate::link::answers::LAST_ROUND;
use crate::step::link::answers::VERDICT;
use crate::step::link::inspect::{Inspected, Question};
use crate::table::{Batch, Column, Stream};
use crate::workspace::file_job::FileJob;

const PROMPT: &str = "The same? [y]es, [n]o, [u]nsure, [b]ack, [q]uit and match: ";

enum Reply {
    /// None for `unsure`.
    Verdict(Option<bool>),
    Back,
    Quit,
}

/// Asks about the recipe's match, and adds each answer to the file at once.
pub fn interview(catalog: &Catalog, recipe: &str, labels: &Path) -> Result<()> {
    let file = FileJob::new("ask")?.kept_file("labels", labels)?.open("labels")?;
    let earlier = if labels.exists() { file.read(&Read::default())?.collect()? } else { Batch::of_len(0) };
    crate::run::inspect(catalog, recipe, None, &Journal::quiet(), move |inspected| ask(inspected, &file, &earlier))
}

fn ask(inspected: &Inspected, file: &Dataset, earlier: &Batch) -> Result<()> {
    let mut interview = inspected.interview();
    let mut lines = vec![earlier.clone()];
    while let Some(question) = interview.question() {
        print(format_args!("\n{}{PROMPT}", shown(&question, lines.len())))?;
        match reply()? {
            Reply::Quit => return print("\n"),
            Reply::Back if lines.len() == 1 => {}
            Reply::Back => {
                interview.take_back();
                lines.pop();
            }
            Reply::Verdict(same) => {
                interview.answer(&question, same);
                let verdict = same.map_or("unsure", |same| if same { "same" } else { "different" });
                print(format_args!("{verdict}\n"))?;
                lines.push(question.line.with_columns([(VERDICT.into(), Column::repeat(&verdict.into(), 1))]));
                if (lines.len() - 1).is_multiple_of(LAST_ROUND) {
                    print(format_args!("\n{}\n", interview.progress().words()))?;
                }
            }
        }
        save(&lines, file)?;
    }
    print("\nNo pair is left to ask about.\n")
}

fn shown(question: &Question, number: usize) -> Report {
    let mut report = Report::new(format!("Question {number}"));
    let row = |cells: &[String; 3]| cells.iter().map(|cell| cell.as_str().into()).collect();
    report.table(&["", &question.names[0], &question.names[1]], question.fields.iter().map(row));
    report
}

fn save(lines: &[Batch], file: &Dataset) -> Result<()> {
    let Some(last) = lines.last().filter(|last| last.names().next().is_some()) else { return Ok(()) };
    let schema = lines[0].schema().with(last.names().cloned());
    file.write(Stream::from_table(Batch::concat(&schema, lines)), &Write::default())?.commit()
}

/// A key from a terminal, and a line from anything else.
fn reply() -> Result<Reply> {
    io::Write::flush(&mut io::stdout()).ok();
    loop {
        let key = match io::stdin().is_terminal() {
            true => Term::stderr().read_key_raw().context("the terminal")?,
            false => match io::stdin().lines().next().transpose().context("standard input")? {
                Some(line) => line.chars().next().map_or(Key::Enter, Key::Char),
                None => Key::Escape,
            },
        };
        return Ok(match key {
            Key::Char('y' | 'Y') => Reply::Verdict(Some(true)),
            Key::Char('n' | 'N') => Reply::Verdict(Some(false)),
            Key::Char('u' | 'U') => Reply::Verdict(None),
            Key::Char('b' | 'B') | Key::Backspace => Reply::Back,
            Key::Char('q' | 'Q') | Key::Escape | Key::CtrlC | Key::Unknown => Reply::Quit,
            _ => continue,
        });
    }
}
