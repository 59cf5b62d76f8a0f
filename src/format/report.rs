//! A report for people, built once and shown in the terminal, as a page, or by the workbench.

use std::fmt;
use std::path::Path;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::{Context, Result};
use crate::journal::lock;
use crate::table::Batch;

/// Makes a file's bytes from a report: its page for people, and its details for programs.
pub type Writer = fn(page: &Report, details: &serde_json::Value) -> Result<Vec<u8>>;

static WRITERS: Mutex<Vec<(&str, Writer)>> = Mutex::new(Vec::new());

/// Writes every report whose file has this ending, such as `md`, with a writer of your own.
///
#[doc = concat!("```\n", include_str!("../../examples/own_report.rs"), "```")]
pub fn register(ending: &'static str, writer: Writer) {
    lock(&WRITERS).push((ending, writer));
}

/// A page for people. `Display` gives it as text for a terminal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Report {
    /// Its first line.
    pub title: String,
    /// What follows, in order.
    pub blocks: Vec<ReportBlock>,
}

/// One part of a [`Report`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ReportBlock {
    /// The title of a section.
    Heading {
        /// Plain text.
        text: String,
    },
    /// A sentence or a few.
    Paragraph {
        /// Plain text.
        text: String,
    },
    /// A few headline numbers, each under its label.
    Figures {
        /// In order.
        figures: Vec<Figure>,
    },
    /// Rows under headings.
    Table {
        /// The headings.
        columns: Vec<String>,
        /// Each has a cell for every heading.
        rows: Vec<Vec<ReportCell>>,
    },
    /// Horizontal bars, which may be negative. The terminal leaves charts out.
    Bars {
        /// What the chart shows.
        title: String,
        /// From the top.
        bars: Vec<Bar>,
    },
    /// Vertical bars, in order.
    Histogram {
        /// What the chart shows.
        title: String,
        /// From the left.
        bars: Vec<Bar>,
    },
}

/// A headline number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Figure {
    /// What it counts.
    pub label: String,
    /// As it is shown.
    pub value: String,
}

/// One bar of a chart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Bar {
    /// What it stands for.
    pub label: String,
    /// Its length.
    pub value: f64,
}

/// A cell of a table. Anything that has `Display` converts into one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReportCell {
    /// Plain text.
    pub text: String,
    /// Its colour, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tone: Option<Tone>,
}

/// What a cell means for the reader.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    /// As it should be.
    Good,
    /// Worth a look.
    Warning,
    /// Wrong, or removed.
    Bad,
}

impl Tone {
    /// A cell in this tone.
    pub fn cell(self, text: impl ToString) -> ReportCell {
        ReportCell { text: text.to_string(), tone: Some(self) }
    }
}

impl<T: fmt::Display> From<T> for ReportCell {
    fn from(text: T) -> Self {
        ReportCell { text: text.to_string(), tone: None }
    }
}

fn bars<L: ToString>(bars: impl IntoIterator<Item = (L, f64)>) -> Vec<Bar> {
    bars.into_iter()
        .map(|(label, value)| Bar { label: label.to_string(), value: if value.is_finite() { value } else { 0.0 } })
        .collect()
}

impl Report {
    /// A report with only a title.
    pub fn new(title: impl Into<String>) -> Report {
        Report { title: title.into(), blocks: Vec::new() }
    }

    fn add(&mut self, block: ReportBlock) -> &mut Self {
        self.blocks.push(block);
        self
    }

    /// Starts a section.
    pub fn heading(&mut self, text: impl Into<String>) -> &mut Self {
        self.add(ReportBlock::Heading { text: text.into() })
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: impl Into<String>) -> &mut Self {
        self.add(ReportBlock::Paragraph { text: text.into() })
    }

    /// Adds headline numbers, each after its label.
    pub fn figures<V: ToString>(&mut self, figures: impl IntoIterator<Item = (&'static str, V)>) -> &mut Self {
        let figures =
            figures.into_iter().map(|(label, value)| Figure { label: label.into(), value: value.to_string() });
        self.add(ReportBlock::Figures { figures: figures.collect() })
    }

    /// Adds a table.
    pub fn table<C: ToString>(&mut self, columns: &[C], rows: impl IntoIterator<Item = Vec<ReportCell>>) -> &mut Self {
        self.add(ReportBlock::Table {
            columns: columns.iter().map(C::to_string).collect(),
            rows: rows.into_iter().collect(),
        })
    }

    /// Adds a table of these rows.
    pub fn rows(&mut self, rows: &Batch) -> &mut Self {
        let cells = (0..rows.len()).map(|row| rows.columns().map(|(_, column)| column.text(row).into()).collect());
        self.table(&rows.names().collect::<Vec<_>>(), cells)
    }

    /// Adds a chart of horizontal bars.
    pub fn bars<L: ToString>(
        &mut self,
        title: impl Into<String>,
        values: impl IntoIterator<Item = (L, f64)>,
    ) -> &mut Self {
        self.add(ReportBlock::Bars { title: title.into(), bars: bars(values) })
    }

    /// Adds a chart of vertical bars.
    pub fn histogram<L: ToString>(
        &mut self,
        title: impl Into<String>,
        values: impl IntoIterator<Item = (L, f64)>,
    ) -> &mut Self {
        self.add(ReportBlock::Histogram { title: title.into(), bars: bars(values) })
    }

    /// Adds another report under its title.
    pub fn append(&mut self, other: &Report) -> &mut Self {
        self.heading(&other.title).blocks.extend(other.blocks.iter().cloned());
        self
    }

    /// The bytes of a report file, by its ending: a [`register`]ed writer's, this page for `.html`, and otherwise
    /// `details` as JSON.
    pub fn render(&self, file: impl AsRef<Path>, details: &impl Serialize) -> Result<Vec<u8>> {
        let ends_in = |ending: &str| file.as_ref().extension().is_some_and(|found| found.eq_ignore_ascii_case(ending));
        let own = lock(&WRITERS).iter().rfind(|(ending, _)| ends_in(ending)).copied();
        match own {
            Some((_, writer)) => writer(self, &serde_json::to_value(details).context("the report")?),
            None if ends_in("html") => Ok(self.to_html()?.into_bytes()),
            None => Ok((serde_json::to_string_pretty(details).context("the report")? + "\n").into_bytes()),
        }
    }

    /// One self-contained page with no script. Every text is escaped.
    pub fn to_html(&self) -> Result<String> {
        self.html(true)
    }

    /// The same as part of another page, such as a notebook, whose own styles it leaves alone.
    pub fn to_html_fragment(&self) -> Result<String> {
        self.html(false)
    }

    fn html(&self, is_whole: bool) -> Result<String> {
        let report = serde_json::json!({"title": self.title, "blocks": self.blocks, "is_whole": is_whole});
        let report = minijinja::Value::from(minijinja::value::Serde(&report));
        minijinja::Environment::new()
            .render_named_str("report.html", include_str!("report.html"), report)
            .context("the report")
    }
}

/// Cells may hold anything, and a terminal would obey their control characters.
fn printable(text: &str) -> String {
    const WIDEST: usize = 100;
    let shown = text.chars().take(WIDEST).map(|letter| if letter.is_control() { '\u{b7}' } else { letter });
    shown.chain(text.chars().nth(WIDEST).map(|_| '…')).collect()
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let line = |text: &str| text.replace(char::is_control, " ");
        if !self.title.is_empty() {
            writeln!(out, "{}", line(&self.title))?;
        }
        self.blocks.iter().try_for_each(|block| match block {
            ReportBlock::Heading { text } => writeln!(out, "\n{}", line(text)),
            ReportBlock::Paragraph { text } => writeln!(out, "  {}", line(text)),
            ReportBlock::Figures { figures } => {
                let figures: Vec<String> =
                    figures.iter().map(|figure| format!("{}: {}", figure.label, figure.value)).collect();
                writeln!(out, "  {}", line(&figures.join("   ")))
            }
            ReportBlock::Table { columns, rows } => {
                let cells = rows.iter().map(|row| row.iter().map(|cell| printable(&cell.text)).collect());
                let lines: Vec<Vec<String>> =
                    [columns.iter().map(|name| printable(name)).collect()].into_iter().chain(cells).collect();
                let width =
                    |at: usize| lines.iter().filter_map(|line| line.get(at)).map(|cell| cell.chars().count()).max();
                let widths: Vec<usize> = (0..columns.len()).filter_map(width).collect();
                let rule = widths.iter().map(|width| "─".repeat(*width)).collect();
                lines[..1].iter().chain([&rule]).chain(&lines[1..]).try_for_each(|line| {
                    let padded: String =
                        line.iter().zip(&widths).map(|(cell, width)| format!("  {cell:width$}")).collect();
                    writeln!(out, "{}", padded.trim_end())
                })
            }
            ReportBlock::Bars { .. } | ReportBlock::Histogram { .. } => Ok(()),
        })
    }
}
